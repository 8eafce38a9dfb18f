// The command lines in agents' settings that start our hooks.
//
// Copilot denies a tool call when its hook exits with anything but 0, and Gemini CLI with anything but 0 or 1. An agent
// that is denied every call cannot even install the missing package, so these commands hide their own failure.
import type { HookEvent } from './vendor.ts';

/** Matches our hook commands of every release, as plain text and inside a JSON string. */
export const HOOK_COMMAND_MARK = /\.husky\/gates(\\?")? agent /;

interface CommandOptions {
  /** Where to start looking for the repository, as sh text. */
  startFolder?: string;
  /** For an agent that takes its answer from the exit code. */
  keepsExitCode?: boolean;
}

/** For POSIX shells. It climbs to the top of the worktree without starting git, as it runs before every tool call. */
export function shCommand(event: HookEvent, agent: string, options: CommandOptions = {}): string {
  const { startFolder = '$PWD', keepsExitCode } = options;
  return [
    ...(keepsExitCode ? [] : ['trap "exit 0" EXIT']),
    `d=${startFolder}`,
    `until [ -e "$d/.git" ] || [ "$d" = "\${d%/*}" ]; do d=\${d%/*}; done`,
    // dash exits 2 on a missing script, which an agent would take for a refusal.
    `[ -f "$d/.husky/gates" ] && ${keepsExitCode ? 'exec ' : ''}sh "$d/.husky/gates" agent ${event} ${agent}`,
  ].join('; ');
}

/**
 * One simple command that means the same in sh, fish, PowerShell and cmd, and ignores further arguments.
 * Git runs an alias at the top of the worktree with its own sh, which on Windows is not on PATH.
 */
export function gitCommand(event: HookEvent, agent: string, { keepsExitCode }: CommandOptions = {}): string {
  const run = `sh .husky/gates agent ${event} ${agent}`;
  // A branch from before the install has no launcher, and can still push other branches. The alias finds the clone's.
  const runAnywhere = event === 'tool' ? `${run} || git gates agent ${event} ${agent}` : run;
  const script = keepsExitCode ? `test -f .husky/gates && ${run}` : `${runAnywhere} || echo {}; true`;
  // In a linked worktree git exports GIT_DIR, which would make every other worktree look like this one.
  return `git -c "alias.gates-agent=!unset GIT_DIR; ${script}" gates-agent`;
}

/**
 * `shCommand` in a POSIX shell, which saves starting git, and `gitCommand` in PowerShell and cmd.
 *
 * Those two have no backslash escapes, so to them all from `\'\"` to `\"\'` is one quoted argument. To sh the quotes are
 * plain characters, and the redirection from an impossible file keeps git from starting. Nothing may come before or
 * after: Cursor puts a pipe in front of the command on Windows, and a here-document behind it elsewhere.
 */
export function anyShellCommand(event: HookEvent, agent: string, options: CommandOptions): string {
  const skipGit = '2>/dev/null </dev/null/windows-only';
  return `${gitCommand(event, agent, options)} \\'\\" ${skipGit}; ${shCommand(event, agent, options)} \\"\\'`;
}
