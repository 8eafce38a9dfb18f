// The hooks before a commit: staged tasks, then the ADR lint, then the checks.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { lintStagedAdrs } from '../adr/gate.ts';
import { targetCommits } from '../branch/targets.ts';
import { keepSpareRunner } from '../checks/runs/caller.ts';
import { requireWorkingConfig } from '../config/read.ts';
import type { Config } from '../config/schema.ts';
import { blocks } from '../findings/finding.ts';
import { announceCommit } from '../git/committing.ts';
import type { Repo } from '../git/repo.ts';
import type { Detached } from '../lib/detach.ts';
import { runEntry } from '../output/exit.ts';
import { formatFindings } from '../output/findings.ts';
import { marks, printError } from '../output/terminal.ts';
import { restoreAbandonedRun } from './backup.ts';
import { runCommitChecks } from './commit-checks.ts';
import { hookRepo, stopWatching } from './repo.ts';
import { type Staged, withStaged } from './staged.ts';
import { runStagedTasks } from './staged-tasks.ts';

export const preCommit = (runner: Detached) =>
  runEntry(() => {
    keepSpareRunner(runner);
    const repo = hookRepo();
    announceCommit(repo);
    stopWatching();
    const hadEarlierTasks = restoreAbandonedRun(repo);
    const config = requireWorkingConfig(repo);
    // In a merge the other side's files look newly staged. The push covers them.
    const isMerge = existsSync(join(repo.gitDir, 'MERGE_HEAD'));
    return withStaged(repo, config, (staged) =>
      isMerge ? runCommitChecks(repo, config, staged) : runAllGates(repo, config, staged, hadEarlierTasks),
    );
  });

/** Git runs this instead of pre-commit for a merge without conflicts. */
export const preMergeCommit = () =>
  runEntry(() => {
    const repo = hookRepo();
    const config = requireWorkingConfig(repo);
    return withStaged(repo, config, (staged) => runCommitChecks(repo, config, staged));
  });

async function runAllGates(repo: Repo, config: Config, found: Staged, hadEarlierTasks: boolean): Promise<number> {
  const tasks = await runStagedTasks(repo, config.staged, found.changes);
  if (tasks === 'failed') {
    printError(
      `${marks.block} Commit blocked: lint-staged failed\n\n  Fix what it reports and stage the files, then: git commit`,
    );
    return 1;
  }
  const lintAndCheck = (staged: Staged) =>
    runCommitChecks(repo, config, staged, {
      ranNoTasks: tasks === 'none' && !hadEarlierTasks,
      lint: () => passesAdrLint(repo, config, staged),
    });
  // A task may have changed what is staged.
  return tasks === 'none' ? lintAndCheck(found) : withStaged(repo, config, lintAndCheck);
}

function passesAdrLint(repo: Repo, { adr, targets }: Config, { changes }: Staged): boolean {
  const findings = lintStagedAdrs(repo, adr.dirs, () => targetCommits(repo, targets), changes);
  const isBlocked = findings.some(blocks);
  if (isBlocked) printError(`${marks.block} Commit blocked by the ADR lint\n`);
  if (findings.length > 0) printError(formatFindings(findings, 'git gates adr lint'));
  return !isBlocked;
}
