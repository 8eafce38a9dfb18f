import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertBlocked, assertPassed } from '../support/assert.ts';
import { start } from '../support/evidence.ts';
import { heldCheck, idle, queued } from '../support/held-check.ts';
import { testWith } from '../support/platform.ts';
import { gatedRepo, gatesBin } from '../support/repo.ts';

const pricedAt = (price: number) => ({
  'src/price.js': `module.exports = ${price};\n`,
  'test/price.test.js': `require('node:test')('price', () => require('assert').equal(require('../src/price.js'), ${price}));\n`,
});

/** A branch whose edited test needs a replay. The tip has passed, and the next run is held. */
function setUp(more = {}) {
  const check = heldCheck('node --test test/price.test.js');
  const repo = gatedRepo({ config: { checks: { test: { run: check.run } } }, files: pricedAt(1) });
  repo.approve('- modify: src/price.js\n- modify: test/price.test.js');
  check.release();
  repo.commit({ ...pricedAt(2), ...more });
  check.hold();
  return { repo, check };
}

test('a push that the scope blocks answers at once, and approve gets the replay that it started', async () => {
  const { repo, check } = setUp({ 'src/tax.ts': 'rounded\n' });
  assertBlocked(repo.push(), 'src/tax.ts');
  await check.started(2);
  const approve = start(repo, process.execPath, gatesBin, 'approve', '--yes');
  check.release();
  assertPassed(await approve.ended, 'src/tax.ts', 'test/price.test.js');
  const runs = check.runs();
  assertPassed(repo.push());
  assert.is(check.runs(), runs);
  await idle(repo);
});

testWith('posix')('a replay outlives a push that is killed, and one that is cancelled leaves no outcome', async () => {
  const { repo, check } = setUp();
  const killPush = async (runs: number) => {
    const push = start(repo, 'git', 'push', 'origin', 'HEAD');
    await check.started(runs);
    push.signal('SIGKILL');
    await push.ended;
  };
  await killPush(2);
  repo.gates('check', '--cancel');
  assertPassed(repo.gates('approve', '--list'), 'Nothing is waiting');

  await killPush(3);
  const push = start(repo, 'git', 'push', 'origin', 'HEAD');
  await queued(repo, 2);
  check.release();
  assertBlocked(await push.ended, 'tests/changed');
  // The tip, the replay that was cancelled, the replay, and the base.
  assert.is(check.runs(), 4);
  await idle(repo);
});

test.run();
