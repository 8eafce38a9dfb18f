// Finds what a branch is compared with: its target, and the base commit that they share.
import { compileGlobs } from '../config/glob.ts';
import { CONFIG_PATH } from '../config/paths.ts';
import type { Config } from '../config/schema.ts';
import { diffTrees } from '../git/diff.ts';
import { emptyTree, listTree, preloadedId } from '../git/objects.ts';
import { type Repo, resolveCommit } from '../git/repo.ts';
import { git, tryGit } from '../git/run.ts';
import { GatesError } from '../lib/error.ts';
import { readAddedRecords } from '../records/stored.ts';
import { virtualBase } from './merge.ts';
import { ownBranches, quotedRemote, type Remote, remoteBranchLabel, usualRemote } from './remote.ts';
import { searchHistory } from './spent.ts';
import {
  defaultBranchConfig,
  type FallbackTarget,
  fallbackTarget,
  type Target,
  targetsOn,
  unlistedTargets,
} from './targets.ts';

/** What is judged. */
export interface Subject {
  /** The branch's name on the remote; undefined for a detached commit. */
  branch?: string;
  /** Undefined before the first commit. */
  tip?: string;
  /** The tip's own tree, or that of the working tree. */
  tree: string;
  /** The commit that a push replaces. */
  replaces?: string;
}

export interface Range extends Subject {
  /** A commit, or a tree where no commit fits. */
  base: string;
  /** Whether there are several merge bases. `base` is then their merge, which only this clone has: see `realBase`. */
  hasVirtualBase?: boolean;
  /** Undefined while the remote has no target at all. */
  target?: Target;
  /** Whether the branch is itself a target. */
  ontoTarget: boolean;
  fallback?: FallbackTarget;
}

export interface LocalOptions {
  /** Use only the tracking branches, for hooks that must not wait for a network. */
  offline?: boolean;
}

interface Candidate {
  target: Target;
  /** Empty if the histories are unrelated. */
  bases: string[];
}

/** The base to record, or to restore a file from, where another clone must have it too. */
export function realBase({ base, hasVirtualBase, target }: Range): string {
  return hasVirtualBase && target ? target.commit : base;
}

export function findRange(repo: Repo, subject: Subject, remote: Remote, config: Config): Range {
  const { branch, tip, replaces } = subject;
  const fallback = fallbackTarget(repo, remote, config.targets);
  const targets = fallback ? [...config.targets, fallback.branch] : config.targets;
  const ontoTarget = branch !== undefined && compileGlobs(targets)(branch);
  const present = ontoTarget ? (replaces ?? remote.known.commits.get(branch)) : undefined;
  const own =
    ontoTarget && present
      ? [{ label: remoteBranchLabel(remote, branch), commit: present }]
      : [...targetsOn(repo, remote, targets), ...unlistedTargets(repo, remote, targets)];
  const sources = [remote.mirrored, remote.upstream].filter((source) => source !== undefined);
  const upstream = sources.flatMap((source) => upstreamTargets(repo, source, targets, present && branch));
  const candidates = [...own, ...upstream].map((target) => ({
    target,
    bases: ontoTarget && target.commit === replaces ? [replaces] : mergeBases(repo, target, tip),
  }));
  const chosen = nearest(repo, candidates, tip);
  if (!chosen) return { ...subject, ontoTarget, base: baseBeforeInstall(repo, subject) };
  return { ...subject, ontoTarget, fallback, ...targetAndBase(repo, chosen, remote) };
}

/** The range that a push would have, for commands that are run by hand. */
export function localRange(repo: Repo, subject: Subject, ownConfig: () => Config, options: LocalOptions = {}): Range {
  const remote = remoteToPushTo(repo, subject, options);
  return findRange(repo, subject, remote, defaultBranchConfig(repo, remote) ?? ownConfig());
}

/** The range against a target that the caller names. */
export function rangeAgainst(repo: Repo, subject: Subject, target: Target): Range {
  const bases = mergeBases(repo, target, subject.tip);
  return { ...subject, ontoTarget: false, ...targetAndBase(repo, { target, bases }) };
}

/** For a push to a fork's own target, only the branch of the same name counts, unless upstream has renamed it. */
function upstreamTargets(
  repo: Repo,
  upstream: Remote,
  targets: readonly string[],
  pushed: string | undefined,
): Target[] {
  const { commits, head } = upstream.known;
  const isRenamed = head && ![...commits.keys()].some(compileGlobs(targets));
  return targetsOn(repo, upstream, isRenamed ? [head] : pushed ? [pushed] : targets);
}

function remoteToPushTo(repo: Repo, { branch }: Subject, { offline }: LocalOptions): Remote {
  const remote = usualRemote(repo, branch);
  if (remote) return offline ? { ...remote, ask: undefined } : remote;
  // Judged against itself, a local target would always pass.
  const known = ownBranches(repo);
  if (branch) known.commits.delete(branch);
  return { known };
}

/** A short branch that is up to date has its target among these. Preloading them then spares the call for the merge base. */
export const nearAncestors = (tip: string): string[] => Array.from({ length: 10 }, (_, index) => `${tip}~${index + 1}`);

function mergeBases(repo: Repo, target: Target, tip: string | undefined): string[] {
  if (!tip) return [];
  if (nearAncestors(tip).some((name) => preloadedId(name) === target.commit)) return [target.commit];
  return tryGit(repo, ['merge-base', '--all', target.commit, tip])?.split('\n') ?? [];
}

function targetAndBase(repo: Repo, { target, bases }: Candidate, remote?: Remote) {
  if (bases.length > 1) return { target, base: virtualBase(repo, bases), hasVirtualBase: true };
  return { target, base: bases[0] ?? unrelatedBase(repo, target, remote) };
}

/** The target that lacks the fewest of the tip's commits. */
function nearest(repo: Repo, candidates: Candidate[], tip: string | undefined): Candidate | undefined {
  const related = candidates.filter(({ bases }) => bases.length > 0);
  if (related.length < 2) return related[0] ?? candidates[0];
  const distanceOf = ({ target }: Candidate) =>
    Number(git(repo, ['rev-list', '--count', `${target.commit}..${tip}`, '--']));
  const distances = related.map(distanceOf);
  const tied = related.filter((_, index) => distances[index] === Math.min(...distances));
  const targetsDiffer = tied.some(({ target }) => target.commit !== tied[0]?.target.commit);
  return (targetsDiffer && tied.find((candidate) => hasRecordOfBranch(repo, candidate, tip))) || tied[0];
}

/** A squash merge does not shorten the distance to a target, but its records show which target the branch is for. */
function hasRecordOfBranch(repo: Repo, { target, bases: [base] }: Candidate, tip: string | undefined): boolean {
  const files = base && tip ? readAddedRecords(repo, diffTrees(repo, base, tip)) : [];
  const { landed } = searchHistory(repo, [target.commit], files);
  return files.some(({ path }) => landed.has(path));
}

/** With no shared history every file is new, unless the history is merely cut off. */
function unrelatedBase(repo: Repo, target: Target, remote?: Remote): string {
  if (git(repo, ['rev-parse', '--is-shallow-repository']) === 'false') return emptyTree(repo);
  throw new GatesError(
    `This shallow clone does not reach the merge base with ${target.label}`,
    `Fetch the history: git fetch --unshallow${remote?.name ? ` ${quotedRemote(remote)}` : ''}`,
  );
}

/** For a remote that has no target yet: history from before the install needs no plan. */
function baseBeforeInstall(repo: Repo, { tip, tree }: Subject): string {
  if (!tip) return tree;
  const [first] = git(repo, ['rev-list', '--reverse', '--topo-order', '--full-history', tip, '--', '.gates']).split(
    '\n',
  );
  if (!first) return tip;
  // A repository's first commit holds all that was written before the install.
  return (
    resolveCommit(repo, `${first}^`) ?? (listTree(repo, first, [CONFIG_PATH]).length > 0 ? first : emptyTree(repo))
  );
}
