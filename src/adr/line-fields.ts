import { type Field, MOST_ROWS, spanOf } from './field.ts';
import { type FieldName, fieldNamed, isRelation, RELATION_WORDS } from './labels.ts';
import { remembered } from './remembered.ts';
import { isTableRule, tableFields } from './table-fields.ts';

const BULLET = /^[\s>]*(?:[-*+－＊]\s+|[・•]\s*|\d{1,3}[.)]\s+)/;
const INDENT = /^[\s>]*/;
const RULE = /^ {0,3}[-*_=]{3,}\s*$/;
const RELATION = `(?:part(?:ial)?ly )?(?:${Object.values(RELATION_WORDS).join('|')})`;
/** `Status:`, `**Status**`, `【状態】`, and adr-tools' `Supersedes [link]`. */
const LABELS = [
  /^((?:\*\*|__)?[^:：[\].,`]{1,40})[:：](?!\/\/)(?:(?:\*\*?|__?|<\/\w+>)(?=\s|$)|\*\*(?![^*]*\*\*))?/,
  /^(?:[^\w\s*[]{1,4} )?(?:\*\*?|__?|<b>|<strong>)([^*<:：]{1,40}?)(?:\*\*?|__?(?![a-z])|<\/\w+>)(?: [-–—](?= ))?/,
  /^【([^】]{1,20})】/,
  new RegExp(`^[*_]{0,2}(${RELATION})(?=\\s+(?:\\[|adr|\\d))`, 'i'),
];
const NEXT_ON_ROW =
  /(?:\s[|·•/]|<br ?\/?>|\s(?=\*\*[^*]{1,30}(?::\*\*|\*\*:)))\s?(?=[*_]{0,2}[a-z\u3041-\u9fff][a-z\u3041-\u9fff ]{0,20}[*_]{0,2}[:：])/gi;

const labelOpening = remembered((rest) => {
  let unknown: { label: string; name?: FieldName; end: number; hasColon: boolean } | undefined;
  for (const pattern of LABELS) {
    const match = pattern.exec(rest);
    if (!match) continue;
    const label = (match[1] as string).replace(/^[^a-z\u3040-\uffe0]*(?:(?:b|strong)>)?|[\s*_]+$/gi, '');
    const found = { label, name: fieldNamed(label), end: match[0].length, hasColon: pattern === LABELS[0] };
    if (found.name) return found;
    if (found.hasColon) unknown = found;
  }
  return unknown;
});

const labelAt = (text: string, from: number) => labelOpening(text.slice(from, from + 80));
const textStart = (text: string) => (BULLET.exec(text) ?? INDENT.exec(text))?.[0].length ?? 0;
const isBlank = (text = '') => textStart(text) === text.length || RULE.test(text);
const indentOf = (text = '') => INDENT.exec(text)?.[0].length ?? 0;
const startsTable = (rows: readonly string[], row: number) =>
  rows[row]?.trimStart().startsWith('|') || isTableRule(rows[row + 1]);

/** Every paragraph, list item and table cell on rows `from` up to `to`. What has no known label is a note. */
export function lineFields(rows: readonly string[], from: number, end: number): Field[] {
  const fields: Field[] = [];
  const to = Math.min(end, from + MOST_ROWS);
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

/** Mostly one; several in `**Status:** Accepted | **Date:** 2026-10-14`. */
function fieldsOnRow(text: string, row: number): Field[] {
  const fields: Field[] = [];
  for (let from: number | undefined = textStart(text); from !== undefined; ) {
    const found = labelAt(text, from);
    NEXT_ON_ROW.lastIndex = found ? from + found.end : text.length;
    const next = NEXT_ON_ROW.exec(text);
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
    from = next ? NEXT_ON_ROW.lastIndex : undefined;
  }
  return fields;
}

function isListItem(rows: readonly string[], first: number, row: number): boolean {
  const text = rows[row] as string;
  const isNested = indentOf(text) > indentOf(rows[first]) || !BULLET.test(rows[first] as string);
  return BULLET.test(text) && isNested && !labelAt(text, textStart(text));
}

/** A wrapped line of prose belongs to the one above, whatever word it starts with. */
function isWrapped(rows: readonly string[], row: number, { name, value }: Field): boolean {
  const text = rows[row] as string;
  if (BULLET.test(text) || isBlank(text) || startsTable(rows, row)) return false;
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
