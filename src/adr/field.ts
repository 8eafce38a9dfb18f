import type { FieldName } from './labels.ts';

/** No front matter, header or Status section is longer; a file with no heading is not all header. */
export const MOST_ROWS = 1000;

/** Where a record states one fact. A `note` is further text in a Status section. */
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

/** The part of a row between two columns, less the space around it. */
export function spanOf(text: string, row: number, from: number, to = text.length) {
  const part = text.slice(from, to);
  const value = part.trim();
  const start = from + (value ? part.length - part.trimStart().length : Math.min(part.length, 1));
  return { value, row, start, lastRow: row, end: start + value.length };
}
