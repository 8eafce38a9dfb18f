// The runs that compare a branch with its base, for the test guard and for test-first. They are shared as checks are.
import { type Range, realBase } from '../../branch/range.ts';
import type { BranchState } from '../../branch/state.ts';
import type { Config } from '../../config/schema.ts';
import type { Repo } from '../../git/repo.ts';
import { openStore } from '../store.ts';
import { type Job, runJob } from './caller.ts';

export interface BranchInput {
  /** `approval`: the checks that have no pass, and then the guard's runs. Nobody waits for it. */
  task: 'guard' | 'test-first' | 'approval';
  range: Range;
  policy: Config;
  config: Pick<Config, 'checks' | 'isolate'>;
}

/** It has the keys of the tip's checks, so it never overlaps with them or with another such job on that content. */
export function runBranchJob<Output>(
  repo: Repo,
  task: BranchInput['task'],
  { range, policy }: Pick<BranchState, 'range' | 'policy'>,
  { config, quiet }: { config: BranchInput['config']; quiet?: boolean },
): Promise<Output | undefined> {
  const subject = { ...config, tree: range.tree, commit: range.tip, base: realBase(range) };
  const names = Object.keys(config.checks);
  const keys = names.map(openStore(repo, subject).key);
  const input = { task, range, policy, config };
  const job: Job<BranchInput> = { kind: 'branch', names, keys, subject, inCopy: true, quiet, input };
  return runJob<Output>(repo, job, { until: task === 'approval' ? 0 : undefined });
}
