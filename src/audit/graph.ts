import { isRecordPath } from '../config/paths.ts';
import type { Change } from '../git/diff.ts';
import type { Finding } from '../report/finding.ts';
import { type Claims, claimsOf } from './claims.ts';
import { type Commit, parseCommit } from './history/commit.ts';
import { damaged, emptyTreeLike, type History, type Span, type TreePair } from './history/history.ts';
import { NO_POLICY, type Policy } from './policy.ts';

/** A commit, with what the audit has learnt about it so far. */
export interface Node extends Omit<Commit, 'message' | 'parents'>, Claims {
  parentIds: readonly string[];
  parents: readonly Node[];
  /** The tree that its changes start from: its first parent's. */
  before: string;
  /** What it changes below `.gates`. */
  gateChanges: readonly Change[];
  isRecordsOnly: boolean;
  policy: Policy;
  findings: readonly Finding[];
  /** Children not yet put in order. */
  waiting: number;
}

export interface Graph {
  /** Newest first, and never a parent before its child. */
  nodes: Node[];
  /** The parents that lie outside the range. */
  boundary: Node[];
}

const NONE: readonly never[] = [];

const ODD_BYTES: Finding = {
  code: 'evidence/odd-bytes',
  severity: 'note',
  message: 'the message or author has bytes that are not text',
};

export const isMerge = (node: Node): boolean => node.parents.length > 1;
export const ownPair = ({ before, tree }: Node): TreePair => [before, tree];
export const changesFiles = (node: Node): boolean => node.tree !== node.before && !node.isRecordsOnly;
export const addsRecord = ({ path, kind }: Change): boolean => kind === 'add' && isRecordPath(path);

export function addFindings(node: Node, findings: readonly Finding[]): void {
  node.findings = node.findings.length === 0 ? findings : [...node.findings, ...findings];
}

export async function readGraph(history: History, spans: readonly Span[], onRead: (total: number) => void) {
  const byId = new Map<string, Node>();
  for (const span of spans) {
    for await (const commits of history.walk(span)) {
      for (const commit of commits) byId.set(commit.id, nodeOf(commit, history));
      onRead(byId.size);
    }
  }
  const graph: Graph = { nodes: [...byId.values()], boundary: await readBoundary(history, byId) };
  for (const node of graph.nodes) {
    node.parents = node.parentIds.map((id) => byId.get(id) as Node);
    for (const parent of node.parents) parent.waiting += 1;
    // What the oldest commit of a shallow clone changed cannot be known.
    if (!history.shallow.has(node.id)) node.before = node.parents[0]?.tree ?? emptyTreeLike(node.id);
  }
  graph.nodes = newestFirst(graph);
  await readGateChanges(history, graph.nodes);
  return graph;
}

function nodeOf({ id, tree, parents, author, time, message }: Commit, { shallow }: History): Node {
  const { subject, evidence, plans, squashedEvidence } = claimsOf(message, tree);
  return {
    id,
    tree,
    author,
    time,
    subject,
    evidence,
    plans,
    squashedEvidence,
    parentIds: shallow.has(id) ? NONE : parents,
    parents: NONE,
    before: tree,
    gateChanges: NONE,
    isRecordsOnly: false,
    policy: NO_POLICY,
    findings: message.includes('\ufffd') || author.includes('\ufffd') ? [ODD_BYTES] : NONE,
    waiting: 0,
  };
}

async function readBoundary(history: History, byId: Map<string, Node>): Promise<Node[]> {
  const outside = new Set<string>();
  for (const { parentIds } of byId.values()) for (const id of parentIds) if (!byId.has(id)) outside.add(id);
  const objects = await history.read([...outside]);
  return [...outside].map((id, index) => {
    const object = objects[index];
    if (!object) throw damaged(`the commit ${id} cannot be read`);
    const node = nodeOf(parseCommit(id, object), history);
    byId.set(id, node);
    return node;
  });
}

/** The order is worked out here, so that it is the same with either engine. */
function newestFirst({ nodes, boundary }: Graph): Node[] {
  const outside = new Set(boundary);
  const ready = nodes.filter(({ waiting }) => waiting === 0).sort((a, b) => a.time - b.time);
  const ordered: Node[] = [];
  for (let node = ready.pop(); node; node = ready.pop()) {
    ordered.push(node);
    for (const parent of node.parents) {
      parent.waiting -= 1;
      if (parent.waiting > 0 || outside.has(parent)) continue;
      ready.splice(ready.findLastIndex(({ time }) => time <= parent.time) + 1, 0, parent);
    }
  }
  return ordered;
}

/** A whole diff of every commit would take too long, so only those that add a record get one. */
async function readGateChanges(history: History, nodes: readonly Node[]): Promise<void> {
  const gateChanges = await history.diff(nodes.map(ownPair), ['.gates']);
  nodes.forEach((node, index) => {
    if (gateChanges[index]?.length) node.gateChanges = gateChanges[index];
  });
  const adding = nodes.filter(
    (node) => !isMerge(node) && node.gateChanges.length > 0 && node.gateChanges.every(addsRecord),
  );
  const changes = await history.diff(adding.map(ownPair));
  adding.forEach((node, index) => {
    node.isRecordsOnly = changes[index]?.length === node.gateChanges.length;
  });
}
