// A person's no holds in their clone, whatever happens to its record, until a person lifts it by name.
import { test } from 'uvu';
import { assertBlocked, assertPassed, assertUndecided } from '../support/assert.ts';
import { paste } from '../support/paste.ts';
import { lastRecord } from '../support/records.ts';
import { gatedRepo } from '../support/repo.ts';

const commit = (repo, files) => repo.commit(files, 'Change', '--no-verify');
const verify = (repo) => repo.gates('verify', '--skip-checks');

function declinedTax(options = {}) {
  const repo = gatedRepo(options);
  repo.approve('- modify: src/board.ts');
  commit(repo, { 'src/tax.ts': 'rounded\n' });
  assertPassed(repo.gates('approve', '--only', '--reason', 'leave the tax'));
  return repo;
}

test('no pattern, plan entry, --yes or waiver lifts a decline, but naming the file does', () => {
  const repo = declinedTax();
  repo.approve('- modify: src/*.ts');
  assertBlocked(verify(repo), 'leave the tax');
  assertPassed(repo.approve('- modify: src/*.ts\n- modify: src/tax.ts'), 'declined before: leave the tax');
  assertPassed(repo.gates('approve', '--yes'), 'Nothing was recorded', '--only src/tax.ts');
  assertPassed(repo.gates('waive', 'scope', '--reason', 'hurry', '--yes'));
  assertBlocked(repo.push(), 'leave the tax');
  assertPassed(repo.gates('approve', '--only', 'src/tax.ts'));
  assertPassed(repo.push());
});

test('approving the plan again does not lift a declined deletion of a file that it lists', () => {
  const repo = gatedRepo();
  repo.approve('- modify: src/tax.ts');
  commit(repo, { 'src/tax.ts': null });
  assertPassed(repo.gates('approve', '--only', '--reason', 'keep it'));
  repo.git('reset', '--hard', 'HEAD~');
  repo.approve('- modify: src/tax.ts\n- modify: src/fmt.ts');
  assertPassed(repo.gates('approve', '--yes'), 'declined before: keep it', 'Still declined: ', 'Nothing was recorded');
  commit(repo, { 'src/tax.ts': 'rounded' });
  assertPassed(verify(repo));
});

test('a decline outlives its record, a new branch name and a copy to another branch', () => {
  const repo = declinedTax();
  repo.git('reset', '--hard', 'HEAD~');
  repo.git('branch', '--move', 'renamed');
  commit(repo, { 'src/tax.ts': 'rounded up\n' });
  repo.approve('- modify: src/*.ts');
  assertBlocked(verify(repo), 'leave the tax');

  repo.git('switch', '--create', 'other', 'main');
  repo.approve('- src/');
  commit(repo, { 'src/tax.ts': 'another task\n' });
  assertPassed(verify(repo));
  commit(repo, { 'src/tax.ts': 'rounded\n', 'src/copy.ts': 'rounded\n' });
  assertBlocked(verify(repo), /src\/copy.ts .*leave the tax/, /src\/tax.ts .*leave the tax/);
});

test('a rejected approval stays withdrawn when the rejection is removed, until the plan is approved again', () => {
  const repo = gatedRepo();
  repo.approve('- modify: src/tax.ts');
  commit(repo, { 'src/tax.ts': 'rounded\n' });
  repo.git('branch', 'earlier');
  assertPassed(repo.gates('plan', 'reject', '--reason', 'wrong rate'));
  commit(repo, { [lastRecord(repo).path]: null });
  assertBlocked(repo.push(), 'wrong rate');
  assertBlocked(repo.push('earlier'), 'wrong rate');
  assertPassed(repo.gates('approve', '--yes'), 'declined before: wrong rate', 'Nothing was recorded');
  assertPassed(repo.approve('- modify: src/tax.ts'), 'rejected the plan');
  assertPassed(repo.push());
  assertBlocked(repo.push('earlier'));
});

test('a decline that has landed does not hold up the next task on that branch', () => {
  const repo = declinedTax({ branch: 'main' });
  commit(repo, { 'src/tax.ts': 'tax\n' });
  assertPassed(repo.push());
  repo.approve('- modify: src/*.ts');
  commit(repo, { 'src/tax.ts': 'a new rate\n' });
  assertPassed(verify(repo));
});

test("an agent that may approve cannot lift a person's no", () => {
  const repo = declinedTax({ config: { approval: { allowAgents: true } } });
  const asAgent = (...args) => repo.gatesWith({ env: { CURSOR_AGENT: '1' } }, ...args);
  assertUndecided(asAgent('approve', '--only', 'src/tax.ts'), 'A person has refused src/tax.ts');
  assertPassed(repo.gates('plan', 'reject', '--reason', 'no'));
  assertUndecided(asAgent('plan', 'approve', 'plans/work.md', '--yes'), 'A person has refused plans/work.md');
});

test('a damaged memory blocks, and says how to go on', () => {
  const repo = declinedTax();
  repo.write({ '.git/gates/refusals-1.json': '[{' });
  paste(repo, assertUndecided(verify(repo), 'is damaged'), /rm .*/);
  assertBlocked(verify(repo), 'leave the tax');
});

test.run();
