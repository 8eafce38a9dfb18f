import { cpSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { isRunning } from '../../src/lib/process.ts';
import { assertBlocked, assertMentions, assertPassed } from '../support/assert.ts';
import { assertEvidence, repoWithCheck, SUITE, start } from '../support/evidence.ts';
import { gatedRepo, gatesBin, TestRepo } from '../support/repo.ts';
import { run, tempFolder } from '../support/sandbox.ts';
import { onTerminal } from '../support/terminal.ts';

test('a check that prints 1 GB on one line needs under 150 MB, and all of it is in the log', () => {
  const repo = repoWithCheck("head -c 1000000000 /dev/zero | tr '\\0' x; false");
  const peakFile = repo.path('../peak');
  repo.write({
    '../peak.cjs': `process.on('exit', () => require('fs').writeFileSync(${JSON.stringify(peakFile)}, String(process.resourceUsage().maxRSS)));`,
  });
  const result = repo.run(process.execPath, ['--require', repo.path('../peak.cjs'), gatesBin, 'check', '--json']);
  const startMark = 8;
  assert.is(statSync(JSON.parse(assertBlocked(result).stdout).checks[0].log).size, startMark + 1e9);
  assert.ok(Number(readFileSync(peakFile, 'utf8')) < 150 * 1024);
  assert.ok(result.output.length < 20_000);
});

test('eight worktrees commit at once, and each gets the result of its own content', async () => {
  const repo = repoWithCheck(`sleep 0.2; ${SUITE}`);
  const worktrees = Array.from({ length: 8 }, (_, n) => {
    repo.git('worktree', 'add', `../task-${n}`);
    const worktree = new TestRepo(repo.path(`../task-${n}`));
    worktree.write({ 'src/tax.ts': n % 2 ? `broken ${n}` : `fine ${n}`, ...(n < 6 && { 'draft.ts': '' }) });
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

test("eight worktrees run lint-staged at once, and none gets another's edits or drops the user's stash", async () => {
  const task = 'sleep 0.1 && ! grep broken "$@"';
  const repo = gatedRepo({ config: { staged: { '*.ts': 'sh task.sh' } }, files: { 'task.sh': task } });
  repo.write({ 'README.md': 'mine' });
  repo.git('stash', '--message', 'Mine');
  const contentOf = (n: number) => `${n % 2 ? 'broken' : 'fine'} ${n}\n`;
  const worktrees = Array.from({ length: 8 }, (_, n) => {
    repo.git('worktree', 'add', `../task-${n}`);
    const worktree = new TestRepo(repo.path(`../task-${n}`));
    worktree.write({ 'src/tax.ts': contentOf(n) });
    worktree.git('add', '-A');
    worktree.write({ 'src/tax.ts': `${contentOf(n)}unstaged\n` });
    return worktree;
  });
  const commits = await Promise.all(worktrees.map((worktree) => start(worktree, 'git', 'commit', '-m', 'Round').ended));
  for (const [n, worktree] of worktrees.entries()) {
    assert.is(commits[n].status, n % 2, commits[n].output);
    assert.is(worktree.read('src/tax.ts'), `${contentOf(n)}unstaged\n`);
  }
  assert.is(repo.git('stash', 'list', '--format=%gs'), 'On work: Mine');
});

/** Runs a command with so many pages of room: on a real, full disk where one can be mounted, else under a file size limit. */
function smallDisk() {
  const folder = tempFolder('disk');
  const isMounted = run('mount', ['-t', 'tmpfs', '-o', 'size=4m', 'tmpfs', folder]).status === 0;
  const script = isMounted
    ? 'cat /dev/zero > ../fill 2>/dev/null; truncate -s "-$(($0 * 4))K" ../fill; "$@"; code=$?; rm ../fill; exit $code'
    : 'trap "" XFSZ; ulimit -f "$0"; exec "$@"';
  return {
    folder,
    withRoom: (repo: TestRepo, pages: number, command: string[]) =>
      repo.run('sh', ['-c', script, `${pages}`, ...command]),
    unmount: () => isMounted && run('umount', [folder]),
  };
}

for (const [command, done] of [
  [['git', 'commit', '-m', 'Widen'], /^Widen\n\nGate-Evidence: test exit=3 /],
  [[process.execPath, gatesBin, 'stamp'], /^Round\n\nGate-Evidence: test exit=3 /],
  [[process.execPath, gatesBin, 'plan', 'approve', '--yes'], /^chore\(gates\): approve \S+\n\nGate-Plan: /],
] as [string[], RegExp][]) {
  test(`on a full disk, ${command.slice(1, 4).join(' ').replace(gatesBin, 'gates')} changes nothing until there is room for all of it`, () => {
    const original = repoWithCheck();
    original.commit({ 'src/tax.ts': 'broken' }, 'Round', '--no-verify');
    original.write({ 'src/board.ts': 'wider', 'plans/work.md': '## Files to change\n- modify: src/board.ts\n' });
    original.git('add', '-A');
    const disk = smallDisk();
    try {
      cpSync(original.path('..'), disk.folder, { recursive: true, verbatimSymlinks: true });
      const repo = new TestRepo(join(disk.folder, 'work'));
      const state = () => [repo.git('rev-parse', 'HEAD'), repo.git('status', '-s'), repo.read('src/board.ts')];
      const before = state();
      let pages = 0;
      for (; ; pages++) {
        const result = disk.withRoom(repo, pages, command);
        assertMentions(result);
        if (state()[0] !== before[0]) break;
        assert.ok(result.status !== 0 && pages < 40, result.output);
        assert.equal(state(), before);
      }
      assert.ok(pages > 0);
      assert.match(repo.git('log', '-1', '--format=%B'), done);
      assert.is(repo.git('status', '-s'), command[0] === 'git' ? '' : before[1]);
      console.log(`${pages} sizes were too small`);
    } finally {
      disk.unmount();
    }
  });
}

test('on a terminal a long check shows its elapsed time, and the pass ends the output', async () => {
  const repo = repoWithCheck('sleep 2');
  const result = await onTerminal(['git', 'commit', '--allow-empty', '-qm', 'Wait'], [], { cwd: repo.root });
  assertPassed(result, /Running test: sleep 2 \(1\.\d s\)/, /✔ test passed \(.*\)\n$/);
});

test('a terminal session that a check leaves is not ended, as a person may be using it', () => {
  const pidFile = join(tempFolder('session'), 'pid');
  const session = `setsid script -qc 'echo $$ >${pidFile}; exec sleep 60' /dev/null >/dev/null 2>&1 </dev/null &`;
  const repo = repoWithCheck(`${session} until [ -s ${pidFile} ]; do sleep 0.05; done`);
  repo.commit({ 'src/board.ts': 'wider\n' });
  const pid = Number(readFileSync(pidFile, 'utf8'));
  assert.ok(isRunning(pid));
  process.kill(pid);
});

test.run();
