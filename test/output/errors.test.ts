import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertPassed, assertUndecided } from '../support/assert.ts';
import { gatedRepo } from '../support/repo.ts';
import { tempFolder, writeFiles } from '../support/sandbox.ts';

const repo = gatedRepo();

test('a failed system call is explained, with what to do', () => {
  const result = repo.gates('verify', '--summary', 'README.md/summary.md');
  assertUndecided(result, /Could not create the folder .*README\.md/, 'in the way');
});

test('a crash names our functions, with their source files and lines', () => {
  const folder = tempFolder();
  writeFiles(folder, { 'crash.cjs': "require('node:child_process').spawnSync = null;" });
  const { status, stderr } = repo.gatesWith({ env: { NODE_OPTIONS: `--require ${folder}/crash.cjs` } }, 'verify');
  assert.is(status, 2);
  assert.match(stderr, 'failed unexpectedly');
  assert.match(stderr, /at [\w ]{5,} \(src\/[\w/-]+\.ts:\d+\)/);
});

test('GATES_DEBUG shows git calls, checks and the decision with their times, in hooks too', () => {
  repo.approve('- modify: src/tax.ts');
  repo.commit({ 'src/tax.ts': 'rounded' }, 'Round', '--no-verify');
  const push = (GATES_DEBUG, branch) =>
    assertPassed(repo.run('git', ['push', 'origin', `HEAD:${branch}`], { env: { GATES_DEBUG } }));
  const { stderr } = push('1', 'traced');
  assert.match(stderr, /^gates +\d+ ms {2}git for-each-ref .* → exit 0 \([\d.]+ ms\)$/m);
  assert.match(stderr, /^gates +\d+ ms {2}exit 0$/m);
  assert.not.match(push('0', 'quiet').stderr, /^gates +\d+ ms/m);
});

test.run();
