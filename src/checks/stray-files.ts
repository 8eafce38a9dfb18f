// The files that git does not track, and which of them could make a check pass where a fresh clone fails.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { livePlans } from '../branch/live-plans.ts';
import { compileGlob } from '../config/glob.ts';
import { isExact } from '../config/path-index.ts';
import { readWorkingConfig } from '../config/read.ts';
import type { Config } from '../config/schema.ts';
import { isSourceCode, matchPaths } from '../gates/affected.ts';
import type { Repo } from '../git/repo.ts';
import { git, gitFields } from '../git/run.ts';
import { withPrivateIndex } from '../git/scratch.ts';
import { loadTree } from '../git/worktree.ts';
import { unlessGatesError } from '../lib/error.ts';
import { isInstalled, isTestContent } from '../lib/test-paths.ts';
import type { Entry } from '../records/record.ts';
import type { Checkouts } from './isolation/checkouts.ts';
import { entriesOf, isVenv } from './isolation/installs.ts';

type Isolate = Config['isolate'];

/** What editors, agents and tools keep for themselves. */
const TOOL_STATE =
  /(^|\/)(\.husky|\.idea|\.vscode|\.claude|\.DS_Store|__pycache__|\.[\w-]*cache|\.turbo|\.nx|\.nyc_output|\.coverage|\.tox|\.nox)(\/|$)|\.(pyc|tsbuildinfo)$|^(\.?plans|coverage)$/;
const INSTALLED = /(^|\/)(node_modules|\.yarn|\.pnp\.[^/]+|[^/]+\.egg-info)(\/|$)/;

const matcherOf = (globs: readonly string[]) => matchPaths(globs.map((glob) => glob.replace(/\/(\*\*)?$/, '')));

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

/** Whether a path outside git may be build output or data, and so is neither a tool's own state nor another worktree. */
export function mayBeRead(root: string, checkouts: Checkouts, path: string): boolean {
  const source = join(root, path);
  if (TOOL_STATE.test(path) || existsSync(join(source, 'CACHEDIR.TAG'))) return false;
  return !checkouts.isRoot(source) && !entriesOf(source).some(({ name }) => checkouts.isRoot(join(source, name)));
}

/** Those of these paths outside git that a check may read, apart from installed packages and what `isolate.copy` names. */
export function findLeftovers(root: string, checkouts: Checkouts, isolate: Isolate, paths: readonly string[]) {
  const isCopied = matcherOf(isolate.copy);
  const isPackages = (path: string) => INSTALLED.test(path) || isVenv(join(root, path));
  return paths.filter((path) => !isCopied(path) && !isPackages(path) && mayBeRead(root, checkouts, path));
}

/** Whether an ignored path is, or holds, source code or a test's data, which `git add -A` leaves out with no word. */
export function holdsCode(root: string, path: string): boolean {
  if (isInstalled(`${path}/`) || /(^|\/)(\.|coverage$)/.test(path)) return false;
  if (isSourceCode(path) || isTestContent(path)) return true;
  return entriesOf(join(root, path)).some(
    (entry) => !entry.isSymbolicLink() && holdsCode(root, `${path}/${entry.name}`),
  );
}

export function withoutExcused({ ignore }: Isolate, paths: readonly string[]): string[] {
  const isExcused = matcherOf(ignore);
  return paths.filter((path) => !isExcused(path));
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
