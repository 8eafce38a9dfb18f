// Finds the part of a branch that its target has already, as after a squash. Its tests were answered for when it landed.
import { mergeTrees } from '../branch/merge.ts';
import type { Range } from '../branch/range.ts';
import { isRecordPath } from '../config/paths.ts';
import { type Change, diffTrees } from '../git/diff.ts';
import type { Repo } from '../git/repo.ts';
import { git } from '../git/run.ts';

const MOST_COMMITS = 50;

export interface Landed {
  /** The latest commit of the branch that a merge would add nothing from, or else the range's base. */
  base: string;
  /** Whether the target has made the very same edit. */
  has(change: Change): boolean;
}

export function findLanded(repo: Repo, { base, target, tip, tree, hasVirtualBase }: Range): Landed {
  if (!target || !tip || target.commit === base) return { base, has: () => false };
  const changed = (from: string, to: string) => diffTrees(repo, from, to).filter(({ path }) => !isRecordPath(path));
  const onTarget = new Map(changed(base, target.commit).map(({ path, newId }) => [path, newId]));
  const has = ({ path, kind, newId }: Change) => kind === 'modify' && onTarget.get(path) === newId;
  const isShared = ({ path }: Change) => onTarget.has(path);
  if (hasVirtualBase || !changed(base, tree).some(isShared)) return { base, has };

  const hasLanded = (commit: string) => {
    const changes = changed(base, commit);
    if (changes.length === 0 || !changes.every(isShared)) return false;
    const merged = mergeTrees(repo, target.commit, commit);
    return merged.conflicts.every(isRecordPath) && changed(target.commit, merged.tree).length === 0;
  };
  const commits = git(repo, ['rev-list', '--ancestry-path', `-${MOST_COMMITS}`, `${base}..${tip}`, '--']);
  return { base: commits.split('\n').filter(Boolean).find(hasLanded) ?? base, has };
}
