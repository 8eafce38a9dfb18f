import { readFileSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Repo } from '../../git/repo.ts';

/** For files that are only searched, where a stray byte or an absence is no fault. */
export function textOf(repo: Repo, path: string): string {
  const file = resolve(repo.root, path);
  return statSync(file, { throwIfNoEntry: false })?.isFile() ? new TextDecoder().decode(readFileSync(file)) : '';
}
