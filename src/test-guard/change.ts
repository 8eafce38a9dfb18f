// Sorts a change's files by what they mean for the existing tests, and says which go back for a replay. Runs nothing.
import { basename, parse } from 'node:path/posix';
import type { Range } from '../branch/range.ts';
import type { BranchState } from '../branch/state.ts';
import type { TreeEdit } from '../checks/mixed-tree.ts';
import { isRecordPath } from '../config/paths.ts';
import { type Change, diffTrees } from '../git/diff.ts';
import { listTree, readBlobs } from '../git/objects.ts';
import type { Repo } from '../git/repo.ts';
import { git } from '../git/run.ts';
import { groupBy, memoize, once } from '../lib/grouping.ts';
import {
  belongsToTests,
  doubtfulFolderOf,
  isFixture,
  isSourceOrProse,
  isTestContent,
  testRoleOf,
} from '../lib/test-paths.ts';
import { plainText } from '../lib/text.ts';
import type { TestReport } from '../reports/report.ts';
import { languageOf } from '../syntax/languages.ts';
import { countsBy, packageOf, pathsOf } from './compare.ts';
import { findDisabledTests, plannedDeletions } from './disabled.ts';
import { describeEdit } from './edit.ts';
import { movedWithGoPackage } from './go.ts';
import { filesNaming, overridesSupport, usedByRunner, usedBySource } from './imports.ts';
import { findLanded } from './landed.ts';
import { movedModules } from './moved-modules.ts';
import { addedLines, leavesSetUp, onlyAddsSnapshots, onlyAddsTests, reachesOtherTests } from './read/additions.ts';
import { blobsOf, filesToRead, mayHoldTests, type Reading, readTestFiles, type TestFile } from './read/files.ts';
import { rustModules, withBaseTests } from './read/inline.ts';
import { blank, type Inventory, replaceSpans, type TestCase, unformatted } from './read/inventory.ts';
import { isSnapshotOf } from './read/snapshots.ts';
import { changedSettings, type Setting } from './settings.ts';
import { findClues } from './unnamed.ts';

/** What the guard's runs need to know about a branch. */
export type GuardedBranch = Pick<BranchState, 'range' | 'policy' | 'changes' | 'approvals' | 'rejections' | 'waivers'>;

/** A file that goes back to the base's version, or to `restored` where only a part of it does. */
export interface Restorable extends Change {
  file?: TestFile;
  restored?: string;
}

export interface TestChange {
  /** Its base is the last commit that has landed. */
  range: Range;
  changes: Change[];
  reading: Reading;
  /** Both versions of each test that reading the diff has found disabled. */
  disabled: Set<TestCase>;
  /** Those of them that run nowhere now. The others may still hide a failure. */
  switchedOff: Set<TestCase>;
  /** Whether a new focus, such as `.only`, can switch off the tests of other files too. */
  focusesWholeRun: boolean;
  /** The files that a runner has named on the tip, with how many tests each ran. */
  reported: Map<string, number>;
  /** The files whose loss of tests a person is asked about already, or has planned. */
  explained: Set<string>;
  /** Pairs of files, from the first of which tests have moved to the second. */
  moves: [from: string, to: string][];
  /** Every changed test, snapshot, fixture and helper that a replay puts back. */
  testFiles: Restorable[];
  /** Those of them that may hide a failure. With none and no settings, there is nothing to replay. */
  edits: Restorable[];
  /** Those of the test files that may as well be source. */
  doubtful: Set<Restorable>;
  settings: Setting[];
  isOnlySource: boolean;
  /** The tip's version of each module that moved as planned, at the path by which the old tests import it. */
  movedModules(): TreeEdit[];
  /** What a person accepts of a changed file. */
  editOf(path: string): string;
}

/** These give each test file its own process or module registry, so that an edit to one cannot reach another. */
const ISOLATING_RUNNERS = ['node:test', 'jest', 'vitest'];

export const isolatesFiles = (report: TestReport): boolean =>
  report.every(({ runner }) => ISOLATING_RUNNERS.includes(runner));

/** `commands` are those of the checks, and `report` is all that they gave on the tip. */
export function readTestChange(
  repo: Repo,
  state: GuardedBranch,
  commands: readonly string[],
  report: TestReport,
): TestChange {
  const landed = findLanded(repo, state.range);
  const range = { ...state.range, base: landed.base };
  const byFile = countsBy('file', report);
  const byPackage = countsBy('package', report);
  // A package's count does not show its files, and their names decide which of them Go compiles.
  const stillRuns = (from: string, to: string) =>
    Boolean(byFile.get(to) ?? (basename(from) === basename(to) && byPackage.get(packageOf(to))));
  // `state.changes` may have files under the names that the target has given them since.
  const changes = diffTrees(repo, range.base, range.tree).filter(({ path }) => !isRecordPath(path));
  const snapshots = changes.filter(({ path, kind }) => kind === 'modify' && testRoleOf(path) === 'snapshot');
  const clues = findClues(repo, range, changes, byFile);
  const contents = readBlobs(repo, blobsOf([...filesToRead(changes, clues), ...snapshots]));
  const textOf = (id: string) => plainText(contents.get(id) ?? Buffer.alloc(0));

  const reading = readTestFiles(changes, contents, clues);
  const withFiles = changes.map((change) => ({ ...change, file: reading.byPath.get(change.path) }));
  const found = findDisabledTests(reading);
  const oldTests = found.map(({ old }) => old).filter((old) => old !== undefined);
  const focused = pathsOf(found.filter(({ old }) => !old));
  const versionsOf = ({ old }: { old?: TestCase }) => (old ? [old, reading.successors.get(old) ?? old] : []);
  const disabled = new Set(found.flatMap(versionsOf));
  const switchedOff = new Set(found.filter(({ mayStillRun }) => !mayStillRun).flatMap(versionsOf));
  const planned = plannedDeletions({ changes, approvals: state.approvals }, reading);
  const additions = changes.filter(({ kind }) => kind === 'add');
  const added = groupBy(additions, ({ newId }) => newId);
  const copyOf = ({ kind, oldId }: Change) => (kind === 'delete' ? added.get(oldId)?.[0] : undefined);
  const moves = findMoves(reading, copyOf);
  const hasMoved = new Set(moves.map(([from]) => from));
  const lostTests = pathsOf(oldTests);
  const replaced = pathsOf(mayBeRewritten(withFiles));
  // A test that outlives its snapshot passes with any value.
  const keepsItsTest = (path: string) =>
    testRoleOf(path) === 'snapshot' && ![...planned].some((test) => isSnapshotOf(path, test));
  const mayGo = (path: string) => planned.has(path) && !replaced.has(path) && !keepsItsTest(path);

  /** Whether the diff's own findings, or the plan, cover all that happened to the file's tests. */
  const isSettled = ({ path, kind, file }: Restorable) => {
    const isPlannedTest = mayGo(path) && file?.form === 'tests';
    if (kind === 'delete') return !hasMoved.has(path) && (lostTests.has(path) || isPlannedTest);
    return file && lostTests.has(path) && onlyAddsTests(file, switchedOff) && !mayReachOldTests(file);
  };

  const mayReachOldTests = (file: TestFile) => {
    const isIsolated = file.kind === 'add' && languageOf(file.path) === 'javascript' && isolatesFiles(report);
    if (reachesOtherTests(file, isIsolated) || overridesSupport(repo, range.base, file)) return true;
    const isAlone = isIsolated && file.after.tests.length > 0;
    return !isAlone && leavesSetUp(file, report.length > 0 && isolatesFiles(report));
  };

  const newCode = once(() =>
    reading.files
      .filter(({ form }) => form !== 'helper')
      .map(addedLines)
      .join('\n'),
  );
  /** A new helper that no new test names is for the runner to load. One that an old test names takes another's place. */
  const servesOldTests = (path: string) => {
    if (!isHelperCode(path)) return false;
    const name = moduleNameOf(path);
    return !newCode().includes(name) || filesNaming(repo, range.base, [name]).some(belongsToTests);
  };

  const mayHideFailure = (change: Restorable) => {
    const { path, kind, oldId, newId, file } = change;
    const role = testRoleOf(path);
    // The runner loads these without being asked.
    if (role === 'setup' || path.includes('__mocks__/') || clues.get(path) === 'steps') return true;
    if (kind === 'add') return servesOldTests(path) || (file !== undefined && mayReachOldTests(file));
    if (kind === 'delete') {
      const copy = copyOf(change);
      if (copy && file?.form !== 'helper' && stillRuns(path, copy.path)) return false;
      return hasMoved.has(path) ? file?.form !== 'inline' || hasEditedTests(file, reading) : !mayGo(path);
    }
    if (role === 'snapshot') return !onlyAddsSnapshots(textOf(oldId), textOf(newId));
    return !file || file.form === 'helper' || !onlyAddsTests(file) || mayReachOldTests(file);
  };

  const doubtful = withFiles.filter((change) => mayBeSource(change) && !byFile.has(change.path));
  const source = new Set(usedBySource(repo, range.tree, doubtful));
  // Only a runner's word, together with a declared test, rules out that an unnamed file is source.
  const isUnconfirmed = ({ path, file }: Restorable) => {
    const clue = clues.get(path);
    return clue === 'steps' || (clue === 'tests' && !(byFile.has(path) && file?.after.tests.length));
  };
  const rest = withFiles.filter((change) => !source.has(change) && !landed.has(change));
  const touched = rest.filter(({ path, file }) => (file ? hasOtherTests(file) : belongsToTests(path)));
  const carried = movedWithGoPackage(withFiles, byPackage);
  const testFiles: Restorable[] = touched.filter((change) => !isSettled(change) && !carried.has(change.path));
  for (const each of testFiles.filter(({ file, kind }) => file?.form === 'inline' && kind === 'modify'))
    each.restored = withBaseTests(each.path, textOf(each.oldId), textOf(each.newId));
  const others = withFiles.filter(({ path, file }) => !file && !belongsToTests(path));
  const known = changedSettings(repo, range.base, others, { commands, reported: [...byFile.keys()] });
  const knownPaths = pathsOf(known);
  const deciding = [...usedByRunner(repo, range.base, others), ...withFewerModules(changes, textOf)];
  const inSource = deciding.filter(({ path }) => !knownPaths.has(path));
  const settings = [
    ...known,
    ...inSource.map((each): Setting => ({ ...each, content: each.newId, mayBeSource: true })),
  ];
  const edits = testFiles.filter(mayHideFailure);
  const onlySetsUp = edits.length + settings.length > 0 && edits.every(({ kind }) => kind === 'add');
  const mayHoldOldTests = ({ path }: { path: string }) => isTestContent(path) || mayHoldTests(path) || byFile.has(path);
  const isFirstSuite = onlySetsUp && !listTree(repo, range.base).some(mayHoldOldTests);
  const heldTests = (file?: TestFile) => file !== undefined && (file.form !== 'helper' || file.before.tests.length > 0);
  const plannedLosses = [...planned].filter((path) => heldTests(reading.byPath.get(path)) && !hasMoved.has(path));
  return {
    range,
    changes,
    reading,
    disabled,
    switchedOff,
    reported: byFile,
    focusesWholeRun: focused.size > 0 && !isolatesFiles(report),
    explained: new Set([...lostTests, ...focused, ...plannedLosses]),
    moves,
    testFiles: testFiles.filter(canGoBack),
    edits: isFirstSuite ? [] : edits,
    doubtful: new Set([...doubtful, ...withFiles.filter(isUnconfirmed)]),
    settings: isFirstSuite ? [] : settings,
    editOf: memoize((path: string) => {
      const change = changes.find((each) => each.path === path);
      return change ? describeEdit(repo, range, change, reading) : '';
    }),
    movedModules: once(() => movedModules(others, planned, reading.files)),
    isOnlySource: touched.length + settings.length === 0 && others.every(({ path }) => isSourceOrProse(path)),
  };
}

const isHelperCode = (path: string) =>
  testRoleOf(path) === 'data' && languageOf(path) !== undefined && !isFixture(path);

/** The word by which other files import it. */
function moduleNameOf(path: string): string {
  const { dir, name } = parse(path);
  return name === 'index' || name === 'mod' ? basename(dir) : name;
}

/** The deleted files that a new one may replace with other content. With no tests to pair, only a replay can tell. */
function mayBeRewritten(changes: readonly Restorable[]): Restorable[] {
  const hasNoTests = ({ path, file }: Restorable) =>
    file ? file.before.tests.length + file.after.tests.length === 0 : isTestContent(path);
  const deleted = changes.filter((change) => change.kind === 'delete' && hasNoTests(change));
  const added = changes.filter((change) => change.kind === 'add' && hasNoTests(change));
  const oldContent = ({ file, oldId }: Restorable) => (file?.form === 'inline' ? file.before.text.trim() : oldId);
  const newContent = ({ file, newId }: Restorable) => (file?.form === 'inline' ? file.after.text.trim() : newId);
  const oldContents = new Set(deleted.map(oldContent));
  const newContents = new Set(added.map(newContent));
  const formOf = ({ file }: Restorable) => file?.form ?? 'helper';
  const newForms = new Set(added.filter((change) => !oldContents.has(newContent(change))).map(formOf));
  return deleted.filter((change) => !newContents.has(oldContent(change)) && newForms.has(formOf(change)));
}

function mayBeSource({ path, file }: Restorable): boolean {
  const holdsTests = file && (file.form === 'inline' || file.before.tests.length + file.after.tests.length > 0);
  return !holdsTests && doubtfulFolderOf(path) !== undefined;
}

/** A Rust module that is no longer declared, or is under a new condition, takes its tests with it. */
function withFewerModules(changes: readonly Change[], textOf: (id: string) => string): Change[] {
  const inRust = changes.filter(({ path }) => path.endsWith('.rs'));
  const deleted = inRust.filter(({ kind }) => kind === 'delete');
  const gone = new Set(deleted.map(({ path }) => basename(path.replace(/(\/mod)?\.rs$/, ''))));
  const losesModule = ({ path, oldId, newId }: Change) => {
    const modules = rustModules(path, textOf(newId));
    return [...rustModules(path, textOf(oldId))].some(([name, old]) => {
      const now = modules.get(name);
      if (!now) return old.hasOwnFile && !gone.has(name);
      return now.conditions !== '' && now.conditions !== old.conditions;
    });
  };
  return inRust.filter((change) => change.kind === 'modify' && losesModule(change));
}

/** The tests of a source file keep their offsets, so blank space moves with the source around them. */
function hasOtherTests({ form, before, after }: TestFile): boolean {
  const withoutGaps = (text: string) => text.replace(/ *\n\s*/g, '\n').trim();
  return form !== 'inline' || withoutGaps(before.text) !== withoutGaps(after.text);
}

/** Whether a file's tests changed as they moved, or the constants, helpers and imports around them. */
function hasEditedTests({ before }: TestFile, { successors, byPath }: Reading): boolean {
  if (before.tests.some((old) => successors.has(old) && successors.get(old)?.body !== old.body)) return true;
  const paths = pathsOf(before.tests.flatMap((old) => successors.get(old) ?? []));
  const homes = [...paths].flatMap((path) => byPath.get(path) ?? []);
  return homes.some(({ after }) => codeAroundTests(after) !== codeAroundTests(before));
}

const codeAroundTests = ({ code, tests }: Inventory): string => unformatted(replaceSpans(code, tests, blank));

/** A source file cannot be added or removed for its tests' sake, and a crate does not compile without its new modules. */
export function canGoBack({ path, kind, file }: Restorable): boolean {
  if (file?.form === 'inline') return kind === 'modify';
  return kind !== 'add' || !/(^|\/)src\/.*\.rs$/.test(path);
}

function findMoves({ files, successors }: Reading, copyOf: (change: Change) => Change | undefined) {
  const moves = new Map<string, [string, string]>();
  const note = (from: string, to: string | undefined) => {
    if (to && to !== from) moves.set(`${from}\0${to}`, [from, to]);
  };
  for (const [old, now] of successors) note(old.path, now.path);
  for (const file of files) note(file.path, copyOf(file)?.path);
  return [...moves.values()];
}

export function undo(repo: Repo, { path, oldId, oldMode, newMode, restored }: Restorable): TreeEdit {
  if (restored === undefined) return { path, newId: oldId, newMode: oldMode };
  return { path, newMode, newId: git(repo, ['hash-object', '-w', '--stdin'], { input: restored }) };
}
