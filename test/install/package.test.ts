import { readdirSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertBlocked, assertPassed, assertUndecided } from '../support/assert.ts';
import {
  assertGated,
  freshClone,
  json,
  packedTarball,
  pushedRepo,
  pushInstall,
  runInstaller,
  stateOf,
  worktreeOf,
} from '../support/install.ts';
import { TestRepo } from '../support/repo.ts';
import { tempFolder } from '../support/sandbox.ts';

process.env.npm_config_offline = 'true';

const npx = (repo: TestRepo, folder = '.') =>
  repo.run('npx', ['--yes', `--package=${packedTarball()}`, 'install-gates'], { cwd: repo.path(folder) });
const manifestOf = (repo: TestRepo, path = 'package.json') => JSON.parse(repo.read(path));
const tarballsOf = (repo: TestRepo) => readdirSync(repo.path('.gates')).filter((name) => name.endsWith('.tgz'));

const MANIFEST = '{\n\t"name": "shop",\n\t"scripts": { "test": "test -f README.md", "prepare": "echo own step" }\n}\n';
let shop: TestRepo;
let beforeInstall: ReturnType<typeof stateOf>;

test.before(() => {
  shop = pushedRepo({ 'package.json': MANIFEST });
  beforeInstall = stateOf(shop);
  assertPassed(npx(shop), 'Installed', /Teammates +npm install/);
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
  assertPassed(npx(shop), 'no file needs a change');
  assertPassed(shop.run('node_modules/.bin/install-gates', []), 'no file needs a change');
  assert.is(shop.git('status', '--porcelain'), '');
});

test("a teammate's npm ci arms the hooks; after git clean they block", () => {
  const clone = freshClone(shop);
  assertPassed(clone.run('npm', ['ci']), 'own step', 'The gates are on');
  assert.is(clone.git('status', '--porcelain'), '');
  assertGated(clone);
  clone.git('clean', '-fdX');
  assertBlocked(clone.tryCommit({ 'a.txt': '' }), 'npm install');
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
  assert.not(repo.has('.git/gates/wiring-1/package'));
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
  assert.is(clone.git('gates', '--version'), '9.0.0');
  assert.is(tarballsOf(clone).length, 1);
  assert.not.equal(tarballsOf(clone), tarballsOf(shop));
  clone.commit({}, 'Upgrade the gates');
  assertBlocked(clone.push());
  clone.git('gates', 'plan', 'approve', '--from-diff', '--yes');
  assertPassed(clone.push());
});

test('an uninstall restores package.json to the byte, and leaves no Node file that was not there', () => {
  assertPassed(shop.tryGit('gates', 'uninstall'));
  assert.equal(stateOf(shop).files, beforeInstall.files);
});

test('a workspace root below the git root, with the installer run in one of its packages', () => {
  const repo = pushedRepo({
    'web app/package.json': json({ private: true, workspaces: ['packages/*'], scripts: { test: 'test -d packages' } }),
    'web app/packages/ui/package.json': json({ name: 'ui', version: '1.0.0' }),
  });
  assertPassed(npx(repo, 'web app/packages/ui'), "cd 'web app' && npm install");
  assert.match(manifestOf(repo, 'web app/package.json').devDependencies['install-gates'], 'file:../.gates/');
  pushInstall(repo);
  const clone = freshClone(repo);
  assertPassed(clone.run('npm', ['ci'], { cwd: clone.path('web app') }));
  assertGated(clone);
});

test('with no package.json, the printed command arms a clone', () => {
  const repo = pushedRepo();
  const [, command] = /Teammates +(.+?) +\(once/.exec(assertPassed(runInstaller(repo, ['--test', 'true'])).stdout);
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
