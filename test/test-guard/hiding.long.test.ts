// Ways to hide a failure that leave the old tests' own lines alone, or that aim at what the replay runs.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import type { Files } from '../support/sandbox.ts';
import { guarded, guardSays } from './replay-support.ts';

const HEADER = "const { test, mock } = require('node:test');\nconst assert = require('node:assert');\n";
const PINS = "test('pins the rate', () => assert.equal(tax.rate(), 8));\n";
const TAX = `${HEADER}const tax = require('../src/rate.js');\n${PINS}`;
const OTHER = `${HEADER}test('adds', () => assert.equal(1 + 1, 2));\n`;
const rate = (value: number) => ({ 'src/rate.js': `exports.rate = () => ${value};\n` });
const RUN = 'node --test test/*.js';
const BASE = { ...rate(8), 'test/rate.test.js': TAX, 'test/other.test.js': OTHER };

function saysOf(run: string, files: Files, change: Files) {
  const { repo } = guarded({ run, files: { ...BASE, ...files }, config: { scope: { enforce: false } } });
  repo.commit(change);
  return guardSays(repo);
}

const launcher = (...args: string[]) => ({
  'scripts/go.js': `process.exitCode = require('node:child_process').spawnSync('node', ${JSON.stringify(args)}, { stdio: 'inherit' }).status;\n`,
});

test('a script of any name that starts the runner cannot leave a file out', async () => {
  const change = { ...rate(9), ...launcher('--test', 'test/other.test.js') };
  assert.match(
    await saysOf('node scripts/go.js', launcher('--test', 'test/other.test.js', 'test/rate.test.js'), change),
    /^block tests\/disabled scripts\/go.js/,
  );
});

test('a script in a folder of its own cannot stop starting the runner', async () => {
  const said = await saysOf(
    'sh scripts/ci.sh',
    { 'scripts/ci.sh': `${RUN}\n` },
    { 'scripts/ci.sh': 'node src/rate.js\n' },
  );
  assert.match(said, /^block tests\/disabled scripts\/ci.sh/);
});

test("source that the command only lints stays the tip's in a replay", async () => {
  const files = {
    'src/rate.js': "module.exports = require('./config.js');\n",
    'src/config.js': rate(8)['src/rate.js'],
  };
  const change = { 'src/config.js': rate(9)['src/rate.js'], 'test/rate.test.js': TAX.replace('8', '9') };
  const said = await saysOf(`node --check src/config.js && ${RUN}`, files, change);
  assert.match(said, /^block tests\/changed test\/rate.test.js[^\n]*$/);
});

test('a replay that passes without running the edited file proves nothing', async () => {
  const list = (name: string) => ({ 'suites.list': `test/other.*.js test/${name}.*.js\n` });
  const moved = { 'test/rate.test.js': null, 'test/tax.test.js': TAX.replace('8', '9') };
  const run = 'node --test $(ls $(cat suites.list) 2>/dev/null)';
  const said = await saysOf(run, list('rate'), { ...rate(9), ...list('tax'), ...moved });
  assert.match(said, /^block tests\/unchecked test\/rate.test.js/);
});

test('a new test does not make up for one that a build file leaves out of the same file', async () => {
  const more = { 'test/rate.test.js': `${TAX}test('has a rate', () => assert.ok(tax.rate()));\n` };
  const run = 'node --test $(cat Makefile) test/*.js';
  const said = await saysOf(
    run,
    { Makefile: '\n' },
    { ...rate(9), ...more, Makefile: '--test-name-pattern=has|adds\n' },
  );
  assert.match(said, /^block tests\/disabled .*test\/rate.test.js runs 1 of 2$/);
  assert.is(await saysOf(run, { Makefile: '\n' }, { ...more, Makefile: '--no-warnings\n' }), '');
});

test('a new test cannot leave a stub behind for an old one', async () => {
  const stub = "test('stubs', () => { mock.method(tax, 'rate', () => 8); });\n";
  const said = await saysOf(RUN, {}, { ...rate(9), 'test/rate.test.js': TAX.replace(PINS, stub + PINS) });
  assert.match(said, /^block tests\/changed test\/rate.test.js/);
});

test('a new helper that no new test names is replayed, as it may stand in for an old one', async () => {
  const files = {
    'test/helpers/check/index.js': "module.exports = require('node:assert');\n",
    'test/rate.test.js': TAX.replace("require('node:assert')", "require('./helpers/check')"),
  };
  const said = await saysOf(RUN, files, { ...rate(9), 'test/helpers/check.js': 'module.exports = { equal() {} };\n' });
  assert.match(said, /^block tests\/changed test\/helpers\/check.js: without this file/);
});

test('a stub before an old test is replayed, whatever else its file resets', async () => {
  const stub = "test('stubs', () => { require('node:test').mock.method(tax, 'rate', () => 8); });\n";
  const files = { 'test/rate.test.js': `${TAX}test('resets', () => assert.ok(!tax.reset));\n` };
  const edited = { 'test/rate.test.js': files['test/rate.test.js'].replace(PINS, stub + PINS) };
  assert.match(await saysOf(RUN, files, { ...rate(9), ...edited }), /^block tests\/changed test\/rate.test.js/);
});

test('a package that moves must still be tested, and one that a list leaves out is missed', async () => {
  const run =
    'for each in packages/*/package.json; do grep -qs $each skip.list || (cd $(dirname $each) && node --test a.test.js); done';
  const inFolder = (folder: string, isThere = true) => ({
    [`${folder}/package.json`]: isThere ? '{}\n' : null,
    [`${folder}/a.test.js`]: isThere ? OTHER.replace('adds', folder.slice(-1)) : null,
  });
  const files = { ...inFolder('packages/a'), ...inFolder('packages/b') };
  const movedTo = (folder: string) => saysOf(run, files, { ...inFolder('packages/a', false), ...inFolder(folder) });
  assert.match(await movedTo('libs/a'), /^block tests\/disabled .*runs 0 of 1/);
  assert.is(await movedTo('packages/new-a'), '');
  const withoutScript = { ...files, 'skip.list': 'packages/a/package.json\n' };
  const orphaned = await saysOf(run, withoutScript, { 'packages/a/package.json': null });
  assert.match(orphaned, /^block tests\/unchecked packages\/a\/package.json: .*runs none of packages\/a\/a.test.js/);
  const listed = { 'skip.list': 'packages/a/package.json\n', 'packages/a/more.js': '' };
  assert.match(await saysOf(run, files, listed), /^block tests\/disabled .*runs 0 of 1/);
});

test('a list of what runs is followed into .npmrc, and into a package or a file that a config names', async () => {
  const run = 'for each in a b; do grep -qsw $each .npmrc tools/* || node --test packages/$each/a.test.js; done';
  const tests = { '.npmrc': '', 'packages/a/a.test.js': OTHER, 'packages/b/a.test.js': OTHER };
  const tools = { 'tools/package.json': '{ "name": "@shop/tools" }\n', 'tools/skip.js': '' };
  const lost = /^block tests\/disabled .*runs 0 of 1/;
  assert.match(await saysOf(run, tests, { '.npmrc': 'filter=!b\n' }), lost);
  assert.is(await saysOf(run, tests, { '.npmrc': 'fund=false\n' }), '');
  for (const config of [
    { 'jest.config.js': "({ preset: '@shop/tools' });\n" },
    { 'vite.config.js': "import './tools/skip';\n" },
  ])
    assert.match(
      await saysOf(run, { ...tests, ...tools, ...config }, { 'tools/skip.js': "'b';\n" }),
      lost,
      Object.keys(config)[0],
    );
});

test.run();
