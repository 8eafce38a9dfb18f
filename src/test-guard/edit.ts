// Describes the edit to a file that a person accepts, so that the target's changes and new tests leave it the same.
import type { Range } from '../branch/range.ts';
import { spellCode } from '../definitions/outline.ts';
import type { Change } from '../git/diff.ts';
import type { Repo } from '../git/repo.ts';
import { runGit } from '../git/run.ts';
import { bindingsOnlyIn, newParts, reachesOtherTests } from './read/additions.ts';
import { isUnread, type Reading, type TestFile } from './read/files.ts';
import { blank, type Inventory, replaceSpans, type Span, type TestCase, unformatted } from './read/inventory.ts';

/** How many characters on each side tell an edit from the same one in another place. */
const CONTEXT = 40;

export function describeEdit(repo: Repo, range: Range, change: Change, reading: Reading): string {
  const file = reading.byPath.get(change.path);
  if (!file || change.kind === 'delete' || file.form === 'helper' || isUnread(file))
    return patchOf(repo, range, change);
  const pairs = [...reading.successors].filter(([, now]) => now.path === file.path);
  const holdsOldTests = file.form === 'inline' || file.before.tests.length + pairs.length > 0;
  return holdsOldTests ? editOfTests(file, pairs, reading) : patchOf(repo, range, change);
}

/** The hunks without their line numbers, as for `git patch-id`. */
function patchOf(repo: Repo, { base, tree }: Range, { path, kind, newId }: Change): string {
  if (kind !== 'modify') return newId;
  const options = ['-p', '--unified=3', '--diff-algorithm=myers', '--no-indent-heuristic'];
  const { stdout } = runGit(repo, [
    '-c',
    'diff.suppressBlankEmpty=false',
    'diff-tree',
    ...options,
    base,
    tree,
    '--',
    path,
  ]);
  const [, ...hunks] = stdout.toString('latin1').split(/\n@@ [^\n]*/);
  return hunks.length > 0 ? hunks.join('\0') : newId;
}

/** The edited tests, the edit to the code around them, and the imports that give either another meaning. */
function editOfTests(file: TestFile, pairs: readonly [TestCase, TestCase][], { byPath, added }: Reading): string {
  // The examples in a source file are comments.
  const codeOf = ({ text, code }: Inventory) => (file.form === 'inline' ? text : code);
  const kept = pairs.map(([, now]) => now);
  const newTests = added.filter(({ path }) => path === file.path);
  const code = withoutUnusedParts(file, replaceSpans(codeOf(file.after), newTests, blank), kept);

  const edited: string[] = [];
  for (const [old, now] of pairs) {
    const oldCode = testCode(codeOf(byPath.get(old.path)?.before ?? file.before), old);
    const newCode = testCode(code, now);
    if (newCode === oldCode) continue;
    const spelling = meaningOf(file, newCode);
    if (spelling !== meaningOf(file, oldCode)) edited.push(spelling);
  }
  const before = meaningOf(file, outlineOf(codeOf(file.before), file.before.imports, file.before.tests));
  const after = meaningOf(file, outlineOf(code, file.after.imports, kept));
  return JSON.stringify([edited.sort(), differenceOf(before, after), changedImports(file, wordsIn(code, file.after))]);
}

/** Without the indentation of its class, so that it can be parsed alone. */
function testCode(code: string, { start, end }: Span): string {
  const indent = code.slice(code.lastIndexOf('\n', start) + 1, start);
  return code.slice(start, end).replaceAll(`\n${indent}`, '\n');
}

/** Indentation and commas can decide whether an assertion runs, and only a parser knows where. */
function meaningOf({ path, form }: TestFile, code: string): string {
  return (form === 'inline' ? undefined : spellCode(path, code)) ?? unformatted(code);
}

const wordsIn = (code: string, { imports }: Inventory) =>
  new Set(replaceSpans(code, imports, blank).match(/[\p{L}\w$]+/gu));

/** Blanks the new suites and helpers that only new tests need. */
function withoutUnusedParts(file: TestFile, code: string, kept: readonly TestCase[]): string {
  if (reachesOtherTests(file)) return code;
  const holdsOldTest = ({ start, end }: Span) => kept.some((test) => start <= test.start && test.end <= end);
  let unused = newParts(file).filter((part) => !holdsOldTest(part));
  for (;;) {
    const rest = replaceSpans(code, unused, blank);
    const words = wordsIn(rest, file.after);
    const stillUnused = unused.filter(({ name }) => !name || !words.has(name));
    if (stillUnused.length === unused.length) return rest;
    unused = stillUnused;
  }
}

/** The code around the tests, in which each test is only its name. */
function outlineOf(code: string, imports: readonly Span[], tests: readonly TestCase[]): string {
  return replaceSpans(replaceSpans(code, imports, blank), tests, (_, { scope }) => JSON.stringify(scope.name));
}

function differenceOf(before: string, after: string): string[] {
  if (before === after) return [];
  const shortest = Math.min(before.length, after.length);
  let start = 0;
  while (start < shortest && before[start] === after[start]) start++;
  let end = 0;
  while (start + end < shortest && before.at(-1 - end) === after.at(-1 - end)) end++;
  return [before, after].map((text) => text.slice(Math.max(0, start - CONTEXT), text.length - end + CONTEXT));
}

/** An import with no name of its own matters only where it may take another's place. */
function changedImports({ kind, before, after }: TestFile, words: ReadonlySet<string>): string[] {
  const dropped = bindingsOnlyIn(before, after);
  const mayReplace = kind === 'add' || dropped.some(({ name }) => !name);
  const changed = [...dropped, ...bindingsOnlyIn(after, before)];
  const inUse = changed.filter(({ name }) => (name ? name === '*' || words.has(name) : mayReplace));
  return inUse.map(({ name, source }) => `${name} ${unformatted(source)}`).sort();
}
