// Work that landed with no note from CI is held to the rules of a push, as far as history shows what landed together.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertPassed } from '../support/assert.ts';
import { gatedRepo, type TestRepo } from '../support/repo.ts';
import { auditOf, claim, commitUnchecked, trailOf } from './support.ts';

const BOARD = '- modify: src/board.ts';

const commitTested = (repo: TestRepo, files: object, subject: string, ...trailers: string[]) =>
  commitUnchecked(repo, files, [`${subject}\n`, claim(), ...trailers].join('\n'));

function started(config = {}) {
  const repo = gatedRepo({ config });
  repo.git('tag', 'start');
  return repo;
}

/** Lands `work` as a forge's button does, and starts it again from main. */
function land(repo: TestRepo, button: '--no-ff' | '--squash' | '--ff-only') {
  repo.git('switch', 'main');
  repo.git('merge', button, '--no-verify', '--no-edit', '-m', 'Merge', 'work');
  if (button === '--squash') {
    commitUnchecked(repo, {}, 'Squash');
    repo.git('branch', 'squashed', 'work');
  }
  repo.git('push', '--no-verify', 'origin', 'main');
  repo.git('switch', '--force-create', 'work');
}

const gapsOf = (repo: TestRepo) => trailOf(repo, 'start..main', { state: ['gap'] });
const notesOf = async (repo: TestRepo) => (await auditOf(repo, 'start..main')).findings.map(({ code }) => code);

async function landPlan(repo: TestRepo, button: Parameters<typeof land>[1]) {
  repo.approve(BOARD);
  const [{ id }] = (await auditOf(repo, 'main..')).plans;
  commitTested(repo, { 'src/board.ts': 'wider' }, 'Widen', `Gate-Plan: ${id}`);
  land(repo, button);
  assert.equal(await gapsOf(repo), []);
  return `Gate-Plan: ${id}`;
}

const REUSED = ['Reuse: passed gap approval/invalid scope/no-plan'];

for (const [first, second] of [
  ['--no-ff', '--ff-only'],
  ['--squash', '--ff-only'],
  ['--ff-only', '--no-ff'],
] as const) {
  test(`a plan that landed by ${first} does not cover a commit that lands later by ${second}`, async () => {
    const repo = started();
    commitTested(repo, { 'src/board.ts': 'again' }, 'Reuse', await landPlan(repo, first));
    land(repo, second);
    assert.equal(await gapsOf(repo), REUSED);
  });
}

test('after fast-forwards the audit says what it cannot confirm, until a later record shows where the target stood', async () => {
  const repo = started();
  const trailer = await landPlan(repo, '--ff-only');
  assert.equal(await notesOf(repo), ['audit/inferred']);
  repo.approve('- modify: src/tax.ts');
  commitTested(repo, { 'src/board.ts': 'again' }, 'Reuse', trailer);
  land(repo, '--ff-only');
  assert.match((await gapsOf(repo)).join(), /^Reuse: passed gap approval\/invalid scope\//);

  const merged = started();
  await landPlan(merged, '--no-ff');
  assert.equal(await notesOf(merged), []);
});

test('a waiver that has landed covers what its approver saw, also after a rebase, and nothing else', async () => {
  const repo = started();
  commitTested(repo, { 'src/tax.ts': 'rounded' }, 'Hotfix');
  assertPassed(repo.gates('waive', 'scope', '--reason', 'Outage', '--yes'));
  const waiver = repo.git('rev-parse', 'HEAD');
  repo.git('reset', '--hard', 'main');
  commitTested(repo, { 'src/fmt.ts': 'unseen' }, 'Unseen');
  commitTested(repo, { 'src/tax.ts': 'rounded' }, 'Hotfix');
  repo.git('cherry-pick', waiver);
  land(repo, '--ff-only');
  assert.equal(await gapsOf(repo), ['Unseen: passed gap scope/no-plan']);

  repo.git('reset', '--hard', 'start');
  commitTested(repo, { 'src/tax.ts': 'something else' }, 'Swapped');
  repo.git('cherry-pick', waiver);
  repo.git('push', '--no-verify', '--force', 'origin', 'HEAD:main');
  assert.equal(await trailOf(repo, 'start..'), ['Swapped: passed gap scope/no-plan']);
});

test('the small commits of a merged branch are sized together', async () => {
  const repo = started({ scope: { planFrom: 'standard' } });
  commitTested(repo, { a: '1', b: '1' }, 'Small');
  land(repo, '--no-ff');
  commitTested(repo, { c: '1', d: '1' }, 'One half');
  commitTested(repo, { e: '1' }, 'The other');
  land(repo, '--no-ff');
  assert.equal(await gapsOf(repo), ['The other: passed gap scope/no-plan', 'One half: passed gap scope/no-plan']);
});

test('an ADR that landed broken is a gap, and one that was mended on its branch is not', async () => {
  const repo = started();
  const adr = (status: string) => ({ 'docs/adr/0001-a.md': `# 1. A\n\nDate: 2026-01-01\n\n## Status\n\n${status}\n` });
  repo.approve('- docs/adr/0001-a.md');
  commitTested(repo, adr('Superseded by ADR-0009'), 'Draft');
  commitTested(repo, adr('Accepted'), 'Mend');
  land(repo, '--no-ff');
  assert.equal(await gapsOf(repo), []);
  repo.approve('- modify: docs/adr/0001-a.md');
  commitTested(repo, adr('Superseded by ADR-0009'), 'Break');
  land(repo, '--no-ff');
  assert.match((await gapsOf(repo)).join('\n'), /^Break: passed gap adr\/.*$/);
});

test('what a risk mode needed is a gap on the merge, unless it was waived', async () => {
  for (const isWaived of [false, true]) {
    const repo = started({ modes: { enforce: true, risk: { 'high-risk': ['src/**'] } } });
    repo.approve(BOARD);
    commitTested(repo, { 'src/board.ts': 'wider' }, 'Widen');
    if (isWaived) assertPassed(repo.gates('waive', 'mode/review', '--reason', 'Urgent', '--yes'));
    land(repo, '--no-ff');
    assert.is(/^Merge: .*mode\/review/m.test((await gapsOf(repo)).join('\n')), !isWaived);
  }
});

test('a later squash that undoes an unplanned one does not close its gap', async () => {
  const repo = gatedRepo();
  const start = repo.git('rev-parse', 'main');
  repo.git('switch', '-q', 'main');
  commitUnchecked(repo, { 'src/stray.ts': 'unplanned\n' }, 'Add');
  commitUnchecked(repo, { 'src/stray.ts': null }, 'Undo');
  repo.git('push', '-q', '--no-verify', 'origin', 'main');
  assert.equal(await trailOf(repo, `${start}..main`), [
    'Undo: missing gap scope/no-plan',
    'Add: missing gap scope/no-plan',
  ]);
});

test.run();
