// Decides whether a run that ended with exit code 0 is a pass.
import { CONFIG_PATH } from '../config/paths.ts';
import { listTree } from '../git/objects.ts';
import type { Repo } from '../git/repo.ts';
import { belongsToTests, isCollectedTest } from '../lib/test-paths.ts';
import { count, listSome, printable } from '../lib/text.ts';
import { isNamedAsTest, type TestProgram } from '../reports/programs.ts';
import { type TestReport, totalsOf } from '../reports/report.ts';
import { runnerStartedBy } from '../reports/runners.ts';
import { isAtOrBeforeBase, readsBase } from './base.ts';
import type { NamedCheck, RunOptions } from './execute.ts';
import { savedGoFlags } from './go.ts';
import { hadNothingLeft } from './last-call.ts';
import { readLog } from './logs.ts';
import { idleGoal, maskInRecipes } from './make.ts';
import {
  afterPasses,
  describeMask,
  fatalMask,
  fatalMaskIn,
  idleScript,
  innerCommand,
  type Mask,
  quote,
  type Reading,
  type Step,
  startsTestFile,
} from './masking.ts';
import type { NoResultReason } from './result.ts';
import { roleOf } from './roles.ts';
import type { WatchedRun } from './watched-run.ts';

const CONFIRM = 'then run: git gates check';

/** Undefined for a pass. `root` is the folder in which the check ran. */
export function whyNoPass(
  repo: Repo,
  { tree, onlyFiles, base, commit }: RunOptions,
  check: NamedCheck,
  root: string,
  { report, reading, programs = [], recipeLines, log }: WatchedRun & { log: string },
): NoResultReason | undefined {
  const role = roleOf(check.name, check, report);
  const hasPassed = ({ file, state, calls }: TestProgram) =>
    state === 'passed' || (calls !== undefined && hadNothingLeft(root, file, calls));
  const passed = programs.filter(hasPassed).map(({ file }) => file);
  const maySkip = passed.length > 0 || report !== undefined;
  const failed = programs.find((program) => !hasPassed(program) && !(maySkip && program.state === 'skipped'));
  if (!report) {
    const hidden =
      failedProgram(failed) ??
      maskInCommand(check, reading, passed) ??
      skippedRecipe(idleGoal(root, reading, recipeLines, log));
    if (hidden || role !== 'test') return hidden;
    const inRecipes = maskInRecipes(root, recipeLines ?? [], passed);
    return inRecipes ? masked(inRecipes) : absentScript(check, reading, log);
  }
  const coversBranch = (since: string) => isAtOrBeforeBase(repo, { base, commit }, root, since);
  const problem =
    hiddenFailure(report) ?? cutShort(report) ?? localSubset(report, coversBranch) ?? failedProgram(failed);
  if (problem) return problem;
  const steered = savedGoFlags(report, root);
  if (steered) return steered;
  const isSubset = readsBase(check) || onlyFiles !== undefined;
  if (!hasPasses(report) && role === 'test' && !isSubset && hasTests(repo, tree, report)) return noTests(check, report);
  return maskBesideReport(reading, passed, report);
}

function failedProgram(program: TestProgram | undefined): NoResultReason | undefined {
  if (!program) return undefined;
  const file = printable(program.file);
  if (program.state === 'stopped') return stoppedEarly(file);
  return {
    kind: 'masked',
    why: `it exited 0, but ${file} ${program.state === 'skipped' ? 'skipped its tests' : 'failed'}`,
    fix: `Fix the failure, and have the command pass on its exit code, ${CONFIRM}`,
  };
}

function skippedRecipe(goal: string | undefined): NoResultReason | undefined {
  if (!goal) return undefined;
  return {
    kind: 'no-tests',
    why: `make ran nothing for "${goal}"`,
    fix: `Give that goal a recipe, and the makefile a line ".PHONY: ${goal}", ${CONFIRM}`,
  };
}

/** The call of a script that exists is read as that script's steps, so one that is still a step found none. */
function absentScript({ name }: NamedCheck, { steps, packages }: Reading, log: string): NoResultReason | undefined {
  const isOptional = steps.length > 0 && steps.every(({ words }) => words.includes('--if-present'));
  if (!isOptional || packages.length > 0 || readLog(log).trim() !== '') return undefined;
  return {
    kind: 'no-tests',
    why: 'it ran nothing, as --if-present found no such script',
    fix: `Add the script to package.json, or correct checks.${name}.run in ${CONFIG_PATH}.\nCommit, ${CONFIRM}`,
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

/** A test that an earlier commit broke would not run again. */
function localSubset(report: TestReport, coversBranch: (since: string) => boolean): NoResultReason | undefined {
  const all = report.flatMap(({ runner, subsets = [] }) => subsets.map((each) => ({ runner, ...each })));
  const subset = all.find(({ since }) => !since || !coversBranch(since));
  if (!subset) return undefined;
  return {
    kind: 'cut-short',
    why: `${subset.runner} ran only the tests that ${subset.pickedBy} picks, so others may fail on this commit`,
    fix: `Take that option out, or pick by the changes since $GATES_BASE and list that in the check's "env", ${CONFIRM}`,
  };
}

function stoppedEarly(program: string): NoResultReason {
  return {
    kind: 'cut-short',
    why: `it exited 0, but ${program} stopped before the end of its tests`,
    fix: `Find what ends the run early, such as an exit call in the code under test, ${CONFIRM}`,
  };
}

/** `node --test` counts each helper that it loads as a pass, which must not stand in for tests that were all skipped. */
function hasPasses(report: TestReport): boolean {
  const { passed, skipped } = totalsOf(report);
  const files = report.filter(({ runner }) => runner === 'node:test').flatMap(({ parts }) => Object.entries(parts));
  const helpers = files.filter(([file, counts]) => counts.passed === 1 && isTestSupport(file));
  return passed > (skipped > 0 ? helpers.length : 0);
}

const isTestSupport = (file: string): boolean => belongsToTests(file) && !isCollectedTest(file);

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

/** A report says nothing of another runner's tests, nor of another package's. */
function maskBesideReport({ steps, packages }: Reading, passed: readonly string[], report: TestReport) {
  const runners = report.map(({ runner }) => runner);
  // JUnit XML may be any runner's.
  if (runners.includes('junit')) return undefined;
  const isReported = ({ words }: Step) => {
    const names = [runnerStartedBy(innerCommand(words)), ...words];
    return runners.some((runner) => names.includes(runner));
  };
  const startsTests = (step: Step) => startsTestFile(step, isNamedAsTest) || runnerStartedBy(innerCommand(step.words));
  const unseen = afterPasses([steps, ...packages].flat(), passed).filter((step) => step.mask && !isReported(step));
  const ofRunner = unseen.find(startsTests)?.mask;

  const places = report.flatMap(({ folder, parts }) => [folder, ...Object.keys(parts)]);
  const hasRun = (step: Step) =>
    isReported(step) || places.some((place) => `${place}/`.startsWith(`${step.script.folder}/`));
  const silent = packages.filter((list) => !list.some(hasRun));
  const mask = ofRunner ?? silent.map((list) => fatalMask(afterPasses(list, passed), 'test')).find(Boolean);
  return mask && masked(mask);
}

function masked(mask: Mask): NoResultReason {
  const { why, fix } = describeMask(mask);
  return { kind: 'masked', why, fix: `${fix}, ${CONFIRM}` };
}

function maskInCommand(check: NamedCheck, reading: Reading, passed: readonly string[]): NoResultReason | undefined {
  const { steps, scripts } = reading;
  const role = roleOf(check.name, check);
  const mask = fatalMaskIn(reading, role, passed);
  if (mask) return masked(mask);
  const idle = role === 'test' && steps.length === 0 ? idleScript(scripts) : undefined;
  if (!idle) return undefined;
  return {
    kind: 'masked',
    why: `${quote(idle.text)} in ${idle.path} tests nothing`,
    fix: `Have it run the tests, or take the check out of ${CONFIG_PATH} until there are some, ${CONFIRM}`,
  };
}
