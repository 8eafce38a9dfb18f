import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { parseNote } from '../../src/records/note.ts';
import { assertBlocked, assertPassed, assertUndecided } from '../support/assert.ts';
import { gatedRepo, TestRepo } from '../support/repo.ts';
import { tempFolder } from '../support/sandbox.ts';
import { githubRoutes, gitlabRoutes, minute, note, PULL, review, startApi, TOKEN } from './api.ts';

const api = await startApi();
test.after(api.stop);

const LINES = 'one\ntwo\nthree\nfour\nfive\nsix\n';

function unplanned(config: object = {}, files: object = { 'src/tax.ts': `first\n${LINES}` }) {
  const repo = gatedRepo({
    config: { approval: { reviewers: ['Lead', 'owner'] }, ...config },
    files: { 'src/tax.ts': LINES },
  });
  return { repo, head: commit(repo, files) };
}

function commit(repo: TestRepo, files: object) {
  repo.commit(files, 'Change', '--no-verify');
  return repo.git('rev-parse', 'HEAD');
}

function moveMain(repo: TestRepo, files: object) {
  repo.git('switch', 'main');
  repo.land(files);
  repo.git('switch', 'work');
}

function verify(repo: TestRepo, routes: object, env: object = api.github, ...flags: string[]) {
  api.serve(routes);
  return repo.gatesWith({ env }, 'verify', '--pull-request', '7', ...flags);
}

test("on GitHub, only a listed outsider's latest approval counts", () => {
  const { repo, head } = unplanned();
  const lead = (more?: object) => review('lead', head, more);
  const comments = [1, 2, 3].map(() => lead({ state: 'COMMENTED' }));
  const passes = (...args) => assertPassed(verify(repo, githubRoutes(head, ...args)), "accepted by lead's review");
  passes([...comments, lead(), ...comments, review('stranger', head, { state: 'CHANGES_REQUESTED' })]);
  passes([lead({ state: 'CHANGES_REQUESTED' }), lead()], {
    events: [
      { event: 'base_ref_changed', created_at: minute(1) },
      { event: 'labeled', created_at: minute(9) },
    ],
  });

  for (const [why, reviews, more] of [
    ['ask one of Lead, owner for an approving review', []],
    ['does not list them', [review('stranger', head)]],
    ['is by a bot', [lead({ user: { login: 'lead', type: 'Bot' } })]],
    ['was dismissed', [lead(), lead({ state: 'DISMISSED' })]],
    ['owner is asking for changes', [lead(), ...comments, review('owner', head, { state: 'CHANGES_REQUESTED' })]],
    ['they opened', [lead()], { pull: { user: { login: 'LEAD' } } }],
    ['they wrote', [lead()], { commits: [{ sha: head, author: { login: 'lead' } }] }],
    [
      'before the target was changed',
      [lead()],
      { events: [1, 2, 9, 3].map((at) => ({ event: 'base_ref_changed', created_at: minute(at) })) },
    ],
    ['no approved plan', [lead()], { pull: { merged_at: minute(4) } }],
    ['cannot be fetched', [review('lead', 'a'.repeat(40))]],
  ]) {
    assertBlocked(verify(repo, githubRoutes(head, reviews, more)), why);
  }
});

test('a review survives a rebase and an update of the branch, and only a file that is edited later waits again', () => {
  const { repo, head: reviewed } = unplanned({}, { 'src/tax.ts': `first\n${LINES}`, 'src/fmt.ts': 'wide\n' });
  const judge = (more?: object) =>
    verify(repo, githubRoutes(repo.git('rev-parse', 'HEAD'), [review('lead', reviewed)], more));
  moveMain(repo, { 'src/tax.ts': `${LINES}last\n` });
  repo.git('rebase', 'main');
  assertPassed(judge());
  moveMain(repo, { 'README.md': 'news\n' });
  repo.git('merge', '--no-verify', '--no-edit', 'main');
  assertPassed(judge({ commits: [{ sha: repo.git('rev-parse', 'HEAD'), author: { login: 'lead' } }] }));

  commit(repo, { 'src/fmt.ts': 'wider\n' });
  assertBlocked(judge(), '1 change on', "edited since lead's review: src/fmt.ts");
});

test("a protected file needs the summary's line, which nobody else has edited, and then its checks apply", () => {
  const { repo } = unplanned({ checks: { test: { run: 'test -f old-script' } } });
  repo.configure({ checks: { test: { run: 'true' } } });
  const head = commit(repo, {});
  const summary = assertBlocked(
    verify(repo, githubRoutes(head, [review('lead', head)]), api.github, '--format', 'markdown'),
  );
  const [line] = /^\/gates accept .*/m.exec(summary.stdout);
  const inWords = [review('lead', head, { body: `Fine.\r\n${line}\r\n` })];
  assertBlocked(verify(repo, githubRoutes(head, inWords, { editor: 'dev' })), 'scope/protected');
  assertPassed(verify(repo, githubRoutes(head, inWords, { editor: 'lead' })));
  for (const body of [`Not this:\n~~~\n${line}\n~~~`, `<!--\n${line}\n-->`])
    assertBlocked(verify(repo, githubRoutes(head, [review('lead', head, { body })])), 'scope/protected');
});

test('the checks run before any review, without the token, and no review accepts their failure', () => {
  const { repo, head } = unplanned({ checks: { test: { run: 'env | grep -e token- -e SEEN; false' } } });
  const env = { ...api.github, CLONE_URL: `https://x:${TOKEN}@example.test`, SEEN: 'yes', GATES_DEBUG: '1' };
  for (const reviews of [[], [review('lead', head, { body: '/gates accept evidence/failed' })]]) {
    assertBlocked(verify(repo, githubRoutes(head, reviews), env), 'evidence/failed');
  }
  const logs = repo.run('grep', ['-r', '-h', '-e', TOKEN, '-e', 'SEEN=', '.git/gates']).stdout;
  assert.match(logs, 'SEEN=yes');
  assert.not.match(logs, TOKEN);
});

test("in a job, the checks do not find the token where GitLab's runner leaves it in the clone", () => {
  const run = `! git config --list | grep -q token- && ! grep -rq token-0f "$(git rev-parse --git-common-dir)/modules"`;
  const { repo, head } = unplanned({ checks: { test: { run } } });
  const url = `http://gitlab-ci-token:${TOKEN}@127.0.0.1/team/shop.git`;
  const job = new TestRepo(tempFolder('job'));
  job.write({ included: `[url "${url}"]\n\tinsteadOf = elsewhere:\n` });
  repo.git('config', 'include.path', job.path('included'));
  repo.git('remote', 'set-url', 'origin', url);
  repo.write({ '.git/modules/lib/config': `[remote "origin"]\n\turl = ${url}\n` });
  const routes = gitlabRoutes(head, [note('lead', `/gates approve ${head}`)]);
  assertPassed(verify(repo, routes, api.gitlab, '--job', job.root, '--skip-checks'));
  assertPassed(verify(repo, routes, api.gitlab, '--job', job.root));
  assert.is(repo.git('remote', 'get-url', 'origin'), 'http://127.0.0.1/team/shop.git');
});

test("beyond the 250 commits that GitHub lists, a reviewer's own commit is still found", () => {
  const { repo, head } = unplanned();
  const listed = Array.from({ length: 250 }, (_, index) => ({ sha: String(index).padStart(40, '0'), author: null }));
  const judge = (login: string, total_commits = 251) => {
    const commits = [...listed, { sha: head, author: { login } }];
    const routes = githubRoutes(head, [review('lead', head)]);
    const pages = { [`${PULL}/commits`]: { afterwards: listed } };
    const comparison = { total_commits, commits: total_commits > commits.length ? [] : commits };
    return verify(repo, { ...routes, ...pages, [`/repos/team/shop/compare/${head}...${head}`]: comparison });
  };
  assertPassed(judge('dev'));
  assertBlocked(judge('lead'), 'they wrote');
  assertUndecided(judge('dev', 300), 'did not list every commit');
});

test('the command that a job names for undoing a change gives one, also with reviewers', () => {
  const { repo, head } = unplanned();
  const { output } = assertBlocked(verify(repo, githubRoutes(head, [])));
  const [, command] = /gives the command: git gates (.*)/.exec(output);
  assert.match(repo.gates(...command.split(' ')).output, /git restore .*src\/tax\.ts/);
});

test('a failure on a fork gives the command that checks its head out', () => {
  const { repo, head } = unplanned({ checks: { test: { run: 'false' } } });
  repo.git('push', '--no-verify', 'origin', 'HEAD:refs/pull/7/head');
  const pull = { head: { ref: 'work', sha: head, repo: { full_name: 'outsider/shop' } } };
  const { output } = assertBlocked(verify(repo, githubRoutes(head, [], { pull })));
  const clone = repo.clone();
  assertPassed(clone.run('sh', ['-c', /In a fresh clone: (.*)/.exec(output)[1]]));
  assert.is(clone.git('rev-parse', 'HEAD'), head);
});

test('a branch cannot name its own reviewers', () => {
  const repo = gatedRepo();
  repo.configure({ approval: { reviewers: ['lead'] } });
  const head = commit(repo, {});
  const reviews = [review('lead', head, { body: '/gates accept .gates/config.json' })];
  assertBlocked(verify(repo, githubRoutes(head, reviews)), 'git gates approve --pull-request 7');
});

test('the summary shows the plan in the description, as text, and what it leaves out', () => {
  const { repo, head } = unplanned({}, { 'src/tax.ts': 'rounded\n', 'src/board.ts': 'wide\n' });
  const body = '# Widen <b>it</b>\r\n\r\n## Files to change\r\n\r\n- modify: src/board.ts — three digits\r\n';
  const { stdout } = assertBlocked(
    verify(repo, githubRoutes(head, [], { pull: { body } }), api.github, '--format', 'markdown'),
  );
  assert.match(stdout, /src\/tax\.ts.*not in this plan.*\n.*src\/board\.ts.*three digits/);
  assert.not.match(stdout, /[^\\]<b>/);
});

test('what the forge cannot answer is undecided, with the cause and without the token', () => {
  const { repo, head } = unplanned();
  const routes = githubRoutes(head, [review('lead', head)]);
  const refusing = (status: number, headers: object, more?: object) => ({
    ...routes,
    [PULL]: { refusal: { status, headers, body: { message: 'No' } }, ...more },
  });
  for (const [cause, served, env] of [
    ['GITHUB_TOKEN is not set', routes, { GITHUB_TOKEN: '' }],
    ['answered 401', routes, { GITHUB_TOKEN: `${TOKEN}-old` }],
    ['could not be reached', routes, { GITHUB_TOKEN: `${TOKEN}\nx` }],
    ['is not a URL', routes, { GITHUB_API_URL: 'github' }],
    ['no pull request 7', {}],
    ['rate limit', refusing(403, { 'x-ratelimit-remaining': '0' })],
    ['answered 301', refusing(301, { location: '/elsewhere' })],
    ['cannot be read', { ...routes, [`${PULL}/reviews`]: [{ state: 7 }] }],
    ['answered 404', { ...routes, [`${PULL}/reviews`]: undefined }],
    ['it has moved', githubRoutes('b'.repeat(40), [])],
  ]) {
    assert.not.match(assertUndecided(verify(repo, served, { ...api.github, ...env }), cause).output, TOKEN);
  }
  assertUndecided(verify(repo, routes, api.github, '--base', 'work'), 'The target of pull request 7 is main');
  repo.git('update-ref', 'refs/remotes/origin/old/main', head);
  assertUndecided(verify(repo, routes, api.github, '--base', 'origin/old/main'), 'is main, not origin/old/main');
  assertUndecided(repo.gates('verify', '--pull-request', '7/../8'), 'takes its number');
});

test('a short rate limit is waited out, and a server that is down is undecided', async () => {
  const { repo, head } = unplanned();
  const own = await startApi();
  const routes = githubRoutes(head, [review('lead', head)]);
  own.serve({
    ...routes,
    [PULL]: { refusal: { status: 429, headers: { 'retry-after': '0' } }, afterwards: routes[PULL] },
  });
  const judge = () => repo.gatesWith({ env: own.github }, 'verify', '--pull-request', '7');
  const result = judge();
  await own.stop();
  assertPassed(result);
  assertUndecided(judge(), 'could not be reached (ECONNREFUSED)');
});

test('the status is green only if the job passed and the reviews still hold', () => {
  const { repo, head } = unplanned();
  const post = (routes: object, conclusion: string) => {
    api.serve(routes);
    repo.gatesWith({ env: api.github }, 'verify', head, '--post-status', conclusion);
    return api.lastPost().state;
  };
  const approved = githubRoutes(head, [review('lead', head)]);
  assert.is(post(approved, 'success'), 'success');
  for (const conclusion of ['failure', 'skipped', 'cancelled']) assert.is(post(approved, conclusion), 'failure');
  assert.is(post(githubRoutes(head, []), 'success'), 'failure');
  assert.is(post({ ...approved, '/repos/team/shop/pulls': [] }, 'success'), 'failure');
  assert.is(post({ ...approved, [PULL]: undefined }, 'success'), 'error');

  // A second pull request with this head shares the run only while its target would run the same checks.
  const twin = { ...approved[PULL], number: 8, base: { ...approved[PULL].base, ref: 'next' } };
  const ofTwin = Object.entries(approved).map(([path, answer]) => [path.replace(/\/7(?=\/|$)/, '/8'), answer]);
  const both = {
    ...Object.fromEntries(ofTwin),
    ...approved,
    '/repos/team/shop/pulls/8': twin,
    '/repos/team/shop/pulls': [approved[PULL], twin],
  };
  repo.git('push', '--no-verify', 'origin', 'main:next');
  assert.is(post(both, 'success'), 'success');
  const config = JSON.parse(repo.read('.gates/config.json'));
  moveMain(repo, { '.gates/config.json': JSON.stringify({ ...config, checks: { test: { run: 'false' } } }) });
  assert.is(post(both, 'success'), 'failure');
  assert.match(api.lastPost().description, '#7, #8 share this head');
});

test('on GitLab, a review is an unedited note that names the whole commit', () => {
  const { repo, head } = unplanned();
  const approval = (more?: object) => note('lead', `Fine.\r\n/gates approve ${head}`, more);
  const event = (body: string) => note('lead', body, { system: true, created_at: minute(9) });
  const judge = (notes: object[]) => verify(repo, gitlabRoutes(head, notes), api.gitlab);
  assertPassed(
    judge([note('dev', 'a'), note('dev', 'requested changes'), approval(), event('approved this merge request')]),
  );
  for (const [why, notes] of [
    [`/gates approve ${head}`, [event('approved this merge request')]],
    ['whole id', [note('lead', `/gates approve ${head.slice(0, 7)}`)]],
    ['no approved plan', [note('lead', `> /gates approve ${head}`)]],
    ['no approved plan', [note('lead', `When it is fixed, post:\n\n~~~\n/gates approve ${head}\n~~~`)]],
    ['no approved plan', [note('lead', `>>>\n/gates approve ${head}\n>>>\nNot yet.`)]],
    ['was edited', [approval({ updated_at: minute(6) })]],
    ['was dismissed', [approval(), event('unapproved this merge request')]],
    ['asking for changes', [approval(), event('requested changes')]],
    [
      'lead is asking for changes',
      [event('requested changes'), event('unapproved this merge request'), note('owner', `/gates approve ${head}`)],
    ],
    ['target was changed', [approval(), event('changed target branch from `next` to `main`')]],
    ['they wrote', [approval({ author: { username: 'lead', name: 'Test Author' } })]],
  ]) {
    assertBlocked(judge(notes), why);
  }
});

const BUTTONS = {
  squash: [
    ['merge', '--squash', 'work'],
    ['commit', '--no-verify', '-m', 'Squash'],
  ],
  merge: [['merge', '--no-ff', '--no-verify', '--no-edit', 'work']],
  rebase: [['cherry-pick', 'work~2..work']],
  'fast-forward': [['merge', '--ff-only', 'work']],
};

for (const [button, steps] of Object.entries(BUTTONS)) {
  test(`after a ${button}, attest notes the results and the review of all that landed`, () => {
    const { repo } = unplanned();
    const head = commit(repo, { 'src/tax.ts': `second\n${LINES}` });
    const base = repo.git('rev-parse', 'main');
    if (button !== 'fast-forward') moveMain(repo, { 'README.md': 'news\n' });
    const before = repo.git('rev-parse', 'main');
    repo.git('switch', 'main');
    for (const step of steps) repo.git('-c', 'core.hooksPath=/dev/null', ...step);
    const landed = repo.git('rev-parse', 'HEAD');

    const pull = { merged_at: minute(6), base: { ref: 'main', sha: base } };
    const reviews = [review('lead', head), review('owner', head, { submitted_at: minute(7) })];
    const found = [{ number: 7, merged_at: minute(6), merge_commit_sha: landed }];
    api.serve({ ...githubRoutes(head, reviews, { pull }), [`/repos/team/shop/commits/${landed}/pulls`]: found });
    assertPassed(repo.gatesWith({ env: api.github }, 'attest', '--push'));
    const { evidence, ...rest } = parseNote(repo.origin.git('notes', '--ref=gates', 'show', landed));
    const counted = { by: 'lead', commit: head, at: minute(5), covers: 'all', accepts: [] };
    assert.equal(rest, { before, pullRequest: { number: 7, head }, reviews: [counted] });
    assert.match(evidence.join(), `test exit=0 tree=${repo.git('rev-parse', 'HEAD^{tree}').slice(0, 16)}`);
  });
}

test('a push that lands two pull requests notes both, unless they were merged into another branch', () => {
  const repo = gatedRepo({ branch: 'main' });
  const since = repo.git('rev-parse', 'HEAD');
  const routes = {};
  for (const number of [7, 8]) {
    const sha = repo.git('rev-parse', 'HEAD');
    const head = commit(repo, { 'README.md': `${number}\n` });
    const pull = { number, merged_at: minute(6), base: { ref: 'main', sha } };
    routes[`/repos/team/shop/pulls/${number}`] = githubRoutes(head, [], { pull })[PULL];
    routes[`/repos/team/shop/commits/${head}/pulls`] = [{ ...pull, merge_commit_sha: head }];
  }
  api.serve(routes);
  const noted = (branch: string) => {
    const env = { ...api.github, GITHUB_REF_NAME: branch };
    return assertPassed(repo.gatesWith({ env }, 'attest', '--since', since)).stdout.match(/(?<=Request: )\d/g);
  };
  assert.equal(noted('main'), ['8', '7']);
  assert.equal(noted('release'), ['8']);
});

test("a merge queue's commit needs only its checks and its ADRs to pass", () => {
  const { repo } = unplanned({ requireTrailer: true, checks: { test: { run: 'test ! -f broken' } } });
  assertPassed(repo.gates('verify', '--queued'));
  commit(repo, { broken: '' });
  assertBlocked(repo.gates('verify', '--queued'), 'test failed');
  const adr = (title: string) => `# 1. ${title}\n\nDate: 2026-05-04\n\n## Status\n\nAccepted\n`;
  commit(repo, { broken: null, 'docs/adr/0001-round.md': adr('Round'), 'docs/adr/0001-widen.md': adr('Widen') });
  assertBlocked(repo.gates('verify', '--queued'), 'adr/duplicate-id');
});

test("attest goes by the config from before the merge, notes a failure, and keeps origin's other notes", () => {
  const repo = gatedRepo({ config: { checks: { test: { run: 'test ! -f broken' } } }, branch: 'main' });
  repo.land({ 'README.md': 'news\n' });
  assertPassed(repo.clone().gates('attest', '--push'));
  repo.configure({ checks: { test: { run: 'true' } } });
  repo.land({ broken: '' });
  assertBlocked(repo.gates('attest', '--push'), 'test exit=1');
  assert.is(repo.origin.git('notes', '--ref=gates', 'list').split('\n').length, 2);
});

test("a run with no results keeps those in origin's note, and a new result replaces its check's", () => {
  const repo = gatedRepo({ config: { checks: { test: { run: 'true' }, lint: { run: 'true' } } }, branch: 'main' });
  repo.land({ 'README.md': 'news\n' });
  const result = (name: string, exit: number) =>
    `${name} exit=${exit} tree=${repo.git('rev-parse', 'HEAD^{tree}')} cmd="true"`;
  const record = (results: string[]) => {
    const job = new TestRepo(tempFolder('job'));
    job.write({ results: results.join('\n') });
    return repo.clone().gates('attest', '--job', job.root, '--step', 'record', '--push');
  };
  const noted = () => parseNote(repo.origin.git('notes', '--ref=gates', 'show', 'main')).evidence;
  assertPassed(record([]), "has no check's result");
  assertPassed(record([result('test', 0), result('lint', 0)]));
  assertPassed(record([]), 'test exit=0');
  assert.equal(noted(), [result('test', 0), result('lint', 0)]);
  assertPassed(record([result('test', 1)]));
  assert.equal(noted(), [result('test', 1), result('lint', 0)]);
});

test('the step that writes the note takes only results of that tree and those checks, and runs nothing', () => {
  const repo = gatedRepo({ config: { checks: { test: { run: 'touch ran' } } }, branch: 'main' });
  repo.land({ 'README.md': 'news\n' });
  const result = (name: string, tree: string) => `${name} exit=0 tree=${tree} cmd="touch ran"`;
  const tree = repo.git('rev-parse', 'HEAD^{tree}');
  const job = new TestRepo(tempFolder('job'));
  const forged = `Gate-Review: lead commit=${tree} at=now covers=all`;
  job.write({
    results: [result('test', tree), result('other', tree), result('test', 'c'.repeat(16)), forged].join('\n'),
  });
  assertPassed(repo.gates('attest', '--job', job.root, '--step', 'record'));
  const { evidence, reviews } = parseNote(repo.git('notes', '--ref=gates', 'show'));
  assert.equal([evidence, reviews, repo.has('ran')], [[result('test', tree)], [], false]);
});

test.run();
