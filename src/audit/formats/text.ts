import { formatFindings } from '../../report/format.ts';
import { colour, marks } from '../../report/output.ts';
import { printable, shortId } from '../../report/text.ts';
import { type AuditedCommit, type AuditedPlan, type Report, statusOf } from '../report.ts';
import * as words from './words.ts';

const WIDEST_PATH = 48;

export function* textReport(report: Report): Generator<string> {
  yield `Audit of ${printable(`${report.repository}: ${words.scopeWords(report)}`)}\n`;

  const headingOf = words.authorityOf(report, (parts) =>
    parts.map((part) => colour.bold(printable(part.words))).join('\n'),
  );
  let heading: string | undefined;
  for (const commit of report.commits) {
    const next =
      headingOf(commit) || colour.bold(commit.exempt === 'before-install' ? 'Before the install' : 'No plan');
    if (next !== heading) yield `\n${next}\n`;
    heading = next;
    yield commitLines(commit);
  }

  for (const plan of report.plans) yield `\n${planLines(plan).join('\n')}\n`;
  for (const waiver of report.waivers) {
    yield `\n${colour.bold(`Waiver ${waiver.id}`)}\n  ${printable(words.waiverWords(waiver))}\n`;
  }
  if (report.findings.length > 0) yield `\n${formatFindings(report.findings)}\n`;
  yield `\n${report.totals.gaps > 0 ? marks.warn : marks.pass} ${words.totalsWords(report)}\n`;
}

function commitLines(commit: AuditedCommit): string {
  const status = statusOf(commit);
  const mark = commit.gap ? marks.block : status === 'passed' ? marks.pass : marks.note;
  const start = `${shortId(commit.sha)}  ${words.day(commit.date)}  ${words.statusWords(status).padEnd(9)}`;
  const evidence = words.evidenceWords(commit);
  const details = printable(`${words.nameOf(commit.author)}${evidence && `; ${evidence}`}`);
  let lines = `  ${mark} ${start}  ${printable(commit.subject)}  ${colour.dim(`(${details})`)}\n`;
  for (const finding of commit.findings) {
    lines += `      ${marks[finding.severity]} ${printable(words.findingWords(finding))}\n`;
  }
  return lines;
}

function planLines(plan: AuditedPlan): string[] {
  const rows = [{ path: 'file', planned: 'planned', changed: 'changed', note: '' }, ...words.fileRows(plan)];
  const widthOf = (column: 'path' | 'planned') =>
    rows.reduce((width, row) => Math.max(width, Math.min(row[column].length, WIDEST_PATH)), 0);
  const [pathWidth, plannedWidth] = [widthOf('path'), widthOf('planned')];
  const table = rows.map(({ path, planned, changed, note, isOutside }: words.FileRow, index) => {
    const cells = printable(
      `${path.padEnd(pathWidth)}  ${planned.padEnd(plannedWidth)}  ${changed.padEnd(7)}  ${note}`,
    );
    return `  ${isOutside ? marks.block : ' '} ${index === 0 ? colour.dim(cells.trimEnd()) : cells.trimEnd()}`;
  });
  return [
    colour.bold(printable(`Plan ${plan.id}: ${plan.title}`)),
    ...[words.decisionWords(plan), ...words.remarksOn(plan)].map((line) => `  ${printable(line)}`),
    ...table,
  ];
}
