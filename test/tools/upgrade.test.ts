// A repository that a released version installed is upgraded, and a teammate gets the new code with `npm install`.
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertPassed } from '../support/assert.ts';
import {
  assertGated,
  freshClone,
  json,
  manifestOf,
  npxInstall,
  packedTarball,
  pushedRepo,
  pushInstall,
} from '../support/install.ts';
import { cache, reachRegistry, useTools } from '../support/registry.ts';
import { TestRepo } from '../support/repo.ts';
import { projectRoot, run, tempFolder } from '../support/sandbox.ts';

reachRegistry();

const RELEASES = ['0f0c415', '47dad20'];
const SHOP = { name: 'shop', version: '1.0.0', scripts: { test: 'test -f README.md' } };
const BUNDLE = 'dist/cli/main.cjs';

/** Builds a release from this repository's history, once for all runs. */
function tarballOf(commit: string) {
  const kept = join(cache, 'releases', `${commit}.tgz`);
  if (existsSync(kept)) return kept;
  const source = new TestRepo(tempFolder('release'));
  const archive = join(tempFolder(), 'source.tar');
  assertPassed(run('git', ['-c', 'safe.directory=*', 'archive', '-o', archive, commit], { cwd: projectRoot }));
  assertPassed(source.run('sh', ['-c', `tar -xf '${archive}' && npm ci --ignore-scripts && npm pack`]));
  mkdirSync(join(cache, 'releases'), { recursive: true });
  cpSync(source.path(readdirSync(source.root).find((name) => name.endsWith('.tgz'))), kept);
  return kept;
}

const installFrom = (repo: TestRepo, tarball: string) =>
  assertPassed(repo.run('npx', ['--yes', `--package=${tarball}`, 'install-gates', '--yes']));

function teammateOf(repo: TestRepo) {
  const teammate = freshClone(repo);
  assertPassed(teammate.run('npm', ['ci']));
  assertGated(teammate);
  return teammate;
}

function pullAndInstall(teammate: TestRepo) {
  teammate.git('pull');
  assertPassed(teammate.run('npm', ['install']));
  assert.is(teammate.git('status', '--porcelain'), '');
}

for (const release of RELEASES) {
  test(`from ${release}: the upgrade keeps the config, takes one approval, and reaches a teammate`, () => {
    const repo = pushedRepo({ 'package.json': json(SHOP) });
    installFrom(repo, tarballOf(release));
    pushInstall(repo);
    const teammate = teammateOf(repo);
    const config = repo.read('.gates/config.json');

    assertPassed(npxInstall(repo), 'Updated');
    assert.is(repo.read('.gates/config.json'), config);
    repo.git('switch', '--create', 'upgrade');
    repo.commit({}, 'Upgrade the gates');
    repo.git('gates', 'approve', '--yes');
    assertPassed(repo.push());
    // CI judges the upgrade with the target's version.
    teammate.git('fetch');
    const verifier = freshClone(repo, '--branch', 'upgrade');
    const oldGates = teammate.path('node_modules/install-gates/bin/gates.js');
    assertPassed(verifier.run('node', [oldGates, 'verify', '--skip-checks']));
    assertPassed(repo.push('HEAD:main'));

    pullAndInstall(teammate);
    assert.ok(
      teammate.read(`node_modules/install-gates/${BUNDLE}`) === readFileSync(join(projectRoot, BUNDLE), 'utf8'),
    );
    assertPassed(teammate.tryGit('gates', 'doctor'), 'are in order');
    assertGated(teammate);
  });
}

test('another build of the same release reaches a teammate too, though npm has lost track of what it installed', () => {
  const repo = pushedRepo({ 'package.json': json(SHOP) });
  assertPassed(npxInstall(repo));
  pushInstall(repo);
  const teammate = teammateOf(repo);
  teammate.write({ 'node_modules/.package-lock.json': null });

  const later = new TestRepo(tempFolder('later'));
  assertPassed(later.run('tar', ['-xzf', packedTarball(), '--strip-components=1']));
  later.write({ 'templates/later.txt': 'later' });
  assertPassed(repo.run('node', [later.path('bin/install-gates.js'), '--yes']));
  repo.land({});
  pullAndInstall(teammate);
  assert.ok(teammate.has('node_modules/install-gates/templates/later.txt'));
});

test('under yarn 4, an upgrade takes the step out of the package that is published', () => {
  useTools('@yarnpkg/cli-dist@4');
  const repo = pushedRepo({
    'package.json': json({ ...SHOP, scripts: { ...SHOP.scripts, postinstall: 'echo mine' } }),
    '.yarnrc.yml': 'nodeLinker: node-modules\r\nplugins:\r\n    - ./own.cjs\r\n',
    'own.cjs': "module.exports = { name: 'own', factory: () => ({}) };",
    'yarn.lock': '',
    '.gitignore': 'node_modules\n.yarn\n',
  });
  installFrom(repo, tarballOf('47dad20'));
  assert.match(manifestOf(repo).scripts.postinstall, 'gates arm');
  assertPassed(npxInstall(repo));
  assert.is(manifestOf(repo).scripts.postinstall, 'echo mine');
  repo.land({});
  const teammate = freshClone(repo);
  assertPassed(teammate.run('yarn', ['install', '--immutable']));
  assertGated(teammate);
});

test.run();
