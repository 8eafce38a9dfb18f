// Decides which runs a check needs, and makes them: the replay, the base, and for Go the tip with its tests named.
import { posix } from 'node:path';
import { readsBase } from '../checks/base.ts';
import { runControl } from '../checks/control.ts';
import { treeWith } from '../checks/mixed-tree.ts';
import { openStore, type StoredResult } from '../checks/store.ts';
import { isRecordPath } from '../config/paths.ts';
import { isDependencyFile } from '../gates/affected.ts';
import { type Change, diffTrees } from '../git/diff.ts';
import { emptyTree } from '../git/objects.ts';
import { git, tryGit } from '../git/run.ts';
import { memoize } from '../lib/grouping.ts';
import { sha256 } from '../lib/hash.ts';
import { isSourceOrProse } from '../lib/test-paths.ts';
import { listSome } from '../lib/text.ts';
import { totalsOf } from '../reports/report.ts';
import { steeringVariables } from '../reports/watch.ts';
import { isolatesFiles, type Restorable, undo } from './change.ts';
import { countsBy, findLosses, pathsOf } from './compare.ts';
import { decidesWhatGoRuns } from './go.ts';
import { onlyEditsTests, reachesOtherTests } from './read/additions.ts';
import { isUnread } from './read/files.ts';
import { type Job, makeJob, type Run } from './run-store.ts';
import { coverageOf, needsReplay, type Subject } from './subjects.ts';

/** How far before the base to look for a stored report. */
const EARLIER_COMMITS = 10;

/** The runs that the check needs, as far as is known: whether the base is needed as a control shows after the replay. */
export function jobsOf(subject: Subject): Job[] {
  const { repo, range, tip } = subject;
  if (tip?.exit) return [];
  const replay = needsReplay(subject) ? [replayJob(subject)] : [];
  const needsControl = !tip?.report && replay.some((job) => job.stored()?.state === 'failed');
  const needsBase = needsControl || (mayHaveLostTests(subject) && !storedBase(subject));
  const base = needsBase && range.base !== emptyTree(repo) ? [baseJob(subject)] : [];
  const hasOldNames = needsGoNames(subject) && replayJob(subject).stored()?.state === 'passed';
  const standIn = standInFor(subject);
  return [...replay, ...base, ...(standIn ? [replayJob(standIn)] : []), ...(hasOldNames ? [namingJob(subject)] : [])];
}

/** A base that fails may stop before its tests. A replay with all of its settings then shows what they ran. */
export function standInFor(subject: Subject): Subject | undefined {
  if (!subject.tip?.report || !mayHaveLostTests(subject)) return undefined;
  const stored = storedBase(subject);
  const state = stored ? undefined : baseJob(subject).stored()?.state;
  const hasFailed = Boolean(stored?.exit) || state === 'failed' || state === 'unproven';
  return hasFailed && needsReplay(withAllSettings(subject)) ? withAllSettings(subject) : undefined;
}

const withAllSettings = memoize((subject: Subject): Subject => {
  const settings = subject.change.settings.filter(coverageOf(subject.check));
  return settings.length === subject.settings.length ? subject : { ...subject, settings };
});

/** Go names passing tests only with `-v`. Without names, a setting or an edit could leave some out unseen. */
export function needsGoNames({ tip, check, change, edits, settings }: Subject): boolean {
  const lacksNames = tip?.report?.some(({ runner, names }) => runner === 'go' && !names);
  if (!lacksNames || readsBase(check)) return false;
  return settings.length > 0 || edits.some((edit) => decidesWhatGoRuns(edit, change.reading));
}

export function mayHaveLostTests({ tip, role, change, settings }: Subject): boolean {
  if (tip?.report) return totalsOf(tip.report).skipped > 0 || !change.isOnlySource;
  // Any check may have given a report before its script was edited.
  if (role === 'test') return settings.length > 0 || change.settings.some(({ mayBeSource }) => mayBeSource);
  return tip !== undefined && change.settings.some(({ isScript, mayBeSource }) => isScript && !mayBeSource);
}

export async function runJobs(subject: Subject, tried: Job[], quiet?: boolean): Promise<void> {
  for (let job = nextJob(subject, tried); job; job = nextJob(subject, tried)) {
    tried.push(job);
    await job.run(quiet);
  }
}

export function nextJob(subject: Subject, tried: readonly Job[] = []): Job | undefined {
  const isDue = (run: Run | undefined) => !run || run.shouldRetry;
  return jobsOf(subject).find((job) => !tried.includes(job) && isDue(job.stored()));
}

// Each look-up below costs calls to git, so it is made once for each subject.

/** The base's stored result, or that of an earlier commit with the same tests if the tip has lost nothing against it. */
export const storedBase = memoize((subject: Subject): StoredResult | undefined => {
  const { repo, range, config, check, change, tip } = subject;
  const steering = Object.keys(steeringVariables(process.env));
  const read = (tree: string, unset?: string[]) => openStore(repo, { ...config, tree, unset }).read(check.name);
  // A variable that picks tests would leave them out on both sides.
  const resultOn = (tree: string) => {
    const unsteered = steering.length > 0 ? read(tree, steering) : undefined;
    return unsteered?.exit === 0 ? unsteered : read(tree);
  };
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

/** Like the tip's run, it lacks the ignored files. A test may skip itself without `.env`. */
function runOn(subject: Subject, tree: string, onlyFiles?: string[]) {
  const { repo, config, check } = subject;
  // The user's own runs stay quiet: `-v` buries a failure, and tests can see it.
  const run = needsGoNames(subject) ? `export GOFLAGS="$(go env GOFLAGS) -v"\n${check.run}` : check.run;
  const checks = { ...config.checks, [check.name]: { ...check, run } };
  const request = { ...config, checks, tree, onlyFiles, isComparison: true, quiet: true };
  return runControl(repo, request, check.name);
}

export const baseJob = memoize((subject: Subject): Job => {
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

export const replayJob = memoize((subject: Subject): Job => {
  const { repo, range, check, change, edits, settings } = subject;
  const restored = [...change.testFiles, ...settings];
  const moved = change.movedModules();
  const paths = [...restored, ...moved].map(({ path }) => path);
  const key = sha256(JSON.stringify([keyOf(subject, range.tree), range.base, paths]));
  const causes = listSome([...pathsOf([...edits, ...settings])], 3);
  const start = async () => {
    const undone = restored.map((each) => undo(repo, each));
    return runOn(subject, await treeWith(repo, range.tree, [...undone, ...moved]), affectedFiles(subject));
  };
  return makeJob(repo, key, `Running ${check.name} with the base's tests, because of the change to ${causes}`, start);
});

export const namingJob = memoize((subject: Subject): Job => {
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
