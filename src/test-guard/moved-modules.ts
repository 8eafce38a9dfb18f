// Lets the old tests reach a module that has moved as planned, so that a replay judges what they expect of it.
import { basename } from 'node:path/posix';
import type { TreeEdit } from '../checks/mixed-tree.ts';
import type { Change } from '../git/diff.ts';
import { groupBy } from '../lib/grouping.ts';
import { languageOf } from '../syntax/languages.ts';
import { gainsOtherImports, importsFile } from './imports.ts';
import type { TestFile } from './read/files.ts';

/** In other languages, a second copy of a file's definitions does not compile. */
const LANGUAGES = ['javascript', 'python'];

/** For each planned deletion that a test imported: the new file that it imports instead, at the old path. */
export function movedModules(
  changes: readonly Change[],
  planned: ReadonlySet<string>,
  tests: readonly TestFile[],
): TreeEdit[] {
  const modules = changes.filter(({ path }) => LANGUAGES.includes(languageOf(path) ?? ''));
  const deleted = modules.filter(({ path }) => planned.has(path));
  const added = modules.filter(({ kind }) => kind === 'add');
  const moves = deleted.length > 0 ? tests.flatMap((test) => movesIn(test, deleted, added)) : [];
  const byPath = [...groupBy(moves, ({ path }) => path).values()];
  const agreed = byPath.filter((same) => same.every(({ newId }) => newId === same[0]?.newId));
  return agreed.map(([first]) => first as TreeEdit);
}

/** The imports decide, and not likeness: the most similar file may be a copy that nothing uses. */
function movesIn(test: TestFile, deleted: readonly Change[], added: readonly Change[]): TreeEdit[] {
  const { before, after } = test;
  // An import that stays as it is, as when `tax.js` becomes `tax/index.js`, finds the new file by itself.
  const dropped = deleted.filter(({ path }) => importsFile(before, path) && !importsFile(after, path));
  if (dropped.length === 0) return [];
  const gained = added.filter(({ path }) => importsFile(after, path) && !importsFile(before, path));
  const newPaths = gained.map(({ path }) => path);
  if (dropped.length !== gained.length || gainsOtherImports(test, newPaths)) return [];
  const successorOf = (old: string) =>
    gained.length === 1 ? gained[0] : gained.find(({ path }) => basename(path) === basename(old));
  return dropped.flatMap(({ path, oldMode }) => {
    const successor = successorOf(path);
    return successor ? [{ path, newId: successor.newId, newMode: oldMode }] : [];
  });
}
