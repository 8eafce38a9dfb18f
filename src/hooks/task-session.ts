// Wraps one run of lint-staged. During a session it sees a private index and no partly staged file, so it has nothing
// to stash, hide or reset.
import { existsSync, rmSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { type Change, diffTrees, indexInfo, stagedChanges } from '../git/diff.ts';
import type { Repo } from '../git/repo.ts';
import { git, gitFields, tryGit } from '../git/run.ts';
import { copyIndex } from '../git/scratch.ts';
import { GatesError } from '../lib/error.ts';
import { isPlainFile } from '../lib/file-modes.ts';
import { dropWarningsOf } from '../lib/process.ts';
import { type BackupPlan, hideUnstagedEdits, isFile, isObstructed, startBackup } from './backup.ts';
import { type Version, watchVersions } from './versions.ts';

/** What happened to the files in one session. A task's writes and a person's saves look alike in it. */
export interface TaskRun {
  passed: boolean;
  /** The files that the tasks were given. */
  inputs: string[];
  /** What lint-staged staged in the private index. */
  changes: Change[];
  /** Each content that a staged file took. */
  versions: Version[];
  /** The backup's folder. */
  folder: string;
}

export interface TaskSession {
  /** Restores the unstaged edits, and stages nothing. */
  end(passed: boolean): TaskRun;
}

export interface SessionOptions {
  /** What to hide besides the edits of partly staged files: those of every tracked file, or untracked files as well. */
  hides?: 'unstaged' | 'all';
  /** Tracked files that are not staged, whose edits are hidden in any case. */
  alsoHidden?: readonly string[];
  isRepeat?: boolean;
}

const PRIVATE_INDEX = 'gates-tasks-index';

const realIndexOf = (repo: Repo) => resolve(repo.root, process.env.GIT_INDEX_FILE ?? join(repo.gitDir, 'index'));

/** Points this process's GIT_INDEX_FILE at the private index until the session ends. */
export function startTaskSession(repo: Repo, options: SessionOptions = {}): TaskSession {
  const backup = startBackup(repo);
  const privateIndex = join(repo.gitDir, PRIVATE_INDEX);
  const privateRepo = { ...repo, env: { GIT_INDEX_FILE: privateIndex } };
  const removeIndex = () => {
    for (const file of [privateIndex, `${privateIndex}.lock`]) rmSync(file, { force: true });
  };
  let treeBefore: string;
  let plan: BackupPlan;
  let restoreEnvironment: () => void;
  try {
    removeIndex();
    copyIndex(realIndexOf(repo), privateIndex);
    treeBefore = git(privateRepo, ['write-tree']);
    plan = planBackup(privateRepo, treeBefore, options.hides);
    hideUnstagedEdits(privateRepo, backup, withHidden(plan, options.alsoHidden ?? []));
    // Relative where it can be, as git's own is. A task that makes a scratch repository then gets an index of its own.
    const isRelative = resolve(repo.gitDir) === resolve(repo.root, '.git');
    restoreEnvironment = useIndex(isRelative ? `.git/${PRIVATE_INDEX}` : privateIndex);
  } catch (error) {
    backup.restore('failed');
    throw error;
  }
  const stopWatching = watchVersions(repo.root, plan.staged);

  return {
    end(passed) {
      restoreEnvironment();
      const versions = stopWatching();
      const treeAfter = passed ? tryGit(privateRepo, ['write-tree']) : treeBefore;
      removeIndex();
      const success = options.isRepeat ? 'passed-again' : 'passed';
      const displaced = backup.restore(passed ? success : 'failed');
      if (!treeAfter) throw unreadableIndex();
      for (const version of versions) version.isLost ||= version.isLast && displaced.includes(version.path);
      const changes = treeAfter === treeBefore ? [] : diffTrees(repo, treeBefore, treeAfter);
      return { passed, inputs: plan.staged, changes, versions, folder: backup.folder };
    },
  };
}

function unreadableIndex(): GatesError {
  return new GatesError(
    'Git cannot save what the staged tasks left in their index. Nothing was staged',
    'Either the disk is full, or a task ran git in another repository with the GIT_INDEX_FILE of this one.\n' +
      'Start such a task with `env -u GIT_INDEX_FILE -u GIT_DIR`, or make it a check. Then: git commit',
  );
}

export function stageInRealIndex(repo: Repo, changes: readonly Change[]): void {
  const realIndex = realIndexOf(repo);
  // `git commit PATH` gives hooks a temporary index, and keeps the next real one in index.lock.
  const nextIndex = basename(realIndex).startsWith('next-index-') ? [join(repo.gitDir, 'index.lock')] : [];
  for (const index of [realIndex, ...nextIndex]) stageChanges({ ...repo, env: { GIT_INDEX_FILE: index } }, changes);
}

/**
 * Makes lint-staged and its tasks use this index. The result undoes that, and restores variables that lint-staged
 * deletes.
 */
export function useIndex(file: string): () => void {
  const env = { ...process.env };
  // lint-staged reads git's warnings as part of its output. It then finds no staged file, and passes.
  const stopDropping = dropWarningsOf('git');
  process.env.GIT_INDEX_FILE = file;
  return () => {
    stopDropping();
    delete process.env.GIT_INDEX_FILE;
    Object.assign(process.env, env);
  };
}

/** lint-staged skips deletions, links and submodules, and cannot name a file whose name is not UTF-8. */
export const isTaskInput = ({ newMode, path }: Change): boolean => isPlainFile(newMode) && isUtf8(path);
const isUtf8 = (path: string): boolean => !/[\p{Surrogate}\ufffd]/u.test(path);

/** Also refreshes the staged files in the private index, so that flags such as assume-unchanged cannot hide an edit. */
function planBackup(privateRepo: Repo, tree: string, hides: SessionOptions['hides']): BackupPlan {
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
  const others = (...flags: string[]) =>
    gitHere(['ls-files', '-z', '--others', '--exclude-standard', ...flags]).filter(isUtf8);
  const untracked = others();
  const plan = {
    staged: [...staged],
    partlyStaged: [...staged].filter((path) => modified.has(path)),
    unstaged: [...new Set([...modified, ...present])].filter((path) => !staged.has(path) && isUtf8(path)),
    setAside: hides === 'all' ? untracked.filter((path) => isFile(join(privateRepo.root, path))) : [],
    untracked: hides === 'all' ? [] : untracked,
    ignored: others('--ignored', '--directory'),
  };
  return hides
    ? withHidden(
        plan,
        [...modified].filter((path) => !isObstructed(privateRepo, path)),
      )
    : plan;
}

function withHidden(plan: BackupPlan, paths: readonly string[]): BackupPlan {
  const { staged, partlyStaged, unstaged } = plan;
  const hidden = unstaged.filter((path) => paths.includes(path));
  return {
    ...plan,
    staged: [...staged, ...hidden],
    partlyStaged: [...partlyStaged, ...hidden],
    unstaged: unstaged.filter((path) => !hidden.includes(path)),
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
