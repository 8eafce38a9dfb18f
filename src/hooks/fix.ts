// `git gates check --fix`: runs the staged tasks on working files, outside a commit.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { rangeOf } from '../checks/base.ts';
import { isRecordPath } from '../config/paths.ts';
import type { Config } from '../config/schema.ts';
import type { Finding } from '../findings/finding.ts';
import { diffTrees } from '../git/diff.ts';
import { emptyTree } from '../git/objects.ts';
import { type Repo, resolveCommit } from '../git/repo.ts';
import { withWorkingTree } from '../git/snapshot.ts';
import { tryOrUndefined } from '../lib/error.ts';
import { sha256 } from '../lib/hash.ts';
import { listSome, printable } from '../lib/text.ts';
import { marks, printError } from '../output/terminal.ts';
import { restoreAbandonedRun } from './backup.ts';
import { runTasksOnFiles } from './staged-tasks.ts';
import { isTaskInput } from './task-session.ts';

/** Fixes the files that the branch or the working tree changes, or all files. Stages nothing. */
export async function fixFiles(
  repo: Repo,
  tasks: Config['staged'],
  { all, quiet }: { all?: boolean; quiet?: boolean },
): Promise<Finding[]> {
  restoreAbandonedRun(repo);
  const head = all ? undefined : resolveCommit(repo, 'HEAD');
  const bases = head ? [head, rangeOf(repo, head)?.base ?? head] : [emptyTree(repo)];
  const changes = await withWorkingTree(repo, (repoWithObjects, tree) =>
    bases.flatMap((base) => diffTrees(repoWithObjects, base, tree)),
  );
  // Records are hashed and signed, so a formatter must leave them alone.
  const inputs = changes.filter((change) => isTaskInput(change) && !isRecordPath(change.path));
  const paths = [...new Set(inputs.map(({ path }) => path))].sort();
  const digestOf = (path: string) => tryOrUndefined(() => sha256(readFileSync(join(repo.root, path))));
  const before = paths.map(digestOf);
  const outcome = await runTasksOnFiles(repo, tasks, paths, quiet);
  const rewritten = paths.filter((path, index) => digestOf(path) !== before[index]);
  if (rewritten.length > 0) printError(`${marks.note} Rewritten, and not staged: ${printable(listSome(rewritten))}`);
  if (outcome === 'none') printError(`${marks.note} No staged task applies to ${all ? 'any' : 'a changed'} file`);
  if (outcome !== 'failed') return [];
  const fix = `Fix what it reports, then run: git gates check --fix${all ? ' --all' : ''}`;
  return [{ code: 'evidence/failed', severity: 'block', message: 'a staged task failed', fix }];
}
