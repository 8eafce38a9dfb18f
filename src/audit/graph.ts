// Reads a range of history into a graph of commits, each with its trailers and what it changes below `.gates`.
import { isRecordPath } from '../config/paths.ts';
import type { Finding } from '../findings/finding.ts';
import type { Change } from '../git/diff.ts';
import { detached, type HistoryCommit, parseCommit } from './history/commit.ts';
import { damagedHistoryError, emptyTreeLike, type History, type Span, type TreePair } from './history/history.ts';
import { NO_POLICY, type Policy } from './policies.ts';
import type { StoredRecord } from './records.ts';
import { type Claims, MessageReader } from './trailers.ts';

/** A commit. The later steps of the audit fill in the fields from `policy` on. */
export interface CommitNode extends Omit<HistoryCommit, 'message' | 'parents'> {
  subject: string;
  claims: Claims;
  parents: readonly CommitNode[];
  /** Its place in the range, newest first; -1 for a parent outside the range. */
  index: number;
  /** The tree of its first parent. */
  before: string;
  /** What it changes below `.gates`. */
  gateChanges: readonly Change[];
  isRecordsOnly: boolean;
  policy: Policy;
  /** Whether the target branch once pointed at it, as opposed to a commit on another branch. */
  onTarget: boolean;
  /** The approvals, rejections and waivers that it names or adds. */
  records: readonly StoredRecord[];
  findings: readonly Finding[];
}

export interface Graph {
  /** Newest first, and never a parent before its child. */
  nodes: CommitNode[];
  /** The commits outside the range that those in it build on. */
  boundary: CommitNode[];
}

/** Shared by all commits with an empty list, which saves memory in a long history. */
export const NONE: readonly never[] = [];

const ODD_BYTES: Finding = {
  code: 'audit/odd-bytes',
  severity: 'note',
  message: 'the message or author has bytes that are not text',
};

export const isMerge = (node: CommitNode): boolean => node.parents.length > 1;
export const treePairOf = ({ before, tree }: CommitNode): TreePair => [before, tree];
export const addsRecord = ({ path, kind }: Change): boolean => kind === 'add' && isRecordPath(path);

export function addFindings(node: CommitNode, findings: readonly Finding[]): void {
  node.findings = [...node.findings, ...findings];
}

interface GraphOptions {
  onRead?: (total: number) => void;
  /** Another commit that a commit of the range is compared with. It joins the boundary if the range lacks it. */
  comparedWith?: (id: string) => string | undefined;
}

export async function readGraph(history: History, spans: readonly Span[], { onRead, comparedWith }: GraphOptions = {}) {
  const messages = new MessageReader();
  const inRange: CommitNode[] = [];
  // A parent is nearly always the next commit of the walk, so only the other commits wait for theirs to be looked up.
  const unlinked = new Map<CommitNode, readonly string[]>();
  let previous: CommitNode | undefined;
  let parentIds: readonly string[] = NONE;
  const linkPrevious = (next?: CommitNode) => {
    if (!previous) return;
    if (next && parentIds.length === 1 && parentIds[0] === next.id) setParents(history, previous, [next]);
    else unlinked.set(previous, parentIds.map(detached));
  };
  for (const span of spans) {
    for await (const commits of history.walk(span)) {
      for (const commit of commits) {
        const node = nodeOf(commit, messages);
        node.index = inRange.push(node) - 1;
        linkPrevious(node);
        previous = node;
        parentIds = history.shallow.size > 0 && history.shallow.has(node.id) ? NONE : commit.parents;
      }
      onRead?.(inRange.length);
    }
  }
  linkPrevious();
  const elsewhere = new Set([...unlinked.values()].flat());
  const others = comparedWith ? inRange.map(({ id }) => comparedWith(id)).filter((id) => id !== undefined) : [];
  for (const id of await history.resolveAll(others)) if (id) elsewhere.add(id);
  const byId = new Map(inRange.filter(({ id }) => elsewhere.has(id)).map((node) => [node.id, node]));
  const outside = [...elsewhere].filter((id) => !byId.has(id));
  const boundary = (await readCommits(history, outside)).map((commit) => nodeOf(commit, messages));
  for (const node of boundary) byId.set(node.id, node);
  for (const [node, ids] of unlinked)
    setParents(
      history,
      node,
      ids.map((id) => byId.get(id) as CommitNode),
    );

  const nodes = newestFirst(inRange);
  await findGateChanges(history, nodes);
  return { nodes, boundary } satisfies Graph;
}

function setParents({ shallow }: History, node: CommitNode, parents: readonly CommitNode[]): void {
  node.parents = parents;
  // What the oldest commit of a shallow clone changed cannot be known.
  node.before = parents[0]?.tree ?? (shallow.has(node.id) ? node.tree : emptyTreeLike(node.id));
}

async function readCommits(history: History, ids: readonly string[]): Promise<HistoryCommit[]> {
  const objects = await history.read(ids);
  return ids.map((id, index) => {
    const object = objects[index];
    if (!object) throw damagedHistoryError(`the commit ${id} cannot be read`);
    return parseCommit(id, object);
  });
}

function nodeOf({ id, tree, author, time, message }: HistoryCommit, messages: MessageReader): CommitNode {
  const { subject, claims } = messages.read(message, tree);
  return {
    id,
    tree,
    author,
    time,
    subject,
    claims,
    parents: NONE,
    index: -1,
    before: tree,
    gateChanges: NONE,
    isRecordsOnly: false,
    policy: NO_POLICY,
    onTarget: false,
    records: NONE,
    findings: message.includes('\ufffd') || author.includes('\ufffd') ? [ODD_BYTES] : NONE,
  };
}

/** Sorts and numbers the commits here, so that the order is the same with either engine. */
function newestFirst(nodes: readonly CommitNode[]): CommitNode[] {
  const children = nodes.map(() => 0);
  const countChild = ({ index }: CommitNode, step: number) => {
    if (index >= 0) children[index] = (children[index] ?? 0) + step;
  };
  for (const node of nodes) for (const parent of node.parents) countChild(parent, 1);

  const ready = nodes.filter(({ index }) => children[index] === 0).sort((a, b) => a.time - b.time);
  const ordered: CommitNode[] = [];
  for (let node = ready.pop(); node; node = ready.pop()) {
    node.index = ordered.push(node) - 1;
    for (const parent of node.parents) {
      countChild(parent, -1);
      if (parent.index < 0 || children[parent.index] !== 0) continue;
      ready.splice(ready.findLastIndex(({ time }) => time <= parent.time) + 1, 0, parent);
    }
  }
  return ordered;
}

/**
 * A diff of every commit would be the slowest part of the audit. Consecutive commits under the same plans are judged by
 * their net diff anyway, so a single diff can rule out a whole run of them.
 */
async function findGateChanges(history: History, nodes: readonly CommitNode[]): Promise<void> {
  const runs: CommitNode[][] = [];
  const others: CommitNode[] = [];
  for (const node of nodes) {
    const { plans } = node.claims;
    const run = runs.at(-1);
    const before = node.parents[0]?.claims.plans;
    if (isMerge(node) || plans.length === 0 || (plans !== before && plans.join() !== before?.join())) others.push(node);
    else if (run?.at(-1)?.parents[0] === node) run.push(node);
    else runs.push([node]);
  }
  const pairs = runs.map((run): TreePair => [(run.at(-1) as CommitNode).before, (run[0] as CommitNode).tree]);
  const [changes] = await Promise.all([history.diff(pairs, ['.gates']), readGateChanges(history, others)]);
  await readGateChanges(history, runs.filter((_, index) => changes[index]?.length).flat());
}

async function readGateChanges(history: History, nodes: readonly CommitNode[]): Promise<void> {
  const gateChanges = await history.diff(nodes.map(treePairOf), ['.gates']);
  nodes.forEach((node, index) => {
    if (gateChanges[index]?.length) node.gateChanges = gateChanges[index];
  });
  const adding = nodes.filter(
    (node) => node.gateChanges.length > 0 && !isMerge(node) && node.gateChanges.every(addsRecord),
  );
  const topChanges = await history.diffTop(adding.map(treePairOf));
  adding.forEach((node, index) => {
    node.isRecordsOnly = topChanges[index]?.length === 1;
  });
}
