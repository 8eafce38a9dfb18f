import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { commandEnvironment } from '../../src/lib/environment.ts';
import { nodeTests } from '../reports/support.ts';
import { assertBlocked, assertPassed } from '../support/assert.ts';
import { repoWithCheck } from '../support/evidence.ts';
import { gatedRepo, STARTING_FILES } from '../support/repo.ts';
import { tempFolder } from '../support/sandbox.ts';

function suiteRepo(tests: string, ignored = '') {
  const files = { ...STARTING_FILES, 'a.test.js': nodeTests(tests), '.gitignore': `plans/\n${ignored}` };
  // Without a file name Node 20 also searches .git, where a link leads to this checkout and its tests.
  const repo = gatedRepo({ config: { checks: { test: { run: 'node --test a.test.js' } } }, files });
  repo.approve('- modify: src/tax.ts');
  return repo;
}

const pushWith = (repo, NODE_OPTIONS: string) => repo.run('git', ['push', 'origin', 'HEAD'], { env: { NODE_OPTIONS } });

test('a variable may make a failing test pass, but not leave it out', () => {
  const repo = suiteRepo(`test('adds', () => {});
test('collects', { skip: process.title === 'quick' }, () => gc());`);
  repo.commit({ 'src/tax.ts': 'other' });
  assertBlocked(repo.push(), 'evidence/failed');
  assertBlocked(pushWith(repo, '--title=quick'), 'NODE_OPTIONS only leaves the failing tests out');
  assertPassed(pushWith(repo, '--expose-gc'));
});

test('a variable that leaves a test out from the first commit on is compared with the base without it', () => {
  const repo = suiteRepo(`test('adds', () => {}); if (process.title !== 'quick') test('rounds', () => {});`);
  assertPassed(repo.gates('check'));
  repo.commit({ 'src/tax.ts': 'other' }, 'Change', '--no-verify');
  assertBlocked(pushWith(repo, '--title=quick'), 'tests/disabled');
  assertPassed(pushWith(repo, '--expose-gc'));
});

test('a push tests without a variable, until it is seen to leave nothing out', () => {
  const count = "require('fs').appendFileSync(process.env.RUNS, process.title === 'quick' ? 'q' : 'p');";
  const repo = suiteRepo(`${count} test('adds', () => {});
if (process.title !== 'quick') test('taxes', () => { if (require('fs').readFileSync('src/tax.ts', 'utf8') === 'broken') throw 1; });`);
  const RUNS = join(tempFolder('runs'), 'log');
  const runsOf = (content: string, NODE_OPTIONS: string) => {
    writeFileSync(RUNS, '');
    repo.commit({ 'src/tax.ts': content }, 'Change', '--no-verify');
    const result = repo.run('git', ['push', 'origin', 'HEAD'], { env: { NODE_OPTIONS, RUNS } });
    return { result, runs: readFileSync(RUNS, 'utf8') };
  };
  const [first, second] = ['one', 'two'].map((content) => runsOf(content, '--no-warnings'));
  assertPassed(second.result);
  assert.equal([first.runs, second.runs], ['pp', 'p']);
  assert.is(runsOf('three', '--title=quick').runs, 'qp');
  assertBlocked(runsOf('broken', '--title=quick').result, 'NODE_OPTIONS only leaves the failing tests out');
});

test("make's flags from the environment cannot keep a recipe from running or failing", () => {
  const kept = (MAKEFLAGS: string) => commandEnvironment('.', { MAKEFLAGS, GNUMAKEFLAGS: '-n' });
  for (const flags of ['-n', 'n', '-sn', '--dry', '-t', '-i', '-nj4']) assert.is(kept(flags).MAKEFLAGS, '', flags);
  assert.is(kept('-n -j 4 --jobs=2 CC=my\\ cc').MAKEFLAGS, '-j 4 --jobs=2 CC=my\\ cc');
  assert.not('GNUMAKEFLAGS' in kept(''));
});

test("only Go's names show that a variable has mended a package", () => {
  const go = `case $NODE_OPTIONS in
  *title=skips*) printf 'ok  \\tshop\\t0.1s\\n' ;;
  *title=names*) printf '=== RUN   TestTax\\n--- PASS: TestTax (0.00s)\\nok  \\tshop\\t0.1s\\n' ;;
  *) printf -- '--- FAIL: TestTax (0.00s)\\nFAIL\\tshop\\t0.1s\\n'; exit 1 ;;
esac`;
  const repo = gatedRepo({ config: { checks: { test: { run: 'sh go' } } }, files: { ...STARTING_FILES, go } });
  repo.approve('- modify: src/tax.ts');
  repo.commit({ 'src/tax.ts': 'other' });
  assertBlocked(pushWith(repo, '--title=skips'), 'only leaves the failing tests out', 'add -v');
  assertPassed(pushWith(repo, '--title=names'));
});

test('a test that skips itself without an ignored file does so on the base too', () => {
  const skip = "!require('fs').existsSync('.env')";
  const repo = suiteRepo(`test('adds', () => {}); test('connects', { skip: ${skip} }, () => {});`, '.env\n');
  repo.commit({ '.env': 'DB=1', 'src/tax.ts': 'other' });
  assertPassed(repo.push());
});

test('a folder that is a repository of its own must be a submodule', () => {
  const repo = repoWithCheck('test -f src/lib/rate.ts');
  repo.approve('- add: src/lib\n- add: .gitmodules');
  repo.write({ 'src/lib/rate.ts': 'rate' });
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'Start']]) repo.git('-C', 'src/lib', ...args);
  repo.commit({});
  assertBlocked(repo.push(), 'a clone gets none of the files');
  repo.commit({ '.gitmodules': '[submodule "lib"]\n\tpath = src/lib\n\turl = ../lib.git\n' });
  assertPassed(repo.push());
});

test.run();
