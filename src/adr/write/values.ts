import type { Field } from '../field.ts';
import type { AdrRecord } from '../record.ts';
import { replaced, rowOf, textOf, withRowsAfter } from './rows.ts';

const IS_PLAIN_YAML = /^(?!\d+$)[\p{L}\p{N}](?:(?!: | #)[^\\"])*$/u;

export const yamlScalar = (value: string): string =>
  IS_PLAIN_YAML.test(value) && !value.endsWith(':') ? value : JSON.stringify(value);

const isCell = ({ form }: Field) => form === 'row' || form === 'column';
export const cellText = (value: string): string => value.replace(/(?<!\\)\|/g, '\\|');

/** Gives a field another value. `edit` gets the value as written, so that comments and wrapping in it can stay. */
export function withValue(record: AdrRecord, field: Field, edit: (written: string) => string): AdrRecord {
  const written = textOf(record, field);
  const gap = /[^\s|：]$/.test(rowOf(record, field.row).slice(0, field.start)) && written === '' ? ' ' : '';
  if (field.form !== 'front-matter')
    return replaced(record, field, gap + (isCell(field) ? cellText(edit(written)) : edit(written)));
  const value = edit(field.value);
  const quoted = { '"': JSON.stringify(value), "'": `'${value.replaceAll("'", "''")}'` }[written.charAt(0)];
  const comment = /(?:^| )#[^"'\n]*$/.exec(written)?.[0].replace(/^#/, ' #') ?? '';
  return replaced(record, field, gap + (quoted ?? yamlScalar(value)) + comment);
}

/** Adds one item to a field's list, or puts it in the place of "none". */
export function withItem(record: AdrRecord, field: Field, item: string, isFirst: boolean): AdrRecord {
  const written = textOf(record, field);
  const bullet = /^\s*[-*+] +/.exec(rowOf(record, field.lastRow))?.[0];
  const isOwnRow = !rowOf(record, field.lastRow).includes(field.label);
  if (bullet && isOwnRow && !isFirst)
    return withRowsAfter(record, field.lastRow, [bullet + (field.form === 'front-matter' ? yamlScalar(item) : item)]);
  if (field.form === 'front-matter' && /^\[[^\]]*\](?!\()/.test(written)) {
    const entry = /[,[\]]/.test(item) ? JSON.stringify(item) : yamlScalar(item);
    return replaced(
      record,
      field,
      written.replace(/^\[([^\]]*)\]/, (_, items) => `[${isFirst ? '' : `${items}, `}${entry}]`),
    );
  }
  return withValue(record, field, (value) => (isFirst ? item : `${value.replace(/[.,]$/, '')}, ${item}`));
}
