// Records each content that some files take for a while, so that a save is not lost when a task writes over it.
import { readFileSync, watch } from 'node:fs';
import { join, posix } from 'node:path';
import { tryOrUndefined } from '../lib/error.ts';

export interface Version {
  path: string;
  content: Buffer;
  /** When it was first seen. */
  at: number;
  /** Whether the file still had it when the watch ended. */
  isLast: boolean;
  /** Whether it is no longer in the file, and could be somebody's work. */
  isLost: boolean;
}

/** What lasts less than this is a step within one program's work. */
const BRIEF_MS = 15;

/** The result ends the watch, and gives the versions after the first, oldest first. */
export function watchVersions(root: string, paths: readonly string[]): () => Version[] {
  const read = (path: string) => tryOrUndefined(() => readFileSync(join(root, path)));
  const current = new Map(paths.map((path) => [path, { content: read(path) } as Partial<Version>]));
  const versions: Version[] = [];

  const look = (path: string) => {
    const previous = current.get(path);
    const content = previous && read(path);
    // A file is empty or gone for a moment while it is saved.
    if (!content?.length || previous?.content?.equals(content)) return;
    const version = { path, content, at: performance.now(), isLast: true, isLost: false };
    if (previous?.at) {
      previous.isLast = false;
      previous.isLost = version.at - previous.at > BRIEF_MS;
    }
    current.set(path, version);
    versions.push(version);
  };

  // Folders, because an editor may save by renaming a new file into place. A system has only so many watches.
  const folders = [...new Set(paths.map(posix.dirname))];
  const watchers = folders.map((folder) =>
    tryOrUndefined(() =>
      watch(join(root, folder), { persistent: false }, (_, name) => look(posix.join(folder, name ?? ''))).on(
        'error',
        () => {},
      ),
    ),
  );
  return () => {
    for (const watcher of watchers) watcher?.close();
    paths.forEach(look);
    return versions;
  };
}
