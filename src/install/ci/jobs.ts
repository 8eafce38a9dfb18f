// Writes, upgrades and removes the CI jobs for GitHub, which Gitea also reads, and for GitLab.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isPattern } from '../../config/glob.ts';
import {
  CI_JOB_PATHS,
  GITHUB_ATTEST_PATH,
  GITHUB_JOB_PATH,
  GITHUB_STATUS_PATH,
  GITLAB_JOB_PATH,
} from '../../config/paths.ts';
import type { Config } from '../../config/schema.ts';
import type { Repo } from '../../git/repo.ts';
import { GatesError } from '../../lib/error.ts';
import { readTemplate } from '../../lib/package.ts';
import type { FileEdit } from '../edit.ts';
import type { Project } from '../package/project.ts';
import { readUserFile, rewrite } from '../user-file.ts';
import { inLineEndingsOf, PIPELINE_PATH, stageFor, withInclude, withoutInclude } from './gitlab-pipeline.ts';
import { setupText, UNLESS_KNOWN, yamlText } from './setup.ts';
import { setupIn, upgradedJob } from './upgrade.ts';

export const CI_PROVIDERS = ['github', 'gitlab'] as const;
export type CiProvider = (typeof CI_PROVIDERS)[number];

export const JOB_PATHS: Record<CiProvider, string> = { github: GITHUB_JOB_PATH, gitlab: GITLAB_JOB_PATH };
const SCRIPT_PATH = '.gates/ci.sh';

/** The line that makes a job follow reviews, and the line that it goes before. */
const REVIEW_LINES: Record<CiProvider, { line: string; before: RegExp }> = {
  github: { line: '  pull_request_review:', before: /^(?= {2}pull_request:)/m },
  gitlab: { line: '      export GATES_PULL_REQUEST="$CI_MERGE_REQUEST_IID"', before: /^(?= {6}verdict\(\))/m },
};

/** In a template, the lines between these two comments are for a repository with submodules. */
const SUBMODULE_LINES = /^ *# __IF_SUBMODULES__\n([\s\S]*?)^ *# __END__\n/gm;

const isOurs = (repo: Repo, path: string) => Boolean(readUserFile(repo, path)?.includes(SCRIPT_PATH));

export function installedCiProviders(repo: Repo): CiProvider[] {
  return CI_PROVIDERS.filter((provider) => isOurs(repo, JOB_PATHS[provider]));
}

export function followsReviews(repo: Repo, provider: CiProvider): boolean {
  const hasLine = readUserFile(repo, JOB_PATHS[provider])?.includes(REVIEW_LINES[provider].line.trim());
  return Boolean(hasLine) && (provider === 'gitlab' || isOurs(repo, GITHUB_STATUS_PATH));
}

/** Teams edit their jobs, so only those that are `asked` for are touched. Every install renews the script. */
export function ciEdits(
  repo: Repo,
  asked: readonly CiProvider[],
  config: Config,
  project: Project | undefined,
): FileEdit[] {
  const providers = new Set([...installedCiProviders(repo), ...asked]);
  if (providers.size === 0) return [];
  const script = readTemplate('ci/ci.sh');
  return [
    { path: SCRIPT_PATH, content: script, executable: true, why: "gives the CI job the target's verifier" },
    ...asked.flatMap((provider) => jobEdits(repo, provider, config, project)),
    ...(providers.has('gitlab') ? rewrite(repo, PIPELINE_PATH, 'includes the job', withInclude) : []),
  ];
}

export function ciRemovals(repo: Repo): FileEdit[] {
  const jobs = CI_JOB_PATHS.filter((path) => isOurs(repo, path));
  return [
    { path: SCRIPT_PATH, content: null, why: "the CI job's script" },
    ...jobs.map((path) => ({ path, content: null, why: 'a CI job' })),
    ...(jobs.includes(GITLAB_JOB_PATH) ? rewrite(repo, PIPELINE_PATH, "the job's include", withoutInclude) : []),
  ];
}

function jobEdits(repo: Repo, provider: CiProvider, config: Config, project: Project | undefined): FileEdit[] {
  const path = JOB_PATHS[provider];
  const hasReviewers = config.approval.reviewers.length > 0;
  const present = ownFile(repo, path)?.replaceAll('\r\n', '\n');
  const setup = (present && setupIn(provider, present)) ?? setupText(repo, config, project)[provider];
  const fresh = render(repo, provider, config, setup);
  const current = present ? upgradedJob(provider, path, present, fresh) : fresh;
  const job = hasReviewers ? withReviews(provider, current) : current;
  const edits = rewrite(repo, path, 'judges each pull request against its target', (text) =>
    inLineEndingsOf(text, () => job),
  );
  if (provider === 'gitlab') return edits;

  const once = (file: string, template: string, why: string): FileEdit[] =>
    ownFile(repo, file) ? [] : [{ path: file, content: render(repo, template, config, unconditional(setup)), why }];
  return [
    ...edits,
    ...once(GITHUB_ATTEST_PATH, 'github-attest', 'notes the results and reviews of each merge, for the audit'),
    ...(hasReviewers
      ? once(GITHUB_STATUS_PATH, 'github-status', 'sets gates/verdict: make that the required check')
      : []),
  ];
}

function ownFile(repo: Repo, path: string): string | undefined {
  const text = readUserFile(repo, path);
  if (text === undefined || text.includes(SCRIPT_PATH)) return text;
  throw new GatesError(`${path} is not the job that install-gates writes`, 'Rename it, then run this again.');
}

function withReviews(provider: CiProvider, job: string): string {
  const { line, before } = REVIEW_LINES[provider];
  return job.includes(line.trim()) ? job : job.replace(before, () => `${line}\n`);
}

function unconditional(steps: string): string {
  return steps.replaceAll(`- if: ${UNLESS_KNOWN}\n        `, '- ').replaceAll(`        if: ${UNLESS_KNOWN}\n`, '');
}

function render(repo: Repo, template: string, { targets }: Config, setup: string): string {
  return readTemplate(`ci/${template}.yml`)
    .replaceAll('__NODE__', String(Number.parseInt(process.versions.node, 10)))
    .replaceAll('__STAGE__', () => yamlText(stageFor(readUserFile(repo, PIPELINE_PATH) ?? '')))
    .replace('__TARGETS__', () => `[${targets.map((target) => JSON.stringify(target)).join(', ')}]`)
    .replace('__ON_TARGET__', () => JSON.stringify(gitlabRuleFor(targets)))
    .replace(SUBMODULE_LINES, existsSync(join(repo.root, '.gitmodules')) ? '$1' : '')
    .replace(/^ *# __SETUP__\n/gm, () => setup);
}

/** A rule cannot hold a glob, and targets are the branches that a team protects. */
function gitlabRuleFor(targets: readonly string[]): string {
  const arePlain = targets.every((target) => !isPattern(target) && /^[\w./-]+$/.test(target));
  const named = targets.map((target) => `$CI_COMMIT_BRANCH == "${target}"`).join(' || ');
  return `$CI_PIPELINE_SOURCE == "push" && (${arePlain ? named : '$CI_COMMIT_BRANCH && $CI_COMMIT_REF_PROTECTED == "true"'})`;
}
