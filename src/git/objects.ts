// Reads git's objects and lists of files.
import { encodeNames } from '../lib/file-names.ts';
import type { Repo } from './repo.ts';
import { type GitOptions, git, gitBytes, gitFields } from './run.ts';

export interface GitObject {
  id: string;
  type: string;
  content: Buffer;
}

export interface TreeEntry {
  path: string;
  id: string;
  mode: string;
}

export const isZeroId = (id: string): boolean => /^0+$/.test(id);

const preloaded = new Map<string, GitObject | undefined>();

export const READ_OBJECTS = ['cat-file', '--batch', '--buffer', '-z'];

/** The input for `READ_OBJECTS`. */
export const askFor = (names: readonly string[]): string => names.map((name) => `${name}\0`).join('');

/**
 * Reads in one git call what a hook's next steps will ask `readObjects` for. A ref that moves later is not noticed.
 * `output` is that of `READ_OBJECTS`, if the caller has run it beside other commands.
 */
export function preloadObjects(repo: Repo, names: readonly string[], output?: Buffer): (GitObject | undefined)[] {
  const objects = output ? objectsIn(output, names) : readObjects(repo, names);
  for (const [index, name] of names.entries()) preloaded.set(name, objects[index]);
  return objects;
}

export const preloadedId = (name: string): string | undefined => preloaded.get(name)?.id;

/** Reads many objects in one process. A name is an id, `REV:path` or `:path` for the index. */
export function readObjects(repo: Repo, names: readonly string[], options?: GitOptions): (GitObject | undefined)[] {
  if (names.every((name) => preloaded.has(name))) return names.map((name) => preloaded.get(name));
  return objectsIn(gitBytes(repo, READ_OBJECTS, { ...options, input: askFor(names) }), names);
}

function objectsIn(output: Buffer, names: readonly string[]): (GitObject | undefined)[] {
  let offset = 0;
  return names.map((name) => {
    const headerEnd = output.indexOf('\n', offset);
    const header = /^([0-9a-f]+) (\w+) (\d+)$/.exec(output.toString('utf8', offset, headerEnd));
    if (!header) {
      // The answer for a missing object repeats its name, which may hold a newline.
      const echo = encodeNames(`${name} missing\n`);
      offset = output.subarray(offset, offset + echo.length).equals(echo) ? offset + echo.length : headerEnd + 1;
      return undefined;
    }
    offset = headerEnd + 1;
    const [, id = '', type = '', size] = header;
    const content = output.subarray(offset, offset + Number(size));
    offset += content.length + 1;
    return { id, type, content };
  });
}

/** Every file of a commit or tree, or those at or below `paths`. */
export function listTree(repo: Repo, tree: string, paths: readonly string[] = []): TreeEntry[] {
  return gitFields(repo, ['ls-tree', '-r', '-z', '--full-tree', tree, '--', ...paths]).map((line) => {
    const tab = line.indexOf('\t');
    const [mode = '', , id = ''] = line.slice(0, tab).split(' ');
    return { path: line.slice(tab + 1), id, mode };
  });
}

/** Tracked files, and untracked ones that are not ignored. */
export function listWorkingFiles(repo: Repo, paths: readonly string[] = []): string[] {
  const args = ['ls-files', '-z', '--cached', '--others', '--exclude-standard', '--deduplicate', '--', ...paths];
  return gitFields(repo, args);
}

export function emptyTree(repo: Repo): string {
  return git(repo, ['hash-object', '-t', 'tree', '--stdin'], { input: '' });
}

/** The content of each object, by its name. */
export function readBlobs(repo: Repo, names: readonly string[]): Map<string, Buffer | undefined> {
  const objects = readObjects(repo, names);
  return new Map(names.map((name, index) => [name, objects[index]?.content]));
}
