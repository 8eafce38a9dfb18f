// The queue of runs that all worktrees share: one folder in .git/gates/runs-1 for each run, named by its place in line.
// Nothing is locked, so nothing needs repair after a crash: a run whose process has gone is removed by whoever looks next.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { uptime } from 'node:os';
import { join } from 'node:path';
import { type Repo, statePath } from '../../git/repo.ts';
import { makeStateFolder } from '../../git/scratch.ts';
import { tryOrUndefined } from '../../lib/error.ts';
import { tryLstat } from '../../lib/files.ts';
import { isAbandoned, processTag } from '../../lib/process.ts';

const FOLDER = 'runs-1';
const DESCRIPTION = 'run.json';
/** A run in another container or sandbox is known to live only by its heartbeat. */
const UNSEEN_SILENCE_MS = 15_000;
/** After this, a live process with the run's id is stuck, or is another program. */
const MAX_SILENCE_MS = 15 * 60_000;

export interface RunDescription {
  /** `hooks/runner.entry.ts` loads the code for each kind. */
  kind: 'checks' | 'branch';
  /** The checks that it is about. */
  names: string[];
  /** Runs that have a key in common never overlap. */
  keys: string[];
  /** The worktree that asked for it. */
  root: string;
  tree: string;
  /** Whether it is certain not to use that worktree's files. */
  inCopy: boolean;
}

/** `running`: it has had its turn. `background`: its caller has gone. */
type Mark = 'running' | 'background' | 'cancelled';

export class Run {
  readonly place: number;

  constructor(
    private readonly folder: string,
    /** `PLACE-TIME-OWNER`, which no other run ever has. */
    readonly id: string,
    readonly about: RunDescription,
  ) {
    this.place = placeOf(id);
  }

  get started(): number {
    return Number(this.id.split('-')[1]);
  }

  is(mark: Mark): boolean {
    return existsSync(join(this.folder, this.id, mark));
  }

  /** A run that has just ended needs no mark. */
  mark(mark: Mark): void {
    tryOrUndefined(() => writeFileSync(join(this.folder, this.id, mark), ''));
  }

  /** False if the run has been removed, as with its repository. */
  beat(): boolean {
    const now = new Date();
    tryOrUndefined(() => utimesSync(join(this.folder, this.id), now, now));
    return existsSync(join(this.folder, this.id, DESCRIPTION));
  }

  sharesKeyWith(other: Run): boolean {
    return this.about.keys.some((key) => other.about.keys.includes(key));
  }

  remove(): void {
    removeFolder(join(this.folder, this.id));
  }
}

const placeOf = (id: string): number => Number.parseInt(id, 10) || 0;

const removeFolder = (path: string) => tryOrUndefined(() => rmSync(path, { recursive: true, force: true }));

/**
 * Puts this process at the end of the line. A place counts only if, once it is visible, nobody has the same or a later
 * one. So each run sees all that are ahead of it, also when several arrive at once.
 */
export function enqueue(repo: Repo, about: RunDescription): Run {
  const folder = makeStateFolder(repo, FOLDER);
  for (;;) {
    const place = Math.max(0, ...readdirSync(folder).map(placeOf)) + 1;
    const run = new Run(folder, `${place}-${Date.now()}-${processTag()}`, about);
    mkdirSync(join(folder, run.id));
    writeFileSync(join(folder, run.id, DESCRIPTION), JSON.stringify(about));
    const isLast = readdirSync(folder).every((id) => id === run.id || placeOf(id) < place);
    if (isLast) return run;
    run.remove();
  }
}

/** The runs that are under way or waiting, in order. */
export function liveRuns(repo: Repo): Run[] {
  const folder = statePath(repo, FOLDER);
  const runs: Run[] = [];
  for (const id of tryOrUndefined(() => readdirSync(folder)) ?? []) {
    if (hasDied(join(folder, id), id)) {
      removeFolder(join(folder, id));
      continue;
    }
    // One that cannot be read yet is still arriving, and will take a later place.
    const about = tryOrUndefined(() => JSON.parse(readFileSync(join(folder, id, DESCRIPTION), 'utf8')));
    if (about) runs.push(new Run(folder, id, about));
  }
  return runs.sort((a, b) => a.place - b.place);
}

function hasDied(path: string, id: string): boolean {
  const silence = Date.now() - (tryLstat(path)?.mtimeMs ?? 0);
  // A sandbox may not tell when the machine started.
  const isFromBeforeBoot = silence > (tryOrUndefined(uptime) ?? Number.POSITIVE_INFINITY) * 1000;
  return isFromBeforeBoot || silence > MAX_SILENCE_MS || isAbandoned(path, id.split('-')[2], UNSEEN_SILENCE_MS);
}
