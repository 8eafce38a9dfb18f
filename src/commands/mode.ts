// `git gates mode`: shows a change's risk mode, why it has it, and what that requires.
import { choosePlan } from '../approval/plan-choice.ts';
import { proposalToApprove, replacedByDefault } from '../approval/proposal.ts';
import { localRange } from '../branch/range.ts';
import { type BranchState, branchStateOf } from '../branch/state.ts';
import { requireWorkingConfig } from '../config/read.ts';
import type { ModeJson } from '../findings/json/modes.ts';
import { currentBranch, openRepo, type Repo, resolveCommit } from '../git/repo.ts';
import { withWorkingTree } from '../git/snapshot.ts';
import {
  designOf,
  expectedMode,
  formatNeeds,
  gatesOf,
  headingsOf,
  intentOf,
  missingDesignFile,
  missingItems,
  modeLine,
  modeOfChanges,
  modeSoFar,
  refuseUnknownMode,
  skillsOf,
  whyMode,
} from '../modes/index.ts';
import { marks, print, printJson } from '../output/terminal.ts';
import { type Command, command, jsonOption } from './command.ts';

export const modeCommand: Command = command({
  usage: 'mode [file]',
  summary: "Show the change's risk mode, why, and what it needs",
  options: (parser) =>
    parser
      .positional('file', { type: 'string', describe: 'A plan: show the mode that it would lead to' })
      .option('json', jsonOption),
  async run({ file, json }) {
    const repo = openRepo();
    const branchState = await workingState(repo);
    const { policy, approvals } = branchState;
    const source = file === undefined ? undefined : await choosePlan(repo, file, { verb: 'show', mayAsk: false });
    if (source) refuseUnknownMode(source);
    const draft = source && proposalToApprove(repo, branchState, source);
    const plans = draft
      ? [...approvals.filter((each) => each !== replacedByDefault(draft, branchState)), draft]
      : approvals;

    const expected = expectedMode(branchState, plans);
    const assessment = draft ? expected : modeSoFar(branchState);
    const { mode, reasons, lowered } = assessment;
    const intent = draft?.plan.intent ?? intentOf(repo, branchState);
    const missing = missingItems(mode, designOf(plans));
    if (json) {
      printJson<ModeJson>({
        mode,
        reasons,
        lowered: lowered ?? null,
        files: modeOfChanges(branchState).paths.length,
        expectedMode: expected.mode,
        intent,
        enforced: policy.modes.enforce,
        gates: gatesOf(mode, policy).map(({ gate }) => gate),
        missingSections: missing,
        skills: skillsOf(mode),
      });
      return 0;
    }
    print(modeLine('Mode', `${mode} (${whyMode(assessment)})`));
    for (const lesser of reasons.slice(reasons[0]?.mode === mode ? 1 : 0))
      print(modeLine('Also', `${lesser.mode} (${lesser.text})`));
    if (expected.mode !== mode) print(modeLine('Planned', `${expected.mode} (${whyMode(expected)})`));
    print(modeLine('Intent', intent));
    print(formatNeeds(mode, policy));
    if (missing.length > 0) print(modeLine('Missing', headingsOf(missing)));
    const lost = source && missingDesignFile(source);
    if (lost) print(`${marks.warn} ${lost}`);
    print(modeLine('Skills', skillsOf(mode).join(', ')));
    return 0;
  },
});

/** The branch with its uncommitted work. The tree is temporary, so the result's paths can be used but not its objects. */
function workingState(repo: Repo): Promise<BranchState> {
  return withWorkingTree(repo, (snapshot, tree) => {
    const own = () => requireWorkingConfig(repo);
    const subject = { branch: currentBranch(repo), tip: resolveCommit(repo, 'HEAD'), tree };
    return branchStateOf(snapshot, localRange(snapshot, subject, own), own);
  });
}
