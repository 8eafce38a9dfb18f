// The kind `versions`: a manifest or catalog in which only plain version numbers changed, and lock files.
import { basename } from 'node:path/posix';
import type { Change } from '../git/diff.ts';
import { tryOrUndefined } from '../lib/error.ts';
import { library } from '../lib/library.ts';
import { isInstalled } from '../lib/test-paths.ts';
import type { Edit } from './edit.ts';
import { refuseLockChange } from './lock-changes.ts';
import { isPlainRange, lockFormatOf } from './lock-files.ts';

/** A version in a manifest. The project's own has the name ''. */
interface Pin {
  name: string;
  version: string;
  checksums?: string[];
}

/** Gives a manifest's content without its versions, and hands each of them to `take`, which returns ''. */
type Reader = (text: string, take: Take) => string;
type Take = (pin: Pin) => string;

/** The same for one string in a parsed manifest, under these keys. */
type ValueReader = (keys: readonly string[], value: string, take: Take) => string;

const OWN_PACKAGE = 'install-gates';

/** The order of keys is kept, since it decides which of a package's `exports` is used. */
function withoutVersions(data: unknown, read: ValueReader, take: Take, keys: readonly string[] = []): unknown {
  if (typeof data === 'string') return read(keys, data, take);
  if (typeof data !== 'object' || data === null || data instanceof Date) return data;
  const entries = Object.entries(data);
  // Package managers sort these tables when they write them.
  if (/dependencies$/i.test(keys.join())) entries.sort(([a], [b]) => (a < b ? -1 : 1));
  return [
    Array.isArray(data),
    entries.map(([key, value]) => [key, withoutVersions(value, read, take, [...keys, key])]),
  ];
}

const parsedBy =
  (parse: (text: string) => unknown, read: ValueReader): Reader =>
  (text, take) =>
    JSON.stringify(withoutVersions(parse(text), read, take));

const NPM_TABLES =
  /^((dev|peer|optional)?[dD]ependencies|(pnpm\0)?overrides|resolutions|engines|volta|(workspaces\0)?catalogs?)\0/;

const readNpmValue: ValueReader = (keys, value, take) => {
  const place = keys.join('\0');
  if (place === 'version') return take({ name: '', version: value });
  if (keys[0] === 'devEngines' && keys.at(-1) === 'version') return take({ name: keys.join('.'), version: value });
  if (place === 'packageManager') {
    const [, name = value, version = '', checksum] = /^(\w+)@([^+]*)(?:\+(sha\d+\.\w+))?$/.exec(value) ?? [];
    return name + take({ name, version, checksums: checksum ? [checksum] : [] });
  }
  if (!NPM_TABLES.test(place)) return value;
  // An override's key may be `parent>name@1`, `**/name`, or `.` below the name.
  const selector = keys.findLast((key) => key !== '.') ?? '';
  const name = /(@[\w.-]+\/)?[\w.-]+(?=(@[^/]*)?$)/.exec(selector.replace(/.*[\w]>(?=[a-z@])/, ''))?.[0] ?? selector;
  const prefix = value.startsWith('workspace:') ? 'workspace:' : '';
  return prefix + take({ name, version: value.slice(prefix.length) });
};

/** The name with its extras, the range, and the rest of the line with any hashes. */
const REQUIREMENT = /^(([A-Za-z\d][\w.-]*)(?:\[[\w, -]*\])? ?\(?)((?:(?:[<>=!~]=|[<>]) ?[\w.*]+(?:, ?)?)+)(.*)/gm;
const HASH = / +--hash=(sha\d+:[\da-f]+)/g;

const readRequirements: Reader = (text, take) =>
  text
    .replace(/ *\\\n\s*/g, ' ')
    .replace(REQUIREMENT, (_, lead: string, name: string, version: string, rest: string) => {
      const checksums = Array.from(rest.matchAll(HASH), ([, checksum = '']) => checksum);
      return `${lead}${take({ name, version, checksums })}${rest.replace(HASH, '')} ${checksums.length > 0}`;
    });

const OWN_VERSION = /^((workspace\0)?package|tool\0poetry|project)\0version$/;
const PYTHON_LISTS =
  /^(project\0(optional-)?dependencies|dependency-groups|build-system\0requires|tool\0uv\0(dev|constraint)-dependencies)\0/;
const TOML_TABLES = /(?:^versions|(?:^|[\0-])dependencies)\0([^\0]+)(?:\0version)?$/;

const readTomlValue: ValueReader = (keys, value, take) => {
  const place = keys.join('\0');
  if (OWN_VERSION.test(place)) return take({ name: '', version: value });
  if (PYTHON_LISTS.test(place)) return readRequirements(value, take);
  const [, name] = TOML_TABLES.exec(place) ?? [];
  return name ? take({ name, version: value }) : value;
};

const readGoModule: Reader = (text, take) =>
  text.replace(/^require (\([^)]*\)|.*)/gm, (block) =>
    block.replace(/(\S+) (v\S+)/g, (_, name: string, version: string) => name + take({ name, version })),
  );

function parseYaml(text: string): unknown {
  const { load, FAILSAFE_SCHEMA } = library('js-yaml');
  return load(text, { schema: FAILSAFE_SCHEMA });
}

const parseToml = (text: string) => library('smol-toml').parse(text);

const READERS: [RegExp, Reader][] = [
  [/(^|\/)package\.json$/, parsedBy(JSON.parse, readNpmValue)],
  [/(^|\/)(pnpm-workspace\.yaml|\.yarnrc\.yml)$/, parsedBy(parseYaml, readNpmValue)],
  [/(^|\/)(Cargo|pyproject|libs\.versions)\.toml$/, parsedBy(parseToml, readTomlValue)],
  [/(^|\/)(requirements[\w.-]*|requirements\/[\w.-]+)\.txt$/, readRequirements],
  [/(^|\/)go\.mod$/, readGoModule],
];

const readerOf = (path: string) => READERS.find(([pattern]) => pattern.test(path))?.[1];

export const holdsVersions = (path: string): boolean =>
  !isInstalled(path) && (readerOf(path) !== undefined || lockFormatOf(path) !== undefined);

function readManifest(path: string, text: string) {
  const pins: Pin[] = [];
  const take = (pin: Pin) => {
    pins.push(pin);
    return '';
  };
  return tryOrUndefined(() => ({ rest: readerOf(path)?.(text, take), pins }));
}

/** Why this is more than a change of versions, if it is. */
function refuseManifestChange({ path, kind, before, after }: Edit): string | undefined {
  if (kind !== 'modify') return 'a new or deleted manifest';
  const old = readManifest(path, before);
  const now = readManifest(path, after);
  if (!old || !now) return 'a file that cannot be parsed';
  if (old.rest !== now.rest || old.pins.length !== now.pins.length) return 'changes other than versions';
  return now.pins.map((pin, index) => refusePinChange(old.pins[index] as Pin, pin)).find(Boolean);
}

function refusePinChange(old: Pin, { name, version, checksums = [] }: Pin): string | undefined {
  if (version === old.version) {
    const known = old.checksums ?? [];
    const isVouchedFor = checksums.length > 0 && checksums.every((checksum) => known.includes(checksum));
    return known.length === 0 || isVouchedFor ? undefined : `a new checksum for ${name}`;
  }
  if (name === OWN_PACKAGE) return `${OWN_PACKAGE} itself`;
  if (isPlainRange(version) && isPlainRange(old.version)) return undefined;
  return `a version of ${name || 'the package'} that is no plain number or range`;
}

/** Makes a function that returns why `versions` does not cover a change, or undefined if it does. */
export function refuseVersionChange(changes: readonly Change[], edits: ReadonlyMap<string, Edit>) {
  return (edit: Edit): string | undefined => {
    const format = lockFormatOf(edit.path);
    if (!format) return refuseManifestChange(edit);
    const folder = edit.path.slice(0, -basename(edit.path).length);
    const manifests = changes.filter(
      ({ path }) => path.startsWith(folder) && format.manifests.includes(basename(path)),
    );
    const hasOtherChange = manifests.some(({ path }) => {
      const manifest = edits.get(path);
      return manifest && refuseManifestChange(manifest);
    });
    return hasOtherChange
      ? 'the lock file of a manifest in which more than versions changed'
      : refuseLockChange(edit, OWN_PACKAGE);
  };
}
