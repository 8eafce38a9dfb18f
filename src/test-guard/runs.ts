// The part of the test guard that needs runs. For each test check it runs the base at most once, to compare reports,
// and replays the base's tests at most once.
import { posix } from 'node:path';
import { realBase } from '../branch/range.ts';
import type { BranchState } from '../branch/state.ts';
import { readsBase } from '../checks/base.ts';
import { runControl } from '../checks/control.ts';
import { type NamedCheck, namedChecks } from '../checks/execute.ts';
import type { EvidenceOptions } from '../checks/gate.ts';
import { type RunConfig, treeWith } from '../checks/mixed-tree.ts';
import { roleOf } from '../checks/roles.ts';
import { openStore, type StoredResult } from '../checks/store.ts';
import { CONFIG_PATH, isRecordPath } from '../config/paths.ts';
import type { Finding } from '../findings/finding.ts';
import { isDependencyFile, matchPaths } from '../gates/affected.ts';
import { type Change, diffTrees } from '../git/diff.ts';
import { emptyTree } from '../git/objects.ts';
import type { Repo } from '../git/repo.ts';
import { git, tryGit } from '../git/run.ts';
import { sha256 } from '../lib/hash.ts';
import { hasTestName, isSourceOrProse, testRoleOf } from '../lib/test-paths.ts';
import { listSome } from '../lib/text.ts';
import { type TestReport, totalsOf } from '../reports/report.ts';
import { judgeTestProblems, type TestProblem } from './acceptance.ts';
import { type Restorable, readTestChange, type TestChange, undo } from './change.ts';
import { countsBy, fileFinder, findLosses, lossProblems, packageOf } from './compare.ts';
import { isUnread } from './disabled.ts';
import { onlyEditsTests, reachesOtherTests } from './read/additions.ts';
import { judgeReplay, problemMaker } from './replay.ts';
import { type Job, type Run, runJob, storedRun } from './run-store.ts';
import type { Setting } from './settings.ts';

export interface TestRunOptions {
  config: RunConfig;
  /** Only `run` runs anything. `stored` reports the outcomes of earlier runs in this clone. */
  source: EvidenceOptions['source'];
  /** Whether another gate blocks already, so that a run which is still to come is not worth a note. */
  isBlocked?: boolean;
  quiet?: boolean;
  /** Called where `run` may have a run to make that `source` does not. */
  onUnrun?(): void;
}

/** One test check, and what the change means for it. */
interface Subject extends Pick<BranchState, 'range'> {
  repo: Repo;
  config: RunConfig;
  check: NamedCheck;
  change: TestChange;
  /** The tip's stored result, and its key. */
  tip: StoredResult | undefined;
  key: string;
  edits: Restorable[];
  settings: Setting[];
}

/** How far before the base to look for a stored report. */
const EARLIER_COMMITS = 10;
/** These give each test file its own process or module registry, so that an edit to one cannot reach another. */
const ISOLATING_RUNNERS = ['node:test', 'jest', 'vitest'];

export async function judgeTestRuns(repo: Repo, state: BranchState, options: TestRunOptions): Promise<Finding[]> {
  const { config, source, isBlocked, quiet, onUnrun } = options;
  if (state.policy.tests.guard === 'off' || state.changes.length === 0) return [];
  const { change, subjects, hasUnrunCheck } = findSubjects(repo, state, config, source !== 'trailers');
  if (source === 'trailers') return needsReplay(change) ? [notYet('tests do not run here')] : [];

  const problems: TestProblem[] = [];
  const notes: Finding[] = [];
  for (const subject of subjects) {
    const tried = new Set<string>();
    // Whether the base is needed as a control shows only after the replay.
    for (let job = nextJob(subject, tried); job && source === 'run'; job = nextJob(subject, tried)) {
      tried.add(job.key);
      await runJob(repo, job, quiet);
    }
    if (!isWaiting(subject)) problems.push(...judgeSubject(subject));
    else if (!isBlocked) notes.push({ ...notYet(`${subject.check.name} has not run with them yet`), fix: RUN_NOW });
  }
  // A check that has not run yet may turn out to be a test.
  const isDecided = source === 'run' || !hasUnrunCheck;
  if (isDecided) problems.push(...beyondReach(change, subjects));
  const mayRunMore = (hasUnrunCheck && !change.isOnlySource) || subjects.some((each) => nextJob(each, new Set()));
  if (source !== 'run' && mayRunMore) onUnrun?.();

  const distinct = new Map(problems.toReversed().map((problem) => [`${problem.path}\0${problem.content}`, problem]));
  return [...judgeTestProblems([...distinct.values()].reverse(), state), ...notes];
}

const RUN_NOW = 'The push runs it. To run it on the committed work now: git gates verify';

function notYet(why: string): Finding {
  return {
    code: 'tests/unchecked',
    severity: 'note',
    message: `the base's tests were not checked on this code: ${why}`,
  };
}

/** A look-up can run a check's `inputs`, which the server must not do. */
function findSubjects(repo: Repo, state: BranchState, config: RunConfig, canLookUp: boolean) {
  const { range } = state;
  const store = openStore(repo, { ...config, tree: range.tree, base: realBase(range) });
  const results = namedChecks(config.checks).map((check) => ({
    check,
    tip: canLookUp ? store.read(check.name) : undefined,
  }));
  const reports = results.flatMap(({ tip }) => tip?.report ?? []);
  const files = countsBy('file', reports);
  const packages = countsBy('package', reports);
  const baseStore = openStore(repo, { ...config, tree: range.base, base: realBase(range) });
  const tests = results.filter(({ check, tip }) => {
    const mayHaveVanished = tip && !tip.report && roleOf(check.name, check) === 'other';
    return roleOf(check.name, check, mayHaveVanished ? baseStore.read(check.name)?.report : tip?.report) === 'test';
  });
  const change = readTestChange(repo, state, {
    commands: tests.map(({ check }) => check.run),
    reported: new Set(files.keys()),
    isRun: (path) => Boolean(files.get(path) ?? packages.get(packageOf(path))),
  });

  const subjects = (canLookUp ? tests : []).map(({ check, tip }): Subject => {
    const matches = matchPaths(check.paths);
    const isCovered = ({ path }: Change) => matches(path) || isDependencyFile(path);
    // Counts for each file show what a build file leaves out. Without them, the whole file has to go back.
    const countsFiles = tip?.report?.every(({ grain }) => grain === 'file');
    const settings = change.settings.filter((setting) => isCovered(setting) && !(setting.isOpaque && countsFiles));
    const edits = change.edits.filter(isCovered);
    return { repo, range, config, check, change, tip, key: store.key(check.name), edits, settings };
  });
  return { change, subjects, hasUnrunCheck: results.some(({ tip }) => !tip) };
}

const needsReplay = ({ edits, settings }: Pick<Subject, 'edits' | 'settings'>) => edits.length + settings.length > 0;

/** The runs that the check needs, as far as is known. There are none unless the tip has passed. */
function jobsOf(subject: Subject): Job[] {
  const { repo, tip, change } = subject;
  if (tip?.exit !== 0) return [];
  const replay = needsReplay(subject) ? [replayJob(subject)] : [];
  const mayHaveLost = tip.report
    ? totalsOf(tip.report).skipped > 0 || !change.isOnlySource
    : change.settings.length > 0;
  const needsControl = !tip.report && replay.some((job) => storedRun(repo, job)?.state === 'failed');
  const needsBase = (mayHaveLost || needsControl) && subject.range.base !== emptyTree(repo) && !storedReport(subject);
  return needsBase ? [...replay, baseJob(subject)] : replay;
}

function nextJob(subject: Subject, tried: ReadonlySet<string>): Job | undefined {
  return jobsOf(subject).find((job) => {
    const stored = storedRun(subject.repo, job);
    return !tried.has(job.key) && (!stored || stored.shouldRetry);
  });
}

function isWaiting(subject: Subject): boolean {
  if (!subject.tip) return needsReplay(subject);
  return jobsOf(subject).some((job) => !storedRun(subject.repo, job));
}

function judgeSubject(subject: Subject): TestProblem[] {
  const { repo, check, change, tip } = subject;
  if (tip?.exit !== 0) return [];
  const report = storedReport(subject);
  const base: Run | undefined = report ? { state: 'passed', report } : storedRun(repo, baseJob(subject));
  const losses = findLosses(base?.report ?? [], tip.report ?? [], change, readsBase(check));
  const run = needsReplay(subject) ? storedRun(repo, replayJob(subject)) : undefined;
  const lost = new Set(losses.map(({ part }) => part));
  const replayed = run ? judgeReplay({ ...subject, check: check.name, run, tip: tip.report, base, lost }) : [];
  return [...lossProblems(check.name, losses, change), ...replayed];
}

/** The edited tests about which no run can say anything. */
function beyondReach(change: TestChange, subjects: readonly Subject[]): TestProblem[] {
  const files = new Map(change.reading.files.map((file) => [file.path, file]));
  const restored = new Set(change.testFiles.map(({ path }) => path));
  const checks = subjects.map(({ edits, tip }) => ({
    covered: new Set(edits),
    report: tip?.report,
    findFile: fileFinder(countsBy('file', tip?.report).keys()),
  }));
  const whyNot = (edit: Restorable) => {
    const { path, kind } = edit;
    const file = files.get(path);
    const covering = checks.filter(({ covered }) => covered.has(edit));
    if (kind === 'add' || (testRoleOf(path) !== 'snapshot' && (!file || file.form === 'helper'))) return undefined;
    if (covering.length === 0)
      return `no test check covers it. In ${CONFIG_PATH}, give the check that runs it "role": "test"`;
    if (!restored.has(path)) return 'its tests were edited as their source file moved. Move it in a change of its own';
    if (file?.after.unreadable && file.before.tests.length > 0 && covering.every(({ report }) => !report))
      return `it is ${file.after.unreadable}, and no check gives a test report`;
    const leavesItOut = ({ report, findFile }: (typeof checks)[number]) =>
      report?.every(({ grain }) => grain === 'file') && !findFile(path);
    const isTest = kind === 'modify' && hasTestName(path) && Boolean(file?.after.tests.length);
    return isTest && covering.every(leavesItOut) ? `no test check runs it. Add one to ${CONFIG_PATH}` : undefined;
  };
  const about = problemMaker(change);
  const reasons = change.edits.map((edit) => ({ edit, why: whyNot(edit) }));
  return reasons.filter(({ why }) => why).map(({ edit, why = '' }) => about.unchecked(edit, why));
}

const storedReports = new WeakMap<Subject, TestReport | undefined>();

/** The base's stored report, or that of an earlier commit with the same tests if the tip has lost nothing against it. */
function storedReport(subject: Subject): TestReport | undefined {
  if (!storedReports.has(subject)) storedReports.set(subject, findStoredReport(subject));
  return storedReports.get(subject);
}

function findStoredReport({ repo, range, config, check, change, tip }: Subject): TestReport | undefined {
  const reportOn = (tree: string) =>
    openStore(repo, { ...config, tree, base: realBase(range) }).read(check.name)?.report;
  const own = reportOn(range.base);
  if (own || !tip?.report || (change.isOnlySource && totalsOf(tip.report).skipped === 0)) return own;

  const earlier = tryGit(repo, ['rev-list', '--first-parent', '--skip=1', `-${EARLIER_COMMITS}`, range.base, '--']);
  const reported = countsBy('file', tip.report);
  // Rust keeps its tests in the source.
  const leavesTestsAlone = ({ path }: Change) =>
    isRecordPath(path) || (isSourceOrProse(path) && !reported.has(path) && !path.endsWith('.rs'));
  for (const commit of earlier?.split('\n').filter(Boolean) ?? []) {
    if (!diffTrees(repo, commit, range.base).every(leavesTestsAlone)) break;
    const report = reportOn(commit);
    if (report) return findLosses(report, tip.report, change, readsBase(check)).length === 0 ? report : undefined;
  }
  return undefined;
}

/** The copy gets the ignored files, such as `.env`, since these runs prove nothing about a commit. */
function runOn({ repo, range, config, check }: Subject, tree: string, onlyFiles?: string[]) {
  const request = { ...config, tree, base: realBase(range), onlyFiles, withIgnoredFiles: true, quiet: true };
  return runControl(repo, request, check.name);
}

function baseJob(subject: Subject): Job {
  const { repo, range, config, check, change } = subject;
  const key = openStore(repo, { ...config, tree: range.base, base: realBase(range) }).key(check.name);
  const start = async () => {
    const result = await runOn(subject, git(repo, ['rev-parse', `${range.base}^{tree}`]));
    const dependencies = change.changes.filter(({ path }) => isDependencyFile(path));
    const lacksPackages = result.state === 'unproven' && result.reason.kind === 'copy' && !result.report;
    if (!lacksPackages || dependencies.length === 0) return result;
    // Only the tip's packages are installed, so the base gets the tip's manifests, less their test settings.
    const settings = change.settings.filter(({ restored }) => restored).map((setting) => undo(repo, setting));
    return runOn(subject, await treeWith(repo, range.base, [...dependencies, ...settings]));
  };
  return { key: sha256(`base ${key}`), title: `Running ${check.name} on the base, to count its tests`, start };
}

/** The tip's key leaves records out, so committing an approval does not cost another run. */
function replayJob(subject: Subject): Job {
  const { repo, range, check, change, edits, settings } = subject;
  const restored = [...change.testFiles, ...settings];
  const key = sha256(JSON.stringify([subject.key, range.base, restored.map(({ path }) => path)]));
  const causes = listSome(
    [...edits, ...settings].map(({ path }) => path),
    3,
  );
  const start = async () => {
    const tree = await treeWith(
      repo,
      range.tree,
      restored.map((each) => undo(repo, each)),
    );
    return runOn(subject, tree, affectedFiles(subject));
  };
  return { key, title: `Running ${check.name} with the base's tests, because of the change to ${causes}`, start };
}

/** Undefined where any test may depend on the edits. */
function affectedFiles({ repo, range, change, tip, edits, settings }: Subject): string[] | undefined {
  const reported = countsBy('file', tip?.report);
  const files = new Map(change.reading.files.map((file) => [file.path, file]));
  const isIsolating = tip?.report?.every(({ runner }) => ISOLATING_RUNNERS.includes(runner));
  const isSelfContained = ({ path, kind }: Change) => {
    const file = files.get(path);
    if (kind !== 'modify' || !file || !reported.has(path)) return false;
    return isIsolating || (!isUnread(file) && onlyEditsTests(file) && !reachesOtherTests(file));
  };
  if (settings.length > 0 || !edits.every(isSelfContained)) return undefined;

  // One test file can import another, as for a base class.
  const input = edits.map(({ path }) => `${posix.parse(path).name}\n`).join('');
  const found = tryGit(repo, ['grep', '-lzF', '-f', '-', range.base, '--'], { input }) ?? '';
  const mentions = found.split('\0').map((line) => line.slice(range.base.length + 1));
  return [...new Set([...edits.map(({ path }) => path), ...mentions.filter((path) => reported.has(path))])];
}
