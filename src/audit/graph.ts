import { readGateChanges, readGateChangesUnderPlans, standsAlone } from './gate-changes.ts';
import { parseCommit } from './history/commit.ts';
import { damaged, emptyTreeLike, type History, type Span } from './history/history.ts';
import { Linker } from './linker.ts';
import { NONE, type Node, nodeOf } from './node.ts';

export interface Graph {
  /** Newest first, and never a parent before its child. */
  nodes: Node[];
  /** The parents that lie outside the range. */
  boundary: Node[];
}

/** Once this many commits wait for it, the engine is asked what they changed, while the walk goes on. */
const COMMITS_PER_QUESTION = 20_000;

export async function readGraph(history: History, spans: readonly Span[], onRead: (total: number) => void) {
  const nodes: Node[] = [];
  const questions: Promise<void>[] = [];
  const unasked: Node[] = [];
  const linker = new Linker((node) => {
    // What the oldest commit of a shallow clone changed cannot be known.
    node.before = node.parents[0]?.tree ?? (history.shallow.has(node.id) ? node.tree : emptyTreeLike(node.id));
    if (standsAlone(node)) unasked.push(node);
  });
  const ask = () => {
    const question = readGateChanges(history, unasked.splice(0));
    // It is awaited below; failing before then must not count as unhandled.
    question.catch(() => {});
    questions.push(question);
  };

  for (const span of spans) {
    for await (const commits of history.walk(span)) {
      for (const commit of commits) {
        const node = nodeOf(commit);
        node.index = nodes.push(node) - 1;
        linker.add(node, history.shallow.has(node.id) ? NONE : commit.parents);
      }
      onRead(nodes.length);
      if (unasked.length >= COMMITS_PER_QUESTION) ask();
    }
  }
  // A wrong clock can bring a parent before its child.
  if (linker.wanted.length > 0) for (const node of nodes) linker.offer(node);
  const boundary = await readCommits(history, linker.wanted);
  for (const node of boundary) linker.offer(node);
  ask();

  const graph: Graph = { nodes: newestFirst(nodes), boundary };
  await Promise.all([...questions, readGateChangesUnderPlans(history, graph.nodes)]);
  return graph;
}

async function readCommits(history: History, ids: readonly string[]): Promise<Node[]> {
  const objects = await history.read(ids);
  return ids.map((id, index) => {
    const object = objects[index];
    if (!object) throw damaged(`the commit ${id} cannot be read`);
    return nodeOf(parseCommit(id, object));
  });
}

/** The order is worked out here, so that it is the same with either engine. */
function newestFirst(nodes: readonly Node[]): Node[] {
  const children = nodes.map(() => 0);
  const countChild = ({ index }: Node, step: number) => {
    if (index >= 0) children[index] = (children[index] ?? 0) + step;
  };
  for (const node of nodes) for (const parent of node.parents) countChild(parent, 1);

  const ready = nodes.filter(({ index }) => children[index] === 0).sort((a, b) => a.time - b.time);
  const ordered: Node[] = [];
  for (let node = ready.pop(); node; node = ready.pop()) {
    node.index = ordered.push(node) - 1;
    for (const parent of node.parents) {
      countChild(parent, -1);
      if (parent.index < 0 || children[parent.index] !== 0) continue;
      if (ready.length === 0) ready.push(parent);
      else ready.splice(ready.findLastIndex(({ time }) => time <= parent.time) + 1, 0, parent);
    }
  }
  return ordered;
}
