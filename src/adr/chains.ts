// Draws the chains of superseded ADRs for `adr tree`, as text or as Mermaid.

import { groupBy } from '../lib/grouping.ts';
import { printable } from '../lib/text.ts';
import { type Adr, type AdrIndex, hasTakenEffect, type Supersession } from './record-index.ts';
import { isInForce } from './status.ts';

export interface Link {
  old: Adr;
  successor: Adr;
  kind: 'whole' | 'partial' | 'pending' | 'cycle';
}

const VERBS = {
  whole: 'superseded by',
  partial: 'partly superseded by',
  pending: 'pending successor',
  cycle: 'in a cycle with',
};
const MAX_INDENT = 20;

/** Every supersession, or those of the chains that pass through one record. */
export function chainLinks({ supersessions, cycles }: AdrIndex, through?: Adr): Link[] {
  const kindOf = (pair: Supersession): Link['kind'] => {
    if (cycles.has(pair)) return 'cycle';
    if (!hasTakenEffect(pair)) return 'pending';
    return pair.inPart ? 'partial' : 'whole';
  };
  const links = supersessions
    .filter(({ successor }) => successor.status !== 'rejected')
    .map((pair) => ({ old: pair.old, successor: pair.successor, kind: kindOf(pair) }));
  if (!through) return links;
  const neighbours = groupBy(
    links.flatMap(
      ({ old, successor }) =>
        [
          [old, successor],
          [successor, old],
        ] as const,
    ),
    ([from]) => from,
  );
  const reached = new Set([through]);
  for (const record of reached) for (const [, next] of neighbours.get(record) ?? []) reached.add(next);
  return links.filter(({ old }) => reached.has(old));
}

export const recordsIn = (links: readonly Link[]): Adr[] => [
  ...new Set(links.flatMap(({ old, successor }) => [old, successor])),
];

const caption = ({ label, title, status }: Adr) => printable(`${label} ${title} [${status}]`);

/** Draws each chain from its oldest record. A record that is reached twice is expanded only the first time. */
export function treeText(links: readonly Link[]): string {
  const linksFrom = groupBy(links, ({ old }) => old);
  const successors = new Set(links.map(({ successor }) => successor));
  const oldRecords = [...linksFrom.keys()];
  const visited = new Set<Adr>();
  const lines: string[] = [];
  // A cycle has no first record, so after the real roots, any record that is not drawn yet starts a chain.
  for (const root of [...oldRecords.filter((old) => !successors.has(old)), ...oldRecords]) {
    const stack = visited.has(root) ? [] : [{ record: root, depth: 0, verb: '' }];
    for (let step = stack.pop(); step; step = stack.pop()) {
      const { record, depth, verb } = step;
      const isRepeat = visited.has(record) && linksFrom.has(record);
      const branch = depth === 0 ? '' : `${'  '.repeat(Math.min(depth, MAX_INDENT))}└ ${verb} `;
      lines.push(`${branch}${caption(record)}${isRepeat ? ' (see above)' : ''}`);
      if (isRepeat) continue;
      visited.add(record);
      for (const { successor, kind } of linksFrom.get(record)?.toReversed() ?? [])
        stack.push({ record: successor, depth: depth + 1, verb: VERBS[kind] });
    }
  }
  return lines.join('\n');
}

export function treeMermaid(links: readonly Link[]): string {
  const nodes = new Map(recordsIn(links).map((record, index) => [record, `n${index}`]));
  const quoted = (text: string) => `"${text.replace(/["#&<>`%\\$:]/g, (character) => `#${character.charCodeAt(0)};`)}"`;
  return [
    'flowchart LR',
    ...[...nodes].map(
      ([record, node]) => `  ${node}[${quoted(caption(record))}]${isInForce(record.status) ? ':::inForce' : ''}`,
    ),
    ...links.map(
      ({ old, successor, kind }) =>
        `  ${nodes.get(old)} ${kind === 'whole' ? '-->' : '-.->'}|${VERBS[kind]}| ${nodes.get(successor)}`,
    ),
    '  classDef inForce stroke-width:3px',
  ].join('\n');
}
