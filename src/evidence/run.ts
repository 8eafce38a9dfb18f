import { isRecordPath } from '../config/paths.ts';
import type { Check, Config } from '../config/schema.ts';
import type { Repo } from '../git/repo.ts';
import { git, type Place } from '../git/run.ts';
import { withPrivateIndex } from '../git/scratch.ts';
import { withWorkingTree } from '../git/snapshot.ts';
import { changedFiles, compareWorkingTree, loadTree } from '../git/worktree.ts';
import { supervise } from '../shell/supervise.ts';
import { matchPaths } from './content.ts';
import { withCopy } from './copy/copy.ts';
import { changedDuringRun, setupFailed } from './doubts.ts';
import { newLog, tailOf } from './logs.ts';
import { withProgress } from './progress.ts';
import type { CheckResult, Doubt, Lacked, UnprovenResult } from './result.ts';
import { forgetResult, readResult, resultKeys, storeResult } from './store.ts';
import type { How } from './trailers.ts';

export interface CheckRequest extends Pick<Config, 'checks' | 'isolate'> {
  /** A tree's id. */
  tree: string;
  /** The commit that has this tree, if any: HEAD in the copy. */
  commit?: string;
  /** Run even where a pass is stored. */
  force?: boolean;
  /** Run in the copy even where the working tree would do. */
  inCopy?: boolean;
  /** Show no progress. */
  quiet?: boolean;
}

/** Gives a result for each check on a tree's content, in order: a stored pass, or a run now. Prints only progress. */
export function checkTree(repo: Repo, request: CheckRequest): Promise<CheckResult[]> {
  return checkEach(repo, request, (job) =>
    withPrivateIndex(repo, (repoWithTree) => {
      loadTree(repoWithTree, request.tree);
      return job(repoWithTree);
    }),
  );
}

/** `checkTree` for what is about to be committed. */
export function checkStaged(
  repo: Repo,
  request: Pick<Config, 'checks' | 'isolate'>,
): Promise<{ tree: string; results: CheckResult[] }> {
  return withPrivateIndex(repo, async (repoWithTree) => {
    const tree = git(repoWithTree, ['write-tree']);
    return { tree, results: await checkEach(repo, { ...request, tree }, (job) => job(repoWithTree)) };
  });
}

/** `checkTree` for the files as they are now, staged or not. */
export function checkWorkingTree(repo: Repo, request: Omit<CheckRequest, 'tree'>): Promise<CheckResult[]> {
  return withWorkingTree(repo, (repoWithObjects, tree) => checkTree(repoWithObjects, { ...request, tree }));
}

/** Lends a Repo whose private index holds the tree under test. */
type TreeLender = (job: (repoWithTree: Repo) => Promise<CheckResult>) => Promise<CheckResult>;

interface Trial {
  repo: Repo;
  request: CheckRequest;
  name: string;
  check: Check;
}

async function checkEach(repo: Repo, request: CheckRequest, withTree: TreeLender): Promise<CheckResult[]> {
  const keyOf = resultKeys(repo, request.tree, request.isolate);
  const results: CheckResult[] = [];
  for (const [name, check] of Object.entries(request.checks)) {
    const key = keyOf(check);
    const stored = request.force ? undefined : readResult(repo, key);
    if (stored?.exit === 0) {
      results.push({ state: 'passed', name, command: check.run, how: 'reused', ...stored });
      continue;
    }
    const run = () => withTree((repoWithTree) => runCheck({ repo: repoWithTree, request, name, check }));
    const result = await (request.quiet ? run() : withProgress(`Running ${name}: ${check.run}`, run));
    if (result.state === 'unproven') forgetResult(repo, key);
    else storeResult(repo, key, result);
    results.push(result);
  }
  return results;
}

const notRecords = (paths: readonly string[]): string[] => paths.filter((path) => !isRecordPath(path));

async function runCheck(trial: Trial): Promise<CheckResult> {
  const { repo, request, check } = trial;
  const found = await compareWorkingTree(repo);
  const untracked = notRecords(found.untracked);
  const changed = notRecords(found.changed);
  const isWhole = found.absent.length === 0 || !notRecords(found.absent).some(matchPaths(check.paths));
  const isSame = isWhole && untracked.length === 0 && changed.length === 0;
  if (isSame && !request.inCopy) return runAt(repo, 'ran', trial, newLog(repo, trial.name));
  return runInCopy(trial, { untracked, changed });
}

async function runInCopy(trial: Trial, differences: Omit<Lacked, 'ignored'>): Promise<CheckResult> {
  const { repo, request, name, check } = trial;
  const { setup } = request.isolate;
  const result = await withCopy(repo, request, differences, async (copy, lacked): Promise<CheckResult> => {
    const log = newLog(repo, name);
    if (setup) {
      const { exit } = await supervise({
        command: setup,
        folder: copy.root,
        root: repo.root,
        log,
        timeoutSeconds: check.timeout,
      });
      if (exit !== 0) return unproven(trial, setupFailed(setup, exit), log);
    }
    const result = await runAt(copy, 'copy', trial, log);
    return result.state === 'failed' ? { ...result, lacked } : result;
  });
  return 'state' in result ? result : unproven(trial, result);
}

async function runAt(place: Place, how: How, trial: Trial, log: string): Promise<CheckResult> {
  const { repo, name, check } = trial;
  const command = check.run;
  const ending = await supervise({ command, folder: place.root, root: repo.root, log, timeoutSeconds: check.timeout });
  const changed = notRecords(changedFiles(place, 'untracked'));
  if (changed.length > 0) return unproven(trial, changedDuringRun(changed, how), ending.exit === 0 ? undefined : log);
  const run = { name, command, how, log, ...ending };
  return ending.exit === 0 ? { state: 'passed', ...run } : { state: 'failed', ...run, tail: tailOf(log) };
}

function unproven({ name, check }: Trial, doubt: Doubt, log?: string): UnprovenResult {
  return { state: 'unproven', name, command: check.run, doubt, log, tail: log && tailOf(log) };
}
