// Finds the target branch as a push does, tells its commits from those of other branches, and judges an unmerged branch.
import { policyAt } from '../branch/policy.ts';
import { findRange, rangeAgainst } from '../branch/range.ts';
import { ownBranches, type Remote, usualRemote } from '../branch/remote.ts';
import { branchStateOf } from '../branch/state.ts';
import { defaultBranchConfig, type Target } from '../branch/targets.ts';
import type { Config } from '../config/schema.ts';
import { blocks, type Finding } from '../findings/finding.ts';
import { belongsToGate } from '../gates/waivers.ts';
import { unlessGatesError } from '../lib/error.ts';
import { judge } from '../verdict/verdict.ts';
import type { CommitNode, Graph } from './graph.ts';
import { withScratchObjects } from './history/git.ts';
import { commitsIn, type History } from './history/history.ts';

export interface AuditTarget extends Target {
  /** The remote that it is on, unless it is a local branch. */
  remote: string | undefined;
  /** Its config today. Undefined if it has none. */
  config: Config | undefined;
  /** The commits that the audited tip has and the target lacks. Empty once the tip is merged. */
  unmerged: ReadonlySet<string>;
}

const subjectOf = ({ id, tree }: CommitNode) => ({ tip: id, tree });

/** A bare clone has its remote's branches as its own. */
export function findAuditTarget(history: History, tip: CommitNode): Promise<AuditTarget | undefined> {
  return withScratchObjects(history.repo, async (repo) => {
    const usual = usualRemote(repo, undefined);
    const remote: Remote = usual?.known.commits.size ? { ...usual, ask: undefined } : { known: ownBranches(repo) };
    const config = defaultBranchConfig(repo, remote) ?? tip.policy.config;
    const target = config && unlessGatesError(() => findRange(repo, subjectOf(tip), remote, config).target);
    if (!target) return undefined;
    const unmerged =
      tip.id === target.commit ? [] : await commitsIn(history, { tips: [tip.id], hidden: [target.commit] });
    const { config: targetConfig } = policyAt(repo, target.commit);
    return { ...target, remote: remote.name, config: targetConfig, unmerged: new Set(unmerged.map(({ id }) => id)) };
  });
}

/** What blocks a push of `tip`, as far as that shows with nothing run. The audit judges evidence commit by commit. */
export function judgeUnmerged(history: History, tip: CommitNode, target: AuditTarget): Promise<Finding[]> {
  return withScratchObjects(history.repo, async (repo) => {
    const config = target.config ?? tip.policy.config;
    if (!config) return [];
    const state = branchStateOf(repo, rangeAgainst(repo, subjectOf(tip), target), () => config);
    const { findings } = await judge(repo, state, { evidence: 'required-trailers', quiet: true });
    return findings.filter((finding) => blocks(finding) && !belongsToGate(finding.code, 'evidence'));
  });
}

/** Sets `onTarget` along first parents, from the tip or, if that is unmerged, from where its branch meets the target. */
export function markTargetCommits({ nodes, boundary }: Graph, target: AuditTarget | undefined): void {
  const isMerged = ({ id }: CommitNode) => !target?.unmerged.has(id);
  for (const node of [...nodes.slice(0, 1), ...boundary]) node.onTarget = isMerged(node);
  for (const node of nodes) {
    if (!isMerged(node)) for (const parent of node.parents) parent.onTarget = isMerged(parent);
    else if (node.onTarget && node.parents[0]) node.parents[0].onTarget = true;
  }
}
