import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertBlocked, assertPassed } from '../support/assert.ts';
import { paste } from '../support/paste.ts';
import { lastRecord } from '../support/records.ts';
import { gatedRepo, type TestRepo } from '../support/repo.ts';
import { mergeOnServer, save } from './support.ts';

/** `work` has been merged, and `undo` reverts it, record and all. */
function reverted(how: '--squash' | '--no-ff') {
  const repo = gatedRepo();
  repo.approve('- modify: src/board.ts');
  const { path } = lastRecord(repo);
  save(repo, { 'src/board.ts': 'wider' });
  mergeOnServer(repo, 'work', how);
  repo.git('switch', '--create', 'undo', 'main');
  repo.git('revert', '--no-edit', '--mainline=1', 'HEAD');
  return { repo, path, text: `${repo.git('show', `work:${path}`)}\n` };
}

for (const how of ['--squash', '--no-ff'] as const) {
  test(`reverting a ${how} merge takes one approval, and the reverted record never counts again`, () => {
    const { repo, path, text } = reverted(how);
    assertBlocked(repo.push(), 'scope/no-plan');
    assertPassed(repo.gates('plan', 'approve', '--from-diff', '--yes'));
    assertPassed(repo.push('HEAD:main'));

    repo.commit({ [path]: text, 'src/board.ts': 'something else' });
    assert.not.match(repo.git('log', '-1', '--format=%B'), 'Gate-Plan');
    assertBlocked(repo.push(), 'scope/no-plan');
    save(repo, { [path]: JSON.stringify(JSON.parse(text)) });
    assertBlocked(repo.push(), 'scope/no-plan', 'approval/tampered');
    save(repo, { [path]: null, [path.replace('work', 'other')]: text });
    paste(repo, assertBlocked(repo.push(), 'scope/no-plan', 'approval/invalid'), /git restore .*approvals.*/);
    assert.not(repo.has(path.replace('work', 'other')));
  });
}

test('where a shallow clone cannot tell whether an approval is spent, the hook warns and verify blocks', () => {
  const { repo, path, text } = reverted('--squash');
  assertPassed(repo.push('--no-verify', 'HEAD:main'));
  const clone = repo.clone('--depth=1');
  clone.git('switch', '--create', 'again');
  clone.approve('- modify: src/tax.ts');
  save(clone, { 'src/tax.ts': 'rounded' });
  assert.is(clone.json('verify').decision, 'APPROVE', 'an approval made in this clone is newer than its history');

  save(clone, { [path]: text, 'src/board.ts': 'something else' });
  assertPassed(clone.push(), 'approval/shallow');
  paste(clone, assertBlocked(clone.gates('verify'), 'approval/shallow'), /git fetch --unshallow/);
  assertBlocked(clone.gates('verify'), /board.ts.*scope\/unplanned/);
});

test('a commit names an approval until the target has it, whatever is cached', () => {
  const repo = gatedRepo();
  repo.approve('- modify: src/board.ts');
  const messageOf = (board: string) => {
    repo.commit({ 'src/board.ts': board });
    return repo.git('log', '-1', '--format=%B');
  };
  assert.match(messageOf('wider'), 'Gate-Plan');
  assert.match(messageOf('taller'), 'Gate-Plan');
  repo.write({ '.git/gates/unspent-approvals-1.json': '{"key":' });
  assert.match(messageOf('deeper'), 'Gate-Plan');
  assertPassed(repo.push('HEAD:main'));
  assert.not.match(messageOf('brighter'), 'Gate-Plan');
});

/** `work` was pushed, and a teammate has since deleted it on the remote. This clone has not fetched. */
function deletedOnRemote(before: (teammate: TestRepo) => void) {
  const repo = gatedRepo();
  repo.approve('- modify: src/board.ts');
  save(repo, { 'src/board.ts': 'wider' });
  assertPassed(repo.push());
  const teammate = repo.clone();
  before(teammate);
  assertPassed(teammate.push('--no-verify', '--delete', 'work'));
  save(repo, { 'src/board.ts': 'something else' });
  return repo;
}

test('a branch that was merged and deleted since the last fetch cannot go on under its approval', () => {
  const repo = deletedOnRemote((teammate) => {
    teammate.git('merge', '--squash', 'origin/work');
    teammate.land({});
  });
  paste(repo, assertBlocked(repo.push(), 'its approval may have landed'), /git fetch .*/);
  assertBlocked(repo.push(), 'scope/no-plan');
});

test('a branch that was deleted without a merge goes up again', () => {
  assertPassed(deletedOnRemote(() => {}).push(), 'within the plan');
});

test.run();
