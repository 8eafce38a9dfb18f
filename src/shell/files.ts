import { chmodSync, mkdirSync, readFileSync, realpathSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { GatesError } from '../report/error.ts';

export const MEGABYTE = 1024 * 1024;

const utf8 = new TextDecoder('utf-8', { fatal: true });

/** UTF-8 without its BOM. `name` is how messages call the file. */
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

/**
 * Writes the whole file or leaves it as it was, and makes its folder. A link and the file's mode are kept.
 * write-file-atomic is no help here: on a full disk it renames a cut-off file into place.
 */
export function writeAtomic(path: string, content: string | Buffer, mode?: number): void {
  mkdirSync(dirname(path), { recursive: true });
  const existing = statSync(path, { throwIfNoEntry: false });
  const file = existing ? realpathSync(path) : path;
  const temporary = `${file}.${process.pid}.tmp`;
  try {
    writeFileSync(temporary, content, { flush: true });
    const finalMode = mode ?? existing?.mode;
    if (finalMode !== undefined) chmodSync(temporary, finalMode);
    renameSync(temporary, file);
  } finally {
    rmSync(temporary, { force: true });
  }
}

function refuseOversize(size: number, name: string, maxBytes: number): void {
  if (size > maxBytes) throw new GatesError(`${name} is over the limit of ${maxBytes / MEGABYTE} MB`);
}
