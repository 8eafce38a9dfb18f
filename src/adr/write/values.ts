import type { Field } from '../field.ts';
import type { AdrRecord } from '../record.ts';
import { replaced, rowOf, textOf, withRowsAfter } from './rows.ts';

const IS_PLAIN_YAML = /^(?!\d+$)[\p{L}\p{N}](?:(?!: | #)[^\\"])*$/u;

export const hasToml = ({ source }: AdrRecord): boolean => source.text.startsWith('+++');

/** A value as the record's front matter needs it written. */
function scalarFor(record: AdrRecord, value: string): string {
  const isPlain = hasToml(record) ? /^\d{4}-\d\d-\d\d$/.test(value) : IS_PLAIN_YAML.test(value) && !value.endsWith(':');
  return isPlain ? value : JSON.stringify(value);
}

export const keyRow = (record: AdrRecord, key: string, value: string): string =>
  hasToml(record) ? `${key} = ${scalarFor(record, value)}` : `${key}:${value && ` ${scalarFor(record, value)}`}`;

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
  return replaced(record, field, gap + (quoted ?? scalarFor(record, value)) + comment);
}

/** Adds one item to a field's list, or puts it in the place of "none". */
export function withItem(record: AdrRecord, field: Field, item: string, isFirst: boolean): AdrRecord {
  const written = textOf(record, field);
  const bullet = /^\s*[-*+] +/.exec(rowOf(record, field.lastRow))?.[0];
  const isOwnRow = !rowOf(record, field.lastRow).includes(field.label);
  if (bullet && isOwnRow && !isFirst)
    return withRowsAfter(record, field.lastRow, [
      bullet + (field.form === 'front-matter' ? scalarFor(record, item) : item),
    ]);
  if (field.form === 'front-matter' && /^\[[^\]]*\](?!\()/.test(written)) {
    const entry = /[,[\]]/.test(item) ? JSON.stringify(item) : scalarFor(record, item);
    return replaced(
      record,
      field,
      written.replace(/^\[([^\]]*)\]/, (_, items) => `[${isFirst ? '' : `${items.replace(/,?\s*$/, '')}, `}${entry}]`),
    );
  }
  return withValue(record, field, (value) => (isFirst ? item : `${value.replace(/[.,]$/, '')}, ${item}`));
}
