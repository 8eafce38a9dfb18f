import { isRecordPath } from '../config/paths.ts';
import type { Change, ChangeKind } from '../git/diff.ts';
import { isZeroId } from '../git/objects.ts';
import type { History, TreePair } from './history/history.ts';
import { type Node, ownPair } from './node.ts';
import { isMergeWork, type Work } from './works.ts';

/** One list of changes for each item, from the diffs of that item's pairs; all in one question to the engine. */
async function diffEach<Item>(
  history: History,
  items: readonly Item[],
  pairsOf: (item: Item) => TreePair[],
  combine: (diffs: Change[][], item: Item) => Change[],
  paths?: readonly string[],
): Promise<Change[][]> {
  const pairs = items.map(pairsOf);
  const diffs = await history.diff(pairs.flat(), paths);
  let end = 0;
  return items.map((item, index) => {
    const start = end;
    end += pairs[index]?.length ?? 0;
    return combine(diffs.slice(start, end), item);
  });
}

/** What each commit changes by itself. */
export function ownChanges(history: History, nodes: readonly Node[], paths?: readonly string[]): Promise<Change[][]> {
  return diffEach(history, nodes, pairsOfCommit, differingFromAll, paths);
}

/** The net diff of each work, without what the merges within it brought. */
export function netChanges(history: History, works: readonly Work[]): Promise<Change[][]> {
  return diffEach(
    history,
    works,
    (work) => (isMergeWork(work) ? work.nodes.flatMap(pairsOfCommit) : stretchesOf(work)),
    (diffs, work) =>
      isMergeWork(work)
        ? [...differingFromAll(diffs).filter(isNoRecord), ...work.nodes.flatMap(lostRecords)]
        : oneAfterAnother(diffs),
  );
}

const isNoRecord = ({ path }: Change) => !isRecordPath(path);
const lostRecords = (merge: Node) => merge.gateChanges.filter(({ path, kind }) => kind !== 'add' && isRecordPath(path));

/** A commit that was made before the install was never judged, so the merge that brings it in answers for it. */
function pairsOfCommit(node: Node): TreePair[] {
  const [first, ...others] = node.parents;
  const judged = others.filter(({ policy }) => policy.config || !first?.policy.config);
  if (judged.some(({ tree }) => tree === node.tree)) return [];
  return [ownPair(node), ...judged.map(({ tree }): TreePair => [tree, node.tree])];
}

function differingFromAll([first = [], ...others]: Change[][]): Change[] {
  const paths = others.map((changes) => new Set(changes.map(({ path }) => path)));
  return first.filter(({ path }) => paths.every((changed) => changed.has(path)));
}

function stretchesOf({ nodes }: Work): TreePair[] {
  const stretches: [before: string, after: string][] = [];
  for (const { before, tree } of nodes) {
    const last = stretches.at(-1);
    if (last?.[1] === before) last[1] = tree;
    else stretches.push([before, tree]);
  }
  return stretches;
}

function oneAfterAnother(diffs: Change[][]): Change[] {
  if (diffs.length === 1) return diffs.flat();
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
