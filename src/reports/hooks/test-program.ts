// Reports how a runner, or a test file that is run as a plain program, ends. A wrapper or `|| true` may not pass that on.
import { realpathSync } from 'node:fs';
import { relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isCollectedTest, isInstalled } from '../../lib/test-paths.ts';
import { hasBegunJournal, openJournalFile, quietly } from './journal.ts';

export const PROGRAM_SUFFIX = '.program';
const RUNNER_PROGRAM = /[/\\]_?(mocha|jest|vitest)(?:\.m?js)?$/;
const CRASHES = ['uncaughtException', 'unhandledRejection'];

export interface ProgramStart {
  file: string;
  args: string[];
  /** The test file that started it. */
  parent?: string;
  /** Given where the program is a runner's own. */
  runner?: string;
}

/** Lines count from 1, and columns from 0. */
export type Position = [line: number, column: number];

export interface ProgramEnd {
  exit: number;
  /** The file that ended the process by a call. */
  caller?: string;
  /** The test file's own calls that were under way then, where nothing else had more of it to run. */
  calls?: Position[];
  /** It ended with more to do, by a way that names no caller. */
  isCutShort?: boolean;
  /** It says nothing, as when a runner's hook reports on this process. */
  isUnknown?: boolean;
}

export function watchTestProgram(): void {
  const [, main = '', ...args] = process.argv;
  const runner = process.execArgv.includes('--test') ? 'node:test' : RUNNER_PROGRAM.exec(main)?.[1];
  if (!runner && !isCollectedTest(relative('.', main).replaceAll('\\', '/'))) return;
  if (!require('node:worker_threads').isMainThread) return;
  if (runner) watchRunner(runner, args);
  else watchTestFile(main, args);
}

function watchRunner(runner: string, args: string[]): void {
  const { write, noteAncestors } = openJournalFile<ProgramStart | ProgramEnd>(PROGRAM_SUFFIX);
  write({ file: runner, args, runner });
  const end = (code: unknown) =>
    quietly(() => {
      write({ exit: Number(code ?? 0) });
      if (code) noteAncestors();
    });
  // Where a handler for crashes throws, as Mocha's does after its run, the process ends with no further event.
  process.on('uncaughtExceptionMonitor', () => end(1));
  process.on('exit', (code) => end(process.exitCode ?? code));
}

function watchTestFile(main: string, args: string[]): void {
  const file = realpathSync(require.resolve(main));
  const { write, noteAncestors } = openJournalFile<ProgramStart | ProgramEnd>(PROGRAM_SUFFIX);
  write({ file, args, parent: process.env.GATES_TEST_PROGRAM });
  process.env.GATES_TEST_PROGRAM = file;
  let hasLostAssertion = false;
  const end = (code: unknown, call?: Partial<ProgramEnd>) =>
    quietly(() => {
      const exit = Number(code ?? 0) || Number(hasLostAssertion);
      write({ exit, ...call, isUnknown: hasBegunJournal() });
      if (exit !== 0 && !hasBegunJournal()) noteAncestors();
    });

  // A listener of our own would come before those that check something at the end and then change the exit code.
  const internals = process as unknown as Record<'emit' | 'reallyExit', (...args: unknown[]) => unknown>;
  const { emit, reallyExit } = internals;
  internals.emit = function (...args) {
    // The code under test may have a handler for crashes that only logs them.
    if (CRASHES.includes(args[0] as string) && (args[1] as Error)?.name === 'AssertionError') hasLostAssertion = true;
    const result = emit.apply(this, args);
    if (args[0] === 'exit') end(process.exitCode ?? args[1]);
    return result;
  };
  internals.reallyExit = function (...args) {
    end(
      args[0],
      quietly(() => exitCall(file)),
    );
    return reallyExit.apply(this, args);
  };
}

/** The process is about to end, so the settings for stacks need no restoring. */
function exitCall(file: string): Partial<ProgramEnd> {
  Error.stackTraceLimit = 200;
  Error.prepareStackTrace = (_, frames) => frames;
  const stack = new Error().stack as unknown as NodeJS.CallSite[];
  const below = stack.slice(stack.findIndex((frame) => fileOf(frame).startsWith('node:internal/process/')) + 1);
  const frames = below.filter((frame) => !fileOf(frame).startsWith('node:') && fileOf(frame) !== __filename);
  const caller = frames.map(fileOf).find(Boolean);
  const first = frames.findIndex((frame) => fileOf(frame) === file);
  if (first < 0) {
    const isLoading = below.some((frame) => fileOf(frame).startsWith('node:internal/modules/'));
    // Otherwise the file has run to its end, and this is a callback.
    return isLoading ? { caller, calls: [] } : {};
  }
  // A harness or a `forEach` that called the file may have had more of it to run.
  const own = frames.slice(first).filter((frame) => !isInstalled(fileOf(frame)));
  return own.every((frame) => fileOf(frame) === file) ? { caller, calls: own.map(positionOf) } : { caller };
}

function fileOf(frame: NodeJS.CallSite): string {
  const name = frame.getFileName() ?? '';
  return name.startsWith('file:') ? fileURLToPath(name) : name;
}

function positionOf(frame: NodeJS.CallSite): Position {
  const [line, column] = [Number(frame.getLineNumber()), Number(frame.getColumnNumber()) - 1];
  const { findSourceMap }: typeof import('node:module') = require('node:module');
  const entry = findSourceMap(frame.getFileName() ?? '')?.findEntry(line - 1, column);
  return entry && 'originalLine' in entry ? [entry.originalLine + 1, entry.originalColumn] : [line, column];
}
