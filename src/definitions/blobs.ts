// Compares the definitions of a file that git reports as modified.
import type { Change } from '../git/diff.ts';
import { isPlainFile } from '../lib/file-modes.ts';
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
