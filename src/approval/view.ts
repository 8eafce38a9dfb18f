// Formats what is waiting, as rows that fit the terminal, for the picker and for plain output.

import type { Config } from '../config/schema.ts';
import { describeChanges } from '../gates/definitions.ts';
import { listTree } from '../git/objects.ts';
import { gitBytes } from '../git/run.ts';
import { groupBy } from '../lib/grouping.ts';
import { count, listSome, printable, printableLines } from '../lib/text.ts';
import { padded, widthOf } from '../lib/width.ts';
import { colour, marks } from '../output/terminal.ts';
import { approvesPlanFile } from '../records/record.ts';
import { firstApprovals, rejectionText } from '../records/task.ts';
import { GROUP_TITLES, type Group } from '../verdict/groups.ts';
import { branchLabel } from './branches.ts';
import { namesAt } from './definitions.ts';
import { expectationLines } from './expectations.ts';
import { formatDifference, formatProposal } from './plan-view.ts';
import { type Item, plansAmong, type Waiting } from './waiting.ts';
import { isPartlyApproved } from './waiting-plans.ts';

const KIND_LABELS = { add: 'new', modify: '', delete: 'deleted', type: 'new type', any: '' };
/** A path longer than this does not push the other rows' columns to the right. */
const WIDEST_PADDING = 44;
const MOST_DIFF_LINES = 20;
const UNLIMITED = Number.POSITIVE_INFINITY;

/** Cuts plain text to a number of columns. A path loses its start, since its end says more. */
export function clipped(text: string, width: number, side: 'start' | 'end' = 'end'): string {
  if (widthOf(text) <= width) return text;
  const characters = Array.from(new Intl.Segmenter().segment(text), ({ segment }) => segment);
  const kept: string[] = [];
  let used = 1;
  for (const character of side === 'end' ? characters : characters.reverse()) {
    used += widthOf(character);
    if (used > width) break;
    kept.push(character);
  }
  if (width < 1) return '';
  return side === 'end' ? `${kept.join('')}…` : `…${kept.reverse().join('')}`;
}

export function headline({ branch, state, items }: Waiting): string {
  const isPlanWaiting = items.some(({ plan }) => plan);
  // A planned file may wait too, for its tests.
  const hasUnplanned = items.some(({ code }) => code.startsWith('scope/'));
  const task = hasUnplanned && !isPlanWaiting ? firstApprovals(state.approvals).at(-1) : undefined;
  const outside = task && approvesPlanFile(task) ? `, outside the plan "${task.plan.title}"` : '';
  return printable(`Waiting on ${branchLabel(branch) ?? 'a detached HEAD'}${outside}`);
}

export const byGroup = (items: readonly Item[]): [Group, Item[]][] => [...groupBy(items, ({ group }) => group)];

/** Such as `3 files +40 -2`. */
export function groupSummary(group: Group, items: readonly Item[]): string {
  if (group === 'plan') return '';
  const sum = (side: 'added' | 'removed') => items.reduce((total, { diff }) => total + (diff?.lines?.[side] ?? 0), 0);
  return `${count(items.length, 'file')} ${lineCounts(sum('added'), sum('removed'))}`.trim();
}

const lineCounts = (added: number, removed: number) =>
  [added > 0 && `+${added}`, removed > 0 && `-${removed}`].filter(Boolean).join(' ');

/** What happened to the file: its kind of change and its line counts. */
function factsOf({ group, code, diff, entries, plan }: Item): string {
  if (group === 'plan' && plan && isPartlyApproved(plan)) return 'partly approved';
  if (group === 'plan') return code === 'plan/new' ? 'new' : 'edited';
  if (!diff) return entries.map(({ kind }) => (kind === 'any' ? 'change' : kind)).join(' ');
  const { change, lines } = diff;
  const hasNewMode = change.kind === 'modify' && change.oldMode !== change.newMode;
  const counts = lines ? lineCounts(lines.added, lines.removed) : 'binary';
  return [KIND_LABELS[change.kind], hasNewMode && 'new mode', counts].filter(Boolean).join(' ');
}

export function reasonOf({ reason, declined, shown }: Item): string {
  const why = declined === undefined ? reason : `declined before: ${declined}`;
  const definitions = describeChanges(shown?.changes ?? []);
  return printable(why && definitions ? `${why} (${definitions})` : why || definitions);
}

export const colouredCounts = (text: string): string =>
  text.replace(/\+\d+/, colour.green).replace(/(?<=^| )-\d+/, colour.red);

/** Makes a function that formats any of these items in aligned columns: path, line counts and reason. */
export function rowFormatter(items: readonly Item[], width: number, widthForPaths = width): (item: Item) => string {
  const widest = (texts: string[]) => texts.reduce((most, text) => Math.max(most, widthOf(text)), 0);
  const factsWidth = widest(items.map(factsOf));
  const paths = items.map(({ path }) => printable(path)).filter((path) => widthOf(path) <= WIDEST_PADDING);
  const pathWidth = Math.min(widest(paths), width - factsWidth - 2);
  return (item) => {
    const path = padded(clipped(printable(item.path), widthForPaths - factsWidth - 2, 'start'), pathWidth);
    const room = width - widthOf(path) - factsWidth - 4;
    const reason = room >= 8 ? clipped(reasonOf(item), room) : '';
    const facts = colouredCounts(reason ? padded(factsOf(item), factsWidth) : factsOf(item));
    return `${path}  ${facts}${reason && `  ${(item.declined === undefined ? colour.dim : colour.yellow)(reason)}`}`;
  };
}

/** The items under their groups' titles. Only reasons are cut to `columns`: a path is always whole. */
export function formatItems(items: readonly Item[], { columns = UNLIMITED, perGroup = UNLIMITED } = {}): string {
  const groups = byGroup(items).map(([group, members]) => ({ group, members, shown: members.slice(0, perGroup) }));
  const row = rowFormatter(
    groups.flatMap(({ shown }) => shown),
    columns - 5,
    UNLIMITED,
  );
  return groups
    .flatMap(({ group, members, shown }) => [
      `  ${colour.bold(GROUP_TITLES[group])}  ${colouredCounts(groupSummary(group, members))}`.trimEnd(),
      ...shown.flatMap((item) => [`    ${row(item)}`.trimEnd(), ...shortDiff(item)]),
      ...(shown.length < members.length ? [`    … and ${members.length - shown.length} more`] : []),
    ])
    .join('\n');
}

/** The start of the diff, where only some tests or definitions of a file wait. */
function shortDiff(item: Item): string[] {
  const lines = [...expectationLines(item), ...(item.shown?.diff ?? [])];
  const leftOut = lines.length - MOST_DIFF_LINES;
  const kept = lines.slice(0, MOST_DIFF_LINES).map((line) => diffColour(line)(line));
  return [...kept, ...(leftOut > 0 ? [`… and ${count(leftOut, 'more line')}`] : [])].map((line) => `      ${line}`);
}

export function diffColour(line: string): (text: string) => string {
  if (line.startsWith('+')) return colour.green;
  if (line.startsWith('-')) return colour.red;
  return line.startsWith('@@') ? colour.cyan : String;
}

/** Each waiting plan as it was read, and what changed since its last approval. Its suggestions are among the items. */
export function formatPlans({ repo, state, items }: Waiting): string[] {
  const plans = plansAmong(items);
  const files = plans.length > 0 ? listTree(repo, state.range.base).map(({ path }) => path) : [];
  return plans.flatMap(({ proposal, replaced }) => {
    const earlier = replaced ?? proposal.renews;
    return [
      formatProposal(proposal, files, namesAt(repo, state.range.base)),
      ...(replaced?.kind === 'rejection' ? [`${marks.warn} ${printable(rejectionText(replaced))}`] : []),
      ...(earlier ? [formatDifference(proposal, earlier)] : []),
    ];
  });
}

/** What `scope.allow` lets through: the changes so far, or for a plan the kinds, as they widen what it grants. */
export function formatAllowed({ state, items, allowed }: Waiting): string[] {
  const kinds = [...groupBy(allowed, (finding) => finding.allowed)].map(([kind, findings]) => {
    const paths = findings.map(({ path = '' }) => path);
    return `  ${kind}: ${printable(listSome(paths, 2))}`;
  });
  if (kinds.length > 0) return [colour.dim(['Allowed with no approval (scope.allow)', ...kinds].join('\n'))];
  return plansAmong(items).length > 0 ? formatAllowedKinds(state.policy) : [];
}

function formatAllowedKinds({ scope: { allow } }: Config): string[] {
  return allow.length > 0 ? [colour.dim(`Also allowed without being listed (scope.allow): ${allow.join(', ')}`)] : [];
}

/** The lines behind an item, safe to show and not yet coloured: a file's diff, or a plan's text. */
export function detailLines({ repo, state }: Waiting, item: Item): string[] {
  const { diff, plan, path, shown } = item;
  if (shown?.diff && item.tests.length === 0) return shown.diff;
  const planText = item.group === 'plan' ? plan?.proposal.source?.text : undefined;
  if (!diff) return printableLines(planText ?? item.reason).split('\n');
  // --text, because the branch's own .gitattributes could mark source as binary.
  const flags = ['-r', '-p', '--text', '--no-renames', '--ignore-submodules=none'];
  const patch = gitBytes(repo, ['diff-tree', ...flags, state.range.base, diff.tree, '--', path]);
  if (patch.includes(0) && !diff.lines) return ['A binary file.'];
  const lines = printableLines(patch.toString().trimEnd()).split('\n');
  const firstHunk = lines.findIndex((line) => line.startsWith('@@'));
  const isHeader = (line: string, index: number) =>
    (firstHunk < 0 || index < firstHunk) && /^(diff|index|---|\+\+\+) /.test(line);
  return lines.filter((line, index) => !isHeader(line, index));
}
