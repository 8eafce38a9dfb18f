import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertBlocked, assertPassed } from '../support/assert.ts';
import {
  assertGated,
  freshClone,
  manifestOf,
  npxInstall,
  pushedRepo,
  pushInstall,
  stateOf,
  tarballsOf,
  worktreeOf,
} from '../support/install.ts';
import type { TestRepo } from '../support/repo.ts';

process.env.npm_config_offline = 'true';

const MANIFEST = '{\n\t"name": "shop",\n\t"scripts": { "test": "test -f README.md", "prepare": "echo own step" }\n}\n';
let shop: TestRepo;
let beforeInstall: ReturnType<typeof stateOf>;

test.before(() => {
  shop = pushedRepo({ 'package.json': MANIFEST });
  beforeInstall = stateOf(shop);
  assertPassed(npxInstall(shop), 'Installed', /Teammates +npm install/);
  pushInstall(shop);
});

test('from the packed tarball: commits carry evidence, and only planned work is pushed', () => {
  assert.equal(manifestOf(shop).devDependencies, { 'install-gates': `file:.gates/${tarballsOf(shop)}` });
  assert.not.match(shop.git('ls-files'), 'node_modules');
  const task = worktreeOf(shop, '-b', 'task');
  task.write({ 'plans/board.md': '## Files to change\n- modify: src/board.ts\n' });
  task.git('gates', 'plan', 'approve', '--yes');
  task.commit({ 'src/board.ts': 'wider', 'src/tax.ts': 'rounded' });
  assert.match(task.git('log', '-1'), /Gate-Evidence: test exit=0 .*cmd="npm test"/);
  assertBlocked(task.push(), 'scope/unplanned', 'src/tax.ts');
  task.commit({ 'src/tax.ts': 'tax\n' });
  assertPassed(task.push());
});

test('a second run changes nothing, from the tarball or from the installed copy', () => {
  assertPassed(npxInstall(shop), 'no file needs a change');
  assertPassed(shop.run('node_modules/.bin/install-gates', []), 'no file needs a change');
  assert.is(shop.git('status', '--porcelain'), '');
});

test("a teammate's npm ci arms the hooks; they outlast git clean", () => {
  const clone = freshClone(shop);
  assertPassed(clone.run('npm', ['ci']), 'own step', 'The gates are on');
  assert.is(clone.git('status', '--porcelain'), '');
  assertGated(clone);
  clone.git('clean', '-fdX');
  assertGated(clone);
});

test('an uninstall restores package.json to the byte, and leaves no Node file that was not there', () => {
  assertPassed(shop.tryGit('gates', 'uninstall'));
  assert.equal(stateOf(shop).files, beforeInstall.files);
});

test.run();
