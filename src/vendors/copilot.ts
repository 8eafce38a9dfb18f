// GitHub Copilot's CLI and cloud agent. The CLI also runs the hooks in Claude Code's settings.
// Their hook contract: https://docs.github.com/en/copilot/reference/hooks-reference
import { gitCommand, shCommand } from './hook-command.ts';
import {
  asFields,
  asText,
  type Fields,
  type HookEvent,
  readsFile,
  type ToolUse,
  type Vendor,
  writesFile,
} from './vendor.ts';

const TOOLS = 'bash|powershell|view|create|edit|str_replace_editor|apply_patch';
/** Set in the cloud agent's sandbox only. */
const CLOUD_VARIABLE = 'COPILOT_AGENT_PROMPT';

export const copilot: Vendor = {
  name: 'GitHub Copilot',
  signs: ['.github/copilot-instructions.md', '.github/copilot', '.github/hooks'],
  variables: ['COPILOT_CLI', 'COPILOT_AGENT_SESSION_ID', CLOUD_VARIABLE],
  instructions: ['AGENTS.md'],
  skillsFolder: '.agents/skills',
  roleFile: '.github/agents/*.agent.md',

  settings: '.github/hooks/gates.json',
  overrides: [
    '.github/copilot/settings.json',
    '.github/copilot/settings.local.json',
    '.github/copilot',
    '.github/hooks',
  ],
  settingsVersion: 1,
  hooks(seconds) {
    const entry = (event: HookEvent, timeoutSec: number, matcher?: string) => ({
      type: 'command',
      ...(matcher && { matcher }),
      bash: shCommand(event, 'copilot'),
      powershell: `${gitCommand(event, 'copilot')} ; exit 0`,
      timeoutSec,
    });
    return {
      sessionStart: entry('start', seconds.quick),
      preToolUse: entry('tool', seconds.quick, TOOLS),
      postToolUse: entry('tool', seconds.quick, TOOLS),
      agentStop: entry('stop', seconds.stop),
      subagentStart: entry('start', seconds.quick),
      subagentStop: entry('stop', seconds.stop),
    };
  },

  // Through Claude Code's settings it sends Claude Code's fields, and a timestamp that Claude Code does not send.
  isCaller: (fields) => typeof fields.timestamp === 'string' && 'hook_event_name' in fields,

  readInput(fields) {
    const throughClaude = 'hook_event_name' in fields;
    // The cloud agent has nobody to ask, and would deny the call instead.
    const before = { deny: true, notify: throughClaude, ask: !process.env[CLOUD_VARIABLE] };
    return {
      sessionId: asText(fields.sessionId ?? fields.session_id) ?? '',
      cwd: asText(fields.cwd) ?? '',
      agentId: asText(fields.agentName ?? fields.agent_name),
      isResumed: fields.source === 'resume',
      tool: readTool(asText(fields.toolName ?? fields.tool_name) ?? '', fields.toolArgs ?? fields.tool_input),
      can: 'toolResult' in fields ? { notify: true } : before,
    };
  },

  formatReply({ toAgent, toPerson, permission, sendBack }) {
    // A progress line is the only output that Copilot shows to the person.
    if (toPerson && !toAgent) return { json: { type: 'progress', message: toPerson } };
    const json = {
      additionalContext: toAgent,
      permissionDecision: permission?.decision,
      permissionDecisionReason: permission?.reason,
      decision: sendBack && 'block',
      reason: sendBack,
    };
    return { json };
  },
};

/** Capitalised names are those that it uses in Claude Code's hooks. */
function readTool(name: string, given: unknown): ToolUse | undefined {
  const args = parseArgs(given);
  const path = args.path ?? args.file_path;
  if (['bash', 'powershell', 'Bash'].includes(name)) {
    const isPowerShell = name === 'powershell' || process.platform === 'win32';
    return { kind: 'shell', command: asText(args.command) ?? '', isPowerShell };
  }
  if (name === 'view' || name === 'Read' || args.command === 'view') return readsFile(path, !args.view_range);
  if (!['create', 'edit', 'str_replace_editor', 'apply_patch', 'Write', 'Edit'].includes(name)) return undefined;
  return writesFile(path, args) ?? { kind: 'patch', patch: asText(args.input ?? args.patch) ?? '' };
}

/** Arguments come as an object or as JSON text, and a patch as plain text. */
function parseArgs(given: unknown): Fields {
  if (typeof given !== 'string') return asFields(given);
  try {
    return asFields(JSON.parse(given));
  } catch {
    return { input: given };
  }
}
