// Finds disabled tests in a diff. It compares the tests in the changed files before and after, and
// runs nothing, so the server and the audit apply it too.
import { posix } from 'node:path';
import type { BranchState } from '../branch/state.ts';
import type { Finding } from '../findings/finding.ts';
import { Grants } from '../gates/grants.ts';
import type { Change } from '../git/diff.ts';
import { isZeroId } from '../git/objects.ts';
import { isPlainFile } from '../lib/file-modes.ts';
import { MEGABYTE } from '../lib/files.ts';
import {
  hasTestName,
  isCollectedTest,
  isInstalled,
  isMovedOutOfReach,
  languageOf,
  type TestLanguage,
  testRoleOf,
} from '../lib/test-paths.ts';
import { judgeTestProblems, type TestProblem } from './acceptance.ts';
import { readFrameworks } from './frameworks.ts';
import { fullName, type Inventory, type Marker, markersOf, oneLine } from './inventory.ts';
import { readJavaScript } from './javascript.ts';
import { checksNothing, type LocatedTest, pairTests, unformatted } from './pairing.ts';

type Facts = Pick<BranchState, 'policy' | 'changes' | 'approvals' | 'rejections'>;
type Contents = ReadonlyMap<string, Buffer | undefined>;

const MAX_BYTES = 2 * MEGABYTE;
const MAX_MARKER_LENGTH = 100;

/** The blobs that `judgeDisabledTests` needs. */
export function testBlobsToRead({ policy, changes }: Facts): string[] {
  return policy.tests.guard === 'off' ? [] : blobsOf(changes);
}

export function judgeDisabledTests(facts: Facts, contents: Contents): Finding[] {
  if (facts.policy.tests.guard === 'off') return [];
  const { problems, unchecked } = findDisabledTests(facts.changes, contents);
  if (problems.length === 0) return unchecked;
  const grants = new Grants(facts.approvals);
  const deleted = new Set(facts.changes.filter(({ kind }) => kind === 'delete').map(({ path }) => path));
  const isPlannedDeletion = (path: string) =>
    deleted.has(path) && grants.of(path).some(({ kind }) => kind === 'delete');
  const unplanned = problems.filter(({ path }) => !isPlannedDeletion(path));
  return [...judgeTestProblems(unplanned, facts), ...unchecked];
}

export function blobsOf(changes: readonly Change[]): string[] {
  return filesToRead(changes)
    .flatMap(({ oldId, oldMode, newId, newMode }) => [
      ...(isPlainFile(oldMode) ? [oldId] : []),
      ...(isPlainFile(newMode) ? [newId] : []),
    ])
    .filter((id) => !isZeroId(id));
}

/** Rust keeps tests inside source files. */
const holdsTests = (path: string) =>
  isCollectedTest(path) || (languageOf(path) === 'rust' && !testRoleOf(path) && !isInstalled(path));

/** Helpers are read too, because tests may have moved into one. */
function filesToRead(changes: readonly Change[]): Change[] {
  if (!changes.some(({ path }) => holdsTests(path))) return [];
  return changes.filter(({ path }) => holdsTests(path) || (languageOf(path) && testRoleOf(path) === 'data'));
}

/** One version of a file. */
interface Version extends Inventory {
  text: string;
  /** Why its tests are unknown. */
  unreadable?: string;
}

interface ChangedFile {
  path: string;
  before: Version;
  after: Version;
}

export function findDisabledTests(changes: readonly Change[], contents: Contents) {
  const files = filesToRead(changes).map(
    ({ path, oldId, oldMode, newId, newMode }): ChangedFile => ({
      path,
      before: readVersion(path, oldMode, contents.get(oldId)),
      after: readVersion(path, newMode, contents.get(newId)),
    }),
  );
  const readable = files.filter(({ before, after }) => !before.unreadable && !after.unreadable);
  const unchecked = files.flatMap(({ path, before, after }): Finding[] => {
    const reason = after.unreadable ?? before.unreadable;
    if (!reason || !holdsTests(path)) return [];
    const message = `not checked for disabled tests: ${after.unreadable ? 'it' : "the base's version"} ${reason}`;
    return [{ code: 'tests/unchecked', severity: 'note', path, message }];
  });
  return { problems: [...lostTests(readable, files, changes), ...addedFocuses(readable)], unchecked };
}

export function readVersion(path: string, mode: string, content: Buffer | undefined): Version {
  const nothing = { tests: [], focuses: [], code: '', text: '' };
  const language = languageOf(path);
  if (/^0+$/.test(mode) || !language) return nothing;
  if (!isPlainFile(mode)) return { ...nothing, unreadable: 'is not a regular file' };
  if (!content) return { ...nothing, unreadable: 'is not in this clone' };
  const text = content
    .toString('utf8', 0, 16 * MAX_BYTES)
    .replace(/^\ufeff/, '')
    .replaceAll('\r\n', '\n');
  if (content.length > MAX_BYTES) return { ...nothing, text, unreadable: `is over ${MAX_BYTES / MEGABYTE} MB` };
  const version = { text, ...readTests(language, path, text) };
  // Source may hold a NUL in a string or a comment, so that alone does not make it binary.
  return version.tests.length === 0 && text.includes('\0') ? { ...nothing, text, unreadable: 'is binary' } : version;
}

function readTests(language: TestLanguage, path: string, text: string): Omit<Version, 'text'> {
  const nothing = { tests: [], focuses: [], code: text };
  if (language === 'rust' && !/#\[[^\]\n]*test/.test(text)) return nothing;
  try {
    return language === 'javascript' ? readJavaScript(path, text) : readFrameworks(language, path, text);
  } catch (error) {
    // Code that is nested too deeply overflows the stack, which is a RangeError.
    if (!(error instanceof SyntaxError || error instanceof RangeError)) throw error;
    return { ...nothing, unreadable: `cannot be parsed: ${error.message}` };
  }
}

function lostTests(readable: ChangedFile[], files: ChangedFile[], changes: readonly Change[]): TestProblem[] {
  const testsOf = (list: ChangedFile[], side: 'before' | 'after') =>
    list.flatMap((file) => file[side].tests.map((test) => ({ ...test, path: file.path, fileCode: file[side].code })));
  const before = testsOf(readable, 'before');
  const successors = pairTests(before, testsOf(files, 'after'));
  return before.flatMap((old) => {
    if (!holdsTests(old.path) || markersOf(old.scope).some(alwaysDisables)) return [];
    const now = successors.get(old);
    if (!now) return mayHaveMoved(old, files, changes) ? [] : removedTest(old, files, changes);
    const gained = [...notCollectedMarkers(old, now, files), ...gainedMarkers(old, now, files)];
    if (gained[0]) return markedTest(now, gained[0], gained);
    return now.body !== old.body && checksNothing(now) && !checksNothing(old) ? emptiedTest(now) : [];
  });
}

function gainedMarkers(old: LocatedTest, now: LocatedTest, files: readonly ChangedFile[]): Marker[] {
  const earlier = markersOf(old.scope);
  const known = new Set(earlier.map(markerKey));
  const wasOff = new Set(earlier.flatMap((marker) => platformsSwitchedOff(marker) ?? []));
  return markersOf(now.scope).filter((marker) => {
    if (known.has(markerKey(marker)) || platformsSwitchedOff(marker)?.every((it) => wasOff.has(it))) return false;
    // A marker on a new row of a table of cases disables nothing that ran before.
    if (marker.row) return unformatted(old.text).includes(unformatted(marker.row).replace(/id=.*/, ''));
    if (!marker.baseClass) return true;
    const subclass = new RegExp(String.raw`\bclass\s+\w+\b[^\n{]*\b${marker.baseClass}\b`);
    // The subclasses of a base class that was there before may be in files that did not change.
    return !files.some(({ before, after }) => subclass.test(after.code) || before.code.includes(marker.text));
  });
}

const PLATFORMS = { windows: /^(win(dows|32)?|nt)$/, mac: /^(mac(os)?|darwin|osx)$/, linux: /^linux$/ };
const NEGATION = /^(not|unless|!)$/;
const PLATFORM_FILLER =
  /^(pytest|mark|unittest|self|this|t|test|it|describe|skip(if|f)?|now|run|if|is|on|or|os|sys|system|platform|process|runtime|goos|name|startswith|cfg|attr|ignore|target|disabled|enabled|gem)$/;

/**
 * The platforms on which a marker switches a test off, or undefined if its condition is about anything else.
 * This lets `sys.platform == "win32"` be reworded as `WIN`.
 */
function platformsSwitchedOff(marker: Marker): string[] | undefined {
  if (marker.effect !== 'skipped' && marker.effect !== 'conditional') return undefined;
  const text = withoutReason(marker.text).replace(/(?<=[a-z])(?=[A-Z])/g, ' ');
  const words = (text.toLowerCase().match(/[a-z\d]+|!|&&/g) ?? []).filter((word) => !PLATFORM_FILLER.test(word));
  const all = Object.entries(PLATFORMS);
  const named = all.filter(([, pattern]) => words.some((word) => pattern.test(word)));
  const negations = words.filter((word) => NEGATION.test(word)).length;
  if (named.length === 0 || named.length + negations !== words.length) return undefined;
  if (negations > 0 && named.length > 1) return undefined;
  const isInverted = (negations % 2 === 1) !== (marker.effect === 'conditional');
  return all.filter((platform) => named.includes(platform) !== isInverted).map(([name]) => name);
}

const PLAIN_SKIP =
  /^(no body|(raise )?[@.:]?(\w+\.)*(skip(f|Now|Test)?|todo|fixme|ignore|disabled|x(it|test|describe|context|specify)))\s*(\(\s*\)|[:=]\s*(true)?)?[\s;]*$/i;

/** Whether a marker skips with no condition. A test that never ran cannot be disabled. */
const alwaysDisables = ({ text }: Marker) => PLAIN_SKIP.test(text.replace(/"[^"]*"|'[^']*'|\breason\s*=/g, ''));

/** Rewording a marker's reason, or formatting it, does not make it a new marker. */
function markerKey({ effect, text }: Marker): string {
  return `${effect} ${unformatted(withoutReason(text)).replace(/[()]/g, '')}`;
}

function withoutReason(text: string): string {
  return text
    .replace(/\b(?:reason|Skip|expected)\s*=\s*(?:\(?\s*(?:"[^"]*"|'[^']*')\s*\)?)+/g, '')
    .replace(/(?<=(?:skipf?|todo|fixme|ignore|disabled|pending|xfail|skipTest)[ (:]\s*)(?:"[^"]*"|'[^']*')/gi, '')
    .replace(/"[^"]*"|'[^']*'/g, (string) => (string.includes(' ') ? '' : string));
}

/** A test that moves to a file that is not named like a test runs only if a test file imports or extends that file. */
function notCollectedMarkers(old: LocatedTest, now: LocatedTest, files: readonly ChangedFile[]): Marker[] {
  if (old.path === now.path) return [];
  const moved: Marker[] = [{ effect: 'not collected', text: `moved from ${old.path}` }];
  if (isMovedOutOfReach(old.path, now.path)) return moved;
  // These runners go by attributes, not by file names.
  if (now.path.endsWith('.cs')) return [];
  if (now.path.endsWith('.rs')) return isCompiled(now.path, files) ? [] : moved;
  if (isCollectedTest(now.path) && (hasTestName(now.path) || !hasTestName(old.path))) return [];
  const stem = stemPattern(now.path);
  const use = new RegExp(
    String.raw`\b(?:import|from|require\w*|extends|implements)\b.*\b${stem}(?:\.\w+)?(?:['"]|\s|$)`,
    'm',
  );
  const isUsed = files.some(({ path, after }) => path !== now.path && hasTestName(path) && use.test(after.code));
  return isUsed ? [] : moved;
}

const stemPattern = (path: string) => posix.parse(path).name.replace(/\W/g, '\\$&');

/** Cargo compiles a new Rust file only if it is the root of a target, or another file declares it. */
function isCompiled(path: string, files: readonly ChangedFile[]): boolean {
  if (/(^|\/)((tests|bin)\/[^/]+|lib|main)\.rs$/.test(path)) return true;
  const stem = stemPattern(path.replace(/\/mod\.rs$/, '.rs'));
  const declaration = new RegExp(String.raw`\bmod\s+(r#)?${stem}\s*;|\b${stem}\.rs"`);
  return files.some((file) => (file.path === path ? file.before.text !== '' : declaration.test(file.after.code)));
}

/** Whether a missing test may be in a file that could not be read, or a missing module has moved with its file. */
function mayHaveMoved({ scope: { name }, isModule }: LocatedTest, files: ChangedFile[], changes: readonly Change[]) {
  if (!isModule)
    return files.some(({ path, after }) => holdsTests(path) && after.unreadable && after.text.includes(name));
  const isItsFile = (path: string) => path.endsWith(`/${name}.rs`) || path.endsWith(`/${name}/mod.rs`);
  return changes.some(({ path, kind }) => kind === 'delete' && isItsFile(path));
}

function removedTest(old: LocatedTest, files: readonly ChangedFile[], changes: readonly Change[]): TestProblem {
  const { path, scope, body } = old;
  const { before, after } = files.find((file) => file.path === path) as ChangedFile;
  const oldId = changes.find((change) => change.path === path)?.oldId;
  const renamed = changes.find(({ newId }) => newId === oldId);
  const inComments = ({ text, code }: Version) => text.split(scope.name).length - code.split(scope.name).length;
  let whatHappened = 'was removed';
  if (renamed) whatHappened = `is no longer collected: its file is now ${renamed.path}`;
  else if (inComments(after) > inComments(before)) whatHappened = 'is commented out';
  else if (!old.isModule && after.code.split(body).length >= before.code.split(body).length)
    whatHappened = 'is no longer collected';
  const name = fullName(scope);
  const message = `the ${old.isModule ? 'test module' : 'test'} "${name}" ${whatHappened}`;
  return { code: 'tests/disabled', path, name, content: `removed\0${unformatted(body)}`, message };
}

const STATES: Record<Marker['effect'], string> = {
  skipped: 'is now skipped',
  'expected to fail': 'is now expected to fail',
  conditional: 'now runs only under a condition',
  'not collected': 'is no longer collected',
};

function markedTest({ path, line, scope, body }: LocatedTest, shown: Marker, gained: readonly Marker[]): TestProblem {
  const name = fullName(scope);
  const content = [...gained.map(markerKey), unformatted(body)].join('\0');
  const message = `the test "${name}" ${STATES[shown.effect]} (${oneLine(shown.text).slice(0, MAX_MARKER_LENGTH)})`;
  return { code: 'tests/disabled', path, line, name, content, message };
}

function emptiedTest({ path, line, scope, body }: LocatedTest): TestProblem {
  const name = fullName(scope);
  const message = `the test "${name}" no longer checks anything`;
  return { code: 'tests/disabled', path, line, name, content: `emptied\0${unformatted(body)}`, message };
}

function addedFocuses(files: readonly ChangedFile[]): TestProblem[] {
  const known = new Set(files.flatMap(({ before }) => before.focuses.map(({ name }) => name)));
  return files
    .filter(({ path }) => holdsTests(path))
    .flatMap(({ path, after }) => after.focuses.map((focus) => ({ path, ...focus })))
    .filter(({ name }) => !known.has(name))
    .map(({ path, line, name, text }) => {
      const message = `"${name}" is focused (${oneLine(text)}), so other tests do not run`;
      return { code: 'tests/disabled', path, line, name, content: 'focused', message };
    });
}
