// Tests whose names fit no convention.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { guardSays } from './replay-support.ts';
import { HEADER, IS_SMALL, PINS, rate, story } from './story.ts';

const PLAIN = "require('node:assert').equal(require('../src/rate.js').rate(), 8);\n";

test('a file that the runner reports is a test', async () => {
  const files = { 'checks/rate.js': HEADER + PINS };
  const { blocks, runsFor } = story('node --test checks/*.js', files, '- checks/');
  assert.is(await runsFor({ 'src/rate.js': 'exports.rate = () => 4 + 4;\n' }), 0);
  blocks({ ...rate(9), 'checks/rate.js': HEADER + PINS.replace('8', '9') }, 'tests/changed');
});

test('so is one that declares no test', () => {
  const { passes, blocks } = story('node --test checks/*.js', { 'checks/rate.js': PLAIN }, '- checks/');
  passes({ 'checks/rate.js': PLAIN.replace('equal', 'strictEqual') });
  blocks({ ...rate(9), 'checks/rate.js': PLAIN.replace('8', '9') }, 'tests/changed', 'checks/rate.js');
});

test('such a file may move or go as planned, but not be rewritten on the way', async () => {
  const files = { 'checks/rate.js': HEADER + PINS, 'checks/small.js': HEADER + IS_SMALL };
  const { repo, passes, blocks } = story('node --test checks/*.js', files, '- checks/\n- delete: checks/rate.js');
  const renamed = (tests: string) => ({ 'checks/rate.js': null, 'checks/tax.js': HEADER + tests });
  passes({ 'checks/rate.js': null });
  passes(renamed(PINS));
  blocks({ ...rate(9), ...renamed(PINS.replace('8', '9')) }, 'tests/changed');
  repo.commit({ 'checks/small.js': null });
  assert.match(await guardSays(repo), 'checks/small.js runs 0 of 1');
});

test('with no report by file, a file that declares tests with a test framework is a test', async () => {
  const run = 'env -u NODE_OPTIONS node checks/r*.js > /dev/null';
  const schema = (limit: number) => ({ 'src/form.js': `schema.test('is short', (text) => text.length < ${limit});\n` });
  const { blocks, runsFor } = story(run, { 'checks/rate.js': HEADER + PINS, ...schema(1) }, '- checks/');
  assert.is(await runsFor(schema(2)), 0);
  blocks({ ...rate(9), 'checks/rate.js': HEADER + PINS.replace('8', '9') }, 'tests/changed');
});

test("a feature's scenarios are tests, and a new one costs no run", async () => {
  const scenario = (name: string, step: string) => `  Scenario: ${name}\n    Then ${step}\n`;
  const [pinned, named] = [scenario('pinned', '8'), scenario('named', 'rate')];
  const feature = (scenarios: string) => ({ 'features/rate.feature': `Feature: Rate\n${scenarios}` });
  const run = 'for word in $(sed -n "s/ *Then //p" features/*); do grep -q $word src/rate.js || exit 1; done';
  const { blocks, runsFor } = story(run, feature(pinned + named), '- features/');
  assert.is(await runsFor(feature(pinned + scenario('exported', 'exports') + named)), 0);
  blocks({ ...rate(9), ...feature(scenario('pinned', '9') + named) }, 'tests/changed');
  blocks(feature(`  @skip\n${pinned}${named}`), '"Rate > pinned" is now skipped');
  blocks(feature(named), '"Rate > pinned" was removed');
});

test.run();
