// Finds a goal's recipe in a makefile.
import { posix, resolve } from 'node:path';
import { textOrEmpty } from './files.ts';

export interface Recipe {
  path: string;
  lines: string[];
  hasPrerequisites: boolean;
}

/** The make rule for a goal, from the folder's own makefile. Includes and prerequisites are not followed. */
export function findRecipe(root: string, folder: string, goal: string): Recipe | undefined {
  const read = (path: string) => textOrEmpty(resolve(root, path));
  const path = ['GNUmakefile', 'Makefile', 'makefile'].map((name) => posix.join(folder, name)).find(read);
  if (!path) return undefined;
  const lines = read(path)
    .replace(/\\\r?\n/g, ' ')
    .split(/\r?\n/);
  const rules = lines.map((line) => /^([^\s:=#][^:=#]*)::?(?!:?=)([^#]*)/.exec(line));
  const start = rules.findLastIndex((rule) => rule?.[1]?.split(/\s+/).includes(goal));
  if (start < 0) return undefined;
  const below = lines.slice(start + 1).filter((line) => !/^\s*(#|$)/.test(line));
  const end = below.findIndex((line) => !line.startsWith('\t'));
  return { path, lines: end < 0 ? below : below.slice(0, end), hasPrerequisites: Boolean(rules[start]?.[2]?.trim()) };
}
