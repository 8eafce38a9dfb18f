// Finds the plans of a branch that wait for a person: new ones, and those whose content changed since their approval.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isPlanName, isSameText, openPlanFile, type PlanFile, planFilesIn, unticked } from '../branch/plan-file.ts';
import type { BranchState } from '../branch/state.ts';
import { APPROVALS_FOLDER } from '../config/paths.ts';
import type { Mode } from '../config/schema.ts';
import { listTree, readObjects } from '../git/objects.ts';
import { type Repo, repoPath } from '../git/repo.ts';
import { git } from '../git/run.ts';
import { decodeText } from '../lib/files.ts';
import { sha256 } from '../lib/hash.ts';
import { withChosenMode } from '../modes/index.ts';
import { MAX_PLAN_BYTES } from '../plan/plan.ts';
import { readPlan } from '../plan/read.ts';
import { parseRecords } from '../records/kinds.ts';
import { DESIGN_ITEMS, type Entry, entryKey, isPlanRecord, type PlanRecord, recordPath } from '../records/record.ts';
import { recordNamed, recordsAt } from '../records/stored.ts';
import { declineLiftedBy, openDeclines } from '../records/task.ts';
import type { Branch } from './branches.ts';
import { withMentions } from './definitions.ts';
import {
  entryOf,
  type Proposal,
  proposalOfDiff,
  proposalOfRenewal,
  proposalToApprove,
  replaceableRecords,
  replacedByDefault,
  withFrozenFiles,
  withoutReason,
} from './proposal.ts';

export interface WaitingPlan {
  proposal: Proposal;
  /** What is granted only if the person picks it: suggestions, and entries for files that they have declined. */
  suggested: Entry[];
  /** The record that approving it replaces: that of an earlier version. */
  replaced: PlanRecord | undefined;
}

/** One plan that a person names, to be offered by itself even if it is decided already. */
export interface PlanRequest {
  subject:
    | { kind: 'file'; source: PlanFile }
    | { kind: 'accepted'; source: PlanFile } // in plan mode, where the person has read this text and no design file
    | { kind: 'diff' }
    | { kind: 'renewal'; id: string | undefined };
  /** The id of the record to replace, where it is not the default one. */
  replaces?: string;
  /** Replace none. */
  add?: boolean;
  conditions?: string[];
  mode?: { mode: Mode; reason?: string };
}

export const isPartlyApproved = ({ replaced }: WaitingPlan): boolean => replaced?.kind === 'partial-plan';

interface PlanSearch {
  plans: WaitingPlan[];
  /** Plans that list no file. They cannot be approved, but the person is told of them. */
  empty: PlanFile[];
}

/** `state` is that of the working tree, where there is one. With `named`, only that plan is looked at. */
export function waitingPlans(branch: Branch, repo: Repo, state: BranchState, named?: PlanFile): PlanSearch {
  const sources = named ? [named] : planSources(branch, repo, state);
  const decided = sources.length > 0 && !named ? decidedPlans(repo, state) : [];
  const undecided = sources.filter((source) => !decided.some(({ plan }) => plan.sha256 === source.sha256));
  const isEmpty = ({ plan }: PlanFile) => plan.entries.length + plan.suggested.length === 0;
  return {
    empty: undecided.filter(isEmpty),
    plans: undecided
      .filter((source) => !isEmpty(source))
      .map((source) => planOfFile(branch, repo, state, source))
      .filter((plan) => !decided.some((record) => saysTheSame(plan, record, state))),
  };
}

function planOfFile(branch: Branch, repo: Repo, state: BranchState, source: PlanFile): WaitingPlan {
  const proposal = proposalToApprove(branch.kind === 'worktree' ? repo : undefined, state, source);
  const replaced = replacedByDefault(proposal, state);
  return waitingPlan(repo, state.range.tree, state, { ...proposal, conditions: replaced?.conditions }, replaced);
}

/** `state` is that of the last commit, and `tree` the working tree. */
export function requestedPlan(repo: Repo, tree: string, state: BranchState, request: PlanRequest): WaitingPlan {
  const listed = proposalOf(repo, tree, state, request.subject);
  const conditions = [...new Set([...(listed.conditions ?? []), ...(request.conditions ?? [])])];
  const proposal = { ...listed, conditions: conditions.length > 0 ? conditions : undefined };
  const plan = waitingPlan(repo, tree, state, proposal, replacedBy(request, proposal, state));
  if (!request.mode) return plan;
  const others = state.approvals.filter((record) => record !== plan.replaced);
  return { ...plan, proposal: withChosenMode(state, others, plan.proposal, request.mode) };
}

function proposalOf(repo: Repo, tree: string, state: BranchState, subject: PlanRequest['subject']): Proposal {
  if (subject.kind === 'accepted') return proposalToApprove(undefined, state, subject.source);
  if (subject.kind === 'file') return proposalToApprove(repo, state, subject.source);
  return subject.kind === 'diff' ? proposalOfDiff(repo, tree, state) : proposalOfRenewal(repo, state, subject.id);
}

function replacedBy({ add, replaces }: PlanRequest, proposal: Proposal, state: BranchState): PlanRecord | undefined {
  if (add) return undefined;
  if (replaces === undefined) return replacedByDefault(proposal, state);
  return recordNamed(replaceableRecords(state), replaces, 'record in force');
}

function waitingPlan(
  repo: Repo,
  tree: string,
  state: BranchState,
  proposal: Proposal,
  replaced: PlanRecord | undefined,
): WaitingPlan {
  const isIn = (records: readonly PlanRecord[], wanted: Entry) =>
    records.some(({ entries }) =>
      entries.some((entry) => entry.path === wanted.path && entryKey(entry) === entryKey(wanted)),
    );
  // A row shows only the start of a suggestion's text, so that is not recorded.
  const suggestions = (proposal.source?.plan.suggested ?? []).map(entryOf).map(withoutReason);
  // A suggestion that the person ticked for the earlier version stays granted.
  const earlier = state.approvals.filter((record) => record === replaced);
  const ticked = suggestions.filter((entry) => isIn(earlier, entry));
  const declined = openDeclines(state);
  const isHeldBack = (entry: Entry) => declineLiftedBy(entry, declined) !== undefined;
  const granted = proposal.entries.filter((entry) => !isHeldBack(entry));
  const heldBack = proposal.entries.filter(isHeldBack).map(withoutReason);
  const offered = suggestions.filter((entry) => !isIn(state.approvals, entry));
  const completed = (entries: Entry[]) => {
    const frozen = withFrozenFiles(repo, tree, entries);
    const { source } = proposal;
    return source && entries.length > 0 ? withMentions(repo, state.range.base, frozen, source.text) : frozen;
  };
  return {
    replaced,
    proposal: { ...proposal, entries: completed([...granted, ...ticked]) },
    suggested: completed([...heldBack, ...offered]),
  };
}

/** Ticking a box or rewording a step changes the file, but not what the person decided on. */
function saysTheSame({ proposal, suggested }: WaitingPlan, record: PlanRecord, state: BranchState): boolean {
  const { source } = proposal;
  if (!source || record.plan.file !== source.name || record.kind === 'partial-plan') return false;
  if (isSameText(source, record.plan.sha256)) return true;
  // A record does not hold the suggestions that were left, so any of these may be new.
  if (suggested.length > 0 && state.approvals.includes(record)) return false;
  const recorded = new Set(record.entries.map(entryKey));
  const written = new Set([...source.plan.entries, ...source.plan.suggested].map(entryKey));
  const sections = DESIGN_ITEMS.filter((item) => state.policy.modes.enforce || proposal.plan.design?.[item]);
  const rest = ({ plan: { title, mode, design }, forbidden }: Proposal) =>
    unticked(JSON.stringify([title, mode, forbidden, sections.map((item) => design?.[item])]));
  return (
    record.kind === 'plan' &&
    source.plan.entries.every((entry) => recorded.has(entryKey(entry))) &&
    [...recorded].every((key) => written.has(key)) &&
    rest(proposal) === rest(record)
  );
}

/** The files of the plans folder, and those of the approvals in force. One that is unchanged from the target is left out. */
function planSources(branch: Branch, repo: Repo, { range, policy, approvals, changes }: BranchState): PlanFile[] {
  const approved = approvals.flatMap(({ plan }) => plan.file ?? []);
  const changed = changes.filter(({ newMode }) => newMode.startsWith('100'));
  if (branch.kind === 'worktree') {
    const others = approved.map((name) => join(repo.root, name)).filter(existsSync);
    const files = new Set([...planFilesIn(join(repo.root, policy.scope.plans)).reverse(), ...others]);
    const landed = new Set(listTree(repo, range.base, [policy.scope.plans, ...approved]).map(({ path }) => path));
    for (const { path } of changed) landed.delete(path);
    const isLanded = (file: string) => landed.has(repoPath(repo, file));
    return [...files].filter((file) => !isLanded(file)).map((file) => openPlanFile(repo, file));
  }
  const isPlan = (path: string) =>
    approved.includes(path) || (path.startsWith(`${policy.scope.plans}/`) && isPlanName(path));
  const committed = changed.filter(({ path }) => isPlan(path));
  const blobs = readObjects(
    repo,
    committed.map(({ newId }) => newId),
  );
  const files = () => listTree(repo, range.tree).map(({ path }) => path);
  return committed.map(({ path: name }, index) => {
    const bytes = blobs[index]?.content ?? Buffer.alloc(0);
    const text = decodeText(bytes, name, MAX_PLAN_BYTES);
    return { name, text, sha256: sha256(bytes), plan: readPlan(text, { root: repo.root, files }) };
  });
}

/**
 * The decisions that settle a plan file. Git ignores the plans folder, so it also holds the plans of the other local
 * branches, and those must not be offered here. An earlier version's approval on this branch settles nothing.
 */
function decidedPlans(repo: Repo, { range, approvals, rejections, added }: BranchState): PlanRecord[] {
  const own = new Set(added.map(({ path }) => path));
  const revisions = [range.target?.commit, range.tip && `^${range.tip}`].filter((revision) => revision !== undefined);
  const listing = git(repo, ['rev-list', '--objects', '--branches', ...revisions, '--', APPROVALS_FOLDER]);
  const found = [...listing.matchAll(/^(\w+) (.+\.json)$/gm)];
  const blobs = readObjects(
    repo,
    found.map(([, id = '']) => id),
  );
  const elsewhere = found.map(([, , path = ''], index) => ({
    path,
    content: blobs[index]?.content ?? Buffer.alloc(0),
  }));
  return [
    ...approvals,
    ...rejections,
    ...recordsAt(repo, range.tip).filter(({ id }) => !own.has(recordPath(id))),
    ...parseRecords(elsewhere).approval.filter(({ branch }) => branch !== range.branch),
  ].filter(isPlanRecord);
}
