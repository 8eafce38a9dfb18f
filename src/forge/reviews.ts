// Decides which of a pull request's reviews count, and which files each one still covers.
import { mergeTrees } from '../branch/merge.ts';
import type { BranchState } from '../branch/state.ts';
import { isRecordPath } from '../config/paths.ts';
import type { Finding } from '../findings/finding.ts';
import { diffTrees } from '../git/diff.ts';
import { type Repo, resolveCommit } from '../git/repo.ts';
import { git, runGit } from '../git/run.ts';
import { library } from '../lib/library.ts';
import { listSome, shortId } from '../lib/text.ts';
import type { CountedReview } from '../records/reviews.ts';
import type { Activity, Forge, PullRequest, Review } from './forge.ts';

export interface Reviews {
  counted: CountedReview[];
  /** Why each other review does not count, and what a counted one no longer covers. */
  notes: Finding[];
}

const FULL_ID = /^([0-9a-f]{40}|[0-9a-f]{64})$/;
const ACCEPT_LINE = /^\/gates accept[ \t]+(.*\S)/gm;

const isSameName = (a: string, b: string) => a.toLowerCase() === b.toLowerCase();
const ignored = (message: string): Finding => ({ code: 'review/ignored', severity: 'note', message });

/** `state` is that of the pull request's head or, after the merge, of what landed against the target as it was. */
export async function readReviews(repo: Repo, forge: Forge, pullRequest: PullRequest, state: BranchState) {
  const reviews: Reviews = { counted: [], notes: [] };
  const { target, tip } = state.range;
  const listed = state.adopting ? [] : state.policy.approval.reviewers;
  if (listed.length === 0 || !target || !tip) return reviews;

  const activity = await forge.activity(pullRequest);
  const isListed = ({ by }: Review) => listed.some((login) => isSameName(login, by));
  const latest = latestBeforeMerge(activity.reviews, pullRequest);
  const objector = latest.find((review) => review.state === 'changes-requested' && isListed(review));
  if (objector) return { counted: [], notes: [ignored(`no review counts while ${objector.by} is asking for changes`)] };

  const commits = latest.length > 0 ? commitsWithContent(repo, target.commit, pullRequest.head) : [];
  const whyNot = (review: Review): string | undefined => {
    if (review.state === 'dismissed') return 'was dismissed';
    if (!isListed(review)) return `does not count: approval.reviewers on ${target.label} does not list them`;
    if (review.flaw) return review.flaw;
    if (isSameName(review.by, pullRequest.author)) return 'does not count: they opened the pull request';
    const own = commits.find((commit) => isWrittenBy(commit, review, activity));
    if (own) return `does not count: they wrote ${shortId(own.id)}`;
    if (activity.retargetedAt && review.at <= activity.retargetedAt) return 'is from before the target was changed';
    if (!FULL_ID.test(review.commit)) return "does not give a commit's whole id";
    if (!fetchCommit(repo, forge, review.commit)) return `is of ${shortId(review.commit)}, which cannot be fetched`;
    return undefined;
  };

  for (const review of latest.filter(({ state }) => state !== 'changes-requested')) {
    const { by, commit, at, text } = review;
    const reason = whyNot(review);
    if (reason) {
      reviews.notes.push(ignored(`${by}'s review ${reason}`));
      continue;
    }
    const edited = editedSince(repo, target.commit, commit, tip);
    const unedited = state.changes.map(({ path }) => path).filter((path) => !edited.has(path));
    const accepts = [...ownWords(text).matchAll(ACCEPT_LINE)].map(([, path = '']) => path);
    reviews.counted.push({ by, commit, at, covers: edited.size === 0 ? 'all' : unedited, accepts });
    if (edited.size > 0) reviews.notes.push(ignored(`edited since ${by}'s review: ${listSome([...edited])}`));
  }
  return reviews;
}

/** Without code blocks and quotations: whoever shows a colleague a command does not give it. */
export function ownWords(body: string): string {
  // In GitLab's Markdown, `>>>` fences a quotation.
  const lines = body.replace(/^>>>[ \t]*$/gm, '~~~~~~').split(/\r\n|\r|\n/);
  for (const { type, map } of library('markdown-it').default({ html: true }).parse(lines.join('\n'), {})) {
    if (map && (type === 'fence' || type === 'html_block')) lines.fill('', ...map);
  }
  return lines.join('\n');
}

function latestBeforeMerge(reviews: readonly Review[], { mergedAt }: PullRequest): Review[] {
  const inTime = reviews.filter(({ at }) => !mergedAt || at <= mergedAt);
  return [...new Map(inTime.map((review) => [review.by.toLowerCase(), review])).values()];
}

interface OwnCommit {
  id: string;
  /** Its author's name and address. */
  identities: string[];
}

function isWrittenBy(
  { id, identities }: OwnCommit,
  { by, gitIdentities = [] }: Review,
  { authors }: Activity,
): boolean {
  if (isSameName(authors.get(id) ?? '', by)) return true;
  return identities.some((identity) => gitIdentities.some((known) => isSameName(known, identity)));
}

/** A reviewer writes no code by approving a plan, or by pressing "Update branch". */
function commitsWithContent(repo: Repo, target: string, head: string): OwnCommit[] {
  const format = '--format=%H%x00%P%x00%an%x00%ae';
  const lines = git(repo, ['rev-list', '--no-commit-header', '--encoding=UTF-8', format, head, `^${target}`, '--']);
  const commits: OwnCommit[] = [];
  for (const line of lines.split('\n').filter(Boolean)) {
    const [id = '', parents = '', ...identities] = line.split('\0');
    const [first, second] = parents.split(' ');
    const start = first && second ? mergeTrees(repo, first, second).tree : first;
    if (!start || changedPaths(repo, start, id).length > 0) commits.push({ id, identities });
  }
  return commits;
}

function changedPaths(repo: Repo, from: string, to: string): string[] {
  return diffTrees(repo, from, to)
    .map(({ path }) => path)
    .filter((path) => !isRecordPath(path));
}

/**
 * The files that would land differently from the tip than from the reviewed commit, so a clean rebase edits none.
 * One that conflicts with the target counts as edited, as does the resolution.
 */
function editedSince(repo: Repo, target: string, reviewed: string, tip: string): Set<string> {
  if (reviewed === tip) return new Set();
  const then = mergeTrees(repo, target, reviewed);
  const now = mergeTrees(repo, target, tip);
  return new Set([...changedPaths(repo, then.tree, now.tree), ...then.conflicts, ...now.conflicts]);
}

/** After a force-push no ref has the commit, but each forge still serves it by its id. */
export function fetchCommit(repo: Repo, forge: Forge, commit: string, ref?: string): boolean {
  const flags = ['--quiet', '--no-tags', '--no-recurse-submodules', '--no-write-fetch-head'];
  for (const name of ref ? [ref, commit] : [commit]) {
    if (resolveCommit(repo, commit) === commit) return true;
    runGit(repo, ['fetch', ...flags, '--', 'origin', name], { env: { ...forge.gitEnv, GIT_TERMINAL_PROMPT: '0' } });
  }
  return resolveCommit(repo, commit) === commit;
}
