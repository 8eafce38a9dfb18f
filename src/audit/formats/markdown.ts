// The report as Markdown.

import type { AuditedPlan, AuditReport } from '../../findings/json/audit.ts';
import { shortId } from '../../lib/text.ts';
import { markdownCode, markdownTable, markdownText } from '../../output/markdown.ts';
import { statusOf } from '../status.ts';
import * as words from './words.ts';

const listItem = (text: string) => `- ${markdownText(text)}\n`;

export function* markdownReport(report: AuditReport): Generator<string> {
  yield `# Audit of ${markdownText(report.repository)}\n\n`;
  yield `${markdownCode(words.scopeWords(report))}: ${words.totalsWords(report)}.\n`;
  for (const finding of report.findings) yield `\n${listItem(words.historyFindingWords(finding))}`;

  const headings = ['Commit', 'Date', 'Subject', 'Author', 'State', 'Evidence', 'Plan', 'Findings'];
  yield `\n## Commits\n\n${markdownTable(headings, [])}\n`;
  yield* commitRows(report);

  if (report.plans.length > 0) yield '\n## Plans\n';
  const remarksOf = words.planRemarksOf(report);
  for (const plan of report.plans) yield planSection(plan, remarksOf(plan));
  if (report.waivers.length > 0) yield '\n## Waivers\n\n';
  for (const waiver of report.waivers) yield listItem(`${waiver.id}: ${words.waiverWords(waiver)}`);
}

function* commitRows(report: AuditReport): Generator<string> {
  const coverageOf = words.coverageOf(report);
  for (const commit of report.commits) {
    const { sha, date, author, subject, findings, gap } = commit;
    const status = words.statusWords(statusOf(commit));
    const cells = [
      `\`${shortId(sha)}\``,
      words.day(date),
      markdownText(subject),
      markdownText(words.personName(author)),
      gap ? `**${status}, gap**` : status,
      markdownText(words.evidenceWords(commit)),
      coverageOf(commit)
        .map((part) => markdownText(part.words))
        .join('<br>'),
      findings.map((finding) => markdownText(words.findingWords(finding))).join('<br>'),
    ];
    yield `| ${cells.join(' | ')} |\n`;
  }
}

function planSection(plan: AuditedPlan, remarks: readonly string[]): string {
  const facts = [`${plan.id}, ${words.decisionWords(plan)}`, ...remarks].map(listItem).join('');
  const rows = words
    .fileRows(plan)
    .map(({ path, planned, changed, note, isOutside }) => [
      markdownCode(path),
      markdownText(planned),
      changed,
      isOutside ? `**${note}**` : markdownText(note),
    ]);
  return `\n### ${markdownText(plan.title)}\n\n${facts}\n${markdownTable(['File', 'Planned', 'Changed', 'Note'], rows)}\n`;
}
