import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { writeCommit } from '../git/commit.ts';
import { type Repo, resolveCommit } from '../git/repo.ts';
import { git } from '../git/run.ts';
import { GatesError } from '../report/error.ts';

const OPERATIONS = {
  MERGE_HEAD: 'merge',
  'rebase-merge': 'rebase',
  'rebase-apply/applying': 'am',
  'rebase-apply': 'rebase',
};

/** Aborting a merge or rebase would take a record with it. */
export function refuseMidOperation(repo: Repo): void {
  const operation = Object.entries(OPERATIONS).find(([file]) => existsSync(join(repo.gitDir, file)))?.[1];
  if (!operation) return;
  throw new GatesError(
    `A git ${operation} is in progress, so nothing was recorded`,
    `Finish it first: git ${operation} --continue`,
  );
}

/** Commits one new file alone, with no hook run, and leaves all other staged and unstaged work as it is. */
export function commitFile(repo: Repo, path: string, text: string, messageFor: (tree: string) => string): void {
  refuseMidOperation(repo);
  const parent = resolveCommit(repo, 'HEAD');
  const blob = git(repo, ['hash-object', '-w', '--stdin'], { input: text });
  const stage = ['update-index', '--add', '--cacheinfo', `100644,${blob},${path}`];
  const tree = treeWith(repo, parent, stage);
  const message = messageFor(tree);
  const parents = parent ? [parent] : [];
  const commit = writeCommit(repo, { tree, parents, message });

  // HEAD moves last: a kill before it leaves the file staged, never a commit that the index would undo.
  git(repo, stage);
  try {
    git(repo, ['checkout-index', '--force', '--index', '--', path]);
    git(repo, ['update-ref', '-m', `commit: ${message.split('\n')[0]}`, 'HEAD', commit, parent ?? '']);
  } catch (error) {
    rmSync(join(repo.root, path), { force: true });
    git(repo, ['update-index', '--force-remove', '--', path]);
    throw error;
  }
}

function treeWith(repo: Repo, parent: string | undefined, stage: string[]): string {
  const folder = mkdtempSync(join(tmpdir(), 'gates-index-'));
  const options = { env: { GIT_INDEX_FILE: join(folder, 'index') } };
  try {
    git(repo, ['read-tree', parent ?? '--empty'], options);
    git(repo, stage, options);
    return git(repo, ['write-tree', '--missing-ok'], options);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
