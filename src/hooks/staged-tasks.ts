// Runs the config's `staged` tasks and the repository's own lint-staged config. lint-staged only matches files and
// runs commands here; task-session.ts protects the index and the working tree.
import { existsSync, readdirSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { readManifest } from '../checks/packages/installs.ts';
import type { Config } from '../config/schema.ts';
import type { Change } from '../git/diff.ts';
import { emptyTree } from '../git/objects.ts';
import type { Repo } from '../git/repo.ts';
import { git } from '../git/run.ts';
import { withPrivateIndex } from '../git/scratch.ts';
import { GatesError, tryOrUndefined } from '../lib/error.ts';
import { textOrEmpty } from '../lib/files.ts';
import { library } from '../lib/library.ts';
import { packagePath } from '../lib/package.ts';
import { parentsOf } from '../lib/platform.ts';
import { printError } from '../output/terminal.ts';
import { confirmAndStage, runInSession } from './task-runs.ts';
import { isTaskInput, useIndex } from './task-session.ts';

type Tasks = Config['staged'];
type LintStaged = typeof import('lint-staged').default;
type Options = NonNullable<Parameters<LintStaged>[0]>;
export type TasksOutcome = 'none' | 'passed' | 'failed';

/** One call of lint-staged: with our tasks, or with the repository's config files, the nearest being in `folder`. */
type Run = { config: Tasks } | { folder: string };

/** lint-staged stops its tasks on SIGINT alone. A closed terminal or an agent's time limit sends the others. */
const INTERRUPTS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Runs the tasks on what is staged, and stages their changes. lint-staged is loaded only for files that need it. */
export async function runStagedTasks(repo: Repo, tasks: Tasks, changes: readonly Change[]): Promise<TasksOutcome> {
  const files = changes.filter(isTaskInput).map(({ path }) => path);
  const runs = runsFor(repo, tasks, files).filter((run) => 'config' in run || !hasUsersHookRunLintStaged());
  if (runs.length === 0) return 'none';
  const runTasks = () => runAll(repo, runs);
  const first = await runInSession(repo, runTasks);
  return (await confirmAndStage(repo, first, runTasks)) ? 'passed' : 'failed';
}

/** Runs the same tasks on working files as they are, given as paths from the root. Hides and stages nothing. */
export async function runTasksOnFiles(
  repo: Repo,
  tasks: Tasks,
  paths: readonly string[],
  quiet = false,
): Promise<TasksOutcome> {
  const files = paths.filter((path) => existsSync(join(repo.root, path)));
  const runs = runsFor(repo, tasks, files);
  if (runs.length === 0) return 'none';
  return withPrivateIndex(repo, async (_, folder) => {
    const [onlyFiles, everything] = [join(folder, 'files'), join(folder, 'index')];
    const input = files.map((path) => `${path}\0`).join('');
    for (const index of [onlyFiles, everything]) {
      git(repo, ['update-index', '--add', '--replace', '-z', '--stdin'], { input, env: { GIT_INDEX_FILE: index } });
    }
    // lint-staged takes no list of files, but it takes a diff, and this one adds exactly these files.
    const diff = `${emptyTree(repo)} ${git(repo, ['write-tree'], { env: { GIT_INDEX_FILE: onlyFiles } })}`;
    const restoreEnvironment = useIndex(everything);
    const passed = await runAll(repo, runs, { diff, allowEmpty: true, quiet }).finally(restoreEnvironment);
    return passed ? 'passed' : 'failed';
  });
}

function runsFor(repo: Repo, tasks: Tasks, files: readonly string[]): Run[] {
  if (files.length === 0) return [];
  const folders = new Set(['.', ...files.flatMap(parentsOf)]);
  const folder = [...folders].map((each) => join(repo.root, each)).find(hasLintStagedConfig);
  return [...(matchesAny(tasks, files) ? [{ config: tasks }] : []), ...(folder ? [{ folder }] : [])];
}

/** Matches as lint-staged does. */
function matchesAny(tasks: Tasks, files: readonly string[]): boolean {
  return Object.keys(tasks).some((glob) => {
    const options = { dot: true, matchBase: !glob.includes('/'), posixSlashes: true, strictBrackets: true };
    const matches = library('picomatch')(glob, options);
    return files.some((file) => matches(file));
  });
}

/** A staged file's folder may be gone, and a fixture's package.json may be broken on purpose. */
function hasLintStagedConfig(folder: string): boolean {
  return (tryOrUndefined(() => readdirSync(folder)) ?? []).some((name) => {
    if (name === 'package.json') return Boolean(readManifest(folder)?.['lint-staged']);
    if (/^package\.ya?ml$/.test(name)) return /^lint-staged:/m.test(textOrEmpty(join(folder, name)));
    return /^(\.lintstagedrc(\.(json|ya?ml|[cm]?[jt]s))?|lint-staged\.config\.[cm]?[jt]s)$/.test(name);
  });
}

/** bin/commit-watch.sh records such a run. */
function hasUsersHookRunLintStaged(): boolean {
  const { GATES_WATCH_FILE: file, GATES_WATCH_ID: id } = process.env;
  return file !== undefined && textOrEmpty(file) === id;
}

async function runAll(repo: Repo, runs: readonly Run[], options: Options = {}): Promise<boolean> {
  // Given `cwd` as an option, lint-staged would run a package's tasks at the root instead of beside their config.
  process.chdir(repo.root);
  let isInterrupted = false;
  const interrupt = () => {
    if (isInterrupted) return;
    isInterrupted = true;
    process.emit('SIGINT');
  };
  for (const signal of INTERRUPTS) process.on(signal, interrupt);
  try {
    for (const run of runs) if (!(await runLintStaged(run, options)) || isInterrupted) return false;
    return true;
  } finally {
    for (const signal of INTERRUPTS) process.off(signal, interrupt);
  }
}

async function runLintStaged(run: Run, options: Options): Promise<boolean> {
  const quiet = options.quiet || !process.stderr.isTTY;
  let hasPrinted = !quiet;
  const error = (...parts: unknown[]) => {
    hasPrinted = true;
    console.error(...parts);
  };
  const warn = (...parts: unknown[]) => isNoBackupWarning(parts[0]) || error(...parts);
  try {
    const { default: lintStaged } = await (('folder' in run && installedLintStaged(run.folder)) ||
      library('lint-staged'));
    const config = 'config' in run ? run.config : undefined;
    const passed = await lintStaged(
      { ...options, config, quiet, stash: false, hidePartiallyStaged: false },
      { ...console, error, warn },
    );
    if (!passed && !hasPrinted) printError('A task failed with no output, or its program is not installed.');
    return passed;
  } catch (cause) {
    throw new GatesError(
      `lint-staged could not run: ${cause instanceof Error ? cause.message : cause}`,
      'Correct its config, then: git commit',
    );
  }
}

/** lint-staged warns that it keeps no backup and hides nothing, which would mislead: we do both. */
export const isNoBackupWarning = (message: unknown): boolean => /Skipping (backup|hiding)/.test(String(message));

/** Prefers the repository's own lint-staged, which its config was written for. Before version 10 it always stashed. */
function installedLintStaged(folder: string): Promise<{ default: LintStaged }> | undefined {
  const { resolve } = createRequire(join(folder, 'package.json'));
  const main = tryOrUndefined(() => resolve('lint-staged'));
  const manifest = main && readManifest(main.replace(/(.*[\\/]lint-staged)[\\/].*/, '$1'));
  if (!main || (manifest && Number.parseInt(manifest.version ?? '', 10) < 10)) return undefined;
  return createRequire(packagePath('bin/'))('./commit-import.cjs')(main);
}
