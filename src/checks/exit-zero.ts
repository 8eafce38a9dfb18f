// Decides whether a run that ended with exit code 0 is a pass.
import { CONFIG_PATH } from '../config/paths.ts';
import { listTree } from '../git/objects.ts';
import type { Repo } from '../git/repo.ts';
import { isCollectedTest } from '../lib/test-paths.ts';
import { count, listSome, printable } from '../lib/text.ts';
import type { TestProgram } from '../reports/programs.ts';
import { type TestReport, totalsOf } from '../reports/report.ts';
import type { Observation } from '../reports/watch.ts';
import { readsBase } from './base.ts';
import type { NamedCheck, RunOptions } from './execute.ts';
import {
  checkScript,
  describeMask,
  fatalMask,
  fatalMaskInPackages,
  idleScript,
  type Mask,
  quote,
  stepsOf,
} from './masking.ts';
import type { NoResultReason } from './result.ts';
import { roleOf } from './roles.ts';
import type { Script } from './scripts.ts';

const CONFIRM = 'then run: git gates check';

/** Undefined for a pass. `root` is the folder in which the check ran. */
export function whyNoPass(
  repo: Repo,
  { tree, onlyFiles }: RunOptions,
  check: NamedCheck,
  root: string,
  { report, hasNestedFailure, programs = [] }: Observation,
): NoResultReason | undefined {
  const role = roleOf(check.name, check, report);
  const passed = programs.filter(({ state }) => state === 'passed').map(({ file }) => file);
  if (!report) return failedProgram(programs) ?? maskInCommand(check, root, passed);
  const problem = hiddenFailure(report) ?? cutShort(report) ?? failedProgram(programs);
  if (problem) return problem;
  const isSubset = readsBase(check) || onlyFiles !== undefined;
  if (totalsOf(report).passed === 0 && role === 'test' && !isSubset && hasTests(repo, tree, report))
    return noTests(check, report);
  return hasNestedFailure ? maskInCommand(check, root, passed) : maskBesideReport(check, root, passed, report);
}

function failedProgram(programs: readonly TestProgram[]): NoResultReason | undefined {
  const program = programs.find(({ state }) => state !== 'passed');
  if (!program) return undefined;
  const file = printable(program.file);
  if (program.state === 'stopped') return stoppedEarly(file);
  return {
    kind: 'masked',
    why: `it exited 0, but ${file} failed`,
    fix: `Fix the failure, and have the command pass on that file's exit code, ${CONFIRM}`,
  };
}

function hiddenFailure(report: TestReport): NoResultReason | undefined {
  const { failed } = totalsOf(report);
  if (failed === 0) return undefined;
  const names = report.flatMap(({ failures }) => failures.map(({ name }) => printable(name)));
  return {
    kind: 'masked',
    why: `it exited 0, but ${count(failed, 'test')} failed${names.length > 0 ? `: ${listSome(names, 3)}` : ''}`,
    fix: `Fix the failure, and have the command pass on the runner's exit code, ${CONFIRM}`,
  };
}

function cutShort(report: TestReport): NoResultReason | undefined {
  const stopped = report.find(({ finished }) => !finished);
  return stopped && stoppedEarly(stopped.runner);
}

function stoppedEarly(program: string): NoResultReason {
  return {
    kind: 'cut-short',
    why: `it exited 0, but ${program} stopped before the end of its tests`,
    fix: `Find what ends the run early, such as an exit call in the code under test, ${CONFIRM}`,
  };
}

/** Only the folders in which a runner ran count: a workspace's other packages may have come from a cache. */
function hasTests(repo: Repo, tree: string, report: TestReport): boolean {
  if (totalsOf(report).skipped > 0) return true;
  const folders = report.map(({ folder }) => folder);
  return listTree(repo, tree, folders.includes('') ? [] : folders).some(({ path }) => isCollectedTest(path));
}

function noTests({ name }: NamedCheck, report: TestReport): NoResultReason {
  const { skipped } = totalsOf(report);
  const runners = [...new Set(report.map(({ runner }) => runner))].join(' and ');
  return {
    kind: 'no-tests',
    why: `${runners} ran no test${skipped > 0 ? `, and skipped ${skipped}` : ''}`,
    fix: `Have the command find and run the tests: see checks.${name}.run in ${CONFIG_PATH}.\nCommit, ${CONFIRM}`,
  };
}

/** One package's report says nothing of another's tests. Totals from the output could be any package's. */
function maskBesideReport(check: NamedCheck, root: string, passed: readonly string[], report: TestReport) {
  const folders = report.map(({ folder }) => folder);
  if (folders.includes('')) return undefined;
  const mask = fatalMaskInPackages(stepsOf(checkScript(root, check.run)), passed, folders);
  return mask && masked(mask);
}

function masked(mask: Mask): NoResultReason {
  const { why, fix } = describeMask(mask);
  return { kind: 'masked', why, fix: `${fix}, ${CONFIRM}` };
}

function maskInCommand(check: NamedCheck, root: string, passed: readonly string[]): NoResultReason | undefined {
  const scripts: Script[] = [];
  const steps = stepsOf(checkScript(root, check.run), scripts);
  const role = roleOf(check.name, check);
  const mask = fatalMask(steps, role, passed) ?? (role === 'test' ? fatalMaskInPackages(steps, passed) : undefined);
  if (mask) return masked(mask);
  const idle = role === 'test' && steps.length === 0 ? idleScript(scripts) : undefined;
  if (!idle) return undefined;
  return {
    kind: 'masked',
    why: `${quote(idle.text)} in ${idle.path} tests nothing`,
    fix: `Have it run the tests, or take the check out of ${CONFIG_PATH} until there are some, ${CONFIRM}`,
  };
}
