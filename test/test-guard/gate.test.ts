import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { auditOf } from '../audit/support.ts';
import { assertBlocked, assertPassed } from '../support/assert.ts';
import { MESSAGE, PATH, plannedRepo, SKIPPED } from './support.ts';

test('a skipped test blocks until a person accepts it, and again once that test changes', async () => {
  const repo = plannedRepo();
  repo.commit({ [PATH]: SKIPPED }, 'Skip');
  const headline = 'Push blocked: 1 file on work has disabled or changed tests';
  assertBlocked(repo.push(), headline, 'tests/disabled', `${PATH}:1`, MESSAGE, 'git gates approve');
  assert.match(
    repo.gates('approve').output,
    'Waiting on work\n',
    'the file is planned, so nothing is outside the plan',
  );
  assertBlocked(repo.gates('verify', '--format', 'markdown'), 'tests/disabled', 'is now skipped');
  const audited = async () => (await auditOf(repo)).commits.find(({ subject }) => subject === 'Skip');
  assert.equal([(await audited()).gap, (await audited()).findings[0].code], [true, 'tests/disabled']);

  assertPassed(repo.gates('approve', '--yes'));
  assertPassed(repo.push(), 'tests/accepted');
  assert.equal([(await audited()).gap, (await audited()).findings[0].code], [false, 'tests/accepted']);

  repo.write({ [PATH]: `\n${SKIPPED.replace('0, 0', '0, 0.0')}` });
  assert.not.match(repo.gates('status').output, 'tests/disabled');
  repo.write({ [PATH]: SKIPPED.replace('116', '115') });
  assertBlocked(repo.gates('status'), 'tests/disabled');
});

test.run();
