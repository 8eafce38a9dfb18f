// The installer works out its changes as data, then shows them or applies them all or not at all.
import { existsSync, readdirSync, readFileSync, rmdirSync, rmSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Repo } from '../git/repo.ts';
import { GatesError } from '../lib/error.ts';
import { writeAtomic } from '../lib/files.ts';

/** One file that the installer writes or removes. An edit that would change nothing is dropped before it is shown. */
export interface FileEdit {
  /** From the root of the repository. */
  path: string;
  /** The whole new content; null removes the file. */
  content: string | Buffer | null;
  executable?: boolean;
  /** Whether the new content keeps nothing of the user's edits to the old. */
  replacesAll?: boolean;
  /** A few words for the summary. */
  why: string;
}

/** Reads the working tree and says what to change. Two steps may change the same file. */
export type Step = () => FileEdit[];

export interface PendingEdit extends FileEdit {
  before: Buffer | null;
}

/** The edits of a step that would change something. */
export function pendingEdits(repo: Repo, step: Step): PendingEdit[] {
  return step()
    .map((edit) => ({ ...edit, before: readBytes(repo, edit.path) }))
    .filter(({ content, before }) => !sameContent(content, before));
}

/**
 * Applies each step to what the one before it left, then runs `finish`, which may change the files in `alsoRestore`.
 * If anything fails, all of these files are restored.
 */
export function applySteps(repo: Repo, steps: readonly Step[], finish?: () => void, alsoRestore: string[] = []): void {
  const originals: FileEdit[] = alsoRestore.map((path) => ({ path, content: readBytes(repo, path), why: 'as it was' }));
  try {
    for (const step of steps) {
      for (const edit of pendingEdits(repo, step)) {
        if (!originals.some(({ path }) => path === edit.path)) originals.unshift({ ...edit, content: edit.before });
        write(repo, edit);
      }
    }
    finish?.();
  } catch (error) {
    // Removals first: on a full disk they make room for the rest.
    originals.sort((one, other) => Number(other.content === null) - Number(one.content === null));
    for (const original of pendingEdits(repo, () => originals)) write(repo, original);
    throw error;
  }
}

export const hasChanged = (repo: Repo, { path, before }: PendingEdit): boolean =>
  !sameContent(readBytes(repo, path), before);

export function removeIfEmpty(repo: Repo, folder: string): void {
  const absolute = join(repo.root, folder);
  if (folder === '.' || !existsSync(absolute) || readdirSync(absolute).length > 0) return;
  rmdirSync(absolute);
  removeIfEmpty(repo, dirname(folder));
}

function write(repo: Repo, { path, content, executable }: FileEdit): void {
  const file = join(repo.root, path);
  if (content === null) {
    rmSync(file, { force: true });
    removeIfEmpty(repo, dirname(path));
  } else {
    writeAtomic(file, content, executable && !existsSync(file) ? 0o755 : undefined);
  }
}

function readBytes(repo: Repo, path: string): Buffer | null {
  const file = join(repo.root, path);
  const stats = statSync(file, { throwIfNoEntry: false });
  if (stats?.isDirectory())
    throw new GatesError(`${path} is a folder, not a file`, 'Move it away, then run this again.');
  return stats ? readFileSync(file) : null;
}

/** A CRLF checkout is no reason to write a text file again. */
function sameContent(content: FileEdit['content'], before: Buffer | null): boolean {
  if (content === null || before === null) return content === before;
  if (typeof content !== 'string') return before.equals(content);
  return content === before.toString() || content === before.toString().replaceAll('\r\n', '\n');
}
