// What a push should do, worked out from a real `git merge` and file listings. It shares no code with src/.
import type { TestRepo } from '../support/repo.ts';

export const BUG = 'bug';
export const BAD_STATUS = 'Maybe';
export const NO_HOOKS = ['-c', 'core.hooksPath=/dev/null'];

type Change = [kind: string, path: string];
export type Listing = Map<string, string>;

/** An approval, or a rejection, which has no entries. */
export interface Decision {
  id: string;
  file: string;
  branch: string;
  entries: Change[];
  replaces?: Decision;
}

export const pathOf = ({ id }: Decision) => `.gates/approvals/${id}.json`;
export const isRecord = (path: string) => path.startsWith('.gates/approvals/');

export function filesAt(repo: TestRepo, revision: string): Listing {
  const lines = repo.git('ls-tree', '-r', '-z', revision).split('\0').filter(Boolean);
  return new Map(lines.map((line) => line.split('\t').reverse()));
}

export function changesBetween(before: Listing, after: Listing): Change[] {
  return [...new Set([...before.keys(), ...after.keys()])]
    .filter((path) => before.get(path) !== after.get(path))
    .map((path) => [before.has(path) ? (after.has(path) ? 'modify' : 'delete') : 'add', path]);
}

/** Those that the tip has, that no commit of the target has ever had, and that no other such one replaces. */
export function inForce(repo: TestRepo, decisions: Decision[], tip: Listing, target: string) {
  const present = decisions.filter((decision) => tip.has(pathOf(decision)));
  const history = present.length > 0 ? repo.git('log', '-m', '--no-renames', '--name-only', '--format=', target) : '';
  const unspent = present.filter((decision) => !history.includes(pathOf(decision)));
  return unspent.filter((decision) => !unspent.some(({ replaces }) => replaces === decision));
}

export const holds = (repo: TestRepo, word: string, revision: string, ...paths: string[]) =>
  repo.tryGit('grep', '--quiet', word, revision, '--', ...paths).status === 0;

export interface Effect {
  /** What lands on the target. */
  changes: Change[];
  bases: string[];
  /** Set for a conflict that involves a rename or several merge bases: what lands depends on how it is resolved. */
  isUncertain?: boolean;
}

/** Merges the tip into the target in a spare checkout. A file that conflicts counts as the branch changed it. */
export function effectOfMerge(repo: TestRepo, spare: () => TestRepo, target: string, tip: string): Effect {
  const bases = repo.git('merge-base', '--all', target, tip).split('\n');
  const before = filesAt(repo, target);
  if (bases[0] === target) return { bases, changes: changesBetween(before, filesAt(repo, tip)) };

  const checkout = spare();
  checkout.tryGit(...NO_HOOKS, 'merge', '--no-commit', '--no-ff', tip);
  const index = checkout.git('ls-files', '--stage', '-z').split('\0').filter(Boolean);
  const rows = index.map((line) => /^(\d+) (\w+) (\d)\t(.*)$/.exec(line).slice(1));
  const conflicts = new Set(rows.filter(([, , stage]) => stage !== '0').map((row) => row[3]));
  const after: Listing = new Map(rows.map(([mode, id, , path]) => [path, `${mode} blob ${id}`]));
  const clean = changesBetween(before, after).filter(([, path]) => !conflicts.has(path));
  if (conflicts.size === 0) return { bases, changes: clean };

  const own = changesBetween(filesAt(repo, bases[0]), filesAt(repo, tip)).filter(([, path]) => conflicts.has(path));
  const isUncertain = bases.length > 1 || own.length < conflicts.size;
  return { bases, isUncertain, changes: isUncertain ? clean : [...clean, ...own] };
}

export function isCovered([change, path]: Change, decisions: Decision[]) {
  const kinds = decisions
    .flatMap(({ entries }) => entries)
    .filter(([, listed]) => listed === path || (listed.endsWith('/') && path.startsWith(listed)))
    .flatMap(([kind]) => (kind === 'any' ? ['add', 'modify'] : kind));
  return kinds.includes(change) || (change === 'modify' && kinds.includes('add') && kinds.includes('delete'));
}

/** Whether a push would upload a new file that an earlier push was refused for, and that is planned no more than then. */
export function uploadsRefused(repo: TestRepo, refused: Listing[], changes: Change[], live: Decision[]) {
  const files = refused.flatMap((listing) => [...listing]);
  if (files.length === 0) return false;
  const uploaded = repo.git('rev-list', '--objects', 'HEAD', '--not', '--remotes');
  const present = new Set(filesAt(repo, 'HEAD').values());
  const isPlanned = (path: string) =>
    changes.some(([, changed]) => changed === path) ||
    ['add', 'modify', 'delete'].some((kind) => isCovered([kind, path], live));
  return files.some(([path, file]) => uploaded.includes(file.split(' ')[2]) && !present.has(file) && !isPlanned(path));
}

/** The code that must block a push of HEAD, or undefined where it must pass. */
export function expectedBlock(
  repo: TestRepo,
  changes: Change[],
  live: Decision[],
  isWaived: boolean,
  refused: Listing[],
) {
  if (changes.some(([kind, path]) => isRecord(path) && kind === 'modify')) return 'approval/tampered';
  const outside = changes.filter((change) => !isRecord(change[1]) && !isCovered(change, live));
  if (outside.some(([, path]) => !isWaived || path.startsWith('.gates/'))) return 'scope/';
  // Nothing waives a rejection, but a later approval answers it.
  if (outside.length > 0 && live.at(-1)?.entries.length === 0) return 'approval/rejected';

  if (uploadsRefused(repo, refused, changes, live)) return 'history/refused';

  const adrChanges = changes.filter(([, path]) => path.startsWith('docs/adr/'));
  if (adrChanges.some(([kind, path]) => kind === 'delete' || holds(repo, BAD_STATUS, 'HEAD', path))) return 'adr/';
  return holds(repo, BUG, 'HEAD', 'src') ? 'evidence/' : undefined;
}
