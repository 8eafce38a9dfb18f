// Compares a working tree with an index. These functions write to the index, so give them a private one.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { GatesError } from '../lib/error.ts';
import { tryLstat } from '../lib/files.ts';
import { IS_WINDOWS } from '../lib/platform.ts';
import { fieldsOf, git, gitBytes, gitEach, gitFields, type Place, runGit } from './run.ts';

interface Listing {
  /** Untracked and not ignored. A nested repository ends in `/`. */
  untracked: string[];
  /** Untracked names that git cannot store. See `isDevice`. */
  devices: string[];
  /** Tracked, but left out by a sparse checkout. */
  absent: string[];
  /** The tracked paths that end in a match of this regular expression. */
  findTracked(ending: string): string[];
  /** Whether any file was marked assume-unchanged or skip-worktree. */
  hadHiddenFiles: boolean;
}

export interface Differences extends Omit<Listing, 'hadHiddenFiles'> {
  changed: string[];
  /** See `listOutside`. */
  outside: string[];
}

/**
 * Whether the file system of a checkout keeps the executable bit. Git never sets it on HEAD, or on a `.git` that is a
 * file, so where it shows there, as on exFAT, it shows on every file.
 */
export function keepsModes(root: string): boolean {
  const plainFile = tryLstat(join(root, '.git/HEAD')) ?? tryLstat(join(root, '.git'));
  return !IS_WINDOWS && !(plainFile && plainFile.mode & 0o100);
}

/** With `core.fileMode=false` a file can be executable on disk and not in the commit. */
const seeingModes = ({ root }: Place) => (keepsModes(root) ? ['-c', 'core.fileMode=true'] : []);

const LIST_ALL = ['ls-files', '-z', '-v', '--cached', '--others', '--exclude-standard'];
const LIST_OUTSIDE = ['ls-files', '-z', '--others', '--directory'];
const LIST_IGNORED = [...LIST_OUTSIDE, '--ignored', '--exclude-standard'];

/** The files that `ident`, or a filter other than LFS, may rewrite on their way into git. */
const LIST_FILTERED = [
  ...['--no-literal-pathspecs', 'ls-files', '-z', '--stage', '--', '.'],
  ...['!filter !ident', '-filter !ident', 'filter=lfs'].map((attributes) => `:(exclude,attr:${attributes})`),
];

/** What git says of a working tree and its index. It writes nothing, so any index will do. */
export function survey(place: Place) {
  const listTouched = [...seeingModes(place), 'diff-files', '--name-only', '--ignore-submodules=none'];
  const [touched, all, outside, filtered] = gitEach(place, [listTouched, LIST_ALL, LIST_OUTSIDE, LIST_FILTERED]);
  return { touched, all, outside, filtered };
}

export type Survey = ReturnType<typeof survey>;

/** Every way in which the working tree differs from the index. */
export function compareWorkingTree(place: Place, { touched, all, outside, filtered } = survey(place)): Differences {
  const { hadHiddenFiles, ...listing } = listWorkingTree(place, all);
  const edited = touched.length > 0 || hadHiddenFiles ? changedFiles(place, 'none') : [];
  const changed = [...new Set([...edited, ...changedByFilters(place, fieldsOf(filtered))])];
  return { ...listing, outside: fieldsOf(outside).map(withoutSlash), changed };
}

/** Git calls such a file unchanged as long as the filter turns it into the blob. */
function changedByFilters(place: Place, entries: readonly string[]): string[] {
  const files = entries
    .map((entry) => ({ path: entry.slice(entry.indexOf('\t') + 1), blob: entry.split(' ')[1] }))
    .filter(({ path }) => tryLstat(join(place.root, path))?.isFile());
  return withoutIdentical(place, files);
}

/** The paths of the files, less those whose bytes on disk are their blob's. */
function withoutIdentical(place: Place, files: readonly { path: string; blob?: string }[]): string[] {
  const comparable = files.filter(({ path, blob }) => blob && !/^"|[\r\n\ufffd]/.test(path));
  const input = comparable.map(({ path }) => `${path}\n`).join('');
  const ids = input ? git(place, ['hash-object', '--no-filters', '--stdin-paths'], { input }).split('\n') : [];
  const identical = new Set(comparable.filter(({ blob }, index) => blob === ids[index]));
  return [...new Set(files.filter((file) => !identical.has(file)).map(({ path }) => path))];
}

const statsIn = ({ root }: Place, path: string | Buffer) =>
  tryLstat(Buffer.concat([Buffer.from(join(root, '/')), Buffer.from(path)]));

/** A sandbox mounts /dev/null on the files that it forbids. Git lists them as untracked, and then refuses to add anything. */
export const isDevice = (place: Place, path: string | Buffer): boolean =>
  statsIn(place, path)?.isCharacterDevice() ?? false;

export const untrackedFiles = (place: Place): string[] =>
  gitFields(place, ['ls-files', '-z', '--others', '--exclude-standard']);

/** Lists untracked and sparse files, and clears the flags that tell git to skip a file. */
export function listWorkingTree(place: Place, listing = gitBytes(place, LIST_ALL)): Listing {
  // Latin-1 carries any file name back to git unchanged.
  const entries = `\0${listing.toString('latin1')}`;
  const tagged = (tags: string, ending = '') => {
    // With the ending first, the search passes over most entries.
    const pattern = ending ? `${ending}(?=\0)(?<=\0[${tags}] ([^\0]*))` : `\0[${tags}] ([^\0]*)`;
    return Array.from(entries.matchAll(new RegExp(pattern, 'g')), (match) => Buffer.from(match.at(-1) ?? '', 'latin1'));
  };
  const skipped = tagged('Ss');
  const present = new Set(skipped.filter((path) => statsIn(place, path)));
  const assumed = tagged('hs');
  const others = tagged('?');
  const devices = new Set(others.filter((path) => isDevice(place, path)));

  clearFlag(place, '--no-assume-unchanged', assumed);
  clearFlag(place, '--no-skip-worktree', [...present]);
  return {
    hadHiddenFiles: assumed.length + present.size > 0,
    findTracked: (ending) => tagged('HhSsM', ending).map(String),
    untracked: others.filter((path) => !devices.has(path)).map(String),
    devices: [...devices].map(String),
    absent: skipped.filter((path) => !present.has(path)).map(String),
  };
}

/** File times come from a clock that can be this far behind. */
export const CLOCK_SLACK_MS = 2000;

/** Git's `--ignore-submodules`. */
type Submodules = 'none' | 'untracked';

interface Writes {
  /** Tracked files that were written, whatever their content. */
  touched: string[];
  untracked: string[];
}

/** What was written since the index last looked at each file, or since `time`. */
export function listWrites(place: Place, submodules: Submodules, time: number): Writes {
  // Git takes a missing index for an empty one, and would report that nothing has changed.
  const index = place.env?.GIT_INDEX_FILE;
  if (index && !existsSync(index)) throw new GatesError(`the temporary index ${index} has been removed`);
  const [touched, listing] = gitEach(place, [
    ['diff-files', '-z', '--name-only', `--ignore-submodules=${submodules}`],
    [...LIST_ALL, '--debug'],
  ]);
  const { untracked, recent } = readTimes(listing.toString(), time - CLOCK_SLACK_MS);
  // Git compares file times in whole seconds, so it misses a second write in the second that it has noted.
  const isWrittenSince = (path: string) => {
    const stats = tryLstat(join(place.root, path));
    return stats?.isFile() && stats.ctimeMs > time;
  };
  return { touched: [...new Set([...fieldsOf(touched), ...recent.filter(isWrittenSince)])], untracked };
}

/** An entry of `ls-files -z -v --debug`: a tag, a path and, if it is tracked, indented lines that start with its time. */
const ENTRY_WITH_TIME = /(.) ([^\0]+)\0(?: {2}ctime: (\d+).*\n(?: {2}.*\n)*)?/gy;

/** `recent` are the tracked paths that the index has noted at that time or later. */
function readTimes(listing: string, time: number) {
  const untracked: string[] = [];
  const recent: string[] = [];
  let unread = listing.length;
  for (const [entry, tag, path = '', seconds] of listing.matchAll(ENTRY_WITH_TIME)) {
    unread -= entry.length;
    if (tag === '?') untracked.push(path);
    else if (!seconds || Number(seconds) >= Math.floor(time / 1000)) recent.push(path);
  }
  // Git does not promise this format.
  if (unread > 0) throw new GatesError('the output of git ls-files --debug has an unknown format');
  return { untracked, recent };
}

/** Tracked files whose content is not the index's. */
export function changedFiles(place: Place, submodules: Submodules): string[] {
  gitBytes(place, [...seeingModes(place), 'update-index', '-q', '--unmerged', '--refresh']);
  const fields = gitFields(place, [
    ...seeingModes(place),
    'diff-files',
    '-z',
    '--raw',
    `--ignore-submodules=${submodules}`,
  ]);
  const changes = fields.flatMap((field, index) => {
    const blob = /^:(100\d+) \1 (\w+) \w+ M$/.exec(field)?.[2];
    return index % 2 === 0 ? { path: fields[index + 1] ?? '', blob } : [];
  });
  // A file that was committed with CRLF before `eol=lf` was set always looks modified, though its bytes are the blob's.
  return withoutIdentical(place, changes);
}

/** Loads a tree into the index, keeping the cached file times of the entries that do not change. */
export function loadTree(place: Place, tree: string): void {
  gitBytes(place, ['read-tree', '--reset', '-i', '--no-recurse-submodules', tree]);
}

const withoutSlash = (path: string): string => path.replace(/\/$/, '');

/** All that the index lacks, ignored or not. A folder with no tracked file is one entry, even an empty one. */
export const listOutside = (place: Place): string[] => gitFields(place, LIST_OUTSIDE).map(withoutSlash);

/** Ignored files, and ignored folders as one entry each. */
export const listIgnored = (place: Place): string[] => ignoredPaths(gitFields(place, LIST_IGNORED));

/** Git also lists a folder that merely holds nothing but ignored files, just before them. */
function ignoredPaths(listing: readonly string[]): string[] {
  const paths = listing.map(withoutSlash);
  return paths.filter((path, index) => !paths[index + 1]?.startsWith(`${path}/`));
}

function clearFlag(place: Place, flag: string, paths: readonly Buffer[]): void {
  if (paths.length === 0) return;
  const input = Buffer.concat(paths.flatMap((path) => [path, Buffer.of(0)]));
  gitBytes(place, ['update-index', flag, '-z', '--stdin'], { input });
}

export function isIgnored(place: Place, path: string): boolean {
  // check-ignore takes no pathspec magic, not even "literal".
  return runGit(place, ['--no-literal-pathspecs', 'check-ignore', '--quiet', '--no-index', '--', path]).status === 0;
}
