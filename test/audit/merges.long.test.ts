import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { gatedRepo } from '../support/repo.ts';
import { auditOf, commitUnchecked, trailOf } from './support.ts';

const SINCE = 'start..main';

/** An approved, tested branch `work`, with main checked out. */
function readyToMerge() {
  const repo = gatedRepo({ files: { 'src/board.ts': 'a\nb\nc\nd\ne\n' } });
  repo.git('tag', 'start');
  repo.approve('- modify: src/board.ts');
  repo.commit({ 'src/board.ts': 'A\nb\nc\nd\ne\n' }, 'Widen');
  repo.git('switch', '-q', 'main');
  return repo;
}

/** Lands another approved change to the same file first. */
function advanceMain(repo) {
  repo.approve('- modify: src/board.ts — the last line');
  repo.commit({ 'src/board.ts': 'a\nb\nc\nd\nE\n' }, 'Other');
  repo.git('push', '--no-verify');
}

const approvedChanges = async (repo) =>
  (await auditOf(repo, SINCE)).plans.map(({ changed }) => changed.map(({ path }) => path).join());

test("GitHub's merge commit is no gap where its tree was tested on the branch", async () => {
  const repo = readyToMerge();
  repo.git('merge', '--no-ff', '--no-verify', '-m', 'Merge', 'work');
  assert.equal(await trailOf(repo, SINCE), ['Merge: exempt', 'Widen: passed']);
  assert.equal(await approvedChanges(repo), ['src/board.ts']);
});

test('a merge that makes a new tree lacks evidence, and answers for what it adds by itself', async () => {
  const repo = readyToMerge();
  advanceMain(repo);
  repo.git('merge', '--no-verify', '-m', 'Merge', 'work');
  assert.equal((await trailOf(repo, SINCE)).sort(), ['Merge: missing gap', 'Other: passed', 'Widen: passed']);

  repo.write({ 'src/tax.ts': 'slipped in' });
  repo.git('commit', '-a', '--amend', '--no-edit', '--no-verify');
  assert.is((await trailOf(repo, SINCE))[0], 'Merge: missing gap scope/unplanned');
  assert.equal(await trailOf(repo, SINCE, { path: ['src/tax.ts'] }), ['Merge: missing gap scope/unplanned']);
  assert.equal((await trailOf(repo, 'work..main', { path: ['README.md'] })).length, 0);
});

test("merging the target into a branch does not put the target's changes under the branch's plan", async () => {
  const repo = readyToMerge();
  repo.land({ 'src/tax.ts': 'rounded' }, 'Rogue');
  repo.git('switch', '-q', 'work');
  repo.git('merge', '-m', 'Update', 'main');
  repo.commit({ 'src/board.ts': 'wider still' }, 'More');
  assert.equal(await trailOf(repo, 'main..work'), ['More: passed', 'Update: passed', 'Widen: passed']);
  repo.git('switch', '-q', 'main');
  repo.git('merge', '--no-ff', '-m', 'Merge', 'work');
  assert.equal(await trailOf(repo, SINCE, { state: ['gap'] }), ['Rogue: missing gap scope/no-plan']);
  assert.equal(await approvedChanges(repo), ['src/board.ts']);
});

test('a squash keeps its plan through the record, and its old trailers count only for the very same tree', async () => {
  const repo = readyToMerge();
  const squash = () => {
    repo.git('merge', '--squash', 'work');
    commitUnchecked(repo, {}, `Squash\n\n${repo.read('.git/SQUASH_MSG')}\nCo-authored-by: A <a@example.test>`);
  };
  squash();
  const { commits, plans } = await auditOf(repo, SINCE);
  const { state, exempt, evidence, gap, plans: named } = commits[0];
  assert.equal([state, exempt, evidence, gap, named], ['missing', 'same-tree', [], false, [plans[0].id]]);

  repo.git('reset', '--hard', 'start');
  advanceMain(repo);
  squash();
  repo.land({ 'src/board.ts': 'later' }, 'Rogue');
  assert.equal(await trailOf(repo, SINCE), [
    'Rogue: missing gap scope/no-plan',
    'Squash: branch-passed gap audit/merge-untested',
    'Other: passed',
  ]);
  assert.equal(await approvedChanges(repo), ['src/board.ts', 'src/board.ts']);
});

test('a rebase merge leaves stale trailers, but each change keeps its plan', async () => {
  const repo = readyToMerge();
  advanceMain(repo);
  repo.git('cherry-pick', 'start..work');
  assert.equal(await trailOf(repo, SINCE), ['Widen: stale gap', 'Other: passed']);
  const { totals, plans } = await auditOf(repo, SINCE);
  assert.is(totals.gaps, 1);
  assert.equal(
    plans.map(({ growth }) => growth),
    [undefined, undefined],
  );
});

test('a revert may take a record with it, and putting the record back approves nothing anew', async () => {
  const repo = readyToMerge();
  repo.git('merge', '--squash', 'work');
  repo.land({}, 'Squash');
  repo.land({ 'src/tax.ts': 'tax\n' }, 'Nothing');
  repo.git('revert', '--no-commit', 'HEAD~');
  repo.land({}, 'Revert');
  assert.is((await trailOf(repo, SINCE))[0], 'Revert: missing gap scope/no-plan');
  repo.git('restore', '--source=HEAD~', '.gates');
  repo.land({ 'src/board.ts': 'again' }, 'Reuse');
  assert.is((await trailOf(repo, SINCE))[0], 'Reuse: missing gap scope/no-plan');
});

test('a branch from before the install cannot bring in changes unseen', async () => {
  const repo = gatedRepo({ branch: 'main' });
  repo.git('tag', 'start');
  repo.git('switch', '-qc', 'old', 'HEAD~');
  commitUnchecked(repo, { 'src/tax.ts': 'rounded' }, 'Old');
  repo.git('switch', '-q', 'main');
  repo.git('merge', '-m', 'Merge', 'old');
  assert.equal(await trailOf(repo, SINCE), ['Merge: passed gap scope/no-plan', 'Old: before-install']);
});

const pressMerge = (repo, branch, subject = 'Merge') =>
  repo.git('merge', '--no-ff', '--no-verify', '-m', subject, branch);
const gapsOf = (repo) => trailOf(repo, SINCE, { state: ['gap'] });

test("a forge's merge of a forge's merge has the evidence of the branch below both", async () => {
  const repo = readyToMerge();
  repo.git('switch', '-qc', 'develop');
  pressMerge(repo, 'work');
  repo.git('switch', '-q', 'main');
  pressMerge(repo, 'develop', 'Release');
  assert.equal(await trailOf(repo, SINCE), ['Release: exempt', 'Merge: exempt', 'Widen: passed']);
});

test('a branch that goes on after its merge has no plan for the next one', async () => {
  const repo = readyToMerge();
  pressMerge(repo, 'work');
  repo.git('push', '--no-verify');
  repo.git('switch', '-q', 'work');
  repo.commit({ 'src/board.ts': 'more' }, 'More');
  repo.git('switch', '-q', 'main');
  pressMerge(repo, 'work');
  repo.git('push', '--no-verify');
  assert.equal(await gapsOf(repo), ['More: passed gap scope/no-plan']);
});

test('an approval covers a side branch that was merged before it, for the files that it lists', async () => {
  const repo = readyToMerge();
  repo.git('switch', '-qc', 'side');
  repo.commit({ 'src/tax.ts': 'rounded' }, 'Round');
  repo.commit({ 'src/stray.ts': 'stray' }, 'Stray');
  repo.git('switch', '-q', 'work');
  repo.git('merge', '-m', 'Join', 'side');
  repo.gates('approve', '--only', 'src/tax.ts');
  repo.git('switch', '-q', 'main');
  pressMerge(repo, 'work');
  assert.equal(await gapsOf(repo), ['Stray: passed gap scope/unplanned']);
});

test("the target's edit to another definition, merged between two of the branch's, is not the branch's", async () => {
  const source = (a, b, c) => ({ 'src/n.js': `const a = ${a};\n\nconst b = ${b};\n\nconst c = ${c};\n` });
  const repo = gatedRepo({ files: source(0, 0, 0) });
  repo.git('tag', 'start');
  repo.approve('- modify: src/n.js#a');
  repo.commit(source(1, 0, 0), 'First');
  repo.git('switch', '-q', 'main');
  repo.approve('- modify: src/n.js#c');
  repo.commit(source(0, 0, 1), 'Other');
  repo.git('push', '--no-verify');
  repo.git('switch', '-q', 'work');
  repo.git('merge', '-m', 'Update', 'main');
  repo.commit(source(2, 0, 1), 'Second');
  const gaps = () => trailOf(repo, 'main..work', { state: ['gap'] });
  assert.equal(await gaps(), []);
  repo.commit(source(2, 1, 1), 'Stray');
  assert.is((await gaps())[0], 'Stray: passed gap scope/unplanned-definition');
});

test.run();
