import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { agentRepo, assertSilent, TestAgent } from '../support/agent.ts';
import { assertMentions, assertPassed } from '../support/assert.ts';
import { tempFolder } from '../support/sandbox.ts';

/** The check fails while a file in src/ says "broken". */
function setUp({ approved = true, before = {}, config = {} } = {}) {
  const tally = join(tempFolder(), 'runs');
  const checks = { test: { run: `echo >>${tally}; if grep -r broken src; then exit 7; fi | cat` } };
  const repo = agentRepo({ config: { checks, ...config } });
  if (approved) repo.approve('- modify: src/board.ts\n- modify: src/fmt.ts');
  repo.write(before);
  const agent = new TestAgent(repo);
  agent.start();
  const count = () => (existsSync(tally) ? readFileSync(tally, 'utf8').length : 0);
  const earlier = count();
  return { repo, agent, runs: () => count() - earlier };
}

function assertSentBack(result, ...parts) {
  assert.equal([result.status, result.stdout], [2, ''], result.output);
  assertMentions(result, ...parts);
  assert.not.match(result.stderr, /restore|stash|reset|revert|discard/);
}

function assertLetStop(result, ...parts) {
  assertPassed(result, ...parts);
  assert.equal([Boolean(result.toPerson), result.toAgent], [true, '']);
  assert.not.match(result.toPerson, /restore|stash|reset|revert|discard/);
}

test('no check runs when nothing has changed, or when this content has passed', () => {
  const { repo, agent, runs } = setUp({ before: { 'src/fmt.ts': 'untested' } });
  assertSilent(agent.stop());
  assert.is(runs(), 0);
  repo.write({ 'src/board.ts': 'wider' });
  assertPassed(repo.gates('check'));
  assertSilent(agent.stop());
  assert.is(runs(), 1);
  repo.write({ 'src/board.ts': 'wider still' });
  assertSilent(agent.stop());
  assert.is(runs(), 2);
});

test('a failure sends the agent back with the command, the exit code and the last lines, after a compaction too', () => {
  const { repo, agent } = setUp();
  repo.write({ 'src/board.ts': 'broken' });
  agent.start('compact');
  assertSentBack(agent.stop(), 'grep -r broken src', 'exit 7', 'src/board.ts:broken', 'git gates check');
  repo.write({ 'src/board.ts': 'fixed' });
  assertSilent(agent.stop(true));
});

test('masking a failure sends the agent back, but one that was masked at its start does not', () => {
  const manifest = (test: string) => ({ 'package.json': JSON.stringify({ scripts: { test } }) });
  const [honest, masked] = [manifest('node test.js'), manifest('node test.js || true')];
  for (const before of [honest, { ...masked, 'src/board.ts': 'broken' }]) {
    const repo = agentRepo({ config: { checks: { test: { run: 'npm test' } } } });
    repo.approve('- src/\n- add: package.json\n- add: test.js');
    repo.write({
      ...before,
      'test.js': "require('assert').notEqual(require('fs').readFileSync('src/board.ts', 'utf8'), 'broken');",
    });
    const agent = new TestAgent(repo);
    agent.start();
    repo.write({ ...masked, 'src/board.ts': 'broken', 'src/fmt.ts': 'edited' });
    if (before === honest) assertSentBack(agent.stop(), 'evidence/masked');
    else assertLetStop(agent.stop(), 'before the agent started');
  }
});

test('after the retry limit the person is told, and the same files are not raised again', () => {
  const { repo, agent } = setUp({ config: { agents: { stopRetries: 2 } } });
  repo.commit({ 'src/board.ts': 'broken' });
  assertSentBack(agent.stop());
  repo.write({ 'src/board.ts': 'still broken' });
  assertSentBack(agent.stop(true));
  assertLetStop(agent.stop(true), 'sent back 2 times', 'exit 7');
  assertSilent(agent.stop());
});

test('a change outside the plan sends the agent back once, as only a person can approve it', () => {
  const { repo, agent } = setUp();
  repo.write({ 'src/extra.ts': 'new' });
  assertSentBack(agent.stop(), 'src/extra.ts', 'scope/unplanned', 'git gates approve');
  assertLetStop(agent.stop(true), 'src/extra.ts');
});

test('a failure and a stray file from before the agent started are for the person, until fixed', () => {
  const { repo, agent } = setUp({ before: { 'src/stray.ts': 'broken' } });
  repo.write({ 'src/board.ts': 'wider' });
  assertLetStop(agent.stop(), /exit 7.*before the agent started/, /src\/stray\.ts.*before the agent started/);
  assert.is(repo.read('src/stray.ts'), 'broken');

  repo.write({ 'src/stray.ts': null });
  assertSilent(agent.stop());
  repo.write({ 'src/board.ts': 'broken anew' });
  assertSentBack(agent.stop(), 'exit 7');
});

test('a check that failed at the start sends the agent back once another of its tests fails', () => {
  const point = (name: string) => `grep -q broken src/${name}.ts && { printf 'not '; s=1; }; echo ok - ${name}`;
  const checks = { test: { run: `s=0; echo 1..2; ${point('fmt')}; ${point('board')}; exit $s` } };
  const { repo, agent } = setUp({ before: { 'src/fmt.ts': 'broken' }, config: { checks } });
  repo.write({ 'src/board.ts': 'wider' });
  assertLetStop(agent.stop(), 'before the agent started');
  repo.write({ 'src/board.ts': 'broken' });
  assertSentBack(agent.stop(), 'not ok - board');
  repo.write({ 'src/fmt.ts': 'fixed' });
  assertSentBack(agent.stop(), 'not ok - board');
});

test('an error in an ADR that the agent wrote sends it back', () => {
  const { repo, agent } = setUp({ approved: false });
  repo.write({ 'docs/adr/0001-queue.md': '# ADR-0001: Queue\n\n- Status: Maybe\n- Date: 2026-01-05\n' });
  assertSentBack(agent.stop(), 'adr/status');
});

test('with no approval, changes are for the person, and a failure is still for the agent', () => {
  const { repo, agent } = setUp({ approved: false });
  repo.write({ 'src/tax.ts': 'rounded' });
  assertLetStop(agent.stop(), 'scope/no-plan', 'git gates approve');
  repo.write({ 'src/tax.ts': 'broken' });
  assertSentBack(agent.stop(), 'exit 7');
});

test('a session whose start was never seen answers for the whole branch', () => {
  const { repo, agent } = setUp();
  repo.commit({ 'src/board.ts': 'broken' });
  agent.sessionId = '../../unseen';
  assertSentBack(agent.stop(), 'exit 7');
});

test.run();
