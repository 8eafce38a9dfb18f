// Asks again what a change's risk mode needed, where history shows all that landed together.

import { rangeAgainst } from '../branch/range.ts';
import { branchStateOf } from '../branch/state.ts';
import { blocks } from '../findings/finding.ts';
import { applyWaivers } from '../gates/waivers.ts';
import { judgeMode } from '../modes/index.ts';
import { freshWaivers } from '../verdict/verdict.ts';
import { isPlainMerge } from './arrivals.ts';
import { addFindings, type CommitNode } from './graph.ts';
import { withScratchObjects } from './history/git.ts';
import type { History } from './history/history.ts';
import type { Landing } from './landings.ts';

/** The findings go on the commit with which the change landed. */
export async function judgeLandedModes(
  history: History,
  nodes: readonly CommitNode[],
  landings: ReadonlyMap<CommitNode, Landing>,
): Promise<void> {
  for (const node of nodes) {
    const before = landings.get(node)?.before ?? node.parents[0];
    const config = before?.policy.config;
    if (!before || !config?.modes.enforce) continue;
    const landing = landings.get(node);
    if (landing ? landing.commit !== node : !isPlainMerge(node)) continue;

    // A merge still has the branch as it was pushed.
    const tip = (node.parents[0] === before && node.parents[1]) || node;
    await withScratchObjects(history.repo, async (repo) => {
      const range = rangeAgainst(repo, { tip: tip.id, tree: tip.tree }, { label: 'the target', commit: before.id });
      const state = branchStateOf(repo, range, () => config);
      const findings = await judgeMode(repo, state, { config, source: 'trailers', isDirty: false, quiet: true });
      addFindings(node, applyWaivers(freshWaivers(repo, state), findings.filter(blocks)));
    });
  }
}
