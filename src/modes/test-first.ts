// Proves that a change's tests fail without its source: from a failing commit, or by running them on the base.

import { realBase } from '../branch/range.ts';
import type { BranchState } from '../branch/state.ts';
import { runControl } from '../checks/control.ts';
import { type NamedCheck, namedChecks } from '../checks/execute.ts';
import { isOnlyMissingImport } from '../checks/failed-tests.ts';
import { readLog } from '../checks/logs.ts';
import { treeWith } from '../checks/mixed-tree.ts';
import type { CheckResult } from '../checks/result.ts';
import { roleOf } from '../checks/roles.ts';
import { runBranchJob } from '../checks/runs/branch-job.ts';
import { openStore, readResult, storeResult } from '../checks/store.ts';
import { isRecordPath } from '../config/paths.ts';
import { isDependencyFile } from '../gates/affected.ts';
import { listTrailers, trailerValues } from '../git/commit.ts';
import { type Change, diffTrees } from '../git/diff.ts';
import { listTree } from '../git/objects.ts';
import type { Repo } from '../git/repo.ts';
import { sha256 } from '../lib/hash.ts';
import { belongsToTests, isTestContent } from '../lib/test-paths.ts';
import { withProgress } from '../output/progress.ts';
import { EVIDENCE_KEY, evidenceState, namesCommand, parseEvidence } from '../records/trailers.ts';
import type { TestRunOptions } from '../test-guard/runs.ts';

export type Proof =
  /** `commit` is given where a commit's own failing evidence is the proof. */
  | { state: 'proven'; command: string; exit: number; commit?: string; isImportError?: boolean }
  | { state: 'no-check' | 'no-tests' | 'no-source' | 'not-run' | 'passes-on-base' }
  /** The run could not be made, or a control run fails in the copy too. */
  | { state: 'inconclusive'; result: CheckResult; control?: 'base' | 'tip' };

export type ProofOptions = Pick<TestRunOptions, 'config' | 'source' | 'quiet' | 'isRunner'>;

/** Whether the changed tests fail without the changed source. That they pass with it is for the evidence gate to check. */
export async function proveTestFirst(repo: Repo, state: BranchState, options: ProofOptions): Promise<Proof> {
  const { checks, isUndecided } = findTestChecks(repo, state, options);
  if (checks.length === 0 && !isUndecided) return { state: 'no-check' };
  if (!state.changes.some(isWrittenTest)) return { state: 'no-tests' };
  if (state.changes.every(({ path }) => belongsToTests(path))) return { state: 'no-source' };
  const known = failingCommit(repo, state, checks) ?? storedProof(repo, state, checks, options);
  if (known.state === 'proven' || options.source !== 'run') return known;
  if (!options.isRunner) return (await runBranchJob<Proof>(repo, 'test-first', state, options)) as Proof;

  let proof: Proof = { state: 'passes-on-base' };
  for (const check of checks) {
    const run = () => runProof(repo, state, check, options);
    const next = await withProgress(`Running ${check.name} on the base's source`, run, options.quiet);
    if (next.state === 'proven') return next;
    if (next.state === 'inconclusive') proof = next;
  }
  return proof;
}

/** A check with no role is a test if it gives a test report, which is unknown until it has run. */
function findTestChecks(repo: Repo, { range }: BranchState, { config, source }: ProofOptions) {
  const store = openStore(repo, { ...config, tree: range.tree, base: realBase(range) });
  const resultOf = (name: string) => (source === 'trailers' ? undefined : store.read(name));
  const all = namedChecks(config.checks);
  const claims = range.tip ? trailerValues(repo, range.tip, EVIDENCE_KEY).map((value) => parseEvidence(value)) : [];
  const checks = all.filter((check) => {
    const role = roleOf(check.name, check, resultOf(check.name)?.report);
    const hasCounts = claims.some((claim) => claim?.check === check.name && claim.tests !== undefined);
    return role === 'test' || (role === 'other' && hasCounts);
  });
  const isUnknown = (check: NamedCheck) => roleOf(check.name, check) === 'other' && !resultOf(check.name);
  return { checks, isUndecided: source !== 'run' && all.some(isUnknown) };
}

const isWrittenTest = ({ path, kind }: Change) => kind !== 'delete' && isTestContent(path);

function storedProof(repo: Repo, state: BranchState, checks: NamedCheck[], options: ProofOptions): Proof {
  if (options.source === 'trailers') return { state: 'not-run' };
  let hasAllRun = checks.length > 0;
  for (const check of checks) {
    const key = proofKey(state, check, options);
    const exit = readResult(repo, key)?.exit;
    const isImportError = Boolean(readResult(repo, importErrorKey(key)));
    if (exit) return { state: 'proven', command: check.run, exit, isImportError };
    hasAllRun &&= exit === 0;
  }
  return { state: hasAllRun ? 'passes-on-base' : 'not-run' };
}

/** The changes to apply to the base: the tests, and the manifests, since the copy has the tip's dependencies installed. */
const goesWithTests = ({ path }: Change) => belongsToTests(path) || isDependencyFile(path);

function proofKey({ range, changes }: BranchState, { run }: NamedCheck, { config }: ProofOptions): string {
  const facts = ['test-first', run, config.isolate, range.base, changes.filter(goesWithTests)];
  return sha256(JSON.stringify(facts));
}

/** A failure for a missing import is stored under this key too. */
const importErrorKey = (key: string) => `${key}-import`;

async function runProof(repo: Repo, state: BranchState, check: NamedCheck, options: ProofOptions): Promise<Proof> {
  const { range, changes } = state;
  const runWith = async (applied: readonly Change[]) => {
    const tree = await treeWith(repo, range.base, applied);
    return runControl(repo, { ...options.config, tree, base: realBase(range), quiet: true }, check.name);
  };
  const applied = changes.filter(goesWithTests);
  const result = await runWith(applied);
  if (result.state === 'unproven') return { state: 'inconclusive', result };
  if (result.state === 'failed') {
    // A broken base fails whatever the tests say, and so does a test that needs a file which no copy has.
    const controls = { base: applied.filter(({ path }) => !belongsToTests(path)), tip: changes };
    // A base with no test yet cannot pass.
    const hasTests = listTree(repo, range.base).some(({ path }) => isTestContent(path));
    for (const control of hasTests ? (['base', 'tip'] as const) : (['tip'] as const)) {
      const outcome = await runWith(controls[control]);
      if (outcome.state !== 'passed') return { state: 'inconclusive', result: outcome, control };
    }
  }
  const key = proofKey(state, check, options);
  storeResult(repo, key, result);
  if (result.exit && result.log && isOnlyMissingImport(readLog(result.log)))
    storeResult(repo, importErrorKey(key), result);
  return storedProof(repo, state, [check], options);
}

type Commit = ReturnType<typeof listTrailers>[number];

/** A commit that made a check fail by changing only tests, where the tip still has those tests unchanged. */
function failingCommit(repo: Repo, { range, changes }: BranchState, checks: NamedCheck[]): Proof | undefined {
  if (!range.tip) return undefined;
  const listed = listTrailers(repo, ['--boundary', range.tip, `^${range.base}`], [EVIDENCE_KEY]);
  const commits = new Map(listed.map((commit) => [commit.id, commit]));
  const atTip = new Map(changes.map(({ path, newId }) => [path, newId]));
  const wroteTheTests = ({ id, parents: [parent, merged] }: Commit) => {
    if (!parent || merged || id === range.base) return false;
    const written = diffTrees(repo, parent, id).filter(({ path }) => !isRecordPath(path));
    const isKeptTest = ({ path, newId }: Change) => belongsToTests(path) && atTip.get(path) === newId;
    return written.some(isWrittenTest) && written.every(isKeptTest);
  };

  for (const { name, run: command } of checks) {
    const exitOf = ({ tree, values }: Commit) => {
      const claims = values.map((value) => parseEvidence(value)).filter((claim) => claim?.check === name);
      return claims.find((claim) => claim && namesCommand(claim, command) && evidenceState(claim, tree) !== 'stale')
        ?.exit;
    };
    const parentOf = ({ parents }: Commit) => commits.get(parents[0] ?? '');
    const wasFailingBefore = (commit: Commit) => {
      let earlier = parentOf(commit);
      while (earlier && exitOf(earlier) === undefined) earlier = parentOf(earlier);
      return earlier !== undefined && exitOf(earlier) !== 0;
    };
    for (const commit of listed) {
      const exit = exitOf(commit);
      if (exit && !wasFailingBefore(commit) && wroteTheTests(commit))
        return { state: 'proven', command, exit, commit: commit.id };
    }
  }
  return undefined;
}
