// Compares the installed packages with the lock file, for npm, pnpm, yarn, bun and Python's virtual environments.
import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { parse as parseJsonc } from 'jsonc-parser';
import { type Repo, statePath } from '../../git/repo.ts';
import { makeStateFolder } from '../../git/scratch.ts';
import { debug } from '../../lib/debug.ts';
import { tryOrUndefined } from '../../lib/error.ts';
import { textOrEmpty, tryLstat, writeAtomic } from '../../lib/files.ts';
import { memoize } from '../../lib/grouping.ts';
import { sha256 } from '../../lib/hash.ts';
import { library } from '../../lib/library.ts';
import { runProgram } from '../../lib/program.ts';
import { isVenv, linksToSource, OWN_PACKAGE, packagesIn, rangesIn, readManifest } from './installs.ts';
import { compareVenv, PYTHON_MANAGERS } from './python.ts';
import { type Comparison, describe, type Pin, versionsByName } from './versions.ts';

export interface Disagreement extends Comparison {
  /** From the root. */
  lock: string;
  /** The command that installs what the lock file says. */
  install: string;
}

/** The folder of a lock file, and those of its workspace from there. */
interface Project {
  folder: string;
  members: string[];
}

interface Installed {
  name: string;
  version: string;
  /** From the lock file's folder. */
  path: string;
  /** The member whose own node_modules holds it, unless it lies inside another package. */
  owner?: string;
}

/** The versions that a lock file allows for a package. None means that it is extraneous. */
type Locked = (installed: Installed) => string[];

interface Manager {
  lock: string;
  install: string;
  /** The file in node_modules that shows that this manager filled it. */
  marker?: string;
  compare(text: string, project: Project): Comparison;
}

const NODE_MANAGERS: Manager[] = [
  { lock: 'pnpm-lock.yaml', install: 'pnpm install', marker: '.pnpm/lock.yaml', compare: comparePnpm },
  { lock: 'yarn.lock', install: 'yarn install', marker: '.yarn-integrity', compare: byVersions(readYarnLock) },
  { lock: 'npm-shrinkwrap.json', install: 'npm ci', marker: '.package-lock.json', compare: byVersions(readNpmLock) },
  { lock: 'package-lock.json', install: 'npm ci', marker: '.package-lock.json', compare: byVersions(readNpmLock) },
  { lock: 'bun.lock', install: 'bun install', compare: byVersions(readBunLock) },
  { lock: 'bun.lockb', install: 'bun install', compare: byVersions(readBinaryBunLock) },
];

const AGREEMENTS = 'installs-1';

export interface InstallPlaces {
  /** The checkouts whose node_modules and whose virtual environments a check would load. */
  modulesRoot: string;
  venvRoot: string;
  activeVenv?: string;
}

/** `tracked` has the tested tree's files, or at least its manifests and lock files. */
export function compareWithLocks(repo: Repo, tracked: readonly string[], places: InstallPlaces): Disagreement[] {
  const foldersWith = (name: string) => tracked.filter((path) => posix.basename(path) === name).map(posix.dirname);
  const locksOf = <Each extends { lock: string }>(managers: Each[], folder: string) =>
    managers.filter(({ lock }) => tracked.includes(posix.join(folder, lock)));
  const nodeFolders = new Set(NODE_MANAGERS.flatMap(({ lock }) => foldersWith(lock)));
  const pythonFolders = new Set(PYTHON_MANAGERS.flatMap(({ lock }) => foldersWith(lock)));
  const lockFolderOf = (folder: string): string =>
    nodeFolders.has(folder) || folder === '.' ? folder : lockFolderOf(posix.dirname(folder));

  const found: Disagreement[] = [];
  const add = (folder: string, manager: Pick<Manager, 'lock' | 'install'>, compare: () => Comparison) => {
    const lock = posix.join(folder, manager.lock);
    try {
      const { outdated, extraneous } = compare();
      if (outdated.length + extraneous.length === 0) return;
      found.push({ lock, install: manager.install, outdated: [...new Set(outdated)], extraneous });
    } catch (error) {
      debug(`${lock} cannot be read: ${error}`);
      const outdated = ['it cannot be read, as when a merge has left conflict markers in it'];
      found.push({ lock, install: manager.install, outdated, extraneous: [] });
    }
  };
  for (const folder of nodeFolders) {
    const inside = foldersWith('package.json').filter((each) => each !== folder && lockFolderOf(each) === folder);
    const members = ['.', ...inside.map((each) => posix.relative(folder, each))];
    const project = { folder: join(places.modulesRoot, folder), members };
    const managers = locksOf(NODE_MANAGERS, folder);
    const hasInstalled = ({ marker }: Manager) => marker && existsSync(join(project.folder, 'node_modules', marker));
    const manager = managers.find(hasInstalled) ?? (managers[0] as Manager);
    add(folder, manager, () => compareUnlessUnchanged(repo, manager, project));
  }
  for (const folder of pythonFolders) {
    const [manager] = locksOf(PYTHON_MANAGERS, folder);
    const local = ['.venv', 'venv'].map((name) => join(places.venvRoot, folder, name));
    const venv = local.find(isVenv) ?? (folder === '.' ? places.activeVenv : undefined);
    if (!manager || !venv) continue;
    // An environment outside the project may serve others too.
    const isPartial = manager.isPartial || !local.includes(venv);
    const text = textOrEmpty(join(places.venvRoot, folder, manager.lock));
    add(folder, manager, () => compareVenv(venv, { ...manager, isPartial }, text));
  }
  return found;
}

/** Reading every package would slow each commit, so an agreement holds until the lock file or a package is replaced. */
function compareUnlessUnchanged(repo: Repo, manager: Manager, project: Project): Comparison {
  const text = textOrEmpty(join(project.folder, manager.lock));
  const folders = project.members.map((member) => join(project.folder, member, 'node_modules'));
  const packages = folders.flatMap(packagesIn).map(({ path }) => path);
  // A sparse checkout may lack the lock file.
  if (packages.length === 0 || text === '') return { outdated: [], extraneous: [] };
  const markers = [manager.marker ?? '.bun', '.yarn-state.yml'].map((name) =>
    join(project.folder, 'node_modules', name),
  );
  const times = [...markers, ...packages].map((path) => `${path} ${tryLstat(path)?.ctimeMs}`);
  const state = sha256([text, ...times].join('\0'));
  const name = sha256(project.folder);
  if (textOrEmpty(statePath(repo, AGREEMENTS, name)) === state) return { outdated: [], extraneous: [] };

  const comparison = manager.compare(text, project);
  const agrees = comparison.outdated.length + comparison.extraneous.length === 0;
  if (agrees) tryOrUndefined(() => writeAtomic(join(makeStateFolder(repo, AGREEMENTS), name), state));
  return comparison;
}

/** Leaves out links to source, such as a workspace's own packages, which have no locked version. */
function listInstalled(root: string, folder: string, owner?: string): Installed[] {
  const installed: Installed[] = [];
  for (const entry of packagesIn(join(root, folder, 'node_modules'))) {
    if (entry.name === OWN_PACKAGE || (entry.isLink && linksToSource(entry.path))) continue;
    const { version, bundleDependencies, bundledDependencies } = readManifest(entry.path) ?? {};
    const path = posix.join(folder, 'node_modules', entry.name);
    // What was put there by hand loads without a manifest.
    installed.push({ name: entry.name, version: typeof version === 'string' ? version : '', path, owner });
    if (!entry.isLink && !bundleDependencies && !bundledDependencies) installed.push(...listInstalled(root, path));
  }
  return installed;
}

/** The packages that a workspace's members get from the top, where the lock file may want another version for them. */
function hoistedFor({ folder, members }: Project, installed: readonly Installed[]): Installed[] {
  const paths = new Set(installed.map(({ path }) => path));
  const atTop = installed.filter(({ owner }) => owner === '.');
  return members.slice(1).flatMap((owner) => {
    const manifest = readManifest(join(folder, owner));
    // An example or a fixture is no member, and a filtered install leaves some out.
    if (!existsSync(join(folder, 'node_modules', String(manifest?.name)))) return [];
    const ranges = rangesIn(manifest);
    const used = atTop.filter(({ name }) => Object.hasOwn(ranges, name));
    const asSeen = used.map((each) => ({ ...each, owner, path: posix.join(owner, each.path) }));
    return asSeen.filter(({ path }) => !paths.has(path));
  });
}

function byVersions(read: (text: string, project: Project) => Locked): Manager['compare'] {
  // Registries drop a leading `v` and build metadata.
  const plain = (version: string) => version.replace(/^[v=]+|\+.*/g, '');
  return (text, project) => {
    const lockedFor = read(text, project);
    const comparison: Comparison = { outdated: [], extraneous: [] };
    const all = project.members.flatMap((member) => listInstalled(project.folder, member, member));
    for (const installed of [...all, ...hoistedFor(project, all)]) {
      const locked = lockedFor(installed);
      // A package from git or a file may be locked by its address alone.
      const agrees = locked.some((version) => !/^v?\d+\./.test(version) || plain(version) === plain(installed.version));
      if (locked.length > 0 && installed.version && !agrees) comparison.outdated.push(describe(installed, locked));
      if (locked.length === 0 && installed.owner === '.')
        comparison.extraneous.push(join(project.folder, installed.path));
    }
    return comparison;
  };
}

interface NpmEntry {
  version?: string;
  resolved?: string;
  dependencies?: Record<string, NpmEntry>;
}

/** The first lock file format nests its entries, where later ones list them by path. */
function npmEntriesByPath({ dependencies = {} }: NpmEntry, parent = '.'): [string, NpmEntry][] {
  return Object.entries(dependencies).flatMap(([name, entry]): [string, NpmEntry][] => {
    const path = posix.join(parent, 'node_modules', name);
    return [[path, entry], ...npmEntriesByPath(entry, path)];
  });
}

function readNpmLock(text: string, { folder }: Project): Locked {
  const lock = JSON.parse(text);
  // It locks nothing, so any version agrees with it.
  if (!lock.lockfileVersion && !lock.packages && !lock.dependencies) return () => ['*'];
  const entries = new Map<string, NpmEntry>(lock.packages ? Object.entries(lock.packages) : npmEntriesByPath(lock));
  const pins = [...entries].map(([path, { version = '*' }]): Pin => [path.replace(/.*node_modules\//, ''), version]);
  const versionsOf = versionsByName(pins);
  // A package from git keeps its version from one commit to the next, so npm's record of the install is asked.
  const record = tryOrUndefined(() => JSON.parse(textOrEmpty(join(folder, 'node_modules/.package-lock.json'))));
  const commitOf = (entry?: NpmEntry) => /^git.*#(\w{7})/.exec(entry?.resolved ?? '')?.[1];
  return ({ name, path }) => {
    const entry = entries.get(path);
    const [wanted, present] = [entry, record?.packages?.[path]].map(commitOf);
    if (wanted && present && wanted !== present) return [`${entry?.version} at ${wanted}`];
    if (entry) return [entry.version ?? '*'];
    // A copy that the lock file does not have hides the one that it has further up.
    const hidden = entries.get(`node_modules/${name}`)?.version;
    return hidden ? [hidden] : versionsOf(name);
  };
}

/** Yarn 1's format is not YAML, but an entry starts in the same way in every version. */
function readYarnLock(text: string, { folder }: Project): Locked {
  const byRequest = new Map<string, string>();
  for (const [, requests = '', version = ''] of text.matchAll(/^(\S.*):\r?\n {2}version:? "?([^"\r\n]+)/gm))
    for (const request of requests.replaceAll('"', '').split(', ')) byRequest.set(request, version);
  const pins = [...byRequest].map(([request, version]): Pin => [request.replace(/(?<=.)@.*/, ''), version]);
  const versionsOf = versionsByName(pins);
  const rangesOf = memoize((member) => rangesIn(readManifest(join(folder, member))));
  return ({ name, owner }) => {
    const range = owner && rangesOf(owner)[name];
    const requested = byRequest.get(`${name}@${range}`) ?? byRequest.get(`${name}@npm:${range}`);
    return requested ? [requested] : versionsOf(name);
  };
}

/** A key is a package's name, after those of the packages that it is nested in. */
function readBunLock(text: string): Locked {
  const { packages, workspaces } = parseJsonc(text);
  const entries = Object.entries<string[]>(packages);
  const byKey = new Map(entries.map(([key, [id = '']]) => [key, id.replace(/^.[^@]*@/, '')]));
  const pins = [...byKey].map(([key, version]): Pin => [/(@[^/]+\/)?[^/]+$/.exec(key)?.[0] ?? key, version]);
  const versionsOf = versionsByName(pins);
  return ({ name, owner }) => {
    const direct = owner && (byKey.get(`${workspaces?.[owner]?.name}/${name}`) ?? byKey.get(name));
    return direct ? [direct] : versionsOf(name);
  };
}

/** Bun prints its binary lock file in the format of yarn 1. */
function readBinaryBunLock(_text: string, project: Project): Locked {
  const { status, stdout, output } = runProgram('bun', ['./bun.lockb'], { cwd: project.folder });
  if (status !== 0) throw new Error(output);
  return readYarnLock(stdout, project);
}

interface PnpmLock {
  importers?: Record<string, Record<string, Record<string, { version?: string }>>>;
  packages?: object;
  snapshots?: object;
}

/** pnpm keeps the part of the lock file that it has installed. */
function comparePnpm(text: string, project: Project): Comparison {
  const installedText = textOrEmpty(join(project.folder, 'node_modules/.pnpm/lock.yaml'));
  if (installedText === text) return { outdated: [], extraneous: [] };
  const read = (yaml: string) => library('js-yaml').loadAll(yaml).at(-1) as PnpmLock;
  const idsIn = ({ snapshots, packages = {} }: PnpmLock) => Object.keys(snapshots ?? packages);
  const pinOf = (id: string): Pin => {
    const [, name = id, version = ''] = /^\/?(.[^@]*)@([^(]*)/.exec(id) ?? [];
    return [name, version];
  };
  const wanted = read(text);
  const versionsOf = versionsByName(idsIn(wanted).map(pinOf));
  if (!installedText) return byVersions(() => (installed) => versionsOf(installed.name))(text, project);

  const directIn = ({ importers = {} }: PnpmLock) =>
    Object.entries(importers).flatMap(([member, { dependencies, devDependencies, optionalDependencies }]) =>
      Object.entries({ ...dependencies, ...devDependencies, ...optionalDependencies }).map(
        ([name, { version }]) => `${name}@${version}(in ${member})`,
      ),
    );
  const installed = read(installedText);
  const locked = new Set([...directIn(wanted), ...idsIn(wanted)]);
  const others = [...directIn(installed), ...idsIn(installed)].filter((id) => !locked.has(id)).map(pinOf);
  const outdated = others.filter(([name]) => name !== OWN_PACKAGE).map((pin) => pin.join(' '));
  return { outdated, extraneous: [] };
}
