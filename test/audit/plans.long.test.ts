import { readFileSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { checkTrust } from '../../src/audit/records.ts';
import { openRepo } from '../../src/git/repo.ts';
import { formatRecord, seal } from '../../src/records/envelope.ts';
import { recordPath } from '../../src/records/record.ts';
import { signatureOf } from '../../src/records/signature.ts';
import { assertPassed } from '../support/assert.ts';
import { gatedRepo } from '../support/repo.ts';
import { run, tempFolder } from '../support/sandbox.ts';
import { auditOf, claim, commitUnchecked, trailOf } from './support.ts';

const BOARD = '- modify: src/board.ts';

test('a plan shows who approved it, and what was planned against what changed', async () => {
  const repo = gatedRepo();
  repo.approve(`${BOARD} — widen\n- delete: src/fmt.ts\n- add: docs/`, '--condition', 'Keep the font');
  repo.commit({ 'src/board.ts': 'wider', 'docs/a.md': 'a' }, 'Widen');
  repo.commit({ 'src/tax.ts': 'rounded' }, 'Stray');
  assert.equal(await trailOf(repo, 'main..'), ['Stray: passed gap scope/unplanned', 'Widen: passed']);

  const { plans, commits } = await auditOf(repo, 'main..');
  const [{ id, approver, decision, conditions, signature, planned, changed, commit }] = plans;
  assert.equal(
    [approver, decision, conditions, signature, commit],
    ['Test Author <author@example.test>', 'CONDITIONAL', ['Keep the font'], 'unsigned', commits[2].sha],
  );
  assert.equal(
    commits.map((commit) => commit.plans),
    [[id], [id], [id]],
  );
  assert.not.ok(commits[2].gap);
  assert.equal(planned.map((line) => `${line.path} ${line.changed}`).sort(), [
    'docs/ 1',
    'src/board.ts 1',
    'src/fmt.ts 0',
  ]);
  assert.equal(
    changed.map(({ path, entry, outside }) => [path, outside ?? entry]),
    [
      ['docs/a.md', 'docs/'],
      ['src/board.ts', 'src/board.ts'],
      ['src/tax.ts', true],
    ],
  );

  repo.commit({ 'src/tax.ts': 'tax\n' }, 'Undo');
  assert.equal(await trailOf(repo, 'main..'), ['Undo: passed', 'Stray: passed', 'Widen: passed']);
  assert.is((await auditOf(repo, 'HEAD~2^!')).plans[0].id, id, 'a record from before the range is still found');
});

test('a scope that grows is shown, and covers the commits that were waiting for it', async () => {
  const repo = gatedRepo();
  repo.approve(BOARD);
  repo.commit({ 'src/board.ts': 'wider', 'src/tax.ts': 'rounded', 'src/fmt.ts': null }, 'Work');
  repo.approve(`${BOARD}\n- modify: src/tax.ts`);
  repo.approve('- delete: src/fmt.ts', '--add');
  const { plans, totals } = await auditOf(repo, 'main..');
  const [third, second, first] = plans;
  assert.is(totals.gaps, 0);
  assert.is(first.replacedBy, second.id);
  assert.equal([second.growth.since, second.growth.added.map(({ path }) => path)], [first.id, ['src/tax.ts']]);
  assert.equal([third.growth.since, third.changed.map(({ path }) => path)], [second.id, ['src/fmt.ts']]);
  const text = assertPassed(repo.gates('audit', 'main..'), `Scope grew since ${first.id}: modify src/tax.ts`).stdout;
  assert.equal(text.match(/^The work.*replaced$/gm), ['The work, approved by Test Author, unsigned, later replaced']);
});

test('an approval covers the commits before it on its branch, and none that the target already had', async () => {
  const repo = gatedRepo({ branch: 'main' });
  repo.land({ 'src/board.ts': 'sneaked in' }, 'Rogue');
  repo.git('switch', '-qc', 'work');
  repo.commit({ 'src/board.ts': 'wider' }, 'Early');
  assertPassed(repo.gates('plan', 'approve', '--from-diff', '--yes'));
  const { commits, plans } = await auditOf(repo, 'main~..');
  assert.equal([commits[1].plans, commits[1].inferred], [[plans[0].id], true]);
  assert.equal(commits[2].plans, []);
  assert.equal(await trailOf(repo, 'main~..'), ['Early: passed', 'Rogue: missing gap scope/no-plan']);
});

test('a commit with no trailer stands on an approval only until that is spent', async () => {
  const repo = gatedRepo();
  const start = repo.git('rev-parse', 'HEAD');
  repo.approve(BOARD);
  commitUnchecked(repo, { 'src/board.ts': 'wider' }, 'Skipped');
  assert.equal(await trailOf(repo, `${start}..`), ['Skipped: missing gap']);
  repo.git('push', '--no-verify', 'origin', 'HEAD~:main');
  assert.equal(await trailOf(repo, `${start}..`), ['Skipped: missing gap scope/no-plan']);
});

test('naming a plan that was never recorded covers nothing', async () => {
  const repo = gatedRepo();
  commitUnchecked(repo, { 'src/tax.ts': 'rounded' }, `Made up\n\n${claim()}\nGate-Plan: 2026-01-01-made-up-000000`);
  assert.equal(await trailOf(repo, 'main..'), ['Made up: passed gap scope/no-plan approval/invalid']);
});

test('a record whose time JavaScript cannot parse is still shown', () => {
  const repo = gatedRepo();
  const body = { at: '2026-01-02T03:04:05+09', how: 'terminal', decision: 'APPROVED', plan: { title: 'Elsewhere' } };
  const record = seal({ ...body, entries: [{ path: 'src/', kind: 'any' }], forbidden: [] }, 'elsewhere', 'A');
  commitUnchecked(repo, { [recordPath(record.id)]: formatRecord(record) }, 'Approve');
  assertPassed(repo.gates('audit', 'main..'), 'approved by A on 2026-01-02');
});

test('a change that is too small to need a plan is no gap', async () => {
  const repo = gatedRepo({ config: { scope: { planFrom: 'light' } } });
  commitUnchecked(repo, { a: '1' }, `One file\n\n${claim()}`);
  commitUnchecked(repo, { b: '1' }, `Another\n\n${claim()}`);
  commitUnchecked(repo, { c: '1', d: '1' }, `Two files\n\n${claim()}`);
  assert.equal(await trailOf(repo, 'main..'), [
    'Two files: passed gap scope/no-plan',
    'Another: passed',
    'One file: passed',
  ]);
});

test('a waiver excuses what came before it and stays in view', async () => {
  const repo = gatedRepo();
  commitUnchecked(repo, { 'src/tax.ts': 'rounded' }, 'Hotfix');
  for (const gate of ['scope', 'evidence']) assertPassed(repo.gates('waive', gate, '--reason', 'Outage', '--yes'));
  repo.commit({ 'src/fmt.ts': 'later' }, 'Later');
  assert.equal(await trailOf(repo, 'main..'), ['Later: passed gap scope/no-plan', 'Hotfix: missing waived waived']);
  const { waivers } = await auditOf(repo, 'main..');
  assert.equal(
    waivers.map(({ gate, reason }) => `${gate} ${reason}`),
    ['evidence Outage', 'scope Outage'],
  );
});

test('a rejected plan is listed and grants nothing', async () => {
  const repo = gatedRepo();
  repo.write({ 'plans/work.md': `# The work\n\n## Files to change\n${BOARD}\n` });
  assertPassed(repo.gates('plan', 'reject', 'plans/work.md', '--reason', 'Too wide'));
  repo.commit({ 'src/board.ts': 'wider' }, 'Anyway');
  assert.equal(await trailOf(repo, 'main..'), ['Anyway: passed gap scope/no-plan']);
  assert.is((await auditOf(repo, 'main..')).plans[0].reason, 'Too wide');
});

test('editing a record is a gap, even in the middle of commits that claim the same', async () => {
  const repo = gatedRepo();
  repo.approve(BOARD);
  const [{ id }] = (await auditOf(repo, 'main..')).plans;
  const path = `.gates/approvals/${id}.json`;
  repo.git('branch', 'landed');
  const trailers = `\n\n${claim()}\nGate-Plan: ${id}`;
  commitUnchecked(repo, { 'src/board.ts': '1' }, `One${trailers}`);
  commitUnchecked(repo, { [path]: repo.read(path).replace('board', 'tax') }, `Edit${trailers}`);
  commitUnchecked(repo, { 'src/board.ts': '2' }, `Two${trailers}`);
  const expected = ['Two: passed', 'Edit: passed gap approval/tampered', 'One: passed'];
  assert.equal(await trailOf(repo, 'landed..'), expected);
  assert.is(
    (await trailOf(repo, 'main..'))[0],
    'Two: passed gap scope/no-plan',
    'it was never pushed as it was approved',
  );
});

test('a key that has expired still counts for what it signed before', () => {
  const key = `${tempFolder()}/key`;
  run('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', key]);
  const signers = `lead@example.test valid-before="20200601" ${readFileSync(`${key}.pub`)}`;
  const repo = gatedRepo();
  repo.git('config', 'user.signingkey', key);
  const signatureAt = (at: string) => {
    const record = { version: 1, id: 'a', by: 'Lead', at, decision: 'APPROVED' };
    const signed = { ...record, signature: signatureOf(openRepo(repo.root), record) };
    return checkTrust(signed, { signers }).signature;
  };
  assert.equal(['2020-01-01T10:00:00.000Z', '2021-01-01T10:00:00.000Z'].map(signatureAt), ['valid', 'invalid']);
});

test('a signature counts if its key was allowed when the work began', async () => {
  const [allowed, stranger] = [`${tempFolder()}/key`, `${tempFolder()}/key`];
  for (const key of [allowed, stranger]) run('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', key]);
  const signers = (key) => ({ '.gates/allowed_signers': `lead@example.test ${readFileSync(`${key}.pub`)}` });
  const repo = gatedRepo({ config: { approval: { signed: true } }, files: signers(allowed) });
  repo.git('config', 'user.signingkey', allowed);
  repo.approve(BOARD);
  repo.commit({ 'src/board.ts': 'wider' }, 'Widen');
  const signed = await auditOf(repo, 'main..');
  assert.equal(
    [signed.plans[0].signature, signed.plans[0].signer, signed.totals.gaps],
    ['valid', 'lead@example.test', 0],
  );

  repo.git('switch', '-q', 'main');
  repo.land(signers(stranger), 'Change the key');
  repo.git('cherry-pick', 'main..work');
  const { plans, commits } = await auditOf(repo, 'origin/main..');
  assert.is(plans[0].signature, 'invalid');
  assert.equal(
    commits.map((commit) => commit.findings[0].code),
    ['scope/no-plan', 'approval/unsigned'],
  );
});

test.run();
