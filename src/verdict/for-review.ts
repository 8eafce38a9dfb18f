// With reviewers, a branch that only waits for a person may go up: otherwise there could be no pull request to review.
import { isNamedLikeKey } from '../branch/drafts.ts';
import type { BranchState } from '../branch/state.ts';
import { asWarning, blocks, decide, type Finding } from '../findings/finding.ts';
import type { Change } from '../git/diff.ts';
import type { Repo } from '../git/repo.ts';
import { mayHoldKeys } from '../lib/test-paths.ts';
import { listSome } from '../lib/text.ts';
import { needsWords, waitsForPerson } from '../records/reviews.ts';
import { fixHints, isOutsidePlan } from './fix-hints.ts';
import { judge, type Verdict, type VerdictOptions } from './verdict.ts';

export interface ReviewOptions extends VerdictOptions {
  /** The forge itself is merging a pull request. Its required status has seen the reviews, which a hook cannot. */
  isForgeMerge?: boolean;
}

/** The verdict of a push, in which what a reviewer can accept only warns. */
export async function judgeForReview(repo: Repo, state: BranchState, options: ReviewOptions): Promise<Verdict> {
  const { reviewers } = state.policy.approval;
  const isDeferred = deferralFor(state, options);
  if (!isDeferred) return judge(repo, state, options);

  const verdict = await judge(repo, state, { ...options, isDeferred });
  const who = reviewers.length === 1 ? reviewers[0] : `one of ${listSome(reviewers)}`;
  const fix = `This waits for a review by ${who}. Open a pull request, with the plan in its description.`;
  const findings = verdict.findings.map(
    (finding): Finding => (blocks(finding) && isDeferred(finding) ? asWarning(finding, fix) : finding),
  );
  const outside = findings.filter(isOutsidePlan);
  const scopeFix = outside.length > 0 ? fixHints(repo, state, options.uncommitted)().forUnplanned(outside) : undefined;
  return { ...verdict, findings, scopeFix, decision: decide(findings) };
}

function deferralFor({ policy, adopting, range, changes }: BranchState, { isForgeMerge }: ReviewOptions) {
  if (adopting || policy.approval.reviewers.length === 0) return undefined;
  if (range.ontoTarget) return isForgeMerge ? waitsForPerson : undefined;
  // What is pushed cannot be taken back, so content that may be a key needs its answer first.
  const mayBringKey = ({ kind, path }: Change) => (kind === 'add' ? mayHoldKeys(path) : isNamedLikeKey(path));
  const written = changes.filter(({ kind }) => kind !== 'delete');
  const keyPaths = new Set(written.filter(mayBringKey).map(({ path }) => path));
  const needsAnswer = (path = '') => keyPaths.has(path);
  return (finding: Finding): boolean => {
    if (!waitsForPerson(finding) || finding.declined) return false;
    return !finding.code.startsWith('scope/') || !(needsWords(finding) || needsAnswer(finding.path));
  };
}
