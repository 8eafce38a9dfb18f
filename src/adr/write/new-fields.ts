import type { Field } from '../field.ts';
import { groupBy } from '../group.ts';
import { fieldNamed } from '../labels.ts';
import type { Source } from '../source.ts';
import { cellsOf, isTableRule } from '../table-fields.ts';
import { leadOf } from './rows.ts';

/** A paragraph of the new record, placed by the row that it has in the model. */
export interface Block {
  row: number;
  rows: string[];
}

/** A field of the model, with the value that it gets in the new record. */
export type Refilled = Field & { fresh: string };

/** Lays the fields out as the model does, leaving out whatever else shares their paragraphs. */
export function fieldBlocks(fields: readonly Refilled[], model: Source): Block[] {
  const paragraphOf = ({ row, form }: Field) =>
    form === 'section' ? row : model.rows.findLastIndex((text, above) => above < row && /^\s*$|^#/.test(text)) + 1;
  return [...groupBy(fields, paragraphOf)].map(([row, group]) => ({ row, rows: paragraphRows(group, row, model) }));
}

function paragraphRows(group: readonly Refilled[], start: number, model: Source): string[] {
  const first = group[0] as Refilled;
  if (first.form === 'section') return [headingAbove(first, model), '', first.fresh];
  const head = model.rows.slice(start, start + 2);
  if (first.form === 'column') return [...head, valuesRow(group, model)];
  const rows = group.map((field) => fieldRow(field, model));
  if (first.form === 'line' || !isTableRule(head[1])) return rows;
  return first.row === start ? rows.toSpliced(1, 0, ...head.slice(1)) : [...head, ...rows];
}

function headingAbove({ row, label }: Field, { outline }: Source): string {
  const heading = outline.headings.findLast((candidate) => candidate.row <= row);
  return heading && fieldNamed(heading.text) ? `${'#'.repeat(heading.level)} ${heading.text}` : `**${label}**`;
}

function fieldRow(field: Refilled, model: Source): string {
  const text = model.rows[field.row] ?? '';
  if (field.form === 'row') return `${text.slice(0, field.start)}${field.fresh} |`;
  const lineBreak = text.slice(field.end) === '  ' ? '  ' : '';
  return `${leadOf(field, model) ?? `- ${field.label}: `}${field.fresh}${lineBreak}`;
}

function valuesRow(group: readonly Refilled[], model: Source): string {
  const row = group[0]?.row ?? 0;
  const values = cellsOf(model.rows[row] ?? '', row).map(({ start }) => group.find((field) => field.start === start));
  return `| ${values.map((field) => field?.fresh ?? '').join(' | ')} |`;
}
