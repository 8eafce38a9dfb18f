// Reads the outcome of a replay, in which the base's tests ran on the tip's code, and says which edit hides what.
import { groupBy } from '../lib/grouping.ts';
import { count, listSome } from '../lib/text.ts';
import { type FailedTest, type TestReport, totalsOf } from '../reports/report.ts';
import type { TestProblem } from './acceptance.ts';
import type { Restorable, TestChange } from './change.ts';
import { countsBy, fileFinder, packageOf, testsRun } from './compare.ts';
import { lineFinder, type TestFile } from './read/files.ts';
import { fullName, replaceSpans, unformatted } from './read/inventory.ts';
import type { LocatedTest } from './read/pairing.ts';
import type { Run } from './run-store.ts';
import type { Setting } from './settings.ts';

export interface Replay {
  check: string;
  change: TestChange;
  /** What the check covers of the change's edits and settings. */
  edits: Restorable[];
  settings: Setting[];
  run: Run;
  tip: TestReport | undefined;
  /** The control. */
  base: Run | undefined;
  /** The files that comparing the reports has found to run fewer tests. */
  lost: ReadonlySet<string | undefined>;
}

/** A failure, with the changed file and the test that it belongs to, where those are known. */
interface Failure extends FailedTest {
  path?: string;
  old?: LocatedTest;
}

const SHOWN_TESTS = 3;

export function judgeReplay(replay: Replay): TestProblem[] {
  const { check, change, edits, settings, run, tip, base } = replay;
  if (run.state === 'passed') return [];
  const about = problemMaker(change);
  const counts = run.report && totalsOf(run.report);
  // Where both sides have a report, comparing them judges the settings, which the tip may not even run without.
  const unproven = tip && base?.report ? edits : [...edits, ...settings];
  const cannotTell = (why: string) => unproven.map((each) => about.unchecked(each, why, run.tail));

  if (run.state === 'unproven' && !counts?.failed) return cannotTell(`${check} gave no result, as ${run.why}`);
  if (!run.report) {
    if (!tip && base?.state !== 'passed') return cannotTell(`${check} does not pass in a copy of the base either`);
    if (settings.some(({ isOpaque }) => isOpaque || tip)) return cannotTell(`${check} fails with the base's settings`);
  }

  const failures = locate(run.report?.flatMap((each) => each.failures) ?? [], change);
  const isAnonymous = failures.length === 0;
  const own = groupBy(
    failures.filter((failure) => isNews(failure, replay)),
    ({ path }) => path,
  );
  const edited = new Set(edits.map(({ path }) => path));
  const elsewhere = [...own].filter(([path]) => !edited.has(path ?? '')).flatMap(([, each]) => each);
  const files = new Map(change.reading.files.map((file) => [file.path, file]));
  const isSupport = ({ path, kind }: Restorable) => kind === 'add' || (files.get(path)?.form ?? 'helper') === 'helper';
  const hasRunWhole = completionChecker(replay);
  const isExplained = edits.some(isSupport) || settings.length > 0;
  const baseFailures = new Set(base?.report?.flatMap((each) => each.failures.map(({ name }) => name)));
  const strays = isExplained ? [] : elsewhere.filter(({ name }) => !baseFailures.has(name));

  const problems: TestProblem[] = [];
  const changed = (edit: Restorable, causes: Failure[]) => problems.push(about.changed(edit, causes, check, run.tail));
  for (const edit of edits) {
    const causes = isSupport(edit) ? [...own.values()].flat() : causesIn(edit.path, own);
    const isWhole = hasRunWhole(edit.path);
    // With only totals, a failure that no test's name matches may lie in any file.
    const mayBeItsOwn = isAnonymous ? Boolean(counts?.failed) || !isWhole : false;
    if (causes.length > 0 || mayBeItsOwn) changed(edit, causes);
    else if (strays.some(({ file }) => !file)) changed(edit, strays);
    else if (strays.length > 0) problems.push(about.unchecked(edit, STRAY, namesOf(strays)));
    else if (!isWhole && !isSupport(edit))
      problems.push(about.unchecked(edit, `${check} stopped before its end`, run.tail));
  }
  const ofSettings = elsewhere.filter(({ kind }) => kind !== 'load');
  const mayBeSettings = isAnonymous && (!run.report || Boolean(counts?.failed));
  if (ofSettings.length > 0 || mayBeSettings) for (const setting of settings) changed(setting, ofSettings);
  return problems;
}

const STRAY =
  'tests that were not edited failed beside it, so one is flaky, needs the working tree, or depends on this edit';

/** A package that does not compile is the failure of every edited file in it. */
function causesIn(path: string, failures: ReadonlyMap<string | undefined, Failure[]>): Failure[] {
  const ofPackage = failures.get(undefined)?.filter(({ kind, name }) => kind === 'load' && name === packageOf(path));
  return [...(failures.get(path) ?? []), ...(ofPackage ?? [])];
}

/** A person is asked about each test only once. */
function isNews({ old, file }: Failure, { change, lost, settings }: Replay): boolean {
  const isReported = old !== undefined && change.disabled.some((each) => each.old === old);
  return !isReported && !(file !== undefined && lost.has(file) && settings.length > 0);
}

/** Runners differ in how they join a test's suites, and add a case's parameters to its name. */
function locate(failures: readonly FailedTest[], { reading, testFiles }: TestChange): Failure[] {
  const findFile = fileFinder(testFiles.map(({ path }) => path));
  const tests = groupBy(
    reading.files.flatMap(({ before }) => before.tests),
    ({ scope }) => scope.name,
  );
  return failures.map((failure) => {
    const path = failure.file && findFile(failure.file);
    const title = failure.name.split(/ > |::/).at(-1) ?? '';
    const named = tests.get(title) ?? tests.get(title.split('[', 1)[0] ?? '') ?? [];
    const namesakes = named.filter((test) => !failure.file || test.path === path);
    const old = namesakes.length === 1 ? namesakes[0] : namesakes.find(({ scope }) => fullName(scope) === failure.name);
    return { ...failure, path: path ?? old?.path, old };
  });
}

/** Makes a function that tells whether all of a file's old tests ran. A runner may stop at the first failure. */
function completionChecker({ run, base, tip }: Replay): (path: string) => boolean {
  const expected = base?.report ?? tip;
  if (!run.report || !expected) return () => false;
  const before = countsBy('file', expected);
  const after = countsBy('file', run.report);
  const findFile = fileFinder(before.keys());
  const isFinished = run.report.every(({ finished }) => finished);
  const ranAll = isFinished && testsRun(totalsOf(run.report)) >= testsRun(totalsOf(expected));
  const hasOnlyTotals = expected.some(({ grain }) => grain !== 'file');
  return (path) => {
    const file = findFile(path);
    return file ? (after.get(file) ?? 0) >= (before.get(file) ?? 0) : ranAll && hasOnlyTotals;
  };
}

/** The names that a run gave can hold anything, so they go only into a finding's detail. */
const namesOf = (failures: readonly Failure[]) => `Failed: ${listSome([...new Set(failures.map(({ name }) => name))])}`;

/** Makes the problems about one file. A person accepts its edit, whichever of the two codes a run leads to. */
export function problemMaker({ reading, moves, changes }: TestChange) {
  const files = new Map(reading.files.map((file) => [file.path, file]));
  const kept = new Set(reading.successors.values());
  const destinations = groupBy(moves, ([from]) => from);
  const ids = new Map(changes.map(({ path, newId }) => [path, newId]));

  /** Formatting the file or adding tests to it changes nothing here. */
  const codeOf = (path: string) => {
    const { form, before, after } = files.get(path) ?? ({ form: 'helper' } as Partial<TestFile>);
    if (form === 'helper' || !before || !after || after.unreadable || before.tests.length === 0) return ids.get(path);
    const added = after.tests.filter((test) => !kept.has(test));
    return unformatted(replaceSpans(form === 'inline' ? after.text : after.code, added, () => ''));
  };
  const place = (edit: Restorable | Setting) => {
    const paths = [edit.path, ...(destinations.get(edit.path) ?? []).map(([, to]) => to)];
    return { path: edit.path, content: 'content' in edit ? edit.content : paths.map(codeOf).join('\0') };
  };

  return {
    unchecked(edit: Restorable, why: string, detail?: string): TestProblem {
      const message = `it is not known whether this edit hides a failure: ${why}`;
      return { code: 'tests/unchecked', ...place(edit), name: 'an edit that was not replayed', message, detail };
    },

    changed(edit: Restorable, causes: readonly Failure[], check: string, tail?: string): TestProblem {
      const file = files.get(edit.path);
      const tests = [...new Set(causes.map(({ old }) => old))].filter(
        (old) => old?.path === edit.path,
      ) as LocatedTest[];
      const names = tests.map(({ scope }) => fullName(scope));
      const successors = tests.map((old) => reading.successors.get(old));
      const first = successors.find((now) => now?.path === edit.path);
      const version = edit.kind === 'add' ? 'without this file' : "with the base's version of this file";
      const quoted = listSome(
        names.map((name) => `"${name}"`),
        SHOWN_TESTS,
      );
      const isWhollyNamed = causes.length > 0 && causes.every(({ old }) => old?.path === edit.path);
      const hasLoaded = causes.some(({ kind }) => kind !== 'load');
      const unnamed = hasLoaded ? `${count(causes.length, 'test fails', 'tests fail')}` : `${check} fails`;
      return {
        code: 'tests/changed',
        ...place(edit),
        line: first && file && lineFinder(file.after.text)(first.start),
        name: listSome(names, SHOWN_TESTS) || 'what the tests expect',
        message: isWhollyNamed
          ? `${quoted} ${names.length === 1 ? 'passes' : 'pass'} only as edited: the base's version fails on this code`
          : `${version}, ${unnamed} on this code`,
        detail: isWhollyNamed ? undefined : hasLoaded ? namesOf(causes) : tail,
        bodies: isWhollyNamed ? successors.map((now) => unformatted(now?.body ?? '')) : undefined,
      };
    },
  };
}
