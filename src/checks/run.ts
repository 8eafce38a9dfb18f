// The check runner. It reuses stored passes, runs the other checks, makes sure that each failure is the code's own,
// and stores the results.
import { type Range, realBase } from '../branch/range.ts';
import type { Config } from '../config/schema.ts';
import { judgeClaims } from '../gates/evidence.ts';
import type { Repo } from '../git/repo.ts';
import { git, tryGit } from '../git/run.ts';
import { withPrivateIndex } from '../git/scratch.ts';
import { withWorkingTree } from '../git/snapshot.ts';
import { shortId } from '../lib/text.ts';
import { EVIDENCE_KEY } from '../records/trailers.ts';
import { baseFor, rangeOf } from './base.ts';
import { type Batch, type NamedCheck, namedChecks, type RunOptions, runChecks } from './execute.ts';
import { readLog } from './logs.ts';
import { type CheckResult, isProven, noResult, type ProvenResult, reasons } from './result.ts';
import { findUnaffected } from './skip.ts';
import { openStore, storedFact } from './store.ts';
import { mayHaveCausedFailure, withoutStrayFiles } from './stray-files.ts';

export interface CheckRequest extends RunOptions, Pick<Config, 'checks'> {
  /** The checks that are asked for; all by default. Those that they run after need not be named. */
  names?: readonly string[];
  /** Run even where a pass is stored. */
  force?: boolean;
}

export interface CheckOutcome {
  results: CheckResult[];
  /** The checks that `onlyIfChanged` left out. */
  skipped: string[];
}

/** How far back to look for a commit that is known to pass. */
const CONTROL_CANDIDATES = 20;

/**
 * Gives a result for each check that is asked for, and for each prerequisite that had to run: a stored pass, or a run
 * now. It ignores `onlyIfChanged`, and prints only progress.
 */
export function checkTree(repo: Repo, request: CheckRequest): Promise<CheckResult[]> {
  return resultsFor(repo, request);
}

/** `checkTree` for the checks that the branch affects. `range` is by default that of the request's commit, or HEAD. */
export async function checkAffected(
  repo: Repo,
  request: CheckRequest & { range?: Range },
  repoWithTree?: Repo,
): Promise<CheckOutcome> {
  const { checks, names = Object.keys(checks), force } = request;
  const maySkip = !force && names.some((name) => checks[name]?.onlyIfChanged);
  const range = request.range ?? (maySkip ? rangeOf(repo, request.commit) : undefined);
  const unaffected = maySkip ? findUnaffected(repo, request, range) : [];
  const needed = names.filter((name) => !unaffected.includes(name));
  const base = request.base ?? (range && realBase(range));
  const results = await resultsFor(repo, { ...request, names: needed, base }, repoWithTree);
  return { results, skipped: names.filter((name) => !results.some((result) => result.name === name)) };
}

/** `checkAffected` for what is about to be committed. */
export function checkStaged(repo: Repo, request: Omit<CheckRequest, 'tree'>): Promise<CheckOutcome & { tree: string }> {
  return withPrivateIndex(repo, async (repoWithTree) => {
    const tree = git(repoWithTree, ['write-tree']);
    return { tree, ...(await checkAffected(repo, { ...request, tree }, repoWithTree)) };
  });
}

/** `checkAffected` for the files as they are now, staged or not, less the stray notes. Named checks are never skipped. */
export function checkWorkingTree(repo: Repo, request: Omit<CheckRequest, 'tree'>): Promise<CheckOutcome> {
  return withWorkingTree(repo, async (repoWithObjects, snapshot) => {
    const commands = Object.values(request.checks).map(({ run }) => run);
    const withoutNotes = {
      ...request,
      tree: (await withoutStrayFiles(repoWithObjects, snapshot, commands)) ?? snapshot,
    };
    const outcome = request.names
      ? { results: await checkTree(repoWithObjects, withoutNotes), skipped: [] }
      : await checkAffected(repoWithObjects, withoutNotes);
    if (withoutNotes.tree === snapshot) return outcome;
    // These ran with the notes beside them, so a commit that includes the notes may reuse the passes too.
    const store = openStore(repoWithObjects, { ...request, tree: snapshot });
    for (const result of outcome.results) if (result.state === 'passed' && result.how === 'ran') store.save(result);
    return outcome;
  });
}

async function resultsFor(repo: Repo, asked: CheckRequest, repoWithTree?: Repo): Promise<CheckResult[]> {
  const { checks, names = Object.keys(checks) } = asked;
  const request = { ...asked, base: baseFor(repo, asked, namedChecks(checks, names)) };
  const store = openStore(repo, request);
  const results = new Map<string, CheckResult>();
  for (const name of request.force ? [] : names) {
    const pass = store.reuse(name);
    if (pass) results.set(name, pass);
  }

  // A prerequisite runs even where its pass is stored, because what it built then may be gone or out of date.
  const pending = namedChecks(
    checks,
    names.filter((name) => !results.has(name)),
  );
  // Before the run, which might change an input.
  for (const { name } of pending) store.key(name);
  // A pass is stored at once, so that it outlasts an interruption of another check.
  const batch = await runChecks(repo, request, pending, { onPass: store.save, repoWithTree });
  for (const result of await confirmFailures(repo, request, pending, batch)) {
    results.set(result.name, result);
    if (!isProven(result)) {
      if (result.reason.kind === 'changed') store.forget(result.name);
    } else if (result.state === 'failed' || !batch.results.includes(result)) store.save(result);
  }
  return namedChecks(checks).flatMap(({ name }) => results.get(name) ?? []);
}

/** Replaces each failure that the workdir caused, rather than the code, with the true result or with no result. */
async function confirmFailures(
  repo: Repo,
  request: CheckRequest,
  checks: readonly NamedCheck[],
  { results, strayFiles }: Batch,
): Promise<CheckResult[]> {
  const passesInCopy = ({ command }: CheckResult) => storedFact(repo, 'passes-in-copy-1', [command, request.isolate]);
  for (const result of results) if (result.state === 'passed' && result.how === 'copy') passesInCopy(result).save();

  const confirmed = new Map(results.map((result) => [result.name, result]));
  const failures = () => [...confirmed.values()].filter((result): result is ProvenResult => result.state === 'failed');
  /** Runs the suspects in a copy, after the checks that may build what they need. */
  const rerun = async <Suspect extends CheckResult>(suspects: readonly Suspect[], options: Partial<RunOptions>) => {
    const names = suspects.map(({ name }) => name);
    const needed = request.parallel
      ? namedChecks(request.checks, names)
      : checks.slice(0, checks.findLastIndex(({ name }) => names.includes(name)) + 1);
    const batch = await runChecks(repo, { ...request, ...options, inCopy: true }, needed);
    return suspects.map((failure) => ({ failure, again: batch.results.find(({ name }) => name === failure.name) }));
  };

  // In the working tree, a formatter or linter may have failed on a stray note. The copy has all but the notes.
  if (strayFiles.length > 0) {
    const suspects = failures().filter(
      ({ how, log, timedOut }) =>
        how === 'ran' && log && !timedOut && mayHaveCausedFailure(repo, strayFiles, readLog(log)),
    );
    const waitsForSuspect = ({ name }: CheckResult) =>
      namedChecks(request.checks, [name]).some((earlier) => suspects.some((each) => each.name === earlier.name));
    const notStarted = results.filter((result) => !isProven(result) && result.reason.kind === 'prerequisite');
    const retried = [...suspects, ...notStarted.filter(waitsForSuspect)];
    for (const { failure, again } of await rerun(retried, { withIgnoredFiles: true }))
      if (again && (again.state === 'passed' || !isProven(failure))) confirmed.set(again.name, again);
  }
  // A synthetic tree has no history to compare with, so its caller makes its own control runs.
  if (request.inCopy && !request.commit) return results;
  const lacksIgnoredFiles = ({ missingFiles }: ProvenResult) => Boolean(missingFiles?.ignored.length);

  // Does the same tree pass once the copy has the ignored files? That is no pass, as they may be a stale build.
  const incomplete = failures().filter((failure) => lacksIgnoredFiles(failure) && !failure.timedOut);
  for (const { failure, again } of await rerun(incomplete, { withIgnoredFiles: true })) {
    const reason = reasons.needsIgnoredFiles(failure.missingFiles?.ignored ?? []);
    if (again?.state === 'passed') confirmed.set(failure.name, noResult(failure, reason, failure));
  }

  // Can the check pass in a copy at all? An earlier commit is the control.
  for (const failure of failures().filter((each) => each.how === 'copy' && !passesInCopy(each).isKnown())) {
    const check = checks.find(({ name }) => name === failure.name);
    const control = check && findControlCommit(repo, request, check);
    // If nothing is missing from the copy, a control commit that never passed cannot show that the copy is at fault.
    if (!control || !(control.isKnownToPass || lacksIgnoredFiles(failure))) continue;
    const [{ again } = {}] = await rerun([failure], { tree: control.tree, commit: control.commit });
    if (again?.state === 'passed') passesInCopy(failure).save();
    else if (again?.state === 'failed' || lacksIgnoredFiles(failure))
      confirmed.set(failure.name, noResult(failure, reasons.controlFailed(shortId(control.commit)), failure));
  }
  return [...confirmed.values()];
}

/** The latest earlier commit on which the check is known to pass, or else simply the latest with other content. */
function findControlCommit(repo: Repo, request: CheckRequest, check: NamedCheck) {
  const { tree, commit } = request;
  const format = `--format=%H%x00%T%x00%(trailers:key=${EVIDENCE_KEY},valueonly,unfold,separator=%x00)`;
  const args = ['rev-list', '--first-parent', '--no-commit-header', `-${CONTROL_CANDIDATES}`, format];
  const earlier = (tryGit(repo, [...args, commit ?? 'HEAD', '--']) ?? '')
    .split('\n')
    .map((line) => line.split('\0'))
    .flatMap(([id, ownTree, ...claims]) => (id && ownTree ? { commit: id, tree: ownTree, claims } : []))
    .filter((each) => each.tree !== tree);
  const passing = earlier.find(
    (each) =>
      judgeClaims(each.claims, each.tree, check.name, check.run).length === 0 ||
      openStore(repo, { ...request, tree: each.tree }).read(check.name)?.exit === 0,
  );
  const control = passing ?? earlier[0];
  return control && { ...control, isKnownToPass: control === passing };
}
