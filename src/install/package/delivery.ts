// Decides how the package reaches every clone: as a version from the registry, or as a committed tarball.
// Never as a URL: npm 12 refuses those, and the other managers would have to build the package in every clone.

import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { join, posix, resolve } from 'node:path';
import { type Repo, typedPath } from '../../git/repo.ts';
import { GatesError } from '../../lib/error.ts';
import { textOrEmpty, withTempFolder, writeAtomic } from '../../lib/files.ts';
import { packagePath } from '../../lib/package.ts';
import { isWithin } from '../../lib/platform.ts';
import { runProgram } from '../../lib/program.ts';
import { shellQuote } from '../../lib/text.ts';
import { printError } from '../../output/terminal.ts';
import type { FileEdit } from '../edit.ts';
import type { Launcher } from '../wiring/launcher.ts';
import { packageLocations } from '../wiring/launcher.ts';
import { LAUNCHER_PATH } from '../wiring/paths.ts';
import {
  isPackage,
  isSameBuild,
  isTarballName,
  PACKAGE_NAME,
  packPackage,
  type Tarball,
  tarballName,
} from './files.ts';
import { isUnsynced, managerCommand } from './manager.ts';
import { declaredSpec, manifestEdits } from './manifest.ts';
import type { Project } from './project.ts';

export interface Delivery {
  launcher: Launcher;
  edits: FileEdit[];
  /** The project whose package manager must install the package now. */
  toSync?: Project;
}

/** A version, range or tag on the registry, or a tarball to commit. */
type Source = { spec: string } | Tarball;

const INSTALLED_PATH = `node_modules/${PACKAGE_NAME}`;
const LOCAL_SPEC = /^(file:|link:|\.|\/|~\/|[a-z]:[\\/])|^[^:]+\.(tgz|tar\.gz)$/i;
const URL_SPEC = /^(git[+:@]|(https?|ssh|github|gitlab|bitbucket|gist):|\w[\w.-]*\/[\w.-]+(#|$))|\.git(#|$)/;

const isUrl = (spec: string) => URL_SPEC.test(spec) && !LOCAL_SPEC.test(spec);

export function planDelivery(
  repo: Repo,
  project: Project | undefined,
  existing: Launcher | undefined,
  from: string | undefined,
): Delivery {
  if (project?.manifest.name === PACKAGE_NAME) {
    return { launcher: { home: project.folder, fix: managerCommand(project, 'install') }, edits: [] };
  }
  const keepsSpec = from === undefined && isInstalledCopy(repo, project, existing);
  if (project) return asDependency(repo, project, from, keepsSpec);
  return keepsSpec && existing ? { launcher: existing, edits: [] } : withoutProject(repo, findSource(from));
}

function asDependency(repo: Repo, project: Project, from: string | undefined, keepsSpec: boolean): Delivery {
  const skipsScripts = /^ignore-scripts *= *true/m.test(textOrEmpty(resolve(repo.root, project.folder, '.npmrc')));
  const thenArm = skipsScripts ? ` && sh ${posix.relative(project.folder, LAUNCHER_PATH)} arm` : '';
  const home = posix.join(project.folder, INSTALLED_PATH);
  const launcher = { home, fix: managerCommand(project, `install${thenArm}`) };
  const declared = declaredSpec(project);
  const unfinished = isUnsynced(repo) ? project : undefined;
  if (keepsSpec && declared) return { launcher, edits: manifestEdits(repo, project, declared), toSync: unfinished };

  const source = findSource(from);
  const spec = 'spec' in source ? source.spec : `file:${posix.relative(project.folder, tarballPath(source))}`;
  const edits = [
    ...tarballEdits(repo, 'spec' in source ? undefined : source, true),
    ...manifestEdits(repo, project, spec),
  ];
  const [installed] = packageLocations(repo, launcher);
  const isCurrent = spec === declared && installed && (from !== undefined || isSameBuild(installed, packagePath()));
  return { launcher, edits, toSync: isCurrent ? unfinished : project };
}

/** Each teammate runs one npx command, which copies the package into the git directory. */
function withoutProject(repo: Repo, source: Source): Delivery {
  // With no lock file, only an exact version gives every clone the same package.
  const spec = 'spec' in source ? source.spec.replace(/^[\^~]?(?=\d)/, `${PACKAGE_NAME}@`) : `./${tarballPath(source)}`;
  const fix = `npx --yes --package=${shellQuote(/[:/@]/.test(spec) ? spec : `${PACKAGE_NAME}@${spec}`)} gates arm`;
  return { launcher: { home: INSTALLED_PATH, fix }, edits: tarballEdits(repo, 'spec' in source ? undefined : source) };
}

/** Whether the running code is the copy that the repository has installed. */
function isInstalledCopy(repo: Repo, project: Project | undefined, existing: Launcher | undefined): boolean {
  const running = realpathSync(packagePath());
  const locations = packageLocations(repo, existing ?? { home: posix.join(project?.folder ?? '.', INSTALLED_PATH) });
  const isUnderYarn = isWithin(join(repo.root, project?.folder ?? '.', '.yarn'), running);
  return isUnderYarn || locations.some((location) => realpathSync(location) === running);
}

function findSource(from: string | undefined): Source {
  if (from === undefined) {
    const spec = specOfThisCopy();
    return spec && !LOCAL_SPEC.test(spec) && !isUrl(spec) ? { spec } : packPackage(packagePath());
  }
  const spec = from === PACKAGE_NAME ? 'latest' : from.replace(new RegExp(`^${PACKAGE_NAME}@`), '');
  if (LOCAL_SPEC.test(spec)) return packLocal(spec);
  return isUrl(spec) ? packUrl(spec) : { spec };
}

/** npx and similar tools record what they were asked for in the package.json beside their node_modules. */
function specOfThisCopy(): string | undefined {
  const [folder = '', inside] = packagePath().split(/[\\/]node_modules[\\/]/);
  const file = join(folder, 'package.json');
  if (inside === undefined || !existsSync(file)) return undefined;
  const { dependencies, devDependencies } = JSON.parse(readFileSync(file, 'utf8'));
  return dependencies?.[PACKAGE_NAME] ?? devDependencies?.[PACKAGE_NAME];
}

function packLocal(from: string): Tarball {
  const path = typedPath(from.replace(/^(file|link):/, ''));
  if (isPackage(path)) return packPackage(path);
  const content = statSync(path, { throwIfNoEntry: false })?.isFile() ? readFileSync(path) : undefined;
  const isGzip = content?.[0] === 0x1f && content[1] === 0x8b;
  if (isGzip) return { name: tarballName(createHash('sha256').update(content).digest('hex')), content };
  throw new GatesError(
    `--from ${from} is neither a tarball of ${PACKAGE_NAME} nor a folder where it is built`,
    'Give a version, a git URL, or the tarball that `npm pack` makes.',
  );
}

/** Has npm fetch and build the package in a temporary project, where the URL is the only dependency. */
function packUrl(url: string): Tarball {
  return withTempFolder('fetch', (folder) => {
    printError('Fetching the package …');
    writeAtomic(join(folder, 'package.json'), JSON.stringify({ dependencies: { [PACKAGE_NAME]: url } }));
    const allowed = ['--allow-git=root', '--allow-remote=root', '--ignore-scripts=false'];
    const { output } = runProgram('npm', ['install', ...allowed, '--legacy-peer-deps', '--no-audit'], { cwd: folder });
    if (isPackage(join(folder, INSTALLED_PATH))) return packPackage(join(folder, INSTALLED_PATH));
    throw new GatesError(
      `npm could not get ${PACKAGE_NAME} from ${url}:\n${output}`,
      'Correct the URL, or leave --from out to use the copy that is running.',
    );
  });
}

const tarballPath = ({ name }: Tarball) => `.gates/${name}`;

function presentTarballs(repo: Repo): string[] {
  const folder = join(repo.root, '.gates');
  return existsSync(folder) ? readdirSync(folder).filter(isTarballName) : [];
}

/** Whether the repository holds a packed copy once the delivery's edits are applied. */
export function hasTarball(repo: Repo, { edits }: Delivery): boolean {
  const changes = edits.filter(({ path }) => isTarballName(posix.basename(path)));
  return changes.some(({ content }) => content !== null) || presentTarballs(repo).length > changes.length;
}

/** The edits that add this tarball, if one is given, and remove all others. */
export function tarballEdits(repo: Repo, tarball: Tarball | undefined, isDependency = false): FileEdit[] {
  const present = presentTarballs(repo);
  const edits: FileEdit[] = present
    .filter((name) => name !== tarball?.name)
    .map((name) => ({ path: `.gates/${name}`, content: null, why: 'a packed copy of the package' }));
  if (tarball && !present.includes(tarball.name)) {
    edits.push({ path: tarballPath(tarball), content: tarball.content, why: 'a packed copy, for teammates' });
  }
  if (!tarball && present.length === 0) return edits;
  // export-ignore keeps it out of setuptools-scm's sdists. A source archive of a Node project needs it to install.
  const attributes = `*.tgz binary -filter${isDependency ? '' : ' export-ignore'}\n`;
  const settings = Object.entries({ '.gates/.gitattributes': attributes, '.gates/.gitignore': '!*.tgz\n' });
  const why = 'has git keep the packed copy as it is';
  return [...edits, ...settings.map(([path, content]) => ({ path, content: tarball ? content : null, why }))];
}
