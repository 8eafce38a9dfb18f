// The runner of the jobs in checks/runs/branch-job.ts.
import { branchStateOf } from '../branch/state.ts';
import { onlyAffected } from '../checks/run.ts';
import type { BranchInput } from '../checks/runs/branch-job.ts';
import type { Job } from '../checks/runs/caller.ts';
import { runChecksJob } from '../checks/runs/checks-job.ts';
import { serve, type Turn } from '../checks/runs/runner.ts';
import { proveTestFirst } from '../modes/index.ts';
import { judgeTestRuns } from '../test-guard/runs.ts';

export const serveBranchJob = (): Promise<never> => serve(runBranchTask);

async function runBranchTask(turn: Turn, { input, subject, quiet }: Job<BranchInput>) {
  const { task, range, policy, config } = input;
  const { repo } = turn;
  if (task === 'approval') {
    const request = onlyAffected(repo, { ...subject, range, inCopy: true, quiet: true });
    await runChecksJob(turn, { input: request });
  }
  await turn.join();
  await turn.takeCore();
  const state = branchStateOf(repo, range, () => policy);
  const options = { config, source: 'run', quiet, isRunner: true } as const;
  if (task === 'test-first') return proveTestFirst(repo, state, options);
  await judgeTestRuns(repo, state, options);
  return undefined;
}
