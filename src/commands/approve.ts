// `git gates approve`: shows what waits for a person, and records their answer.
import { isAbsolute, posix } from 'node:path';
import { type Answer, acceptAll, acceptOnly, recordAnswer } from '../approval/answer.ts';
import {
  allBranches,
  answeredOnRemote,
  type Branch,
  branchLabel,
  checkedOutBranch,
  committedState,
  findBranch,
  refuseAnsweredOnRemote,
} from '../approval/branches.ts';
import { runPicker } from '../approval/picker.ts';
import { choosePlan } from '../approval/plan-choice.ts';
import { formatInForce, noListError } from '../approval/plan-view.ts';
import { findPullRequest } from '../approval/pull-request.ts';
import { redeemToken } from '../approval/token.ts';
import { formatAllowed, formatItems, formatPlans, headline } from '../approval/view.ts';
import { type Item, needsPicking, plansAmong, presentGuide, type Waiting, withWaiting } from '../approval/waiting.ts';
import type { PlanRequest, WaitingPlan } from '../approval/waiting-plans.ts';
import { awaitBranchRuns } from '../checks/runs/caller.ts';
import { compileGlobs } from '../config/glob.ts';
import type { WaitingBranchJson, WaitingItemJson, WaitingJson } from '../findings/json/approve.ts';
import { gitConfig, openRepo, type Repo, repoPath, typedPath } from '../git/repo.ts';
import { GatesError } from '../lib/error.ts';
import { groupBy } from '../lib/grouping.ts';
import { count, listSome, printable, shellQuote } from '../lib/text.ts';
import { formatExpectedMode, modesMatter } from '../modes/index.ts';
import { hasTerminal } from '../output/ask.ts';
import { colour, marks, print, printError, printJson } from '../output/terminal.ts';
import { agentVariable, requirePerson } from '../records/person.ts';
import type { ApprovalRecord } from '../records/record.ts';
import { KEY_FIX } from '../records/signature.ts';
import { awaitReadyWorktree } from '../records/worktree-ready.ts';
import { judgeTestRuns } from '../test-guard/runs.ts';
import { configInForce } from '../verdict/config.ts';
import { guideText } from '../verdict/guide-format.ts';
import { type Command, command, jsonOption, pullRequestOption, requireText, signOption } from './command.ts';

interface ApproveOptions {
  plan?: string;
  branch?: string;
  pullRequest?: number;
  head?: string;
  only?: string[];
  reason?: string;
  yes?: boolean;
  sign?: boolean;
  /** From `plan approve`: the one plan to offer, and the command as it was typed. */
  request?: PlanRequest & { command: string };
}

const LISTED_PER_GROUP = 4;

export const approveCommand: Command = command({
  usage: 'approve [plan]',
  summary: 'Accept or decline what waits for a person: plans, changes outside them, disabled tests',
  options: (parser) =>
    parser
      .positional('plan', { type: 'string', describe: 'A plan file; by default those that are new or edited' })
      .option('branch', {
        type: 'string',
        requiresArg: true,
        describe: 'A local branch, checked out or not, or a remote one such as origin/bump-x',
      })
      .option('pull-request', {
        ...pullRequestOption('A pull request, also from a fork'),
        conflicts: ['branch', 'list', 'token'],
      })
      .option('head', {
        type: 'string',
        requiresArg: true,
        implies: 'pull-request',
        describe: 'Only if its head is still this commit',
      })
      .option('only', { type: 'string', array: true, describe: 'Accept just these files or folders' })
      .option('reason', { type: 'string', requiresArg: true, describe: 'With --only: decline the rest, and say why' })
      .option('yes', {
        type: 'boolean',
        alias: 'y',
        describe: 'Accept all but suggested, untracked and declined files',
      })
      .option('sign', signOption)
      .option('list', { type: 'boolean', describe: 'Show what waits in every worktree and branch' })
      .option('all', { type: 'boolean', implies: 'list', describe: 'With --list: also the older branches' })
      .option('json', { ...jsonOption, describe: 'With --list: print the result as JSON' })
      // The hook adds this to the call that it has a person confirm.
      .option('token', { type: 'string', hidden: true, conflicts: ['plan', 'branch', 'only', 'reason', 'yes', 'list'] })
      .conflicts('list', ['plan', 'only', 'reason', 'yes', 'sign']),
  run(options) {
    if (options.list) return list(options);
    if (options.json) throw new GatesError('--json goes with --list', 'Run: git gates approve --list --json');
    return options.token === undefined ? approve(options) : approvePrompted(options.token);
  },
});

export async function approve(options: ApproveOptions): Promise<number> {
  const caller = openRepo();
  const reason = options.reason === undefined ? undefined : requireText(options.reason, '--reason');
  if (options.only?.length === 0 && !reason) {
    throw new GatesError('--only names no path', 'To decline all that is waiting, add: --reason TEXT');
  }
  if (reason && !options.only && (options.yes || !hasTerminal())) {
    throw new GatesError(
      '--reason says why the rest is declined, so it needs --only',
      'Name what you accept, if anything: git gates approve --only PATH --reason TEXT',
    );
  }
  const { branch, where } = await chosenBranch(caller, options);
  if (branch.kind === 'worktree') {
    await awaitBranchRuns(branch.repo);
    awaitReadyWorktree(branch.repo);
    if (!options.request) await runPendingReplays(branch);
  }
  const plan = options.plan === undefined ? undefined : await namedPlan(branch, options.plan);
  const { request } = options;
  const again =
    request?.command ?? `git gates approve${options.plan === undefined ? '' : ` ${shellQuote(options.plan)}`}${where}`;

  return withWaiting(branch, { plan, request }, async (waiting) => {
    requirePerson(waiting.state.policy, 'Approving', again);
    if (agentVariable() && plansAmong(waiting.items).some(({ proposal }) => proposal.lowered)) {
      throw new GatesError(
        "Lowering a mode is a person's step, even where a coding agent may approve",
        `Ask a person to run, in their own terminal: ${again}`,
      );
    }
    if (waiting.items.length > 0) refuseAnsweredOnRemote(branch, waiting.state);
    const [empty] = waiting.emptyPlans;
    if (empty && (plan || waiting.items.length === 0)) throw noListError(empty);
    if (waiting.items.length === 0 && !options.only?.length) {
      print(`${marks.pass} Nothing is waiting on ${printable(branchLabel(branch) ?? 'this commit')}.`);
      for (const text of formatAllowed(waiting)) print(text);
      await printMissingReplay(waiting);
      if (!where) print(colour.dim('  For the other branches: git gates approve --list'));
      return 0;
    }
    const names = options.only && new Map(options.only.map((typed) => [typed, meaningsOf(typed, caller, branch)]));
    const given = names ? acceptOnly(waiting, names, reason) : options.yes ? acceptAll(waiting) : undefined;
    printPlans(waiting, request?.mode !== undefined);
    if (given || !hasTerminal())
      print(
        `${colour.bold(headline(waiting))}\n${formatItems(waiting.items, { columns: process.stdout.columns || undefined })}\n`,
      );
    const answer = given ?? (await askPerson(waiting, reason, again));
    const how = agentVariable() ? 'agent' : given ? 'yes' : 'terminal';
    const isEmpty = answer.accepted.length + allDeclined(answer).size === 0;
    const records = isEmpty ? [] : await recordAnswer(waiting, answer, { how, sign: options.sign, plan, request });
    printOutcome(waiting, answer, records);
    if (request && records.length > 0) printOtherApprovals(waiting, request);
    printHowToPick(waiting, answer, where);
    if (answer.accepted.length > 0) await printGuide(branch);
    return 0;
  });
}

/** The person has just seen what is outside the plan. This adds what changed inside it. */
async function printGuide(branch: Branch): Promise<void> {
  const guide = await presentGuide(branch);
  if (guide.first.length + guide.rest.length > 0) print(`\n${guideText(guide)}`);
}

/** Otherwise the push would find what the person must answer for, and ask a second time. */
async function runPendingReplays(branch: Branch): Promise<void> {
  const state = committedState(branch, { offline: true });
  const config = configInForce(branch.repo, state);
  // With `isBlocked`, only a check that has run on this commit here runs again, so no stranger's code starts.
  await judgeTestRuns(branch.repo, state, { config, source: 'run', isBlocked: true });
}

/** Replay's findings are stored where it ran, so one that blocked in CI or in another clone is unknown here. */
async function printMissingReplay({ branch, state }: Waiting): Promise<void> {
  const { repo, kind, name = '' } = branch;
  // A look-up can run a check's `inputs`, and nothing may run for a branch that is not checked out.
  const source = kind === 'worktree' ? 'stored' : 'trailers';
  const findings = await judgeTestRuns(repo, state, { config: configInForce(repo, state), source });
  if (!findings.some(({ code, test }) => code === 'tests/unchecked' && !test)) return;
  const steps = kind === 'worktree' ? [] : [`git switch ${shellQuote(name)}`];
  if (kind === 'remote') steps.push('git pull --ff-only');
  if (repo.root !== openRepo().root) steps.push(`cd ${shellQuote(repo.root)}`);
  print(`${marks.warn} This branch changes tests or their settings, and the base's tests have not been replayed here.`);
  print(`  To see and accept what that finds: ${printable([...steps, 'git gates verify'].join(' && '))}`);
  print('  and then: git gates approve');
}

/** `where` is the flag that names the same branch again. */
async function chosenBranch(caller: Repo, { branch, pullRequest, head }: ApproveOptions) {
  if (pullRequest !== undefined) {
    return { branch: await findPullRequest(caller, pullRequest, head), where: ` --pull-request ${pullRequest}` };
  }
  if (branch === undefined) return { branch: checkedOutBranch(caller), where: '' };
  return { branch: findBranch(caller, branch), where: ` --branch ${shellQuote(branch)}` };
}

function approvePrompted(token: string): Promise<number> {
  return withWaiting(checkedOutBranch(openRepo()), { offline: true }, async (waiting) => {
    const answer = redeemToken(waiting, token);
    printOutcome(waiting, answer, await recordAnswer(waiting, answer, { how: 'prompt' }));
    return 0;
  });
}

function namedPlan(branch: Branch, typed: string) {
  if (branch.kind === 'worktree') return choosePlan(branch.repo, typed, { verb: 'approve', mayAsk: false });
  throw new GatesError(
    `${branchLabel(branch)} is not checked out, so a plan file cannot be named for it`,
    'Leave the file out: the plans that the branch has committed are offered.',
  );
}

/** What a typed path may mean: relative to the caller's folder, or to the root if it was copied from the list. */
function meaningsOf(typed: string, caller: Repo, branch: Branch): string[] {
  if (!typed) return [];
  const fromCaller = repoPath(caller, typedPath(typed));
  return [fromCaller, isAbsolute(typed) ? repoPath(branch.repo, typed) : posix.normalize(typed)];
}

function printPlans(waiting: Waiting, choosesMode: boolean): void {
  const { state, items, emptyPlans } = waiting;
  for (const { name } of emptyPlans) {
    print(`${marks.warn} ${printable(name)} lists no file. To see why: git gates plan show ${shellQuote(name)}\n`);
  }
  for (const text of [...formatPlans(waiting), ...formatAllowed(waiting)]) print(`${text}\n`);
  for (const { proposal, replaced } of choosesMode || modesMatter(state.policy) ? plansAmong(items) : []) {
    const others = state.approvals.filter((record) => record !== replaced);
    print(`${formatExpectedMode(state, others, proposal, replaced)}\n`);
  }
}

async function askPerson(waiting: Waiting, reason: string | undefined, again: string): Promise<Answer> {
  if (!hasTerminal()) {
    throw new GatesError(
      'There is no terminal to ask on, so nothing was recorded',
      `Run this in a terminal. Or accept all: ${again} --yes`,
    );
  }
  // Said first, because otherwise the person learns it only by losing their answer. Declining needs no key.
  if (waiting.state.policy.approval.signed && !gitConfig(waiting.branch.repo, 'user.signingkey'))
    print(`${marks.warn} Approvals must be signed here, so you can only decline until you have a key.\n  ${KEY_FIX}\n`);
  return runPicker(waiting, reason);
}

const allDeclined = ({ declined, declinedLocally }: Answer) => new Map([...declined, ...(declinedLocally ?? [])]);

function printOutcome(waiting: Waiting, answer: Answer, records: ApprovalRecord[]) {
  const { accepted } = answer;
  const declined = allDeclined(answer);
  const { branch, state, items } = waiting;
  const label = printable(branchLabel(branch) ?? 'HEAD');
  if (accepted.length > 0) print(`${marks.pass} Approved ${nameItems(accepted)}`);
  for (const [reason = '', refused] of groupBy([...declined.keys()], (item) => declined.get(item))) {
    print(`${marks.block} Declined ${nameItems(refused)}: ${printable(reason)}`);
  }
  const [verb, onto] = branch.kind === 'remote' || branch.kind === 'fork' ? ['Pushed', 'to'] : ['Committed', 'on'];
  for (const { id } of records) print(colour.dim(`  ${verb} the record ${id} ${onto} ${label}`));
  if (records.length + declined.size === 0) print('Nothing was recorded.');
  if (accepted.length > 0 && state.range.ontoTarget)
    print(`  ${label} is a target, so the next push uses up this approval.`);

  const answered = new Set([...accepted, ...declined.keys()]);
  const left = items.filter((item) => !answered.has(item));
  const unanswered = left.filter((item) => !needsPicking(item));
  const stillDeclined = left.filter((item) => item.declined !== undefined);
  const unpicked = left.filter((item) => needsPicking(item) && item.declined === undefined);
  if (unanswered.length > 0) print(`${marks.warn} Still waiting: ${nameItems(unanswered)}`);
  if (stillDeclined.length > 0) print(`${marks.note} Still declined: ${nameItems(stillDeclined)}`);
  if (unpicked.length > 0) print(`${marks.note} Not picked, so not approved: ${nameItems(unpicked)}`);
}

function printOtherApprovals({ state, items }: Waiting, { add }: PlanRequest): void {
  const [{ proposal, replaced }] = plansAmong(items) as [WaitingPlan];
  for (const line of formatInForce(state.approvals, replaced)) print(line);
  const { file } = proposal.plan;
  const earlier = state.approvals.findLast((record) => record.plan.file === file);
  if (!file || !earlier || replaced || add) return;
  const command = `git gates plan approve ${shellQuote(file)} --replaces ${earlier.id}`;
  print(`  If that is an earlier version of this plan, withdraw it: ${command}`);
}

function printHowToPick({ branch, items }: Waiting, answer: Answer, branchFlag: string): void {
  const declined = allDeclined(answer);
  const item = items.find((item) => needsPicking(item) && !answer.accepted.includes(item) && !declined.has(item));
  if (!item) return;
  // Once a plan is decided, its suggestions are offered again only if it is named.
  const file = item.plan?.proposal.source?.name;
  const plan = file && branch.kind === 'worktree' ? ` ${shellQuote(file)}` : '';
  print(`  To add one: git gates approve${plan}${branchFlag} --only ${shellQuote(item.path)}`);
}

/** The first few by name, and how many more. */
function nameItems(items: readonly Item[]): string {
  const names = items.map(({ group, path, plan, tests }) => {
    if (group === 'plan') return `the plan "${plan?.proposal.plan.title}"`;
    const testNames = tests.map(({ test }) => test.name);
    return tests.length > 0 ? `the test change in ${path} (${listSome(testNames, 2)})` : path;
  });
  return printable(listSome(names, names.length > 4 ? 3 : 4));
}

/** Judging a branch takes a dozen git calls, and a clone may have hundreds. */
const LISTED_BRANCHES = 30;

async function list({ json, all, branch: typed }: { json?: boolean; all?: boolean; branch?: string }): Promise<number> {
  const repo = openRepo();
  const found: { branch: Branch; items: Item[] }[] = [];
  const errors: NonNullable<WaitingJson['errors']> = [];
  const limit = json || all ? Number.POSITIVE_INFINITY : LISTED_BRANCHES;
  const { branches, leftOut } =
    typed === undefined ? allBranches(repo, limit) : { branches: [findBranch(repo, typed)], leftOut: 0 };
  for (const branch of branches) {
    try {
      const { items, state } = await withWaiting(branch, { offline: true }, (waiting) => waiting);
      const isGated = !branch.name || compileGlobs(state.policy.branches)(branch.name);
      if (items.length > 0 && isGated && !answeredOnRemote(branch, state)) found.push({ branch, items });
    } catch (error) {
      if (!(error instanceof GatesError) || typed !== undefined) throw error;
      errors.push({ branch: branchLabel(branch) ?? null, message: error.message });
    }
  }
  if (json) {
    printJson<WaitingJson>({ waiting: found.map(waitingJson), ...(errors.length > 0 && { errors }) });
    return 0;
  }
  for (const { branch, items } of found) print(`${formatBranch(repo, branch, items, typed !== undefined)}\n`);
  for (const { branch, message } of errors) {
    printError(`${marks.warn} ${printable(`${branch ?? 'A detached HEAD'} could not be judged: ${message}`)}`);
  }
  const lookedAt = leftOut > 0 ? 'the latest branches' : (typed ?? 'any branch');
  if (found.length + errors.length === 0) print(`${marks.pass} Nothing is waiting on ${printable(lookedAt)}.`);
  if (leftOut > 0)
    print(
      `${marks.note} Left out: ${count(leftOut, 'older branch', 'older branches')}. For all: git gates approve --list --all`,
    );
  return 0;
}

function formatBranch(caller: Repo, branch: Branch, items: Item[], showAll: boolean): string {
  const label = branchLabel(branch);
  const { root } = branch.repo;
  const isElsewhere = branch.kind === 'worktree' && root !== caller.root;
  const isHere = branch.kind === 'worktree' && !isElsewhere;
  const other = label ? `git gates approve --branch ${shellQuote(label)}` : `git -C ${shellQuote(root)} gates approve`;
  return [
    `${colour.bold(printable(label ?? 'A detached HEAD'))}${isElsewhere ? colour.dim(`  in ${printable(root)}`) : ''}`,
    formatItems(items, {
      columns: process.stdout.columns || undefined,
      perGroup: showAll ? undefined : LISTED_PER_GROUP,
    }),
    `  Run: ${isHere ? 'git gates approve' : other}`,
  ].join('\n');
}

function waitingJson({ branch, items }: { branch: Branch; items: Item[] }): WaitingBranchJson {
  return {
    branch: branchLabel(branch) ?? null,
    worktree: branch.kind === 'worktree' ? branch.repo.root : undefined,
    items: items.flatMap(itemJson),
  };
}

/** One element for each finding, so a file may have several. */
function itemJson({ code, path, entries, tests, group, declined }: Item): WaitingItemJson[] {
  const aboutTests = tests.map(({ code, test, declined }) => ({
    code,
    path,
    test: test.name,
    declined: declined?.reason,
  }));
  if (entries.length === 0 && tests.length > 0) return aboutTests;
  return [{ code, path, untracked: group === 'untracked' || undefined, declined }, ...aboutTests];
}
