import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertPassed, assertUndecided } from '../support/assert.ts';
import { start } from '../support/evidence.ts';
import { repoWithHeldCheck } from '../support/held-check.ts';
import { gatedRepo, gatesBin } from '../support/repo.ts';

for (const flag of ['--all', '--quiet']) {
  test(`an approval waits for a running git commit ${flag}, and both are made`, async () => {
    const { repo, check } = repoWithHeldCheck({ scope: {} });
    repo.write({ 'src/tax.ts': 'rounded' });
    repo.git('add', '--all');
    const commit = start(repo, 'git', 'commit', flag, '--message=Round');
    await check.started();
    const approval = spawn(process.execPath, [gatesBin, 'approve', '--yes'], { cwd: repo.root });
    const ended = once(approval, 'close');
    const [said] = await Promise.race([once(approval.stderr, 'data'), ended]);
    check.release();
    assert.match(String(said), 'Waiting for the commit');
    assertPassed(await commit.ended);
    assert.is((await ended)[0], 0);
    assert.match(repo.git('log', '-2', '--format=%s'), /approve .*\nRound$/);
    assert.is(repo.git('status', '--porcelain'), '');
  });
}

test("another command's lock is left alone", () => {
  const repo = gatedRepo();
  repo.write({ 'src/tax.ts': 'rounded', '.git/index.lock': '' });
  assert.not.match(assertUndecided(repo.gates('approve', '--yes'), 'Let it finish').output, /remove/i);
});

test.run();
