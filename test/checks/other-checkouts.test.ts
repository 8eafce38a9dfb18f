import { mkdirSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { checkHead } from '../support/evidence.ts';
import { plainRepo, TestRepo } from '../support/repo.ts';
import { tempFolder } from '../support/sandbox.ts';

const PRINT_LIB = "node -p \"require('lib') + require('dep')\"; false";

function link(target: string, path: string) {
  mkdirSync(dirname(path), { recursive: true });
  symlinkSync(target, path);
}

/** An installed workspace, and a second checkout with no install, in which `lib` differs. */
function twoCheckouts(where: 'nested' | 'beside' | 'clone') {
  const main = plainRepo({
    '.gitignore': 'node_modules\n.trees\n',
    '.gates/config.json': '{}',
    'package.json': '{}',
    'package-lock.json': '1',
    'packages/lib/package.json': '{}',
    'packages/lib/index.js': 'module.exports = "main"',
  });
  main.write({ 'node_modules/dep/index.js': 'module.exports = "+dep"' });
  link('../packages/lib', main.path('node_modules/lib'));
  const other = new TestRepo(where === 'nested' ? main.path('.trees/task') : join(tempFolder('other'), 'task'));
  main.git(...(where === 'clone' ? ['clone', '.'] : ['worktree', 'add']), other.root);
  other.commit({ 'packages/lib/index.js': 'module.exports = "task"' });
  return { main, other };
}

async function withVariables(variables: object, job: () => Promise<void>) {
  Object.assign(process.env, variables);
  await job().finally(() => {
    for (const name of Object.keys(variables)) delete process.env[name];
  });
}

const assertLoadsOwnCode = async (repo) => assert.is((await checkHead(repo, PRINT_LIB)).tail, 'task+dep');

test("a nested worktree loads its own workspace packages, not the main one's", async () => {
  await assertLoadsOwnCode(twoCheckouts('nested').other);
});

for (const where of ['beside', 'clone'] as const) {
  test(`so does a checkout (${where}) whose node_modules is a link to the main one's`, async () => {
    const { main, other } = twoCheckouts(where);
    link(main.path('node_modules'), other.path('node_modules'));
    await assertLoadsOwnCode(other);
  });
}

test('so does one with a package linked from the main one, as npm link does', async () => {
  const { main, other } = twoCheckouts('beside');
  const global = join(tempFolder('global'), 'node_modules/lib');
  link(main.path('packages/lib'), global);
  link(global, other.path('node_modules/lib'));
  other.write({ 'node_modules/dep/index.js': 'module.exports = "+dep"' });
  await assertLoadsOwnCode(other);
});

for (const path of ['node_modules', 'packages']) {
  test(`so does one with the main one's ${path} on NODE_PATH`, async () => {
    const { main, other } = twoCheckouts('beside');
    if (path === 'packages') other.write({ 'node_modules/dep/index.js': 'module.exports = "+dep"' });
    await withVariables({ NODE_PATH: main.path(path) }, () => assertLoadsOwnCode(other));
  });
}

test('a nested worktree with an install of its own does not find a package that only the main one has', async () => {
  const { other } = twoCheckouts('nested');
  link('../packages/lib', other.path('node_modules/lib'));
  assert.match((await checkHead(other, PRINT_LIB)).tail, "Cannot find module 'dep'");
  other.write({ 'node_modules/dep/index.js': '' });
  assert.is((await checkHead(other, 'true')).how, 'ran');
});

test('plain inherited packages are used in place, until the lock files differ', async () => {
  const { main, other } = twoCheckouts('nested');
  main.run('rm', ['node_modules/lib']);
  assert.is((await checkHead(other, 'node -r dep -e 0')).how, 'ran');
  other.commit({ 'package-lock.json': '2' });
  assert.match(
    (await checkHead(other, 'node -r dep -e 0')).reason.why,
    `${main.root}, where package-lock.json differs`,
  );
});

test("a build folder that is a link to the main worktree's earns no pass", async () => {
  const { main, other } = twoCheckouts('beside');
  main.write({ 'dist/out': 'main', '.git/info/exclude': 'dist' });
  link(main.path('dist'), other.path('dist'));
  assert.is((await checkHead(other, 'grep main dist/out')).state, 'unproven');
  assert.is(
    (await checkHead(other, 'mkdir dist; cp packages/lib/index.js dist/out; grep task dist/out')).state,
    'passed',
  );
  assert.is(main.read('dist/out'), 'main');
});

test('the copy of a repository inside another has the packages that it finds there', async () => {
  const outer = plainRepo({ 'node_modules/dep/index.js': '' });
  outer.git('init', 'inner');
  const inner = new TestRepo(outer.path('inner'));
  inner.commit({ 'package.json': '{}' });
  assert.is((await checkHead(inner, 'node -r dep -e 0', { inCopy: true })).state, 'passed');
});

test('variables that point into another worktree point into the tested one', async () => {
  const { main, other } = twoCheckouts('beside');
  await withVariables({ PYTHONPATH: main.path('packages'), LIB_DIR: main.path('packages/lib') }, async () => {
    const { tail } = await checkHead(other, 'echo $(echo $PYTHONPATH | cut -d: -f1) $LIB_DIR; false');
    assert.is(tail, `${other.path('packages')} ${other.path('packages/lib')}`);
  });
});

test.run();
