// Keeps what only the working tree has of a file that the installer is about to remove or to replace whole.
import { join } from 'node:path';
import { readObjects } from '../git/objects.ts';
import type { Repo } from '../git/repo.ts';
import { backupsFolder } from '../git/scratch.ts';
import { writeAtomic } from '../lib/files.ts';
import { listSome, plainText, printable } from '../lib/text.ts';
import { marks, printError } from '../output/terminal.ts';
import type { PendingEdit } from './edit.ts';

export function keepUncommitted(repo: Repo, edits: readonly PendingEdit[]): void {
  const replaced = edits.filter(({ before, content, replacesAll }) => before && (content === null || replacesAll));
  const committed = readObjects(
    repo,
    replaced.map(({ path }) => `HEAD:${path}`),
  );
  const textOf = (bytes?: Buffer | null) => bytes && plainText(bytes).replaceAll('\r\n', '\n');
  const uncommitted = replaced.filter(({ before }, index) => textOf(before) !== textOf(committed[index]?.content));
  if (uncommitted.length === 0) return;
  const folder = join(backupsFolder(repo), `${Date.now()}-installer`);
  for (const { path, before } of uncommitted) writeAtomic(join(folder, path), before ?? '');
  const paths = listSome(uncommitted.map(({ path }) => path));
  printError(printable(`${marks.note} What was not committed of ${paths} is kept in ${folder}`));
}
