import { basename, join } from 'node:path';
import type { Config } from '../../config/schema.ts';
import { checkOut } from '../../git/checkout.ts';
import type { Repo } from '../../git/repo.ts';
import type { Place } from '../../git/run.ts';
import type { Doubt, Lacked } from '../result.ts';
import { bringKept, findKept } from './kept.ts';
import { withSlot } from './pool.ts';
import { doubtCopy } from './trust.ts';

interface Content extends Pick<Config, 'isolate'> {
  tree: string;
  commit?: string;
}

/**
 * Lends a checkout of the tree outside the repository, with `isolate.copy` in it, or says why none
 * could be trusted. `extra` is what the working tree has beyond that tree.
 */
export async function withCopy<Result>(
  repo: Repo,
  { tree, commit, isolate }: Content,
  extra: Lacked,
  job: (copy: Place, lacked: Lacked) => Promise<Result>,
): Promise<Result | Doubt> {
  const kept = findKept(repo, isolate.copy, [...extra.ignored, ...extra.untracked]);
  const keep = kept.map(({ path }) => path);
  const isLacked = (path: string) => !keep.some((folder) => path === folder || path.startsWith(`${folder}/`));
  const lacked = { ...extra, untracked: extra.untracked.filter(isLacked), ignored: extra.ignored.filter(isLacked) };
  const doubt = isolate.setup ? undefined : doubtCopy(repo, tree, keep, lacked);
  if (doubt) return doubt;

  return withSlot(repo.root, (slot) => {
    // Some tools name the project after its folder.
    const folder = join(slot, 'files', basename(repo.root));
    const copy = checkOut(repo, folder, { tree, commit, keep });
    bringKept(repo, tree, kept, folder, join(slot, 'kept.json'));
    return job(copy, lacked);
  });
}
