// The agent hooks that need git or the config. hook.ts loads them only for an event that concerns a gate.
import { relative } from 'node:path';
import { headState } from '../branch/state.ts';
import { backgroundFailures } from '../checks/runs/format.ts';
import { takeUntoldFailures } from '../checks/runs/outcomes.ts';
import type { Config } from '../config/schema.ts';
import { openRepo, type Repo } from '../git/repo.ts';
import { tryOrUndefined } from '../lib/error.ts';
import { spelledAsOnDisk, withSlashes } from '../lib/platform.ts';
import { deny, type HookEvent, type HookInput, type Reply } from '../vendors/vendor.ts';
import { onPlanAccepted } from './accepted-plan.ts';
import { onAdrReads } from './adr-reads.ts';
import { isBareApprove, promptForApproval } from './approval-prompt.ts';
import { BYPASS_MESSAGES } from './bypass-detection.ts';
import { arePlanned, onEdits } from './edits.ts';
import { onPushes } from './push.ts';
import { Session } from './session.ts';
import { onStart } from './start.ts';
import { onStop } from './stop.ts';
import type { ToolCall } from './tool-call.entry.ts';
import { gatedRoot } from './worktree.ts';

export { describeError } from '../output/exit.ts';

const USE_THE_PROMPT =
  "Approving is a person's step. To ask them, run exactly this, with nothing else: git gates approve";
const HANDLERS = { start: onStart, plan: onPlanAccepted, stop: onStop };

export async function onEvent(event: Exclude<HookEvent, 'tool'>, input: HookInput): Promise<Reply> {
  const root = gatedRoot(input.cwd);
  if (!root || input.isBystander) return {};
  // A sub-agent answers for what has changed since its own start.
  const id = input.agentId && event !== 'plan' ? `${input.sessionId} ${input.agentId}` : input.sessionId;
  return HANDLERS[event](new Session(openRepo(root), id), input);
}

export function backgroundNews(root: string): string | undefined {
  return backgroundFailures(takeUntoldFailures(openRepo(root)));
}

export async function onTool(call: ToolCall, input: HookInput): Promise<Reply> {
  const { bypasses, reads, changes, hookEdits, pushLine } = call;
  const [approvalStep] = bypasses;
  const approval = approvalStep && approvalPolicy(input.cwd);
  if (approvalStep && !approval?.allowAgents) {
    const mayPrompt = approvalStep === 'approve' && approval?.prompt && !approval.signed && input.can.replaceCommand;
    if (!mayPrompt) return deny(BYPASS_MESSAGES[approvalStep]);
    return isBareApprove(input) ? promptForApproval(openRepo(input.cwd)) : deny(USE_THE_PROMPT);
  }
  if (!allowsHookEdits(hookEdits, input.cwd)) return deny(BYPASS_MESSAGES.hookRewrite);
  const refusal = onPushes(pushLine, input);
  if (refusal) return refusal;
  const edited = inOneWorktree(changes, input.cwd);
  if (edited) return onEdits(new Session(edited.repo, input.sessionId), edited.files, input);
  const read = inOneWorktree(reads, input.cwd);
  return read ? onAdrReads(read.repo, read.files, input) : {};
}

/** A plan that cannot be read allows nothing. */
function allowsHookEdits(edits: ToolCall['hookEdits'], cwd: string): boolean {
  try {
    const hooks = inOneWorktree(edits, cwd);
    return hooks ? arePlanned(hooks.repo, hooks.files) : edits.length === 0;
  } catch {
    return false;
  }
}

/** A policy that cannot be read allows nothing. */
function approvalPolicy(cwd: string): Config['approval'] | undefined {
  return tryOrUndefined(() => headState(openRepo(cwd), { offline: true }).policy.approval);
}

/** A file belongs to the worktree that holds it, which need not be the agent's own. Other repositories are left out. */
function inOneWorktree<File extends { file: string }>(
  files: readonly File[],
  cwd: string,
): { repo: Repo; files: (File & { path: string })[] } | undefined {
  const roots = files.map(({ file }) => gatedRoot(file));
  const ownRoot = gatedRoot(cwd);
  const root = ownRoot && roots.includes(ownRoot) ? ownRoot : roots.find(Boolean);
  if (!root) return undefined;
  const repo = openRepo(root);
  if (ownRoot && ownRoot !== root && openRepo(ownRoot).commonDir !== repo.commonDir) return undefined;
  const held = files.filter((_, index) => roots[index] === root);
  // Where case is ignored, an edit to SRC/Board.ts is an edit to src/board.ts.
  const pathOf = (file: string) => spelledAsOnDisk(root, withSlashes(relative(root, file)));
  return { repo, files: held.map((file) => ({ ...file, path: pathOf(file.file) })) };
}
