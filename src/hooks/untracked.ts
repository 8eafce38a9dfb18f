// Keeps the files that git does not track while staged tasks run, in case a task deletes or overwrites them.
import { constants, copyFileSync, linkSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { tryOrUndefined } from '../lib/error.ts';
import { MEGABYTE, tryLstat } from '../lib/files.ts';

/** Beyond these, copying would slow down each commit. A hard link costs nothing, and still outlasts a deletion. */
const LARGEST_COPY = MEGABYTE;
const MOST_COPIES = 1000;

/** As paths from the root. */
export interface UntrackedFiles {
  untracked: string[];
  /** Those outside the ignored folders, such as `.env`. Tools rewrite their caches there, so only a deletion counts. */
  ignored: string[];
}

export function keepUntracked(root: string, backup: string, { untracked, ignored }: UntrackedFiles): void {
  const copied = new Set(untracked.slice(0, MOST_COPIES));
  for (const path of [...untracked, ...ignored]) {
    const file = join(root, path);
    const stats = tryLstat(file);
    if (!stats?.isFile()) continue;
    const keep = copied.has(path) && stats.size <= LARGEST_COPY ? copyFile : linkFile;
    // A file that vanishes or cannot be read, such as a container's, must not stop the commit.
    tryOrUndefined(() => keep(file, join(backup, path)));
  }
}

export function copyFile(from: string, to: string): void {
  mkdirSync(dirname(to), { recursive: true });
  copyFileSync(from, to, constants.COPYFILE_FICLONE);
}

function linkFile(from: string, to: string): void {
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
  const isDeleted = (path: string) => tryLstat(join(backup, path)) && !tryLstat(join(root, path));
  const isOverwritten = (path: string) => {
    const size = tryLstat(join(backup, path))?.size;
    if (size === undefined || size > LARGEST_COPY) return false;
    // A log that has only grown has lost nothing.
    const start = tryOrUndefined(() => readFileSync(join(root, path)).subarray(0, size));
    return start?.equals(readFileSync(join(backup, path))) === false;
  };
  return [...untracked.filter((path) => isDeleted(path) || isOverwritten(path)), ...ignored.filter(isDeleted)];
}
