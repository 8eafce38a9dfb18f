// The commands that a block prints must work, and must never destroy uncommitted work.
import { mkdirSync, writeFileSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertBlocked, assertPassed } from '../support/assert.ts';
import { paste } from '../support/paste.ts';
import { testWith } from '../support/platform.ts';
import { gatedRepo, TestRepo } from '../support/repo.ts';

const TAKE_BACK = /(?<=Not needed\? +)git .*/;
const commit = (repo, files) => repo.commit(files, 'Change', '--no-verify');
const stashed = (repo) => repo.git('stash', 'show', '--patch', '--include-untracked');

test("the offered command keeps uncommitted edits in the branch's own worktree", () => {
  const repo = gatedRepo({ branch: 'main' });
  repo.git('worktree', 'add', '-b', 'work', '../other');
  const other = new TestRepo(repo.path('../other'));
  commit(other, { 'src/tax.ts': 'rounded\n' });
  other.write({ 'src/tax.ts': 'precious\n' });
  paste(other, assertBlocked(repo.push('work'), `cd ${other.root}`), TAKE_BACK);
  assert.is(other.read('src/tax.ts'), 'tax\n');
  assert.match(stashed(other), 'precious');
});

test('it keeps edits that git status does not show, and files that are in the way', () => {
  const repo = gatedRepo({ files: { '.env': 'example\n', notes: 'old\n', 'lib/a.ts': 'a\n' } });
  commit(repo, {
    'src/tax.ts': '1\n',
    'src/fmt.ts': '2\n',
    'src/board.ts': '3\n',
    '.env': null,
    notes: null,
    lib: null,
  });
  repo.write({ 'src/board.ts': 'staged only\n' });
  repo.git('add', 'src/board.ts');
  repo.git('update-index', '--assume-unchanged', 'src/tax.ts');
  repo.git('update-index', '--skip-worktree', 'src/fmt.ts');
  const precious = {
    'src/tax.ts': 'assumed\n',
    'src/fmt.ts': 'skipped\n',
    '.env': 'ignored\n',
    'notes/today.txt': 'in a folder\n',
    lib: 'in place of a folder\n',
  };
  repo.write({ ...precious, '.git/info/exclude': '.env\n' });
  paste(repo, assertBlocked(repo.push()), TAKE_BACK);
  for (const text of [...Object.values(precious), 'staged only']) assert.match(stashed(repo), text.trim());
  commit(repo, {});
  assertPassed(repo.push());
});

test('a switch that would overwrite an ignored file is told not to', () => {
  const repo = gatedRepo();
  commit(repo, { '.env': 'example\n' });
  repo.git('switch', 'main');
  repo.write({ '.env': 'secret\n', '.git/info/exclude': '.env\n' });
  assertBlocked(repo.push('work'), 'git switch --no-overwrite-ignore work');
});

test('nothing is restored for a commit that no branch has, or one that shares no history', () => {
  const repo = gatedRepo();
  const pages = repo.git('commit-tree', '-m', 'Site', 'HEAD:src');
  assert.not.match(assertBlocked(repo.push(`${pages}:refs/heads/pages`), '"!pages"').output, 'git restore');
  commit(repo, { 'src/tax.ts': 'rounded\n' });
  commit(repo, { 'src/tax.ts': 'rounded again\n' });
  assert.not.match(assertBlocked(repo.push('HEAD~:refs/heads/old'), 'git gates status').output, 'git restore');
});

test("a CI job's output is read in another clone, so it offers no restore", () => {
  const repo = gatedRepo();
  commit(repo, { 'src/tax.ts': 'rounded\n' });
  const inJob = (command) => assertBlocked(repo.gatesWith({ env: { CI: 'true' } }, command)).output;
  assert.not.match(inJob('verify'), 'git restore');
  assert.match(inJob('status'), 'git restore');
});

test('a block of thousands of files prints a screenful, with a command that takes them all back', () => {
  const repo = gatedRepo();
  const files = Object.fromEntries(Array.from({ length: 2000 }, (_, index) => [`made/${index}.ts`, '']));
  commit(repo, { ...files, '.gates/allowed_signers': '' });
  const blocked = assertBlocked(repo.push(), '2001 changes', 'scope/protected', '1990 more');
  assert.ok(blocked.output.length < 2500, blocked.output);
  assert.is(repo.gates('verify', '--all').output.match(/scope\/no-plan/g).length, 2000);
  paste(repo, blocked, TAKE_BACK);
  assertPassed(repo.push());
});

// Other systems refuse such names.
testWith('nonUtf8FileNames')('names that differ only in a byte that is not UTF-8 are different files', () => {
  const repo = gatedRepo();
  mkdirSync(repo.path('data'));
  const add = (byte) => {
    writeFileSync(Buffer.concat([Buffer.from(repo.path('data/é-caf')), Buffer.of(byte)]), 'text');
    commit(repo, {});
  };
  add(0xe9);
  assertPassed(repo.gates('plan', 'approve', '--from-diff', '--yes'));
  assertPassed(repo.push());
  add(0xe8);
  paste(repo, assertBlocked(repo.push(), '1 change', 'data/é-caf\\xe8'), TAKE_BACK);
  assertPassed(repo.push());
});

test.run();
