// Compares a Python virtual environment with the lock file, and its files with the digests that the installer recorded.
import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { entriesOf, textOrEmpty, tryLstat } from '../../lib/files.ts';
import { library } from '../../lib/library.ts';
import { foldersUpFrom } from '../isolation/checkouts.ts';
import { sitePackagesOf } from './installs.ts';
import { type Comparison, describe, type Pin, versionsByName } from './versions.ts';

interface PythonManager {
  lock: string;
  install: string;
  read(text: string): Pin[];
  /** The file need not list every package. */
  isPartial?: boolean;
}

export const PYTHON_MANAGERS: PythonManager[] = [
  { lock: 'uv.lock', install: 'uv sync', read: readTomlLock },
  { lock: 'poetry.lock', install: 'poetry install', read: readTomlLock },
  { lock: 'pdm.lock', install: 'pdm sync', read: readTomlLock },
  { lock: 'Pipfile.lock', install: 'pipenv sync --dev', read: readPipfileLock },
  { lock: 'requirements.txt', install: 'pip install -r requirements.txt', read: readRequirements, isPartial: true },
];

/** A new environment may have these before anything is installed. */
const SEEDED = ['pip', 'setuptools', 'wheel'];
const CONDA_INSTALL_MS = 60_000;

export const SITE = /^.*[\\/](site|dist)-packages(?=[\\/])/;

export interface Distribution {
  name: string;
  version: string;
  site: string;
  /** Its .dist-info folder. */
  info: string;
}

export const distributionsIn = (venv: string): Distribution[] => sitePackagesOf(venv).flatMap(distributionsOf);

export function distributionsOf(site: string): Distribution[] {
  const found: Distribution[] = [];
  for (const entry of entriesOf(site)) {
    const [, name, version] = /^([^-]+)-(.+)\.dist-info$/.exec(entry.name) ?? [];
    if (name && version) found.push({ name, version, site, info: join(site, entry.name) });
  }
  return found;
}

export const plainName = (name: string): string => name.toLowerCase().replace(/[-_.]+/g, '_');

export const isFromConda = (info: string): boolean => textOrEmpty(join(info, 'INSTALLER')).trim() === 'conda';

/** conda writes its own paths into a package's files as it installs them, and leaves the RECORD as it was built. */
function installTimeOf({ info }: Distribution): number {
  if (isFromConda(info)) return (tryLstat(info)?.ctimeMs ?? 0) + CONDA_INSTALL_MS;
  return tryLstat(join(info, 'RECORD'))?.mtimeMs ?? 0;
}

/** The rows of a distribution's RECORD, with absolute paths. Bytecode has no digest, and is left out. */
export function recordOf({ site, info }: Distribution): { path: string; digest: string }[] {
  const rows = textOrEmpty(join(info, 'RECORD')).matchAll(/^"?(.+?)"?,sha256=([\w-]+)/gm);
  return Array.from(rows, ([, path = '', digest = '']) => ({ path: join(site, path), digest }));
}

/** The files of a distribution that were written after its install, and do not have the recorded content. */
export function editedFilesOf(distribution: Distribution, only?: ReadonlySet<string>): string[] {
  const installed = installTimeOf(distribution);
  const isEdited = ({ path, digest }: { path: string; digest: string }) => {
    if (only && !only.has(path)) return false;
    const stats = tryLstat(path);
    if (!stats?.isFile() || stats.mtimeMs <= installed) return false;
    const actual = createHash('sha256').update(readFileSync(path)).digest('base64url');
    // Two distributions may bring the same file, and then the later one's counts.
    return actual !== digest && !isRecordedIn(distribution.site, actual);
  };
  const inSite = recordOf(distribution).filter(({ path }) => path.startsWith(distribution.site));
  const code = inSite.filter(({ path }) => !path.startsWith(distribution.info));
  return code.filter(isEdited).map(({ path }) => path);
}

const isRecordedIn = (site: string, digest: string): boolean =>
  entriesOf(site).some(({ name }) => textOrEmpty(join(site, name, 'RECORD')).includes(digest));

export function compareVenv(venv: string, manager: PythonManager, text: string): Comparison {
  const plain = (version: string) => version.toLowerCase().replace(/(\.0)*(\+.*)?$/, '');
  const versionsOf = versionsByName(manager.read(text).map(([name, version]) => [plainName(name), version]));
  const comparison: Comparison = { outdated: [], extraneous: [] };
  const kept = new Set<string>();
  const unlocked: Distribution[] = [];
  const distributions = distributionsIn(venv);
  for (const distribution of distributions) {
    const locked = versionsOf(plainName(distribution.name));
    const agrees = locked.map(plain).includes(plain(distribution.version));
    if (locked.length > 0 && !agrees) comparison.outdated.push(describe(distribution, locked));
    if (locked.length === 0 && !manager.isPartial && !needsNoLock(distribution)) unlocked.push(distribution);
  }
  if (unlocked.length === 0) return comparison;

  // A whole folder goes where it can, since Python would import an empty one.
  for (const distribution of distributions.filter((each) => !unlocked.includes(each)))
    for (const { path } of recordOf(distribution)) for (const step of stepsTo(distribution.site, path)) kept.add(step);
  for (const distribution of unlocked) {
    const inSite = recordOf(distribution).filter(({ path }) => path.startsWith(distribution.site));
    const outermost = inSite.map(({ path }) => stepsTo(distribution.site, path).find((step) => !kept.has(step)));
    comparison.extraneous.push(...new Set([...outermost, distribution.info].filter((path) => path !== undefined)));
  }
  return comparison;
}

/** The folders between `site` and a path below it, and then the path. */
function stepsTo(site: string, path: string): string[] {
  return foldersUpFrom(path)
    .filter((step) => step.length > site.length)
    .reverse();
}

/** An install from a folder or an address, such as that of the project itself, has no version in a registry. */
function needsNoLock({ name, info }: Distribution): boolean {
  return SEEDED.includes(name) || existsSync(join(info, 'direct_url.json'));
}

interface TomlPackage {
  name: string;
  version?: string;
  source?: { editable?: string; virtual?: string; type?: string };
}

/** The project's own packages are left out: their code is the tree's, whatever version they were installed as. */
function readTomlLock(text: string): Pin[] {
  const packages = (library('smol-toml').parse(text).package ?? []) as unknown as TomlPackage[];
  const isOwn = ({ source }: TomlPackage) => source?.editable || source?.virtual || source?.type === 'directory';
  return packages.filter((each) => each.version && !isOwn(each)).map(({ name, version = '' }) => [name, version]);
}

function readPipfileLock(text: string): Pin[] {
  const lock = JSON.parse(text);
  const packages = Object.entries<{ version?: string }>({ ...lock.develop, ...lock.default });
  return readRequirements(packages.map(([name, { version }]) => name + (version ?? '')).join('\n'));
}

/** Only exact pins that hold on every platform. */
function readRequirements(text: string): Pin[] {
  const pins = text.matchAll(/^([\w.-]+)(?:\[.*\])? *== *([\w.+!]+) *(?:[#\\].*)?\r?$/gm);
  return Array.from(pins, ([, name = '', version = '']) => [name, version]);
}
