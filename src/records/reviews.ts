// What a pull request's review accepts. The verdict gets reviews from a forge and the audit from a note; both use this.
import type { Finding } from '../findings/finding.ts';
import { shortId } from '../lib/text.ts';

/** An approving review that counts. */
export interface CountedReview {
  /** The reviewer's login. */
  by: string;
  /** The commit that they approved. */
  commit: string;
  at: string;
  /** `all` if nothing has been edited since that commit; otherwise the changed files that have not. */
  covers: 'all' | string[];
  /** What its `/gates accept` lines name. */
  accepts: string[];
}

const ACCEPTED_BY_APPROVING = new Set([
  'scope/no-plan',
  'scope/unplanned',
  'scope/unplanned-definition',
  'scope/wrong-kind',
  'tests/changed',
  'tests/unchecked',
]);
const ACCEPTED_IN_WORDS = new Set(['scope/forbidden', 'scope/protected', 'tests/disabled']);

/** Whether a review can settle a finding. It never settles a failing check, a broken record or a broken ADR. */
export function waitsForPerson({ code, severity }: Finding): boolean {
  return severity !== 'note' && (ACCEPTED_BY_APPROVING.has(code) || ACCEPTED_IN_WORDS.has(code));
}

/** Whether approving is not enough, so that the review must name the file. */
export const needsWords = ({ code, declined }: Finding): boolean => ACCEPTED_IN_WORDS.has(code) || Boolean(declined);

/** What a `/gates accept` line must name. */
export const nameToAccept = ({ path, code }: Finding): string => path ?? code;

/** The first review that accepts a finding. */
export function acceptingReview(finding: Finding, reviews: readonly CountedReview[]): CountedReview | undefined {
  if (!waitsForPerson(finding)) return undefined;
  const name = nameToAccept(finding);
  return reviews.find(({ covers, accepts }) => {
    const isCovered = covers === 'all' || covers.includes(name);
    const isNamed = accepts.some((typed) => typed.normalize('NFC') === name.normalize('NFC'));
    return isCovered && (isNamed || !needsWords(finding));
  });
}

/** Turns each finding that a review accepts into a note that names the reviewer. */
export function applyReviews(findings: readonly Finding[], reviews: readonly CountedReview[]): Finding[] {
  return findings.map((finding) => {
    const review = acceptingReview(finding, reviews);
    if (!review) return finding;
    const { path, line, detail } = finding;
    const message = `${finding.message}; accepted by ${review.by}'s review of ${shortId(review.commit)}`;
    return { code: 'review/accepted', severity: 'note', path, line, message, detail, reviewer: review.by };
  });
}
