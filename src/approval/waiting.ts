// Collects everything that waits for a person on one branch: plans, changes outside them, and findings of the test guard.

import type { PlanFile } from '../branch/plan-file.ts';
import type { LocalOptions } from '../branch/range.ts';
import { type BranchState, branchStateOf } from '../branch/state.ts';
import type { Finding } from '../findings/finding.ts';
import type { WaitingItemJson } from '../findings/json/approve.ts';
import { allows, Grants } from '../gates/grants.ts';
import { isUnplanned } from '../gates/scope.ts';
import { type Change, diffTrees, type LineCounts, lineCounts } from '../git/diff.ts';
import type { Repo } from '../git/repo.ts';
import { git, gitFields } from '../git/run.ts';
import { withWorkingTree } from '../git/snapshot.ts';
import { untrackedFiles } from '../git/worktree.ts';
import { clipBytes } from '../lib/bytes.ts';
import { groupBy, memoize } from '../lib/grouping.ts';
import { sha256 } from '../lib/hash.ts';
import { count } from '../lib/text.ts';
import { modesMatter } from '../modes/index.ts';
import type { Entry, Terms } from '../records/record.ts';
import { openDeclines, rejectedPlans } from '../records/task.ts';
import { GROUPS, type Group, groupOf } from '../verdict/groups.ts';
import { type Guide, readingGuide } from '../verdict/guide.ts';
import { judge, scopeFindingsUnder } from '../verdict/verdict.ts';
import { type Branch, committedState } from './branches.ts';
import { type ShownDefinitions, shownDefinitions, withShown } from './definitions.ts';
import { entriesFor, withFrozenFiles } from './proposal.ts';
import { type PlanRequest, requestedPlan, type WaitingPlan, waitingPlans } from './waiting-plans.ts';

export type TestFinding = Finding & Required<Pick<Finding, 'path' | 'test'>>;

/** One row that a person accepts or declines: a plan, or a file with all that waits about it. */
export interface Item {
  group: Group;
  code: WaitingItemJson['code'];
  path: string;
  /** Why it is here: the plan's reason, the commit's subject, or the findings' messages. */
  reason: string;
  /** What accepting it grants. A plan's own entries are in `plan`. */
  entries: Entry[];
  /** The test guard's findings that accepting it accepts. */
  tests: TestFinding[];
  /** For a plan, and for its suggestions. */
  plan?: WaitingPlan;
  /** The file's change, and the tree that holds it. */
  diff?: { change: Change; tree: string; lines?: LineCounts };
  /** For a source file, the existing definitions that changed. */
  shown?: ShownDefinitions;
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
  /** The branch's changes as a person sees them: with the working tree's content, where it differs. */
  shownChanges: Change[];
  emptyPlans: PlanFile[];
  /** The changes that `scope.allow` covers, which need no answer. */
  allowed: Finding[];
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
  /** Offer this, and no change outside it. */
  request?: PlanRequest;
}

const MAX_SUBJECT_BYTES = 120;
const UNPARSED = 'cannot be parsed, so this accepts the whole file';

/** Suggestions, untracked files and what was declined before are accepted only if the person picks them. */
export const needsPicking = ({ group, declined }: Item): boolean =>
  group === 'suggested' || group === 'untracked' || declined !== undefined;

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
    const working = workingView(committed, repo, tree);
    if (options.request) {
      const items = planItems(requestedPlan(repo, tree, state, options.request), state, new Set());
      const shownChanges = changesShown(committed, working);
      return job({ branch, repo, state, items, planned: [], shownChanges, emptyPlans: [], allowed: [] });
    }
    return job(await collect(branch, committed, working, options));
  });
}

function workingView(committed: View, repo: Repo, tree: string): View {
  const { range, policy } = committed.state;
  const uncommitted = new Set(diffTrees(repo, range.tree, tree).map(({ path }) => path));
  if (uncommitted.size === 0) return committed;
  return { repo, uncommitted, state: branchStateOf(repo, { ...range, tree }, () => policy) };
}

function changesShown(committed: View, working: View): Change[] {
  const changes = [...committed.state.changes, ...working.state.changes];
  return [...new Map(changes.map((change) => [change.path, change])).values()];
}

/** The reading guide to the branch as it is now, with its uncommitted work. */
export async function presentGuide(branch: Branch): Promise<Guide> {
  const committed = { repo: branch.repo, state: committedState(branch, { offline: true }) };
  const guideTo = async (view: View) => readingGuide(view.repo, view.state, await presentFindings(branch, view));
  if (branch.kind !== 'worktree') return guideTo(committed);
  return withWorkingTree(branch.repo, (repo, tree) => guideTo(workingView(committed, repo, tree)));
}

async function collect(branch: Branch, committed: View, working: View, options: WaitingOptions): Promise<Waiting> {
  const { state } = committed;
  const { plans, empty } = waitingPlans(branch, working.repo, working.state, options.plan);
  // A push judges the last commit, so what is wrong there waits even if the working tree has undone it.
  const views = [...new Set([working, committed])];
  const findingsIn = new Map<View, Finding[]>();
  for (const view of views) findingsIn.set(view, await presentFindings(branch, view));
  const scopeUnder = (terms: Terms[]) =>
    new Map(views.map((view) => [view, scopeFindingsUnder(view.repo, view.state, terms)]));

  const present = changeItems(findingsIn);
  const kept = state.approvals.filter((record) => !plans.some(({ replaced }) => replaced === record));
  const proposed = plans.length > 0 ? scopeUnder([...kept, ...plans.map(({ proposal }) => proposal)]) : findingsIn;
  const outside = plans.length > 0 ? changeItems(proposed) : [...present];
  // A small change needs no plan only while it has no approval at all, so the first record can make more files wait.
  const becomesPlanned = kept.length + plans.length === 0 && present.length > 0 && modesMatter(state.policy);
  if (becomesPlanned) outside.push(...changeItems(scopeUnder([NO_GRANT])));

  const outsidePaths = new Set(outside.map(({ path }) => path));
  const describe = describer(branch, committed, working, plans);
  const files = oneForEachFile(outside.map(describe), testItems(findingsIn).map(describe));
  const filePaths = new Set(files.map(({ path }) => path));
  const items = [...plans.flatMap((plan) => planItems(plan, state, filePaths)), ...files];
  return {
    branch,
    repo: working.repo,
    state,
    items: items.sort(riskiestFirst),
    planned: present.filter(({ path }) => !outsidePaths.has(path)).map(describe),
    shownChanges: changesShown(committed, working),
    emptyPlans: empty,
    allowed: proposed.get(working)?.filter((finding) => finding.allowed) ?? [],
  };
}

const NO_GRANT: Terms = { plan: { title: '' }, entries: [], forbidden: [] };

const riskiestFirst = (a: Item, b: Item) => GROUPS.indexOf(a.group) - GROUPS.indexOf(b.group);

async function presentFindings(branch: Branch, { repo, state, uncommitted }: View): Promise<Finding[]> {
  if (state.changes.length === 0) return [];
  // Looking up a stored result can run a check's `inputs`, and nothing may run for a branch that is not checked out.
  const evidence = branch.kind === 'worktree' ? 'stored' : 'required-trailers';
  return (await judge(repo, state, { evidence, uncommitted, quiet: true })).findings;
}

/** The changes that no approval covers. Where the views differ, the first one is shown. */
function changeItems(findingsIn: ReadonlyMap<View, Finding[]>): Item[] {
  const items = new Map<string, Item>();
  for (const [{ repo, state }, findings] of findingsIn) {
    const { tree } = state.range;
    const codes = new Map(findings.filter(isUnplanned).map(({ path, code }) => [path, code]));
    const outside = state.changes.filter(({ path }) => codes.has(path) && !items.has(path));
    const entriesByPath = groupBy(withFrozenFiles(repo, tree, outside.flatMap(entriesFor)), ({ path }) => path);
    const shownByPath = shownDefinitions(repo, outside, findings, state.changes);
    for (const change of outside) {
      const { path } = change;
      const code = codes.get(path) ?? 'scope/unplanned';
      const shown = shownByPath.get(path);
      const entries = (entriesByPath.get(path) ?? []).map((entry) => withShown(entry, shown));
      const diff = { change, tree };
      items.set(path, { group: groupOf(change, code), code, path, reason: '', entries, tests: [], diff, shown });
    }
  }
  return [...items.values()];
}

const isTestFinding = (finding: Finding): finding is TestFinding => Boolean(finding.path && finding.test);

/** One item for each finding of the test guard. Where the views differ about a test, the first one is shown. */
function testItems(findingsIn: ReadonlyMap<View, Finding[]>): Item[] {
  const items: Item[] = [];
  const keyOf = ({ path, test }: TestFinding) => `${path}\0${test.name}`;
  for (const [{ state }, findings] of findingsIn) {
    const seen = new Set(items.flatMap(({ tests }) => tests.map(keyOf)));
    const changes = new Map(state.changes.map((change) => [change.path, change]));
    for (const finding of findings.filter(isTestFinding).filter((each) => !seen.has(keyOf(each)))) {
      const { code, path, message, declined } = finding;
      const change = changes.get(path);
      const diff = change && { change, tree: state.range.tree };
      items.push({
        group: 'guard',
        code,
        path,
        reason: message,
        entries: [],
        tests: [finding],
        diff,
        declined: declined?.reason,
      });
    }
  }
  return items;
}

/** Joins all that waits about a file, in the group of its highest risk. */
function oneForEachFile(changes: readonly Item[], tests: readonly Item[]): Item[] {
  return [...groupBy([...changes, ...tests], ({ path }) => path).values()].map((same) => {
    const first = same[0] as Item;
    const aboutTests = same.filter((item) => item.tests.length > 0);
    if (aboutTests.length === 0) return first;
    return {
      ...first,
      group: first.group === 'untracked' ? first.group : (same.toSorted(riskiestFirst)[0] as Item).group,
      reason: aboutTests.map(({ reason }) => reason).join('; '),
      tests: aboutTests.flatMap((item) => item.tests),
      declined: same.find(({ declined }) => declined !== undefined)?.declined,
    };
  });
}

/** A plan's row, and one for each file that must be picked. One of the `changed` files has its row already. */
function planItems(plan: WaitingPlan, state: BranchState, changed: ReadonlySet<string>): Item[] {
  const { proposal, suggested, replaced } = plan;
  const { title, file = title } = proposal.plan;
  const code = replaced ? 'plan/edited' : 'plan/new';
  const reason = `${count(proposal.entries.length, 'entry', 'entries')}: ${title}`;
  const declined = openDeclines(state);
  const reasons = new Map(proposal.source?.plan.suggested.map(({ path, reason }) => [path, reason]));
  const unchanged = suggested.filter(({ path }) => !changed.has(path));
  return [
    { group: 'plan', code, path: file, reason, entries: [], tests: [], plan },
    ...[...groupBy(unchanged, ({ path }) => path)].map(
      ([path, entries]): Item => ({
        group: 'suggested',
        code: 'plan/suggested',
        path,
        reason: reasons.get(path) ?? '',
        entries,
        tests: [],
        plan,
        declined: declined.get(path.normalize('NFC'))?.reason,
      }),
    ),
  ];
}

/** Makes a function that adds to a changed file its line counts, its reason, and whether it is untracked or declined. */
function describer(branch: Branch, committed: View, working: View, plans: readonly WaitingPlan[]) {
  const { repo, uncommitted } = working;
  const { range, approvals } = committed.state;
  const lineCountsIn = memoize((tree) => lineCounts(repo, range.base, tree));
  let subjects: Map<string, string> | undefined;
  const untracked = new Set(uncommitted ? untrackedFiles(branch.repo) : []);
  for (const { path } of committed.state.changes) untracked.delete(path);
  const declined = openDeclines(committed.state);
  const rejected = new Grants(rejectedPlans(committed.state));
  const planned = new Grants([...approvals, ...plans.map(({ proposal }) => proposal)]);
  const suggested = new Grants(
    plans.map(({ proposal }) => ({ entries: proposal.source?.plan.suggested ?? [], forbidden: [] })),
  );

  return (item: Item): Item => {
    const { path } = item;
    const diff = item.diff && { ...item.diff, lines: lineCountsIn(item.diff.tree).get(path) };
    if (!diff || item.entries.length === 0) return { ...item, diff };
    // The plan's reason and the commit's subject are about the planned part of this file.
    const wasDeclined = (declined.get(path.normalize('NFC')) ?? rejected.of(path).at(-1)?.approval)?.reason;
    if (item.code === 'scope/unplanned-definition')
      return { ...item, diff, reason: item.shown ? '' : UNPARSED, declined: wasDeclined };
    subjects ??= commitSubjects(repo, committed.state);
    // The reason for an edit is none for a deletion.
    const reasonIn = (grants: Grants) =>
      grants.exactly(path).find((entry) => entry.reason && allows([entry], diff.change.kind))?.reason;
    const recorded = reasonIn(planned) ?? subjects.get(path);
    return {
      ...item,
      diff,
      group: untracked.has(path) ? 'untracked' : item.group,
      reason: reasonIn(suggested) ?? recorded ?? (uncommitted?.has(path) ? 'not committed yet' : ''),
      entries: item.entries.map((entry) => ({ ...entry, reason: recorded })),
      declined: wasDeclined,
    };
  };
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
  const facts = items.map(({ code, path, entries, plan, tests, diff, group }) => {
    const planFacts = group === 'plan' && plan && [plan.proposal.plan, plan.proposal.entries];
    return [code, group, path, entries, planFacts, tests.map(({ test }) => test), diff?.change];
  });
  return sha256(JSON.stringify([range.branch, range.tip, facts]));
}
