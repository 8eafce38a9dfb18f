// Finds the plans of a branch that wait for a person: new ones, and those whose content changed since their approval.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isPlanName, openPlanFile, type PlanFile, planFilesIn } from '../branch/plan-file.ts';
import type { BranchState } from '../branch/state.ts';
import { APPROVALS_FOLDER } from '../config/paths.ts';
import { listTree, readObjects } from '../git/objects.ts';
import { type Repo, repoPath } from '../git/repo.ts';
import { git } from '../git/run.ts';
import { decodeText } from '../lib/files.ts';
import { sha256 } from '../lib/hash.ts';
import { modesMatter, refuseUnknownMode } from '../modes/index.ts';
import { MAX_PLAN_BYTES } from '../plan/plan.ts';
import { readPlan } from '../plan/read.ts';
import { parseRecords } from '../records/kinds.ts';
import { type Entry, isApproval, isPlanRecord, type PlanRecord, recordPath } from '../records/record.ts';
import { recordsAt } from '../records/stored.ts';
import type { Branch } from './branches.ts';
import { entryOf, type Proposal, proposalOfPlan, proposalToApprove, withFrozenFiles } from './proposal.ts';

export interface WaitingPlan {
  source: PlanFile;
  proposal: Proposal;
  /** The suggestions that no approval grants yet. */
  suggested: Entry[];
  /** The record of an earlier version of this plan. */
  replaced: PlanRecord | undefined;
}

/** A person picked some of its files and left the rest waiting. Such a record has no digest of the file. */
export const isPartlyApproved = ({ replaced }: WaitingPlan): boolean =>
  replaced !== undefined && isApproval(replaced) && !replaced.plan.sha256;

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
      .map((source) => waitingPlan(branch, repo, state, source))
      .filter((plan) => !decided.some((record) => saysTheSame(plan, record, state))),
  };
}

function waitingPlan(branch: Branch, repo: Repo, state: BranchState, source: PlanFile): WaitingPlan {
  if (modesMatter(state.policy)) refuseUnknownMode(source);
  const proposal = branch.kind === 'worktree' ? proposalToApprove(repo, state, source) : proposalOfPlan(source);
  const isEarlier = ({ plan, branch }: PlanRecord) => plan.file === source.name && branch === state.range.branch;
  const replaced = [...state.rejections, ...state.distrusted.filter(isApproval), ...state.approvals].findLast(
    isEarlier,
  );
  const isIn = (records: readonly PlanRecord[], { path, kind }: Entry) =>
    records.some(({ entries }) => entries.some((entry) => entry.path === path && entry.kind === kind));
  const suggested = source.plan.suggested.map(entryOf);
  // A suggestion that the person ticked for the earlier version stays granted.
  const ticked = suggested.filter((entry) => isIn(state.approvals.filter(isEarlier), entry));
  const freeze = (entries: Entry[]) => withFrozenFiles(repo, state.range.tree, entries);
  return {
    source,
    replaced,
    proposal: { ...proposal, conditions: replaced?.conditions, entries: freeze([...proposal.entries, ...ticked]) },
    suggested: freeze(suggested.filter((entry) => !isIn(state.approvals, entry))),
  };
}

const unticked = (text: string) => text.replaceAll(/\[[xX]\]/g, '[ ]');

/** Ticking a box or rewording a step changes the file, but not what the person decided on. */
function saysTheSame({ source, proposal, suggested }: WaitingPlan, record: PlanRecord, state: BranchState): boolean {
  if (record.plan.file !== source.name || !record.plan.sha256) return false;
  if (record.plan.sha256 === sha256(unticked(source.text))) return true;
  // A record does not hold the suggestions that were left, so any of these may be new.
  if (suggested.length > 0 && state.approvals.includes(record)) return false;
  const keyOf = ({ kind, path }: Pick<Entry, 'kind' | 'path'>) => `${kind} ${path}`;
  const recorded = new Set(record.entries.map(keyOf));
  const written = new Set([...source.plan.entries, ...source.plan.suggested].map(keyOf));
  const rest = ({ plan: { title, mode, design }, forbidden }: Proposal) =>
    unticked(JSON.stringify([title, mode, forbidden, Object.entries(design ?? {}).sort()]));
  return (
    record.decision !== 'REJECTED' &&
    source.plan.entries.every((entry) => recorded.has(keyOf(entry))) &&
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
