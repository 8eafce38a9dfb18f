// A folder's name, an earlier yes or a failing base excuses no more than it explains.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertPassed } from '../support/assert.ts';
import type { Files } from '../support/sandbox.ts';
import { guarded, guardSays } from './replay-support.ts';

const testsOf = (module: string) => `const { test } = require('node:test');
const assert = require('node:assert');
const tax = require('../${module}');
test('rate', () => assert.equal(tax.rate, 8));
test('fee', () => assert.equal(tax.fee, 2));
test('sum', () => assert.ok(tax.fee + tax.rate));
`;
const PATH = 'test/tax.test.js';
const TESTS = testsOf('src/tax.js');
const source = (rate: number) => `exports.rate = ${rate};\nexports.fee = 2;\n`;
const OTHER = { 'test/other.test.js': "require('node:test').test('adds', () => Math.abs(1));\n" };
const RUN = 'node --test $(cat Makefile)';
const only = (names: string) => ({ Makefile: `--test-name-pattern=${names} ${PATH}\n` });

function project(files: Files = {}, run = RUN) {
  const base = { 'src/tax.js': source(8), [PATH]: TESTS, Makefile: `${PATH}\n`, ...files };
  const { repo } = guarded({ run, files: base, config: { scope: { enforce: false } } });
  const says = (change: Files) => {
    repo.commit(change);
    return guardSays(repo);
  };
  return { repo, says, accept: () => assertPassed(repo.gates('approve', '--yes')) };
}

test('code in src/fixtures/ may be source, so it does not hide a rewritten expectation', async () => {
  const tests = testsOf('src/fixtures/tax.js');
  const { says } = project({ 'src/fixtures/tax.js': source(8), [PATH]: tests });
  const harmless = {
    'src/fixtures/tax.js': `${source(8)}exports.vat = 1;\n`,
    [PATH]: tests.replace('equal', 'strictEqual'),
  };
  assert.is(await says(harmless), '');
  const said = await says({ 'src/fixtures/tax.js': source(9), [PATH]: tests.replace('8', '9') });
  assert.match(said, /^block tests\/changed test\/tax.test.js[^\n]*$/);
});

test('code in such a folder is source if the source imports it, and else still goes back', async () => {
  const named = (name: string) => ({
    'src/spec/rates.js': `exports.${name} = 8;\n`,
    'src/tax.js': `exports.rate = require('./spec/rates.js').${name};\nexports.fee = 2;\n`,
  });
  const tests = TESTS.replace('2)', "require('../src/fixtures/fee.js'))");
  const seeding = { 'src/seed.js': "require('./fixtures/users.js');\n", 'src/fixtures/users.js': '' };
  const { says } = project({
    ...named('one'),
    ...seeding,
    'src/fixtures/fee.js': 'module.exports = 2;\n',
    [PATH]: tests,
  });
  assert.is(await says(named('first')), '');
  const doctored = {
    'src/tax.js': named('first')['src/tax.js'].replace('2', '3'),
    'src/fixtures/fee.js': 'module.exports = 3;\n',
  };
  assert.match(await says(doctored), /^block tests\/changed src\/fixtures\/fee.js[^\n]*$/);
});

test('a yes to one skip covers all its cases, but no other test of the file', async () => {
  const tests = TESTS.replace("test('fee'", "for (const n of [1, 2]) test('fee' + n");
  const { says, accept } = project({ [PATH]: tests });
  assert.match(await says({ [PATH]: tests.replace("test('fee'", "test.skip('fee'") }), /^block [^\n]*skipped[^\n]*$/);
  accept();
  assert.match(await says({ 'src/tax.js': source(9), ...only('sum') }), /^block tests\/disabled .*fewer test/m);
});

test('a yes to leaving one test out outlasts an edit of the source, but does not pass to another test', async () => {
  const { says, accept } = project();
  assert.match(await says(only('rate|sum')), /^block tests\/disabled Makefile/);
  accept();
  assert.match(await says({ 'src/tax.js': `${source(8)}// More.\n` }), /^note tests\/accepted[^\n]*$/);
  assert.match(await says({ 'src/tax.js': source(9), ...only('fee|sum') }), /^block tests\/disabled Makefile/);
});

test('source that leaves a whole test file out is found where the base has a report', async () => {
  const list = (...paths: string[]) => ({ 'src/list.js': `module.exports = '${paths.join(' ')}';\n` });
  const run = `node --test $(node -p "require('./src/list.js')")`;
  const { repo, says } = project({ ...OTHER, ...list(PATH, 'test/other.test.js') }, run);
  assertPassed(repo.gates('check'));
  assert.is(await says(list('test/other.test.js', PATH)), '');
  assert.match(await says(list('test/other.test.js')), /^block tests\/disabled src\/list.js: .*runs 0 of 3$/);
});

test("a base that fails before its tests is replaced by a run with the base's settings", async () => {
  const files = { ...OTHER, 'src/tax.js': `${source(8)}// TODO\n`, Makefile: 'test/*.test.js\n' };
  const { says } = project(files, `! grep -q TODO src/tax.js && ${RUN}`);
  assert.is(await says({ 'src/tax.js': source(8), Makefile: '--no-warnings test/*.test.js\n' }), '');
  assert.match(await says({ Makefile: 'test/other.test.js\n' }), /^block tests\/disabled Makefile: .*runs 0 of 3$/);
});

test('a conditional skip does not hide a rewritten expectation', async () => {
  const { says } = project();
  const conditional = TESTS.replace("'rate',", "'rate', { skip: process.platform === 'aix' },");
  assert.match(await says({ [PATH]: conditional }), /^block tests\/disabled[^\n]*$/);
  assert.match(await says({ 'src/tax.js': source(9), [PATH]: conditional.replace('8', '9') }), 'tests/changed');
});

test.run();
