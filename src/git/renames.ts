// Asks git which files are others, renamed and edited, where no commit connects them.
import { withTempFolder } from '../lib/files.ts';
import { readObjects } from './objects.ts';
import type { Repo } from './repo.ts';
import { git, gitFields } from './run.ts';
import { borrowObjects, objectFolder } from './snapshot.ts';

/** For each of the `added` blobs that git takes for a rename of one of the `originals`, that original. All are ids. */
export function findOriginals(repo: Repo, originals: readonly string[], added: readonly string[]): Map<string, string> {
  // Git may have pruned a blob that no commit holds.
  const kept = readObjects(repo, originals).flatMap((object) => object?.id ?? []);
  if (kept.length === 0 || added.length === 0) return new Map();
  // The git directory may be read-only.
  return withTempFolder('objects', (folder) => {
    borrowObjects(folder, objectFolder(repo));
    const place = { ...repo, env: { ...repo.env, GIT_OBJECT_DIRECTORY: folder } };
    const treeOf = (ids: readonly string[]) =>
      git(place, ['mktree'], { input: [...new Set(ids)].map((id) => `100644 blob ${id}\t${id}\n`).join('') });
    const flags = ['-z', '--name-status', '--find-copies', '--diff-filter=RC', '-l0'];
    const fields = gitFields(place, ['diff-tree', ...flags, treeOf(kept), treeOf(added)]);
    const found = new Map<string, string>();
    for (let index = 0; index < fields.length; index += 3)
      found.set(fields[index + 2] as string, fields[index + 1] as string);
    return found;
  });
}
