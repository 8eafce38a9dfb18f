// What recent runs ended with, for those who were not there: callers that joined, later commits, and agents.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { BACKGROUND_FAILURES_FOLDER } from '../../config/paths.ts';
import type { Check } from '../../config/schema.ts';
import { type Repo, statePath } from '../../git/repo.ts';
import { makeStateFolder } from '../../git/scratch.ts';
import { tryOrUndefined } from '../../lib/error.ts';
import { sha256 } from '../../lib/hash.ts';
import { LONG_WAIT_MS } from '../../output/progress.ts';
import type { ProvenResult } from '../result.ts';

const OUTCOMES = 'outcomes-1';
const DURATIONS = 'durations-1';
const KEPT_OUTCOMES = 100;

/** One check's result in one run. */
export interface Outcome {
  runId: string;
  tree: string;
  key: string;
  result: ProvenResult;
  /** No caller was there to see it. */
  wasInBackground: boolean;
}

const namesIn = (folder: string): string[] => tryOrUndefined(() => readdirSync(folder)) ?? [];

/** A file that is damaged or half written counts as none. */
const readJson = <Value>(file: string): Value | undefined =>
  tryOrUndefined(() => JSON.parse(readFileSync(file, 'utf8')));

export function pruneOutcomes(repo: Repo): void {
  const folder = statePath(repo, OUTCOMES);
  const surplus = namesIn(folder).sort().slice(0, -KEPT_OUTCOMES);
  for (const name of surplus) rmSync(join(folder, name), { recursive: true, force: true });
}

export function saveOutcome(repo: Repo, outcome: Outcome): void {
  const folder = makeStateFolder(repo, OUTCOMES);
  writeFileSync(join(folder, `${Date.now()}-${outcome.tree}-${outcome.key}`), JSON.stringify(outcome));

  const { result, wasInBackground } = outcome;
  const untold = join(untoldFolder(repo), sha256(result.name));
  rmSync(untold, { force: true });
  if (result.state === 'passed' || !wasInBackground) return;
  mkdirSync(untoldFolder(repo), { recursive: true });
  writeFileSync(untold, JSON.stringify(outcome));
}

/** The outcomes for a tree's id or for a key, newest first. */
export function outcomesFor(repo: Repo, treeOrKey: string): Outcome[] {
  const folder = statePath(repo, OUTCOMES);
  const names = namesIn(folder).filter((name) => name.includes(`-${treeOrKey}`));
  const outcomes = names.sort().map((name) => readJson<Outcome>(join(folder, name)));
  return outcomes.filter((outcome) => outcome !== undefined).reverse();
}

/** The last failure with this key, if it came in the background or after a long wait. A quick check just runs again. */
export function slowFailure(repo: Repo, key: string): ProvenResult | undefined {
  const [last] = outcomesFor(repo, key);
  if (last?.result.state !== 'failed') return undefined;
  return last.wasInBackground || last.result.ms > LONG_WAIT_MS ? { ...last.result, how: 'reused' } : undefined;
}

const untoldFolder = (repo: Repo): string => join(repo.gitDir, BACKGROUND_FAILURES_FOLDER);

/** This worktree's failures in the background that no commit or agent has been told of, and no later run has replaced. */
export function untoldFailures(repo: Repo): Outcome[] {
  const folder = untoldFolder(repo);
  return namesIn(folder)
    .map((name) => readJson<Outcome>(join(folder, name)))
    .filter((outcome) => outcome !== undefined);
}

export function takeUntoldFailures(repo: Repo): Outcome[] {
  const failures = untoldFailures(repo);
  rmSync(untoldFolder(repo), { recursive: true, force: true });
  return failures;
}

/** How long a command's last run took, on any content. */
export function lastDuration(repo: Repo, { run }: Pick<Check, 'run'>): number | undefined {
  return readJson<number>(statePath(repo, DURATIONS, sha256(run)));
}

export function saveDuration(repo: Repo, { run }: Pick<Check, 'run'>, ms: number): void {
  const file = join(makeStateFolder(repo, DURATIONS), sha256(run));
  // A new file is quicker than an overwritten one, which ext4 writes out at once.
  rmSync(file, { recursive: true, force: true });
  writeFileSync(file, String(ms));
}
