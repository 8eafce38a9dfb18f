// What merging a branch into its target would really change, found by merging in git's object store.
import { isRecordPath } from '../config/paths.ts';
import { type Change, diffTrees } from '../git/diff.ts';
import type { Repo } from '../git/repo.ts';
import { git, runGit } from '../git/run.ts';
import { GatesError } from '../lib/error.ts';
import type { Range } from './range.ts';

/** A merge with git's default settings, so that none of the user's changes the answer. */
export const MERGE_TREE = [
  ...['-c', 'merge.renames=true', '-c', 'merge.directoryRenames=conflict', '-c', 'merge.default=text'],
  ...['merge-tree', '--name-only', '--no-messages', '--allow-unrelated-histories'],
];

// With a fixed author and date, the same merge gives the same commit id in every clone.
const FIXED_IDENTITY = Object.fromEntries(
  ['AUTHOR', 'COMMITTER'].flatMap((role) => [
    [`GIT_${role}_NAME`, 'install-gates'],
    [`GIT_${role}_EMAIL`, ''],
    [`GIT_${role}_DATE`, '@0 +0000'],
  ]),
);

/** Merges several merge bases into one commit, as git itself does before it merges across a criss-cross. */
export function virtualBase(repo: Repo, bases: readonly string[]): string {
  // The id is printed, so the commit must outlive a temporary object folder.
  const permanent = { ...repo, env: undefined };
  return bases.toSorted().reduce((merged, base) => {
    return commitTree(permanent, mergeTrees(permanent, merged, base).tree, [merged, base]);
  });
}

/**
 * Turns the diff from the base into what a merge would change on the target. That leaves out what the target has
 * already, as after a squash, and adds the files that an edit reaches because the target has renamed them.
 * A file that would conflict counts as the branch changed it.
 */
export function changesOnMerge(repo: Repo, range: Range, diff: readonly Change[]): readonly Change[] {
  const { target, base, tip, tree, hasVirtualBase } = range;
  if (!target || !tip || target.commit === base) return diff;
  const ownPaths = new Set(diff.map(({ path }) => path));
  const isShared = ({ path }: Change) => ownPaths.has(path) && !isRecordPath(path);
  if (!hasVirtualBase && !diffTrees(repo, base, target.commit).some(isShared)) return diff;

  // `tree` may hold uncommitted work, and git merges only commits.
  const merged = mergeTrees(repo, target.commit, commitTree(repo, tree, [tip]));
  return reconcileWithMerge(diff, diffTrees(repo, target.commit, merged.tree), merged.conflicts);
}

/** The pure part of `changesOnMerge`. `merged` is the diff from the target to the result of the merge. */
function reconcileWithMerge(
  diff: readonly Change[],
  merged: readonly Change[],
  conflicted: readonly string[],
): Change[] {
  const ownPaths = new Set(diff.map(({ path }) => path));
  const conflicts = new Set(conflicted.filter((path) => !isRecordPath(path)));
  const touched = new Set([...merged.map(({ path }) => path), ...conflicts]);
  // Git reports a conflict with a rename under the new name, and does not say which change caused it.
  const hasRenameConflict = [...conflicts].some((path) => !ownPaths.has(path));
  // Where both sides made the same rename, as after a squash, the target already has the file that the branch adds.
  const edits = new Map(
    merged.filter(({ path, kind }) => kind === 'modify' && !conflicts.has(path)).map((it) => [it.path, it]),
  );
  const asOnTarget = (change: Change): Change => {
    const edit = change.kind === 'add' && !isRecordPath(change.path) && edits.get(change.path);
    return edit ? { ...change, kind: 'modify', oldId: edit.oldId, oldMode: edit.oldMode } : change;
  };
  return [
    ...diff.filter(({ path }) => hasRenameConflict || touched.has(path)).map(asOnTarget),
    ...merged.filter(({ path }) => !ownPaths.has(path) && !conflicts.has(path)),
  ];
}

/** Away from the working tree, git reads no .gitattributes, so it runs no merge driver that could hide a change. */
export function withoutWorkTree(repo: Repo): Repo {
  return { ...repo, root: repo.gitDir, env: { ...repo.env, GIT_DIR: repo.gitDir, GIT_WORK_TREE: undefined } };
}

/** A file that conflicts is in the tree too, with conflict markers. */
export function mergeTrees(repo: Repo, ours: string, theirs: string): { tree: string; conflicts: string[] } {
  const { status, stdout, stderr } = runGit(withoutWorkTree(repo), [...MERGE_TREE, '--write-tree', '-z', ours, theirs]);
  const [tree, ...conflicts] = stdout.toString().split('\0').filter(Boolean);
  if (tree && status <= 1) return { tree, conflicts };
  throw new GatesError(
    `Could not work out what merging would change: ${stderr}`,
    'Remove the cause that git names, then run the command again.',
  );
}

function commitTree(repo: Repo, tree: string, parents: readonly string[]): string {
  const args = ['commit-tree', '--no-gpg-sign', '-m', 'Trial merge', ...parents.flatMap((id) => ['-p', id])];
  return git(repo, ['-c', 'i18n.commitEncoding=UTF-8', ...args, `${tree}^{tree}`], { env: FIXED_IDENTITY });
}
