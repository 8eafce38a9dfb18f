import type { Repo } from '../git/repo.ts';
import { type AdrIndex, buildIndex } from './build-index.ts';
import { recordPaths } from './names.ts';
import { type Snapshot, workingSnapshot } from './snapshot.ts';

export function indexOf(snapshot: Snapshot, dirs: readonly string[]): AdrIndex {
  return buildIndex(
    recordPaths([...snapshot.keys()], dirs).flatMap((path) => snapshot.get(path) ?? []),
    dirs,
  );
}

/** The index of the working tree, untracked records included. One git call. */
export function readWorkingIndex(repo: Repo, dirs: readonly string[]): AdrIndex {
  return indexOf(workingSnapshot(repo, dirs), dirs);
}
