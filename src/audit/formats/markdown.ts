import { markdownCode, markdownRow, markdownTable, markdownText } from '../../report/markdown.ts';
import { shortId } from '../../report/text.ts';
import { type AuditedPlan, type Report, statusOf } from '../report.ts';
import * as words from './words.ts';

const listItem = (text: string) => `- ${markdownText(text)}\n`;

export function* markdownReport(report: Report): Generator<string> {
  yield `# Audit of ${markdownText(report.repository)}\n\n`;
  yield `${markdownCode(words.scopeWords(report))}: ${words.totalsWords(report)}.\n`;
  for (const finding of report.findings) yield `\n${listItem(words.findingWords(finding))}`;

  const headings = ['Commit', 'Date', 'State', 'Subject', 'Author', 'Evidence', 'Plan', 'Findings'];
  yield `\n## Commits\n\n${markdownTable(headings, [])}\n`;
  const authorityOf = words.authorityOf(report, (parts) => parts.map((part) => markdownText(part.words)).join('<br>'));
  for (const commit of report.commits) {
    const status = words.statusWords(statusOf(commit));
    yield `${markdownRow([
      `\`${shortId(commit.sha)}\``,
      words.day(commit.date),
      commit.gap ? `**${status}, gap**` : status,
      markdownText(commit.subject),
      markdownText(words.nameOf(commit.author)),
      markdownText(words.evidenceWords(commit)),
      authorityOf(commit),
      commit.findings.map((finding) => markdownText(words.findingWords(finding))).join('<br>'),
    ])}\n`;
  }

  if (report.plans.length > 0) yield '\n## Plans\n';
  for (const plan of report.plans) yield planSection(plan);
  if (report.waivers.length > 0) yield '\n## Waivers\n\n';
  for (const waiver of report.waivers) yield listItem(`${waiver.id}: ${words.waiverWords(waiver)}`);
}

function planSection(plan: AuditedPlan): string {
  const facts = [`${plan.id}, ${words.decisionWords(plan)}`, ...words.remarksOn(plan)].map(listItem).join('');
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
