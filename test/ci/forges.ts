// Lays a clone out as each forge's runner does, and runs the steps of the job that the installer wrote.
import { dirname, join } from 'node:path';
import { load } from 'js-yaml';
import * as assert from 'uvu/assert';
import { TestRepo } from '../support/repo.ts';
import { type Result, tempFolder } from '../support/sandbox.ts';

export interface Request {
  /** The bare repository that has the target. */
  project: TestRepo;
  target: string;
  /** The bare repository that has the branch: the project, or a fork. */
  source: TestRepo;
  branch: string;
}

export type JobResult = Result & { summary: string; checkout: TestRepo };

/** Both forges keep the request's head, and a trial merge, under refs of the project. */
function publish({ project, target, source, branch }: Request) {
  project.git('fetch', source.root, `+refs/heads/${branch}:refs/request/head`);
  const [head, base] = ['refs/request/head', `refs/heads/${target}`].map((ref) => project.git('rev-parse', ref));
  const tree = project.git('merge-tree', '--write-tree', base, head);
  const merge = project.git('commit-tree', '-p', base, '-p', head, '-m', 'Trial merge', tree);
  project.git('update-ref', 'refs/request/merge', merge);
  return { head, merge };
}

function runnerFor(origin: TestRepo) {
  const checkout = new TestRepo(tempFolder('checkout'));
  checkout.git('init', '--template=');
  checkout.git('remote', 'add', 'origin', `file://${origin.root}`);
  const prefix = tempFolder('global');
  return {
    checkout,
    env: { CI: 'true', npm_config_prefix: prefix, PATH: `${join(prefix, 'bin')}:${process.env.PATH}` },
  };
}

/**
 * `cache` holds what the cache action has saved in earlier runs. There is no API here, so the job is not told the
 * pull request's number; test/tools/forge-week.test.ts runs it whole.
 */
export function onGithub(request: Request, cache = new Map<string, string>()): JobResult {
  const { project, target } = request;
  const { head, merge } = publish(request);
  const { steps } = load(project.git('cat-file', 'blob', `${merge}:.github/workflows/gates.yml`)).jobs.gates;
  const { checkout, env } = runnerFor(project);
  const temp = new TestRepo(tempFolder('runner'));
  temp.write({ summary: '', outputs: '' });
  Object.assign(env, { GITHUB_OUTPUT: temp.path('outputs'), GITHUB_STEP_SUMMARY: temp.path('summary') });
  Object.assign(env, { RUNNER_TEMP: temp.root, GITHUB_BASE_REF: target, BRANCH: target, TARGET: `origin/${target}` });
  const key = () => /^key=(.*)/m.exec(temp.read('outputs'))?.[1];

  let [status, output] = [0, ''];
  for (const step of steps) {
    if (step.if?.includes('cache-hit') && cache.has(key())) continue;
    // Only a review reads this entry, and no run here is a review's.
    if (step.with?.key?.startsWith('failed-')) continue;
    if (step.uses?.startsWith('actions/checkout@')) {
      const commit = step.with.ref?.includes('github.event.pull_request.head.sha') ? head : merge;
      const history = step.with['fetch-depth'] === 0 ? ['+refs/heads/*:refs/remotes/origin/*'] : ['--depth=1'];
      checkout.git('fetch', 'origin', commit, ...history);
      checkout.git('checkout', '--force', commit);
    } else if (step.uses?.startsWith('actions/cache/restore@') && cache.has(key())) {
      temp.write({ 'gates/run.json': cache.get(key()) });
    } else if (step.uses?.startsWith('actions/cache/save@') && temp.has('gates/run.json')) {
      cache.set(key(), temp.read('gates/run.json'));
    } else if (step.run && status === 0) {
      assert.not.match(step.run, '{{', 'an expression would be pasted into a shell');
      const result = checkout.run('bash', ['-e', '-c', step.run], { env });
      [status, output] = [result.status, output + result.output];
    }
  }
  return { status, output, stdout: output, stderr: '', summary: temp.read('summary'), checkout };
}

/** A fork's pipeline runs in the fork. With `mergedResults` the project runs it, on the trial merge. */
export function onGitlab(request: Request, mergedResults = false): JobResult {
  const { project, target, source } = request;
  const { head, merge } = publish(request);
  const [host, commit] = mergedResults ? [project, merge] : [source, head];
  const pipelineFile = (path: string) => load(host.git('cat-file', 'blob', `${commit}:${path}`));
  const job = pipelineFile(pipelineFile('.gitlab-ci.yml').include[0].local).gates;
  const { checkout, env } = runnerFor(host);
  const depth = job.variables.GIT_DEPTH === '0' ? [] : ['--depth=1'];
  checkout.git('fetch', ...depth, 'origin', commit, '+refs/heads/*:refs/remotes/origin/*');
  checkout.git('checkout', '--force', commit);

  const pathOf = ({ root }: TestRepo) => root.slice(dirname(dirname(root)).length + 1, -'.git'.length);
  Object.assign(env, {
    CI_COMMIT_SHA: commit,
    CI_SERVER_URL: 'https://gitlab.example.test',
    CI_SERVER_SHELL_SSH_HOST: 'gitlab.example.test',
    CI_SERVER_SHELL_SSH_PORT: '22',
    // Folders stand in for the server, and a URL that is not rewritten fails without reaching a network.
    GIT_ALLOW_PROTOCOL: 'file',
    CI_REPOSITORY_URL: `file://${host.root}`,
    CI_PROJECT_PATH: pathOf(host),
    CI_MERGE_REQUEST_PROJECT_PATH: pathOf(project),
    CI_MERGE_REQUEST_TARGET_BRANCH_NAME: target,
    CI_MERGE_REQUEST_SOURCE_BRANCH_SHA: mergedResults ? head : '',
  });
  const result = checkout.run('bash', ['-e', '-o', 'pipefail', '-c', job.script.join('\n')], { env });
  const [artifact] = job.artifacts.paths;
  return { ...result, summary: checkout.has(artifact) ? checkout.read(artifact) : '', checkout };
}
