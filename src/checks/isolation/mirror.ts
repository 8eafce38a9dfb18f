// Mirrors an untracked file or folder, such as node_modules, into the copy. Only what differs is written, and nothing
// in the result leads back to a checkout: a link there would load other code, or let a write reach the user's files.

import {
  chmodSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  type Stats,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { tryOrUndefined } from '../../lib/error.ts';
import { entriesOf } from '../../lib/files.ts';
import { cloneFile, createLink, isWithin, realPath, spellingsOf, withSlashes } from '../../lib/platform.ts';
import { EDITABLE_FILE, isInNodeModules, PATH_IN_TEXT } from '../packages/installs.ts';
import type { Checkouts } from './checkouts.ts';

/** Caches describe the working tree's code. The copy builds up its own. */
const CACHE = /\/(__pycache__|node_modules\/\.(cache|tmp|vite|vite-temp|vitest))$/;
/** Scripts in which pnpm and Python's installers write absolute paths. */
const LAUNCHER = /\/(node_modules\/\.bin|bin|Scripts)\/[^/]+$/;
const MAX_LAUNCHER_BYTES = 256 * 1024;
/** On Windows, pip writes a launcher as a program, then a `#!` line, then a zip archive with the script. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: these bytes start a zip archive
const LINE_BEFORE_ZIP = /#![^\0\r\n]+(?=[\r\n]+PK\x03\x04)/;

const statsOf = (path: string): Stats | undefined => lstatSync(path, { throwIfNoEntry: false });

/** Makes `path` in the copy, whose root is `folder`, hold what `original` holds, apart from the real paths in `leftOut`. */
export function mirror(
  checkouts: Checkouts,
  original: string,
  folder: string,
  path: string,
  leftOut?: ReadonlySet<string>,
): void {
  const [sourceRoot, targetRoot] = [realPath(original), join(folder, path)];
  const origin = checkouts.rootOf(sourceRoot);
  const moves = new Map([
    ...checkouts.known().flatMap((root) => spellingPairs(root, folder)),
    ...[original, sourceRoot].flatMap((root) => spellingPairs(root, targetRoot)),
  ]);
  const longestFirst = [...moves.keys()].sort((a, b) => b.length - a.length);
  const escaped = longestFirst.map((root) => root.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
  const oldPaths = new RegExp(`(?:${escaped.join('|')})(?![\\w.-])`, 'g');

  function mirrorEntry(source: string, target: string, mayExist: boolean): void {
    const stats = statsOf(source);
    const existing = mayExist ? statsOf(target) : undefined;
    if (stats?.isDirectory() && existing?.isDirectory()) {
      mirrorFolder(source, target, true);
      return;
    }
    const link = stats?.isSymbolicLink() ? linkFor(source, target) : undefined;
    if (existing) {
      if (link ? existing.isSymbolicLink() && linksTo(target, link) : stats && isCurrent(stats, existing)) return;
      removeAll(target);
    }
    if (link) createLink(link, target, source);
    else if (stats?.isFile()) mirrorFile(source, target, stats);
    else if (stats?.isDirectory()) {
      mkdirSync(target);
      mirrorFolder(source, target, false);
    }
  }

  function mirrorFolder(source: string, target: string, existed: boolean): void {
    const isMirrored = (name: string) => !CACHE.test(withSlashes(target + sep + name));
    const names = new Set(readdirSync(source).filter((name) => isMirrored(name) && !leftOut?.has(source + sep + name)));
    // By name and first: where case is ignored, a file that was renamed from `A` to `a` still answers to `A`.
    for (const name of existed ? readdirSync(target) : [])
      if (!names.has(name) && isMirrored(name)) removeAll(target + sep + name);
    for (const name of names) mirrorEntry(source + sep + name, target + sep + name, existed);
  }

  function mirrorFile(source: string, target: string, stats: Stats): void {
    const content = relocatedContent(source, stats);
    if (content === undefined) cloneFile(source, target, stats.size);
    else writeFileSync(target, content, { mode: stats.mode });
    utimesSync(target, stats.atime, new Date(versionOf(stats)));
  }

  /** Undefined for a file that names no checkout. */
  function relocatedContent(source: string, { size }: Stats): string | Buffer | undefined {
    const [name, slashed] = [basename(source), withSlashes(source)];
    if (slashed.includes('/site-packages/') && (EDITABLE_FILE.test(name) || name === 'direct_url.json')) {
      // Forward slashes need no escapes in Python or JSON.
      return readFileSync(source, 'utf8').replace(PATH_IN_TEXT, (old) => {
        const moved = checkouts.relocate(old, folder);
        return moved === old ? old : withSlashes(moved);
      });
    }
    if (size > MAX_LAUNCHER_BYTES || !LAUNCHER.test(slashed)) return undefined;
    const move = (text: string) => text.replace(oldPaths, (root) => moves.get(root) ?? root);
    const bytes = readFileSync(source);
    if (!bytes.includes(0)) return move(bytes.toString()) === bytes.toString() ? undefined : move(bytes.toString());
    const line = LINE_BEFORE_ZIP.exec(bytes.toString('latin1'));
    if (!line) return undefined;
    const [start, end] = [line.index, line.index + line[0].length];
    const moved = Buffer.from(move(bytes.toString('utf8', start, end)));
    return Buffer.concat([bytes.subarray(0, start), moved, bytes.subarray(end)]);
  }

  function linkFor(source: string, target: string): string {
    const link = readlinkSync(source);
    const destination = resolve(dirname(source), link);
    if (isWithin(sourceRoot, destination))
      return isAbsolute(link) ? targetRoot + destination.slice(sourceRoot.length) : link;
    // Another checkout's third-party packages are not mirrored, so a link to one must stay.
    const real = realPath(destination);
    const root = checkouts.rootOf(real);
    if (!root || (root !== origin && isInNodeModules(real))) return destination;
    return relative(dirname(target), checkouts.relocate(real, folder)) || '.';
  }

  mkdirSync(dirname(targetRoot), { recursive: true });
  mirrorEntry(sourceRoot, targetRoot, true);
}

function spellingPairs(from: string, to: string): [string, string][] {
  return spellingsOf(from).map((spelling, index) => [spelling, spellingsOf(to)[index] ?? to]);
}

/** A junction always reads back as an absolute path. */
const linksTo = (link: string, destination: string): boolean =>
  resolve(dirname(link), readlinkSync(link)) === resolve(dirname(link), destination);

/**
 * A mirrored file's modification time is the original's change time, which no tool can set back.
 * So a write to either file makes the two differ.
 */
const versionOf = (original: Stats): number => Math.floor(original.ctimeMs);

function isCurrent(original: Stats, copy: Stats): boolean {
  return original.isFile() && copy.isFile() && Math.round(copy.mtimeMs) === versionOf(original);
}

/** Also removes read-only folders, such as Go's module cache leaves. */
export function removeAll(path: string): void {
  try {
    rmSync(path, { recursive: true, force: true });
  } catch {
    makeFoldersWritable(path);
    rmSync(path, { recursive: true, force: true });
  }
}

export function makeFoldersWritable(folder: string): void {
  tryOrUndefined(() => chmodSync(folder, 0o755));
  for (const entry of entriesOf(folder)) if (entry.isDirectory()) makeFoldersWritable(join(folder, entry.name));
}
