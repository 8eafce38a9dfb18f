// Finds an ADR's fields (status, date, title, relations) in front matter, tables, header lines and sections.

import { memoize } from '../lib/grouping.ts';
import { library } from '../lib/library.ts';
import type { Heading, Outline } from '../lib/markdown-outline.ts';
import { readDate } from './dates.ts';
import {
  type FieldName,
  fieldNamed,
  isBodyHeading,
  isRelation,
  labelOf,
  RELATION_WORDS,
  sectionKind,
  titleHeading,
} from './labels.ts';
import { leadingStatus } from './status.ts';

/** The most rows that are read as fields, so that a long file with no headings is not treated as one big header. */
const MAX_ROWS = 1000;

/** One field of a record, with its position in the file. A `note` is any other text in a Status section. */
export interface Field {
  name: FieldName | 'note';
  /** `row` and `column` are table cells, with the value beside or below the label. */
  form: 'front-matter' | 'line' | 'section' | 'row' | 'column';
  /** As written, without emphasis. */
  label: string;
  /** On one line, without comments. */
  value: string;
  /** Where the value starts and ends, counted from 0. */
  row: number;
  start: number;
  lastRow: number;
  end: number;
}

/** The trimmed text of a row between two columns, with its position. */
function spanOf(text: string, row: number, from: number, to = text.length) {
  const part = text.slice(from, to);
  const value = part.trim();
  const start = from + (value ? part.length - part.trimStart().length : Math.min(part.length, 1));
  return { value, row, start, lastRow: row, end: start + value.length };
}

const KEY = /^["']?([^\s#"':：-][^"':：=]{0,40}?)["']? *[:：=]/;
const NEEDS_NO_PARSER = /^(?:([^"'[{|>&*!#][^#]*|)|"([^"\\]*)"|'([^']*)'|\[\])$/;

/**
 * Each key is parsed separately, so that a syntax error in one does not hide the status. TOML values are parsed as
 * YAML.
 */
function frontMatterFields(frontMatter: readonly string[]): Field[] {
  const rows = frontMatter.slice(0, MAX_ROWS);
  return rows.flatMap((text, index) => {
    const [key, label = ''] = KEY.exec(text) ?? [];
    const name = fieldNamed(label);
    if (!key || !name) return [];
    let last = index;
    while (/^(\s+[^\s#]|- |\]\s*$)/.test(rows[last + 1] ?? '')) last++;
    const span = spanOf(text, index + 1, key.length);
    const value = yamlText([span.value, ...rows.slice(index + 1, last + 1)].join('\n'));
    const end = rows[last]?.trimEnd().length ?? 0;
    return { ...span, name, form: 'front-matter', label, value, lastRow: last + 1, end: Math.max(end, key.length) };
  });
}

function yamlText(source: string): string {
  const simple = source.includes('\n') ? null : NEEDS_NO_PARSER.exec(source);
  if (simple) return simple[1] ?? simple[2] ?? simple[3] ?? '';
  const { load, FAILSAFE_SCHEMA } = library('js-yaml');
  try {
    // The failsafe schema keeps 0012 from becoming an octal number.
    const { value } = load(`value: ${source.replace('\n]', ' ]')}`, { schema: FAILSAFE_SCHEMA }) as { value: unknown };
    const items = [value ?? ''].flat();
    if (items.every((item) => typeof item === 'string')) return items.join(', ').replace(/\s+/g, ' ').trim();
  } catch {
    // People write Markdown links here although they are not valid YAML, so fall back to the raw text.
  }
  return source.replace(/\s+/g, ' ').trim();
}

type Cell = ReturnType<typeof spanOf>;

export const isTableRule = (text = ''): boolean => text.includes('|') && text.includes('-') && !/[^\s|:-]/.test(text);

export function cellsOf(text: string, row: number): Cell[] {
  const bars = [...text.matchAll(/(?<!\\)\|/g)].map(({ index }) => index);
  const cells = [-1, ...bars].map((bar, index) => spanOf(text, row, bar + 1, bars[index]));
  return cells.slice(cells[0]?.value ? 0 : 1, cells.at(-1)?.value ? undefined : -1);
}

/** The fields of the table on rows `from` up to `to`. */
function tableFields(rows: readonly string[], from: number, to: number): Field[] {
  const table = rows.slice(from, to).flatMap((text, index) => (isTableRule(text) ? [] : [cellsOf(text, from + index)]));
  const [head = [], ...body] = table;
  const startsWithLabel = (cells: Cell[]) => fieldNamed(cells[0]?.value ?? '') !== undefined;
  const headHoldsValue = /^\W*\d/.test(head[1]?.value ?? '') || leadingStatus(head[1]?.value ?? '');
  const hasColumns = isTableRule(rows[from + 1]) && body.length > 0 && !headHoldsValue && !body.some(startsWithLabel);
  if (!hasColumns) return table.flatMap(([label, value]) => fieldOf('row', label, value));
  const latest = latestRow(head, body);
  return head.flatMap((label, column) => fieldOf('column', label, latest?.[column]));
}

/**
 * The row with the latest date, if the table is a history. Other tables with several rows are not about this record.
 */
function latestRow(head: readonly Cell[], body: readonly Cell[][]): Cell[] | undefined {
  const filled = body.filter((cells) => cells[0]?.value);
  if (filled.length <= 1) return body[0];
  const column = head.findIndex(({ value }) => fieldNamed(value) === 'date');
  if (column < 0 || !fieldNamed(head[0]?.value ?? '')) return undefined;
  const dateOf = (cells: Cell[]) => cells[column]?.value ?? '';
  return filled.reduce((latest, cells) => (dateOf(cells) >= dateOf(latest) ? cells : latest));
}

function fieldOf(form: Field['form'], label: Cell | undefined, value: Cell | undefined): Field[] {
  const name = label && fieldNamed(label.value);
  return name && value ? [{ ...value, name, form, label: label.value.replace(/[*:：]/g, '') }] : [];
}

const BULLET = /^[\s>]*(?:[-*+－＊]\s+|[・•]\s*|\d{1,3}[.)]\s+)/;
const INDENT = /^[\s>]*/;
const RULE = /^ {0,3}[-*_=]{3,}\s*$/;
const BLANK = new RegExp(`(?:${BULLET.source}|${INDENT.source})$|${RULE.source}`);
const RELATION = `(?:part(?:ial)?ly )?(?:${Object.values(RELATION_WORDS).join('|')})`;
/** `Status:`, `**Status**`, `【状態】`, and adr-tools' `Supersedes [link]`. */
const LABEL_FORMS = [
  /^((?:\*\*|__)?[^:：[\].,`]{1,40})[:：](?!\/\/)(?:(?:\*\*?|__?|<\/\w+>)(?=\s|$)|\*\*(?![^*]*\*\*))?/,
  /^(?:[^\w\s*[]{1,4} )?(?:\*\*?|__?|<b>|<strong>)([^*<:：]{1,40}?)(?:\*\*?|__?(?![a-z])|<\/\w+>)(?: [-–—](?= ))?/,
  /^【([^】]{1,20})】/,
  new RegExp(`^[*_]{0,2}(${RELATION})(?=\\s+(?:\\[|adr|\\d))`, 'i'),
];
const NEXT_ON_ROW =
  /(?:\s[|·•/]|<br ?\/?>|\s(?=\*\*[^*]{1,30}(?::\*\*|\*\*:)))\s?(?=[*_]{0,2}[a-z\u3041-\u9fff][a-z\u3041-\u9fff ]{0,20}[*_]{0,2}[:：])/gi;

const leadingLabel = memoize((rest) => {
  let unknown: { label: string; name?: FieldName; end: number; hasColon: boolean } | undefined;
  for (const pattern of LABEL_FORMS) {
    const match = pattern.exec(rest);
    if (!match) continue;
    const label = (match[1] as string).replace(/^[^a-z\u3040-\uffe0]*(?:(?:b|strong)>)?|[\s*_]+$/gi, '');
    const found = { label, name: fieldNamed(label), end: match[0].length, hasColon: pattern === LABEL_FORMS[0] };
    if (found.name) return found;
    if (found.hasColon) unknown = found;
  }
  return unknown;
});

const labelAt = (text: string, from: number) => leadingLabel(text.slice(from, from + 80));
const textStart = (text: string) => (BULLET.exec(text) ?? INDENT.exec(text))?.[0].length ?? 0;
const isBlank = (text = '') => text === '' || BLANK.test(text);
const indentOf = (text = '') => INDENT.exec(text)?.[0].length ?? 0;
const startsTable = (rows: readonly string[], row: number) =>
  rows[row]?.trimStart().startsWith('|') || isTableRule(rows[row + 1]);

/**
 * Reads each paragraph, list item and table cell in the given rows as a field. Text with no known label becomes a
 * note.
 */
function lineFields(rows: readonly string[], from: number, end: number): Field[] {
  const fields: Field[] = [];
  const to = Math.min(end, from + MAX_ROWS);
  for (let row = from; row < to; row++) {
    if (isBlank(rows[row])) continue;
    const first = row;
    if (startsTable(rows, row)) {
      while (row + 1 < to && rows[row + 1]?.includes('|')) row++;
      for (const field of tableFields(rows, first, row + 1)) fields.push(field);
      continue;
    }
    for (const field of fieldsOnRow(rows[row] as string, row)) fields.push(field);
    const field = fields.at(-1) as Field;
    const isList = field.value === '';
    // `Supersedes:`, a blank row, and its list.
    if (isList && isRelation(field.name) && isBlank(rows[row + 1]) && row + 2 < to && isListItem(rows, first, row + 2))
      row++;
    while (row + 1 < to && ((isList && isListItem(rows, first, row + 1)) || isWrapped(rows, row + 1, field)))
      append(field, rows[++row] as string, row);
  }
  return fields;
}

/** A row usually has one field, but may have several: `**Status:** Accepted | **Date:** 2026-10-14`. */
function fieldsOnRow(text: string, row: number): Field[] {
  const fields: Field[] = [];
  for (let from: number | undefined = textStart(text); from !== undefined; ) {
    const found = labelAt(text, from);
    const next: RegExpExecArray | null = found ? nextOnRow(text, from + found.end) : null;
    const { value, start, end } = spanOf(text, row, found?.name ? from + found.end : from, next?.index);
    fields.push({
      name: found?.name ?? 'note',
      form: 'line',
      label: found?.label ?? '',
      value,
      row,
      start,
      lastRow: row,
      end,
    });
    from = next ? next.index + next[0].length : undefined;
  }
  return fields;
}

/** The separator before the row's next field. That field would need a colon, which is quicker to look for. */
function nextOnRow(text: string, from: number): RegExpExecArray | null {
  if (!text.includes(':', from) && !text.includes('：', from)) return null;
  NEXT_ON_ROW.lastIndex = from;
  return NEXT_ON_ROW.exec(text);
}

function isListItem(rows: readonly string[], first: number, row: number): boolean {
  const text = rows[row] as string;
  const isNested = indentOf(text) > indentOf(rows[first]) || !BULLET.test(rows[first] as string);
  return BULLET.test(text) && isNested && !labelAt(text, textStart(text));
}

/** Whether a row continues the prose above it, even if it starts with a word that could be a label. */
function isWrapped(rows: readonly string[], row: number, { name, value }: Field): boolean {
  const text = rows[row] as string;
  if (text === '' || BULLET.test(text) || isBlank(text) || startsTable(rows, row)) return false;
  const label = labelAt(text, textStart(text));
  const isMidSentence = /(?:,| [a-z]+)$/.test((rows[row - 1] as string).trimEnd().slice(-30));
  if (label) return !label.hasColon && (/^[a-z]/.test(label.label) || (name === 'note' && isMidSentence));
  return name === 'note' || value === '' || isMidSentence || !/^[A-Z][a-z]*\b/.test(text);
}

function append(field: Field, text: string, row: number): void {
  const span = spanOf(text, row, textStart(text));
  if (field.value === '') Object.assign(field, span);
  else
    Object.assign(field, {
      value: `${field.value}${BULLET.test(text) ? ',' : ''} ${span.value}`,
      lastRow: row,
      end: span.end,
    });
}

/** The fields under a heading that names one. Only a Status section keeps its other paragraphs, as notes. */
function sectionFields(rows: readonly string[], heading: Heading, name: FieldName, end: number): Field[] {
  const own = { name, label: labelOf(heading.text), form: 'section' } as const;
  const found = lineFields(rows, heading.below, end).filter(({ value }) => !value.startsWith('[ ]'));
  const text = rows[heading.row] as string;
  const inHeading = spanOf(text, heading.row, text.search(/[:：]/) + 1 || text.length);
  if (/[^\s*_]/.test(inHeading.value)) found.unshift({ ...inHeading, ...own, form: 'line' });
  if (isRelation(name)) return found.map((field) => (field.name === 'note' ? { ...field, ...own } : field));

  if (!found.some((field) => field.name === name)) {
    const value = name === 'status' ? pickStatusField(rows, found) : found.find((field) => field.name === 'note');
    if (!value) found.unshift({ ...spanOf('', heading.below - 1, 0), ...own });
    else found[found.findIndex(({ row }) => row === value.row)] = { ...value, ...own };
  }
  return name === 'status' ? withSuccessorBelow(found) : found.filter((field) => field.name !== 'note');
}

/** Reads a bare "Superseded", followed by a paragraph such as "See ADR-0012", as "Superseded by ADR-0012". */
function withSuccessorBelow(fields: readonly Field[]): Field[] {
  return fields.map((field, index) => {
    const above = fields[index - 1];
    const followsBareWord = above?.name === 'status' && /^\W*super[sc]eded\W*$/i.test(above.value);
    const lead = /^(?:see:? |by |(?=\[))/i.exec(field.value)?.[0];
    if (!followsBareWord || field.name !== 'note' || lead === undefined) return field;
    return { ...field, value: `Superseded by ${field.value.slice(lead.length)}` };
  });
}

/** The first paragraph, or the latest entry of a dated history. */
function pickStatusField(rows: readonly string[], fields: readonly Field[]): Field | undefined {
  // `Superseded by [x](y)` may be all that the section says.
  const paragraphs = fields
    .filter(
      ({ name, form, value }) => name === 'note' || (name === 'supersededBy' && form === 'line' && /\d|\[/.test(value)),
    )
    .map((field) => (field.name === 'note' ? field : withLabel(rows, field)))
    .filter(({ value }) => !/^[\d\s/*_-]+$/.test(value));
  const [first] = paragraphs;
  if (!first || paragraphs.length === 1) return first;
  const dateOf = ({ value }: Field) => (leadingStatus(value) && readDate(value.slice(0, 40))) ?? '';
  if (!dateOf(first)) return first;
  // Of two entries with the same date, "proposed" is the earlier.
  const isLater = (next: Field, latest: Field) =>
    dateOf(next) > dateOf(latest) ||
    (dateOf(next) === dateOf(latest) && leadingStatus(latest.value)?.status === 'proposed');
  const isEntry = ({ value }: Field) => !/^\W*(amended|part)/i.test(value);
  return paragraphs.filter(isEntry).reduce((latest, next) => (isLater(next, latest) ? next : latest), first);
}

function withLabel(rows: readonly string[], field: Field): Field {
  const row = rows[field.row] ?? '';
  const start = row.indexOf(field.label);
  return start < 0
    ? { ...field, value: `${field.label} ${field.value}` }
    : { ...field, start, value: row.slice(start, field.start) + field.value };
}

/** "State" and "Current status" may be about the system; they count only where nothing is called plain "Status". */
const isAmbiguousLabel = memoize((label) => /state|current|状態/i.test(label) && !/^\W*status/i.test(label));

const isBareStatus = (value: string): boolean => /^[\s*_.。]*$/.test(value.slice(leadingStatus(value)?.end));

/** Finds all fields. Only the usual places are searched, so prose and examples in the body are ignored. */
export function findFields(outline: Outline): Field[] {
  const { rows, headings } = outline;
  const title = titleHeading(outline);
  const sections = title ? headings.slice(1) : headings;
  const headerEnd = sections[0]?.row ?? rows.length;
  const header = labelledFields(rows, title?.below ?? 0, headerEnd);
  const fields = title?.row ? labelledFields(rows, 0, title.row).concat(header) : header;
  const seenNames = new Set(fields.map(({ name }) => name));
  let statusHeading: Heading | undefined;

  sections.forEach((heading, index) => {
    const end = sections[index + 1]?.row ?? rows.length;
    const kind = sectionKind(heading.text);
    const isSubtitle = index === 0 && !kind && !seenNames.has('status') && !isBodyHeading(heading.text);
    if (!kind && !isSubtitle) return;
    if (kind === 'status') statusHeading ??= pickStatusHeading(sections);
    let found: Field[] = [];
    if (kind === 'metadata' || isSubtitle) found = labelledFields(rows, heading.below, end);
    else if (kind === 'links')
      found = labelledFields(rows, heading.below, end).filter(
        ({ name, value }) => isRelation(name) && /\d|\]/.test(value),
      );
    else if (kind && (kind === 'status' ? heading === statusHeading : heading.level <= 3))
      found = sectionFields(rows, heading, kind, end);
    // Any other second status is a note, as on the progress of the work. A second date or title belongs to an addendum.
    const isOwnStatus = ({ name, value }: Field) =>
      name === 'status' && value !== '' && heading.level <= 2 && isBareStatus(value);
    for (const field of found) {
      const mayRepeat = isRelation(field.name) || field.name === 'note' || isOwnStatus(field);
      if (mayRepeat || !seenNames.has(field.name)) fields.push(field);
      else if (field.name === 'status') fields.push({ ...field, name: 'note' });
    }
    for (const { name } of found) seenNames.add(name);
  });

  const all = outline.frontMatter.length > 0 ? frontMatterFields(outline.frontMatter).concat(fields) : fields;
  const plain = all.filter(({ name, label }) => name !== 'status' || !isAmbiguousLabel(label));
  return plain.some(({ name }) => name === 'status') ? plain : all;
}

/** Picks the highest-level, earliest Status heading, since options and addenda may have their own. */
function pickStatusHeading(sections: readonly Heading[]): Heading | undefined {
  const rank = ({ text, level }: Heading) => level + (isAmbiguousLabel(labelOf(text)) ? 10 : 0);
  return sections
    .filter(({ text, level }, index) => (level <= 3 || index < 4) && sectionKind(text) === 'status')
    .sort((a, b) => rank(a) - rank(b))[0];
}

function labelledFields(rows: readonly string[], from: number, to: number): Field[] {
  return lineFields(rows, from, to)
    .map((field, index, fields): Field => {
      // `**Status**` on a line of its own serves as a heading.
      const next = fields[index + 1];
      const takesNext = field.value === '' && !isRelation(field.name) && next?.name === 'note' && !next.label;
      return takesNext ? { ...next, name: field.name, label: field.label, form: 'section' } : field;
    })
    .filter(({ name }) => name !== 'note');
}

const LABELLED_ROW = /^[\s>|*+-]{0,9}([^\s:：|[\].,`][^:：|[\].,`]{0,39})[:：|](?!\/\/)[*_]{0,2}/;

/** The `Label: value` rows in the front matter and the header whose labels are not recognised. */
export function unknownHeaderFields(outline: Outline, known: readonly Field[]): Field[] {
  const { frontMatter, rows, headings } = outline;
  const end = headings[titleHeading(outline) ? 1 : 0]?.row ?? rows.length;
  const header = rows.slice(0, Math.min(end, MAX_ROWS)).map((text, row) => frontMatter[row - 1] ?? text);
  for (const { name, row, lastRow } of known) if (name !== 'note') header.fill('', row, lastRow + 1);
  for (const { row } of headings.slice(0, 1)) header.fill('', row, row + 1);
  return header.flatMap((text, row): Field[] => {
    const [lead, written = ''] = LABELLED_ROW.exec(text) ?? [];
    const label = written.replace(/[*_]/g, ' ').trim();
    const isLabel = lead && label.split(' ').length <= 4 && !fieldNamed(label);
    return isLabel ? [{ ...spanOf(text, row, lead.length), name: 'note', form: 'line', label }] : [];
  });
}
