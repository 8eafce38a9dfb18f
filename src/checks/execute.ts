// Runs checks on a tree, in order or at the same time, and gives a result only where the folder held that tree throughout.
import { existsSync, lstatSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { withPrerequisites } from '../config/check-order.ts';
import type { Check, Config } from '../config/schema.ts';
import type { Repo } from '../git/repo.ts';
import { withPrivateIndex } from '../git/scratch.ts';
import { CLOCK_SLACK_MS, changedFiles, listWrites, loadTree, type Survey } from '../git/worktree.ts';
import { debug } from '../lib/debug.ts';
import { GatesError } from '../lib/error.ts';
import { startProgress } from '../output/progress.ts';
import { WITHOUT_TASK_CACHES } from '../reports/task-runners.ts';
import { BASE_VARIABLE, baseFor, readsBase } from './base.ts';
import { whyNoPass } from './exit-zero.ts';
import { withoutGoTestCache } from './go.ts';
import { followLog, newLog, tailOf } from './logs.ts';
import { type CheckResult, type NoResultReason, noResult, type ProvenResult, reasons } from './result.ts';
import { storedFact } from './store.ts';
import { runWatched } from './watched-run.ts';
import { type Workdir, type WorkdirOptions, withoutRecords, withWorkdir } from './workdir.ts';

export type NamedCheck = Check & { name: string };

export interface RunOptions extends WorkdirOptions {
  parallel?: boolean;
  /** The value of GATES_BASE. By default, the base of `commit` or HEAD. */
  base?: string;
  /** Run only these test files, given from the root. A runner that cannot be narrowed runs them all. */
  onlyFiles?: readonly string[];
  /** Print each check's output as it comes. */
  verbose?: boolean;
  /** Other work of the caller's, to overlap with the checks. It is called whenever some have started, and must not throw. */
  meanwhile?(): void;
}

export interface RunHooks {
  /** A repo whose private index already holds the tree, which saves a commit two steps. */
  repoWithTree?: Repo;
  /** A survey of that repo that still holds. */
  survey?: Survey;
  onPass?(pass: ProvenResult): void;
}

export interface Batch {
  /** One for each check, in their order. */
  results: CheckResult[];
  /** The untracked notes that were present when checks ran in the working tree. */
  strayFiles: string[];
}

/** Checks often wait for a disk or a network, so even a small machine runs this many at once. */
const MIN_PARALLEL = 4;

/** These checks, or all, with those that they run after, in an order in which they can run. */
export function namedChecks(checks: Config['checks'], names?: readonly string[]): NamedCheck[] {
  return withPrerequisites(checks, names).map((name) => ({ ...(checks[name] as Check), name }));
}

const byName = (checks: readonly NamedCheck[]): Config['checks'] =>
  Object.fromEntries(checks.map((check) => [check.name, check]));

/** Runs a list from `namedChecks`. It does not read or store results, and does not rerun failures. */
export async function runChecks(
  repo: Repo,
  request: RunOptions,
  checks: readonly NamedCheck[],
  { repoWithTree, survey, onPass }: RunHooks = {},
): Promise<Batch> {
  const options = { ...request, base: baseFor(repo, request, checks) };
  const results = new Map<string, CheckResult>();
  const strayFiles: string[] = [];
  const record = (result: CheckResult) => {
    results.set(result.name, result);
    if (result.state === 'passed') onPass?.(result);
  };

  // There is more than one round only when tracked files were written, so that the rest need a new workdir.
  for (let round = 0; ; round++) {
    for (const { name, run: command, after } of namedChecks(byName(checks))) {
      const failedPrerequisite = after.find((earlier) => (results.get(earlier)?.state ?? 'passed') !== 'passed');
      if (failedPrerequisite && !results.has(name))
        record(noResult({ name, command }, reasons.prerequisite(failedPrerequisite)));
    }
    const unfinished = checks.map(({ name }) => name).filter((name) => !results.has(name));
    if (unfinished.length === 0) return { results: checks.flatMap(({ name }) => results.get(name) ?? []), strayFiles };

    // A new workdir lacks what the prerequisites built, so they run again.
    const pending = namedChecks(byName(checks), unfinished);
    const runRound = (indexed: Repo, known?: Survey) =>
      withWorkdir(indexed, { ...options, survey: known }, pending, async (workdir) => {
        if ('reason' in workdir) {
          const output = { log: workdir.log, tail: workdir.log && tailOf(workdir.log) };
          for (const name of unfinished)
            record(noResult({ name, command: byName(checks)[name]?.run ?? '' }, workdir.reason, output));
          return;
        }
        strayFiles.push(...workdir.strayFiles);
        // One at a time after a write, to find out which check made it.
        await schedule(repo, workdir, pending, { ...options, parallel: options.parallel && round === 0 }, record);
      });
    if (round === 0 && repoWithTree) await runRound(repoWithTree, survey);
    else {
      await withPrivateIndex(repo, (indexed) => {
        loadTree(indexed, options.tree);
        return runRound(indexed);
      });
    }
  }
}

/**
 * Starts each check once its prerequisites have passed. It stops early when tracked files were changed, or were written
 * while several checks ran: any of those may have read a half-written file, so none of them gets a result.
 */
async function schedule(
  repo: Repo,
  workdir: Workdir,
  checks: readonly NamedCheck[],
  options: RunOptions,
  record: (result: CheckResult) => void,
): Promise<void> {
  // Build output that was brought into a copy must be rebuilt before another check reads it.
  const isParallel = options.parallel && checks.length > 1 && !workdir.staleBuilds?.().length;
  const limit = isParallel ? Math.max(MIN_PARALLEL, availableParallelism()) : 1;
  // Each running check listens for Ctrl-C.
  if (isParallel) process.setMaxListeners(0);
  const runsAlone = new Set(checks.filter((check) => isParallel && writesFiles(repo, check).isKnown()));
  const waiting = new Set(checks);
  const notPassed = new Set(checks.map(({ name }) => name));
  const running = new Map<NamedCheck, Promise<void>>();
  const overlapped = new Set<NamedCheck>();
  const errors: unknown[] = [];
  let mustRestart = false;

  const finish = async (check: NamedCheck) => {
    const result = await runCheck(repo, workdir, check, options, () => overlapped.has(check));
    if (!result || mustRestart) {
      debug(`check ${check.name}: tracked files were written while several checks ran, so it runs again alone`);
      mustRestart = true;
      return;
    }
    debug(
      `check ${check.name}: ${result.state === 'unproven' ? result.reason.why : `exit ${result.exit} in ${workdir.place.root} (${result.ms} ms)`}`,
    );
    record(result);
    if (result.state === 'passed') notPassed.delete(check.name);
    if (result.state === 'unproven' && result.reason.kind === 'changed') mustRestart = true;
  };

  do {
    if (running.size > 0) await Promise.race(running.values());
    for (const check of mustRestart || errors.length > 0 ? [] : waiting) {
      if (check.after.some((name) => notPassed.has(name))) continue;
      const together = [...running.keys(), check];
      if (running.size >= limit || (running.size > 0 && together.some((each) => runsAlone.has(each)))) continue;
      if (running.size > 0) for (const each of together) overlapped.add(each);
      waiting.delete(check);
      // An error waits for the other checks to end, because the workdir is removed next.
      const ending = finish(check).catch((error) => void errors.push(error));
      running.set(
        check,
        ending.finally(() => running.delete(check)),
      );
    }
    if (running.size > 0) options.meanwhile?.();
  } while (running.size > 0);
  if (errors.length > 0) throw errors[0];
}

/** Whether a command has been seen to write tracked files, as a formatter or a code generator does. */
const writesFiles = (repo: Repo, { run }: Check) => storedFact(repo, 'writes-files-1', [run]);

/** Runs one check. Undefined means that tracked files were written while it shared the workdir with other checks. */
async function runCheck(
  repo: Repo,
  workdir: Workdir,
  check: NamedCheck,
  options: RunOptions,
  hasOverlapped: () => boolean,
): Promise<CheckResult | undefined> {
  const { base, quiet, verbose, onlyFiles } = options;
  const { name, run: command, timeout: timeoutSeconds } = check;
  const { place, how, missingFiles } = workdir;
  if (readsBase(check) && !base) return noResult({ name, command }, reasons.noBase());
  const doubted = storedFact(repo, 'doubted-1', [command]);
  const wasDoubted = doubted.isKnown();
  const env: NodeJS.ProcessEnv = {
    ...workdir.env,
    ...(wasDoubted && WITHOUT_TASK_CACHES),
    [BASE_VARIABLE]: readsBase(check) ? base : undefined,
  };
  const runOnce = async () => {
    const [log, started] = [newLog(repo, name), Date.now()];
    const stopShowing = verbose ? followLog(log, name) : startProgress(`Running ${name}: ${command}`, quiet);
    const run = async () =>
      runWatched(
        repo,
        check,
        {
          command,
          folder: place.root,
          env: { ...env, ...withoutGoTestCache(env) },
          log,
          timeoutSeconds,
          beforeStart: options.awaitStart,
        },
        { onlyFiles, findTracked: workdir.findTracked },
      );
    return { ...(await run().finally(stopShowing)), log, ...findWrites(workdir, started) };
  };

  let run = await runOnce();
  const hasWritten = run.problem || run.rewritten.length > 0;
  if (hasOverlapped() && hasWritten) return undefined;
  // In the working tree, a lasting change is more likely the user's own edit.
  if (how === 'copy' ? hasWritten : run.rewritten.length > 0) writesFiles(repo, check).save();
  // Some files were written but have their old content. Either the check regenerates them, or someone edited them and
  // changed them back, as a stash and its pop do. A second run tells which, as only the first would happen again.
  const regenerates = (paths: readonly string[]) => storedFact(repo, 'rewrites-1', [command, ...paths]);
  if (how === 'ran' && run.exit === 0 && run.rewritten.length > 0 && !regenerates(run.rewritten).isKnown()) {
    const firstTime = new Set(run.rewritten);
    run = await runOnce();
    const others = run.rewritten.filter((path) => !firstTime.has(path));
    if (others.length > 0) return noResult({ name, command }, reasons.filesChanged(others, false));
    if (!run.problem) regenerates(run.rewritten).save();
  }

  const { exit, ms, timedOut, log, problem, report, scripts } = run;
  if (problem) return noResult({ name, command }, problem, exit === 0 ? {} : { log, tail: tailOf(log), report });
  const facts = { name, command, how, exit, ms, log, report, scripts, neighbours: workdir.neighbours };
  if (exit === 0) {
    const doubt = whyNoPass(repo, options, check, place.root, run);
    if (doubt) doubted.save();
    else if (wasDoubted) doubted.forget();
    if (doubt) return noResult(facts, doubt, { log, tail: tailOf(log), report });
    const altered = (await workdir.alteredPackages) ?? workdir.findStaleImports(run.loaded ?? []);
    if (altered) return noResult(facts, altered);
    const appeared = workdir.newAmong?.(run.untracked) ?? [];
    if (appeared.length > 0) return noResult(facts, reasons.filesAppeared(appeared));
    const stale = workdir.staleBuilds?.() ?? [];
    return stale.length > 0 ? noResult(facts, reasons.staleBuild(stale)) : { state: 'passed', ...facts };
  }
  // What the setup or a check has made by now is not missing.
  const ignored = missingFiles?.ignored.filter((path) => !existsSync(join(place.root, path))) ?? [];
  const missing = missingFiles && { ...missingFiles, ignored };
  return { state: 'failed', ...facts, timedOut, missingFiles: missing, tail: tailOf(log) };
}

interface Writes {
  /** The tracked files that were written, and have their old content. */
  rewritten: string[];
  untracked: string[];
  problem?: NoResultReason;
}

function findWrites({ place, how }: Workdir, started: number): Writes {
  const spoiled = (problem: NoResultReason) => ({ rewritten: [], untracked: [], problem });
  try {
    const writes = listWrites(place, 'untracked', started);
    const touched = withoutRecords(writes.touched.sort());
    const changed = touched.length > 0 ? withoutRecords(changedFiles(place, 'untracked')) : [];
    if (changed.length > 0) return spoiled(reasons.filesChanged(changed, how === 'copy'));
    // Git always lists a file with unnormalised line endings, whether or not it was written.
    const isRecent = (path: string) =>
      (lstatSync(join(place.root, path), { throwIfNoEntry: false })?.ctimeMs ?? started) > started - CLOCK_SLACK_MS;
    return { rewritten: touched.filter(isRecent), untracked: writes.untracked };
  } catch (error) {
    if (error instanceof GatesError) return spoiled(reasons.cannotCompare(error.message));
    throw error;
  }
}
