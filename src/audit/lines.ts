import type { Graph } from './graph.ts';
import type { History } from './history/history.ts';
import type { Node } from './node.ts';

/** Commits along first parents: the range's own line, or a branch that was merged into it. */
export interface Line {
  /** Oldest first. */
  nodes: Node[];
  /** The index of one of the `bases` if it lies on this line; else it counts as older than all. */
  indexOf(id: string | undefined): number;
  /** Whether a file of this line is known to have been new to the target until the line's end. */
  isUnlanded(path: string): Promise<boolean>;
}

export function* linesOf(history: History, { nodes }: Graph, bases: ReadonlySet<string | undefined>): Generator<Line> {
  const byId = new Map(nodes.filter(({ id }) => bases.has(id)).map((node) => [node.id, node]));
  const ends: (Node | undefined)[] = nodes.map(() => undefined);
  for (const end of nodes) {
    if (ends[end.index]) continue;
    const line: Node[] = [];
    for (let node: Node | undefined = end; node && node.index >= 0 && !ends[node.index]; node = node.parents[0]) {
      ends[node.index] = end;
      line.push(node);
    }
    yield {
      nodes: line.reverse(),
      indexOf: (id) => {
        const index = byId.get(id ?? '')?.index ?? -1;
        return ends[index] === end ? index : Number.POSITIVE_INFINITY;
      },
      isUnlanded: async (path) => end.index > 0 || isOnlyAtTip(history, end, path),
    };
  }
}

async function isOnlyAtTip(history: History, tip: Node, path: string): Promise<boolean> {
  const names: string[] = [];
  for (const target of tip.policy.config?.targets ?? []) {
    const commit =
      (await history.resolve(`refs/remotes/origin/${target}`)) ?? (await history.resolve(`refs/heads/${target}`));
    if (commit) names.push(`${commit}:${path}`);
  }
  const [atTip, ...atTargets] = await history.read([`${tip.tree}:${path}`, ...names]);
  return atTip !== undefined && atTargets.length > 0 && atTargets.every((content) => content === undefined);
}
