// The plan hook: saves a plan that was accepted in plan mode, and records the approval where the config says so.
import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { approveAcceptedPlan } from '../approval/answer.ts';
import { openPlanFile, type PlanFile } from '../branch/plan-file.ts';
import { headState } from '../branch/state.ts';
import { requireWorkingConfig } from '../config/read.ts';
import type { Repo } from '../git/repo.ts';
import { GatesError } from '../lib/error.ts';
import { writeAtomic } from '../lib/files.ts';
import { count, printable } from '../lib/text.ts';
import type { HookInput, Reply } from '../vendors/vendor.ts';
import type { Session } from './session.ts';

const MAX_UNREAD_LINES = 10;

export async function onPlanAccepted(session: Session, input: HookInput): Promise<Reply> {
  const { repo } = session;
  const source = openPlanFile(repo, savePlan(session, input));
  const { entries, suggested, unread } = source.plan;
  const name = printable(source.name);
  const where = repo.gitDir === repo.commonDir && input.cwd === repo.root ? '' : ` in ${printable(repo.root)}`;
  const approve = `run${where}: git gates approve`;
  const notRead = unread
    .slice(0, MAX_UNREAD_LINES)
    .map(({ line, why }) => `\nLine ${line} grants nothing: ${printable(why)}`)
    .join('');
  if (entries.length === 0 && suggested.length > 0) {
    const kept = `The plan is kept in ${name}. It only suggests files, and grants none until a person ticks them.${notRead}`;
    return { toPerson: `${kept}\nTo do so, ${approve}`, toAgent: `${kept}\nAsk them to ${approve}` };
  }
  if (entries.length === 0) {
    const missing = `The plan is kept in ${name}, but lists no file under "## Files to change".${notRead}`;
    return {
      toPerson: `${missing}\nOnce it does, ${approve}`,
      toAgent: `${missing}\nOnce it does, a person can ${approve}`,
    };
  }
  const listed = count(entries.length, 'entry', 'entries');
  const { id, obstacle = '' } = await approveIfSet(repo, source, input);
  if (id) {
    const approved = `Accepting ${name} approved its ${listed}, as the record ${id}.${notRead}`;
    return { toPerson: approved, toAgent: approved };
  }
  return {
    toPerson: `The plan is kept in ${name}.${obstacle}${notRead}\nTo approve its ${listed}, ${approve}`,
    toAgent: `The plan is kept in ${name}.${notRead}\nIt is not approved until a person has ${approve}`,
  };
}

/** Writes the accepted text into the plans folder. It overwrites only a plan from this same session. */
function savePlan(session: Session, { plan, cwd }: HookInput): string {
  const text = plan?.text;
  if (!text?.trim()) throw new GatesError('The accepted plan came with no text', 'Write one: git gates plan new NAME');
  const folder = join(session.repo.root, requireWorkingConfig(session.repo).scope.plans);
  const named = resolve(cwd, plan?.path ?? 'plan.md');
  const original = existsSync(dirname(named)) ? join(realpathSync(dirname(named)), basename(named)) : named;
  const own = [original, session.read().planFile];
  const stem = basename(named).replace(/\.md$/i, '');
  for (let copy = 1; ; copy++) {
    const planFile = join(folder, `${stem}${copy > 1 ? `-${copy}` : ''}.md`);
    if (existsSync(planFile) && !own.includes(planFile) && readFileSync(planFile, 'utf8') !== text) continue;
    writeAtomic(planFile, text);
    session.update({ planFile });
    return planFile;
  }
}

/** The setting is read from the target, so that a branch cannot turn it on for itself. */
async function approveIfSet(
  repo: Repo,
  source: PlanFile,
  { agentId }: HookInput,
): Promise<{ id?: string; obstacle?: string }> {
  const notCounted = (why: string) => ({ obstacle: ` Accepting it did not count as the approval. ${printable(why)}.` });
  try {
    const branchState = headState(repo, { offline: true });
    if (branchState.policy.agents.acceptedPlan !== 'approve') return {};
    if (branchState.policy.approval.signed) return notCounted('Approvals here are signed');
    if (agentId) return notCounted('It was a sub-agent that left plan mode');
    return { id: await approveAcceptedPlan(repo, source) };
  } catch (error) {
    if (error instanceof GatesError) return notCounted(error.message);
    throw error;
  }
}
