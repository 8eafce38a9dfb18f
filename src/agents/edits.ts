// Judges an edit against the approved plan as the agent makes it, by the same rule as the push.

import { mayNeedNoEntry } from '../allow/allow.ts';
import { type BranchState, headState } from '../branch/state.ts';
import { isRecordPath } from '../config/paths.ts';
import { requireWorkingConfig } from '../config/read.ts';
import { blocks, type Finding } from '../findings/finding.ts';
import { allows, Grants } from '../gates/grants.ts';
import { judgeScope } from '../gates/scope.ts';
import type { Change } from '../git/diff.ts';
import { listTree } from '../git/objects.ts';
import type { Repo } from '../git/repo.ts';
import { runGit } from '../git/run.ts';
import { printable } from '../lib/text.ts';
import { isPlanOptional } from '../modes/index.ts';
import { declinesFiles, rejectedPlans, rejectionText, withDeclines } from '../records/task.ts';
import { deny, type HookInput, type Reply } from '../vendors/vendor.ts';
import type { Session } from './session.ts';

interface Edit {
  path: string;
  deletes: boolean;
}

const MAX_LISTED = 20;

export async function onEdits(
  session: Session,
  edits: readonly Edit[],
  { agentId = '', can }: HookInput,
): Promise<Reply> {
  const { repo } = session;
  const config = requireWorkingConfig(repo);
  const isFree = (path: string) =>
    path.startsWith(`${config.scope.plans}/`) || /^\.git(\/|$)/.test(path) || isRecordPath(path);
  const gated = notIgnored(
    repo,
    edits.filter(({ path }) => !isFree(path)),
  );
  if (gated.length === 0) return {};
  // An agent may enter a worktree long after its session started.
  await session.begin();

  const branchState = headState(repo, { offline: true });
  const findings = withDeclines(outsidePlan(branchState, changesOf(repo, branchState, gated)), branchState.rejections);
  if (findings.length === 0) return {};
  const rows = findings
    .slice(0, MAX_LISTED)
    .map(({ path, message, code }) => printable(`${path}: ${message} (${code})`));
  const rejected = rejectedPlans(branchState).map((record) => printable(rejectionText(record)));
  const text = (outcome: string) => [outcome, ...rejected, ...rows, approvalHint(branchState)].join('\n');
  const denies = [config, branchState.policy].some(({ agents }) => agents.unplannedEdit === 'deny');
  if (denies && can.deny && findings.some(blocks))
    return deny(text('This repository allows only edits that an approved plan lists.'));
  if (!can.notify) return {};
  const outcome = findings.some(blocks) ? 'will be blocked' : 'will show a warning';
  const shouldTell =
    branchState.approvals.length + branchState.rejections.length > 0 || session.isFirst(`no-plan-${agentId}`);
  return shouldTell ? { toAgent: text(`This edit is outside the approved scope, so a push with it ${outcome}.`) } : {};
}

/** Whether an approved plan names each of these files for this kind of edit. */
export function arePlanned(repo: Repo, edits: readonly Edit[]): boolean {
  const branchState = headState(repo, { offline: true });
  const grants = new Grants(branchState.approvals);
  return changesOf(repo, branchState, edits).every(({ path, kind }) => allows(grants.of(path), kind));
}

/** Used in place of the verdict's own fix, which also offers to undo the change. That choice is the person's. */
export function approvalHint({ policy: { approval }, rejections }: BranchState): string {
  const declined = rejections.some(declinesFiles)
    ? 'A declined change stays blocked, so act on the reason given. '
    : '';
  const prompt =
    approval.prompt && !approval.signed ? '\nIn Claude Code, you can ask them by running exactly that.' : '';
  return `${declined}If the task needs a change, say why, and ask a person to run: git gates approve${prompt}`;
}

function notIgnored(repo: Repo, edits: readonly Edit[]): Edit[] {
  if (edits.length === 0) return [];
  const input = edits.map(({ path }) => `./${path}\0`).join('');
  const { stdout } = runGit(repo, ['--no-literal-pathspecs', 'check-ignore', '-z', '--stdin'], { input });
  const ignored = new Set(stdout.toString().split('\0'));
  return edits.filter(({ path }) => !ignored.has(`./${path}`));
}

/** Compares with the base, as the push will, so that a second edit to a new file is still an add. */
function changesOf(repo: Repo, { range }: BranchState, edits: readonly Edit[]): Change[] {
  const paths = edits.map(({ path }) => path);
  const inBase = new Set(listTree(repo, range.base, paths).map(({ path }) => path));
  return edits.flatMap(({ path, deletes }): Change[] => {
    if (deletes && !inBase.has(path)) return [];
    const kind = deletes ? 'delete' : inBase.has(path) ? 'modify' : 'add';
    return [{ path, kind, oldId: '', newId: '', oldMode: '', newMode: '' }];
  });
}

function outsidePlan(branchState: BranchState, changes: readonly Change[]): Finding[] {
  const { approvals, rejections, policy, adopting } = branchState;
  // A protected file that the plan lists may be edited. The Stop hook says that it needs approving again.
  const grants = new Grants(approvals);
  const unlisted = changes.filter(({ path, kind }) => !allows(grants.of(path), kind));
  const soFar = new Map([...branchState.changes, ...changes].map((change) => [change.path, change]));
  const planOptional = isPlanOptional({ ...branchState, changes: [...soFar.values()] });
  // The edit's content is not known yet. If it turns out not to be allowed, the Stop hook says so.
  const alwaysCovered = new Set(
    unlisted.filter((change) => mayNeedNoEntry(branchState, change)).map(({ path }) => path),
  );
  const { exempt, enforce } = policy.scope;
  return judgeScope({
    changes: unlisted,
    approvals,
    rejections,
    adopting,
    planOptional,
    exempt,
    enforce,
    alwaysCovered,
  });
}
