// What a push should do, worked out from file listings alone. It shares no code with src/.
import type { TestRepo } from '../support/repo.ts';

export const BUG = 'bug';
export const BAD_STATUS = 'Maybe';

export interface Approval {
  file: string;
  /** The path of its record. */
  record: string;
  entries: [kind: string, path: string][];
  replaces?: Approval;
}

export function filesAt(repo: TestRepo, revision: string): Map<string, string> {
  const lines = repo.git('ls-tree', '-r', '-z', revision).split('\0').filter(Boolean);
  return new Map(lines.map((line) => line.split('\t').reverse()));
}

export function changesBetween(
  before: Map<string, string>,
  after: Map<string, string>,
): [kind: string, path: string][] {
  return [...new Set([...before.keys(), ...after.keys()])]
    .filter((path) => before.get(path) !== after.get(path))
    .map((path) => [before.has(path) ? (after.has(path) ? 'modify' : 'delete') : 'add', path]);
}

export function inForce(approvals: Approval[], tip: Map<string, string>, target: Map<string, string>) {
  const unspent = approvals.filter(({ record }) => tip.has(record) && !target.has(record));
  return unspent.filter((approval) => !unspent.some(({ replaces }) => replaces === approval));
}

export const holds = (repo: TestRepo, word: string, revision: string, ...paths: string[]) =>
  repo.tryGit('grep', '--quiet', word, revision, '--', ...paths).status === 0;

/** The code that must block a push of HEAD, or undefined where it must pass. */
export function expectedBlock(repo: TestRepo, approvals: Approval[], ontoMain: boolean): string | undefined {
  const base = ontoMain ? repo.git('rev-parse', 'origin/main') : repo.git('merge-base', 'origin/main', 'HEAD');
  if (base === repo.git('rev-parse', 'HEAD')) return undefined;
  const tip = filesAt(repo, 'HEAD');
  const changes = changesBetween(filesAt(repo, base), tip);
  const isRecord = (path) => path.startsWith('.gates/approvals/');
  if (changes.some(([kind, path]) => isRecord(path) && kind !== 'add')) return 'approval/tampered';

  const entries = inForce(approvals, tip, filesAt(repo, 'origin/main')).flatMap((approval) => approval.entries);
  const isCovered = ([change, path]) => {
    const kinds = entries
      .filter(([, listed]) => listed === path || (listed.endsWith('/') && path.startsWith(listed)))
      .flatMap(([kind]) => (kind === 'any' ? ['add', 'modify'] : kind));
    return kinds.includes(change) || (change === 'modify' && kinds.includes('add') && kinds.includes('delete'));
  };
  if (!changes.every((change) => isRecord(change[1]) || isCovered(change))) return 'scope/';

  const adrChanges = changes.filter(([, path]) => path.startsWith('docs/adr/'));
  if (adrChanges.some(([kind, path]) => kind === 'delete' || holds(repo, BAD_STATUS, 'HEAD', path))) return 'adr/';
  return holds(repo, BUG, 'HEAD', 'src') ? 'evidence/' : undefined;
}
