import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertBlocked, assertPassed } from '../support/assert.ts';
import { lastRecord } from '../support/records.ts';
import { gatedRepo } from '../support/repo.ts';
import { onTerminal } from '../support/terminal.ts';

const planOf = (path) => `# Plan for ${path}\n\n## Files to change\n- modify: ${path}\n`;
const approve = (repo, dialogue, ...args) =>
  onTerminal(['git', 'gates', 'plan', 'approve', ...args], dialogue, { cwd: repo.root });

test('a person is asked, and only a yes is recorded', async () => {
  const repo = gatedRepo();
  repo.write({ 'plans/a.md': planOf('src/board.ts') });
  assertBlocked(await approve(repo, [['Approve?', '']]), 'Nothing was recorded');
  assert.not(repo.has('.gates/approvals'));
  assertPassed(await approve(repo, [['Approve?', 'y']]), 'src/board.ts');
  assert.is(lastRecord(repo).how, 'terminal');
});

test('among several plans, and beside a record in force, a person chooses', async () => {
  const repo = gatedRepo();
  repo.approve('- modify: src/fmt.ts');
  const first = lastRecord(repo).id;
  repo.write({ 'plans/a.md': planOf('src/board.ts'), 'plans/b.md': planOf('src/tax.ts') });
  assertPassed(
    await approve(repo, [
      ['Which plan?', '2'],
      ['Replace or add?', '2'],
      ['Approve?', 'y'],
    ]),
    `Also in force: ${first}`,
  );
  assertPassed(
    await approve(repo, [
      ['Replace or add?', '1'],
      ['Approve?', 'y'],
    ]),
  );
  assert.is(lastRecord(repo).replaces, first);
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
