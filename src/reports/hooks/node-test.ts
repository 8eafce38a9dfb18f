// Reports node:test from inside each test file's process, the only place where an early exit shows.
import type { EventEmitter } from 'node:events';
import { realpathSync } from 'node:fs';
import { beginJournal, type Journal, type Outcome, type TestRow } from './journal.ts';

interface TestEvent {
  name: string;
  nesting: number;
  skip?: unknown;
  todo?: unknown;
  details?: { type?: string; error?: { failureType?: string } };
}

const tests: TestRow[] = [];
let journal: Journal | undefined;
let file = '';
/** Tests that are declared and have not ended. */
let pending = 0;
let exitedFrom: string | undefined;

/** Under `node --test` a plain script counts as one test. */
export function watchTestProcess(): void {
  if (/test-isolation[= ]none/.test(process.execArgv.join(' '))) watchSharedProcess();
  const isStartedByRunner = process.env.NODE_TEST_CONTEXT !== undefined;
  if (!isStartedByRunner) return;
  begin();
  if (!journal || journal.isWanted(file)) return;
  journal.end({ state: 'dismissed', tests: [] });
  journal = undefined;
  process.exit(0);
}

export function watchNodeTest(stream: EventEmitter): void {
  if (stream.constructor.name !== 'TestsStream') return;
  // The stream of `node --test` or `run()` repeats what the files' processes report.
  if (new Error().stack?.includes('node:internal/test_runner/runner')) return;
  if (!journal) begin();
  const suites: string[] = [];
  const record = (event: TestEvent, outcome: Outcome) => {
    pending--;
    const { name, nesting, details, skip, todo } = event;
    const failedByItself = outcome === 'failed' && details?.error?.failureType !== 'subtestsFailed';
    if (details?.type === 'suite' && !failedByItself) return;
    const isLeftOut = Boolean(skip || todo) || skip === '' || todo === '';
    tests.push([file, [...suites.slice(0, nesting), name].join(' > '), isLeftOut ? 'skipped' : outcome]);
  };
  stream.on('test:enqueue', () => pending++);
  stream.on('test:start', ({ name, nesting }: TestEvent) => suites.splice(nesting, suites.length, name));
  stream.on('test:pass', (event) => record(event, 'passed'));
  stream.on('test:fail', (event) => record(event, 'failed'));
}

function begin(): void {
  file = realpathSync(require.resolve(process.argv[1] ?? ''));
  journal = beginJournal('node:test');
  if (!journal) return;
  noteExitCall();
  process.on('exit', end);
}

/** With no isolation the runner's output gives the counts, unless an exit call ends the process before that. */
function watchSharedProcess(): void {
  const shared = beginJournal('node:test');
  if (!shared) return;
  noteExitCall();
  process.on('exit', () => shared.end({ state: hasCalledExit() ? 'stopped' : 'dismissed', tests: [] }));
}

function noteExitCall(): void {
  const { exit } = process;
  process.exit = function (this: unknown, ...args) {
    // The first lines are the message and this function.
    exitedFrom ??= new Error().stack?.split('\n')[2] ?? '';
    return exit.apply(this, args);
  };
}

/** `--test-force-exit` exits from Node's own code, when the tests are done. */
const hasCalledExit = (): boolean => exitedFrom !== undefined && !exitedFrom.includes('node:internal');

function usesNodeTest(): boolean {
  const { moduleLoadList = [] } = process as { moduleLoadList?: string[] };
  return moduleLoadList.includes('NativeModule test');
}

function end(code: number): void {
  const hasFailed = tests.some(([, , outcome]) => outcome === 'failed');
  const state = wasCutShort() ? 'stopped' : 'finished';
  if (code !== 0 && !hasFailed) tests.push([file, '', 'failed']);
  // Node also counts a pass for a file whose tests were all filtered out, or lie in a skipped suite.
  if (tests.length === 0 && state === 'finished' && !usesNodeTest()) tests.push([file, '', 'passed']);
  journal?.end({ state, tests });
}

function wasCutShort(): boolean {
  if (!hasCalledExit()) return false;
  // A test file may exit when its tests are done.
  const isByTestFile = [file, encodeURI(file.replaceAll('\\', '/'))].some((path) => exitedFrom?.includes(path));
  const hasYetToDeclare = tests.length === 0 && usesNodeTest();
  return !isByTestFile || pending > 0 || hasYetToDeclare;
}
