// Applies the rules of gates/ to each group of commits, and puts each finding on the commits that touched its file.

import { lintAdrRange } from '../adr/gate.ts';
import { isAdrFile } from '../adr/snapshot.ts';
import { isRecordPath } from '../config/paths.ts';
import type { Config } from '../config/schema.ts';
import { blocks, type Finding } from '../findings/finding.ts';
import type { ChangeFacts } from '../gates/facts.ts';
import { isUnplanned } from '../gates/scope.ts';
import type { Change } from '../git/diff.ts';
import { listSome } from '../lib/text.ts';
import {
  type ApprovalRecord,
  isApproval,
  isRefusal,
  type PlanRecord,
  recordPath,
  unreplaced,
} from '../records/record.ts';
import { applyReviews } from '../records/reviews.ts';
import { classifyRecordChanges, tamperedRecord } from '../records/rules.ts';
import { isAboutTests } from '../test-guard/acceptance.ts';
import { importedBySource } from '../test-guard/imports.ts';
import { judgeChange, objectsToRead } from '../verdict/change.ts';
import { changedPaths, type MergeChanges, mergeChanges, netChanges, type TreeStep } from './changes.ts';
import { addFindings, addsRecord, type CommitNode, NONE } from './graph.ts';
import { type CommitGroup, mergeOf } from './groups.ts';
import type { History } from './history/history.ts';
import type { Policy } from './policies.ts';
import { addsApproval, checkTrust, recordIdOf, type StoredRecord } from './records.ts';
import { confirmWaivers } from './waivers.ts';

export interface JudgedGroup extends CommitGroup {
  /** The records that cover it and that the policy accepts. */
  trusted: StoredRecord[];
  facts: ChangeFacts<PlanRecord>;
  /** The commit that it starts from. For a merge, that is the parent on the target's side. */
  from: CommitNode | undefined;
  /** The approvals in force at its end, oldest first. */
  approvals: PlanRecord[];
  /** The net diff, less the records. */
  changes: readonly Change[];
  /** The blocking findings, by their path, other than the test guard's. */
  outside: Map<string, Finding>;
  /** The commits that got one of those findings. */
  blamed: Set<CommitNode>;
  /** The test guard's findings, and those about changes that the policy allows or only warns of. */
  remarks: Finding[];
}

/** Beyond this many commits with no plan at all, naming the files of each is not worth a diff of each. */
const MOST_TO_ITEMISE = 1000;

/** The test guard reads whole files, and those of a long history do not fit in memory at once. */
const CHANGES_PER_BATCH = 1000;

const NO_PLAN: Finding = { code: 'scope/no-plan', severity: 'block', message: 'no approved plan' };

const isRemark = (finding: Finding) =>
  isAboutTests(finding) ||
  finding.code === 'scope/unmentioned' ||
  finding.allowed !== undefined ||
  finding.reviewer !== undefined ||
  (isUnplanned(finding) && !blocks(finding));

/** Judges each group against its records, under the policy that applied at its start. */
export async function judgeGroups(history: History, groups: readonly CommitGroup[]): Promise<JudgedGroup[]> {
  checkRecords(groups);
  await confirmWaivers(history, groups);
  const merges = await mergeChanges(
    history,
    groups.flatMap((group) => mergeOf(group) ?? []),
  );
  const diffs = await netChanges(history, groups.map(stepsOf));
  const prepared = [];
  for (const [index, group] of groups.entries()) {
    const merge = merges.get(group.nodes[0] as CommitNode);
    const diff = merge?.changes ?? diffs[index] ?? [];
    const covering = merge ? await coveringMerge(history, group, merge) : coveringCommits(group, diff);
    const trusted = covering.filter(({ trust }) => !trust?.objection);
    const from = merge?.from ?? baseOf(group);
    const facts = factsOf(history, group, from, diff, unreplaced(trusted.map(({ record }) => record)));
    const ownPaths = merge?.own ?? new Set(diff.map(({ path }) => path));
    prepared.push({ group, from, diff, trusted, facts, ownPaths });
  }

  const findings = await judgeChanges(
    history,
    prepared.map(({ facts }) => facts),
  );
  const judged = prepared.map(({ group, from, diff, trusted, facts, ownPaths }, index): JudgedGroup => {
    const tampered = classifyRecordChanges(diff, new Map()).tampered.map(({ path }) =>
      tamperedRecord(path, facts.tree),
    );
    const own = [...(findings[index] ?? []), ...tampered].filter(({ path = '' }) => ownPaths.has(path));
    const found = applyReviews(own, group.landing?.reviews ?? NONE);
    const outside = new Map(
      found.filter((each) => blocks(each) && !isAboutTests(each)).map((each) => [each.path ?? '', each]),
    );
    const { approvals, changes } = facts;
    addFindings(endOf(group), adrBlocks(history, facts, ownPaths));
    return {
      ...group,
      trusted,
      facts,
      from,
      approvals,
      changes,
      outside,
      remarks: found.filter(isRemark),
      blamed: new Set(),
    };
  });
  await blame(history, judged);
  await addRemarks(history, judged);
  return judged;
}

/** A merge answers only for the ADRs that it edits itself. */
function adrBlocks(history: History, facts: ChangeFacts, ownPaths: ReadonlySet<string>): Finding[] {
  const { dirs } = (facts.own.config ?? facts.policy).adr;
  const changes = facts.changes.filter(({ path }) => ownPaths.has(path));
  if (!changes.some(({ path }) => isAdrFile(path, dirs))) return [];
  const range = { base: facts.before[0] as string, tip: facts.tree, dirs, changes };
  return lintAdrRange(history.repo, range).filter(blocks);
}

/** Applies the rules to several changes, reading the files that they need in few batches. */
async function judgeChanges(history: History, changes: readonly ChangeFacts<PlanRecord>[]): Promise<Finding[][]> {
  const findings: Finding[][] = [];
  for (let start = 0; start < changes.length; start += CHANGES_PER_BATCH) {
    const batch = changes.slice(start, start + CHANGES_PER_BATCH);
    const names = [...new Set(batch.flatMap(objectsToRead))];
    const objects = await history.read(names);
    const contents = new Map(names.map((name, index) => [name, objects[index]]));
    findings.push(...batch.map((facts) => judgeChange(facts, contents)));
  }
  return findings;
}

/** The steps from tree to tree that make up a group's net diff. A merge is compared in its own way. */
function stepsOf(group: CommitGroup): readonly TreeStep[] {
  if (group.landing) return [{ ...group.landing.commit, before: group.landing.before.tree }];
  return mergeOf(group) ? NONE : group.nodes;
}

const baseOf = ({ nodes, landing }: CommitGroup) => landing?.before ?? nodes[0]?.parents[0];
const endOf = ({ nodes }: CommitGroup) => nodes.at(-1) as CommitNode;

/** The group that installs the gates is judged under its own policy. */
const policyOf = (group: CommitGroup, base: CommitNode | undefined): Policy =>
  base?.policy.config ? base.policy : endOf(group).policy;

function factsOf(
  { repo }: History,
  group: CommitGroup,
  base: CommitNode | undefined,
  diff: readonly Change[],
  live: readonly ApprovalRecord[],
): ChangeFacts<PlanRecord> {
  const { tree, policy } = endOf(group);
  return {
    policy: policyOf(group, base).config as Config,
    adopting: !base?.policy.config,
    changes: diff.filter(({ path }) => !isRecordPath(path)),
    approvals: live.filter(isApproval),
    rejections: live.filter(isRefusal),
    before: [base?.tree ?? (group.nodes[0] as CommitNode).before],
    tree,
    own: { config: policy.config, signers: () => policy.signers },
    importedBySource: (paths) => importedBySource(repo, tree, paths),
    isPublished: true,
  };
}

/** A record is checked under the policy of the group that added it, or else of the first group that names it. */
function checkRecords(groups: readonly CommitGroup[]): void {
  for (const onlyWhereAdded of [true, false]) {
    for (const group of groups) {
      for (const node of group.nodes) {
        for (const stored of node.records) {
          if (stored.trust || (onlyWhereAdded && stored.addedBy !== node)) continue;
          stored.trust = checkTrust(stored.record, policyOf(group, baseOf(group)));
          if (stored.trust.objection) addFindings(node, [stored.trust.objection]);
        }
      }
    }
  }
}

/** A record that the group added and then removed or edited was not there at the push. */
function coveringCommits({ nodes, records, landing }: CommitGroup, diff: readonly Change[]): StoredRecord[] {
  const kept = new Set(diff.filter(addsRecord).map(({ newId }) => newId));
  if (landing)
    return [...records].filter(({ addedBy, blob }) => kept.has(blob) && (!addedBy || nodes.includes(addedBy)));
  return [...records].filter(({ addedBy, blob }) => !addedBy || kept.has(blob) || !nodes.includes(addedBy));
}

/** A record that had landed before a merge covers nothing in it. */
async function coveringMerge(history: History, group: CommitGroup, { from, own, drops }: MergeChanges) {
  const merge = endOf(group);
  const brought = new Set(merge.gateChanges.filter(addsApproval).map(recordIdOf));
  // The records that come with the other side cannot justify dropping that side's work, as it may be the target.
  const ignoresBrought = drops || from !== merge.parents[0];
  const candidates = [...group.records].filter(
    ({ record: { id } }) => !(ignoresBrought && brought.has(id)) || merge.claims.plans.includes(id),
  );
  if (own.size === 0 || !(from.onTarget || merge.onTarget)) return candidates;
  const landed = await history.read(candidates.map(({ record }) => `${from.tree}:${recordPath(record.id)}`));
  return candidates.filter((_, index) => !landed[index]);
}

async function blame(history: History, groups: readonly JudgedGroup[]): Promise<void> {
  const put = (group: JudgedGroup, node: CommitNode, findings: readonly Finding[]) => {
    if (findings.length === 0) return;
    group.blamed.add(node);
    addFindings(node, mergeNoPlanFindings(findings));
  };
  const suspects = new Map<CommitNode, JudgedGroup>();
  for (const group of groups.filter(({ outside }) => outside.size > 0)) {
    const { nodes, changes, outside } = group;
    const isPlanless = changes.every(({ path }) => outside.get(path)?.code === NO_PLAN.code);
    for (const node of nodes) {
      if (nodes.length === 1) put(group, node, [...outside.values()]);
      else if (node.tree === node.before || node.isRecordsOnly) continue;
      else if (isPlanless && nodes.length > MOST_TO_ITEMISE) addFindings(node, [NO_PLAN]);
      else suspects.set(node, group);
    }
  }
  for (const [node, paths] of await changedPaths(history, [...suspects.keys()])) {
    const group = suspects.get(node) as JudgedGroup;
    put(
      group,
      node,
      paths.flatMap((path) => group.outside.get(path) ?? []),
    );
  }
}

async function addRemarks(history: History, groups: readonly JudgedGroup[]): Promise<void> {
  const suspects = new Map(
    groups.flatMap(({ nodes, remarks }) => (remarks.length > 0 ? nodes.map((node) => [node, remarks]) : [])),
  );
  if (suspects.size === 0) return;
  for (const [node, paths] of await changedPaths(history, [...suspects.keys()])) {
    addFindings(node, suspects.get(node)?.filter(({ path = '' }) => paths.includes(path)) ?? []);
  }
}

/** Puts all the files that have no plan into one finding. */
export function mergeNoPlanFindings(findings: readonly Finding[]): Finding[] {
  const planless = findings.filter(({ code }) => code === NO_PLAN.code).map(({ path = '' }) => path);
  const others = findings.filter(({ code }) => code !== NO_PLAN.code);
  return planless.length === 0
    ? others
    : [{ ...NO_PLAN, message: `no approved plan for ${listSome(planless)}` }, ...others];
}
