// Reads the outcome of a replay, in which the base's tests ran on the tip's code, and says which edit hides what.
import { posix } from 'node:path';
import { LOCK_FILES } from '../config/paths.ts';
import { groupBy } from '../lib/grouping.ts';
import { isSourceOrProse } from '../lib/test-paths.ts';
import { lineCounter, listSome } from '../lib/text.ts';
import { type FailedTest, type TestReport, totalsOf } from '../reports/report.ts';
import { type TestProblem, WHOLE_EDIT } from './acceptance.ts';
import type { Restorable, TestChange } from './change.ts';
import { countsBy, countsFiles, fileFinder, finderIn, packageOf, pathsOf, totalRun } from './compare.ts';
import { fullName, type TestCase, unformatted } from './read/inventory.ts';
import type { Run } from './run-store.ts';
import type { Setting } from './settings.ts';

interface Replay {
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

interface Failure extends FailedTest {
  path?: string;
  old?: TestCase;
}

const SHOWN_TESTS = 3;
const MOST_CAUSES = 20;
const EXCERPT_LINES = 4;
const EXCERPT_WIDTH = 160;

export function judgeReplay(replay: Replay): TestProblem[] {
  const { check, change, edits, settings, run, tip, base } = replay;
  const about = problemMaker(change);
  if (run.state === 'passed') {
    return [
      ...leftOut(replay).map((edit) => about.unchecked(edit, `${check} does not run the base's version of it`)),
      ...skippedInReplay(replay).map((edit) => about.unchecked(edit, "the base's tests skip themselves on this code")),
    ];
  }
  const counts = run.report && totalsOf(run.report);
  // Where both sides have a report, comparing them judges the settings, which the tip may not even run without.
  const unproven = tip && base?.report ? edits : [...edits, ...settings];
  const cannotTell = (why: string) => unproven.map((each) => about.unchecked(each, why, run.tail));

  if (run.state === 'unproven' && !counts?.failed) return cannotTell(`${check} gave no result, as ${run.why}`);
  // Such as a step that the command has lost, a threshold, or an error that the runner is now told to ignore.
  const failsOutsideTests = () =>
    settings.map((each) =>
      about.unchecked(each, `with the base's settings, ${check} fails outside any test`, run.tail),
    );
  if (!run.report) {
    if (!tip && base?.state !== 'passed') return cannotTell(`${check} does not pass in a copy of the base either`);
    if (settings.some(({ isOpaque }) => isOpaque || tip)) {
      const problems = cannotTell(`${check} fails with the base's settings`);
      return problems.length > 0 || mayLackTools(change) ? problems : failsOutsideTests();
    }
  }

  const failures = locate(failuresOf(run), change);
  const news = failures.filter((failure) => isNews(failure, replay));
  const byFile = groupBy(news, ({ path }) => path);
  const edited = pathsOf(edits);
  const elsewhere = news.filter(({ path = '' }) => !edited.has(path));
  const baseFailures = new Set(failuresOf(base).map(({ name }) => name));
  const strays =
    edits.some(isSupport) || settings.length > 0 ? [] : elsewhere.filter(({ name }) => !baseFailures.has(name));
  const hasRunWhole = completionChecker(replay);
  // The runner names no test, so the failure may lie anywhere.
  const isAnonymous = failures.length === 0 && (!counts || counts.failed > 0);

  const judgeEdit = (edit: Restorable): TestProblem | undefined => {
    const causes = isSupport(edit) ? news.slice(0, MOST_CAUSES) : causesIn(edit.path, byFile);
    if (causes.length > 0 || isAnonymous) return about.changed(edit, causes, replay);
    if (strays.length > 0) return about.unchecked(edit, STRAY, namesOf(strays.slice(0, MOST_CAUSES)));
    // A coverage threshold fails a run in which every old test has passed.
    const isCleared = hasRunWhole(edit.path) || (isSupport(edit) && failures.length > 0);
    return isCleared ? undefined : about.unchecked(edit, `${check} fails before all its tests have run`, run.tail);
  };
  // Tests may need the new settings to load at all.
  const ofSettings = elsewhere.filter(({ kind }) => kind !== 'load');
  const suspectSettings = ofSettings.length > 0 || isAnonymous ? settings : [];
  const problems = [
    ...edits.map(judgeEdit),
    ...suspectSettings.map((setting) => about.changed(setting, ofSettings, replay)),
    ...(failures.length === 0 && !isAnonymous ? failsOutsideTests() : []),
  ];
  return problems.filter((problem) => problem !== undefined);
}

/** The old settings cannot start a runner, or load a file, that the change has removed. */
const mayLackTools = ({ changes }: TestChange) =>
  changes.some(({ path, kind }) => kind === 'delete' || LOCK_FILES.has(posix.basename(path)));

const failuresOf = (run?: Run) => run?.report?.flatMap(({ failures }) => failures) ?? [];

/** The files that were edited as they moved, and that run under their new name but not under the old one. */
function leftOut({ change, edits, run, tip }: Replay): Restorable[] {
  if (run.report && !countsFiles(run.report)) return [];
  const inReplay = finderIn(run.report);
  const onTip = finderIn(tip);
  const moved = new Set(change.moves.filter(([, to]) => onTip(to)).map(([from]) => from));
  return edits.filter(({ path, kind }) => kind === 'delete' && moved.has(path) && !inReplay(path));
}

/** The edits whose old tests ran on the base, and that the replay skips. Its pass says nothing about them. */
function skippedInReplay({ change, edits, run, base, lost }: Replay): Restorable[] {
  if (!run.report || !base?.report || lost.has(undefined)) return [];
  if (!countsFiles(run.report)) {
    const skipsMore = totalsOf(run.report).skipped > totalsOf(base.report).skipped;
    return skipsMore ? edits : [];
  }
  const before = countsBy('file', base.report);
  const after = countsBy('file', run.report);
  const parts = run.report.flatMap((each) => Object.entries(each.parts));
  const skipping = parts.filter(([, { skipped }]) => skipped > 0).map(([file]) => file);
  const isUnexplained = (file: string) => !lost.has(file) && !change.explained.has(file);
  const files = skipping.filter((file) => (after.get(file) ?? 0) < (before.get(file) ?? 0)).filter(isUnexplained);
  const findFile = fileFinder(files);
  return edits.filter((edit) => (isSupport(edit) ? files.length > 0 : findFile(edit.path)));
}

/** Holds no tests of its own, so any test may depend on it. */
const isSupport = ({ file }: Restorable) =>
  file?.form !== 'inline' && !(file?.form === 'tests' && file.before.tests.length > 0);

const STRAY =
  'tests that were not edited failed beside it: they are flaky, need the working tree, or depend on this edit';

/** A package that does not compile is the failure of every edited file in it. */
function causesIn(path: string, failures: ReadonlyMap<string | undefined, Failure[]>): Failure[] {
  const ofPackage = failures.get(undefined)?.filter(({ kind, name }) => kind === 'load' && name === packageOf(path));
  return [...(failures.get(path) ?? []), ...(ofPackage ?? [])];
}

/** Whether neither the diff nor the reports have shown it, as a person is asked about each test only once. */
function isNews({ old, file }: Failure, { change, lost, settings }: Replay): boolean {
  const isExcluded = file !== undefined && lost.has(file) && settings.length > 0;
  return !isExcluded && !(old && change.switchedOff.has(old));
}

/** A runner's name for a test may add parameters, and suites that a helper declares. */
function locate(failures: readonly FailedTest[], { reading, testFiles, disabled }: TestChange): Failure[] {
  const findFile = fileFinder(pathsOf(testFiles));
  const oldTests = reading.files.flatMap(({ before }) => before.tests);
  const byTitle = groupBy(oldTests, ({ scope }) => scope.name);
  const byFileAndTitle = groupBy(oldTests, ({ path, scope }) => `${path}\0${scope.name}`);
  const isEdited = (old: TestCase) => disabled.has(old) || reading.successors.get(old)?.body !== old.body;

  return failures.map((failure) => {
    const path = failure.file && findFile(failure.file);
    const parts = failure.name.split(/ > |::/);
    const title = parts.at(-1) ?? '';
    const titled = (name = '') => (failure.file ? byFileAndTitle.get(`${path}\0${name}`) : byTitle.get(name));
    const namesakes = titled(title) ?? titled(title.split('[', 1)[0]) ?? [];
    const isInItsSuite = ({ scope }: TestCase) => !scope.parent?.name || parts.includes(scope.parent.name);
    const candidates = namesakes.length === 1 ? namesakes : namesakes.filter(isInItsSuite);
    const old = candidates.length === 1 ? candidates[0] : candidates.find(isEdited);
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
  const ranAll = isFinished && totalRun(run.report) >= totalRun(expected);
  return (path) => {
    const file = findFile(path);
    return file ? (after.get(file) ?? 0) >= (before.get(file) ?? 0) : ranAll && !countsFiles(expected);
  };
}

/** The names that a run gave can hold anything, so they go only into a finding's detail. */
const namesOf = (failures: readonly Failure[]) => `Failed: ${listSome([...new Set(failures.map(({ name }) => name))])}`;

/** Makes the problems about one file. A person accepts its edit, whichever of the two codes a run leads to. */
export function problemMaker({ reading, moves, changes, testFiles, edits, settings, editOf }: TestChange) {
  const destinations = groupBy(moves, ([from]) => from);
  const newData = testFiles.filter(({ kind, file }) => kind === 'add' && !file?.after.tests.length);

  const place = (edit: Restorable | Setting) => {
    if ('content' in edit) return { path: edit.path, content: edit.content };
    // Nothing says which of the new files replaces a deleted fixture.
    const replacements = edit.kind === 'delete' && isSupport(edit) ? pathsOf(newData) : [];
    const homes = destinations.get(edit.path)?.map(([, to]) => to) ?? replacements;
    // An expectation may have moved into a new file that the test reads.
    const isRead = ({ path }: Restorable) =>
      path !== edit.path && edit.file?.after.text.includes(posix.parse(path).name);
    const read = pathsOf(newData.filter(isRead));
    return { path: edit.path, content: [edit.path, ...homes, ...read].map((path) => editOf(path)).join('\0') };
  };

  return {
    /** The content of all that can decide which of a file's tests run. */
    causeOf(part?: string): string {
      const own = edits.filter((edit) => edit.path === part || part === undefined || isSupport(edit));
      const known = [...settings, ...own];
      const unknown = changes.filter(({ path }) => !isSourceOrProse(path) && !reading.byPath.has(path));
      return (known.length > 0 ? known : unknown).map((each) => place(each).content).join('\0');
    },

    unchecked(edit: Restorable, why: string, detail?: string, risk = 'hides a failure'): TestProblem {
      const message = `it is not known whether this edit ${risk}: ${why}`;
      return { code: 'tests/unchecked', ...place(edit), name: WHOLE_EDIT.unchecked, message, detail };
    },

    changed(edit: Restorable, causes: readonly Failure[], { check, run }: Replay): TestProblem {
      const { path, kind } = edit;
      const problem = { code: 'tests/changed', ...place(edit) } as const;
      const tests = [...new Set(causes.map(({ old }) => old))];
      const own = tests.filter((old): old is TestCase => old?.path === path);
      // Their names go into the record, and tests that run in parallel fail in any order.
      own.sort((a, b) => a.start - b.start);
      const successors = own.map((old) => reading.successors.get(old));

      if (tests.length === 0 || own.length < tests.length) {
        const version = kind === 'add' ? 'without this file' : "with the base's version of this file";
        const others = edits.length + settings.length > 1 ? ", and the base's other tests" : '';
        const message = `${version}${others}, ${check} fails on this code`;
        const detail = causes.some((cause) => cause.kind !== 'load') ? namesOf(causes) : run.tail;
        return { ...problem, name: WHOLE_EDIT.changed, message, detail };
      }
      const names = own.map(({ scope }) => fullName(scope));
      const quoted = names.map((name) => `"${name}"`);
      const verb = names.length === 1 ? 'passes' : 'pass';
      const [first] = successors;
      const bodies = successors.map((now) => now?.body ?? '');
      const isItselfEdited = own.some(({ body }, index) => body !== bodies[index]);
      const when = isItselfEdited ? 'as edited' : "with the file's other edits";
      return {
        ...problem,
        name: listSome(names, SHOWN_TESTS),
        line: first?.path === path ? lineCounter(edit.file?.after.text ?? '')(first.start) : undefined,
        message: `${listSome(quoted, SHOWN_TESTS)} ${verb} only ${when}: the base's version fails on this code`,
        excerpt: excerptOf(own.map(({ body }) => body).join('\n'), bodies.join('\n')),
        bodies: bodies.map(unformatted),
      };
    },
  };
}

/** The first few lines that went and that came, for a person to decide by. */
export function excerptOf(before: string, after: string): string {
  const linesOf = (text: string) => text.split('\n').map((line) => line.trim());
  const onlyIn = (text: string, other: string, sign: string) => {
    const unmatched = groupBy(linesOf(other), String);
    const lines = linesOf(text).filter((line) => line && unmatched.get(line)?.pop() === undefined);
    const shown = lines.slice(0, EXCERPT_LINES).map((line) => `${sign} ${line.slice(0, EXCERPT_WIDTH)}`);
    return lines.length > EXCERPT_LINES ? [...shown, `${sign} … ${lines.length - EXCERPT_LINES} more`] : shown;
  };
  return [...onlyIn(before, after, '-'), ...onlyIn(after, before, '+')].join('\n');
}
