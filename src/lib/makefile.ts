// Finds a goal's recipe in a makefile.
import { posix, resolve } from 'node:path';
import { textOrEmpty } from './files.ts';

export interface Recipe {
  path: string;
  lines: string[];
  prerequisites: string[];
  /** Whether `.IGNORE` names the goal. */
  ignoresErrors: boolean;
}

/** All make rules for a goal, from the folder's own makefile. Includes and prerequisites are not followed. */
export function findRecipe(root: string, folder: string, goal: string): Recipe | undefined {
  const read = (path: string) => textOrEmpty(resolve(root, path));
  const path = ['GNUmakefile', 'Makefile', 'makefile'].map((name) => posix.join(folder, name)).find(read);
  if (!path) return undefined;
  const lines = read(path)
    .replace(/\\\r?\n/g, ' ')
    .split(/\r?\n/);
  const rules = lines.map((line) => /^([^\s:=#][^:=#]*)::?(?!:?=)([^#]*)/.exec(line));
  const starts = rules.flatMap((rule, index) => (rule?.[1]?.split(/\s+/).includes(goal) ? index : []));
  if (starts.length === 0) return undefined;
  const linesBelow = (start: number) => {
    const below = lines.slice(start + 1).filter((line) => !/^\s*(#|$)/.test(line));
    const end = below.findIndex((line) => !line.startsWith('\t'));
    return end < 0 ? below : below.slice(0, end);
  };
  const wordsAfter = (rule?: RegExpExecArray | null): string[] => rule?.[2]?.match(/\S+/g) ?? [];
  const ignored = rules.filter((rule) => rule?.[1]?.trim() === '.IGNORE').map(wordsAfter);
  return {
    path,
    lines: starts.flatMap(linesBelow),
    prerequisites: starts.flatMap((start) => wordsAfter(rules[start])),
    ignoresErrors: ignored.flat().includes(goal),
  };
}
