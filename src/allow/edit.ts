// A changed file as text, before and after.
import { isUtf8 } from 'node:buffer';
import type { Contents } from '../gates/facts.ts';
import type { Change } from '../git/diff.ts';
import { isPlainFile } from '../lib/file-modes.ts';
import { plainText } from '../lib/text.ts';

export interface Edit extends Change {
  /** With Unix line ends and no BOM; empty where the file is absent. */
  before: string;
  after: string;
  isBinary: boolean;
}

const PLAIN_FILE = '100644';

/** A link or a submodule has no text of its own, and a file that becomes executable becomes a program. */
export function hasTextualMode({ kind, oldMode, newMode }: Change): boolean {
  if (kind === 'modify') return oldMode === newMode && isPlainFile(newMode);
  return kind !== 'type' && (kind === 'add' ? newMode : oldMode) === PLAIN_FILE;
}

export function objectsOf(change: Change): string[] {
  if (!hasTextualMode(change)) return [];
  return [...(change.kind === 'add' ? [] : [change.oldId]), ...(change.kind === 'delete' ? [] : [change.newId])];
}

/** No file of the allowed kinds is larger, and a string cannot hold every blob. */
const MAX_BYTES = 64 * 1024 * 1024;

export function editOf(change: Change, contents: Contents): Edit | undefined {
  const before = change.kind === 'add' ? Buffer.alloc(0) : contents.get(change.oldId);
  const after = change.kind === 'delete' ? Buffer.alloc(0) : contents.get(change.newId);
  if (!hasTextualMode(change) || !before || !after || Math.max(before.length, after.length) > MAX_BYTES)
    return undefined;
  return {
    ...change,
    before: plainText(before),
    after: plainText(after),
    isBinary: after.includes(0) || !isUtf8(after),
  };
}

export const linesOf = (text: string): string[] =>
  text
    .split('\n')
    .map((line) => line.trimEnd())
    .filter(Boolean);
