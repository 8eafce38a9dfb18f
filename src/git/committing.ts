// The file by which a commit's hook tells other commands that the commit is under way.
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tryOrUndefined } from '../lib/error.ts';
import { processTag } from '../lib/process.ts';
import type { Repo } from './repo.ts';

/** It holds the `processTag` of the hook. */
export const committingFile = ({ gitDir }: Repo): string => join(gitDir, 'gates-committing');

export function announceCommit(repo: Repo): void {
  const file = committingFile(repo);
  tryOrUndefined(() => writeFileSync(file, processTag()));
  process.once('exit', () => rmSync(file, { force: true }));
}
