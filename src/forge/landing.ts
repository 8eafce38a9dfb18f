// Finds what a merge button landed: the pull request, the target's tip before it, and the reviews that cover it.
import { mergeTrees } from '../branch/merge.ts';
import { ownConfig } from '../branch/policy.ts';
import { type BranchState, branchStateOf } from '../branch/state.ts';
import { CONFIG_PATH } from '../config/paths.ts';
import { type Repo, resolveCommit } from '../git/repo.ts';
import { git, tryGit } from '../git/run.ts';
import { GatesError } from '../lib/error.ts';
import { shortId } from '../lib/text.ts';
import type { GatesNote } from '../records/note.ts';
import type { Forge, PullRequest } from './forge.ts';
import { requirePullRequest } from './open.ts';
import { fetchCommit, readReviews } from './reviews.ts';

/** A note that has no results yet. */
export interface Landing extends Omit<GatesNote, 'evidence'> {
  commit: string;
  /** The pull request's target. */
  targetBranch?: string;
  /** Why a review does not count. */
  remarks: string[];
}

/** A merge queue lands several pull requests in one push. `since` is the target's tip before that push. Newest first. */
export async function findLandings(repo: Repo, forge: Forge | undefined, tip: string, since?: string) {
  const pushed = since ? firstParents(repo, tip, `^${since}`) : [];
  const pushedBranch = process.env.CI_COMMIT_BRANCH ?? process.env.GITHUB_REF_NAME;
  const landings: Landing[] = [];
  for (let commit = tip; ; ) {
    const landing = await findLanding(repo, forge, commit, pushed.length > 0 ? since : undefined);
    landings.push(landing);
    commit = landing.before;
    // A branch that is moved up to another gets all of that one's merges, which have their notes already.
    const isForAnother = pushedBranch && landing.targetBranch !== pushedBranch;
    if (isForAnother || !pushed.includes(commit)) return landings;
  }
}

async function findLanding(repo: Repo, forge: Forge | undefined, commit: string, since?: string): Promise<Landing> {
  const parent = resolveCommit(repo, `${commit}^`);
  if (!parent) {
    throw new GatesError(`${shortId(commit)} has no parent here`, 'In a shallow clone: git fetch --unshallow');
  }
  const number = await forge?.mergedAs(commit);
  if (!forge || number === undefined) return { commit, before: since ?? parent, reviews: [], remarks: [] };

  const pullRequest = await requirePullRequest(forge, number);
  const { head, targetBranch } = pullRequest;
  if (!fetchCommit(repo, forge, head, forge.headRef(number))) {
    throw new GatesError(
      `The head of pull request ${number}, ${shortId(head)}, cannot be fetched`,
      `Fetch it, then run this again: git fetch origin ${forge.headRef(number)}`,
    );
  }
  const before = tipBeforeMerge(repo, commit, pullRequest) ?? parent;
  const { counted, notes } = await readReviews(repo, forge, pullRequest, landedState(repo, { commit, before }));
  return {
    commit,
    before,
    targetBranch,
    pullRequest: { number, head },
    reviews: counted,
    remarks: notes.map(({ message }) => message),
  };
}

const firstParents = (repo: Repo, ...args: string[]): string[] =>
  git(repo, ['rev-list', '--first-parent', ...args, '--'])
    .split('\n')
    .filter(Boolean);

/** No forge says which button was used. So this finds the oldest commit that, merged with the head, gives what landed. */
function tipBeforeMerge(repo: Repo, commit: string, { head, base }: PullRequest): string | undefined {
  if (commit === head) {
    const forkPoint = tryGit(repo, ['merge-base', base, head]);
    return forkPoint === head ? undefined : forkPoint;
  }
  const ownCommits = Number(git(repo, ['rev-list', '--count', '--no-merges', head, `^${commit}`, '--']));
  const candidates = firstParents(repo, '--skip=1', `--max-count=${ownCommits}`, commit, `^${head}`);
  const oldest = candidates.at(-1) ?? commit;
  const forkPoint = candidates.length < ownCommits ? resolveCommit(repo, `${oldest}^`) : undefined;
  const tree = git(repo, ['rev-parse', `${commit}^{tree}`]);
  return [...candidates, ...(forkPoint ? [forkPoint] : [])].findLast(
    (candidate) => mergeTrees(repo, candidate, head).tree === tree,
  );
}

/** What landed, as a branch against the target as it was. So the config from before the merge applies. */
export function landedState(repo: Repo, { commit, before }: Pick<Landing, 'commit' | 'before'>): BranchState {
  const tree = git(repo, ['rev-parse', `${commit}^{tree}`]);
  const range = { tip: commit, tree, base: before, target: { label: 'the target', commit: before }, ontoTarget: false };
  return branchStateOf(repo, range, () => {
    const config = ownConfig(repo, tree);
    if (config) return config;
    throw new GatesError(`${shortId(commit)} has no ${CONFIG_PATH}`, 'Name a commit from after the install.');
  });
}
