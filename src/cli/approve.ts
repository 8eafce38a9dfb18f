import { refuseMidOperation } from '../approval/commit.ts';
import { agentMark, requirePerson } from '../approval/person.ts';
import type { PlanRecord } from '../approval/record.ts';
import { headStanding, type Standing } from '../approval/standing.ts';
import { recordNamed } from '../approval/stored.ts';
import { listTree } from '../git/objects.ts';
import { openRepo, type Repo } from '../git/repo.ts';
import { withWorkingTree } from '../git/snapshot.ts';
import { modeNamed, withChosenMode } from '../modes/choice.ts';
import { modesMatter } from '../modes/needs.ts';
import { GatesError } from '../report/error.ts';
import { marks, print } from '../report/output.ts';
import { count, printable, shellQuote } from '../report/text.ts';
import { choose, hasTerminal } from '../shell/ask.ts';
import { proposalToApprove, recordApproval } from '../verdict/approve.ts';
import { recordDecision } from '../verdict/decision.ts';
import {
  type Proposal,
  proposalOfDiff,
  proposalOfPlan,
  proposalOfRenewal,
  replaceable,
  replacedByDefault,
  withdrawnByRejecting,
  withFrozenFiles,
} from '../verdict/proposal.ts';
import { consent, requireText } from './consent.ts';
import { formatExpectedMode } from './mode-view.ts';
import { awaitingPlans, choosePlan } from './plan-choice.ts';
import { formatDifference, formatProposal, noListError } from './plan-view.ts';

export interface ApproveOptions {
  file?: string;
  fromDiff?: boolean;
  /** Empty for the last approval. */
  again?: string;
  replaces?: string;
  add?: boolean;
  condition?: string[];
  mode?: string;
  /** Why the mode is lowered. */
  reason?: string;
  sign?: boolean;
  yes?: boolean;
}

export async function approve(options: ApproveOptions): Promise<number> {
  const repo = openRepo();
  refuseMidOperation(repo);
  const standing = headStanding(repo);
  requirePerson(standing.policy, 'Approving', commandFor(options));
  const listed = await propose(repo, standing, options);
  const named =
    options.replaces === undefined
      ? undefined
      : recordNamed(replaceable(standing), options.replaces, 'record in force');
  const usual = options.add ? undefined : (named ?? replacedByDefault(listed, standing));
  const others = standing.approvals.filter((record) => record !== usual);
  const proposal = withMode(standing, others, listed, options);

  const last = usual ?? proposal.renews ?? standing.approvals.at(-1);
  print(
    `${formatProposal(
      proposal,
      listTree(repo, standing.range.base).map(({ path }) => path),
    )}\n`,
  );
  if (last) print(`${formatDifference(proposal, last)}\n`);
  if (modesMatter(standing.policy) || options.mode) print(`${formatExpectedMode(standing, others, proposal, usual)}\n`);
  if (standing.range.ontoTarget)
    print(`${printable(standing.range.branch ?? '')} is a target, so the next push spends this approval.\n`);

  const asksWhich = !options.yes && !options.add && !named && hasTerminal();
  const replaced = asksWhich ? await askWhichToReplace(standing, usual) : usual;
  const how = await consent('Approve?', options.yes);
  if (!how) {
    print('Not approved. Nothing was recorded.');
    return 1;
  }
  const { id } = recordApproval(repo, standing, proposal, { how, replaced, sign: options.sign });
  print(`${marks.pass} Approved ${count(proposal.entries.length, 'entry', 'entries')} and committed the record ${id}`);
  printOthers(standing, replaced);
  const { file } = proposal.plan;
  const earlier = standing.approvals.findLast((record) => file && record.plan.file === file);
  if (file && earlier && !replaced && !options.add && !asksWhich) {
    const command = `git gates plan approve ${shellQuote(file)} --replaces ${earlier.id}`;
    print(`  If that is an earlier version of this plan, withdraw it: ${command}`);
  }
  return 0;
}

export async function reject({ file, reason }: { file?: string; reason: string }): Promise<number> {
  const repo = openRepo();
  const standing = headStanding(repo);
  const last = file === undefined && awaitingPlans(repo).length === 0 ? standing.approvals.at(-1) : undefined;
  const proposal = last ?? proposalOfPlan(await choosePlan(repo, file, { verb: 'reject', mayAsk: false }));
  const { plan, entries, forbidden } = proposal;
  const replaced = last ?? withdrawnByRejecting(proposal, standing);
  const draft = {
    decision: 'REJECTED',
    reason: requireText(reason, '--reason'),
    replaces: replaced?.id,
    plan,
    entries,
    forbidden,
  } as const;
  const { id } = recordDecision(repo, standing, draft, { how: agentMark() ? 'agent' : 'yes' });
  print(`${marks.pass} Rejected "${printable(plan.title)}" and committed the record ${id}`);
  printOthers(standing, replaced);
  return 0;
}

async function propose(
  repo: Repo,
  standing: Standing,
  { file, fromDiff, again, condition = [], yes }: ApproveOptions,
): Promise<Proposal> {
  const source =
    fromDiff || again !== undefined ? undefined : await choosePlan(repo, file, { verb: 'approve', mayAsk: !yes });
  if (source?.plan.entries.length === 0) throw noListError(source);
  return withWorkingTree(repo, (snapshot, tree) => {
    const listed = source && proposalToApprove(repo, standing, source);
    const proposal =
      listed ?? (fromDiff ? proposalOfDiff(snapshot, tree, standing) : proposalOfRenewal(repo, standing, again));
    const conditions = [
      ...new Set([...(proposal.conditions ?? []), ...condition.map((text) => requireText(text, '--condition'))]),
    ];
    const entries = withFrozenFiles(snapshot, tree, proposal.entries);
    return { ...proposal, entries, conditions: conditions.length > 0 ? conditions : undefined };
  });
}

function withMode(standing: Standing, others: PlanRecord[], proposal: Proposal, options: ApproveOptions): Proposal {
  if (options.mode === undefined) {
    if (options.reason === undefined) return proposal;
    throw new GatesError(
      '--reason says why a mode is lowered, so it needs --mode',
      'For a remark, use --condition TEXT',
    );
  }
  const reason = options.reason === undefined ? undefined : requireText(options.reason, '--reason');
  const chosen = withChosenMode(standing, others, proposal, { mode: modeNamed(options.mode), reason });
  if (!chosen.lowered || !agentMark()) return chosen;
  throw new GatesError(
    "Lowering a mode is a person's step, even where a coding agent may approve",
    `Ask a person to run, in their own terminal: ${commandFor(options)}`,
  );
}

async function askWhichToReplace(standing: Standing, usual: PlanRecord | undefined): Promise<PlanRecord | undefined> {
  const others = replaceable(standing).filter((record) => record !== usual);
  const choices = [...(usual ? [usual] : []), ...others].map((record) => ({
    record,
    label: `replace ${labelOf(record)}`,
  }));
  if (choices.length === 0) return undefined;
  const add = { record: undefined, label: 'add to what is in force' };
  return (await choose('Replace or add?', [...choices, add], ({ label }) => label)).record;
}

function printOthers({ approvals }: Standing, replaced: PlanRecord | undefined): void {
  if (replaced) print(`  It replaces ${labelOf(replaced)}`);
  for (const other of approvals.filter((record) => record !== replaced)) print(`  Also in force: ${labelOf(other)}`);
}

const labelOf = ({ id, plan }: PlanRecord): string => printable(`${id} "${plan.title}"`);

function commandFor({ file, fromDiff, again, mode, reason }: ApproveOptions): string {
  const lowering = [mode && '--mode', mode, reason && '--reason', reason];
  const words = [file, fromDiff && '--from-diff', again !== undefined && '--again', again, ...lowering].filter(
    (word) => typeof word === 'string' && word !== '',
  );
  return ['git gates plan approve', ...words.map((word) => shellQuote(String(word)))].join(' ');
}
