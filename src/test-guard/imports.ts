// Asks the project's imports what a changed file is, where its path does not say: source, or part of the runner's settings.
import { posix } from 'node:path';
import { storedFact } from '../checks/store.ts';
import type { Change } from '../git/diff.ts';
import { readBlobs, readObjects } from '../git/objects.ts';
import type { Repo } from '../git/repo.ts';
import { runGit } from '../git/run.ts';
import { GatesError, tryOrUndefined } from '../lib/error.ts';
import { groupBy, memoize } from '../lib/grouping.ts';
import { parentsOf } from '../lib/platform.ts';
import { belongsToTests, doubtfulFolderOf, isCollectedTest, testRoleOf } from '../lib/test-paths.ts';
import { plainText } from '../lib/text.ts';
import { languageOf } from '../syntax/languages.ts';
import { readSource, type TestFile } from './read/files.ts';
import type { Inventory } from './read/inventory.ts';

interface Search {
  /** The options of `git grep` that spare parsing most files. */
  options: string[];
  isWanted(path: string): boolean;
}

/** The files in which `git grep` finds plain text, each as `tree:path`. */
export function filesWith(repo: Repo, tree: string, options: string[], globs: string[] = []): string[] {
  const search = runGit(repo, ['--no-literal-pathspecs', 'grep', '-lzIF', ...options, tree, '--', ...globs]);
  // Exit code 1 means no match.
  if (search.status > 1)
    throw new GatesError(`git grep failed: ${search.stderr}`, 'Fix that problem, then run the command again.');
  return search.stdout.toString().split('\0').filter(Boolean);
}

const pathIn = (tree: string, name: string) => name.slice(tree.length + 1);

/** All that some files of a tree import. */
function importsIn(repo: Repo, tree: string, { options, isWanted }: Search): string[] {
  const found = filesWith(repo, tree, options);
  const names = found.filter((name) => languageOf(name) && isWanted(pathIn(tree, name)));
  if (names.length === 0) return [];
  return [...readBlobs(repo, names)].flatMap(([name, content]) => importsOf(pathIn(tree, name), content));
}

/** A relative path in JavaScript is given from the root, and other names as `/like/this/`. */
function modulesOf({ path, modules, imports }: Inventory): string[] {
  if (languageOf(path) !== 'javascript') {
    const names = imports.flatMap(({ bindings }) => bindings).map(({ source }) => source);
    return names.map((name) => `/${name}/`.replace(/\W+/g, '/'));
  }
  return modules.map((name) => (name.startsWith('.') ? posix.join(posix.dirname(path), name) : `/${name}/`));
}

const importsOf = (path: string, content: Buffer | undefined) => modulesOf(readSource(path, content));

function leadsTo(path: string, module: string): boolean {
  if (languageOf(path) === 'javascript') return withoutEnding(module) === withoutEnding(path);
  return module.includes(`/${nameOf(path)}/`);
}

export const importsFile = (importer: Inventory, path: string): boolean =>
  modulesOf(importer).some((module) => leadsTo(path, module));

/** Whether a file's new version imports anything that the old did not, other than these files. */
export function gainsOtherImports({ before, after }: TestFile, paths: readonly string[]): boolean {
  const old = new Set(modulesOf(before));
  return modulesOf(after).some((module) => !old.has(module) && !paths.some((path) => leadsTo(path, module)));
}

const nameOf = (path: string) => posix.basename(withoutEnding(path));

const withoutEnding = (path: string): string =>
  path.replace(/(\/(index|__init__|mod))?(\.([cm]?[jt]sx?|py|rs|rb|java|cs))?$/, '');

/** Of files that may be source or test support, those that the source imports. */
export function usedBySource(repo: Repo, tree: string, files: readonly Change[]): Change[] {
  const byFolder = groupBy(files, ({ path }) => doubtfulFolderOf(path) ?? '');
  return [...byFolder].flatMap(([folder, own]) => {
    const options = ['-we', posix.basename(folder)];
    const modules = importsIn(repo, tree, { options, isWanted: (path) => !testRoleOf(path) });
    return own.filter(({ path }) => modules.some((module) => namesFile(module, folder, path)));
  });
}

/** Those of the paths that a file imports for which `isWanted` holds. */
function importedBy(repo: Repo, tree: string, paths: readonly string[], isWanted: Search['isWanted']): string[] {
  if (paths.length === 0) return [];
  const options = ['-w', ...paths.flatMap((path) => ['-e', nameOf(path)])];
  const modules = importsIn(repo, tree, { options, isWanted });
  return paths.filter((path) => modules.some((module) => leadsTo(path, module)));
}

export const isImported = (repo: Repo, tree: string, path: string): boolean =>
  importedBy(repo, tree, [path], (other) => other !== path).length > 0;

/** Of files with a test's name, those that the source imports. */
export const importedBySource = (repo: Repo, tree: string, paths: readonly string[]): string[] =>
  importedBy(repo, tree, paths, (other) => !testRoleOf(other));

function namesFile(module: string, folder: string, path: string): boolean {
  if (!module.startsWith('/')) return withoutEnding(module) === withoutEnding(path);
  // Go imports a folder.
  const unit = path.endsWith('.go') ? posix.dirname(path) : withoutEnding(path);
  return module.includes(`/${posix.relative(posix.dirname(folder), unit)}/`);
}

/** The edited JavaScript that a runner's config file imports, such as `jest.base.js` or a preset in the workspace. */
export function usedByRunner(repo: Repo, tree: string, changes: readonly Change[]): Change[] {
  const edited = changes.filter(({ path, kind }) => kind === 'modify' && languageOf(path) === 'javascript');
  // Every verdict on a branch asks this about the same base.
  const hasNoConfig = storedFact(repo, 'no-runner-config-1', [tree]);
  if (edited.length === 0 || hasNoConfig.isKnown()) return [];
  const isConfig = (path: string) => testRoleOf(path) === 'runner' || posix.basename(path).startsWith('vite.config.');
  const names = filesWith(repo, tree, ['-e', ''], ['*conf*', '*workspace.*', '*.mocharc.*']).filter((name) =>
    isConfig(pathIn(tree, name)),
  );
  if (names.length === 0) {
    tryOrUndefined(hasNoConfig.save);
    return [];
  }
  const loadedBy = ([name, content = Buffer.alloc(0)]: [string, Buffer | undefined]) => {
    const preset = /\bpreset\W+?([@\w][^'"]*)/.exec(plainText(content))?.[1];
    return [...importsOf(pathIn(tree, name), content), ...(preset ? [`/${preset}/`] : [])];
  };
  const modules = new Set([...readBlobs(repo, names)].flatMap(loadedBy).map(withoutEnding));
  const isNamed = memoize((name: string) => [...modules].some((module) => module.startsWith(`/${name}/`)));
  const packagesOf = packageNames(repo, tree, edited);
  return edited.filter(({ path }) => modules.has(withoutEnding(path)) || packagesOf(path).some(isNamed));
}

/** Makes a function that gives the names of the workspace packages that a changed file lies in. */
function packageNames(repo: Repo, tree: string, changes: readonly Change[]): (path: string) => string[] {
  const folders = [...new Set(changes.flatMap(({ path }) => parentsOf(path)))];
  const manifests = readObjects(
    repo,
    folders.map((folder) => `${tree}:${folder}/package.json`),
  );
  const nameIn = (index: number) =>
    tryOrUndefined(() => JSON.parse(plainText(manifests[index]?.content ?? Buffer.alloc(0))).name);
  const names = new Map(folders.map((folder, index) => [folder, nameIn(index)]));
  return (path) =>
    parentsOf(path)
      .map((folder) => names.get(folder))
      .filter((name) => typeof name === 'string');
}

/**
 * Whether a new helper may replace what old tests use without naming it in this file. pytest finds a fixture by its
 * name, a base class calls its methods, and all files of a Go package share their names.
 */
export function overridesSupport(repo: Repo, base: string, { path, before, after }: TestFile): boolean {
  const names = after.helpers.map(({ name }) => name).filter((name) => !before.names.has(name));
  if (names.length === 0) return false;
  if (languageOf(path) === 'go') {
    const isInPackage = (each: string) => posix.dirname(each) === posix.dirname(path);
    return filesNaming(repo, base, names, ['*_test.go']).some(isInPackage);
  }
  if (languageOf(path) !== 'python' || before.tests.length + before.suites.length === 0) return false;
  return filesNaming(repo, base, names, ['*.py']).some((each) => belongsToTests(each) && !isCollectedTest(each));
}

/** The paths of a tree's files that have one of these words. */
export function filesNaming(repo: Repo, tree: string, words: readonly string[], globs?: string[]): string[] {
  const found = filesWith(repo, tree, ['-w', ...words.flatMap((word) => ['-e', word])], globs);
  return found.map((each) => pathIn(tree, each));
}
