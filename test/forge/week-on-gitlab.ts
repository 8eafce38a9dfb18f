// The generated GitLab jobs under gitlab-ci-local, with api-server.js for GitLab's API and a folder for its git.
// test/tools/forge-week.test.ts runs this with no network but loopback.
import { basename, dirname } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { adopting } from '../ci/hosted.ts';
import { assertBlocked, assertPassed } from '../support/assert.ts';
import { runCounter } from '../support/evidence.ts';
import { TestRepo } from '../support/repo.ts';
import { tempFolder } from '../support/sandbox.ts';
import { gitlabRoutes, minute, note, startApi, TOKEN } from './api.ts';

const api = await startApi();
test.after(api.stop);

const { command, runs } = runCounter();
const check = `${command} && test -z "\${CI_JOB_TOKEN-}"`;
const { repo, project, request, merge } = adopting({}, ['--test', check, '--reviewers', 'lead']);
merge('work');
const base = repo.git('rev-parse', 'HEAD');

// The jobs find the project's URL by replacing this path in their own.
const server = new TestRepo(tempFolder('server'));
server.run('ln', ['-s', dirname(project.root), 'team']);
assert.is(basename(project.root), 'shop.git');
const runner = new TestRepo(tempFolder('runner'));
runner.git('clone', '--quiet', project.root, '.');
runner.write({ '.git/info/exclude': '.gitlab-ci-local\ngates-summary.md\ngates-results.txt\n' });

function pipeline(branch: string, own: object) {
  runner.git('fetch', 'origin');
  runner.git('switch', '--force-create', branch, `origin/${branch}`);
  const variables = { ...api.gitlab, CI_REPOSITORY_URL: server.path('team/shop.git'), ...own };
  const result = runner.run('gitlab-ci-local', [
    ...['--force-shell-executor', '--shell-isolation', '--no-color'],
    ...['--ignore-predefined-vars', Object.keys(variables).join()],
    ...Object.entries(variables).flatMap(([name, value]) => ['--variable', `${name}=${value}`]),
  ]);
  assert.not.match(result.output, TOKEN);
  return result;
}

function mergeRequest(notes: object[]) {
  api.serve(gitlabRoutes(repo.git('rev-parse', 'HEAD'), notes));
  return pipeline('work', {
    CI_PIPELINE_SOURCE: 'merge_request_event',
    CI_MERGE_REQUEST_IID: 7,
    CI_MERGE_REQUEST_PROJECT_PATH: 'team/shop',
    CI_MERGE_REQUEST_TARGET_BRANCH_NAME: 'main',
  });
}

let approval: object;

test("a note with the summary's lines passes the merge request, with no second run of the checks", () => {
  repo.commit({ 'src/tax.ts': 'rounded\n' }, 'Round', '--no-verify');
  request();
  assertBlocked(mergeRequest([]), 'scope/no-plan');
  const summary = runner.read('gates-summary.md');
  assert.match(summary, /passed.* in /);
  approval = note('lead', /^\/gates approve \w+/m.exec(summary)[0]);
  assertPassed(mergeRequest([approval]), "accepted by lead's review");
  assert.is(runs(), 1);
});

test('after a squash, the jobs push a note, and the audit is clean', () => {
  const head = repo.git('rev-parse', 'HEAD');
  const landed = repo.git('commit-tree', '-p', base, '-m', 'Round', 'HEAD^{tree}');
  repo.git('push', '--no-verify', 'origin', `${landed}:refs/heads/main`);
  const merged = { merged_at: minute(6), diff_refs: { base_sha: base } };
  const found = [{ iid: 7, state: 'merged', sha: head, merge_commit_sha: null, squash_commit_sha: landed }];
  const lookUp = `/api/v4/projects/team%2Fshop/repository/commits/${landed}/merge_requests`;
  api.serve({ ...gitlabRoutes(head, [approval], merged), [lookUp]: found });
  assertPassed(pipeline('main', { CI_PIPELINE_SOURCE: 'push', CI_COMMIT_BEFORE_SHA: base }), 'Gate-Review: lead');

  repo.git('fetch', 'origin', '+refs/notes/gates:refs/notes/gates');
  assertPassed(repo.gates('audit', `${base}..${landed}`, '--strict'), 'lead');
});

test.run();
