import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { saveDuration } from '../../src/checks/runs/outcomes.ts';
import { openRepo } from '../../src/git/repo.ts';
import { isRunning } from '../../src/lib/process.ts';
import { assertBlocked, assertPassed } from '../support/assert.ts';
import { assertEvidence, start, treeOf, until } from '../support/evidence.ts';
import { heldCheck, idle, queued, repoWithHeldCheck, runsOf, startCommit, trailersOf } from '../support/held-check.ts';
import { testWith } from '../support/platform.ts';
import { gatedRepo } from '../support/repo.ts';

const WIDER = { 'src/board.ts': 'wider\n' };
const BROKEN = { 'src/board.ts': 'broken\n' };
const MORE = { 'src/tax.ts': 'more\n' };

const shortTree = (repo, revision?: string) => treeOf(repo, revision).slice(0, 16);

test('with wait 0 a commit is made at once, and its push waits for the run', async () => {
  const { repo, check } = repoWithHeldCheck({ wait: 0 });
  assertPassed(repo.tryCommit(WIDER), 'test goes on in the background');
  assert.is(trailersOf(repo), `Gate-Pending: test tree=${shortTree(repo)}`);
  await check.started();
  repo.write(BROKEN);
  const push = start(repo, 'git', 'push', 'origin', 'HEAD');
  await queued(repo, 2);
  assert.is(repo.origin.git('branch', '--list', 'work'), '');
  check.release();
  assertPassed(await push.ended);
  assert.is(check.runs(), 1);
  await idle(repo);
});

test('a commit says why it does not wait for a check that was slow', async () => {
  const { repo, check } = repoWithHeldCheck({ wait: 30 });
  saveDuration(openRepo(repo.root), check, 90_000);
  const commit = repo.tryCommit(WIDER);
  check.release();
  assertPassed(commit, 'in the background (last time, test took longer than a commit waits)');
  await idle(repo);
});

test('a background run keeps no pipe of the caller open', async () => {
  const { repo, check } = repoWithHeldCheck({ wait: 0 });
  repo.write(WIDER);
  repo.git('add', '--all');
  const commit = start(repo, 'sh', '-c', 'git commit -m Widen 5>&1 9>&1 | cat; touch .git/returned');
  try {
    await until(() => repo.has('.git/returned'), 'the pipe is closed');
  } finally {
    check.release();
  }
  assertPassed(await commit.ended, 'test goes on in the background');
  await idle(repo);
});

test('a commit and its push need no TMPDIR', () => {
  const repo = gatedRepo();
  repo.approve('- modify: src/board.ts');
  repo.write(WIDER);
  repo.git('add', '--all');
  const env = { TMPDIR: repo.path('../gone'), TEMP: repo.path('../gone') };
  assertPassed(repo.run('git', ['commit', '-m', 'Widen'], { env }), 'test passed');
  assertPassed(repo.run('git', ['push', 'origin', 'HEAD'], { env }), 'within the plan');
});

testWith('posix')('a commit is tested in a copy although TMPDIR is no folder', () => {
  const repo = gatedRepo();
  repo.write({ ...WIDER, 'src/draft.ts': '' });
  repo.git('add', '--update');
  assertPassed(repo.run('git', ['commit', '-m', 'Widen'], { env: { TMPDIR: repo.path('README.md') } }), 'in a copy');
});

test('a commit that goes back to passing content is not told to fix the failure', async () => {
  const { repo, check } = repoWithHeldCheck({ wait: 0 });
  check.release();
  for (const files of [WIDER, BROKEN]) {
    repo.commit(files);
    await idle(repo);
  }
  assert.not.match(assertPassed(repo.tryCommit(WIDER), 'test passed').output, 'failed');
});

test('a result that stamp has recorded for a pushed commit is not carried again', async () => {
  const { repo, check } = repoWithHeldCheck({ wait: 0 });
  check.release();
  repo.commit(WIDER);
  assertPassed(repo.push());
  assertPassed(repo.gates('stamp'), 'empty commit');
  repo.commit(MORE);
  assert.not.match(trailersOf(repo), 'Gate-Evidence-For');
  await idle(repo);
});

test('the next commit carries a late result once, and stamp puts one on the tip', async () => {
  const { repo, check } = repoWithHeldCheck({ wait: 0 });
  check.release();
  repo.commit(WIDER);
  await idle(repo);
  repo.commit(MORE);
  const carried = new RegExp(`^Gate-Evidence-For: test exit=0 tree=${shortTree(repo, 'HEAD~')} `, 'gm');
  assert.is(trailersOf(repo).match(carried)?.length, 1);
  await idle(repo);
  repo.git('commit', '--amend', '--no-edit');
  assert.is(trailersOf(repo).match(carried)?.length, 1);
  assertEvidence(repo, 0, 'reused');
  assert.not.match(trailersOf(repo), 'Gate-Pending');

  repo.commit({ 'src/fmt.ts': 'last\n' });
  assert.not.match(trailersOf(repo), 'Gate-Evidence-For');
  assertPassed(repo.gates('stamp'));
  assertEvidence(repo, 0);
  assert.not.match(trailersOf(repo), 'Gate-Pending');
  assert.is(check.runs(), 3);
  await idle(repo);
});

test('a commit leaves when its time is up, keeps the passes so far, and the next one does not wait', async () => {
  const check = heldCheck();
  const checks = { lint: { run: 'true', onFail: 'block' }, test: { run: check.run } };
  const repo = gatedRepo({ config: { checks, wait: 0.2 } });
  repo.commit(WIDER);
  assert.match(trailersOf(repo), /^Gate-Evidence: lint exit=0 .*\nGate-Pending: test /);
  assert.not.ok(runsOf(repo).at(-1).about.inCopy);
  await check.started();
  const [first] = check.pids();

  repo.commit(MORE);
  assert.ok(runsOf(repo).at(-1).about.inCopy);
  // No tip has the first commit's content now.
  await until(() => !isRunning(first), 'the first run was cancelled');
  check.release();
  await idle(repo);
});

test('a file that is added after the commit has left earns it no pass', async () => {
  const check = heldCheck('test -e src/forgotten.ts');
  const repo = gatedRepo({ config: { checks: { test: { run: check.run } }, wait: 0.1, scope: { exempt: ['src/'] } } });
  repo.commit(WIDER);
  await check.started();
  repo.write({ 'src/forgotten.ts': '' });
  check.release();
  await idle(repo);
  assertBlocked(repo.push(), 'test failed with exit 1');
  await idle(repo);
});

test('a run goes on after a switch of branch, and after a commit that its paths leave out', async () => {
  const { repo, check } = repoWithHeldCheck({ wait: 0 }, { paths: ['src/'] });
  repo.commit(WIDER);
  await check.started();
  repo.commit({ 'README.md': 'More\n' }, 'Describe', '--no-verify');
  repo.git('switch', '--create', 'other', 'main');
  // Once this later run has been cancelled, the first has had its chance to be.
  repo.commit(MORE);
  await queued(repo, 2);
  repo.commit({ 'src/tax.ts': 'other\n' }, 'Replace', '--amend', '--no-verify');
  await queued(repo, 1);
  assert.ok(isRunning(check.pids()[0]));
  check.release();
  await idle(repo);
});

for (const [what, config, settings] of [
  ['a check with "onFail": "block"', {}, { onFail: 'block' }],
  ['requireTrailer', { requireTrailer: true }, {}],
] as const) {
  test(`${what} makes a commit wait, whatever wait says`, async () => {
    const { repo, check } = repoWithHeldCheck({ wait: 0, ...config }, settings);
    const commit = startCommit(repo, WIDER);
    await check.started();
    check.release();
    assertPassed(await commit.ended);
    assertEvidence(repo, 0, 'ran');
  });
}

test('gates.wait wins over the config, and must be a number', async () => {
  const { repo, check } = repoWithHeldCheck({ wait: 0 });
  check.release();
  repo.git('config', 'gates.wait', 'soon');
  assertBlocked(repo.tryCommit(WIDER), 'gates.wait must be a number of seconds, not "soon"');
  repo.git('config', 'gates.wait', '600');
  repo.commit(WIDER);
  assertEvidence(repo, 0, 'ran');
});

test('a failure in the background is told at the next commit, once, and goes into its trailers', async () => {
  const { repo, check } = repoWithHeldCheck({ wait: 0 });
  check.release();
  repo.commit(BROKEN);
  await idle(repo);
  assertPassed(repo.tryCommit(WIDER), /test failed in the background.*src\/board.ts:1:broken/s);
  assert.match(trailersOf(repo), `Gate-Evidence-For: test exit=3 tree=${shortTree(repo, 'HEAD~')}`);
  await idle(repo);
  assert.not.match(repo.commit(MORE).output, 'failed');
  await idle(repo);
});

test('status tells of a run and of its failure, and the push then answers without running it again', async () => {
  const { repo, check } = repoWithHeldCheck({ wait: 0 });
  repo.commit(BROKEN);
  assertBlocked(repo.gates('status'), 'test is still running on this content');
  check.release();
  await idle(repo);
  assertBlocked(repo.gates('status'), /test failed in the background.*src\/board.ts:1:broken/s);
  check.hold();
  assertBlocked(repo.push(), 'src/board.ts:1:broken');
  // Whether the target fails too is found out in the background.
  check.release();
  await idle(repo);
  assert.is(check.runs(), 2);
  assertBlocked(repo.gates('check'));
  assert.is(check.runs(), 3);
});

test('the audit reads late results, and excuses a cancelled run only below a pass', async () => {
  const check = heldCheck();
  const checks = { lint: { run: 'true', onFail: 'block' }, test: { run: check.run } };
  const repo = gatedRepo({ config: { checks, wait: 0, scope: { exempt: ['src/'] } } });
  const trail = () =>
    repo
      .json('audit', 'main..')
      .commits.map(({ subject, state, exempt, gap }) => `${subject}: ${exempt ?? state}${gap ? ' gap' : ''}`);
  repo.commit({ 'src/fmt.ts': 'one\n' }, 'Cancelled');
  repo.gates('check', '--cancel');
  repo.commit({ 'src/fmt.ts': 'two\n' }, 'Unchecked', '--no-verify');
  check.release();
  repo.commit(BROKEN, 'Broken');
  await idle(repo);
  repo.commit(WIDER, 'Mended');
  await idle(repo);
  assert.equal(trail(), [
    'Mended: missing gap',
    'Broken: failed gap',
    'Unchecked: missing gap',
    'Cancelled: missing gap',
  ]);

  repo.commit(MORE, 'Last');
  await idle(repo);
  const below = ['Mended: passed', 'Broken: failed gap', 'Unchecked: missing gap', 'Cancelled: later-pass'];
  assert.equal(trail(), ['Last: missing gap', ...below]);
  repo.gates('stamp');
  assert.equal(trail(), ['Last: passed', ...below]);
});

test('a command that no commit holds reaches the trailers only as a digest, at once or late', async () => {
  const repo = gatedRepo({ config: { checks: { test: { run: 'true' } } } });
  const config = repo.read('.gates/config.json');
  repo.write({ '.gates/config.json': config.replace('"true"', '"KEY=secret true"') });
  for (const [wait, files] of [
    [60, WIDER],
    [0, MORE],
  ] as const) {
    repo.write(files);
    repo.git('-c', `gates.wait=${wait}`, 'commit', '-m', 'Work', 'src');
    await idle(repo);
  }
  repo.write({ '.gates/config.json': config });
  repo.commit(BROKEN);
  assert.match(trailersOf(repo), /Gate-Evidence: .* cmd="true"\nGate-Evidence-For: .* cmd=sha256:/);
  assert.not.match(repo.git('log'), 'secret');
});

test.run();
