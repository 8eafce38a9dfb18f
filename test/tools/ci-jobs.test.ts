import { readFileSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { onGithub, onGitlab } from '../ci/forges.ts';
import { adopting, bareCopy, lenientPackage } from '../ci/hosted.ts';
import { obeyedCommands } from '../ci/runner-log.ts';
import { assertBlocked, assertPassed } from '../support/assert.ts';
import { runCounter, SUITE } from '../support/evidence.ts';
import { json } from '../support/install.ts';
import { reachRegistry } from '../support/registry.ts';
import { plainRepo } from '../support/repo.ts';
import { projectRoot } from '../support/sandbox.ts';

// npm looks up the package's optional peer, even for a packed copy.
reachRegistry();

const JOBS = [onGithub, onGitlab, (request) => onGitlab(request, true)];

test('the workflow passes actionlint, and the scripts shellcheck', () => {
  const { repo } = adopting({ 'package.json': '{}', 'go.mod': '', 'Cargo.toml': '', 'uv.lock': '' }, [
    '--test',
    'true',
    '--reviewers',
    'lead',
  ]);
  assertPassed(repo.run('actionlint', []));
  assertPassed(repo.run('shellcheck', ['.gates/ci.sh', `${projectRoot}/templates/server/pre-receive`]));
});

test('with no package.json and odd branch names, the install passes, then planned work, and a failing check does not', () => {
  const { repo, request, merge } = adopting({}, ['--test', SUITE], "it's;$HOME");
  for (const job of JOBS) assertPassed(job(request()), 'has no gates yet', 'APPROVE');

  merge('a;b$(c)"d');
  repo.commit({ 'README.md': 'news\n' }, 'Move on', '--no-verify');
  merge('later');
  repo.git('switch', '--force-create', 'a;b$(c)"d', 'HEAD^');
  repo.approve('- modify: src/board.ts — widen the cell');
  repo.commit({ 'src/board.ts': 'wider\n' });
  for (const job of JOBS) {
    const result = job(request());
    assertPassed(result, '1 change on');
    assert.is(result.checkout.git('rev-parse', 'HEAD'), repo.git('rev-parse', 'HEAD'));
    assert.equal(result.summary.match(/^## Gates.*|widen the cell/gm), ['## Gates: APPROVE', 'widen the cell']);
  }

  repo.commit({ 'src/board.ts': `broken first\n${'broken ##[warning]\r::warning::\n'.repeat(40)}` });
  for (const job of JOBS) assertBlocked(job(request()), 'evidence/failed', 'broken first');
  assert.equal(obeyedCommands(onGithub(request()).output), ['error']);
});

test('the jobs that the last release wrote work with this script and verifier', () => {
  const { repo, request, merge } = adopting({}, ['--test', 'true']);
  const released = (forge: string) =>
    readFileSync(`${projectRoot}/test/ci/released/second-${forge}.yml`, 'utf8').replace('npm ci', 'echo set up');
  const jobs = { '.github/workflows/gates.yml': released('github'), '.gitlab/gates.yml': released('gitlab') };
  repo.commit(jobs, 'Keep the earlier jobs', '--no-verify');
  merge('work');
  repo.commit({ 'src/tax.ts': 'rounded\n' }, 'Round', '--no-verify');
  for (const job of [onGithub, onGitlab]) assertBlocked(job(request()), 'scope/no-plan');
  repo.approve('- modify: src/tax.ts');
  for (const job of [onGithub, onGitlab]) assertPassed(job(request()), 'APPROVE');
});

test("a fork's own main is not the target", () => {
  const { repo, project, request, merge } = adopting({}, ['--test', 'true']);
  merge('work');
  const fork = bareCopy(project);
  repo.commit({ 'src/tax.ts': 'rounded\n' });
  repo.git('push', '--no-verify', fork.root, 'HEAD:main');
  for (const job of JOBS) {
    const result = job(request(fork));
    assertBlocked(result, 'scope/no-plan', 'src/tax.ts');
    assert.match(result.summary, '## Gates: BLOCK');
  }
  repo.approve('- modify: src/tax.ts');
  for (const job of JOBS) assertPassed(job(request(fork)), 'APPROVE');
});

test("a branch's own verifier, script, npm settings and install scripts do not affect the scope verdict", () => {
  const { command, runs } = runCounter();
  const { repo, request, merge } = adopting({ 'package.json': '{}' }, ['--test', 'true']);
  merge('work');
  const manifest = JSON.parse(repo.read('package.json'));
  repo.write({ 'node_modules/install-gates/bin/gates.js': '' });
  repo.git('add', '--force', 'node_modules/install-gates/bin/gates.js');
  const files = {
    [manifest.devDependencies['install-gates'].replace('file:', '')]: lenientPackage('0.1.0'),
    'package.json': json({ ...manifest, scripts: { preinstall: command } }),
    '.gates/ci.sh': `${command}\n`,
    '.husky/gates': `${command}\n`,
    '.npmrc': 'node-options=--require=./missing.js\n',
  };
  repo.commit(files, 'Change the tools', '--no-verify');
  for (const job of JOBS) assertBlocked(job(request()), 'scope/protected', '.gates/ci.sh');
  assert.is(runs(), 0);
});

test('GitLab fetches submodules that have SSH URLs with its token, and GitHub asks its checkout action to', () => {
  const library = bareCopy(plainRepo({ 'lib.txt': 'shared\n' }));
  const url = `git@gitlab.example.test:${library.root.split('/').slice(-2).join('/')}`;
  const modules = { '.gitmodules': `[submodule "lib"]\n\tpath = lib\n\turl = ${url}\n` };
  const { repo, request, merge } = adopting(modules, ['--test', 'test -f lib/lib.txt']);
  repo.git('update-index', '--add', '--cacheinfo', `160000,${library.git('rev-parse', 'HEAD')},lib`);
  repo.git('commit', '--no-verify', '-m', 'Add the library');
  merge('work');
  assertPassed(onGitlab(request()), 'APPROVE');
  assert.match(repo.read('.github/workflows/gates.yml'), /^ {10}submodules: recursive$/m);
  assertPassed(repo.run('actionlint', []));
});

test('a later run reuses a pass of the same commit, also after the target has moved, but never a failure', () => {
  const { command, runs } = runCounter();
  const { repo, request, merge } = adopting({}, ['--test', `${command} && test ! -f broken`]);
  merge('work');
  const moved = repo.git('commit-tree', '-p', 'HEAD', '-m', 'Move on', 'HEAD^{tree}');
  repo.approve('- add: broken');
  const cache = new Map<string, string>();
  assertPassed(onGithub(request(), cache));
  repo.git('push', '--no-verify', 'origin', `${moved}:refs/heads/main`);
  const again = assertPassed(onGithub(request(), cache));
  assert.match(again.summary, 'passed in');
  assert.is(runs(), 1);

  repo.commit({ broken: '' }, 'Break it', '--no-verify');
  for (const _ of ['first', 'second']) assertBlocked(onGithub(request(), cache), 'evidence/failed');
  assert.is(cache.size, 1);
});

test.run();
