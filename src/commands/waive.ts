// `git gates waive`: records a person's exception to one gate or one check, for the present changes.
import { checkedOutBranch, commitRecords } from '../approval/branches.ts';
import { sealDecision } from '../approval/decision.ts';
import { type BranchState, headState } from '../branch/state.ts';
import { checkOfGate, gateForCheck, WAIVABLE } from '../gates/waivers.ts';
import { commitAllCommand } from '../git/commit-advice.ts';
import { openRepo, type Repo } from '../git/repo.ts';
import { GatesError } from '../lib/error.ts';
import { count, printable, shellQuote } from '../lib/text.ts';
import { confirm, hasTerminal } from '../output/ask.ts';
import { marks, print } from '../output/terminal.ts';
import { contentDigest } from '../records/content.ts';
import { agentVariable, requirePerson } from '../records/person.ts';
import { isWaiver } from '../records/record.ts';
import { awaitReadyWorktree } from '../records/worktree-ready.ts';
import { configInForce } from '../verdict/config.ts';
import { type Command, command, reasonOption, requireText, signOption, yesOption } from './command.ts';

export const waiveCommand: Command = command({
  usage: 'waive <gate>',
  summary: "Record a person's exception to one gate, for the present changes",
  options: (parser) =>
    parser
      .positional('gate', {
        type: 'string',
        demandOption: true,
        describe: 'scope, history, adr, evidence, or a mode/* code',
      })
      .option('check', { type: 'string', requiresArg: true, describe: 'With evidence: waive only this check' })
      .option('reason', reasonOption)
      .option('sign', signOption)
      .option('yes', yesOption),
  async run(options) {
    // Reports show a waiver of one check as evidence:NAME, so that form is taken too.
    const check = options.check ?? checkOfGate(options.gate);
    const whole = checkOfGate(options.gate) ? 'evidence' : options.gate.toLowerCase();
    const gate = check === undefined ? whole : gateForCheck(check);
    const reason = requireText(options.reason, '--reason');
    if (check !== undefined && whole !== 'evidence') {
      throw new GatesError('--check goes only with the gate evidence', `Run: ${commandFor('evidence', check, reason)}`);
    }
    if (!WAIVABLE.includes(whole)) {
      throw new GatesError(
        `"${options.gate}" cannot be waived`,
        `A waiver is for one of: ${WAIVABLE.join(', ')}\nNothing waives approval/* or scope/protected.`,
      );
    }
    const repo = openRepo();
    awaitReadyWorktree(repo);
    const branchState = headState(repo);
    const { range, changes, policy } = branchState;
    requirePerson(policy, 'Waiving', commandFor(whole, check, reason));
    if (check !== undefined) requireWaivableCheck(repo, branchState, check);
    if (changes.length === 0 && whole !== 'evidence' && whole !== 'history') {
      throw new GatesError(
        `There is nothing to waive: a waiver covers committed changes, and ${range.branch ?? 'HEAD'} has none`,
        `Commit the work first: ${commitAllCommand(repo)}`,
      );
    }

    print(`The waiver of ${gate} covers ${count(changes.length, 'committed change')}, and ends with the next edit:\n`);
    print(changes.map(({ kind, path }) => `  ${kind.padEnd(6)}  ${printable(path)}\n`).join(''));
    if (!options.yes && !hasTerminal()) {
      throw new GatesError(
        'There is no terminal to ask on, so nothing was recorded',
        'Run this in a terminal, or add --yes',
      );
    }
    if (!options.yes && !(await confirm('Waive?'))) {
      print('Not waived. Nothing was recorded.');
      return 1;
    }
    const earlier = [...branchState.waivers, ...branchState.distrusted.filter(isWaiver)].findLast(
      (waiver) => waiver.gate === gate && waiver.branch === range.branch,
    );
    const draft = {
      decision: 'WAIVED',
      gate,
      reason,
      content: contentDigest(repo, range),
      replaces: earlier?.id,
    } as const;
    const how = agentVariable() ? 'agent' : options.yes ? 'yes' : 'terminal';
    const record = sealDecision(repo, branchState, draft, { how, sign: options.sign });
    commitRecords(checkedOutBranch(repo), branchState, [record]);
    print(`${marks.pass} Waived ${gate} and committed the record ${record.id}`);
    return 0;
  },
});

function commandFor(gate: string, check: string | undefined, reason: string): string {
  return `git gates waive ${gate}${check === undefined ? '' : ` --check ${shellQuote(check)}`} --reason ${shellQuote(reason)}`;
}

function requireWaivableCheck(repo: Repo, branchState: BranchState, name: string): void {
  const known = Object.keys(configInForce(repo, branchState).checks);
  if (!known.includes(name)) {
    throw new GatesError(
      `No check is named ${name}; the checks are: ${known.join(', ') || 'none'}`,
      'To see which one fails: git gates check',
    );
  }
}
