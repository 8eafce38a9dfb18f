// Finds the installed packages and build folders that a check would load, and whether they lead to another checkout.
import { existsSync, readFileSync, readlinkSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join, posix, resolve } from 'node:path';
import { LOCK_FILES } from '../../config/paths.ts';
import type { Repo } from '../../git/repo.ts';
import type { Differences } from '../../git/worktree.ts';
import { tryOrUndefined } from '../../lib/error.ts';
import { entriesOf, textOrEmpty } from '../../lib/files.ts';
import { IS_WINDOWS, inFolder, PYTHON, realPath, withSlashes } from '../../lib/platform.ts';
import { runProgram } from '../../lib/program.ts';
import { type Checkouts, foldersUpFrom } from '../isolation/checkouts.ts';

export interface Installs {
  /** The checkout whose node_modules this worktree uses, where it has none of its own. */
  inheritedFrom?: string;
  /** The node_modules of another repository that holds this one, such as a superproject, where this has none. */
  outerModules?: string;
  /** The folders that have a package.json, from the root. */
  packageFolders: string[];
  /** The node_modules folders and the virtual environments that a check would load packages from. */
  modules: string[];
  venvs: string[];
  /** Packages that are links to source outside the project, as `npm link` makes. */
  linkedOutside: { name: string; folder: string }[];
  editables: EditableInstall[];
  /** Whether a check in the working tree would load another checkout's code, or miss its packages. */
  reachesOtherCheckout: boolean;
}

/** A Python environment that imports this project from a checkout. */
export interface EditableInstall {
  file: string;
  checkout: string;
  /** The virtual environment, where it is one that a copy can replace. */
  venv?: string;
}

/** CI installs the target's version over the branch's. */
export const OWN_PACKAGE = 'install-gates';

export const EDITABLE_FILE = /\.(pth|egg-link)$|^_+editable.*\.py$/;
/** An absolute path on a line of its own, in quotes, or in a file URL. */
export const PATH_IN_TEXT = IS_WINDOWS
  ? /(?<=^|['"]|file:\/\/\/)[a-z]:[\\/][^'"\r\n]*/gim
  : /(?<=^|['"]|file:\/\/)\/(?!\/)[^'"\r\n]*/gm;

export const readManifest = (folder: string) =>
  tryOrUndefined(() => JSON.parse(textOrEmpty(join(folder, 'package.json'))));

export function rangesIn(manifest?: Record<string, Record<string, string>>): Record<string, string> {
  return { ...manifest?.devDependencies, ...manifest?.dependencies, ...manifest?.optionalDependencies };
}

const BUILD_FOLDER = /^(dist|lib|build|out|target|\.next|\.output|(cmake-)?build-.*|.*-(build|target))$/;
/** The name only ever makes a folder more suspect. It is never the reason for a pass. */
export const isNamedLikeBuild = (path: string): boolean => BUILD_FOLDER.test(basename(path));

export function sitePackagesOf(venv: string): string[] {
  const libraries = ['Lib', ...entriesOf(join(venv, 'lib')).map(({ name }) => join('lib', name))];
  return libraries.map((library) => join(venv, library, 'site-packages'));
}

export const isVenv = (folder: string): boolean => existsSync(inFolder(folder, 'pyvenv.cfg'));

const MANAGERS_FILES = /(^|\/)(node_modules|\.yarn|\.pnp\.[^/]+|[^/]+\.egg-info)(\/|$)/;

/** A lock file that git ignores, or the metadata of an editable install. A copy gets these with the packages. */
export const describesInstall = (path: string): boolean => LOCK_FILES.has(basename(path)) || path.endsWith('.egg-info');

/** Whether a path outside git is one that a package manager fills. */
export const isFromInstall = (root: string, path: string): boolean =>
  MANAGERS_FILES.test(path) || describesInstall(path) || isVenv(join(root, path));

export const isInNodeModules = (path: string): boolean => withSlashes(path).split('/').includes('node_modules');

export function findInstalls(
  repo: Repo,
  checkouts: Checkouts,
  { findTracked }: Differences,
  commands: readonly string[],
): Installs {
  const manifests = findTracked('(?:package\\.json|pyproject\\.toml|setup\\.py|setup\\.cfg)');
  const isNode = (path: string) => path.endsWith('package.json');
  const packageFolders = [...new Set(['.', ...manifests.filter(isNode).map(posix.dirname)])];
  const pythonFolders = manifests.filter((path) => !isNode(path)).map(posix.dirname);
  const usesPython = pythonFolders.length > 0 || commands.some((command) => /\bpy(thon|test)/.test(command));
  const venvs = findVenvs(repo, pythonFolders, commands);
  const editables = usesPython ? findEditableInstalls(repo, checkouts, venvs, commands) : [];
  const { isForeign, ...modules } = inspectNodeModules(repo, checkouts, packageFolders);
  const reachesOtherCheckout =
    isForeign || sharesBuildFolder(repo, checkouts) || editables.some(({ checkout }) => checkout !== repo.root);
  return { ...modules, packageFolders, venvs, editables, reachesOtherCheckout };
}

/** Whether a build or vendor folder is a link to a place that another checkout may fill. */
function sharesBuildFolder({ root, commonDir }: Repo, checkouts: Checkouts): boolean {
  // Cargo is given a folder of its own instead, in variables.ts.
  const isCargoTargetDir = (name: string) => name === 'target' && existsSync(join(root, 'Cargo.toml'));
  return entriesOf(root)
    .filter(
      (entry) =>
        entry.isSymbolicLink() &&
        (isNamedLikeBuild(entry.name) || entry.name === 'vendor') &&
        !isCargoTargetDir(entry.name),
    )
    .map(({ name }) => join(root, name))
    .some((link) => checkouts.isForeign(link) || (!checkouts.rootOf(link) && existsSync(join(commonDir, 'worktrees'))));
}

function inspectNodeModules({ root }: Repo, checkouts: Checkouts, packageFolders: readonly string[]) {
  const modulesIn = (...folders: string[]) => join(...folders, 'node_modules');
  const own = packageFolders.map((folder) => modulesIn(root, folder)).filter((folder) => existsSync(folder));
  // Node also looks in every folder above, which for a nested worktree includes the main one, and on NODE_PATH.
  const fallbacks = [
    ...foldersUpFrom(dirname(root)).map((folder) => modulesIn(folder)),
    ...(process.env.NODE_PATH ?? '').split(delimiter).filter((entry) => isAbsolute(entry) && isInNodeModules(entry)),
  ].filter((folder) => existsSync(folder));
  const [ownPackages, fallbackPackages] = [own.flatMap(packagesIn), fallbacks.flatMap(packagesIn)];
  const ownNames = new Set(ownPackages.map(({ name }) => name));
  const inherited = fallbackPackages.filter(({ name }) => !ownNames.has(name));

  const links = [...ownPackages, ...inherited].filter(({ path, isLink }) => isLink && linksToSource(path));
  const hasForeignSource = links.some(({ path }) => checkouts.isForeign(path));
  const linkedOutside = links.filter(({ folder, path }) => own.includes(folder) && !checkouts.rootOf(path));
  const hasOwnInstall = ownPackages.some(({ folder }) => !checkouts.isForeign(folder));
  const foreign = [...ownPackages, ...inherited].find(({ folder }) => checkouts.isForeign(folder));
  const inheritedFrom = foreign && checkouts.rootOf(foreign.folder);
  if (!inheritedFrom) {
    const outer = hasOwnInstall ? undefined : fallbacks.find((folder) => existsSync(join(dirname(folder), '.git')));
    return { modules: outer ? [outer] : own, linkedOutside, outerModules: outer, isForeign: hasForeignSource };
  }
  // A package that this worktree has removed would still be found in the other one.
  if (hasOwnInstall) return { modules: own, linkedOutside, isForeign: true };
  // Looking upward finds only the top node_modules, not those of a workspace's packages.
  const missesPackages = packageFolders.some(
    (folder) =>
      folder !== '.' && !existsSync(modulesIn(root, folder)) && packagesIn(modulesIn(inheritedFrom, folder)).length > 0,
  );
  const modules = packageFolders.map((folder) => modulesIn(inheritedFrom, folder));
  return { modules, linkedOutside, inheritedFrom, isForeign: hasForeignSource || missesPackages };
}

export function packagesIn(folder: string) {
  const list = (scope: string) =>
    entriesOf(join(folder, scope))
      .filter(({ name }) => !name.startsWith('.'))
      .map((entry) => {
        const name = posix.join(scope, entry.name);
        return { folder, name, path: join(folder, name), isLink: entry.isSymbolicLink() };
      });
  return list('').flatMap((entry) => (entry.name.startsWith('@') ? list(entry.name) : entry));
}

/** Nearly all of pnpm's links lead into its store, and need no second look. */
export const linksToSource = (link: string): boolean =>
  !withSlashes(readlinkSync(link)).includes('.pnpm/') && !isInNodeModules(realPath(link));

/** The environments whose programs the commands name, as in `.venv/bin/pytest`. */
const venvsNamedIn = (commands: readonly string[]): string[] =>
  commands.flatMap((command) => command.match(/[^\s'"=;&|(]+(?=\/(?:bin|Scripts)\/)/g) ?? []);

function findVenvs({ root }: Repo, projectFolders: readonly string[], commands: readonly string[]): string[] {
  const { PATH = '', VIRTUAL_ENV = '.venv' } = process.env;
  const local = ['.', ...projectFolders].flatMap((folder) => [inFolder(folder, '.venv'), inFolder(folder, 'venv')]);
  const onPath = PATH.split(delimiter)
    .map(dirname)
    .filter((folder) => !isAbsolute(folder) || isVenv(folder));
  const candidates = [...local, VIRTUAL_ENV, ...venvsNamedIn(commands), ...onPath];
  return [...new Set(candidates.map((path) => resolve(root, path)))].filter(isVenv);
}

function findEditableInstalls(
  { root }: Repo,
  checkouts: Checkouts,
  venvs: readonly string[],
  commands: readonly string[],
): EditableInstall[] {
  // A command that names an environment outside the worktree would use it in a copy too.
  const outside = venvsNamedIn(commands).filter((path) => isAbsolute(path) || path.startsWith('..'));
  const isFixed = (venv: string) => outside.some((path) => resolve(root, path) === venv) || hasFixedLaunchers(venv);
  const editablesIn = (site: string, venv?: string) => {
    const names = entriesOf(site).map(({ name }) => name);
    const files = names.filter((name) => EDITABLE_FILE.test(name)).map((name) => join(site, name));
    return files.flatMap((file) => checkoutsNamedIn(file, checkouts).map((checkout) => ({ file, checkout, venv })));
  };

  const inVenvs = venvs.flatMap((venv) =>
    sitePackagesOf(venv).flatMap((site) => editablesIn(site, isFixed(venv) ? undefined : venv)),
  );
  const known = new Set(venvs.flatMap(sitePackagesOf).map((site) => realPath(site)));
  const otherSites = defaultSitePackages(root).filter((site) => !known.has(realPath(site)));
  return [...inVenvs, ...otherSites.flatMap((site) => editablesIn(site))];
}

function checkoutsNamedIn(file: string, checkouts: Checkouts): string[] {
  const paths = textOrEmpty(file).match(PATH_IN_TEXT) ?? [];
  const roots = paths.map((path) => checkouts.rootOf(path));
  return [...new Set(roots.filter((root) => root !== undefined))];
}

/** On Windows, uv builds the interpreter's path into programs such as pytest.exe, where a copy cannot change it. */
function hasFixedLaunchers(venv: string): boolean {
  const settings = IS_WINDOWS ? readFileSync(join(venv, 'pyvenv.cfg'), 'utf8') : '';
  return /^uv =/m.test(settings) && !/^relocatable = true/m.test(settings);
}

/** Python itself is asked, because a shim such as pyenv's hides where it is installed. */
function defaultSitePackages(root: string): string[] {
  const script = 'import site; print(*site.getsitepackages(), site.getusersitepackages(), sep="\\n")';
  const { status, output } = runProgram(PYTHON, ['-I', '-c', script], { cwd: root });
  return status === 0 ? output.split(/\r?\n/).filter(isAbsolute) : [];
}
