// Reads lock files into one form, to check that a version bump brought in nothing but what it needs from the registry.
import { basename } from 'node:path/posix';
import { parse as parseJsonc } from 'jsonc-parser';
import { groupBy } from '../lib/grouping.ts';
import { library } from '../lib/library.ts';
import { type Edit, linesOf } from './edit.ts';

interface Locked {
  name: string;
  version: string;
  /** The registry that serves it, '' for the configured one. Undefined for any other source. */
  registry?: string | undefined;
  /** Its address, if that is not a registry: a git repository, a tarball, a folder, or another package's name. */
  source?: string | undefined;
  /** Whether it is the project itself, or a member of its workspace. */
  isLocal?: boolean;
  checksum?: string | undefined;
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
    const { version = '', resolved, integrity: checksum } = entry;
    const needs = namesNeeded(entry);
    if (!path.includes('node_modules/')) return { name: path, version, isLocal: true, needs };
    const name = path.replace(/.*node_modules\//, '');
    const origin =
      entry.name && entry.name !== name
        ? { source: `${entry.name} ${version} ${resolved}` }
        : npmOrigin(name, version, resolved);
    return { name, version, checksum, needs, ...origin };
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
      const { integrity: checksum, tarball, ...others } = resolution;
      const origin =
        Object.keys(others).length > 0 ? { source: JSON.stringify(resolution) } : npmOrigin(name, version, tarball);
      return {
        name,
        version,
        checksum,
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

/** Yarn 1 writes `key "value"`, and later versions `key: value`. */
function readYarn(text: string): Locked[] {
  const blocks = text.split(/^(?=\S)/m).filter((block) => /^(?!#|__metadata)\S/.test(block));
  return blocks.map((block): Locked => {
    const field = (key: string) => [...block.matchAll(new RegExp(`^  "?${key}"?:? "?([^"\\n]*)`, 'gm'))].at(-1)?.[1];
    const names = new Set(
      (block.split('\n', 1)[0] ?? '').split(', ').map((spec) => splitAtVersion(spec.replace(/^"/, ''))[0]),
    );
    const [name, version, resolution] = [[...names].join(' '), field('version') ?? '', field('resolution')];
    const needs = [...block.matchAll(/^ {4}"?([^\s":]+)/gm)].map(([, needed = '']) => needed);
    if (resolution?.startsWith(`${name}@workspace:`)) return { name: resolution, version, isLocal: true, needs };
    const isElsewhere = resolution && resolution !== `${name}@npm:${version}`;
    const origin = isElsewhere ? { source: resolution } : npmOrigin(name, version, field('resolved'));
    return { name, version, checksum: field('integrity') ?? field('checksum'), needs, ...origin };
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
      return { name, version, checksum, needs: namesNeeded(entry), ...origin };
    }),
  ];
}

/** Cargo, uv and Poetry all write one `[[package]]` table for each. */
function readTomlPackages(text: string): Locked[] {
  return text
    .split(/^\s*\[\[\s*["']?package["']?\s*\]\].*$/m)
    .slice(1)
    .map((block): Locked => {
      const field = (key: string) =>
        new RegExp(`^\\s*["']?${key}["']?\\s*=\\s*(.*)`, 'm').exec(block)?.[1]?.replace(/^"|"$/g, '');
      const table = (name: string) =>
        new RegExp(`^\\[package\\.${name}\\]\\n((?:.+\\n?)*)`, 'm').exec(block)?.[1] ?? '';
      const [name = '', version = ''] = [field('name'), field('version')];
      const listed = [
        ...block.matchAll(/^ "([\w-]+)|\{ name = "([\w.-]+)/gm),
        ...table('dependencies').matchAll(/^"?([\w.-]+)"? =/gm),
      ];
      const needs = listed.map(([, plain, named]) => plain ?? named ?? '');
      const source = field('source') ?? table('source');
      const isPoetry = field('files') !== undefined;
      if (/^\{ (editable|virtual) =/.test(source) || (!source && !isPoetry))
        return { name: `${name} ${source}`, version, isLocal: true, needs };
      if (!/^$|^(registry|sparse)\+|^\{ registry =|^type = "legacy"/.test(source))
        return { name, version, source, needs };
      // uv downloads the files at these addresses, whatever registry it names.
      const urls = [
        ...block.matchAll(/\b(?:url|path) = "([^"]*(?:\.whl|\.gz|\.zip))"|\{.*\b(?:url|path) = "([^"]*)"/g),
      ].map(([, file, other]) => file ?? other ?? '');
      const stray = urls.find((url) => !normalise(basename(url)).startsWith(normalise(`${name}-${version}`)));
      if (stray) return { name, version, source: stray, needs };
      const hosts = new Set(urls.map((url) => url.split('/', 3).join('/')));
      return { name, version, registry: [source, ...hosts].join(' ').trim(), checksum: field('checksum'), needs };
    });
}

const LOCKS: Table<{ manifests: string[]; read?: (text: string) => Locked[] }> = {
  'package-lock.json': { manifests: ['package.json'], read: readNpm },
  'npm-shrinkwrap.json': { manifests: ['package.json'], read: readNpm },
  'pnpm-lock.yaml': { manifests: ['package.json', 'pnpm-workspace.yaml'], read: readPnpm },
  'yarn.lock': { manifests: ['package.json', '.yarnrc.yml'], read: readYarn },
  'bun.lock': { manifests: ['package.json'], read: readBun },
  'Cargo.lock': { manifests: ['Cargo.toml'], read: readTomlPackages },
  'uv.lock': { manifests: ['pyproject.toml'], read: readTomlPackages },
  'poetry.lock': { manifests: ['pyproject.toml'], read: readTomlPackages },
  'go.sum': { manifests: ['go.mod'] },
};

const lockOf = (path: string) => (Object.hasOwn(LOCKS, basename(path)) ? LOCKS[basename(path)] : undefined);

/** The names of the files that a lock file is resolved from; none for any other file. */
export const manifestsOfLock = (path: string): string[] => lockOf(path)?.manifests ?? [];

const normalise = (name: string) => name.toLowerCase().replace(/[-_.]+/g, '-');
const idOf = ({ name, version }: Locked) => `${name}@${version}`;

/** What the lock file gained that these bumps do not explain, if anything. `pinned` may not move at all. */
export function refuseLockChange(edit: Edit, bumped: readonly string[], pinned: string): string | undefined {
  if (edit.kind !== 'modify') return 'a new or deleted lock file';
  const read = lockOf(edit.path)?.read;
  if (!read) return refuseGoChecksums(edit);
  let before: Locked[];
  let after: Locked[];
  try {
    [before, after] = [read(edit.before), read(edit.after)];
  } catch {
    return 'a lock file that cannot be parsed';
  }
  const known = groupBy(before, (each) => (each.isLocal ? each.name : idOf(each)));
  const registries = new Set(['', ...before.map(({ registry }) => registry)]);
  const reached = reachable(bumped, after);
  for (const each of after) {
    const { name, registry, source, checksum } = each;
    const olds = known.get(each.isLocal ? name : idOf(each)) ?? [];
    if (each.isLocal) {
      const needed = new Set(olds.flatMap(({ needs }) => needs));
      const fresh = olds.length === 0 ? name : each.needs.find((need) => !needed.has(need));
      if (fresh !== undefined) return `a new dependency: ${fresh}`;
    } else if (registry === undefined) {
      if (!olds.some((old) => old.source === source)) return `a source outside the registry, for ${name}`;
    } else if (!registries.has(registry)) return `a new host, for ${name}`;
    else if (olds.length > 0) {
      if (!olds.some((old) => !old.checksum || old.checksum === checksum)) return `a new checksum for ${idOf(each)}`;
    } else if (name === pinned) return `${pinned} itself`;
    else if (!reached.has(normalise(name))) return `${idOf(each)}, which no bumped package needs`;
  }
  return undefined;
}

function reachable(from: readonly string[], packages: readonly Locked[]): Set<string> {
  const byName = groupBy(
    packages.filter(({ isLocal }) => !isLocal),
    ({ name }) => normalise(name),
  );
  const reached = new Set(from.map(normalise));
  // The loop also visits the names that it adds to the set.
  for (const name of reached) {
    for (const needed of (byName.get(name) ?? []).flatMap(({ needs }) => needs)) reached.add(normalise(needed));
  }
  return reached;
}

/** go.sum selects nothing: it only holds checksums for what go.mod selects. */
function refuseGoChecksums({ before, after }: Edit): string | undefined {
  const entriesOf = (text: string) => linesOf(text).map((line) => line.split(' h1:') as [string, string?]);
  const known = new Map(entriesOf(before).map(([module, checksum]) => [module, checksum]));
  const changed = entriesOf(after).find(
    ([module, checksum]) => !checksum || (known.get(module) ?? checksum) !== checksum,
  );
  return changed && `a new checksum for ${changed[0]}`;
}
