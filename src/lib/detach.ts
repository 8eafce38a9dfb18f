// Starts a runner: a Node process that outlives this one, however this one is killed.
import { spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import { packagePath } from './package.ts';
import { IS_WINDOWS } from './platform.ts';

/** The descriptor on which a detached program reads from its starter and writes to it. */
export const CHANNEL_FD = 3;

/** On Windows a detached program has no console, so each program that it starts would open a window of its own. */
export const childOptions = { windowsHide: false };

export interface Detached {
  channel: Socket;
  stderr: Socket;
}

/**
 * The program gets a session of its own, so a signal to our process group misses it. A shell starts it and exits,
 * because agents end a command by killing each of its descendants. If it cannot start, its channel just closes.
 */
export function startRunner(kind: string): Detached {
  const args = [packagePath('dist/hooks/runner.cjs'), kind];
  const throughShell = ['-c', '"$@" &', 'sh', process.execPath, ...args];
  const child = spawn(IS_WINDOWS ? process.execPath : '/bin/sh', IS_WINDOWS ? args : throughShell, {
    stdio: ['ignore', 'ignore', 'pipe', 'pipe'],
    detached: true,
    windowsHide: true,
  });
  child.on('error', () => {}).unref();
  const channel = child.stdio[CHANNEL_FD] as Socket;
  const stderr = child.stderr as Socket;
  for (const socket of [channel, stderr]) {
    // Not `end()`: Codex's sandbox refuses to shut down a socket.
    socket.on('end', () => socket.destroy());
    socket.on('error', () => {}).unref();
  }
  return { channel, stderr };
}
