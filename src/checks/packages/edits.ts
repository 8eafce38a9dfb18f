// Finds edited files in installed packages, beside the checks. File times show which may be, and their content decides.
import { isUtf8 } from 'node:buffer';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { join, relative, sep } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { type Repo, statePath } from '../../git/repo.ts';
import { makeStateFolder } from '../../git/scratch.ts';
import { tryOrUndefined } from '../../lib/error.ts';
import { entriesOf, textOrEmpty, tryLstat, writeAtomic } from '../../lib/files.ts';
import { once } from '../../lib/grouping.ts';
import { isBlob, sha256 } from '../../lib/hash.ts';
import { isWithin, withSlashes } from '../../lib/platform.ts';
import { storedFact } from '../store.ts';
import { type Installs, OWN_PACKAGE, packagesIn, readManifest } from './installs.ts';
import { type Cache, cacheOf, type Install, lastInstall, PAUSE_MS, writtenAt } from './managers.ts';
import { localDependenciesOf } from './neighbours.ts';
import { type FilePatch, readPatches, type Unpatched, undoPatches } from './patches.ts';
import { foreignPrograms } from './programs.ts';
import { distributionsIn, editedFilesOf } from './python.ts';

/** Where pnpm and Bun keep the packages that node_modules links to. */
const STORES = ['.pnpm', '.bun'];
const INSTALL_SCRIPTS = ['preinstall', 'install', 'postinstall'];
/** How long after its unpacking a package's script may rewrite its files: at most, and where no record says. */
const SCRIPT_MS = 5 * 60_000;
const UNRECORDED_SCRIPT_MS = 10_000;

/** An install, a restore or a copy by hard links touches more packages than this at once. A person does not. */
const FEW_PACKAGES = 20;

const KNOWN_EDITS = 'edited-packages-1';

interface Search {
  installs: Installs;
  /** The patches that an install applies, from the root. */
  patches: readonly string[];
  /** Whether the checks have ended without needing the answer. */
  isOver(): boolean;
}

interface File {
  path: string;
  time: number;
  size: number;
}

interface Contents {
  files: File[];
  /** Tools write these too, so their times prove nothing. */
  dotfiles: File[];
  /** The seconds in which a file or folder was written, moved or linked. */
  touched: Set<number>;
}

interface Package extends Contents {
  folder: string;
  install: Install;
}

/** Gives paths from the root. It pauses after each package, so that the end of a check is noticed at once. */
export async function findEditedFiles(repo: Repo, search: Search): Promise<string[]> {
  await nextTurn();
  const found: string[] = [];
  for (const paths of searchSteps(repo, search)) {
    found.push(...paths);
    await nextTurn();
    if (search.isOver()) return [];
  }
  return found.map((path) => withSlashes(relative(repo.root, path)));
}

function* searchSteps(repo: Repo, { installs, patches }: Search): Generator<string[]> {
  const members = installs.packageFolders.map((folder) => join(installs.inheritedFrom ?? repo.root, folder));
  const packages: Package[] = [];
  for (const modules of installs.modules) {
    const install = lastInstall(modules);
    yield foreignPrograms(modules, install, members);
    for (const folder of packageFoldersIn(modules)) {
      packages.push({ folder, install, ...contentsOf(folder) });
      yield [];
    }
  }
  if (packages.length > 0) yield* editsIn(repo, packages, readPatches(repo.root, patches), members);
  for (const distribution of installs.venvs.flatMap(distributionsIn)) yield editedFilesOf(distribution);
}

function* editsIn(
  repo: Repo,
  packages: readonly Package[],
  patches: readonly FilePatch[],
  members: readonly string[],
): Generator<string[]> {
  // An edit through a hard link reaches Bun's cache, and comes back from there with the next install.
  const known = knownEdits(repo);
  const unpackedAt = unpackingTimes(packages);
  const touchedApart = packagesTouchedApart(packages);
  const sources = once(() => [...members, ...members.flatMap(localDependenciesOf)]);
  const caches = new Map<Install, Cache>();
  for (const each of packages) {
    const { folder, install, files, dotfiles } = each;
    const unpacked = unpackedAt(each);
    const isKnown = ({ path, time }: File) => known.times[path] === time;
    const later = files.filter((file) => file.time > unpacked || isKnown(file));
    if (later.length === 0 && !touchedApart.has(each)) continue;

    const hasScript = buildsItself(folder);
    const scriptEnd = hasScript ? scriptEndOf(install, unpacked) : 0;
    // pnpm and Bun install a `file:` package as hard links to its source, so its files change with that.
    const isSource = ({ path }: { path: string }) =>
      sources().some((source) => isSameFile(join(source, relative(folder, path)), path));
    const doubtful = later.filter((file) => file.time > scriptEnd || isKnown(file)).filter((file) => !isSource(file));
    if (hasScript && doubtful.length === 0) continue;
    // The key has no ctime, as every new hard link changes that.
    const cleared = storedFact(repo, 'unedited-packages-2', [files, dotfiles, doubtful, patches]);
    if (cleared.isKnown()) continue;

    const cache = caches.get(install) ?? cacheOf(install);
    caches.set(install, cache);
    const edited = cache.withPublished(folder, (published) => {
      const evidence = { folder, published, patches, hasScript, cache, install };
      const unexplained = doubtful.filter((file) => !isExplained(file, evidence));
      if (unexplained.length > 0) known.add(unexplained);
      // What an install script rewrote or removed can be told from an edit only by its time.
      const others = hasScript ? [] : [...changedFiles(each, evidence), ...deletedFiles(evidence)];
      return new Set([...unexplained, ...others.filter((file) => !isSource(file))].map(({ path }) => path));
    });
    if (edited.size === 0) tryOrUndefined(cleared.save);
    yield [...edited];
  }
}

/** Comparing every package with the cache would take too long. These are the ones that someone may have handled. */
function packagesTouchedApart(packages: readonly Package[]): Set<Package> {
  const seconds = new Set(packages.flatMap(({ touched }) => [...touched]));
  const startOfBurst = (second: number): number => (seconds.has(second - 1) ? startOfBurst(second - 1) : second);
  const bursts = new Map<number, Set<Package>>();
  for (const each of packages)
    for (const start of [...each.touched].map(startOfBurst))
      bursts.set(start, (bursts.get(start) ?? new Set()).add(each));
  const small = [...bursts.values()].filter(({ size }) => size <= FEW_PACKAGES);
  return new Set(small.flatMap((burst) => [...burst]));
}

function knownEdits(repo: Repo) {
  const name = sha256(repo.root);
  const text = textOrEmpty(statePath(repo, KNOWN_EDITS, name));
  const times: Record<string, number> = tryOrUndefined(() => JSON.parse(text)) ?? {};
  const add = (files: readonly File[]) => {
    for (const { path, time } of files) times[path] = time;
    writeAtomic(join(makeStateFolder(repo, KNOWN_EDITS), name), JSON.stringify(times));
  };
  return { times, add };
}

function* packageFoldersIn(modules: string): Generator<string> {
  for (const store of STORES)
    for (const { name } of entriesOf(join(modules, store))) yield* nestedIn(join(modules, store, name, 'node_modules'));
  yield* nestedIn(modules);
}

function* nestedIn(modules: string): Generator<string> {
  for (const { name, path, isLink } of packagesIn(modules)) {
    if (isLink || name === OWN_PACKAGE) continue;
    yield path;
    yield* nestedIn(join(path, 'node_modules'));
  }
}

/** Leaves out the caches that tools write. */
function contentsOf(folder: string, found: Contents = { files: [], dotfiles: [], touched: new Set() }): Contents {
  const touch = (time = 0) => found.touched.add(Math.floor(time / 1000));
  touch(tryLstat(folder)?.ctimeMs);
  for (const entry of entriesOf(folder)) {
    const { name } = entry;
    if (name === 'node_modules' || name === '__pycache__' || name.endsWith('.tsbuildinfo')) continue;
    const path = folder + sep + name;
    const isHidden = name.startsWith('.');
    if (entry.isDirectory() && !isHidden) contentsOf(path, found);
    const stats = entry.isFile() && tryLstat(path);
    if (!stats) continue;
    const file = { path, time: writtenAt(path, stats), size: stats.size };
    (isHidden ? found.dotfiles : found.files).push(file);
    touch(file.time);
    touch(stats.ctimeMs);
  }
  return found;
}

const firstWriteIn = ({ files }: Package): number => files.reduce((first, { time }) => Math.min(first, time), Infinity);

/** Gives the time up to which a package's files are the manager's work. A later install of others does not move it. */
function unpackingTimes(packages: readonly Package[]): (each: Package) => number {
  // A manager unpacks many packages at once, so only a pause in all of them ends its work.
  const writes = packages.flatMap(({ files, install }) => [install.recorded, ...files.map(({ time }) => time)]);
  const sorted = Float64Array.from(writes).filter(Number.isFinite).sort();
  const pauses = sorted.filter((time, index) => (sorted[index + 1] ?? Infinity) - time > PAUSE_MS);
  const pauseAfter = (start: number) => pauses.find((time) => time >= start) ?? 0;
  // A copy of node_modules, as from a CI cache, may have got its record first.
  const isCopy = packages.some((each) => each.files.length > 0 && firstWriteIn(each) > each.install.recorded);

  return (each) => {
    const { manager, project, recorded } = each.install;
    const first = firstWriteIn(each);
    const stats = tryLstat(each.folder);
    // Not every file system knows when a folder was made.
    const made = stats?.birthtimeMs || stats?.ctimeMs || 0;
    // All managers but npm can give files the times that they have in the cache.
    const hasCacheTimes = first < made && manager !== 'npm';
    const end = hasCacheTimes ? made : Math.max(made, pauseAfter(first));
    if (!isCopy || first < recorded) return Math.min(end, recorded);
    // Another node_modules, further down, need not be from the install that left the record.
    const wasReplaced = first > pauseAfter(recorded) && isWithin(join(project, 'node_modules'), each.folder);
    return wasReplaced ? recorded : end;
  };
}

/** Until then, a write may be that of the package's own install script. Yarn 2 and later run those after their record. */
function scriptEndOf({ manager, recorded, ended }: Install, unpacked: number): number {
  const end = manager === 'berry' ? ended : recorded;
  return end === Infinity ? unpacked + UNRECORDED_SCRIPT_MS : Math.min(end, unpacked + SCRIPT_MS);
}

/** Such a package is rewritten by `npm rebuild`, `prisma generate` and the like. */
function buildsItself(folder: string): boolean {
  const scripts = readManifest(folder)?.scripts ?? {};
  return INSTALL_SCRIPTS.some((name) => scripts[name]) || existsSync(join(folder, 'binding.gyp'));
}

interface Evidence {
  folder: string;
  /** A folder with the package as it was published. */
  published?: string;
  patches: readonly FilePatch[];
  hasScript: boolean;
  cache: Cache;
  install: Install;
}

/** The files that the cache shows to be edited, whatever their times. */
function changedFiles({ files, dotfiles }: Package, evidence: Evidence): File[] {
  const { folder, published, cache, install } = evidence;
  const isEdited = (file: File) => !isExplained(file, evidence);
  if (!published) {
    const isInStore = cache.hasStored(Buffer.from(textOrEmpty(join(folder, 'package.json'))));
    const isComparable = ({ time, size }: File) => size > 0 && time <= install.recorded;
    return isInStore ? files.filter(isComparable).filter(isEdited) : [];
  }
  const originalOf = ({ path }: File) => join(published, relative(folder, path));
  const publishedDotfiles = dotfiles.filter((file) => existsSync(originalOf(file)));
  // A hard link to the cache has nothing to be compared with.
  const copies = [...files, ...publishedDotfiles].filter((file) => !isSameFile(originalOf(file), file.path));
  return copies.filter(isEdited);
}

function deletedFiles({ folder, published, patches, install }: Evidence): { path: string }[] {
  // With that file, Yarn 1 deletes from packages at every install.
  if (!published || existsSync(join(install.project, '.yarnclean'))) return [];
  const names = contentsOf(published).files.map(({ path }) => withSlashes(relative(published, path)));
  const missing = names.filter((name) => !existsSync(join(folder, name)));
  const isPatched = (name: string) => patches.some(({ text }) => text.includes(`/${name} b/`));
  return missing.filter((name) => !isPatched(name)).map((name) => ({ path: join(folder, name) }));
}

/** Whether a file is as it was published, as the committed patches leave it, or what an install script built. */
function isExplained(
  { path, time }: File,
  { folder, published, patches, hasScript, cache, install }: Evidence,
): boolean {
  const bytes = tryOrUndefined(() => readFileSync(path));
  if (!bytes) return false;
  const original = published && join(published, relative(folder, path));
  if (hasScript && isBuilt(folder, path, bytes, original)) return true;

  const unpatched = undoPatches(patches, folder, path, bytes);
  if (unpatched.some(hasItsId)) return true;
  const versions = [bytes, ...unpatched.map((version) => version.bytes)];
  if (original) return versions.some((version) => isCopyOf(original, path, version));
  // Any file of any package is in pnpm's store, so it vouches only for what pnpm itself may have written.
  if (time > install.recorded || bytes.length === 0) return false;
  return [...versions, withWindowsFirstLine(bytes)].some(cache.hasStored);
}

/** Without the published package, only what node-gyp writes and what no editor can write is known to be built. */
function isBuilt(folder: string, path: string, bytes: Buffer, original?: string): boolean {
  if (bytes.includes(0) && !isUtf8(bytes)) return true;
  if (original) return !existsSync(original);
  return existsSync(join(folder, 'binding.gyp')) && isWithin(join(folder, 'build'), path);
}

/** An id of zeros stands for a file that the patch adds. */
const hasItsId = ({ bytes, id }: Unpatched): boolean =>
  id !== undefined && (/^0+$/.test(id) ? bytes.length === 0 : isBlob(bytes, id));

/** Line ends do not count, as managers change that of a program's first line. */
function isCopyOf(original: string, path: string, bytes: Buffer): boolean {
  // A hard link has been edited along with the file.
  if (!tryLstat(original)?.isFile() || isSameFile(original, path)) return false;
  const plain = (content: Buffer) => content.toString('latin1').replaceAll('\r\n', '\n');
  return plain(readFileSync(original)) === plain(bytes);
}

function isSameFile(one: string, other: string): boolean {
  const [first, second] = [one, other].map((path) => tryOrUndefined(() => statSync(path, { bigint: true })));
  return first !== undefined && first.ino === second?.ino && first.dev === second.dev;
}

const withWindowsFirstLine = (bytes: Buffer): Buffer =>
  Buffer.from(bytes.toString('latin1').replace('\n', '\r\n'), 'latin1');
