import { type Field, spanOf } from './field.ts';
import { fieldNamed, RELATION_WORDS } from './labels.ts';
import { isTableRule, tableFields } from './table-fields.ts';

const BULLET = /^[\s>]*(?:[-*+]\s+|[・•]\s*|\d{1,3}[.)]\s+)/;
const INDENT = /^[\s>]*/;
const RULE = /^ {0,3}[-*_=]{3,}\s*$/;
const LABELS = [
  /^(?:[^\p{L}\p{N}*_[\s]{1,4} )?(\*\*|__|\*|_|<b>|<strong>)(?<label>[^*<:：]{1,40}?)[:：]? ?(?:\1|<\/\w+>)(?: ?[:：]| [-–—](?= ))?/u,
  /^(?<label>(?:\*\*|__)?[^:：[\].,`]{1,40})[:：](?!\/\/)/,
  /^【(?<label>[^】]{1,20})】[:：]?/,
  new RegExp(
    `^[*_]{0,2}(?<label>(?:part(?:ial)?ly )?(?:${Object.values(RELATION_WORDS).join('|')}))(?= +(?:\\[|adr|\\d))`,
    'i',
  ),
];
const NEXT_ON_ROW =
  /(?:\s[|·•/]|<br ?\/?>|\s(?=\*\*[^*]{1,30}(?::\*\*|\*\*:)))\s?(?=[*_]{0,2}\p{L}[\p{L} ]{0,20}[*_]{0,2}[:：])/gu;

function labelAt(text: string, from: number) {
  const rest = text.slice(from, from + 80);
  const matches = LABELS.map((pattern) => pattern.exec(rest)).filter((match) => match !== null);
  const labels = matches.map((match) => {
    const label = (match.groups?.label ?? '').replace(/^[*_]+/, '').trim();
    return { label, name: fieldNamed(label), end: from + match[0].length, hasColon: /[:：】]/.test(match[0]) };
  });
  return labels.find(({ name }) => name) ?? labels.find(({ hasColon }) => hasColon);
}

const textStart = (text: string) => (BULLET.exec(text) ?? INDENT.exec(text))?.[0].length ?? 0;
const isBlank = (text = '') => textStart(text) === text.length || RULE.test(text);
const indentOf = (text = '') => INDENT.exec(text)?.[0].length ?? 0;
const startsTable = (rows: readonly string[], row: number) =>
  rows[row]?.trimStart().startsWith('|') || isTableRule(rows[row + 1]);

/** Every paragraph, list item and table cell on rows `from` up to `to`. What has no known label is a note. */
export function lineFields(rows: readonly string[], from: number, to: number): Field[] {
  const fields: Field[] = [];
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
    while (row + 1 < to && continues(rows, first, row + 1, isList)) append(field, rows[++row] as string, row);
  }
  return fields;
}

function fieldsOnRow(text: string, row: number): Field[] {
  const first = textStart(text);
  const breaks = labelAt(text, first) ? [...text.matchAll(NEXT_ON_ROW)] : [];
  return [first, ...breaks.map((found) => found.index + found[0].length)].map((from, index) => {
    const to = breaks[index]?.index;
    const { name, label = '', end = from } = labelAt(text.slice(0, to), from) ?? {};
    return { ...spanOf(text, row, name ? end : from, to), name: name ?? 'note', form: 'line', label };
  });
}

/** A wrapped line belongs to the one above, whatever word it starts with. */
function continues(rows: readonly string[], first: number, row: number, isList: boolean): boolean {
  const text = rows[row] as string;
  if (isBlank(text) || startsTable(rows, row)) return false;
  const label = labelAt(text, textStart(text));
  if (BULLET.test(text)) {
    const isNested = indentOf(text) > indentOf(rows[first]) || !BULLET.test(rows[first] as string);
    return isList && isNested && !label;
  }
  return !label || (!label.hasColon && /^[a-z]/.test(label.label));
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
