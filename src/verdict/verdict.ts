// The verdict: gathers the facts about a branch from git, applies the rules of gates/, and decides.
import { lintAdrRange } from '../adr/gate.ts';
import { configAt } from '../branch/policy.ts';
import type { BranchState } from '../branch/state.ts';
import { type EvidenceOptions, judgeEvidence } from '../checks/gate.ts';
import type { Config } from '../config/schema.ts';
import { StoredComparisons } from '../definitions/stored.ts';
import { blocks, type Decision, decide, type Finding } from '../findings/finding.ts';
import type { ChangeFacts } from '../gates/facts.ts';
import { isUnplanned, untouchedEntries } from '../gates/scope.ts';
import { applyWaivers, staleWaiverNotes, waivedChecks, waivedEvidence, waiversFor } from '../gates/waivers.ts';
import { readBlobs } from '../git/objects.ts';
import type { Repo } from '../git/repo.ts';
import { debug } from '../lib/debug.ts';
import { explainMode, judgeMode, type ModeOptions } from '../modes/index.ts';
import { contentDigest } from '../records/content.ts';
import type { PlanRecord, Terms, Waiver } from '../records/record.ts';
import { signersAt } from '../records/stored.ts';
import { withDeclines } from '../records/task.ts';
import { importedBySource } from '../test-guard/imports.ts';
import { judgeTestRuns } from '../test-guard/runs.ts';
import { judgeChange, judgeTerms, objectsToRead, readsForScope } from './change.ts';
import { configInForce, explainChecks } from './config.ts';
import { fixHints, withFixHints } from './fix-hints.ts';
import { judgeHistory, type Upload } from './history.ts';

export interface VerdictOptions {
  /** Where results come from. `required-trailers` reads trailers where the policy asks for them, and else nothing. */
  evidence: EvidenceOptions['source'] | 'required-trailers';
  /** Paths with uncommitted changes. With any, the tip's trailers say nothing about the tree. */
  uncommitted?: ReadonlySet<string>;
  /** The tree whose results count, where it is not the range's: `git gates check` leaves stray notes out. */
  testedTree?: string;
  /** Ask for evidence even where the target has the tip already. */
  testLanded?: boolean;
  /** The blocks that someone will answer later, in a review. They keep nothing from running. */
  isDeferred?: (finding: Finding) => boolean;
  /** For a push: what is known to be blocked waits for no run. */
  answersAtOnce?: boolean;
  /** Also judge the commits that a push would upload. In CI they are public already. */
  upload?: Upload;
  /** Show no progress. */
  quiet?: boolean;
}

export interface Verdict {
  branchState: BranchState;
  /** The config whose checks apply. */
  config: Config;
  decision: Decision;
  findings: Finding[];
  /** The fixes for all changes outside the plan at once; each finding's own fix names only its path. */
  scopeFix: string | undefined;
}

/** The one verdict behind pre-push, verify, status, the server hook and the Stop hook. */
export async function judge(repo: Repo, branchState: BranchState, options: VerdictOptions): Promise<Verdict> {
  const { range, changes } = branchState;
  const config = configInForce(repo, branchState);
  const waivers = freshWaivers(repo, branchState);
  debugFacts(branchState, config);
  const gated = applyWaivers(waivers, [
    ...branchState.findings,
    ...changeFindings(repo, branchState),
    ...untouchedEntries(changes, branchState.approvals),
    ...lintAdrRange(repo, {
      base: range.base,
      tip: range.tree,
      target: range.target?.commit,
      dirs: config.adr.dirs,
      changes,
    }),
  ]);

  const blocksNow = (finding: Finding) => blocks(finding) && !options.isDeferred?.(finding);
  gated.push(...applyWaivers(waivers, judgeHistory(repo, branchState, gated.filter(blocksNow), options)));
  debug(`records, config, scope, ADRs and history: ${codesOf(gated)}`);

  const source = evidenceSource(branchState, options);
  const tip = options.uncommitted?.size ? undefined : range.tip;
  const excused = waivedChecks(waivers);
  // All that a mode asks for but test-first is known without a run.
  const asksModeFirst = options.answersAtOnce && branchState.policy.modes.enforce;
  const ofMode = asksModeFirst ? await judgeMode(repo, branchState, { config, source: 'trailers', isDirty: !tip }) : [];
  const known = [...gated, ...applyWaivers(waivers, ofMode).filter(({ code }) => code !== 'mode/tdd')];
  const isKnownBlocked = known.some(blocksNow);
  const subject = {
    tip,
    tree: options.testedTree ?? range.tree,
    range,
    config,
    waived: [...excused.keys()],
    isBlocked: isKnownBlocked,
  };
  const evidence = source
    ? (waivedEvidence(waivers) ?? [
        ...(await judgeEvidence(repo, {
          ...subject,
          source,
          quiet: options.quiet,
          answersAtOnce: options.answersAtOnce,
        })),
        ...excused.values(),
      ])
    : [];

  debug(`evidence (${source ?? 'not asked for'}): ${codesOf(evidence)}`);

  const isBlocked = isKnownBlocked || evidence.some(blocksNow);
  // Where only a person's answer is missing, replay runs, so that one `approve` shows everything.
  const needsMoreWork = [...gated, ...evidence].some((each) => blocksNow(each) && !isUnplanned(each) && !each.test);
  const startsRuns = Boolean(options.answersAtOnce) && isBlocked && !needsMoreWork;
  const replaySource = proofSource(options, needsMoreWork || startsRuns);
  const replayOptions = { config, source: replaySource, startsRuns, isBlocked, quiet: options.quiet };
  const replay = applyWaivers(waivers, await judgeTestRuns(repo, branchState, replayOptions));

  debug(`replay: ${codesOf(replay)}`);

  const skipsProof = isBlocked || waivers.some(({ gate }) => gate === 'mode/tdd');
  const modeOptions = { config, source: proofSource(options, skipsProof), quiet: options.quiet, isDirty: !tip };
  const modes = branchState.policy.modes.enforce
    ? explainMode(branchState, applyWaivers(waivers, await judgeMode(repo, branchState, modeOptions)))
    : [];

  debug(`modes: ${branchState.policy.modes.enforce ? codesOf(modes) : 'not enforced'}`);

  const { findings, scopeFix } = withFixHints(
    [
      ...gated,
      ...explainChecks(repo, branchState, config, evidence),
      ...replay,
      ...modes,
      ...staleWaiverNotes(branchState.waivers, waivers),
    ],
    fixHints(repo, branchState, options.uncommitted),
  );
  const decision = decide(findings);
  debug(`decision: ${decision}`);
  return { branchState, config, decision, findings, scopeFix };
}

const codesOf = (findings: readonly Finding[]) =>
  [...new Set(findings.map(({ code }) => code))].join(', ') || 'no finding';

function debugFacts({ range, changes, approvals, policy, adopting }: BranchState, config: Config): void {
  debug(`target ${range.target?.label ?? 'none'}, base ${range.base}, changed files: ${changes.length}`);
  debug(`approvals: ${approvals.map(({ id }) => id).join(', ') || 'none'}`);
  const whose = adopting || config !== policy ? 'branch' : 'target';
  debug(`the ${whose}'s checks apply: ${Object.keys(config.checks).join(', ') || 'none'}`);
}

function changeFindings(repo: Repo, branchState: BranchState): Finding[] {
  const facts = { ...changeFacts(repo, branchState), comparisons: new StoredComparisons(repo) };
  const findings = judgeChange(facts, readBlobs(repo, objectsToRead(facts)));
  facts.comparisons.save();
  return findings;
}

/** The scope gate's findings, if these terms were in force in place of the branch's approvals. */
export function scopeFindingsUnder(repo: Repo, branchState: BranchState, terms: Terms[]): Finding[] {
  const facts = { ...changeFacts(repo, branchState), approvals: terms };
  const findings = judgeTerms(facts, readBlobs(repo, readsForScope(facts)));
  return applyWaivers(freshWaivers(repo, branchState), withDeclines(findings, facts.rejections));
}

function changeFacts(repo: Repo, branchState: BranchState): ChangeFacts<PlanRecord> {
  const { base, tree, target } = branchState.range;
  const own = { ...configAt(repo, tree), signers: () => signersAt(repo, tree) };
  return {
    ...branchState,
    before: target ? [base, target.commit] : [base],
    tree,
    own,
    importedBySource: (paths) => importedBySource(repo, tree, paths),
  };
}

function proofSource({ evidence }: VerdictOptions, skipsRun: boolean): ModeOptions['source'] {
  if (evidence === 'required-trailers') return 'trailers';
  return evidence === 'run' && skipsRun ? 'stored' : evidence;
}

function evidenceSource(
  { range, changes, policy }: BranchState,
  { evidence, testLanded }: VerdictOptions,
): EvidenceOptions['source'] | undefined {
  const hasLanded = range.target && range.tip === range.base && changes.length === 0;
  if (hasLanded && !testLanded) return undefined;
  if (evidence === 'required-trailers') return policy.requireTrailer ? 'trailers' : undefined;
  return evidence;
}

/** The waivers that were given for the branch as it is now. */
export function freshWaivers(repo: Repo, { waivers, range }: BranchState): Waiver[] {
  return waivers.length > 0 ? waiversFor(waivers, contentDigest(repo, range)) : [];
}
