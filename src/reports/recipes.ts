// The lines of recipes that make ran, as bin/make/bash noted them.
import { join } from 'node:path';
import { tryOrUndefined } from '../lib/error.ts';
import { fromRoot, readLimited } from './runs.ts';

export interface RecipeLine {
  /** With its variables expanded, so it may hold secrets. */
  text: string;
  flags: string[];
  /** Where it ran, from the repository's root. */
  folder: string;
  hasFailed: boolean;
}

/** In the order in which they ended. */
export function readRecipeLines(runFolder: string, root: string): RecipeLine[] {
  const notes = tryOrUndefined(() => readLimited(join(runFolder, 'recipes')).slice(1, -1).split('\0\0')) ?? [];
  return notes.map((note) => {
    const [code, folder = '', ...args] = note.split('\0');
    return {
      text: args.at(-1) ?? '',
      flags: args.slice(0, -1),
      folder: fromRoot(root, folder),
      hasFailed: code !== '0',
    };
  });
}
