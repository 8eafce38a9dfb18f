// Codex CLI, whose hooks follow Claude Code's with few differences: https://developers.openai.com/codex/hooks
import { claude } from './claude.ts';
import { gitCommand, shCommand } from './hook-command.ts';
import { asFields, asText, type HookEvent, hookGroup, type Vendor } from './vendor.ts';

export const codex: Vendor = {
  name: 'Codex',
  signs: ['.codex', 'AGENTS.md'],
  variables: ['CODEX_THREAD_ID', 'CODEX_SANDBOX'],
  instructions: ['AGENTS.md'],
  skillsFolder: '.agents/skills',
  roleFile: '.codex/agents/*.toml',

  settings: '.codex/hooks.json',
  overrides: ['.codex/config.toml', '.codex'],
  hooks(seconds) {
    const group = (event: HookEvent, timeout: number, matcher?: string) => {
      // Codex uses the person's own shell, which may be fish. It skips a changed command until that is trusted again.
      const command = `sh -c '${shCommand(event, 'codex', { keepsExitCode: true })}'`;
      const commandWindows = gitCommand(event, 'codex', { keepsExitCode: true });
      return hookGroup({ command, commandWindows, timeout }, matcher);
    };
    return {
      SessionStart: group('start', seconds.quick),
      PreToolUse: group('tool', seconds.quick, 'Bash|apply_patch'),
      Stop: group('stop', seconds.stop),
      SubagentStart: group('start', seconds.quick),
      SubagentStop: group('stop', seconds.stop),
    };
  },

  readInput(fields) {
    // Codex takes `ask` for a failed hook, and would drop the notice with it.
    const input = { ...claude.readInput(fields), can: { deny: true, notify: true } };
    if (fields.tool_name !== 'apply_patch') return input;
    return { ...input, tool: { kind: 'patch', patch: asText(asFields(fields.tool_input).command) ?? '' } };
  },

  formatReply: claude.formatReply,
};
