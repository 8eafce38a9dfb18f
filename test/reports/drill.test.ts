import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { openRepo } from '../../src/git/repo.ts';
import { drillTests } from '../../src/install/doctor/drill-tests.ts';
import { assertBlocked } from '../support/assert.ts';
import { configWith, repoWithCheck } from '../support/evidence.ts';
import { plainRepo } from '../support/repo.ts';
import { nodeTests } from './support.ts';

const FILES = {
  'a.test.js': nodeTests("test('adds', () => {});"),
  'plain.test.js': "require('assert').ok(true);\nprocess.exit(0);\n",
  'run.js': "require('child_process').spawnSync(process.execPath, ['plain.test.js'], { env: {} });",
};

async function drill(run: string) {
  const [result] = await drillTests(openRepo(plainRepo(FILES).root), configWith({ checks: { test: { run } } }), true);
  return result;
}

test('the drill breaks a test in a copy, and sees the check fail', async () => {
  assert.ok((await drill('node --test a.test.js')).held);
  assert.ok((await drill('node plain.test.js')).held);
});

test('the drill leaves alone a document that the report names', async () => {
  const cases = ['README.md', 'plain.test.js'].map((file) => `<testcase name="runs" file="${file}"/>`);
  const files = { ...FILES, 'README.md': '# Use\n', 'cases.txt': `<testsuite>${cases.join('')}</testsuite>` };
  const repo = plainRepo({ ...files, '.gitignore': 'junit.xml\n' });
  const check = { run: 'cp cases.txt junit.xml && node plain.test.js', report: 'junit.xml' };
  const [result] = await drillTests(openRepo(repo.root), configWith({ checks: { test: check } }), true);
  assert.equal([result.held, result.output], [true, 'It passed with a failure added to plain.test.js']);
});

test('a check that fails as it is proves nothing', async () => {
  const { held, output } = await drill('exit 1');
  assert.not(held);
  assert.match(output, 'With no test broken');
});

test('doctor --drill finds a wrapper that loses the exit code', () => {
  const result = repoWithCheck('node run.js', {}, FILES).gates('doctor', '--drill');
  assertBlocked(result, 'install/drill', /It passed with a failure added to .*plain\.test\.js/);
});

test('a linter that refuses the added code shows nothing about the tests', async () => {
  const result = await drill('if grep -q drill plain.test.js; then exit 1; fi; node run.js');
  assert.ok(result.isPartial);
  assert.not((await drill('node plain.test.js')).isPartial);
});

test('in a language that it cannot make fail, the drill claims only the compile error, with no tick', () => {
  const files = { 'tax_test.zig': '// fine\n' };
  const { stdout } = repoWithCheck('node --check < tax_test.zig', {}, files).gates('doctor', '--drill');
  assert.match(stdout, /^[^✔] Drill, check test: it catches a compile or lint error/m);
  assert.not.match(stdout, 'does not pass with a broken test');
});

test.run();
