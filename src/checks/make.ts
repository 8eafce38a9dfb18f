// Judges what make really ran. Includes, variables and functions hide that from a reader of the makefile.
import { programName } from '../lib/shell.ts';
import type { RecipeLine } from '../reports/recipes.ts';
import { readLog } from './logs.ts';
import {
  afterPasses,
  checkScript,
  innerCommand,
  type Mask,
  type Reading,
  type Step,
  startsTests,
  stepsOf,
} from './masking.ts';
import { withOptions } from './scripts.ts';

const TEST_GOALS = ['test', 'tests', 'spec', 'check'];

/** In any language, make ends a good run by quoting its goal only if it had nothing to do. It may then leave a folder. */
const LAST_QUOTED = /^make\s?[:：].*[`\p{QMark}]\s?(\w+)\s?\p{QMark}.*(?:\r?\nmake\s?[:：].*)?(?!\s*\S)/mu;

/** make runs no recipe for a goal that has the name of a folder, nor for a phony one that has lost its rule. */
export function idleGoal({ scripts }: Reading, lines: readonly RecipeLine[] | undefined, log: string) {
  const calls = scripts.flatMap(({ text }) => text.match(/\bmake .*/g) ?? []);
  if (calls.length === 0) return undefined;
  const quoted = LAST_QUOTED.exec(readLog(log))?.[1];
  // A silent make says nothing at all.
  const ranNothing = lines?.length === 0 && readLog(log).trim() === '';
  const isIdle = (goal: string) =>
    goal === quoted || (ranNothing && calls.some((call) => call.split(' ').includes(goal)));
  return TEST_GOALS.find(isIdle);
}

/** The mask on a step that starts tests, or on the last piece of work if that failed and make went on. */
export function maskInRecipes(root: string, lines: readonly RecipeLine[], passed: readonly string[]): Mask | undefined {
  // Of a line that ran again, as in a retry, the last run counts.
  const lastRuns = new Map(lines.map((line) => [`${line.folder}\0${line.text}`, line]));
  const work = lines
    .filter((line) => lastRuns.get(`${line.folder}\0${line.text}`) === line)
    .map((line) => ({ line, steps: afterPasses(stepsIn(root, line), passed) }))
    .filter(({ steps }) => steps.length > 0);
  const last = work.at(-1);
  const ofTests = work.flatMap(({ steps }) => steps).find((step) => step.mask && startsTests(step));
  const step = ofTests ?? (last?.line.hasFailed ? last.steps.at(-1) : undefined);
  // Its arguments may be secret.
  return step?.mask && { ...step.mask, text: innerCommand(step.words)[0] ?? '' };
}

function stepsIn(root: string, { text, flags, folder, hasFailed }: RecipeLine): Step[] {
  const shell = { ...checkScript(root, text), path: 'its recipe', folder, errexit: false, isObserved: true };
  const script = withOptions(shell, flags);
  const steps = stepsOf(script).filter(({ words }) => programName(innerCommand(words)[0] ?? '') !== 'make');
  return hasFailed ? steps.map((step) => ({ ...step, mask: { kind: 'ignored', text, script } })) : steps;
}
