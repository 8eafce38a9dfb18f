// The report's plans and waivers: who decided, and what was planned against what changed.

import type { AuditedEntry, AuditedPlan, AuditedRecord, AuditedWaiver } from '../findings/json/audit.ts';
import { allows, Grants } from '../gates/grants.ts';
import { isUnplanned } from '../gates/scope.ts';
import { type Entry, entryKey, grantedNames, isPlanRecord, isWaiver, type PlanRecord } from '../records/record.ts';
import { declinesFiles, firstApprovalOf } from '../records/task.ts';
import { mergeOf } from './groups.ts';
import type { JudgedGroup } from './judge.ts';
import type { Records } from './records.ts';

type Changed = AuditedPlan['changed'][number];

/** The plans and waivers of the `chosen` groups, newest first. */
export function describeRecords(
  chosen: ReadonlySet<JudgedGroup | undefined>,
  groups: readonly JudgedGroup[],
  records: Records,
) {
  const wanted = new Set([...chosen].flatMap((group) => [...(group?.records ?? [])]));
  const branches = groups.filter((group) => group.approvals.length > 0 && !mergeOf(group));
  const changes = changesByPlan(branches);
  const addedTo = new Map(branches.flatMap(({ approvals }) => approvals.map((each, at) => [each, approvals[at - 1]])));
  const firstOf = new Map(
    branches.flatMap(({ approvals }) => approvals.map((each) => [each, firstApprovalOf(each, approvals)])),
  );
  const successors = new Map([...records.values()].map(({ record }) => [record.replaces, record.id]));

  const plans: AuditedPlan[] = [];
  const waivers: AuditedWaiver[] = [];
  for (const stored of [...wanted].sort((a, b) => Date.parse(b.record.at) - Date.parse(a.record.at))) {
    const { record, addedBy, trust } = stored;
    const common: AuditedRecord = {
      id: record.id,
      approver: record.by,
      date: record.at,
      signature: trust?.signature ?? 'unchecked',
      signer: trust?.signer,
      commit: addedBy?.id,
    };
    if (isWaiver(record)) {
      waivers.push({ ...common, gate: record.gate, reason: record.reason });
      continue;
    }
    const replaced = records.get(record.replaces ?? '')?.record;
    const changed = [...(changes.get(record.id)?.values() ?? [])];
    const { plan, decision, conditions = [], reason, lowered } = record;
    plans.push({
      ...common,
      title: plan.title,
      goal: plan.design?.goal,
      addsTo: firstOf.get(record)?.id,
      decision,
      declinesFiles: declinesFiles(record) || undefined,
      conditions,
      reason,
      lowered,
      planned: plannedOf(record, changed),
      changed,
      replacedBy: successors.get(record.id),
      growth:
        replaced && isPlanRecord(replaced) ? growthOver(replaced, record) : additionTo(addedTo.get(record), record),
    });
  }
  return { plans, waivers };
}

/** A change goes to the approval that covers it, and otherwise to the newest one in force. */
function changesByPlan(groups: readonly JudgedGroup[]): Map<string, Map<string, Changed>> {
  const byPlan = new Map<string, Map<string, Changed>>();
  for (const { approvals, changes, outside, remarks } of groups) {
    const warned = new Set(remarks.filter(isUnplanned).map(({ path }) => path));
    const reviewers = new Map(remarks.filter((each) => each.reviewer).map((each) => [each.path, each.reviewer]));
    const allowed = new Map(remarks.filter((each) => each.allowed).map((each) => [each.path, each.allowed]));
    const grants = new Grants(approvals);
    for (const { path, kind } of changes) {
      const entries = grants.of(path);
      const grant = entries.find((entry) => allows([entry], kind)) ?? entries[0];
      const { id } = grant?.approval ?? (approvals.at(-1) as PlanRecord);
      const changed = byPlan.get(id) ?? new Map<string, Changed>();
      const isOutside = outside.has(path) || warned.has(path) || changed.get(path)?.outside;
      byPlan.set(
        id,
        changed.set(path, {
          path,
          kind,
          entry: grant?.path,
          outside: isOutside,
          allowed: allowed.get(path),
          reviewer: reviewers.get(path),
        }),
      );
    }
  }
  return byPlan;
}

const describeEntry = (entry: Entry): AuditedEntry => {
  const { path, kind, reason } = entry;
  return { path, kind, reason, definitions: grantedNames(entry) };
};

function plannedOf({ entries }: PlanRecord, changed: readonly Changed[]): AuditedPlan['planned'] {
  const amounts = new Map<string | undefined, number>();
  for (const { entry } of changed) amounts.set(entry, (amounts.get(entry) ?? 0) + 1);
  return entries.map((entry) => ({ ...describeEntry(entry), changed: amounts.get(entry.path) ?? 0 }));
}

function entriesOnlyIn(one: PlanRecord, other: PlanRecord): AuditedEntry[] {
  const known = new Set(other.entries.map(entryKey));
  return one.entries.filter((entry) => !known.has(entryKey(entry))).map(describeEntry);
}

function growthOver(earlier: PlanRecord, later: PlanRecord): AuditedPlan['growth'] {
  return { since: earlier.id, added: entriesOnlyIn(later, earlier), dropped: entriesOnlyIn(earlier, later) };
}

function additionTo(earlier: PlanRecord | undefined, later: PlanRecord): AuditedPlan['growth'] {
  return earlier && { since: earlier.id, added: entriesOnlyIn(later, earlier), dropped: [] };
}
