// What a commit, a merge or a group of commits changed by itself.
import type { Change, ChangeKind } from '../git/diff.ts';
import { isZeroId } from '../git/objects.ts';
import { type CommitNode, isMerge, treePairOf } from './graph.ts';
import type { History, Remerged, TreePair } from './history/history.ts';
import { addsApproval, recordIdOf } from './records.ts';

export interface MergeChanges {
  /** The parent that is on the target's side, as far as history shows; otherwise the first. */
  from: CommitNode;
  /** The whole diff from that parent, plus what the merge dropped of the other side. Empty if the merge itself changed nothing. */
  changes: Change[];
  /** The paths that the merge itself changed: where it differs from the automatic merge of its parents. */
  own: ReadonlySet<string>;
  /** Whether it drops a change of the other side that merges cleanly. */
  drops: boolean;
}

/** The paths that each commit changes. `paths` only narrows the search: a merge's answer may hold others. */
export async function changedPaths(history: History, nodes: readonly CommitNode[], paths?: readonly string[]) {
  const [merges, others] = [nodes.filter(isMerge), nodes.filter((node) => !isMerge(node))];
  const [ofMerges, ofOthers] = [await mergeChanges(history, merges), await history.diff(others.map(treePairOf), paths)];
  return new Map([
    ...merges.map((node) => [node, [...(ofMerges.get(node)?.own ?? [])]] as const),
    ...others.map((node, index) => [node, (ofOthers[index] ?? []).map(({ path }) => path)] as const),
  ]);
}

export async function mergeChanges(history: History, merges: readonly CommitNode[]) {
  // Git merges two commits at a time, so an octopus merge is compared with each pair.
  const remerged = await askInOneBatch(
    merges.map(({ parents: [first, ...others], tree }) =>
      others.map(({ id }) => ({ parents: [(first as CommitNode).id, id] as const, tree })),
    ),
    (questions) => history.remerge(questions),
  );
  const diffs = await askInOneBatch(
    merges.map((merge, index) => {
      const isAutomatic =
        !mergesPreInstallCommits(merge) && remerged[index]?.every(({ differing }) => differing.size === 0);
      return isAutomatic ? [] : merge.parents.map(({ tree }): TreePair => [tree, merge.tree]);
    }),
    (pairs) => history.diff(pairs),
  );
  return new Map(merges.map((merge, index) => [merge, compare(merge, remerged[index] ?? [], diffs[index] ?? [])]));
}

/** `diffs` holds the diff from each parent. */
function compare(merge: CommitNode, remerged: readonly Remerged[], diffs: readonly Change[][]): MergeChanges {
  const from = targetSideOf(merge);
  const arriving = diffs[merge.parents.indexOf(from)] ?? [];
  const paths = new Set(arriving.map(({ path }) => path));
  const isEdited = (path: string) =>
    mergesPreInstallCommits(merge) || remerged.every(({ differing }) => differing.has(path));
  const isDropped = ({ path }: Change) =>
    !paths.has(path) && remerged.some(({ differing, conflicts }) => differing.has(path) && !conflicts.has(path));
  // A branch that gives up a change of its own while merging its target has changed nothing on the target.
  const dropped = from.onTarget && !merge.onTarget ? [] : diffs.flat().filter(isDropped);
  return {
    from,
    changes: [...arriving, ...dropped],
    own: new Set([...[...paths].filter(isEdited), ...dropped.map(({ path }) => path)]),
    drops: dropped.length > 0,
  };
}

/** A commit from before the install was never judged, so all of it counts as the change of the merge that brings it in. */
function mergesPreInstallCommits({ parents: [first, ...others] }: CommitNode): boolean {
  return Boolean(first?.policy.config) && others.some(({ policy }) => !policy.config);
}

function targetSideOf(merge: CommitNode): CommitNode {
  const [first, second] = merge.parents as [CommitNode, CommitNode];
  if (mergesPreInstallCommits(merge)) return first;
  if (!merge.onTarget) return merge.parents.find(({ onTarget }) => onTarget) ?? first;
  // If the first parent already had all of the merge's plans, the merge was made on a branch and fast-forwarded.
  const brought = merge.gateChanges.filter(addsApproval).map(recordIdOf);
  const { plans } = merge.claims;
  return plans.length > 0 && !plans.some((id) => brought.includes(id)) ? second : first;
}

export type TreeStep = Pick<CommitNode, 'before' | 'tree' | 'parents' | 'index'>;

/** The net diff of each list of commits, leaving out what the merges between them brought. */
export async function netChanges(history: History, lists: readonly (readonly TreeStep[])[]): Promise<Change[][]> {
  const diff = (pairs: TreePair[]) => history.diff(pairs);
  const ofRuns = await askInOneBatch(lists.map(unbrokenRuns), diff);
  const shared = ofRuns.map(changedBetweenRuns);
  const pairs = lists.map((list, index) => (shared[index]?.size ? sinceLastMerged(list) : []));
  const sinceMerged = await askInOneBatch(pairs, diff);
  return ofRuns.map(combineDiffs).map((net, index) => {
    const [own] = sinceMerged[index] ?? [];
    // The net diff of such a file holds the other side's edits too, so it is compared with that side, as at a push.
    const isShared = ({ path }: Change) => shared[index]?.has(path);
    return own ? [...net.filter((change) => !isShared(change)), ...own.filter(isShared)] : net;
  });
}

/** The paths that a merge changed between two runs that change them too. */
function changedBetweenRuns(diffs: readonly Change[][]): Set<string> {
  const latest = new Map<string, string>();
  const paths = new Set<string>();
  for (const { path, oldId, newId } of diffs.length > 1 ? diffs.flat() : []) {
    if ((latest.get(path) ?? oldId) !== oldId) paths.add(path);
    latest.set(path, newId);
  }
  return paths;
}

function sinceLastMerged(nodes: readonly TreeStep[]): TreePair[] {
  const merged = lastMerged(nodes);
  return merged ? [[merged.tree, (nodes.at(-1) as TreeStep).tree]] : [];
}

/** The last commit that was merged in between these commits and holds none of them. */
export function lastMerged(nodes: readonly TreeStep[]): CommitNode | undefined {
  const first = nodes[0] as TreeStep;
  for (let node = nodes.at(-1); node && node !== first; node = node.parents[0]) {
    const merged = node.parents[1];
    if (merged && !descendsFrom(merged, first)) return merged;
  }
  return undefined;
}

function descendsFrom(node: TreeStep, ancestor: TreeStep): boolean {
  const reached = new Set([node]);
  for (const { index, parents } of reached) {
    if (index < ancestor.index) for (const parent of parents) reached.add(parent);
  }
  return reached.has(ancestor);
}

function unbrokenRuns(nodes: readonly TreeStep[]): TreePair[] {
  const runs: [before: string, after: string][] = [];
  for (const { before, tree } of nodes) {
    const last = runs.at(-1);
    if (last?.[1] === before) last[1] = tree;
    else runs.push([before, tree]);
  }
  return runs;
}

function combineDiffs(diffs: Change[][]): Change[] {
  const net = new Map<string, Change>();
  for (const change of diffs.flat()) {
    const { oldId, oldMode } = net.get(change.path) ?? change;
    const whole = { ...change, oldId, oldMode };
    if (oldId === change.newId && oldMode === change.newMode) net.delete(change.path);
    else net.set(change.path, { ...whole, kind: kindOf(whole) });
  }
  return [...net.values()];
}

function kindOf({ oldId, newId, oldMode, newMode }: Change): ChangeKind {
  if (isZeroId(oldId)) return 'add';
  if (isZeroId(newId)) return 'delete';
  return oldMode.slice(0, 2) === newMode.slice(0, 2) ? 'modify' : 'type';
}

/** Asks the engine all the questions of several lists at once, and gives each list its own answers. */
async function askInOneBatch<Question, Answer>(
  lists: readonly Question[][],
  ask: (questions: Question[]) => Promise<Answer[]>,
): Promise<Answer[][]> {
  const answers = await ask(lists.flat());
  let end = 0;
  return lists.map(({ length }) => {
    end += length;
    return answers.slice(end - length, end);
  });
}
