// Groups the commits that went through the gates together, so that each group can be judged by its net diff, as its
// push was. History does not record pushes, so where CI left no note, the groups are inferred from trailers and records.

import type { Finding } from '../findings/finding.ts';
import { type ApprovalRecord, isApproval, recordPath } from '../records/record.ts';
import { type Arrivals, hasNoTrailers } from './arrivals.ts';
import { addFindings, type CommitNode, isMerge, NONE } from './graph.ts';
import type { History } from './history/history.ts';
import type { Landing } from './landings.ts';
import { addsApproval, type Records, recordIdOf, type StoredRecord } from './records.ts';
import type { AuditTarget } from './target.ts';

export interface CommitGroup {
  /** Oldest first: one merge, or commits that follow one another except for merges between them. */
  nodes: CommitNode[];
  /** Where a note says that these commits landed together. They may then hold any merges. */
  landing?: Landing;
  /** The records that may cover it. */
  records: Set<StoredRecord>;
}

/** A chain of first parents: that of the audited tip, or of a branch that was merged into it. */
interface Chain {
  /** Oldest first. */
  nodes: CommitNode[];
  /** The index of the commit that a record names as its base. One that is not in the chain counts as older than all. */
  indexOfBase(record: ApprovalRecord): number;
  /** Whether the target is known not to have had this record before the chain's end. */
  isUnlanded(record: ApprovalRecord): Promise<boolean>;
  /** Whether the chain is a branch that brings the target its first config. */
  mayAdopt: boolean;
  hasLanding(node: CommitNode): boolean;
}

/** By the last commit of a side branch: what was approved on the branch that merged it, after that merge. */
type LaterApprovals = Map<CommitNode, readonly StoredRecord[]>;

const SPENT_PLAN: Finding = {
  code: 'approval/invalid',
  severity: 'warn',
  message: 'names a plan that had landed already, and so covers nothing more',
};

/** The group that later commits may still join. */
interface OpenGroup {
  group: CommitGroup;
  approvals: readonly StoredRecord[];
  /** The index of the commit that opened it, and the branch of the record that this commit added. */
  since: number;
  branch: string | undefined;
}

export const mergeOf = ({ nodes: [first], landing }: CommitGroup): CommitNode | undefined =>
  first && !landing && isMerge(first) ? first : undefined;

export async function groupCommits(
  history: History,
  nodes: readonly CommitNode[],
  records: Records,
  target: AuditTarget | undefined,
  landings: ReadonlyMap<CommitNode, Landing>,
  arrivals: Arrivals,
): Promise<CommitGroup[]> {
  const bases = new Set([...records.values()].map(({ record }) => record.base));
  const baseNodes = new Map(nodes.filter(({ id }) => bases.has(id)).map((node) => [node.id, node]));
  const chainEnds: (CommitNode | undefined)[] = nodes.map(() => undefined);
  const isNewToTarget = async (path: string) =>
    Boolean(target?.unmerged.size) && !(await history.read([`${target?.commit}:${path}`]))[0];

  const groups: CommitGroup[][] = [];
  const approvedAfterMerge: LaterApprovals = new Map();
  for (const end of nodes) {
    if (chainEnds[end.index]) continue;
    const chain: CommitNode[] = [];
    for (
      let node: CommitNode | undefined = end;
      node && node.index >= 0 && !chainEnds[node.index];
      node = node.parents[0]
    ) {
      chainEnds[node.index] = end;
      chain.push(node);
    }
    const wasMergedIn = end.index > 0;
    const grouper = new CommitGrouper(records, arrivals, {
      nodes: chain.reverse(),
      indexOfBase: ({ base = '' }) => {
        const index = baseNodes.get(base)?.index ?? -1;
        return chainEnds[index] === end ? index : Number.POSITIVE_INFINITY;
      },
      isUnlanded: async ({ id }) => wasMergedIn || isNewToTarget(recordPath(id)),
      mayAdopt: wasMergedIn || (target !== undefined && !target.config),
      hasLanding: (node) => landings.has(node),
    });
    const own = await grouper.run();
    const inherited = approvedAfterMerge.get(end) ?? NONE;
    for (const group of own) for (const stored of inherited) group.records.add(stored);
    grouper.passApprovalsToMerged(approvedAfterMerge, inherited);
    groups.push(own);
  }
  return [...groups.flat(), ...[...new Set(landings.values())].map(groupOfLanding)];
}

function groupOfLanding(landing: Landing): CommitGroup {
  return { nodes: landing.nodes, landing, records: new Set(landing.nodes.flatMap(({ records }) => records)) };
}

class CommitGrouper {
  private readonly groups: CommitGroup[] = [];
  private readonly removedRecords = new Set<string>();
  private open: OpenGroup | undefined;
  /** The commits since the open group's last one that name no plan. */
  private unplaced: CommitNode[] = [];

  constructor(
    private readonly records: Records,
    private readonly arrivals: Arrivals,
    private readonly chain: Chain,
  ) {}

  async run(): Promise<CommitGroup[]> {
    let previous: CommitNode | undefined;
    let named: readonly StoredRecord[] = NONE;
    for (const node of this.chain.nodes) {
      if (!node.policy.config) continue;
      if (!previous || !hasSameRecords(previous, node)) named = this.recordsOf(node);
      node.records = this.withoutSpent(node, named);
      previous = node;
      if (this.chain.hasLanding(node)) this.close();
      else if (isMerge(node)) this.groups.push({ nodes: [node], records: new Set(node.records) });
      else if (node.records.length === 0) this.unplaced.push(node);
      else this.place(node);
    }
    const newest = this.open?.approvals.at(-1) ?? this.open?.group.nodes.at(-1)?.records.at(-1);
    if (newest && this.unplaced.length > 0 && (await this.chain.isUnlanded(newest.record))) {
      // A branch may go on after its merge, and be merged again.
      const afterLanding = this.unplaced.findIndex((node) => this.arrivals.isSpent(newest, node));
      this.joinUnplaced(afterLanding < 0 ? undefined : afterLanding);
    }
    this.groupUnplaced();
    this.shareRecordsWithMerges();
    return this.groups;
  }

  /** A side branch that is merged in a clone is pushed with the rest, and a person may approve its changes only then. */
  passApprovalsToMerged(bySide: LaterApprovals, inherited: readonly StoredRecord[]): void {
    const later: StoredRecord[] = [];
    for (const node of this.chain.nodes.toReversed()) {
      if (node.onTarget) return;
      later.push(...node.records.filter(({ record, addedBy }) => addedBy === node && isApproval(record)));
      if (!isMerge(node) || hasNoTrailers(node)) continue;
      const beforeLanding = later.filter(({ record }) => this.chain.indexOfBase(record) > node.index);
      const sides = node.parents.slice(1).filter(({ onTarget }) => !onTarget);
      for (const side of sides) bySide.set(side, [...inherited, ...beforeLanding]);
    }
  }

  /** A record that comes back after a revert was spent long ago, and counts for nothing. */
  private recordsOf({ gateChanges, claims }: CommitNode): readonly StoredRecord[] {
    for (const change of gateChanges) if (change.kind === 'delete') this.removedRecords.add(recordIdOf(change));
    const added = gateChanges.filter(addsApproval).map(recordIdOf);
    const ids = added.length > 0 ? [...new Set([...claims.plans, ...added])] : claims.plans;
    return ids
      .map((id) => (this.removedRecords.has(id) ? undefined : this.records.get(id)))
      .filter((stored) => stored !== undefined);
  }

  private withoutSpent(node: CommitNode, named: readonly StoredRecord[]): readonly StoredRecord[] {
    // A merge passes records on, and a landing has its own test.
    if (isMerge(node) || this.chain.hasLanding(node)) return named;
    const isSpent = (stored: StoredRecord) => this.arrivals.isSpent(stored, node);
    if (!named.some(isSpent)) return named;
    addFindings(node, [SPENT_PLAN]);
    return named.filter((stored) => !isSpent(stored));
  }

  /** Adds a commit that has records to the open group, or starts a new group with it. */
  private place(node: CommitNode): void {
    // Most commits name just what the one before them did.
    if (!node.isRecordsOnly && this.unplaced.length === 0 && this.isLikeLast(node)) {
      this.open?.group.nodes.push(node);
      return;
    }
    const decision = node.isRecordsOnly ? node.records.find(({ addedBy }) => addedBy === node)?.record : undefined;
    // A record's base is where the target was when the record was made. Everything up to there was pushed under other plans.
    const landed = decision ? this.chain.indexOfBase(decision) : node.index;
    const approvals = node.records.filter(({ record }) => isApproval(record) && record.id !== decision?.replaces);
    if (this.open && (!decision || landed > this.open.since) && continues(this.open, node, decision)) {
      this.joinUnplaced();
      this.open.approvals = approvals;
    } else {
      const awaitingApproval = this.unplaced.splice(this.unplaced.findLastIndex(({ index }) => index >= landed) + 1);
      this.groupUnplaced();
      const group = { nodes: awaitingApproval, records: new Set<StoredRecord>() };
      this.open = { group, approvals, since: node.index, branch: decision?.branch };
      this.groups.push(group);
    }
    this.open.group.nodes.push(node);
    for (const stored of node.records) this.open.group.records.add(stored);
  }

  private isLikeLast({ records }: CommitNode): boolean {
    const last = this.open?.group.nodes.at(-1);
    return last?.records === records && !last.isRecordsOnly;
  }

  private close(): void {
    this.groupUnplaced();
    this.open = undefined;
  }

  private joinUnplaced(amount = this.unplaced.length): void {
    for (const node of this.unplaced.splice(0, amount)) this.open?.group.nodes.push(node);
  }

  /**
   * Commits with no plan form one group while the policy is unchanged. If small changes need no plan, they do so only where
   * a merge shows that they landed together.
   */
  private groupUnplaced(): void {
    let group: CommitGroup | undefined;
    for (const node of this.unplaced.splice(0)) {
      const policy = group?.nodes[0]?.parents[0]?.policy;
      const mayBeOneChange = policy?.config?.scope.planFrom === 'ultra-light' || this.arrivals.cameByPlainMerge(node);
      const joins = policy?.config ? policy === node.parents[0]?.policy && mayBeOneChange : this.chain.mayAdopt;
      if (!group || !joins || landedApart(group.nodes.at(-1) as CommitNode, node)) {
        group = { nodes: [], records: new Set() };
        this.groups.push(group);
      }
      group.nodes.push(node);
    }
  }

  /** A merge into a branch is pushed with the rest of the branch, so the branch's records cover it too. */
  private shareRecordsWithMerges(): void {
    const ofBranch = new Set(
      this.chain.nodes.flatMap((node) => (node.onTarget || isMerge(node) ? NONE : node.records)),
    );
    for (const group of this.groups) {
      if (mergeOf(group)?.onTarget === false) for (const stored of ofBranch) group.records.add(stored);
    }
  }
}

/** On the target, a squash is a change of its own, and a merge lies between two pushes. */
function landedApart(earlier: CommitNode, node: CommitNode): boolean {
  if (!earlier.onTarget || !node.onTarget) return false;
  return node.parents[0] !== earlier || hasNoTrailers(earlier) || hasNoTrailers(node);
}

/** True for most neighbours, and sharing one list saves time and memory in a long history. */
function hasSameRecords(one: CommitNode, next: CommitNode): boolean {
  return one.claims.plans === next.claims.plans && one.gateChanges.length + next.gateChanges.length === 0;
}

/** A commit continues a group if it still names the group's approvals, or replaces them. */
function continues({ approvals, branch }: OpenGroup, node: CommitNode, decision: ApprovalRecord | undefined): boolean {
  if (approvals.length === 0) return decision !== undefined && decision.branch === branch;
  return approvals.every((stored) => node.records.includes(stored) || stored.record.id === decision?.replaces);
}
