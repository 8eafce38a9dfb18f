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
import { type Role, roleOf } from '../checks/roles.ts';
import { runBranchJob } from '../checks/runs/branch-job.ts';
import { openStore, type StoredResult } from '../checks/store.ts';
import { CONFIG_PATH, isRecordPath } from '../config/paths.ts';
import type { Finding } from '../findings/finding.ts';
import { isDependencyFile, matchPaths } from '../gates/affected.ts';
import { waivedChecks, waivedEvidence } from '../gates/waivers.ts';
import { type Change, diffTrees } from '../git/diff.ts';
import { emptyTree, readBlobs } from '../git/objects.ts';
import type { Repo } from '../git/repo.ts';
import { git, tryGit } from '../git/run.ts';
import { groupBy, memoize } from '../lib/grouping.ts';
import { sha256 } from '../lib/hash.ts';
import { hasTestName, isSourceOrProse, testRoleOf } from '../lib/test-paths.ts';
import { listSome } from '../lib/text.ts';
import { totalsOf } from '../reports/report.ts';
import { judgeTestProblems, type TestProblem } from './acceptance.ts';
import { canGoBack, isolatesFiles, type Restorable, readTestChange, type TestChange, undo } from './change.ts';
import { countsBy, countsFiles, finderIn, findLosses, lossByName, lossProblems, pathsOf } from './compare.ts';
import { affectsTheRun, onlyEditsTests, reachesOtherTests } from './read/additions.ts';
import { blobsOf, isUnread, textReader } from './read/files.ts';
import { excerptOf, judgeReplay, problemMaker } from './replay.ts';
import { type Job, makeJob, type Run } from './run-store.ts';
import type { Setting } from './settings.ts';

export interface TestRunOptions {
  config: RunConfig;
  /** Only `run` runs anything. `stored` reports the outcomes of earlier runs in this clone. */
  source: EvidenceOptions['source'];
  /** Whether another gate blocks already, so that a run which is still to come is not worth a note. */
  isBlocked?: boolean;
  quiet?: boolean;
  /** With `stored`: start in the background what `run` would wait for. */
  startsRuns?: boolean;
  /** This process owns the runs, so it makes them itself. */
  isRunner?: boolean;
}

/** One test check, and what the change means for it. */
interface Subject extends Pick<BranchState, 'range'> {
  repo: Repo;
  config: RunConfig & { base?: string };
  check: NamedCheck;
  change: TestChange;
  role: Role;
  tip: StoredResult | undefined;
  edits: Restorable[];
  settings: Setting[];
}

/** How far before the base to look for a stored report. */
const EARLIER_COMMITS = 10;

export async function judgeTestRuns(repo: Repo, state: BranchState, options: TestRunOptions): Promise<Finding[]> {
  const { source, isBlocked, quiet, startsRuns, isRunner } = options;
  if (state.policy.tests.guard === 'off' || state.changes.length === 0) return [];
  if (source === 'trailers') {
    // Looking up a result can run a check's `inputs`, which the server must not do.
    return needsReplay(readTestChange(repo, state, [], [])) ? [notYet('tests do not run here')] : [];
  }

  const { change, subjects } = findSubjects(repo, state, options);
  const problems: TestProblem[] = [];
  const notes: Finding[] = [];
  // A pass has no stored result if the check's inputs differ each time.
  const mayRun = (subject: Subject) => source === 'run' && (subject.tip || !isBlocked);
  const isShared = !isRunner && subjects.some((subject) => subject.tip && mayRun(subject) && nextJob(subject));
  if (isShared) await runBranchJob(repo, 'guard', state, options);
  for (const subject of subjects) {
    const made = isShared ? jobsOf(subject).filter((job) => job.stored()) : [];
    if (mayRun(subject)) await runJobs(subject, made, quiet);
    const isWaiting = jobsOf(subject).some((job) => !job.stored());
    if (!isWaiting) problems.push(...judgeSubject(subject));
    else if (!isBlocked) notes.push({ ...notYet(`${subject.check.name} has not run with them yet`), fix: RUN_NOW });
  }
  const mayTurnOutATest = ({ role, tip, check }: Subject) =>
    role === 'other' && !tip && check.inputs.length === 0 && change.edits.some(coverageOf(check));
  if (!subjects.some(mayTurnOutATest)) problems.push(...beyondReach(change, subjects));
  const mayRunMore = (subject: Subject) => (!subject.tip && !change.isOnlySource) || nextJob(subject);
  if (startsRuns && subjects.some(mayRunMore)) await runBranchJob(repo, 'approval', state, options);

  const distinct = groupBy(problems, ({ path, content }) => `${path}\0${content}`);
  const firsts = [...distinct.values()].map(([first]) => first as TestProblem);
  return [...judgeTestProblems(withExcerpts(repo, firsts, change), state), ...notes];
}

/** Where no single test is to blame, the person sees the start of the file's change. */
function withExcerpts(repo: Repo, problems: readonly TestProblem[], { changes }: TestChange): TestProblem[] {
  const paths = pathsOf(problems.filter(({ excerpt }) => !excerpt));
  const shown = changes.filter(({ path, kind }) => paths.has(path) && kind !== 'delete');
  const textOf = textReader(readBlobs(repo, blobsOf(shown)));
  const excerpts = new Map(shown.map(({ path, oldId, newId }) => [path, excerptOf(textOf(oldId), textOf(newId))]));
  return problems.map((problem) => ({ ...problem, excerpt: problem.excerpt || excerpts.get(problem.path) }));
}

const RUN_NOW = 'The push runs it. To run it on the committed work now: git gates verify';

function notYet(why: string): Finding {
  const message = `the base's tests were not checked on this code: ${why}`;
  return { code: 'tests/unchecked', severity: 'note', message };
}

function findSubjects(repo: Repo, state: BranchState, options: TestRunOptions) {
  const { range, waivers } = state;
  const config = { ...options.config, base: realBase(range) };
  const store = openStore(repo, { ...config, tree: range.tree });
  const isWaived = (name: string) => waivedEvidence(waivers) !== undefined || waivedChecks(waivers).has(name);
  const checks = namedChecks(config.checks).filter((check) => roleOf(check.name, check) !== 'build');
  const results = checks.map((check) => {
    const tip = store.read(check.name);
    return { check, tip, role: roleOf(check.name, check, tip?.report) };
  });
  const tests = results.filter(({ role }) => role === 'test');
  // With no test check left, one of the others may have been one.
  const commands = (tests.length > 0 ? tests : results).map(({ check }) => check.run);
  const report = results.flatMap(({ tip }) => tip?.report ?? []);
  const change = readTestChange(repo, state, commands, report);

  const subjects = results.map(({ check, tip, role }): Subject => {
    const isCovered = role === 'test' ? coverageOf(check) : () => false;
    // Counts for each file show what a build file leaves out. Without them, the whole file has to go back.
    const goesBack = ({ isOpaque, mayBeSource }: Setting) => !mayBeSource && !(isOpaque && countsFiles(tip?.report));
    const settings = change.settings.filter(isCovered).filter(goesBack);
    const edits = change.edits.filter(isCovered);
    if (isWaived(check.name)) tip ??= NO_PASS;
    return { repo, range, config, check, role, change, tip, edits, settings };
  });
  return { change, subjects };
}

/** Nobody claims that a waived check passes, so there is nothing to guard. */
const NO_PASS: StoredResult = { exit: 1, ms: 0 };

function coverageOf({ paths }: NamedCheck): (change: Change) => boolean {
  const matches = matchPaths(paths);
  return ({ path }) => matches(path) || isDependencyFile(path);
}

const needsReplay = ({ edits, settings }: Pick<Subject, 'edits' | 'settings'>) => edits.length + settings.length > 0;

/** The runs that the check needs, as far as is known: whether the base is needed as a control shows after the replay. */
function jobsOf(subject: Subject): Job[] {
  const { repo, range, tip } = subject;
  if (tip?.exit) return [];
  const replay = needsReplay(subject) ? [replayJob(subject)] : [];
  const needsControl = !tip?.report && replay.some((job) => job.stored()?.state === 'failed');
  const needsBase = needsControl || (mayHaveLostTests(subject) && !storedBase(subject));
  const base = needsBase && range.base !== emptyTree(repo) ? [baseJob(subject)] : [];
  const hasOldNames = needsGoNames(subject) && replayJob(subject).stored()?.state === 'passed';
  return [...replay, ...base, ...(hasOldNames ? [namingJob(subject)] : [])];
}

/** Go names passing tests only with `-v`. Without names, a setting or a `TestMain` could leave some out unseen. */
function needsGoNames({ tip, check, edits, settings }: Subject): boolean {
  const lacksNames = tip?.report?.some(({ runner, names }) => runner === 'go' && !names);
  if (!lacksNames || readsBase(check)) return false;
  return settings.length > 0 || edits.some(({ path, file }) => path.endsWith('.go') && file && affectsTheRun(file));
}

function mayHaveLostTests({ tip, role, change, settings }: Subject): boolean {
  if (tip?.report) return totalsOf(tip.report).skipped > 0 || !change.isOnlySource;
  // Any check may have given a report before its script was edited.
  if (role === 'test') return settings.length > 0 || change.settings.some(({ mayBeSource }) => mayBeSource);
  return tip !== undefined && change.settings.some(({ isScript, mayBeSource }) => isScript && !mayBeSource);
}

async function runJobs(subject: Subject, tried: Job[], quiet?: boolean): Promise<void> {
  for (let job = nextJob(subject, tried); job; job = nextJob(subject, tried)) {
    tried.push(job);
    await job.run(quiet);
  }
}

function nextJob(subject: Subject, tried: readonly Job[] = []): Job | undefined {
  const isDue = (run: Run | undefined) => !run || run.shouldRetry;
  return jobsOf(subject).find((job) => !tried.includes(job) && isDue(job.stored()));
}

function judgeSubject(subject: Subject): TestProblem[] {
  const { check, change, tip } = subject;
  if (tip?.exit || !(tip?.report || needsReplay(subject) || mayHaveLostTests(subject))) return [];
  const report = storedBase(subject)?.report;
  const base: Run | undefined = report ? { state: 'passed', report } : baseJob(subject).stored();
  const losses = tip ? findLosses(base?.report ?? [], tip.report ?? [], change, readsBase(check)) : [];
  const run = needsReplay(subject) ? replayJob(subject).stored() : undefined;
  const label = `the check ${check.name}`;
  const lost = new Set(losses.map(({ part }) => part));
  const replayed = run ? judgeReplay({ ...subject, check: label, run, tip: tip?.report, base, lost }) : [];
  const problems = [...lossProblems(label, losses, change), ...replayed];
  return run && problems.length === 0 ? judgeCoarseReport(subject, label, run) : problems;
}

/** A replay that fails nothing says nothing about passing tests that the change leaves out. That takes counts or names. */
function judgeCoarseReport(subject: Subject, label: string, replay: Run): TestProblem[] {
  const { change, tip, edits, settings } = subject;
  const cannotTell = (suspects: Restorable[], why: string) =>
    suspects.map((each) => problemMaker(change).unchecked(each, why, undefined, 'leaves tests out'));
  if (!tip?.report && !replay.report)
    return cannotTell(
      settings,
      `${label} gives no test report. In ${CONFIG_PATH}, set its "report" to JUnit XML files`,
    );
  if (!needsGoNames(subject)) return [];

  const goRuns = (run?: Run) => run?.report?.filter(({ runner }) => runner === 'go') ?? [];
  const loss = lossByName(goRuns(replay), goRuns(namingJob(subject).stored()), change);
  if (!loss) return cannotTell([...settings, ...edits], `${label} does not name its tests. Give go test the option -v`);
  return loss.after < loss.before ? lossProblems(label, [loss], change) : [];
}

/** The edited tests about which no run can say anything. */
function beyondReach(change: TestChange, subjects: readonly Subject[]): TestProblem[] {
  const checks = subjects.map(({ edits, tip }) => ({
    covered: new Set(edits),
    report: tip?.report,
    findFile: finderIn(tip?.report),
  }));
  const whyNot = (edit: Restorable) => {
    const { path, kind, file } = edit;
    const covering = checks.filter(({ covered }) => covered.has(edit));
    if (kind === 'add' || (testRoleOf(path) !== 'snapshot' && (!file || file.form === 'helper'))) return undefined;
    if (covering.length === 0)
      return `no test check covers it. In ${CONFIG_PATH}, give the check that runs it "role": "test"`;
    if (!canGoBack(edit)) return 'its tests were edited as their source file moved. Move it in a change of its own';
    if (file?.form === 'inline' && isUnread(file))
      return 'its tests cannot be told from its source, as it cannot be parsed';
    if (file?.after.unreadable && file.before.tests.length > 0 && covering.every(({ report }) => !report))
      return `it is ${file.after.unreadable}, and no check gives a test report`;
    const isTest = kind === 'modify' && hasTestName(path) && Boolean(file?.after.tests.length);
    const isLeftOut = covering.every(({ report, findFile }) => countsFiles(report) && !findFile(path));
    return isTest && isLeftOut ? `no test check runs it. Add one to ${CONFIG_PATH}` : undefined;
  };
  const about = problemMaker(change);
  const reasons = change.edits.map((edit) => ({ edit, why: whyNot(edit) }));
  return reasons.filter(({ why }) => why).map(({ edit, why = '' }) => about.unchecked(edit, why));
}

// Each look-up below costs calls to git, so it is made once for each subject.

/** The base's stored result, or that of an earlier commit with the same tests if the tip has lost nothing against it. */
const storedBase = memoize((subject: Subject): StoredResult | undefined => {
  const { repo, range, config, check, change, tip } = subject;
  const resultOn = (tree: string) => openStore(repo, { ...config, tree }).read(check.name);
  const own = resultOn(range.base);
  if (own || !tip?.report || !mayHaveLostTests(subject)) return own;

  const earlier = tryGit(repo, ['rev-list', '--first-parent', '--skip=1', `-${EARLIER_COMMITS}`, range.base, '--']);
  const reported = countsBy('file', tip.report);
  // Rust keeps its tests in the source.
  const leavesTestsAlone = ({ path }: Change) =>
    isRecordPath(path) || (isSourceOrProse(path) && !reported.has(path) && !path.endsWith('.rs'));
  for (const commit of earlier?.split('\n').filter(Boolean) ?? []) {
    if (!diffTrees(repo, commit, range.base).every(leavesTestsAlone)) break;
    const result = resultOn(commit);
    if (!result?.report) continue;
    return findLosses(result.report, tip.report, change, readsBase(check)).length === 0 ? result : undefined;
  }
  return undefined;
});

/** Like a stored result's key, this leaves records out, so that committing an approval costs no run. */
function keyOf({ repo, config, check }: Subject, tree: string): string {
  // With inputs that differ each time, `approve` could never find what a push has run.
  const checks = Object.fromEntries(
    Object.entries(config.checks).map(([name, each]) => [name, { ...each, inputs: [] }]),
  );
  return openStore(repo, { ...config, checks, tree }).key(check.name);
}

/** The copy gets the ignored files, such as `.env`, since these runs prove nothing about a commit. */
function runOn(subject: Subject, tree: string, onlyFiles?: string[]) {
  const { repo, config, check } = subject;
  // The user's own runs stay quiet: `-v` buries a failure, and tests can see it.
  const run = needsGoNames(subject) ? `export GOFLAGS="$(go env GOFLAGS) -v"\n${check.run}` : check.run;
  const checks = { ...config.checks, [check.name]: { ...check, run } };
  const request = { ...config, checks, tree, onlyFiles, withIgnoredFiles: true, quiet: true };
  return runControl(repo, request, check.name);
}

const baseJob = memoize((subject: Subject): Job => {
  const { repo, range, check, change } = subject;
  const key = keyOf(subject, range.base);
  const start = async () => {
    const result = await runOn(subject, git(repo, ['rev-parse', `${range.base}^{tree}`]));
    const dependencies = change.changes.filter(({ path }) => isDependencyFile(path));
    const lacksPackages = result.state === 'unproven' && result.reason.kind === 'copy' && !result.report;
    if (!lacksPackages || dependencies.length === 0) return result;
    // Only the tip's packages are installed, so the base gets the tip's manifests, less their test settings.
    const settings = change.settings.filter(({ restored }) => restored).map((setting) => undo(repo, setting));
    return runOn(subject, await treeWith(repo, range.base, [...dependencies, ...settings]));
  };
  return makeJob(repo, sha256(`base ${key}`), `Running ${check.name} on the base, to compare its tests`, start);
});

const replayJob = memoize((subject: Subject): Job => {
  const { repo, range, check, change, edits, settings } = subject;
  const restored = [...change.testFiles, ...settings];
  const key = sha256(JSON.stringify([keyOf(subject, range.tree), range.base, restored.map(({ path }) => path)]));
  const causes = listSome([...pathsOf([...edits, ...settings])], 3);
  const start = async () => {
    const undone = restored.map((each) => undo(repo, each));
    return runOn(subject, await treeWith(repo, range.tree, undone), affectedFiles(subject));
  };
  return makeJob(repo, key, `Running ${check.name} with the base's tests, because of the change to ${causes}`, start);
});

const namingJob = memoize((subject: Subject): Job => {
  const { repo, range, check } = subject;
  const key = sha256(`names ${keyOf(subject, range.tree)}`);
  return makeJob(repo, key, `Running ${check.name} with -v, to see which tests it runs`, () =>
    runOn(subject, range.tree),
  );
});

/** Undefined where any test may depend on the edits. */
function affectedFiles({ repo, range, tip, edits, settings }: Subject): string[] | undefined {
  const reported = countsBy('file', tip?.report);
  const isIsolating = tip?.report && isolatesFiles(tip.report);
  const isSelfContained = ({ path, kind, file }: Restorable) => {
    if (kind !== 'modify' || !file || !reported.has(path)) return false;
    return isIsolating || (!isUnread(file) && onlyEditsTests(file) && !reachesOtherTests(file));
  };
  if (settings.length > 0 || !edits.every(isSelfContained)) return undefined;

  // One test file can import another, as for a base class.
  const input = edits.map(({ path }) => `${posix.parse(path).name}\n`).join('');
  const found = tryGit(repo, ['grep', '-lzF', '-f', '-', range.base, '--'], { input }) ?? '';
  const mentions = found.split('\0').map((line) => line.slice(range.base.length + 1));
  return [...new Set([...pathsOf(edits), ...mentions.filter((path) => reported.has(path))])];
}
