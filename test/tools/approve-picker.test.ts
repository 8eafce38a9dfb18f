// The picker of `git gates approve`, on a real terminal of 80 columns and 24 rows.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertBlocked, assertPassed, assertUndecided } from '../support/assert.ts';
import { lastRecord } from '../support/records.ts';
import { gatedRepo } from '../support/repo.ts';
import { onTerminal } from '../support/terminal.ts';

const DOWN = '\x1b[B';
const LIST = 'left waiting';
const approve = (repo, dialogue, flags = '') =>
  onTerminal(['sh', '-c', `stty cols 80 rows 24; git gates approve ${flags}`], dialogue, { cwd: repo.root });
const pathsOf = ({ entries }) => entries.map(({ path }) => path);

test('a person reads a diff, declines that file with a reason, and accepts the rest', async () => {
  const repo = gatedRepo();
  repo.approve('- modify: src/board.ts');
  repo.commit({ 'src/board.ts': 'wider', 'src/tax.ts': 'rounded\n', 'README.md': '# Our shop\n' }, 'Round the tax');
  repo.write({ 'scratch.txt': 'notes' });
  const { output } = assertPassed(
    await approve(repo, [
      [LIST, () => `${DOWN}d`],
      ['+rounded', () => 'n'],
      ['Why decline?', 'tax is another task\rda'],
    ]),
    'outside the plan "The work"',
    'Approved README.md',
    'Not picked, so not approved: scratch.txt',
  );
  assert.not.match(output.slice(0, output.indexOf('Approved README.md')), 'src/board.ts');
  const { decision, how, reason } = lastRecord(repo);
  assert.equal([decision, how, reason], ['REJECTED', 'terminal', 'tax is another task']);
  assertBlocked(repo.push(), '1 change on work', /src\/tax.ts .*tax is another task/);
});

test('a person with no signing key is told so before they answer, and can still decline', async () => {
  const repo = gatedRepo({ config: { approval: { signed: true } } });
  repo.commit({ 'src/tax.ts': 'rounded' });
  const dialogue = [
    [LIST, () => 'n'],
    ['Why decline?', 'not now\r'],
  ];
  assertPassed(await approve(repo, dialogue), /must be signed here.*user\.signingkey.*Declined src\/tax.ts/s);
});

test('a ticked suggestion is granted with its plan, and no other', async () => {
  const repo = gatedRepo();
  repo.write({ 'plans/a.md': '# Rounding\n\n## Tasks\n\n- [ ] Round it in src/tax.ts\n- [ ] Show it in src/fmt.ts\n' });
  assertPassed(await approve(repo, [[LIST, `${DOWN.repeat(3)}y`]]), 'Approved the plan "Rounding", src/tax.ts');
  assert.equal([pathsOf(lastRecord(repo)), lastRecord(repo).plan.file], [['src/tax.ts'], 'plans/a.md']);
  assertPassed(repo.gates('approve'), 'Nothing is waiting');
});

test('300 files start folded, and are decided by group', async () => {
  const repo = gatedRepo();
  const files = Object.fromEntries(Array.from({ length: 299 }, (_, index) => [`src/部品/部品${index}.ts`, 'x\n']));
  repo.commit({ ...files, 'src/fmt.ts': null }, 'Split the board');
  const result = await approve(repo, [[LIST, `${DOWN}${DOWN}y`]]);
  assertPassed(result, /Deletions.*▸ Source +299 files \+299/s, 'Still waiting: src/fmt.ts');
  assert.is(lastRecord(repo).entries.length, 299);
});

test('Ctrl-C, an edit or a push by someone else records nothing', async () => {
  const repo = gatedRepo();
  repo.land({ 'src/tax.ts': 'rounded' });
  const acceptAfter = (change) => () => {
    change();
    return 'a\r';
  };
  assertUndecided(await approve(repo, [[LIST, () => 'a\x03']]), 'Cancelled. Nothing was recorded');
  const edit = acceptAfter(() => repo.write({ 'src/tax.ts': 'free' }));
  assertUndecided(await approve(repo, [[LIST, edit]]), 'src/tax.ts changed while you were reading');
  repo.commit({});
  assert.not(repo.has('.gates/approvals'));

  const rewind = acceptAfter(() => repo.origin.git('update-ref', 'refs/heads/work', 'main'));
  assertUndecided(await approve(repo, [[LIST, rewind]], '--branch origin/work'), 'origin/work moved');
  assert.is(repo.origin.git('rev-parse', 'work'), repo.git('rev-parse', 'main'));
});

test('a commit that leaves the answered files alone does not cost the answer', async () => {
  const repo = gatedRepo();
  repo.commit({ 'src/tax.ts': 'rounded' });
  const answer = () => {
    repo.commit({ 'src/fmt.ts': 'unseen' });
    return 'a\r';
  };
  assertPassed(await approve(repo, [[LIST, answer]]), 'Approved src/tax.ts');
  assertBlocked(repo.push(), '1 change on work', 'src/fmt.ts');
});

test.run();
