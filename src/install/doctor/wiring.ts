// Doctor's findings about the hooks: whether git runs the gates in this clone, and will in other clones.

import { basename, resolve } from 'node:path';
import type { Finding } from '../../findings/finding.ts';
import { gitConfig, type Repo } from '../../git/repo.ts';
import { gitFields } from '../../git/run.ts';
import { textOrEmpty } from '../../lib/files.ts';
import { pendingEdits } from '../edit.ts';
import { armsOnInstall, declaredSpec } from '../package/manifest.ts';
import { findProject, manifestPath } from '../package/project.ts';
import { ALIAS } from '../wiring/arm.ts';
import { hookEdits, withoutLinesBelow } from '../wiring/hook-files.ts';
import { hookInstallCommand, idleManagers, isDeclined } from '../wiring/hook-managers.ts';
import { type Launcher, launcherEdit, readArmedLauncher } from '../wiring/launcher.ts';
import { GATE_HOOKS, LAUNCHER_PATH, shimPath, TRACKED_SHIMS } from '../wiring/paths.ts';
import { describeHooksOff, jujutsuWarnings, whyHooksAreOff } from '../wiring/probe.ts';

const ARM = `Turn the hooks on: sh ${LAUNCHER_PATH} arm`;
const REINSTALL = `Write it again: sh ${LAUNCHER_PATH} install`;

const warning = (message: string, fix: string, path?: string): Finding => ({
  code: 'install/wiring',
  severity: 'warn',
  path,
  message,
  fix,
});

/** Checks each step from git to the package. */
export function examineWiring(repo: Repo, launcher: Launcher): Finding[] {
  const isOutdated = (readArmedLauncher(repo) ?? launcher).fix !== launcher.fix;
  return [
    ...examineHooks(repo),
    ...jujutsuWarnings(repo),
    ...examineHookFiles(repo, launcher),
    ...(isOutdated
      ? [warning('this clone has another copy of the package than the repository names', launcher.fix)]
      : []),
    ...examineOtherClones(repo, launcher),
    ...examineHookManagers(repo),
    ...(gitConfig(repo, 'alias.gates') === ALIAS ? [] : [warning('the alias `git gates` is not set', ARM)]),
  ];
}

function examineHooks(repo: Repo): Finding[] {
  const off = whyHooksAreOff(repo);
  return off ? [{ code: 'install/hooks-off', severity: 'block', message: describeHooksOff(off), fix: off.fix }] : [];
}

function examineHookFiles(repo: Repo, launcher: Launcher): Finding[] {
  return pendingEdits(repo, () => [launcherEdit(launcher), ...hookEdits(repo)]).map(({ path }) => {
    if (!GATE_HOOKS.includes(basename(path))) return warning('is not as this version writes it', REINSTALL, path);
    return withoutLinesBelow(textOrEmpty(resolve(repo.root, path)))
      ? warning("the gates' line is changed, or follows lines that could skip it", REINSTALL, path)
      : warning("has lost the gates' line, which husky's shims rely on", REINSTALL, path);
  });
}

function examineOtherClones(repo: Repo, launcher: Launcher): Finding[] {
  const findings: Finding[] = [];
  const tracked = gitFields(repo, ['ls-files', '-z', '--', '.husky']);
  const untracked = TRACKED_SHIMS.map(shimPath).filter((path) => !tracked.includes(path));
  if (!tracked.includes(LAUNCHER_PATH)) {
    const message = 'the install is not committed yet, so other worktrees and clones have no gates';
    findings.push({ code: 'install/wiring', severity: 'note', message });
  } else if (untracked.length > 0) {
    const fix = `Track them with the next commit: git add --force ${untracked.join(' ')}`;
    findings.push(warning("husky's shims are not tracked, so a worktree has no gates after the clone is moved", fix));
  }
  const project = findProject(repo, launcher);
  if (project && declaredSpec(project) && !armsOnInstall(repo, project)) {
    findings.push(
      warning(
        "no script runs `gates arm`, so a teammate's install leaves the hooks off",
        REINSTALL,
        manifestPath(project.folder),
      ),
    );
  }
  return findings;
}

function examineHookManagers(repo: Repo): Finding[] {
  return idleManagers(repo).map((manager) => ({
    ...warning(
      `${manager.name} has a config here, but no hook runs it`,
      `To have ${manager.name} run too: ${hookInstallCommand(manager)} && sh ${LAUNCHER_PATH} arm`,
    ),
    code: 'install/wiring',
    severity: isDeclined(repo, manager) ? 'note' : 'warn',
  }));
}
