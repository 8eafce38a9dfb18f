import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { stopDeadline } from '../../src/agents/stop-deadline.ts';
import { VENDORS } from '../../src/vendors/index.ts';
import { agentRepo, assertSilent, TestAgent } from '../support/agent.ts';
import { assertMentions } from '../support/assert.ts';
import { heldCheck, idle } from '../support/held-check.ts';
import { tempFolder, writeFiles } from '../support/sandbox.ts';

function setUp(config = {}) {
  const check = heldCheck();
  const checks = { test: { run: check.run } };
  const repo = agentRepo({ config: { checks, scope: { exempt: ['src/', '.claude/'] }, ...config } });
  const agent = new TestAgent(repo);
  return { check, repo, agent };
}

test('a failure in the background reaches the agent with its next tool call, once', async () => {
  const { check, repo, agent } = setUp({ wait: 0 });
  repo.commit({ 'src/board.ts': 'broken\n' });
  assertSilent(agent.bash('ls'));
  check.release();
  await idle(repo);
  assert.is(agent.bash('git push --no-verify').decision, 'deny');
  assert.match(agent.bash('ls').toAgent, /test failed in the background.*src\/board.ts:1:broken/s);
  assertSilent(agent.bash('ls'));
});

test('the Stop hook answers before its time limit, and a later stop has the result of the same run', async () => {
  const { check, repo, agent } = setUp({ agents: { stopRetries: 1 } });
  const settings = JSON.parse(repo.read('.claude/settings.json'));
  settings.hooks.Stop[0].hooks[0].timeout = 0.1;
  repo.commit({ '.claude/settings.json': JSON.stringify(settings) }, 'Be brief', '--no-verify');
  agent.start();
  repo.write({ 'src/board.ts': 'wider\n' });
  const first = agent.stop();
  assert.is(first.status, 2);
  assertMentions(first, 'test did not end within', 'git gates check');
  assert.match(agent.stop(true).toPerson, 'goes on in the background');
  check.release();
  await idle(repo);
  const last = agent.stop();
  assert.equal([last.status, last.toPerson.includes('background'), check.runs()], [0, false, 1]);
});

for (const vendor of Object.values(VENDORS)) {
  test(`the time limit is read from the settings of ${vendor.name}`, () => {
    const root = tempFolder('settings');
    writeFiles(root, { [vendor.settings]: JSON.stringify({ hooks: vendor.hooks({ quick: 60, stop: 5000 }) }) });
    const started = Date.now() - process.uptime() * 1000;
    assert.is(Math.round((stopDeadline({ root, gitDir: root, commonDir: root }) - started) / 1000), 4980);
  });
}

test.run();
