// Tells the changes of staged tasks from what a person saved while they ran: a task makes its change again in a second
// run, and a person does not. Only the former is staged, and the latter stays in the working tree.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Change } from '../git/diff.ts';
import type { Repo } from '../git/repo.ts';
import { tryOrUndefined } from '../lib/error.ts';
import { isPlainFile } from '../lib/file-modes.ts';
import { writeAtomic } from '../lib/files.ts';
import { listSome, printable } from '../lib/text.ts';
import { marks, printError } from '../output/terminal.ts';
import { type SessionOptions, stageInRealIndex, startTaskSession, type TaskRun } from './task-session.ts';
import type { Version } from './versions.ts';

/** A third run decides where a person's save made the first two differ. */
const MOST_RUNS = 3;

export async function runInSession(
  repo: Repo,
  runTasks: () => Promise<boolean>,
  options?: SessionOptions,
): Promise<TaskRun> {
  const session = startTaskSession(repo, options);
  const passed = await runTasks().catch((error) => {
    session.end(false);
    throw error;
  });
  return session.end(passed);
}

/** Repeats the tasks if their first run changed a file, and stages what they changed. Gives whether they passed. */
export async function confirmAndStage(
  repo: Repo,
  first: TaskRun,
  runTasks: () => Promise<boolean>,
  options?: SessionOptions,
): Promise<boolean> {
  const runs = [first];
  let last = first;
  const isRepeated = (change: Change) => runs.some((run) => run !== last && hasChange(run, change));
  const isSettled = () => last.changes.every(isRepeated) && (last !== first || !first.versions.some(isLost));
  // A generator that finds its output up to date stages nothing, so it gets one more run with that output set aside.
  const outputs = first.changes.filter(({ path }) => !first.inputs.includes(path));
  const omitted = () => outputs.filter(({ path }) => !last.changes.some((change) => change.path === path));
  while (last.passed && (!isSettled() || omitted().length > 0) && runs.length < MOST_RUNS) {
    const hidden = omitted().filter(({ oldMode, newMode }) => isPlainFile(oldMode) && isPlainFile(newMode));
    last = await runInSession(repo, runTasks, { ...options, alsoHidden: pathsOf(hidden), isRepeat: true });
    runs.push(last);
  }
  if (runs.length > 1) putBackSaves(repo, runs);
  if (!last.passed) return false;

  stageInRealIndex(repo, last.changes.filter(isRepeated));
  const unsettled = pathsOf([...last.changes.filter((change) => !isRepeated(change)), ...omitted()]);
  if (unsettled.length > 0) {
    const paths = printable(listSome(unsettled));
    printError(
      `${marks.warn} Changed differently in each run of the staged tasks, so not staged again: ${paths}\n` +
        '  If a task does that, as with a time stamp, run it from .husky/pre-commit and have it `git add` the file.',
    );
  }
  return true;
}

const hasChange = ({ changes }: TaskRun, { path, newId, newMode }: Change) =>
  changes.some((other) => other.path === path && other.newId === newId && other.newMode === newMode);

const pathsOf = (changes: readonly Change[]) => changes.map(({ path }) => path);

const isLost = (version: Version) => version.isLost;

const hasVersion = ({ versions }: TaskRun, { path, content }: Version) =>
  versions.some((other) => other.path === path && other.content.equals(content));

/** A person's last save of each file goes back in place, where a task or the restored edits replaced it. */
function putBackSaves(repo: Repo, runs: readonly TaskRun[]): void {
  const lastSaves = new Map<string, { save: Version; folder: string }>();
  const savesIn = (run: TaskRun) =>
    run.versions.filter((version) => !runs.some((other) => other !== run && hasVersion(other, version)));
  for (const run of runs) for (const save of savesIn(run)) lastSaves.set(save.path, { save, folder: run.folder });
  const differsEachTime = (path: string) =>
    runs.length === MOST_RUNS && runs.every((run) => savesIn(run).some((save) => save.path === path));
  for (const [path, { save, folder }] of lastSaves) {
    const file = join(repo.root, path);
    const present = tryOrUndefined(() => readFileSync(file));
    if (!save.isLost || !present || present.equals(save.content)) continue;
    // That is a task's doing, as with a time stamp, unless somebody saved in every run. So the content is kept, too.
    if (differsEachTime(path)) {
      const other = join(folder, 'after', path);
      writeAtomic(other, save.content);
      printError(
        `${marks.note} What was last written to ${printable(path)} during the staged tasks is in ${printable(other)}`,
      );
      continue;
    }
    const kept = join(folder, 'replaced', path);
    writeAtomic(kept, present);
    writeAtomic(file, save.content);
    printError(
      `${marks.warn} ${printable(path)} was saved while the staged tasks ran. It is back as it was saved, and that is not staged.\n` +
        `  The content that it replaces is in ${printable(kept)}`,
    );
  }
}
