// Reports how a test file that is run as a plain program ends, which a wrapper or `|| true` may not pass on.
import { realpathSync } from 'node:fs';
import { relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isCollectedTest } from '../../lib/test-paths.ts';
import { hasBegunJournal, openJournalFile, quietly } from './journal.ts';

export const PROGRAM_SUFFIX = '.program';

export interface ProgramStart {
  file: string;
  args: string[];
  /** The test file that started it. */
  parent?: string;
}

export interface ProgramEnd {
  exit: number;
  /** The module that was being loaded when `process.exit` was called. */
  loading?: string;
  /** A runner's hook reports on this process. */
  hasRunner: boolean;
}

export function watchTestProgram(): void {
  const [, main = '', ...args] = process.argv;
  if (!isCollectedTest(relative('.', main).replaceAll('\\', '/')) || process.execArgv.includes('--test')) return;
  if (!require('node:worker_threads').isMainThread) return;
  const file = realpathSync(require.resolve(main));
  const write = openJournalFile<ProgramStart | ProgramEnd>(PROGRAM_SUFFIX);
  write({ file, args, parent: process.env.GATES_TEST_PROGRAM });
  process.env.GATES_TEST_PROGRAM = file;
  const end = (code: unknown, loading?: string) =>
    quietly(() => write({ exit: Number(code ?? 0), loading, hasRunner: hasBegunJournal() }));

  // A listener of our own would come before those that check something at the end and then change the exit code.
  const internals = process as unknown as Record<'emit' | 'reallyExit', (...args: unknown[]) => unknown>;
  const { emit, reallyExit } = internals;
  internals.emit = function (...args) {
    const result = emit.apply(this, args);
    if (args[0] === 'exit') end(process.exitCode ?? args[1]);
    return result;
  };
  internals.reallyExit = function (...args) {
    end(args[0], quietly(moduleBeingLoaded));
    return reallyExit.apply(this, args);
  };
}

/** The process is about to end, so the settings for stacks need no restoring. */
function moduleBeingLoaded(): string | undefined {
  Error.stackTraceLimit = 100;
  Error.prepareStackTrace = (_, frames) => frames.map((frame) => frame.getFileName() ?? '');
  const files = new Error().stack as unknown as string[];
  const file = files[files.findIndex((name) => name.startsWith('node:internal/modules/')) - 1];
  return file?.startsWith('file:') ? fileURLToPath(file) : file;
}
