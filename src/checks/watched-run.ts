// Runs a check's command once, and collects what its test runners report.
import { writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Check } from '../config/schema.ts';
import type { Repo } from '../git/repo.ts';
import { debug } from '../lib/debug.ts';
import { textOrEmpty } from '../lib/files.ts';
import { type Ending, type Job, supervise } from '../lib/supervise.ts';
import { type Observation, watchRun } from '../reports/watch.ts';
import { readLog } from './logs.ts';
import { checkScript, stepsOf } from './masking.ts';
import type { Script } from './scripts.ts';

/** `${PYTHONPATH:-src}`, `[ -z "$NODE_OPTIONS" ]` and make's `?=` mean something else once we have set the variable. */
const SETS_DEFAULT =
  /\{(?:NODE_OPTIONS|PYTHONPATH):?[-=][^}]|(?:NODE_OPTIONS|PYTHONPATH)\s*\?=|-z "?\$\{?(?:NODE_OPTIONS|PYTHONPATH)/;

export async function runWatched(
  repo: Repo,
  { report }: Check,
  job: Job,
  onlyFiles?: readonly string[],
): Promise<Ending & Observation> {
  if (report === false) return supervise(job);
  const watch = watchRun(repo, { root: job.folder, env: job.env ?? process.env, junit: report, onlyFiles });
  try {
    const ending = await supervise({ ...job, env: watch.env });
    const mayBeOurs = ending.exit !== 0 && !ending.timedOut && !report && setsDefault(job);
    if (!mayBeOurs && !watch.wasRefused(readLog(job.log))) return { ...ending, ...watch.read(job.log) };
    debug('the hooks for test reports may have changed the outcome, so the check runs again without them');
    writeFileSync(job.log, '');
    watch.reset();
    return { ...(await supervise(job)), ...watch.read(job.log) };
  } finally {
    watch.close();
  }
}

function setsDefault({ folder, command }: Job): boolean {
  const scripts: Script[] = [];
  stepsOf(checkScript(folder, command), scripts);
  const files = scripts.slice(1).map(({ path }) => textOrEmpty(resolve(folder, path)));
  return [command, ...files].some((text) => SETS_DEFAULT.test(text));
}
