// Builds the commands that messages offer for putting files back as they were in a commit.
// `git restore` overwrites whatever is in its way, so the commands first stash anything that is not committed.
import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, rmSync, type Stats, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tryOrUndefined } from '../lib/error.ts';
import { encodeNames } from '../lib/file-names.ts';
import { tryLstat } from '../lib/files.ts';
import { once } from '../lib/grouping.ts';
import { spelledAsOnDisk } from '../lib/platform.ts';
import { shellQuote, shortId } from '../lib/text.ts';
import { parseRawDiff, RAW_DIFF_FLAGS } from './diff.ts';
import { type Repo, statePath, upToRoot } from './repo.ts';
import { gitFields, type Place } from './run.ts';

/** A longer list of paths is written to a file, so that the command stays readable. */
const MAX_INLINE_LENGTH = 600;
const LIST_LIFETIME_MS = 7 * 24 * 3600_000;

/** Returns one shell line. The paths in `neverCommitted` are only stashed, since there is nothing to restore. */
export type RestoreCommand = (paths: readonly string[], source: string, neverCommitted?: ReadonlySet<string>) => string;

/** `root` is the worktree in which the command will be run. */
export function restoreCommandIn(repo: Repo, root = repo.root): RestoreCommand {
  const worktree = readWorktree(root);
  const step = (command: string, paths: readonly string[]) => commandOn(repo, command, paths);

  return (paths, source, neverCommitted) => {
    const atRisk = [...new Set(paths.flatMap((path) => worktree.uncommittedAt(path) ?? []))];
    const isAtRisk = new Set(atRisk);
    // Stash does not look at a file while one of these flags is set.
    const clearFlags = (['assume-unchanged', 'skip-worktree'] as const).flatMap((flag) => {
      const flagged = atRisk.filter((path) => worktree.flags[flag].has(path));
      return flagged.length > 0 ? gitLine(repo, `update-index --no-${flag}`, [], inline(flagged)) : [];
    });
    const restored = paths.filter((path) => !(neverCommitted?.has(path) && isAtRisk.has(path)));
    // To undo a rename that changed only letter case, the new name must go first. Where case is ignored, one
    // `git restore` of both names may write the old name and then delete that same file under the new one.
    const comesLast = new Set(restored.filter((path) => worktree.trackedInOtherCase(path)));
    const restore = `restore --source=${shortId(source)} --staged --worktree`;
    return [
      ...clearFlags,
      ...step('stash push --all', atRisk),
      ...step(
        restore,
        restored.filter((path) => !comesLast.has(path)),
      ),
      ...step(restore, [...comesLast]),
    ].join(' && ');
  };
}

/** The command that sets aside those of these files that exist in the worktree `root`, if any do. */
export function stashCommand(repo: Repo, root: string, paths: readonly string[]): string[] {
  return commandOn(
    repo,
    'stash push --all',
    paths.filter((path) => statsOf(root, path)),
  );
}

function commandOn(repo: Repo, command: string, paths: readonly string[]): string[] {
  return paths.length > 0 ? [gitLine(repo, command, paths, inlineOrFromFile(repo, paths))] : [];
}

function gitLine(repo: Repo, command: string, paths: readonly string[], pathArguments: string): string {
  const up = upToRoot(repo);
  const hasWildcard = paths.some((path) => /^:|[*?[\\]/.test(path));
  return `git ${up ? `-C ${up} ` : ''}${hasWildcard ? '--literal-pathspecs ' : ''}${command} ${pathArguments}`;
}

/** Makes a function that tells whether restoring a path in this worktree would overwrite uncommitted work. */
export function uncommittedIn(root: string): (path: string) => boolean {
  const worktree = once(() => readWorktree(root));
  return (path) => worktree().uncommittedAt(path) !== undefined;
}

function readWorktree(root: string) {
  const place: Place = { root, env: { GIT_DIR: undefined, GIT_INDEX_FILE: undefined, GIT_WORK_TREE: undefined } };
  const index = new Map(gitFields(place, ['ls-files', '-z', '-v']).map((line) => [line.slice(2), line.charAt(0)]));
  const tagged = (tags: RegExp) => new Set([...index].flatMap(([path, tag]) => (tags.test(tag) ? [path] : [])));
  const flags = { 'assume-unchanged': tagged(/[a-z]/), 'skip-worktree': tagged(/s/i) };
  const [staged, unstaged] = [['--cached'], []].map(
    (options) =>
      new Set(
        parseRawDiff(gitFields(place, ['diff', ...RAW_DIFF_FLAGS, '--no-relative', ...options, '--']))
          .filter(({ kind, newMode }) => kind !== 'delete' && newMode !== '160000')
          .map(({ path }) => path),
      ),
  );

  let byLowerCase: Map<string, string> | undefined;
  function trackedInOtherCase(path: string): string | undefined {
    if (index.has(path)) return undefined;
    byLowerCase ??= new Map([...index.keys()].map((tracked) => [tracked.toLowerCase(), tracked]));
    return byLowerCase.get(path.toLowerCase());
  }

  /** The name by which git knows the file that is found at this path. */
  function trackedName(path: string): string {
    const other = trackedInOtherCase(path);
    return other && spelledAsOnDisk(place.root, other) === spelledAsOnDisk(place.root, path) ? other : path;
  }

  /** The path, or the file in place of one of its folders, if restoring the path would overwrite uncommitted work. */
  function uncommittedAt(path: string): string | undefined {
    const names = path.split('/');
    for (let depth = 1; depth <= names.length; depth++) {
      const prefix = names.slice(0, depth).join('/');
      const stats = statsOf(place.root, prefix);
      if (!stats) break;
      if (stats.isDirectory() && (prefix !== path || index.has(path))) continue;
      const name = trackedName(prefix);
      const isCommitted = index.get(name) === 'H' && !staged?.has(name) && !unstaged?.has(name);
      if (!isCommitted) return index.has(name) ? name : spelledAsOnDisk(place.root, name);
    }
    return staged?.has(path) ? path : undefined;
  }
  return { flags, trackedInOtherCase, uncommittedAt };
}

/** Undefined where nothing is there. A broken link counts as something. */
export function statsOf(root: string, path: string): Stats | undefined {
  return tryLstat(encodeNames(join(root, path)));
}

const inline = (paths: readonly string[]) => `-- ${paths.map(shellQuote).join(' ')}`;

function inlineOrFromFile(repo: Repo, paths: readonly string[]): string {
  const text = inline(paths);
  // In an agent's sandbox .git may be read-only.
  const file = text.length > MAX_INLINE_LENGTH && tryOrUndefined(() => writePathList(repo, paths));
  return file ? `--pathspec-file-nul --pathspec-from-file=${shellQuote(file)}` : text;
}

/** Named after its content, so that a command printed earlier never comes to mean other files. */
function writePathList(repo: Repo, paths: readonly string[]): string {
  const folder = statePath(repo, 'path-lists');
  mkdirSync(folder, { recursive: true });
  for (const old of readdirSync(folder).map((name) => join(folder, name))) {
    if (Date.now() - statSync(old).mtimeMs > LIST_LIFETIME_MS) rmSync(old);
  }
  const content = encodeNames(paths.join('\0'));
  const file = join(folder, createHash('sha256').update(content).digest('hex').slice(0, 12));
  writeFileSync(file, content);
  return file;
}
