// Sets the one commit status that follows the latest verdict. This runs with write access, so it runs none of the project's code.
import { blocks } from '../findings/finding.ts';
import type { Repo } from '../git/repo.ts';
import { GatesError } from '../lib/error.ts';
import { count, listSome, shortId } from '../lib/text.ts';
import type { CommitStatus, Forge, PullRequest } from './forge.ts';
import { openForge } from './open.ts';
import { fetchCommit } from './reviews.ts';
import { type Outcome, onlyWaitsForReview, runKey, verifyRequest } from './verify.ts';

interface Run {
  commit: string;
  /** How the job that ran the checks ended. Anything but `success` is a failure, `skipped` included. */
  conclusion: string;
  queued?: boolean;
}

const PASSED: CommitStatus = { state: 'success', description: 'Within the plan or reviewed, and the checks pass' };
const failure = (description: string): CommitStatus => ({ state: 'failure', description });

export async function postStatus(repo: Repo, { commit, conclusion, queued }: Run): Promise<CommitStatus> {
  const forge = openForge();
  const { statuses } = forge;
  if (!statuses) throw new GatesError('GitLab needs no status: a merge request goes by its latest pipeline');
  if (!/^[0-9a-f]{40,64}$/.test(commit)) throw new GatesError("--post-status needs the commit's whole id");

  let status = conclusion === 'success' ? PASSED : failure('The gates job did not pass: see its summary');
  try {
    const open = queued ? [] : await statuses.openWithHead(commit);
    if (open.length === 0 && !queued) status = failure('This is not the head of an open pull request');
    // A status belongs to a commit, so it must hold for every pull request that has this head.
    const outcomes: Outcome[] = [];
    for (const pullRequest of open) outcomes.push(await judgeAgain(repo, forge, pullRequest));
    for (const outcome of outcomes) status = objectionTo(outcome) ?? status;
    // Nothing says which of them the job ran for.
    const runs = new Set(outcomes.map(({ verdict }) => runKey(repo, verdict.branchState)));
    if (runs.size > 1) status = sharedHead(open);
  } catch (error) {
    await statuses.set(commit, { state: 'error', description: 'Could not decide: see the gates-status job' });
    throw error;
  }
  await statuses.set(commit, status);
  return status;
}

/** The job ran the branch's code, so its word counts only for what takes a run. The rest is judged again, as it is now. */
async function judgeAgain(repo: Repo, forge: Forge, { number, head }: PullRequest) {
  if (!fetchCommit(repo, forge, head, forge.headRef(number))) {
    throw new GatesError(
      `The head of pull request ${number}, ${shortId(head)}, cannot be fetched`,
      'Run the job again.',
    );
  }
  return verifyRequest(repo, { tip: head, pullRequest: number, skipChecks: true, quiet: true });
}

function sharedHead(pullRequests: readonly PullRequest[]): CommitStatus {
  const numbers = listSome(pullRequests.map(({ number }) => `#${number}`));
  return failure(`${numbers} share this head but need runs of their own: open one from a branch with a new commit`);
}

function objectionTo(outcome: Outcome): CommitStatus | undefined {
  const blocking = outcome.verdict.findings.filter(blocks).length;
  if (blocking === 0) return undefined;
  // The job fails while it waits, so its conclusion does not tell whether the checks passed.
  const waiting = `Waiting for a review of ${count(blocking, 'change')}. For the checks, see the gates job`;
  if (onlyWaitsForReview(outcome)) return failure(waiting);
  return failure(`${count(blocking, 'finding')}: see the gates job's summary`);
}
