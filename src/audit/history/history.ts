// What the audit asks of a repository, and helpers on top of it.
import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Change } from '../../git/diff.ts';
import type { Repo } from '../../git/repo.ts';
import { GatesError } from '../../lib/error.ts';
import { isPlainFile } from '../../lib/file-modes.ts';
import type { HistoryCommit } from './commit.ts';

/** The commits that one of `tips` reaches and none of `hidden` does. */
export interface Span {
  tips: string[];
  hidden: string[];
}

export type TreePair = readonly [before: string, after: string];

/** Two commits to merge automatically, and the tree to compare the result with. */
export interface Remerge {
  parents: readonly [string, string];
  tree: string;
}

export interface Remerged {
  /** The paths in which the tree differs from the automatic merge, including every conflict. */
  differing: Set<string>;
  conflicts: Set<string>;
}

/** Everything that the audit reads from a repository: committed objects, never the index or the working tree. */
export interface History {
  repo: Repo;
  /** The commits whose parents a shallow clone lacks. */
  shallow: ReadonlySet<string>;
  /** The id of the commit that a revision names. */
  resolve(revision: string): Promise<string | undefined>;
  /** The same for many revisions at once. */
  resolveAll(revisions: readonly string[]): Promise<(string | undefined)[]>;
  /** The full names of the refs, in no promised order. */
  refs(): Promise<string[]>;
  /** In batches, in no promised order. The engine decides what does this. */
  walk(span: Span): AsyncIterable<HistoryCommit[]>;
  /** For each pair the changed files, renames off; with `paths`, only those at or below one of them. */
  diff(pairs: readonly TreePair[], paths?: readonly string[]): Promise<Change[][]>;
  /** The same for the top folder's own entries, which is faster: a folder counts as one change. */
  diffTop(pairs: readonly TreePair[]): Promise<Change[][]>;
  remerge(merges: readonly Remerge[]): Promise<Remerged[]>;
  /** The content of each object, named by its id or as `TREE:path`. */
  read(names: readonly string[]): Promise<(Buffer | undefined)[]>;
}

export async function commitsIn(history: History, span: Span): Promise<HistoryCommit[]> {
  const batches: HistoryCommit[][] = [];
  for await (const batch of history.walk(span)) batches.push(batch);
  return batches.flat();
}

export function readShallow(commonDir: string): Set<string> {
  const file = join(commonDir, 'shallow');
  return new Set(existsSync(file) ? readFileSync(file, 'utf8').match(/\w+/g) : []);
}

/** Git knows this tree without having stored it. */
export function emptyTreeLike(objectId: string): string {
  return createHash(objectId.length === 40 ? 'sha1' : 'sha256')
    .update('tree 0\0')
    .digest('hex');
}

export function damagedHistoryError(problem: string): GatesError {
  return new GatesError(
    `The repository lacks part of its history: ${problem}`,
    'A partial clone needs --engine git and its remote. Otherwise see what is damaged: git fsck',
  );
}

/** What each change wrote, by its object id. Anything but a regular file counts as empty. */
export async function readNewContents(history: History, changes: readonly Change[]): Promise<Map<string, Buffer>> {
  const contents = new Map<string, Buffer>(changes.map(({ newId }) => [newId, Buffer.alloc(0)]));
  const ids = [...new Set(changes.filter(({ newMode }) => isPlainFile(newMode)).map(({ newId }) => newId))];
  (await history.read(ids)).forEach((content, index) => {
    const id = ids[index] ?? '';
    if (!content) throw damagedHistoryError(`the file ${id} cannot be read`);
    contents.set(id, content);
  });
  return contents;
}

export async function inBatches<Item, Answer>(
  items: readonly Item[],
  size: number,
  ask: (batch: readonly Item[]) => Promise<Answer[]>,
): Promise<Answer[]> {
  const answers: Answer[] = [];
  for (let start = 0; start < items.length; start += size) {
    for (const answer of await ask(items.slice(start, start + size))) answers.push(answer);
  }
  return answers;
}
