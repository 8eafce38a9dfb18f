// Finds a goal's recipe, in a makefile's own text or in what make says that it has read.
import { posix, resolve } from 'node:path';
import { textOrEmpty } from './files.ts';
import { runProgram } from './program.ts';

export interface Makefile {
  path: string;
  text: string;
}

export interface Recipe {
  lines: string[];
  prerequisites: string[];
  /** Whether `.IGNORE` names the goal. */
  ignoresErrors: boolean;
}

/** One start of make. */
export interface MakeCall {
  cwd: string;
  /** Its arguments, less the goals. */
  settings: readonly string[];
  goals: readonly string[];
}

const ASK_TIMEOUT_MS = 30_000;
const MAX_EXPANSIONS = 8;

export function readMakefile(root: string, folder: string): Makefile | undefined {
  const paths = ['GNUmakefile', 'Makefile', 'makefile'].map((name) => posix.join(folder, name));
  return paths.map((path) => ({ path, text: textOrEmpty(resolve(root, path)) })).find(({ text }) => text);
}

export function findRecipe(makefile: Makefile | undefined, goal: string): Recipe | undefined {
  const lines = makefile?.text.replaceAll('\\\n', ' ').split('\n') ?? [];
  const rules = lines.map((line) => /^([^\s:=#][^:=#]*)::?(?!:?=)([^#]*)/.exec(line));
  const start = rules.findLastIndex((rule) => rule?.[1]?.split(/\s+/).includes(goal));
  if (start < 0) return undefined;
  const below = lines.slice(start + 1).filter((line) => !/^\s*(#|$)/.test(line));
  const end = below.findIndex((line) => !line.startsWith('\t'));
  const wordsAfter = (rule?: RegExpExecArray | null): string[] => rule?.[2]?.match(/\S+/g) ?? [];
  const ignored = rules.filter((rule) => rule?.[1]?.trim() === '.IGNORE').map(wordsAfter);
  return {
    lines: end < 0 ? below : below.slice(0, end),
    prerequisites: wordsAfter(rules[start]),
    ignoresErrors: ignored.flat().includes(goal),
  };
}

/** Whether the makefile gives make an option of one letter. */
export const hasFlag = (text: string, letter: string): boolean =>
  /^MAKEFLAGS = (\w+)/m.exec(text)?.[1]?.includes(letter) ?? false;

const ask = ({ cwd, settings }: MakeCall, words: readonly string[], env: NodeJS.ProcessEnv) =>
  runProgram('make', [...settings, ...words], { cwd, env, timeout: ASK_TIMEOUT_MS });

/** make's database, which is a makefile with the includes read. No recipe runs for this goal. Empty unless it is GNU make. */
export const databaseOf = (call: MakeCall, env: NodeJS.ProcessEnv): string =>
  ask(call, ['--print-data-base', '--question', '--just-print', '.DEFAULT'], env).stdout;

/** A line of a recipe as the shell gets it. A variable that the database lacks stays as it is. */
export function expandLine(line: string, database: string, depth = 0): string {
  return line.replace(/\$\$|\$[({](\w+)[)}]/g, (reference, name?: string) => {
    if (!name) return '$';
    const value = new RegExp(`^${name} :?= (.+)$`, 'm').exec(database)?.[1];
    return value && depth < MAX_EXPANSIONS ? expandLine(value, database, depth + 1) : reference;
  });
}

export const isUpToDate = (call: MakeCall, goal: string, env: NodeJS.ProcessEnv): boolean =>
  ask(call, ['--question', goal], env).status === 0;
