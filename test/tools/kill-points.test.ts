import { chmodSync, cpSync, existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { inRepo, strictFolder } from '../adr/support.ts';
import { assertPassed } from '../support/assert.ts';
import { assertEvidence, repoWithCheck, SUITE, start, until } from '../support/evidence.ts';
import { idle } from '../support/held-check.ts';
import { gatesBin, plainRepo, TestRepo } from '../support/repo.ts';
import { projectRoot, tempFolder } from '../support/sandbox.ts';

const gates = (...args: string[]) => [process.execPath, gatesBin, ...args];
const statusOf = (repo: TestRepo) => repo.git('status', '-s', '-uall');
const PRELOAD = `NODE_OPTIONS=--require ${JSON.stringify(join(projectRoot, 'test/support/kill-at.cjs'))}`;

function twinOf(original: TestRepo) {
  const repo = new TestRepo(join(tempFolder('twin'), 'work'));
  cpSync(original.root, repo.root, { recursive: true, verbatimSymlinks: true });
  if (original.has('../origin.git')) repo.git('remote', 'set-url', 'origin', original.origin.root);
  return repo;
}

function assertNoLock(repo: TestRepo) {
  const locks = readdirSync(repo.path('.git'), { recursive: true }).filter((file) => file.endsWith('.lock'));
  assert.equal(locks, []);
}

interface Story {
  command: string[];
  afterKill: (repo: TestRepo) => void;
  afterNextRun: (repo: TestRepo, result) => void;
}

/** Kills the command at each of its points in a fresh twin of the repository. The signals take turns. */
async function killEverywhere(original: TestRepo, { command, afterKill, afterNextRun }: Story) {
  const byEachSignal = ['SIGKILL', 'SIGINT'].map(async (signal, turn) => {
    for (let point = 1 + turn; ; point += 2) {
      const repo = twinOf(original);
      const mark = repo.path('../killed');
      // The output ends only once every process that has it is gone.
      await start(repo, 'env', PRELOAD, `KILL_AT=${signal} ${point} ${mark}`, ...command).ended;
      if (!existsSync(mark)) return point - 1;
      try {
        assertNoLock(repo);
        afterKill(repo);
        const next = await start(repo, ...command).ended;
        // The killed command's run goes on by itself.
        await idle(repo);
        afterNextRun(repo, next);
      } catch (error) {
        error.message = `${signal} ${readFileSync(mark, 'utf8')}: ${error.message}`;
        throw error;
      }
      rmSync(repo.root, { recursive: true });
    }
  });
  const points = Math.min(...(await Promise.all(byEachSignal)));
  assert.ok(points >= 4, `only ${points} points were reached`);
  console.log(`${points} kill points: ${command.slice(command[0] === 'git' ? 0 : 2).join(' ')}`);
}

/** Work in every state that could be lost. */
function busyRepo() {
  const repo = repoWithCheck(SUITE, {}, { '.gitignore': 'node_modules\nplans\n' });
  repo.commit({ 'src/tax.ts': 'broken' }, 'Round', '--no-verify');
  repo.write({ 'src/board.ts': 'staged' });
  repo.git('add', '-A');
  repo.write({
    'src/board.ts': 'unstaged',
    'src/tax.ts': 'mended',
    'notes.txt': 'mine',
    'node_modules/dep/index.js': '',
    'plans/work.md': '# The work\n\n## Files to change\n- modify: src/board.ts\n',
  });
  return repo;
}

const workIn = (repo: TestRepo) => [statusOf(repo), repo.git('diff'), repo.git('show', ':src/board.ts')];

for (const command of [
  gates('plan', 'approve', 'plans/work.md', '--yes'),
  gates('waive', 'scope', '--reason', 'Now', '--yes'),
]) {
  test(`a killed ${command[2]} has committed its record or left no trace of it`, async () => {
    const original = busyRepo();
    const work = workIn(original);
    await killEverywhere(original, {
      command,
      afterKill: (repo) => assert.equal(workIn(repo), work),
      afterNextRun(repo, result) {
        assertPassed(result, /committed the record/i);
        assert.equal(workIn(repo), work);
      },
    });
  });
}

for (const command of [gates('stamp'), ['git', 'commit', '--amend', '--no-edit']]) {
  test(`a killed ${command.includes('stamp') ? 'stamp' : 'commit'} loses nothing and gives no pass`, async () => {
    const original = busyRepo();
    original.git('reset');
    const work = workIn(original);
    await killEverywhere(original, {
      command,
      afterKill(repo) {
        assert.equal(workIn(repo), work);
        assert.match(repo.git('log', '-1', '--format=%B'), /^Round(\n\nGate-Evidence: test exit=3 .*)?$/);
      },
      afterNextRun(repo) {
        assertEvidence(repo, 3, 'copy');
        repo.gates('status');
        assert.equal(readdirSync(repo.path('.git/gates/scratch')), []);
      },
    });
  });
}

for (const args of [
  ['new', 'Round per line', '--supersedes', '2'],
  ['accept', '3'],
  ['supersede', '1', '--by', '2'],
]) {
  test(`a killed adr ${args[0]} leaves each file old or new, and the next run finishes it`, async () => {
    const original = plainRepo(inRepo(strictFolder({}, {}, { status: 'Proposed', supersedes: 'ADR-0002' })));
    assertPassed(original.gates('adr', 'index', '--write'));
    original.commit({});
    const command = gates('adr', ...args, '--write');
    const filesIn = (repo: TestRepo) => {
      repo.git('add', '-A');
      return repo.git('ls-files', '--stage').split('\n');
    };
    const finished = twinOf(original);
    assertPassed(await start(finished, ...command).ended);
    const whole = [...filesIn(original), ...filesIn(finished)];
    await killEverywhere(original, {
      command,
      afterKill: (repo) =>
        assert.equal(
          filesIn(repo).filter((file) => !whole.includes(file)),
          [],
        ),
      afterNextRun(repo, result) {
        assertPassed(result);
        assert.equal(filesIn(repo), filesIn(finished));
      },
    });
  });
}

for (const [command, subject] of [
  [gates('plan', 'approve', 'plans/work.md', '--yes'), /^chore\(gates\): approve/],
  [gates('stamp'), /^Round\n\nGate-Evidence: test exit=3/],
] as const) {
  test(`SIGKILL while git holds the branch's lock for ${command[2]} leaves no lock, and nothing half done`, async () => {
    const repo = busyRepo();
    const work = workIn(repo);
    repo.write({ '../hooks/reference-transaction': '#!/bin/sh\n[ "$1" != prepared ] || kill -KILL -"$VICTIM"\n' });
    chmodSync(repo.path('../hooks/reference-transaction'), 0o755);
    repo.git('config', 'core.hooksPath', '../hooks');
    assertPassed(repo.gates('arm'));
    const { status } = await start(repo, 'sh', '-c', 'VICTIM=$$ exec "$@"', 'sh', ...command).ended;
    assert.is(status, null);
    await until(() => subject.test(repo.git('log', '-1', '--format=%B')) && !repo.has('.git/HEAD.lock'), 'HEAD moved');
    assertNoLock(repo);
    assert.equal(workIn(repo), work);
  });
}

test.run();
