// Finds the files that tools generate from other files, lock files and the ADR index, for the scope rule.

import { basename, dirname } from 'node:path/posix';
import { onlyTableChanged } from '../adr/index-table.ts';
import { dirOf, isIndexPath, mayBeRecord } from '../adr/names.ts';
import { Source } from '../adr/record.ts';
import { LOCK_FILES } from '../config/paths.ts';
import type { Change } from '../git/diff.ts';
import { isPlainFile } from '../lib/file-modes.ts';
import { plainText } from '../lib/text.ts';
import type { ChangeFacts, Contents } from './facts.ts';

const DECLARES_WORKSPACE = /"workspaces"\s*:|^\[(tool\.uv\.)?workspace[\].]|^packages\s*:/m;

/** The objects that the two functions below need. */
export function derivedFileSources({ tree, changes }: ChangeFacts, adrFolders: readonly string[]): string[] {
  return [
    ...lockFiles(changes).map((path) => workspaceDeclaration(tree, path)),
    ...indexChanges(changes, adrFolders).flatMap(({ kind, oldId, newId }) => (kind === 'add' ? newId : [oldId, newId])),
  ];
}

/** The changed lock files that are at the root of a workspace. */
export function workspaceLocks({ tree, changes }: ChangeFacts, contents: Contents): Set<string> {
  const declaration = (lock: string) => plainText(contents.get(workspaceDeclaration(tree, lock)));
  return new Set(lockFiles(changes).filter((lock) => DECLARES_WORKSPACE.test(declaration(lock))));
}

/** The ADR indexes in which only the generated table changed, each with the changed ADRs of its folder. */
export function generatedIndexes({ changes }: ChangeFacts, adrFolders: readonly string[], contents: Contents) {
  const isGenerated = ({ kind, oldId, newId }: Change) => {
    const [before, after] = [oldId, newId].map((id) => contents.get(id)).map((bytes) => bytes && new Source(bytes));
    if (!after || before?.readError || (kind !== 'add' && !before)) return false;
    return onlyTableChanged(before?.text, after.text);
  };
  const adrsIn = (folder: string) =>
    changes
      .map(({ path }) => path)
      .filter((path) => mayBeRecord(path, adrFolders) && dirOf(path, adrFolders) === folder);
  return indexChanges(changes, adrFolders)
    .filter(isGenerated)
    .map(({ path }) => ({ path, records: adrsIn(dirname(path)) }));
}

function lockFiles(changes: readonly Change[]): string[] {
  return changes.map(({ path }) => path).filter((path) => LOCK_FILES.has(basename(path)));
}

function workspaceDeclaration(tree: string, lock: string): string {
  const name = basename(lock);
  const file = name === 'pnpm-lock.yaml' ? 'pnpm-workspace.yaml' : LOCK_FILES.get(name);
  return `${tree}:${lock.slice(0, -name.length)}${file}`;
}

function indexChanges(changes: readonly Change[], adrFolders: readonly string[]): Change[] {
  return changes.filter(
    ({ path, kind, oldMode, newMode }) =>
      isIndexPath(path, adrFolders) && isPlainFile(newMode) && (kind === 'add' || oldMode === newMode),
  );
}
