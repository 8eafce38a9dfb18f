// Dependencies that lie in a folder outside the repository. No commit holds their content, so a pass keeps a digest of it.
import { existsSync, statSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import type { Differences } from '../../git/worktree.ts';
import { tryOrUndefined } from '../../lib/error.ts';
import { entriesOf, textOrEmpty } from '../../lib/files.ts';
import { sha256 } from '../../lib/hash.ts';
import { library } from '../../lib/library.ts';
import { isWithin, realPath } from '../../lib/platform.ts';
import { type Installs, OWN_PACKAGE, rangesIn } from './installs.ts';

export interface Neighbours {
  /** From the root, as another worktree may have other neighbours. */
  paths: string[];
  digest: string;
}

/** A dependency's name, where it is installed under one, and its path from the manifest's folder. */
type Local = { name?: string; path: string };

const READERS: Record<string, (text: string) => Local[]> = {
  'package.json': nodePaths,
  'Cargo.toml': cargoPaths,
  'go.mod': goPaths,
  'go.work': goPaths,
};
const MANIFEST = '(?:package\\.json|Cargo\\.toml|go\\.mod|go\\.work)';
/** Only a manifest with a path that leads up, or starts at a root, is worth a parser. */
const MAY_LEAD_OUTSIDE = /\.\.|["'\s:][\\/][^/]/;
const NOT_SOURCE = ['.git', 'node_modules'];

/** `tested` is the folder that holds the tested tree. Undefined where nothing outside is needed. */
export function findNeighbours(
  root: string,
  tested: string,
  { differences, installs }: { differences: Differences; installs: Installs },
): Neighbours | undefined {
  const found = new Set<string>();
  const add = (path: string) => {
    if (found.has(path) || isWithin(root, path) || !existsSync(path)) return;
    found.add(path);
    for (const name of Object.keys(READERS)) follow(join(path, name), realPath(path));
  };
  const copies: string[] = [];
  const follow = (manifest: string, folder: string) => {
    const text = textOrEmpty(manifest);
    if (!MAY_LEAD_OUTSIDE.test(text)) return;
    const locals = tryOrUndefined(() => READERS[basename(manifest)]?.(text)) ?? [];
    for (const { name, path } of locals.filter((local) => local.name !== OWN_PACKAGE)) {
      add(resolve(folder, path));
      // Yarn and pnpm install a copy, which changes only with the next install.
      if (name && found.has(resolve(folder, path)))
        copies.push(...[root, folder].map((each) => installedIn(each, name)));
    }
  };
  for (const manifest of differences.findTracked(MANIFEST))
    follow(join(tested, manifest), join(root, dirname(manifest)));
  for (const { name, folder } of installs.linkedOutside) if (name !== OWN_PACKAGE) add(realPath(join(folder, name)));
  if (found.size === 0) return undefined;
  const paths = [...new Set([...found, ...copies])].map((path) => relative(root, path));
  return { paths, digest: digestOf(root, paths) };
}

const installedIn = (folder: string, name: string): string => join(folder, 'node_modules', name);

export const isUnchanged = (root: string, { paths, digest }: Neighbours): boolean => digestOf(root, paths) === digest;

/** Goes by each file's size and change time, which no program can set back. */
function digestOf(root: string, paths: readonly string[]): string {
  const seen = new Set([root]);
  const describe = (path: string): string => {
    const stats = tryOrUndefined(() => statSync(path));
    if (!stats?.isDirectory()) return stats ? `${realPath(path)} ${stats.size} ${stats.ctimeMs}` : '';
    const folder = realPath(path);
    // Such a tag marks a build cache, as in Cargo's target.
    if (seen.has(folder) || existsSync(join(folder, 'CACHEDIR.TAG'))) return '';
    seen.add(folder);
    const names = entriesOf(folder).map(({ name }) => name);
    const sources = names.filter((name) => !NOT_SOURCE.includes(name)).sort();
    const described = sources.map((name) => describe(join(folder, name)));
    return described.filter(Boolean).join('\0');
  };
  return sha256(paths.map((path) => describe(resolve(root, path))).join('\0'));
}

/** The folders, outside the repository or in it, that the package.json in this one depends on. */
export function localDependenciesOf(folder: string): string[] {
  const locals = tryOrUndefined(() => nodePaths(textOrEmpty(join(folder, 'package.json')))) ?? [];
  return locals.map(({ path }) => resolve(folder, path));
}

function nodePaths(text: string): Local[] {
  const manifest = JSON.parse(text);
  const ranges = { ...rangesIn(manifest), ...manifest.overrides, ...manifest.resolutions, ...manifest.pnpm?.overrides };
  const locals = Object.entries(ranges).map(([name, range]) => {
    const path = /^(?:file:|link:|portal:|(?=\.\.?\/|\/))(.+)/.exec(String(range))?.[1] ?? '';
    return { name, path };
  });
  return locals.filter(({ path }) => path !== '');
}

/** A `path` may be in the tables for dependencies, targets, patches or the workspace. */
function cargoPaths(text: string): Local[] {
  const pathsIn = (table: unknown): Local[] => {
    if (typeof table !== 'object' || table === null) return [];
    const own = 'path' in table && typeof table.path === 'string' ? [{ path: table.path }] : [];
    return [...own, ...Object.values(table).flatMap(pathsIn)];
  };
  return pathsIn(library('smol-toml').parse(text));
}

/** Go tells a folder from a module by its leading dot or root, and so does `resolve`. */
function goPaths(text: string): Local[] {
  const words = text.match(/\/\/.*|"[^"\n]*"|[^\s()]+/g) ?? [];
  return words.filter((word) => !word.startsWith('//')).map((word) => ({ path: word.replaceAll('"', '') }));
}
