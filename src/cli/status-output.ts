import { openRepo, type Repo } from '../git/repo.ts';
import { completionOf } from '../modes/completion.ts';
import { draftDesign } from '../modes/design.ts';
import { blocks, exitCodeOf } from '../report/finding.ts';
import { colour, print, printJson } from '../report/output.ts';
import { printable } from '../report/text.ts';
import { formatVerdict, verdictJson } from '../verdict/format.ts';
import { judgeWorkingTree, type WorkingVerdict } from '../verdict/local.ts';
import { formatCompletion } from './mode-view.ts';

export async function status({ json }: { json?: boolean }): Promise<number> {
  const repo = openRepo();
  const verdict = await judgeWorkingTree(repo);
  const completion = verdict.standing.policy.modes.enforce ? completionFor(repo, verdict) : undefined;
  const next = nextStep(verdict);
  if (json) {
    printJson({ ...verdictJson(verdict), ...completion, next });
  } else {
    if (completion) print(`${formatCompletion(completion)}\n`);
    print(formatVerdict(verdict, verdict.decision));
    for (const { id, by } of verdict.standing.approvals)
      print(colour.dim(printable(`  In force: ${id}, approved by ${by}`)));
    // A block has shown its fix already.
    if (verdict.decision !== 'BLOCK') print(`  Next: ${next}`);
  }
  return exitCodeOf(verdict.findings);
}

function completionFor(repo: Repo, verdict: WorkingVerdict) {
  return completionOf({
    ...verdict,
    isDirty: verdict.uncommitted.size > 0,
    draft: draftDesign(repo, verdict.standing),
  });
}

function nextStep({ findings, uncommitted, standing: { changes, approvals } }: WorkingVerdict): string | undefined {
  const block = findings.find(blocks);
  if (block) return block.fix;
  if (uncommitted.size > 0) return 'commit the work: git add --all && git commit';
  if (changes.length > 0) return 'git push';
  return approvals.length > 0 ? 'make the planned changes' : 'write a plan: git gates plan new NAME';
}
