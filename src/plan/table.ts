import { withoutDecoration } from './inline.ts';
import { type Listing, readListing } from './listing.ts';
import { readTitle } from './titles.ts';
import { type Action, actionOf, markOf } from './verbs.ts';
import type { Exists } from './written.ts';

export interface Columns {
  /** The columns whose header says that they hold files. */
  files: number[];
  /** The columns that hold reasons or references, and so never the row's own file. */
  remarks: number[];
  /** The columns of a table of renames. */
  move?: [from: number, to: number];
}

const FILE_HEADER = /\b(?:files?|filename|paths?|location)\b|ファイル|パス|^対象$/i;
const REMARK_HEADER =
  /why|reason|notes?|purpose|description|pattern|based on|depends|used by|template|^source$|理由|備考|内容|説明|概要/i;
const NOTHING = /^(?:none|n\/a|なし|不要)$/i;

export function readColumns(header: readonly string[]): Columns {
  const names = header.map(withoutDecoration);
  const indexesOf = (fits: (name: string) => boolean) => names.flatMap((name, index) => (fits(name) ? [index] : []));
  const isRemark = (name: string) => REMARK_HEADER.test(name) || /excluded|forbidden/.test(readTitle(name).role);
  const files = indexesOf((name) => FILE_HEADER.test(name) && !isRemark(name));
  const [from] = indexesOf((name) => /^(?:from|(?:old|current) (?:path|name|location)|移動元|旧パス)$/i.test(name));
  const [to] = indexesOf((name) => /^(?:to|new (?:path|name|location)|移動先|新パス)$/i.test(name));
  const isMove = from !== undefined && to !== undefined && files.every((index) => index === from || index === to);
  return { files, remarks: indexesOf(isRemark), ...(isMove && { move: [from, to] }) };
}

export function readRow(cells: readonly string[], columns: Columns, exists: Exists): Listing | undefined {
  if (columns.move) return readListing(columns.move.map((index) => cells[index]).join(' → '), exists, 'rename');
  const holdsPath = (cell: string, index: number) =>
    !columns.remarks.includes(index) && readListing(cell, exists)?.runsOn === false;
  const column = columns.files[0] ?? cells.slice(0, 3).findIndex(holdsPath);
  const others = cells.filter((cell, index) => index !== column && /\p{L}/u.test(cell)).map(withoutDecoration);
  const verb = others.map(actionOf).find((action) => action && action !== 'any');
  const remarks = others.filter((cell) => !actionOf(cell));
  const listing = readListing(cells[column] ?? '', exists, verb);
  if (!listing) return undefined;
  const mark = verb ? markOf(remarks[0] ?? '', true) : markIn(remarks);
  for (const path of listing.paths) path.action = mark === 'keep' ? mark : (path.action ?? mark);
  return { ...listing, reason: [listing.reason, ...remarks].filter(Boolean).join('; ') };
}

function markIn(cells: string[]): Action | undefined {
  if (NOTHING.test(cells[0] ?? '')) return 'keep';
  return cells.map((cell) => markOf(cell, false)).find(Boolean);
}
