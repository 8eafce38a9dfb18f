// The hooks before a commit: staged tasks, then the ADR lint, then the checks.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { changedAdrBlobs, lintStagedAdrs, stagedChanges } from '../adr/gate.ts';
import { targetCommits } from '../branch/targets.ts';
import { committedConfigNames } from '../checks/local-checks.ts';
import { keepSpareRunner } from '../checks/runs/caller.ts';
import { requireWorkingConfig } from '../config/read.ts';
import type { Config } from '../config/schema.ts';
import { blocks } from '../findings/finding.ts';
import { announceCommit } from '../git/committing.ts';
import type { Change } from '../git/diff.ts';
import { preloadObjects } from '../git/objects.ts';
import type { Repo } from '../git/repo.ts';
import type { Detached } from '../lib/detach.ts';
import { runEntry } from '../output/exit.ts';
import { formatFindings } from '../output/findings.ts';
import { marks, printError } from '../output/terminal.ts';
import { restoreAbandonedRun } from './backup.ts';
import { runCommitChecks } from './commit-checks.ts';
import { hookRepo, stopWatching } from './repo.ts';
import { runStagedTasks } from './staged-tasks.ts';

export const preCommit = (runner: Detached) =>
  runEntry(async () => {
    keepSpareRunner(runner);
    const repo = hookRepo();
    announceCommit(repo);
    stopWatching();
    restoreAbandonedRun(repo);
    const config = requireWorkingConfig(repo);
    // In a merge the other side's files look newly staged. The push covers them.
    if (existsSync(join(repo.gitDir, 'MERGE_HEAD'))) return runCommitChecks(repo, config);
    const changes = await changesAfterTasks(repo, config);
    if (!changes) return 1;
    preloadObjects(repo, [...changedAdrBlobs(config.adr.dirs, changes), ...committedConfigNames(config)]);
    return runCommitChecks(repo, config, () => passesAdrLint(repo, config, changes));
  });

/** Git runs this instead of pre-commit for a merge without conflicts. */
export const preMergeCommit = () =>
  runEntry(() => {
    const repo = hookRepo();
    return runCommitChecks(repo, requireWorkingConfig(repo));
  });

/** Runs the staged tasks, and gives what is staged then. Undefined if one failed. */
async function changesAfterTasks(repo: Repo, { staged }: Config): Promise<readonly Change[] | undefined> {
  const changes = stagedChanges(repo);
  const tasks = await runStagedTasks(repo, staged, changes);
  if (tasks !== 'failed') return tasks === 'none' ? changes : stagedChanges(repo);
  printError(
    `${marks.block} Commit blocked: lint-staged failed\n\n  Fix what it reports and stage the files, then: git commit`,
  );
  return undefined;
}

function passesAdrLint(repo: Repo, { adr, targets }: Config, changes: readonly Change[]): boolean {
  const findings = lintStagedAdrs(repo, adr.dirs, () => targetCommits(repo, targets), changes);
  const isBlocked = findings.some(blocks);
  if (isBlocked) printError(`${marks.block} Commit blocked by the ADR lint\n`);
  if (findings.length > 0) printError(formatFindings(findings, 'git gates adr lint'));
  return !isBlocked;
}
