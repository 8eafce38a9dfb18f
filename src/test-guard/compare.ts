// Compares the test reports of the base and the tip, and finds what runs fewer tests without the diff explaining it.
import { posix } from 'node:path';
import type { Change } from '../git/diff.ts';
import { groupBy } from '../lib/grouping.ts';
import { testRoleOf } from '../lib/test-paths.ts';
import { count, listSome } from '../lib/text.ts';
import { type Counts, type RunnerReport, type TestReport, totalsOf } from '../reports/report.ts';
import type { TestProblem } from './acceptance.ts';
import type { TestChange } from './change.ts';
import { lostNames, namesIn } from './names.ts';
import { markersOf, type TestCase } from './read/inventory.ts';
import type { Setting } from './settings.ts';

interface Loss {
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
    if (same.length === 0 && !isReconfigured) continue;

    const successors = same.length > 0 ? same : inFolder;
    const mayLeaveOutPackages = isSubset || (grain === 'package' && change.isOnlySource);
    const byName = mayLeaveOutPackages ? undefined : lossByName(runs, successors, change);
    if (byName) losses.push(byName);
    else if (grain !== 'totals' && [...runs, ...successors].every((run) => run.grain === grain)) {
      for (const part of countsBy(grain, runs).keys()) compared[grain].add(part);
    } else if (!isSubset && (isReconfigured || change.explained.size === 0)) {
      const growth = isReconfigured ? growthInDiff(change) : 0;
      losses.push({ runner, before: totalRun(runs) + growth, after: totalRun(successors) });
    }
  }

  for (const grain of ['file', 'package'] as const) {
    losses.push(...lossesByPart(grain, compared[grain], countsBy(grain, base), countsBy(grain, tip), change, isSubset));
  }
  return losses.filter(({ before, after }) => after < before);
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
  before: Map<string, number>,
  after: Map<string, number>,
  change: TestChange,
  isSubset: boolean,
): Loss[] {
  const findFile = fileFinder([...before.keys(), ...after.keys()]);
  const partOf = (path: string) => (grain === 'file' ? (findFile(path) ?? path) : packageOf(path));
  const explained = new Set([...change.explained].map(partOf));
  const deleted = new Set(change.changes.filter(({ kind }) => kind === 'delete').map(({ path }) => partOf(path)));
  const moves = change.moves.map(([from, to]) => [partOf(from), partOf(to)] as const);
  const groups = connectedGroups(moves);
  const movedOutOfReach = new Set(moves.filter(([from, to]) => from !== to && !after.get(to)).map(([from]) => from));
  const added = groupBy(grain === 'file' ? testsThatMustShow(change) : [], ({ path }) => partOf(path));
  const sum = (counts: typeof before, parts: string[]) =>
    parts.reduce((total, part) => total + (counts.get(part) ?? 0), 0);
  // Only a runner that picks tests by what has changed leaves out a whole file when nothing but source did.
  const mayBeLeftOut = change.isOnlySource || (isSubset && change.settings.length === 0);

  const losses: Loss[] = [];
  for (const part of compared) {
    if (!after.has(part) && mayBeLeftOut && !deleted.has(part)) continue;
    const newCount = added.get(part)?.length ?? 0;
    const own = { part, before: (before.get(part) ?? 0) + newCount, after: after.get(part) ?? 0 };
    const group = [...(groups.get(part) ?? [part])];
    const isMadeUp = group.some((each) => explained.has(each)) || sum(after, group) >= sum(before, group) + newCount;
    // Two packages that became one count as one.
    const isMerged = grain === 'package' && group.length > 1;
    if (movedOutOfReach.has(part) || !(isMadeUp || isMerged)) losses.push(own);
  }
  return losses;
}

/** Only counts judge a setting that is not replayed, so there a new test must not make up for one that is left out. */
function testsThatMustShow(change: TestChange): TestCase[] {
  const { settings, changes } = change;
  const isNewManifest = ({ path, kind }: Change) => kind === 'add' && testRoleOf(path) === 'manifest';
  const isNotReplayed = settings.some(({ isOpaque, mayBeSource }) => isOpaque || mayBeSource);
  return isNotReplayed || changes.some(isNewManifest) ? newTests(change) : [];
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
export function lossProblems(check: string, losses: readonly Loss[], change: TestChange): TestProblem[] {
  const changed = pathsOf(change.changes);
  const surest = change.settings.filter(({ mayBeSource }) => !mayBeSource);
  const suspects = [...surest, ...change.settings, ...change.edits, ...change.testFiles, ...change.changes];
  const pathOf = ({ part = '' }: Loss) => (changed.has(part) ? part : (suspects[0]?.path ?? part));

  return [...groupBy(losses, pathOf)].map(([path, own]): TestProblem => {
    const lost = own.reduce((total, { before, after }) => total + before - after, 0);
    const places = own.map(({ part, runner, before, after }) => `${part ?? runner} runs ${after} of ${before}`);
    const content = own.map(({ part, before, after }) => `${part} ${after === 0 ? 'all' : before - after}`);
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
