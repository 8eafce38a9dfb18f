// Runs the base's tests on the tip's code, makes the control runs if they fail, and stores the outcome.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { realBase } from '../branch/range.ts';
import type { NamedCheck } from '../checks/execute.ts';
import { type FailingTest, failingTests, failureWithoutTests } from '../checks/failed-tests.ts';
import { readLog } from '../checks/logs.ts';
import { type RunContext, runInCopy, type TreeEdit, treeWith } from '../checks/mixed-tree.ts';
import type { CheckResult } from '../checks/result.ts';
import { openStore } from '../checks/store.ts';
import { isDependencyFile } from '../gates/affected.ts';
import { type Repo, statePath } from '../git/repo.ts';
import { git } from '../git/run.ts';
import { makeStateFolder } from '../git/scratch.ts';
import { debug } from '../lib/debug.ts';
import { tryOrUndefined } from '../lib/error.ts';
import { writeAtomic } from '../lib/files.ts';
import type { ReplayFiles, RunnerChange } from './replay-files.ts';

const failingSchema = v.array(v.object({ name: v.string(), file: v.optional(v.string()) }));

const outcomeSchema = v.variant('state', [
  v.object({ state: v.literal('passed') }),
  v.object({
    state: v.literal('failed'),
    failing: failingSchema,
    /** Given if restoring only the runner fails too: the tests that fail then. */
    hiddenByRunner: v.optional(failingSchema),
    /** The end of the output, where it names no test. */
    tail: v.optional(v.string()),
  }),
  v.object({
    state: v.literal('inconclusive'),
    why: v.string(),
    /** The copy could not be prepared, which the user can fix without changing the content. */
    shouldRetry: v.optional(v.boolean()),
  }),
]);

export type Outcome = v.InferOutput<typeof outcomeSchema>;

export interface Replay extends RunContext {
  files: ReplayFiles;
  check: NamedCheck;
}

const FOLDER = 'replays-1';

const tipStore = (repo: Repo, { range, config }: Replay) =>
  openStore(repo, { ...config, tree: range.tree, base: realBase(range) });

export const hasPassedOnTip = (repo: Repo, replay: Replay): boolean =>
  tipStore(repo, replay).read(replay.check.name)?.exit === 0;

/** The tip's key leaves records out, so committing an approval does not cost another run. */
export function outcomeKey(repo: Repo, replay: Replay): string {
  const { range, files, check } = replay;
  const restored = [...files.edited, ...files.runner, ...files.added].map(({ path }) => path);
  const facts = [tipStore(repo, replay).key(check.name), range.base, restored];
  return createHash('sha256').update(JSON.stringify(facts)).digest('hex');
}

/** Whatever cannot be read as an outcome is none, so damage costs only a run. */
export function readOutcome(repo: Repo, key: string): Outcome | undefined {
  return tryOrUndefined(() => v.parse(outcomeSchema, JSON.parse(readFileSync(statePath(repo, FOLDER, key), 'utf8'))));
}

export function storeOutcome(repo: Repo, key: string, outcome: Outcome): void {
  writeAtomic(join(makeStateFolder(repo, FOLDER), key), JSON.stringify(outcome));
}

interface Run {
  result: CheckResult;
  output: string;
  failing: FailingTest[];
}

const inconclusive = (why: string): Outcome => ({ state: 'inconclusive', why });

export const isSameTest = (a: FailingTest, b: FailingTest): boolean => a.name === b.name && a.file === b.file;

/** The tests that failed in both runs, or undefined if the second did not fail like the first. */
function failedAgain(first: Pick<Run, 'failing'>, second: Run): FailingTest[] | undefined {
  if (second.result.state !== 'failed') return undefined;
  const both = first.failing.filter((test) => second.failing.some((other) => isSameTest(test, other)));
  return both.length > 0 || first.failing.length + second.failing.length === 0 ? both : undefined;
}

export async function runReplay(repo: Repo, { range, files, config, check }: Replay): Promise<Outcome> {
  const run = async (what: string, start: string, edits: readonly TreeEdit[]): Promise<Run> => {
    const result = await runInCopy(repo, { config, range }, check.name, await treeWith(repo, start, edits));
    debug(`replay of ${check.name}, ${what}: ${result.state}`);
    const output = result.state === 'failed' && result.log ? readLog(result.log) : '';
    return { result, output, failing: failingTests(output) };
  };
  const runner = files.runner.map((change) => undo(repo, change));
  const everything = [...runner, ...[...files.added, ...files.edited].map((change) => undo(repo, change))];
  const replay = () => run("the base's tests", range.tree, everything);

  const first = await replay();
  const { result } = first;
  if (result.state === 'passed') return { state: 'passed' };
  if (result.state === 'unproven')
    return { state: 'inconclusive', why: result.reason.why, shouldRetry: result.reason.kind === 'copy' };
  if (result.timedOut) return inconclusive(`${result.name} ran out of time`);
  const otherCause = failureWithoutTests(first.output);
  if (otherCause) return inconclusive(otherCause);

  const flaky = inconclusive(`${check.name} is flaky: it gave different results on the same files`);
  const failing = failedAgain(first, await replay());
  if (!failing) return flaky;
  if ((await run('the unmodified tip', range.tree, [])).result.state !== 'passed')
    return inconclusive(`${check.name} does not pass in a copy even with the change's own tests`);
  // The copy has the tip's dependencies installed, so the base gets the tip's manifests, less their test settings.
  const dependencies = [...files.changes, ...runner].filter(({ path }) => isDependencyFile(path));
  if ((await run('the base', range.base, dependencies)).result.state !== 'passed')
    return inconclusive(`${check.name} does not pass on the base either`);

  const failure = { state: 'failed', failing, tail: failing.length > 0 ? undefined : result.tail } as const;
  // `tests/disabled` blocks by default, so the failure behind it must repeat once more after the controls.
  if (files.edited.length === 0 && (runner.length === 0 || files.unplanned.length === 0)) {
    const confirmed = failedAgain(failure, await replay());
    return confirmed ? { ...failure, hiddenByRunner: runner.length > 0 ? confirmed : undefined } : flaky;
  }
  if (runner.length === 0) return failure;
  // A new test may need the new set-up, so where the replay named its failing tests, only those count here.
  const runnerAlone = () => run("the base's runner", range.tree, runner);
  const alone = await runnerAlone();
  const hidden = failedAgain(failing.length > 0 ? failure : alone, alone);
  return { ...failure, hiddenByRunner: hidden && failedAgain({ failing: hidden }, await runnerAlone()) };
}

function undo(repo: Repo, { path, oldId, oldMode, newMode, restored }: RunnerChange): TreeEdit {
  if (!restored) return { path, newId: oldId, newMode: oldMode };
  return { path, newMode, newId: git(repo, ['hash-object', '-w', '--stdin'], { input: restored.text }) };
}
