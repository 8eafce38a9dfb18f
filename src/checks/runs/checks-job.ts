// A runner's usual job: takes over what a joined run found, runs the other checks, and stores the results.

import type { Config } from '../../config/schema.ts';
import type { Survey } from '../../git/worktree.ts';
import { confirmFailures } from '../control.ts';
import { namedChecks, type RunOptions, runChecks } from '../execute.ts';
import { type CheckResult, isProven, type NoResultReason, type ProvenResult, refutesPass } from '../result.ts';
import { type Key, openStore } from '../store.ts';
import type { Job } from './caller.ts';
import { outcomesFor, saveDuration, saveOutcome } from './outcomes.ts';
import type { Turn } from './runner.ts';

export interface ChecksInput extends RunOptions, Pick<Config, 'checks'> {
  names: readonly string[];
  /** The keys as the caller found them. */
  keys?: [name: string, key: Key][];
  /** Run even where a pass is stored. */
  force?: boolean;
  /** The tree is the working tree's, so a result is of no use once that has been edited. */
  isWorkingTree?: boolean;
  /** The caller's index holds the tree. */
  isStaged?: boolean;
  /** No task has run since the hook began. */
  ranNoTasks?: boolean;
}

type Store = ReturnType<typeof openStore>;

/** `early` is a survey from just before the job came. */
export async function runChecksJob(
  turn: Turn,
  { input }: Pick<Job<ChecksInput>, 'input'>,
  early?: Survey,
): Promise<CheckResult[]> {
  const joined = await turn.join();
  let store = openStore(turn.repo, input, input.keys);
  const results = new Map<string, CheckResult>();
  for (const name of input.names) {
    const found = joinedResult(turn, store.key(name), joined) ?? (input.force ? undefined : store.reuse(name));
    if (found) results.set(name, found);
  }

  const missing = input.names.filter((name) => !results.has(name));
  if (missing.length > 0) {
    await turn.takeCore();
    // An input, such as a tool's version, may have changed meanwhile.
    if (turn.hasWaited) store = openStore(turn.repo, input);
    const survey = turn.hasWaited ? undefined : early;
    for (const result of await runMissing(turn, input, store, missing, survey)) results.set(result.name, result);
  }
  const wasInBackground = turn.isInBackground();
  for (const result of [...results.values()].filter(isProven)) {
    const key = store.key(result.name);
    saveOutcome(turn.repo, { runId: turn.run.id, tree: input.tree, key, result, wasInBackground });
  }
  return [...results.values()];
}

function joinedResult({ repo }: Turn, key: string, joined: readonly string[]): ProvenResult | undefined {
  if (joined.length === 0) return undefined;
  return outcomesFor(repo, key).find(({ runId }) => joined.includes(runId))?.result;
}

/** Runs the checks, and runs those again elsewhere that the first place could give no result for. */
async function runMissing(turn: Turn, input: ChecksInput, store: Store, names: readonly string[], survey?: Survey) {
  // Two runs of different content in one folder would read each other's build output.
  const isFolderTaken = () =>
    turn.ahead().some(({ about }) => about.root === turn.repo.root && about.tree !== input.tree && !about.inCopy);
  const avoidsFolder = !input.inCopy && isFolderTaken();
  const first = await runAndStore(turn, input, store, names, input.inCopy || avoidsFolder, survey);
  const lacksResult = (kind: NoResultReason['kind']) =>
    first.some((result) => !isProven(result) && result.reason.kind === kind);
  const unproven = first.filter((result) => !isProven(result)).map(({ name }) => name);

  if (avoidsFolder && lacksResult('copy')) {
    await turn.waitUntil('Waiting for another run in this working tree', () => !isFolderTaken());
    return [...first, ...(await runAndStore(turn, input, store, unproven, false))];
  }
  const wasSpoiled = lacksResult('appeared') || (lacksResult('changed') && !input.inCopy && !input.isWorkingTree);
  return wasSpoiled ? [...first, ...(await runAndStore(turn, input, store, unproven, true))] : first;
}

async function runAndStore(
  turn: Turn,
  input: ChecksInput,
  store: Store,
  names: readonly string[],
  inCopy: boolean,
  survey?: Survey,
) {
  const { repo } = turn;
  // A prerequisite runs even where its pass is stored, because what it built then may be gone or out of date.
  const checks = namedChecks(input.checks, names);
  // Before the run, which might change an input.
  for (const { name } of checks) store.key(name);
  // A pass is stored at once, so that it outlasts an interruption of another check.
  const onPass = (pass: ProvenResult) => {
    store.save(pass);
    turn.sendPart(pass);
  };
  const repoWithTree = input.isStaged && !inCopy ? repo : undefined;
  const awaitStart = () => turn.awaitStart();
  const batch = await runChecks(repo, { ...input, inCopy, awaitStart }, checks, { onPass, repoWithTree, survey });
  const results = await confirmFailures(repo, { ...input, inCopy: false }, batch);
  for (const result of results) {
    if (!isProven(result)) {
      if (refutesPass(result.reason)) store.forget(result.name);
      continue;
    }
    saveDuration(repo, { run: result.command }, result.ms);
    if (result.state === 'failed' || !batch.results.includes(result)) store.save(result);
  }
  return results;
}
