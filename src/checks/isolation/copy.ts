// Builds the isolated copy: a checkout of the tested tree, with the installed dependencies and the neighbouring folders.

import { existsSync, lstatSync, lutimesSync, mkdirSync } from 'node:fs';
import { basename, dirname, join, posix, relative } from 'node:path';
import { compileGlobs, isPattern } from '../../config/glob.ts';
import { MANIFESTS } from '../../config/paths.ts';
import type { Config } from '../../config/schema.ts';
import { checkOut, openSubmodule } from '../../git/checkout.ts';
import { listTree, type TreeEntry } from '../../git/objects.ts';
import type { Repo } from '../../git/repo.ts';
import type { Place } from '../../git/run.ts';
import { type Differences, listIgnored } from '../../git/worktree.ts';
import { tryOrUndefined } from '../../lib/error.ts';
import { SUBMODULE_MODE } from '../../lib/file-modes.ts';
import { entriesOf, MEGABYTE, tryLstat } from '../../lib/files.ts';
import { groupBy } from '../../lib/grouping.ts';
import { sha256 } from '../../lib/hash.ts';
import { createLink, isWithin, realPath, withSlashes } from '../../lib/platform.ts';
import { type Doubt, doubtAfterSetup, doubtDependencies, type Extra, isModules } from '../packages/doubts.ts';
import { describesInstall, type Installs, isNamedLikeBuild, isVenv } from '../packages/installs.ts';
import type { Disagreement } from '../packages/lock-files.ts';
import { type OwnFile, updateOwnFiles } from '../packages/own-files.ts';
import type { MissingFiles } from '../result.ts';
import { isCache } from '../stray-files.ts';
import type { Checkouts } from './checkouts.ts';
import { makeFoldersWritable, mirror, removeAll } from './mirror.ts';

/** What is known about the working tree when a copy is asked for. */
export interface CopyRequest extends Pick<Config, 'isolate'> {
  tree: string;
  commit?: string;
  /** Also bring the ignored files that `isolate.copy` does not name. */
  withIgnoredFiles?: boolean;
  /** The run is only for comparison, so old build output and packages that the lock file lacks will do. */
  isComparison?: boolean;
  checkouts: Checkouts;
  differences: Differences;
  installs: Installs;
  ownFiles: OwnFile[];
  /** The folder of plans. */
  plans?: string;
  disagreements: Disagreement[];
}

export interface CopyPlan {
  files: TreeEntry[];
  extras: Extra[];
  missingFiles: MissingFiles;
  /** Build output among the extras that may come from other code than the tested tree's. */
  suspectBuilds: string[];
  doubt?: Doubt;
}

/** Compiled crates. Cargo rebuilds what has changed, and links the programs anew. */
const CARGO_CACHES = ['deps', 'build', 'incremental', '.fingerprint'].map((name) => `**/target/*/${name}`);
/** Gradle compares these with the content of the sources, and removes what has none. It packs and tests anew. */
const GRADLE_CACHES = [
  '.gradle',
  'build/classes',
  'build/generated',
  'build/intermediates',
  'build/kotlin',
  'build/tmp',
];
/** What editors, agents and tools keep for themselves. A failure in the copy is not put down to its lack. */
const TOOL_STATE =
  /(^|\/)(\.husky|\.idea|\.vscode|\.claude|\.DS_Store|\.[\w-]*cache|\.gradle|\.turbo|\.nx|\.nyc_output|\.coverage|\.tox|\.nox)(\/|$)|\.(pyc|tsbuildinfo)$|^(\.?plans|coverage)$/;
/** These go by the content of a task's inputs. */
const TASK_CACHES = ['/.turbo', '/.nx'];
const MAX_IGNORED_BYTES = 200 * MEGABYTE;
const MIRRORED_LEVELS = 2;
const MAX_NEIGHBOURS = 1000;

const isLenient = ({ withIgnoredFiles, isComparison }: CopyRequest) => withIgnoredFiles || isComparison;

/** Decides what goes into the copy. */
export function planCopy(repo: Repo, request: CopyRequest): CopyPlan {
  const { differences, checkouts, withIgnoredFiles } = request;
  const files = listTree(repo, request.tree);
  const ignored = [...listIgnored(repo), ...ignoredInSubmodules(repo, files)];
  const wanted = findExtras(repo, request, files, ignored);
  const isMissing = (path: string) => !wanted.some((extra) => isWithin(extra.path, path));
  const missingFiles = {
    changed: differences.changed,
    untracked: differences.untracked.filter(isMissing),
    ignored: ignored.filter((path) => isMissing(path) && mayBeNeeded(repo.root, checkouts, path)),
  };
  const differs = missingFiles.changed.length + missingFiles.untracked.length > 0;

  const doubt = doubtDependencies(repo, request, wanted, differs);
  const extras = wanted.filter(({ path }) => !doubt?.withheld.includes(path));
  const suspectBuilds = differs && !isLenient(request) ? extras.map(({ path }) => path).filter(isNamedLikeBuild) : [];
  if (withIgnoredFiles) {
    const fits = fitsInTree(files);
    const brought = missingFiles.ignored.filter((path) => isSmall(join(repo.root, path)) && fits(path));
    extras.push(...brought.map((path) => ({ path, source: join(repo.root, path) })));
  }
  missingFiles.ignored.push(...extraneousIn(request).map((path) => withSlashes(relative(repo.root, path))));
  return { files, extras, missingFiles, suspectBuilds, doubt };
}

/** The real paths of the installed packages that no lock file has. A link is not followed at the last step. */
function extraneousIn({ disagreements }: CopyRequest): string[] {
  const paths = disagreements.flatMap(({ extraneous }) => extraneous);
  return paths.map((path) => join(realPath(dirname(path)), basename(path)));
}

function mayBeNeeded(root: string, checkouts: Checkouts, path: string): boolean {
  const source = join(root, path);
  if (TOOL_STATE.test(path) || isCache(root, path)) return false;
  return !checkouts.isRoot(source) && !entriesOf(source).some(({ name }) => checkouts.isRoot(join(source, name)));
}

function isSmall(path: string): boolean {
  let bytes = 0;
  const fits = (each: string): boolean => {
    const stats = lstatSync(each, { throwIfNoEntry: false });
    bytes += stats?.size ?? 0;
    if (bytes > MAX_IGNORED_BYTES) return false;
    return !stats?.isDirectory() || entriesOf(each).every(({ name }) => fits(join(each, name)));
  };
  return existsSync(path) && fits(path);
}

export function ignoredInSubmodules(repo: Repo, files: readonly TreeEntry[]): string[] {
  const paths = files.filter(({ mode }) => mode === SUBMODULE_MODE).map(({ path }) => path);
  return paths.flatMap((path) => {
    const submodule = openSubmodule(repo, path);
    return submodule ? listIgnored(submodule).map((ignored) => `${path}/${ignored}`) : [];
  });
}

/** For `a/b/c`, gives `a`, `a/b` and `a/b/c`. */
function ancestry(path: string): string[] {
  const names = path.split('/').filter(Boolean);
  return names.map((_, index) => names.slice(0, index + 1).join('/'));
}

/** No extra may replace a file of the tree, hold one, or lie behind one of its links. */
function fitsInTree(files: readonly TreeEntry[]): (path: string) => boolean {
  const tracked = new Set(files.filter(({ mode }) => mode !== SUBMODULE_MODE).map(({ path }) => path));
  return (path) =>
    !ancestry(path).some((each) => tracked.has(each)) && !files.some((file) => file.path.startsWith(`${path}/`));
}

/** What `isolate.copy` names, inherited node_modules, and Python's virtual environments. */
function findExtras(repo: Repo, request: CopyRequest, files: readonly TreeEntry[], ignored: string[]): Extra[] {
  const { isolate, differences, installs } = request;
  const globs = isolate.copy.map((glob) => glob.replace(/\/(\*\*)?$/, ''));
  const matches = compileGlobs(globs);
  const outermostMatch = (path: string) => ancestry(path).find(matches);
  const isIgnored = (path: string) => ancestry(path).some((folder) => ignored.includes(folder));
  const notTracked = [...ignored, ...differences.untracked];
  const local = [
    ...ignored.filter(outermostMatch),
    ...globs.filter((glob) => !isPattern(glob) && isIgnored(glob)),
    ...differences.untracked.flatMap((path) => outermostMatch(path) ?? []),
    ...notTracked.filter((path) => posix.basename(path) === 'pyvenv.cfg').map(posix.dirname),
    ...ignored.filter((path) => describesInstall(path) || isVenv(join(repo.root, path))),
  ];
  const sources = new Map(local.map((path) => [path, join(repo.root, path)]));

  const { inheritedFrom, outerModules, packageFolders, editables } = installs;
  for (const path of packageFolders.map((folder) => posix.join(folder, 'node_modules'))) {
    if (inheritedFrom && matches(path)) sources.set(path, join(inheritedFrom, path));
  }
  if (outerModules && matches('node_modules')) sources.set('node_modules', outerModules);
  for (const { venv } of [...editables, ...request.ownFiles]) {
    if (!venv || [...sources.values()].includes(venv)) continue;
    // Inside .git, linters and test runners do not find it.
    sources.set(`.git/venv-${sha256(venv).slice(0, 8)}`, venv);
  }

  const fits = fitsInTree(files);
  const isNested = (path: string) => ancestry(posix.dirname(path)).some((each) => sources.has(each) && fits(each));
  return [...sources]
    .filter(([path, source]) => existsSync(source) && fits(path) && !isNested(path))
    .map(([path, source]) => ({ path, source }));
}

/** Makes the copy in a slot of the pool, reusing what an earlier run left there. */
export function makeCopy(repo: Repo, request: CopyRequest, plan: CopyPlan, slot: string) {
  const { tree, commit, checkouts } = request;
  const { files, extras } = plan;
  const folder = placeAmongNeighbours(repo, checkouts, join(slot, 'files'));
  const keepPatterns = buildCachesOf(files);
  const leftOut = new Set(isLenient(request) ? [] : extraneousIn(request));
  const fill = (): Place => {
    const place = checkOut(repo, folder, { tree, files, commit, keep: extras.map(({ path }) => path), keepPatterns });
    for (const extra of extras) {
      mirror(checkouts, extra.source, folder, extra.path, leftOut);
      // TypeScript's build state in there would claim that output which has just been removed is up to date.
      if (isModules(extra)) removeAll(join(folder, extra.path, '.tmp'));
    }
    return place;
  };
  // What an earlier run left is only a cache, so a read-only folder or other damage in it must not block.
  const place = retryAfter(
    () => retryAfter(fill, () => makeFoldersWritable(folder)),
    () => removeAll(folder),
  );

  const venvs = extras.filter(({ source }) => isVenv(source));
  const copiedVenvs = new Map(venvs.map(({ path, source }) => [source, join(folder, path)]));
  updateOwnFiles(folder, request.ownFiles, copiedVenvs);
  const others = extras.filter((extra) => !isModules(extra) && !venvs.includes(extra));
  if (others.length > 0)
    makeNewerThan(Math.max(...others.map(({ path }) => lastWrite(join(folder, path)))), folder, files);
  const builds = plan.suspectBuilds.map((path) => ({ path, written: lastWrite(join(folder, path)) }));
  return {
    place,
    venvs: copiedVenvs,
    staleBuilds: () =>
      builds.filter(({ path, written }) => lastWrite(join(folder, path)) === written).map(({ path }) => path),
    remainingDoubt: () => plan.doubt && doubtAfterSetup(repo, request, plan.doubt, extras, folder),
  };
}

/** What a copy keeps from one run to the next, as .gitignore patterns. */
function buildCachesOf(files: readonly TreeEntry[]): string[] {
  const paths = files.map(({ path }) => path);
  const hasCrates = paths.some((path) => path.endsWith('Cargo.toml'));
  const gradleProjects = paths
    .filter((path) => /(^|\/)(build|settings)\.gradle(\.kts)?$/.test(path))
    .map(posix.dirname);
  const ofGradle = gradleProjects.flatMap((folder) => GRADLE_CACHES.map((cache) => posix.join('/', folder, cache)));
  return [...TASK_CACHES, ...(hasCrates ? CARGO_CACHES : []), ...ofGradle];
}

/** When a file at or below the path was last written. */
function lastWrite(path: string): number {
  const stats = tryLstat(path);
  if (!stats?.isDirectory()) return stats?.ctimeMs ?? 0;
  return entriesOf(path).reduce((newest, { name }) => Math.max(newest, lastWrite(join(path, name))), 0);
}

function retryAfter<Result>(step: () => Result, repair: () => void): Result {
  try {
    return step();
  } catch {
    repair();
    return step();
  }
}

/**
 * Makes the sources newer than any build that was brought along, so that build tools do not take it for current.
 * Those that are newer already stay as they are, or each run would compile them again.
 */
export function makeNewerThan(time: number, folder: string, files: readonly TreeEntry[]): void {
  // A date has whole milliseconds, and can read back just below its own. The margin covers that.
  const built = Math.ceil(time);
  const later = new Date(Math.max(Date.now(), built + 2));
  for (const { path } of files) {
    const stats = tryLstat(join(folder, path));
    if (stats && stats.mtimeMs <= built + 1) lutimesSync(join(folder, path), later, later);
  }
}

/**
 * Gives the copy's folder. It has the worktree's name, and links to what lies around the worktree, so that
 * `../shared-lib` is found. Whatever could hold code or build output of this project is left out.
 */
function placeAmongNeighbours({ root }: Repo, checkouts: Checkouts, top: string): string {
  let outermost = root;
  for (let level = 0; level < MIRRORED_LEVELS; level++) outermost = dirname(outermost);
  const inCopy = (path: string) => join(top, relative(outermost, path));
  for (let child = root; child !== outermost; child = dirname(child)) {
    const parent = dirname(child);
    mkdirSync(inCopy(parent), { recursive: true });
    for (const { name } of entriesOf(inCopy(parent)))
      if (name !== basename(child)) removeAll(join(inCopy(parent), name));
    const neighbours = checkouts.rootOf(parent) ? [] : entriesOf(parent).map(({ name }) => join(parent, name));
    for (const path of neighbours.length > MAX_NEIGHBOURS ? [] : neighbours) {
      const isLeftOut =
        path === child ||
        ['.git', 'node_modules'].includes(basename(path)) ||
        (isNamedLikeBuild(path) && ![...MANIFESTS, '.git'].some((name) => existsSync(join(path, name)))) ||
        existsSync(join(path, 'CMakeCache.txt')) ||
        isVenv(path) ||
        checkouts.rootOf(path);
      // Windows cannot link to a file on another drive, or to one of the system's own.
      if (!isLeftOut) tryOrUndefined(() => createLink(path, inCopy(path)));
    }
  }
  return inCopy(root);
}

/** The files of which a folder that ignores letter case can hold only one. */
export function clashingNames(folder: string, files: readonly TreeEntry[]): string[] {
  if (!tryLstat(join(folder, '.GIT'))) return [];
  const twins = [...groupBy(files, ({ path }) => path.toLowerCase()).values()];
  const clashing = twins.filter((group) => group.some(({ id }) => id !== group[0]?.id));
  return clashing.flat().map(({ path }) => path);
}
