// Runs a check's command once, and collects what its test runners report.
import { resolve } from 'node:path';
import type { Check } from '../config/schema.ts';
import type { Repo } from '../git/repo.ts';
import type { Differences } from '../git/worktree.ts';
import { debug } from '../lib/debug.ts';
import { textOrEmpty } from '../lib/files.ts';
import { packagePath } from '../lib/package.ts';
import { IS_WINDOWS } from '../lib/platform.ts';
import { type Ending, type Job, supervise } from '../lib/supervise.ts';
import { shellQuote } from '../lib/text.ts';
import type { RetryTest } from '../reports/runs.ts';
import { languagesOfTests, NODE, PYTHONS, SCRIPT_LANGUAGES, type ScriptLanguage } from '../reports/stand-ins.ts';
import { type Observation, watchRun } from '../reports/watch.ts';
import { beginLog, isWhole, readLog } from './logs.ts';
import { isRetrying, type Reading, readCommand } from './masking.ts';
import { storedFact } from './store.ts';

/** `${PYTHONPATH:-src}`, `[ -z "$NODE_OPTIONS" ]` and make's `?=` mean something else once we have set the variable. */
const SETS_DEFAULT =
  /\{(?:NODE_OPTIONS|PYTHONPATH):?[-=][^}]|(?:NODE_OPTIONS|PYTHONPATH)\s*\?=|-z "?\$\{?(?:NODE_OPTIONS|PYTHONPATH)/;
/** `$(which node)` names a stand-in, and not the folder in which Node is installed. */
const LOOKS_UP = /\b(?:which|type|command -v) /;

/** The tested tree, and the only test files to run where there is such a list. */
interface Subject extends Pick<Differences, 'findTracked'> {
  onlyFiles?: readonly string[];
}

export type WatchedRun = Ending & Observation & { reading: Reading };

export async function runWatched(repo: Repo, check: Check, job: Job, subject: Subject) {
  const reading = readCommand(job.folder, job.command);
  const runOnce = (isRetry: RetryTest) =>
    keepingLog(repo, job, (run) => runWithHooks(repo, check, job, reading, { ...subject, isRetry }, run));
  const repeated = new Set<string>();
  let run = await runOnce((key) => Boolean(repeated.add(key)));
  const isInDoubt = run.mayBeRetry || (repeated.size > 0 && !reading.scripts.some(isRetrying));
  if (run.exit === 0 && isInDoubt) {
    // The later run may have had other settings, as in a matrix. Such a failure comes back, and a flaky one seldom does.
    debug('a retry may have made a failure good, so the check runs again');
    run = await runOnce((key) => !repeated.has(key));
  }
  return { ...run, reading };
}

/**
 * Output goes straight to the log, because Node drops what a full pipe has not taken when a program exits. But on Linux,
 * `>/dev/stderr` then empties the log, and any failures in it. So a command that has done that gets a pipe.
 */
async function keepingLog(repo: Repo, job: Job, start: (run: typeof supervise) => Promise<Ending & Observation>) {
  const cutsLog = storedFact(repo, 'cuts-log-1', [job.command]);
  if (!cutsLog.isKnown()) {
    const run = await start(withNewLog);
    if (isWhole(job.log)) return run;
    cutsLog.save();
    if (run.exit !== 0) return run;
    debug('the check cut off its own log, so it runs again through a pipe');
  }
  return start(throughPipe);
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
  reading: Reading,
  subject: Subject & { isRetry: RetryTest },
  run: typeof supervise,
): Promise<Ending & Observation> {
  if (report === false) return run(job);
  const text = textOf(job, reading);
  const interpreters = IS_WINDOWS ? [] : interpretersToWatch(text, reading, subject);
  const env = job.env ?? process.env;
  const watch = watchRun(repo, { root: job.folder, env, junit: report, onlyFiles: subject.onlyFiles, interpreters });
  try {
    const ending = await run({ ...job, env: watch.env });
    const seesHooks = SETS_DEFAULT.test(text) || (interpreters.length > 0 && LOOKS_UP.test(text));
    const mayBeOurs = ending.exit !== 0 && !ending.timedOut && seesHooks;
    if (!mayBeOurs && !watch.wasRefused(readLog(job.log)))
      return { ...ending, ...watch.read(job.log, subject.isRetry) };
    debug('the hooks for test reports may have changed the outcome, so the check runs again without them');
    watch.reset();
    return { ...(await run(job)), ...watch.read(job.log, subject.isRetry) };
  } finally {
    watch.close();
  }
}

/** The shell text that the command reaches, with each makefile whole for the sake of its variables. */
function textOf({ folder }: Job, { scripts }: Reading): string {
  const isRecipe = (path: string) => /makefile$/i.test(path);
  return scripts.map(({ path, text }) => (isRecipe(path) ? textOrEmpty(resolve(folder, path)) : text)).join('\n');
}

/** A stand-in costs a process at each start, so there is one only where a test could get past the other hooks. */
function interpretersToWatch(text: string, { steps, packages, scripts }: Reading, { findTracked }: Subject): string[] {
  const allSteps = [steps, ...packages].flat();
  const mayDropCode = allSteps.some(({ mask }) => mask) || scripts.some(({ isFile }) => isFile);
  const isLeftToRunner = allSteps.every(({ words }) => words.includes('pytest') || words.includes('unittest'));
  const isWatched = ({ names }: ScriptLanguage) => names !== PYTHONS || !isLeftToRunner;
  const languages = mayDropCode ? SCRIPT_LANGUAGES : languagesOfTests(findTracked).filter(isWatched);
  const interpreters = languages.flatMap(({ names }) => names);
  if (text.includes('NODE_OPTIONS')) interpreters.push(...NODE);
  if (text.includes('PYTHONPATH')) interpreters.push(...PYTHONS);
  return interpreters;
}
