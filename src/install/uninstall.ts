// `gates uninstall`: removes what the installer added, and gives git its earlier hooks back.
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Repo } from '../git/repo.ts';
import { entriesOf } from '../lib/files.ts';
import { configRemovals } from './config-file.ts';
import type { PendingEdit, Step } from './edit.ts';
import { applySteps, pendingEdits } from './edit.ts';
import { exclusionRemovals } from './exclusions.ts';
import { extraRemovals } from './extras.ts';
import { tarballEdits } from './package/delivery.ts';
import { PACKAGE_NAME } from './package/files.ts';
import { isUnsynced, lockFiles, noteUnsynced, requireManager, syncDependencies } from './package/manager.ts';
import { declaredSpec, manifestRemovals } from './package/manifest.ts';
import { findProject, type Project, readManifest } from './package/project.ts';
import { keepUncommitted } from './uncommitted.ts';
import { textBefore } from './user-file.ts';
import { disarm, removeLocalState } from './wiring/arm.ts';
import { refuseHiddenFiles } from './wiring/checkout.ts';
import { hookRemovals } from './wiring/hook-files.ts';
import { installPrivately, readArmedLauncher, readLauncher } from './wiring/launcher.ts';
import { wiringPath } from './wiring/paths.ts';

/** What package managers keep in node_modules for themselves. */
const MANAGERS_FILES = [
  ...['.bin', '.package-lock.json', '.yarn-integrity', '.yarn-state.yml', '.bun'],
  ...['.pnpm', '.modules.yaml', '.pnpm-workspace-state.json', '.pnpm-workspace-state-v1.json'],
];

/** Keeps the records. Returns the edits, or undefined if the gates are not installed. */
export function uninstall(repo: Repo, dryRun = false): PendingEdit[] | undefined {
  // After an interrupted uninstall, only the copy of the launcher in .git may be left.
  const launcher = readLauncher(repo) ?? readArmedLauncher(repo);
  const project = findProject(repo, launcher);
  const dependent = project && (declaredSpec(project) || (launcher && isUnsynced(repo))) ? project : undefined;
  const isArmed = existsSync(wiringPath(repo));
  if (!launcher && !dependent && !isArmed) return undefined;

  const keepsPackages = project !== undefined && hasOtherDependencies(repo, project);
  const steps: Step[] = [
    ...extraRemovals(repo),
    () => [
      ...hookRemovals(repo),
      ...configRemovals(),
      ...exclusionRemovals(repo, keepsPackages),
      ...tarballEdits(repo, undefined),
    ],
    () => (project ? manifestRemovals(repo, project) : []),
  ];
  const edits = steps.flatMap((step) => pendingEdits(repo, step));
  refuseHiddenFiles(
    repo,
    edits.map(({ path }) => path),
  );
  if (dryRun) return edits;

  keepUncommitted(repo, edits);
  if (dependent) {
    requireManager(dependent);
    // So that `git gates uninstall` can run again once the package manager has deleted this code.
    installPrivately(repo);
    noteUnsynced(repo);
  }
  applySteps(repo, steps);
  disarm(repo);
  if (dependent) removePackage(repo, dependent);
  removeLocalState(repo);
  return edits;
}

function hasOtherDependencies(repo: Repo, project: Project): boolean {
  const { dependencies, devDependencies } = readManifest(repo, project.folder) ?? {};
  return Object.keys({ ...dependencies, ...devDependencies }).some((name) => name !== PACKAGE_NAME);
}

function removePackage(repo: Repo, project: Project): void {
  applySteps(repo, [], () => syncDependencies(repo, project), lockFiles(project));
  const modules = join(repo.root, project.folder, 'node_modules');
  const left = entriesOf(modules).map(({ name }) => name);
  if (left.some((name) => !name.startsWith('.')) || hasOtherDependencies(repo, project)) return;
  // With no other dependency, these were there for the gates alone.
  if (left.every((name) => MANAGERS_FILES.includes(name))) rmSync(modules, { recursive: true, force: true });
  for (const lock of lockFiles(project)) {
    if (textBefore(repo, lock, PACKAGE_NAME) === '') rmSync(join(repo.root, lock), { force: true });
  }
}
