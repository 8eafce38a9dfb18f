// approval.prompt in the real Claude Code, against a scripted model on loopback.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { agentRepo } from '../support/agent.ts';
import { assertBlocked, assertPassed } from '../support/assert.ts';
import { claudeCode } from '../support/real-agents.ts';
import { lastRecord } from '../support/records.ts';
import { reachRegistry } from '../support/registry.ts';

reachRegistry();
const APPROVE = { tool: 'Bash', args: { command: 'git gates approve', description: 'Ask for approval' } };

function waitingRepo() {
  const repo = agentRepo({ agents: ['claude'], config: { approval: { prompt: true } } });
  repo.commit({ 'src/tax.ts': 'rounded' }, 'Round the tax');
  return repo;
}

const claude = (repo, args: string[], dialogue?, turns = [APPROVE]) => claudeCode(repo, turns, args, dialogue);

test('the person sees the whole list in the prompt, and their yes is the approval', async () => {
  const repo = waitingRepo();
  const parts = Array.from({ length: 60 }, (_, index) => `src/parts/part${index}.ts`);
  repo.commit(Object.fromEntries(parts.map((path) => [path, 'part'])), "Split it | touch x; $(touch x) isn't");
  const { output, requests, strayRequests } = await claude(
    repo,
    ['--permission-mode', 'default', '--allowedTools', 'Bash'],
    [
      ['proceed?', ''],
      ['Finished.', '/exit'],
    ],
  );
  assert.match(output, /src\/tax\.ts\s*\+1\s*-1\s*Round\s*the\s*tax/);
  assert.equal([lastRecord(repo).how, strayRequests], ['prompt', []]);
  assert.equal(
    parts.filter((path) => !output.split('proceed?')[0].includes(path)),
    [],
  );
  assert.match(requests[1], 'Approved src/parts');
  assert.not.match(requests[1], '--token');
  assert.is(repo.git('status', '--porcelain'), '');
  assertPassed(repo.push());
});

test("after the person's no, nothing is approved and the agent's next step revokes the token", async () => {
  const repo = waitingRepo();
  const look = { tool: 'Read', args: { file_path: repo.path('src/tax.ts') } };
  const dialogue = [
    ['proceed?', '\x1b[A'],
    ['Interrupted', 'Go on.'],
    ['Finished.', '/exit'],
  ];
  const { output, requests } = await claude(repo, ['--permission-mode', 'default'], dialogue, [APPROVE, look]);
  assert.match(output, /src\/tax\.ts.*Yes\s*approves\s*all.*proceed\?/s);
  assert.match(requests[1], 'rejected');
  assert.not.match(requests[1], '--token');
  assert.equal([repo.has('.gates/approvals'), repo.has('.git/gates-prompt')], [false, false]);
});

for (const flags of [
  [],
  ['--allowedTools', 'Bash'],
  ['--permission-mode', 'dontAsk'],
  ['--permission-mode', 'acceptEdits'],
]) {
  test(`with no person present, nothing is approved: claude -p ${flags.join(' ')}`, async () => {
    const repo = waitingRepo();
    const { status, output, requests, strayRequests } = await claude(repo, ['-p', ...flags]);
    assert.equal([status, strayRequests, repo.has('.gates/approvals')], [0, [], false], output);
    assert.match(requests[1], '"is_error":true');
    assert.not.match(requests[1], '--token');
    assertBlocked(repo.push(), 'scope/no-plan');
  });
}

test.run();
