// The report for a terminal.

import type { Finding } from '../../findings/finding.ts';
import type { AuditedPlan, AuditReport } from '../../findings/json/audit.ts';
import { count, printable, printableLines, shortId } from '../../lib/text.ts';
import { padded, widthOf } from '../../lib/width.ts';
import { formatFindings } from '../../output/findings.ts';
import { colour, marks } from '../../output/terminal.ts';
import { COMMIT_STATUSES, statusOf } from '../status.ts';
import * as words from './words.ts';

const WIDEST_PATH = 48;
/** A project's whole earlier history would push what the gates recorded off the screen. */
const MOST_BEFORE_INSTALL = 10;

export function* textReport(report: AuditReport): Generator<string> {
  yield `Audit of ${printable(`${report.repository}: ${words.scopeWords(report)}`)}\n`;

  yield* commitLines(report);
  const remarksOf = words.planRemarksOf(report);
  for (const plan of report.plans) yield `\n${planLines(plan, remarksOf(plan)).join('\n')}\n`;
  for (const waiver of report.waivers) {
    yield `\n${colour.bold(`Waiver ${waiver.id}`)}\n  ${printable(words.waiverWords(waiver))}\n`;
  }
  if (report.findings.length > 0) yield `\n${formatFindings(report.findings)}\n`;
  const warnings = report.findings.filter(({ severity }) => severity !== 'note');
  yield `\n${report.totals.gaps + warnings.length > 0 ? marks.warn : marks.pass} ${words.totalsWords(report)}\n`;
}

function* commitLines(report: AuditReport): Generator<string> {
  const coverageOf = words.coverageOf(report);
  const shown = COMMIT_STATUSES.filter((status) => report.totals[status] > 0);
  const statusWidth = Math.max(...shown.map(({ length }) => length));
  const hidden = new Set(
    report.commits
      .filter((commit) => statusOf(commit) === 'before-install' && !commit.gap && commit.findings.length === 0)
      .slice(MOST_BEFORE_INSTALL),
  );
  let lastHeading: string | undefined;
  for (const commit of report.commits) {
    if (hidden.has(commit)) continue;
    const { sha, date, author, subject, findings, gap } = commit;
    const status = statusOf(commit);
    const covering = coverageOf(commit).map((part) => printable(part.words));
    const heading = covering.join('\n') || (status === 'before-install' ? 'Before the install' : 'No plan');
    if (heading !== lastHeading) yield `\n${colour.bold(heading)}\n`;
    lastHeading = heading;

    const mark = gap ? marks.block : status === 'passed' ? marks.pass : marks.note;
    const evidence = words.evidenceWords(commit);
    const details = colour.dim(printable(`(${words.personName(author)}${evidence && `; ${evidence}`})`));
    const state = words.statusWords(status).padEnd(statusWidth);
    yield `  ${mark} ${shortId(sha)}  ${words.day(date)}  ${state}  ${printable(subject)}  ${details}\n`;
    yield* findings.map(findingLines);
  }
  if (hidden.size > 0)
    yield `  and ${count(hidden.size, 'more commit')} from before the install; --format markdown lists them all\n`;
}

function findingLines(finding: Finding): string {
  const detail = finding.detail ? `${printableLines(finding.detail, '          ')}\n` : '';
  return `      ${marks[finding.severity]} ${printable(words.findingWords(finding))}\n${detail}`;
}

function planLines(plan: AuditedPlan, remarks: readonly string[]): string[] {
  const rows = [{ path: 'file', planned: 'planned', changed: 'changed', note: '' }, ...words.fileRows(plan)];
  const widest = (column: 'path' | 'planned') =>
    rows.reduce((width, row) => Math.max(width, Math.min(widthOf(printable(row[column])), WIDEST_PATH)), 0);
  const [pathWidth, plannedWidth] = [widest('path'), widest('planned')];
  const table = rows.map(({ path, planned, changed, note, isOutside }: words.FileRow, index) => {
    const cells = printable(
      `${padded(printable(path), pathWidth)}  ${planned.padEnd(plannedWidth)}  ${changed.padEnd(7)}  ${note}`,
    );
    return `  ${isOutside ? marks.block : ' '} ${index === 0 ? colour.dim(cells.trimEnd()) : cells.trimEnd()}`;
  });
  return [
    colour.bold(printable(`Plan ${plan.id}: ${plan.title}`)),
    ...[words.decisionWords(plan), ...remarks].map((line) => `  ${printable(line)}`),
    ...table,
  ];
}
