// The approvals that a person's new record takes back. They must not count again if that record is reverted or reset.
import { MODES } from '../config/schema.ts';
import { type ApprovalRecord, type Entry, grantedNames, isApproval, type PlanRecord } from '../records/record.ts';

/**
 * A rejection, never committed, of each earlier version of the plan that granted more than `record` does. A version
 * that was only widened may come back, so a branch that is stacked on it goes on.
 */
export function withdrawalsBy(record: PlanRecord, onBranch: readonly ApprovalRecord[]): PlanRecord[] {
  const earlier = earlierVersions(record, onBranch).filter(isApproval);
  const withdrawn = earlier.filter((old) => !isApproval(record) || narrows(record, old));
  return withdrawn.map(({ id, plan, entries }) => ({
    version: record.version,
    id: withdrawalId(id),
    by: record.by,
    at: record.at,
    how: record.how,
    branch: record.branch,
    kind: 'rejection',
    decision: 'REJECTED',
    replaces: id,
    reason: record.reason ?? `this version was replaced by a narrower one, ${record.id}, which the branch lacks`,
    plan,
    entries,
    forbidden: [],
  }));
}

const withdrawalId = (approvalId: string) => `${approvalId}-withdrawn`;

/** The id by which a new record replaces this one. Other clones know only the approval behind a withdrawal. */
export function idToReplace({ id, replaces }: PlanRecord): string {
  return replaces !== undefined && id === withdrawalId(replaces) ? replaces : id;
}

function earlierVersions({ replaces }: ApprovalRecord, onBranch: readonly ApprovalRecord[]): ApprovalRecord[] {
  const replaced = onBranch.find(({ id }) => id === replaces);
  if (!replaced) return [];
  const others = onBranch.filter((record) => record !== replaced);
  return [replaced, ...earlierVersions(replaced, others)];
}

function narrows(now: PlanRecord, old: PlanRecord): boolean {
  const dropsEntry = old.entries.some((entry) => !now.entries.some((other) => covers(other, entry)));
  const forbidsMore = now.forbidden.some(({ path }) => !old.forbidden.some((ban) => ban.path === path));
  const addsCondition = (now.conditions ?? []).some((condition) => !old.conditions?.includes(condition));
  const raisesMode = rankOfMode(now) > rankOfMode(old) || (old.lowered !== undefined && now.lowered === undefined);
  return dropsEntry || forbidsMore || addsCondition || raisesMode;
}

const rankOfMode = ({ plan }: PlanRecord) => (plan.mode ? MODES.indexOf(plan.mode) : -1);

function covers(now: Entry, old: Entry): boolean {
  if (now.path !== old.path || now.kind !== old.kind) return false;
  const names = grantedNames(now);
  return !names || (grantedNames(old)?.every((name) => names.includes(name)) ?? false);
}
