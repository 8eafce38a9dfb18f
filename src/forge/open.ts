// Finds the forge and its token in the environment, and keeps the token from every program that is started later.
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Repo } from '../git/repo.ts';
import { gitFields } from '../git/run.ts';
import { GatesError } from '../lib/error.ts';
import { NotFoundError } from './api.ts';
import type { Access, Forge, PullRequest } from './forge.ts';
import { gitea } from './gitea.ts';
import { github } from './github.ts';
import { gitlab } from './gitlab.ts';

const TOKEN_VARIABLES = ['GITHUB_TOKEN', 'GH_TOKEN', 'GITEA_TOKEN', 'GITLAB_TOKEN', 'CI_JOB_TOKEN', 'GATES_PUSH_TOKEN'];
/** Anything shorter is no real token, and would match unrelated variables. */
const SHORTEST_TOKEN = 12;

let original: NodeJS.ProcessEnv | undefined;

/** Removes each token, and each variable that holds one, such as a URL. Returns the environment as it was. */
export function hideTokens(): NodeJS.ProcessEnv {
  original ??= { ...process.env };
  for (const [name, value = ''] of Object.entries(process.env)) {
    if (TOKEN_VARIABLES.includes(name) || holdsToken(value)) delete process.env[name];
  }
  return original;
}

function holdsToken(text: string): boolean {
  const tokens = TOKEN_VARIABLES.map((name) => original?.[name] ?? '');
  return tokens.some((token) => token.length >= SHORTEST_TOKEN && text.includes(token));
}

/** For a job's own clone, once nothing more is fetched. GitLab's runner writes its token into the URLs of git's settings. */
export function hideTokensInJob(repo: Repo): void {
  hideTokens();
  for (const file of configFiles(repo)) {
    const text = readFileSync(file, 'latin1');
    const cleaned = text.replace(/\/\/[^/@\s]+@/g, (login) => (holdsToken(login) ? '//' : login));
    if (cleaned !== text) writeFileSync(file, cleaned, 'latin1');
  }
}

/** The clone's own, those that it includes, and its submodules'. */
function configFiles(repo: Repo): Set<string> {
  const fields = gitFields(repo, ['config', '--local', '--includes', '--show-origin', '--name-only', '--list', '-z']);
  const origins = fields.filter((field) => field.startsWith('file:'));
  const own = origins.map((origin) => resolve(repo.root, origin.slice('file:'.length)));
  const modules = join(repo.commonDir, 'modules');
  const below = existsSync(modules) ? readdirSync(modules, { recursive: true, withFileTypes: true }) : [];
  const ofSubmodules = below.filter((entry) => entry.isFile() && entry.name === 'config');
  return new Set([...own, ...ofSubmodules.map(({ parentPath, name }) => join(parentPath, name))]);
}

export const isOnForge = (): boolean => Boolean(process.env.CI_API_V4_URL || process.env.GITHUB_API_URL);

/** The forge that the variables of a CI job name. */
export function openForge(): Forge {
  const env = hideTokens();
  const required = (...names: string[]) => {
    const value = names.map((name) => env[name]?.trim()).find(Boolean);
    if (value) return value;
    throw new GatesError(
      `${names[0]} is not set, so the pull request cannot be read`,
      'For GitHub and Gitea, set GITHUB_API_URL, GITHUB_REPOSITORY and GITHUB_TOKEN.\nFor GitLab, set CI_API_V4_URL, CI_PROJECT_PATH and GITLAB_TOKEN.',
    );
  };
  if (env.CI_API_V4_URL) {
    const access = {
      apiUrl: requireUrl('CI_API_V4_URL', env.CI_API_V4_URL),
      repository: required(
        'CI_MERGE_REQUEST_PROJECT_PATH',
        'CI_MERGE_REQUEST_PROJECT_ID',
        'CI_PROJECT_PATH',
        'CI_PROJECT_ID',
      ),
      token: required('GITLAB_TOKEN', 'CI_JOB_TOKEN'),
    };
    return gitlab(access, !env.GITLAB_TOKEN, env.GATES_PUSH_TOKEN);
  }
  const access: Access = {
    apiUrl: requireUrl('GITHUB_API_URL', required('GITHUB_API_URL')),
    repository: required('GITHUB_REPOSITORY'),
    token: required('GITHUB_TOKEN', 'GH_TOKEN', 'GITEA_TOKEN'),
  };
  return /\/api\/v1\/?$/.test(access.apiUrl) ? gitea(access) : github(access);
}

/** The forge that a clone's remote is on, for a person. A public repository needs no token. */
export function forgeAt(server: URL, repository: string, isGitlab: boolean): Forge {
  const { env } = process;
  if (isGitlab) return gitlab({ apiUrl: `${server.origin}/api/v4`, repository, token: env.GITLAB_TOKEN }, false);
  if (server.hostname !== 'github.com')
    return gitea({ apiUrl: `${server.origin}/api/v1`, repository, token: env.GITEA_TOKEN });
  return github({ apiUrl: 'https://api.github.com', repository, token: env.GITHUB_TOKEN || env.GH_TOKEN });
}

function requireUrl(name: string, value: string): string {
  if (/^https?:\/\//.test(value) && URL.canParse(value)) return value;
  throw new GatesError(`${name} is not a URL`, "Set it to the address of the forge's API.");
}

export async function requirePullRequest(forge: Forge, number: number): Promise<PullRequest> {
  try {
    return await forge.pullRequest(number);
  } catch (error) {
    if (!(error instanceof NotFoundError)) throw error;
    throw new GatesError(
      `There is no pull request ${number}, or the token may not see it\n${error.message}`,
      error.fix,
    );
  }
}

/** The pull request that this CI job is about, where there is one. */
export function numberInEnvironment(): number | undefined {
  const { CI_MERGE_REQUEST_IID, GITHUB_REF = '' } = process.env;
  return Number(CI_MERGE_REQUEST_IID ?? /^refs\/pull\/(\d+)\//.exec(GITHUB_REF)?.[1]) || undefined;
}
