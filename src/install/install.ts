// Installs or upgrades the gates in a clone.

import { readWorkingConfig } from '../config/read.ts';
import type { Config } from '../config/schema.ts';
import type { Repo } from '../git/repo.ts';
import { git, tryGit } from '../git/run.ts';
import { chooseReviewers } from './ci/reviewers.ts';
import { configWith } from './config-file.ts';
import { applySteps, hasChanged, type PendingEdit, pendingEdits, type Step } from './edit.ts';
import { exclusionEdits } from './exclusions.ts';
import { chooseAgents, chooseExtras, type ExtraOptions, offerPrompt } from './extras.ts';
import { addSuites, findOtherSuites, type LeftOut } from './other-suites.ts';
import { type Delivery, hasTarball, planDelivery } from './package/delivery.ts';
import { lockFiles, noteSynced, noteUnsynced, requireManager, syncDependencies } from './package/manager.ts';
import { findProject, type Project } from './package/project.ts';
import { requireHooksOn, requireRoomForFolders, requireTools } from './requirements.ts';
import { prepareFormatting } from './run-formatters.ts';
import { chooseSettings, type SettingOptions } from './settings.ts';
import type { Suite } from './suites.ts';
import { affectedSettings, settingsFromTrial } from './trial.ts';
import { keepUncommitted } from './uncommitted.ts';
import { arm, TARGET_KEY } from './wiring/arm.ts';
import { findHiddenFile, refuseHiddenFiles, stageOverlooked, widenSparseCheckout } from './wiring/checkout.ts';
import { hookEdits, takeOverTestLines } from './wiring/hook-files.ts';
import { launcherEdit, readLauncher } from './wiring/launcher.ts';
import { refuseUnchainable } from './wiring/other-hooks.ts';
import { LAUNCHER_PATH, OWN_FOLDERS } from './wiring/paths.ts';

export interface InstallOptions extends SettingOptions, ExtraOptions {
  from?: string;
  dryRun?: boolean;
}

export interface Installation {
  /** Whether the last commit has no gates yet. */
  isFirst: boolean;
  /** Whether this install saw the config's test command pass. */
  testPassed: boolean;
  config: Config;
  project: Project | undefined;
  delivery: Delivery;
  edits: PendingEdit[];
  /** Those besides the check `test`, which a first install tries. */
  otherSuites: Suite[];
  leftOut: LeftOut[];
  staged: string[];
}

/** Installs or upgrades. All changes are computed, and all preconditions checked, before the first file is written. */
export async function install(repo: Repo, options: InstallOptions): Promise<Installation> {
  requireTools(repo);
  requireHooksOn();
  requireRoomForFolders(repo);
  refuseUnchainable(repo);
  if (options.dryRun) refuseHiddenFiles(repo, OWN_FOLDERS);
  else if (findHiddenFile(repo, OWN_FOLDERS)) widenSparseCheckout(repo);

  const existing = readWorkingConfig(repo);
  const launcher = readLauncher(repo);
  const project = findProject(repo, launcher);
  const delivery = planDelivery(repo, project, launcher, options.from);
  if (delivery.toSync) requireManager(delivery.toSync);
  const { settings, passed } = await chooseSettings(repo, project, existing, options);
  const passedCommands = [passed];
  const agent = await chooseAgents(repo, { ...options, mayAsk: options.mayAsk && !existing });
  if (options.mayAsk) settings.push(...(await offerPrompt(agent, existing)));
  settings.push(...(await chooseReviewers(existing, options)));
  let { config, edits: configEdits } = configWith(repo, settings);
  const otherSuites = existing || options.test ? [] : findOtherSuites(repo, project, config.checks.test?.run);
  let leftOut: LeftOut[] = [];
  let staged: string[] = [];
  const steps: Step[] = [
    () => configEdits,
    () => exclusionEdits(repo, config.scope.plans, project, hasTarball(repo, delivery)),
    () => (launcher ? [] : takeOverTestLines(repo, config.checks.test)),
    () => [launcherEdit(delivery.launcher), ...hookEdits(repo)],
    ...chooseExtras(repo, config, project, { ...options, agent }),
  ];
  let edits = [() => delivery.edits, ...steps].flatMap((step) => pendingEdits(repo, step));
  const paths = edits.map(({ path }) => path);
  refuseHiddenFiles(repo, paths);

  if (!options.dryRun) {
    keepUncommitted(repo, edits);
    const { toSync } = delivery;
    const format = prepareFormatting(repo, edits);
    if (toSync) noteUnsynced(repo);
    // The package comes first, so that no hook is ever on without it.
    const finish = () => {
      if (toSync) syncDependencies(repo, toSync);
      applySteps(repo, steps);
    };
    applySteps(repo, [() => delivery.edits], finish, toSync && lockFiles(toSync));
    noteSynced(repo);
    format();
    // The formatter may have turned a renewed file back into what it was.
    edits = edits.filter((edit) => hasChanged(repo, edit));
    if (options.target) git(repo, ['config', TARGET_KEY, options.target]);
    arm(repo, config.targets);
    if (!existing) {
      // These settings can be found only once the project's packages are installed.
      const trial = await settingsFromTrial(repo, config);
      const affected = options.test ? [] : affectedSettings(repo, project, config);
      const withSuites = await addSuites(repo, otherSuites, [...settings, ...trial.settings, ...affected]);
      leftOut = withSuites.leftOut;
      const completed = configWith(repo, withSuites.settings, true);
      applySteps(repo, [() => completed.edits]);
      config = completed.config;
      passedCommands.push(trial.passed);
    }
    staged = stageOverlooked(repo, paths);
  }
  const isFirst = tryGit(repo, ['rev-parse', '--verify', '--quiet', `HEAD:${LAUNCHER_PATH}`]) === undefined;
  const testPassed = config.checks.test !== undefined && passedCommands.includes(config.checks.test.run);
  return { isFirst, testPassed, config, project, delivery, edits, otherSuites, leftOut, staged };
}
