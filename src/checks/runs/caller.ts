// Hands a job to a runner, which is a process of its own, and waits for as long as the caller wants to.
import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Repo } from '../../git/repo.ts';
import { type Detached, startRunner } from '../../lib/detach.ts';
import { GatesError, tryOrUndefined } from '../../lib/error.ts';
import { processTag } from '../../lib/process.ts';
import { interruption } from '../../lib/supervise.ts';
import { startProgress, withProgress } from '../../output/progress.ts';
import { pruneLogs } from '../logs.ts';
import type { StoreSubject } from '../store.ts';
import { pruneOutcomes } from './outcomes.ts';
import { liveRuns, type Run, type RunDescription } from './queue.ts';

export interface Job<Input = unknown> extends Omit<RunDescription, 'root' | 'tree'> {
  /** The content that it is about. With no caller, it goes on only while some branch has that content. */
  subject: StoreSubject;
  /** It takes a moment, so it need not wait for a free core. */
  isQuick?: boolean;
  /** Show no progress. */
  quiet?: boolean;
  input: Input;
}

/** What a runner is sent, before a second line that lets it start. The variables travel this way so that they never reach the disk. */
export interface Order<Input> {
  job: Job<Input>;
  repo: Repo;
  env: NodeJS.ProcessEnv;
  caller: string;
}

/** What a runner sends, one on each line. */
export type Message =
  | { type: 'queued'; id: string }
  | { type: 'progress'; id: number; label?: string }
  | { type: 'part'; part: unknown }
  | { type: 'done'; output: unknown }
  | { type: 'error'; text: string; fix?: string };

export interface Patience<Part> {
  /** The caller leaves at this time, or as soon after it as `mayLeave` allows. By default it never does. */
  until?: number;
  mayLeave?(): boolean;
  onPart?(part: Part): void;
  /** Asked while the runner prepares, and before it starts any command. On a no, the job ends with no output. */
  isWanted?(): boolean;
  /** Other work, to overlap with the job. It must not throw. */
  meanwhile?(): void;
}

const POLL_MS = 50;

let spare: Detached | undefined;
let deadline: number | undefined;

/** The deadline has passed, and the job goes on in the background. */
export class StillRunning extends Error {
  constructor(readonly names: readonly string[]) {
    super(`${names.join(', ')} did not end in time`);
  }
}

/** For a process that will be killed: from this time on, waiting for a job throws `StillRunning`. */
export function setDeadline(time: number): void {
  deadline = time;
}

/** Keeps a runner of checks that was started ahead of its job. Unused, it just exits. */
export function keepSpareRunner(runner: Detached): void {
  spare = runner;
}

function takeRunner(kind: Job['kind']): Detached {
  const runner = kind === 'checks' ? spare : undefined;
  if (runner) spare = undefined;
  return runner ?? startRunner(kind);
}

/** The job's output, or undefined if the caller's patience ran out and the job goes on without it. */
export function runJob<Output, Part = never>(
  repo: Repo,
  job: Job,
  patience: Patience<Part> = {},
): Promise<Output | undefined> {
  const { until = deadline, mayLeave = () => true, isWanted = () => true, onPart, meanwhile } = patience;
  const runner = takeRunner(job.kind);
  const order: Order<unknown> = { job, repo, env: process.env, caller: processTag() };
  runner.send(JSON.stringify(order));
  if (!isWanted()) {
    runner.close();
    return Promise.resolve(undefined);
  }
  runner.send('start');
  const { output, stderr } = runner.listen();
  output.ref();
  stderr.ref().on('data', (chunk) => process.stderr.write(chunk));

  const shown = new Map<number, () => void>();
  let runId: string | undefined;
  let ending: Message | undefined;
  let isInterrupted = false;
  let isTimeUp = until !== undefined && until <= Date.now();
  let timer: NodeJS.Timeout | undefined;
  const ownRun = () => liveRuns(repo).find(({ id }) => id === runId);
  const interrupt = () => {
    isInterrupted = true;
    cancelWithJoined(repo, ownRun());
  };
  process.on('SIGINT', interrupt);

  const outcome = new Promise<Output | undefined>((resolve, reject) => {
    const leaveIfDue = () => {
      // Until it is queued, the runner still needs the caller's temporary files.
      if (!runId || !isTimeUp || ending || isInterrupted || !mayLeave()) return;
      ownRun()?.mark('background');
      if (patience.until === undefined) reject(new StillRunning(job.names));
      else resolve(undefined);
    };
    const settle = () => {
      if (isInterrupted) reject(interruption('SIGINT'));
      else if (ending?.type === 'done') resolve(ending.output as Output);
      else reject(ending?.type === 'error' ? new GatesError(ending.text, ending.fix) : runnerDied(job));
    };
    const receive = (message: Message) => {
      if (message.type === 'queued') {
        runId = message.id;
        if (isInterrupted) interrupt();
      } else if (message.type === 'progress') {
        shown.get(message.id)?.();
        shown.delete(message.id);
        if (message.label) shown.set(message.id, startProgress(message.label));
      } else if (message.type === 'part') onPart?.(message.part as Part);
      else {
        ending = message;
        // One more turn of the event loop reads the last of its stderr.
        setImmediate(() => setImmediate(settle));
      }
      leaveIfDue();
    };
    onLines(output, (line) => receive(JSON.parse(line)));
    if (until !== undefined) {
      const left = Math.max(0, until - Date.now());
      timer = setTimeout(() => {
        isTimeUp = true;
        leaveIfDue();
      }, left);
    }
    if (output.closed) settle();
    else output.on('close', settle);
  });
  meanwhile?.();
  // The caller has time for this, and the runner has not.
  for (const prune of [pruneLogs, pruneOutcomes]) tryOrUndefined(() => prune(repo));

  return outcome.finally(() => {
    clearTimeout(timer);
    process.off('SIGINT', interrupt);
    for (const stop of shown.values()) stop();
    runner.close();
    output.destroy();
    stderr.destroy();
  });
}

function onLines(output: Socket, onLine: (line: string) => void): void {
  let unfinished = '';
  output.setEncoding('utf8').on('data', (chunk) => {
    const lines = (unfinished + chunk).split('\n');
    unfinished = lines.pop() ?? '';
    for (const line of lines) onLine(line);
  });
}

function runnerDied({ names }: Job): GatesError {
  return new GatesError(
    `The process that ran ${names.join(', ')} ended before it had a result`,
    'Run the command again.',
  );
}

/** Ctrl-C also ends the background runs that the caller was waiting for, but none that has a caller of its own. */
function cancelWithJoined(repo: Repo, own: Run | undefined): void {
  if (!own) return;
  own.mark('cancelled');
  for (const run of liveRuns(repo)) if (run.is('background') && run.sharesKeyWith(own)) run.mark('cancelled');
}

/** Waits for the runs that a blocked push from this worktree has started, so that a person is asked only once. */
export async function awaitBranchRuns(repo: Repo): Promise<void> {
  const isUnderWay = () => liveRuns(repo).some(({ about }) => about.kind === 'branch' && about.root === repo.root);
  const poll = async () => {
    while (isUnderWay()) await sleep(POLL_MS);
  };
  if (isUnderWay()) await withProgress("Waiting for the base's tests, which run in the background", poll);
}

/** Ends every run of every worktree, and waits until their processes have gone. */
export async function cancelRuns(repo: Repo): Promise<Run[]> {
  const runs = liveRuns(repo);
  // From the back, so that no waiting run takes its turn meanwhile.
  for (const run of runs.toReversed()) run.mark('cancelled');
  while (liveRuns(repo).some((run) => run.is('cancelled'))) await sleep(POLL_MS);
  return runs;
}
