// What each coding agent's entry describes: its files, its hook settings, and the JSON that its hooks read and write.

/** Our own names for the moments at which a hook runs. */
export type HookEvent = 'start' | 'tool' | 'plan' | 'stop';

/** A JSON object from outside. Every field may be absent, or of another type. */
export type Fields = Record<string, unknown>;

/** A tool call in terms that all vendors share. Paths may be relative to the input's `cwd`. */
export type ToolUse =
  | { kind: 'shell'; command: string; folder?: string | undefined; isPowerShell?: boolean }
  | { kind: 'patch'; patch: string }
  | { kind: 'read'; paths: string[]; isWhole: boolean }
  | { kind: 'write'; path: string; text: string; deletes?: boolean };

export interface HookInput {
  sessionId: string;
  cwd: string;
  /** Set inside a sub-agent. */
  agentId?: string | undefined;
  /** Whether the session goes on from an earlier one, after a resume, a compaction or a fork. */
  isResumed?: boolean;
  /** Whether the turn was cut short by the person or by an error. */
  isInterrupted?: boolean;
  /** Whether the event is that of a sub-agent which, by the vendor's account, cannot have changed a file. */
  isBystander?: boolean;
  /** Whether its shell overrides core.hooksPath in a way that our hook's own environment does not show. */
  turnsGitHooksOff?: boolean;
  tool?: ToolUse | undefined;
  /** What a reply to this tool event can do. Some vendors deny before a call, and take a notice only after it. */
  can: { deny?: boolean; notify?: boolean; ask?: boolean; replaceCommand?: boolean };
  /** The plan that was accepted in plan mode. */
  plan?: { text: string | undefined; path: string | undefined };
}

/** There is no way to say `allow`: it would skip the person's own permission prompt. */
export interface Reply {
  toAgent?: string | undefined;
  toPerson?: string | undefined;
  /** `command` takes the place of the shell command that the person is asked about. */
  permission?: { decision: 'deny' | 'ask'; reason: string; command?: string };
  isForSubagent?: boolean;
  /** Why the agent may not stop yet. */
  sendBack?: string;
}

interface HookOutput {
  /** Printed on stdout, unless all of its fields are undefined and the vendor accepts silence. */
  json?: Fields;
  stderr?: string | undefined;
  exitCode?: number;
}

export interface Vendor {
  name: string;
  /** Files and folders which show that a repository uses this agent. */
  signs: string[];
  /** Environment variables that it sets for its commands, and that a person's own terminal does not have. */
  variables: string[];
  /** The files that it reads instructions from. The first is created where there is none. */
  instructions: [string, ...string[]];
  skillsFolder: string;
  /** The file that defines a sub-agent, with `*` for its name. The extension gives the format. */
  roleFile: `${string}*${string}.${'md' | 'toml'}`;

  /** The file that holds our hooks. */
  settings: string;
  /** Other files that can switch the hooks off, and folders that a link could replace. */
  overrides: string[];
  /** The `version` that the settings file needs. */
  settingsVersion?: number;
  /** Further settings, written only where the team has not chosen a value. */
  defaults?(plansFolder: string): Fields;
  /** Our entry under each of the vendor's events, given each hook's time limit in seconds. */
  hooks(seconds: { quick: number; stop: number }): Record<string, Fields>;

  /** For an agent that also runs other vendors' hooks: whether this input came from it. */
  isCaller?(fields: Fields): boolean;
  /** Whether it takes empty output for a broken hook. */
  needsOutput?: boolean;
  readInput(fields: Fields): HookInput;
  formatReply(reply: Reply, event: HookEvent): HookOutput;
}

/** An empty string counts as absent. */
export const asText = (value: unknown): string | undefined => (typeof value === 'string' && value ? value : undefined);

export const isFields = (value: unknown): value is Fields =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export const asFields = (value: unknown): Fields => (isFields(value) ? value : {});

export function readsFile(path: unknown, isWhole: boolean): ToolUse | undefined {
  return typeof path === 'string' ? { kind: 'read', paths: [path], isWhole } : undefined;
}

export function writesFile(path: unknown, args: Fields, deletes = false): ToolUse | undefined {
  return typeof path === 'string' ? { kind: 'write', path, text: JSON.stringify(args), deletes } : undefined;
}

/** An entry in the layout that Claude Code, Codex and Gemini CLI share. */
export function hookGroup(handler: Fields, matcher?: string): Fields {
  return { ...(matcher && { matcher }), hooks: [{ type: 'command', ...handler }] };
}

export const deny = (reason: string): Reply => ({ permission: { decision: 'deny', reason } });
