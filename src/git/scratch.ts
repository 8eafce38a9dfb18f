// Temporary files and caches under .git/gates.
import { copyFileSync, mkdirSync, mkdtempSync, readdirSync, rmSync, statSync, utimesSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { tryLstat } from '../lib/files.ts';
import { isAbandoned, processTag } from '../lib/process.ts';
import { type Repo, statePath } from './repo.ts';

/**
 * Runs a job with a copy of the index in a temporary folder. Git then neither locks nor changes the user's
 * index, and what the user stages meanwhile does not reach the job.
 */
export async function withPrivateIndex<Result>(
  repo: Repo,
  job: (repoWithIndex: Repo, folder: string) => Result | Promise<Result>,
): Promise<Result> {
  const folder = newScratchFolder(repo);
  try {
    const index = resolve(repo.root, repo.env?.GIT_INDEX_FILE ?? process.env.GIT_INDEX_FILE ?? `${repo.gitDir}/index`);
    const copy = join(folder, 'index');
    copyIndex(index, copy);
    return await job({ ...repo, env: { ...repo.env, GIT_INDEX_FILE: copy } }, folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Copies an index file, if it exists. */
export function copyIndex(from: string, to: string): void {
  const stats = statSync(from, { throwIfNoEntry: false });
  if (!stats) return;
  copyFileSync(from, to);
  // Git re-reads the files that are as new as the index. A newer copy would hide an edit made in that second.
  utimesSync(to, stats.atime, Math.floor(stats.mtimeMs / 1000));
}

/** A folder of local state. It is only a cache, so a file that has taken its place is removed. */
export function makeStateFolder(repo: Repo, name: string): string {
  const folder = statePath(repo, name);
  if (tryLstat(folder)?.isDirectory()) return folder;
  for (const path of [statePath(repo), folder]) {
    if (statSync(path, { throwIfNoEntry: false })?.isFile()) rmSync(path, { force: true });
  }
  mkdirSync(folder, { recursive: true });
  return folder;
}

const MOST_CACHED_FILES = 200;

/** A folder for answers that are cheap to work out again. It starts afresh when it is full. */
export function makeCacheFolder(repo: Repo, name: string): string {
  const folder = makeStateFolder(repo, name);
  const files = readdirSync(folder);
  if (files.length >= MOST_CACHED_FILES) for (const file of files) rmSync(join(folder, file), { force: true });
  return folder;
}

export function newScratchFolder(repo: Repo): string {
  const parent = makeStateFolder(repo, 'scratch');
  for (const name of readdirSync(parent)) {
    if (isAbandoned(join(parent, name), name.split('-')[0]))
      rmSync(join(parent, name), { recursive: true, force: true });
  }
  return mkdtempSync(join(parent, `${processTag()}-`));
}

/** Holds copies of a user's uncommitted work. It is apart from the other state, which an uninstall removes. */
export const backupsFolder = (repo: Repo): string => join(repo.gitDir, 'gates-backups');
