import { chmodSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertBlocked, assertPassed } from '../support/assert.ts';
import {
  assertGated,
  pushedRepo,
  pushInstall,
  runInstaller,
  stateOf,
  worktreeOf,
  writeScript,
} from '../support/install.ts';
import { gatedRepo, TestRepo } from '../support/repo.ts';
import { projectRoot, tempFolder } from '../support/sandbox.ts';
import { installGates } from '../support/wiring.ts';

const log = join(tempFolder('log'), 'log');
const say = (words: string) => `echo "${words}" >> '${log}'`;
const sayRefs = (who: string) => say(`${who} $1 $(cut -d' ' -f3)`);

/** What the repository's own hooks said during an action. */
function heardDuring(action: () => unknown) {
  writeFileSync(log, '');
  action();
  return readFileSync(log, 'utf8').split('\n').slice(0, -1);
}

const runHusky = (repo: TestRepo, ...args: string[]) =>
  assertPassed(repo.run('node', [join(projectRoot, 'node_modules/husky/bin.js'), ...args]));

test('husky hooks run once each, whatever they do, and an uninstall gives them back', () => {
  const repo = pushedRepo({
    '.husky/pre-commit': `${say('pre-commit')}\necho made > .gates/made.txt\ngit add .gates/made.txt\ncd src\nexit 0`,
    '.husky/commit-msg': `#!/usr/bin/env sh\n. "$(dirname -- "$0")/_/husky.sh"\n${say('$(head -n 1 "$1")')}\n`,
    '.husky/pre-push': `${sayRefs('husky')}\nexec true\n`,
    '.husky/post-commit': `${say('post-commit')}\n`,
  });
  writeScript(repo, '.git/hooks/pre-commit', say('silent under husky'));
  runHusky(repo);
  const before = stateOf(repo);
  installGates(repo, '--test', 'test -f .gates/made.txt');

  const expected = ['pre-commit', 'chore: install the gates', 'post-commit', 'husky origin refs/heads/main'];
  assert.equal(
    heardDuring(() => pushInstall(repo)),
    expected,
  );
  assert.match(repo.git('log', '-1'), `exit=0 tree=${repo.git('rev-parse', 'HEAD^{tree}').slice(0, 16)}`);
  const inWorktree = heardDuring(() => assertGated(worktreeOf(repo, '-b', 'task')));
  assert.equal(inWorktree, ['pre-commit', 'chore: probe the gates', 'post-commit']);

  assertPassed(repo.gates('uninstall'));
  repo.git('rm', '--force', '.gates/made.txt');
  repo.git('add', '-A');
  assert.equal(stateOf(repo), before);
});

test('hooks in .git/hooks run once each, in worktrees, after git clean and on older branches too', () => {
  const repo = pushedRepo();
  repo.git('branch', 'older');
  const olderWorktree = worktreeOf(repo, '-b', 'under-way');
  writeScript(repo, '.git/hooks/pre-commit', say('pre-commit'));
  writeScript(repo, '.git/hooks/post-commit', say('post-commit'));
  writeScript(repo, '.git/hooks/pre-push', sayRefs('earlier'));
  repo.write({ '.git/hooks/commit-msg': 'exit 1 # not executable' });
  assertPassed(installGates(repo), /Still run +\.git\/hooks\/post-commit/);
  repo.write({ '.husky/pre-push': `${repo.read('.husky/pre-push')}${sayRefs('husky')}\n` });
  const pushes = ['earlier origin refs/heads/main', 'husky origin refs/heads/main'];
  assert.equal(
    heardDuring(() => pushInstall(repo)),
    ['pre-commit', 'post-commit', ...pushes],
  );

  const assertRunsIn = (place: TestRepo) =>
    assert.equal(
      heardDuring(() => place.commit({}, 'Empty', '--allow-empty')),
      ['pre-commit', 'post-commit'],
    );
  assertRunsIn(olderWorktree);
  assertPassed(olderWorktree.tryGit('gates', '--version'));
  olderWorktree.git('rebase', '--keep-empty', 'main');
  assertRunsIn(worktreeOf(repo, '-b', 'task'));
  repo.git('clean', '-fdX');
  assertRunsIn(repo);
  repo.git('switch', 'older');
  assertRunsIn(repo);
  assert.equal(
    heardDuring(() => repo.push()),
    ['earlier origin refs/heads/older'],
  );
  assert.is(repo.git('status', '--porcelain'), '');
  repo.git('merge', '--no-edit', 'main');
  assert.is(repo.git('status', '--porcelain'), '');
  assertGated(repo);
});

test("another hook's failure still stops the commit or the push", () => {
  const repo = gatedRepo();
  writeScript(repo, '.git/hooks/pre-push', 'echo earlier says no; exit 1');
  assertBlocked(repo.push(), 'earlier says no');
  writeScript(repo, '.git/hooks/pre-commit', 'echo earlier says no; exit 1');
  assertBlocked(repo.tryCommit({}, 'x', '--allow-empty'), 'earlier says no');
  repo.write({ '.git/hooks': null, '.husky/pre-commit': `${repo.read('.husky/pre-commit')}false\necho not reached\n` });
  assert.not.match(assertBlocked(repo.tryCommit({})).output, 'not reached');
});

test("a hook's own test line becomes the check, which runs once and still blocks the commit", () => {
  const hook = 'echo testing\nsh t.sh\n';
  const repo = pushedRepo({ '.husky/pre-commit': hook, 't.sh': `${say('tests')}\ntest -f README.md\n` });
  installGates(repo, '--test', 'sh t.sh');
  assert.equal(
    heardDuring(() => pushInstall(repo)),
    ['tests'],
  );
  assertBlocked(repo.tryCommit({ 'README.md': null }), 'evidence/failed');
  assertPassed(repo.gates('uninstall'));
  assert.is(repo.read('.husky/pre-commit'), hook);
});

test("an uninstall in a clone that was never armed leaves the repository's own husky on", () => {
  const repo = pushedRepo({ '.husky/pre-commit': 'echo own hook says no; exit 1\n' });
  installGates(repo);
  repo.git('config', '--remove-section', 'gates');
  assertPassed(repo.gates('uninstall'));
  assertBlocked(repo.tryCommit({}), 'own hook says no');
});

test('a husky hook that starts itself again under bash runs once', () => {
  const repo = gatedRepo();
  const lines = `[ -n "$BASH_VERSION" ] || exec bash "$0" "$@"\n[[ -d src ]] && ${say('bash')}\n`;
  repo.write({ '.husky/pre-commit': repo.read('.husky/pre-commit') + lines });
  assert.equal(
    heardDuring(() => repo.commit({})),
    ['bash'],
  );
});

test('a bash hook keeps bash and its own path, and goes on after a failing line if it did before', () => {
  const hook = `#!/usr/bin/env bash\nfalse\n${say('$BASH_SOURCE')}\nif [[ -e stop ]]; then exit 1; fi\n`;
  const repo = pushedRepo({ '.husky/pre-commit': hook });
  chmodSync(repo.path('.husky/pre-commit'), 0o755);
  repo.git('config', 'core.hooksPath', '.husky');
  installGates(repo);
  assertPassed(repo.gates('install'));
  assert.equal(
    heardDuring(() => pushInstall(repo)),
    ['.husky/pre-commit'],
  );
  assertBlocked(repo.tryCommit({ stop: '' }));
});

test('under husky, a failing line of a bash hook still stops the commit', () => {
  const repo = gatedRepo();
  repo.write({
    '.husky/pre-commit': `#!/bin/bash\n${repo.read('.husky/pre-commit')}[[ -d src ]] && echo bash\nfalse\ntrue\n`,
  });
  assertBlocked(repo.tryCommit({}), /^bash$/m);
});

test("with two of husky's shims replaced, the commit does not record them, and both sets run", () => {
  const repo = gatedRepo();
  writeScript(repo, '.git/hooks/pre-commit', say('earlier'));
  for (const hook of ['pre-commit', 'commit-msg']) writeScript(repo, `.husky/_/${hook}`, say(`tool ${hook}`));
  assert.match(repo.tryCommit({ 'a.txt': '' }).output, 'Another tool replaced');
  assert.is(repo.git('diff', '--name-only', 'main'), 'a.txt');
  assert.equal(
    heardDuring(() => assertGated(repo)),
    ['earlier', 'tool pre-commit', 'tool commit-msg'],
  );
});

test('lines added to a shim, and a link in its place, keep running', () => {
  const repo = gatedRepo();
  writeScript(repo, '.git/script', say('linked'));
  const script = repo.read('.git/script');
  repo.write({
    '.husky/_/post-commit': null,
    '.husky/_/pre-commit': `${repo.read('.husky/_/pre-commit')}\n${say('added')}\n`,
  });
  symlinkSync('../../.git/script', repo.path('.husky/_/post-commit'));
  assertPassed(repo.gates('arm'));
  assert.equal(
    heardDuring(() => assertGated(repo)),
    ['added', 'linked'],
  );
  assert.is(repo.read('.git/script'), script);
});

test('a plain run of husky does not silence the earlier hooks', () => {
  const repo = gatedRepo();
  writeScript(repo, '.git/hooks/post-commit', say('earlier'));
  runHusky(repo);
  assert.equal(
    heardDuring(() => assertGated(repo)),
    ['earlier'],
  );
  assert.is(repo.git('status', '--porcelain'), '');
});

test('what root writes in a clone goes to its owner, and a shared clone stays writable for its group', () => {
  const shared = pushedRepo();
  shared.git('init', '--template=', '--shared=group');
  assertPassed(runInstaller(shared, ['--test', 'true', '--from', '0.1.0']));
  pushInstall(shared);
  assert.is(
    shared.run('find', ['.git/gates', '-type', 'd', '!', '-perm', '-g+w', '!', '-path', '*/package*']).stdout,
    '',
  );

  if (process.getuid?.() !== 0) return;
  const repo = gatedRepo();
  const env = { GIT_CONFIG_GLOBAL: join(tempFolder(), 'config') };
  writeFileSync(env.GIT_CONFIG_GLOBAL, `[include]\npath = ${process.env.HOME}/.gitconfig\n[safe]\ndirectory = *\n`);
  assertPassed(repo.run('chown', ['-Rh', '65534:65534', '.']));
  const rootsFiles = () => repo.run('find', ['.git/gates', '.git/config', '.husky', '-user', '0']).stdout;
  assertPassed(repo.gatesWith({ env }, 'arm'));
  assert.is(rootsFiles(), '');
  assertPassed(repo.run('git', ['commit', '--allow-empty', '-m', 'As root'], { env }));
  assert.is(rootsFiles(), '');
});

test('a push that an earlier hook makes is judged too', () => {
  const repo = gatedRepo();
  repo.commit({ 'src/tax.ts': 'rounded' });
  writeScript(repo, '.git/hooks/pre-push', 'git push origin work');
  assertBlocked(repo.push('main:refs/tags/v1'), 'scope/no-plan');
});

test('another core.hooksPath keeps running, and comes back on uninstall', () => {
  const repo = pushedRepo();
  writeScript(repo, 'git hooks/pre-push', sayRefs('team'));
  writeScript(repo, 'git hooks/reference-transaction', `[ "$1" != committed ] || ${say('$(cut -d" " -f3)')}`);
  repo.land({});
  repo.git('config', 'core.hooksPath', 'git hooks');
  const before = stateOf(repo);
  installGates(repo);
  assertPassed(repo.gates('arm'));
  assert.equal(
    heardDuring(() => repo.git('tag', 'v1')),
    ['refs/tags/v1'],
  );
  assert.equal(
    heardDuring(() => repo.push('v1')),
    ['team origin refs/tags/v1'],
  );
  assertPassed(repo.gates('uninstall'));
  assert.equal(stateOf(repo), before);
});

test("a global hook that hands over to the repository's own makes no loop", () => {
  const home = new TestRepo(tempFolder('home'));
  home.write({ '.gitconfig': `[include]\npath = ${process.env.HOME}/.gitconfig\n[core]\nhooksPath = ~/hooks\n` });
  writeScript(home, 'hooks/pre-commit', `${say('global')}\n[ ! -x .husky/pre-commit ] || sh .husky/pre-commit`);
  const env = { HOME: home.root };
  const repo = pushedRepo();
  assertPassed(runInstaller(repo, ['--test', 'true', '--from', '0.1.0'], { env }));
  repo.git('add', '-A');
  assert.equal(
    heardDuring(() => assertPassed(repo.run('git', ['commit', '-m', 'Install'], { env }))),
    ['global'],
  );
});

test('husky in a subfolder keeps running', () => {
  const repo = pushedRepo({ 'web/.husky/pre-commit': `${say('web')}\n` });
  runHusky(repo, 'web/.husky');
  installGates(repo);
  assert.equal(
    heardDuring(() => pushInstall(repo)),
    ['web'],
  );
  assertGated(repo);
});

test('an uninstall restores files to the byte, and keeps the records', () => {
  const repo = pushedRepo({ '.gitignore': '\uFEFFdist\r\n*.log', 'CLAUDE.md': '# Ours\n' });
  const before = stateOf(repo);
  installGates(repo, '--agent', 'claude,codex');
  pushInstall(repo);
  repo.approve('- modify: src/board.ts');
  assertPassed(repo.gates('uninstall', '--dry-run'), '.husky/gates');
  assert.ok(repo.has('.husky/gates'));

  repo.write({ plans: null });
  assertPassed(repo.tryGit('gates', 'uninstall'));
  assert.match(repo.git('ls-files', '.gates/approvals'), /\.json$/);
  assert.is(repo.git('status', '--porcelain', '.gates/approvals'), '');
  repo.write({ '.gates/approvals': null });
  assert.is(repo.run('rmdir', ['.gates']).status, 0);
  repo.git('add', '-A');
  assert.equal(stateOf(repo), before);
  assert.not(repo.has('.git/gates'));
  assertPassed(repo.gates('uninstall'), 'not installed');
});

test.run();
