// What is special about Go's tests: they compile only beside their package, and run in it under its rules.
import { basename, dirname, join } from 'node:path/posix';
import { groupBy } from '../lib/grouping.ts';
import type { Restorable } from './change.ts';
import { affectsTheRun, onlyEditsTests } from './read/additions.ts';
import type { Reading, TestFile } from './read/files.ts';
import { buildConstraintOf } from './read/grammars.ts';
import { type Inventory, unformatted } from './read/inventory.ts';

/** Whether an edit can switch tests off while their package still passes. */
export function decidesWhatGoRuns({ path, file }: Restorable, { byPath, successors }: Reading): boolean {
  if (!file || !path.endsWith('.go')) return false;
  const mayEditMain = file.after.names.has('TestMain') && !onlyEditsTests(file);
  if (mayEditMain || affectsTheRun(file)) return true;
  const constraint = buildConstraintOf(file.before);
  const homes = new Set(file.before.tests.map((old) => byPath.get(successors.get(old)?.path ?? '')));
  return [...homes].some((home) => home && buildConstraintOf(home.after) !== constraint);
}

/** The tests and data that follow their package with nothing but its new name. `ran` has the tip's packages. */
export function movedWithGoPackage(changes: readonly Restorable[], ran: ReadonlyMap<string, number>): Set<string> {
  const files = changes.map(({ file }) => file).filter((file) => file !== undefined);
  const tests = files.filter(({ path }) => path.endsWith('_test.go'));
  const gone = tests.filter(({ path, kind }) => kind === 'delete' && !ran.has(dirname(path)));
  const come = tests.filter(({ path, kind }) => kind === 'add' && ran.has(dirname(path)));
  const keyOf = ({ path, kind, before, after }: TestFile) =>
    `${basename(path)}\0${withoutPackage(kind === 'add' ? after : before)}`;
  const candidates = groupBy(come, keyOf);

  const moved = new Set<string>();
  const newFolders = new Map<string, string>();
  for (const old of gone) {
    const now = candidates.get(keyOf(old))?.shift();
    if (!now) continue;
    moved.add(old.path).add(now.path);
    newFolders.set(dirname(old.path), dirname(now.path));
  }

  const newIds = new Map(changes.map(({ path, newId }) => [path, newId]));
  for (const { path, oldId } of changes.filter(({ kind }) => kind === 'delete')) {
    const [, folder = '.', data = ''] = /^(?:(.*?)\/)??(testdata\/.*)$/s.exec(path) ?? [];
    const newFolder = data && newFolders.get(folder);
    if (newFolder && newIds.get(join(newFolder, data)) === oldId) moved.add(path).add(join(newFolder, data));
  }
  return moved;
}

/** A test file's text, less the name and the import path of the package that it tests. */
function withoutPackage({ path, text, code }: Inventory): string {
  const name = /^package (\w+?)(_test)?\b/m.exec(code)?.[1];
  const anonymous = text.replace(new RegExp(`(?<=^package )${name}|\\b${name}(?=\\.[A-Z])`, 'gm'), '');
  return unformatted(anonymous.replaceAll(`/${dirname(path)}"`, '/"'));
}
