// Reads the lock files of each package manager into one form.
import { basename } from 'node:path/posix';
import { parse as parseJsonc } from 'jsonc-parser';
import { groupBy } from '../lib/grouping.ts';
import { library } from '../lib/library.ts';
import { linesOf } from './edit.ts';

export interface Locked {
  name: string;
  version: string;
  /** The registry that serves it, '' for the configured one. Undefined for any other source. */
  registry?: string | undefined;
  /** Its address, if that is not a registry: a git repository, a tarball, a folder, or another package's name. */
  source?: string | undefined;
  /** Whether it is the project itself, or a member of its workspace. */
  isLocal?: boolean;
  /** Whether listing it here does not get it installed. */
  isUnused?: boolean;
  /** One for each file that may be downloaded. */
  checksums?: (string | undefined)[];
  needs: string[];
}

type Table<Value = string> = Record<string, Value>;
type Dependencies<Value = string> = Partial<Table<Table<Value>>>;

const NUMBER = String.raw`v?\d+(?:\.(?:\d+|[xX*]))*(?:(?:a|b|rc|\.post|\.dev)\d+|-[\w.-]+)?(?:\+[\w.-]+)?`;
const COMPARISON = new RegExp(`^(?:[<>=!~^]=?)?${NUMBER}$`);
/** npm takes such a name for a file, and Go such a version for a commit. */
const NO_RELEASE = /\.(tgz|tar|gz)$|\d{14}-[\da-f]{12}/i;

/** Numbers and comparisons only: no tag, URL, path, alias or bare `*`. */
export function isPlainRange(range: string): boolean {
  const parts = range.replace(/([<>=~^]) +/g, '$1').split(/ *(?:\|\||,) *| - | +/);
  return parts.every((part) => COMPARISON.test(part) && !NO_RELEASE.test(part));
}

const DEPENDENCY_KEYS = ['dependencies', 'devDependencies', 'optionalDependencies', 'peerDependencies'];
const dependenciesOf = <Value>(entry: Dependencies<Value>) =>
  DEPENDENCY_KEYS.flatMap((key) => Object.entries(entry[key] ?? {}));
const namesNeeded = <Value>(entry: Dependencies<Value>) => dependenciesOf(entry).map(([name]) => name);

/** `@scope/name@rest` */
function splitAtVersion(spec: string): [name: string, rest: string] {
  const at = spec.indexOf('@', 1);
  return at < 0 ? [spec, ''] : [spec.slice(0, at), spec.slice(at + 1)];
}

/** A tarball counts as the registry's only if its URL is the usual one for this name and version. */
function npmOrigin(name: string, version: string, url = ''): Pick<Locked, 'registry' | 'source'> {
  if (!isPlainRange(version)) return { source: `${version} ${url}` };
  const address = url.replace(/#[\da-f]*$/, '').replace(/%2f/i, '/');
  const tail = `/${name}/-/${basename(name)}-${version}.tgz`;
  if (!url) return { registry: '' };
  return address.endsWith(tail) ? { registry: address.slice(0, -tail.length) } : { source: url };
}

type NpmEntry = Dependencies & { name?: string; version?: string; resolved?: string; integrity?: string };

function readNpm(text: string): Locked[] {
  const { packages, dependencies } = JSON.parse(text) as { packages: Table<NpmEntry>; dependencies?: object };
  const current = Object.entries(packages).map(([path, entry]): Locked => {
    const { version = '', resolved, integrity } = entry;
    const needs = namesNeeded(entry);
    if (!path.includes('node_modules/')) return { name: path, version, isLocal: true, needs };
    const name = path.replace(/.*node_modules\//, '');
    const origin =
      entry.name && entry.name !== name
        ? { source: `${entry.name} ${version} ${resolved}` }
        : npmOrigin(name, version, resolved);
    return { name, version, checksums: [integrity], needs, ...origin };
  });
  // Version 2 of the format repeats everything for npm 6, which must not be sent elsewhere.
  const addresses = new Set(Object.values(packages).map(({ resolved }) => resolved));
  const legacy = JSON.stringify(dependencies ?? {}).match(/(?<="(resolved|version)":")[a-z+]+:\/\/[^"]*/g) ?? [];
  return [
    ...current,
    ...legacy.flatMap((source) => (addresses.has(source) ? [] : { name: source, version: '', source, needs: [] })),
  ];
}

type PnpmSpec = string | { version: string };
type PnpmEntry = Dependencies<PnpmSpec> & { resolution?: Table };
type PnpmLock = PnpmEntry & Partial<Record<'importers' | 'packages' | 'snapshots', Table<PnpmEntry>>>;

function readPnpm(text: string): Locked[] {
  const { loadAll, FAILSAFE_SCHEMA } = library('js-yaml');
  const withoutPeers = (spec: string) => spec.replace(/^\//, '').replace(/\(.*/, '');
  return (loadAll(text, { schema: FAILSAFE_SCHEMA }) as PnpmLock[]).flatMap((lock) => {
    const importers = Object.entries(lock.importers ?? { '.': lock });
    const graph = Object.entries(lock.snapshots ?? lock.packages ?? {});
    const edges = groupBy(graph, ([key]) => withoutPeers(key));
    const packages = Object.entries(lock.packages ?? {}).map(([key, { resolution = {} }]): Locked => {
      const [name, version] = splitAtVersion(withoutPeers(key));
      const { integrity, tarball, ...others } = resolution;
      const origin =
        Object.keys(others).length > 0 ? { source: JSON.stringify(resolution) } : npmOrigin(name, version, tarball);
      return {
        name,
        version,
        checksums: [integrity],
        ...origin,
        needs: (edges.get(withoutPeers(key)) ?? []).flatMap(([, entry]) => namesNeeded(entry)),
      };
    });
    // An alias or a link shows only where it is depended on.
    const redirected = [...importers, ...graph]
      .flatMap(([, entry]) => dependenciesOf<PnpmSpec>({ ...(entry as Dependencies<PnpmSpec>), peerDependencies: {} }))
      .map(([name, spec]) => ({ name, source: withoutPeers(typeof spec === 'string' ? spec : spec.version) }))
      .flatMap(({ name, source }) => (isPlainRange(source) ? [] : { name, version: '', source, needs: [] }));
    const local = importers.map(([name, entry]) => ({ name, version: '', isLocal: true, needs: namesNeeded(entry) }));
    return [...local, ...packages, ...redirected];
  });
}

const BUILT_IN_PATCH = /^(optional!|~)?builtin<compat\/\w+>::version=[\w.%-]+&hash=\w+$/;

/** Yarn 1 writes `key "value"`, and later versions `key: value`. */
function readYarn(text: string): Locked[] {
  const blocks = text.split(/^(?=\S)/m).filter((block) => /^(?!#|__metadata)\S/.test(block));
  return blocks.map((block): Locked => {
    const field = (key: string) => [...block.matchAll(new RegExp(`^  "?${key}"?:? "?([^"\\n]*)`, 'gm'))].at(-1)?.[1];
    const names = new Set(
      (block.split('\n', 1)[0] ?? '').split(/, */).map((spec) => splitAtVersion(spec.replace(/^"/, ''))[0]),
    );
    const [name, version, resolution] = [[...names].join(' '), field('version') ?? '', field('resolution')];
    const needs = [...block.matchAll(/^ {4}"?([^\s":]+)/gm)].map(([, needed = '']) => needed);
    if (resolution?.startsWith(`${name}@workspace:`)) return { name: resolution, version, isLocal: true, needs };
    // Yarn locks typescript and a few others twice: from the registry, and with a patch that is part of Yarn itself.
    const patched = `${name}@patch:${name}@npm%3A${version}#`;
    if (resolution?.startsWith(patched) && BUILT_IN_PATCH.test(resolution.slice(patched.length))) {
      return { name, version: `${version}+builtin`, registry: '', checksums: [field('checksum')], needs };
    }
    const isElsewhere = resolution && resolution !== `${name}@npm:${version}`;
    const origin = isElsewhere ? { source: resolution } : npmOrigin(name, version, field('resolved'));
    const checksum = field('integrity') ?? field('checksum') ?? field('resolved')?.split('#')[1];
    return { name, version, checksums: [checksum], needs, ...origin };
  });
}

type BunEntry = [spec: string, url?: unknown, entry?: Dependencies, checksum?: string];

function readBun(text: string): Locked[] {
  const { workspaces, packages } = parseJsonc(text) as { workspaces: Table<Dependencies>; packages: Table<BunEntry> };
  return [
    ...Object.entries(workspaces).map(([name, entry]) => ({
      name,
      version: '',
      isLocal: true,
      needs: namesNeeded(entry),
    })),
    ...Object.entries(packages).map(([key, [spec, url, entry = {}, checksum]]): Locked => {
      const [name, version] = splitAtVersion(spec);
      const isAlias = !`/${key}`.endsWith(`/${name}`);
      const origin = isAlias
        ? { source: `${key} ${spec}` }
        : npmOrigin(name, version, typeof url === 'string' ? url : '');
      return { name, version, checksums: [checksum], needs: namesNeeded(entry), ...origin };
    }),
  ];
}

interface TomlFile {
  url?: string;
  path?: string;
  hash?: string;
}

/** The keys of Cargo, uv and Poetry together. */
interface TomlPackage {
  name: string;
  version?: string;
  source?: string | Table;
  checksum?: string;
  dependencies?: (string | { name: string })[] | Table<unknown>;
  'optional-dependencies'?: Table<{ name: string }[]>;
  'dev-dependencies'?: Table<{ name: string }[]>;
  sdist?: TomlFile;
  wheels?: TomlFile[];
  files?: TomlFile[];
}

interface TomlLock {
  package?: TomlPackage[];
  metadata?: { files?: Table<TomlFile[]> } & Table<unknown>;
}

/** Older versions of Poetry and Cargo keep the checksums apart from the packages. */
function withChecksums({ package: packages = [], metadata = {} }: TomlLock): TomlPackage[] {
  const files = new Map(Object.entries(metadata.files ?? {}).map(([name, list]) => [normalise(name), list]));
  return packages.map((entry) => ({
    files: files.get(normalise(entry.name)),
    checksum: metadata[
      `checksum ${entry.name} ${entry.version} (${typeof entry.source === 'string' ? entry.source : ''})`
    ] as string | undefined,
    ...entry,
  }));
}

function readTomlPackages(text: string): Locked[] {
  return withChecksums(library('smol-toml').parse(text) as TomlLock).map((entry): Locked => {
    const { name, version = '', sdist, wheels = [], files } = entry;
    const needs = tomlNeeds(entry);
    const source = JSON.stringify(entry.source) ?? '';
    const kind = tomlSourceKind(entry);
    if (kind === 'local') return { name: `${name} ${source}`, version, isLocal: true, needs };
    const downloads = [...(sdist ? [sdist] : []), ...wheels, ...(files ?? [])];
    // uv downloads the files at these addresses, whatever registry it names.
    const urls = downloads.map(({ url, path }) => url ?? path).filter((url) => url !== undefined);
    const stray = urls.find(
      (url) => !normalise(decodeURIComponent(basename(url))).startsWith(normalise(`${name}-${version}`)),
    );
    // A file with no checksum is known only by its address.
    const checksums = [entry.checksum, ...downloads.map(({ hash, url }) => hash ?? url)].filter(Boolean);
    if (kind === 'other' || stray) return { name, version, source: `${source} ${stray ?? ''}`, checksums, needs };
    const hosts = new Set(urls.map((url) => url.split('/', 3).join('/')));
    return { name, version, registry: [source, ...hosts].join(' ').trim(), checksums, needs };
  });
}

function tomlSourceKind({ source, files }: TomlPackage): 'local' | 'registry' | 'other' {
  // With no source, Poetry means PyPI, and Cargo a member of the workspace.
  if (source === undefined) return files ? 'registry' : 'local';
  if (typeof source === 'string') return /^(registry|sparse)\+/.test(source) ? 'registry' : 'other';
  if (source.editable || source.virtual) return 'local';
  return source.registry || source.type === 'legacy' ? 'registry' : 'other';
}

function tomlNeeds({ dependencies = [], ...entry }: TomlPackage): string[] {
  const groups = Object.values({ ...entry['optional-dependencies'], ...entry['dev-dependencies'] });
  const listed = Array.isArray(dependencies) ? dependencies : Object.keys(dependencies);
  // Cargo adds the version where it holds several.
  return [...listed, ...groups.flat()].map((need) => (typeof need === 'string' ? need.replace(/ .*/, '') : need.name));
}

/** go.sum selects nothing: it only holds checksums for what go.mod selects. */
function readGoSums(text: string): Locked[] {
  return linesOf(text).map((line) => {
    const [name = '', version = '', checksum] = line.split(' ');
    return { name, version, registry: '', checksums: [checksum], isUnused: true, needs: [] };
  });
}

const LOCKS: Table<{ manifests: string[]; read: (text: string) => Locked[] }> = {
  'package-lock.json': { manifests: ['package.json'], read: readNpm },
  'npm-shrinkwrap.json': { manifests: ['package.json'], read: readNpm },
  'pnpm-lock.yaml': { manifests: ['package.json', 'pnpm-workspace.yaml'], read: readPnpm },
  'yarn.lock': { manifests: ['package.json', '.yarnrc.yml'], read: readYarn },
  'bun.lock': { manifests: ['package.json'], read: readBun },
  'Cargo.lock': { manifests: ['Cargo.toml'], read: readTomlPackages },
  'uv.lock': { manifests: ['pyproject.toml'], read: readTomlPackages },
  'poetry.lock': { manifests: ['pyproject.toml'], read: readTomlPackages },
  'go.sum': { manifests: ['go.mod'], read: readGoSums },
};

export const lockFormatOf = (path: string) =>
  Object.hasOwn(LOCKS, basename(path)) ? LOCKS[basename(path)] : undefined;

export const normalise = (name: string): string => name.toLowerCase().replace(/[-_.]+/g, '-');
