// The content of what `isolate.copy` names. A pass is reused only while it stays the same.
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { isPattern } from '../config/glob.ts';
import type { Config } from '../config/schema.ts';
import { matchPaths } from '../gates/affected.ts';
import type { Repo } from '../git/repo.ts';
import { listIgnored } from '../git/worktree.ts';
import { tryOrUndefined } from '../lib/error.ts';
import { entriesOf, MEGABYTE } from '../lib/files.ts';
import { sha256 } from '../lib/hash.ts';
import { isWithin } from '../lib/platform.ts';

/** A larger file is described by its size and time. */
const MAX_HASHED_BYTES = MEGABYTE;

/** Undefined where it names only node_modules, which is compared with the lock file instead. */
export function digestCopiedFiles(repo: Repo, { copy }: Config['isolate']): string | undefined {
  const globs = copy.map((glob) => glob.replace(/\/(\*\*)?$/, '')).filter((glob) => !glob.endsWith('node_modules'));
  if (globs.length === 0) return undefined;
  const statsOf = (path: string) => tryOrUndefined(() => statSync(join(repo.root, path)));
  const describe = (path: string): string => {
    const stats = statsOf(path);
    if (!stats?.isDirectory()) {
      const isSmall = stats?.isFile() && stats.size <= MAX_HASHED_BYTES;
      const content = isSmall && tryOrUndefined(() => sha256(readFileSync(join(repo.root, path))));
      return `${path} ${content || `${stats?.size} ${stats?.mtimeMs}`}`;
    }
    const entries = entriesOf(join(repo.root, path)).filter((entry) => !entry.isSymbolicLink());
    const names = entries.map(({ name }) => name).filter((name) => !['node_modules', '__pycache__'].includes(name));
    return names
      .sort()
      .map((name) => describe(`${path}/${name}`))
      .join('\0');
  };

  // Plain files, such as .env, need no call to git.
  const exact = globs.filter((glob) => !isPattern(glob));
  const needsListing = exact.length < globs.length || exact.some((path) => statsOf(path)?.isDirectory());
  const ignored = (needsListing && tryOrUndefined(() => listIgnored(repo))) || [];
  const isOutsideGit = (path: string) => !statsOf(path)?.isDirectory() || ignored.some((each) => isWithin(each, path));
  const paths = new Set([...exact.filter(isOutsideGit), ...ignored.filter(matchPaths(globs))]);
  return sha256([...paths].map(describe).join('\0'));
}
