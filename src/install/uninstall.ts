import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Repo } from '../git/repo.ts';
import { textBefore } from './agents/user-file.ts';
import { applySteps, type PendingEdit, pendingEdits, type Step } from './apply.ts';
import { configRemovals } from './config-file.ts';
import { extraRemovals } from './extras.ts';
import { ignoreRemovals } from './ignore-file.ts';
import { tarballEdits } from './package/delivery.ts';
import { PACKAGE_NAME } from './package/files.ts';
import { lockFiles, syncDependencies } from './package/manager.ts';
import { declaredSpec, manifestRemovals } from './package/manifest.ts';
import { findProject, type Project, readManifest } from './package/project.ts';
import { refuseHiddenFiles } from './wiring/checkout.ts';
import { disarm } from './wiring/disarm.ts';
import { hookRemovals, readLauncher } from './wiring/hook-files.ts';
import { wiringPath } from './wiring/paths.ts';

/** Takes out all that the installer put in, but for the records. Undefined where there was nothing. */
export function uninstall(repo: Repo, dryRun = false): PendingEdit[] | undefined {
  const launcher = readLauncher(repo);
  const project = findProject(repo, launcher);
  const dependent = project && declaredSpec(project) ? project : undefined;
  const isArmed = existsSync(wiringPath(repo));
  if (!launcher && !dependent && !isArmed) return undefined;

  const steps: Step[] = [
    ...extraRemovals(repo),
    () => [...hookRemovals(repo), ...configRemovals(), ...ignoreRemovals(repo), ...tarballEdits(repo, undefined)],
    () => (project ? manifestRemovals(repo, project) : []),
  ];
  const edits = steps.flatMap((step) => pendingEdits(repo, step));
  refuseHiddenFiles(
    repo,
    edits.map(({ path }) => path),
  );
  if (dryRun) return edits;

  applySteps(repo, steps);
  disarm(repo);
  // Last, because it deletes the code that is running.
  if (dependent) removePackage(repo, dependent);
  return edits;
}

function removePackage(repo: Repo, project: Project): void {
  syncDependencies(repo, project);
  const { dependencies, devDependencies } = readManifest(repo, project.folder) ?? {};
  const modules = join(repo.root, project.folder, 'node_modules');
  const holdsPackages = existsSync(modules) && readdirSync(modules).some((name) => !name.startsWith('.'));
  if (holdsPackages || Object.keys({ ...dependencies, ...devDependencies }).length > 0) return;
  // With no other dependency, these were there for the gates alone.
  rmSync(modules, { recursive: true, force: true });
  for (const lock of lockFiles(project)) {
    if (textBefore(repo, lock, PACKAGE_NAME) === '') rmSync(join(repo.root, lock), { force: true });
  }
}
