// Wraps a run of lint-staged. During a session it sees a private index and no partly staged file, so it has nothing
// to stash, hide or reset. What the tasks staged reaches the real index only if they pass.
import { existsSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { stagedChanges } from '../adr/gate.ts';
import { type Change, diffTrees } from '../git/diff.ts';
import type { Repo } from '../git/repo.ts';
import { git, gitFields } from '../git/run.ts';
import { copyIndex } from '../git/scratch.ts';
import { isPlainFile } from '../lib/file-modes.ts';
import { type BackupPlan, hideUnstagedEdits, startBackup } from './backup.ts';

export interface TaskSession {
  /**
   * Restores the unstaged edits and, if the tasks passed, stages their changes. `retry` means that a hidden edit
   * reappeared meanwhile. Either an editor saved the file or a task made the same edit, and a second run tells which.
   */
  end(passed: boolean): 'passed' | 'failed' | 'retry';
}

/** Points this process's GIT_INDEX_FILE at the private index until the session ends. */
export function startTaskSession(repo: Repo, { isRetry = false } = {}): TaskSession {
  const realIndex = resolve(repo.root, process.env.GIT_INDEX_FILE ?? join(repo.gitDir, 'index'));
  const backup = startBackup(repo);
  const privateIndex = join(backup.folder, 'index');
  const privateRepo = { ...repo, env: { GIT_INDEX_FILE: privateIndex } };
  let treeBefore: string;
  try {
    copyIndex(realIndex, privateIndex);
    treeBefore = git(privateRepo, ['write-tree']);
    hideUnstagedEdits(privateRepo, backup, planBackup(privateRepo, treeBefore));
  } catch (error) {
    backup.restore('failed');
    throw error;
  }
  const restoreEnvironment = useIndex(privateIndex);

  return {
    end(passed) {
      restoreEnvironment();
      const results = passed ? diffTrees(repo, treeBefore, git(privateRepo, ['write-tree'])) : [];
      const reappeared = backup.restore(passed ? 'passed' : 'failed');
      if (!passed) return 'failed';
      const trusted = results.filter(({ path }) => isRetry || !reappeared.includes(path));
      // `git commit PATH` gives hooks a temporary index, and keeps the next real one in index.lock.
      const nextIndex = basename(realIndex).startsWith('next-index-') ? [join(repo.gitDir, 'index.lock')] : [];
      for (const index of [realIndex, ...nextIndex]) stageChanges({ ...repo, env: { GIT_INDEX_FILE: index } }, trusted);
      return trusted.length === results.length ? 'passed' : 'retry';
    },
  };
}

/**
 * Makes lint-staged and its tasks use this index. The result undoes that, and restores variables that lint-staged
 * deletes.
 */
export function useIndex(file: string): () => void {
  const env = { ...process.env };
  process.env.GIT_INDEX_FILE = file;
  return () => {
    delete process.env.GIT_INDEX_FILE;
    Object.assign(process.env, env);
  };
}

/** lint-staged skips deletions, links and submodules, and cannot name a file whose name is not UTF-8. */
export const isTaskInput = ({ newMode, path }: Change): boolean => isPlainFile(newMode) && isUtf8(path);
const isUtf8 = (path: string): boolean => !/[\p{Surrogate}\ufffd]/u.test(path);

/** Also refreshes the staged files in the private index, so that flags such as assume-unchanged cannot hide an edit. */
function planBackup(privateRepo: Repo, tree: string): BackupPlan {
  const gitHere = (args: string[], input?: string) =>
    gitFields(privateRepo, ['-c', 'core.ignoreStat=false', ...args], { input });
  const inputs = stagedChanges(privateRepo).filter(isTaskInput);
  // Reading the tree drops the entries of `git add -N`. Adding an entry again drops its flags and cached file times.
  gitHere(['read-tree', '--reset', '-i', '--no-recurse-submodules', tree]);
  gitHere(['update-index', '-z', '--index-info'], indexInfo(inputs));
  gitHere(['update-index', '-q', '--ignore-submodules', '--refresh']);

  const staged = new Set(inputs.map(({ path }) => path));
  const modified = new Set(gitHere(['diff-files', '-z', '--name-only', '--ignore-submodules']));
  const flagged = gitHere(['ls-files', '-z', '-v']).flatMap((entry) => (entry[0] === 'H' ? [] : entry.slice(2)));
  const present = flagged.filter((path) => existsSync(join(privateRepo.root, path)));
  return {
    staged: [...staged],
    partlyStaged: [...staged].filter((path) => modified.has(path)),
    unstaged: [...new Set([...modified, ...present])].filter((path) => !staged.has(path) && isUtf8(path)),
  };
}

/** Keeps each entry's flags, and skips an entry that someone has staged again meanwhile. */
function stageChanges(repo: Repo, changes: readonly Change[]): void {
  if (changes.length === 0) return;
  const entries = new Map(
    gitFields(repo, ['ls-files', '-z', '-v', '--stage']).map((line) => {
      const [tag = '', , id] = line.split(' ', 3);
      return [line.slice(line.indexOf('\t') + 1), { tag, id }];
    }),
  );
  const due = changes.filter(({ path, kind, oldId }) => kind === 'add' || entries.get(path)?.id === oldId);
  git(repo, ['update-index', '-z', '--index-info'], { input: indexInfo(due) });
  for (const [flag, tags] of Object.entries({ '--assume-unchanged': /[hs]/, '--skip-worktree': /[Ss]/ })) {
    const flagged = due.filter(({ path, kind }) => kind !== 'delete' && tags.test(entries.get(path)?.tag ?? ''));
    const input = flagged.map(({ path }) => `${path}\0`).join('');
    if (input) git(repo, ['update-index', flag, '-z', '--stdin'], { input });
  }
  git(repo, ['update-index', '-q', '--unmerged', '--ignore-submodules', '--refresh']);
}

function indexInfo(changes: readonly Change[]): string {
  return changes.map(({ newMode, newId, path }) => `${newMode} ${newId}\t${path}\0`).join('');
}
