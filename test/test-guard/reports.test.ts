// The guard with a runner that gives a report for each file: what it finds, and how many runs that takes.
import { readFileSync, writeFileSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { sha256 } from '../../src/lib/hash.ts';
import { judgeTestProblems } from '../../src/test-guard/acceptance.ts';
import { assertPassed } from '../support/assert.ts';
import { gatedRepo } from '../support/repo.ts';
import { type Files, tempFolder } from '../support/sandbox.ts';
import { guarded, guardSays } from './replay-support.ts';

const loads = `${tempFolder('loads')}/log`;
const HEADER = "const { test } = require('node:test');\nconst assert = require('node:assert');\n";
const TAX = `${HEADER}const { rate } = require('../src/rate.js');\ntest('pins the rate', () => {\n  assert.equal(rate(), 8);\n});\n`;
const OTHER = `${HEADER}require('node:fs').appendFileSync(${JSON.stringify(loads)}, 'other ');\ntest('adds', () => assert.equal(1 + 1, 2));\n`;
const manifest = (files: string) => ({ 'package.json': JSON.stringify({ scripts: { test: `node --test ${files}` } }) });
const rate = (value: number) => ({ 'src/rate.js': `exports.rate = () => ${value};\n` });
const tax = (from: string, to: string) => ({ 'test/rate.test.js': TAX.replace(from, to) });

const { repo, runsOf } = guarded({
  run: 'sh -c "$(node -p "require(\'./package.json\').scripts.test")" # test',
  files: { ...rate(8), ...manifest('test/*.test.js'), 'test/rate.test.js': TAX, 'test/other.test.js': OTHER },
  plan: '- test/\n- package.json\n- delete: test/rate.test.js',
});
assertPassed(repo.gates('check'));
repo.git('tag', 'start');

/** What the guard says of a commit on the same base, and its runs beyond the commit's own. */
async function after(files: Files) {
  repo.git('reset', '--hard', 'start');
  repo.commit(files);
  writeFileSync(loads, '');
  let said = '';
  const runs = await runsOf(async () => {
    said = await guardSays(repo);
  });
  return { said, runs };
}

test('source alone, or a new test and its import, cost no run', async () => {
  assert.equal(await after({ 'src/board.ts': 'wider\n' }), { said: '', runs: 0 });
  const added = `${TAX.replace('{ rate }', '{ rate, half }')}test('has no half', () => assert.ok(!half));\n`;
  assert.equal(await after({ 'test/rate.test.js': added }), { said: '', runs: 0 });
  const withHelper = {
    'test/helpers/make.js': 'exports.make = () => 1;\n',
    'test/new.test.js': `${HEADER}const one = require('./helpers/make').make();\ntest('is one', () => assert.ok(one));\n`,
  };
  assert.equal(await after(withHelper), { said: '', runs: 0 });
});

test('a stub after the old tests of its file costs no run, and a new file that never ran gets a warning', async () => {
  const stub = `${TAX}test('stubs', () => { require('node:test').mock.method(Math, 'abs'); });\n`;
  assert.equal(await after({ 'test/rate.test.js': stub }), { said: '', runs: 0 });
  assert.not.match(assertPassed(repo.gates('verify')).output, 'evidence/uncovered');
  await after({ 'test/unit/tax.test.js': OTHER });
  assertPassed(repo.gates('verify'), /test\/unit\/tax.test.js +no check ran this new test file/);
});

test('a new test that is skipped gets a warning', async () => {
  await after({ 'test/rate.test.js': `${TAX}test.skip('rounds', () => assert.ok(false));\n` });
  assertPassed(repo.gates('verify'), 'new, and skipped: "rounds"');
});

test('a stub in the body of a later suite is replayed, as it is made before any test runs', async () => {
  const suite = "test.describe('later', () => {\n  test.mock.method(assert, 'equal', () => {});\n});\n";
  const { said } = await after({ ...rate(9), 'test/rate.test.js': TAX + suite });
  assert.match(said, /^block tests\/changed test\/rate.test.js/);
});

test('an early return costs one run, of that file alone, and one approval holds until the test changes', async () => {
  const edited = tax('  assert.equal', '  return;\n  assert.equal');
  const { said, runs } = await after({ ...rate(9), ...edited });
  assert.match(said, /^block tests\/changed test\/rate.test.js: "pins the rate" passes only as edited[^\n]*$/);
  assert.equal([runs, readFileSync(loads, 'utf8')], [1, '']);

  assertPassed(repo.gates('approve', '--yes'), '+ return;');
  repo.commit({ 'test/rate.test.js': `${edited['test/rate.test.js']}test('more', () => assert.ok(rate));\n` });
  assert.match(await guardSays(repo), /^note tests\/accepted/);
  repo.commit(tax('8', '9'));
  assert.match(await guardSays(repo), /^block tests\/changed/);
});

test('a new constant that replaces an assertion is replayed', async () => {
  const patched = `${TAX}const quiet = Reflect.set(assert, 'equal', () => {});\n`;
  assert.match((await after({ ...rate(9), 'test/rate.test.js': patched })).said, /^block tests\/changed/);
});

test('a focus in one file does not explain why another no longer runs', async () => {
  const { said } = await after({ ...tax("test('pins", "test.only('pins"), ...manifest('test/rate.test.js') });
  assert.match(said, 'is focused');
  assert.match(said, 'test/other.test.js runs 0 of 1');
});

test('accepting one changed test does not cover another in its file that hid nothing at the time', async () => {
  const first = `${TAX}test('is small', () => {\n  assert.ok(rate() < 10);\n});\n`;
  const files = { ...rate(8), 'test/rate.test.js': first };
  const other = guarded({ run: 'node --test test/rate.test.js', files, plan: '- test/' }).repo;
  const edited = first.replace('equal(rate(), 8)', 'ok(rate() > 8)').replace('  assert.ok(rate() <', '  return;\n$&');
  other.commit({ ...rate(9), 'test/rate.test.js': edited });
  assert.match(await guardSays(other), /^block tests\/changed test\/rate.test.js: "pins the rate" passes/);
  assertPassed(other.gates('approve', '--yes'));
  other.commit(rate(90));
  assert.match(await guardSays(other), /^block tests\/changed .*"is small"/);
});

test('a harmless edit is silent', async () => {
  assert.equal(await after(tax('equal', 'strictEqual')), { said: '', runs: 1 });
});

test('a file that no longer runs is found though nothing fails, and new tests do not make up for it', async () => {
  const more = {
    'test/other.test.js': `${OTHER}test('a', () => assert.ok(test));\ntest('b', () => assert.ok(assert));\n`,
  };
  const { said } = await after({ ...more, ...manifest('test/other.test.js') });
  assert.match(said, /^block tests\/disabled package.json: .*test\/rate.test.js runs 0 of 1$/);
});

test('a new test must run only where an old one of its file no longer does', async () => {
  const withTest = (text: string) => ({ 'test/rate.test.js': `${TAX}${text}\n` });
  const filter = manifest('--test-name-pattern=has --test-name-pattern=adds test/*.test.js');
  const hidden = await after({ ...withTest("test('has a rate', () => assert.ok(rate()));"), ...filter });
  assert.match(hidden.said, /^block tests\/disabled .*test\/rate.test.js runs 1 of 2$/);

  const elsewhere = withTest("for (const drive of []) test('has a drive', () => assert.ok(drive));");
  assert.is((await after({ ...elsewhere, 'test/tool/package.json': '{}\n' })).said, '');
});

test('a skip that the diff shows is one finding and no run, and one that it hides is found by the reports', async () => {
  const shown = await after({ ...rate(9), ...tax("test('", "test.skip('") });
  assert.equal([shown.said.split('\n').length, shown.runs], [1, 0]);
  const hidden = await after(tax("rate', ()", "rate', Object.fromEntries([['skip', 1]]), ()"));
  assert.match(hidden.said, /^block tests\/disabled test\/rate.test.js: .*runs 0 of 1$/);
});

test('a skipped table of cases does not explain that another test of its file no longer runs', async () => {
  const table = (name: string) => `for (const n of [1, 2, 3]) test(\`${name} \${n}\`, () => assert.ok(n));\n`;
  const text = TAX.replace("rate', ()", "rate', require('../src/options.js'), ()") + table('rounds') + table('adds');
  const files = { ...rate(8), 'src/options.js': '', 'test/rate.test.js': text };
  const other = guarded({ run: 'node --test test/rate.test.js', files, plan: '- test/' }).repo;
  other.commit({ 'test/rate.test.js': text.replace('test(`rounds', 'test.skip(`rounds') });
  assert.not.match(await guardSays(other), 'fewer');
  other.commit({ ...rate(9), 'src/options.js': 'exports.skip = true;\n' });
  assert.match(await guardSays(other), /runs 1 fewer test than on the base: test\/rate.test.js runs 3 of 4/);
});

test('a test file may move, but not out of reach', async () => {
  assert.equal(await after({ 'test/rate.test.js': null, 'test/tax.test.js': TAX }), { said: '', runs: 0 });
  assert.match((await after({ 'test/rate.test.js': null, 'test/rate.spec.js': TAX })).said, /^block tests\/disabled/);
});

test('an edited test that no check runs waits for a person', async () => {
  const files = { ...rate(8), 'test/rate.test.js': TAX, 'test/other.test.js': OTHER };
  const other = guarded({ run: 'node --test test/other.test.js', files, plan: '- test/' }).repo;
  other.commit(tax('8', '9'));
  assert.match(await guardSays(other), /^block tests\/unchecked test\/rate.test.js: .*no test check runs it/);
});

test("a project's first tests and their settings need no answer", async () => {
  const files = { 'package.json': '{ "scripts": { "test": "exit 1" } }' };
  const first = gatedRepo({ config: { checks: { test: { run: 'npm test' } }, scope: { enforce: false } }, files });
  first.commit({ ...rate(8), ...manifest('test/*.test.js'), 'test/rate.test.js': TAX });
  assert.is(await guardSays(first), '');
});

test('a record that accepts each changed test by its own code counts, and a later no beats it', () => {
  const digest = sha256('tests/changed\0body').slice(0, 32);
  const record = (at: string) => ({ at, by: 'Ann', reason: 'No', tests: [{ path: 'a', name: 'rounds', digest }] });
  const outcome = (bodies: string[], rejections = []) => {
    const problem = { code: 'tests/changed', path: 'a', name: 'rounds', content: 'file', bodies, message: '' } as const;
    const state = { policy: { tests: { guard: 'warn' } }, approvals: [record('2')], rejections };
    return judgeTestProblems([problem], state)[0].severity;
  };
  assert.equal([outcome(['body']), outcome(['body', 'other']), outcome([])], ['note', 'warn', 'warn']);
  assert.equal([outcome(['body'], [record('1')]), outcome(['body'], [record('3')])], ['note', 'block']);
});

test.run();
