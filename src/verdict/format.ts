// Presents a verdict as text and as JSON.
import type { BranchState } from '../branch/state.ts';
import { blocks, type Finding, type FindingCode } from '../findings/finding.ts';
import type { VerdictJson } from '../findings/json/verdict.ts';
import { isUnplanned } from '../gates/scope.ts';
import { count, printable, shortId } from '../lib/text.ts';
import { formatFindings } from '../output/findings.ts';
import { marks } from '../output/terminal.ts';
import { approvesPlanFile } from '../records/record.ts';
import { firstApprovals } from '../records/task.ts';
import { isOutsidePlan } from './fix-hints.ts';
import type { Verdict } from './verdict.ts';

const WEAKENED_TESTS: readonly FindingCode[] = ['tests/disabled', 'tests/changed'];

/** What a push shows. Of the scope gate's notes it keeps what was allowed or unmentioned; `verify` and `status` show the rest. */
export function formatPush(verdict: Verdict): string {
  const findings = verdict.findings.filter(
    ({ code, severity, allowed }) =>
      severity !== 'note' || allowed || code === 'scope/unmentioned' || !code.startsWith('scope/'),
  );
  return formatVerdict({ ...verdict, findings }, verdict.decision === 'BLOCK' ? 'Push blocked' : 'gates');
}

export function formatVerdict(
  { branchState, decision, findings, scopeFix }: Verdict,
  heading: string,
  showAll = false,
): string {
  const mark = { APPROVE: marks.pass, CONDITIONAL: marks.warn, BLOCK: marks.block }[decision];
  const headline = `${mark} ${heading}: ${printable(summaryOf(branchState, findings))}`;
  if (findings.length === 0) return headline;
  const merged = findings.map((finding) => (isOutsidePlan(finding) ? { ...finding, fix: scopeFix } : finding));
  const rows = formatFindings(merged, showAll ? undefined : 'add --all to git gates status or git gates verify');
  return decision === 'BLOCK' ? `${headline}\n\n${rows}\n` : `${headline}\n${rows}`;
}

/** The verdict in one sentence. */
export function summaryOf(branchState: BranchState, findings: readonly Finding[]): string {
  const { range, changes, approvals } = branchState;
  const name = range.branch ?? shortId(range.tip ?? range.tree);
  const changesOn = (amount: number, singular: string, plural: string) =>
    `${count(amount, 'change')} on ${name} ${amount === 1 ? singular : plural}`;
  // Changes can be approved with no plan file. Such a record's title is made up, and means nothing to the reader.
  const tasks = firstApprovals(approvals).filter(approvesPlanFile);
  const plans = tasks.length === 1 ? `the plan "${tasks[0]?.plan.title}"` : `the ${tasks.length} approved plans`;
  const hasPlan = tasks.length > 0;

  const blocking = findings.filter(blocks).length;
  // Where the plan is not enforced, unplanned changes only warn, and something else may be what blocks.
  const outside = findings.filter(blocking > 0 ? isOutsidePlan : isUnplanned).length;
  if (outside > 0) {
    return approvals.length > 0
      ? `${changesOn(outside, 'is', 'are')} ${hasPlan ? `outside ${plans}` : 'not approved'}`
      : `${changesOn(outside, 'has', 'have')} no approved plan`;
  }
  const failed = findings.filter((finding) => blocks(finding) && finding.code === 'evidence/failed').length;
  if (blocking > 0 && failed === blocking) return `${count(failed, 'check')} failed on ${name}`;
  const aboutTests = findings.filter((finding) => blocks(finding) && WEAKENED_TESTS.includes(finding.code));
  if (blocking > 0 && aboutTests.length === blocking) {
    const files = new Set(aboutTests.map(({ path }) => path)).size;
    return `${count(files, 'file')} on ${name} ${files === 1 ? 'has' : 'have'} disabled or changed tests`;
  }
  if (blocking > 0) return `${count(blocking, 'finding')} on ${name}`;
  if (changes.length === 0)
    return `${name} changes nothing${range.target ? ` against ${range.target.label}` : ' since the install'}`;
  if (findings.some(({ code }) => code === 'waived'))
    return `${changesOn(changes.length, 'passes', 'pass')} with a waiver`;
  const reviewed = new Set(findings.filter(({ reviewer }) => reviewer).map(({ path }) => path)).size;
  if (reviewed > 0) return `a review accepts ${count(reviewed, 'change')} on ${name}`;
  const allowed = findings.filter((finding) => finding.allowed).length;
  if (approvals.length === 0 || allowed === changes.length)
    return `${changesOn(changes.length, 'needs', 'need')} no plan`;
  const within = `${changesOn(changes.length - allowed, 'is', 'are')} ${hasPlan ? `within ${plans}` : 'approved'}`;
  const passing = allowed > 0 ? `${within}, and ${allowed} more ${allowed === 1 ? 'is' : 'are'} allowed` : within;
  const unmentioned = findings
    .filter(({ code }) => code === 'scope/unmentioned')
    .flatMap(({ definitions = [] }) => definitions);
  return unmentioned.length > 0 ? `${passing}, with ${count(unmentioned.length, 'unmentioned definition')}` : passing;
}

/** The fields of `verify --json` and `status --json`. */
export function verdictJson({ branchState: { range, approvals }, decision, findings }: Verdict): VerdictJson {
  return {
    decision,
    findings,
    branch: range.branch ?? null,
    tip: range.tip ?? null,
    target: range.target?.label ?? null,
    base: range.base,
    plans: approvals.map(({ id }) => id),
  };
}
