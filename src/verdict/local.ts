// The verdict for commands that are run by hand or in CI: on the working tree, or on a commit.
import { ownConfig } from '../branch/policy.ts';
import { type LocalOptions, localRange, rangeAgainst } from '../branch/range.ts';
import { type BranchState, branchStateOf } from '../branch/state.ts';
import { withoutStrayFiles } from '../checks/stray-files.ts';
import { CONFIG_PATH } from '../config/paths.ts';
import { readWorkingConfig, requireWorkingConfig } from '../config/read.ts';
import type { Config } from '../config/schema.ts';
import { diffTrees } from '../git/diff.ts';
import { emptyTree } from '../git/objects.ts';
import { currentBranch, type Repo, resolveCommit } from '../git/repo.ts';
import { git, tryGit } from '../git/run.ts';
import { withWorkingTree } from '../git/snapshot.ts';
import { GatesError } from '../lib/error.ts';
import { installerCommand } from '../lib/package.ts';
import { shellQuote } from '../lib/text.ts';
import { judgeForReview } from './for-review.ts';
import type { Verdict } from './verdict.ts';

export interface WorkingVerdict extends Verdict {
  uncommitted: ReadonlySet<string>;
}

/** The verdict that committing everything and pushing would get. It runs no check. */
export function judgeWorkingTree(repo: Repo, options: LocalOptions = {}): Promise<WorkingVerdict> {
  const config = readWorkingConfig(repo);
  return withWorkingTree(repo, async (snapshot, tree) => {
    const tip = resolveCommit(repo, 'HEAD');
    const own = () => requireWorkingConfig(repo);
    const range = localRange(snapshot, { branch: currentBranch(repo), tip, tree }, own, options);
    const uncommitted = new Set(diffTrees(snapshot, tip ?? emptyTree(repo), tree).map(({ path }) => path));
    const testedTree = config && uncommitted.size > 0 ? await withoutStrayFiles(snapshot, tree, config) : undefined;
    const state = branchStateOf(snapshot, range, own);
    const verdict = await judgeForReview(snapshot, state, {
      evidence: 'stored',
      upload: { by: 'status' },
      uncommitted,
      testedTree,
    });
    return { ...verdict, uncommitted };
  });
}

/** The state of a commit, against the target that a push would have or the one that is named. */
export function commitState(repo: Repo, revision: string, target: string | undefined): BranchState {
  const tip = requireCommit(repo, revision);
  const subject = { branch: branchNamed(repo, revision), tip, tree: git(repo, ['rev-parse', `${tip}^{tree}`]) };
  const own = () => requireOwnConfig(repo, subject.tree, revision);
  const range =
    target === undefined
      ? localRange(repo, subject, own)
      : rangeAgainst(repo, subject, { label: target, commit: requireCommit(repo, preferRemote(repo, target)) });
  return branchStateOf(repo, range, own, { requireHistory: true });
}

function requireCommit(repo: Repo, revision: string): string {
  const commit = resolveCommit(repo, revision);
  if (commit) return commit;
  const [, remote, branch] = /^([^/]+)\/(.+)$/.exec(revision) ?? [];
  const fetch = remote
    ? `${shellQuote(remote)} ${shellQuote(`+refs/heads/${branch}:refs/remotes/${revision}`)}`
    : '--all';
  throw new GatesError(`"${revision}" names no commit here`, `Check the name, or fetch it: git fetch ${fetch}`);
}

/** Git would take a local branch or a tag called `origin/main` before the remote's. */
function preferRemote(repo: Repo, name: string): string {
  return name.includes('/') && resolveCommit(repo, `refs/remotes/${name}`) ? `refs/remotes/${name}` : name;
}

function branchNamed(repo: Repo, revision: string): string | undefined {
  const ref = tryGit(repo, ['rev-parse', '--verify', '--symbolic-full-name', '--end-of-options', revision]);
  return /^refs\/(?:heads|remotes\/[^/]+)\/(.+)$/.exec(ref ?? '')?.[1];
}

function requireOwnConfig(repo: Repo, tree: string, revision: string): Config {
  const config = ownConfig(repo, tree);
  if (config) return config;
  throw new GatesError(
    `Neither ${revision} nor its target has ${CONFIG_PATH}`,
    `Install the gates, and commit what that writes: ${installerCommand()}`,
  );
}
