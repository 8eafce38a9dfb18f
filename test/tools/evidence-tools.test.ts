import { delimiter, join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertPassed } from '../support/assert.ts';
import { checkHead } from '../support/evidence.ts';
import { plainRepo } from '../support/repo.ts';
import { outerEnv, run, tempFolder } from '../support/sandbox.ts';

const tools = tempFolder('tools');
assertPassed(run('npm', ['install', '--prefix', tools, 'pnpm@10', 'yarn@1'], { env: outerEnv }));
process.env.PATH = [join(tools, 'node_modules/.bin'), process.env.PATH].join(delimiter);

const outcome = ({ exit, how, tail, reason }) => [`${exit} ${how}`, tail ?? reason?.why];
function assertOutcome(result, expected: string) {
  const [actual, why] = outcome(result);
  assert.is(actual, expected, why);
}

for (const manager of ['pnpm', 'yarn']) {
  test(`a pipe in a ${manager} script cannot hide a failure`, async () => {
    const repo = plainRepo({
      'package.json': JSON.stringify({ scripts: { bad: 'false | cat', good: 'test -d . | cat' } }),
    });
    assertOutcome(await checkHead(repo, `${manager} run good`), '0 ran');
    assertOutcome(await checkHead(repo, `${manager} run bad`), '1 ran');
  });
}

test('a pipe in a make recipe cannot either, in a sub-make or under a SHELL of its own', async () => {
  const repo = plainRepo({
    Makefile: 'good:\n\ttrue | cat\n\t"$$SHELL" -c true\nbad:\n\tfalse | cat\nsub:\n\t$(MAKE) -f own.mk\n',
    'own.mk': 'SHELL := /bin/sh\nbad:\n\tfalse | cat\n',
  });
  assertOutcome(await checkHead(repo, 'make good'), '0 ran');
  assertOutcome(await checkHead(repo, 'make bad'), '2 ran');
  assertOutcome(await checkHead(repo, 'make sub'), '2 ran');
});

for (const [manager, version, workspaceFile] of [
  ['npm', '*', {}],
  ['yarn', '*', {}],
  ['pnpm', 'workspace:*', { 'pnpm-workspace.yaml': 'packages: [packages/*]\n' }],
] as const) {
  test(`in a ${manager} workspace the copy loads the committed code, not the working tree's`, async () => {
    const manifest = (fields: object) => JSON.stringify({ version: '1.0.0', private: true, ...fields });
    const repo = plainRepo({
      ...workspaceFile,
      '.gitignore': 'node_modules\n',
      'package.json': manifest({ name: 'shop', workspaces: ['packages/*'] }),
      'packages/lib/package.json': manifest({ name: 'shop-lib', bin: { 'shop-lib': 'index.js' } }),
      'packages/lib/index.js': '#!/usr/bin/env node\nprocess.exitCode = 7;\n',
      'packages/app/package.json': manifest({
        name: 'shop-app',
        dependencies: { 'shop-lib': version },
        scripts: { required: 'node -e "require(\'shop-lib\')"', launched: 'shop-lib' },
      }),
    });
    assertPassed(repo.run(manager, ['install', '--offline']));
    repo.commit({});
    repo.write({ 'packages/lib/index.js': '#!/usr/bin/env node\n' });
    for (const script of ['required', 'launched']) {
      assertOutcome(await checkHead(repo, `cd packages/app; ${manager} run ${script}`), '7 copy');
    }
    repo.commit({});
    repo.write({ 'packages/lib/index.js': 'process.exitCode = 7;\n' });
    assertOutcome(await checkHead(repo, `cd packages/app; ${manager} run required`), '0 copy');
  });
}

test("npm ci as the setup leaves the user's modules alone", async () => {
  const repo = plainRepo({ '.gitignore': 'node_modules\n', 'package.json': '{"name":"shop"}' });
  assertPassed(repo.run('npm', ['install', '--offline']));
  repo.commit({ 'node_modules/mine/index.js': '' });
  const isolate = { setup: 'npm ci --offline' };
  assertOutcome(await checkHead(repo, 'test ! -e node_modules/mine', { inCopy: true, isolate }), '0 copy');
  assert.ok(repo.has('node_modules/mine/index.js'));
});

test('the copy has the content of Git LFS files', async () => {
  const repo = plainRepo();
  repo.git('lfs', 'install', '--local');
  repo.git('lfs', 'track', '*.bin');
  repo.commit({ 'model.bin': 'weights' });
  assertOutcome(await checkHead(repo, 'grep weights model.bin', { inCopy: true }), '0 copy');
});

test.run();
