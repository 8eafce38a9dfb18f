// The README's install command, word for word, and npx with a git URL under each npm that users have.
import { cpSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { onGithub } from '../ci/forges.ts';
import { assertPassed, assertUndecided } from '../support/assert.ts';
import {
  assertGated,
  freshClone,
  json,
  manifestOf,
  pushedRepo,
  pushInstall,
  runInstaller,
  tarballsOf,
} from '../support/install.ts';
import { reachRegistry, useTools } from '../support/registry.ts';
import { plainRepo, TestRepo } from '../support/repo.ts';
import { projectRoot, type RunOptions, run, tempFolder } from '../support/sandbox.ts';

reachRegistry();

const SHOP = { name: 'shop', scripts: { test: 'test -f README.md' } };
const README_COMMAND = /^node \S+install\.js/m.exec(readFileSync(join(projectRoot, 'README.md'), 'utf8'))?.[0] ?? '';

function useNpm(major: number) {
  useTools(`npm@${major}`, ...(major >= 12 ? [`node-${process.platform}-${process.arch}@24`] : []));
  assert.match(run('npm', ['--version'], { cwd: tempFolder() }).stdout, new RegExp(`^${major}\\.`));
}

/** This checkout as it is now, committed and not built. Its build only copies our dist/. */
function sourceUrl() {
  const source = plainRepo();
  const listing = ['-c', 'safe.directory=*', 'ls-files', '-z', '--cached', '--others', '--exclude-standard'];
  const paths = assertPassed(run('git', listing, { cwd: projectRoot })).stdout.split('\0');
  for (const path of paths.filter((file) => file && existsSync(join(projectRoot, file)))) {
    if (!/^(test|docs|bench)\//.test(path)) cpSync(join(projectRoot, path), source.path(path));
  }
  const { devDependencies, ...manifest } = manifestOf(source);
  const scripts = { prepare: `cp -R '${projectRoot}/dist' .` };
  source.write({ 'package.json': json({ ...manifest, scripts }), 'package-lock.json': null });
  source.commit({}, 'Source');
  return `git+file://${source.root}`;
}

const installByReadme = (repo: TestRepo, flags = '', options?: RunOptions) =>
  repo.run('sh', ['-c', `${README_COMMAND.replace('/path/to/install-gates', projectRoot)} ${flags}`], options);

const installByNpx = (repo: TestRepo, url: string, flags = '', options?: RunOptions) =>
  repo.run('sh', ['-c', `npx --yes --allow-git=root --ignore-scripts=false ${url} ${flags}`], options);

function jobFor(repo: TestRepo) {
  const project = new TestRepo(repo.git('remote', 'get-url', 'origin'));
  return onGithub({ project, source: project, target: 'main', branch: repo.git('branch', '--show-current') });
}

function assertTeammateIsGated(repo: TestRepo) {
  assert.equal(manifestOf(repo).devDependencies, { 'install-gates': `file:.gates/${tarballsOf(repo)}` });
  const clone = freshClone(repo);
  assertPassed(clone.run('npm', ['ci']));
  assertGated(clone);
}

for (const major of [10, 11, 12]) {
  test(`npm ${major}, with CRLF checkouts: the install, the CI job and a teammate's npm ci work`, () => {
    useNpm(major);
    const repo = pushedRepo({ 'package.json': json(SHOP) });
    repo.git('switch', '--create', 'adopt');
    const env = { GIT_CONFIG_COUNT: '1', GIT_CONFIG_KEY_0: 'core.autocrlf', GIT_CONFIG_VALUE_0: 'true' };
    assertPassed(installByNpx(repo, sourceUrl(), '--ci github', { env }), 'Installed');
    assert.not.match(repo.read('node_modules/install-gates/bin/dispatch.sh'), '\r');
    pushInstall(repo);
    assertPassed(jobFor(repo), 'APPROVE');
    repo.git('push', '--no-verify', 'origin', 'HEAD:main');
    assertTeammateIsGated(repo);
  });
}

test('with no package.json and install scripts off, the printed command turns the hooks on for a teammate', () => {
  useNpm(12);
  const repo = pushedRepo();
  const env = { npm_config_ignore_scripts: 'true' };
  const { stdout } = assertPassed(installByReadme(repo, '--test true', { env }));
  pushInstall(repo);
  const clone = freshClone(repo);
  assertPassed(clone.run('sh', ['-c', /Teammates +(.*)/.exec(stdout)?.[1] ?? 'false'], { env }));
  assertGated(clone);
});

test("npx's flag for our build does not turn the project's own install scripts on", () => {
  useNpm(11);
  const repo = pushedRepo({ 'package.json': json({ scripts: { ...SHOP.scripts, preinstall: 'touch ran' } }) });
  assertPassed(installByNpx(repo, sourceUrl(), '', { env: { npm_config_ignore_scripts: 'true' } }), 'Installed');
  assert.not(repo.has('ran'));
});

test('the command shows its progress, and installs in a workspace of pnpm 12 that npm cannot read', () => {
  useTools('pnpm@12');
  const twin = json({ name: 'twin' });
  const repo = pushedRepo({ '.gitignore': 'node_modules\n', 'pnpm-workspace.yaml': 'packages: [packages/a]\n' });
  assertPassed(repo.run('pnpm', ['init']));
  const manifest = { ...manifestOf(repo), scripts: SHOP.scripts, workspaces: ['packages/*'] };
  repo.land({ 'package.json': json(manifest), 'packages/a/package.json': twin, 'packages/b/package.json': twin });
  assertPassed(installByReadme(repo, '', { env: { NODE_ENV: 'production' } }), '[2/3] Building', 'Installed');
  pushInstall(repo);
  assertGated(repo);
});

test('--from with a URL commits a packed copy', () => {
  useNpm(12);
  const repo = pushedRepo({ 'package.json': json(SHOP) });
  assertPassed(runInstaller(repo, ['--from', sourceUrl()]));
  pushInstall(repo);
  assertTeammateIsGated(repo);
});

test('a URL that leads nowhere is refused, with nothing written', () => {
  const repo = plainRepo();
  assertUndecided(runInstaller(repo, ['--from', `git+file://${tempFolder()}/gone`]), 'npm could not get');
  assert.is(repo.git('status', '--porcelain'), '');
});

test.run();
