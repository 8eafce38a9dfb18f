import { readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { commandEnvironment } from '../../src/lib/environment.ts';
import { nodeTests } from '../reports/support.ts';
import { assertBlocked, assertPassed } from '../support/assert.ts';
import { repoWithCheck } from '../support/evidence.ts';
import { testWith } from '../support/platform.ts';
import { gatedRepo, STARTING_FILES } from '../support/repo.ts';
import { tempFolder } from '../support/sandbox.ts';

function suiteRepo(tests: string, ignored = '', env: string[] = []) {
  const files = { ...STARTING_FILES, 'a.test.js': nodeTests(tests), '.gitignore': `plans/\n${ignored}` };
  // Without a file name Node 20 also searches .git, where a link leads to this checkout and its tests.
  const repo = gatedRepo({ config: { checks: { test: { run: 'node --test a.test.js', env } } }, files });
  repo.approve('- modify: src/tax.ts');
  return repo;
}

const pushWith = (repo, NODE_OPTIONS: string) => repo.run('git', ['push', 'origin', 'HEAD'], { env: { NODE_OPTIONS } });

test('a pass that needs a variable counts only if the config names that variable', () => {
  for (const env of [[], ['NODE_OPTIONS']]) {
    const repo = suiteRepo("test('collects', () => gc());", '', env);
    repo.commit({ 'src/tax.ts': 'other' });
    assertBlocked(repo.push(), 'evidence/failed');
    const result = pushWith(repo, '--expose-gc');
    if (env.length > 0) assertPassed(result);
    else assertBlocked(result, 'test passes only with NODE_OPTIONS set');
  }
});

test("rustc's options for the machine are kept, but a push must pass without its others", () => {
  const repo = suiteRepo("test('needs flags', () => { if (!process.env.RUSTFLAGS) throw new Error(); });");
  repo.commit({ 'src/tax.ts': 'other' });
  const push = (RUSTFLAGS: string) => repo.run('git', ['push', 'origin', 'HEAD'], { env: { RUSTFLAGS } });
  assertBlocked(push('-C debug-assertions=off'), 'test passes only with RUSTFLAGS set');
  // Cargo's encoded flags are joined by this character.
  assertBlocked(push('-Ctarget-cpu=native\x1f-O'), 'test passes only with RUSTFLAGS set');
  assertPassed(push('-D warnings -C target-cpu=native'));
});

test('a variable that leaves a test out from the first commit on is compared with the base without it', () => {
  const repo = suiteRepo(`test('adds', () => {}); if (process.title !== 'quick') test('rounds', () => {});`);
  assertPassed(repo.gates('check'));
  repo.commit({ 'src/tax.ts': 'other' }, 'Change', '--no-verify');
  assertBlocked(pushWith(repo, '--title=quick'), 'tests/disabled');
  assertPassed(pushWith(repo, '--expose-gc'));
});

test('each push also tests without a variable, unless it only fits the run to the machine', () => {
  const script = `const fs = require('fs');
fs.appendFileSync(process.env.RUNS, process.title === 'quick' ? 'q' : 'p');
if (process.title !== 'quick' && fs.readFileSync('src/tax.ts', 'utf8') === 'broken') process.exitCode = 3;`;
  const files = { ...STARTING_FILES, 'plain.js': script };
  const repo = gatedRepo({ config: { checks: { test: { run: 'node plain.js' } } }, files });
  repo.approve('- modify: src/tax.ts');
  const RUNS = join(tempFolder('runs'), 'log');
  const push = (content: string, NODE_OPTIONS: string) => {
    writeFileSync(RUNS, '');
    repo.commit({ 'src/tax.ts': content }, 'Change', '--no-verify');
    return repo.run('git', ['push', 'origin', 'HEAD'], { env: { NODE_OPTIONS, RUNS } });
  };
  assertPassed(push('one', '--max-old-space-size=4096 --use-openssl-ca'));
  assert.is(readFileSync(RUNS, 'utf8'), 'p');
  assertPassed(push('two', '--use-openssl-ca --title=quick'));
  assert.is(readFileSync(RUNS, 'utf8'), 'qp');
  assertBlocked(push('broken', '--use-openssl-ca --title=quick'), 'test passes only with NODE_OPTIONS set');
});

test('a variable that hides warnings, or the whole runner, does not make up for a failure', () => {
  const warns = "test('is quiet', () => { if (!process.noDeprecation) throw 1; });";
  const hidden = suiteRepo(warns);
  hidden.commit({ 'src/tax.ts': 'other' });
  assertBlocked(pushWith(hidden, '--no-deprecation'), 'test passes only with NODE_OPTIONS set');

  const run = 'case $NODE_OPTIONS in *title=quick*) ;; *) node --test a.test.js ;; esac';
  const repo = gatedRepo({
    config: { checks: { unit: { run } } },
    files: { ...STARTING_FILES, 'a.test.js': nodeTests(warns) },
  });
  repo.approve('- modify: src/tax.ts');
  repo.commit({ 'src/tax.ts': 'other' });
  assertBlocked(pushWith(repo, '--title=quick'), 'unit passes only with NODE_OPTIONS set');
});

test("a push never switches npm's scripts back on, nor reuses a pass that skipped them", () => {
  const repo = repoWithCheck('test "$npm_config_ignore_scripts" = true');
  repo.approve('- modify: src/tax.ts');
  repo.commit({ 'src/tax.ts': 'other' }, 'Change', '--no-verify');
  assertPassed(repo.run('git', ['push', 'origin', 'HEAD:one'], { env: { npm_config_ignore_scripts: 'true' } }));
  assertBlocked(repo.push('HEAD:two'), 'evidence/failed');
});

test("make's flags from the environment cannot keep a recipe from running or failing", () => {
  const kept = (MAKEFLAGS: string) => commandEnvironment('.', { MAKEFLAGS, GNUMAKEFLAGS: '-n' });
  for (const flags of ['-n', 'n', '-sn', '--dry', '-t', '-i', '-nj4']) assert.is(kept(flags).MAKEFLAGS, '', flags);
  assert.is(kept('-n -j 4 --jobs=2 CC=my\\ cc').MAKEFLAGS, '-j 4 --jobs=2 CC=my\\ cc');
  assert.not('GNUMAKEFLAGS' in kept(''));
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

testWith('posix')('a link to a file of this checkout must be relative', () => {
  const repo = repoWithCheck('test -f src/rate.ts');
  repo.approve('- add: src/rate.ts');
  symlinkSync(repo.path('src/tax.ts'), repo.path('src/rate.ts'));
  repo.commit({});
  assertBlocked(repo.push(), 'by an absolute path');
  rmSync(repo.path('src/rate.ts'));
  symlinkSync('tax.ts', repo.path('src/rate.ts'));
  repo.commit({});
  assertPassed(repo.push());
});

test.run();
