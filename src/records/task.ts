// A task is a first approval, and the additions and refusals that follow it. They carry the first approval's title.
import type { Finding } from '../findings/finding.ts';
import { printable } from '../lib/text.ts';
import { approvesPlanFile, type Entry, type PlanRecord } from './record.ts';

/** The approval that `record` adds to, or undefined if it is a first approval. `approvals` are oldest first. */
export function firstApprovalOf(record: PlanRecord, approvals: readonly PlanRecord[]): PlanRecord | undefined {
  if (approvesPlanFile(record)) return undefined;
  const sameTitle = approvals.filter(({ plan }) => plan.title === record.plan.title);
  // An edited plan's approval replaces the first one, so it may be newer than the additions.
  const first = sameTitle.findLast(approvesPlanFile) ?? sameTitle[0];
  return first?.id === record.id ? undefined : first;
}

/** One approval for each task, without the additions. */
export function firstApprovals(approvals: readonly PlanRecord[]): PlanRecord[] {
  return approvals.filter((record) => !firstApprovalOf(record, approvals));
}

/** Whether a rejection declines only the files and tests that it lists, rather than a whole plan. */
export const declinesFiles = ({ kind }: PlanRecord): boolean => kind === 'decline';

/** The rejections of whole plans that no plan approved since then has answered, oldest first. */
export function rejectedPlans({ approvals, rejections }: Record<'approvals' | 'rejections', readonly PlanRecord[]>) {
  return rejections.filter(
    (record) => !declinesFiles(record) && !approvals.filter(approvesPlanFile).some(({ at }) => at > record.at),
  );
}

export const rejectionText = ({ plan, by, reason }: PlanRecord): string =>
  `${by} rejected the plan "${plan.title}": ${reason}`;

/** The latest record that declined each path, by the path in NFC. `rejections` are oldest first. */
export function declinedPaths(rejections: readonly PlanRecord[]): Map<string, PlanRecord> {
  return new Map(
    rejections
      .filter(declinesFiles)
      .flatMap((record) => record.entries.map(({ path }) => [path.normalize('NFC'), record] as const)),
  );
}

/** Whether granting `entry` would let a declined change through. A folder or a pattern never does. */
export function lifts(entry: Entry, declined: Entry): boolean {
  const isSameChange =
    entry.path.normalize('NFC') === declined.path.normalize('NFC') &&
    (entry.kind === 'delete') === (declined.kind === 'delete');
  const { definitions } = entry;
  return (
    isSameChange &&
    (!definitions || !declined.definitions || declined.definitions.some((name) => definitions.includes(name)))
  );
}

/** The latest record that declined each path, unless a later approval has lifted that. */
export function openDeclines({ approvals, rejections }: Record<'approvals' | 'rejections', readonly PlanRecord[]>) {
  const open = declinedPaths(rejections);
  for (const { entries, at } of open.size > 0 ? approvals : []) {
    for (const entry of entries) {
      const decline = declineLiftedBy(entry, open);
      if (decline && at > decline.at) open.delete(entry.path.normalize('NFC'));
    }
  }
  return open;
}

export function declineLiftedBy(entry: Entry, declines: ReadonlyMap<string, PlanRecord>): PlanRecord | undefined {
  const decline = declines.get(entry.path.normalize('NFC'));
  return decline?.entries.some((declined) => lifts(entry, declined)) ? decline : undefined;
}

/** Adds the person's reason to each finding about a file that they declined. */
export function withDeclines(findings: readonly Finding[], rejections: readonly PlanRecord[]): Finding[] {
  const declined = declinedPaths(rejections);
  return findings.map((finding) => {
    const record = declined.get(finding.path?.normalize('NFC') ?? '');
    if (!record || finding.declined) return finding;
    const { by, reason = '' } = record;
    const message = `${finding.message}; declined by ${by.replace(/ <.*/, '')}: ${reason}`;
    return { ...finding, message, declined: { by, reason } };
  });
}

/** The titles of the tasks, safe to print. */
export const taskTitles = (approvals: readonly PlanRecord[]): string =>
  printable(
    firstApprovals(approvals)
      .map(({ plan }) => plan.title)
      .join('; '),
  );
