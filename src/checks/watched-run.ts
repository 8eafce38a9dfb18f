// Runs a check's command once, and collects what its test runners report.

import { writeFileSync } from 'node:fs';
import type { Check } from '../config/schema.ts';
import type { Repo } from '../git/repo.ts';
import { debug } from '../lib/debug.ts';
import { type Ending, type Job, supervise } from '../lib/supervise.ts';
import { type Observation, watchRun } from '../reports/watch.ts';
import { readLog } from './logs.ts';

export async function runWatched(
  repo: Repo,
  _check: Check,
  job: Job,
  onlyFiles?: readonly string[],
): Promise<Ending & Observation> {
  const watch = watchRun(repo, { root: job.folder, env: job.env ?? process.env, onlyFiles });
  try {
    const ending = await supervise({ ...job, env: watch.env });
    if (!watch.wasRefused(readLog(job.log))) return { ...ending, ...watch.read(job.log) };
    debug('a program could not load the hooks for test reports, so the check runs again without them');
    writeFileSync(job.log, '');
    watch.reset();
    return { ...(await supervise(job)), ...watch.read(job.log) };
  } finally {
    watch.close();
  }
}
