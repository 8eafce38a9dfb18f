import { mkdirSync, readdirSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { library } from '../../src/lib/library.ts';
import { isRunning, processTag } from '../../src/lib/process.ts';
import { assertBlocked, assertPassed } from '../support/assert.ts';
import { assertEvidence, start, until } from '../support/evidence.ts';
import { idle, queued, repoWithHeldCheck, runsOf, startCommit } from '../support/held-check.ts';
import { testWith } from '../support/platform.ts';
import { gatesBin, TestRepo } from '../support/repo.ts';
import { tempFolder } from '../support/sandbox.ts';

const WIDER = { 'src/board.ts': 'wider\n' };
const posixTest = testWith('posix');

const gone = (pid: number) => until(() => !isRunning(pid), 'the check was gone');
const runnerOf = (repo: TestRepo) => Number.parseInt(runsOf(repo)[0].id.split('-')[2], 10);

function worktreeOf(repo: TestRepo, branch: string) {
  const worktree = new TestRepo(tempFolder('worktree'));
  repo.git('worktree', 'add', '-b', branch, worktree.root, 'main');
  return worktree;
}

const KILLS = {
  'SIGKILL to its process group': (commit) => commit.signal('SIGKILL'),
  'SIGTERM to its process group': (commit) => commit.signal('SIGTERM'),
  'a kill of all its descendants': (commit) => new Promise((done) => library('tree-kill')(commit.pid, 'SIGKILL', done)),
};

for (const [how, kill] of Object.entries(KILLS)) {
  posixTest(`a run outlives ${how}, and the next commit joins it`, async () => {
    const { repo, check } = repoWithHeldCheck();
    const first = startCommit(repo, WIDER);
    await check.started();
    await kill(first);
    await first.ended;
    const second = startCommit(repo, {});
    await queued(repo, 2);
    check.release();
    assertPassed(await second.ended);
    assertEvidence(repo, 0, 'ran');
    assert.is(check.runs(), 1);
    await idle(repo);
  });
}

posixTest("a killed `check` keeps the working tree's objects, and the commit gets its failure", async () => {
  const { repo, check } = repoWithHeldCheck();
  repo.write({ 'src/new.ts': 'broken\n' });
  const killed = start(repo, process.execPath, gatesBin, 'check');
  await check.started();
  killed.signal('SIGKILL');
  await killed.ended;
  const commit = startCommit(repo, {});
  await queued(repo, 2);
  check.release();
  assertPassed(await commit.ended, 'src/new.ts:1:broken');
  assertEvidence(repo, 3);
  assert.is(check.runs(), 1);
});

test('callers that start at once in two worktrees share one run', async () => {
  const { repo, check } = repoWithHeldCheck({}, { reuse: false });
  const other = worktreeOf(repo, 'other');
  const callers = [repo, other, repo].map((place) => start(place, process.execPath, gatesBin, 'check'));
  await queued(repo, 3);
  check.release();
  for (const caller of callers) assertPassed(await caller.ended, 'test passed');
  assert.is(check.runs(), 1);
});

test('no more runs are under way than there are cores, and --cancel ends them all', async () => {
  const cores = availableParallelism();
  const { repo, check } = repoWithHeldCheck({ wait: 0 });
  // Other processes' runs stand in for most of them, as a machine may have many cores.
  const others = Array.from({ length: cores - 1 }, (_, index) => plantRun(repo, `${index + 1}-1-${processTag()}`));
  repo.commit(WIDER);
  worktreeOf(repo, 'other').commit({ 'src/board.ts': 'other\n' });
  await check.started();
  assert.equal(
    runsOf(repo).map((run) => run.is('running')),
    [...others.map(() => false), true, false],
  );
  for (const folder of others) rmSync(folder, { recursive: true });
  if (cores > 1) await check.started(2);

  assertPassed(repo.gates('check', '--cancel'), 'Ended 2 runs of test');
  assert.equal(check.pids().filter(isRunning), []);
  assertPassed(repo.gates('check', '--cancel'), 'No run is under way');
  assertBlocked(repo.gates('status'), 'test has not run on this content');
  await idle(repo);
});

posixTest('Ctrl-C at a push ends the background run that it was waiting for', async () => {
  const { repo, check } = repoWithHeldCheck({ wait: 0 });
  repo.commit(WIDER);
  await check.started();
  const push = start(repo, 'git', 'push', 'origin', 'HEAD');
  await queued(repo, 2);
  push.signal('SIGINT');
  await push.ended;
  await gone(check.pids()[0]);
  await idle(repo);
  assert.equal([check.runs(), repo.origin.git('branch', '--list', 'work')], [1, '']);
});

test('a run in the working tree that an edit spoils starts again in the copy', async () => {
  const { repo, check } = repoWithHeldCheck();
  const commit = startCommit(repo, { 'src/board.ts': 'broken\n' });
  await check.started();
  repo.write({ 'src/board.ts': 'mended, but not staged\n' });
  check.release();
  await commit.ended;
  assertEvidence(repo, 3, 'copy');
});

posixTest('a run of other content keeps out of a working tree that is in use', async () => {
  const { repo, check } = repoWithHeldCheck();
  const killed = startCommit(repo, WIDER);
  await check.started();
  killed.signal('SIGKILL');
  await killed.ended;
  const commit = startCommit(repo, { 'src/board.ts': 'wider still\n' });
  await queued(repo, 2);
  if (availableParallelism() > 1) await check.started(2);
  check.release();
  await commit.ended;
  if (availableParallelism() > 1) assertEvidence(repo, 0, 'copy');
  await idle(repo);
});

posixTest('a run whose process dies gives no result, and whoever had joined it runs the check', async () => {
  const { repo, check } = repoWithHeldCheck();
  repo.commit({ 'src/board.ts': 'broken\n' }, 'Break', '--no-verify');
  const owner = start(repo, process.execPath, gatesBin, 'check');
  await check.started();
  const push = start(repo, 'git', 'push', 'origin', 'HEAD');
  await queued(repo, 2);
  process.kill(runnerOf(repo), 'SIGKILL');
  const { status, output } = await owner.ended;
  assert.equal([status, output.includes('ended before it had a result')], [2, true]);
  await gone(check.pids()[0]);
  await check.started(2);
  check.release();
  assertBlocked(await push.ended, 'test failed with exit 3');
});

test('the run of a deleted worktree ends', async () => {
  const { repo, check } = repoWithHeldCheck({ wait: 0 });
  const other = worktreeOf(repo, 'other');
  other.commit(WIDER);
  await check.started();
  repo.git('worktree', 'remove', '--force', other.root);
  await gone(check.pids()[0]);
  await idle(repo);
});

function plantRun(repo: TestRepo, id: string, keys: string[] = []) {
  const folder = repo.path(`.git/gates/runs-1/${id}`);
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'run.json'), JSON.stringify({ names: ['test'], keys, root: '', tree: '', inCopy: true }));
  return folder;
}

test('runs from before a reboot, from a container that has gone, or half written are not waited for', async () => {
  const { repo, check } = repoWithHeldCheck({ wait: 0 });
  repo.commit(WIDER);
  const { keys } = runsOf(repo)[0].about;
  repo.gates('check', '--cancel');
  // The first has the id of a process that is alive now.
  utimesSync(plantRun(repo, `1-1-${processTag()}`, keys), 1e9, 1e9);
  const aMinuteAgo = new Date(Date.now() - 60_000);
  utimesSync(plantRun(repo, '2-1-7.0000ffff', keys), aMinuteAgo, aMinuteAgo);
  writeFileSync(join(plantRun(repo, `3-1-99999999.${processTag().split('.')[1]}`, keys), 'run.json'), '{"na');
  check.release();
  assertPassed(repo.push());
  assert.equal(readdirSync(repo.path('.git/gates/runs-1')), []);
  await idle(repo);
});

test.run();
