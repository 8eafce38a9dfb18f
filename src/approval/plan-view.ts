// Formats a plan's file list for the person who reviews it.

import type { PlanFile } from '../branch/plan-file.ts';
import { foldersAbove, isExact, PathIndex } from '../config/path-index.ts';
import { isProtected } from '../gates/protected.ts';
import { GatesError } from '../lib/error.ts';
import { readTemplate } from '../lib/package.ts';
import { count, listSome, printable, printableLines, shellQuote } from '../lib/text.ts';
import { headingsOf } from '../modes/index.ts';
import { colour, marks } from '../output/terminal.ts';
import type { PlanEntry } from '../plan/plan.ts';
import { DESIGN_ITEMS, type Entry, entryKey, entryLabel, type PlanRecord } from '../records/record.ts';
import { type NameLookup, nameWarnings } from './definitions.ts';
import type { Proposal } from './proposal.ts';

/** All that its record would hold, and what the approver should know of it. `files` are those that the work starts from. */
export function formatProposal(
  { plan, entries, forbidden, conditions = [], source }: Proposal,
  files: readonly string[],
  namesIn: NameLookup,
  suggested: readonly PlanEntry[] = [],
): string {
  const annotate = entryAnnotator(entries, files, namesIn);
  const spellings = new Map(source?.plan.entries.map(({ path, resolvedFrom }) => [path, resolvedFrom]));
  const rows = entries.flatMap((entry) => {
    const written = spellings.get(entry.path);
    const { facts, warnings } = annotate(entry);
    const asides = [...(written ? [`written as ${written}`] : []), ...facts].map((text) =>
      colour.dim(`  (${printable(text)})`),
    );
    const row = `  ${entry.kind.padEnd(6)}  ${printable(entryLabel(entry))}${entry.reason ? ` — ${printable(entry.reason)}` : ''}`;
    return [row + asides.join(''), ...warnings.map((warning) => `          ${marks.warn} ${warning}`)];
  });
  const unread = (source?.plan.unread ?? []).map(
    ({ line, text, why }) => `  ${marks.warn} ${printable(`${source?.name}:${line}: ${text}`)}\n    ${printable(why)}`,
  );
  return [
    `${colour.bold(printable(plan.title))}${plan.file ? `  ${colour.dim(printable(plan.file))}` : ''}`,
    ...DESIGN_ITEMS.map((item) => {
      const text = plan.design?.[item];
      return section(headingsOf([item]), text ? [printableLines(text, '  ')] : []);
    }),
    rows.join('\n'),
    section(
      'Not to change',
      forbidden.map(({ path }) => `  ${printable(path)}`),
    ),
    section('Suggested (granted only if you pick them)', suggested.map(suggestionRow)),
    section('Not read', unread),
    section(
      'Conditions',
      conditions.map((text) => `  ${printable(text)}`),
    ),
  ]
    .filter(Boolean)
    .join('\n\n');
}

export function formatDifference(proposal: Proposal, last: PlanRecord): string {
  const linesOf = ({ entries, forbidden }: Proposal) =>
    new Set([...entries.map(entryKey), ...forbidden.map(({ path }) => `not to change ${path}`)]);
  const [before, after] = [linesOf(last), linesOf(proposal)];
  const frozenBefore = new Map(last.entries.map(({ path, frozen }) => [path, frozen]));
  const rows = [
    ...[...after].filter((line) => !before.has(line)).map((line) => colour.green(`  + ${printable(line)}`)),
    ...[...before].filter((line) => !after.has(line)).map((line) => colour.red(`  - ${printable(line)}`)),
    ...proposal.entries
      .filter(({ path, frozen }) => frozenBefore.has(path) && frozenBefore.get(path) !== frozen)
      .map(({ path }) => `  ~ ${printable(path)} has other content`),
  ];
  return section(`Since ${last.id}`, rows) || `The list is the same as in ${last.id}.`;
}

/** What a new record has replaced, and which of the approvals stay. */
export function formatInForce(approvals: readonly PlanRecord[], replaced: PlanRecord | undefined): string[] {
  const labelOf = ({ id, plan }: PlanRecord) => printable(`${id} "${plan.title}"`);
  const others = approvals.filter((record) => record !== replaced);
  return [
    ...(replaced ? [`  It replaces ${labelOf(replaced)}`] : []),
    ...others.map((other) => `  Also in force: ${labelOf(other)}`),
  ];
}

export function noListError({ name, plan }: PlanFile): GatesError {
  const problem = plan.hasList ? 'has an empty file list' : 'has no file list';
  const unread = plan.unread.map(({ line, text, why }) => `${name}:${line}: unread: ${text} (${why})`);
  const suggested = plan.suggested.map(({ line, path }) => `${name}:${line}: only suggested: ${path}`);
  const pick = `To pick among the suggestions, have a person run: git gates approve ${shellQuote(name)}\n`;
  return new GatesError(
    [`${name} ${problem}, so it grants nothing`, ...suggested, ...unread].join('\n  '),
    `${suggested.length > 0 ? `${pick}Or list` : 'List'} the files like this, one a line:\n\n${readTemplate('plan-list.md')}\n` +
      'These headings also work: Files to modify, Files to create, Files to delete, 変更するファイル, 変更ファイル',
  );
}

function suggestionRow(entry: PlanEntry): string {
  const { kind, line, resolvedFrom } = entry;
  const origin = resolvedFrom ? `line ${line}, written as ${resolvedFrom}` : `line ${line}`;
  return `  ${kind.padEnd(6)}  ${printable(entryLabel(entry))}${colour.dim(`  (${printable(origin)})`)}`;
}

function section(title: string, rows: readonly string[]): string {
  return rows.length > 0 ? `${title}:\n${rows.join('\n')}` : '';
}

function entryAnnotator(entries: readonly Entry[], files: readonly string[], namesIn: NameLookup) {
  const existing = new Set(files.map((file) => file.normalize('NFC')));
  const byLowerCase = new Map([...existing].map((file) => [file.toLowerCase(), file]));
  const folders = new Set([...existing].flatMap(foldersAbove));
  const index = new PathIndex(entries);
  const reach = new Map<Entry, number>();
  for (const entry of files.flatMap((file) => index.around(file))) reach.set(entry, (reach.get(entry) ?? 0) + 1);

  function warningFor({ path: written, kind }: Entry): string | undefined {
    const path = written.normalize('NFC');
    if (existing.has(path)) {
      const isReplaced = index.exact(path).some((entry) => entry.kind === 'delete');
      return kind === 'add' && !isReplaced ? 'exists already, and "add" does not cover an edit' : undefined;
    }
    if (folders.has(`${path}/`)) return 'is a folder: end it with / to cover its files';
    const otherCase = byLowerCase.get(path.toLowerCase());
    if (otherCase) return `differs in letter case from ${printable(otherCase)}, and does not cover it`;
    return kind === 'modify' || kind === 'delete' ? `does not exist, so there is nothing to ${kind}` : undefined;
  }

  return (entry: Entry): { facts: string[]; warnings: string[] } => {
    const mentioned = entry.definitions ? [] : (entry.mentioned ?? []);
    const mentions = mentioned.length > 0 ? [`mentions ${listSome(mentioned)}`] : [];
    if (!isExact(entry)) {
      const warnings = isProtected(entry.path) ? ['covers no protected file: each needs its own entry'] : [];
      return { facts: [`reaches ${count(reach.get(entry) ?? 0, 'file')}`, ...mentions], warnings };
    }
    const warning = warningFor(entry);
    return {
      facts: isProtected(entry.path) ? ['protected: frozen as it is now'] : mentions,
      warnings: warning ? [warning] : nameWarnings(entry, namesIn),
    };
  };
}
