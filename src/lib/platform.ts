// What differs between Linux, macOS and Windows: paths, environment variables, where the shell is, links and clones.
//
// Inside the program a path has one of two forms. An absolute path is the platform's own, as `node:path` writes it,
// and one that git printed goes through `nativePath`. A path from the repository's root has forward slashes, as in git.
import { spawnSync } from 'node:child_process';
import {
  constants,
  copyFileSync,
  existsSync,
  linkSync,
  readdirSync,
  realpathSync,
  statSync,
  symlinkSync,
} from 'node:fs';
import { basename, delimiter, dirname, join, posix, resolve, sep } from 'node:path';
import { GatesError, tryOrUndefined } from './error.ts';

export const IS_WINDOWS = process.platform === 'win32';

/** Git for Windows writes `C:/dev/app`, and a process that an editor started may have `c:\dev\app` as its folder. */
export function nativePath(absolutePath: string): string {
  return IS_WINDOWS ? resolve(absolutePath).replace(/^[a-z]:/, (drive) => drive.toUpperCase()) : absolutePath;
}

/** For git, sh, patterns and printed commands. Outside Windows a backslash is part of a name, and stays. */
export const withSlashes = (path: string): string => (IS_WINDOWS ? path.replaceAll('\\', '/') : path);

/** `join` for plain names. Every commit makes hundreds of such paths, and normalising them takes milliseconds. */
export const inFolder = (folder: string, ...names: string[]): string => [folder, ...names].join(sep);

/** Follows links in the part that exists. On macOS and Windows it also corrects letter case and expands short names. */
export function realPath(path: string): string {
  const real = tryOrUndefined(() => realpathSync.native(path));
  return real ?? (dirname(path) === path ? path : join(realPath(dirname(path)), basename(path)));
}

/** A path from `root`, with each name that exists in the letter case that it has on disk. Links are not followed. */
export function spelledAsOnDisk(root: string, path: string): string {
  const fold = (name: string) => name.normalize('NFC').toLowerCase();
  const names: string[] = [];
  for (const name of path.split('/')) {
    const folder = join(root, ...names);
    const entries = existsSync(join(folder, name)) ? (tryOrUndefined(() => readdirSync(folder)) ?? []) : [];
    const match = entries.includes(name) ? name : entries.find((entry) => fold(entry) === fold(name));
    // macOS may store an accent as a character of its own, which git puts together again.
    names.push(match && match.normalize('NFC') !== name.normalize('NFC') ? match : name);
  }
  return names.join('/');
}

/** Both paths are absolute, or both are from the repository's root. */
export function isWithin(folder: string, path: string): boolean {
  const [outer, inner] = [withSlashes(folder), withSlashes(path)];
  return inner === outer || inner.startsWith(outer.endsWith('/') ? outer : `${outer}/`);
}

/** The ways in which a script or a settings file may have written this absolute path. */
export function spellingsOf(path: string): string[] {
  if (!IS_WINDOWS) return [path];
  const inGitBash = withSlashes(path).replace(/^(\w):/, (_, drive) => `/${drive.toLowerCase()}`);
  return [path, withSlashes(path), inGitBash];
}

/** Windows ignores case in variable names and usually writes `Path`, but a plain object does not ignore it. */
export function copyEnvironment(env: NodeJS.ProcessEnv = process.env): NodeJS.ProcessEnv {
  if (!IS_WINDOWS) return { ...env };
  return Object.fromEntries(Object.entries(env).map(([name, value]) => [name.replace(/^path$/i, 'PATH'), value]));
}

/** The programs that we expect of a POSIX system. On Windows they come with git. */
const POSIX_PROGRAMS = ['sh', 'bash', 'awk', 'ssh-keygen'];

export interface Launch {
  program: string;
  args: string[];
  env?: NodeJS.ProcessEnv;
}

/**
 * What to start for a program. Git for Windows does not put its shell on PATH, where `bash` may be WSL's launcher.
 * So we start git's own copy, with the PATH that git would give a hook.
 */
export function launchFor(program: string, args: readonly string[], env?: NodeJS.ProcessEnv): Launch {
  if (!IS_WINDOWS || !POSIX_PROGRAMS.includes(program)) return { program, args: [...args], env };
  const { gitFolder, toolsFolder } = findGitForWindows();
  const variables = copyEnvironment(env);
  return {
    program: join(toolsFolder, `${program}.exe`),
    args: args.map((arg) => (/^(\w:|\\)\\/.test(arg) ? withSlashes(arg) : arg)),
    env: { ...variables, PATH: [gitFolder, toolsFolder, variables.PATH ?? ''].join(delimiter) },
  };
}

let gitForWindows: { gitFolder: string; toolsFolder: string } | undefined;

/** Git's helpers are in `Git\mingw64\libexec\git-core`, and its POSIX programs in `Git\usr\bin`. */
function findGitForWindows() {
  if (gitForWindows) return gitForWindows;
  // cmd.exe looks for a program in the current folder first, so that must not be the repository.
  const options = { shell: true, windowsHide: true, cwd: dirname(process.execPath) };
  // Git sets the variable for hooks and aliases.
  const helpers = process.env.GIT_EXEC_PATH ?? spawnSync('git --exec-path', options).stdout?.toString();
  const prefix = nativePath(resolve(helpers?.trim() || sep, '../..'));
  const toolsFolder = resolve(prefix, '../usr/bin');
  if (!existsSync(join(toolsFolder, 'bash.exe'))) {
    throw new GatesError(
      'The gates need the bash that comes with Git for Windows, and the git on PATH has none',
      'Install the full Git for Windows, then open a new terminal: winget install --id Git.Git',
    );
  }
  gitForWindows = { gitFolder: join(prefix, 'bin'), toolsFolder };
  return gitForWindows;
}

/** Python's installer for Windows makes no `python3`. That name opens the Microsoft Store. */
export const PYTHON = IS_WINDOWS ? 'python' : 'python3';

/**
 * Makes `path` a link to `destination`, which need not exist yet. `model` is an existing path of the same kind.
 * On Windows only administrators and Developer Mode may make symbolic links, but anyone may make the other two kinds.
 */
export function createLink(destination: string, path: string, model = destination): void {
  if (!IS_WINDOWS) symlinkSync(destination, path);
  else if (statSync(model, { throwIfNoEntry: false })?.isFile()) linkSync(resolve(dirname(path), destination), path);
  else symlinkSync(resolve(dirname(path), destination), path, 'junction');
}

/** Below this size, copying the bytes takes less time than starting `cp`. */
const MIN_CLONED_BYTES = 1024 * 1024;

/** Copies a file, sharing its blocks where the file system can. Node does that on Linux, but not on APFS. */
export function cloneFile(source: string, target: string, size: number): void {
  const isWorthCp = process.platform === 'darwin' && size >= MIN_CLONED_BYTES;
  // `cp -c` fails between two volumes, and on any other file system.
  if (isWorthCp && spawnSync('/bin/cp', ['-c', source, target], { stdio: 'ignore' }).status === 0) return;
  copyFileSync(source, target, constants.COPYFILE_FICLONE);
}

/** The folders above a path, nearest first, without the root. */
export function parentsOf(path: string): string[] {
  const parent = posix.dirname(path);
  return parent === '.' ? [] : [parent, ...parentsOf(parent)];
}
