// Finds the tests that are in the tree, and that no check runs.
import { posix } from 'node:path';
import { readsBase } from '../checks/base.ts';
import { CONFIG_PATH, MANIFESTS } from '../config/paths.ts';
import type { Finding } from '../findings/finding.ts';
import type { Change } from '../git/diff.ts';
import { listTree } from '../git/objects.ts';
import { groupBy } from '../lib/grouping.ts';
import { hasTestName, isCollectedTest, isTestContent, testRoleOf } from '../lib/test-paths.ts';
import { listSome } from '../lib/text.ts';
import type { TestProblem } from './acceptance.ts';
import { canGoBack, type Restorable, type TestChange } from './change.ts';
import { countsFiles, finderIn, type Loss } from './compare.ts';
import { hasRun } from './disabled.ts';
import { isUnread } from './read/files.ts';
import { fullName } from './read/inventory.ts';
import { problemMaker } from './replay.ts';
import type { Run } from './run-store.ts';
import { coverageOf, type Subject } from './subjects.ts';

/** An agent's word that its new tests pass is worth nothing if the runner does not collect them. */
export function newTestsThatNeverRan({ reading }: TestChange, subjects: readonly Subject[]): Finding[] {
  const reports = subjects
    .filter(({ role }) => role === 'test')
    .map(({ tip }) => (tip?.exit ? undefined : tip?.report));
  if (reports.length === 0 || !reports.every(countsFiles)) return [];
  const findFile = finderIn(reports.flatMap((report) => report ?? []));
  const added = reading.files.filter(
    ({ kind, path, after }) => kind === 'add' && hasTestName(path) && after.tests.length > 0,
  );
  const unrun = added.filter(({ path }) => isCollectedTest(path) && !findFile(path));
  const fix = `Move it to where the runner looks, or add a check for it to ${CONFIG_PATH}`;
  return unrun.map(({ path }) => ({
    code: 'evidence/uncovered',
    severity: 'warn',
    path,
    message: 'no check ran this new test file',
    fix,
  }));
}

/** A new test may be skipped, as for work to come, but whoever reads the push must not take it for a pass. */
export function newTestsThatAreSkipped({ reading }: TestChange): Finding[] {
  const skipped = reading.added.filter((test) => !hasRun(test));
  return [...groupBy(skipped, ({ path }) => path)].map(([path, tests]) => ({
    code: 'evidence/uncovered',
    severity: 'warn',
    path,
    message: `new, and skipped: ${listSome(tests.map(({ scope }) => `"${fullName(scope)}"`))}`,
    fix: 'Make it pass and take the marker out, or say in the pull request why it is skipped',
  }));
}

/** The base may have run with the tip's manifests, and so without a package that has lost its own. */
export function orphanedTests({ repo, range, change, tip, role, check }: Subject, label: string): TestProblem[] {
  if (role !== 'test' || !countsFiles(tip?.report)) return [];
  const isLost = (each: Change) =>
    each.kind === 'delete' && MANIFESTS.has(posix.basename(each.path)) && !isTestContent(each.path);
  const findFile = finderIn(tip?.report);
  return change.changes
    .filter(isLost)
    .filter(coverageOf(check))
    .flatMap((manifest) => {
      const folder = posix.dirname(manifest.path);
      const stayed = folder === '.' ? [] : listTree(repo, range.tree, [folder]).map(({ path }) => path);
      const moved = change.moves.filter(([from]) => from.startsWith(`${folder}/`)).map(([, to]) => to);
      const tests = [...stayed, ...moved].filter((path) => hasTestName(path) && isCollectedTest(path));
      if (tests.length === 0 || tests.some(findFile)) return [];
      const why = `${label} runs none of ${listSome(tests)}`;
      return [problemMaker(change).unchecked(manifest, why, undefined, 'leaves tests out')];
    });
}

/** The test scripts that are still there, and that changed settings no longer start. No report counts them. */
export function lostScripts({ repo, range, check, change, tip }: Subject, base?: Run): Loss[] {
  if (!tip?.scripts || change.settings.length === 0 || readsBase(check)) return [];
  const isReported = finderIn(tip.report);
  const gone = base?.scripts?.filter((path) => !tip.scripts?.includes(path) && !isReported(path)) ?? [];
  const left = gone.length > 0 ? listTree(repo, range.tree, gone) : [];
  return left.map(({ path }) => ({ part: path, before: 1, after: 0 }));
}

/** The edited tests about which no run can say anything. */
export function beyondReach(change: TestChange, subjects: readonly Subject[]): TestProblem[] {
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
