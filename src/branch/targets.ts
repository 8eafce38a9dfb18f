// Which branches of a remote are targets, also when the config names one that has been renamed or deleted.
import { compileGlobs, isPattern } from '../config/glob.ts';
import type { Config } from '../config/schema.ts';
import { gitConfig, type Repo, resolveCommit } from '../git/repo.ts';
import { git } from '../git/run.ts';
import { GatesError } from '../lib/error.ts';
import { listSome } from '../lib/text.ts';
import { recordsAt } from '../records/stored.ts';
import { configAt, policyAt, preloadConfigs } from './policy.ts';
import {
  type Branches,
  commitOf,
  forgetIfDeleted,
  hasBranch,
  ownBranches,
  quotedRemote,
  type Remote,
  remoteBranchLabel,
  usualRemote,
} from './remote.ts';

export interface Target {
  /** As messages call it: `origin/main`. */
  label: string;
  commit: string;
}

/** A branch that is treated as a target because a configured one does not exist. */
export interface FallbackTarget {
  branch: string;
  missing: string[];
}

interface ConfiguredBranch {
  branch: string;
  config: Config;
}

/** The config that names the targets and the gated branches. It is never the tip's, which could name itself. */
export function defaultBranchConfig(repo: Repo, remote: Remote): Config | undefined {
  const { found, exists } = findDefaultBranch(repo, remote);
  const config = found?.config ?? (remote.upstream && defaultBranchConfig(repo, remote.upstream));
  if (config || exists) return config;
  // A bare repository's HEAD often names a branch that nobody pushed.
  const branches = branchesWithConfig(repo, remote);
  return (branches.find(isOwnTarget) ?? branches[0])?.config;
}

/** The targets that a remote has, in the order of the list. */
export function targetsOn(repo: Repo, remote: Remote, globs: readonly string[]): Target[] {
  const isTarget = compileGlobs(globs);
  const known = [...remote.known.commits.keys()].filter(isTarget);
  const live = known.length === 0 && remote.ask ? [...remote.ask().commits.keys()].filter(isTarget) : [];
  return [...new Set([...namedTargets(globs), ...known, ...live])].flatMap((branch) => {
    const commit = commitOf(repo, remote, branch);
    return commit ? [{ label: remoteBranchLabel(remote, branch), commit }] : [];
  });
}

/**
 * For a commit, which does not know where it will be pushed: the targets of every remote, or else the local ones.
 * Undefined if a target is missing and nothing takes its place.
 */
export function targetCommits(repo: Repo, globs: readonly string[]): string[] | undefined {
  const isTarget = compileGlobs(globs);
  const refs = git(repo, ['for-each-ref', '--format=%(objectname)%(HEAD)%(refname)', 'refs/remotes/', 'refs/heads/']);
  const branchesLike = (pattern: RegExp) =>
    [...refs.matchAll(pattern)].map(([, commit = '', name = '']) => ({ commit, name }));
  const tracking = branchesLike(/^(\w+) refs\/remotes\/[^/]+\/(.+)$/gm);
  const commits = tracking.filter(({ name }) => isTarget(name)).map(({ commit }) => commit);
  const hasAll = namedTargets(globs).every((target) => tracking.some(({ name }) => name === target));
  if (hasAll && commits.length > 0) return commits;

  const remote = { ...(usualRemote(repo, undefined) ?? { known: ownBranches(repo) }), ask: undefined };
  try {
    const fallback = fallbackTarget(repo, remote, globs);
    const commit = fallback && remote.known.commits.get(fallback.branch);
    if (commit) commits.push(commit);
  } catch (error) {
    if (error instanceof GatesError) return undefined;
    throw error;
  }
  // The checked-out branch is marked with a star, so this leaves it out.
  const local = branchesLike(/^(\w+) refs\/heads\/(.+)$/gm).filter(({ name }) => isTarget(name));
  return commits.length > 0 ? commits : local.map(({ commit }) => commit);
}

/**
 * The branch to use in place of a missing target, usually the default branch under its new name. Without one, a remote
 * that has long had the gates would look newly installed, and every spent approval would count again.
 */
export function fallbackTarget(repo: Repo, remote: Remote, globs: readonly string[]): FallbackTarget | undefined {
  const isTarget = compileGlobs(globs);
  const known = [...remote.known.commits.keys(), ...(remote.upstream?.known.commits.keys() ?? [])];
  const unknown = namedTargets(globs).filter((branch) => !known.includes(branch));
  if (unknown.length === 0 && known.some(isTarget)) return undefined;

  const { found } = findDefaultBranch(repo, remote);
  if (found && isTarget(found.branch)) return undefined;
  const missing = unknown.filter((branch) => !hasBranch(remote, branch));
  if (known.some(isTarget) || [...(remote.ask?.().commits.keys() ?? [])].some(isTarget)) {
    return found && missing.length > 0 ? { branch: found.branch, missing } : undefined;
  }
  const branch = found?.branch ?? onlyBranchWithConfig(repo, remote, globs);
  return branch === undefined ? undefined : { branch, missing: [...globs] };
}

/** A host makes the first branch that it gets the default. Such a branch has only its own records. */
export const holdsLandedWork = (repo: Repo, commit: string, branch: string): boolean =>
  recordsAt(repo, commit).some((record) => record.branch !== branch);

/** The default branch, if work lands there although it is no target, as when a renamed target's old name is back. */
export function unlistedTargets(repo: Repo, remote: Remote, globs: readonly string[]): Target[] {
  const { head, commits } = remote.known;
  const commit = head && commits.get(head);
  if (!commit || compileGlobs(globs)(head) || !holdsLandedWork(repo, commit, head)) return [];
  return [{ label: remoteBranchLabel(remote, head), commit }];
}

/** With no default branch to go by, exactly one branch must have a config. */
function onlyBranchWithConfig(repo: Repo, remote: Remote, globs: readonly string[]): string | undefined {
  const tracksThisRemote = (branch: string) =>
    remote.name
      ? gitConfig(repo, `branch.${branch}.remote`) === remote.name
      : gitConfig(repo, `branch.${branch}.merge`);
  const isNotPushedYet = (branch: string) => resolveCommit(repo, `refs/heads/${branch}`) && !tracksThisRemote(branch);
  if (namedTargets(globs).some(isNotPushedYet)) return undefined;
  // Offline, a single-branch clone cannot tell a missing target from one that it does not fetch.
  if (remote.name && !remote.ask && !gitConfig(repo, `remote.${remote.name}.fetch`)?.includes('*')) return undefined;
  const branches = branchesWithConfig(repo, remote);
  const names = (branches.some(isOwnTarget) ? branches.filter(isOwnTarget) : branches).map(({ branch }) => branch);
  if (names.length < 2) return names[0];
  throw new GatesError(
    `The target ${globs.join(', ')} does not exist, and no default branch says which of these took its place: ${listSome(names, 10)}`,
    remote.name && !remote.ask
      ? `Ask the remote for its default branch: git remote set-head ${quotedRemote(remote)} --auto`
      : `Have a person name the branch that work merges into${repo.root === repo.gitDir ? ', on the server' : ''}: git config gates.target NAME`,
  );
}

/** The first candidate for the default branch that has a config, and whether any candidate exists at all. */
function findDefaultBranch(repo: Repo, remote: Remote): { found?: ConfiguredBranch; exists: boolean } {
  let exists = false;
  const search = (head: string | undefined, lookUp: (branch: string) => string | undefined) => {
    for (const branch of defaultBranchNames(repo, head)) {
      const commit = lookUp(branch);
      const config = commit && policyAt(repo, commit).config;
      exists ||= commit !== undefined;
      if (config) return { branch, config };
    }
    return undefined;
  };
  const fetched = search(remote.known.head, (branch) => {
    forgetIfDeleted(repo, remote, branch);
    return remote.known.commits.get(branch);
  });
  if (fetched || exists || !remote.ask) return { found: fetched, exists };
  const found = search(remote.ask().head, (branch) => commitOf(repo, remote, branch));
  return { found, exists };
}

/** The default branch's commit, as far as that shows with no git call. */
export const likelyDefaultCommit = ({ commits, head }: Branches): string | undefined => commits.get(head ?? 'main');

export const USUAL_DEFAULT_BRANCHES = ['main', 'master'];

function* defaultBranchNames(repo: Repo, head: string | undefined): Generator<string> {
  if (head) yield head;
  const noted = gitConfig(repo, 'gates.target');
  if (noted) yield noted;
  yield* USUAL_DEFAULT_BRANCHES;
}

function branchesWithConfig(repo: Repo, { known }: Remote): ConfiguredBranch[] {
  preloadConfigs(repo, [...known.commits.values()]);
  return [...known.commits].flatMap(([branch, commit]) => {
    const { config } = configAt(repo, commit);
    return config ? [{ branch, config }] : [];
  });
}

const isOwnTarget = ({ branch, config }: ConfiguredBranch): boolean => compileGlobs(config.targets)(branch);

/** The entries of `targets` that are plain branch names. */
function namedTargets(globs: readonly string[]): string[] {
  return globs.filter((glob) => !isPattern(glob) && !/^!|\/$/.test(glob)).filter(compileGlobs(globs));
}
