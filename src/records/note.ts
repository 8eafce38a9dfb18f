// Writes and parses the note that `attest` puts on a landed commit. It has the trailers' syntax, and like them is a claim.
import { tryOrUndefined } from '../lib/error.ts';
import { printable } from '../lib/text.ts';
import type { CountedReview } from './reviews.ts';
import { EVIDENCE_KEY } from './trailers.ts';

export const NOTES_REF = 'refs/notes/gates';

export interface GatesNote {
  /** The target's tip before the merge. The note is about everything from there to its commit, and goes by the config there. */
  before: string;
  /** Undefined for a commit that was pushed directly. */
  pullRequest?: { number: number; head: string };
  /** `Gate-Evidence` values for the commit's tree, failures included. */
  evidence: string[];
  /** Their `covers` is about the change from `before` to the commit. */
  reviews: CountedReview[];
}

const ID = '[0-9a-f]{40,64}';
const BEFORE = new RegExp(`^${ID}$`);
const PULL_REQUEST = new RegExp(`^(\\d+) head=(${ID})$`);
const REVIEW = new RegExp(`^(\\S+) commit=(${ID}) at=(\\S+) covers=(all|listed)$`);

export function formatNote({ before, pullRequest, evidence, reviews }: GatesNote): string {
  const lines = [
    `Gate-Before: ${before}`,
    ...(pullRequest ? [`Gate-Pull-Request: ${pullRequest.number} head=${pullRequest.head}`] : []),
    ...evidence.map((value) => `${EVIDENCE_KEY}: ${value}`),
    ...reviews.flatMap(reviewLines),
  ];
  return `${lines.join('\n')}\n`;
}

function reviewLines({ by, commit, at, covers, accepts }: CountedReview): string[] {
  const pathLine = (key: string) => (path: string) => `${key}: ${by} ${printable(JSON.stringify(path))}`;
  return [
    `Gate-Review: ${by} commit=${commit} at=${at} covers=${covers === 'all' ? 'all' : 'listed'}`,
    ...(covers === 'all' ? [] : covers.map(pathLine('Gate-Covers'))),
    ...accepts.map(pathLine('Gate-Accepts')),
  ];
}

/** Undefined if the text is no such note. A line that cannot be read grants nothing. */
export function parseNote(text: string): GatesNote | undefined {
  const lines = text.replace(/\r?\n[ \t]+/g, ' ').split(/\r?\n/);
  const valuesOf = (key: string) =>
    lines.filter((line) => line.startsWith(`${key}: `)).map((line) => line.slice(key.length + 2).trim());
  const pathsOf = (key: string, by: string) =>
    valuesOf(key)
      .filter((value) => value.startsWith(`${by} `))
      .map((value): unknown => tryOrUndefined(() => JSON.parse(value.slice(by.length))))
      .filter((path) => typeof path === 'string');

  const [before = '', ...others] = valuesOf('Gate-Before');
  if (!BEFORE.test(before) || others.length > 0) return undefined;
  const reviews: CountedReview[] = [];
  for (const value of valuesOf('Gate-Review')) {
    const [, by, commit = '', at = '', extent] = REVIEW.exec(value) ?? [];
    if (!by) continue;
    const covers = extent === 'all' ? extent : pathsOf('Gate-Covers', by);
    reviews.push({ by, commit, at, covers, accepts: pathsOf('Gate-Accepts', by) });
  }
  const [, number, head] = PULL_REQUEST.exec(valuesOf('Gate-Pull-Request')[0] ?? '') ?? [];
  const pullRequest = head ? { number: Number(number), head } : undefined;
  return { before, pullRequest, evidence: valuesOf(EVIDENCE_KEY), reviews };
}
