import { readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertBlocked, assertMentions, assertPassed } from '../support/assert.ts';
import { assertEvidence, repoWithCheck, SUITE, start } from '../support/evidence.ts';
import { gatesBin, TestRepo } from '../support/repo.ts';
import { onTerminal } from '../support/terminal.ts';

const KILL_POINTS = 10;
const locksIn = (repo) => readdirSync(repo.path('.git'), { recursive: true }).filter((file) => file.endsWith('.lock'));

test('a check that prints 1 GB on one line needs under 150 MB, and all of it is in the log', () => {
  const repo = repoWithCheck("head -c 1000000000 /dev/zero | tr '\\0' x; false");
  const peakFile = repo.path('../peak');
  repo.write({
    '../peak.cjs': `process.on('exit', () => require('fs').writeFileSync(${JSON.stringify(peakFile)}, String(process.resourceUsage().maxRSS)));`,
  });
  const result = repo.run(process.execPath, ['--require', repo.path('../peak.cjs'), gatesBin, 'check', '--json']);
  assert.is(statSync(JSON.parse(assertBlocked(result).stdout).checks[0].log).size, 1e9);
  assert.ok(Number(readFileSync(peakFile, 'utf8')) < 150 * 1024);
  assert.ok(result.output.length < 20_000);
});

for (const signal of ['SIGINT', 'SIGKILL'] as const) {
  for (const [name, command] of [
    ['commit', ['git', 'commit', '--amend', '--no-edit']],
    ['stamp', [process.execPath, gatesBin, 'stamp']],
  ] as const) {
    test(`${signal} at any point of a ${name} loses nothing and gives no pass, and the next one works`, async () => {
      const repo = repoWithCheck(SUITE, {}, { '.gitignore': 'node_modules\n' });
      repo.write({ 'node_modules/dep/index.js': '' });
      for (let point = 0; point < KILL_POINTS; point++) {
        repo.commit({ 'src/tax.ts': `broken ${point}` }, 'Round', '--no-verify');
        repo.write({ 'src/tax.ts': 'mended' });
        const started = Date.now();
        await start(repo, ...command).ended;
        const wholeMs = Date.now() - started;
        repo.git('commit', '--amend', '--no-verify', '-m', 'Round');

        const victim = start(repo, ...command);
        await sleep((wholeMs * (point + 0.5)) / KILL_POINTS);
        victim.signal(signal);
        await victim.ended;
        // Git cannot remove its own lock when it is killed in the moment that it holds one.
        const locks = locksIn(repo).filter((file) => !file.startsWith('gates/scratch'));
        assert.ok(signal === 'SIGKILL' || locks.length === 0, `${locks} is left`);
        for (const lock of locks) rmSync(repo.path(`.git/${lock}`));
        assert.is(repo.read('src/tax.ts'), 'mended');
        assert.match(repo.git('log', '-1', '--format=%B'), /^Round(\n\nGate-Evidence: test exit=3 .*)?$/);
        await start(repo, ...command).ended;
        assertEvidence(repo, 3, 'copy');
      }
    });
  }
}

test('eight worktrees commit at once, and each gets the result of its own content', async () => {
  const repo = repoWithCheck(`sleep 0.2; ${SUITE}`);
  const worktrees = Array.from({ length: 8 }, (_, n) => {
    repo.git('worktree', 'add', `../task-${n}`);
    const worktree = new TestRepo(repo.path(`../task-${n}`));
    worktree.write({ 'src/tax.ts': n % 2 ? `broken ${n}` : `fine ${n}`, ...(n < 6 && { 'notes.txt': '' }) });
    return worktree;
  });
  const commits = await Promise.all(
    worktrees.map((worktree) => start(worktree, 'git', 'commit', '-am', 'Round').ended),
  );
  for (const [n, worktree] of worktrees.entries()) {
    assertPassed(commits[n]);
    assertEvidence(worktree, n % 2 ? 3 : 0, n < 6 ? 'copy' : 'ran');
  }
});

test('where nothing can be written a check stops with a plain message, and a commit works once there is room', () => {
  const repo = repoWithCheck();
  repo.write({ 'src/board.ts': 'wider' });
  repo.git('add', '-A');
  const full = repo.run('sh', ['-c', 'trap "" XFSZ; ulimit -f 0; "$0" "$1" check', process.execPath, gatesBin]);
  assert.is(full.status, 2, full.output);
  assertMentions(full, '✖');
  repo.commit({});
  assertEvidence(repo, 0, 'ran');
});

test('on a terminal a long check shows its elapsed time, and the pass ends the output', async () => {
  const repo = repoWithCheck('sleep 2');
  const result = await onTerminal(['git', 'commit', '--allow-empty', '-qm', 'Wait'], [], { cwd: repo.root });
  assertPassed(result, /Running test: sleep 2 \(1\.\d s\)/, /✔ test passed \(.*\)\n$/);
});

test.run();
