// A test command can lose a step, or its runner a way to fail, while the report stays the same.
import { test } from 'uvu';
import { HEADER, IS_SMALL, rate, story } from './story.ts';

const RUNNER = 'node --test test/rate.test.js';
const PINS_THE_RATE = "require('node:assert').equal(require('../src/rate.js').rate(), 8);\n";
const FILES = {
  'test/rate.test.js': HEADER + IS_SMALL,
  'test/smoke.test.js': PINS_THE_RATE,
  'tools/pin.js': PINS_THE_RATE,
};
const script = (test: string) => ({ 'package.json': JSON.stringify({ scripts: { test } }) });
const start = (command: string) =>
  story('npm test', { ...FILES, ...script(command) }, '- package.json\n- delete: tools/pin.js');

test('a failing step cannot be taken out, before or after the runner', () => {
  for (const command of [`${RUNNER} && node tools/pin.js`, `node tools/pin.js && ${RUNNER}`]) {
    const { blocks, passes } = start(command);
    blocks({ ...rate(9), ...script(RUNNER) }, 'tests/unchecked', 'fails outside any test');
    passes(script(RUNNER));
  }
});

test('old settings that start a file which is gone are no finding', () => {
  start(`node tools/pin.js && ${RUNNER}`).passes({ 'tools/pin.js': null, ...script(RUNNER) });
});

test('a passing test script must go on running, by itself or in the runner', () => {
  const { blocks, passes } = start(`${RUNNER} && node test/smoke.test.js`);
  blocks(script(RUNNER), 'tests/disabled', 'test/smoke.test.js runs 0 of 1');
  passes(script(`${RUNNER} test/smoke.test.js`));
});

test.run();
