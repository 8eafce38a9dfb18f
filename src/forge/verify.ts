// The verdict on a pull request: the usual one, with what its reviews accept taken out.
import { configAt } from '../branch/policy.ts';
import type { BranchState } from '../branch/state.ts';
import { CONFIG_PATH } from '../config/paths.ts';
import { blocks, decide, type Finding } from '../findings/finding.ts';
import type { VerifyOptions } from '../findings/json/verdict.ts';
import { applicableConfig } from '../gates/config.ts';
import { type Repo, resolveCommit } from '../git/repo.ts';
import { GatesError } from '../lib/error.ts';
import { sha256 } from '../lib/hash.ts';
import { packageVersion } from '../lib/package.ts';
import { shellQuote, shortId } from '../lib/text.ts';
import { acceptingReview, applyReviews, type CountedReview, waitsForPerson } from '../records/reviews.ts';
import { configInForce } from '../verdict/config.ts';
import { commitState } from '../verdict/local.ts';
import { pullRequestEvidence } from '../verdict/pull-request.ts';
import type { Verdict } from '../verdict/verdict.ts';
import { evidenceSourceFor, verifyState } from '../verdict/verify.ts';
import type { Forge, PullRequest } from './forge.ts';
import type { JobFolder } from './job-folder.ts';
import { hideTokensInJob, openForge, requirePullRequest } from './open.ts';
import { type Reviews, readReviews } from './reviews.ts';

export interface RequestOptions extends VerifyOptions {
  pullRequest?: number;
  job?: JobFolder;
  /** The commit is a merge queue's. Each pull request in it was judged before it joined, so only the checks and the ADRs count. */
  queued?: boolean;
  quiet: boolean;
}

/** All that the forge said. */
export interface ForgeAnswer {
  pullRequest: PullRequest;
  reviews: Reviews;
  /** Where origin keeps the head, also a fork's. */
  headRef: string;
  approvalLines?: string[];
}

export interface Outcome {
  verdict: Verdict;
  evidence: () => ReturnType<typeof pullRequestEvidence>;
  answer?: ForgeAnswer;
  /** The logins of those whose review would count. */
  reviewers: string[];
}

const ANSWER_FILE = 'pull-request.json';
/** The job's cache keeps this file from one run to the next, under the key in KEY_FILE. */
const RUN_FILE = 'run.json';
/** Has a cache entry of its own, which only a review's run restores: running the job again runs the checks again. */
const FAILURE_FILE = 'failure.json';
const KEY_FILE = 'key';

const EARLIER_FAILURE: Finding = {
  code: 'evidence/skipped',
  severity: 'note',
  message: 'a review runs no check: the earlier run of this commit has their output. To try again, re-run this job',
};

export async function verifyRequest(repo: Repo, options: RequestOptions): Promise<Outcome> {
  const { state: plain, answer } = await gatherFacts(repo, options);
  const { counted = [], notes = [] } = answer?.reviews ?? {};
  // The forge writes a queue's commit, so it has no trailers.
  const policy = options.queued ? { ...plain.policy, requireTrailer: false } : plain.policy;
  const state = withReviewedChecks(repo, { ...plain, policy }, counted);
  const reviewers = answer && !state.adopting ? state.policy.approval.reviewers : [];

  // A reviewer should see the results before they answer, so what waits for them does not hold up the checks.
  const isDeferred = (finding: Finding) => options.queued || (reviewers.length > 0 && waitsForPerson(finding));
  const judge = (skipChecks = options.skipChecks) => verifyState(repo, state, { ...options, skipChecks, isDeferred });
  const { verdict: unreviewed, results } = await judgeOnce(repo, state, options, judge);

  // `attest` records the results after the merge. Advice to stamp them would only have the author rewrite the head.
  const relevant = unreviewed.findings.filter(({ code }) => !answer || code !== 'evidence/unstamped');
  const reviewed = [...applyReviews(relevant, counted), ...notes];
  const findings = options.queued ? reviewed.filter(holdsUpQueue) : reviewed;
  const verdict = { ...unreviewed, findings, decision: decide(findings) };
  // Looking up a stored result runs the check's inputs, for which a review's run is not set up.
  const source = results ? 'trailers' : evidenceSourceFor(options);
  const evidence = () => ({ ...pullRequestEvidence(repo, verdict, source), ...results });
  return { verdict, evidence, answer, reviewers };
}

/** What pull requests that each passed can break together: a check, or the ADRs, as by taking the same number. */
const holdsUpQueue = ({ code }: Finding) => code.startsWith('evidence/') || code.startsWith('adr/');

async function gatherFacts(repo: Repo, options: RequestOptions): Promise<{ state: BranchState; answer?: ForgeAnswer }> {
  const { pullRequest: number, job, tip = 'HEAD' } = options;
  if (number === undefined) return { state: commitState(repo, tip, options.base) };

  const saved = options.skipChecks ? undefined : job?.read<ForgeAnswer>(ANSWER_FILE);
  if (saved) {
    hideTokensInJob(repo);
    return { state: commitState(repo, saved.pullRequest.head, options.base), answer: saved };
  }
  const forge = openForge();
  const pullRequest = await requirePullRequest(forge, number);
  requireHead(repo, forge, pullRequest, tip);
  const state = commitState(repo, tip, targetOf(repo, pullRequest, options.base));
  const reviews = await readReviews(repo, forge, pullRequest, state);
  const answer = {
    pullRequest,
    reviews,
    headRef: forge.headRef(number),
    approvalLines: forge.approvalLines?.(pullRequest.head),
  };
  job?.write(ANSWER_FILE, answer);
  return { state, answer };
}

function requireHead(repo: Repo, forge: Forge, { number, head }: PullRequest, tip: string): void {
  const commit = resolveCommit(repo, tip);
  if (commit === head) return;
  throw new GatesError(
    `The head of pull request ${number} is ${shortId(head)}, not ${commit ? shortId(commit) : tip}: it has moved`,
    `The new head gets a job of its own. To judge it here: git fetch origin ${forge.headRef(number)} && git gates verify ${shortId(head)} --pull-request ${number}`,
  );
}

/** A review is of the difference from one target, and says nothing about another. */
function targetOf(repo: Repo, { number, targetBranch }: PullRequest, given: string | undefined): string {
  const usual = `origin/${targetBranch}`;
  if (given === undefined) return usual;
  const withoutRemote = given.replace(/^(refs\/(remotes\/)?)?[^/]+\//, '');
  const isSameName = given === targetBranch || withoutRemote === targetBranch;
  if (isSameName || resolveCommit(repo, given) === resolveCommit(repo, `refs/remotes/${usual}`)) return given;
  throw new GatesError(
    `The target of pull request ${number} is ${targetBranch}, not ${given}`,
    `The new target gets a job of its own. To judge it here: git gates verify --pull-request ${number} --base ${shellQuote(usual)}`,
  );
}

/** Like an approval, a review that accepts an edit of the config makes its checks the ones that apply. */
export function withReviewedChecks(repo: Repo, state: BranchState, reviews: readonly CountedReview[]): BranchState {
  const edit: Finding = { code: 'scope/protected', severity: 'block', path: CONFIG_PATH, message: '' };
  const isEdited = state.changes.some(({ path }) => path === CONFIG_PATH);
  if (!isEdited || !acceptingReview(edit, reviews)) return state;
  return { ...state, policy: applicableConfig(state.policy, configAt(repo, state.range.tree).config) };
}

/** What running the project's code did to the findings that need no run. */
interface SavedRun {
  key: string;
  added: Finding[];
  removed: string[];
  results: Pick<ReturnType<Outcome['evidence']>, 'checks' | 'trailers'>;
}

const identityOf = ({ code, severity, path, message }: Finding) => JSON.stringify([code, severity, path, message]);

function notAmong(findings: readonly Finding[], others: readonly Finding[]): Finding[] {
  const known = new Set(others.map(identityOf));
  return findings.filter((finding) => !known.has(identityOf(finding)));
}

/** Equal for two pull requests, or two runs of one, if running the checks would find the same. */
export function runKey(repo: Repo, state: BranchState): string {
  const { tip, base } = state.range;
  return sha256(JSON.stringify([packageVersion(), tip, base, configInForce(repo, state)]));
}

/** In a job, the checks run once for each head: a later review reuses what they found, even if the target has moved on. */
async function judgeOnce(
  repo: Repo,
  state: BranchState,
  options: RequestOptions,
  judge: (skipChecks?: boolean) => Promise<Verdict>,
): Promise<{ verdict: Verdict; results?: SavedRun['results'] }> {
  const { job } = options;
  if (!job || options.queued) return { verdict: await judge() };

  const key = runKey(repo, state);
  job.writeText(KEY_FILE, key);
  const withoutRun = await judge(true);
  if (options.skipChecks) return { verdict: withoutRun };

  const saved = [RUN_FILE, FAILURE_FILE].map((name) => job.read<SavedRun>(name)).find((run) => run?.key === key);
  if (saved) {
    const kept = withoutRun.findings.filter((finding) => !saved.removed.includes(identityOf(finding)));
    return { verdict: { ...withoutRun, findings: [...kept, ...saved.added] }, results: saved.results };
  }
  const verdict = await judge();
  // A detail may be a check's output, in which the forge masks secrets only in the job's log.
  const added = notAmong(verdict.findings, withoutRun.findings).map(({ detail, ...finding }) => finding);
  const removed = notAmong(withoutRun.findings, verdict.findings).map(identityOf);
  const { checks, trailers } = pullRequestEvidence(repo, verdict, evidenceSourceFor(options));
  const run: SavedRun = { key, added, removed, results: { checks, trailers } };
  if (verdict.findings.filter(blocks).every(waitsForPerson)) job.write(RUN_FILE, run);
  else job.write(FAILURE_FILE, { ...run, added: [...added, EARLIER_FAILURE] });
  return { verdict };
}

/** Whether a review could make the verdict pass. */
export function onlyWaitsForReview({ verdict, reviewers }: Outcome): boolean {
  return reviewers.length > 0 && verdict.findings.filter(blocks).every(waitsForPerson);
}
