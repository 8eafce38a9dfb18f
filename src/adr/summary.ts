// The short summary of all ADRs that `adr summary` prints and an agent gets at the start of a session.
import type { Repo } from '../git/repo.ts';
import { gitFields, tryGit } from '../git/run.ts';
import { clipBytes, fits } from '../lib/bytes.ts';
import { groupBy } from '../lib/grouping.ts';
import { count, printable } from '../lib/text.ts';
import { unicodeFormsOf } from './names.ts';
import { type Adr, type AdrIndex, successorsInForce } from './record-index.ts';
import { isInForce, STATUSES, type Status } from './status.ts';

const SUMMARY_BYTES = 1200;

const USAGE = 'Before relying on one: git gates adr list | show ID | find WORDS';
const MAX_RECENT = 10;

/** The level of detail. Each step of `SHRINKING` drops a little more, until the text fits. */
const FULL = { listsProposed: true, titleBytes: 120, recent: MAX_RECENT, listsSuperseded: true };
const SHRINKING: Partial<typeof FULL>[] = [
  { listsProposed: false },
  { titleBytes: 48 },
  { recent: 8 },
  { recent: 6 },
  { listsSuperseded: false },
  { titleBytes: 24 },
  { recent: 0 },
];

export function countByStatus(records: readonly Adr[]): Record<Status, number> {
  const byStatus = groupBy(records, ({ status }) => status);
  const counts = STATUSES.map((status) => [status, byStatus.get(status)?.length ?? 0]);
  return Object.fromEntries(counts);
}

/** `12 ADRs: 9 in force (1 partly superseded), 2 superseded, 1 unreadable` */
export function countsLine(records: readonly Adr[]): string {
  const { current, partial, superseded, ...others } = countByStatus(records);
  const inForce = `${current + partial} in force${partial > 0 ? ` (${partial} partly superseded)` : ''}`;
  const rest = Object.entries(others).flatMap(([status, amount]) => (amount > 0 ? `${amount} ${status}` : []));
  return `${count(records.length, 'ADR')}: ${[inForce, `${superseded} superseded`, ...rest].join(', ')}`;
}

/** The most recently changed records: uncommitted changes first, then by commit, then by highest number. */
export function recentlyChanged(repo: Repo, { records, dirs }: AdrIndex): Adr[] {
  if (records.length === 0) return [];
  const status = gitFields(repo, [
    'status',
    '--porcelain',
    '-z',
    '--no-renames',
    '--untracked-files=all',
    '--',
    ...unicodeFormsOf(dirs),
  ]);
  const flags = ['-z', '--name-only', '--format=%x01', '--no-renames', '--no-follow', '--no-show-signature', '--root'];
  const log = tryGit(repo, ['log', ...flags, `-${MAX_RECENT * 4}`, '--', ...unicodeFormsOf(dirs)]) ?? '';
  const batches = [status.map((entry) => entry.slice(3)), ...log.split('\x01').map((commit) => commit.split(/\0\n?/))];
  const newestFirst = records.toReversed();
  const changed = batches
    .map((paths) => new Set(paths))
    .flatMap((paths) => newestFirst.filter(({ path }) => paths.has(path)));
  return [...new Set([...changed, ...newestFirst])].slice(0, MAX_RECENT);
}

/** The counts and the usage line are always included, whatever `maxBytes` is; they take under 300 bytes. */
export function summaryText({ records }: AdrIndex, recent: readonly Adr[], maxBytes = SUMMARY_BYTES): string {
  // A row takes at least four bytes, so further rows could never fit.
  const retired = records
    .filter(({ status }) => status === 'superseded' || status === 'partial')
    .slice(0, maxBytes / 4);
  const table = retired.map(supersededRow);
  const proposed = records.filter(({ status }) => status === 'proposed').slice(0, maxBytes / 4);

  function render({ listsProposed, titleBytes, recent: recentCount, listsSuperseded }: typeof FULL): string {
    const titled = ({ label, title }: Adr) => `${printable(label)} ${clipBytes(printable(title), titleBytes)}`;
    const marked = (record: Adr) => `${titled(record)}${record.status === 'current' ? '' : ` [${record.status}]`}`;
    const section = (heading: string, rows: string[]) =>
      rows.length > 0 ? [heading, ...rows.map((row) => ` ${row}`)] : [];
    return [
      countsLine(records),
      USAGE,
      ...section('Superseded:', listsSuperseded ? table : []),
      ...section('Recently changed:', recent.slice(0, recentCount).map(marked)),
      ...section('Proposed:', listsProposed ? proposed.map(titled) : []),
    ].join('\n');
  }

  let detail = FULL;
  for (const step of SHRINKING) {
    if (fits(render(detail), maxBytes)) break;
    detail = { ...detail, ...step };
  }
  return render(detail);
}

export function shortSummaryText({ records }: AdrIndex): string {
  return `${countsLine(records)}\n${USAGE}`;
}

function supersededRow(record: Adr): string {
  const successors = successorsInForce(record).map(({ label }) => label);
  return printable(
    `${record.label} → ${successors.join(', ') || 'none in force'}${isInForce(record.status) ? ' (in part)' : ''}`,
  );
}
