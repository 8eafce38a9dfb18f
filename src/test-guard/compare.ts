// Compares the test reports of the base and the tip, and finds what runs fewer tests without the diff explaining it.
import { posix } from 'node:path';
import { LOCK_FILES } from '../config/paths.ts';
import { groupBy, once } from '../lib/grouping.ts';
import { hasSourceEnding, isTestContent } from '../lib/test-paths.ts';
import { count, listSome } from '../lib/text.ts';
import {
  type Counts,
  type NamedTest,
  nameDigest,
  type RunnerReport,
  type TestReport,
  totalsOf,
} from '../reports/report.ts';
import type { TestProblem } from './acceptance.ts';
import type { TestChange } from './change.ts';
import { lostNames, namesIn, onlyIn } from './names.ts';
import { fullName, markersOf, type TestCase } from './read/inventory.ts';
import type { Setting } from './settings.ts';

export interface Loss {
  /** A test file or a package. Undefined where there are only totals. */
  part?: string;
  runner?: string;
  before: number;
  after: number;
  /** Where the runner names its tests: those that no longer run. */
  names?: string[];
}

const testsRun = ({ passed, failed }: Counts) => passed + failed;

export const totalRun = (report: TestReport): number => testsRun(totalsOf(report));

export const countsFiles = (report?: TestReport): boolean => report?.every(({ grain }) => grain === 'file') ?? false;

export const pathsOf = (files: { path: string }[]): Set<string> => new Set(files.map(({ path }) => path));

export function countsBy(grain: RunnerReport['grain'], report: TestReport = []): Map<string, number> {
  const counts = new Map<string, number>();
  for (const run of report.filter((each) => each.grain === grain)) {
    for (const [part, own] of Object.entries(run.parts)) counts.set(part, (counts.get(part) ?? 0) + testsRun(own));
  }
  return counts;
}

/** Makes a function that gives a file's key among a report's files. Compiled tests are reported under another ending. */
export function fileFinder(reported: Iterable<string>): (path: string) => string | undefined {
  const keys = new Set(reported);
  const byStem = groupBy(keys, (key) => posix.parse(key).name);
  return (path) => {
    if (keys.has(path)) return path;
    const { name, ext } = posix.parse(path);
    return byStem.get(name)?.find((key) => !key.endsWith(ext));
  };
}

export const finderIn = (report?: TestReport) => fileFinder(countsBy('file', report).keys());

/** `isSubset` says that the check chooses its tests by what has changed. */
export function findLosses(base: TestReport, tip: TestReport, change: TestChange, isSubset: boolean): Loss[] {
  // The diff's own finding covers every test that a focus switches off.
  if (change.focusesWholeRun) return [];
  const losses: Loss[] = [];
  const compared = { file: new Set<string>(), package: new Set<string>() };
  const tipByFolder = groupBy(tip, ({ folder }) => folder);

  for (const runs of groupBy(base, ({ runner, folder }) => `${runner}\0${folder}`).values()) {
    const [{ runner, folder, grain }] = runs as [RunnerReport];
    const inFolder = tipByFolder.get(folder) ?? [];
    const same = inFolder.filter((run) => run.runner === runner);
    // A log that a cache has replayed gives only totals, and no folder.
    const mayBeCached = tip.some((run) => run.runner === runner && run.grain === 'totals' && run.folder !== folder);
    const decidesIt = (home: string) => (mayBeCached ? home === folder : liesIn(folder, home));
    const isReconfigured = change.settings.map(homeOf).some(decidesIt);
    // A package that was unaffected, or whose result came from a cache, is unknown and not gone.
    const isDropped = !mayBeCached && mayHaveLeftWorkspace(folder, change);
    if (same.length === 0 && !isReconfigured && !isDropped) continue;

    const successors = same.length > 0 ? same : inFolder;
    const byName = isSubset ? undefined : lossByName(runs, successors, change);
    if (byName) losses.push(byName);
    else if (grain !== 'totals' && [...runs, ...successors].every((run) => run.grain === grain)) {
      for (const part of countsBy(grain, runs).keys()) compared[grain].add(part);
    } else if (!isSubset && (isReconfigured || change.explained.size === 0)) {
      const hasCause = isReconfigured || losesHelper(change) || totalsOf(successors).skipped > totalsOf(runs).skipped;
      const growth = hasCause ? growthInDiff(change) : 0;
      losses.push({ runner, before: totalRun(runs) + growth, after: totalRun(successors) });
    }
  }

  for (const grain of ['file', 'package'] as const) {
    losses.push(...lossesByPart(grain, compared[grain], base, tip, change, isSubset));
  }
  return losses.filter(({ before, after }) => after < before);
}

/** A runner may need such a file to find tests, as unittest needs `__init__.py`. */
const losesHelper = ({ reading }: TestChange): boolean =>
  reading.files.some(({ kind, form }) => kind === 'delete' && form === 'helper');

/** Whether a package is affected, and a file in or above it has changed that may list what runs. */
function mayHaveLeftWorkspace(folder: string, { changes }: TestChange): boolean {
  const paths = changes.map(({ path }) => path);
  const mayList = (path: string) =>
    !hasSourceEnding(path) && !isTestContent(path) && !LOCK_FILES.has(posix.basename(path));
  const isAffected = paths.some((path) => liesIn(path, folder || '.'));
  return isAffected && paths.some((path) => mayList(path) && liesIn(folder, posix.dirname(path)));
}

/** Undefined unless both sides name their tests. */
export function lossByName(base: TestReport, tip: TestReport, change: TestChange): Loss | undefined {
  const before = namesIn(base);
  const after = namesIn(tip);
  if (!before || !after) return undefined;
  const names = lostNames(before, after, change);
  return { runner: base[0]?.runner, before: before.length, after: before.length - names.length, names };
}

/** How far the diff says that a total should rise or fall, so that new tests do not make up for excluded ones. */
function growthInDiff(change: TestChange): number {
  const { reading, disabled, reported } = change;
  const findFile = fileFinder(reported.keys());
  const isInTotal = ({ path }: TestCase) => !findFile(path) && reading.byPath.get(path)?.form !== 'helper';
  const oldTests = reading.files.flatMap(({ before }) => before.tests);
  const gone = oldTests.filter((old) => disabled.has(old) || !reading.successors.has(old));
  return newTests(change).filter(isInTotal).length - gone.filter(isInTotal).length;
}

/** The folder whose runs a setting decides. A script that the command names decides them all, wherever it lies. */
const homeOf = ({ path, isScript, restored }: Setting) => (isScript && !restored ? '.' : posix.dirname(path));

const liesIn = (path: string, folder: string) => folder === '.' || `${path}/`.startsWith(`${folder}/`);

function lossesByPart(
  grain: 'file' | 'package',
  compared: ReadonlySet<string>,
  base: TestReport,
  tip: TestReport,
  change: TestChange,
  isSubset: boolean,
): Loss[] {
  const before = countsBy(grain, base);
  const after = countsBy(grain, tip);
  const findFile = fileFinder([...before.keys(), ...after.keys()]);
  const partOf = (path: string) => (grain === 'file' ? (findFile(path) ?? path) : packageOf(path));
  const explained = groupBy(change.explained, partOf);
  const deleted = new Set(change.changes.filter(({ kind }) => kind === 'delete').map(({ path }) => partOf(path)));
  const moves = change.moves.map(([from, to]) => [partOf(from), partOf(to)] as const);
  const groups = connectedGroups(moves);
  const movedOutOfReach = new Set(moves.filter(([from, to]) => from !== to && !after.get(to)).map(([from]) => from));
  const added = groupBy(newTests(change), ({ path }) => partOf(path));
  const lostDigests = once(() => lostDigestsByFile(base, tip));
  const expected = (part: string) => {
    const [path] = explained.get(part) ?? [];
    const ran = before.get(part) ?? 0;
    if (path === undefined) return ran;
    return grain === 'file' ? unexplainedTests(path, ran, change) : 0;
  };
  const sum = (parts: string[], countOf: (part: string) => number | undefined) =>
    parts.reduce((total, part) => total + (countOf(part) ?? 0), 0);
  const mayBeLeftOut = isSubset && change.settings.length === 0;

  const losses: Loss[] = [];
  for (const part of compared) {
    if (!after.has(part) && mayBeLeftOut && !deleted.has(part)) continue;
    // A new test must not make up for an old one. Where every old one runs, a new one may be for another platform.
    const newCount = added.has(part) && lostDigests().has(part) ? (added.get(part)?.length ?? 0) : 0;
    const own = { part, before: expected(part) + newCount, after: after.get(part) ?? 0 };
    const group = [...(groups.get(part) ?? [part])];
    const isMadeUp = sum(group, (each) => after.get(each)) >= sum(group, expected) + newCount;
    // Two packages that became one count as one.
    const isMerged = grain === 'package' && group.length > 1;
    const [path] = explained.get(part) ?? [];
    const leftOut = path === undefined ? [] : testsLeftOut(path, lostDigests().get(part), change);
    const hasFewer = own.after < own.before && (movedOutOfReach.has(part) || !(isMadeUp || isMerged));
    if (hasFewer) losses.push(own);
    else if (leftOut.length > 0) losses.push({ ...own, before: own.after + leftOut.length, names: leftOut });
  }
  return losses;
}

/** How many of the tests that a file ran must still run, after those that a person is asked about. */
function unexplainedTests(path: string, ran: number, { reading, disabled, settings }: TestChange): number {
  const file = reading.byPath.get(path);
  if (!file || file.after.focuses.length > 0) return Math.min(ran, 1);
  const isGone = (old: TestCase) => disabled.has(old) || (file.kind === 'delete' && !reading.successors.has(old));
  const others = file.before.tests.filter((old) => !isGone(old) && markersOf(old.scope).length === 0);
  const left = Math.max(0, ran - file.before.tests.filter((old) => disabled.has(old)).length);
  // A disabled test may have stood for many cases. That is not assumed where a setting can be the cause.
  const mayBeFiltered = settings.length > 0 && others.length > 0 && file.kind !== 'delete';
  return mayBeFiltered ? left : Math.min(left, others.length);
}

/** A disabled test may have stood for many cases, so only names show that another of its file went with it. */
function testsLeftOut(path: string, lost: readonly NamedTest[] = [], { reading, disabled }: TestChange): string[] {
  const file = reading.byPath.get(path);
  if (!file || file.after.focuses.length > 0) return [];
  const namesOf = (tests: TestCase[]) => tests.map(({ scope }) => fullName(scope));
  const shouldRun = file.after.tests.filter((test) => !disabled.has(test) && markersOf(test.scope).length === 0);
  const explained = new Set(namesOf(file.before.tests.filter((old) => disabled.has(old))));
  const digests = new Set(lost.map(({ name }) => name));
  return namesOf(shouldRun).filter((name) => !explained.has(name) && digests.has(nameDigest(name)));
}

/** The tests that ran on the base and no longer run under their names, each named by its digest. */
function lostDigestsByFile(base: TestReport, tip: TestReport): Map<string, NamedTest[]> {
  const testsIn = (report: TestReport) =>
    report.flatMap(({ digests = {} }) =>
      Object.entries(digests).flatMap(([place, own]) => own.map((name) => ({ place, name }))),
    );
  return groupBy(onlyIn(testsIn(base), testsIn(tip)), ({ place }) => place);
}

/** Those that should run everywhere. */
function newTests({ reading }: TestChange): TestCase[] {
  const isSurelyNew = ({ path }: TestCase) => !reading.byPath.get(path)?.before.unreadable;
  return reading.added.filter((test) => isSurelyNew(test) && markersOf(test.scope).length === 0);
}

export const packageOf = posix.dirname;

/** For each part, all those that it has exchanged tests with. */
function connectedGroups(moves: readonly (readonly [string, string])[]): Map<string, Set<string>> {
  const groups = new Map<string, Set<string>>();
  for (const [from, to] of moves) {
    const group = new Set([...(groups.get(from) ?? [from]), ...(groups.get(to) ?? [to])]);
    for (const part of group) groups.set(part, group);
  }
  return groups;
}

/** A changed test file answers for its own loss. All other losses are one question, about what most likely caused them. */
export function lossProblems(
  check: string,
  losses: readonly Loss[],
  change: TestChange,
  causeOf: (part?: string) => string,
): TestProblem[] {
  // A count does not say which tests are gone, so an acceptance then holds only while their likely causes are the same.
  const identify = ({ part, before, after, names }: Loss) => {
    if (names) return names.toSorted().join();
    return after === 0 ? `${part} all` : `${part} ${before - after} ${causeOf(part)}`;
  };
  const changed = pathsOf(change.changes);
  const surest = change.settings.filter(({ mayBeSource }) => !mayBeSource);
  const suspects = [...surest, ...change.settings, ...change.edits, ...change.testFiles, ...change.changes];
  const pathOf = ({ part = '' }: Loss) => (changed.has(part) ? part : (suspects[0]?.path ?? part));

  return [...groupBy(losses, pathOf)].map(([path, own]): TestProblem => {
    const lost = own.reduce((total, { before, after }) => total + before - after, 0);
    const places = own.map(({ part, runner, before, after }) => `${part ?? runner} runs ${after} of ${before}`);
    const content = own.map(identify);
    const names = own.flatMap((loss) => loss.names ?? []);
    return {
      code: 'tests/disabled',
      path,
      name: check,
      content: content.sort().join('\0'),
      message: `${check} runs ${count(lost, 'fewer test')} than on the base: ${listSome(places, 4)}`,
      detail: names.length > 0 ? `No longer run: ${listSome(names)}` : undefined,
    };
  });
}
