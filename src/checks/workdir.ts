// Chooses where checks run: in the working tree if that is the tree under test, and otherwise in an isolated copy.
import { dirname, join } from 'node:path';
import { isRecordPath } from '../config/paths.ts';
import type { Check, Config } from '../config/schema.ts';
import { matchPaths } from '../gates/affected.ts';
import type { Repo } from '../git/repo.ts';
import type { Place } from '../git/run.ts';
import { compareWorkingTree } from '../git/worktree.ts';
import { debug } from '../lib/debug.ts';
import { supervise } from '../lib/supervise.ts';
import { listSome } from '../lib/text.ts';
import { startProgress } from '../output/progress.ts';
import { Checkouts } from './isolation/checkouts.ts';
import { type CopyRequest, makeCopy, planCopy } from './isolation/copy.ts';
import { changedFromInherited, findInstalls } from './isolation/installs.ts';
import { withSlot } from './isolation/pool.ts';
import { variablesFor } from './isolation/variables.ts';
import { newLog } from './logs.ts';
import { type MissingFiles, type NoResultReason, reasons } from './result.ts';
import { findStaleBuilds, isBuildCommand, lastWrite } from './stale-builds.ts';
import { areStrayFiles } from './stray-files.ts';

export interface WorkdirOptions extends Pick<Config, 'isolate'> {
  /** A tree's full id. */
  tree: string;
  /** The commit that has this tree, if any: HEAD in the copy. */
  commit?: string;
  /** Run in the copy even where the working tree would do. */
  inCopy?: boolean;
  /** Give the copy the working tree's ignored files too. They may be stale, so a pass proves less. */
  withIgnoredFiles?: boolean;
  /** Show no progress. */
  quiet?: boolean;
}

/** A folder that holds the tree under test. Any number of checks can run in it. */
export interface Workdir {
  how: 'ran' | 'copy';
  /** The folder, with the variables that make git compare it with the tested tree. */
  place: Place;
  env: NodeJS.ProcessEnv;
  /** Untracked notes, logs and other worktrees that lie in it. */
  strayFiles: string[];
  /** In a copy: what the working tree has and this folder does not. */
  missingFiles?: MissingFiles;
  /** In a copy: build output from the working tree that nothing has rebuilt so far. */
  staleBuilds?(): string[];
}

export interface NoWorkdir {
  reason: NoResultReason;
  log?: string;
}

export const withoutRecords = (paths: readonly string[]): string[] => paths.filter((path) => !isRecordPath(path));

/** Runs a job in a folder that holds the tree. `repo` must have a private index that holds the tree too. */
export async function withWorkdir<Result>(
  repo: Repo,
  options: WorkdirOptions,
  checks: readonly Check[],
  job: (workdir: Workdir | NoWorkdir) => Promise<Result>,
): Promise<Result> {
  const found = await compareWorkingTree(repo);
  const checkouts = new Checkouts(repo);
  // Git lists a worktree inside this one as untracked, but nobody forgot to add it.
  const worktrees = found.untracked.filter(
    (path) => path.endsWith('/') && checkouts.isRoot(join(repo.root, path.slice(0, -1))),
  );
  const untracked = withoutRecords(found.untracked).filter((path) => !worktrees.includes(path));
  const differences = { ...found, untracked, changed: withoutRecords(found.changed) };
  const commands = checks.map(({ run }) => run);
  const request = { ...options, checkouts, differences, installs: findInstalls(repo, checkouts, found, commands) };

  const cause = options.inCopy ? 'it was asked for' : whyCopyIsNeeded(repo, request, checks);
  if (cause) {
    debug(`checks run in a copy, because ${cause}`);
    return withCopy(repo, request, checks, job);
  }
  const scratch = dirname(repo.env?.GIT_INDEX_FILE ?? '');
  const env = variablesFor({ repo, checkouts, folder: repo.root, scratch });
  return job({ how: 'ran', place: repo, env, strayFiles: [...untracked, ...worktrees] });
}

function whyCopyIsNeeded(repo: Repo, request: CopyRequest, checks: readonly Check[]) {
  const { tree, differences, installs, isolate } = request;
  const { changed, untracked } = differences;
  const absent = withoutRecords(differences.absent);
  const { inheritedFrom, reachesOtherCheckout } = installs;
  const commands = checks.map(({ run }) => run);
  if (changed.length > 0) return `the working tree differs in ${listSome(changed)}`;
  if (absent.length > 0 && checks.some(({ paths }) => absent.some(matchPaths(paths)))) return 'the checkout is sparse';
  if (reachesOtherCheckout) return 'installed packages or a build folder lead to another checkout';
  if (inheritedFrom && changedFromInherited(repo, tree, inheritedFrom, differences).length > 0)
    return `the packages installed in ${inheritedFrom} are not this tree's`;
  if (untracked.length > 0 && !areStrayFiles(repo, untracked, commands))
    return `a check may need one of the untracked files ${listSome(untracked)}`;
  // A setup that builds shows that the checks need a build which they do not make themselves.
  const needsBuild = isBuildCommand(isolate.setup ?? '') && !commands.some(isBuildCommand);
  const stale = needsBuild ? findStaleBuilds(repo, differences) : [];
  return stale.length > 0 ? `the build in ${listSome(stale)} is older than its sources` : undefined;
}

async function withCopy<Result>(
  repo: Repo,
  request: CopyRequest & WorkdirOptions,
  checks: readonly Check[],
  job: (workdir: Workdir | NoWorkdir) => Promise<Result>,
): Promise<Result> {
  const plan = planCopy(repo, request);
  if ('reason' in plan) return job(plan);

  const stopProgress = startProgress('Preparing a copy to test in', request.quiet);
  return withSlot(repo.root, async (slot) => {
    const { place, venvs } = makeCopy(repo, request, plan, slot);
    const folder = place.root;
    const env = variablesFor({ repo, checkouts: request.checkouts, folder, scratch: slot, venvs });
    const builds = plan.suspectBuilds.map((path) => ({ path, written: lastWrite(join(folder, path)) }));
    const staleBuilds = () =>
      builds.filter(({ path, written }) => lastWrite(join(folder, path)) === written).map(({ path }) => path);

    const command = request.isolate.setup;
    if (command) {
      const log = newLog(repo, 'setup');
      // The setup may take as long as the slowest check.
      const timeoutSeconds = Math.max(...checks.map(({ timeout }) => timeout));
      const { exit } = await supervise({ command, folder, env, log, timeoutSeconds });
      stopProgress();
      if (exit !== 0) return job({ reason: reasons.setupFailed(command, exit), log });
    }
    stopProgress();
    return job({ how: 'copy', place, env, strayFiles: [], missingFiles: plan.missingFiles, staleBuilds });
  }).finally(stopProgress);
}
