// GitLab's API. Its approvals name no commit and a job's token cannot read them, so a review is a note that names one.
import * as v from 'valibot';
import { commitId, gitEnvFor, openApi, time } from './api.ts';
import type { Access, Forge, Review } from './forge.ts';
import { ownWords } from './reviews.ts';

const user = v.object({
  id: v.optional(v.number()),
  username: v.string(),
  name: v.optional(v.string(), ''),
  public_email: v.nullish(v.string(), ''),
});
const requestSchema = v.object({
  iid: v.number(),
  author: user,
  description: v.nullish(v.string(), ''),
  sha: commitId,
  diff_refs: v.nullish(v.object({ base_sha: v.nullish(v.string()) })),
  source_branch: v.string(),
  target_branch: v.string(),
  source_project_id: v.nullish(v.number()),
  target_project_id: v.nullish(v.number()),
  merged_at: v.nullish(time),
});
const landedSchema = v.object({
  iid: v.number(),
  state: v.string(),
  sha: v.nullish(v.string()),
  merge_commit_sha: v.nullish(v.string()),
  squash_commit_sha: v.nullish(v.string()),
});
const noteSchema = v.object({
  author: user,
  body: v.string(),
  system: v.boolean(),
  created_at: time,
  updated_at: time,
});
type Note = v.InferOutput<typeof noteSchema>;

const APPROVAL = /^\/gates approve\b[ \t]*(\S*)/m;
/** GitLab reports these events only as notes of its own, which are always in English. */
const RETARGETED = /^changed target branch from |This merge request now targets the /;
/** Saving a new note may touch it once more. */
const SAVING_MS = 1000;

/** `isJobToken` tells a CI job's token from a person's, which goes in another header. */
export function gitlab(access: Access, isJobToken: boolean, pushToken?: string): Forge {
  const headers = access.token ? { [isJobToken ? 'job-token' : 'private-token']: access.token } : {};
  const api = openApi(access, headers, "access to the project's merge requests; if not, set GITLAB_TOKEN (read_api)");
  const project = `projects/${encodeURIComponent(access.repository)}`;

  return {
    headRef: (number) => `refs/merge-requests/${number}/head`,
    gitEnv: gitEnvFor(access.apiUrl, pushToken),
    approvalLines: (commit) => [`/gates approve ${commit}`, '/run_pipeline'],

    async pullRequest(number) {
      const request = await api.get(`${project}/merge_requests/${number}`, requestSchema);
      const isFork = request.source_project_id !== request.target_project_id;
      return {
        number: request.iid,
        author: request.author.username,
        description: request.description,
        head: request.sha,
        base: request.diff_refs?.base_sha ?? request.sha,
        sourceBranch: request.source_branch,
        targetBranch: request.target_branch,
        fork: isFork ? String(request.source_project_id) : undefined,
        mergedAt: request.merged_at ?? undefined,
      };
    },

    async activity({ number }) {
      const query = 'order_by=created_at&sort=asc&per_page=100';
      const notes = await api.list(`${project}/merge_requests/${number}/notes?${query}`, noteSchema);
      const retargeted = notes.findLast(({ system, body }) => system && RETARGETED.test(body));
      return { reviews: reviewsIn(notes), authors: new Map(), retargetedAt: retargeted?.created_at };
    },

    async mergedAs(commit) {
      const path = `${project}/repository/commits/${commit}/merge_requests?per_page=100`;
      const merged = (await api.list(path, landedSchema)).filter(({ state }) => state === 'merged');
      return merged.find((request) => (request.merge_commit_sha ?? request.squash_commit_sha ?? request.sha) === commit)
        ?.iid;
    },

    async forkPath(id) {
      return (await api.get(`projects/${id}`, v.object({ path_with_namespace: v.string() }))).path_with_namespace;
    },
  };
}

function reviewsIn(notes: readonly Note[]): Review[] {
  const reviews: Review[] = [];
  for (const note of notes) {
    const { author, body, system } = note;
    const common = { by: author.username, at: note.created_at, commit: '', text: '' };
    if (system) {
      const last = reviews.findLast(({ by }) => by === author.username);
      const state = stateAfter(body, last?.state === 'changes-requested');
      if (state) reviews.push({ ...common, state });
      continue;
    }
    const text = body.includes('/gates approve') ? ownWords(body) : '';
    const commit = APPROVAL.exec(text)?.[1];
    if (commit === undefined) continue;
    const gitIdentities = [author.name, author.username, author.public_email].filter(Boolean);
    reviews.push({ ...common, state: 'approved', commit, text, flaw: flawOf(note), gitIdentities });
  }
  return reviews;
}

/** What one of GitLab's own notes does to its author's review. Only approving takes back a request for changes. */
function stateAfter(event: string, isObjecting: boolean): Review['state'] | undefined {
  if (event === 'requested changes') return 'changes-requested';
  const withdrawal = isObjecting ? 'approved this merge request' : 'unapproved this merge request';
  return event === withdrawal ? 'dismissed' : undefined;
}

/** A maintainer can edit anyone's note, and the API does not say who did. */
function flawOf({ created_at, updated_at }: Note): string | undefined {
  return Date.parse(updated_at) - Date.parse(created_at) > SAVING_MS ? 'was edited; write a new note' : undefined;
}
