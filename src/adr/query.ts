// Looks up, searches and describes ADRs, for `adr list`, `adr find` and `adr show`.

import type { AdrJson, AdrShowJson } from '../findings/json/adr.ts';
import { clipBytes, fits } from '../lib/bytes.ts';
import { GatesError } from '../lib/error.ts';
import { splitRows } from '../lib/markdown-outline.ts';
import { listSome, printable, printableLines, shellQuote } from '../lib/text.ts';
import { padded, widthOf } from '../lib/width.ts';
import { readDate } from './dates.ts';
import { idKey, originalOf, seriesOf, withoutExtension } from './names.ts';
import { fieldsNamed } from './record.ts';
import { type Adr, type AdrIndex, successorsInForce } from './record-index.ts';
import { isInForce, STATUSES } from './status.ts';

const MAX_PADDING = 24;
const STATUS_WIDTH = 'superseded'.length;

export const pathsOf = (records: readonly Adr[]): string[] => records.map(({ path }) => path);

const labelsOf = (records: readonly Adr[], most = 5) =>
  listSome(
    records.map(({ label }) => label),
    most,
  );

export function recordJson(record: Adr): AdrJson {
  const { id, path, title, status, supersededBy, supersedes, pending, amends, amendedBy, unresolved } = record;
  return {
    id,
    path,
    title,
    status,
    date: readDate(fieldsNamed(record, 'date')[0]?.value ?? '') ?? null,
    supersededBy: pathsOf(supersededBy),
    supersedes: pathsOf(supersedes),
    pending: pathsOf(pending),
    amends: pathsOf(amends),
    amendedBy: pathsOf(amendedBy),
    unresolved: unresolved.map(({ relation: { kind }, reference: { text }, isExternal = false }) => ({
      kind,
      text,
      external: isExternal,
    })),
    ...(status === 'unreadable' && { why: whyUnreadable(record) }),
  };
}

function whyUnreadable(record: Adr): string {
  const values = fieldsNamed(record, 'status').flatMap(({ value }) => (value ? `"${clipBytes(value, 40)}"` : []));
  return (
    record.source.readError?.message ??
    (values.length > 0 ? `its status reads ${values.slice(0, 3).join(' and ')}` : 'no status')
  );
}

/** What a reader must know beside the status. */
function caveatsOf(record: Adr): string[] {
  const { status, supersededBy, pending, unresolved } = record;
  const elsewhere = unresolved
    .filter(({ relation }) => relation.kind === 'supersededBy')
    .slice(0, 3)
    .map(
      ({ reference, isExternal }) =>
        `superseded by ${clipBytes(reference.text, 120)}, ${isExternal ? 'external' : 'not resolved'}`,
    );
  return [
    status === 'unreadable' && whyUnreadable(record),
    supersededBy.length > 0 && `${status === 'partial' ? 'partly ' : ''}superseded by ${labelsOf(supersededBy)}`,
    pending.length > 0 && `pending successor ${labelsOf(pending)}`,
    ...elsewhere,
  ].filter((caveat) => caveat !== false);
}

/** Makes one aligned line for each of these records. */
export function adrRowFormatter(records: readonly Adr[]): (record: Adr) => string {
  const width = records.reduce(
    (most, { label }) => Math.max(most, Math.min(widthOf(printable(label)), MAX_PADDING)),
    0,
  );
  return (record) => {
    const caveats = caveatsOf(record).join('; ');
    const cells = [padded(printable(record.label), width), record.status.padEnd(STATUS_WIDTH), record.title];
    return printable(`${cells.join('  ')}${caveats && `  (${caveats})`}`);
  };
}

const TYPED_ID = /^(.{0,60}?)(\d{1,9}(?:[a-z]|\.\d\d?)?)$/i;

/** The record that the user means by `12`, `ADR-0012`, a file name or a path. `asPath` is the same text from the root. */
export function lookUp({ records }: AdrIndex, typed: string, asPath = typed): Adr {
  const text = typed.trim().replaceAll('\\', '/').normalize('NFC');
  const [, prefix = '', number] = TYPED_ID.exec(text.normalize('NFKC')) ?? [];
  const isAt = (path: string) => (record: Adr) => record.path.normalize('NFC') === path.normalize('NFC');
  const tests: ((record: Adr) => unknown)[] = [
    isAt(asPath),
    isAt(text),
    ({ path }) => originalOf(path) === originalOf(asPath),
    ({ stem }) => stem.toLowerCase() === withoutExtension(text).toLowerCase(),
    (record) => number && record.number && idKey(record.prefix, record.number) === idKey(prefix, number),
    (record) => number && record.number && !seriesOf(prefix) && idKey('', record.number) === idKey('', number),
    ({ dated, stem }) => dated && /^[\d-]{8,}/.test(text) && stem.startsWith(text),
  ];
  const [match, ...others] = tests.map((test) => records.filter(test)).find(({ length }) => length > 0) ?? [];
  if (!match) throw new GatesError(`There is no record ${typed}`, 'See them all: git gates adr list --all');
  if (others.length === 0) return match;
  const paths = [match, ...others].slice(0, 10).map(({ path }) => `  ${shellQuote(path)}`);
  throw new GatesError(`${typed} could be any of ${others.length + 1} records`, `Give its path:\n${paths.join('\n')}`);
}

export interface Match {
  record: Adr;
  /** The line that holds most of the words. */
  line: number;
  excerpt: string;
}

const EXCERPT_BYTES = 160;
const CHARACTERS_BEFORE = 30;

/** Letter case and character width make no difference. */
const searchable = (text: string) => text.normalize('NFKC').toLowerCase();

export const wordsIn = (query: string): string[] => searchable(query).split(/\s+/).filter(Boolean);

/** Records that contain every word. Words match inside others, since Japanese has no spaces to go by. */
export function findRecords({ records }: AdrIndex, words: readonly string[]): Match[] {
  const wordsFoundIn = (text: string) => words.filter((word) => text.includes(word)).length;
  const matches = records.flatMap((record) => {
    const [title, body] = [searchable(`${record.id} ${record.title}`), searchable(record.source.text)];
    if (!words.every((word) => title.includes(word) || body.includes(word))) return [];
    const rows = splitRows(body);
    const isTitle = (row: number) => row === record.source.outline.headings[0]?.row;
    const scores = rows.map((text, row) => wordsFoundIn(text) - (isTitle(row) ? 0.5 : 0));
    const row = scores.reduce((best, score, next) => (score > (scores[best] ?? 0) ? next : best), 0);
    const column = Math.min(...words.map((word) => rows[row]?.indexOf(word) ?? -1).filter((found) => found >= 0));
    const excerpt = excerptOf(record.source.rows[row] ?? '', column);
    const rank = isInForce(record.status)
      ? 0
      : STATUSES.indexOf(record.status) + (record.status === 'superseded' ? STATUSES.length : 0);
    return {
      record,
      line: row + 1,
      excerpt,
      rank,
      inTitle: wordsFoundIn(title),
      lines: scores.filter((score) => score > 0).length,
    };
  });
  return matches.sort((a, b) => a.rank - b.rank || b.inTitle - a.inTitle || b.lines - a.lines);
}

function excerptOf(text: string, column: number): string {
  const isFarIn = column > CHARACTERS_BEFORE && Number.isFinite(column);
  const rest = isFarIn ? `…${text.slice(column - CHARACTERS_BEFORE).replace(/^\p{Surrogate}/u, '')}` : text.trim();
  return clipBytes(rest, EXCERPT_BYTES);
}

const SHOW_BYTES = 2500;

const FACT_BYTES = 200;
const HEADINGS_BYTES = 600;
const DECISION_HEADING =
  /^[^\p{L}]{0,9}(?:(?:the |proposed )?decisions?(?: outcome| made| and \w+)?|(?:意思)?決定(?:事項|内容|結果)?|結論|判断)[^\p{L}]*(?:[(（:].*)?$/iu;

/** The text under the Decision heading, cut to the most that can be shown. */
function decisionOf({ source }: Adr): { line: number; text: string } | undefined {
  const { headings } = source.outline;
  const heading = headings.find(({ text }) => DECISION_HEADING.test(text.slice(0, 100)));
  if (!heading) return undefined;
  const next = headings.find(({ row, level }) => row > heading.row && level <= heading.level);
  const body = source.rows
    .slice(heading.below, next?.row)
    .join('\n')
    .replace(/<!--.*?(?:-->|$)/gs, '')
    .trim()
    .slice(0, SHOW_BYTES);
  return { line: heading.row + 1, text: body.replace(/\n\s*\n/g, '\n') };
}

/** As many headings as fit, the deepest levels left out first. */
function headingsOf({ source }: Adr, maxBytes: number, rowOf: (heading: { line: number; text: string }) => string) {
  const all = source.outline.headings.map(({ level, row, text }) => ({
    line: row + 1,
    level,
    text: clipBytes(text, 60),
  }));
  const fitting = (kept: typeof all) => kept.length < maxBytes && fits(kept.map(rowOf).join('\n'), maxBytes);
  let kept = all;
  for (let deepest = 5; deepest >= 2 && !fitting(kept); deepest--) kept = kept.filter(({ level }) => level <= deepest);
  kept = kept.slice(0, maxBytes / 4);
  while (!fitting(kept)) kept.pop();
  return { kept, omitted: all.length - kept.length };
}

function inForceNow(record: Adr): string {
  const successors = successorsInForce(record);
  const [only, another] = successors;
  if (only) return another ? labelsOf(successors) : `${only.id}, ${only.path} (${only.title})`;
  return record.status === 'superseded' ? 'none here' : '';
}

function factsOf(record: Adr): string[] {
  const withStatus = (other: Adr) =>
    other.status === 'current' ? other : { ...other, label: `${other.label} (${other.status})` };
  const unresolved = record.unresolved.filter(({ relation }) => relation.kind !== 'supersededBy');
  const facts = {
    Status: [record.status, ...caveatsOf(record)].join('; ').replace('superseded; superseded', 'superseded'),
    'Successor in force': inForceNow(record),
    Date: recordJson(record).date,
    Supersedes: labelsOf(record.supersedes),
    Amends: labelsOf(record.amends),
    'Amended by': labelsOf(record.amendedBy.map(withStatus)),
    'Not resolved': unresolved.map(({ relation, reference }) => `${relation.kind} ${reference.text}`).join(', '),
  };
  return Object.entries(facts).flatMap(([name, value]) => (value ? `${name}: ${value}` : []));
}

export function showText(record: Adr): string {
  const facts = [`${record.id}: ${record.title}`, `${record.path} (${record.size} bytes)`, ...factsOf(record)];
  const rowOf = ({ line, text }: { line: number; text: string }) => `${String(line).padStart(5)}  ${printable(text)}`;
  const { kept, omitted } = headingsOf(record, HEADINGS_BYTES, rowOf);
  const decision = decisionOf(record);
  const sections = [
    facts.map((fact) => clipBytes(printable(fact), FACT_BYTES)).join('\n'),
    kept.length > 0 &&
      ['Headings:', ...kept.map(rowOf), ...(omitted > 0 ? [`       and ${omitted} more`] : [])].join('\n'),
    decision?.text && `Decision (line ${decision.line}):\n${printableLines(decision.text, '  ')}`,
  ];
  return clipBytes(sections.filter(Boolean).join('\n\n'), SHOW_BYTES - 1);
}

/** Headings and the decision are shortened to fit the size limit. Relations are never shortened. */
export function showJson(record: Adr): AdrShowJson {
  const facts = { ...recordJson(record), size: record.size, successorsInForce: pathsOf(successorsInForce(record)) };
  const { kept, omitted } = headingsOf(record, HEADINGS_BYTES * 1.5, (heading) => JSON.stringify([[heading]], null, 2));
  const whole = decisionOf(record);
  const within = (bytes: number) => ({
    ...facts,
    headings: kept,
    headingsOmitted: omitted,
    decision: whole ? { ...whole, text: clipBytes(whole.text, bytes) } : null,
  });
  let bytes = SHOW_BYTES;
  while (bytes > 0 && !fits(JSON.stringify({ version: 1, ...within(bytes) }, null, 2), SHOW_BYTES)) bytes -= 100;
  return within(bytes);
}
