// The kind `versions`: a manifest or catalog in which only plain version numbers changed, and the lock file that follows.
import { basename } from 'node:path/posix';
import type { Change } from '../git/diff.ts';
import { library } from '../lib/library.ts';
import { isInstalled } from '../lib/test-paths.ts';
import type { Edit } from './edit.ts';
import { isPlainRange, manifestsOfLock, refuseLockChange } from './lock-files.ts';

/** Called for each version in a manifest; returns its replacement. The project's own version has the name ''. */
type Visit = (name: string, version: string) => string;

/** Gives a manifest's content with each version replaced. */
type Reader = (text: string, visit: Visit) => string;

const OWN_PACKAGE = 'install-gates';

const VERSION_TABLES =
  /^((dev|peer|optional)?[dD]ependencies|(pnpm\0)?overrides|resolutions|engines|(workspaces\0)?catalogs?)\0/;

/** The order of keys is kept, since it decides which of a package's `exports` is used. */
function visitData(data: unknown, visit: Visit, keys: readonly string[] = []): unknown {
  if (typeof data === 'object' && data !== null) {
    const entries = Object.entries(data);
    // Package managers sort these tables when they write them.
    if (/dependencies$/i.test(keys.join())) entries.sort(([a], [b]) => (a < b ? -1 : 1));
    return [Array.isArray(data), entries.map(([key, value]) => [key, visitData(value, visit, [...keys, key])])];
  }
  const place = keys.join('\0');
  if (typeof data !== 'string') return data;
  if (place === 'version') return visit('', data);
  if (!VERSION_TABLES.test(place)) return data;
  // An override's key may be `parent>name@1`, `**/name`, or `.` below the name.
  const selector = keys.findLast((key) => key !== '.') ?? '';
  const name = /(@[\w.-]+\/)?[\w.-]+(?=(@[^/]*)?$)/.exec(selector.replace(/.*[\w]>(?=[a-z@])/, ''))?.[0] ?? selector;
  const prefix = data.startsWith('workspace:') ? 'workspace:' : '';
  return prefix + visit(name, data.slice(prefix.length));
}

const readJson: Reader = (text, visit) => JSON.stringify(visitData(JSON.parse(text), visit));

const readYaml: Reader = (text, visit) => {
  const { load, FAILSAFE_SCHEMA } = library('js-yaml');
  return JSON.stringify(visitData(load(text, { schema: FAILSAFE_SCHEMA }), visit));
};

/** For a pattern whose groups are all that precedes the version, the name within that, and the version. */
const replacing = (text: string, pattern: RegExp, visit: Visit) =>
  text.replace(pattern, (_, lead: string, name: string, version: string) => lead + visit(name, version));

const PYTHON_RANGE = String.raw`(?:(?:[<>=!~]=|[<>]) ?[\w.*]+(?:, ?)?)+`;
const REQUIREMENT = String.raw`([A-Za-z\d][\w.-]*)(?:\[[\w, -]*\])? ?)(${PYTHON_RANGE})`;

/** Goes line by line, so every other byte of the file has to stay as it is. */
const readToml: Reader = (text, visit) => {
  let [table, key] = ['', ''];
  const visitLine = (line: string) => {
    table = /^\s*\[+([^\]]+)\]+\s*(#.*)?$/.exec(line)?.[1] ?? table;
    key = /^([\w-]+)\s*=/.exec(line)?.[1] ?? key;
    const ownVersion = /^((version)\s*=\s*")([^"]*)/;
    if (/^(workspace\.)?package$|^tool\.poetry$|^project$/.test(table) && ownVersion.test(line)) {
      return replacing(line, ownVersion, (_, version) => visit('', version));
    }
    const isList = /^(project\.optional-dependencies|dependency-groups)$/.test(table);
    if (isList || /^(project dependencies|build-system requires|tool\.uv dev-dependencies)$/.test(`${table} ${key}`)) {
      return replacing(line, new RegExp(`(["']${REQUIREMENT}`, 'g'), visit);
    }
    const [, dependency] = /(?:^|[.-])dependencies\.([\w-]+)$/.exec(table) ?? [];
    if (dependency) return replacing(line, ownVersion, (_, version) => visit(dependency, version));
    if (!/(^|[.-])dependencies$|^versions$/.test(table)) return line;
    return replacing(line, /^(([\w.-]+)\s*=\s*(?:\{.*?\bversion\s*=\s*)?")([^"]*)/, visit);
  };
  return text.split('\n').map(visitLine).join('\n');
};

const readRequirements: Reader = (text, visit) => {
  // The hashes go with the version. An index cannot serve other content under them.
  const withoutHashes = text.replace(/( *\\\n\s*--hash=sha\d+:[\da-f]+)+/g, ' --hash');
  return replacing(withoutHashes, new RegExp(`^(${REQUIREMENT}`, 'gm'), visit);
};

const readGoModule: Reader = (text, visit) =>
  text.replace(/^require (\([^)]*\)|.*)/gm, (block) => replacing(block, /((\S+) )(v\S+)/g, visit));

const READERS: [RegExp, Reader][] = [
  [/(^|\/)package\.json$/, readJson],
  [/(^|\/)(pnpm-workspace\.yaml|\.yarnrc\.yml)$/, readYaml],
  [/(^|\/)(Cargo|pyproject|libs\.versions)\.toml$/, readToml],
  [/(^|\/)(requirements[\w.-]*|requirements\/[\w.-]+)\.txt$/, readRequirements],
  [/(^|\/)go\.mod$/, readGoModule],
];

const readerOf = (path: string) => READERS.find(([pattern]) => pattern.test(path))?.[1];

export const holdsVersions = (path: string): boolean =>
  !isInstalled(path) && (readerOf(path) !== undefined || manifestsOfLock(path).length > 0);

/** The names whose versions changed, or else why this is more than a change of versions. */
function bumpsIn({ path, kind, before, after }: Edit): { bumped: string[]; refusal?: string } {
  const refuse = (refusal: string) => ({ bumped: [], refusal });
  if (kind !== 'modify') return refuse('a new or deleted manifest');
  const read = (text: string) => {
    const versions: { name: string; version: string }[] = [];
    const rest = readerOf(path)?.(text, (name, version) => {
      versions.push({ name, version });
      return '';
    });
    return { rest, versions };
  };
  let old: ReturnType<typeof read>;
  let now: typeof old;
  try {
    [old, now] = [read(before), read(after)];
  } catch {
    return refuse('a file that cannot be parsed');
  }
  if (old.rest !== now.rest || old.versions.length !== now.versions.length)
    return refuse('changes other than versions');
  const changed = now.versions
    .map((each, index) => ({ ...each, was: old.versions[index]?.version ?? '' }))
    .filter(({ version, was }) => version !== was);
  if (changed.some(({ name }) => name === OWN_PACKAGE)) return refuse(`${OWN_PACKAGE} itself`);
  const odd = changed.find(({ version, was }) => !isPlainRange(version) || !isPlainRange(was));
  return odd
    ? refuse(`a version of ${odd.name || 'the package'} that is no plain number or range`)
    : { bumped: changed.map(({ name }) => name) };
}

/** Makes a function that returns why `versions` does not cover a change, or undefined if it does. */
export function refuseVersionChange(changes: readonly Change[], edits: ReadonlyMap<string, Edit>) {
  return (edit: Edit): string | undefined => {
    const manifestNames = manifestsOfLock(edit.path);
    if (manifestNames.length === 0) return bumpsIn(edit).refusal;
    const folder = edit.path.slice(0, -basename(edit.path).length);
    const manifests = changes
      .filter(({ path }) => path.startsWith(folder) && manifestNames.includes(basename(path)))
      .flatMap(({ path }) => edits.get(path) ?? [])
      .map(bumpsIn);
    if (manifests.length === 0 || manifests.some(({ refusal }) => refusal)) {
      return 'a lock file without a manifest in which only versions changed';
    }
    return refuseLockChange(
      edit,
      manifests.flatMap(({ bumped }) => bumped),
      OWN_PACKAGE,
    );
  };
}
