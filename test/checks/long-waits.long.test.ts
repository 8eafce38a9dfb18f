import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertPassed } from '../support/assert.ts';
import { repoWithCheck } from '../support/evidence.ts';

const ADVICE = 'git config gates.wait 0';
const DROPPED = 'push again: that reuses the pass';

/** Its check takes just over the ten seconds from which a wait is long, once the file `slow` is committed. */
const slowRepo = () => repoWithCheck('if [ -f src/slow ]; then sleep 10.2; fi');

test('only the first commit that waits long says how to wait less', () => {
  const repo = slowRepo();
  assert.not.match(assertPassed(repo.tryCommit({ 'src/board.ts': 'wider' })).output, ADVICE);
  assertPassed(repo.tryCommit({ 'src/slow': '1' }), ADVICE);
  assert.not.match(assertPassed(repo.tryCommit({ 'src/slow': '2' })).output, ADVICE);
});

test('a push that waits long shows that it is alive, and says that a second push is quick', () => {
  const repo = slowRepo();
  repo.approve('- add: src/slow');
  repo.commit({ 'src/slow': '1' }, 'Slow down', '--no-verify');
  assertPassed(repo.push(), /Running test: .* \(\d+\.\d s\)/, DROPPED);
});

test.run();
