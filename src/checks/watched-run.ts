// Runs a check's command once, and collects what its test runners report.
import { resolve } from 'node:path';
import type { Check } from '../config/schema.ts';
import type { Repo } from '../git/repo.ts';
import { debug } from '../lib/debug.ts';
import { textOrEmpty } from '../lib/files.ts';
import { packagePath } from '../lib/package.ts';
import { type Ending, type Job, supervise } from '../lib/supervise.ts';
import { shellQuote } from '../lib/text.ts';
import { type Observation, watchRun } from '../reports/watch.ts';
import { beginLog, isWhole, readLog } from './logs.ts';
import { checkScript, stepsOf } from './masking.ts';
import type { Script } from './scripts.ts';
import { storedFact } from './store.ts';

/** `${PYTHONPATH:-src}`, `[ -z "$NODE_OPTIONS" ]` and make's `?=` mean something else once we have set the variable. */
const SETS_DEFAULT =
  /\{(?:NODE_OPTIONS|PYTHONPATH):?[-=][^}]|(?:NODE_OPTIONS|PYTHONPATH)\s*\?=|-z "?\$\{?(?:NODE_OPTIONS|PYTHONPATH)/;

/**
 * Output goes straight to the log, because Node drops what a full pipe has not taken when a program exits. But on Linux,
 * `>/dev/stderr` then empties the log, and any failures in it. So a command that has done that gets a pipe.
 */
export async function runWatched(repo: Repo, check: Check, job: Job, onlyFiles?: readonly string[]) {
  const cutsLog = storedFact(repo, 'cuts-log-1', [job.command]);
  if (!cutsLog.isKnown()) {
    const run = await runWithHooks(repo, check, job, onlyFiles, withNewLog);
    if (isWhole(job.log)) return run;
    cutsLog.save();
    if (run.exit !== 0) return run;
    debug('the check cut off its own log, so it runs again through a pipe');
  }
  return runWithHooks(repo, check, job, onlyFiles, throughPipe);
}

function withNewLog(job: Job): Promise<Ending> {
  beginLog(job.log);
  return supervise(job);
}

function throughPipe(job: Job): Promise<Ending> {
  const words = ['bash', packagePath('bin/through-pipe.sh'), job.command];
  return withNewLog({ ...job, command: words.map(shellQuote).join(' ') });
}

async function runWithHooks(
  repo: Repo,
  { report }: Check,
  job: Job,
  onlyFiles: readonly string[] | undefined,
  run: typeof supervise,
): Promise<Ending & Observation> {
  if (report === false) return run(job);
  const watch = watchRun(repo, { root: job.folder, env: job.env ?? process.env, junit: report, onlyFiles });
  try {
    const ending = await run({ ...job, env: watch.env });
    const mayBeOurs = ending.exit !== 0 && !ending.timedOut && !report && setsDefault(job);
    if (!mayBeOurs && !watch.wasRefused(readLog(job.log))) return { ...ending, ...watch.read(job.log) };
    debug('the hooks for test reports may have changed the outcome, so the check runs again without them');
    watch.reset();
    return { ...(await run(job)), ...watch.read(job.log) };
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
