// The report as one HTML page.

import type { AuditedCommit, AuditedPlan, AuditReport, CommitStatus } from '../../findings/json/audit.ts';
import { readTemplate } from '../../lib/package.ts';
import { count, printable, shortId } from '../../lib/text.ts';
import { COMMIT_STATUSES, statusOf } from '../status.ts';
import * as words from './words.ts';

/** The browser lays out only the groups that are on screen, which keeps a long page quick. */
const GROUP_SIZE = 100;
const MOST_BARS = 120;

const text = (plain: string) => printable(plain).replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);

/** One file with no script: the filter is a row of radio buttons that the style sheet obeys. */
export function* htmlReport(report: AuditReport): Generator<string> {
  const [start = '', end = ''] = readTemplate('audit.html').split('{{body}}');
  const title = `Audit of ${text(report.repository)}`;
  yield start.replace('{{style}}', `<style>\n${readTemplate('audit.css')}</style>`).replace('{{title}}', () => title);
  yield header(report, title);
  yield* commitsSection(report);

  if (report.plans.length > 0) yield '<h2 id="plans">Plans against changes</h2>\n';
  const remarksOf = words.planRemarksOf(report);
  for (const plan of report.plans) yield planArticle(plan, remarksOf(plan));
  if (report.waivers.length > 0) yield '<h2 id="waivers">Waivers</h2>\n';
  for (const waiver of report.waivers) {
    yield `<article id="${text(waiver.id)}"><h3><code>${text(waiver.id)}</code></h3><p>${text(words.waiverWords(waiver))}</p></article>\n`;
  }
  yield end;
}

function header(report: AuditReport, title: string): string {
  const { totals, findings, commits } = report;
  const link = (noun: 'plan' | 'waiver', amount: number, text = count(amount, noun)) =>
    amount > 0 ? `<a href="#${noun}s">${text}</a>` : text;
  return `<header><h1>${title}</h1><p><code>${text(words.scopeWords(report))}</code></p>
<p class="verdict"><b class="${totals.gaps > 0 ? 'block' : 'clean'}">${count(totals.gaps, 'gap')}</b> in ${count(totals.commits, 'commit')}, with ${link('plan', totals.plans, words.plansWords(report))} and ${link('waiver', totals.waivers)}</p>
${findings.map((finding) => `<p class="${finding.severity}">${text(words.historyFindingWords(finding))}</p>`).join('')}
${commits.length > 0 ? timeline(commits.toReversed()) : ''}</header>\n`;
}

function timeline(oldestFirst: readonly AuditedCommit[]): string {
  const bars = groupsOf(oldestFirst, Math.ceil(oldestFirst.length / MOST_BARS)).map((commits) => {
    const amounts = new Map<CommitStatus, number>();
    for (const commit of commits) {
      const status = statusOf(commit);
      amounts.set(status, (amounts.get(status) ?? 0) + 1);
    }
    const present = COMMIT_STATUSES.filter((status) => amounts.has(status));
    const summary = present.map((status) => `${amounts.get(status)} ${words.statusWords(status)}`).join(', ');
    const parts = present.map((status) => `<i class="${status}" style="flex:${amounts.get(status)}"></i>`).join('');
    const gaps = commits.filter(({ gap }) => gap);
    const hint = `${dayOf(commits[0])}: ${summary}; ${count(gaps.length, 'gap')}`;
    const target = gaps.at(-1) ?? commits.at(-1);
    return `<a href="#${target?.sha}"${gaps.length > 0 ? ' class="gap"' : ''} title="${hint}" tabindex="-1">${parts}</a>`;
  });
  const caption = `<span>${dayOf(oldestFirst[0])}</span><span>Evidence, oldest to newest; gaps are underlined</span><span>${dayOf(oldestFirst.at(-1))}</span>`;
  return `<figure><div>${bars.join('')}</div><figcaption>${caption}</figcaption></figure>`;
}

const dayOf = (commit: AuditedCommit | undefined) => words.day(commit?.date ?? '');

function* commitsSection(report: AuditReport): Generator<string> {
  const { commits, totals } = report;
  const choices: [value: string, label: string, amount: number][] = [
    ['all', 'all', totals.commits],
    ['gap', 'gaps', commits.filter(({ gap }) => gap).length],
    ...COMMIT_STATUSES.map((status): [string, string, number] => [status, words.statusWords(status), totals[status]]),
  ];
  yield '<h2>Commits</h2>\n<section role="group" aria-label="Commits, filtered by state">\n';
  for (const [value, label, amount] of choices) {
    const state = value === 'all' ? ' checked' : amount === 0 ? ' disabled' : '';
    yield `<input type="radio" name="show" id="show-${value}"${state}><label for="show-${value}" class="${value}">${label} <b>${amount}</b></label>\n`;
  }

  yield '<div class="columns"><span>Commit</span><span>Date</span><span>State</span><span>Change</span><span>Evidence</span><span>Plan</span></div>\n';
  yield* commitGroups(report);
  yield '</section>\n';
}

function* commitGroups(report: AuditReport): Generator<string> {
  const coverageOf = words.coverageOf(report);
  for (const group of groupsOf(report.commits, GROUP_SIZE)) {
    const present = new Set<string>();
    let rows = '';
    for (const commit of group) {
      const { sha, date, author, subject, findings, gap } = commit;
      const status = statusOf(commit);
      const classes = gap ? `${status} gap` : status;
      const notes = findings.map((each) => `<small class="${each.severity}">${text(words.findingWords(each))}</small>`);
      const links = coverageOf(commit).map((part) => `<a href="#${text(part.id)}">${text(part.words)}</a>`);
      present.add(classes);
      rows += `<li id="${sha}" class="${classes}"><code>${shortId(sha)}</code><time>${words.day(date)}</time><b>${words.statusWords(status)}</b>`;
      rows += `<p>${text(subject)}<small>${text(words.personName(author))}</small>${notes.join('')}</p>`;
      rows += `<span>${text(words.evidenceWords(commit))}</span><span>${links.join('')}</span></li>\n`;
    }
    yield `<ol class="${[...present].join(' ')}">\n${rows}</ol>\n`;
  }
}

function planArticle(plan: AuditedPlan, remarks: readonly string[]): string {
  const facts = [words.decisionWords(plan), ...remarks].map((fact) => `<p>${text(fact)}</p>`);
  const rows = words.fileRows(plan).map(({ path, planned, changed, note, isOutside }) => {
    const cells = `<td><code>${text(path)}</code></td><td>${text(planned)}</td><td>${changed}</td><td>${text(note)}</td>`;
    return `<tr${isOutside ? ' class="block"' : ''}>${cells}</tr>`;
  });
  return `<article id="${text(plan.id)}"><h3>${text(plan.title)} <code>${text(plan.id)}</code></h3>${facts.join('')}
<table><thead><tr><th>File</th><th>Planned</th><th>Changed</th><th>Note</th></tr></thead><tbody>${rows.join('')}</tbody></table></article>\n`;
}

function groupsOf<Item>(items: readonly Item[], size: number): Item[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, at) => items.slice(at * size, (at + 1) * size));
}
