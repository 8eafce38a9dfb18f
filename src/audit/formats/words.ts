// The wording that all formats share. Everything here is plain text, which each format still has to escape.

import type { Finding } from '../../findings/finding.ts';
import type {
  AuditedCommit,
  AuditedEntry,
  AuditedEvidence,
  AuditedLanding,
  AuditedPlan,
  AuditedRecord,
  AuditedWaiver,
  AuditReport,
  CommitStatus,
  Exemption,
  SignatureState,
} from '../../findings/json/audit.ts';
import { groupBy } from '../../lib/grouping.ts';
import { count, listSome, shortId } from '../../lib/text.ts';
import { namesSuffix } from '../../plan/paths.ts';
import { entryKey } from '../../records/record.ts';
import { COMMIT_STATUSES } from '../status.ts';

const EXEMPTIONS: Record<Exemption, string> = {
  'before-install': '',
  'records-only': 'adds only records',
  'same-tree': 'this tree passed in another commit',
  'later-pass': 'its run was cancelled, and a later commit passed',
  attested: 'CI tested the change that it landed with',
  'no-checks': 'no check is due at commit',
};

const SIGNATURES: Record<SignatureState, string> = {
  valid: 'valid signature',
  invalid: 'INVALID signature',
  unchecked: 'signature not checked',
  unsigned: 'unsigned',
};

const DECISIONS = { APPROVED: 'approved', CONDITIONAL: 'approved with conditions', REJECTED: 'rejected' };
const verbOf = ({ decision, declinesFiles }: AuditedPlan) => (declinesFiles ? 'changes declined' : DECISIONS[decision]);

export const day = (date: string): string => date.slice(0, 10);
export const personName = (person: string): string => person.slice(0, person.lastIndexOf(' <') + 1).trim() || person;
export const statusWords = (status: CommitStatus): string => status.replace('-', ' ');

export function scopeWords({ range, tip, filters }: AuditReport): string {
  return [`${range} at ${shortId(tip)}`, ...filters].join(' ');
}

/** An addition extends a plan, so it is not counted as another one. */
export function plansWords({ plans }: AuditReport): string {
  const additions = plans.filter(({ addsTo, declinesFiles }) => addsTo && !declinesFiles).length;
  const declined = plans.filter(({ declinesFiles }) => declinesFiles).length;
  const later = [additions > 0 && count(additions, 'addition'), declined > 0 && count(declined, 'refusal')].filter(
    Boolean,
  );
  return count(plans.length - additions - declined, 'plan') + (later.length > 0 ? ` (and ${later.join(', ')})` : '');
}

export function totalsWords(report: AuditReport): string {
  const { totals } = report;
  const statuses = COMMIT_STATUSES.filter((status) => totals[status] > 0).map(
    (each) => `${totals[each]} ${statusWords(each)}`,
  );
  const commits = count(totals.commits, 'commit') + (statuses.length > 0 ? ` (${statuses.join(', ')})` : '');
  return [commits, plansWords(report), count(totals.waivers, 'waiver'), count(totals.gaps, 'gap')].join(', ');
}

export function evidenceWords({ evidence, exempt, rerun }: AuditedCommit): string {
  const claims = exempt ? EXEMPTIONS[exempt] : evidence.map(claimWords).join(', ');
  if (!rerun) return claims;
  const runs = rerun.map(({ check, exit }) => `${check} exit=${exit}`).join(', ');
  return `${claims && `${claims}; `}run again: ${runs}`;
}

function claimWords({ check, exit, tests, skipped, state, text }: AuditedEvidence): string {
  if (state === 'malformed') return `unreadable: ${text}`;
  const counts = (tests === undefined ? '' : ` tests=${tests}`) + (skipped ? ` skipped=${skipped}` : '');
  return `${check} exit=${exit}${counts}${state === 'stale' ? ' on another tree' : ''}`;
}

export function findingWords({ path, message, code }: Finding): string {
  return `${path === undefined ? '' : `${path}: `}${message} (${code})`;
}

/** A finding about the whole history, whose fix the reader needs. */
export const historyFindingWords = (finding: Finding): string =>
  findingWords(finding) + (finding.fix ? `. ${finding.fix}` : '');

const byWords = ({ approver, date, signature, signer }: AuditedRecord) =>
  `by ${approver} on ${day(date)}, ${SIGNATURES[signature]}${signer ? ` of ${signer}` : ''}`;

export const decisionWords = (plan: AuditedPlan): string => `${verbOf(plan)} ${byWords(plan)}`;

export const waiverWords = (waiver: AuditedWaiver): string =>
  `${waiver.gate} waived ${byWords(waiver)}: ${waiver.reason}`;

const MAX_GOAL_LENGTH = 500;
const MOST_ENTRIES_IN_A_LINE = 10;

const listEntries = (entries: readonly AuditedEntry[]) => entries.map(entryKey).join(', ');

/** The lines above each plan's table: its goal, what qualifies the decision, and how the task grew. */
export function planRemarksOf({ plans }: AuditReport): (plan: AuditedPlan) => string[] {
  const additions = groupBy(plans.toReversed(), ({ addsTo }) => addsTo ?? '');
  return (plan) => {
    const { id, conditions, reason, lowered, growth, replacedBy, addsTo } = plan;
    const goal = plan.goal?.replace(/\s+/g, ' ').trim();
    return [
      goal && `Goal: ${goal.length > MAX_GOAL_LENGTH ? `${goal.slice(0, MAX_GOAL_LENGTH)}…` : goal}`,
      ...conditions.map((condition) => `Condition: ${condition}`),
      reason && `Reason: ${reason}`,
      lowered && `Mode lowered from ${lowered.from} to ${lowered.to}: ${lowered.reason}`,
      growth?.added.length && `Scope grew since ${addsTo ?? growth.since}: ${listEntries(growth.added)}`,
      growth?.dropped.length && `Dropped since ${growth.since}: ${listEntries(growth.dropped)}`,
      ...(additions.get(id) ?? []).map(additionWords),
      replacedBy && `Replaced by ${replacedBy}`,
    ].filter((line): line is string => typeof line === 'string' && line !== '');
  };
}

function additionWords({ id, approver, date, planned }: AuditedPlan): string {
  const entries = listSome(planned.map(entryKey), MOST_ENTRIES_IN_A_LINE);
  return `Later added by ${personName(approver)} on ${day(date)} (${id}): ${entries || 'changes to existing tests'}`;
}

export interface FileRow {
  path: string;
  planned: string;
  changed: string;
  note: string;
  isOutside?: boolean;
}

/** The plan against the change: what left the plan first, what was never touched last. */
export function fileRows({ planned, changed, replacedBy }: AuditedPlan): FileRow[] {
  const lines = new Map(planned.map((line) => [line.path, line]));
  const touched = changed.map(({ path, kind, entry, outside, allowed, reviewer }): FileRow => {
    const line = entry === undefined ? undefined : lines.get(entry);
    const unlisted = allowed ? `allowed as ${allowed}` : 'needs no entry in this plan';
    const covered = line && !allowed ? (line.reason ?? '') : unlisted;
    const accepted = reviewer ? `outside the plan; accepted by ${reviewer}'s review` : covered;
    const note = outside ? 'outside the plan' : accepted;
    const pattern = line && line.path !== path ? ` ${line.path}` : '';
    return {
      path,
      planned: line ? line.kind + pattern + namesSuffix(line.definitions) : '-',
      changed: kind,
      note,
      isOutside: outside,
    };
  });
  const untouched = planned
    .filter((line) => line.changed === 0)
    .map(({ path, kind, reason = '' }) => ({ path, planned: kind, changed: replacedBy ? '' : '-', note: reason }));
  return [...touched.filter((row) => row.isOutside), ...touched.filter((row) => !row.isOutside), ...untouched];
}

/** The pull request, plans and waivers that cover a commit. */
export function coverageOf(report: AuditReport): (commit: AuditedCommit) => { id: string; words: string }[] {
  const known = new Map([
    ...report.plans.map((plan) => [plan.id, planWords(plan)] as const),
    ...report.waivers.map((waiver) => [waiver.id, briefly(`${waiver.gate} waived`, waiver)] as const),
  ]);
  return ({ landing, plans, waivers, inferred }) => [
    ...(landing ? [{ id: landing.sha, words: landingWords(landing) }] : []),
    ...plans.map((id) => ({ id, words: `${known.get(id) ?? id}${inferred ? ' (inferred)' : ''}` })),
    ...waivers.map((id) => ({ id, words: known.get(id) ?? id })),
  ];
}

function landingWords({ sha, pullRequest, reviewers, evidence }: AuditedLanding): string {
  const change = pullRequest === undefined ? 'Pushed' : `Pull request ${pullRequest}, merged`;
  const reviewed = reviewers.length > 0 ? `reviewed by ${reviewers.join(', ')}` : 'no review';
  const results = evidence.length > 0 ? `; in CI, ${evidence.map(claimWords).join(', ')}` : '';
  return `${change} as ${shortId(sha)}, ${reviewed}${results}`;
}

/** A renewed plan keeps its title, and a squash names both. */
function planWords(plan: AuditedPlan): string {
  return `${plan.title}, ${briefly(plan.addsTo ? 'extended' : verbOf(plan), plan)}${plan.replacedBy ? ', later replaced' : ''}`;
}

function briefly(verb: string, { approver, signature }: AuditedRecord): string {
  return `${verb} by ${personName(approver)}, ${SIGNATURES[signature]}`;
}
