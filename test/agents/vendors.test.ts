// Each vendor's documented input, given to the commands in its written settings.
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { VENDORS } from '../../src/vendors/index.ts';
import { agentRepo } from '../support/agent.ts';
import { assertBlocked, assertPassed } from '../support/assert.ts';
import { gatedRepo, TestRepo } from '../support/repo.ts';
import { tempFolder } from '../support/sandbox.ts';

const config = { checks: { test: { run: '! grep -r broken src' } } };

function commandOf(repo, agent, event) {
  const [entry] = JSON.parse(repo.read(VENDORS[agent].settings)).hooks[event];
  return entry.hooks?.[0].command ?? entry.command ?? entry.bash;
}

function fire(repo, agent, event, fields) {
  const input = JSON.stringify({ cwd: repo.root, ...fields });
  return JSON.parse(assertPassed(repo.run('sh', ['-c', commandOf(repo, agent, event)], { input })).stdout || '{}');
}

/** Cursor appends its input to the command as a here-document. */
function fireCursor(repo, event, fields = {}, [agent, key] = ['cursor', event]) {
  const common = {
    conversation_id: 'c',
    cursor_version: '2.4.0',
    workspace_roots: [repo.root],
    hook_event_name: event,
  };
  const script = `${commandOf(repo, agent, key)} <<'INPUT'\n${JSON.stringify({ ...common, ...fields })}\nINPUT`;
  return JSON.parse(assertPassed(repo.run('sh', ['-c', script])).stdout);
}

const shell = (command) => ({ tool_name: 'Shell', tool_input: { command } });

test('Cursor gets the summary, a denial, a notice after an edit and a follow-up at stop, in a linked worktree', () => {
  const repo = new TestRepo(join(tempFolder('linked'), "it's here"));
  agentRepo({ agents: ['cursor'], config }).git('worktree', 'add', '-b', 'linked', repo.root);
  repo.approve('- modify: src/board.ts');
  assert.match(fireCursor(repo, 'sessionStart').additional_context, 'modify src/board.ts');
  assert.equal(fireCursor(repo, 'preToolUse', shell('npm test')), {});
  const { permission, agent_message } = fireCursor(repo, 'preToolUse', shell('git push --no-verify'));
  assert.equal([permission, agent_message.includes('--no-verify')], ['deny', true]);
  const removal = { tool_name: 'Delete', tool_input: { file_path: repo.path('.husky/pre-push') } };
  assert.is(fireCursor(repo, 'preToolUse', removal).permission, 'deny');

  const edit = { tool_name: 'Write', tool_input: { file_path: repo.path('src/tax.ts'), content: 'x' } };
  assert.equal(fireCursor(repo, 'preToolUse', edit), {});
  assert.match(fireCursor(repo, 'postToolUse', edit).additional_context, 'src/tax.ts');

  repo.write({ 'src/board.ts': 'broken' });
  assert.equal(fireCursor(repo, 'stop', { status: 'aborted' }), {});
  assert.match(fireCursor(repo, 'stop', { status: 'completed' }).followup_message, 'exit 1');
});

test("through Claude Code's settings, Cursor and Copilot get their own form of answer, unless they have their own hooks", () => {
  const copilotCall = {
    hook_event_name: 'PreToolUse',
    timestamp: '2026-01-05T10:00:00Z',
    tool_name: 'Write',
    tool_input: { path: '.gates/approvals/mine.json' },
  };
  const decisions = (agents) => {
    const repo = agentRepo({ agents });
    return [
      fireCursor(repo, 'preToolUse', shell('git push --no-verify'), ['claude', 'PreToolUse']).permission,
      fire(repo, 'claude', 'PreToolUse', copilotCall).permissionDecision,
    ];
  };
  assert.equal(decisions(['claude']), ['deny', 'deny']);
  assert.equal(decisions(['claude', 'cursor']), [undefined, 'deny']);
  assert.equal(decisions(['claude', 'copilot']), ['deny', undefined]);
});

test('Gemini is denied before a call, and its one notice about a missing plan waits until after it', () => {
  const repo = agentRepo({ agents: ['gemini'] });
  const use = (event, tool_name, tool_input) =>
    fire(repo, 'gemini', event, { session_id: 's', hook_event_name: event, tool_name, tool_input });
  assert.is(use('BeforeTool', 'run_shell_command', { command: 'rm pre-push', dir_path: '.husky' }).decision, 'deny');
  assert.equal(use('BeforeTool', 'replace', { file_path: 'src/tax.ts' }), {});
  const { hookSpecificOutput } = use('AfterTool', 'replace', { file_path: 'src/tax.ts' });
  assert.match(hookSpecificOutput.additionalContext, 'scope/no-plan');
});

test("Copilot's arguments are read as an object, as JSON text and as a patch", () => {
  const repo = agentRepo({ agents: ['copilot'] });
  for (const [toolName, toolArgs] of [
    ['bash', { command: 'git commit -n' }],
    ['bash', '{ "command": "git commit -n" }'],
    ['apply_patch', '*** Begin Patch\n*** Delete File: .husky/pre-push\n*** End Patch'],
  ]) {
    assert.is(fire(repo, 'copilot', 'preToolUse', { toolName, toolArgs }).permissionDecision, 'deny');
  }
});

test('a launcher that fails or is missing denies no tool call', () => {
  const repo = agentRepo({ agents: ['claude', 'cursor', 'gemini', 'copilot'] });
  for (const launcher of ['exit 2\n', null]) {
    repo.write({ '.husky/gates': launcher });
    assert.equal(fire(repo, 'claude', 'PreToolUse', {}), {});
    assert.equal(fire(repo, 'gemini', 'BeforeTool', {}), {});
    assert.equal(fire(repo, 'copilot', 'preToolUse', {}), {});
    assert.equal(fireCursor(repo, 'preToolUse'), {});
  }
});

test("every vendor's settings are protected", () => {
  const repo = agentRepo({ agents: ['gemini', 'copilot'] });
  repo.approve('- modify: .gemini/\n- add: .github/');
  repo.commit({ '.gemini/settings.json': '{}\n', '.github/copilot/settings.json': '{ "disableAllHooks": true }\n' });
  assertBlocked(repo.push(), 'scope/protected', '.gemini/settings.json', '.github/copilot/settings.json');
  repo.approve('- modify: .gemini/settings.json\n- add: .github/copilot/settings.json');
  assertPassed(repo.push());
});

test('an agent that is known only by a variable cannot approve', () => {
  const repo = gatedRepo();
  repo.write({ 'plans/a.md': '# A\n\n## Files to change\n- modify: src/board.ts\n' });
  for (const name of ['COPILOT_CLI', 'OPENCODE', 'AI_AGENT']) {
    const { status, output } = repo.gatesWith({ env: { [name]: '1' } }, 'plan', 'approve', 'plans/a.md', '--yes');
    assert.ok(status !== 0 && output.includes(`${name} is set`), output);
  }
});

test.run();
