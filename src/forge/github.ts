// GitHub's API, and the part of it that Gitea shares.
import * as v from 'valibot';
import { GatesError } from '../lib/error.ts';
import { type Api, commitId, gitEnvFor, openApi, time } from './api.ts';
import { type Access, type Forge, type PullRequest, type Review, STATUS_NAME } from './forge.ts';

/** A deleted account is null. */
export const account = v.nullish(v.object({ login: v.optional(v.string(), ''), type: v.optional(v.string()) }), {});
export const commitSchema = v.object({ sha: commitId, author: account });

const side = v.object({ ref: v.string(), sha: v.string(), repo: v.nullish(v.object({ full_name: v.string() })) });
const pullSchema = v.object({
  number: v.number(),
  user: account,
  body: v.nullish(v.string(), ''),
  head: side,
  base: side,
  merge_base: v.optional(v.string()),
  merged_at: v.nullish(time),
});

function pullRequestOf(pull: v.InferOutput<typeof pullSchema>): PullRequest {
  const source = pull.head.repo?.full_name;
  return {
    number: pull.number,
    author: pull.user.login,
    description: pull.body,
    head: pull.head.sha,
    // On Gitea, `base.sha` follows the target even after the merge.
    base: pull.merge_base || pull.base.sha,
    sourceBranch: pull.head.ref,
    targetBranch: pull.base.ref,
    fork: source === pull.base.repo?.full_name ? undefined : source,
    mergedAt: pull.merged_at ?? undefined,
  };
}

export function openGithubApi(access: Access): Api {
  const headers: Record<string, string> = access.token ? { authorization: `Bearer ${access.token}` } : {};
  return openApi(access, headers, 'the permissions that the job asks for, such as pull-requests: read');
}

/** `listOpen` pages through the open pull requests, which the two forges do differently. */
export function sharedWithGitea(
  api: Api,
  { apiUrl, repository, token }: Access,
  listOpen: (schema: typeof pullSchema) => Promise<v.InferOutput<typeof pullSchema>[]>,
): Omit<Forge, 'activity' | 'mergedAs'> {
  return {
    headRef: (number) => `refs/pull/${number}/head`,
    gitEnv: gitEnvFor(apiUrl.replace('://api.', '://'), token),
    pullRequest: async (number) => pullRequestOf(await api.get(`repos/${repository}/pulls/${number}`, pullSchema)),
    forkPath: async (fork) => fork,
    statuses: {
      openWithHead: async (commit) =>
        (await listOpen(pullSchema)).map(pullRequestOf).filter(({ head }) => head === commit),
      async set(commit, { state, description }) {
        const status = { state, description, context: STATUS_NAME, target_url: process.env.GATES_RUN_URL };
        await api.post(`repos/${repository}/statuses/${commit}`, status, v.unknown());
      },
    },
  };
}

const STATES: Record<string, Review['state']> = {
  APPROVED: 'approved',
  CHANGES_REQUESTED: 'changes-requested',
  DISMISSED: 'dismissed',
};
const RETARGETED = ['base_ref_changed', 'automatic_base_change_succeeded'];
/** GitHub lists no more of a pull request's commits than this. */
const MAX_COMMITS = 250;

const reviewSchema = v.object({
  node_id: v.optional(v.string()),
  user: account,
  state: v.string(),
  body: v.nullish(v.string(), ''),
  commit_id: v.nullish(v.string(), ''),
  submitted_at: v.nullish(time),
});
const eventSchema = v.object({ event: v.string(), created_at: time });
const landedSchema = v.object({
  number: v.number(),
  merged_at: v.nullish(time),
  merge_commit_sha: v.nullish(v.string()),
});
const editorSchema = v.object({
  data: v.object({ node: v.object({ lastEditedAt: v.nullable(time), editor: account }) }),
});
const EDITOR_QUERY = 'query($id: ID!) { node(id: $id) { ... on PullRequestReview { lastEditedAt editor { login } } } }';

export function github(access: Access): Forge {
  const api = openGithubApi(access);
  const repo = `repos/${access.repository}`;

  /** Anyone with write access can edit a review's text, and only GraphQL tells who did. */
  async function ownText({ node_id: id, user, body }: v.InferOutput<typeof reviewSchema>): Promise<string> {
    if (!body.includes('/gates')) return '';
    // GitHub Enterprise Server has /api/graphql beside /api/v3. At the root of api.github.com, `..` does nothing.
    const { data } = await api.post('../graphql', { query: EDITOR_QUERY, variables: { id } }, editorSchema);
    return !data.node.lastEditedAt || data.node.editor.login === user.login ? body : '';
  }

  async function reviewsOf(number: number): Promise<Review[]> {
    const reviews: Review[] = [];
    for (const review of await api.list(`${repo}/pulls/${number}/reviews?per_page=100`, reviewSchema)) {
      const { user, commit_id: commit, submitted_at: at } = review;
      const state = STATES[review.state];
      if (!state || !at) continue;
      const text = state === 'approved' ? await ownText(review) : '';
      reviews.push({ by: user.login, state, commit, at, text, flaw: user.type === 'Bot' ? 'is by a bot' : undefined });
    }
    return reviews;
  }

  async function commitsOf({ number, base, head }: PullRequest) {
    const listed = await api.list(`${repo}/pulls/${number}/commits?per_page=100`, commitSchema);
    if (listed.length < MAX_COMMITS) return listed;
    const comparison = v.object({ total_commits: v.number(), commits: v.array(commitSchema) });
    const all: typeof listed = [];
    for (let page = 1; ; page++) {
      const answer = await api.get(`${repo}/compare/${base}...${head}?per_page=100&page=${page}`, comparison);
      all.push(...answer.commits);
      if (all.length >= answer.total_commits) return all;
      if (answer.commits.length === 0) throw new GatesError(`GitHub did not list every commit of #${number}`);
    }
  }

  return {
    ...sharedWithGitea(api, access, (schema) => api.list(`${repo}/pulls?state=open&per_page=100`, schema)),

    async activity(pullRequest) {
      const reviews = await reviewsOf(pullRequest.number);
      const commits = await commitsOf(pullRequest);
      // GitHub documents a change of target for this list only, not for the timeline.
      const events = await api.list(`${repo}/issues/${pullRequest.number}/events?per_page=100`, eventSchema);
      const retargets = events.filter(({ event }) => RETARGETED.includes(event)).map(({ created_at }) => created_at);
      return {
        reviews,
        authors: new Map(commits.map(({ sha, author }) => [sha, author.login])),
        retargetedAt: retargets.sort().at(-1),
      };
    },

    async mergedAs(commit) {
      const pulls = await api.list(`${repo}/commits/${commit}/pulls?per_page=100`, landedSchema);
      return pulls.find((pull) => pull.merged_at && pull.merge_commit_sha === commit)?.number;
    },
  };
}
