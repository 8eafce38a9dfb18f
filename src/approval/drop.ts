// Rewrites the commits that no remote has, so that they hold nothing of some files. The working tree is not touched.
import { notPushedInput } from '../branch/pushed.ts';
import type { BranchState } from '../branch/state.ts';
import { type Commit, copyNotes, readCommit, trailerValues, wouldLoseSignature, writeCommit } from '../git/commit.ts';
import { diffTrees, indexInfo, parseRawDiff, RAW_DIFF_FLAGS } from '../git/diff.ts';
import { emptyTree, listTree } from '../git/objects.ts';
import type { Repo } from '../git/repo.ts';
import { git, gitFields, tryGit } from '../git/run.ts';
import { withPrivateIndex } from '../git/scratch.ts';
import { GatesError } from '../lib/error.ts';
import { memoize } from '../lib/grouping.ts';
import { printable, shortId } from '../lib/text.ts';
import { PLAN_KEY, planTrailer, replaceTrailers, withoutEarlierEvidence } from '../records/trailers.ts';

/** What to do with each path: undo every change to it, or put the tip's version in place of these earlier ones. */
export type Drop = { path: string; kind: 'whole' } | { path: string; kind: 'earlier'; ids: readonly string[] };

/** `MODE ID` by path, for the paths that are dropped. */
type Files = Map<string, string>;

/** Parents first. */
export function unpushedCommits(repo: Repo, { range: { tip, base } }: BranchState): string[] {
  if (!tip) return [];
  const revisions = ['--ignore-missing', '--stdin', tip, '--not', base, '--remotes'];
  return git(repo, ['rev-list', '--topo-order', '--reverse', ...revisions, '--'], { input: notPushedInput(repo) })
    .split('\n')
    .filter(Boolean);
}

/** Moves HEAD to the rewritten commits, once, at the end. Returns the new tip. */
export async function dropFromCommits(repo: Repo, commits: readonly string[], drops: readonly Drop[]): Promise<string> {
  const tip = commits.at(-1) as string;
  const rewritten = await withPrivateIndex(repo, (scratch) => rewrite(scratch, commits, drops));
  if (rewritten === tip) return tip;
  const staged = parseRawDiff(gitFields(repo, ['diff-index', '--cached', ...RAW_DIFF_FLAGS, tip, '--']));
  const stagedPaths = new Set(staged.map(({ path }) => path));
  // What the user has staged for such a file may exist nowhere else, so it stays.
  const stale = diffTrees(repo, tip, rewritten).filter(({ path }) => !stagedPaths.has(path));
  git(repo, ['update-ref', '-m', 'gates drop', 'HEAD', rewritten, tip]);
  git(repo, ['update-index', '-z', '--index-info'], { input: indexInfo(stale) });
  return rewritten;
}

function rewrite(scratch: Repo, commits: readonly string[], drops: readonly Drop[]): string {
  const paths = new Set(drops.map(({ path }) => path));
  const filesIn = memoize((commit): Files => {
    const files = listTree(scratch, commit).filter(({ path }) => paths.has(path));
    return new Map(files.map(({ path, mode, id }) => [path, `${mode} ${id}`]));
  });
  const tip = commits.at(-1) as string;
  const successors = new Map<string, string>();
  const rewritten = new Map<string, string>();

  for (const commit of commits.map((id) => readCommit(scratch, id))) {
    const parents = [...new Set(commit.parents.map((parent) => successors.get(parent) ?? parent))];
    const base = parents.length > 1 ? tryGit(scratch, ['merge-base', ...parents]) : undefined;
    const wanted = (drop: Drop): string | undefined => {
      const at = (revision: string | undefined) => (revision ? filesIn(revision).get(drop.path) : undefined);
      const own = at(commit.id);
      if (drop.kind === 'earlier') return drop.ids.some((id) => own?.endsWith(id)) ? at(tip) : own;
      // A merge keeps the change that one side brings, such as the target's own edit.
      const sides = parents.filter((parent) => at(parent) !== at(base));
      if (new Set(sides.map(at)).size <= 1) return at(sides[0] ?? parents[0]);
      // Both sides changed it in commits that stay, so only this merge's own version has both changes.
      if (parents.map(at).join() === commit.parents.map(at).join()) return own;
      throw mergeError(commit.id, drop.path);
    };
    const edits = drops.map((drop) => ({ path: drop.path, file: wanted(drop) }));
    const needed = edits.filter(({ path, file }) => file !== filesIn(commit.id).get(path));
    const tree = needed.length > 0 ? treeWith(scratch, commit.tree, needed) : commit.tree;
    const successor = successorOf(scratch, commit, tree, parents);
    successors.set(commit.id, successor);
    // A commit that became empty is gone, and its notes are not its parent's.
    if (successor !== commit.id && !parents.includes(successor)) rewritten.set(commit.id, successor);
  }
  copyNotes(scratch, rewritten);
  return successors.get(tip) as string;
}

function mergeError(merge: string, path: string): GatesError {
  return new GatesError(
    `${shortId(merge)} merges two changes to ${printable(path)}, and only a part of one can be dropped, so nothing was changed`,
    `Put the commits in a line, then run the same command again: git rebase ${shortId(merge)}^2`,
  );
}

function treeWith(scratch: Repo, tree: string, edits: readonly { path: string; file: string | undefined }[]): string {
  const absent = `0 ${'0'.repeat(tree.length)}`;
  const input = edits.map(({ path, file }) => `${file ?? absent}\t${path}\0`).join('');
  git(scratch, ['read-tree', tree]);
  git(scratch, ['update-index', '-z', '--replace', '--index-info'], { input });
  return git(scratch, ['write-tree', '--missing-ok']);
}

function successorOf(repo: Repo, commit: Commit, tree: string, parents: string[]): string {
  const { id } = commit;
  if (tree === commit.tree && parents.join() === commit.parents.join()) return id;
  const [parent] = parents;
  const treeOf = (revision: string | undefined) => (revision ? readCommit(repo, revision).tree : emptyTree(repo));
  const becomesEmpty = parents.length === 1 && tree === treeOf(parent) && commit.tree !== treeOf(commit.parents[0]);
  if (parent && becomesEmpty) return parent;
  if (wouldLoseSignature(repo, id)) {
    throw new GatesError(
      `${shortId(id)} has a signature that you cannot make again, so nothing was changed`,
      'Ask its author to run the same command.',
    );
  }
  // The recorded results were about other trees, and may quote a dropped config.
  const plans = () => trailerValues(repo, id, PLAN_KEY).map(planTrailer);
  const message =
    tree === commit.tree ? commit.message : replaceTrailers(withoutEarlierEvidence(commit.message), plans());
  return writeCommit(repo, { ...commit, tree, parents, message });
}
