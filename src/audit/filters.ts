// The filters that choose which commits the report lists.
import { relative, resolve, sep } from 'node:path';
import { compileGlob, isPattern } from '../config/glob.ts';
import type { AuditedCommit, AuditFilters } from '../findings/json/audit.ts';
import { GatesError } from '../lib/error.ts';
import { shellQuote } from '../lib/text.ts';
import { changedPaths } from './changes.ts';
import type { CommitNode } from './graph.ts';
import type { History } from './history/history.ts';
import { statusOf } from './status.ts';

const DAY_SECONDS = 86_400;
const DATE = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d)?)(Z|[+-]\d\d:\d\d)?)?$/;

export function filterFlags({ since, until, author, state, path }: AuditFilters): string[] {
  return Object.entries({ since, until, author, state, path }).flatMap(([name, values]) =>
    [values ?? []].flat().map((value) => `--${name} ${shellQuote(value)}`),
  );
}

/** Throws on a bad date at once, before any history is read. */
export function dateAndAuthorFilter({ since, until, author = [] }: AuditFilters): (node: CommitNode) => boolean {
  const first = since === undefined ? 0 : secondsOf('since', since);
  const last = until === undefined ? Number.POSITIVE_INFINITY : secondsOf('until', until);
  if (first > last) throw new GatesError(`--since ${since} is later than --until ${until}`, 'Swap the two dates.');
  const fold = (text: string) => text.normalize('NFKC').toLowerCase();
  const names = author.map(fold);
  return (node) =>
    node.time >= first &&
    node.time <= last &&
    (names.length === 0 || names.some((name) => fold(node.author).includes(name)));
}

/** Both ends count, and a day alone is the whole day. With no zone it is UTC, as in the report. */
function secondsOf(flag: 'since' | 'until', typed: string): number {
  const [, day = '', time, zone = 'Z'] = DATE.exec(typed.normalize('NFKC').trim()) ?? [];
  const seconds = Date.parse(`${day}T${time ?? '00:00'}${zone}`) / 1000;
  // Date takes 30 February for 2 March.
  if (Number.isNaN(seconds) || !new Date(day).toISOString().startsWith(day)) {
    throw new GatesError(
      `--${flag} "${typed}" is not a date`,
      `Write it as 2026-12-25 or 2026-12-25T09:30+09:00: git gates audit --${flag} 2026-12-25`,
    );
  }
  return flag === 'until' && !time ? seconds + DAY_SECONDS - 1 : seconds;
}

/** A squash whose branch passed still lacks evidence of its own, so `missing` or `stale` lists it too. */
export function stateFilter({ state }: AuditFilters): (commit: AuditedCommit) => boolean {
  return (commit) =>
    !state ||
    state.includes(statusOf(commit)) ||
    (!commit.exempt && state.includes(commit.state)) ||
    (commit.gap && state.includes('gap'));
}

/** The commits that change a file, a folder or what a pattern matches. Paths are typed from `folder`. */
export async function filterByPath(
  history: History,
  nodes: CommitNode[],
  { path }: AuditFilters,
  folder: string,
): Promise<CommitNode[]> {
  if (!path) return nodes;
  const paths = path.map((typed) => {
    const inside = relative(history.repo.root, resolve(folder, typed)).replaceAll(sep, '/');
    if (/^\.\.(\/|$)/.test(inside)) throw new GatesError(`--path ${typed} is outside the repository`);
    return inside || '**';
  });
  const matchers = paths.flatMap((each) => [compileGlob(each), compileGlob(`${each}/`)]);
  const pathspec = paths.some(isPattern) ? [] : paths.flatMap((each) => [each.normalize('NFC'), each.normalize('NFD')]);
  const changed = await changedPaths(history, nodes, pathspec);
  return nodes.filter((node) => changed.get(node)?.some((file) => matchers.some((matches) => matches(file))));
}
