// Finds the refusals that a branch once had, and no longer has. Deleting a person's no does not lift it.
import { APPROVALS_FOLDER, isRecordPath } from '../config/paths.ts';
import { readObjects } from '../git/objects.ts';
import type { Repo } from '../git/repo.ts';
import { cachedGit, type GitQuery } from '../git/run.ts';
import type { RecordFile } from '../records/kinds.ts';
import { isRefusal, parseApprovalRecord } from '../records/record.ts';
import type { Range } from './range.ts';
import { searchHistory } from './spent.ts';

export function branchRecordsQuery({ base, target }: Range, tip: string): GitQuery {
  return {
    args: ['rev-list', '--objects', '--full-history', tip, `^${target?.commit ?? base}`, '--', APPROVALS_FOLDER],
  };
}

/** `present` are the records that the branch still adds. */
export function removedRefusals(repo: Repo, range: Range, present: readonly RecordFile[]): RecordFile[] {
  const { tip, base, target } = range;
  if (!tip || tip === base) return [];
  const listed = cachedGit(repo, [tip, target?.commit ?? base], branchRecordsQuery(range, tip)).toString();
  const presentPaths = new Set(present.map(({ path }) => path));
  const rows = listed.split('\n').map((row) => row.split(' '));
  const removed = rows.filter(([, path = '']) => isRecordPath(path) && !presentPaths.has(path));
  const objects = readObjects(
    repo,
    removed.map(([id = '']) => id),
  );
  const files = removed.map(([, path = ''], index) => ({ path, content: objects[index]?.content ?? Buffer.alloc(0) }));
  const refusals = files.filter(isPersonsRefusal);
  const { landed } = searchHistory(repo, target ? [target.commit] : [], refusals);
  return refusals.filter(({ path }) => !landed.has(path));
}

function isPersonsRefusal({ path, content }: RecordFile): boolean {
  const { record } = parseApprovalRecord(path, content);
  return record !== undefined && isRefusal(record) && record.how !== 'agent';
}
