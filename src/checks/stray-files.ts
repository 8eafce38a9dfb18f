// The files that git does not track, and which of them could make a check pass where a fresh clone fails.
import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { livePlans } from '../branch/live-plans.ts';
import { compileGlob } from '../config/glob.ts';
import { isExact } from '../config/path-index.ts';
import { isRecordPath } from '../config/paths.ts';
import { readWorkingConfig } from '../config/read.ts';
import type { Config } from '../config/schema.ts';
import { matchPaths } from '../gates/affected.ts';
import type { Repo } from '../git/repo.ts';
import { git, gitFields } from '../git/run.ts';
import { withPrivateIndex } from '../git/scratch.ts';
import { loadTree } from '../git/worktree.ts';
import { unlessGatesError } from '../lib/error.ts';
import { entriesOf, textOrEmpty, tryLstat } from '../lib/files.ts';
import { isWithin } from '../lib/platform.ts';
import type { Entry } from '../records/record.ts';
import type { Checkouts } from './isolation/checkouts.ts';
import { isFromInstall } from './packages/installs.ts';

type Isolate = Config['isolate'];

/** Where the project is, and what its config says about files outside git. */
export interface Surroundings {
  root: string;
  checkouts: Checkouts;
  isolate: Isolate;
  /** The folder of plans. */
  plans?: string;
}

/** Husky writes hooks here that git ignores. */
const HOOK_SHIMS = '.husky/_';

export const matcherOf = (globs: readonly string[]) => matchPaths(globs.map((glob) => glob.replace(/\/(\*\*)?$/, '')));

/** The untracked files that `isolate.ignore` matches and no plan lists. */
export function findStrayFiles(repo: Repo, { ignore }: Isolate, untracked: readonly string[]): string[] {
  const matching = untracked.filter(matcherOf(ignore));
  const planned = findPlanned(repo, matching);
  return matching.filter((path) => !planned.includes(path));
}

/** The working tree's snapshot less its stray files. */
export async function withoutStrayFiles(repo: Repo, snapshot: string, { isolate }: Pick<Config, 'isolate'>) {
  const untracked = gitFields(repo, ['ls-files', '-z', '--others', '--exclude-standard']);
  const stray = findStrayFiles(repo, isolate, untracked);
  if (stray.length === 0) return snapshot;
  return withPrivateIndex(repo, (indexed) => {
    loadTree(indexed, snapshot);
    git(indexed, ['update-index', '--force-remove', '-z', '--stdin'], { input: `${stray.join('\0')}\0` });
    return git(indexed, ['write-tree']);
  });
}

/** Python checks its bytecode against the source. Other tools mark a folder that they can make anew. */
export const isCache = (root: string, path: string): boolean =>
  posix.basename(path) === '__pycache__' || existsSync(join(root, path, 'CACHEDIR.TAG'));

/** Cargo tags its folder too, but that holds programs, and Cargo goes by file times to tell whether they are current. */
const isCargoFolder = (folder: string): boolean => existsSync(join(folder, '.rustc_info.json'));

/** With `--last-failed` or `--stepwise` among its options, pytest runs only some tests after a failure. */
const notesFailures = (folder: string): boolean =>
  ['lastfailed', 'stepwise'].some((name) => textOrEmpty(join(folder, 'v/cache', name)).includes('.py'));

const isSafeCache = (root: string, path: string): boolean =>
  isCache(root, path) && !isCargoFolder(join(root, path)) && !notesFailures(join(root, path));

/** Those of these paths outside git that a fresh clone lacks, and that nothing accounts for. Any of them means the copy. */
export function findLeftovers({ root, checkouts, isolate, plans }: Surroundings, paths: readonly string[]): string[] {
  const isNamed = matcherOf(isolate.copy);
  const isExcused = matcherOf(isolate.ignore);
  const isPlan = (path: string) => plans !== undefined && isWithin(plans, path) && path.endsWith('.md');
  const isOurs = (path: string) => isPlan(path) || isRecordPath(path) || isWithin(HOOK_SHIMS, path);
  const isAccountedFor = (path: string): boolean => {
    if (isNamed(path) || isExcused(path) || isOurs(path) || checkouts.isRoot(join(root, path))) return true;
    const entries = tryLstat(join(root, path))?.isDirectory() ? entriesOf(join(root, path)) : [];
    return (entries.length > 0 || path === plans) && entries.every(({ name }) => isAccountedFor(`${path}/${name}`));
  };
  return paths.filter((path) => !isFromInstall(root, path) && !isSafeCache(root, path) && !isAccountedFor(path));
}

/** The files that an approved plan lists, and the folders that may hold one. */
export function findPlanned(repo: Repo, paths: readonly string[]): string[] {
  if (paths.length === 0) return [];
  const targets = unlessGatesError(() => readWorkingConfig(repo))?.targets ?? [];
  const entries = livePlans(repo, targets).flatMap((plan) => plan.entries);
  const matchers = entries.map((entry) => entryMatcher(repo, entry));
  return paths.filter((path) => matchers.some((matches) => matches(path.normalize('NFC'))));
}

function entryMatcher({ root }: Repo, entry: Entry): (path: string) => boolean {
  const listed = entry.path.normalize('NFC');
  if (isExact(entry)) return (path) => `${listed}/`.startsWith(`${path}/`) && existsSync(join(root, listed));
  const matches = compileGlob(listed);
  const [start = ''] = listed.split(/[*{]/);
  const overlaps = (folder: string) => folder.startsWith(start) || start.startsWith(folder);
  return (path) => matches(path) || (overlaps(`${path}/`) && entriesOf(join(root, path)).length > 0);
}
