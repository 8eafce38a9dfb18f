// Builds the isolated copy: a checkout of the tested tree, with the installed dependencies and the neighbouring folders.

import { createHash } from 'node:crypto';
import { existsSync, lstatSync, lutimesSync, mkdirSync } from 'node:fs';
import { basename, dirname, join, posix, relative } from 'node:path';
import { compileGlobs, isPattern } from '../../config/glob.ts';
import { MANIFESTS } from '../../config/paths.ts';
import type { Config } from '../../config/schema.ts';
import { isPackagePatch } from '../../gates/affected.ts';
import { checkOut, openSubmodule } from '../../git/checkout.ts';
import { listTree, type TreeEntry } from '../../git/objects.ts';
import type { Repo } from '../../git/repo.ts';
import type { Place } from '../../git/run.ts';
import { type Differences, listIgnored } from '../../git/worktree.ts';
import { tryOrUndefined } from '../../lib/error.ts';
import { SUBMODULE_MODE } from '../../lib/file-modes.ts';
import { MEGABYTE } from '../../lib/files.ts';
import { createLink, isWithin } from '../../lib/platform.ts';
import { type MissingFiles, type NoResultReason, reasons } from '../result.ts';
import { looksLikeNote } from '../stray-files.ts';
import type { Checkouts } from './checkouts.ts';
import { changedDependencyFiles, changedFromInherited, entriesOf, type Installs, isBuild, isVenv } from './installs.ts';
import { makeFoldersWritable, mirror, removeAll } from './mirror.ts';

/** What is known about the working tree when a copy is asked for. */
export interface CopyRequest extends Pick<Config, 'isolate'> {
  tree: string;
  commit?: string;
  /** Also bring the ignored files that `isolate.copy` does not name. */
  withIgnoredFiles?: boolean;
  checkouts: Checkouts;
  differences: Differences;
  installs: Installs;
}

/** An untracked file or folder that the copy gets. */
interface Extra {
  /** From the copy's root. */
  path: string;
  source: string;
}

export interface CopyPlan {
  files: TreeEntry[];
  extras: Extra[];
  missingFiles: MissingFiles;
  /** Build output among the extras that may come from other code than the tested tree's. */
  suspectBuilds: string[];
}

/** Ignored files that no check needs. */
const CLUTTER =
  /(^|\/)(\.husky|\.idea|\.vscode|\.claude|\.DS_Store|__pycache__|\.[\w-]*cache|\.turbo|\.nyc_output|\.?coverage|\.tox|\.nox)(\/|$)|\.(log|md|pyc|tsbuildinfo)$|^plans$/;
/** Compiled crates. Cargo rebuilds what has changed, and links the programs anew. */
const CARGO_CACHES = ['deps', 'build', 'incremental', '.fingerprint'].map((name) => `**/target/*/${name}`);
const MAX_IGNORED_BYTES = 200 * MEGABYTE;
const MIRRORED_LEVELS = 2;
const MAX_NEIGHBOURS = 1000;

/** Decides what goes into the copy, or says why a copy would not be a true test of the tree. */
export function planCopy(repo: Repo, request: CopyRequest): CopyPlan | { reason: NoResultReason } {
  const { differences, isolate, installs } = request;
  const files = listTree(repo, request.tree);
  const ignored = listIgnoredWithSubmodules(repo, files);
  const extras = findExtras(repo, request, files, ignored);
  const isMissing = (path: string) => !extras.some((extra) => isWithin(extra.path, path));
  const missingFiles = {
    changed: differences.changed,
    untracked: differences.untracked.filter(isMissing),
    ignored: ignored.filter((path) => isMissing(path) && mayBeNeeded(repo, request.checkouts, path)),
  };
  const differing = [...missingFiles.changed, ...missingFiles.untracked].filter((path) => !looksLikeNote(path));

  if (!mayInstall(isolate.setup)) {
    const unreplaced = installs.editables.find(
      ({ venv, checkout }) => !venv && (checkout !== repo.root || differing.length > 0),
    );
    if (unreplaced) return { reason: reasons.editableInstall(unreplaced.file, unreplaced.checkout) };
    const reason = findOtherDependencies(repo, request, extras, missingFiles);
    if (reason) return { reason };
  }
  const suspectBuilds = extras.flatMap(({ path }) => (differing.length > 0 && isBuild(path) ? path : []));
  if (request.withIgnoredFiles) {
    const brought = missingFiles.ignored.filter((path) => isSmall(join(repo.root, path)) && fitsInTree(files)(path));
    extras.push(...brought.map((path) => ({ path, source: join(repo.root, path) })));
  }
  return { files, extras, missingFiles, suspectBuilds: request.withIgnoredFiles ? [] : suspectBuilds };
}

/** A setup is trusted to install the right dependencies, unless it is plainly just a build script. */
function mayInstall(setup: string | null): boolean {
  return setup !== null && !/^((npm|pnpm|yarn|bun|make)( -\S+| run)* build\S*|make)$/.test(setup.trim());
}

function mayBeNeeded({ root }: Repo, checkouts: Checkouts, path: string): boolean {
  const source = join(root, path);
  const holdsWorktree = () =>
    checkouts.isRoot(source) || entriesOf(source).some(({ name }) => checkouts.isRoot(join(source, name)));
  return !CLUTTER.test(path) && !existsSync(join(source, 'CACHEDIR.TAG')) && !holdsWorktree();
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

function listIgnoredWithSubmodules(repo: Repo, files: readonly TreeEntry[]): string[] {
  const inSubmodules = files.flatMap(({ path, mode }) => {
    const submodule = mode === SUBMODULE_MODE && openSubmodule(repo, path);
    return submodule ? listIgnored(submodule).map((ignored) => `${path}/${ignored}`) : [];
  });
  return [...listIgnored(repo), ...inSubmodules];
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
    ...ignored.filter((path) => isVenv(join(repo.root, path))),
  ];
  const sources = new Map(local.map((path) => [path, join(repo.root, path)]));

  const { inheritedFrom, outerModules, packageFolders, editables } = installs;
  for (const path of packageFolders.map((folder) => posix.join(folder, 'node_modules'))) {
    if (inheritedFrom && matches(path)) sources.set(path, join(inheritedFrom, path));
  }
  if (outerModules && matches('node_modules')) sources.set('node_modules', outerModules);
  for (const { venv } of editables) {
    if (!venv || [...sources.values()].includes(venv)) continue;
    // Inside .git, linters and test runners do not find it.
    sources.set(`.git/venv-${createHash('sha256').update(venv).digest('hex').slice(0, 8)}`, venv);
  }

  const fits = fitsInTree(files);
  const isNested = (path: string) => ancestry(posix.dirname(path)).some((each) => sources.has(each) && fits(each));
  return [...sources]
    .filter(([path, source]) => existsSync(source) && fits(path) && !isNested(path))
    .map(([path, source]) => ({ path, source }));
}

/** Why the installed packages are not those that the tree asks for. */
function findOtherDependencies(
  repo: Repo,
  { tree, installs: { inheritedFrom }, differences }: CopyRequest,
  extras: readonly Extra[],
  { changed, untracked }: MissingFiles,
): NoResultReason | undefined {
  const fromInherited = inheritedFrom ? changedFromInherited(repo, tree, inheritedFrom, differences) : [];
  if (inheritedFrom && fromInherited.length > 0) return reasons.inheritedDependencies(inheritedFrom, fromInherited);

  const manifests = extras.flatMap(({ path, source }) => {
    if (posix.basename(path) === 'node_modules') return inheritedFrom ? [] : 'package.json';
    return isVenv(source) ? ['pyproject.toml', 'Pipfile'] : [...MANIFESTS];
  });
  const paths = [...changed, ...untracked.filter(isPackagePatch)];
  // pnpm installs a `file:` or injected package as a snapshot of the working tree's folder.
  const snapshots = entriesOf(join(inheritedFrom ?? repo.root, 'node_modules/.pnpm')).flatMap(
    ({ name }) => /(?:^|@)file\+([^_]+)/.exec(name)?.[1]?.replaceAll('+', '/') ?? [],
  );
  const differing = [
    ...changedDependencyFiles(repo, tree, repo.root, paths, manifests),
    ...[...changed, ...untracked].filter(
      (path) => !looksLikeNote(path) && snapshots.some((each) => isWithin(each, path)),
    ),
  ];
  return differing.length > 0 ? reasons.otherDependencies(differing) : undefined;
}

/** Makes the copy in a slot of the pool, reusing what an earlier run left there. */
export function makeCopy(repo: Repo, request: CopyRequest, { files, extras }: CopyPlan, slot: string) {
  const { tree, commit, checkouts } = request;
  const folder = placeAmongNeighbours(repo, checkouts, join(slot, 'files'));
  const keepPatterns = files.some(({ path }) => path.endsWith('Cargo.toml')) ? CARGO_CACHES : [];
  const fill = (): Place => {
    const place = checkOut(repo, folder, { tree, files, commit, keep: extras.map(({ path }) => path), keepPatterns });
    for (const { path, source } of extras) {
      mirror(checkouts, source, folder, path);
      // TypeScript's build state in there would claim that output which has just been removed is up to date.
      if (basename(path) === 'node_modules') removeAll(join(folder, path, '.tmp'));
    }
    return place;
  };
  // What an earlier run left is only a cache, so a read-only folder or other damage in it must not block.
  const place = retryAfter(
    () => retryAfter(fill, () => makeFoldersWritable(folder)),
    () => removeAll(folder),
  );

  const venvs = extras.filter(({ source }) => isVenv(source));
  if (extras.some((extra) => basename(extra.path) !== 'node_modules' && !venvs.includes(extra)))
    touchAll(folder, files);
  return { place, venvs: new Map(venvs.map(({ path, source }) => [source, join(folder, path)])) };
}

function retryAfter<Result>(step: () => Result, repair: () => void): Result {
  try {
    return step();
  } catch {
    repair();
    return step();
  }
}

/** Makes the sources newer than any build that was brought along, so that build tools do not take it for current. */
function touchAll(folder: string, files: readonly TreeEntry[]): void {
  const now = new Date();
  for (const { path } of files) if (existsSync(join(folder, path))) lutimesSync(join(folder, path), now, now);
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
        (isBuild(path) && ![...MANIFESTS, '.git'].some((name) => existsSync(join(path, name)))) ||
        existsSync(join(path, 'CMakeCache.txt')) ||
        isVenv(path) ||
        checkouts.rootOf(path);
      // Windows cannot link to a file on another drive, or to one of the system's own.
      if (!isLeftOut) tryOrUndefined(() => createLink(path, inCopy(path)));
    }
  }
  return inCopy(root);
}
