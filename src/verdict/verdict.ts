import { lintAdrRange } from '../adr/gate.ts';
import type { Standing } from '../approval/standing.ts';
import type { Config } from '../config/schema.ts';
import { type EvidenceQuestion, judgeEvidence } from '../evidence/gate.ts';
import type { Repo } from '../git/repo.ts';
import { readModeRecords } from '../modes/records.ts';
import { explainMode, judgeMode, type ModeQuestion } from '../modes/verdict.ts';
import { blocks, type Decision, decide, type Finding } from '../report/finding.ts';
import { configInForce, judgeTipConfig, newerChecksNotes } from './config.ts';
import { scopeFindings } from './scope.ts';
import { applyWaivers, freshWaivers, staleWaiverNotes, waivedEvidence } from './waivers.ts';
import { waysOn, withWaysOn } from './ways-on.ts';

export interface VerdictOptions {
  /** Where results come from. `required-trailers` reads trailers where the policy asks for them, and else nothing. */
  evidence: EvidenceQuestion['source'] | 'required-trailers';
  /** Paths with uncommitted changes. With any, the tip's trailers say nothing about the tree. */
  uncommitted?: ReadonlySet<string>;
  /** Ask for evidence even where the target has the tip already. */
  testLanded?: boolean;
  /** Show no progress. */
  quiet?: boolean;
}

export interface Verdict {
  standing: Standing;
  /** The config whose checks apply. */
  config: Config;
  decision: Decision;
  findings: Finding[];
  /** The ways on for all changes outside the plan at once; each finding's own fix names only its path. */
  scopeFix: string | undefined;
}

/** The one verdict behind pre-push, verify, status, the server hook and the Stop hook. */
export async function judge(repo: Repo, standing: Standing, options: VerdictOptions): Promise<Verdict> {
  const { range, changes } = standing;
  const config = configInForce(repo, standing);
  const waivers = freshWaivers(repo, standing);
  const records = readModeRecords(standing.added);
  const gated = applyWaivers(waivers, [
    ...standing.findings,
    ...records.findings,
    ...judgeTipConfig(repo, standing),
    ...scopeFindings(repo, standing, config),
    ...lintAdrRange(repo, {
      base: range.base,
      tip: range.tree,
      target: range.target?.commit,
      dirs: config.adr.dirs,
      changes,
    }),
  ]);

  const source = evidenceSource(standing, options, gated.some(blocks));
  const tip = options.uncommitted?.size ? undefined : range.tip;
  const evidence = source
    ? (waivedEvidence(waivers) ??
      (await judgeEvidence(repo, { tip, tree: range.tree, config, source, quiet: options.quiet })))
    : [];

  const skipsProof = [...gated, ...evidence].some(blocks) || waivers.some(({ gate }) => gate === 'mode/tdd');
  const question = { config, records, source: proofSource(options, skipsProof), quiet: options.quiet, isDirty: !tip };
  const modes = standing.policy.modes.enforce
    ? explainMode(standing, applyWaivers(waivers, await judgeMode(repo, standing, question)))
    : [];

  const behind = evidence.some(blocks) ? newerChecksNotes(repo, standing, config) : [];
  const { findings, scopeFix } = withWaysOn(
    [...gated, ...evidence, ...behind, ...modes, ...staleWaiverNotes(standing, waivers)],
    waysOn(repo, standing, options.uncommitted),
  );
  return { standing, config, decision: decide(findings), findings, scopeFix };
}

function proofSource({ evidence }: VerdictOptions, skipsRun: boolean): ModeQuestion['source'] {
  if (evidence === 'required-trailers') return 'trailers';
  return evidence === 'run' && skipsRun ? 'stored' : evidence;
}

function evidenceSource(
  { range, changes, policy }: Standing,
  { evidence, testLanded }: VerdictOptions,
  blocked: boolean,
): EvidenceQuestion['source'] | undefined {
  const hasLanded = range.target && range.tip === range.base && changes.length === 0;
  if (hasLanded && !testLanded) return undefined;
  if (evidence === 'required-trailers') return policy.requireTrailer ? 'trailers' : undefined;
  return evidence === 'run' && blocked ? undefined : evidence;
}
