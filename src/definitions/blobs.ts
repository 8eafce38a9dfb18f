// Compares the definitions of a file that git reports as modified.
import type { Change } from '../git/diff.ts';
import { isPlainFile } from '../lib/file-modes.ts';
import { groupBy } from '../lib/grouping.ts';
import { isTestContent } from '../lib/test-paths.ts';
import { plainText } from '../lib/text.ts';
import { languageOf, MOST_SOURCE_BYTES } from '../syntax/languages.ts';
import { changedDefinitions, type DefinitionChange, type FileDefinitions } from './changes.ts';
import { TOP_LEVEL } from './names.ts';

type Blobs = ReadonlyMap<string, Buffer | undefined>;

export const isSourceEdit = ({ path, kind, newMode }: Change): boolean =>
  kind === 'modify' && isPlainFile(newMode) && languageOf(path) !== undefined;

/** The ids of the blobs that `definitionsOf` needs. */
export const blobsToCompare = (changes: readonly Change[]): string[] =>
  changes.filter(isSourceEdit).flatMap(({ oldId, newId }) => [oldId, newId]);

export function definitionsOf(change: Change, blobs: Blobs): FileDefinitions {
  const before = blobs.get(change.oldId);
  const after = blobs.get(change.newId);
  if (!isSourceEdit(change) || !before || !after) return { unreadable: 'not in a known language' };
  if (Math.max(before.length, after.length) > MOST_SOURCE_BYTES) return { unreadable: 'too large' };
  return changedDefinitions(change.path, sourceText(before), sourceText(after));
}

/** The added and the deleted source files, if there are both. `movedSources` needs their blobs. */
export function mayHaveMoved(changes: readonly Change[]): Change[] {
  const sources = changes.filter(({ path }) => languageOf(path));
  const added = sources.filter(({ kind }) => kind === 'add');
  const deleted = sources.filter(({ kind }) => kind === 'delete');
  return added.length > 0 && deleted.length > 0 ? [...added, ...deleted] : [];
}

export const blobOf = ({ kind, oldId, newId }: Change): string => (kind === 'delete' ? oldId : newId);

/** A new file as an edit of the deleted one that it was. */
export type Move = Change & { oldPath: string };

/** A file has moved to the new file that has most of its lines, if that is at least half. */
export function movedSources(changes: readonly Change[], blobs: Blobs): Move[] {
  const candidates = mayHaveMoved(changes);
  const linesOf = (change: Change) => {
    const lines = plainText(blobs.get(blobOf(change))).split('\n');
    return [...new Set(lines.map((line) => line.trim()))].filter((line) => /\w/.test(line));
  };
  const added = candidates.filter(({ kind }) => kind === 'add');
  const holders = groupBy(
    added.flatMap((change) => linesOf(change).map((line) => ({ line, change }))),
    ({ line }) => line,
  );
  const moves: Move[] = [];
  for (const old of candidates.filter(({ kind }) => kind === 'delete')) {
    const lines = linesOf(old);
    const shared = groupBy(
      lines.flatMap((line) => holders.get(line) ?? []),
      ({ change }) => change,
    );
    const [best] = [...shared].sort(([, one], [, other]) => other.length - one.length);
    if (!best || best[1].length < lines.length / 2) continue;
    moves.push({ ...best[0], kind: 'modify', oldId: old.oldId, oldMode: old.oldMode, oldPath: old.path });
  }
  return moves;
}

export function sourceText(bytes: Buffer): string {
  const text = plainText(bytes);
  // Bytes that are not UTF-8 would all read alike, and a lone CR ends a comment in Python.
  const faithful = text.includes('\ufffd')
    ? plainText(Buffer.from(bytes.toString('latin1').replace(/^ï»¿/, '')))
    : text;
  return faithful.replaceAll('\r', '\n');
}

/**
 * The changes whose names tell more than the file's does. In a script all is top-level code. So are the tests of
 * JavaScript and Ruby, which the test guard watches.
 */
export function tellingChanges(path: string, found: FileDefinitions): DefinitionChange[] {
  if ('unreadable' in found) return [];
  const isMostlyTopLevel = found.isScript || isTestContent(path);
  return found.changes.filter(({ name }) => name !== TOP_LEVEL || !isMostlyTopLevel);
}
