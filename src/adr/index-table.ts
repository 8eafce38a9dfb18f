// The generated table of records in an ADR folder's README.
import { posix } from 'node:path';
import { splitRows } from '../lib/markdown-outline.ts';
import { printable } from '../lib/text.ts';
import { dirOf } from './names.ts';
import type { Adr, AdrIndex } from './record-index.ts';

const START = '<!-- gates:adr-index:start v1 (written by: git gates adr index --write) -->';
const END = '<!-- gates:adr-index:end -->';
const NEW_FILE = '# Architecture decision records\n';

/** A relative link that survives spaces and brackets in a file name. */
export function linkTarget(fromFile: string, to: string): string {
  const escapeByte = (character: string) => `%${character.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`;
  return posix.relative(`/${posix.dirname(fromFile)}`, `/${to}`).replace(/[^\w./\u00a0-\uffff-]/g, escapeByte);
}

export const escapeCell = (text: string): string =>
  printable(text).replace(/[\\|[\]<>`*&]|(?<![a-z\d])_|_(?![a-z\d])/gi, '\\$&');

export function renderTable({ records, dirs }: AdrIndex, indexPath: string): string {
  const link = ({ id, path }: Adr) => `[${escapeCell(id)}](${linkTarget(indexPath, path)})`;
  const rows = records
    .filter(({ path }) => dirOf(path, dirs) === posix.dirname(indexPath).normalize('NFC'))
    .map((record) => {
      const successors = [...record.supersededBy.map(link), ...record.pending.map((next) => `${link(next)} (pending)`)];
      return `| ${link(record)} | ${escapeCell(record.title)} | ${record.status} | ${successors.join(', ')} |`;
    });
  return ['| Record | Title | Status | Superseded by |', '| --- | --- | --- | --- |', ...rows].join('\n');
}

/** Splits a file into the generated table and the text around it. Undefined if the markers are missing or unpaired. */
export function splitAtTable(text: string): { before: string; table: string; after: string } | undefined {
  const start = text.indexOf(START);
  const end = start < 0 ? -1 : text.indexOf(END, start);
  const table = text.slice(start + START.length, end);
  if (end < 0 || hasMarker(table)) return undefined;
  return { before: text.slice(0, start), table, after: text.slice(end + END.length) };
}

export const hasMarker = (text: string): boolean => /^<!-- gates:adr-index:/m.test(text);

/** Compares tables, ignoring the padding and escapes that a formatter may change. */
export function isSameTable(one: string, other: string): boolean {
  const normalised = (table: string) =>
    table
      .normalize('NFC')
      .replace(/[\s\\]+/g, '')
      .replace(/-{2,}/g, '-');
  return normalised(one) === normalised(other);
}

export const lineEndOf = (text: string): string => /\r\n?|\n/.exec(text)?.[0] ?? '\n';

export function withTable(text: string | undefined, table: string): string {
  const old = text ?? NEW_FILE;
  const parts = splitAtTable(old);
  if (parts && isSameTable(parts.table, table)) return old;
  const lineEnd = lineEndOf(old);
  const block = splitRows(`${START}\n\n${table}\n\n${END}`).join(lineEnd);
  if (parts) return parts.before + block + parts.after;
  const gap = old.trim() === '' ? '' : lineEnd.repeat(old.endsWith(lineEnd) ? 1 : 2);
  return old + gap + block + lineEnd;
}

/** Whether nothing but the generated table differs. `before` is undefined for a new file. */
export function onlyTableChanged(before: string | undefined, after: string): boolean {
  const outside = (text: string) => {
    const parts = splitAtTable(text);
    return splitRows(parts ? `${parts.before.trimEnd()}\n${parts.after}` : text)
      .join('\n')
      .trimEnd();
  };
  return splitAtTable(after) !== undefined && outside(before ?? NEW_FILE) === outside(after);
}
