/** There is no way to say `allow`: it would skip the person's own permission prompt. */
export interface Reply {
  toAgent?: string | undefined;
  toPerson?: string | undefined;
  permission?: { decision: 'deny' | 'ask'; reason: string };
  /** Why the agent may not stop yet. */
  sendBack?: string;
}

const VENDOR_EVENTS: Record<string, string> = { start: 'SessionStart', tool: 'PreToolUse', plan: 'PostToolUse' };
const SEND_BACK = 2;

export const deny = (reason: string): Reply => ({ permission: { decision: 'deny', reason } });

/** Prints a reply in the form that Claude Code and Codex share, and gives the exit code. */
export function send(event: string, { toAgent, toPerson, permission, sendBack }: Reply): number {
  if (sendBack) {
    process.stderr.write(`${sendBack}\n`);
    return SEND_BACK;
  }
  const hookSpecificOutput = (toAgent || permission) && {
    hookEventName: VENDOR_EVENTS[event],
    additionalContext: toAgent || undefined,
    permissionDecision: permission?.decision,
    permissionDecisionReason: permission?.reason,
  };
  if (toPerson || hookSpecificOutput) {
    process.stdout.write(`${JSON.stringify({ systemMessage: toPerson || undefined, hookSpecificOutput })}\n`);
  }
  return 0;
}
