// The commands with which a project may build, and with which Turborepo or Nx tests only what a branch affects.

import { existsSync } from 'node:fs';
import { join, posix, resolve } from 'node:path';
import { parse } from 'jsonc-parser';
import { BASE_VARIABLE } from '../checks/base.ts';
import { listWorkingFiles } from '../git/objects.ts';
import type { Repo } from '../git/repo.ts';
import { textOrEmpty } from '../lib/files.ts';
import { findRecipe } from '../lib/makefile.ts';
import { isInstalled } from '../lib/test-paths.ts';
import { shellQuote } from '../lib/text.ts';
import { managerCommand } from './package/manager.ts';
import { findProject, isWorkspace, type Manager } from './package/project.ts';
import { readLauncher } from './wiring/launcher.ts';

const BUILD_SCRIPTS = ['build', 'compile', 'bundle', 'generate', 'codegen'];
const BUILD_GOALS = ['build', 'all'];

const BUILD_ALL_PACKAGES: Record<Manager, string> = {
  npm: 'run build --workspaces --if-present',
  pnpm: '--recursive run build',
  yarn: 'workspaces run build',
  'yarn-berry': 'workspaces foreach --all --topological-dev run build',
  bun: "run --filter '*' build",
};

const readJson = (repo: Repo, path: string) => parse(textOrEmpty(resolve(repo.root, path))) ?? {};

/** Candidates, the likeliest first. Only a run in a copy tells whether the tests need one. */
export function findBuildCommands(repo: Repo): string[] {
  const goal = BUILD_GOALS.find((name) => findRecipe(repo.root, '.', name));
  const ofMake = goal ? [`make ${goal}`] : [];
  const project = findProject(repo, readLauncher(repo));
  if (!project) return ofMake;

  const { scripts } = project.manifest;
  const buildsItself = (path: string) => path.endsWith('/package.json') && readJson(repo, path).scripts?.build;
  const buildsPackages =
    isWorkspace(repo, project.folder) && !scripts.build && listWorkingFiles(repo).some(buildsItself);
  const words = [
    ...(buildsPackages ? [BUILD_ALL_PACKAGES[project.manager]] : []),
    ...BUILD_SCRIPTS.filter((name) => scripts[name]).map((name) => `run ${name}`),
  ];
  return [...words.map((each) => managerCommand(project, each)), ...ofMake];
}

const turboTasks = (repo: Repo): Record<string, { dependsOn?: string[] }> => {
  const { tasks, pipeline } = readJson(repo, 'turbo.json');
  return tasks ?? pipeline ?? {};
};

/** For a workspace whose root has no test script. */
export function findTaskRunnerTest(repo: Repo): string | undefined {
  if (turboTasks(repo).test) return 'turbo run test';
  return existsSync(join(repo.root, 'nx.json')) ? 'nx run-many --target=test' : undefined;
}

/** Undefined unless the script is one plain call of Turborepo or Nx that leaves the choice of packages open. */
export function affectedForm(repo: Repo, script: string): string | undefined {
  const words = script.trim().split(/ +/);
  const [program = '', verb = '', ...rest] = words;
  const isPlain = words.every((word) => /^[\w@%+=:,./-]+$/.test(word) && word !== '--');
  const selects = words.some((word) => /^(-F|-p|--filter|--affected|--projects|--base|--head|--files)(=|$)/.test(word));
  if (!isPlain || selects || !existsSync(join(repo.root, 'node_modules/.bin', program))) return undefined;

  if (program === 'nx' && ['run-many', 'affected'].includes(verb)) {
    const targets = rest.filter((word) => word !== '--all');
    const affected = ['nx affected', ...targets, `--base="$${BASE_VARIABLE}"`];
    return unlessRootChanged(repo, affected, ['nx run-many', ...targets, '--skip-nx-cache']);
  }
  if (program !== 'turbo') return undefined;
  const tasks = turboTasks(repo);
  // Without such a dependency, Turborepo replays a package's old pass after a package below it has changed.
  const seesPackagesBelow = (name: string, seen: string[] = []): boolean =>
    !seen.includes(name) &&
    Boolean(tasks[name]?.dependsOn?.some((each) => each.startsWith('^') || seesPackagesBelow(each, [...seen, name])));
  const named = words.filter((word) => Object.hasOwn(tasks, word));
  if (named.length === 0 || named.some((name) => tasks[`//#${name}`])) return undefined;
  const force = named.every((name) => seesPackagesBelow(name)) ? [] : ['--force'];
  return unlessRootChanged(repo, [...words, `--filter="...[$${BASE_VARIABLE}]"`, ...force], [...words, '--force']);
}

/** Neither tool's choice nor its cache sees a file outside the packages, such as a shared tsconfig, unless it is told to. */
function unlessRootChanged(repo: Repo, affected: readonly string[], everything: readonly string[]): string {
  const manifests = listWorkingFiles(repo).filter((path) => /\/(package|project)\.json$/.test(path));
  const folders = manifests.map(posix.dirname).filter((folder) => !isInstalled(`${folder}/`));
  const outermost = folders.filter((folder) => !folders.some((other) => folder.startsWith(`${other}/`)));
  const groups = outermost.map((folder) => (folder.includes('/') ? `${posix.dirname(folder)}/*/*` : `${folder}/`));
  const elsewhere = [...new Set(groups), '*.md', '.gates/'].map((glob) => shellQuote(`:!${glob}`));
  const isRootUnchanged = `git diff --quiet "$${BASE_VARIABLE}" -- ${elsewhere.join(' ')}`;
  return `if ${isRootUnchanged}; then ${affected.join(' ')}; else ${everything.join(' ')}; fi`;
}
