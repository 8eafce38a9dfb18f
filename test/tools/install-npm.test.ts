import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertBlocked, assertPassed, assertUndecided } from '../support/assert.ts';
import {
  assertGated,
  freshClone,
  json,
  manifestOf,
  npxInstall,
  packedTarball,
  pushedRepo,
  pushInstall,
  runInstaller,
  stateOf,
  tarballsOf,
  worktreeOf,
} from '../support/install.ts';
import { TestRepo } from '../support/repo.ts';
import { tempFolder } from '../support/sandbox.ts';

process.env.npm_config_offline = 'true';

let shop: TestRepo;

test.before(() => {
  shop = pushedRepo({ 'package.json': json({ scripts: { test: 'test -f README.md', prepare: 'echo own step' } }) });
  assertPassed(npxInstall(shop));
  pushInstall(shop);
});

test("prepare passes with no dev dependencies and with no .git, but hides no failure of the project's own", () => {
  assertPassed(freshClone(shop).run('npm', ['ci', '--omit=dev']), 'own step');
  const image = freshClone(shop);
  image.write({ '.git': null, '.husky': null });
  assertPassed(image.run('npm', ['ci']), 'not armed');
  const prepare = manifestOf(shop).scripts.prepare.replace('echo own step', 'false');
  assert.is(image.run('sh', ['-c', prepare]).status, 1);
});

test('in a bare clone, one install serves every worktree', () => {
  const bare = freshClone(shop, '--bare', '--config', 'remote.origin.fetch=+refs/heads/*:refs/remotes/origin/*');
  assertPassed(worktreeOf(bare, 'main').run('npm', ['ci']));
  assertGated(worktreeOf(bare, '-b', 'other'));
});

test('where .npmrc turns scripts off, teammates are told to arm', () => {
  const repo = pushedRepo({ 'package.json': '{}', '.npmrc': 'ignore-scripts=true\n' });
  assertPassed(runInstaller(repo, ['--dry-run']), 'npm install && sh .husky/gates arm');
});

test("install-gates' own repository runs its own build, and gets no dependency", () => {
  const repo = pushedRepo({ '.gitignore': 'dist\n' });
  assertPassed(repo.run('tar', ['-xzf', packedTarball(), '--strip-components=1']));
  repo.land({});
  assertPassed(repo.run('node', ['bin/install-gates.js', '--test', 'true']));
  assert.is(repo.git('status', '--porcelain', 'package.json'), '');
  pushInstall(repo);
  assertGated(worktreeOf(repo, '-b', 'task'));
});

test('an upgrade replaces the packed copy, and needs an approval', () => {
  const newer = new TestRepo(tempFolder('newer'));
  assertPassed(newer.run('tar', ['-xzf', packedTarball(), '--strip-components=1']));
  newer.write({ 'package.json': json({ ...manifestOf(newer), version: '9.0.0' }) });
  const clone = freshClone(shop);
  clone.git('switch', '--create', 'upgrade');
  assertPassed(clone.run('node', [newer.path('bin/install-gates.js')]), 'Updated install-gates 9.0.0');
  assert.match(clone.git('gates', '--version'), /^9\.0\.0\+\w{8}$/);
  assert.is(tarballsOf(clone).length, 1);
  assert.not.equal(tarballsOf(clone), tarballsOf(shop));
  clone.commit({}, 'Upgrade the gates');
  assertBlocked(clone.push());
  clone.git('gates', 'plan', 'approve', '--from-diff', '--yes');
  assertPassed(clone.push());
});

test('a workspace root below the git root, with the installer run in one of its packages', () => {
  const repo = pushedRepo({
    'web app/package.json': json({ private: true, workspaces: ['packages/*'], scripts: { test: 'test -d packages' } }),
    'web app/packages/ui/package.json': json({ name: 'ui', version: '1.0.0' }),
  });
  assertPassed(npxInstall(repo, 'web app/packages/ui'), "cd 'web app' && npm install");
  assert.match(manifestOf(repo, 'web app/package.json').devDependencies['install-gates'], 'file:../.gates/');
  pushInstall(repo);
  const clone = freshClone(repo);
  assertPassed(clone.run('npm', ['ci'], { cwd: clone.path('web app') }));
  assertGated(clone);
});

test('with no package.json, the printed command arms a clone', () => {
  const repo = pushedRepo();
  const [, command] = /Teammates +(.+)/.exec(assertPassed(runInstaller(repo, ['--test', 'true'])).stdout);
  pushInstall(repo);
  const clone = freshClone(repo);
  assertPassed(clone.run('sh', ['-c', command]));
  assert.is(clone.git('status', '--porcelain'), '');
  assertGated(clone);
});

test('when the package manager fails, every file is put back', () => {
  const repo = pushedRepo({ 'package.json': json({ dependencies: { gone: 'file:gone.tgz' } }) });
  const before = stateOf(repo);
  assertUndecided(runInstaller(repo), 'npm install failed', 'gone.tgz');
  assert.equal(stateOf(repo), before);
});

test.run();
