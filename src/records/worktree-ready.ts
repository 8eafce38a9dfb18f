// Makes sure that committing a record in a worktree disturbs nothing: no running commit, no merge, no Jujutsu change.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { committingFile } from '../git/committing.ts';
import { type Repo, resolveCommit } from '../git/repo.ts';
import { GatesError } from '../lib/error.ts';
import { textOrEmpty } from '../lib/files.ts';
import { isAbandoned } from '../lib/process.ts';
import { runProgram } from '../lib/program.ts';
import { shellQuote } from '../lib/text.ts';
import { marks, printError } from '../output/terminal.ts';

const OPERATIONS = {
  MERGE_HEAD: 'merge',
  'rebase-merge': 'rebase',
  'rebase-apply/applying': 'am',
  'rebase-apply': 'rebase',
};

const POLL_MS = 100;
/** How long git gets to finish a commit after its hook has ended, or to give up its lock. */
const GRACE_MS = 5000;
/** How long to believe in a commit that runs in another container, where its process cannot be seen. */
const UNSEEN_COMMIT_MS = 120_000;

/** Waits for a commit that is under way, and refuses where a record would be lost or would strand other work. */
export function awaitReadyWorktree(repo: Repo): void {
  awaitRunningCommit(repo);
  refuseMidOperation(repo);
  awaitIndex(repo);
  refuseJujutsuChange(repo);
}

/** Git reads HEAD before its hooks run, and fails at the end if that has moved. */
function awaitRunningCommit(repo: Repo): void {
  const file = committingFile(repo);
  const hasEnded = () => {
    const owner = textOrEmpty(file);
    return owner === '' || isAbandoned(file, owner, UNSEEN_COMMIT_MS);
  };
  if (hasEnded()) return;
  const head = resolveCommit(repo, 'HEAD');
  printError(`${marks.note} Waiting for the commit that is under way in ${repo.root}`);
  waitUntil(hasEnded);
  waitUntil(() => resolveCommit(repo, 'HEAD') !== head, GRACE_MS);
}

/** Aborting a merge or rebase would take a record with it. */
function refuseMidOperation(repo: Repo): void {
  const operation = Object.entries(OPERATIONS).find(([file]) => existsSync(join(repo.gitDir, file)))?.[1];
  if (!operation) return;
  throw new GatesError(
    `A git ${operation} is in progress, so nothing was recorded`,
    `Finish it first: git ${operation} --continue`,
  );
}

function awaitIndex({ gitDir }: Repo): void {
  const lock = join(gitDir, 'index.lock');
  if (waitUntil(() => !existsSync(lock), GRACE_MS)) return;
  throw new GatesError(
    `Another git command holds ${lock}, so nothing was recorded`,
    'Let it finish, such as a commit whose editor is open, then run the same command again.',
  );
}

/** When git's HEAD moves, jj starts a new change on it, and leaves the present one behind on a side head. */
function refuseJujutsuChange(repo: Repo): void {
  if (!existsSync(join(repo.root, '.jj'))) return;
  const template = 'if(!empty || description, parents.map(|parent| parent.commit_id()))';
  const log = ['log', '--ignore-working-copy', '--color=never', '--no-graph', '--revisions=@', '--template', template];
  const parents = runProgram('jj', log, { cwd: repo.root }).stdout.split(' ');
  if (!parents.includes(resolveCommit(repo, 'HEAD') ?? 'none')) return;
  throw new GatesError(
    "A record here would leave Jujutsu's working-copy change behind, so nothing was recorded",
    `Start a new change on top of it, then run the same command again: jj new -R ${shellQuote(repo.root)}`,
  );
}

/** Returns whether the condition came true in time. */
function waitUntil(condition: () => boolean, limitMs = Number.POSITIVE_INFINITY): boolean {
  const deadline = Date.now() + limitMs;
  while (!condition()) {
    if (Date.now() > deadline) return false;
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, POLL_MS);
  }
  return true;
}
