// Finds the test suites of a repository, by the manifests of each ecosystem.

import { posix, resolve } from 'node:path';
import { checkScript, stepsOf } from '../checks/masking.ts';
import { listWorkingFiles } from '../git/objects.ts';
import type { Repo } from '../git/repo.ts';
import { tryOrUndefined } from '../lib/error.ts';
import { textOrEmpty } from '../lib/files.ts';
import { library } from '../lib/library.ts';
import { findRecipe } from '../lib/makefile.ts';
import { runProgram } from '../lib/program.ts';
import { listSome, shellQuote } from '../lib/text.ts';
import { managerCommand } from './package/manager.ts';
import { isWorkspace, type Manager, type Project, projectIn } from './package/project.ts';

export interface Suite {
  /** The program that must be installed. */
  tool: string;
  /** From the root; `.` for the root itself. */
  folder: string;
  run: string;
  /** Why it may not be the project's own suite, and so is never run unasked. */
  doubt?: string;
}

export const CARGO_TEST = 'cargo test --workspace';
export const GO_TEST = 'go test ./...';
/** `./...` ends at a module's border, and the pattern `work` needs Go 1.25. The inner quotes are for xargs. */
export const GO_WORK_TEST = `go list -m -f '"{{.Dir}}/..."' | xargs go test`;

const TEST_ALL_PACKAGES: Partial<Record<Manager, string>> = {
  npm: 'test --workspaces --if-present',
  pnpm: '--recursive run test',
  'yarn-berry': 'workspaces foreach --all run test',
  bun: "run --filter '*' test",
};

/** Matches up to the first folder whose projects are samples, test data or other people's. */
const ASIDE =
  /^(.*?\/)??(\.[^/]+|node_modules|vendor|third[-_]party|site-packages|docs?|examples?|samples?|demos?|templates?|fuzz|(__)?fixtures?(__)?|test[-_]?data)(?=\/)/i;
const TEST_FOLDER = /(^|\/)(tests?|__tests__)\//;
const PYTHON_TEST = /(^|\/)test_[^/]*\.py$|_test\.py$/;
const PYTEST_FILES = ['pytest.ini', 'pytest.toml', 'conftest.py'];
const PYTHON_MANIFESTS = ['pyproject.toml', 'setup.py', 'setup.cfg', 'tox.ini', 'requirements.txt', ...PYTEST_FILES];

/** What `npm init` writes. */
export const isPlaceholder = (script: string): boolean => script.includes('no test specified');

const read = (repo: Repo, folder: string, name: string) => textOrEmpty(resolve(repo.root, folder, name));
const isBelow = (path: string, folder: string) => path !== folder && (folder === '.' || path.startsWith(`${folder}/`));
const commandIn = (folder: string, run: string) => (folder === '.' ? run : `cd ${shellQuote(folder)} && ${run}`);
const suiteIn = (folder: string, tool: string, run: string): Suite => ({ tool, folder, run: commandIn(folder, run) });

/** The folders with such a manifest, outermost first. One among tests is their data. */
function foldersWith(files: readonly string[], ...names: string[]): string[] {
  const manifests = files.filter((path) => names.includes(posix.basename(path)));
  const own = manifests.filter((path) => !ASIDE.test(path) && !TEST_FOLDER.test(path));
  return [...new Set(own.map(posix.dirname))].sort((one, other) => one.length - other.length);
}

/** In the order in which they are preferred as the check `test`. */
export function findSuites(repo: Repo, project: Project | undefined): Suite[] {
  const files = listWorkingFiles(repo);
  const node = nodeSuites(repo, files, project);
  const compiled = [...cargoSuites(repo, files), ...goSuites(repo, files)];
  const hasOtherLanguage = project !== undefined || node.length + compiled.length > 0;
  const python = pythonSuites(repo, files, hasOtherLanguage);
  const goal = ['test', 'check'].find((name) => findRecipe(repo.root, '.', name));
  const make = goal ? [suiteIn('.', 'make', `make ${goal}`)] : [];
  // Where nothing names pytest, a makefile knows better how the Python tests run.
  const rest = namesPytest(repo, files, '.') ? [...python, ...make] : [...make, ...python];
  return [...node, ...compiled, ...rest];
}

export function scriptSuite(repo: Repo, project: Project): Suite | undefined {
  const { folder, manager, manifest } = project;
  if (!manifest.scripts.test || isPlaceholder(manifest.scripts.test)) return undefined;
  // A script that only prints could never earn a pass, so a check of it would block every push.
  if (stepsOf({ ...checkScript(repo.root, 'npm test'), folder }).length === 0) return undefined;
  // `bun test` is bun's own runner, not the script.
  return managerSuite(project, manager === 'bun' ? 'run test' : 'test');
}

function managerSuite(project: Project, words: string): Suite {
  const tool = project.manager === 'yarn-berry' ? 'yarn' : project.manager;
  return { tool, folder: project.folder, run: managerCommand(project, words) };
}

function nodeSuites(repo: Repo, files: readonly string[], project: Project | undefined): Suite[] {
  const folders = new Set([...(project ? [project.folder] : []), ...foldersWith(files, 'package.json')]);
  const projects = [...folders].map((folder) => tryOrUndefined(() => projectIn(repo, folder))).filter((each) => !!each);
  const suites: Suite[] = [];
  const coveredWorkspaces: string[] = [];
  for (const each of projects) {
    if (coveredWorkspaces.some((folder) => isBelow(each.folder, folder))) continue;
    const hasMembers = isWorkspace(repo, each.folder);
    const isTestedMember = (other: Project) => isBelow(other.folder, each.folder) && scriptSuite(repo, other);
    const words = hasMembers && projects.some(isTestedMember) && TEST_ALL_PACKAGES[each.manager];
    // A workspace's own script says how its members are tested.
    const suite = scriptSuite(repo, each) ?? (words ? managerSuite(each, words) : undefined);
    if (suite) suites.push(suite);
    if (suite && hasMembers) coveredWorkspaces.push(each.folder);
  }
  return suites;
}

interface CargoWorkspace {
  exclude?: string[];
  'default-members'?: string[];
}

function cargoSuites(repo: Repo, files: readonly string[]): Suite[] {
  const folders = foldersWith(files, 'Cargo.toml');
  const workspaceOf = (folder: string) =>
    tryOrUndefined(() => library('smol-toml').parse(read(repo, folder, 'Cargo.toml')).workspace as CargoWorkspace);
  const isMember = (folder: string, root: string) => {
    const workspace = isBelow(folder, root) && workspaceOf(root);
    return workspace && !workspace.exclude?.some((path) => `${folder}/`.startsWith(posix.join(root, path, '/')));
  };
  const roots = folders.filter((folder) => workspaceOf(folder) || !folders.some((root) => isMember(folder, root)));
  return roots.flatMap((folder) => {
    // The members beyond the default ones may build only for another platform, so they are a suite to try.
    const commands = workspaceOf(folder)?.['default-members'] ? ['cargo test', CARGO_TEST] : [CARGO_TEST];
    return commands.map((run) => suiteIn(folder, 'cargo', run));
  });
}

function goSuites(repo: Repo, files: readonly string[]): Suite[] {
  const workspaces = foldersWith(files, 'go.work');
  const members = workspaces.flatMap((folder) => goMembers(repo, folder));
  const modules = foldersWith(files, 'go.mod').filter((folder) => !members.includes(resolve(repo.root, folder)));
  // Go refuses to test a module below a go.work that does not list it.
  const isUnlisted = (folder: string) => workspaces.some((root) => root === folder || isBelow(folder, root));
  return [
    ...workspaces.map((folder) => suiteIn(folder, 'go', GO_WORK_TEST)),
    ...modules.map((folder) => suiteIn(folder, 'go', isUnlisted(folder) ? `GOWORK=off ${GO_TEST}` : GO_TEST)),
  ];
}

function goMembers(repo: Repo, folder: string): string[] {
  const cwd = resolve(repo.root, folder);
  const { stdout } = runProgram('go', ['work', 'edit', '-json', 'go.work'], { cwd });
  const uses: { DiskPath: string }[] = tryOrUndefined(() => JSON.parse(stdout).Use) ?? [];
  return uses.map(({ DiskPath }) => resolve(cwd, DiskPath));
}

function namesPytest(repo: Repo, files: readonly string[], folder: string): boolean {
  if (PYTEST_FILES.some((name) => files.includes(posix.join(folder, name)))) return true;
  return ['pyproject.toml', 'setup.cfg', 'tox.ini'].some((name) => read(repo, folder, name).includes('pytest'));
}

function pythonSuites(repo: Repo, files: readonly string[], hasOtherLanguage: boolean): Suite[] {
  const allTests = files.filter((path) => PYTHON_TEST.test(path));
  const tests = allTests.filter((path) => !ASIDE.test(path));
  const pytestIn = (folder: string, ignored: readonly string[] = []) => {
    const lock = ['uv', 'poetry'].find((tool) => files.includes(posix.join(folder, `${tool}.lock`)));
    const words = [lock ? `${lock} run pytest` : 'pytest', ...ignored.map((path) => `--ignore=${shellQuote(path)}`)];
    return suiteIn(folder, lock ?? 'pytest', words.join(' '));
  };
  if (namesPytest(repo, files, '.')) return [pytestIn('.')];

  const projects = foldersWith(files, ...PYTHON_MANIFESTS);
  const tested = projects.filter((folder) => folder !== '.' && tests.some((path) => isBelow(path, folder)));
  // Alone in a repository, Python is tested from the root.
  const nested = hasOtherLanguage ? tested.filter((folder) => !tested.some((other) => isBelow(folder, other))) : [];
  const suites = nested.map((folder) => pytestIn(folder));
  const loose = tests.filter((path) => !nested.some((folder) => isBelow(path, folder)));
  if (loose.length === 0) return suites;

  const asides = allTests.map((path) => ASIDE.exec(path)?.[0]).filter((folder) => folder !== undefined);
  const ofRoot = pytestIn('.', [...new Set([...nested, ...asides])]);
  const isStray = hasOtherLanguage && !projects.includes('.') && !loose.some((path) => TEST_FOLDER.test(path));
  const doubt = isStray ? `no Python project or folder of tests holds ${listSome(loose, 3)}` : undefined;
  return [{ ...ofRoot, doubt }, ...suites];
}
