// Chooses where checks run: in the working tree where the rules let it stand for the tree under test, else in a copy.

import { existsSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { isRecordPath } from '../config/paths.ts';
import type { Check, Config } from '../config/schema.ts';
import { matchPaths } from '../gates/affected.ts';
import { listTree } from '../git/objects.ts';
import type { Repo } from '../git/repo.ts';
import type { Place } from '../git/run.ts';
import { compareWorkingTree, type Differences, listOutside, type Survey } from '../git/worktree.ts';
import { debug } from '../lib/debug.ts';
import { isWithin } from '../lib/platform.ts';
import { supervise } from '../lib/supervise.ts';
import { withoutSurvivors } from '../lib/survivors.ts';
import { listSome } from '../lib/text.ts';
import { startProgress } from '../output/progress.ts';
import { withoutCacheWrites } from '../reports/task-runners.ts';
import { Checkouts } from './isolation/checkouts.ts';
import { type CopyRequest, clashingNames, ignoredInSubmodules, makeCopy, planCopy } from './isolation/copy.ts';
import { withSlot } from './isolation/pool.ts';
import { variablesFor } from './isolation/variables.ts';
import { newLog } from './logs.ts';
import { doubtInherited, findAlteredPackages, findLockDisagreements } from './packages/doubts.ts';
import { findInstalls, isNamedLikeBuild } from './packages/installs.ts';
import { findStaleImports } from './packages/loaded.ts';
import { findNeighbours, type Neighbours } from './packages/neighbours.ts';
import { findOwnFiles, isOutdated } from './packages/own-files.ts';
import { type MissingFiles, type NoResultReason, reasons } from './result.ts';
import { storedFact } from './store.ts';
import { findLeftovers, findPlanned, findStrayFiles, matcherOf } from './stray-files.ts';

type Checks = readonly (Check & { name: string })[];

export interface WorkdirOptions extends Pick<Config, 'isolate'>, Partial<Pick<Config, 'scope'>> {
  /** A tree's full id. */
  tree: string;
  /** The commit that has this tree, if any: HEAD in the copy. */
  commit?: string;
  /** Run in the copy even where the working tree would do. */
  inCopy?: boolean;
  /** Give the copy the working tree's ignored files too. They may be stale, so a pass proves less. */
  withIgnoredFiles?: boolean;
  /** See `CopyRequest`. */
  isComparison?: boolean;
  /** Show no progress. */
  quiet?: boolean;
  /** What git has just said of the working tree, if it has been asked. */
  survey?: Survey;
  /** Waits until a copy may be made or a command may start. It throws if the run is no longer wanted. */
  awaitStart?(): void;
}

/** A folder that holds the tree under test. Any number of checks can run in it. */
export interface Workdir {
  how: 'ran' | 'copy';
  /** The folder, with the variables that make git compare it with the tested tree. */
  place: Place;
  env: NodeJS.ProcessEnv;
  /** Untracked notes, logs and other worktrees that lie in it. */
  strayFiles: string[];
  /** In the working tree: those of these untracked files that it has gained, any of which may have made a check pass. */
  newAmong?(untracked: readonly string[]): string[];
  findTracked: Differences['findTracked'];
  /** In a copy: what the working tree has and this folder does not. */
  missingFiles?: MissingFiles;
  /** In a copy: build output from the working tree that nothing has rebuilt so far. */
  staleBuilds?(): string[];
  /** Why a pass here would not be about the tree's own dependencies. The search goes on beside the checks. */
  alteredPackages: Promise<NoResultReason | undefined>;
  /** The dependencies outside the repository, as they were when the checks started. */
  neighbours?: Neighbours;
  /** Why a pass that loaded these installed Python files is not about the tree. */
  findStaleImports(files: readonly string[]): NoResultReason | undefined;
}

export interface NoWorkdir {
  reason: NoResultReason;
  log?: string;
}

type Folder = Omit<Workdir, 'findTracked' | 'alteredPackages' | 'findStaleImports'>;
type Job<Result, Given = Workdir> = (workdir: Given | NoWorkdir) => Promise<Result>;

export const withoutRecords = (paths: readonly string[]): string[] => paths.filter((path) => !isRecordPath(path));

/** Runs a job in a folder that holds the tree. `repo` must have a private index that holds the tree too. */
export async function withWorkdir<Result>(repo: Repo, options: WorkdirOptions, checks: Checks, job: Job<Result>) {
  const { request, strayFiles } = inspectWorkingTree(repo, options, checks);
  const cause = options.inCopy ? 'it was asked for' : whyCopyIsNeeded(repo, request, checks);
  if (cause) debug(`checks run in a copy, because ${cause}`);

  const since = Date.now();
  let isOver = false;
  const runIn: Job<Result, Folder> = (folder) => {
    if ('reason' in folder) return job(folder);
    const { ignore, setup } = options.isolate;
    const alteredPackages = findAlteredPackages(repo, request, { isExcused: matcherOf(ignore), setup }, () => isOver);
    // Only a check that passes waits for it.
    alteredPackages.catch(() => {});
    const run = { ...request, folder: folder.place.root, since };
    const neighbours = findNeighbours(repo.root, run.folder, request);
    return job({
      ...folder,
      neighbours,
      findTracked: request.differences.findTracked,
      alteredPackages,
      findStaleImports: (files) => findStaleImports(repo, run, files),
    });
  };
  try {
    if (cause) options.awaitStart?.();
    if (cause) return await withCopy(repo, request, checks, runIn);
    const scratch = dirname(repo.env?.GIT_INDEX_FILE ?? '');
    const variables = variablesFor({ repo, checkouts: request.checkouts, folder: repo.root, scratch });
    // The search for leftovers has met the worktrees that git ignores. A runner may collect their tests too.
    const nested = request.checkouts.known().filter((folder) => folder !== repo.root && isWithin(repo.root, folder));
    strayFiles.push(...nested.map((folder) => relative(repo.root, folder)));
    const newAmong = (untracked: readonly string[]) => unexcused(repo, request, untracked);
    return await withoutSurvivors(repo.root, variables, (env) =>
      runIn({ how: 'ran', place: repo, env, strayFiles, newAmong }),
    );
  } finally {
    isOver = true;
  }
}

/** The untracked files for which a run would have gone to the copy. */
function unexcused(repo: Repo, request: CopyRequest, untracked: readonly string[]): string[] {
  const files = withoutRecords(untracked).filter((path) => !path.endsWith('/'));
  const excused = [...request.differences.devices, ...findStrayFiles(repo, request.isolate, files)];
  return files.filter((path) => !excused.includes(path));
}

function inspectWorkingTree(repo: Repo, options: WorkdirOptions, checks: Checks) {
  const found = compareWorkingTree(repo, options.survey);
  const checkouts = new Checkouts(repo);
  // Git lists a worktree inside this one as untracked, but nobody forgot to add it.
  const isWorktree = (path: string) => path.endsWith('/') && checkouts.isRoot(join(repo.root, path.slice(0, -1)));
  const strayFiles = [...found.untracked.filter(isWorktree), ...findStrayFiles(repo, options.isolate, found.untracked)];
  const differences = {
    ...found,
    untracked: withoutRecords(found.untracked).filter((path) => !strayFiles.includes(path)),
    outside: found.outside.filter((path) => !strayFiles.includes(path) && !found.devices.includes(path)),
    changed: withoutRecords(found.changed),
    absent: withoutRecords(found.absent),
  };
  const commands = checks.map(({ run }) => run);
  const installs = findInstalls(repo, checkouts, found, commands);
  const disagreements = findLockDisagreements(repo, found, installs);
  const ownFiles = installs.venvs.flatMap((venv) => findOwnFiles(venv, { checkouts, differences }, repo.root));
  return {
    request: { ...options, checkouts, differences, installs, ownFiles, plans: options.scope?.plans, disagreements },
    strayFiles,
  };
}

/** The rules by which the working tree stands for the tree under test. */
function whyCopyIsNeeded(repo: Repo, request: CopyRequest, checks: Checks): string | undefined {
  const { differences, installs, isolate, disagreements } = request;
  const { changed, untracked, absent } = differences;
  if (changed.length > 0) return `the working tree differs in ${listSome(changed)}`;
  if (untracked.length > 0) return `a check may need one of the untracked files ${listSome(untracked)}`;
  if (checks.some(({ paths }) => absent.some(matchPaths(paths)))) return 'the checkout is sparse';

  if (installs.reachesOtherCheckout) return 'installed packages or a build folder lead to another checkout';
  if (disagreements[0]) return `the installed packages are not those of ${disagreements[0].lock}`;
  const outdated = request.ownFiles.find((file) => isOutdated(repo.root, file));
  if (outdated) return `a virtual environment has an older ${outdated.source}`;
  const inherited = doubtInherited(repo, request);
  if (inherited) return inherited.why;

  const inSubmodules = existsSync(join(repo.root, '.gitmodules'))
    ? ignoredInSubmodules(repo, listTree(repo, request.tree))
    : [];
  const leftovers = findLeftovers({ ...request, root: repo.root }, [...differences.outside, ...inSubmodules]);
  if (leftovers.length > 0) return `a fresh clone lacks ${listSome(leftovers)}`;
  const planned = findPlanned(repo, differences.outside.filter(matcherOf(isolate.ignore)));
  if (planned.length > 0) return `a plan lists what git ignores: ${listSome(planned)}`;
  if (isolate.setup && !setupOnlyInstalls(repo, request).isKnown()) return 'isolate.setup may build something';
  return undefined;
}

/** That the setup has been seen to make nothing but installed packages. */
const setupOnlyInstalls = (repo: Repo, { isolate }: CopyRequest) =>
  storedFact(repo, 'setup-only-installs-2', [isolate]);

async function withCopy<Result>(
  repo: Repo,
  request: CopyRequest & WorkdirOptions,
  checks: Checks,
  job: Job<Result, Folder>,
) {
  const { checkouts, isolate } = request;
  const plan = planCopy(repo, request);
  if (plan.doubt && !isolate.setup) return job({ reason: plan.doubt.reason });

  const stopProgress = startProgress('Preparing a copy to test in', request.quiet);
  return withSlot(repo.root, async (slot) => {
    const { place, venvs, staleBuilds, remainingDoubt } = makeCopy(repo, request, plan, slot);
    const folder = place.root;
    const clashing = clashingNames(folder, plan.files);
    if (clashing.length > 0) return job({ reason: reasons.namesClash(clashing) });
    const setUp = async (command: string, env: NodeJS.ProcessEnv): Promise<NoWorkdir | undefined> => {
      const log = newLog(repo, 'setup');
      // The setup may take as long as the slowest check.
      const timeoutSeconds = Math.max(...checks.map(({ timeout }) => timeout));
      const { exit } = await supervise({ command, folder, env, log, timeoutSeconds });
      if (exit !== 0) return { reason: plan.doubt?.reason ?? reasons.setupFailed(command, exit), log };
      const reason = remainingDoubt();
      if (!reason && !holdsOutput(place, request)) setupOnlyInstalls(repo, request).save();
      return reason && { reason };
    };
    const variables = {
      ...variablesFor({ repo, checkouts, folder, scratch: slot, venvs }),
      ...(request.withIgnoredFiles && withoutCacheWrites(folder)),
    };
    return withoutSurvivors(folder, variables, async (env) => {
      const failure = isolate.setup ? await setUp(isolate.setup, env) : undefined;
      stopProgress();
      return job(failure ?? { how: 'copy', place, env, strayFiles: [], missingFiles: plan.missingFiles, staleBuilds });
    });
  }).finally(stopProgress);
}

/** Whether a copy holds anything besides the tree, installed packages and the plain files that it was given. */
function holdsOutput(copy: Place, request: CopyRequest): boolean {
  const paths = listOutside(copy);
  return paths.some(isNamedLikeBuild) || findLeftovers({ ...request, root: copy.root }, paths).length > 0;
}
