// What history shows of how commits reached the target where CI left no note: through which merge, and after which records.
import { type CommitNode, isMerge } from './graph.ts';
import type { Landing } from './landings.ts';
import { addsApproval, type Records, recordIdOf, type StoredRecord } from './records.ts';

/** As a forge's button makes it. A commit from a clone may be in the middle of a push. */
export const hasNoTrailers = ({ claims }: CommitNode) =>
  claims.evidence.length + claims.pending.length + claims.plans.length === 0;

/** What such a merge brings went through the gates as one change. */
export const isPlainMerge = (node: CommitNode): boolean => isMerge(node) && node.onTarget && hasNoTrailers(node);

export class Arrivals {
  /** For a commit of another branch, the target's merge that brought it. */
  private readonly merges = new Map<CommitNode, CommitNode>();
  /** By a record's id, the target's commit that brought it, and the first one by which it is known to have landed. */
  private readonly records = new Map<string, { brought: CommitNode; landed?: CommitNode }>();

  constructor(nodes: readonly CommitNode[], records: Records, landings: ReadonlyMap<CommitNode, Landing>) {
    const bases = new Set([...records.values()].map(({ record }) => record.base));
    let nextBase: CommitNode | undefined;
    for (const node of nodes) {
      if (isMerge(node) || !node.onTarget) this.passOnMerge(node);
      if (!node.onTarget) continue;
      // A record's base is where the target once stood.
      if (bases.has(node.id)) nextBase = node;
      for (const change of node.gateChanges) {
        if (!addsApproval(change)) continue;
        const id = recordIdOf(change);
        // A merge or a squash, as opposed to the approval's own commit, into which work may have been folded.
        const isLanding = hasNoTrailers(node) && !node.isRecordsOnly && !node.subject.includes(id);
        this.records.set(id, { brought: node, landed: landings.get(node)?.commit ?? (isLanding ? node : nextBase) });
      }
    }
  }

  /** Children come first, so the oldest merge has the last word. */
  private passOnMerge(node: CommitNode): void {
    const merge = node.onTarget ? node : this.merges.get(node);
    if (!merge) return;
    for (const parent of node.parents) {
      const known = this.merges.get(parent);
      if (!parent.onTarget && (!known || known.index < merge.index)) this.merges.set(parent, merge);
    }
  }

  /** Whether this is a plain merge, or a commit that one brought to the target. */
  cameByPlainMerge(node: CommitNode): boolean {
    const arrival = node.onTarget ? node : this.merges.get(node);
    return arrival !== undefined && isPlainMerge(arrival);
  }

  /** Whether the commit has landed under the gates, and nothing shows what else did with it. */
  isInferred(node: CommitNode): boolean {
    const hasLanded = node.onTarget || this.merges.has(node);
    if (!hasLanded || node.isRecordsOnly || !node.parents[0]?.policy.config) return false;
    return !this.cameByPlainMerge(node);
  }

  /** Whether the target is known to have had this record before it got this commit. It then covers nothing. */
  isSpent({ record, addedBy }: StoredRecord, node: CommitNode): boolean {
    const arrival = node.onTarget ? node : this.merges.get(node);
    if (!arrival) return false;
    const known = this.records.get(record.id);
    if (known?.landed && known.landed.index > arrival.index) return true;
    const isOlder = known ? known.brought.index > arrival.index : !addedBy;
    return isOlder && arrival !== node && isPlainMerge(arrival);
  }
}
