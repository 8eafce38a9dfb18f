import { lstatSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Repo } from '../../git/repo.ts';
import { GatesError } from '../../report/error.ts';
import { writeAtomic } from '../../shell/files.ts';
import type { FileChange } from './draft.ts';

/** Writes all of the files or none. A kill leaves each one whole, and the same command then finishes the job. */
export function saveChanges(repo: Repo, changes: readonly FileChange[]): void {
  for (const change of changes) refuseIfNotAsRead(repo, change);
  const written: FileChange[] = [];
  for (const change of changes) {
    try {
      writeAtomic(join(repo.root, change.path), change.after);
      written.push(change);
    } catch (error) {
      for (const { path, before } of written) {
        if (before === undefined) rmSync(join(repo.root, path));
        else writeAtomic(join(repo.root, path), before);
      }
      const cause = error instanceof Error ? error.message : error;
      throw new GatesError(
        `${change.path} could not be written (${cause}); every file is as it was`,
        'Remove the cause, then run the command again.',
      );
    }
  }
}

function refuseIfNotAsRead(repo: Repo, { path, before }: FileChange): void {
  const file = join(repo.root, path);
  if (before !== undefined && readFileSync(file, 'utf8') !== before) {
    throw new GatesError(`${path} changed just now; nothing was written`, 'Run the command again.');
  }
  if (before === undefined && lstatSync(file, { throwIfNoEntry: false })) {
    throw new GatesError(
      `${path} is a link, a folder or a file that git ignores; nothing was written`,
      'Move it away, or leave the table out with --no-index.',
    );
  }
}
