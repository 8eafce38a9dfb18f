import type { History } from './history/history.ts';
import { addsRecord, isMerge, type Node, ownPair } from './node.ts';

// What each commit changes below `.gates` is the slowest thing that the audit must learn about every commit.

/** Such a commit is always looked at by itself, which can start while the walk goes on. */
export const standsAlone = (node: Node): boolean => node.claims.plans.length === 0 || isMerge(node);

export async function readGateChanges(history: History, nodes: readonly Node[]): Promise<void> {
  const changes = await history.diff(nodes.map(ownPair), ['.gates']);
  nodes.forEach((node, index) => {
    if (changes[index]?.length) node.gateChanges = changes[index];
  });
}

/**
 * Commits in a row that claim the same under a plan are judged by their net diff, so one diff is enough to clear them
 * all. The first of a row is left out of it, since a change is most likely there.
 */
export async function readGateChangesUnderPlans(history: History, newestFirst: readonly Node[]): Promise<void> {
  const rows: Node[][] = [];
  const alone: Node[] = [];
  for (const node of newestFirst) {
    if (standsAlone(node)) continue;
    const row = rows.at(-1);
    if (node.parents[0]?.claims !== node.claims) alone.push(node);
    else if (row?.at(-1)?.parents[0] === node) row.push(node);
    else rows.push([node]);
  }
  const pairs = rows.map((row) => [(row.at(-1) as Node).before, (row[0] as Node).tree] as const);
  const [changes] = await Promise.all([history.diff(pairs, ['.gates']), readGateChanges(history, alone)]);
  await readGateChanges(history, rows.filter((_, index) => changes[index]?.length).flat());
}

/** A whole diff of every commit would take too long, so only those that add a record get one. */
export async function markRecordsOnly(history: History, nodes: readonly Node[]): Promise<void> {
  const adding = nodes.filter(
    (node) => node.gateChanges.length > 0 && !isMerge(node) && node.gateChanges.every(addsRecord),
  );
  const changes = await history.diff(adding.map(ownPair));
  adding.forEach((node, index) => {
    node.isRecordsOnly = changes[index]?.length === node.gateChanges.length;
  });
}
