// Which manager filled a node_modules and when, and what its cache says that a package held as it was published.
import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { tryOrUndefined } from '../../lib/error.ts';
import { entriesOf, textOrEmpty, tryLstat, withTempFolder } from '../../lib/files.ts';
import { memoize } from '../../lib/grouping.ts';
import { library } from '../../lib/library.ts';
import { withSlashes } from '../../lib/platform.ts';
import { runProgram } from '../../lib/program.ts';
import { foldersUpFrom } from '../isolation/checkouts.ts';
import { readManifest } from './installs.ts';

/** Each manager writes one of these in node_modules when the packages are in place. Bun has none. */
const RECORDS = { npm: '.package-lock.json', pnpm: '.modules.yaml', yarn: '.yarn-integrity', berry: '.yarn-state.yml' };
/** What these write after their record, once their scripts are in place or have run. Older versions may not. */
const LAST_WRITES: Partial<Record<Recorder, string>> = {
  pnpm: 'node_modules/.pnpm-workspace-state-v1.json',
  berry: '.yarn/install-state.gz',
};
const CACHE_QUERIES = { npm: ['config', 'get', 'cache'], yarn: ['cache', 'dir'], bun: ['pm', 'cache'] };
const QUERY_TIMEOUT_MS = 10_000;

/** An install that writes nothing for this long may have ended. */
export const PAUSE_MS = 1000;

type Recorder = keyof typeof RECORDS;

export interface Install {
  manager: Recorder | 'bun';
  /** The folder that it ran in. */
  project: string;
  /** When the packages were in place. Infinity for Bun. */
  recorded: number;
  /** When the manager had done all its work. Infinity where it does not say. */
  ended: number;
}

/** A workspace's packages have a node_modules each, and the record is in the topmost. */
export function lastInstall(modules: string): Install {
  for (const project of foldersUpFrom(dirname(modules))) {
    const timeOf = (path: string) => tryLstat(join(project, path))?.mtimeMs ?? 0;
    const recordedBy = (manager: Recorder) => timeOf(`node_modules/${RECORDS[manager]}`);
    const recorders = Object.keys(RECORDS) as Recorder[];
    const [manager = 'npm'] = recorders.sort((a, b) => recordedBy(b) - recordedBy(a));
    const recorded = recordedBy(manager);
    if (recorded === 0) continue;
    const lastWrite = LAST_WRITES[manager];
    const ended = lastWrite ? Math.max(recorded, timeOf(lastWrite) || Infinity) : recorded;
    return { manager, project, recorded, ended };
  }
  return { manager: 'bun', project: dirname(modules), recorded: Infinity, ended: Infinity };
}

/** An archive can give a file a time in the future. */
export function writtenAt(path: string, stats = tryLstat(path)): number {
  return Math.min(stats?.mtimeMs ?? 0, stats?.ctimeMs ?? 0);
}

export interface Cache {
  /** Gives the job a folder with the package as it was published, if the cache has it. */
  withPublished<Result>(installed: string, job: (published?: string) => Result): Result;
  /** Whether pnpm's store has a file with these bytes. It does not say of which package. */
  hasStored(bytes: Buffer): boolean;
}

/** Starts no process until it is asked something, and never uses the network. */
export function cacheOf({ manager, project }: Install): Cache {
  const readRecord = memoize((name) => {
    const text = textOrEmpty(join(project, 'node_modules', name));
    return tryOrUndefined(() => JSON.parse(text)) ?? tryOrUndefined(() => library('js-yaml').load(text));
  });
  const folderOf = memoize((program) => {
    const query = CACHE_QUERIES[program as keyof typeof CACHE_QUERIES];
    return resolve(project, runProgram(program, query, { cwd: project, timeout: QUERY_TIMEOUT_MS }).stdout.trim());
  });
  const readLock = memoize((name) => textOrEmpty(join(project, name)));
  const pathsIn = memoize((folder) => entriesOf(folder).map(({ name }) => join(folder, name)));
  const startingWith = (start: string) =>
    pathsIn(dirname(start))
      .filter((path) => path.startsWith(start))
      .sort();

  function npmTarball(installed: string): string | undefined {
    const entry = readRecord(RECORDS.npm)?.packages?.[withSlashes(relative(project, installed))];
    const [, algorithm, digest] = /(sha\d+)-(\S+)$/.exec(entry?.integrity ?? '') ?? [];
    if (!algorithm || !digest) return undefined;
    const hex = Buffer.from(digest, 'base64').toString('hex');
    return join(folderOf('npm'), '_cacache/content-v2', algorithm, hex.slice(0, 2), hex.slice(2, 4), hex.slice(4));
  }

  function unpackedFolder(installed: string): string | undefined {
    const { name, version } = readManifest(installed) ?? {};
    if (typeof name !== 'string') return undefined;
    if (manager !== 'bun' && manager !== 'yarn') return undefined;
    // A fork from git has the name and version of a release, which the cache may have too.
    const release = manager === 'bun' ? `"${name}@${version}"` : `${basename(name)}-${version}.tgz`;
    const lock = readLock(`${manager}.lock`);
    if (lock && !lock.includes(release)) return undefined;
    if (manager === 'bun') return startingWith(join(folderOf('bun'), `${name}@${version}@@`))[0];
    const entries = startingWith(join(folderOf('yarn'), `npm-${name.replace('/', '-')}-${version}-`));
    const folders = entries.map((entry) => join(entry, 'node_modules', name));
    return folders.find((folder) => readManifest(folder)?.version === version);
  }

  return {
    withPublished(installed, job) {
      if (manager !== 'npm') return job(unpackedFolder(installed));
      const input = tryOrUndefined(() => readFileSync(npmTarball(installed) ?? ''));
      if (!input) return job();
      return withTempFolder('package', (cwd) => {
        const { status } = runProgram('tar', ['-xzf', '-', '--strip-components=1'], { cwd, input });
        // Some tarballs have folders that nobody may enter, and so nobody could remove.
        runProgram('chmod', ['-R', 'u+rwX', '.'], { cwd });
        return job(status === 0 ? cwd : undefined);
      });
    },
    hasStored(bytes) {
      const store = manager === 'pnpm' && readRecord(RECORDS.pnpm)?.storeDir;
      if (!store) return false;
      const hex = createHash('sha512').update(bytes).digest('hex');
      const file = resolve(project, store, 'files', hex.slice(0, 2), hex.slice(2));
      return existsSync(file) || existsSync(`${file}-exec`);
    },
  };
}
