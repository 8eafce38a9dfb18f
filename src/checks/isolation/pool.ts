// The folders in TMPDIR that hold copies. Each run has one to itself, and a few are kept for the next run.

import { lstatSync, mkdirSync, mkdtempSync, readdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { GatesError, tryOrUndefined } from '../../lib/error.ts';
import { writableTempRoot } from '../../lib/files.ts';
import { sha256 } from '../../lib/hash.ts';
import { IS_WINDOWS, isWithin, realPath } from '../../lib/platform.ts';
import { isAbandoned, processTag } from '../../lib/process.ts';
import { removeAll } from './mirror.ts';

const KEPT_SLOTS = 4;
/** Less than the three days after which macOS removes single files from its temporary folder. */
const LIFETIME_MS = 2 * 24 * 3600_000;

// A slot holds one token file: `idle`, or `busy-…` with its owner. Renaming it is atomic, so only one process can win it.
const IDLE = 'idle';
const busyToken = () => `busy-${processTag()}`;

/** Runs a job in a folder that no other process is using: the one that this worktree had last, if it is free. */
export async function withSlot<Result>(root: string, job: (slot: string) => Promise<Result>): Promise<Result> {
  const pool = openPool(root);
  const prefix = `${sha256(root).slice(0, 10)}-`;
  prune(pool);
  const slot = slotsOf(pool, prefix).find((folder) => claim(folder, IDLE)) ?? newSlot(join(pool, prefix));
  try {
    const result = await job(slot);
    tryOrUndefined(() => renameSync(join(slot, busyToken()), join(slot, IDLE)));
    return result;
  } catch (error) {
    discard(slot);
    throw error;
  } finally {
    prune(pool);
  }
}

function openPool(root: string): string {
  const user = process.getuid?.();
  const pool = join(realPath(writableTempRoot()), `install-gates-1-${user ?? 'copies'}`);
  const fix = `Set ${IS_WINDOWS ? 'TEMP' : 'TMPDIR'} to a folder of your own outside the repository, then run: git gates stamp`;
  if (isWithin(root, pool)) throw new GatesError(`A copy in ${pool} would load the working tree's modules`, fix);
  mkdirSync(pool, { recursive: true, mode: 0o700 });
  if (user !== undefined && lstatSync(pool).uid !== user) throw new GatesError(`${pool} belongs to another user`, fix);
  return pool;
}

/** Most recently used first. */
function slotsOf(pool: string, prefix = ''): string[] {
  return readdirSync(pool)
    .filter((name) => name.startsWith(prefix))
    .map((name) => join(pool, name))
    .map((slot) => ({ slot, used: changeTime(slot) }))
    .sort((a, b) => b.used - a.used)
    .map(({ slot }) => slot);
}

function newSlot(prefix: string): string {
  const slot = mkdtempSync(prefix);
  writeFileSync(join(slot, busyToken()), '');
  return slot;
}

function claim(slot: string, token: string): boolean {
  try {
    renameSync(join(slot, token), join(slot, busyToken()));
    return true;
  } catch {
    return false;
  }
}

/** Removes the slots of killed runs, which may be half made, and idle ones that are old or too many. */
function prune(pool: string): void {
  let idle = 0;
  for (const slot of slotsOf(pool)) {
    const token = tokenOf(slot);
    // A token is never written again, so its time is the slot's age.
    const isOld = Date.now() - changeTime(join(slot, token ?? '')) > LIFETIME_MS;
    if (token === undefined) {
      if (isOld) discard(slot);
      continue;
    }
    const isSurplus = token === IDLE ? isOld || ++idle > KEPT_SLOTS : isAbandoned(slot, token.split('-').at(-1));
    if (isSurplus && claim(slot, token)) discard(slot);
  }
}

function tokenOf(slot: string): string | undefined {
  return tryOrUndefined(() => readdirSync(slot))?.find((name) => name === IDLE || name.startsWith('busy-'));
}

const changeTime = (path: string): number => lstatSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();

/** The token goes last, so that a removal that is cut short is taken up again. */
function discard(slot: string): void {
  try {
    for (const path of [join(slot, 'files'), slot]) removeAll(path);
  } catch {
    // A check left something that cannot be removed. The slot stays claimed, so it is never used again.
  }
}
