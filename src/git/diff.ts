// Lists the files that differ between two trees.
import type { Repo } from './repo.ts';
import { cachedGit, fieldsOf, type GitQuery, gitFields } from './run.ts';

/** `type` is a change between file, symlink and submodule. */
export type ChangeKind = 'add' | 'modify' | 'delete' | 'type';

export interface Change {
  path: string;
  kind: ChangeKind;
  /** Object ids and modes are zeros on the side where the file is absent. */
  oldId: string;
  newId: string;
  oldMode: string;
  newMode: string;
}

const KINDS: Record<string, ChangeKind> = { A: 'add', D: 'delete', T: 'type' };

/** With plumbing and these flags, no user setting changes the answer. */
export const RAW_DIFF_FLAGS = ['-r', '-z', '--raw', '--no-abbrev', '--no-renames', '--ignore-submodules=none'];

/** Unlike diff-index, this needs no HEAD; the flags override every setting that could change its answer. */
export const DIFF_STAGED = ['diff', '--cached', '--no-relative', '--no-color', ...RAW_DIFF_FLAGS, '--'];

export const stagedChanges = (repo: Repo): Change[] => parseRawDiff(gitFields(repo, DIFF_STAGED));

export const diffQuery = (base: string, tip: string): GitQuery => ({
  args: ['diff-tree', ...RAW_DIFF_FLAGS, base, tip, '--'],
});

export function diffTrees(repo: Repo, base: string, tip: string): Change[] {
  return parseRawDiff(fieldsOf(cachedGit(repo, [base, tip], diffQuery(base, tip))));
}

export function parseRawDiff(fields: readonly string[]): Change[] {
  const changes: Change[] = [];
  for (let index = 0; index + 1 < fields.length; index += 2) {
    const [oldMode = '', newMode = '', oldId = '', newId = '', status = ''] = (fields[index] ?? '').slice(1).split(' ');
    changes.push({ path: fields[index + 1] ?? '', kind: KINDS[status] ?? 'modify', oldId, newId, oldMode, newMode });
  }
  return changes;
}

export interface LineCounts {
  added: number;
  removed: number;
}

/** A binary file has no counts. */
export function lineCounts(repo: Repo, base: string, tree: string): Map<string, LineCounts> {
  const fields = gitFields(repo, ['diff-tree', '-r', '-z', '--numstat', '--no-renames', base, tree, '--']);
  return new Map(
    fields.flatMap((field) => {
      const [, added, removed, path] = /^(\d+)\t(\d+)\t(.*)$/s.exec(field) ?? [];
      return path ? [[path, { added: Number(added), removed: Number(removed) }] as const] : [];
    }),
  );
}

/** The input with which `update-index -z --index-info` applies these changes. */
export function indexInfo(changes: readonly Pick<Change, 'path' | 'newId' | 'newMode'>[]): string {
  return changes.map(({ newMode, newId, path }) => `${newMode} ${newId}\t${path}\0`).join('');
}
