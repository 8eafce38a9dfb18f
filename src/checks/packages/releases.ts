// Finds a release of the project that Python loaded in place of the tested code. Its install does not say where it is from.
import { join, posix, relative } from 'node:path';
import type { Differences } from '../../git/worktree.ts';
import { textOrEmpty } from '../../lib/files.ts';
import { groupBy } from '../../lib/grouping.ts';
import { isWithin, realPath, withSlashes } from '../../lib/platform.ts';
import { differ } from './own-files.ts';
import { type Distribution, plainName, recordOf, SITE } from './python.ts';

export interface Imports {
  /** The folder that holds the tested tree. */
  folder: string;
  differences: Differences;
  /** Every file that the check's Pythons loaded. */
  files: readonly string[];
  /** Whether a path that the tested tree lacks was deleted or never added. */
  wasSource(path: string): boolean;
}

const EXTENSION = /\.(so|pyd)$/;

/**
 * Those of `candidates`, which were loaded from `site`, that are not the tree's file with the same import path.
 * `distributions` are those that were loaded from there.
 */
export function findReleasedFiles(
  imports: Imports,
  site: string,
  candidates: readonly string[],
  distributions: readonly Distribution[],
): string[] {
  const tracked = new Set(imports.differences.findTracked(''));
  const names = candidates.map((path) => withSlashes(relative(site, path)));
  for (const root of importRoots(imports, tracked)) {
    const isTracked = (name: string) => tracked.has(posix.join(root, name));
    for (const [entry, modules] of groupBy(names, (name) => entryOf(name, isTracked))) {
      // A wrapper such as src/redis/ shares a name or two with the package that it wraps. A release shares most.
      if (modules.filter(isTracked).length * 2 < modules.length) continue;
      const isOutdated = (name: string) => {
        const source = posix.join(root, name);
        if (isTracked(name)) return differ(join(site, name), join(imports.folder, source));
        return EXTENSION.test(name) || imports.wasSource(source);
      };
      const outdated = [...modules, ...dataFilesOf(entry, root, tracked)].filter(isOutdated);
      const isForTool = () => isRequired(join(site, entry), distributions) && !missesTree(imports, site, root, entry);
      if (outdated.length > 0 && !isForTool()) return outdated;
    }
  }
  return [];
}

/** Each project's folder, its src/, and any other folder of its that a manifest names. A package is none. */
function importRoots({ folder, differences }: Imports, tracked: ReadonlySet<string>): string[] {
  const roots = new Set(['.', 'src']);
  for (const manifest of differences.findTracked('(?:pyproject\\.toml|setup\\.py|setup\\.cfg)')) {
    const words = textOrEmpty(join(folder, manifest)).match(/\w[\w/-]*/g) ?? [];
    for (const word of ['.', 'src', ...words]) roots.add(posix.join(posix.dirname(manifest), word, '.'));
  }
  const parents = new Set([...tracked].flatMap((path) => [posix.dirname(path), posix.dirname(posix.dirname(path))]));
  const isPackage = (root: string) => root !== '.' && tracked.has(`${root}/__init__.py`);
  return [...roots].filter((root) => (parents.has(root) || root.endsWith('src')) && !isPackage(root));
}

/** The first file that an import of the module runs: the outermost `__init__.py` that the tree has, or the module. */
function entryOf(name: string, isTracked: (name: string) => boolean): string {
  const steps = name.split('/');
  const initializers = steps.slice(1).map((_, index) => `${steps.slice(0, index + 1).join('/')}/__init__.py`);
  return initializers.find(isTracked) ?? name;
}

/** No import shows the use of a data file. */
function dataFilesOf(entry: string, root: string, tracked: ReadonlySet<string>): string[] {
  if (!entry.endsWith('/__init__.py')) return [];
  const folder = posix.join(root, posix.dirname(entry));
  const data = [...tracked].filter((path) => path.startsWith(`${folder}/`) && !/\.pyi?$/.test(path));
  return data.map((path) => posix.relative(root, path));
}

/** Whether another distribution depends on the one with this file, as pytest does on iniconfig. */
function isRequired(file: string, distributions: readonly Distribution[]): boolean {
  const owner = distributions.find((each) => recordOf(each).some(({ path }) => path === file));
  const requirementsOf = ({ info }: Distribution) =>
    textOrEmpty(join(info, 'METADATA')).match(/(?<=^Requires-Dist: )[\w.-]+/gm) ?? [];
  const required = distributions.filter((each) => each !== owner).flatMap(requirementsOf);
  return owner !== undefined && required.map(plainName).includes(plainName(owner.name));
}

/** Whether the tree's tests were loaded and its package was not, so that they got the tool's copy. A linter loads neither. */
function missesTree({ folder, files }: Imports, site: string, root: string, entry: string): boolean {
  const source = join(folder, root, entry);
  const others = files.filter((path) => !isWithin(site, path));
  const hasLoadedIt = others.some((path) => withSlashes(path).endsWith(`/${entry}`) && !differ(path, source));
  const tested = realPath(folder);
  return !hasLoadedIt && others.some((path) => !SITE.test(path) && isWithin(tested, realPath(path)));
}
