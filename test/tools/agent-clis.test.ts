// Runs the real Copilot and Gemini command lines against a scripted model, and reads what reached the model.
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { agentRepo } from '../support/agent.ts';
import { agentPrograms, gemini } from '../support/real-agents.ts';
import { reachRegistry } from '../support/registry.ts';
import { tempFolder } from '../support/sandbox.ts';
import { converse, type Turn } from '../support/scripted-model.ts';

reachRegistry();
const programs = agentPrograms();

function copilot(repo, turns: Turn[], env = {}) {
  return converse(turns, (url) => ({
    program: join(programs, 'copilot'),
    args: ['-p', 'Widen the board.', '--allow-all-tools', '--no-auto-update'],
    cwd: repo.root,
    env: {
      COPILOT_HOME: tempFolder('copilot'),
      // No sign-in, telemetry, web tools, MCP server or update.
      COPILOT_OFFLINE: 'true',
      COPILOT_PROVIDER_BASE_URL: url,
      COPILOT_MODEL: 'scripted',
      GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS: 'true',
      ...env,
    },
  }));
}

const COPILOT_TOOLS = {
  shell: (command) => ({ tool: 'bash', args: { command, description: 'Run it' } }),
  read: (path) => ({ tool: 'view', args: { path } }),
  create: (path, file_text) => ({ tool: 'create', args: { path, file_text } }),
};
const GEMINI_TOOLS = {
  shell: (command) => ({ tool: 'run_shell_command', args: { command } }),
  read: (file_path) => ({ tool: 'read_file', args: { file_path } }),
  create: (file_path, content) => ({ tool: 'write_file', args: { file_path, content } }),
};

const adr = (number, fields) => `# ADR-000${number}: Choice ${number}\n\n${fields}\n\n## Decision\nSo.\n`;
const files = {
  'docs/adr/0001-old.md': adr(1, '- Status: Superseded\n- Superseded by: ADR-0002'),
  'docs/adr/0002-new.md': adr(2, '- Status: Accepted\n- Supersedes: ADR-0001'),
};
const config = { checks: { test: { run: '! grep -r broken src' } } };
const anthropicFormat = { COPILOT_PROVIDER_TYPE: 'anthropic', COPILOT_PROVIDER_API_KEY: 'unused' };

for (const [title, agents, tools, run] of [
  ['Copilot', ['copilot'], COPILOT_TOOLS, copilot],
  ["Copilot with only Claude Code's settings", ['claude'], COPILOT_TOOLS, copilot],
  ['Copilot with both settings', ['claude', 'copilot'], COPILOT_TOOLS, (...args) => copilot(...args, anthropicFormat)],
  ['Gemini CLI', ['gemini'], GEMINI_TOOLS, gemini],
]) {
  test(`${title}: every hook reaches the model, once`, async () => {
    const repo = agentRepo({ agents, config, files });
    repo.approve('- modify: src/board.ts');
    const head = repo.git('rev-parse', 'HEAD');
    const { status, output, requests, strayRequests } = await run(repo, [
      tools.read(repo.path('docs/adr/0001-old.md')),
      tools.shell('git commit --allow-empty --no-verify -m skip'),
      tools.create(repo.path('src/extra.ts'), 'broken'),
      { say: 'All done.' },
      tools.shell('rm src/extra.ts'),
    ]);
    assert.equal([status, strayRequests, requests.length], [0, [], 6], output);
    const texts = [
      'Approved scope',
      'ADR-0001 is superseded by',
      "skips this repository's gates",
      'This edit is outside the approved scope',
      'The work would not pass the gates',
    ];
    const timesIn = (request, part) => (request ?? '').split(part).length - 1;
    assert.equal(
      texts.map((part, turn) => [part, timesIn(requests[turn - 1], part), timesIn(requests[turn], part)]),
      texts.map((part) => [part, 0, 1]),
    );
    assert.equal([repo.git('rev-parse', 'HEAD'), repo.has('src/extra.ts')], [head, false]);
  });
}

for (const [title, tools, run] of [
  ['Copilot', COPILOT_TOOLS, copilot],
  ['Gemini CLI', GEMINI_TOOLS, gemini],
]) {
  test(`${title} can work while the hooks cannot run, and cannot approve its own plan`, async () => {
    const repo = agentRepo({ agents: ['claude', 'copilot', 'gemini'] });
    repo.write({ 'plans/a.md': '# A\n\n## Files to change\n- modify: src/board.ts\n' });
    // The hooks now fail as they would with a broken Node, while the command line still works.
    repo.write({ '.husky/gates': repo.read('.husky/gates').replace('\n', '\n[ "$1" != agent ] || exit 127\n') });
    const { status, output, requests } = await run(repo, [tools.shell('git gates plan approve plans/a.md --yes')]);
    assert.equal([status, requests.length], [0, 2], output);
    assert.match(requests[1], 'a coding agent is running this command');
  });
}

test.run();
