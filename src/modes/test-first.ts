// Proves that a change's tests fail without its source: from a failing commit, or by running them on the base.

import { realBase } from '../branch/range.ts';
import type { BranchState } from '../branch/state.ts';
import { runControl } from '../checks/control.ts';
import { isOnlyMissingImport } from '../checks/failed-tests.ts';
import type { EvidenceOptions } from '../checks/gate.ts';
import { readLog } from '../checks/logs.ts';
import { treeWith } from '../checks/mixed-tree.ts';
import type { CheckResult } from '../checks/result.ts';
import { roleOf } from '../checks/roles.ts';
import { runBranchJob } from '../checks/runs/branch-job.ts';
import { openStore, readResult, storeResult } from '../checks/store.ts';
import { isRecordPath } from '../config/paths.ts';
import type { Check, Config } from '../config/schema.ts';
import { isDependencyFile } from '../gates/affected.ts';
import { trailerValues } from '../git/commit.ts';
import { type Change, diffTrees } from '../git/diff.ts';
import { listTree } from '../git/objects.ts';
import type { Repo } from '../git/repo.ts';
import { git } from '../git/run.ts';
import { sha256 } from '../lib/hash.ts';
import { belongsToTests, isTestContent } from '../lib/test-paths.ts';
import { withProgress } from '../output/progress.ts';
import { EVIDENCE_KEY, type Evidence, evidenceState, namesCommand, parseEvidence } from '../records/trailers.ts';

type CheckEntry = [name: string, check: Check];

export type Proof =
  /** `commit` is given where a commit's own failing evidence is the proof. */
  | { state: 'proven'; command: string; exit: number; commit?: string; tail?: string; isImportError?: boolean }
  | { state: 'no-check' | 'no-tests' | 'no-source' | 'not-run' | 'passes-on-base' }
  /** The run could not be made, or a control run fails in the copy too. */
  | { state: 'inconclusive'; result: CheckResult; control?: 'base' | 'tip' };

export interface ProofOptions {
  config: Pick<Config, 'checks' | 'isolate'>;
  /** As for evidence. `trailers` uses only the commits, and `stored` also earlier runs in this clone. */
  source: EvidenceOptions['source'];
  quiet?: boolean;
  /** This process owns the runs, so it makes them itself. */
  isRunner?: boolean;
}

/** Whether the changed tests fail without the changed source. That they pass with it is for the evidence gate to check. */
export async function proveTestFirst(repo: Repo, branchState: BranchState, options: ProofOptions): Promise<Proof> {
  const { checks, isUndecided } = findTestChecks(repo, branchState, options);
  if (checks.length === 0 && !isUndecided) return { state: 'no-check' };
  if (!branchState.changes.some(isWrittenTest)) return { state: 'no-tests' };
  if (branchState.changes.every(({ path }) => belongsToTests(path))) return { state: 'no-source' };
  const stored =
    options.source === 'trailers' || checks.length === 0 ? undefined : storedProof(repo, branchState, checks, options);
  const failed = failingCommit(repo, branchState, checks);
  const known: Proof | undefined = failed ? { state: 'proven', ...failed } : stored;
  if (known?.state === 'proven' || options.source !== 'run') return known ?? { state: 'not-run' };
  if (!options.isRunner) return (await runBranchJob<Proof>(repo, 'test-first', branchState, options)) as Proof;

  let proof: Proof = { state: 'passes-on-base' };
  for (const check of checks) {
    const run = () => runProof(repo, branchState, check, options);
    const next = await (options.quiet ? run() : withProgress(`Running ${check[0]} on the base's source`, run));
    if (next.state === 'proven') return next;
    if (next.state === 'inconclusive') proof = next;
  }
  return proof;
}

/** A check with no role is a test if it gives a test report, which is unknown until it has run. */
function findTestChecks(repo: Repo, { range }: BranchState, { config, source }: ProofOptions) {
  const store = openStore(repo, { ...config, tree: range.tree, base: realBase(range) });
  const resultOf = (name: string) => (source === 'trailers' ? undefined : store.read(name));
  const all = Object.entries(config.checks);
  const claims = range.tip ? trailerValues(repo, range.tip, EVIDENCE_KEY).map((value) => parseEvidence(value)) : [];
  const checks = all.filter(([name, check]) => {
    const role = roleOf(name, check, resultOf(name)?.report);
    const hasCounts = claims.some((claim) => claim?.check === name && claim.tests !== undefined);
    return role === 'test' || (role === 'other' && hasCounts);
  });
  const isUnknown = ([name, check]: CheckEntry) => roleOf(name, check) === 'other' && !resultOf(name);
  return { checks, isUndecided: source !== 'run' && all.some(isUnknown) };
}

const isWrittenTest = ({ path, kind }: Change) => kind !== 'delete' && isTestContent(path);

function storedProof(
  repo: Repo,
  branchState: BranchState,
  checks: readonly CheckEntry[],
  options: ProofOptions,
): Proof | undefined {
  const results = checks.map(([, check]) => {
    const key = proofKey(branchState, check, options);
    return { command: check.run, exit: readResult(repo, key)?.exit, key };
  });
  for (const { command, exit, key } of results)
    if (exit) return { state: 'proven', command, exit, isImportError: Boolean(readResult(repo, importErrorKey(key))) };
  return results.every(({ exit }) => exit === 0) ? { state: 'passes-on-base' } : undefined;
}

/** The changes to apply to the base: the tests, and the manifests, since the copy has the tip's dependencies installed. */
const goesWithTests = ({ path }: Change) => belongsToTests(path) || isDependencyFile(path);

function proofKey({ range, changes }: BranchState, { run }: Check, { config }: ProofOptions): string {
  const facts = ['test-first', run, config.isolate, range.base, changes.filter(goesWithTests)];
  return sha256(JSON.stringify(facts));
}

/** A failure for a missing import is stored under this key too. */
const importErrorKey = (key: string) => `${key}-import`;

async function runProof(repo: Repo, branchState: BranchState, [name, check]: CheckEntry, options: ProofOptions) {
  const { range, changes } = branchState;
  const runWith = async (applied: readonly Change[]) => {
    const tree = await treeWith(repo, range.base, applied);
    return runControl(repo, { ...options.config, tree, base: realBase(range), quiet: true }, name);
  };
  const applied = changes.filter(goesWithTests);
  const result = await runWith(applied);
  if (result.state === 'unproven') return { state: 'inconclusive', result } satisfies Proof;
  if (result.state === 'failed') {
    // A broken base fails whatever the tests say, and so does a test that needs a file which no copy has.
    const controls = { base: applied.filter(({ path }) => !belongsToTests(path)), tip: changes };
    // A base with no test yet cannot pass.
    const hasTests = listTree(repo, range.base).some(({ path }) => isTestContent(path));
    for (const control of hasTests ? (['base', 'tip'] as const) : (['tip'] as const)) {
      const outcome = await runWith(controls[control]);
      if (outcome.state !== 'passed') return { state: 'inconclusive', result: outcome, control } satisfies Proof;
    }
  }
  const key = proofKey(branchState, check, options);
  storeResult(repo, key, result);
  const { command, exit, tail, log } = result;
  if (exit === 0) return { state: 'passes-on-base' } satisfies Proof;
  const isImportError = isOnlyMissingImport(log ? readLog(log) : '');
  if (isImportError) storeResult(repo, importErrorKey(key), result);
  return { state: 'proven', command, exit, tail, isImportError } satisfies Proof;
}

interface Commit {
  id: string;
  parents: string[];
  /** Only the trailers about its own tree. */
  evidence: Evidence[];
}

/** A commit that made a check fail by changing only tests, where the tip still has those tests unchanged. */
function failingCommit(repo: Repo, { range, changes }: BranchState, checks: readonly CheckEntry[]) {
  if (!range.tip) return undefined;
  const commits = commitsSince(repo, range.base, range.tip);
  const atTip = new Map(changes.map(({ path, newId }) => [path, newId]));
  const wroteTheTests = ({ id, parents: [parent, merged] }: Commit) => {
    if (!parent || merged || id === range.base) return false;
    const written = diffTrees(repo, parent, id).filter(({ path }) => !isRecordPath(path));
    return (
      written.some(({ path, kind }) => kind !== 'delete' && isTestContent(path)) &&
      written.every(({ path, newId }) => belongsToTests(path) && atTip.get(path) === newId)
    );
  };

  for (const [name, { run: command }] of checks) {
    const exitOf = ({ evidence }: Commit) =>
      evidence.find((each) => each.check === name && namesCommand(each, command))?.exit;
    const parentOf = ({ parents }: Commit) => commits.get(parents[0] ?? '');
    const wasFailingBefore = (commit: Commit) => {
      let earlier = parentOf(commit);
      while (earlier && exitOf(earlier) === undefined) earlier = parentOf(earlier);
      return earlier !== undefined && exitOf(earlier) !== 0;
    };
    for (const commit of commits.values()) {
      const exit = exitOf(commit);
      if (exit && !wasFailingBefore(commit) && wroteTheTests(commit)) return { command, exit, commit: commit.id };
    }
  }
  return undefined;
}

/** The commits of the range and their parents, by id, newest first. */
function commitsSince(repo: Repo, base: string, tip: string): Map<string, Commit> {
  const format = `--format=%H %T %P%n%(trailers:key=${EVIDENCE_KEY},valueonly,unfold)%x00`;
  const log = [
    '-c',
    'trailer.separators=:',
    'rev-list',
    '--boundary',
    '--no-commit-header',
    '--encoding=UTF-8',
    format,
  ];
  return new Map(
    git(repo, [...log, tip, `^${base}`, '--'])
      .split('\0')
      .slice(0, -1)
      .map((text) => {
        const [ids = '', ...values] = text.trim().split('\n');
        const [id = '', tree = '', ...parents] = ids.trim().split(' ');
        const evidence = values.flatMap((value) => parseEvidence(value) ?? []);
        return [id, { id, parents, evidence: evidence.filter((each) => evidenceState(each, tree) !== 'stale') }];
      }),
  );
}
