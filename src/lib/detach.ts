// Starts a runner: a Node process that outlives this one, however this one is killed.
import { spawn } from 'node:child_process';
import { closeSync, fstatSync, writeFileSync } from 'node:fs';
import { Socket } from 'node:net';
import { tryOrUndefined } from './error.ts';
import { packagePath } from './package.ts';
import { IS_WINDOWS } from './platform.ts';

/** The descriptors on which a runner reads from its caller and writes to it. */
export const RUNNER_FDS = { input: 3, output: 4 };
/** Where bin/dispatch.sh leaves the other ends. */
const CALLER_FDS = { input: 7, output: 8, stderr: 9 };

/** On Windows a detached program has no console, so each program that it starts would open a window of its own. */
export const childOptions = { windowsHide: false };

/** A runner, as its caller sees it. */
export interface Detached {
  /** A line for a runner that has died is dropped. */
  send(line: string): void;
  /** Tells it that no more lines will come. */
  close(): void;
  /** Call it once. Neither stream keeps this process alive. */
  listen(): { output: Socket; stderr: Socket };
}

/**
 * The program gets a session of its own, so a signal to our process group misses it. A shell starts it and exits,
 * because agents end a command by killing each of its descendants. If it cannot start, its output just closes.
 */
export function startRunner(kind: string): Detached {
  const args = [packagePath('dist/hooks/runner.cjs'), kind];
  const throughShell = ['-c', '"$@" &', 'sh', process.execPath, ...args];
  const child = spawn(IS_WINDOWS ? process.execPath : '/bin/sh', IS_WINDOWS ? args : throughShell, {
    stdio: ['ignore', 'ignore', 'pipe', 'pipe', 'pipe'],
    detached: true,
    windowsHide: true,
  });
  child.on('error', () => {}).unref();
  const streamOf = (fd: number) => quietly(child.stdio[fd] as Socket);
  const input = streamOf(RUNNER_FDS.input);
  const streams = { output: streamOf(RUNNER_FDS.output), stderr: streamOf(2) };
  return { send: (line) => input.write(`${line}\n`), close: () => input.destroy(), listen: () => streams };
}

/** The runner of checks that bin/dispatch.sh says it has started, if its pipes have reached this process. */
export function inheritedRunner(): Detached | undefined {
  if (IS_WINDOWS || !tryOrUndefined(() => fstatSync(CALLER_FDS.input).isFIFO())) return undefined;
  const reading = (fd: number) => quietly(new Socket({ fd, readable: true, writable: false }));
  return {
    send: (line) => tryOrUndefined(() => writeFileSync(CALLER_FDS.input, `${line}\n`)),
    close: () => closeSync(CALLER_FDS.input),
    listen: () => ({ output: reading(CALLER_FDS.output), stderr: reading(CALLER_FDS.stderr) }),
  };
}

function quietly(socket: Socket): Socket {
  // Not `end()`: Codex's sandbox refuses to shut down a socket.
  socket.on('end', () => socket.destroy());
  return socket.on('error', () => {}).unref();
}
