import { resolve } from 'node:path';

export interface FileChange {
  /** Absolute. */
  file: string;
  deletes: boolean;
}

/** The files that one of Codex's patches changes. A move deletes the file named on the line before it. */
export function filesPatched(patch: string, cwd: string): FileChange[] {
  const changes: FileChange[] = [];
  for (const [, verb, path = ''] of patch.matchAll(
    /^[ \t]*\*\*\* (Add File|Update File|Delete File|Move to): (.+)/gm,
  )) {
    const previous = changes.at(-1);
    if (verb === 'Move to' && previous) previous.deletes = true;
    changes.push({ file: resolve(cwd, path.trim()), deletes: verb === 'Delete File' });
  }
  return changes;
}
