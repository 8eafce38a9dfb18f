// Collects everything that waits for a person on one branch: plans, changes outside them, and findings of the test guard.

import type { PlanFile } from '../branch/plan-file.ts';
import type { LocalOptions } from '../branch/range.ts';
import { type BranchState, branchStateOf } from '../branch/state.ts';
import type { Finding } from '../findings/finding.ts';
import type { WaitingItemJson } from '../findings/json/approve.ts';
import { Grants } from '../gates/grants.ts';
import { isUnplanned } from '../gates/scope.ts';
import { type Change, diffTrees } from '../git/diff.ts';
import type { Repo } from '../git/repo.ts';
import { git, gitFields } from '../git/run.ts';
import { withWorkingTree } from '../git/snapshot.ts';
import { clipBytes } from '../lib/bytes.ts';
import { groupBy, memoize } from '../lib/grouping.ts';
import { sha256 } from '../lib/hash.ts';
import { count } from '../lib/text.ts';
import { modesMatter } from '../modes/index.ts';
import type { Entry, PlanRecord } from '../records/record.ts';
import { declinedPaths } from '../records/task.ts';
import { judge } from '../verdict/verdict.ts';
import { type Branch, committedState } from './branches.ts';
import { GROUPS, type Group, groupOf } from './groups.ts';
import { entriesFor, type Proposal, withFrozenFiles } from './proposal.ts';
import { type WaitingPlan, waitingPlans } from './waiting-plans.ts';

/** One thing that a person accepts or declines. */
export interface Item {
  group: Group;
  code: WaitingItemJson['code'];
  path: string;
  /** Why it is here: the plan's reason, the commit's subject, or the finding's message. */
  reason: string;
  /** What accepting it grants. A plan's own entries are in `plan`. */
  entries: Entry[];
  /** For a plan, and for its suggestions. */
  plan?: WaitingPlan;
  test?: Finding['test'];
  /** The file's change, and the tree that holds it. */
  diff?: { change: Change; tree: string; lines?: { added: number; removed: number } };
  /** The reason given when it was declined before. */
  declined?: string;
}

export interface Waiting extends Pick<View, 'repo'> {
  branch: Branch;
  /** The state of the last commit, on which the records go. */
  state: BranchState;
  /** Riskiest first. */
  items: Item[];
  /** Changes that wait only if the waiting plans are not accepted. */
  planned: Item[];
  emptyPlans: PlanFile[];
  /** The changes that `scope.allow` covers, which need no answer. */
  allowed: Finding[];
  /** The paths that would be outside the plan under other approvals. */
  outsideWith(approvals: PlanRecord[]): Promise<Set<string>>;
}

/** The last commit, or the working tree. */
interface View {
  /** Can read the working tree's objects, but only during the job. */
  repo: Repo;
  state: BranchState;
  uncommitted?: ReadonlySet<string>;
}

export interface WaitingOptions extends LocalOptions {
  /** Offer this plan, in place of those in the plans folder. */
  plan?: PlanFile;
}

const MAX_SUBJECT_BYTES = 120;

/** Suggestions and untracked files are accepted only if the person picks them. */
export const needsPicking = ({ group }: Item): boolean => group === 'suggested' || group === 'untracked';

export const plansAmong = (items: readonly Item[]): WaitingPlan[] =>
  items.flatMap(({ group, plan }) => (group === 'plan' && plan) || []);

/** Runs a job with what is waiting. The diffs of uncommitted files can be read only during the job. */
export async function withWaiting<Result>(
  branch: Branch,
  options: WaitingOptions,
  job: (waiting: Waiting) => Result | Promise<Result>,
): Promise<Result> {
  const state = committedState(branch, options);
  const committed = { repo: branch.repo, state };
  if (branch.kind !== 'worktree') return job(await collect(branch, committed, committed, options));
  return withWorkingTree(branch.repo, async (repo, tree) => {
    const uncommitted = new Set(diffTrees(repo, state.range.tree, tree).map(({ path }) => path));
    const working =
      uncommitted.size > 0
        ? { repo, uncommitted, state: branchStateOf(repo, { ...state.range, tree }, () => state.policy) }
        : committed;
    return job(await collect(branch, committed, working, options));
  });
}

async function collect(branch: Branch, committed: View, working: View, options: WaitingOptions): Promise<Waiting> {
  const { state } = committed;
  const { plans, empty } = waitingPlans(branch, working.repo, working.state, options.plan);
  // A push judges the last commit, so what is wrong there waits even if the working tree has undone it.
  const views = [...new Set([working, committed])];
  let allowed: Finding[] = [];
  const itemsWith = async (approvals: PlanRecord[]) => {
    const items: Item[] = [];
    for (const view of views) {
      const findings = await findingsWith(branch, view, approvals);
      if (view === working) allowed = findings.filter((finding) => finding.allowed);
      items.push(...itemsOf(view, findings));
    }
    return distinct(items);
  };

  const present = await itemsWith(state.approvals);
  const kept = state.approvals.filter((record) => !plans.some(({ replaced }) => replaced === record));
  const proposed = [...kept, ...plans.map(({ proposal }) => trialApproval(proposal))];
  // A small change needs no plan only while it has no approval at all, so the first record can make more files wait.
  const becomesPlanned = proposed.length === 0 && present.length > 0 && modesMatter(state.policy);
  let outside = present;
  if (plans.length > 0) outside = await itemsWith(proposed);
  else if (becomesPlanned) outside = distinct([...present, ...(await itemsWith([trialApproval(NO_PLAN)]))]);

  const outsidePaths = new Set(outside.map(({ path }) => path));
  const describe = describer(branch, committed, working, plans);
  const items = [...plans.flatMap((plan) => planItems(plan, outsidePaths)), ...outside.map(describe)];
  return {
    branch,
    repo: working.repo,
    state,
    items: items.sort((a, b) => GROUPS.indexOf(a.group) - GROUPS.indexOf(b.group)),
    planned: present.filter(({ path }) => !outsidePaths.has(path)).map(describe),
    emptyPlans: empty,
    allowed,
    outsideWith: async (approvals) =>
      new Set((await itemsWith(approvals)).flatMap(({ path, test }) => (test ? [] : path))),
  };
}

const NO_PLAN: Proposal = { plan: { title: '' }, entries: [], forbidden: [] };

/** A record that is never written, for asking what the verdict would be. */
export function trialApproval({ plan, entries, forbidden }: Proposal): PlanRecord {
  const id = `proposed ${plan.file}`;
  return { version: 1, id, by: '', at: '', how: 'terminal', decision: 'APPROVED', plan, entries, forbidden };
}

async function findingsWith(branch: Branch, { repo, state, uncommitted }: View, approvals: PlanRecord[]) {
  if (state.changes.length === 0) return [];
  // Looking up a stored result can run a check's `inputs`, and nothing may run for a branch that is not checked out.
  const evidence = branch.kind === 'worktree' ? 'stored' : 'required-trailers';
  return (await judge(repo, { ...state, approvals }, { evidence, uncommitted, quiet: true })).findings;
}

function itemsOf({ repo, state }: View, findings: readonly Finding[]): Item[] {
  const { tree } = state.range;
  const changes = new Map(state.changes.map((change) => [change.path, change]));
  const outside = findings.filter(isUnplanned).flatMap(({ code, path = '' }) => {
    const change = changes.get(path);
    return change ? [{ code, change }] : [];
  });
  const entries = withFrozenFiles(
    repo,
    tree,
    outside.flatMap(({ change }) => entriesFor(change)),
  );
  const entriesByPath = groupBy(entries, ({ path }) => path);
  return [
    ...outside.map(({ code, change }): Item => {
      const { path } = change;
      const entries = entriesByPath.get(path) ?? [];
      return { group: groupOf(change, code), code, path, reason: '', entries, diff: { change, tree } };
    }),
    ...findings.flatMap(({ code, path, message, test }): Item[] => {
      if (!path || !test) return [];
      const change = changes.get(path);
      return [{ group: 'guard', code, path, reason: message, entries: [], test, diff: change && { change, tree } }];
    }),
  ];
}

/** Keeps the first item for each file and each test. */
function distinct(items: readonly Item[]): Item[] {
  return [...groupBy(items, ({ path, test }) => `${path}\0${test?.name}`).values()].flatMap((same) =>
    same.filter(({ diff, test }, index) => index === 0 || (test && diff?.tree === same[0]?.diff?.tree)),
  );
}

function planItems(plan: WaitingPlan, outside: ReadonlySet<string>): Item[] {
  const { source, proposal, suggested, replaced } = plan;
  const code = replaced ? 'plan/edited' : 'plan/new';
  const reason = `${count(proposal.entries.length, 'entry', 'entries')}: ${proposal.plan.title}`;
  return [
    { group: 'plan', code, path: source.name, reason, entries: [], plan },
    // A suggested file that has changed already is shown once, as a change.
    ...suggested
      .filter(({ path }) => !outside.has(path))
      .map((entry): Item => {
        const { path, reason = '' } = entry;
        return { group: 'suggested', code: 'plan/suggested', path, reason, entries: [entry], plan };
      }),
  ];
}

/** Makes a function that adds to a changed file its line counts, its reason, and whether it is untracked or declined. */
function describer(branch: Branch, committed: View, working: View, plans: readonly WaitingPlan[]) {
  const { repo, uncommitted } = working;
  const { range, approvals, rejections } = committed.state;
  const lineCountsIn = memoize((tree) => lineCounts(repo, range.base, tree));
  let subjects: Map<string, string> | undefined;
  const others = ['ls-files', '-z', '--others', '--exclude-standard'];
  const untracked = new Set(uncommitted ? gitFields(branch.repo, others) : []);
  for (const { path } of committed.state.changes) untracked.delete(path);
  const declined = declinedPaths(rejections);
  const mentions = new Grants([
    ...approvals,
    ...plans.map(({ proposal, suggested }) =>
      trialApproval({ ...proposal, entries: [...proposal.entries, ...suggested] }),
    ),
  ]);

  return (item: Item): Item => {
    const { path, test } = item;
    const diff = item.diff && { ...item.diff, lines: lineCountsIn(item.diff.tree).get(path) };
    if (test) return { ...item, diff };
    subjects ??= commitSubjects(repo, committed.state);
    const reason = mentions.exactly(path).find((entry) => entry.reason)?.reason ?? subjects.get(path);
    return {
      ...item,
      diff,
      group: untracked.has(path) ? 'untracked' : item.group,
      reason: reason ?? (uncommitted?.has(path) ? 'not committed yet' : ''),
      entries: item.entries.map((entry) => ({ ...entry, reason })),
      declined: declined.get(path.normalize('NFC'))?.reason,
    };
  };
}

/** A binary file has no counts. */
function lineCounts(repo: Repo, base: string, tree: string): Map<string, { added: number; removed: number }> {
  const fields = gitFields(repo, ['diff-tree', '-r', '-z', '--numstat', '--no-renames', base, tree, '--']);
  return new Map(
    fields.flatMap((field) => {
      const [, added, removed, path] = /^(\d+)\t(\d+)\t(.*)$/s.exec(field) ?? [];
      return path ? [[path, { added: Number(added), removed: Number(removed) }] as const] : [];
    }),
  );
}

/** The subject of the branch's newest commit that changed each file. */
function commitSubjects(repo: Repo, { range: { tip, base, target } }: BranchState): Map<string, string> {
  const subjects = new Map<string, string>();
  if (!tip) return subjects;
  const input = `${git(repo, ['rev-list', '--no-merges', tip, `^${target?.commit ?? base}`, '--'])}\n`;
  const flags = ['--stdin', '--root', '-r', '-z', '--name-only', '--no-renames', '--encoding=UTF-8'];
  let subject = '';
  // No path starts with a slash, so that marks a subject.
  for (const field of gitFields(repo, ['diff-tree', ...flags, '--format=/%s'], { input })) {
    const path = field.replace(/^\n/, '');
    if (field.startsWith('/')) subject = clipBytes(field.slice(1), MAX_SUBJECT_BYTES);
    else if (!subjects.has(path)) subjects.set(path, subject);
  }
  return subjects;
}

/** Changes whenever the branch moves, or one of these items is no longer what was shown. */
export function waitingDigest({ state: { range } }: Waiting, items: readonly Item[]): string {
  const facts = items.map(({ code, path, entries, plan, test, diff, group }) => {
    const planFacts = group === 'plan' && plan && [plan.proposal.plan, plan.proposal.entries];
    return [code, group, path, entries, planFacts, test, diff?.change];
  });
  return sha256(JSON.stringify([range.branch, range.tip, facts]));
}
