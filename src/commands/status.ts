// `git gates status`: the verdict on the working tree, and the next step.
import { awaitingPlans } from '../approval/plan-choice.ts';
import type { Range } from '../branch/range.ts';
import { quotedRemote, usualRemote } from '../branch/remote.ts';
import { backgroundFailures } from '../checks/runs/format.ts';
import { untoldFailures } from '../checks/runs/outcomes.ts';
import { blocks, exitCodeOf } from '../findings/finding.ts';
import type { StatusJson } from '../findings/json/verdict.ts';
import { commitAllCommand } from '../git/commit-advice.ts';
import { openRepo, type Repo, repoPath, resolveCommit } from '../git/repo.ts';
import { hookWarnings } from '../install/wiring/probe.ts';
import { printable } from '../lib/text.ts';
import { type Completion, type ConditionState, completionOf, draftDesign } from '../modes/index.ts';
import { colour, marks, print, printJson } from '../output/terminal.ts';
import { rejectedPlans, rejectionText } from '../records/task.ts';
import { formatVerdict, verdictJson } from '../verdict/format.ts';
import { judgeWorkingTree, type WorkingVerdict } from '../verdict/local.ts';
import { allOption, type Command, command, jsonOption } from './command.ts';

export const statusCommand: Command = command({
  usage: 'status',
  summary: 'Show the verdict so far, uncommitted work included, and the next step',
  options: (parser) => parser.option('all', allOption).option('json', jsonOption),
  run: (options) => status(options),
});

async function status({ json, all }: { json?: boolean; all?: boolean }): Promise<number> {
  const repo = openRepo();
  const verdict = await judgeWorkingTree(repo);
  verdict.findings.push(...hookWarnings(repo));
  const completion = verdict.branchState.policy.modes.enforce ? completionFor(repo, verdict) : undefined;
  const next = nextStep(repo, verdict);
  if (json) {
    printJson<StatusJson>({ ...verdictJson(verdict), ...completion, next });
  } else {
    const failures = backgroundFailures(untoldFailures(repo));
    if (failures) print(`${failures}\n`);
    if (completion) print(`${formatCompletion(completion)}\n`);
    print(formatVerdict(verdict, verdict.decision, all));
    for (const { id, by } of verdict.branchState.approvals)
      print(colour.dim(printable(`  In force: ${id}, approved by ${by}`)));
    // The verdict has a rejection only once there are changes, and the agent needs the reason before it makes any.
    if (!verdict.findings.some(({ code }) => code === 'approval/rejected'))
      for (const record of rejectedPlans(verdict.branchState)) print(printable(`  ${rejectionText(record)}`));
    // A block has shown its fix already.
    if (verdict.decision !== 'BLOCK') print(`  Next: ${next}`);
  }
  return exitCodeOf(verdict.findings);
}

function completionFor(repo: Repo, verdict: WorkingVerdict) {
  return completionOf({
    ...verdict,
    isDirty: verdict.uncommitted.size > 0,
    draft: draftDesign(repo, verdict.branchState),
  });
}

function nextStep(repo: Repo, { findings, uncommitted, branchState }: WorkingVerdict): string | undefined {
  const block = findings.find(blocks);
  if (block) return block.fix;
  const rejected = rejectedPlans(branchState).at(-1)?.plan.file;
  const hasWork = branchState.approvals.length > 0 || branchState.changes.some(({ path }) => path !== rejected);
  if (rejected && !hasWork && awaitingPlans(repo).length === 0)
    return `revise ${printable(rejected)}, then have a person run: git gates approve`;
  if (uncommitted.size > 0) return `commit the work: ${commitAllCommand(repo)}`;
  if (branchState.changes.length > 0) return pushStep(repo, branchState.range);
  if (branchState.approvals.length > 0) return 'make the planned changes';
  const [draft] = awaitingPlans(repo);
  if (!draft) return 'write a plan: git gates plan new NAME';
  const file = repoPath(repo, draft);
  return `finish ${printable(file)}, then have a person run: git gates approve`;
}

function pushStep(repo: Repo, { branch, tip }: Range): string {
  const remote = usualRemote(repo, branch);
  if (!remote || !branch) return 'git push';
  if (remote.known.commits.get(branch) === tip) return 'nothing: the work is pushed';
  return resolveCommit(repo, '@{push}') ? 'git push' : `git push --set-upstream ${quotedRemote(remote)} HEAD`;
}

const CONDITION_MARKS: Record<ConditionState, string> = {
  met: marks.pass,
  open: marks.block,
  waived: marks.warn,
  'not needed': marks.note,
};

function formatCompletion({ mode, phase, conditions }: Completion): string {
  const rows = Object.entries(conditions).map(
    ([name, state]) => `  ${CONDITION_MARKS[state]} ${name.padEnd(16)}${colour.dim(state)}`,
  );
  return [`Phase: ${phase} (${mode} mode)`, ...rows].join('\n');
}
