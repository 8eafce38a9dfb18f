// Claude Code. Its hook contract: https://code.claude.com/docs/en/hooks
import { anyShellCommand } from './hook-command.ts';
import {
  asFields,
  asText,
  type Fields,
  type HookEvent,
  hookGroup,
  readsFile,
  type ToolUse,
  type Vendor,
  writesFile,
} from './vendor.ts';

const EDIT_TOOLS = ['Edit', 'MultiEdit', 'Write', 'NotebookEdit'];
const EVENT_NAMES = { start: 'SessionStart', tool: 'PreToolUse', plan: 'PostToolUse', stop: 'Stop' };
/** In these permission modes, nobody is expected to answer a prompt. */
const UNATTENDED_MODES = ['bypassPermissions', 'dontAsk'];
const SEND_BACK = 2;

export const claude: Vendor = {
  name: 'Claude Code',
  signs: ['.claude', 'CLAUDE.md', 'CLAUDE.local.md'],
  // Not CLAUDECODE, which an editor also sets in people's own terminals.
  variables: ['CLAUDE_CODE_CHILD_SESSION'],
  instructions: ['CLAUDE.md', '.claude/CLAUDE.md'],
  skillsFolder: '.claude/skills',
  roleFile: '.claude/agents/*.md',

  settings: '.claude/settings.json',
  overrides: ['.claude/settings.local.json', '.claude'],
  defaults: (plansFolder) => ({ plansDirectory: `./${plansFolder}` }),
  hooks(seconds) {
    const group = (event: HookEvent, timeout: number, matcher?: string) => {
      // Copilot runs these hooks too, and must not see a tool hook fail.
      const options = { startFolder: `\${CLAUDE_PROJECT_DIR:-$PWD}`, keepsExitCode: event !== 'tool' };
      return hookGroup({ command: anyShellCommand(event, 'claude', options), timeout }, matcher);
    };
    return {
      SessionStart: group('start', seconds.quick),
      PreToolUse: group('tool', seconds.quick, ['Bash', 'PowerShell', 'Monitor', 'Read', ...EDIT_TOOLS].join('|')),
      PostToolUse: group('plan', seconds.quick, 'ExitPlanMode'),
      Stop: group('stop', seconds.stop),
      SubagentStart: group('start', seconds.quick),
      SubagentStop: group('stop', seconds.stop),
    };
  },

  readInput(fields) {
    const [args, response] = [asFields(fields.tool_input), asFields(fields.tool_response)];
    const isAttended = !UNATTENDED_MODES.includes(asText(fields.permission_mode) ?? '');
    return {
      sessionId: asText(fields.session_id) ?? '',
      cwd: asText(fields.cwd) ?? '',
      agentId: asText(fields.agent_id),
      // Its own helpers, such as the one that compacts the conversation, have no type.
      isBystander: fields.hook_event_name === 'SubagentStop' && fields.agent_type === '',
      isResumed: ['resume', 'compact', 'fork'].includes(asText(fields.source) ?? ''),
      tool: readTool(asText(fields.tool_name) ?? '', args),
      can: { deny: true, notify: true, ask: true, replaceCommand: fields.tool_name === 'Bash' && isAttended },
      plan: {
        text: asText(response.plan) ?? asText(args.plan),
        path: asText(response.filePath) ?? asText(args.planFilePath),
      },
    };
  },

  formatReply({ toAgent, toPerson, permission, sendBack, isForSubagent }, event) {
    if (sendBack) return { stderr: sendBack, exitCode: SEND_BACK };
    const hookSpecificOutput = (toAgent || permission) && {
      hookEventName: isForSubagent ? 'SubagentStart' : EVENT_NAMES[event],
      additionalContext: toAgent,
      permissionDecision: permission?.decision,
      permissionDecisionReason: permission?.reason,
      updatedInput: permission?.command && { command: permission.command },
    };
    return { json: { systemMessage: toPerson, hookSpecificOutput } };
  },
};

function readTool(name: string, args: Fields): ToolUse | undefined {
  const command = asText(args.command) ?? '';
  if (name === 'Bash' || name === 'Monitor') return { kind: 'shell', command };
  if (name === 'PowerShell') return { kind: 'shell', command, isPowerShell: true };
  if (name === 'Read') return readsFile(args.file_path, !args.limit && !args.offset);
  return EDIT_TOOLS.includes(name) ? writesFile(args.file_path ?? args.notebook_path, args) : undefined;
}
