// Commits a record on its own, leaving all other staged and unstaged work as it is.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { writeCommit } from '../git/commit.ts';
import { acceptedMessage } from '../git/commit-message.ts';
import { type Repo, resolveCommit } from '../git/repo.ts';
import { git } from '../git/run.ts';
import { makeStateFolder } from '../git/scratch.ts';
import { GatesError } from '../lib/error.ts';
import { packagePath } from '../lib/package.ts';
import { processTag } from '../lib/process.ts';
import { runProgram } from '../lib/program.ts';
import { replaceTrailers } from './trailers.ts';
import { awaitReadyWorktree } from './worktree-ready.ts';

export interface FileCommit {
  path: string;
  text: string;
  /** The subject without its prefix, such as `approve ID`. */
  summary: string;
  /** The Gate-* trailers for the commit's tree. */
  trailersFor: (tree: string) => string[];
}

/**
 * Writes a commit that adds one file to `parent`. Changes no ref, index or working file, so `parent` may be any commit.
 * The message hooks of `repo`'s worktree run unless `runHooks` is false.
 */
export function writeFileCommit(
  repo: Repo,
  parent: string | undefined,
  { path, text, summary, trailersFor }: FileCommit,
  { runHooks = true } = {},
): string {
  const index = join(makeStateFolder(repo, 'scratch'), `${processTag()}-index`);
  const repoWithIndex = { ...repo, env: { ...repo.env, GIT_INDEX_FILE: index } };
  try {
    const blob = git(repo, ['hash-object', '-w', '--stdin'], { input: text });
    git(repoWithIndex, ['read-tree', parent ?? '--empty']);
    git(repoWithIndex, ['update-index', '--add', '--cacheinfo', `100644,${blob},${path}`]);
    const tree = git(repoWithIndex, ['write-tree', '--missing-ok']);
    const message = replaceTrailers(acceptedMessage(repoWithIndex, { summary, parent, runHooks }), trailersFor(tree));
    return writeCommit(repo, { tree, parents: parent ? [parent] : [], message });
  } finally {
    rmSync(index, { force: true });
  }
}

/** Commits new files, one a commit, on the branch of `repo`'s worktree: all of them, or none. HEAD must be at `parent`. */
export function commitNewFiles(repo: Repo, files: readonly FileCommit[], parent = resolveCommit(repo, 'HEAD')): void {
  awaitReadyWorktree(repo);
  const commit = files.reduce((last, file) => writeFileCommit(repo, last, file), parent) ?? '';
  const script = [packagePath('bin/commit-file.sh'), commit, parent ?? '', ...files.map(({ path }) => path)];
  // Detached, so that a signal to this command cannot interrupt the script halfway.
  const { status, output } = runProgram('sh', script, { cwd: repo.root, detached: true });
  if (status === 0) return;
  throw new GatesError(`Nothing was recorded: ${output}`, 'Remove the cause, then run the command again.');
}
