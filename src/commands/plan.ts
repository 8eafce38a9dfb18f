// `git gates plan`: starts, shows, approves or rejects a plan.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { checkedOutBranch, commitRecords } from '../approval/branches.ts';
import { sealDecision } from '../approval/decision.ts';
import { namesAt } from '../approval/definitions.ts';
import { awaitingPlans, choosePlan, plansFolder } from '../approval/plan-choice.ts';
import { formatInForce, formatProposal, noListError } from '../approval/plan-view.ts';
import { proposalOfPlan, rejectedTerms, withdrawnByRejecting } from '../approval/proposal.ts';
import type { PlanRequest } from '../approval/waiting-plans.ts';
import { baseFiles } from '../branch/plan-file.ts';
import { headState } from '../branch/state.ts';
import type { Mode } from '../config/schema.ts';
import type { PlanJson, PlanPromptJson } from '../findings/json/plan.ts';
import { openRepo, type Repo, resolveCommit } from '../git/repo.ts';
import { GatesError, tryOrUndefined } from '../lib/error.ts';
import { writeAtomic } from '../lib/files.ts';
import { type Language, localeLanguage } from '../lib/locale.ts';
import { readTemplate } from '../lib/package.ts';
import { printable, shellQuote } from '../lib/text.ts';
import { formatPlan, modeNamed } from '../modes/index.ts';
import { marks, print, printJson } from '../output/terminal.ts';
import { formatPlanList } from '../plan/canonical.ts';
import { isEmptyPlan, planJson } from '../plan/plan.ts';
import { agentVariable } from '../records/person.ts';
import { grantedNames, isPlanRecord, type Terms } from '../records/record.ts';
import { recordNamed, recordsAt } from '../records/stored.ts';
import { firstApprovalOf, firstApprovals } from '../records/task.ts';
import { awaitReadyWorktree } from '../records/worktree-ready.ts';
import { approve } from './approve.ts';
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

const approveCommand = command({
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
    awaitReadyWorktree(repo);
    const branchState = headState(repo);
    const last =
      file === undefined && awaitingPlans(repo).length === 0 ? firstApprovals(branchState.approvals).at(-1) : undefined;
    const proposal = last ?? proposalOfPlan(await choosePlan(repo, file, { verb: 'reject', mayAsk: false }));
    const replaced = last ?? withdrawnByRejecting(proposal, branchState);
    const { approvals } = branchState;
    // What was added to the plan is withdrawn with it.
    const additions = approvals.filter((record) => replaced && firstApprovalOf(record, approvals) === replaced);
    const rejectionOf = (terms: Terms, replaces: string | undefined) => {
      const draft = {
        decision: 'REJECTED',
        reason: requireText(reason, '--reason'),
        replaces,
        ...rejectedTerms(terms),
      } as const;
      return sealDecision(repo, branchState, draft, { how: agentVariable() ? 'agent' : 'yes' });
    };
    const record = rejectionOf(proposal, replaced?.id);
    const withdrawals = additions.map((addition) => rejectionOf(addition, addition.id));
    commitRecords(checkedOutBranch(repo), branchState, [record, ...withdrawals]);
    print(`${marks.pass} Rejected "${printable(proposal.plan.title)}" and committed the record ${record.id}`);
    for (const { kind, path } of proposal.entries) print(`  ${kind.padEnd(6)}  ${printable(path)}`);
    const others = approvals.filter((approval) => !additions.includes(approval));
    for (const line of formatInForce(others, replaced)) print(line);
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
    if (json) return 0;
    const proposal = proposalOfPlan(source);
    const plan = { ...proposal.plan, design: { goal: proposal.plan.design?.goal } };
    const base = tryOrUndefined(() => headState(repo, { offline: true }).range.base) ?? 'HEAD';
    print(formatProposal({ ...proposal, plan }, baseFiles(repo), namesAt(repo, base), source.plan.suggested));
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
  [approveCommand, create, show, prompt, reject],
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
  const { replaces, add, condition = [], sign, yes } = options;
  const request = {
    mode: chosenMode(options),
    conditions: condition.map((text) => requireText(text, '--condition')),
    subject: await subjectOf(options),
    replaces,
    add,
    command: commandFor(options),
  };
  return approve({ request, sign, yes });
}

async function subjectOf({ file, fromDiff, again, yes }: ApproveOptions): Promise<PlanRequest['subject']> {
  if (fromDiff) return { kind: 'diff' };
  if (again !== undefined) return { kind: 'renewal', id: again };
  const source = await choosePlan(openRepo(), file, { verb: 'approve', mayAsk: !yes });
  if (source.plan.entries.length === 0) throw noListError(source);
  return { kind: 'file', source };
}

function chosenMode({ mode, reason }: ApproveOptions): PlanRequest['mode'] {
  if (mode !== undefined)
    return { mode: modeNamed(mode), reason: reason === undefined ? undefined : requireText(reason, '--reason') };
  if (reason === undefined) return undefined;
  throw new GatesError('--reason says why a mode is lowered, so it needs --mode', 'For a remark, use --condition TEXT');
}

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
    entries.map((entry) => ({ ...entry, definitions: grantedNames(entry) })),
    forbidden.map(({ path }) => path),
    language,
  );
  return formatPlan({ ...plan, mode: mode ?? plan.mode }, list, language);
}
