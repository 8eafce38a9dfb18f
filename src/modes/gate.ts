// Gathers the facts that a change's risk mode asks about, and applies the rules of rules.ts.
import type { BranchState } from '../branch/state.ts';
import { RECORD_FOLDERS } from '../config/paths.ts';
import { blocks, type Finding } from '../findings/finding.ts';
import type { Repo } from '../git/repo.ts';
import { git } from '../git/run.ts';
import { contentDigest } from '../records/content.ts';
import { modeOfChanges, whyMode } from './assess.ts';
import { hasNeed } from './needs.ts';
import { judgeModeFacts, judgeProof, needsDigest, ownBranchNeeded } from './rules.ts';
import { type ProofOptions, proveTestFirst } from './test-first.ts';

export interface ModeOptions extends ProofOptions {
  /** Whether the tree holds uncommitted work. */
  isDirty: boolean;
}

/** Gathers the facts that the change's mode asks about, and applies its gates. */
export async function judgeMode(repo: Repo, branchState: BranchState, options: ModeOptions): Promise<Finding[]> {
  const { mode, paths } = modeOfChanges(branchState);
  if (paths.length === 0) return [];
  const { range } = branchState;
  const content = needsDigest(branchState) ? contentDigest(repo, range) : undefined;
  const needsOwnBranch = hasNeed(mode, 'branch') && isWrittenOnTarget(repo, branchState, options.isDirty);
  const proof = hasNeed(mode, 'tdd') && (await proveTestFirst(repo, branchState, options));
  const fromCheckout = [
    ...(needsOwnBranch ? [ownBranchNeeded(mode, range.branch ?? '')] : []),
    ...(proof ? judgeProof(proof, options.source !== 'trailers') : []),
  ];
  return judgeModeFacts(branchState, { content, fromCheckout });
}

/** Says once, below the last block, which mode asks for all this and why. */
export function explainMode(branchState: BranchState, findings: readonly Finding[]): Finding[] {
  const last = findings.findLast(blocks);
  if (!last) return [...findings];
  const assessment = modeOfChanges(branchState);
  const detail = [last.detail, `The mode is ${assessment.mode}: ${whyMode(assessment)}`].filter(Boolean).join('\n');
  return findings.map((finding) => (finding === last ? { ...last, detail } : finding));
}

/** Whether the work was committed directly on a target. Merge commits do not count, nor does a target that is new. */
function isWrittenOnTarget(repo: Repo, { range }: BranchState, isDirty: boolean): boolean {
  const { ontoTarget, target, branch, tip, base } = range;
  if (!ontoTarget || !`/${target?.label}`.endsWith(`/${branch}`)) return false;
  if (isDirty || !tip) return true;
  const log = ['--no-literal-pathspecs', 'rev-list', '--first-parent', '--no-merges', '--max-count=1', tip, `^${base}`];
  return git(repo, [...log, '--', '.', ...RECORD_FOLDERS.map((folder) => `:(exclude)${folder}`)]) !== '';
}
