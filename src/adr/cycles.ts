import { groupBy } from './group.ts';

interface Edge<Node> {
  old: Node;
  successor: Node;
}

/** The edges that lie on a cycle, by Kosaraju's two passes. No recursion: a chain may be thousands long. */
export function edgesOnCycles<Node, E extends Edge<Node>>(edges: readonly (E & Edge<Node>)[]): Set<E> {
  const forward = groupBy(edges, ({ old }) => old);
  const backward = groupBy(edges, ({ successor }) => successor);

  const finished: Node[] = [];
  const visited = new Set<Node>();
  const stack = [...forward.keys()].map((node) => ({ node, isDone: false }));
  for (let step = stack.pop(); step; step = stack.pop()) {
    if (step.isDone) finished.push(step.node);
    if (visited.has(step.node)) continue;
    visited.add(step.node);
    stack.push({ node: step.node, isDone: true });
    for (const { successor } of forward.get(step.node) ?? []) stack.push({ node: successor, isDone: false });
  }

  const component = new Map<Node, Node>();
  for (const root of finished.reverse()) {
    const reached = [root];
    for (const node of reached) {
      if (component.has(node)) continue;
      component.set(node, root);
      for (const { old } of backward.get(node) ?? []) reached.push(old);
    }
  }
  return new Set(edges.filter(({ old, successor }) => component.get(old) === component.get(successor)));
}
