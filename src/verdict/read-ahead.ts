// Reads in two steps what the gates of a push would ask git for one by one.
import type { Range } from '../branch/range.ts';
import { isRecordPath } from '../config/paths.ts';
import { trailersQuery } from '../git/commit.ts';
import { diffQuery, diffTrees } from '../git/diff.ts';
import { preloadObjects } from '../git/objects.ts';
import type { Repo } from '../git/repo.ts';
import { prefetchGit } from '../git/run.ts';
import { isInstalled, isSourceOrProse } from '../lib/test-paths.ts';
import { EVIDENCE_KEY } from '../records/trailers.ts';
import { blobsOf } from '../test-guard/read/files.ts';
import { unpushedQuery } from './history.ts';

export function readAhead(repo: Repo, range: Range, tip: string, held: readonly string[]): void {
  const { base, tree } = range;
  prefetchGit(repo, [
    unpushedQuery(tip, [base, ...held]),
    diffQuery(base, tree),
    trailersQuery(['--max-count=1', tip], [EVIDENCE_KEY]),
  ]);
  const isRead = (path: string) => isRecordPath(path) || (isSourceOrProse(path) && !isInstalled(path));
  preloadObjects(repo, blobsOf(diffTrees(repo, base, tree).filter(({ path }) => isRead(path))));
}
