// The process that owns a run. It takes one job, waits for its turn, does the job and exits, with or without its caller.
import { existsSync, readSync, writeSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Repo } from '../../git/repo.ts';
import { withPrivateIndex } from '../../git/scratch.ts';
import { keepObjects } from '../../git/snapshot.ts';
import { childOptions, RUNNER_FDS } from '../../lib/detach.ts';
import { GatesError, tryOrUndefined } from '../../lib/error.ts';
import { once } from '../../lib/grouping.ts';
import { isAbandoned } from '../../lib/process.ts';
import { endSupervised, interruption } from '../../lib/supervise.ts';
import { explainError } from '../../output/exit.ts';
import { sendProgressTo, withProgress } from '../../output/progress.ts';
import type { Job, Message, Order } from './caller.ts';
import { watchTips } from './needed.ts';
import { enqueue, liveRuns, type Run } from './queue.ts';

const POLL_MS = 50;
const TICK_MS = 200;
const TICKS_BETWEEN_LOOKS_AT_TIPS = 3;

/** What a job gets from its runner. */
export class Turn {
  isCancelled = false;
  hasWaited = false;

  constructor(
    /** It has an index of its own, copied from the caller's. */
    readonly repo: Repo,
    readonly run: Run,
    private readonly order: Order<unknown>,
  ) {}

  /** Whether the caller has left, or was killed. */
  isInBackground(): boolean {
    if (isAbandoned('', this.order.caller) && !this.run.is('background')) this.run.mark('background');
    return this.run.is('background');
  }

  sendPart(part: unknown): void {
    send({ type: 'part', part });
  }

  /** Until the caller says so, the job may look but not act. */
  awaitStart(): void {
    if (!isStarted()) throw new GatesError('The run was not wanted after all');
  }

  ahead(): Run[] {
    return liveRuns(this.repo).filter(({ place }) => place < this.run.place);
  }

  /** Waits for the earlier runs of the same content, and gives their ids. */
  async join(): Promise<string[]> {
    const joined = () => this.ahead().filter((run) => run.sharesKeyWith(this.run));
    const ids = joined().map(({ id }) => id);
    const label = `Waiting for the run of ${this.run.about.names.join(', ')} that is under way (to end it: git gates check --cancel)`;
    if (ids.length > 0) await this.waitUntil(label, () => joined().length === 0);
    return ids;
  }

  /** Waits until fewer runs are under way than the machine has cores. */
  async takeCore(): Promise<void> {
    if (this.run.is('running')) return;
    const hasCore = () => this.order.job.isQuick || coresTaken(this.run, liveRuns(this.repo)) < availableParallelism();
    await this.waitUntil('Waiting for other runs to end, as every core has one', hasCore);
    this.run.mark('running');
  }

  async waitUntil(label: string, isReady: () => boolean | undefined): Promise<void> {
    const poll = async () => {
      this.awaitStart();
      this.hasWaited = true;
      while (!this.isCancelled && !isReady()) await sleep(POLL_MS);
    };
    if (!isReady()) await withProgress(label, poll, this.order.job.quiet);
    if (this.isCancelled || this.run.is('cancelled')) throw interruption('SIGINT');
  }
}

/** A run that only waits for another's result takes no core. */
function coresTaken(own: Run, runs: readonly Run[]): number {
  const isJoining = (run: Run) => runs.some((other) => other.place < run.place && other.sharesKeyWith(run));
  return runs.filter((run) => run.is('running') || (run.place < own.place && !isJoining(run))).length;
}

/** The whole life of a runner. */
export async function serve<Input>(work: (turn: Turn, job: Job<Input>) => Promise<unknown>): Promise<never> {
  // The caller may be gone at any moment.
  process.stderr.on('error', () => {});
  const line = readLine();
  // With no job it has compiled little, so its bytecode is not worth keeping.
  if (!line) return process.removeAllListeners('exit').exit();
  const order: Order<Input> = JSON.parse(line);
  adoptEnvironment(order.env);
  childOptions.windowsHide = true;
  sendProgressTo((id, label) => send({ type: 'progress', id, label }));
  try {
    const output = await withOwnFiles(order.repo, (repo) => withTurn(repo, order, (turn) => work(turn, order.job)));
    return exitWith({ type: 'done', output });
  } catch (error) {
    const { message, fix } = explainError(error);
    return exitWith({ type: 'error', text: message, fix });
  }
}

/** The answer comes after everything else that this process writes, so the caller need not wait for it to end. */
function exitWith(message: Message): never {
  process.on('exit', () => send(message));
  process.exit();
}

let unread = Buffer.alloc(0);

/** Undefined if the caller has closed its end. */
function readLine(): string | undefined {
  while (!unread.includes('\n')) {
    const buffer = Buffer.allocUnsafe(65_536);
    const length = tryOrUndefined(() => readSync(RUNNER_FDS.input, buffer));
    if (!length) return undefined;
    unread = Buffer.concat([unread, buffer.subarray(0, length)]);
  }
  const line = unread.subarray(0, unread.indexOf('\n'));
  unread = unread.subarray(line.length + 1);
  return line.toString();
}

const isStarted = once(() => readLine() !== undefined);

function send(message: Message): void {
  tryOrUndefined(() => writeSync(RUNNER_FDS.output, `${JSON.stringify(message)}\n`));
}

function adoptEnvironment(env: NodeJS.ProcessEnv): void {
  for (const name of Object.keys(process.env)) if (!Object.hasOwn(env, name)) delete process.env[name];
  Object.assign(process.env, env);
}

/** The caller's index and temporary objects go when the caller does. */
function withOwnFiles<Result>(repo: Repo, job: (repo: Repo) => Promise<Result>): Promise<Result> {
  return withPrivateIndex(repo, (indexed, folder) => job(keepObjects(indexed, join(folder, 'objects'))));
}

async function withTurn<Result>(repo: Repo, order: Order<unknown>, job: (turn: Turn) => Promise<Result>) {
  const { kind, names, keys, inCopy, subject } = order.job;
  const run = enqueue(repo, { kind, names, keys, inCopy, root: repo.root, tree: subject.tree });
  const turn = new Turn(repo, run, order);
  const ticker = setInterval(watcher(turn, order.job), TICK_MS);
  send({ type: 'queued', id: run.id });
  try {
    return await job(turn);
  } catch (error) {
    throw turn.isCancelled ? new GatesError('The run was cancelled, and nothing was recorded') : error;
  } finally {
    clearInterval(ticker);
    run.remove();
  }
}

/** Keeps the run's place alive, and ends the run when it is cancelled or nobody needs it. */
function watcher(turn: Turn, job: Job): () => void {
  const { repo, run } = turn;
  // A commit that leaves at once may move HEAD before the first tick. Any other run saves these git calls until then.
  let isOnATip = job.inCopy ? watchTips(repo, job) : undefined;
  let ticks = 0;
  const isNeeded = () => {
    if (!existsSync(repo.gitDir) || !existsSync(repo.root)) return false;
    isOnATip ??= watchTips(repo, job);
    if (!turn.isInBackground() || ticks++ % TICKS_BETWEEN_LOOKS_AT_TIPS !== 0) return true;
    const hasJoiner = liveRuns(repo).some((other) => other.place > run.place && other.sharesKeyWith(run));
    return hasJoiner || isOnATip();
  };
  return () => {
    const goesOn = run.beat() && !run.is('cancelled') && (tryOrUndefined(isNeeded) ?? true);
    if (goesOn || turn.isCancelled) return;
    turn.isCancelled = true;
    endSupervised();
  };
}
