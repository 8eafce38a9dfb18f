import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertBlocked, assertPassed, assertUndecided } from '../support/assert.ts';
import { assertGated, barePath, pushedRepo, pushInstall, worktreeOf } from '../support/install.ts';
import { gatedRepo } from '../support/repo.ts';
import { tempFolder } from '../support/sandbox.ts';
import { installGates } from '../support/wiring.ts';

const PRIVATE_INSTALL = '.git/gates/wiring-1/package';

test('a new worktree is gated with nothing run in it, and so is a clone after git clean', () => {
  const repo = pushedRepo();
  installGates(repo);
  pushInstall(repo);
  repo.git('clean', '-ffdx');
  const worktree = worktreeOf(repo, '-b', 'task');
  assertGated(worktree);
  assertPassed(worktree.tryGit('gates', 'doctor'));
  assert.is(worktree.git('status', '--porcelain'), '');
  assertGated(repo);
});

test('with no package every hook blocks and names the fix, but an agent is not wedged', () => {
  const repo = gatedRepo();
  repo.write({ [PRIVATE_INSTALL]: null });
  const fix = 'npx --yes --package=install-gates@0.1.0 gates arm';
  assertBlocked(repo.tryCommit({ 'a.txt': '' }), 'not installed in this clone', fix);
  assertBlocked(repo.push(), fix);
  assertUndecided(repo.tryGit('gates', 'status'), fix);
  assertBlocked(repo.run('sh', [repo.path('.husky/gates'), 'agent', 'tool'], { cwd: tempFolder() }), fix);
});

test('with no Node every hook blocks and names the fix', () => {
  const repo = gatedRepo();
  repo.write({ '.git/gates/wiring-1/node': '/gone/node\n/gone\n' });
  const env = { PATH: barePath() };
  assertBlocked(
    repo.run('git', ['commit', '--allow-empty', '-m', 'x'], { env }),
    'Node was not found',
    'git gates arm',
  );
  assertBlocked(repo.run('sh', ['.husky/gates', 'agent', 'tool'], { env }), 'Node was not found');
  assertPassed(repo.tryGit('commit', '--allow-empty', '-m', 'With Node on PATH'));
});

test('`gates hook` runs one gate, with its arguments and input', () => {
  const repo = gatedRepo();
  repo.commit({ 'src/tax.ts': 'rounded' });
  const input = `refs/heads/work ${repo.git('rev-parse', 'HEAD')} refs/heads/work ${'0'.repeat(40)}\n`;
  const args = ['hook', 'pre-push', 'origin', '../origin.git'];
  assertBlocked(repo.gatesWith({ input }, ...args), 'scope/no-plan');
  assertBlocked(repo.run('git', ['gates', ...args], { input }), 'scope/no-plan');
  assertUndecided(repo.tryGit('gates', 'hook', 'pre-pish'), 'pre-push');
});

test('a broken config does not leave a new clone unarmed', () => {
  const repo = gatedRepo({ branch: 'main' });
  repo.land({ '.gates/config.json': '{ oops' });
  assertBlocked(repo.clone().tryCommit({ 'a.txt': '' }), '.gates/config.json:1');
});

test('arming on a branch cannot make that branch the target', () => {
  const repo = gatedRepo();
  repo.configure({ targets: ['work'] });
  assertPassed(repo.gates('arm'));
  assert.is(repo.git('config', 'gates.target'), 'main');
});

test.run();
