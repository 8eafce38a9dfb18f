// Cursor, which also runs the hooks in Claude Code's settings. Its hook contract: https://cursor.com/docs/hooks
import { gitCommand } from './hook-command.ts';
import { asFields, asText, type Fields, readsFile, type ToolUse, type Vendor, writesFile } from './vendor.ts';

export const cursor: Vendor = {
  name: 'Cursor',
  signs: ['.cursor', '.cursorrules'],
  variables: ['CURSOR_AGENT'],
  instructions: ['AGENTS.md'],
  skillsFolder: '.agents/skills',
  roleFile: '.cursor/agents/*.md',

  settings: '.cursor/hooks.json',
  overrides: ['.cursor'],
  settingsVersion: 1,
  hooks(seconds) {
    const tool = { command: gitCommand('tool', 'cursor'), matcher: 'Shell|Read|Write|Delete', timeout: seconds.quick };
    // The stop hook has a limit of its own: agents.stopRetries.
    const stop = { command: gitCommand('stop', 'cursor'), timeout: seconds.stop, loop_limit: null };
    return {
      sessionStart: { command: gitCommand('start', 'cursor'), timeout: seconds.quick },
      preToolUse: tool,
      postToolUse: tool,
      stop,
      subagentStop: stop,
    };
  },

  isCaller: (fields) => 'cursor_version' in fields || 'conversation_id' in fields,
  needsOutput: true,

  readInput(fields) {
    return {
      sessionId: asText(fields.conversation_id) ?? asText(fields.session_id) ?? '',
      cwd: asText(fields.cwd) ?? onlyRoot(fields.workspace_roots) ?? '',
      isBystander: Array.isArray(fields.modified_files) && fields.modified_files.length === 0,
      isInterrupted: fields.status === 'aborted' || fields.status === 'error',
      tool: readTool(fields.tool_name, asFields(fields.tool_input)),
      can: fields.hook_event_name === 'postToolUse' ? { notify: true } : { deny: true },
    };
  },

  formatReply({ toAgent, toPerson, permission, sendBack }) {
    const reason = permission?.reason;
    const json = {
      permission: permission?.decision,
      user_message: reason,
      agent_message: reason,
      additional_context: toAgent,
      followup_message: sendBack,
    };
    // Cursor has no field for a message to the person. It shows stderr in its Hooks output channel.
    return { json, stderr: toPerson };
  },
};

/** Among several roots, the hook's own working directory is the one whose settings started it. */
function onlyRoot(roots: unknown): string | undefined {
  // On Windows a root is written like /c:/dev/app.
  return Array.isArray(roots) && roots.length === 1 ? asText(roots[0])?.replace(/^\/(?=[a-z]:)/i, '') : undefined;
}

function readTool(name: unknown, args: Fields): ToolUse | undefined {
  const path = args.file_path ?? args.path;
  if (name === 'Read') return readsFile(path, !args.limit && !args.offset);
  if (name === 'Write' || name === 'Delete') return writesFile(path, args, name === 'Delete');
  if (name !== 'Shell') return undefined;
  const folder = asText(args.working_directory) ?? asText(args.cwd);
  return { kind: 'shell', command: asText(args.command) ?? '', folder, isPowerShell: process.platform === 'win32' };
}
