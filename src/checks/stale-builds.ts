// Finds build output in the working tree that is older than its sources. Tests that load it would be about other code.
import { lstatSync } from 'node:fs';
import { join, posix } from 'node:path';
import { isRecordPath } from '../config/paths.ts';
import type { Repo } from '../git/repo.ts';
import { type Differences, listIgnored } from '../git/worktree.ts';
import { isTestContent } from '../lib/test-paths.ts';
import { entriesOf, isBuild } from './isolation/installs.ts';
import { looksLikeNote } from './stray-files.ts';

/** Whether a command, or a check's name, says that it builds something. */
export const isBuildCommand = (text: string): boolean =>
  /(^|[\s:_-])(build|compile|bundle|generate|codegen)([\s:_-]|$)/i.test(text);

/** The ignored build folders that are older than a source file in the folder above them. */
export function findStaleBuilds(repo: Repo, { findTracked }: Differences): string[] {
  const builds = listIgnored(repo).filter(isBuild);
  const tracked = builds.length > 0 ? findTracked('') : [];
  const sources = tracked.filter((path) => !isRecordPath(path) && !looksLikeNote(path) && !isTestContent(path));
  const timeOf = (path: string) => lastWrite(join(repo.root, path));
  return builds.filter((build) => {
    const [folder, built] = [posix.dirname(build), timeOf(build)];
    return sources.some((path) => (folder === '.' || path.startsWith(`${folder}/`)) && timeOf(path) > built);
  });
}

/** The newest modification time of any file at or below the path. */
export function lastWrite(path: string): number {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return stats?.mtimeMs ?? 0;
  return entriesOf(path).reduce((newest, { name }) => Math.max(newest, lastWrite(join(path, name))), 0);
}
