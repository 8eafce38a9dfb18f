// Gitea's API, where it differs from GitHub's.
import * as v from 'valibot';
import { NotFoundError, time } from './api.ts';
import type { Access, Forge, Review } from './forge.ts';
import { account, commitSchema, openGithubApi, sharedWithGitea } from './github.ts';

const PAGE_SIZE = 50;
const STATES: Record<string, Review['state']> = { APPROVED: 'approved', REQUEST_CHANGES: 'changes-requested' };

const reviewSchema = v.object({
  id: v.number(),
  user: account,
  state: v.string(),
  dismissed: v.boolean(),
  body: v.string(),
  commit_id: v.string(),
  submitted_at: time,
});
const eventSchema = v.object({ type: v.string(), review_id: v.number(), body: v.string(), created_at: time });

export function gitea(access: Access): Forge {
  const api = openGithubApi(access);
  const repo = `repos/${access.repository}`;

  /** Not every list links to its next page. Gitea takes `hidden` items out after paging, so a page may be empty. */
  const list = <Schema extends v.GenericSchema>(path: string, item: Schema, hidden = 0) => {
    let emptyPages = 0;
    const hasMore = ({ size }: { size: number }) => size > 0 || ++emptyPages * PAGE_SIZE <= hidden;
    return api.list(`${repo}/${path}limit=${PAGE_SIZE}`, item, hasMore);
  };

  return {
    ...sharedWithGitea(api, access, (schema) => list('pulls?state=open&', schema)),

    async activity({ number }) {
      const counts = await api.get(`${repo}/pulls/${number}`, v.object({ review_comments: v.optional(v.number()) }));
      const events = await list(`issues/${number}/timeline?`, eventSchema, counts.review_comments);
      const commits = await list(`pulls/${number}/commits?verification=false&files=false&`, commitSchema);
      const reviews: Review[] = [];
      for (const review of await list(`pulls/${number}/reviews?`, reviewSchema)) {
        const state = STATES[review.state];
        if (!state) continue;
        // A review keeps its first text, and an edit shows only in the timeline, which does not say whose it was.
        const shown = events.find(({ type, review_id }) => type === 'review' && review_id === review.id);
        reviews.push({
          by: review.user.login,
          state: review.dismissed ? 'dismissed' : state,
          commit: review.commit_id,
          // A review's own time is that of its first draft comment.
          at: shown?.created_at ?? review.submitted_at,
          text: shown?.body === review.body ? review.body : '',
        });
      }
      return {
        reviews: reviews.sort((a, b) => a.at.localeCompare(b.at)),
        authors: new Map(commits.map(({ sha, author }) => [sha, author.login])),
        retargetedAt: events.findLast(({ type }) => type === 'change_target_branch')?.created_at,
      };
    },

    async mergedAs(commit) {
      try {
        return (await api.get(`${repo}/commits/${commit}/pull`, v.object({ number: v.number() }))).number;
      } catch (error) {
        if (!(error instanceof NotFoundError)) throw error;
        // A repository that the token may not see gives the same answer.
        await api.get(repo, v.unknown());
        return undefined;
      }
    },
  };
}
