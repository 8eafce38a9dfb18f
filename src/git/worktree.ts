// These write to the index, so give them a private one.
import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { gitSucceeds } from './background.ts';
import { gitBytes, gitFields, type Place } from './run.ts';

interface Survey {
  /** Not ignored either. A nested repository ends in `/`. */
  untracked: string[];
  /** Tracked, but left out by a sparse checkout. */
  absent: string[];
  /** Whether any file had been hidden from git's sight. */
  unhid: boolean;
}

export interface Differences extends Omit<Survey, 'unhid'> {
  changed: string[];
}

/** Every way in which the working tree differs from the index. */
export async function compareWorkingTree(place: Place): Promise<Differences> {
  const firstLook = gitSucceeds(place, ['diff-files', '--quiet', '--ignore-submodules=none']);
  const { unhid, ...survey } = surveyWorkingTree(place);
  return { ...survey, changed: (await firstLook) && !unhid ? [] : changedFiles(place, 'none') };
}

/** Lists what the index does not account for, and makes git look at the files that it was told to skip. */
export function surveyWorkingTree(place: Place): Survey {
  // Latin-1 carries any file name back to git unchanged.
  const listing = gitBytes(place, ['ls-files', '-z', '-v', '--cached', '--others', '--exclude-standard']);
  const entries = `\0${listing.toString('latin1')}`;
  const tagged = (tags: string) =>
    Array.from(entries.matchAll(new RegExp(`\0[${tags}] ([^\0]+)`, 'g')), ([, path = '']) =>
      Buffer.from(path, 'latin1'),
    );
  const exists = (path: Buffer) => isPresent(Buffer.concat([Buffer.from(join(place.root, '/')), path]));
  const skipped = tagged('Ss');
  const present = new Set(skipped.filter(exists));
  const assumed = tagged('hs');

  clearFlag(place, '--no-assume-unchanged', assumed);
  clearFlag(place, '--no-skip-worktree', [...present]);
  return {
    unhid: assumed.length + present.size > 0,
    untracked: tagged('?').map(String),
    absent: skipped.filter((path) => !present.has(path)).map(String),
  };
}

/** Git's `--ignore-submodules`. */
type Submodules = 'none' | 'untracked';

/** Tracked files that were written since the index last looked at them, whatever their content. */
export function touchedFiles(place: Place, submodules: Submodules): string[] {
  return [...new Set(gitFields(place, ['diff-files', '-z', '--name-only', `--ignore-submodules=${submodules}`]))];
}

/** Tracked files whose content is not the index's. */
export function changedFiles(place: Place, submodules: Submodules): string[] {
  gitBytes(place, ['update-index', '-q', '--unmerged', '--refresh']);
  return touchedFiles(place, submodules);
}

/** Makes the index hold a tree, and keeps what it knows of the files that are the same in both. */
export function loadTree(place: Place, tree: string): void {
  gitBytes(place, ['read-tree', '--reset', '-i', '--no-recurse-submodules', tree]);
}

/** Ignored files, and ignored folders as one entry each. */
export function listIgnored(place: Place): string[] {
  const args = ['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory'];
  const paths = gitFields(place, args).map((path) => path.replace(/\/$/, ''));
  // Git also lists a folder that merely holds nothing but ignored files, just before them.
  return paths.filter((path, index) => !paths[index + 1]?.startsWith(`${path}/`));
}

function clearFlag(place: Place, flag: string, paths: readonly Buffer[]): void {
  if (paths.length === 0) return;
  const input = Buffer.concat(paths.flatMap((path) => [path, Buffer.of(0)]));
  gitBytes(place, ['update-index', flag, '-z', '--stdin'], { input });
}

function isPresent(file: Buffer): boolean {
  try {
    return Boolean(lstatSync(file, { throwIfNoEntry: false }));
  } catch {
    return false;
  }
}
