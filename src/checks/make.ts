// Judges what make really ran. Includes, variables and functions hide that from a reader of the makefile.
import { join } from 'node:path';
import { textOrEmpty, tryLstat } from '../lib/files.ts';
import { findRecipe } from '../lib/makefile.ts';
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

/** In any language, make quotes a goal in a good run only if it had nothing to do for it. */
const QUOTED_GOAL = /^make\s?[:：].*[`\p{QMark}]\s?(\w+)\s?\p{QMark}/gmu;

/** make runs no recipe for a goal that has the name of a folder, nor for a phony one that has lost its rule. */
export function idleGoal(root: string, { scripts }: Reading, lines: readonly RecipeLine[] | undefined, log: string) {
  const named = scripts.flatMap(({ text }) => text.match(/\bmake [^;&|\n]*/g) ?? []).flatMap((call) => call.split(' '));
  if (named.length === 0) return undefined;
  const output = readLog(log);
  const quoted = Array.from(output.matchAll(QUOTED_GOAL), ([, goal]) => goal);
  // make says nothing if it is silent, nor about a prerequisite.
  const hasOurShell = scripts.every(({ path, pipefail }) => pipefail || !/makefile$/i.test(path));
  const unrun = hasOurShell && lines?.length === 0 && output.trim() === '' ? named : [];
  const shadowed = named.flatMap((goal) => shadowedPrerequisites(root, goal));
  return TEST_GOALS.find((goal) => [...quoted, ...unrun, ...shadowed].includes(goal));
}

/** Those that have a recipe, but count as done because a folder has their name. */
function shadowedPrerequisites(root: string, goal: string): string[] {
  const recipe = findRecipe(root, '.', goal);
  if (!recipe || /^-?include /m.test(textOrEmpty(join(root, recipe.path)))) return [];
  const phony = findRecipe(root, '.', '.PHONY')?.prerequisites ?? [];
  if (phony.some((name) => name.includes('$'))) return [];
  return recipe.prerequisites.filter((name) => {
    const own = TEST_GOALS.includes(name) && !phony.includes(name) ? findRecipe(root, '.', name) : undefined;
    return own && own.lines.length > 0 && own.prerequisites.length === 0 && tryLstat(join(root, name))?.isDirectory();
  });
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
