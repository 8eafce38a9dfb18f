// The test guard's runs: makes those that are due, and turns their outcomes into findings.
import { readsBase } from '../checks/base.ts';
import type { EvidenceOptions } from '../checks/gate.ts';
import type { RunConfig } from '../checks/mixed-tree.ts';
import { runBranchJob } from '../checks/runs/branch-job.ts';
import { CONFIG_PATH } from '../config/paths.ts';
import type { Finding } from '../findings/finding.ts';
import { listTree, readBlobs } from '../git/objects.ts';
import type { Repo } from '../git/repo.ts';
import { git } from '../git/run.ts';
import { groupBy } from '../lib/grouping.ts';
import { recordPath } from '../records/record.ts';
import { acceptsTestsIn, judgeTestProblems, type TestProblem } from './acceptance.ts';
import { type GuardedBranch, type Restorable, readTestChange, type TestChange } from './change.ts';
import { findLosses, lossByName, lossProblems, pathsOf } from './compare.ts';
import {
  baseJob,
  jobsOf,
  mayHaveLostTests,
  namingJob,
  needsGoNames,
  nextJob,
  replayJob,
  runJobs,
  standInFor,
  storedBase,
} from './jobs.ts';
import { blobsOf, textReader } from './read/files.ts';
import { excerptOf, judgeReplay, problemMaker } from './replay.ts';
import type { Run } from './run-store.ts';
import { coverageOf, findSubjects, needsReplay, type Subject } from './subjects.ts';
import { beyondReach, lostScripts, newTestsThatAreSkipped, newTestsThatNeverRan, orphanedTests } from './unrun.ts';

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

export async function judgeTestRuns(repo: Repo, state: GuardedBranch, options: TestRunOptions): Promise<Finding[]> {
  const { source, isBlocked, quiet, startsRuns, isRunner } = options;
  if (state.policy.tests.guard === 'off' || state.changes.length === 0) return [];
  if (source === 'trailers') {
    // Looking up a result can run a check's `inputs`, which the server must not do.
    return needsReplay(readTestChange(repo, state, [], [])) ? [notYet('tests do not run here')] : [];
  }

  const { change, subjects } = findSubjects(repo, state, options.config);
  const problems: TestProblem[] = [];
  const waiting = new Set<string>();
  // A pass has no stored result if the check's inputs differ each time.
  const mayRun = (subject: Subject) => source === 'run' && (subject.tip || !isBlocked);
  const isShared = !isRunner && subjects.some((subject) => subject.tip && mayRun(subject) && nextJob(subject));
  if (isShared) await runBranchJob(repo, 'guard', state, options);
  for (const subject of subjects) {
    const made = isShared ? jobsOf(subject).filter((job) => job.stored()) : [];
    if (mayRun(subject)) await runJobs(subject, made, quiet);
    const isWaiting = jobsOf(subject).some((job) => !job.stored());
    if (!isWaiting) problems.push(...judgeSubject(subject));
    else if (!isBlocked) waiting.add(subject.check.name);
  }
  const mayTurnOutATest = ({ role, tip, check }: Subject) =>
    role === 'other' && !tip && check.inputs.length === 0 && change.edits.some(coverageOf(check));
  if (!subjects.some(mayTurnOutATest)) problems.push(...beyondReach(change, subjects));
  const mayRunMore = (subject: Subject) => (!subject.tip && !change.isOnlySource) || nextJob(subject);
  if (startsRuns && subjects.some(mayRunMore)) await runBranchJob(repo, 'approval', state, options);

  const distinct = groupBy(problems, ({ path, content }) => `${path}\0${content}`);
  const firsts = [...distinct.values()].map(([first]) => first as TestProblem);
  const notes = [...waiting].map((name) => ({ ...notYet(`${name} has not run with them yet`), fix: RUN_NOW }));
  const findings = judgeTestProblems(withExcerpts(repo, firsts, change), state);
  return [
    ...findings.map((finding) => withLaterEdit(repo, state, finding)),
    ...notes,
    ...newTestsThatNeverRan(change, subjects),
    ...newTestsThatAreSkipped(change),
  ];
}

/** An acceptance lapses with an edit anywhere in the file, which the excerpt of the failing test does not show. */
function withLaterEdit(repo: Repo, { range, approvals, changes }: GuardedBranch, finding: Finding): Finding {
  const change = changes.find(({ path }) => path === finding.path);
  if (!finding.test || !change || !range.tip) return finding;
  const record = approvals.findLast((each) => acceptsTestsIn(each, change.path));
  if (!record) return finding;
  const commit = git(repo, ['rev-list', '--max-count=1', range.tip, '--', recordPath(record.id)]);
  const [accepted] = commit ? listTree(repo, commit, [change.path]) : [];
  if (!accepted || accepted.id === change.newId) return finding;

  const textOf = textReader(readBlobs(repo, [accepted.id, ...blobsOf([change])]));
  const edit = excerptOf(textOf(accepted.id), textOf(change.newId)) || '(only the order or spacing of lines)';
  const earlier = finding.detail ? `\nCompared with the base:\n${finding.detail}` : '';
  return {
    ...finding,
    message: `the file changed since it was accepted; ${finding.message}`,
    detail: `Since it was accepted:\n${edit}${earlier}`,
  };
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

function judgeSubject(subject: Subject): TestProblem[] {
  const { check, change, tip } = subject;
  if (tip?.exit || !(tip?.report || needsReplay(subject) || mayHaveLostTests(subject))) return [];
  const { report, scripts } = storedBase(subject) ?? {};
  const base: Run | undefined = report ? { state: 'passed', report, scripts } : baseJob(subject).stored();
  const lossesSince = (old?: Run) => findLosses(old?.report ?? [], tip?.report ?? [], change, readsBase(check));
  const standIn = standInFor(subject);
  const standInRun = standIn && replayJob(standIn).stored();
  const sinceBase = tip ? lossesSince(base) : [];
  const losses = [...(sinceBase.length > 0 ? sinceBase : lossesSince(standInRun)), ...lostScripts(subject, base)];
  const run = needsReplay(subject) ? replayJob(subject).stored() : undefined;
  const label = `the check ${check.name}`;
  const lost = new Set(losses.map(({ part }) => part));
  const replayed = run ? judgeReplay({ ...subject, check: label, run, tip: tip?.report, base, lost }) : [];
  const about = problemMaker(change);
  const hasNoReport = !base?.report && !standInRun?.report && standInRun?.state !== 'passed';
  const unjudged = hasNoReport ? (standIn?.settings.filter((each) => !subject.settings.includes(each)) ?? []) : [];
  const why = `${label} gives no test report on the base, nor with the base's settings`;
  const problems = [
    ...lossProblems(label, losses, change, about.causeOf),
    ...replayed,
    ...unjudged.map((each) => about.unchecked(each, why, standInRun?.tail, 'leaves tests out')),
  ];
  if (problems.length > 0) return problems;
  return [...(run ? judgeCoarseReport(subject, label, run) : []), ...orphanedTests(subject, label)];
}

/** A replay that fails nothing says nothing about passing tests that the change leaves out. That takes counts or names. */
function judgeCoarseReport(subject: Subject, label: string, replay: Run): TestProblem[] {
  const { change, tip, edits, settings } = subject;
  const cannotTell = (suspects: Restorable[], why: string) =>
    suspects.map((each) => problemMaker(change).unchecked(each, why, undefined, 'leaves tests out'));
  if (!tip?.report && !replay.report) {
    const moved = new Set(change.moves.map(([from]) => from));
    const movedFiles = edits.filter(({ path, kind }) => kind === 'delete' && moved.has(path));
    const why = `${label} gives no test report. In ${CONFIG_PATH}, set its "report" to JUnit XML files`;
    return cannotTell([...settings, ...movedFiles], why);
  }
  if (!needsGoNames(subject)) return [];

  const goRuns = (run?: Run) => run?.report?.filter(({ runner }) => runner === 'go') ?? [];
  const loss = lossByName(goRuns(replay), goRuns(namingJob(subject).stored()), change);
  if (!loss) return cannotTell([...settings, ...edits], `${label} does not name its tests. Give go test the option -v`);
  return loss.after < loss.before ? lossProblems(label, [loss], change, problemMaker(change).causeOf) : [];
}
