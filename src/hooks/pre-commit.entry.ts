import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { requireWorkingConfig } from '../config/read.ts';
import { openRepo } from '../git/repo.ts';
import { runEntry } from '../report/exit.ts';
import { runCommitChecks } from './commit-checks.ts';
import { runStagedTasks } from './staged-tasks.ts';

runEntry(async () => {
  const repo = openRepo();
  const config = requireWorkingConfig(repo);
  // In a merge the other side's files look newly staged. The push covers them.
  const isMerge = existsSync(join(repo.gitDir, 'MERGE_HEAD'));
  if (!isMerge && !(await runStagedTasks(repo, config.staged))) return 1;
  return runCommitChecks(repo, config);
});
