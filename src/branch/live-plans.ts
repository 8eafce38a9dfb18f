// The approvals that a commit names in its Gate-Plan trailers.
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { APPROVALS_FOLDER, isRecordPath } from '../config/paths.ts';
import { readObjects } from '../git/objects.ts';
import { type Repo, statePath } from '../git/repo.ts';
import { tryOrUndefined } from '../lib/error.ts';
import { parseRecords, type RecordFile } from '../records/kinds.ts';
import { isApproval, type PlanRecord, unreplaced } from '../records/record.ts';
import { searchHistory } from './spent.ts';
import { targetCommits } from './targets.ts';

/**
 * The approvals that have never landed on a target. Every commit asks, so this usually takes one git call, and never
 * the network. The push works out what really counts.
 */
export function livePlans(repo: Repo, globs: readonly string[]): PlanRecord[] {
  const folder = join(repo.root, APPROVALS_FOLDER);
  const names = existsSync(folder) ? readdirSync(folder).filter((name) => isRecordPath(APPROVALS_FOLDER + name)) : [];
  const targets = names.length > 0 ? targetCommits(repo, globs) : undefined;
  if (!targets) return [];
  const files = cachedUnspentNames(repo, targets, names).map((name) => approvalFile(repo, name));
  return unreplaced(parseRecords(files).approval).filter(isApproval);
}

export const livePlanIds = (repo: Repo, globs: readonly string[]): string[] =>
  livePlans(repo, globs).map(({ id }) => id);

// On macOS the folder may list in NFD a name that git has in NFC.
const approvalFile = (repo: Repo, name: string): RecordFile => ({
  path: APPROVALS_FOLDER + name.normalize('NFC'),
  content: readFileSync(join(repo.root, APPROVALS_FOLDER, name)),
});

/** The files that no target has held. That changes only with the targets or the files, so the last answer is kept. */
function cachedUnspentNames(repo: Repo, targets: readonly string[], names: readonly string[]): string[] {
  const cache = statePath(repo, 'unspent-approvals-1.json');
  const key = JSON.stringify([targets, names]);
  const last = tryOrUndefined(() => JSON.parse(readFileSync(cache, 'utf8')));
  if (last?.key === key && Array.isArray(last.unspent)) return names.filter((name) => last.unspent.includes(name));

  const onTargets = recordNamesIn(repo, targets);
  const absent = names.filter((name) => !onTargets.has(name.normalize('NFC')));
  const files = absent.map((name) => approvalFile(repo, name));
  const { landed, isIncomplete } = searchHistory(repo, targets, files);
  const unspent = absent.filter((name) => !landed.has(APPROVALS_FOLDER + name.normalize('NFC')));
  // A shallow clone may be deepened, and then has another answer.
  if (!isIncomplete) tryOrUndefined(() => writeFileSync(cache, JSON.stringify({ key, unspent })));
  return unspent;
}

function recordNamesIn(repo: Repo, commits: readonly string[]): Set<string> {
  const trees = readObjects(
    repo,
    commits.map((commit) => `${commit}:${APPROVALS_FOLDER}`),
  );
  return new Set(
    trees.flatMap(
      (tree) =>
        tree?.content
          .toString()
          .normalize('NFC')
          .match(/(?<= )[^ \0]+\.json(?=\0)/g) ?? [],
    ),
  );
}
