import { rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { copyPackage } from '../../src/install/package/files.ts';
import { installServer, uninstallServer } from '../../src/install/server.ts';
import { assertBlocked, assertPassed } from '../support/assert.ts';
import { writeScript } from '../support/install.ts';
import { testWith } from '../support/platform.ts';
import { gatedRepo, type TestRepo } from '../support/repo.ts';
import { projectRoot, run, tempFolder } from '../support/sandbox.ts';

const listing = (repo: TestRepo) => repo.run('find', ['.']).stdout.split('\n').sort();

function unplannedWork() {
  const repo = gatedRepo();
  repo.commit({ 'src/tax.ts': 'rounded\n' }, 'Round', '--no-verify');
  return { repo, server: repo.origin, push: () => repo.push('HEAD', '--no-verify') };
}

test('a dry run writes nothing, a second install changes nothing, and the uninstall opens the server again', () => {
  const { server, push } = unplannedWork();
  const before = listing(server);
  assert.is(installServer(true, server.root).changes.length, 2);
  assert.equal(listing(server), before);
  installServer(false, server.root);
  assert.equal(installServer(false, server.root), { changes: [], sharedFolder: undefined });
  assert.is(uninstallServer(true, server.root).changes.length, 2);
  assertBlocked(push(), 'scope/no-plan');
  assertPassed(server.run(process.execPath, ['hooks/install-gates/bin/gates.js', 'uninstall', '--server']));
  assertPassed(push());
  assert.equal(uninstallServer(false, server.root).changes, []);
});

testWith('posix')(
  'an earlier hook keeps its input, its name, its neighbours and its say, and comes back on uninstall',
  () => {
    const repo = gatedRepo();
    const server = repo.origin;
    writeScript(server, 'shared/dispatch', 'exec "$(dirname "$0")/$(basename "$0").d/policy"');
    writeScript(server, 'hooks/pre-receive.d/policy', 'tee seen | grep -v -q forbidden');
    symlinkSync('../shared/dispatch', server.path('hooks/pre-receive'));
    const before = listing(server);
    installServer(false, server.root);
    installServer(false, server.root);

    assertPassed(repo.push('HEAD:refs/heads/a', 'HEAD:refs/heads/b'), 'remote: ✔ gates');
    const line = (name: string) => `${'0'.repeat(40)} ${repo.git('rev-parse', 'HEAD')} refs/heads/${name}\n`;
    assert.is(server.read('seen'), line('a') + line('b'));
    assertBlocked(repo.push('HEAD:refs/heads/forbidden'), 'pre-receive hook declined');

    uninstallServer(false, server.root);
    const hooks = (paths: string[]) => paths.filter((path) => path.startsWith('./hooks'));
    assert.equal(hooks(listing(server)), hooks(before));
    assertBlocked(repo.push('HEAD:refs/heads/forbidden'));
  },
);

test('a hook that took the place of ours is never written over an earlier one', () => {
  const server = gatedRepo().origin;
  writeScript(server, 'hooks/pre-receive', 'echo first');
  installServer(false, server.root);
  writeScript(server, 'hooks/pre-receive', 'echo second');
  assert.throws(() => installServer(false, server.root), /was replaced since the last install/);
  assert.match(server.read('hooks.before-gates/pre-receive'), 'first');
});

testWith('posix')('core.hooksPath is honoured, and a folder outside the repository is reported', () => {
  const { server, push } = unplannedWork();
  const folder = join(tempFolder('shared'), "everyone's hooks");
  server.git('config', 'core.hooksPath', folder);
  assert.is(installServer(false, server.root).sharedFolder, folder);
  assertBlocked(push(), 'scope/no-plan');
  server.git('config', 'core.hooksPath', 'own-hooks');
  assert.is(installServer(false, server.path('refs')).sharedFolder, undefined);
  assertBlocked(push(), 'scope/no-plan');
  server.git('config', 'core.hooksPath', '/dev/null');
  assert.throws(() => installServer(false, server.root), /not a folder/);
});

test('the hook outlives the package and the Node that installed it, and blocks when its own copy is gone', () => {
  const { server, push } = unplannedWork();
  const cache = join(tempFolder('npx'), 'install-gates');
  copyPackage(projectRoot, cache);
  assertPassed(
    run(process.execPath, [join(cache, 'bin/install-gates.js'), 'install', '--server'], { cwd: server.root }),
  );
  rmSync(cache, { recursive: true });
  const hook = server.read('hooks/pre-receive');
  server.write({ 'hooks/pre-receive': hook.replace(/^node=.*/m, 'node=/gone/node') });
  assertBlocked(push(), 'scope/no-plan');
  server.write({ 'hooks/install-gates': null });
  assertBlocked(push(), 'copy of install-gates is missing');
});

test('a repository with a working tree is refused', () => {
  assert.throws(() => installServer(false, gatedRepo().root), /needs a bare repository/);
});

test('the server refuses a key file or a declined one that only an earlier commit holds', () => {
  for (const path of ['.env', 'customers.csv', 'scratch.js']) {
    const repo = gatedRepo();
    installServer(false, repo.origin.root);
    repo.approve('- modify: src/tax.ts');
    repo.commit({ 'src/tax.ts': 'rounded\n', [path]: 'private' }, 'Round', '--no-verify');
    if (path.endsWith('.csv')) assertPassed(repo.gates('approve', '--only', '--reason', 'private'));
    repo.commit({ [path]: null }, 'Remove', '--no-verify');
    const pushed = repo.push('HEAD', '--no-verify');
    if (path.endsWith('.js')) assertPassed(pushed);
    else assertBlocked(pushed, path, 'history/refused');
  }
});

test.run();
