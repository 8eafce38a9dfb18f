// Loaded into each Node program of a check. It does nothing until one of them turns out to be a test runner.
import { EventEmitter } from 'node:events';
import { watchJest } from './jest.ts';
import { hasBegunJournal, quietly, restoreVariables } from './journal.ts';
import { watchMocha, watchMochaClass } from './mocha.ts';
import { watchNodeTest, watchTestProcess } from './node-test.ts';
import { watchTestProgram } from './test-program.ts';
import { watchVitest } from './vitest.ts';

/** Each is shown every new event emitter. That finds a runner however it was started, also as a module. */
const WATCHERS = [watchNodeTest, watchMocha, watchVitest];

const emitters = EventEmitter as unknown as { init(this: EventEmitter, options: unknown): void };
const { init } = emitters;
emitters.init = function (options) {
  init.call(this, options);
  for (const watch of WATCHERS) quietly(() => watch(this));
};

// Importing node:module would load its support for source maps into each program.
const loader = module.constructor as unknown as { _load(request: string, ...rest: unknown[]): unknown };
const load = loader._load;
loader._load = function (...args) {
  const loaded = load.apply(this, args);
  if (args[0] === './suite' || args[0] === './runner') quietly(() => watchMochaClass(loaded));
  return args[0] === '@jest/core' ? watchJest(loaded) : loaded;
};

quietly(restoreVariables);
quietly(watchTestProcess);
if (!hasBegunJournal()) quietly(watchTestProgram);
