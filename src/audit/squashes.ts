// Finds the branch that a squash was made from, so that its evidence survives a merge that kept only the title.
// The link is the approval record that both add, or else the very same tree.
import type { Finding } from '../findings/finding.ts';
import type { AuditedCommit } from '../findings/json/audit.ts';
import { groupBy } from '../lib/grouping.ts';
import { count, shellQuote } from '../lib/text.ts';
import { type CommitNode, isMerge, readGraph } from './graph.ts';
import type { History } from './history/history.ts';
import { EvidenceByTree, lastTested, type Outcomes } from './outcomes.ts';
import { tracePolicies } from './policies.ts';
import { addsApproval } from './records.ts';
import { findSkipped } from './skipped.ts';
import type { AuditTarget } from './target.ts';

const PULL_REQUEST_REF = /^refs\/(pull|merge-requests)\/[^/]+\/head$/;
const BRANCH_REF = /^refs\/(heads|remotes)\/(?!.*\/HEAD$)/;
const PULL_REQUEST_REFSPECS = ['refs/pull/*/head', 'refs/merge-requests/*/head'].map((refs) => `'+${refs}:${refs}'`);

/** The object ids of the approval records that a commit adds. A merge only passes on what others added. */
const approvalsAddedBy = (node: CommitNode): string[] =>
  isMerge(node) ? [] : node.gateChanges.filter(addsApproval).map(({ newId }) => newId);

/** Tells `outcomes` the tested branch of each squash that lacks evidence. Returns a hint if fetching could find more. */
export async function traceSquashes(
  history: History,
  nodes: readonly CommitNode[],
  target: AuditTarget | undefined,
  outcomes: Outcomes,
): Promise<Finding[]> {
  const adding = nodes.filter((node) => node.gateChanges.length > 0 && approvalsAddedBy(node).length > 0);
  const hasOwnPass = ({ claims }: CommitNode) => claims.evidence[0]?.state === 'passed';
  const mayBeSquash = (node: CommitNode) =>
    node.parents.length === 1 && (node.gateChanges.some(addsApproval) || (node.onTarget && !hasOwnPass(node)));
  const squashes = nodes.filter((node) => mayBeSquash(node) && outcomes.isUntested(node));
  if (squashes.length === 0) return [];

  const hidden = [nodes[0]?.id, target?.commit].filter((id) => id !== undefined);
  const branches = await readBranches(history, hidden);
  for (const [node, names] of branches.skipped) outcomes.skipped.set(node, names);
  const landedBy = new Map(adding.flatMap((node) => approvalsAddedBy(node).map((blob) => [blob, node] as const)));
  const accept = (squash: CommitNode, commit: CommitNode) => {
    const branch: AuditedCommit['branch'] = { ref: branches.refOf.get(commit) ?? '', sha: commit.id };
    outcomes.squashed.set(squash, { branch, isSameTree: commit.tree === squash.tree });
  };

  const unmatched = new Map<CommitNode, CommitNode[]>();
  const evidenceOf = (commit: CommitNode) =>
    [...new Set([commit, lastTested(commit)])].flatMap((node) => branches.evidence.of(node));
  for (const squash of squashes) {
    const hasRecord = approvalsAddedBy(squash).length > 0;
    const commits = hasRecord ? commitsBehind(squash, branches, landedBy) : (branches.byTree.get(squash.tree) ?? []);
    const twin = commits.find(({ tree }) => tree === squash.tree);
    if (twin) outcomes.evidenceOnBranch.set(squash, evidenceOf(twin));
    // A pass elsewhere on the branch says nothing once this exact tree is known to fail.
    if (branches.evidence.of(squash).some(({ state }) => state === 'failed')) continue;
    const passed = commits.filter((commit) => outcomes.passes(commit, evidenceOf(commit)));
    const sameTree = passed.find(({ tree }) => tree === squash.tree);
    if (sameTree) accept(squash, sameTree);
    else if (hasRecord) unmatched.set(squash, passed);
  }
  // With another tree, merging the commit again must give the squash exactly. Otherwise the squash holds something that
  // never passed, such as a later push. The newest commit is nearly always the one, so the rest are tried only after it.
  for (const [start, end] of [[0, 1], [1]]) {
    const pairs = [...unmatched].flatMap(([squash, passed]) =>
      passed.slice(start, end).map((commit) => ({ squash, commit })),
    );
    const merged = await history.remerge(
      pairs.map(({ squash, commit }) => ({ parents: [squash.parents[0]?.id ?? '', commit.id], tree: squash.tree })),
    );
    pairs.forEach(({ squash, commit }, index) => {
      if (merged[index]?.differing.size === 0 && unmatched.delete(squash)) accept(squash, commit);
    });
  }

  const mayBeUnfetched = (squash: CommitNode) =>
    !target?.unmerged.has(squash.id) &&
    !(branches.hasPullRequests && approvalsAddedBy(squash).some((blob) => branches.adding.has(blob)));
  const unfetched = [...unmatched.keys()].filter(mayBeUnfetched);
  return unfetched.length > 0 ? [fetchHint(unfetched.length, target?.remote ?? 'origin')] : [];
}

type Branches = Awaited<ReturnType<typeof readBranches>>;

/** The commits of all pull requests and branches that `hidden` does not reach, read in one walk. */
async function readBranches(history: History, hidden: string[]) {
  const all = (await history.refs()).sort();
  const pullRequests = all.filter((ref) => PULL_REQUEST_REF.test(ref));
  const refs = [...pullRequests, ...all.filter((ref) => BRANCH_REF.test(ref))];
  const ids = await history.resolveAll(refs);
  const refAt = new Map(refs.map((ref, index) => [ids[index], ref] as const).reverse());
  const tips = [...refAt.keys()].filter((id) => id !== undefined).filter((id) => !hidden.includes(id));
  const graph = await readGraph(history, tips.length > 0 ? [{ tips, hidden }] : []);
  await tracePolicies(history, graph);
  for (const node of graph.boundary) node.onTarget = true;
  const skipped = await findSkipped(history, graph.nodes);

  const refOf = new Map<CommitNode, string | undefined>();
  const children = new Map<CommitNode, CommitNode[]>();
  const adding = new Map<string, CommitNode[]>();
  const evidence = new EvidenceByTree();
  for (const node of graph.nodes) {
    refOf.set(node, refAt.get(node.id) ?? refOf.get(children.get(node)?.[0] as CommitNode));
    for (const parent of node.parents) append(children, parent, node);
    for (const blob of approvalsAddedBy(node)) append(adding, blob, node);
    evidence.addOwn(node);
    evidence.addEarlier(node);
  }
  const byTree = groupBy(graph.nodes, ({ tree }) => tree);
  return { refOf, byTree, children, adding, evidence, skipped, hasPullRequests: pullRequests.length > 0 };
}

/** The branch commits that a squash may have been made from, newest first: those from one of its records onward. */
function commitsBehind(
  squash: CommitNode,
  { adding, children }: Branches,
  landedBy: ReadonlyMap<string, CommitNode>,
): CommitNode[] {
  // A branch that lives on after its squash goes on to tasks that landed separately.
  const startsOtherTask = (node: CommitNode) =>
    approvalsAddedBy(node).some((blob) => (landedBy.get(blob) ?? squash) !== squash);
  const found = new Set(approvalsAddedBy(squash).flatMap((blob) => adding.get(blob) ?? []));
  for (const node of found) for (const child of children.get(node) ?? []) if (!startsOtherTask(child)) found.add(child);
  return [...found].sort((a, b) => a.index - b.index);
}

function append<Key, Item>(lists: Map<Key, Item[]>, key: Key, item: Item): void {
  const list = lists.get(key);
  if (list) list.push(item);
  else lists.set(key, [item]);
}

function fetchHint(squashes: number, remote: string): Finding {
  return {
    code: 'audit/unfetched',
    severity: 'note',
    message: `the evidence for ${count(squashes, 'squashed commit')} may be in pull requests that this clone lacks`,
    fix: `Fetch them, then audit again: git fetch ${shellQuote(remote)} ${PULL_REQUEST_REFSPECS.join(' ')}`,
  };
}
