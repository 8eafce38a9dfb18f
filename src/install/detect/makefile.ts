import { posix } from 'node:path';
import type { Repo } from '../../git/repo.ts';
import { textOf } from './text-of.ts';

export interface Recipe {
  path: string;
  lines: string[];
  hasPrerequisites: boolean;
}

/** The rule for a goal, as far as it is written out in the folder's own makefile. */
export function findRecipe(repo: Repo, folder: string, goal: string): Recipe | undefined {
  const path = ['GNUmakefile', 'Makefile', 'makefile']
    .map((name) => posix.join(folder, name))
    .find((file) => textOf(repo, file));
  if (!path) return undefined;
  const lines = textOf(repo, path)
    .replace(/\\\r?\n/g, ' ')
    .split(/\r?\n/);
  const rules = lines.map((line) => /^([^\s:=#][^:=#]*)::?(?!:?=)([^#]*)/.exec(line));
  const start = rules.findLastIndex((rule) => rule?.[1]?.split(/\s+/).includes(goal));
  if (start < 0) return undefined;
  const below = lines.slice(start + 1).filter((line) => !/^\s*(#|$)/.test(line));
  const end = below.findIndex((line) => !line.startsWith('\t'));
  return { path, lines: end < 0 ? below : below.slice(0, end), hasPrerequisites: Boolean(rules[start]?.[2]?.trim()) };
}
