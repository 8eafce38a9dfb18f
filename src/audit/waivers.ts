// Compares each waiver with the diff. As at a push, it counts only for the very changes that its approver saw.
import { rangeAgainst } from '../branch/range.ts';
import { staleWaiverNotes } from '../gates/waivers.ts';
import type { Repo } from '../git/repo.ts';
import { contentDigest } from '../records/content.ts';
import { isWaiver, type Waiver } from '../records/record.ts';
import { addFindings, type CommitNode, isMerge } from './graph.ts';
import type { CommitGroup } from './groups.ts';
import { withScratchObjects } from './history/git.ts';
import type { History } from './history/history.ts';

/** Each start that is tried costs a diff. */
const MOST_STARTS = 100;
const WHOLE_GROUP = Number.POSITIVE_INFINITY;

/** Sets `oldestWaived` on each waiver that fits its group, and notes each that does not. */
export async function confirmWaivers(history: History, groups: readonly CommitGroup[]): Promise<void> {
  for (const group of groups) {
    for (const stored of group.records) {
      const { record, addedBy } = stored;
      if (!isWaiver(record) || (addedBy && !group.nodes.includes(addedBy))) continue;
      const end = group.landing?.commit ?? addedBy ?? (group.nodes.at(-1) as CommitNode);
      stored.oldestWaived ??= await oldestWaived(history, record, group, end);
      if (stored.oldestWaived === undefined) addFindings(end, staleWaiverNotes([record], []));
    }
  }
}

/** The index of the oldest commit whose changes, with all later ones up to `end`, are the waived ones. */
async function oldestWaived(history: History, waiver: Waiver, { nodes, landing }: CommitGroup, end: CommitNode) {
  const fits = (repo: Repo, base: string, tree: string) => contentDigest(repo, { base, tree }) === waiver.content;
  const fitsAsBranch = (tip: CommitNode, target: string) =>
    withScratchObjects(history.repo, async (repo) => {
      const range = rangeAgainst(repo, { tip: tip.id, tree: tip.tree }, { label: 'the target', commit: target });
      return fits(repo, range.base, tip.tree);
    });

  if (fits(history.repo, landing?.before.tree ?? (nodes[0] as CommitNode).before, end.tree)) return WHOLE_GROUP;
  if (landing) {
    // The target may have changed a line beside the branch's.
    const head = isMerge(end) ? end.parents[1] : undefined;
    return head && (await fitsAsBranch(head, landing.before.id)) ? WHOLE_GROUP : undefined;
  }
  // The branch has merged its target, or the range starts inside the branch.
  const target = waiver.base && (await history.resolve(waiver.base));
  if (target && (await fitsAsBranch(end, target))) return WHOLE_GROUP;
  // After a rebase, the group may begin with other people's commits.
  const starts = nodes.filter(({ index }) => index >= end.index).slice(-MOST_STARTS);
  return starts.findLast(({ before }) => fits(history.repo, before, end.tree))?.index;
}
