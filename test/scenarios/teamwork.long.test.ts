import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertBlocked, assertPassed, assertUndecided } from '../support/assert.ts';
import { paste } from '../support/paste.ts';
import { lastRecord } from '../support/records.ts';
import { gatedRepo } from '../support/repo.ts';

function plannedWork(options = {}) {
  const repo = gatedRepo(options);
  repo.approve('- modify: src/board.ts — wider\n- add: src/format.ts');
  repo.commit({ 'src/board.ts': 'wider', 'src/format.ts': 'format' });
  return repo;
}

function squashMerge(repo) {
  repo.git('switch', 'main');
  repo.git('merge', '--squash', 'work');
  repo.land({}, 'Widen the board');
}

const renew = (repo) => assertPassed(repo.gates('plan', 'approve', '--again', '--yes'));

test("main's own changes are not the branch's, whether left, merged in or rebased onto", () => {
  const repo = plannedWork();
  repo.git('switch', 'main');
  repo.approve('- modify: src/tax.ts');
  repo.land({ 'src/tax.ts': 'their change' });
  repo.git('switch', 'work');
  assertPassed(repo.push());
  repo.git('merge', '--no-edit', 'origin/main');
  assertPassed(repo.push());
  repo.git('rebase', 'origin/main');
  assertPassed(repo.push('--force', 'HEAD'));
  repo.commit({ 'src/tax.ts': 'under their spent approval' });
  assertBlocked(repo.push(), /src\/tax.ts.*scope\/unplanned/);
});

test('a change slipped into a merge commit is seen', () => {
  const repo = plannedWork();
  repo.clone().land({ 'README.md': 'theirs' });
  repo.git('fetch');
  repo.git('merge', '--no-commit', 'origin/main');
  repo.commit({ 'src/tax.ts': 'slipped in' });
  assertBlocked(repo.push(), '1 change on work', 'src/tax.ts');
});

test('on the trunk each push spends the approval, and --again renews it', () => {
  const repo = plannedWork({ branch: 'main' });
  assertPassed(repo.push());
  repo.commit({ 'src/format.ts': 'better' });
  assertBlocked(repo.push(), 'scope/no-plan', '--again');
  repo.write({ plans: null });
  assertPassed(renew(repo), 'the next push uses up this approval');
  assertPassed(repo.push());
  renew(repo);
  repo.commit({ 'src/tax.ts': 'rounded' });
  assertBlocked(repo.push(), 'scope/unplanned');
});

test('a teammate continues a branch without its plan file, and can widen it', () => {
  const repo = plannedWork();
  assertPassed(repo.push());
  const clone = repo.clone('--branch=work');
  clone.commit({ 'src/board.ts': 'wider still' });
  assertPassed(clone.push());
  clone.commit({ 'src/tax.ts': 'rounded' });
  const { id } = lastRecord(clone);
  assertBlocked(clone.push(), 'git gates approve');
  assertPassed(clone.gates('plan', 'new', 'more', '--from', id));
  assert.match(clone.read('plans/more.md'), 'src/board.ts — wider');
  clone.write({ 'plans/more.md': clone.read('plans/more.md').replace('- add:', '- modify: src/tax.ts\n- add:') });
  assertPassed(clone.gates('plan', 'approve', '--yes'));
  assertPassed(clone.push());
});

test('after a squash merge the approval is spent on the old branch too', () => {
  const repo = plannedWork({ config: { targets: ['develop', 'main'] } });
  assertPassed(repo.push('main:develop'));
  squashMerge(repo);
  repo.git('switch', 'work');
  repo.commit({ 'src/format.ts': 'better' });
  const blocked = assertBlocked(repo.push(), 'scope/no-plan', 'spent', '--again');
  assert.match(blocked.output, 'git gates drop src/format.ts && ');
  renew(repo);
  assertPassed(repo.push());
  paste(repo, blocked, /git rebase .*/);
  assertPassed(repo.push('--force', 'HEAD'));
});

test('stacked branches add their approvals up', () => {
  const repo = plannedWork();
  repo.git('switch', '--create', 'upper');
  assertPassed(repo.approve('- modify: src/tax.ts'), 'Also in force');
  repo.commit({ 'src/tax.ts': 'rounded' });
  assertPassed(repo.push('work', 'upper'), 'the 2 approved plans');
  assertPassed(repo.push('work:main'));
  repo.commit({ 'src/board.ts': 'under the spent approval' });
  assertBlocked(repo.push(), /src\/board.ts.*scope\/unplanned/);
});

test('a waiver holds for its content, through a clean rebase, and for its own gate only', () => {
  const lines = (first, last) => `${[first, ...'23456', last].join('\n')}\n`;
  const repo = gatedRepo({ files: { 'src/tax.ts': lines(1, 7) } });
  repo.write({ 'src/tax.ts': lines(1, 'hot fix') });
  assertUndecided(repo.gates('waive', 'scope', '--reason', 'outage', '--yes'), 'nothing to waive');
  repo.commit({});
  assertPassed(repo.gates('waive', 'adr', '--reason', 'no matter', '--yes'));
  assertBlocked(repo.push(), 'scope/no-plan');
  assertPassed(repo.gates('waive', 'scope', '--reason', 'outage', '--yes'));
  assertPassed(repo.push(), 'waived by Test Author', 'outage');

  repo.clone().land({ 'src/tax.ts': lines('theirs\nand more', 7) });
  repo.git('pull', '--rebase', 'origin', 'main');
  assert.is(repo.json('verify').decision, 'CONDITIONAL');
  repo.commit({ 'src/tax.ts': lines('theirs\nand more', 'hot  fix') });
  assertBlocked(repo.push('--force', 'HEAD'), 'scope/no-plan', 'approval/stale-waiver');
});

test('a failing check can be waived', () => {
  const repo = plannedWork({ config: { checks: { test: { run: 'false' } } } });
  assertBlocked(repo.push(), 'evidence/failed');
  assertPassed(repo.gates('waive', 'evidence', '--reason', 'the database is down', '--yes'));
  assertPassed(repo.push(), 'evidence waived');
});

test('once the lower branch is squashed, the printed rebase frees the upper one', () => {
  const repo = plannedWork();
  repo.commit({ 'src/board.ts': 'wider still' });
  repo.git('switch', '--create', 'upper');
  repo.approve('- modify: src/tax.ts');
  repo.commit({ 'src/tax.ts': 'rounded' });
  squashMerge(repo);
  repo.land({ 'src/board.ts': 'edited since' });
  repo.git('switch', 'upper');
  paste(repo, assertBlocked(repo.push(), 'scope/unplanned'), /git rebase .*/);
  assertPassed(repo.push(), '1 change on upper');
});

test("main's changes that came with a pull of the branch alone are not the branch's", () => {
  const repo = plannedWork();
  assertPassed(repo.push());
  const forge = repo.clone();
  function updateBranch(files) {
    forge.land(files);
    forge.git('switch', 'work');
    forge.git('pull', '--no-rebase', '--no-edit', '--no-verify', 'origin', 'work', 'main');
    assertPassed(forge.push('HEAD', '--no-verify'));
    forge.git('switch', 'main');
    repo.git('pull', 'origin', 'work');
    repo.commit({ 'src/board.ts': JSON.stringify(files) });
  }
  updateBranch({ 'README.md': "a bot's" });
  assertPassed(repo.push(), '2 changes on work');

  updateBranch({ 'README.md': "a bot's second" });
  forge.land({ 'src/fmt.ts': 'newer' });
  paste(repo, assertBlocked(repo.push(), 'scope/stale-target'), /git fetch .*/);
  assertPassed(repo.push());
});

test('a check that is newer than the branch names the merge that brings its files', () => {
  const repo = plannedWork();
  repo.git('switch', 'main');
  repo.configure({ checks: { test: { run: 'sh lint.sh' } } });
  repo.land({ 'lint.sh': 'grep -q Shop README.md\n' });
  repo.git('switch', 'work');
  paste(repo, assertBlocked(repo.push(), 'evidence/failed', 'config/behind'), /git merge .*/);
  assertPassed(repo.push());
});

test.run();
