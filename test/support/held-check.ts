import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { liveRuns } from '../../src/checks/runs/queue.ts';
import { openRepo } from '../../src/git/repo.ts';
import { isRunning } from '../../src/lib/process.ts';
import { SUITE, start, until } from './evidence.ts';
import { gatedRepo, type TestRepo } from './repo.ts';
import { type Files, tempFolder } from './sandbox.ts';

/** A slow check with no clock: each run notes its process, and then waits until it is released. */
export function heldCheck(suite = SUITE) {
  const folder = tempFolder('held');
  const gate = join(folder, 'open');
  const log = join(folder, 'runs');
  const pids = () => (existsSync(log) ? readFileSync(log, 'utf8').split('\n').filter(Boolean).map(Number) : []);
  return {
    run: `echo $$ >> '${log}'; until [ -e '${gate}' ]; do sleep 0.05; done; ${suite}`,
    pids,
    runs: () => pids().length,
    started: (times = 1) => until(() => pids().length >= times, `the check had started ${times} times`),
    release: () => writeFileSync(gate, ''),
    hold: () => rmSync(gate),
  };
}

/** A repository whose check `test` is held, and in which src/ needs no plan. */
export function repoWithHeldCheck(config: object = {}, settings: object = {}) {
  const check = heldCheck();
  const checks = { test: { run: check.run, ...settings } };
  return { check, repo: gatedRepo({ config: { checks, scope: { exempt: ['src/'] }, ...config } }) };
}

export function runsOf(repo: TestRepo) {
  return liveRuns(openRepo(repo.root));
}

export function queued(repo: TestRepo, runs: number) {
  const opened = openRepo(repo.root);
  return until(() => liveRuns(opened).length === runs, `${runs} runs were in the queue`);
}

/** Waits until the last runner has cleaned up after itself. */
export async function idle(repo: TestRepo) {
  await queued(repo, 0);
  const scratch = join(openRepo(repo.root).commonDir, 'gates/scratch');
  const isLive = (name: string) => isRunning(Number.parseInt(name, 10));
  await until(() => !existsSync(scratch) || !readdirSync(scratch).some(isLive), 'every runner had ended');
}

export function startCommit(repo: TestRepo, files: Files) {
  repo.write(files);
  repo.git('add', '-A');
  return start(repo, 'git', 'commit', '-m', 'Change files');
}

export const trailersOf = (repo: TestRepo, revision = 'HEAD') =>
  repo.git('log', '-1', '--format=%(trailers:unfold)', revision);
