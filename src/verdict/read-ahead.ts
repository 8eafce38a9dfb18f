// Reads in two steps what the gates of a push would ask git for one by one.
import type { Range } from '../branch/range.ts';
import { branchRecordsQuery } from '../branch/removed-refusals.ts';
import { isRecordPath } from '../config/paths.ts';
import { trailersQuery } from '../git/commit.ts';
import { diffQuery, diffTrees } from '../git/diff.ts';
import { askFor, preloadObjects, READ_OBJECTS } from '../git/objects.ts';
import type { Repo } from '../git/repo.ts';
import { gitInBackground, prefetchGit } from '../git/run.ts';
import { hasSourceEnding, isInstalled, testRoleOf } from '../lib/test-paths.ts';
import { EVIDENCE_KEY } from '../records/trailers.ts';
import { blobsOf } from '../test-guard/read/files.ts';
import { unpushedQuery } from './history.ts';

export async function readAhead(repo: Repo, range: Range, tip: string, held: readonly string[]): Promise<void> {
  const { base, tree } = range;
  prefetchGit(repo, [
    unpushedQuery(tip, [base, ...held]),
    diffQuery(base, tree),
    branchRecordsQuery(range, tip),
    trailersQuery(['--max-count=1', tip], [EVIDENCE_KEY]),
  ]);
  const isRead = (path: string) => isRecordPath(path) || (hasSourceEnding(path) && !isInstalled(path));
  const changes = diffTrees(repo, base, tree).filter(({ path }) => isRead(path));
  const blobs = blobsOf(changes);
  if (blobs.length === 0) return;
  const output = gitInBackground(repo, READ_OBJECTS, { input: askFor(blobs) });
  // The first paths compile the patterns, which takes about as long as git does.
  for (const { path } of changes) testRoleOf(path);
  preloadObjects(repo, blobs, await output);
}
