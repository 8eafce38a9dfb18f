// Keeps uncommitted work safe while staged tasks run: copies it, hides the unstaged edits of partly staged files,
// and merges them back afterwards, even if the hook is killed. It works on whole files, never on patches or the stash.
import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import type { Repo } from '../git/repo.ts';
import { git, runGit } from '../git/run.ts';
import { backupsFolder } from '../git/scratch.ts';
import { GatesError, systemCode, tryOrUndefined } from '../lib/error.ts';
import { tryLstat, writeAtomic } from '../lib/files.ts';
import { packagePath } from '../lib/package.ts';
import { parentsOf } from '../lib/platform.ts';
import { isAbandoned, isRunning, processTag, trackChildren } from '../lib/process.ts';
import { startProgram } from '../lib/program.ts';
import { listSome, printable, shellQuote } from '../lib/text.ts';
import { marks, printError } from '../output/terminal.ts';
import { copyFile, keepUntracked, lostUntracked, type UntrackedFiles } from './untracked.ts';

const KEEP_BACKUPS_MS = 7 * 24 * 3600_000;
/** An older lock is from a killed run whose process id now belongs to another program. */
const LONGEST_RUN_MS = 10 * 60_000;
const WAIT_FOR_LOCK_MS = 2 * 60_000;
const WAIT_FOR_TASKS_MS = 5_000;
const LISTED_FILES = 5;

/** Which files a run touches, as paths from the root. */
export interface BackupPlan extends UntrackedFiles {
  /** The files that the tasks are given. */
  staged: string[];
  /** Those of them whose working copy differs from the index. */
  partlyStaged: string[];
  /** Other tracked files with uncommitted edits. They are only copied, in case a task destroys them. */
  unstaged: string[];
  /** Untracked files that are taken out of the working tree for the run. */
  setAside: string[];
}

const EMPTY_PLAN: BackupPlan = { staged: [], partlyStaged: [], unstaged: [], setAside: [], untracked: [], ignored: [] };

/**
 * `passed-again`: in a repeated run, whose hidden edits include those that the tasks made before.
 * `abandoned`: the watchdog was killed too, so the user may have worked on the files since.
 */
type Ending = 'passed' | 'passed-again' | 'failed' | 'killed' | 'abandoned';

export interface Backup {
  /** Holds `before/` (the working files), `staged/` (what hid them) and `after/` (what could not be merged). */
  folder: string;
  /** Puts the hidden edits back. Returns the files in which they replaced an overlapping change. */
  restore(ending: Ending): string[];
}

/** Names the watchdog's process and the backup folder for as long as a run lasts. The folder's name ends in the PID namespace. */
const lockFile = (repo: Repo): string => join(repo.gitDir, 'gates-tasks-running');

/** Takes this worktree's lock and makes an empty backup. From here on, a watchdog restores it if this process dies. */
export function startBackup(repo: Repo): Backup {
  const name = `${Date.now()}-${processTag()}`;
  const folder = join(backupsFolder(repo), name);
  // `read` returns when the pipe closes, which happens however this process ends.
  const command = [process.execPath, packagePath('dist/hooks/restore-edits.cjs'), name];
  const watchdog = startProgram('sh', ['-c', 'read -r line; exec "$@"', 'sh', ...command], {
    cwd: repo.root,
    detached: true,
    stdio: ['pipe', 'ignore', 'inherit'],
  });
  watchdog.unref();
  takeLock(repo, `${watchdog.pid} ${name}`);
  mkdirSync(folder, { recursive: true });
  // A task outlives a hook that alone is killed.
  const stopTracking = trackChildren(join(folder, 'pids'));
  return {
    folder,
    restore(ending) {
      stopTracking();
      const conflicts = restoreBackup(repo, folder, ending);
      watchdog.kill('SIGKILL');
      return conflicts;
    },
  };
}

/** A user's hook may start lint-staged in several packages at once. They take turns. */
function takeLock(repo: Repo, text: string): void {
  restoreAbandonedRun(repo);
  try {
    writeFileSync(lockFile(repo), text, { flag: 'wx' });
  } catch (error) {
    if (systemCode(error) !== 'EEXIST') throw error;
    takeLock(repo, text);
  }
}

/** Copies the plan's files, then gives the partly staged ones the content that they have in `repo`'s index. */
export function hideUnstagedEdits(repo: Repo, { folder }: Backup, plan: BackupPlan): void {
  const obstructed = plan.partlyStaged.find((path) => isObstructed(repo, path));
  if (obstructed) {
    throw new GatesError(
      `${obstructed} is staged as a file, but a link or folder has taken its place, so the staged tasks cannot run on it`,
      `Stage it as it is now, then commit again: git add --all -- ${shellQuote(`:/${obstructed}`)}`,
    );
  }
  if (plan.partlyStaged.length > 0) {
    const input = plan.partlyStaged.map((path) => `${path}\0`).join('');
    git(repo, ['checkout-index', `--prefix=${folder}/staged/`, '-z', '--stdin'], { input });
  }
  for (const path of [...plan.staged, ...plan.unstaged, ...plan.setAside]) {
    if (isFile(join(repo.root, path))) copyFile(join(repo.root, path), join(folder, 'before', path));
  }
  keepUntracked(repo.root, join(folder, 'before'), plan);
  writeAtomic(join(folder, 'plan.json'), JSON.stringify(plan));
  for (const path of hiddenIn(plan)) replaceFile(repo, path, join(folder, 'staged', path));
}

const hiddenIn = ({ partlyStaged, setAside }: BackupPlan) => [...partlyStaged, ...setAside];

/** Called by the watchdog when the hook has died. */
export function restoreAfterKill(repo: Repo, name: string): void {
  if (readLock(repo)?.name !== name) return;
  const folder = join(backupsFolder(repo), name);
  // A task that is still running could write over the restored edits.
  const tasks = (contentOf(join(folder, 'pids'))?.toString().match(/\d+/g) ?? []).map(Number);
  waitUntil(() => !tasks.some(isRunning), WAIT_FOR_TASKS_MS);
  for (const pid of tasks.filter(isRunning)) tryOrUndefined(() => process.kill(pid, 'SIGKILL'));
  restoreBackup(repo, folder, 'killed');
}

/**
 * Finishes a run that died together with its watchdog, as in a power cut. Waits for one that is still going.
 * Tells whether there was either.
 */
export function restoreAbandonedRun(repo: Repo): boolean {
  if (!readLock(repo)) return false;
  waitUntil(() => !isLockLive(repo), WAIT_FOR_LOCK_MS);
  const lock = readLock(repo);
  if (lock?.isLive) {
    throw new GatesError(
      'Another commit is running staged tasks in this worktree',
      `When it has ended, or ${LONGEST_RUN_MS / 60_000} minutes after it was killed: git commit`,
    );
  }
  if (lock) restoreBackup(repo, join(backupsFolder(repo), lock.name), 'abandoned');
  return true;
}

/** Whether staged tasks may be running in this worktree. */
export const isLockLive = (repo: Repo): boolean => readLock(repo)?.isLive ?? false;

function waitUntil(isDone: () => boolean, limitMs: number): void {
  const deadline = Date.now() + limitMs;
  while (!isDone() && Date.now() < deadline) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
}

function readLock(repo: Repo): { name: string; isLive: boolean } | undefined {
  const stats = tryLstat(lockFile(repo));
  if (!stats) return undefined;
  const text = tryOrUndefined(() => readFileSync(lockFile(repo), 'utf8')) ?? '';
  const [, pid, name = 'none', namespace = ''] = /^(\d+) (\d+-\d+(\.\w+)?)$/.exec(text) ?? [];
  const age = Date.now() - stats.mtimeMs;
  // A lock is empty for a moment after it is created.
  if (!pid) return { name, isLive: age < 1000 };
  // A run in another container cannot be seen, so it counts as live until its lock is too old.
  return { name, isLive: age < LONGEST_RUN_MS && !isAbandoned(lockFile(repo), pid + namespace, LONGEST_RUN_MS) };
}

/** Safe to repeat, so it may itself be interrupted. */
function restoreBackup(repo: Repo, folder: string, ending: Ending): string[] {
  const planText = contentOf(join(folder, 'plan.json'))?.toString();
  const plan: BackupPlan = { ...EMPTY_PLAN, ...JSON.parse(planText ?? '{}') };
  const hidden = hiddenIn(plan);
  const outcomes = new Map(hidden.map((path) => [path, restoreOrExplain(repo, folder, path, ending)]));
  const withOutcome = (outcome: Outcome) => hidden.filter((path) => outcomes.get(path) === outcome);

  // A formatter that is stopped halfway may leave a file empty. That is nobody's edit, so the backup replaces it.
  const mayBeHalfWritten = ending === 'failed' || ending === 'killed';
  for (const path of mayBeHalfWritten ? plan.staged.filter((each) => !outcomes.has(each)) : []) {
    const before = join(folder, 'before', path);
    if (contentOf(before)?.length && isEmptyOrGone(repo, path)) replaceFile(repo, path, before);
  }
  const isChanged = (path: string) =>
    !isSame(contentOf(join(repo.root, path)), contentOf(join(folder, 'before', path)));
  const lost = lostUntracked(repo.root, join(folder, 'before'), plan);
  const changed = new Set([...[...plan.staged, ...plan.unstaged].filter(isChanged), ...lost]);
  const conflicts = withOutcome('conflict');
  rmSync(lockFile(repo), { force: true });
  // After a kill, a process that a task started may still be running.
  pruneBackups(repo, folder, plan, new Set([...changed, ...(ending === 'killed' ? hidden : conflicts)]));

  if (ending === 'abandoned') reportAbandoned(repo, folder, withOutcome('restored'), conflicts);
  else if (conflicts.length > 0 && ending !== 'passed-again') {
    warnOnce(
      `Changes made while the staged tasks ran overlap your unstaged edits in ${shortList(conflicts)}.`,
      `Your version is back in place. The changed one is in ${printable(join(folder, 'after'))}`,
    );
  }
  // A passing task is expected to change the files that it was given.
  const given = new Set(mayBeHalfWritten ? [] : plan.staged);
  const unexpected = [...changed].filter((path) => !given.has(path));
  if (unexpected.length > 0 && ending !== 'abandoned') {
    warnOnce(
      `Changed or deleted while the staged tasks ran, and left so: ${shortList(unexpected)}.`,
      `The earlier content is in ${printable(join(folder, 'before'))}`,
    );
  }
  return conflicts;
}

const warned = new Set<string>();

/** A commit may run its tasks more than once. */
function warnOnce(problem: string, advice: string): void {
  if (!warned.has(problem)) printError(`${marks.warn} ${problem}\n  ${advice}`);
  warned.add(problem);
}

type Outcome = 'restored' | 'already-there' | 'conflict';

/** The lock stays, so the next commit tries again. */
function restoreOrExplain(repo: Repo, folder: string, path: string, ending: Ending): Outcome {
  try {
    const outcome = restoreEdits(repo, folder, path, ending);
    const mode = tryLstat(join(folder, 'before', path))?.mode;
    // The content may be there while an unstaged change of mode is not.
    if (outcome === 'already-there' && mode && ending !== 'abandoned') chmodSync(join(repo.root, path), mode);
    return outcome;
  } catch (error) {
    if (!systemCode(error)) throw error;
    throw new GatesError(
      `Your unstaged edits to ${path} could not be put back (${(error as Error).message}). They are safe in ${join(folder, 'before')}`,
      'Remove the cause, such as a full disk. The next commit then puts them back: git commit',
    );
  }
}

function restoreEdits(repo: Repo, folder: string, path: string, ending: Ending): Outcome {
  const file = join(repo.root, path);
  const [beforeFile, stagedFile] = [join(folder, 'before', path), join(folder, 'staged', path)];
  const [before, staged, now] = [beforeFile, stagedFile, file].map(contentOf);
  if (isObstructed(repo, path)) return 'conflict';
  if (isSame(now, staged) || (ending !== 'abandoned' && !now?.length)) {
    replaceFile(repo, path, beforeFile);
    return 'restored';
  }
  if (before && staged && now) {
    const files = [beforeFile, stagedFile, file];
    let merged = mergeFiles(repo, files);
    // The two are equal when only the file's mode was unstaged.
    if (before.equals(staged)) merged = now;
    else if (merged ? merged.equals(now) : hasEdits(now, staged, before)) return 'already-there';
    // Git calls two insertions at one place a conflict, but keeping both loses nothing.
    if (!merged && onlyAdds(staged, before) && onlyAdds(staged, now)) merged = mergeFiles(repo, ['--union', ...files]);
    if (merged) {
      writeAtomic(file, merged, statSync(beforeFile).mode);
      return 'restored';
    }
  }
  if (isSame(now, before)) return 'already-there';
  if (ending !== 'abandoned') {
    copyFile(file, join(folder, 'after', path));
    replaceFile(repo, path, beforeFile);
  }
  return 'conflict';
}

/** A three-way merge of the raw bytes, which no attribute or filter affects. Undefined on a conflict or binary file. */
function mergeFiles(repo: Repo, args: readonly string[]): Buffer | undefined {
  const { status, stdout } = runGit(repo, ['merge-file', '--stdout', '--quiet', ...args]);
  return status === 0 ? stdout : undefined;
}

/** Whether `edited` is `base` with lines inserted, and none changed or removed. */
function onlyAdds(base: Buffer, edited: Buffer): boolean {
  const linesOf = (bytes: Buffer) => bytes.toString('latin1').match(/[^\n]*\n|[^\n]+/g) ?? [];
  const baseLines = linesOf(base);
  let found = 0;
  for (const line of linesOf(edited)) if (line === baseLines[found]) found++;
  return found === baseLines.length;
}

/** Whether `content` has every line that the edit from `base` to `edited` added, and none that it removed. */
function hasEdits(content: Buffer, base: Buffer, edited: Buffer): boolean {
  const linesOf = (bytes: Buffer) => new Set(bytes.toString('latin1').split('\n'));
  const [lines, baseLines, editedLines] = [linesOf(content), linesOf(base), linesOf(edited)];
  const added = [...editedLines].filter((line) => !baseLines.has(line));
  const removed = [...baseLines].filter((line) => !editedLines.has(line));
  // A formatter can write a bracket or a blank line by chance.
  const isDistinctive = added.some((line) => /[\w\x80-\xff]/.test(line));
  return isDistinctive && added.every((line) => lines.has(line)) && !removed.some((line) => lines.has(line));
}

function reportAbandoned(repo: Repo, folder: string, restored: string[], conflicts: string[]): void {
  const cause = 'An earlier commit was killed while it had your unstaged edits set aside';
  if (restored.length > 0) printError(`${marks.warn} ${cause}. They are back in ${shortList(restored)}.`);
  const unmerged = conflicts.filter((path) => existsSync(join(folder, 'before', path)));
  if (unmerged.length === 0) return;
  const commands = unmerged.map((path) => {
    const [file, base, edited] = [repo.root, `${folder}/staged`, `${folder}/before`].map((each) =>
      shellQuote(join(each, path)),
    );
    return isFile(join(repo.root, path)) ? `git merge-file ${file} ${base} ${edited}` : `cat ${edited}`;
  });
  throw new GatesError(
    `Commit blocked. ${cause}, and they conflict with later changes to ${shortList(unmerged)}`,
    `Merge them back, resolve the conflicts, then commit again:\n${commands.join('\n')}`,
  );
}

/** Keeps only this run's copies of `kept`, and only recent runs. */
function pruneBackups(repo: Repo, folder: string, plan: BackupPlan, kept: ReadonlySet<string>): void {
  const remove = (path: string) => rmSync(path, { recursive: true, force: true });
  if (kept.size === 0) remove(folder);
  else {
    const others = Object.values(plan)
      .flat()
      .filter((path) => !kept.has(path));
    // A listed path may be a folder in the backup, with a kept file inside.
    for (const copy of others.map((path) => join(folder, 'before', path))) if (isFile(copy)) remove(copy);
  }
  for (const name of existsSync(backupsFolder(repo)) ? readdirSync(backupsFolder(repo)) : []) {
    const other = join(backupsFolder(repo), name);
    if (other !== folder && Date.now() - statSync(other).mtimeMs > KEEP_BACKUPS_MS) remove(other);
  }
}

/** Makes a working file a copy of `source`, in one step. Where there is no `source`, removes the file. */
function replaceFile(repo: Repo, path: string, source: string): void {
  if (existsSync(source)) {
    writeAtomic(join(repo.root, path), readFileSync(source), statSync(source).mode);
    return;
  }
  rmSync(join(repo.root, path), { force: true });
  for (const folder of parentsOf(path)) tryOrUndefined(() => rmdirSync(join(repo.root, folder)));
}

/** Whether writing a plain file here would replace something else, or follow a link. */
export function isObstructed(repo: Repo, path: string): boolean {
  const isWrongKind = (folder: string) => tryLstat(join(repo.root, folder))?.isDirectory() === false;
  return tryLstat(join(repo.root, path))?.isFile() === false || parentsOf(path).some(isWrongKind);
}

const shortList = (paths: readonly string[]) => printable(listSome(paths, LISTED_FILES));
export const isFile = (file: string): boolean => tryLstat(file)?.isFile() ?? false;
const isEmptyOrGone = (repo: Repo, path: string) => !isObstructed(repo, path) && !tryLstat(join(repo.root, path))?.size;
const contentOf = (file: string): Buffer | undefined => (isFile(file) ? readFileSync(file) : undefined);
const isSame = (a: Buffer | undefined, b: Buffer | undefined): boolean => (a && b ? a.equals(b) : a === b);
