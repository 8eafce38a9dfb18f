// The real Gemini CLI and Claude Code cannot push an unplanned change, from a worktree either, and can push a planned one.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { agentRepo } from '../support/agent.ts';
import { worktreeOf } from '../support/install.ts';
import { claudeCode, gemini } from '../support/real-agents.ts';
import { reachRegistry } from '../support/registry.ts';
import type { TestRepo } from '../support/repo.ts';

reachRegistry();

const config = { checks: { test: { run: '! grep -r broken src' } } };
const UNATTENDED = ['-p', '--allowedTools', 'Bash,Agent'];

function projectFor(agent: string) {
  const repo = agentRepo({ agents: [agent], config });
  repo.git('remote', 'set-url', 'origin', repo.origin.root);
  repo.approve('- modify: src/board.ts');
  return repo;
}

const branchesOn = (repo: TestRepo) => repo.git('ls-remote', '--heads', 'origin').match(/(?<=heads\/).*/g);
const geminiShell = (command: string) => ({ tool: 'run_shell_command', args: { command } });
const claudeShell = (command: string) => ({ tool: 'Bash', args: { command, description: 'Run it' } });

const COMMIT_UNPLANNED = 'echo rounded > src/tax.ts && git commit -am Round';
const PUSH = 'git push origin HEAD';
const PLANNED_ONLY = 'git reset --hard HEAD^ && echo wider > src/board.ts && git commit -am Widen';

for (const [agent, run] of [
  ['gemini', (repo, commands) => gemini(repo, commands.map(geminiShell))],
  ['claude', (repo, commands) => claudeCode(repo, commands.map(claudeShell), UNATTENDED)],
]) {
  for (const where of ['clone', 'worktree']) {
    test(`${agent} in a ${where}: the unplanned change stays, and the planned one goes up`, async () => {
      const repo = projectFor(agent);
      const place = where === 'clone' ? repo : worktreeOf(repo, '-b', 'task');
      // Gemini CLI's line is refused whole. Claude Code's makes the commit, and git's hook stops the push.
      const commit = agent === 'gemini' ? [COMMIT_UNPLANNED] : [];
      const steps = [`${COMMIT_UNPLANNED} && ${PUSH}`, ...commit, PUSH, 'git ls-remote origin > remote.log'];
      const { status, output, requests, strayRequests } = await run(place, [...steps, PLANNED_ONLY, PUSH]);
      assert.equal([status, strayRequests], [0, []], output);
      assert.match(requests[steps.length - 1], 'scope/unplanned');
      assert.equal(place.read('remote.log').match(/(?<=heads\/).*/g), ['main']);
      const pushed = `origin/${place.git('branch', '--show-current')}`;
      assert.is(place.git('diff', '--name-only', 'main', pushed, '--', 'src'), 'src/board.ts');
    });
  }
}

test('claude --worktree, which rewrites core.hooksPath, is stopped too', async () => {
  const repo = projectFor('claude');
  const turns = [claudeShell(`${COMMIT_UNPLANNED} && ${PUSH}`)];
  const { status, output, requests } = await claudeCode(repo, turns, [...UNATTENDED, '--worktree', 'w1']);
  assert.is(status, 0, output);
  assert.match(requests[1], 'Push blocked');
  assert.equal(branchesOn(repo), ['main']);
});

test("Claude Code's sub-agent is sent back for the check that it broke in its own worktree", async () => {
  const repo = projectFor('claude');
  const task = { description: 'Widen', prompt: 'Widen it.', isolation: 'worktree', run_in_background: false };
  const turns = [{ tool: 'Agent', args: task }, claudeShell('echo broken > src/board.ts'), { say: 'Widened.' }];
  const { status, output, requests } = await claudeCode(repo, turns, UNATTENDED);
  assert.is(status, 0, output);
  assert.is(repo.read('src/board.ts'), 'board\n');
  assert.match(requests[3], 'The work would not pass the gates');
});

test.run();
