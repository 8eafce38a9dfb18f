// The test guard's own runs. They are made on trees that no commit has, so they are stored apart from the checks' results.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import type { CheckResult } from '../checks/result.ts';
import { type Repo, statePath } from '../git/repo.ts';
import { makeStateFolder } from '../git/scratch.ts';
import { GatesError, tryOrUndefined } from '../lib/error.ts';
import { writeAtomic } from '../lib/files.ts';
import { Interrupted } from '../lib/supervise.ts';
import { withProgress } from '../output/progress.ts';
import { isReport, type TestReport } from '../reports/report.ts';

const FOLDER = 'guard-runs-1';

const runSchema = v.object({
  state: v.picklist(['passed', 'failed', 'unproven']),
  report: v.optional(v.custom<TestReport>(isReport)),
  /** The end of the output. */
  tail: v.optional(v.string()),
  /** Why it has no result. */
  why: v.optional(v.string()),
  /** The copy could not be prepared, which the user can put right without changing the content. */
  shouldRetry: v.optional(v.boolean()),
});

export type Run = v.InferOutput<typeof runSchema>;

export interface Job {
  key: string;
  /** What is running, and why. */
  title: string;
  start(): Promise<CheckResult>;
}

/** Whatever cannot be read is no result, so damage costs only a run. */
export function storedRun(repo: Repo, { key }: Job): Run | undefined {
  return tryOrUndefined(() => v.parse(runSchema, JSON.parse(readFileSync(statePath(repo, FOLDER, key), 'utf8'))));
}

export async function runJob(repo: Repo, job: Job, quiet?: boolean): Promise<void> {
  const run = await withProgress(job.title, job.start, quiet).then(runOf, (error): Run => {
    // Such as a submodule of test data that lacks the base's commit.
    if (error instanceof Interrupted || !(error instanceof GatesError)) throw error;
    return { state: 'unproven', why: error.message, shouldRetry: true };
  });
  writeAtomic(join(makeStateFolder(repo, FOLDER), job.key), JSON.stringify(run));
}

function runOf(result: CheckResult): Run {
  const { report, tail } = result;
  if (result.state === 'unproven') {
    const { kind, why } = result.reason;
    return { state: 'unproven', report, tail, why, shouldRetry: kind === 'copy' };
  }
  return result.timedOut
    ? { state: 'unproven', tail, why: 'it ran out of time' }
    : { state: result.state, report, tail };
}
