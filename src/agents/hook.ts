// Answers one event from an agent: reads the vendor's JSON on stdin, decides, and prints the reply in the vendor's form.
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { BACKGROUND_FAILURES_FOLDER, PROMPT_TOKEN_FILE } from '../config/paths.ts';
import { packagePath } from '../lib/package.ts';
import { HOOK_COMMAND_MARK } from '../vendors/hook-command.ts';
import { isAgent, VENDORS } from '../vendors/index.ts';
import {
  deny,
  type Fields,
  type HookEvent,
  type HookInput,
  isFields,
  type Reply,
  type Vendor,
} from '../vendors/vendor.ts';
import { mayConcernGates } from './prefilter.ts';
import { gatedRoot, gitDirOf } from './worktree.ts';

/**
 * Gives the exit code. `agent` names the settings file that the hook is in. If the hook itself fails, the person is told
 * and the agent goes on: the git hooks still guard the commit and the push.
 */
export async function runHook(event: HookEvent, agent: string): Promise<number> {
  const owner = VENDORS[isAgent(agent) ? agent : 'claude'];
  const fields = readStdin();
  if (!fields) return send(owner, event, { toPerson: `install-gates: the ${event} hook was not given a JSON object.` });

  const vendor = owner === VENDORS.claude ? (Object.values(VENDORS).find((v) => v.isCaller?.(fields)) ?? owner) : owner;
  try {
    const given = vendor.readInput(fields);
    const input = { ...given, cwd: resolve(given.cwd) };
    if (vendor === VENDORS.claude) revokePromptToken(input.cwd);
    // An agent that runs Claude Code's hooks as well as its own gets its answer from its own.
    const isDuplicate = vendor !== owner && hasOwnHooks(vendor, input.cwd);
    return send(vendor, event, isDuplicate ? {} : await withNews(await replyTo(event, input), event, input));
  } catch (error) {
    const toPerson = `install-gates: the ${event} hook could not decide.\n${(await gates()).describeError(error)}`;
    return send(vendor, event, { toPerson });
  }
}

function readStdin(): Fields | undefined {
  try {
    // trimStart also drops the byte order mark that PowerShell adds.
    const fields: unknown = JSON.parse(readFileSync(0, 'utf8').trimStart());
    return isFields(fields) ? fields : undefined;
  } catch {
    return undefined;
  }
}

/** By the time of the next hook, the call that the person was asked about has run, or they have said no. */
function revokePromptToken(cwd: string): void {
  const root = gatedRoot(cwd);
  const file = root && join(gitDirOf(root), PROMPT_TOKEN_FILE);
  if (file && existsSync(file)) rmSync(file, { force: true });
}

function hasOwnHooks({ settings }: Vendor, cwd: string): boolean {
  try {
    return HOOK_COMMAND_MARK.test(readFileSync(join(gatedRoot(cwd) ?? cwd, settings), 'utf8'));
  } catch {
    return false;
  }
}

async function replyTo(event: HookEvent, input: HookInput): Promise<Reply> {
  if (event !== 'tool') return (await gates()).onEvent(event, input);
  const mayLackHooks = input.tool?.kind === 'shell' && input.can.deny && shellMayLackHooks(input);
  if (!mayLackHooks && !mayConcernGates(input.tool, input.cwd)) return {};
  const { readToolCall, BYPASS_MESSAGES, isApprovalStep } = toolCallReader();
  const found = readToolCall(input.tool, input.cwd, mayLackHooks);
  // Once the call has run, it is too late to deny it.
  const call = input.can.deny ? found : { ...found, bypasses: [], hookEdits: [], pushLine: [] };
  const refused = call.bypasses.find((bypass) => !isApprovalStep(bypass));
  if (refused) return deny(BYPASS_MESSAGES[refused]);
  const concernsGate = [call.bypasses, call.reads, call.changes, call.pushLine].some((list) => list.length > 0);
  return concernsGate ? (await gates()).onTool(call, input) : {};
}

function shellMayLackHooks({ turnsGitHooksOff }: HookInput): boolean {
  const settings = Object.keys(process.env).filter((name) => name.startsWith('GIT_CONFIG_'));
  return turnsGitHooksOff || settings.some((name) => process.env[name]?.toLowerCase().includes('core.hookspath'));
}

/** A check that has failed in the background is told at the first event at which the agent can be told anything. */
async function withNews(reply: Reply, event: HookEvent, input: HookInput): Promise<Reply> {
  const canTell = event === 'start' || (event === 'tool' && input.can.notify && !reply.permission);
  const root = canTell ? gatedRoot(input.cwd) : undefined;
  if (!root || !existsSync(join(gitDirOf(root), BACKGROUND_FAILURES_FOLDER))) return reply;
  const news = (await gates()).backgroundNews(root);
  return { ...reply, toAgent: [reply.toAgent, news].filter(Boolean).join('\n\n') };
}

function send(vendor: Vendor, event: HookEvent, reply: Reply): number {
  const {
    json = {},
    stderr,
    exitCode = 0,
  } = vendor.formatReply({ ...reply, toAgent: reply.toAgent || undefined }, event);
  const text = JSON.stringify(json);
  if (text !== '{}' || vendor.needsOutput) process.stdout.write(`${text}\n`);
  if (stderr) process.stderr.write(`${stderr}\n`);
  return exitCode;
}

// Most tool calls concern no gate, so the rest of the hook is in two bundles that are loaded only when needed.
const load = (file: string) => process.getBuiltinModule('node:module').createRequire(packagePath('dist/hooks/'))(file);

const toolCallReader = (): typeof import('./tool-call.entry.ts') => load('./tool-call.cjs');

function gates(): Promise<typeof import('./agent-gates.ts')> {
  return load('./bundle.cjs').loadBundle('cli/main', 'agent').loadAgentGates();
}
