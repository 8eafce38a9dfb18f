// Loads the ADR folders from the working tree, the staging area or a commit.
import { closeSync, constants, fstatSync, openSync, readSync } from 'node:fs';
import { listTree, listWorkingFiles, readObjects, type TreeEntry } from '../git/objects.ts';
import type { Repo } from '../git/repo.ts';
import { gitFields } from '../git/run.ts';
import { GatesError, systemCode, tryOrUndefined } from '../lib/error.ts';
import { isPlainFile } from '../lib/file-modes.ts';
import { isBlob } from '../lib/hash.ts';
import { isIndexPath, mayBeRecord, recordPaths, unicodeFormsOf } from './names.ts';
import { type AdrRecord, MAX_ADR_BYTES, recordIn, Source } from './record.ts';
import { type AdrIndex, buildIndex } from './record-index.ts';

const MAX_READ_BYTES = MAX_ADR_BYTES + 1;
const NOT_A_FILE_CODES = ['ENOENT', 'ENOTDIR', 'EISDIR', 'ELOOP'];

export interface FileContent {
  /** One byte past the limit at most. */
  bytes: Buffer;
  size: number;
}

/**
 * Gives a reader of plain files; a link, a folder or a missing file reads as undefined. The files share a buffer,
 * since a stat and an allocation for each took a fifth of the index's time.
 */
export function plainFileReader(): (file: string) => FileContent | undefined {
  let free = Buffer.alloc(0);
  return (file) => {
    if (free.length < MAX_READ_BYTES) free = Buffer.allocUnsafe(2 * MAX_READ_BYTES);
    let descriptor: number | undefined;
    try {
      descriptor = openSync(file, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
      let length = 0;
      for (let read = 1; read > 0; length += read)
        read = readSync(descriptor, free, length, MAX_READ_BYTES - length, null);
      const bytes = free.subarray(0, length);
      free = free.subarray(length);
      return { bytes, size: length < MAX_READ_BYTES ? length : fstatSync(descriptor).size };
    } catch (error) {
      if (NOT_A_FILE_CODES.includes(systemCode(error) ?? '')) return undefined;
      throw error;
    } finally {
      if (descriptor !== undefined) closeSync(descriptor);
    }
  };
}

/** The files of the ADR folders at one moment, by path: records, their translations and index files. */
export type Snapshot = Map<string, AdrRecord>;

export const isAdrFile = (path: string, dirs: readonly string[]): boolean =>
  mayBeRecord(path, dirs) || isIndexPath(path, dirs);

export function readSources(repo: Repo, entries: readonly Pick<TreeEntry, 'path' | 'id'>[]): [string, Source][] {
  const objects = readObjects(
    repo,
    entries.map(({ id }) => id),
  );
  return entries.map(({ path, id }, index) => {
    const object = objects[index];
    if (object) return [path, new Source(object.content)];
    throw new GatesError(`git has no content for ${path} (object ${id})`, 'Fetch it again: git fetch --refetch');
  });
}

/** `readSources` for a whole folder. Most of its files lie unchanged on disk, where they need no unpacking. */
export function readFolder(repo: Repo, entries: readonly TreeEntry[]): [string, Source][] {
  const read = plainFileReader();
  const sources = new Map<string, Source>();
  for (const { path, id } of entries) {
    const bytes = tryOrUndefined(() => read(`${repo.root}/${path}`))?.bytes;
    if (bytes && isBlob(bytes, id)) sources.set(path, new Source(bytes));
  }
  const others = entries.filter(({ path }) => !sources.has(path));
  for (const [path, source] of readSources(repo, others)) sources.set(path, source);
  return entries.map(({ path }) => [path, sources.get(path) as Source]);
}

export const snapshotOf = (records: readonly AdrRecord[]): Snapshot =>
  new Map(records.map((record) => [record.path, record]));

export const parseAll = (sources: Iterable<[string, Source]>): Snapshot =>
  snapshotOf([...sources].map(([path, source]) => recordIn(path, source)));

const adrEntries = (entries: readonly TreeEntry[], dirs: readonly string[]): TreeEntry[] =>
  entries.filter(({ path, mode }) => isPlainFile(mode) && isAdrFile(path, dirs));

export function treeSnapshot(repo: Repo, tree: string, dirs: readonly string[]): Snapshot {
  return parseAll(
    dirs.length === 0 ? [] : readSources(repo, adrEntries(listTree(repo, tree, unicodeFormsOf(dirs)), dirs)),
  );
}

export function listStaged(repo: Repo, dirs: readonly string[]): TreeEntry[] {
  return gitFields(repo, ['ls-files', '-z', '--stage', '--', ...unicodeFormsOf(dirs)]).map((line) => {
    const [mode = '', id = ''] = line.split(' ', 2);
    return { path: line.slice(line.indexOf('\t') + 1), id, mode };
  });
}

/** Includes untracked files. Symbolic links are skipped, as they are in a commit. */
export function workingSnapshot(repo: Repo, dirs: readonly string[]): Snapshot {
  const paths =
    dirs.length === 0 ? [] : listWorkingFiles(repo, unicodeFormsOf(dirs)).filter((path) => isAdrFile(path, dirs));
  const read = plainFileReader();
  // Reading all files before parsing any is quicker than taking turns.
  const contents = paths.map((path) => read(`${repo.root}/${path}`));
  const snapshot: Snapshot = new Map();
  paths.forEach((path, index) => {
    const content = contents[index];
    if (content) snapshot.set(path, recordIn(path, new Source(content.bytes), content.size));
  });
  return snapshot;
}

export function indexOf(snapshot: Snapshot, dirs: readonly string[]): AdrIndex {
  return buildIndex(
    recordPaths([...snapshot.keys()], dirs).map((path) => snapshot.get(path) as AdrRecord),
    dirs,
  );
}

/** The index of the working tree, untracked records included. One git call. */
export function readWorkingIndex(repo: Repo, dirs: readonly string[]): AdrIndex {
  return indexOf(workingSnapshot(repo, dirs), dirs);
}
