import { remember } from '../remember.ts';
import type { AuditedCommit, Outcome, Report } from '../report.ts';
import { day } from './words.ts';

const SIXTY = Array.from({ length: 60 }, (_, number) => String(number).padStart(2, '0'));

/** One commit, plan or waiver a line, so that a long report is never held whole and `grep` can read it. */
export function* jsonReport({ commits, plans, waivers, ...summary }: Report): Generator<string> {
  const authorOf = remember<string, string>(JSON.stringify);
  const restOf = remember((outcome: Outcome) => JSON.stringify(outcome).slice(1));
  const commitLine = ({ sha, time, author, subject, outcome }: AuditedCommit) =>
    `{"sha":"${sha}","date":"${isoDate(time)}","author":${authorOf(author)},"subject":${JSON.stringify(subject)},${restOf(outcome)}`;

  yield JSON.stringify({ version: 1, ...summary }, null, 2).slice(0, -'\n}'.length);
  yield* list('commits', commits, commitLine);
  yield* list('plans', plans, JSON.stringify);
  yield* list('waivers', waivers, JSON.stringify);
  yield '\n}\n';
}

function* list<Item>(name: string, items: readonly Item[], lineOf: (item: Item) => string): Generator<string> {
  yield `,\n  "${name}": [`;
  let separator = '\n    ';
  for (const item of items) {
    yield separator + lineOf(item);
    separator = ',\n    ';
  }
  yield items.length > 0 ? '\n  ]' : ']';
}

function isoDate(time: number): string {
  return `${day(time)}T${SIXTY[Math.floor(time / 3600) % 24]}:${SIXTY[Math.floor(time / 60) % 60]}:${SIXTY[time % 60]}Z`;
}
