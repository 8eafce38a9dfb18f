// Turns a person's answer to what is waiting into records, and commits them if nothing has changed meanwhile.
import type { PlanFile } from '../branch/plan-file.ts';
import { rememberAnswer } from '../branch/refusals.ts';
import type { BranchState } from '../branch/state.ts';
import { idToReplace } from '../branch/withdrawals.ts';
import { type Repo, resolveCommit } from '../git/repo.ts';
import { GatesError } from '../lib/error.ts';
import { groupBy } from '../lib/grouping.ts';
import { type ApprovalRecord, type Draft, type Entry, isApproval, type PlanRecord } from '../records/record.ts';
import { firstApprovals } from '../records/task.ts';
import { awaitReadyWorktree } from '../records/worktree-ready.ts';
import { branchLabel, branchMovedError, checkedOutBranch, commitRecords } from './branches.ts';
import { type RecordOptions, sealDecision } from './decision.ts';
import { rejectedTerms, withoutReason } from './proposal.ts';
import {
  type Item,
  needsPicking,
  plansAmong,
  type Waiting,
  type WaitingOptions,
  waitingDigest,
  withWaiting,
} from './waiting.ts';
import { isPartlyApproved, type WaitingPlan } from './waiting-plans.ts';

/** Beyond this many, the reasons could take a record over its size limit. */
const MAX_ENTRIES_WITH_REASONS = 1000;

/** An item that is in neither list goes on waiting. */
export interface Answer {
  accepted: Item[];
  /** Each with the person's reason. */
  declined: ReadonlyMap<Item, string>;
  /** Untracked files that were declined with the rest. Only this clone remembers them, as a record would publish their names. */
  declinedLocally?: ReadonlyMap<Item, string>;
}

/** What `--yes` accepts. A plan that only suggests files would grant nothing, so it goes on waiting. */
export function acceptAll({ items }: Waiting): Answer {
  const grantsNothing = ({ group, plan }: Item) => group === 'plan' && plan?.proposal.entries.length === 0;
  return { accepted: items.filter((item) => !needsPicking(item) && !grantsNothing(item)), declined: new Map() };
}

/**
 * What `--only` accepts. Each name comes with the paths that it may mean, the likeliest first. A folder stands
 * for the changes in it, but not for those that need picking.
 */
export function acceptOnly(waiting: Waiting, names: ReadonlyMap<string, string[]>, reason: string | undefined): Answer {
  const { items, planned } = waiting;
  const planEntries = items
    .filter(({ group }) => group === 'plan')
    .flatMap((item) =>
      (item.plan?.proposal.entries ?? []).map(
        (entry): Item => ({ ...item, group: 'suggested', path: entry.path, entries: [entry] }),
      ),
    );
  const itemsAt = (reading: string) => {
    const path = reading.normalize('NFC').replace(/\/$/, '');
    const isNamed = (item: Item) => item.path.normalize('NFC').replace(/\/$/, '') === path;
    const isInside = (item: Item) =>
      !needsPicking(item) && !item.plan && (path === '' || item.path.normalize('NFC').startsWith(`${path}/`));
    const shown = [...items.filter((item) => isNamed(item) || isInside(item)), ...planEntries.filter(isNamed)];
    return shown.some(isNamed) ? shown : [...shown, ...planned.filter((item) => isNamed(item) || isInside(item))];
  };
  const accepted = new Set(
    [...names].flatMap(([typed, readings]) => {
      const found = readings.map(itemsAt).find((matches) => matches.length > 0);
      if (found) return found;
      throw new GatesError(
        `"${typed}" is not waiting on ${branchLabel(waiting.branch) ?? 'HEAD'}, so nothing was recorded`,
        'See what is waiting: git gates approve --list',
      );
    }),
  );
  // Naming all that a plan lists is accepting the plan.
  for (const item of items.filter(({ group }) => group === 'plan')) {
    const entries = planEntries.filter(({ plan }) => plan === item.plan);
    const listed = entries.length > 0 ? entries : items.filter((other) => other !== item && other.plan === item.plan);
    if (listed.length > 0 && listed.every((entry) => accepted.has(entry))) accepted.add(item);
  }
  const wholePlans = new Set([...accepted].flatMap(({ group, plan }) => (group === 'plan' ? plan : [])));
  for (const entry of planEntries.filter(({ plan }) => wholePlans.has(plan))) accepted.delete(entry);
  if (reason === undefined) return { accepted: [...accepted], declined: new Map() };
  const rest = items.filter((item) => !accepted.has(item));
  const withReason = (some: Item[]) => new Map(some.map((item) => [item, reason]));
  return {
    accepted: [...accepted],
    declined: withReason(rest.filter(({ group }) => group !== 'untracked')),
    declinedLocally: withReason(rest.filter(({ group }) => group === 'untracked')),
  };
}

/** Records an answer. The caller must have made sure that it is a person's. */
export async function recordAnswer(
  waiting: Waiting,
  answer: Answer,
  options: RecordOptions & WaitingOptions,
): Promise<ApprovalRecord[]> {
  const { branch, state } = waiting;
  const answered = [...answer.accepted, ...answer.declined.keys()];
  if (options.how === 'agent') refuseLifting(answer);
  const recordsOf = (each: Answer) =>
    draftsFor(waiting, each).map((draft) => sealDecision(branch.repo, state, draft, options));
  const records = recordsOf(answer);
  const localRecords = recordsOf({ accepted: [], declined: answer.declinedLocally ?? new Map() });
  if (branch.kind === 'worktree') awaitReadyWorktree(branch.repo);
  const personTookTime = options.how === 'terminal' || records.some(({ signature }) => signature);
  const hasMoved = () => branch.kind === 'worktree' && resolveCommit(branch.repo, 'HEAD') !== state.range.tip;
  const latest =
    personTookTime || hasMoved()
      ? await withWaiting(branch, { ...options, offline: true }, (now) => stateIfUnchanged(waiting, now, answered))
      : state;
  if (records.length > 0) commitRecords(branch, latest, records, waiting.shownChanges);
  if (localRecords.length > 0) rememberAnswer(branch.repo, latest, localRecords, waiting.shownChanges);
  return records;
}

/** Even where a coding agent may approve, only a person lifts a person's no. */
function refuseLifting({ accepted }: Answer): void {
  const isRejected = ({ plan }: Item) => plan?.replaced?.kind === 'rejection' && plan.replaced.how !== 'agent';
  const refused = accepted.find((item) => item.declined !== undefined || isRejected(item));
  if (!refused) return;
  throw new GatesError(
    `A person has refused ${refused.path}, so nothing was recorded`,
    'Act on their reason, or ask them to run, in their own terminal: git gates approve',
  );
}

/** Records a plan that a person has accepted in an agent's plan mode, and returns the record's id. */
export function approveAcceptedPlan(repo: Repo, source: PlanFile): Promise<string | undefined> {
  const options = { offline: true, request: { subject: { kind: 'accepted', source } } } as const;
  return withWaiting(checkedOutBranch(repo), options, async (waiting) => {
    const answer = acceptAll(waiting);
    if (waiting.items.some(({ declined }) => declined !== undefined))
      throw new GatesError('It lists a file that a person has declined');
    const [record] = await recordAnswer(waiting, answer, { how: 'plan-mode', ...options });
    return record?.id;
  });
}

/** A commit that was made meanwhile does not cost the person their answer, if all that they answered is as it was shown. */
function stateIfUnchanged(shown: Waiting, now: Waiting, answered: readonly Item[]): BranchState {
  const standingOf = ({ state: { range, added } }: Waiting) =>
    JSON.stringify([range.branch, range.base, added.map(({ path }) => path)]);
  if (standingOf(shown) !== standingOf(now)) throw branchMovedError(shown.branch);
  // Both are digested with one tip, so that only the items count.
  const present = new Set([...now.items, ...now.planned].map((item) => waitingDigest(shown, [item])));
  const plans = new Set(answered.map(({ plan }) => plan));
  const changed = [
    ...answered.filter(({ plan }) => !plan),
    ...shown.items.filter(({ plan }) => plan && plans.has(plan)),
  ].find((item) => !present.has(waitingDigest(shown, [item])));
  if (changed) throw branchMovedError(shown.branch, `${changed.path} changed`);
  return now.state;
}

function draftsFor(waiting: Waiting, answer: Answer): Draft<PlanRecord>[] {
  const { accepted, declined } = answer;
  const { approvals, range } = waiting.state;
  const plans = plansAmong(waiting.items);
  const planDrafts = plans.flatMap((plan) => planDraft(waiting, plan, answer) ?? []);
  const approvedPlans = planDrafts.filter(({ decision }) => decision !== 'REJECTED');
  const task = approvedPlans.findLast(({ plan }) => plan.file) ?? firstApprovals(approvals).at(-1);
  const plan = { title: task?.plan.title ?? `Changes on ${range.branch ?? 'a detached HEAD'}` };
  const listOf = (items: readonly Item[]) => {
    const tests = items.flatMap((item) => item.tests).map(({ path, test }) => ({ path, ...test }));
    return { plan, entries: entriesOf(items), forbidden: [], tests: tests.length > 0 ? tests : undefined };
  };

  const added = accepted.filter((item) => !item.plan);
  const refused = [...declined.keys()].filter(({ group }) => group !== 'plan');
  const refusedByReason = [...groupBy(refused, (item) => declined.get(item))];
  // An unsigned addition, for example, blocks until it is replaced, and its files are waiting again.
  const distrusted = waiting.state.distrusted.filter(isApproval).findLast(({ kind }) => kind === 'changes');
  const addition: Draft<PlanRecord> = { decision: 'APPROVED', replaces: distrusted?.id, ...listOf(added) };
  return [
    ...approvedPlans,
    ...(added.length > 0 ? [addition] : []),
    ...planDrafts.filter(({ decision }) => decision === 'REJECTED'),
    ...refusedByReason.map(([reason, items]) => ({ decision: 'REJECTED', reason, ...listOf(items) }) as const),
  ];
}

function planDraft({ state }: Waiting, waitingPlan: WaitingPlan, answer: Answer): Draft<PlanRecord> | undefined {
  const { plan, entries, forbidden, conditions, lowered } = waitingPlan.proposal;
  const accepted = answer.accepted.filter((item) => item.plan === waitingPlan);
  const isAccepted = accepted.some(({ group }) => group === 'plan');
  const [, reason] = [...answer.declined].find(([item]) => item.group === 'plan' && item.plan === waitingPlan) ?? [];
  const isDeclined = reason !== undefined;
  const decision = conditions ? 'CONDITIONAL' : 'APPROVED';
  const picked = entriesOf(accepted);
  const earlier = state.approvals.find((record) => record === waitingPlan.replaced);
  const replaces = waitingPlan.replaced && idToReplace(waitingPlan.replaced);
  if (isAccepted) {
    const granted = [...entries, ...picked];
    return { decision, conditions, replaces, plan, lowered, entries: granted, forbidden, tests: earlier?.tests };
  }
  // Declining the rest of a plan that is partly approved closes it, as if both answers had been given at once.
  if (earlier && isPartlyApproved(waitingPlan) && isDeclined) {
    const granted = [...earlier.entries, ...picked];
    return { decision, conditions, replaces, plan, entries: granted, forbidden, tests: earlier.tests };
  }
  // Declining an edit leaves the earlier version's approval in force, and picking from it only adds to that.
  if (picked.length === 0) {
    const rejection = { decision: 'REJECTED', reason, ...rejectedTerms(waitingPlan.proposal) } as const;
    return isDeclined ? { ...rejection, replaces: earlier ? undefined : replaces } : undefined;
  }
  if (earlier) return { decision: 'APPROVED', plan: { title: earlier.plan.title }, entries: picked, forbidden };
  // Without the file's digest, the rest of the plan goes on waiting.
  const sha256 = isDeclined ? plan.sha256 : undefined;
  return { decision: 'APPROVED', replaces, plan: { ...plan, sha256 }, entries: picked, forbidden };
}

function entriesOf(items: readonly Item[]): Entry[] {
  const entries = items.flatMap((item) => item.entries);
  return entries.length > MAX_ENTRIES_WITH_REASONS ? entries.map(withoutReason) : entries;
}
