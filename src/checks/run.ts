// The check runner. It reuses stored passes, runs the other checks, makes sure that each failure is the code's own,
// and stores the results.
import { type Range, realBase } from '../branch/range.ts';
import type { Config } from '../config/schema.ts';
import type { Repo } from '../git/repo.ts';
import { git } from '../git/run.ts';
import { withPrivateIndex } from '../git/scratch.ts';
import { withWorkingTree } from '../git/snapshot.ts';
import { baseFor, rangeOf } from './base.ts';
import { confirmFailures } from './control.ts';
import { namedChecks, type RunOptions, runChecks } from './execute.ts';
import { type CheckResult, isProven } from './result.ts';
import { findUnaffected } from './skip.ts';
import { openStore } from './store.ts';
import { withoutStrayFiles } from './stray-files.ts';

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
    const tested = { ...request, tree: await withoutStrayFiles(repoWithObjects, snapshot, request) };
    if (!request.names) return checkAffected(repoWithObjects, tested);
    return { results: await checkTree(repoWithObjects, tested), skipped: [] };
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
  for (const result of await confirmFailures(repo, request, batch)) {
    results.set(result.name, result);
    if (!isProven(result)) {
      if (result.reason.kind === 'changed') store.forget(result.name);
    } else if (result.state === 'failed' || !batch.results.includes(result)) store.save(result);
  }
  return namedChecks(checks).flatMap(({ name }) => results.get(name) ?? []);
}
