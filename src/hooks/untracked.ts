// Keeps the files that git does not track while staged tasks run, in case a task deletes or overwrites them.
import { constants, copyFileSync, linkSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { tryOrUndefined } from '../lib/error.ts';
import { MEGABYTE, tryLstat } from '../lib/files.ts';

/** Copying more, as for a data set or a disk image, would stall each commit and could fill the disk. */
const MOST_COPIED_BYTES = 256 * MEGABYTE;

/** Ignored files that linters and compilers rewrite at every run. They hold nobody's work. */
const TOOL_CACHE = /(^|\/)\.[\w-]*cache$|\.tsbuildinfo$/;

/** As paths from the root. */
export interface UntrackedFiles {
  untracked: string[];
  /** Those outside the ignored folders, such as `.env`. */
  ignored: string[];
}

/** Copies the smallest first. The rest get a hard link, which costs nothing and still outlasts a deletion. */
export function keepUntracked(root: string, backup: string, { untracked, ignored }: UntrackedFiles): void {
  const files = [...untracked, ...ignored.filter((path) => !TOOL_CACHE.test(path))]
    .map((path) => ({ path, size: sizeOfFile(join(root, path)) }))
    .filter((file): file is { path: string; size: number } => file.size !== undefined)
    .sort((a, b) => a.size - b.size);
  let total = 0;
  for (const { path, size } of files) {
    total += size;
    const keep = total <= MOST_COPIED_BYTES ? copyOrLink : linkOrCopy;
    // A file that vanishes or cannot be read, such as a container's, must not stop the commit.
    tryOrUndefined(() => keep(join(root, path), join(backup, path)));
  }
}

function sizeOfFile(file: string): number | undefined {
  const stats = tryLstat(file);
  return stats?.isFile() ? stats.size : undefined;
}

export function copyFile(from: string, to: string): void {
  mkdirSync(dirname(to), { recursive: true });
  copyFileSync(from, to, constants.COPYFILE_FICLONE);
}

function copyOrLink(from: string, to: string): void {
  try {
    copyFile(from, to);
  } catch {
    // The disk may have no room for a copy.
    linkSync(from, to);
  }
}

function linkOrCopy(from: string, to: string): void {
  mkdirSync(dirname(to), { recursive: true });
  try {
    linkSync(from, to);
  } catch {
    // A linked worktree may be on another file system than its git directory.
    copyFile(from, to);
  }
}

/** The files whose earlier content is now only in the backup. */
export function lostUntracked(root: string, backup: string, { untracked, ignored }: UntrackedFiles): string[] {
  return [...untracked, ...ignored].filter((path) => isLost(join(root, path), join(backup, path)));
}

function isLost(file: string, kept: string): boolean {
  const before = tryLstat(kept);
  if (!before?.isFile()) return false;
  const now = tryLstat(file);
  if (!now?.isFile()) return true;
  const isHardLink = before.nlink > 1 && now.ino === before.ino;
  if (isHardLink) return false;
  // Too large to compare. A file that was written meanwhile is newer than what was kept.
  if (Math.max(before.size, now.size) > MOST_COPIED_BYTES) return now.mtimeMs > before.mtimeMs;
  // A log that has only grown has lost nothing.
  const start = tryOrUndefined(() => readFileSync(file).subarray(0, before.size));
  return !start?.equals(readFileSync(kept));
}
