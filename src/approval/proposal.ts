// Builds what a person is asked to approve: from a plan file, from the diff, or from an earlier approval.
import { isNamedLikeKey } from '../branch/drafts.ts';
import { changesOnMerge } from '../branch/merge.ts';
import type { PlanFile } from '../branch/plan-file.ts';
import type { BranchState } from '../branch/state.ts';
import { isPattern } from '../config/glob.ts';
import { isExact } from '../config/path-index.ts';
import { isRecordPath } from '../config/paths.ts';
import { isProtected } from '../gates/protected.ts';
import { frozenStateOf } from '../gates/scope.ts';
import { type Change, diffTrees } from '../git/diff.ts';
import { listTree } from '../git/objects.ts';
import type { Repo } from '../git/repo.ts';
import { GatesError } from '../lib/error.ts';
import { modesMatter, namedDesign, recordedDetails, refuseUnknownMode } from '../modes/index.ts';
import type { PlanEntry } from '../plan/plan.ts';
import { authorOf } from '../records/person.ts';
import {
  approvesPlanFile,
  type Entry,
  isApproval,
  type PlanRecord,
  recordPath,
  type Terms,
  unreplaced,
} from '../records/record.ts';
import { recordNamed, recordsAt } from '../records/stored.ts';
import { firstApprovalOf } from '../records/task.ts';
import { shownDefinitions, withShown } from './definitions.ts';

/** The file list that a person is asked to approve. */
export interface Proposal extends Terms {
  /** The plan file that it was read from. */
  source?: PlanFile;
  /** The approval that it renews. */
  renews?: PlanRecord;
}

/** The plan file alone, for showing or rejecting it. */
export function proposalOfPlan(source: PlanFile): Proposal {
  const { name, sha256, plan } = source;
  return {
    plan: { title: plan.title ?? name, file: name, sha256, ...recordedDetails(source) },
    entries: plan.entries.map(entryOf),
    forbidden: plan.forbidden.map(({ path }) => ({ path })),
    source,
  };
}

export function entryOf({ path, kind, reason, definitions }: PlanEntry): Entry {
  // The reader expands braces, so any that are left belong to a quoted name.
  return { path, kind, reason, definitions, literal: isPattern(path.replaceAll('*', '')) || undefined };
}

/** The plan file, with the sections that its record will hold. With `repo`, they come from its design file too. */
export function proposalToApprove(repo: Repo | undefined, { policy }: BranchState, source: PlanFile): Proposal {
  // Where modes are off, `Mode: dark` is only a line of the plan.
  if (modesMatter(policy)) refuseUnknownMode(source);
  const { plan, ...rest } = proposalOfPlan(source);
  const design = { ...(repo && namedDesign(repo, source)), ...plan.design };
  // Git ignores the plan, so its text is published only where a gate reads it.
  const isGated = policy.modes.enforce || plan.mode !== undefined;
  const kept = Object.entries(design).filter(([item]) => isGated || item === 'goal');
  return { ...rest, plan: { ...plan, design: kept.length > 0 ? Object.fromEntries(kept) : undefined } };
}

/** What a rejection records of a plan: which one it was and its files, but none of its text. */
export function rejectedTerms({ plan: { title, file, sha256 }, entries, forbidden }: Terms): Terms {
  return { plan: { title, file, sha256 }, entries: entries.map(withoutReason), forbidden };
}

export const withoutReason = ({ reason: _, ...entry }: Entry): Entry => entry;

/** What the branch has committed, and what committing the working tree would add to that. */
export function proposalOfDiff(snapshot: Repo, workingTree: string, { range, changes }: BranchState): Proposal {
  const diff = diffTrees(snapshot, range.base, workingTree);
  // An uncommitted key file is left out, so that `--yes` does not approve it.
  const isWork = ({ path, kind }: Change) => !isRecordPath(path) && !(kind === 'add' && isNamedLikeKey(path));
  const present = changesOnMerge(snapshot, { ...range, tree: workingTree }, diff).filter(isWork);
  const shown = shownDefinitions(snapshot, [...changes, ...present], []);
  const listed = [...changes, ...present].flatMap(entriesFor).map((entry) => withShown(entry, shown.get(entry.path)));
  const entries = new Map(listed.map((entry) => [`${entry.kind} ${entry.path}`, entry]));
  if (entries.size === 0) {
    throw new GatesError(
      `There is nothing to approve: ${range.branch ?? 'HEAD'} has no changes${range.target ? ` against ${range.target.label}` : ''}`,
      'For work that is still to come, write a plan: git gates plan new NAME',
    );
  }
  return {
    plan: { title: `Changes on ${range.branch ?? 'a detached HEAD'}` },
    entries: [...entries.values()],
    forbidden: [],
  };
}

export function entriesFor({ path, kind }: Change): Entry[] {
  const kinds = kind === 'type' ? (['delete', 'add'] as const) : [kind];
  return kinds.map((entryKind) => ({ path, kind: entryKind, literal: isPattern(path) || undefined }));
}

export function proposalOfRenewal(repo: Repo, branchState: BranchState, id: string | undefined): Proposal {
  const records = recordsAt(repo, branchState.range.tip);
  const live = unreplaced(records).filter(isApproval);
  const last = id ? undefined : lastApproval(repo, branchState, live);
  const task = last ? taskEndingWith(last, live) : [];
  const renews = id ? recordNamed(records.filter(isApproval), id, 'approval') : task[0];
  if (!renews) throw new GatesError('There is no earlier approval to renew', 'Write a plan: git gates plan new NAME');
  // A file that the first push added is there now, and more work on it modifies it.
  const landed = new Set(
    listTree(repo, branchState.range.target?.commit ?? branchState.range.base).map(({ path }) => path.normalize('NFC')),
  );
  const entries = (id ? [renews] : task)
    .flatMap((record) => record.entries)
    .map(
      (entry): Entry =>
        entry.kind === 'add' && hasLanded(entry, renews, landed, branchState) ? { ...entry, kind: 'any' } : entry,
    );
  return { plan: renews.plan, entries, forbidden: renews.forbidden, conditions: renews.conditions, renews };
}

/** A plan's approval followed by its additions, which are renewed with it. */
function taskEndingWith(last: PlanRecord, approvals: readonly PlanRecord[]): PlanRecord[] {
  const upToLast = approvals.slice(0, approvals.indexOf(last) + 1).filter(({ branch }) => branch === last.branch);
  const first = firstApprovalOf(last, upToLast);
  if (!first) return [last];
  // Without a plan file, the tasks of one branch share a title, so only the base tells them apart.
  if (!approvesPlanFile(first))
    return upToLast.filter(({ base, plan }) => base === last.base && plan.title === last.plan.title);
  return upToLast.slice(upToLast.indexOf(first)).filter(({ plan }) => plan.title === first.plan.title);
}

function hasLanded(entry: Entry, { id }: PlanRecord, landed: ReadonlySet<string>, { added }: BranchState): boolean {
  return isExact(entry) ? landed.has(entry.path.normalize('NFC')) : !added.some(({ path }) => path === recordPath(id));
}

/** The newest approval, preferring one in this range, then one made on this branch, then the user's own. */
function lastApproval(
  repo: Repo,
  { range, added, spent }: BranchState,
  approvals: readonly PlanRecord[],
): PlanRecord | undefined {
  const inRange = new Set([...added.map(({ path }) => path), ...spent]);
  const me = authorOf(repo);
  return (
    approvals.findLast(({ id }) => inRange.has(recordPath(id))) ??
    approvals.findLast(({ branch, by }) => branch === range.branch && by === me) ??
    approvals.findLast(({ branch }) => branch === range.branch && !range.ontoTarget) ??
    approvals.findLast(({ by }) => by === me) ??
    approvals.at(-1)
  );
}

/** Binds each entry for a protected file to that file as it is in the working tree. */
export function withFrozenFiles(snapshot: Repo, workingTree: string, entries: readonly Entry[]): Entry[] {
  const freezes = (entry: Entry) => isExact(entry) && isProtected(entry.path);
  const paths = entries.filter(freezes).map(({ path }) => path);
  const files = new Map(
    (paths.length > 0 ? listTree(snapshot, workingTree, paths) : []).map((file) => [file.path, file]),
  );
  return entries.map((entry) => (freezes(entry) ? { ...entry, frozen: frozenStateOf(files.get(entry.path)) } : entry));
}

/** The record that a new decision replaces by default: one made from the same plan file on the same branch. */
export function replacedByDefault({ plan, renews }: Proposal, branchState: BranchState): PlanRecord | undefined {
  const live = replaceableRecords(branchState);
  // An addition names no file either, but it has its plan's title.
  const isSamePlan = ({ plan: other }: PlanRecord) =>
    other.file === plan.file && (plan.file || other.title === plan.title);
  return (
    live.find(({ id }) => id === renews?.id) ??
    live.findLast((record) => isSamePlan(record) && record.branch === branchState.range.branch)
  );
}

/** A rejection withdraws the plan's approval, even one that was given under another branch name. */
export function withdrawnByRejecting(proposal: Proposal, branchState: BranchState): PlanRecord | undefined {
  const approvals = branchState.approvals.filter(({ plan }) => plan.file === proposal.plan.file);
  return (
    approvals.findLast(({ branch }) => branch === branchState.range.branch) ??
    approvals.at(-1) ??
    replacedByDefault(proposal, branchState)
  );
}

export function replaceableRecords({ approvals, rejections, distrusted }: BranchState): PlanRecord[] {
  // Replacing a decline would lift it for all of its files, unseen.
  return [...rejections.filter(({ kind }) => kind === 'rejection'), ...distrusted.filter(isApproval), ...approvals];
}
