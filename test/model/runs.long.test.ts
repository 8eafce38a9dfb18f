// Four worktrees commit, amend, push and get killed at the same time. The seed fixes each one's steps, not how they interleave.
// A longer run: npm run test:stress -- --steps 300 [--seed N]
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { tryOrUndefined } from '../../src/lib/error.ts';
import { isRunning } from '../../src/lib/process.ts';
import { assertPassed } from '../support/assert.ts';
import { start, until } from '../support/evidence.ts';
import { idle, runsOf } from '../support/held-check.ts';
import { gatedRepo, gatesBin, TestRepo } from '../support/repo.ts';
import { tempFolder, writeFiles } from '../support/sandbox.ts';

const { values } = parseArgs({
  options: { steps: { type: 'string', default: '12' }, seed: { type: 'string', default: '1' } },
});
const STEPS = Number(values.steps);
const WORKTREES = 4;

const steps = fc.record({
  action: fc.constantFrom('commit', 'commit', 'amend', 'push', 'push', 'check', 'kill a runner'),
  /** Few enough that worktrees often want the same content. Every third one fails. */
  content: fc.integer({ min: 0, max: 2 }),
  wait: fc.constantFrom(0, 0, 0.2, 60),
  kill: fc.constantFrom(undefined, undefined, undefined, 'SIGKILL', 'SIGTERM', 'SIGINT'),
  afterMs: fc.noBias(fc.integer({ min: 0, max: 700 })),
});

const notes = tempFolder('notes');
const linesOf = (name: string) =>
  existsSync(join(notes, name)) ? readFileSync(join(notes, name), 'utf8').split('\n').filter(Boolean) : [];

// An edit may reach a run in the working tree, so the tree that the run is for comes from its runner's place in the queue.
const suite = (queue: string) => `
tree=$(sed 's/.*"tree":"\\([0-9a-f]*\\)".*/\\1/' '${queue}'/*-$PPID.*/run.json) || exit 99
content=$(cat src/board.ts)
cd '${notes}'
echo $$ | tee -a started >> "started-$tree"
for pid in $(cat "started-$tree"); do
  [ $pid = $$ ] || ! ps -o stat= -p $pid | grep -qv Z || echo "$tree ran twice at once" >> faults
done
sleep 0.3
case $content in broken*) exit 3 ;; esac
touch "passed-$content"`;

const RECEIVER = `#!/bin/sh
content=$(git show "$3:src/board.ts")
echo "$content" >> '${notes}/pushed'
[ "$content" = board ] || [ -e "${notes}/passed-$content" ] || echo "$content was pushed with no pass" >> '${notes}/faults'
`;

async function work(worktree: TestRepo, seed: number) {
  const gitDir = worktree.git('rev-parse', '--absolute-git-dir');
  const branchLock = join(gitDir, '../../refs/heads', `${worktree.git('branch', '--show-current')}.lock`);
  for (const [index, step] of fc.sample(steps, { seed, numRuns: STEPS }).entries()) {
    const { action, content, wait, kill, afterMs } = step;
    if (action === 'kill a runner') {
      const runner = runsOf(worktree)
        .find((run) => run.is('running'))
        ?.id.split('-')[2];
      if (runner) tryOrUndefined(() => process.kill(Number.parseInt(runner, 10), 'SIGKILL'));
      continue;
    }
    if (action !== 'push') {
      const name = `${content === 0 ? 'broken' : 'sound'}-${content}-${Math.floor(index / 4)}`;
      worktree.write({ 'src/board.ts': `${name}\n` });
    }
    const isOwnTip = worktree.git('rev-list', 'main..') !== '';
    const amend = action === 'amend' && isOwnTip ? ['--amend'] : [];
    const commit = ['git', '-c', `gates.wait=${wait}`, 'commit', '--all', '--allow-empty', '-m', 'Step', ...amend];
    const others = { push: ['git', 'push', '--force', 'origin', 'HEAD'], check: [process.execPath, gatesBin, 'check'] };
    const [program, ...args] = others[action] ?? commit;
    const command = start(worktree, program, ...args);
    if (kill) {
      await Promise.race([sleep(afterMs), command.ended]);
      tryOrUndefined(() => command.signal(kill));
    }
    assert.not.match((await command.ended).output, 'failed unexpectedly');
    // Git's own locks, which it asks the user to remove after a kill.
    const locks = [join(gitDir, 'index.lock'), join(gitDir, 'HEAD.lock'), branchLock];
    for (const lock of locks) rmSync(lock, { force: true });
  }
}

test('no tree is pushed without its own pass, and no content runs twice at once', async () => {
  const repo = gatedRepo();
  writeFiles(notes, { 'suite.sh': suite(repo.path('.git/gates/runs-1')) });
  const checks = { test: { run: `. '${notes}/suite.sh'` } };
  repo.configure({ checks, scope: { exempt: ['src/'] } });
  repo.commit({}, 'Set up', '--no-verify');
  assertPassed(repo.push('--no-verify', 'HEAD:main'));
  repo.git('branch', '--force', 'main', 'HEAD');
  const { origin } = repo;
  origin.write({ 'hooks/update': RECEIVER });
  chmodSync(origin.path('hooks/update'), 0o755);
  repo.git('remote', 'set-url', 'origin', origin.root);

  const worktrees = Array.from({ length: WORKTREES }, (_, index) => {
    const worktree = new TestRepo(tempFolder('worktree'));
    repo.git('worktree', 'add', '-b', `task-${index}`, worktree.root, 'main');
    return worktree;
  });
  await Promise.all(worktrees.map((worktree, index) => work(worktree, Number(values.seed) * WORKTREES + index)));

  // Whatever happened, sound work still gets through.
  for (const [index, worktree] of worktrees.entries()) {
    worktree.commit({ 'src/board.ts': 'sound-at-last\n' });
    assertPassed(worktree.push(`HEAD:refs/heads/last-${index}`));
  }
  await idle(repo);
  await until(() => !linesOf('started').map(Number).some(isRunning), 'every check had ended');
  console.log(`${linesOf('started').length} runs, ${linesOf('pushed').length} pushes went through`);
  assert.equal(linesOf('faults'), []);
  assert.ok(linesOf('started').length > 1 && linesOf('pushed').length >= WORKTREES);
  assert.equal(readdirSync(repo.path('.git/gates/runs-1')), []);
});

test.run();
