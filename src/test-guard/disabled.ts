// Reads a diff for a standard skip or focus marker, and for a test that is gone. It runs nothing, so the server and the
// audit apply it too.
import type { BranchState } from '../branch/state.ts';
import type { Finding } from '../findings/finding.ts';
import type { Contents } from '../gates/facts.ts';
import { Grants } from '../gates/grants.ts';
import { groupBy } from '../lib/grouping.ts';
import { lineCounter } from '../lib/text.ts';
import { languageOf } from '../syntax/languages.ts';
import { judgeTestProblems, type TestProblem } from './acceptance.ts';
import {
  blobsOf,
  filesToRead,
  isUnread,
  mayHoldTests,
  type Reading,
  readTestFiles,
  type TestFile,
} from './read/files.ts';
import {
  fullName,
  type Marker,
  markersOf,
  oneLine,
  type TestCase,
  unformatted,
  withoutStrings,
} from './read/inventory.ts';

type Facts = Pick<BranchState, 'policy' | 'changes' | 'approvals' | 'rejections'>;

interface DisabledTest extends TestProblem {
  /** The test as it was. A focus has none. */
  old?: TestCase;
  /** It is off only under a condition, so what it expects still matters. */
  mayStillRun?: boolean;
}

const MAX_MARKER_LENGTH = 100;

export function testBlobsToRead({ policy, changes }: Facts): string[] {
  return policy.tests.guard === 'off' ? [] : blobsOf(filesToRead(changes));
}

export function judgeDisabledTests(facts: Facts, contents: Contents): Finding[] {
  if (facts.policy.tests.guard === 'off') return [];
  const reading = readTestFiles(facts.changes, contents);
  const deleted = plannedDeletions(facts, reading);
  const problems = findDisabledTests(reading).filter(({ path }) => !deleted.has(path));
  return [...judgeTestProblems(problems, facts), ...unreadNotes(reading)];
}

/** The files that go as planned. A plan's rename also grants a deletion, but not the loss of a test on the way. */
export function plannedDeletions(facts: Pick<Facts, 'changes' | 'approvals'>, reading: Reading): Set<string> {
  const grants = new Grants(facts.approvals);
  const deleted = facts.changes.filter(({ kind }) => kind === 'delete').map(({ path }) => path);
  const planned = deleted.filter((path) => grants.of(path).some(({ kind }) => kind === 'delete'));
  const newFiles = reading.files.filter(({ kind }) => kind === 'add');
  const livesOn = (old: TestCase) =>
    reading.successors.has(old) || (!checksNothing(old) && newFiles.some(({ after }) => after.text.includes(old.body)));
  const testsOf = (path: string) => reading.byPath.get(path)?.before.tests.filter(({ isModule }) => !isModule) ?? [];
  return new Set(planned.filter((path) => !testsOf(path).some(livesOn)));
}

/** Replay and the test reports still cover such a file. */
export function unreadNotes({ files }: Reading): Finding[] {
  const unread = files.filter((file) => mayHoldTests(file.path) && isUnread(file) && languageOf(file.path));
  return unread.map(({ path, before, after }) => {
    const why = after.unreadable ? `it is ${after.unreadable}` : `the base's version is ${before.unreadable}`;
    return { code: 'tests/unchecked', severity: 'note', path, message: `not read for disabled tests: ${why}` };
  });
}

export function findDisabledTests({ files, successors }: Reading): DisabledTest[] {
  const readable = files.filter((file) => mayHoldTests(file.path) && !isUnread(file));
  const unread = files.filter(({ after }) => after.unreadable);
  const lineCounters = new Map(files.map(({ path, after }) => [path, lineCounter(after.text)]));
  const lineOf = (path: string, start: number) => lineCounters.get(path)?.(start);
  const problems: DisabledTest[] = [];

  for (const file of readable) {
    const oldBodies = new Set(file.before.tests.map(({ body }) => body));
    const hasNewCode = file.after.tests.some(({ body }) => !oldBodies.has(body));
    for (const old of file.before.tests.filter(hasRun)) {
      const now = successors.get(old);
      const problem = now && weakened(old, now);
      if (problem) problems.push({ ...problem, line: lineOf(now.path, now.start), old });
      if (!now && !mayHaveMoved(old, unread, files)) problems.push({ ...removed(old, file, hasNewCode), old });
    }
  }

  const knownFocuses = new Set(readable.flatMap(({ before }) => before.focuses.map(({ name }) => name)));
  for (const { path, after } of readable) {
    for (const { name, start, text } of after.focuses.filter(({ name }) => !knownFocuses.has(name))) {
      const message = `"${name}" is focused (${oneLine(text)}), so other tests do not run`;
      problems.push({ code: 'tests/disabled', path, line: lineOf(path, start), name, content: 'focused', message });
    }
  }
  return problems;
}

const PLAIN_MARKER =
  /^(no body|(raise )?[@.:]?(\w+\.)*(skip(f|Now|Test)?|todo|fixme|ignore|disabled|x(it|test|describe|context|specify|fail)|fails|failing|expectedFailure|should_panic))(\(\)|[:=](true)?)?$/i;

function isUnconditional({ text, mayBePassedBy }: Marker): boolean {
  const bare = withoutStrings(text).replace(/""|\breason *=|(?<!no|raise)\s/g, '');
  return !mayBePassedBy && PLAIN_MARKER.test(bare);
}

/** A test that was skipped with no condition cannot be disabled. */
export function hasRun({ scope }: TestCase): boolean {
  return !markersOf(scope).some((marker) => marker.effect === 'skipped' && isUnconditional(marker));
}

const STATES: Record<Marker['effect'], string> = {
  skipped: 'is now skipped',
  'expected to fail': 'is now expected to fail',
  conditional: 'now runs only under a condition',
};

function weakened(old: TestCase, now: TestCase): DisabledTest | undefined {
  const name = fullName(now.scope);
  const problem = (what: string, ...content: string[]): TestProblem => {
    const accepted = [...content, unformatted(now.body)].join('\0');
    return { code: 'tests/disabled', path: now.path, name, content: accepted, message: `the test "${name}" ${what}` };
  };
  const earlier = markersOf(old.scope);
  // A marker's text leaves out a `switch` or `catch` around it, so a new one can look like an old one.
  const keyOf = (marker: Marker) => `${isUnconditional(marker)} ${markerKey(marker)}`;
  const known = groupBy(earlier, keyOf);
  const gained = markersOf(now.scope).filter((marker) => known.get(keyOf(marker))?.pop() === undefined);
  const [shown] = gained;
  if (shown) {
    const mayStillRun = !gained.some(isUnconditional);
    const hadSuchMarker = earlier.some(({ effect }) => effect === shown.effect);
    const state = mayStillRun && hadSuchMarker ? 'has another condition' : STATES[shown.effect];
    const what = `${state} (${oneLine(shown.text).slice(0, MAX_MARKER_LENGTH)})`;
    return { ...problem(what, ...gained.map(markerKey)), mayStillRun };
  }
  const isEmptied = now.body !== old.body && checksNothing(now) && !checksNothing(old);
  return isEmptied ? problem('no longer checks anything', 'emptied') : undefined;
}

/** Rewording a marker's reason, or formatting it, does not make it a new marker. */
function markerKey({ effect, text }: Marker): string {
  const withoutReason = text
    .replace(/\b(?:reason|Skip|expected)\s*=\s*(?:\(?\s*(?:"[^"]*"|'[^']*')\s*\)?)+/g, '')
    .replace(/(?<=(?:skipf?|todo|fixme|ignore|disabled|pending|xfail|skipTest)[ (:]\s*)(?:"[^"]*"|'[^']*')/gi, '')
    .replace(/"[^"]*"|'[^']*'/g, (string) => (string.includes(' ') ? '' : string));
  return `${effect} ${unformatted(withoutReason).replace(/[()]/g, '')}`;
}

/** Words of the languages and the frameworks, which say nothing about what is tested. */
const BOILERPLATE = new Set(
  `t testing self none do end function async await return pass true false ok is to be eq equal expect assert done log
  console print asserttrue assertequal assertequals assert_eq assert_equal tobe toequal strictequal`.split(/\s+/),
);

/** Whether a test is empty, or only asserts something like `true`. */
function checksNothing({ body, isModule }: TestCase): boolean {
  const words = withoutStrings(body).match(/[\p{L}_$][\p{L}\w$]*/gu) ?? [];
  return !isModule && words.every((word) => BOILERPLATE.has(word.toLowerCase()));
}

/** Whether a missing test may be in a file that could not be read, or a missing module has gone with its file. */
function mayHaveMoved({ scope: { name }, isModule }: TestCase, unread: TestFile[], files: TestFile[]): boolean {
  if (!isModule) return unread.some(({ after }) => after.text.includes(name));
  const isItsFile = (path: string) => path.endsWith(`/${name}.rs`) || path.endsWith(`/${name}/mod.rs`);
  return files.some(({ path, kind }) => kind === 'delete' && isItsFile(path));
}

/** Searching a file for each of thousands of tests would take quadratic time, and is only for the message. */
const MOST_SEARCHED_TESTS = 500;

function removed({ path, scope, body, isModule }: TestCase, file: TestFile, hasNewCode: boolean): TestProblem {
  const { before, after } = file;
  const maySearch = !isModule && before.tests.length <= MOST_SEARCHED_TESTS;
  let fate = hasNewCode ? 'was removed, or rewritten into another' : 'was removed';
  if (maySearch && after.code.split(body).length >= before.code.split(body).length)
    fate = 'is no longer declared as a test';
  else if (maySearch && after.comments.some((comment) => comment.includes(scope.name))) fate = 'is commented out';
  const name = fullName(scope);
  const message = `the ${isModule ? 'test module' : 'test'} "${name}" ${fate}`;
  return { code: 'tests/disabled', path, name, content: `removed\0${unformatted(body)}`, message };
}
