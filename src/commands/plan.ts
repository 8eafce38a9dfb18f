// `git gates plan`: starts, shows, approves or rejects a plan.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { confirmDecision } from '../approval/consent.ts';
import { recordApproval, recordDecision } from '../approval/decision.ts';
import { awaitingPlans, choosePlan, plansFolder } from '../approval/plan-choice.ts';
import { formatDifference, formatProposal, noListError } from '../approval/plan-view.ts';
import {
  type Proposal,
  proposalOfDiff,
  proposalOfPlan,
  proposalOfRenewal,
  proposalToApprove,
  replaceableRecords,
  replacedByDefault,
  withdrawnByRejecting,
  withFrozenFiles,
} from '../approval/proposal.ts';
import { formatAllowedKinds } from '../approval/view.ts';
import { type BranchState, headState } from '../branch/state.ts';
import type { Mode } from '../config/schema.ts';
import type { PlanJson, PlanPromptJson } from '../findings/json/plan.ts';
import { listTree, listWorkingFiles } from '../git/objects.ts';
import { openRepo, type Repo, resolveCommit } from '../git/repo.ts';
import { withWorkingTree } from '../git/snapshot.ts';
import { GatesError } from '../lib/error.ts';
import { writeAtomic } from '../lib/files.ts';
import { type Language, localeLanguage } from '../lib/locale.ts';
import { readTemplate } from '../lib/package.ts';
import { count, printable, shellQuote } from '../lib/text.ts';
import { formatExpectedMode, formatPlan, modeNamed, modesMatter, withChosenMode } from '../modes/index.ts';
import { choose, hasTerminal } from '../output/ask.ts';
import { marks, print, printJson } from '../output/terminal.ts';
import { formatPlanList } from '../plan/canonical.ts';
import { isEmptyPlan, planJson } from '../plan/plan.ts';
import { refuseMidOperation } from '../records/commit.ts';
import { agentVariable, requirePerson } from '../records/person.ts';
import { isPlanRecord, type PlanRecord } from '../records/record.ts';
import { recordNamed, recordsAt } from '../records/stored.ts';
import { firstApprovalOf, firstApprovals } from '../records/task.ts';
import {
  type Command,
  command,
  commandGroup,
  jsonOption,
  langOption,
  reasonOption,
  requireText,
  signOption,
  yesOption,
} from './command.ts';

const fileArgument = { type: 'string', describe: 'The plan; by default the one that is new or edited' } as const;
const modeOption = { type: 'string', requiresArg: true } as const;

const approve = command({
  usage: 'approve [file]',
  summary: "Approve a plan's file list, and commit the record",
  options: (parser) =>
    parser
      .positional('file', fileArgument)
      .option('from-diff', { type: 'boolean', describe: "Approve the branch's present changes, with no plan file" })
      .option('again', { type: 'string', describe: 'Renew the last approval, or the one with this id' })
      .option('replaces', { type: 'string', requiresArg: true, describe: 'The id of the record that this replaces' })
      .option('add', { type: 'boolean', describe: 'Add to the approvals in force, replacing none' })
      .option('condition', {
        type: 'string',
        array: true,
        nargs: 1,
        describe: 'Approve on a condition; may be repeated',
      })
      .option('mode', { ...modeOption, describe: 'Raise the risk mode to this one, or lower it with --reason' })
      .option('reason', { ...reasonOption, demandOption: false, describe: 'Why the mode is lowered' })
      .option('sign', signOption)
      .option('yes', yesOption)
      .conflicts({ file: ['from-diff', 'again'], again: 'from-diff', add: 'replaces' }),
  run: (options) => approvePlan(options),
});

const reject = command({
  usage: 'reject [file]',
  summary: 'Reject a plan, and commit the record',
  options: (parser) => parser.positional('file', fileArgument).option('reason', reasonOption),
  async run({ file, reason }) {
    const repo = openRepo();
    const branchState = headState(repo);
    const last =
      file === undefined && awaitingPlans(repo).length === 0 ? firstApprovals(branchState.approvals).at(-1) : undefined;
    const proposal = last ?? proposalOfPlan(await choosePlan(repo, file, { verb: 'reject', mayAsk: false }));
    const { plan, entries, forbidden } = proposal;
    const replaced = last ?? withdrawnByRejecting(proposal, branchState);
    const draft = {
      decision: 'REJECTED',
      reason: requireText(reason, '--reason'),
      replaces: replaced?.id,
      plan,
      entries,
      forbidden,
    } as const;
    const how = agentVariable() ? 'agent' : 'yes';
    const { id } = recordDecision(repo, branchState, draft, { how });
    // What was added to the plan is withdrawn with it.
    const additions = branchState.approvals.filter(
      (record) => replaced && firstApprovalOf(record, branchState.approvals) === replaced,
    );
    for (const { id: replaces, plan, entries } of additions) {
      recordDecision(repo, headState(repo), { ...draft, replaces, plan, entries, forbidden: [] }, { how });
    }
    print(`${marks.pass} Rejected "${printable(plan.title)}" and committed the record ${id}`);
    printOthers(
      { ...branchState, approvals: branchState.approvals.filter((record) => !additions.includes(record)) },
      replaced,
    );
    return 0;
  },
});

const create = command({
  usage: 'new <name>',
  summary: 'Start a plan in the plans folder',
  options: (parser) =>
    parser
      .positional('name', { type: 'string', demandOption: true, describe: 'The name of its file' })
      .option('from', {
        type: 'string',
        requiresArg: true,
        describe: 'Start from the list of the record with this id',
      })
      .option('mode', { ...modeOption, describe: 'Write the sections that this risk mode needs' })
      .option('lang', langOption),
  run({ name, from, lang = localeLanguage(), ...options }) {
    const mode = options.mode === undefined ? undefined : modeNamed(options.mode);
    const repo = openRepo();
    const folder = plansFolder(repo);
    const title = (name.startsWith(`${folder}/`) ? name.slice(folder.length + 1) : name).replace(/\.md$/i, '').trim();
    if (!/^[^.]/.test(title) || /[/\\\p{Cc}]/u.test(title)) {
      throw new GatesError(`"${name}" cannot name a plan`, 'Use a plain name: git gates plan new number-board');
    }
    const path = `${folder}/${title.replace(/\s+/g, '-')}.md`;
    if (existsSync(join(repo.root, path))) {
      throw new GatesError(
        `${path} exists already`,
        `Edit it, or see how it reads: git gates plan show ${shellQuote(path)}`,
      );
    }
    writeAtomic(
      join(repo.root, path),
      from === undefined
        ? formatPlan({ title, mode }, readTemplate('plan.md', lang), lang)
        : planFromRecord(repo, from, mode, lang),
    );
    print(`${marks.pass} Wrote ${printable(path)}. List the files, then have a person run: git gates approve`);
    return 0;
  },
});

const show = command({
  usage: 'show [file]',
  summary: "Show a plan's file list as it is read",
  options: (parser) => parser.positional('file', fileArgument).option('json', jsonOption),
  async run({ file, json }) {
    const repo = openRepo();
    const source = await choosePlan(repo, file, { verb: 'show', mayAsk: !json });
    if (json) printJson<PlanJson>(planJson(source));
    if (isEmptyPlan(source.plan)) throw noListError(source);
    if (!json) print(formatProposal(proposalOfPlan(source), listWorkingFiles(repo)));
    return 0;
  },
});

const prompt = command({
  usage: 'prompt',
  summary: 'Print the text that asks an agent for a plan',
  options: (parser) => parser.option('lang', langOption).option('json', jsonOption),
  run({ json, lang = localeLanguage() }) {
    const prompt = readTemplate('plan-prompt.md', lang)
      .replaceAll('{plans}', () => plansFolder(openRepo()))
      .replace('{list}', () => readTemplate('plan-list.md', lang).trimEnd());
    if (json) printJson<PlanPromptJson>({ prompt });
    else print(prompt.trimEnd());
    return 0;
  },
});

export const planCommand: Command = commandGroup(
  'plan',
  'Approve, start or show a plan: plan approve, new, show, prompt, reject',
  [approve, create, show, prompt, reject],
);

interface ApproveOptions {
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

async function approvePlan(options: ApproveOptions): Promise<number> {
  const repo = openRepo();
  refuseMidOperation(repo);
  const branchState = headState(repo);
  requirePerson(branchState.policy, 'Approving', commandFor(options));
  const listed = await propose(repo, branchState, options);
  const named =
    options.replaces === undefined
      ? undefined
      : recordNamed(replaceableRecords(branchState), options.replaces, 'record in force');
  const suggested = options.add ? undefined : (named ?? replacedByDefault(listed, branchState));
  const others = branchState.approvals.filter((record) => record !== suggested);
  const proposal = withMode(branchState, others, listed, options);

  const last = suggested ?? proposal.renews ?? firstApprovals(branchState.approvals).at(-1);
  print(
    `${formatProposal(
      proposal,
      listTree(repo, branchState.range.base).map(({ path }) => path),
    )}\n`,
  );
  for (const text of formatAllowedKinds(branchState.policy)) print(`${text}\n`);
  if (last) print(`${formatDifference(proposal, last)}\n`);
  if (modesMatter(branchState.policy) || options.mode)
    print(`${formatExpectedMode(branchState, others, proposal, suggested)}\n`);
  if (branchState.range.ontoTarget)
    print(`${printable(branchState.range.branch ?? '')} is a target, so the next push uses up this approval.\n`);

  const shouldAskWhich = !options.yes && !options.add && !named && hasTerminal();
  const replaced = shouldAskWhich ? await askWhichToReplace(branchState, suggested) : suggested;
  const how = await confirmDecision('Approve?', options.yes);
  if (!how) {
    print('Not approved. Nothing was recorded.');
    return 1;
  }
  const { id } = recordApproval(repo, branchState, proposal, { how, replaced, sign: options.sign });
  print(`${marks.pass} Approved ${count(proposal.entries.length, 'entry', 'entries')} and committed the record ${id}`);
  printOthers(branchState, replaced);
  const { file } = proposal.plan;
  const earlier = branchState.approvals.findLast((record) => file && record.plan.file === file);
  if (file && earlier && !replaced && !options.add && !shouldAskWhich) {
    const command = `git gates plan approve ${shellQuote(file)} --replaces ${earlier.id}`;
    print(`  If that is an earlier version of this plan, withdraw it: ${command}`);
  }
  return 0;
}

async function propose(
  repo: Repo,
  branchState: BranchState,
  { file, fromDiff, again, condition = [], yes }: ApproveOptions,
): Promise<Proposal> {
  const source =
    fromDiff || again !== undefined ? undefined : await choosePlan(repo, file, { verb: 'approve', mayAsk: !yes });
  if (source?.plan.entries.length === 0) throw noListError(source);
  return withWorkingTree(repo, (snapshot, tree) => {
    const listed = source && proposalToApprove(repo, branchState, source);
    const proposal =
      listed ?? (fromDiff ? proposalOfDiff(snapshot, tree, branchState) : proposalOfRenewal(repo, branchState, again));
    const conditions = [
      ...new Set([...(proposal.conditions ?? []), ...condition.map((text) => requireText(text, '--condition'))]),
    ];
    const entries = withFrozenFiles(snapshot, tree, proposal.entries);
    return { ...proposal, entries, conditions: conditions.length > 0 ? conditions : undefined };
  });
}

function withMode(
  branchState: BranchState,
  others: PlanRecord[],
  proposal: Proposal,
  options: ApproveOptions,
): Proposal {
  if (options.mode === undefined) {
    if (options.reason === undefined) return proposal;
    throw new GatesError(
      '--reason says why a mode is lowered, so it needs --mode',
      'For a remark, use --condition TEXT',
    );
  }
  const reason = options.reason === undefined ? undefined : requireText(options.reason, '--reason');
  const chosen = withChosenMode(branchState, others, proposal, { mode: modeNamed(options.mode), reason });
  if (!chosen.lowered || !agentVariable()) return chosen;
  throw new GatesError(
    "Lowering a mode is a person's step, even where a coding agent may approve",
    `Ask a person to run, in their own terminal: ${commandFor(options)}`,
  );
}

async function askWhichToReplace(
  branchState: BranchState,
  suggested: PlanRecord | undefined,
): Promise<PlanRecord | undefined> {
  const others = replaceableRecords(branchState).filter((record) => record !== suggested);
  const choices = [...(suggested ? [suggested] : []), ...others].map((record) => ({
    record,
    label: `replace ${labelOf(record)}`,
  }));
  if (choices.length === 0) return undefined;
  const add = { record: undefined, label: 'add to what is in force' };
  return (await choose('Replace or add?', [...choices, add], ({ label }) => label)).record;
}

function printOthers({ approvals }: BranchState, replaced: PlanRecord | undefined): void {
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

function planFromRecord(repo: Repo, id: string, mode: Mode | undefined, language: Language): string {
  const records = recordsAt(repo, resolveCommit(repo, 'HEAD')).filter(isPlanRecord);
  const { plan, entries, forbidden } = recordNamed(records, id, 'record');
  const list = formatPlanList(
    entries,
    forbidden.map(({ path }) => path),
    language,
  );
  return formatPlan({ ...plan, mode: mode ?? plan.mode }, list, language);
}
