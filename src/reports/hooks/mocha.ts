// Reports Mocha through the events of its runner, as a reporter would.
import type { EventEmitter } from 'node:events';
import { resolve } from 'node:path';
import { beginJournal, type Journal, type Outcome, quietly, type TestRow } from './journal.ts';

interface Runnable {
  file?: string;
  parent?: Runnable;
  titlePath(): string[];
}

interface Suite extends Runnable {
  suites: Suite[];
  tests: Runnable[];
}

interface Runner extends EventEmitter {
  suite: Suite;
  _opts?: { dryRun?: boolean };
}

let journal: Journal | undefined;
let isRunning = false;

export function watchMocha(emitter: EventEmitter): void {
  const { constants } = emitter.constructor as { constants?: Record<string, string> };
  // Loading the files counts as the start, because a source file can end the process then.
  if (constants?.EVENT_FILE_PRE_REQUIRE) emitter.once(constants.EVENT_FILE_PRE_REQUIRE, () => quietly(begin));
  if (constants?.EVENT_RUN_END && !isRunning) listen(emitter as Runner);
}

/** A suite before version 12, and a runner before version 8, is an emitter that never calls the constructor of one. */
export function watchMochaClass(loaded: unknown): void {
  const { constants, prototype } = loaded as { constants?: Record<string, string>; prototype: EventEmitter };
  const firstEvent = constants?.EVENT_FILE_PRE_REQUIRE ?? constants?.EVENT_RUN_BEGIN;
  if (!firstEvent || Object.hasOwn(prototype, 'emit')) return;
  const { emit } = prototype;
  prototype.emit = function (...args) {
    if (args[0] === firstEvent) quietly(() => watchMocha(this));
    return emit.apply(this, args);
  };
}

function begin(): Journal | undefined {
  journal ??= beginJournal('mocha');
  return journal;
}

function listen(runner: Runner): void {
  const current = begin();
  if (!current) return;
  isRunning = true;
  const tests: TestRow[] = [];
  const record = (outcome: Outcome) => (test: Runnable) =>
    quietly(() => {
      const file = test.file ?? test.parent?.file;
      const isDry = outcome === 'passed' && runner._opts?.dryRun;
      tests.push([file ? resolve(file) : '', test.titlePath().join(' > '), isDry ? 'skipped' : outcome]);
    });
  runner.on('pass', record('passed'));
  runner.on('fail', record('failed'));
  runner.on('pending', record('skipped'));
  runner.once('start', () => quietly(() => narrow(runner.suite, current)));
  // Another listener may end the process.
  runner.prependOnceListener('end', () => {
    current.end({ state: 'finished', tests });
    journal = undefined;
    isRunning = false;
  });
}

/** Every file has been loaded, so the hooks at the root still run. */
function narrow(root: Suite, { isNarrowed, isWanted }: Journal): void {
  if (!isNarrowed) return;
  const isKept = ({ file }: Runnable) => !file || isWanted(resolve(file));
  root.suites = root.suites.filter(isKept);
  root.tests = root.tests.filter(isKept);
}
