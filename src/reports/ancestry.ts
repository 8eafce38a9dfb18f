// Tells what started a run that failed, from the processes that were above it then. bin/ancestors.sh lists them.
import { tryOrUndefined } from '../lib/error.ts';
import { textOrEmpty } from '../lib/files.ts';
import { isCollectedTest } from '../lib/test-paths.ts';
import { ANCESTORS_SUFFIX } from './hooks/journal.ts';
import { runnerStartedBy, scriptOf } from './runners.ts';
import { fromRoot, isOutside } from './runs.ts';

/** A runner judges what its tests start. A test file that is run as a program may also be a mere wrapper. */
export type Starter = 'runner' | 'test file' | 'command';

/** `record` is the file that the run's hook wrote. */
export function starterOf(record: string, root: string): Starter {
  const lines = tryOrUndefined(() => textOrEmpty(record + ANCESTORS_SUFFIX).split('\n')) ?? [];
  const processes = lines.map((line) => line.replaceAll(`${root}/`, '').split(' '));
  // What started this program is no part of the check.
  const end = processes.findIndex(([pid]) => Number(pid) === process.pid);
  const commands = processes.slice(0, Math.max(0, end)).map((words) => words.slice(1));
  if (commands.some(runnerStartedBy)) return 'runner';
  const scripts = commands.map((words) => fromRoot(root, scriptOf(words)[0] ?? ''));
  return scripts.some((file) => !isOutside(file) && isCollectedTest(file)) ? 'test file' : 'command';
}
