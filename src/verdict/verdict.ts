import { lintAdrRange } from '../adr/gate.ts';
import type { Standing } from '../approval/standing.ts';
import { type EvidenceQuestion, judgeEvidence } from '../evidence/gate.ts';
import type { Repo } from '../git/repo.ts';
import { readModeRecords } from '../modes/records.ts';
import { blocks, type Decision, decide, type Finding } from '../report/finding.ts';
import { configInForce, judgeTipConfig } from './config.ts';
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
  const gated = applyWaivers(waivers, [
    ...standing.findings,
    ...readModeRecords(standing.added).findings,
    ...judgeTipConfig(repo, standing),
    ...scopeFindings(repo, standing, config),
    ...lintAdrRange(repo, { base: range.base, tip: range.tree, dirs: config.adr.dirs, changes }),
  ]);

  const source = evidenceSource(standing, options, gated.some(blocks));
  const tip = options.uncommitted?.size ? undefined : range.tip;
  const evidence = source
    ? (waivedEvidence(waivers) ??
      (await judgeEvidence(repo, { tip, tree: range.tree, config, source, quiet: options.quiet })))
    : [];

  const { findings, scopeFix } = withWaysOn(
    [...gated, ...evidence, ...staleWaiverNotes(standing, waivers)],
    waysOn(repo, standing, options.uncommitted),
  );
  return { standing, decision: decide(findings), findings, scopeFix };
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
