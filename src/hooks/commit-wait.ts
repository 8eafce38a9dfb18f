// How long a commit waits for its checks, and which of them it leaves to the background.
import { namedChecks } from '../checks/execute.ts';
import type { CheckResult } from '../checks/result.ts';
import { type CheckRequest, checkTree, startInBackground, type Waiting } from '../checks/run.ts';
import { lastDuration, saveDuration } from '../checks/runs/outcomes.ts';
import { storedFact } from '../checks/store.ts';
import type { Check, Config } from '../config/schema.ts';
import type { Repo } from '../git/repo.ts';
import { GatesError } from '../lib/error.ts';
import { duration, LONG_WAIT_MS } from '../output/progress.ts';
import { marks } from '../output/terminal.ts';

export interface Waited {
  results: CheckResult[];
  /** The checks that go on in the background. */
  pending: string[];
  /** Those of them that were not waited for, because their last run took too long. */
  knownSlow?: string[];
  /** How to wait less, the first time that it is worth saying. */
  advice?: string;
}

interface WaitPolicy extends Pick<Config, 'wait' | 'requireTrailer'> {
  /** The git setting `gates.wait`. */
  ownWait: string | undefined;
}

/** No check may run for longer, and a timer cannot be set much further ahead. */
const MAX_WAIT_SECONDS = 86_400;

/** Runs the checks on the staged tree. `repo` has a private index that holds it. */
export async function waitForChecks(
  repo: Repo,
  request: CheckRequest & { names: readonly string[] },
  policy: WaitPolicy,
  overlapped: Required<Pick<Waiting, 'isWanted' | 'meanwhile'>>,
): Promise<Waited> {
  const { checks, names } = request;
  if (names.length === 0) return { results: [], pending: [] };
  const ownSetting = parseWait(policy.ownWait);
  const waitMs = 1000 * Math.min(ownSetting ?? policy.wait, MAX_WAIT_SECONDS);
  const always = names.filter((name) => policy.requireTrailer || checks[name]?.onFail === 'block');
  const lastMs = (name: string) =>
    namedChecks(checks, [name]).reduce((sum, check) => sum + (lastDuration(repo, check) ?? 0), 0);
  const awaited = names.filter((name) => always.includes(name) || lastMs(name) < waitMs);

  const started = Date.now();
  const waiting = { until: started + waitMs, always, ...overlapped };
  const results = await checkTree(repo, { ...request, names: awaited, isStaged: true }, waiting);
  if (!overlapped.isWanted()) return { results: [], pending: [] };
  const waitedMs = Date.now() - started;
  const lacksResult = (name: string) => !results.some((result) => result.name === name);
  // The next commit may cancel these runs, and must still know that they are slow.
  for (const name of awaited.filter(lacksResult)) saveDuration(repo, checks[name] as Check, waitedMs);
  const isBlocked = results.some(({ name, state }) => state !== 'passed' && checks[name]?.onFail === 'block');
  if (isBlocked) return { results, pending: [] };

  const slow = names.filter((name) => !awaited.includes(name) && lacksResult(name));
  results.push(...(await startInBackground(repo, { ...request, names: slow })));

  const couldWaitLess = waitedMs > LONG_WAIT_MS && ownSetting === undefined && awaited.length > always.length;
  return {
    results,
    pending: names.filter(lacksResult),
    knownSlow: waitMs > 0 ? slow.filter(lacksResult) : [],
    advice: couldWaitLess ? adviceOnce(repo, waitedMs) : undefined,
  };
}

function parseWait(text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  if (/^\d+(\.\d+)?$/.test(text)) return Number(text);
  throw new GatesError(
    `The git setting gates.wait must be a number of seconds, not "${text}"`,
    'To let commits wait a minute for their checks: git config gates.wait 60',
  );
}

function adviceOnce(repo: Repo, waitedMs: number): string | undefined {
  const advised = storedFact(repo, 'advised-1', ['wait']);
  if (advised.isKnown()) return undefined;
  advised.save();
  return (
    `${marks.note} This commit waited ${duration(waitedMs)}. To commit at once and test in the background, with each ` +
    'result in the next commit: git config gates.wait 0'
  );
}
