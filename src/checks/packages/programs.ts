// Finds the programs in node_modules/.bin that no manager put there as they are.
import { existsSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { entriesOf, textOrEmpty, tryLstat } from '../../lib/files.ts';
import { realPath } from '../../lib/platform.ts';
import { foldersUpFrom } from '../isolation/checkouts.ts';
import { isInNodeModules, packagesIn, readManifest } from './installs.ts';
import { type Install, PAUSE_MS, writtenAt } from './managers.ts';

/** How a manager's script names its own folder, in sh, PowerShell and cmd. */
const SHIM_FOLDER = /\$basedir|%~dp0/;
const RELATIVE_PATH = /\.\.[^"'\r\n]*/g;
const NODE_PATH_VALUE = /NODE_PATH=("[^"]*"|'[^']*'|[:/])*/g;

const isShim = (file: string): boolean => SHIM_FOLDER.test(textOrEmpty(file));
/** What is the same in a manager's scripts, whichever program they start. */
const templateOf = (shim: string): string => textOrEmpty(shim).replace(NODE_PATH_VALUE, '').replace(RELATIVE_PATH, '');

/** A manager links each program, or writes a script that starts it. `members` are the workspace's folders. */
export function foreignPrograms(modules: string, install: Install, members: readonly string[]): string[] {
  const bin = join(modules, '.bin');
  const entries = entriesOf(bin);
  const links = entries.filter((entry) => entry.isSymbolicLink()).map(({ name }) => join(bin, name));
  const files = entries.filter((entry) => entry.isFile()).map(({ name }) => join(bin, name));
  const shims = files.filter(isShim);
  const isLate = (file: string) => writtenAt(file) > install.recorded;

  const isInstalled = (folder: string) => {
    const linked = join(modules, String(readManifest(folder)?.name));
    return isInNodeModules(folder) || [linked, ...members].some((each) => realPath(each) === folder);
  };
  const isDeclared = (name: string, target: string) =>
    foldersUpFrom(dirname(target)).some((folder) => declares(folder, name, target) && isInstalled(folder));

  function isForeignLink(link: string): boolean {
    const [name, target] = [basename(link), realPath(link)];
    return existsSync(link) && !isDeclared(name, target) && !isNativeBuild(modules, name, target);
  }

  function isForeignShim(shim: string): boolean {
    if (!isLate(shim)) return false;
    const name = basename(shim).replace(/\.(cmd|ps1)$/i, '');
    const paths = (textOrEmpty(shim).match(RELATIVE_PATH) ?? []).map((path) => realPath(resolve(bin, path)));
    const startsAnother = [...new Set(paths)].some((path) => tryLstat(path)?.isFile() && !isDeclared(name, path));
    if (startsAnother) return true;
    // pnpm renews all its scripts at once, from one template, without renewing its record.
    const others = shims.filter((each) => each !== shim);
    const times = [install.recorded, install.ended, ...others.map((each) => writtenAt(each))];
    const written = writtenAt(shim);
    const wasCopied = (tryLstat(bin)?.birthtimeMs ?? 0) >= install.ended;
    const wasRenewed =
      (written <= install.ended || wasCopied) && times.some((time) => Math.abs(time - written) < PAUSE_MS);
    return !wasRenewed && !others.some((each) => templateOf(each) === templateOf(shim));
  }

  // A copy that followed the links has only plain files, as has Bun on Windows.
  const isStub = (file: string) => (shims.length > 0 ? isLate(file) : links.length > 0);
  const isForeignFile = (file: string) => (shims.includes(file) ? isForeignShim(file) : isStub(file));
  return [...links.filter(isForeignLink), ...files.filter(isForeignFile)];
}

/** Whether the package in a folder gives this file as the program of that name. */
function declares(folder: string, name: string, target: string): boolean {
  const path = programIn(folder, name);
  return path !== undefined && realPath(join(folder, path)) === target;
}

function programIn(folder: string, name: string): string | undefined {
  const manifest = readManifest(folder);
  const { bin, directories } = manifest ?? {};
  if (!bin) return typeof directories?.bin === 'string' ? join(directories.bin, name) : undefined;
  const programs = Object.entries(typeof bin === 'string' ? { [manifest.name]: bin } : bin);
  const path = programs.find(([each]) => basename(each) === name)?.[1];
  return typeof path === 'string' ? path : undefined;
}

/** Bun links a program such as esbuild straight to the optional dependency that has it for this platform. */
function isNativeBuild(modules: string, name: string, target: string): boolean {
  const folder = foldersUpFrom(dirname(target)).find((each) => readManifest(each)?.name);
  if (!folder || !isInNodeModules(folder)) return false;
  const build: string = readManifest(folder).name;
  const isBuildOf = (owner: string) =>
    programIn(owner, name) !== undefined && readManifest(owner).optionalDependencies?.[build] !== undefined;
  return packagesIn(modules).some(({ path }) => isBuildOf(path));
}
