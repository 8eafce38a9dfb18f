// Gets the results of checks on a tree: a stored pass, or a run that every caller with the same content shares.
import { type Range, realBase } from '../branch/range.ts';
import type { Repo } from '../git/repo.ts';
import { withWorkingTree } from '../git/snapshot.ts';
import { baseFor, rangeOf } from './base.ts';
import { namedChecks } from './execute.ts';
import type { CheckResult, ProvenResult } from './result.ts';
import { type Job, type Patience, runJob } from './runs/caller.ts';
import type { ChecksInput } from './runs/checks-job.ts';
import { lastDuration, slowFailure } from './runs/outcomes.ts';
import { findUnaffected } from './skip.ts';
import { openStore } from './store.ts';
import { withoutStrayFiles } from './stray-files.ts';

export interface CheckRequest extends Omit<ChecksInput, 'names' | 'keys'> {
  /** The checks that are asked for; all by default. Those that they run after need not be named. */
  names?: readonly string[];
  /** If one of them is known to fail and is slow to run, give that failure and run nothing. */
  answersAtOnce?: boolean;
}

export interface CheckOutcome {
  results: CheckResult[];
  /** The checks that `onlyIfChanged` left out. */
  skipped: string[];
}

export interface Waiting extends Pick<Patience<never>, 'until' | 'isWanted' | 'meanwhile'> {
  /** The checks that are waited for even after that time. */
  always?: readonly string[];
}

/** A check that took less than this last time does not queue for a core. */
const QUICK_MS = 1000;

/**
 * Gives a result for each check that is asked for, and for each prerequisite that had to run. A check that the caller
 * stopped waiting for has none, and goes on in the background. It ignores `onlyIfChanged`, and prints only progress.
 */
export async function checkTree(repo: Repo, request: CheckRequest, waiting: Waiting = {}): Promise<CheckResult[]> {
  const { checks, names = Object.keys(checks) } = request;
  const subject = { ...request, base: baseFor(repo, request, namedChecks(checks, names)) };
  const store = openStore(repo, subject);
  const results = new Map<string, CheckResult>();
  for (const name of request.force ? [] : names) {
    const pass = store.reuse(name);
    if (pass) results.set(name, pass);
  }

  const missing = names.filter((name) => !results.has(name));
  const knownToFail = missing.filter((name) => request.answersAtOnce && checks[name]?.reuse && store.read(name)?.exit);
  const failures = knownToFail.map((name) => slowFailure(repo, store.key(name))).filter((each) => each !== undefined);
  for (const failure of failures) results.set(failure.name, failure);

  if (missing.length > 0 && failures.length === 0) {
    const toRun = namedChecks(checks, missing);
    const job: Job<ChecksInput> = {
      kind: 'checks',
      names: missing,
      keys: toRun.map(({ name }) => store.key(name)),
      subject,
      inCopy: Boolean(request.inCopy),
      isQuick: toRun.every((check) => (lastDuration(repo, check) ?? QUICK_MS) < QUICK_MS),
      quiet: request.quiet,
      input: { ...subject, names: missing, keys: toRun.map(({ name }) => [name, store.wholeKey(name)]) },
    };
    const onPart = (pass: ProvenResult) => results.set(pass.name, pass);
    const mayLeave = () => (waiting.always ?? []).every((name) => results.has(name));
    const ran = await runJob<CheckResult[], ProvenResult>(repo, job, { ...waiting, onPart, mayLeave });
    for (const result of ran ?? []) results.set(result.name, result);
  }
  const inOrder = namedChecks(checks).map(({ name }) => results.get(name));
  return inOrder.filter((result) => result !== undefined);
}

/** Starts the checks that have no pass, and gives the passes of the others. They run in the copy, so editing can go on. */
export function startInBackground(repo: Repo, request: CheckRequest): Promise<CheckResult[]> {
  return checkTree(repo, { ...request, inCopy: true }, { until: 0 });
}

/** The request for those of its checks that the branch affects. `range` is by default that of its commit, or HEAD. */
export function onlyAffected(repo: Repo, { range: given, ...request }: CheckRequest & { range?: Range }) {
  const { checks, names = Object.keys(checks), force } = request;
  const maySkip = !force && names.some((name) => checks[name]?.onlyIfChanged);
  const range = given ?? (maySkip ? rangeOf(repo, request.commit) : undefined);
  const unaffected = maySkip ? findUnaffected(repo, request, range) : [];
  const base = request.base ?? (range && realBase(range));
  return { ...request, base, names: names.filter((name) => !unaffected.includes(name)) };
}

/** `checkTree` for the checks that the branch affects. */
export async function checkAffected(repo: Repo, request: CheckRequest & { range?: Range }): Promise<CheckOutcome> {
  const { checks, names = Object.keys(checks) } = request;
  const results = await checkTree(repo, onlyAffected(repo, request));
  return { results, skipped: names.filter((name) => !results.some((result) => result.name === name)) };
}

/** `checkAffected` for the files as they are now, staged or not, less the stray notes. Named checks are never skipped. */
export function checkWorkingTree(repo: Repo, request: Omit<CheckRequest, 'tree'>): Promise<CheckOutcome> {
  return withWorkingTree(repo, async (repoWithObjects, snapshot) => {
    const tree = await withoutStrayFiles(repoWithObjects, snapshot, request);
    const tested = { ...request, tree, isWorkingTree: true };
    if (!request.names) return checkAffected(repoWithObjects, tested);
    return { results: await checkTree(repoWithObjects, tested), skipped: [] };
  });
}
