// Reads text files with clear errors, writes files atomically, and makes temporary folders.
import {
  accessSync,
  chmodSync,
  constants,
  type Dirent,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  type Stats,
  statSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { GatesError, systemCode, tryOrUndefined } from './error.ts';
import { isAbandoned, processTag } from './process.ts';
import { plainText } from './text.ts';

export const MEGABYTE = 1024 * 1024;

const DRAFT_PREFIX = '.gates-write-';

const utf8 = new TextDecoder('utf-8', { fatal: true });

/** Decodes UTF-8 and drops the BOM. `name` is the file's name in error messages. */
export function decodeText(bytes: Uint8Array, name: string, maxBytes: number): string {
  refuseOversize(bytes.length, name, maxBytes);
  try {
    return utf8.decode(bytes);
  } catch {
    throw new GatesError(`${name} is not UTF-8 text`, 'Save it again with the encoding UTF-8.');
  }
}

/** The text of a file, or undefined where there is none. */
export function readText(file: string, name: string, maxBytes: number): string | undefined {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats) return undefined;
  if (stats.isDirectory()) throw new GatesError(`${name} is a folder, not a file`);
  refuseOversize(stats.size, name, maxBytes);
  return decodeText(readFileSync(file), name, maxBytes);
}

/** For a file that is only going to be searched: empty if it cannot be read, and invalid UTF-8 is accepted. */
export const textOrEmpty = (file: string): string => tryOrUndefined(() => plainText(readFileSync(file))) ?? '';

/** Undefined if there is nothing at the path, or it cannot be reached. A broken link counts as something. */
export const tryLstat = (path: string | Buffer): Stats | undefined =>
  tryOrUndefined(() => lstatSync(path, { throwIfNoEntry: false }));

/** Empty for anything but a folder that can be read. */
export const entriesOf = (folder: string): Dirent[] =>
  tryOrUndefined(() => readdirSync(folder, { withFileTypes: true })) ?? [];

export const tempFolderError = (cause: unknown): GatesError =>
  new GatesError(
    `Could not write to the temporary folder ${tmpdir()} (${systemCode(cause)})`,
    'Set TMPDIR to a writable folder with free space, then run the command again.',
  );

/** TMPDIR, or /tmp where that is missing or read-only, as in a shell that has outlived its login. */
export function writableTempRoot(): string {
  try {
    return requireWritableFolder(tmpdir());
  } catch (error) {
    const standard = tryOrUndefined(() => requireWritableFolder('/tmp'));
    if (!standard) throw tempFolderError(error);
    return standard;
  }
}

function requireWritableFolder(folder: string): string {
  // The dot makes it fail for a file.
  accessSync(`${folder}/.`, constants.W_OK);
  return folder;
}

export const makeTempFolder = (name: string): string => mkdtempSync(join(writableTempRoot(), `gates-${name}-`));

/** Runs a synchronous job in a new temporary folder, which is removed afterwards. */
export function withTempFolder<Result>(name: string, job: (folder: string) => Result): Result {
  const folder = makeTempFolder(name);
  try {
    return job(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

export interface FileWrite {
  path: string;
  content: string | Buffer;
  mode?: number;
}

/** Writes the whole file or leaves it as it was, and makes its folder. A link and the file's mode are kept. */
export function writeAtomic(path: string, content: string | Buffer, mode?: number): void {
  writeTogether([{ path, content, mode }]);
}

/**
 * `writeAtomic` for several files: all are fully written before the first one is renamed into place.
 * write-file-atomic is no help here: on a full disk it renames a cut-off file into place.
 */
export function writeTogether(writes: readonly FileWrite[]): void {
  const draftFolders = new Set<string>();
  try {
    const moves = writes.map(({ path, content, mode }, index) => {
      mkdirSync(dirname(path), { recursive: true });
      const existing = statSync(path, { throwIfNoEntry: false });
      const file = existing ? realpathSync(path) : path;
      const folder = join(dirname(file), `${DRAFT_PREFIX}${processTag()}`);
      if (!draftFolders.has(folder)) {
        draftFolders.add(folder);
        makeDraftFolder(folder);
      }
      const draft = join(folder, String(index));
      writeFileSync(draft, content, { flush: true });
      const finalMode = mode ?? existing?.mode;
      if (finalMode !== undefined) chmodSync(draft, finalMode);
      return { draft, file };
    });
    for (const { draft, file } of moves) renameSync(draft, file);
  } finally {
    for (const folder of draftFolders) rmSync(folder, { recursive: true, force: true });
  }
}

/** Replaces a folder with what `fill` writes, once that is complete. Of two that do so at once, either one's stays. */
export function replaceFolder(path: string, fill: (draft: string) => void): void {
  const folder = join(dirname(path), `${DRAFT_PREFIX}${processTag()}`);
  mkdirSync(dirname(path), { recursive: true });
  try {
    makeDraftFolder(folder);
    fill(join(folder, 'new'));
    renameUnless(['ENOENT'], path, join(folder, 'old'));
    renameUnless(['ENOTEMPTY', 'EEXIST'], join(folder, 'new'), path);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

function renameUnless(harmlessCodes: readonly string[], from: string, to: string): void {
  try {
    renameSync(from, to);
  } catch (error) {
    if (!harmlessCodes.includes(systemCode(error) ?? '')) throw error;
  }
}

/**
 * Makes the folder for half-written files. Git ignores it, so leftovers of a killed process are never committed. They
 * are removed by the next write in the same place.
 */
function makeDraftFolder(folder: string): void {
  const parent = dirname(folder);
  for (const name of readdirSync(parent)) {
    const isLeftOver =
      name.startsWith(DRAFT_PREFIX) && isAbandoned(join(parent, name), name.slice(DRAFT_PREFIX.length));
    if (isLeftOver) rmSync(join(parent, name), { recursive: true, force: true });
  }
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, '.gitignore'), '*\n');
}

function refuseOversize(size: number, name: string, maxBytes: number): void {
  if (size > maxBytes) throw new GatesError(`${name} is over the limit of ${maxBytes / MEGABYTE} MB`);
}
