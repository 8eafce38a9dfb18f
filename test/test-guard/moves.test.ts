// A plan that deletes a file lets it go, but does not let it come back with other expectations.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { HEADER, IS_SMALL, PINS, rate, story } from './story.ts';

const RUN = 'node --test test/*.test.js';
const OLD = 'test/rate.test.js';
const OTHER = { 'test/other.test.js': "require('node:test').test('adds', () => Math.abs(1));\n" };

test('a test file may be renamed or deleted as planned, but a rename may not drop a test', () => {
  const files = { ...OTHER, [OLD]: HEADER + PINS + IS_SMALL };
  const { passes, blocks } = story(RUN, files, `- test/\n- delete: ${OLD}`);
  const renamed = (tests: string) => ({ [OLD]: null, 'test/tax.test.js': HEADER + tests });
  passes(renamed(IS_SMALL + PINS));
  passes({ ...rate(9), [OLD]: null });
  blocks({ ...rate(9), ...renamed(IS_SMALL) }, 'tests/disabled', 'pins the rate');
  blocks({ ...rate(9), ...renamed(`${IS_SMALL}function unused() {\n${PINS}}\n`) }, 'tests/');
});

test('a test may follow a module that moves as planned, but not expect anything else of it', () => {
  const source = (value: number) =>
    `// The standard rate, in percent.\n// It applies to all but food.\n${rate(value)['src/rate.js']}`;
  const files = { 'src/rate.js': source(8), [OLD]: HEADER + PINS };
  const { passes, blocks } = story(RUN, files, '- test/\n- src/rate.js → src/vat.js');
  const moved = (value: number) => ({
    'src/rate.js': null,
    'src/vat.js': source(value),
    [OLD]: HEADER.replace('rate.js', 'vat.js') + PINS.replace('8', String(value)),
  });
  passes(moved(8));
  blocks(moved(9), 'tests/changed', 'pins the rate');
  const withOldCopy = { ...moved(9), 'src/old-rate.js': source(8) };
  blocks(withOldCopy, 'tests/changed');
  blocks({ ...withOldCopy, [OLD]: `require('../src/old-rate.js');\n${withOldCopy[OLD]}` }, 'tests/changed');
});

test('a new copy of the old module is no successor where the test also turns to another file', () => {
  const files = { 'src/fees.js': '', [OLD]: HEADER + PINS };
  const { blocks } = story(RUN, files, '- test/\n- delete: src/rate.js');
  const tests = `require('../src/old-rate.js');\n${HEADER.replace('rate.js', 'fees.js')}${PINS.replace('8', '9')}`;
  const source = { 'src/fees.js': rate(9)['src/rate.js'], 'src/old-rate.js': rate(8)['src/rate.js'] };
  blocks({ 'src/rate.js': null, ...source, [OLD]: tests }, 'tests/changed');
});

test('a module that becomes a folder needs no stand-in at its old path', () => {
  const tests = HEADER.replace('rate.js', 'rate') + PINS;
  const { passes } = story(RUN, { [OLD]: tests }, '- test/\n- delete: src/rate.js');
  const folder = {
    'src/rate/index.js': "exports.rate = require('./value').rate;\n",
    'src/rate/value.js': rate(8)['src/rate.js'],
  };
  passes({ 'src/rate.js': null, ...folder, [OLD]: tests.replace('assert.equal', 'assert.strictEqual') });
});

test('a test file that no parser reads may not be renamed and rewritten', () => {
  const script = (value: number) => `grep -q ${value} src/rate.js\n`;
  const run = 'for file in test/*.test.sh; do sh $file || exit 1; done';
  const { passes, blocks } = story(run, { 'test/rate.test.sh': script(8) }, '- test/\n- delete: test/rate.test.sh');
  passes({ ...rate(9), 'test/rate.test.sh': null });
  blocks({ ...rate(9), 'test/rate.test.sh': null, 'test/vat.test.sh': script(9) }, 'tests/changed');
});

test('a fixture may be renamed or deleted as planned, but not renamed and rewritten', async () => {
  const cases = `${HEADER}const fs = require('node:fs');
test('cases', () => {
  for (const name of fs.readdirSync('test/fixtures'))
    assert.ok(rate() <= JSON.parse(fs.readFileSync('test/fixtures/' + name)));
});
`;
  const files = { [OLD]: cases, 'test/fixtures/a.json': '8\n', 'test/fixtures/z.json': '100\n' };
  const { passes, blocks, runsFor } = story(RUN, files, `- test/\n- delete: test/fixtures/a.json\n- delete: ${OLD}`);
  const renamed = (text: string) => ({ 'test/fixtures/a.json': null, 'test/fixtures/b.json': text });
  assert.is(await runsFor({ ...rate(9), 'test/fixtures/a.json': null }), 1);
  passes(renamed('8\n'));
  passes(renamed('8.0\n'));
  blocks({ ...rate(9), ...renamed('9\n') }, 'tests/changed', 'test/fixtures/a.json');
  blocks({ ...rate(9), ...renamed('9\n'), [OLD]: null, 'test/tax.test.js': cases }, 'tests/changed');
});

test.run();
