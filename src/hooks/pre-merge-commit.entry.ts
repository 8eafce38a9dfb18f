import { requireWorkingConfig } from '../config/read.ts';
import { openRepo } from '../git/repo.ts';
import { runEntry } from '../report/exit.ts';
import { runCommitChecks } from './commit-checks.ts';

runEntry(() => {
  const repo = openRepo();
  return runCommitChecks(repo, requireWorkingConfig(repo));
});
