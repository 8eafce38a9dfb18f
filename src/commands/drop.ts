// `git gates drop`: takes files out of the commits that are not pushed yet.
import { type Drop, dropFromCommits, unpushedCommits } from '../approval/drop.ts';
import { mustLeaveHistory } from '../branch/drafts.ts';
import { realBase } from '../branch/range.ts';
import { rememberRefusedFiles } from '../branch/refusals.ts';
import { type BranchState, headState } from '../branch/state.ts';
import { isRecordPath } from '../config/paths.ts';
import { listTree } from '../git/objects.ts';
import { openRepo, type Repo, repoPath, typedPath } from '../git/repo.ts';
import { GatesError } from '../lib/error.ts';
import { listSome, printable, shortId } from '../lib/text.ts';
import { marks, print } from '../output/terminal.ts';
import { awaitReadyWorktree } from '../records/worktree-ready.ts';
import { changesIn, leftInHistory, publishedPaths, refusedChanges } from '../verdict/history.ts';
import { scopeFindingsUnder } from '../verdict/verdict.ts';
import { type Command, command } from './command.ts';

export const dropCommand: Command = command({
  usage: 'drop [paths..]',
  summary: 'Take refused files out of the commits that are not pushed',
  options: (parser) =>
    parser.positional('paths', {
      type: 'string',
      array: true,
      describe: 'Files or folders; by default all that is refused',
    }),
  async run({ paths: typed = [] }) {
    const repo = openRepo();
    awaitReadyWorktree(repo);
    const state = headState(repo, { offline: true });
    const commits = unpushedCommits(repo, state);
    const drops = commits.length > 0 ? dropsFor(repo, state, commits, typed) : [];
    if (drops.length === 0) throw nothingToDrop(typed[0]);
    const published = publishedPaths(repo, state);
    refuseUndoingRemoval(state, drops, published);
    const tip = await dropFromCommits(repo, commits, drops);
    if (tip === commits.at(-1)) throw nothingToDrop(typed[0]);
    rememberDropped(repo, commits, drops);

    const namesOf = (some: Drop[]) => printable(listSome(some.map(({ path }) => path)));
    print(
      `${marks.pass} Rewrote the commits that are not pushed. Until git prunes them, the old ones are at ${shortId(commits.at(-1) ?? '')}.`,
    );
    const earlier = drops.filter(({ kind }) => kind === 'earlier');
    if (earlier.length > 0) print(`  They no longer hold the refused content of: ${namesOf(earlier)}`);
    const whole = drops.filter(({ kind }) => kind === 'whole');
    if (whole.length > 0) {
      print(`  They no longer change: ${namesOf(whole)}`);
      print('  Your files are as they were. Unless you stash or ignore these, git add --all brings them back.');
    }
    const exposed = drops.filter(({ path }) => published.has(path));
    if (exposed.length > 0)
      print(`${marks.warn} A remote has an earlier version already, so replace any secret in: ${namesOf(exposed)}`);
    print('  For fresh evidence trailers: git gates stamp --all');
    return 0;
  },
});

/** Commits that some remote has are never rewritten, so dropping the later one that undoes them would bring the file back. */
function refuseUndoingRemoval(
  { changes, range }: BranchState,
  drops: readonly Drop[],
  published: ReadonlySet<string>,
): void {
  const changed = new Set(changes.map(({ path }) => path));
  const undone = drops.find(({ path, kind }) => kind === 'whole' && published.has(path) && !changed.has(path));
  if (!undone) return;
  throw new GatesError(
    `A remote has a commit with ${printable(undone.path)} already, so nothing was changed`,
    `Replace any secret in it. To keep it from other remotes, squash the branch: git reset --soft ${realBase(range)} && git commit`,
  );
}

/** `git add --all`, or another branch on the old commits, can bring a file back that no verdict has seen. */
function rememberDropped(repo: Repo, commits: readonly string[], drops: readonly Drop[]): void {
  const paths = new Set(drops.filter(({ kind }) => kind === 'whole').map(({ path }) => path));
  const versions = changesIn(repo, commits).filter(({ path }) => paths.has(path));
  rememberRefusedFiles(repo, versions.filter(mustLeaveHistory), 'push');
}

function dropsFor(repo: Repo, state: BranchState, commits: readonly string[], typed: readonly string[]): Drop[] {
  const refused = refusedChanges(state, scopeFindingsUnder(repo, state, state.approvals));
  const blocked = new Set(refused.map(({ path }) => path));
  const earlier = leftInHistory(repo, state);
  const touched = [...new Set(changesIn(repo, commits).map(({ path }) => path))].filter((path) => !isRecordPath(path));
  const isRefused = (path: string) => blocked.has(path) || earlier.has(path);
  // A folder stands for what is refused in it, so that approved work stays.
  const refusedIfAny = (paths: string[]) => (paths.some(isRefused) ? paths.filter(isRefused) : paths);
  const named =
    typed.length > 0
      ? typed.flatMap((name) => refusedIfAny(pathsNamed(repo, name, touched)))
      : touched.filter(isRefused);
  const present = new Map(listTree(repo, state.range.tree).map(({ path, id }) => [path, id]));
  return [...new Set(named)].map((path): Drop => {
    const ids = earlier.get(path);
    const isTipAccepted = ids && !blocked.has(path) && !ids.includes(present.get(path) ?? '');
    return isTipAccepted ? { path, kind: 'earlier', ids } : { path, kind: 'whole' };
  });
}

function pathsNamed(repo: Repo, typed: string, touched: readonly string[]): string[] {
  const name = repoPath(repo, typedPath(typed)).normalize('NFC');
  const paths = touched.filter((path) => `${path.normalize('NFC')}/`.startsWith(`${name}/`));
  if (paths.length === 0) throw nothingToDrop(typed);
  return paths;
}

function nothingToDrop(typed: string | undefined): GatesError {
  return new GatesError(
    `No commit that is still to be pushed changes ${typed ?? 'a refused file'}, so nothing was changed`,
    'What a remote has is never rewritten: undo it in a new commit, and replace any secret in it. To see what blocks: git gates status',
  );
}
