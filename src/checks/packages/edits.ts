// Finds files in installed packages that were written after the install. It reads file times, and works beside the checks.
import { basename, dirname, join, relative, sep } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { type Repo, statePath } from '../../git/repo.ts';
import { makeStateFolder } from '../../git/scratch.ts';
import { tryOrUndefined } from '../../lib/error.ts';
import { entriesOf, textOrEmpty, tryLstat, writeAtomic } from '../../lib/files.ts';
import { sha256 } from '../../lib/hash.ts';
import { withSlashes } from '../../lib/platform.ts';
import { foldersUpFrom } from '../isolation/checkouts.ts';
import { type Installs, OWN_PACKAGE, packagesIn, readManifest } from './installs.ts';
import { distributionsIn, editedFilesOf } from './python.ts';

/** Each manager writes one of these in node_modules when the packages are in place. Bun has none. */
const INSTALL_RECORDS = ['.package-lock.json', '.modules.yaml', '.yarn-integrity', '.yarn-state.yml'];
/** Where pnpm and Bun keep the packages that node_modules links to. */
const STORES = ['.pnpm', '.bun'];
const INSTALL_SCRIPTS = ['preinstall', 'install', 'postinstall'];
/** How a manager's script in .bin names its own folder, in sh, PowerShell and cmd. */
const SHIM_FOLDER = /\$basedir|%~dp0/;
const OWN_PREPARE_STEP = /^gates(\.js)? arm\b/;

/** How long it may take to unpack one package, while others are being downloaded. */
const UNPACKING_MS = 5 * 60_000;
/** How long the project's own install scripts, which may change a package, can run after the manager's record. */
const SCRIPTS_MS = 60_000;

const KNOWN_EDITS = 'edited-packages-1';

interface Search {
  installs: Installs;
  /** The tracked patches for packages, from the root. */
  patches: readonly string[];
  /** Whether the checks have ended without needing the answer. */
  isOver(): boolean;
}

/** Gives paths from the root. It pauses after each package, so that the end of a check is noticed at once. */
export async function findEditedFiles(repo: Repo, { installs, patches, isOver }: Search): Promise<string[]> {
  await nextTurn();
  const steps = [
    ...installs.modules.flatMap(nodeSteps),
    ...installs.venvs.flatMap(distributionsIn).map((distribution) => () => editedFilesOf(distribution)),
  ];
  if (steps.length === 0) return [];
  const found: string[] = [];
  for (const step of steps) {
    await nextTurn();
    if (isOver()) return [];
    found.push(...step());
  }
  const edited = withKnownEdits(repo, found).filter((path) => !isPatched(repo.root, patches, path));
  return edited.map((path) => withSlashes(relative(repo.root, path)));
}

/** An install that finds nothing to do renews its record and leaves an edit in place, so edits are remembered. */
function withKnownEdits(repo: Repo, found: readonly string[]): string[] {
  const name = sha256(repo.root);
  const text = textOrEmpty(statePath(repo, KNOWN_EDITS, name));
  const known: Record<string, number> = tryOrUndefined(() => JSON.parse(text)) ?? {};
  const timeOf = (path: string) => tryLstat(path)?.mtimeMs;
  const paths = [...new Set([...found, ...Object.keys(known).filter((path) => timeOf(path) === known[path])])];
  const times = Object.fromEntries(paths.map((path) => [path, timeOf(path)]));
  if (found.length > 0) writeAtomic(join(makeStateFolder(repo, KNOWN_EDITS), name), JSON.stringify(times));
  return paths;
}

function nodeSteps(modules: string): (() => string[])[] {
  const inStores = STORES.flatMap((store) =>
    entriesOf(join(modules, store)).map(({ name }) => join(modules, store, name, 'node_modules')),
  );
  const packages = [modules, ...inStores].flatMap(realPackagesIn);
  if (packages.length === 0 && !tryLstat(join(modules, '.bin'))) return [];
  const install = lastInstall(modules, packages);
  return [() => replacedPrograms(modules, install), ...packages.map((folder) => () => writtenLate(folder, install))];
}

/** A manager links each program, or writes a script that starts it. pnpm renews those without renewing its record. */
function replacedPrograms(modules: string, install: Install): string[] {
  const programs = entriesOf(join(modules, '.bin'));
  const files = programs.filter((entry) => entry.isFile()).map(({ name }) => join(modules, '.bin', name));
  const isShim = (file: string) => SHIM_FOLDER.test(textOrEmpty(file));
  const late = files.filter((file) => writtenAt(file) > install.end && !isShim(file));
  if (late.length === 0) return [];
  // A copy that followed the links has only plain files, as has Bun on Windows.
  return programs.some((entry) => entry.isSymbolicLink()) || files.some(isShim) ? late : [];
}

function realPackagesIn(modules: string): string[] {
  const packages = packagesIn(modules).filter(({ name, isLink }) => !isLink && name !== OWN_PACKAGE);
  return packages.map(({ path }) => path);
}

interface Install {
  /** When the packages were in place. */
  recorded: number;
  /** When the project's own scripts had ended too, at the latest. */
  end: number;
}

/** A workspace's packages have a node_modules each, and the record is in the topmost. */
function lastInstall(modules: string, packages: readonly string[]): Install {
  for (const project of foldersUpFrom(dirname(modules))) {
    const times = INSTALL_RECORDS.map((name) => tryLstat(join(project, 'node_modules', name))?.mtimeMs ?? 0);
    const recorded = Math.max(...times);
    if (recorded === 0) continue;
    const hasScripts = [project, dirname(modules)].some(hasOwnScripts);
    return { recorded, end: recorded + (hasScripts ? SCRIPTS_MS : 0) };
  }
  const newest = packages.reduce((time, folder) => Math.max(time, madeAt(folder)), 0);
  return { recorded: newest, end: newest + SCRIPTS_MS };
}

function hasOwnScripts(project: string): boolean {
  const scripts = readManifest(project)?.scripts ?? {};
  const prepares = scripts.prepare && !OWN_PREPARE_STEP.test(scripts.prepare);
  return prepares || INSTALL_SCRIPTS.some((name) => scripts[name]);
}

/** Not every file system knows when a folder was made. */
function madeAt(folder: string): number {
  const stats = tryLstat(folder);
  return stats?.birthtimeMs || stats?.ctimeMs || 0;
}

/** The files of a package, and of those nested in it, that are newer than its install. */
function writtenLate(folder: string, install: Install): string[] {
  const files = filesIn(folder);
  // A later install of other packages must not hide an edit.
  const unpacked = Math.max(madeAt(folder), writtenAt(join(folder, 'package.json'))) + UNPACKING_MS;
  // A copy of node_modules, as from a CI cache, may have got its record first.
  const wasCopied = files.every(({ time }) => time >= install.recorded);
  const deadline = wasCopied ? unpacked : Math.min(install.recorded, unpacked);
  const isByScript = (time: number) => time >= install.recorded && time <= install.end;
  const own = files.filter(({ time }) => time > deadline && !isByScript(time)).map(({ path }) => path);
  const nested = realPackagesIn(join(folder, 'node_modules')).flatMap((each) => writtenLate(each, install));
  return own.length > 0 && buildsItself(folder) ? nested : [...own, ...nested];
}

/** Such a package is rewritten by `npm rebuild`, `prisma generate` and the like. */
function buildsItself(folder: string): boolean {
  const scripts = readManifest(folder)?.scripts ?? {};
  return INSTALL_SCRIPTS.some((name) => scripts[name]) || Boolean(tryLstat(join(folder, 'binding.gyp')));
}

/** Leaves out the caches that tools write. */
function filesIn(folder: string, found: { path: string; time: number }[] = []) {
  for (const entry of entriesOf(folder)) {
    const { name } = entry;
    if (name.startsWith('.') || name === 'node_modules' || name === '__pycache__') continue;
    const path = folder + sep + name;
    if (entry.isDirectory()) filesIn(path, found);
    else if (entry.isFile()) found.push({ path, time: writtenAt(path) });
  }
  return found;
}

/** An archive can give a file a time in the future. */
function writtenAt(path: string): number {
  const stats = tryLstat(path);
  return Math.min(stats?.mtimeMs ?? 0, stats?.ctimeMs ?? 0);
}

/** A patch is named after its package, and gives each file from the project's folder or from the package's. */
function isPatched(root: string, patches: readonly string[], file: string): boolean {
  const path = withSlashes(file);
  const name = /.*\/node_modules\/(?:@[^/]+\/)?([^/]+)/.exec(path)?.[1] ?? '';
  const texts = patches
    .filter((patch) => basename(patch).includes(name))
    .map((patch) => textOrEmpty(join(root, patch)));
  const targets = texts.flatMap((text) => [...text.matchAll(/^\+\+\+ b(\/[^\t\r\n]+)/gm)]);
  return targets.some(([, target = '']) => path.endsWith(target));
}
