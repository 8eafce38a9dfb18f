// Doctor's findings about the hooks: whether git runs the gates in this clone, and will in other clones.
import { homedir } from 'node:os';
import { basename, join } from 'node:path';
import type { Finding } from '../../findings/finding.ts';
import { gitConfig, type Repo } from '../../git/repo.ts';
import { gitFields } from '../../git/run.ts';
import { searchableText } from '../detect.ts';
import { pendingEdits } from '../edit.ts';
import { armsOnInstall, declaredSpec } from '../package/manifest.ts';
import { findProject, manifestPath } from '../package/project.ts';
import { ALIAS } from '../wiring/arm.ts';
import { hookEdits, withoutLinesBelow } from '../wiring/hook-files.ts';
import { hookInstallCommand, idleManagers, isDeclined } from '../wiring/hook-managers.ts';
import { type Launcher, launcherEdit, packageLocations, readArmedLauncher } from '../wiring/launcher.ts';
import { foreignPart, hooksPath, isExecutable, isSameFolder } from '../wiring/other-hooks.ts';
import { GATE_HOOKS, LAUNCHER_PATH, SHIMS_FOLDER, shimPath, TRACKED_SHIMS } from '../wiring/paths.ts';

const ARM = `Turn the hooks on: sh ${LAUNCHER_PATH} arm`;
const REINSTALL = `Write it again: sh ${LAUNCHER_PATH} install`;

const hooksOff = (message: string, fix: string, path?: string): Finding => ({
  code: 'install/hooks-off',
  severity: 'block',
  path,
  message,
  fix,
});
const warning = (message: string, fix: string, path?: string): Finding => ({
  code: 'install/wiring',
  severity: 'warn',
  path,
  message,
  fix,
});

/** Checks each step from git to the package. */
export function examineWiring(repo: Repo, launcher: Launcher): Finding[] {
  const hasPackage = packageLocations(repo, launcher).length > 0;
  const isOutdated = (readArmedLauncher(repo) ?? launcher).fix !== launcher.fix;
  return [
    ...examineSwitches(repo),
    ...examineShims(repo),
    ...examineHookFiles(repo, launcher),
    ...(hasPackage ? [] : [hooksOff('the package is not installed in this clone, so every hook blocks', launcher.fix)]),
    ...(isOutdated
      ? [warning('this clone has another copy of the package than the repository names', launcher.fix)]
      : []),
    ...examineOtherClones(repo, launcher),
    ...examineHookManagers(repo),
    ...(gitConfig(repo, 'alias.gates') === ALIAS ? [] : [warning('the alias `git gates` is not set', ARM)]),
  ];
}

function examineSwitches(repo: Repo): Finding[] {
  const findings: Finding[] = [];
  const path = hooksPath(repo);
  if (!isSameFolder(repo, path, SHIMS_FOLDER)) {
    findings.push(hooksOff(`core.hooksPath is ${path ?? 'not set'}, so git does not run the gates`, ARM));
  }
  const startUp = join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'husky/init.sh');
  if (/^[ \t]*(export[ \t]+)?HUSKY=["']?0/m.test(searchableText(repo, startUp))) {
    findings.push(hooksOff('it sets HUSKY=0, which turns every hook off', `Take that line out of ${startUp}`, startUp));
  }
  return findings;
}

function examineShims(repo: Repo): Finding[] {
  return TRACKED_SHIMS.flatMap((name) => {
    const path = shimPath(name);
    const text = searchableText(repo, path);
    if (text === '') return hooksOff('is missing', ARM, path);
    if (text.includes('\r')) return hooksOff('has CRLF line endings, which sh cannot run', ARM, path);
    if (name === 'h') return [];
    if (!isExecutable(join(repo.root, path))) return hooksOff('is not executable, so git skips it', ARM, path);
    return foreignPart(text) === undefined ? [] : hooksOff('was replaced by another tool', ARM, path);
  });
}

function examineHookFiles(repo: Repo, launcher: Launcher): Finding[] {
  return pendingEdits(repo, () => [launcherEdit(launcher), ...hookEdits(repo)]).map(({ path }) => {
    if (!GATE_HOOKS.includes(basename(path))) return warning('is not as this version writes it', REINSTALL, path);
    return withoutLinesBelow(searchableText(repo, path))
      ? warning("the gates' line is changed, or follows lines that could skip it", REINSTALL, path)
      : hooksOff('does not call the gates', REINSTALL, path);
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
    findings.push(warning("husky's shims are not tracked, so `git clean -X` would turn the gates off", fix));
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
  const findings = idleManagers(repo).map(
    (manager): Finding => ({
      ...warning(
        `${manager.name} has a config here, but no hook runs it`,
        `${hookInstallCommand(manager)} && sh ${LAUNCHER_PATH} arm`,
      ),
      severity: isDeclined(repo, manager) ? 'note' : 'warn',
    }),
  );
  const manifest = searchableText(repo, 'package.json');
  if (/"simple-git-hooks"\s*:\s*\{/.test(manifest) && !manifest.includes('"preserveUnused"')) {
    const message =
      'running simple-git-hooks deletes every hook that its config does not name, which turns the gates off';
    findings.push(warning(message, 'npm pkg set --json simple-git-hooks.preserveUnused=true', 'package.json'));
  }
  return findings;
}
