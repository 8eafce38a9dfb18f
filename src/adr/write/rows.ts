import type { Field } from '../field.ts';
import { type AdrRecord, parseRecord } from '../record.ts';
import type { Source } from '../source.ts';
import { lineEndOf } from '../table.ts';

type Span = Pick<Field, 'row' | 'start' | 'lastRow' | 'end'>;

export const rowOf = ({ source }: AdrRecord, row: number): string => source.rows[row] ?? '';

/** What stands before the value, such as `- **Status:** `. Undefined where another field comes first on the row. */
export function leadOf({ row, start, label }: Field, { rows }: Source): string | undefined {
  const lead = rows[row]?.slice(0, start) ?? '';
  const opensRow = lead.includes(label) && /^[\s>#*_+-]*$/.test(lead.slice(0, lead.indexOf(label)));
  return opensRow ? lead.replace(/:$/, ': ') : undefined;
}

function offsetOf(text: string, row: number): number {
  const lineEnds = /\r\n?|\n/g;
  for (let passed = 0; passed < row; passed++) if (!lineEnds.test(text)) return text.length;
  return lineEnds.lastIndex;
}

export function textOf({ source: { text } }: AdrRecord, { row, start, lastRow, end }: Span): string {
  return text.slice(offsetOf(text, row) + start, offsetOf(text, lastRow) + end);
}

/** The record as it reads with one span replaced. Every other byte stays, line ends included. */
export function replaced(
  { path, source: { text } }: AdrRecord,
  { row, start, lastRow, end }: Span,
  value: string,
): AdrRecord {
  const inserted = value.replace(/\r\n?|\n/g, lineEndOf(text));
  return parseRecord(
    path,
    text.slice(0, offsetOf(text, row) + start) + inserted + text.slice(offsetOf(text, lastRow) + end),
  );
}

export function withRowsAfter(record: AdrRecord, row: number, rows: readonly string[]): AdrRecord {
  if (row < 0) return replaced(record, { row: 0, start: 0, lastRow: 0, end: 0 }, `${rows.join('\n')}\n`);
  const end = rowOf(record, row).length;
  return replaced(record, { row, start: end, lastRow: row, end }, `\n${rows.join('\n')}`);
}

/** Adds a paragraph, with the blank rows that set it apart. */
export function withParagraphAfter(record: AdrRecord, row: number, text: string): AdrRecord {
  return withRowsAfter(record, row, [...(row < 0 ? [] : ['']), text, ...(rowOf(record, row + 1).trim() ? [''] : [])]);
}

/** The last row of the paragraph, list or table that holds `row`. */
export function blockEnd({ source: { rows } }: AdrRecord, row: number): number {
  let last = row;
  while (/^(?!#|```|~~~|<!--)\s*\S/.test(rows[last + 1] ?? '')) last++;
  return last;
}
