import { renameSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { checkHead } from '../support/evidence.ts';
import { plainRepo, TestRepo } from '../support/repo.ts';
import { assertOutcome, FAILS, nodeTests } from './support.ts';

const SUITE = {
  'a.test.js': nodeTests(
    `describe('sums', () => { test('adds', () => {}); test.skip('later'); });\ntest.todo('soon', ${FAILS});`,
  ),
  'b.test.mjs': "import { test } from 'node:test';\ntest('outer', async (t) => { await t.test('inner', () => {}); });",
  'plain.test.js': "require('assert').ok(true);",
};

test('each file has its counts, as the runner counts them, and a reused pass keeps them', async () => {
  const repo = plainRepo(SUITE);
  const result = await checkHead(repo, 'node --test');
  assertOutcome(result, 'passed 4/0/2');
  assert.equal(result.report[0].parts, {
    'a.test.js': { passed: 1, failed: 0, skipped: 2 },
    'b.test.mjs': { passed: 2, failed: 0, skipped: 0 },
    'plain.test.js': { passed: 1, failed: 0, skipped: 0 },
  });
  const again = await checkHead(repo, 'node --test');
  assert.is(again.how, 'reused');
  assert.equal(again.report, result.report);
});

test('a file that is run directly, or in a copy, is reported the same way', async () => {
  const result = await checkHead(plainRepo(SUITE), 'node a.test.js', { inCopy: true });
  assert.equal(result.report[0].parts, { 'a.test.js': { passed: 1, failed: 0, skipped: 2 } });
});

test('failures are named, and a file that cannot load is one', async () => {
  const repo = plainRepo({
    'a.test.js': nodeTests(`describe('sums', () => { test('adds', ${FAILS}); });`),
    'b.test.js': "require('./missing.js');",
  });
  const result = await checkHead(repo, 'node --test --test-concurrency=1');
  assertOutcome(result, 'failed 0/2/0');
  assert.equal(result.report[0].failures, [
    { name: 'sums > adds', file: 'a.test.js' },
    { name: 'b.test.js', file: 'b.test.js', kind: 'load' },
  ]);
});

test('a narrowed run leaves the other files out, and does not stand for the whole', async () => {
  const repo = plainRepo({ ...SUITE, 'c.test.js': nodeTests(`test('breaks', ${FAILS});`) });
  assertOutcome(await checkHead(repo, 'node --test', { onlyFiles: ['b.test.mjs'] }), 'passed 2/0/0');
  assertOutcome(await checkHead(repo, 'node --test'), 'failed 4/1/2');
});

test('tests see the variables that the user set', async () => {
  const repo = plainRepo({
    'a.test.js': nodeTests("test('env', () => require('assert').equal(process.env.NODE_OPTIONS, undefined));"),
  });
  assertOutcome(await checkHead(repo, 'node --test'), 'passed 1/0/0');
});

test('a command that sets its own NODE_OPTIONS still has totals', async () => {
  assertOutcome(await checkHead(plainRepo(SUITE), 'NODE_OPTIONS=--no-warnings node --test'), 'passed 4/0/2');
});

test('a program that may not read the hooks keeps its outcome', async () => {
  const flag = process.allowedNodeEnvironmentFlags.has('--permission') ? '--permission' : '--experimental-permission';
  assertOutcome(await checkHead(plainRepo(SUITE), `node ${flag} -e 0`), 'passed');
});

test("a folder's name may hold spaces, quotes and any letters", async () => {
  const { root } = plainRepo({ 'a.test.js': nodeTests("test('adds', () => {});") });
  const moved = `${root} "表" it's`;
  renameSync(root, moved);
  const { report } = await checkHead(new TestRepo(moved), 'node --test');
  assert.equal(report[0].parts, { 'a.test.js': { passed: 1, failed: 0, skipped: 0 } });
});

test.run();
