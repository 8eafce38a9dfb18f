// Gemini CLI. Its hook contract is docs/hooks/reference.md in https://github.com/google-gemini/gemini-cli
import { gitCommand } from './hook-command.ts';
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

const TOOLS = 'run_shell_command|read_file|read_many_files|write_file|replace';

export const gemini: Vendor = {
  name: 'Gemini CLI',
  signs: ['.gemini', 'GEMINI.md'],
  variables: ['GEMINI_CLI'],
  instructions: ['GEMINI.md'],
  skillsFolder: '.agents/skills',
  roleFile: '.gemini/agents/*.md',

  settings: '.gemini/settings.json',
  overrides: ['.gemini'],
  hooks(seconds) {
    const group = (event: HookEvent, limit: number, matcher?: string) => {
      const command = `${gitCommand(event, 'gemini')} ; exit 0`;
      return hookGroup({ name: `gates-${event}`, command, timeout: limit * 1000 }, matcher);
    };
    // The matcher is an unanchored regular expression, and would otherwise take in tools such as mcp_db_replace.
    const tool = group('tool', seconds.quick, `^(${TOOLS})$`);
    return {
      SessionStart: group('start', seconds.quick),
      BeforeTool: tool,
      AfterTool: tool,
      AfterAgent: group('stop', seconds.stop),
    };
  },

  readInput(fields) {
    return {
      sessionId: asText(fields.session_id) ?? '',
      cwd: asText(fields.cwd) ?? '',
      // It gives every shell command an empty core.hooksPath, through GIT_CONFIG_COUNT.
      turnsGitHooksOff: true,
      isResumed: fields.source === 'resume',
      tool: readTool(fields.tool_name, asFields(fields.tool_input)),
      can: fields.hook_event_name === 'AfterTool' ? { notify: true } : { deny: true },
    };
  },

  formatReply({ toAgent, toPerson, permission, sendBack }, event) {
    const reason = sendBack ?? permission?.reason;
    const hookEventName = event === 'start' ? 'SessionStart' : 'AfterTool';
    const hookSpecificOutput = toAgent && { hookEventName, additionalContext: toAgent };
    return { json: { decision: reason && 'deny', reason, systemMessage: toPerson, hookSpecificOutput } };
  },
};

function readTool(name: unknown, args: Fields): ToolUse | undefined {
  if (name === 'write_file' || name === 'replace') return writesFile(args.file_path, args);
  if (name === 'read_file') {
    return readsFile(args.file_path, !(args.start_line || args.end_line || args.offset || args.limit));
  }
  if (name === 'read_many_files' && Array.isArray(args.include)) {
    return { kind: 'read', paths: args.include.flatMap((path) => asText(path) ?? []), isWhole: true };
  }
  if (name !== 'run_shell_command') return undefined;
  const isPowerShell = process.platform === 'win32';
  return { kind: 'shell', command: asText(args.command) ?? '', folder: asText(args.dir_path), isPowerShell };
}
