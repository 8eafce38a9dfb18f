import { isApproval, recordPath } from '../approval/record.ts';
import { CONFIG_PATH } from '../config/paths.ts';
import { isMerge, type Node } from './graph.ts';
import type { History } from './history/history.ts';
import { approvalsAddedBy, type Records, recordIdOf, type Stored } from './records.ts';

/**
 * Commits that went through the gates together, and are judged by their net diff as their push was. History does not
 * keep pushes, so they are found again from the trailers and records.
 */
export interface Work {
  /** Oldest first: one merge, or commits that follow one another but for the merges between them. */
  nodes: Node[];
  /** The records that each commit names or adds. */
  records: Map<Node, readonly Stored[]>;
}

/** Commits along first parents, oldest first. */
interface Line {
  nodes: Node[];
  /** Whether a file of this line is known to have been new to the target until the line's end. */
  isUnlanded: (path: string) => Promise<boolean>;
}

/** The work that may still go on. */
interface Open {
  work: Work;
  inForce: readonly Stored[];
  /** The position and branch of its first record. */
  since: number;
  branch: string | undefined;
}

export async function findWorks(history: History, nodes: readonly Node[], records: Records): Promise<Work[]> {
  const works: Work[][] = [];
  const unvisited = new Set(nodes);
  for (const end of nodes) {
    const line: Node[] = [];
    for (let node: Node | undefined = end; node && unvisited.delete(node); node = node.parents[0]) line.push(node);
    if (line.length === 0) continue;
    const isUnlanded = end === nodes[0] ? (path: string) => targetLacks(history, end, path) : async () => true;
    works.push(await cutLine({ nodes: line.reverse(), isUnlanded }, records));
  }
  return works.flat();
}

async function targetLacks(history: History, tip: Node, path: string): Promise<boolean> {
  const verdicts: boolean[] = [];
  for (const target of tip.policy.config?.targets ?? []) {
    const commit =
      (await history.resolve(`refs/remotes/origin/${target}`)) ?? (await history.resolve(`refs/heads/${target}`));
    if (commit) verdicts.push((await history.read([`${commit}:${path}`]))[0] === undefined);
  }
  return verdicts.length > 0 && verdicts.every(Boolean);
}

async function cutLine({ nodes, isUnlanded }: Line, records: Records): Promise<Work[]> {
  const works: Work[] = [];
  const positions = new Map<string, number>();
  const removed = new Set<string>();
  let open: Open | undefined;
  /** Commits since then that name no plan. */
  let loose: Node[] = [];

  const join = (work: Work, joining: readonly Node[]) => {
    for (const node of joining) work.nodes.push(node);
  };
  const settleLoose = async () => {
    for (const work of await worksWithoutPlan(loose, isUnlanded)) works.push(work);
    loose = [];
  };

  for (const [position, node] of nodes.entries()) {
    positions.set(node.id, position);
    if (!node.policy.config) continue;
    const own = recordsOf(node, records, removed);
    if (isMerge(node)) works.push({ nodes: [node], records: new Map([[node, own]]) });
    else if (own.length === 0) loose.push(node);
    if (isMerge(node) || own.length === 0) continue;

    // A record knows where the target stood when it was made: all up to there was already pushed, under other plans.
    const decision = node.isRecordsOnly ? own.find(({ addedBy }) => addedBy === node)?.record : undefined;
    const landed = decision ? (positions.get(decision.base ?? '') ?? -1) : position;
    const isKept = ({ record }: Stored) => record.id !== decision?.replaces;
    const inForce = own.filter((stored) => isApproval(stored.record) && isKept(stored));
    const goesOn = ({ inForce: earlier, since, branch }: Open) =>
      (!decision || landed < since) &&
      (earlier.length > 0
        ? earlier.filter(isKept).every((stored) => own.includes(stored))
        : decision !== undefined && decision.branch === branch);

    if (open && goesOn(open)) {
      join(open.work, loose.splice(0));
      open.inForce = inForce;
    } else {
      const leadIn = loose.splice(loose.findLastIndex(({ id }) => (positions.get(id) ?? 0) <= landed) + 1);
      if (loose.length > 0) await settleLoose();
      open = { work: { nodes: leadIn, records: new Map() }, inForce, since: position, branch: decision?.branch };
      works.push(open.work);
    }
    open.work.nodes.push(node);
    open.work.records.set(node, own);
  }

  const newest = open?.inForce.at(-1)?.record;
  if (open && newest && loose.length > 0 && (await isUnlanded(recordPath(newest.id)))) join(open.work, loose);
  else await settleLoose();
  return works;
}

/** A record that comes back after a revert was spent long ago, so `removed` remembers what the line has lost. */
function recordsOf(node: Node, records: Records, removed: Set<string>): Stored[] {
  let ids = node.plans;
  if (node.gateChanges.length > 0) {
    for (const change of node.gateChanges) if (change.kind === 'delete') removed.add(recordIdOf(change));
    const added = approvalsAddedBy(node).map(recordIdOf);
    ids = [...new Set([...ids, ...added.filter((id) => !removed.has(id))])];
  }
  return ids.map((id) => records.get(id)).filter((stored) => stored !== undefined);
}

/** One work for as long as the policy stands, or one a commit where small changes need no plan. */
async function worksWithoutPlan(nodes: readonly Node[], isUnlanded: Line['isUnlanded']): Promise<Work[]> {
  const isAdoption = nodes[0] && !nodes[0].parents[0]?.policy.config && (await isUnlanded(CONFIG_PATH));
  if (isAdoption) return [{ nodes: [...nodes], records: new Map() }];
  const works: Work[] = [];
  for (const node of nodes) {
    const rules = node.parents[0]?.policy;
    const last = works.at(-1);
    if (last && last.nodes[0]?.parents[0]?.policy === rules && rules?.config?.scope.planFrom === 'ultra-light') {
      last.nodes.push(node);
    } else {
      works.push({ nodes: [node], records: new Map() });
    }
  }
  return works;
}
