// Tells whether the process that owns a temporary file is still running.

import type { ChildProcess } from 'node:child_process';
import { createHash } from 'node:crypto';
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { lstatSync, readFileSync, readlinkSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { parse } from 'node:path';
import { systemCode, tryOrUndefined } from './error.ts';

/** How long a file is left alone when its owner runs on another machine or in another container. */
const UNSEEN_OWNER_MS = 2 * 24 * 3600_000;

/** Only for a process id from this PID namespace. For a file that others may share, use `isAbandoned`. */
export function isRunning(pid: number): boolean {
  if (pid === process.pid) return true;
  try {
    process.kill(pid, 0);
    // In a container nothing may ever reap a process that was killed with its parent.
    return process.platform !== 'linux' || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'latin1'));
  } catch (error) {
    return systemCode(error) === 'EPERM';
  }
}

let namespace: string | undefined;

function pidNamespace(): string {
  namespace ??= createHash('sha256')
    .update(`${hostname()} ${tryOrUndefined(() => readlinkSync('/proc/self/ns/pid'))}`)
    .digest('hex')
    .slice(0, 8);
  return namespace;
}

/** Names this process in a file name: `PID.NAMESPACE`. A process id alone means nothing in another container. */
export const processTag = (): string => `${process.pid}.${pidNamespace()}`;

/** Whether the owner of `path`, given by its `processTag`, has ended. Where that cannot be seen, age decides. */
export function isAbandoned(path: string, tag = '', unseenOwnerMs = UNSEEN_OWNER_MS): boolean {
  const [pid, ownerNamespace] = tag.split('.');
  if (ownerNamespace === pidNamespace()) return !isRunning(Number(pid));
  return Date.now() - (lstatSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0) > unseenOwnerMs;
}

/** Keeps the ids of this process's running children in a file, until the result is called. */
export function trackChildren(file: string): () => void {
  const children = new Set<ChildProcess>();
  const save = () => tryOrUndefined(() => writeFileSync(file, [...children].map(({ pid }) => pid).join(' ')));
  const onChild = (message: unknown) => {
    const child = (message as { process: ChildProcess }).process;
    child.on('spawn', () => children.add(child) && save()).on('exit', () => children.delete(child) && save());
  };
  subscribe('child_process', onChild);
  return () => unsubscribe('child_process', onChild);
}

/** Until the result is called, a library that starts this program reads its stderr only if it fails. */
export function dropWarningsOf(program: string): () => void {
  const onChild = (message: unknown) => {
    const child = (message as { process: ChildProcess }).process;
    child.on('spawn', () => parse(child.spawnfile).name === program && holdStderr(child));
  };
  subscribe('child_process', onChild);
  return () => unsubscribe('child_process', onChild);
}

function holdStderr(child: ChildProcess): void {
  const { stderr } = child;
  if (!stderr) return;
  const push = stderr.push.bind(stderr);
  const status = new Promise((resolve) => child.on('exit', resolve));
  const held: Buffer[] = [];
  const release = async () => {
    if ((await status) !== 0) push(Buffer.concat(held));
    push(null);
    // A stream notices its end only when it is read.
    stderr.read(0);
  };
  stderr.push = (chunk: Buffer | null) => {
    if (chunk) held.push(Buffer.from(chunk));
    else release();
    return true;
  };
}
