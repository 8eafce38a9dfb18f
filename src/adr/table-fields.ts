import { type Field, spanOf } from './field.ts';
import { fieldNamed } from './labels.ts';
import { leadingStatus } from './status.ts';

type Cell = ReturnType<typeof spanOf>;

export const isTableRule = (text = ''): boolean => text.includes('|') && text.includes('-') && !/[^\s|:-]/.test(text);

export function cellsOf(text: string, row: number): Cell[] {
  const bars = [...text.matchAll(/(?<!\\)\|/g)].map(({ index }) => index);
  const cells = [-1, ...bars].map((bar, index) => spanOf(text, row, bar + 1, bars[index]));
  return cells.slice(cells[0]?.value ? 0 : 1, cells.at(-1)?.value ? undefined : -1);
}

/** The fields of the table on rows `from` up to `to`. */
export function tableFields(rows: readonly string[], from: number, to: number): Field[] {
  const table = rows.slice(from, to).flatMap((text, index) => (isTableRule(text) ? [] : [cellsOf(text, from + index)]));
  const [head = [], ...body] = table;
  const startsWithLabel = (cells: Cell[]) => fieldNamed(cells[0]?.value ?? '') !== undefined;
  const headHoldsValue = /^\W*\d/.test(head[1]?.value ?? '') || leadingStatus(head[1]?.value ?? '');
  const hasColumns = isTableRule(rows[from + 1]) && body.length > 0 && !headHoldsValue && !body.some(startsWithLabel);
  if (!hasColumns) return table.flatMap(([label, value]) => fieldOf('row', label, value));
  const latest = latestRow(head, body);
  return head.flatMap((label, column) => fieldOf('column', label, latest?.[column]));
}

/** Several rows are a history only where nothing but dates sets them apart; otherwise they are about other things. */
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
