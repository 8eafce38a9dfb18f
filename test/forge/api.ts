// Starts api-server.js, and fills it with a pull request in GitHub's or GitLab's documented form.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { TestRepo } from '../support/repo.ts';
import { tempFolder } from '../support/sandbox.ts';

export const TOKEN = 'token-0f3c9a1d5e7b8a60';
export const PULL = '/repos/team/shop/pulls/7';
export const MERGE_REQUEST = '/api/v4/projects/team%2Fshop/merge_requests/7';

export const minute = (number: number) => new Date(Date.UTC(2026, 4, 4, 10, number)).toISOString();

export async function startApi() {
  const folder = new TestRepo(tempFolder('api'));
  const server = spawn(process.execPath, [join(import.meta.dirname, 'api-server.js'), folder.root, TOKEN]);
  const url = String(await once(server.stdout, 'data'));
  return {
    url,
    github: { GITHUB_API_URL: url, GITHUB_REPOSITORY: 'team/shop', GITHUB_TOKEN: TOKEN },
    gitlab: { CI_API_V4_URL: `${url}/api/v4`, CI_PROJECT_PATH: 'team/shop', CI_JOB_TOKEN: TOKEN },
    serve: (routes: object) => folder.write({ 'routes.json': JSON.stringify(routes), posts: '' }),
    lastPost: () => JSON.parse(folder.read('posts').trim().split('\n').at(-1)),
    async stop() {
      server.stdin.end();
      await once(server, 'exit');
    },
  };
}

export function review(login: string, commit: string, more: object = {}) {
  const user = { login, type: 'User' };
  return { node_id: 'R1', user, state: 'APPROVED', body: '', commit_id: commit, submitted_at: minute(5), ...more };
}

export function githubRoutes(head: string, reviews: object[], { pull = {}, commits = [], events = [], editor } = {}) {
  const side = (ref: string, sha: string) => ({ ref, sha, repo: { full_name: 'team/shop' } });
  const whole = {
    number: 7,
    user: { login: 'dev' },
    body: null,
    head: side('work', head),
    base: side('main', head),
    ...pull,
  };
  return {
    [PULL]: whole,
    [`${PULL}/reviews`]: reviews,
    [`${PULL}/commits`]: commits,
    '/repos/team/shop/pulls': [whole],
    '/repos/team/shop/issues/7/events': events,
    [`/repos/team/shop/statuses/${head}`]: {},
    '/graphql': {
      data: { node: { lastEditedAt: editor ? minute(6) : null, editor: editor ? { login: editor } : null } },
    },
  };
}

export function note(username: string, body: string, more: object = {}) {
  return {
    author: { username, name: username },
    body,
    system: false,
    created_at: minute(5),
    updated_at: minute(5),
    ...more,
  };
}

export function gitlabRoutes(head: string, notes: object[], request: object = {}) {
  const branches = { source_branch: 'work', target_branch: 'main', source_project_id: 1, target_project_id: 1 };
  return {
    [MERGE_REQUEST]: { iid: 7, author: { username: 'dev' }, description: null, sha: head, ...branches, ...request },
    [`${MERGE_REQUEST}/notes`]: notes,
  };
}
