import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { installServer } from '../../src/install/server.ts';
import { assertBlocked, assertPassed, assertUndecided } from '../support/assert.ts';
import { lastRecord } from '../support/records.ts';
import { gatedRepo, plainRepo } from '../support/repo.ts';
import { save } from './support.ts';

/** The server's main is now trunk, and an approval has landed there since. The config still names main. */
function renamed(...fetchFlags: string[]) {
  const repo = gatedRepo();
  repo.git('remote', 'set-head', 'origin', 'main');
  repo.origin.git('branch', '--move', 'main', 'trunk');
  repo.approve('- modify: src/tax.ts');
  save(repo, { 'src/tax.ts': 'rounded' });
  assertPassed(repo.push('--no-verify', 'HEAD:trunk'));
  repo.git('fetch', ...fetchFlags);
  return repo;
}

test('after a rename a spent approval stays spent, and planned work passes with a warning', () => {
  const repo = renamed('--prune');
  repo.commit({ 'src/tax.ts': 'rounded again' });
  assert.not.match(repo.git('log', '-1', '--format=%B'), 'Gate-Plan');
  assertBlocked(repo.push(), 'scope/no-plan');
  for (const command of ['status', 'verify']) {
    const { decision, target, plans } = repo.json(command);
    assert.equal([decision, target, plans], ['BLOCK', 'origin/trunk', []]);
  }
  repo.approve('- modify: src/tax.ts');
  repo.commit({ 'src/tax.ts': 'planned' });
  assert.equal(repo.git('log', '-1', '--format=%B').match(/Gate-Plan: .*/g), [`Gate-Plan: ${lastRecord(repo).id}`]);
  assertPassed(repo.push('HEAD:trunk'), 'config/target-missing', 'git gates install --target trunk');
});

test('a tracking branch that was never pruned is not the target', () => {
  const repo = renamed();
  save(repo, { 'src/tax.ts': 'rounded again' });
  assertBlocked(repo.push(), 'scope/no-plan', 'config/target-missing');
  assertBlocked(repo.push('HEAD:trunk'), 'scope/no-plan');
});

test('the server still protects the config, refuses the old name, and accepts the approved update', () => {
  const repo = renamed('--prune');
  installServer(false, repo.origin.root);
  assertBlocked(repo.push('--no-verify', 'main'), 'trunk has taken its place');
  repo.configure({ targets: ['trunk'] });
  save(repo, {});
  for (const ref of ['work', 'work:trunk']) assertBlocked(repo.push('--no-verify', ref), /remote: .*scope\/protected/);
  assertPassed(repo.gates('plan', 'approve', '--from-diff', '--yes'));
  assert.not.match(assertPassed(repo.push('work:trunk')).output, 'target-missing');
});

test('an up-to-date branch does not bring the old name back, and if something else does, spent approvals stay spent', () => {
  const repo = renamed('--prune');
  repo.git('branch', '--force', 'main', 'HEAD');
  assertBlocked(repo.push('main'), 'trunk has taken its place');

  repo.origin.git('branch', 'main', 'trunk~2');
  repo.git('fetch');
  repo.git('remote', 'set-head', 'origin', '--auto');
  save(repo, { 'src/tax.ts': 'rounded again' });
  for (const ref of ['work', 'work:trunk']) assertBlocked(repo.push(ref), 'scope/no-plan');
});

test('with no default branch and several candidates, the gates block until one is named', () => {
  const repo = renamed('--prune');
  repo.git('branch', '--delete', 'main');
  assertPassed(repo.push('--no-verify', 'work'));
  repo.origin.git('symbolic-ref', 'HEAD', 'refs/heads/gone');
  save(repo, { 'src/tax.ts': 'rounded again' });
  assertUndecided(repo.gates('verify'), 'trunk, work', 'git config gates.target NAME');
  repo.git('config', 'gates.target', 'trunk');
  assertBlocked(repo.gates('verify'), 'scope/no-plan');
});

test("a fork is judged against upstream's renamed default branch", () => {
  const repo = gatedRepo();
  const upstream = plainRepo(undefined, '--bare', '--initial-branch=trunk');
  save(repo, { 'src/tax.ts': 'their change' });
  upstream.git('fetch', repo.root, 'work:trunk');
  repo.git('remote', 'add', '--fetch', '--master=trunk', 'upstream', upstream.root);
  assert.is(repo.json('verify').target, 'upstream/trunk');
  assertPassed(repo.push('work', 'work:main'));
});

test.run();
