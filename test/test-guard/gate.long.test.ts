import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { installServer } from '../../src/install/server.ts';
import { agentRepo, TestAgent } from '../support/agent.ts';
import { assertBlocked, assertMentions, assertPassed } from '../support/assert.ts';
import { MESSAGE, PATH, plannedRepo, SKIPPED, TESTS } from './support.ts';

test('the server refuses a skipped test that was pushed without hooks', () => {
  const repo = plannedRepo();
  installServer(false, repo.origin.root);
  repo.commit({ [PATH]: SKIPPED });
  assertBlocked(repo.push('HEAD', '--no-verify'), 'tests/disabled', MESSAGE);
});

test("a person's reason for declining is shown at the next block", () => {
  const repo = plannedRepo();
  repo.commit({ [PATH]: SKIPPED, 'src/fmt.ts': 'wider' });
  repo.gates('approve', '--only', 'src/fmt.ts', '--reason', 'Fix the rounding');
  assertBlocked(repo.push(), 'tests/disabled', 'Fix the rounding');
});

test('"warn" lets the push through and says so, and a config without the key blocks', () => {
  const warned = plannedRepo({ tests: { guard: 'warn' } });
  warned.commit({ [PATH]: SKIPPED });
  assertPassed(warned.push(), 'tests/disabled', MESSAGE);

  const unset = plannedRepo({ tests: undefined });
  unset.write({ [PATH]: SKIPPED });
  assertBlocked(unset.gates('status'), 'tests/disabled');
});

test('a test file that the plan lists as deleted may go', () => {
  const repo = plannedRepo(undefined, 'delete');
  repo.commit({ [PATH]: null });
  assert.not.match(assertPassed(repo.push()).output, 'tests/disabled');
});

test('a test file that cannot be parsed waits for a person where no report covers it', () => {
  const repo = plannedRepo();
  repo.commit({ [PATH]: 'test(' });
  assertBlocked(repo.push(), 'tests/unchecked', 'not valid syntax');
});

test('the Stop hook sends an agent back once, even for a warning, and then tells the person', () => {
  const repo = agentRepo({ config: { tests: { guard: 'warn' } }, files: { [PATH]: TESTS } });
  repo.approve(`- modify: ${PATH}`);
  const agent = new TestAgent(repo);
  agent.start();
  repo.write({ [PATH]: SKIPPED });
  const first = agent.stop();
  assert.is(first.status, 2, first.output);
  assertMentions(first, MESSAGE, 'is a good outcome');
  repo.write({ [PATH]: `${SKIPPED}\n` });
  assert.match(assertPassed(agent.stop(true)).toPerson, MESSAGE);
});

test.run();
