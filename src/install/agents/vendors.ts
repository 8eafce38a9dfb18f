import { CLAUDE_SETTINGS_PATH, CODEX_HOOKS_PATH } from '../../config/paths.ts';
import type { Config } from '../../config/schema.ts';

export const AGENTS = ['claude', 'codex'] as const;
export type Agent = (typeof AGENTS)[number];

interface Vendor {
  name: string;
  settings: string;
  skill: string;
  /** The files that it reads instructions from; the first is made where there is none. */
  instructions: [string, ...string[]];
  /** Files and folders that show that it is in use. */
  signs: string[];
}

export const VENDORS: Record<Agent, Vendor> = {
  claude: {
    name: 'Claude Code',
    settings: CLAUDE_SETTINGS_PATH,
    skill: '.claude/skills/gates-check/SKILL.md',
    instructions: ['CLAUDE.md', '.claude/CLAUDE.md'],
    signs: ['.claude', 'CLAUDE.md', 'CLAUDE.local.md'],
  },
  codex: {
    name: 'Codex',
    settings: CODEX_HOOKS_PATH,
    skill: '.agents/skills/gates-check/SKILL.md',
    instructions: ['AGENTS.md'],
    signs: ['.codex', 'AGENTS.md'],
  },
};

export interface HookGroup {
  matcher?: string;
  hooks: [{ type: 'command'; command: string; timeout: number }];
}

const QUICK_SECONDS = 60;

/** Our entry under each of the vendor's events. */
export function hookGroups(agent: Agent, config: Config): Record<string, HookGroup> {
  const group = (event: string, matcher?: string, timeout = QUICK_SECONDS): HookGroup => ({
    ...(matcher && { matcher }),
    hooks: [{ type: 'command', command: hookCommand(agent, event), timeout }],
  });
  // A failing check runs a second time, on the files that the agent started with.
  const checkSeconds = 2 * Object.values(config.checks).reduce((sum, check) => sum + Math.ceil(check.timeout), 0);
  const tools = agent === 'claude' ? 'Bash|PowerShell|Read|Edit|MultiEdit|Write|NotebookEdit' : 'Bash|apply_patch';
  return {
    SessionStart: group('start'),
    PreToolUse: group('tool', tools),
    ...(agent === 'claude' && { PostToolUse: group('plan', 'ExitPlanMode') }),
    Stop: group('stop', undefined, QUICK_SECONDS + checkSeconds),
  };
}

export const isOurCommand = (command: unknown): boolean =>
  typeof command === 'string' && command.includes('/.husky/gates" agent ');

/**
 * Climbs to the top of the worktree without starting git, as this runs before every tool call.
 * The launcher is tested for because dash exits 2 on a missing script, which an agent takes as a denial.
 */
function hookCommand(agent: Agent, event: string): string {
  const script = [
    `d=${agent === 'claude' ? `\${CLAUDE_PROJECT_DIR:-$PWD}` : '$PWD'}`,
    `until [ -e "$d/.git" ] || [ "$d" = "\${d%/*}" ]; do d=\${d%/*}; done`,
    `[ -f "$d/.husky/gates" ] && exec sh "$d/.husky/gates" agent ${event} ${agent}`,
  ].join('; ');
  // Codex uses the person's own shell, which may be fish.
  return agent === 'codex' ? `sh -c '${script}'` : script;
}
