// The test guard's own runs. They are made on trees that no commit has, so they are stored apart from the checks' results.
import { join } from 'node:path';
import * as v from 'valibot';
import type { CheckResult } from '../checks/result.ts';
import { type Repo, statePath } from '../git/repo.ts';
import { makeStateFolder } from '../git/scratch.ts';
import { GatesError, tryOrUndefined } from '../lib/error.ts';
import { textOrEmpty, writeAtomic } from '../lib/files.ts';
import { Interrupted } from '../lib/supervise.ts';
import { withProgress } from '../output/progress.ts';
import { isReport, type TestReport } from '../reports/report.ts';

const FOLDER = 'guard-runs-1';

const runSchema = v.object({
  state: v.picklist(['passed', 'failed', 'unproven']),
  report: v.optional(v.custom<TestReport>(isReport)),
  scripts: v.optional(v.array(v.string())),
  tail: v.optional(v.string()),
  /** Why it has no result. */
  why: v.optional(v.string()),
  /** The copy could not be prepared, which the user can put right without changing the content. */
  shouldRetry: v.optional(v.boolean()),
});

export type Run = v.InferOutput<typeof runSchema>;

export type Job = ReturnType<typeof makeJob>;

/** `title` says what is running, and why. */
export function makeJob(repo: Repo, key: string, title: string, start: () => Promise<CheckResult>) {
  return {
    /** Whatever cannot be read is no result, so damage costs only a run. */
    stored: () => tryOrUndefined(() => v.parse(runSchema, JSON.parse(textOrEmpty(statePath(repo, FOLDER, key))))),

    async run(quiet?: boolean) {
      const run = await withProgress(title, start, quiet).then(runOf, (error): Run => {
        // Such as a submodule of test data that lacks the base's commit.
        if (error instanceof Interrupted || !(error instanceof GatesError)) throw error;
        return { state: 'unproven', why: error.message, shouldRetry: true };
      });
      writeAtomic(join(makeStateFolder(repo, FOLDER), key), JSON.stringify(run));
    },
  };
}

function runOf(result: CheckResult): Run {
  const { state, report, tail } = result;
  if (result.state === 'unproven')
    return { state, report, tail, why: result.reason.why, shouldRetry: result.reason.kind === 'copy' };
  if (result.timedOut) return { state: 'unproven', tail, why: 'it ran out of time' };
  return { state, report, scripts: result.scripts, tail };
}
