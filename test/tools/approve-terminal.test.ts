import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertBlocked, assertPassed, assertUndecided } from '../support/assert.ts';
import { lastRecord } from '../support/records.ts';
import { gatedRepo } from '../support/repo.ts';
import { onTerminal } from '../support/terminal.ts';

const LIST = 'left waiting';
const planOf = (path) => `# Plan for ${path}\n\n## Files to change\n- modify: ${path}\n`;
const approve = (repo, dialogue, ...args) =>
  onTerminal(['git', 'gates', 'plan', 'approve', ...args], dialogue, { cwd: repo.root });

test('a person is asked, and only a yes is recorded', async () => {
  const repo = gatedRepo();
  repo.write({ 'plans/a.md': planOf('src/board.ts') });
  assertUndecided(await approve(repo, [[LIST, () => 'q']]), 'Nothing was recorded');
  assert.not(repo.has('.gates/approvals'));
  assertPassed(await approve(repo, [[LIST, 'y']]), 'src/board.ts');
  assert.is(lastRecord(repo).how, 'terminal');
});

test('among several plans a person chooses, and the record in force stays', async () => {
  const repo = gatedRepo();
  repo.approve('- modify: src/fmt.ts');
  const first = lastRecord(repo).id;
  repo.write({ 'plans/a.md': planOf('src/board.ts'), 'plans/b.md': planOf('src/tax.ts') });
  const dialogue = [
    ['Which plan?', '2'],
    [LIST, 'y'],
  ];
  assertPassed(await approve(repo, dialogue), `Also in force: ${first}`);
});

test('a waiver is asked for too', async () => {
  const repo = gatedRepo();
  repo.commit({ 'src/tax.ts': 'rounded' });
  const waive = (answer) =>
    onTerminal(['git', 'gates', 'waive', 'scope', '--reason', 'outage'], [['Waive?', answer]], { cwd: repo.root });
  assertBlocked(await waive('n'), 'src/tax.ts');
  assertBlocked(repo.push());
  assertPassed(await waive('y'));
  assertPassed(repo.push());
});

test.run();
