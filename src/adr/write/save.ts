import { chmodSync, lstatSync, mkdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { Repo } from '../../git/repo.ts';
import { GatesError } from '../../report/error.ts';
import type { FileChange } from './draft.ts';

/**
 * Writes all of the files or none: each is complete on disk, beside its place, before the first one moves in.
 * A kill leaves every file whole, and the same command then finishes the job.
 */
export function saveChanges(repo: Repo, changes: readonly FileChange[]): void {
  for (const change of changes) refuseIfNotAsRead(repo, change);
  const files = changes.map((change) => {
    const file = join(repo.root, change.path);
    return { ...change, file, spare: join(dirname(file), `.${basename(file)}.tmp`) };
  });
  const moved: typeof files = [];
  try {
    for (const { file, spare, before, after } of files) {
      mkdirSync(dirname(file), { recursive: true });
      rmSync(spare, { force: true });
      writeFileSync(spare, after, { flag: 'wx', flush: true });
      if (before !== undefined) chmodSync(spare, statSync(file).mode);
    }
    for (const change of files) {
      renameSync(change.spare, change.file);
      moved.push(change);
    }
  } catch (error) {
    for (const { file, before } of moved) {
      if (before === undefined) rmSync(file);
      else writeFileSync(file, before);
    }
    for (const { spare } of files) if (lstatSync(spare, { throwIfNoEntry: false })?.isFile()) rmSync(spare);
    const cause = error instanceof Error ? error.message : error;
    throw new GatesError(`Nothing was written: ${cause}`, 'Remove the cause, then run the command again.');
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
