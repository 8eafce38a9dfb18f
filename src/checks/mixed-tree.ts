// Builds a tree that mixes files of the base and the tip. Test-first runs the new tests on the old code, and the test
// guard's replay runs the old tests on the new code.
import type { Config } from '../config/schema.ts';
import { type Change, indexInfo } from '../git/diff.ts';
import type { Repo } from '../git/repo.ts';
import { git } from '../git/run.ts';
import { withPrivateIndex } from '../git/scratch.ts';
import { loadTree } from '../git/worktree.ts';

/** A file to put into a tree. Zeros for its id and mode remove it. */
export type TreeEdit = Pick<Change, 'path' | 'newId' | 'newMode'>;

export type RunConfig = Pick<Config, 'checks' | 'isolate'>;

export function treeWith(repo: Repo, start: string, edits: readonly TreeEdit[]): Promise<string> {
  return withPrivateIndex(repo, (indexed) => {
    loadTree(indexed, start);
    git(indexed, ['update-index', '-z', '--index-info'], { input: indexInfo(edits) });
    return git(indexed, ['write-tree']);
  });
}
