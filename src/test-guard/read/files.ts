// Reads the changed files that may hold tests, as they were and as they are, and pairs their tests.
import type { Contents } from '../../gates/facts.ts';
import type { Change } from '../../git/diff.ts';
import { isZeroId } from '../../git/objects.ts';
import { isPlainFile } from '../../lib/file-modes.ts';
import { MEGABYTE } from '../../lib/files.ts';
import { doubtfulFolderOf, hasAmbiguousName, isInstalled, testRoleOf } from '../../lib/test-paths.ts';
import { plainText } from '../../lib/text.ts';
import { languageOf } from '../../syntax/languages.ts';
import { parseSource } from '../../syntax/parse.ts';
import { readGherkin } from './gherkin.ts';
import { readGrammar } from './grammars.ts';
import { onlyInlineTests } from './inline.ts';
import { emptyInventory, type Inventory, type TestCase } from './inventory.ts';
import { readJavaScript } from './javascript.ts';
import { pairTests } from './pairing.ts';

export interface TestFile extends Change {
  /** `inline`: source with tests in it. `helper`: read only because tests may have moved into it. */
  form: 'tests' | 'inline' | 'helper';
  before: Inventory;
  after: Inventory;
}

export interface Reading {
  files: TestFile[];
  byPath: Map<string, TestFile>;
  /** Each old test's new version, if it has one. */
  successors: Map<TestCase, TestCase>;
  /** The tests that succeed no old one. */
  added: TestCase[];
}

/** Enough to find a test's name in a file that is too large to parse. */
const MOST_BYTES = 32 * MEGABYTE;

function isRustSource(path: string): boolean {
  if (languageOf(path) !== 'rust' || isInstalled(path)) return false;
  return !testRoleOf(path) || doubtfulFolderOf(path) !== undefined;
}

/** Whether a file is read with no test report to name it. */
export const mayHoldTests = (path: string): boolean =>
  testRoleOf(path) === 'test' || hasAmbiguousName(path) || isRustSource(path);

/**
 * What is known of a file beyond its name. `tests`: all of it is tests. `steps`: it defines the steps of features.
 * `reported`: a runner names it, though it may be source. `doctests`: it is source with examples that may run.
 */
export type Clue = 'tests' | 'steps' | 'reported' | 'doctests';
type Clues = ReadonlyMap<string, Clue>;

export function filesToRead(changes: readonly Change[], clues?: Clues): Change[] {
  const isTests = ({ path }: Change) => mayHoldTests(path) || clues?.has(path);
  const isHelper = ({ path }: Change) => languageOf(path) && testRoleOf(path) === 'data';
  return changes.some(isTests) ? changes.filter((change) => isTests(change) || isHelper(change)) : [];
}

export function blobsOf(changes: readonly Change[]): string[] {
  const before = changes.filter(({ oldMode }) => isPlainFile(oldMode)).map(({ oldId }) => oldId);
  const after = changes.filter(({ newMode }) => isPlainFile(newMode)).map(({ newId }) => newId);
  return [...before, ...after];
}

/** A blob that is missing, binary or huge has no text. */
export const textReader = (contents: Contents) => (id: string) => {
  const bytes = contents.get(id);
  return bytes && bytes.length < MOST_BYTES && !bytes.includes(0) ? plainText(bytes) : '';
};

export function readTestFiles(changes: readonly Change[], contents: Contents, clues?: Clues): Reading {
  const files = filesToRead(changes, clues)
    .map((change) => readFile(change, contents, clues?.get(change.path)))
    .filter((file) => file !== undefined);
  const before = files.flatMap((file) => file.before.tests);
  const after = files.flatMap((file) => file.after.tests);
  const byPath = new Map(files.map((file) => [file.path, file]));
  return { files, byPath, ...pairTests(before, after) };
}

/** Undefined for a file that turns out to be only source. */
function readFile(change: Change, contents: Contents, clue?: Clue): TestFile | undefined {
  const { path } = change;
  const readAs = (form: TestFile['form']): TestFile => ({
    ...change,
    form,
    before: readVersion(path, change.oldMode, contents.get(change.oldId), form),
    after: readVersion(path, change.newMode, contents.get(change.newId), form),
  });
  if (clue === 'steps') return readAs('helper');
  if (clue === 'tests') return readAs('tests');
  const isReported = clue === 'reported';
  const role = testRoleOf(path);
  if (role && !isRustSource(path)) return readAs(role === 'test' || isReported ? 'tests' : 'helper');
  if (!languageOf(path)) return readAs('tests');

  const inline = readAs('inline');
  const hasInlineTests = [inline.before, inline.after].some(({ text, unreadable }) => text && !unreadable);
  if (hasInlineTests) return inline;
  if (isRustSource(path))
    return inline.before.unreadable && inline.before.text.includes('#[test]') ? inline : undefined;

  // A plugin that lints source reports it like a test, and Python source may have a function `test_connection`.
  const whole = readAs('tests');
  const holdsTests = ({ tests, text, unreadable }: Inventory) => {
    if (isReported) return tests.length > 0 || unreadable !== undefined;
    return tests.length > 0 && (languageOf(path) !== 'python' || text.includes('TestCase'));
  };
  return holdsTests(whole.before) || holdsTests(whole.after) ? whole : undefined;
}

export const readSource = (path: string, content: Buffer | undefined): Inventory =>
  readVersion(path, '100644', content, 'helper');

function readVersion(path: string, mode: string, content: Buffer | undefined, form: TestFile['form']): Inventory {
  const unread = (text: string, unreadable?: string) => ({ ...emptyInventory(path, text), unreadable });
  if (isZeroId(mode)) return unread('');
  if (!isPlainFile(mode)) return unread('', 'not a regular file');
  if (!content) return unread('', 'not in this clone');
  const whole = plainText(content.subarray(0, MOST_BYTES));
  const text = form === 'inline' ? onlyInlineTests(path, whole) : whole;
  if (text === undefined) return unread(whole, 'not valid syntax');
  if (text === '') return unread('');
  if (path.endsWith('.feature')) return readGherkin(path, text);

  const parsed = parseSource(path, text);
  if (parsed.language === 'none') return unread(text, parsed.reason);
  try {
    if (parsed.language === 'javascript') return readJavaScript(parsed.file, path, text);
    return readGrammar(parsed.language, parsed.root, path, text);
  } catch (error) {
    if (error instanceof RangeError) return unread(text, 'nested too deeply');
    throw error;
  }
}

export const isUnread = ({ before, after }: TestFile): boolean => Boolean(before.unreadable ?? after.unreadable);
