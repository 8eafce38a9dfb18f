// A team's week on a real Gitea with branch protection. Nobody does anything for the gates but review and merge.
// test/tools/forge-week.test.ts runs this with no network but loopback.
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { copyPackage } from '../../src/install/package/files.ts';
import { assertBlocked, assertMentions, assertPassed } from '../support/assert.ts';
import { runCounter } from '../support/evidence.ts';
import { runInstaller } from '../support/install.ts';
import { plainRepo, TestRepo } from '../support/repo.ts';
import { projectRoot, tempFolder } from '../support/sandbox.ts';
import { act } from './act.ts';
import { eventually, GITEA_URL, startGitea } from './gitea.ts';

const SHOP = '/repos/lead/shop';
const gitea = await startGitea(['lead', 'dev', 'bot', 'outsider']);
const { call, tryCall } = gitea;
const readToken = gitea.newToken('bot', 'read:repository,read:issue');
const writeToken = gitea.tokens.bot;
test.after(gitea.stop);

const counter = runCounter();
const seenByChecks = join(tempFolder('seen'), 'environment');
const outage = join(tempFolder('outage'), 'down');
const suite = (word: string) =>
  `const test = require('node:test');\n\ntest('loads', () => require('../src/board.js'));\n${word}('taxes', () => require('../src/tax.js'));\n`;
const dev = plainRepo({
  'README.md': '# Shop\n',
  'requirements.txt': 'six==1.16.0\n',
  'src/board.js': 'exports.width = 2;\n',
  'src/tax.js': 'exports.rate = 8;\n',
  'test/shop.test.js': suite('test'),
});

function cloneAs(login: string, repository = 'lead/shop') {
  const clone = new TestRepo(tempFolder(login));
  clone.git('clone', '--quiet', gitea.urlFor(login, repository), '.');
  clone.git('config', 'user.email', `${login}@example.test`);
  return clone;
}

function startBranch(repo: TestRepo, name: string) {
  repo.git('fetch', 'origin');
  repo.git('switch', '--force-create', name, '--no-track', 'origin/main');
}

function runJob(workflow: string, event: string, payload: object, token: string, attempt?: number) {
  const result = act({
    repo: dev,
    workflow,
    event,
    payload,
    token,
    attempt,
    server: GITEA_URL,
    repository: 'lead/shop',
  });
  assert.not.match(result.output, token, 'the token is in the log');
  return result;
}

const pullOf = (number: number) => call('lead', `GET ${SHOP}/pulls/${number}`);
const open = async (login: string, head: string, body = '') =>
  (await call(login, `POST ${SHOP}/pulls`, { head, base: 'main', title: head, body })).number;

async function statusOf(commit: string, name: string) {
  const { statuses } = await call('lead', `GET ${SHOP}/commits/${commit}/status`);
  return statuses.find(({ context }) => context === name)?.status;
}

/** What Gitea Actions does for an event: the job, a status of the job's own, and then the workflow that follows it. */
async function raise(number: number, event: string, action: string, attempt?: number) {
  const pull = await pullOf(number);
  const job = runJob('gates.yml', event, { action, number, pull_request: pull }, readToken, attempt);
  const conclusion = job.status === 0 ? 'success' : 'failure';
  await call('bot', `POST ${SHOP}/statuses/${pull.head.sha}`, {
    context: `gates / gates (${event})`,
    state: conclusion,
  });
  follow('completed', { event, conclusion, head_sha: pull.head.sha });
  assert.is(await statusOf(pull.head.sha, 'gates/verdict'), conclusion, job.output);
  return job;
}

function follow(action: string, run: object) {
  const payload = { action, workflow_run: { html_url: GITEA_URL, ...run }, repository: { default_branch: 'main' } };
  assertPassed(runJob('gates-status.yml', 'workflow_run', payload, writeToken));
}

async function pushed(repo: TestRepo, number: number) {
  assertPassed(repo.push('HEAD', '--force'));
  const head = repo.git('rev-parse', 'HEAD');
  await eventually('the pull request has moved', async () => {
    const listed = repo.git('ls-remote', `${GITEA_URL}/lead/shop.git`, `refs/pull/${number}/head`);
    return listed.startsWith(head) && (await pullOf(number)).head.sha === head;
  });
  return raise(number, 'pull_request', 'synchronize');
}

const approve = (login: string, number: number, body = '') =>
  call(login, `POST ${SHOP}/pulls/${number}/reviews`, { event: 'APPROVED', body });

async function reviewArrives(number: number) {
  const runs = counter.runs();
  const job = await raise(number, 'pull_request_review', 'submitted');
  assert.is(counter.runs(), runs, 'a review ran the suite again');
  return job;
}

async function reviewed(number: number, body?: string) {
  await approve('lead', number, body);
  return reviewArrives(number);
}

const tryMerge = (number: number, button: string) =>
  eventually('Gitea has checked the pull request', async () => {
    const answer = await tryCall('lead', `POST ${SHOP}/pulls/${number}/merge`, { Do: button });
    return !answer.text.includes('try again later') && answer;
  });

async function assertCannotMerge(number: number) {
  assert.match((await tryMerge(number, 'merge')).text, /status check/i);
}

async function merge(number: number, button: string) {
  const before = (await call('lead', `GET ${SHOP}/branches/main`)).commit.id;
  const { ok, text } = await tryMerge(number, button);
  assert.ok(ok, text);
  // act gives both jobs of a workflow the same token.
  assertPassed(runJob('gates-attest.yml', 'push', { ref: 'refs/heads/main', before }, writeToken), 'Gate-Review: lead');
}

let installed: string;

test('the team installs the gates, on the server too, and protects main', async () => {
  await call('lead', 'POST /user/repos', { name: 'shop', default_branch: 'main' });
  for (const login of ['dev', 'bot']) await call('lead', `PUT ${SHOP}/collaborators/${login}`, { permission: 'write' });
  dev.git('config', 'user.email', 'dev@example.test');
  dev.git('remote', 'add', 'origin', gitea.urlFor('dev', 'lead/shop'));
  dev.git('push', 'origin', 'main');
  const command = `${counter.command} && env >> '${seenByChecks}' && test ! -f '${outage}' && node --test`;
  assertPassed(runInstaller(dev, ['--ci', 'github', '--reviewers', 'lead,dev', '--test', command, '--allow', 'none']));
  dev.commit({}, 'Install the gates');
  assertPassed(dev.push());
  installed = dev.git('rev-parse', 'HEAD');

  copyPackage(projectRoot, join(gitea.folder, 'package'));
  const installer = [join(gitea.folder, 'package/bin/install-gates.js'), '--server'];
  gitea.runAsServer(process.execPath, installer, join(gitea.folder, 'repositories/lead/shop.git'));
  gitea.admin('admin', 'regenerate', 'hooks');
  const rule = { rule_name: 'main', enable_status_check: true, status_check_contexts: ['gates/verdict'] };
  await call('lead', `POST ${SHOP}/branch_protections`, { ...rule, block_admin_merge_override: true });

  startBranch(dev, 'key');
  dev.commit({ 'deploy.pem': 'secret\n' }, 'Add a key', '--no-verify');
  assertBlocked(dev.push('HEAD', '--no-verify'), 'remote:', 'deploy.pem');
});

let first: number;

test("an agent's pull request with an unplanned file shows its plan and results, and a review clears the red", async () => {
  startBranch(dev, 'widen');
  dev.commit({ 'src/board.js': 'exports.width = 3;\n', 'src/tax.js': 'exports.rate = 10;\n' }, 'Widen the board');
  assertPassed(dev.push(), 'waits for a review');
  first = await open('dev', 'widen', '# Widen\n\n## Files to change\n\n- modify: src/board.js — three digits\n');
  assertBlocked(
    await raise(first, 'pull_request', 'opened'),
    /src\/tax\.js.*not in this plan/,
    /passed.* in /,
    'ask lead for',
  );
  await assertCannotMerge(first);

  assertPassed(await reviewed(first), "accepted by lead's review");
  const { head } = await pullOf(first);
  assert.is(await statusOf(head.sha, 'gates / gates (pull_request)'), 'failure');
});

test('a later push needs a new review', async () => {
  dev.commit({ 'src/tax.js': 'exports.rate = 12;\n' }, 'Raise the rate');
  assertBlocked(await pushed(dev, first), "edited since lead's review: src/tax.js");
  await assertCannotMerge(first);
  assertPassed(await reviewed(first));
});

test('a web edit lands on a review', async () => {
  const { sha } = await call('dev', `GET ${SHOP}/contents/README.md`);
  const edit = { sha, branch: 'main', new_branch: 'typo', message: 'Fix the title', content: btoa('# The shop\n') };
  await call('dev', `PUT ${SHOP}/contents/README.md`, edit);
  const number = await open('dev', 'typo');
  assertBlocked(await raise(number, 'pull_request', 'opened'), 'README.md');
  assertPassed(await reviewed(number));
  await merge(number, 'merge');
});

test('a rebase needs no new review', async () => {
  dev.git('pull', '--rebase', 'origin', 'main');
  assertPassed(await pushed(dev, first), "accepted by lead's review");
  await merge(first, 'rebase');
});

test('a skipped test is accepted only in words, which nobody else may add', async () => {
  startBranch(dev, 'skip');
  dev.commit({ 'test/shop.test.js': suite('test.skip') }, 'Skip the tax test');
  assertPassed(dev.push());
  const number = await open('dev', 'skip');
  const [line] = /\/gates accept \S+\.js/.exec(assertBlocked(await raise(number, 'pull_request', 'opened')).output);

  await approve('lead', number, 'Fine');
  const { id } = (await call('dev', `GET ${SHOP}/issues/${number}/timeline`)).findLast(({ type }) => type === 'review');
  await call('dev', `PATCH ${SHOP}/issues/comments/${id}`, { body: line });
  assertBlocked(await reviewArrives(number), 'tests/disabled');
  assertPassed(await reviewed(number, `It is obsolete.\n${line}`));
  await merge(number, 'squash');
});

test('a review does not run a failed suite again, but "Re-run" does, and its pass then stands', async () => {
  startBranch(dev, 'flaky');
  dev.commit({ 'src/tax.js': 'exports.rate = 14;\n' }, 'Raise the rate again');
  assertPassed(dev.push());
  const number = await open('dev', 'flaky');
  writeFileSync(outage, '');
  assertBlocked(await raise(number, 'pull_request', 'opened'), 'test failed with exit 1');
  rmSync(outage);
  assertBlocked(await reviewed(number), 'test failed with exit 1', 're-run this job');
  assertPassed(await raise(number, 'pull_request_review', 'submitted', 2));
  assertPassed(await reviewArrives(number));
});

test("a bot's force-push of a newer version needs a new review", async () => {
  const bot = cloneAs('bot');
  startBranch(bot, 'bump');
  bot.commit({ 'requirements.txt': 'six==1.17.0\n' }, 'Bump six');
  assertPassed(bot.push());
  const number = await open('bot', 'bump');
  await approve('lead', number);
  assertPassed(await raise(number, 'pull_request', 'opened'));
  bot.commit({ 'requirements.txt': 'six==1.17.1\n' }, 'Bump six', '--amend');
  assertBlocked(await pushed(bot, number), "edited since lead's review: requirements.txt");
  assertPassed(await reviewed(number));
  await merge(number, 'fast-forward-only');
});

test("an outsider's fork lands on a listed review, and on no other", async () => {
  await call('outsider', `POST ${SHOP}/forks`, {});
  const fork = cloneAs('outsider', 'outsider/shop');
  fork.git('config', 'user.email', 'dev@example.test');
  fork.commit({ 'src/board.js': 'exports.width = 4;\n' }, 'Four digits');
  assertPassed(fork.push());
  const number = await open('outsider', 'outsider:main');

  assert.is((await tryCall('outsider', `POST ${SHOP}/pulls/${number}/reviews`, { event: 'APPROVED' })).status, 422);
  for (const login of ['bot', 'dev']) await approve(login, number);
  const { id } = await approve('lead', number);
  await call('lead', `POST ${SHOP}/pulls/${number}/reviews/${id}/dismissals`, { message: 'Too soon' });
  const job = assertBlocked(await raise(number, 'pull_request', 'opened'));
  assertMentions(
    job,
    /bot's review .* does not list them/,
    /dev's review .* they wrote/,
    "lead's review was dismissed",
  );

  const { head } = await pullOf(number);
  follow('completed', { event: 'pull_request', conclusion: 'success', head_sha: head.sha });
  await assertCannotMerge(number);
  assertPassed(await reviewed(number));
  await merge(number, 'squash');
});

test('the audit of main is clean, and no check has seen a token', () => {
  startBranch(dev, 'audit');
  assertBlocked(dev.gates('audit', `${installed}..origin/main`, '--strict'), 'refs/notes/gates');
  dev.git('fetch', 'origin', '+refs/notes/gates:refs/notes/gates');
  assertPassed(dev.gates('audit', `${installed}..origin/main`, '--strict'), 'lead');
  const seen = readFileSync(seenByChecks, 'utf8');
  assert.match(seen, 'GITHUB_API_URL');
  for (const token of [readToken, writeToken]) assert.not.match(seen, token);
});

test("a change of target voids a review, and a maintainer's approve reaches a fork", async () => {
  await call('lead', `POST ${SHOP}/branches`, { new_branch_name: 'next', old_branch_name: 'main' });
  const fork = cloneAs('outsider', 'outsider/shop');
  fork.git('fetch', `${GITEA_URL}/lead/shop.git`, 'main');
  fork.git('switch', '--create', 'five', 'FETCH_HEAD');
  fork.commit({ 'src/board.js': 'exports.width = 5;\n' }, 'Five digits');
  assertPassed(fork.push());
  const { number } = await call('outsider', `POST ${SHOP}/pulls`, {
    head: 'outsider:five',
    base: 'next',
    title: 'Five',
  });
  await approve('lead', number);
  await call('outsider', `PATCH ${SHOP}/pulls/${number}`, { base: 'main', allow_maintainer_edit: true });

  const lead = cloneAs('lead');
  const env = { GITHUB_API_URL: `${GITEA_URL}/api/v1`, GITHUB_REPOSITORY: 'lead/shop', GITHUB_TOKEN: readToken };
  lead.git('fetch', 'origin', `refs/pull/${number}/head`);
  const verdict = lead.gatesWith({ env }, 'verify', 'FETCH_HEAD', '--skip-checks', '--pull-request', String(number));
  assertBlocked(verdict, 'before the target was changed');
  assertPassed(lead.gates('approve', '--pull-request', String(number), '--yes'), 'Pushed the record');
  fork.git('pull', '--ff-only', 'origin', 'five');
  assert.match(fork.git('ls-files', '.gates/approvals'), '.json');

  const { head } = await pullOf(number);
  follow('requested', { event: 'pull_request', head_sha: head.sha });
  assert.is(await statusOf(head.sha, 'gates/verdict'), 'pending');
});

test.run();
