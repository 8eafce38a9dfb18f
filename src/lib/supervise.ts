// Runs a check's command under bash, with a time limit, and ends every process that it started.
import { spawn } from 'node:child_process';
import { closeSync, openSync } from 'node:fs';
import type { Socket } from 'node:net';
import { constants } from 'node:os';
import { commandEnvironment } from './environment.ts';
import { GatesError, systemCode } from './error.ts';
import { packagePath } from './package.ts';
import { IS_WINDOWS, launchFor } from './platform.ts';

const TIMED_OUT = 124;

const GRACE_MS = 2000;
const INTERRUPTS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

export interface Job {
  command: string;
  folder: string;
  /** The variables to start from; by default those of this process. */
  env?: NodeJS.ProcessEnv;
  /** The file that output is added to. It never passes through this process. */
  log: string;
  timeoutSeconds: number;
  /** It may wait, or throw. */
  beforeStart?(): void;
}

export interface Ending {
  exit: number;
  ms: number;
  timedOut: boolean;
}

const stoppers = new Set<(cause: NodeJS.Signals) => void>();
let hasEnded = false;

/** Ends the commands that are running as Ctrl-C would, and refuses any more. */
export function endSupervised(): void {
  hasEnded = true;
  for (const stop of stoppers) stop('SIGINT');
}

const exitCodeFor = (signal: NodeJS.Signals): number => 128 + constants.signals[signal];

/** Runs a command in its own process group. When the promise settles, every process in that group has ended. */
export function supervise({ command, folder, env, log, timeoutSeconds, beforeStart }: Job): Promise<Ending> {
  beforeStart?.();
  if (hasEnded) return Promise.reject(interruption('SIGINT'));
  // On Windows this throws if git has no bash, which must not be recorded as a failure of the check.
  launchFor('bash', []);
  const started = Date.now();
  const output = openSync(log, 'a');
  const supervisor = packagePath(IS_WINDOWS ? 'dist/hooks/platform-supervisor.cjs' : 'bin/supervise.sh');
  const child = spawn(IS_WINDOWS ? process.execPath : 'bash', [supervisor, command], {
    cwd: folder,
    env: commandEnvironment(folder, env),
    stdio: ['ignore', output, output, 'pipe'],
    detached: true,
    windowsHide: true,
  });
  closeSync(output);
  // The watchdog dies with the group, so a line sent to it may find no reader.
  const watchdog = (child.stdio[3] as Socket).on('error', () => {}).resume();
  // Not `end()`: Codex's sandbox refuses to shut down a socket.
  watchdog.on('end', () => watchdog.destroy());
  const kill = () => watchdog.write('kill\n');

  let stoppedBy: NodeJS.Signals | 'timeout' | undefined;
  let timer = setTimeout(stop, timeoutSeconds * 1000, 'timeout');
  function stop(cause: NodeJS.Signals | 'timeout') {
    stoppedBy = cause;
    watchdog.write('stop\n');
    clearTimeout(timer);
    timer = setTimeout(kill, GRACE_MS);
  }
  for (const signal of INTERRUPTS) process.on(signal, stop);
  stoppers.add(stop);

  return new Promise<Ending>((resolve, reject) => {
    child.on('error', (error) => reject(systemCode(error) === 'ENOENT' ? missingBash() : error));
    child.on('exit', kill);
    child.on('close', (code, signal) => {
      if (stoppedBy && stoppedBy !== 'timeout') return reject(interruption(stoppedBy));
      const timedOut = stoppedBy === 'timeout';
      // A check that traps the signal can exit 0 after its time is up.
      const exit = timedOut ? TIMED_OUT : (code ?? exitCodeFor(signal ?? 'SIGKILL'));
      resolve({ exit, ms: Math.max(0, Date.now() - started), timedOut });
    });
  }).finally(() => {
    clearTimeout(timer);
    stoppers.delete(stop);
    for (const signal of INTERRUPTS) process.off(signal, stop);
  });
}

function missingBash(): GatesError {
  return new GatesError('Checks need bash, which is not on PATH', 'Install bash, then confirm it: git gates doctor');
}

export class Interrupted extends GatesError {}

/** Throwing lets every caller clean up, while the exit code still tells the shell which signal it was. */
export function interruption(signal: NodeJS.Signals): GatesError {
  process.once('exit', () => {
    process.exitCode = exitCodeFor(signal);
  });
  return new Interrupted('Interrupted: the check was ended and nothing was recorded');
}
