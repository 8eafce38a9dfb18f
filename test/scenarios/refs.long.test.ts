import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertBlocked, assertPassed, assertUndecided } from '../support/assert.ts';
import { paste } from '../support/paste.ts';
import { gatedRepo, plainRepo, STARTING_FILES, TestRepo } from '../support/repo.ts';
import { tempFolder } from '../support/sandbox.ts';
import { installGates } from '../support/wiring.ts';

/** `work` is within its plan and checked out; `stray` has no plan. */
function twoBranches(options = {}) {
  const repo = gatedRepo({ ...options, branch: 'stray' });
  repo.commit({ 'src/tax.ts': null }, 'Stray', '--no-verify');
  repo.git('switch', '--create', 'work', 'main');
  repo.approve('- modify: src/board.ts');
  repo.commit({ 'src/board.ts': 'wider' });
  return repo;
}

function emptyRemote(repo, name = 'origin') {
  const bare = new TestRepo(tempFolder('bare'));
  bare.git('init', '--bare');
  repo.git('remote', 'add', name, bare.root);
  return bare;
}

test('every ref of a push is judged, whichever is checked out', () => {
  const repo = twoBranches();
  for (const refs of [['work', 'stray'], ['--all'], ['stray:work'], ['stray~0:refs/for/main']]) {
    assertBlocked(repo.push(...refs), /src\/tax.ts.*scope\/no-plan/);
  }
  assertBlocked(repo.push('stray:other'), 'git switch stray');
  repo.git('worktree', 'add', '../second', 'stray');
  assertBlocked(repo.push('stray'), `cd ${repo.path('../second')}\n`);
  repo.git('worktree', 'remove', '../second');
  repo.git('switch', 'stray');
  assertPassed(repo.push('work'));
  assertPassed(repo.push('work:other'));
  assertBlocked(repo.push('--force', 'HEAD:other'), 'scope/no-plan');
});

test('a tag on a pushed commit, notes and deletions pass', () => {
  const repo = twoBranches();
  repo.git('tag', '--annotate', '--message=One', 'v1', 'stray');
  repo.git('tag', 'blob', 'HEAD:README.md');
  repo.git('notes', 'add', '--message=Seen');
  assertPassed(repo.push('--no-verify', 'stray'));
  assertPassed(repo.push('v1', 'blob', 'refs/notes/commits', ':stray'));
  assertPassed(repo.push('main'));
});

test('a tag on a tree or a file does not publish a refused file', () => {
  const repo = twoBranches();
  repo.commit({ 'creds.json': 'secret' });
  assertBlocked(repo.push(), 'scope/unplanned');
  repo.git('tag', 'tree', 'HEAD^{tree}');
  repo.git('tag', '--annotate', '--message=File', 'file', 'HEAD:creds.json');
  for (const tag of ['tree', 'file']) assertBlocked(repo.push(tag), 'not approved: creds.json');
});

test('a push to a URL is judged too', () => {
  const repo = twoBranches();
  for (const url of ['../origin.git', `file://${repo.origin.root}`]) {
    assertBlocked(repo.tryGit('push', url, 'stray'), 'scope/no-plan');
    assertPassed(repo.tryGit('push', url, `work:work${url.length}`), 'within the plan');
  }
});

test('an earlier push that skipped the hook does not hide a change', () => {
  const repo = twoBranches();
  repo.commit({ 'src/tax.ts': 'rounded' });
  assertPassed(repo.push('HEAD', '--no-verify'));
  repo.commit({ 'src/board.ts': 'wider still' });
  assertBlocked(repo.push(), 'src/tax.ts');
});

test('a local branch called origin/main, or a replace ref, hides nothing', () => {
  const repo = twoBranches();
  repo.git('branch', 'origin/main', 'stray');
  repo.git('replace', 'stray', 'work');
  assertBlocked(repo.push('stray'), 'scope/no-plan');
  assertBlocked(repo.gates('verify', 'stray', '--base', 'origin/main'), 'scope/no-plan');
});

test('"branches" leaves a branch out of the hook, but not out of verify', () => {
  const repo = twoBranches({ config: { branches: ['**', '!wip/**'] } });
  assertPassed(repo.push('stray:wip/idea'), 'not judged');
  assertBlocked(repo.push('stray:idea'));
  repo.git('branch', 'wip/idea', 'stray');
  assertBlocked(repo.gates('verify', 'wip/idea'), 'scope/no-plan');
  assertUndecided(repo.gates('verify', 'nowhere'), 'names no commit');
});

test('a branch is judged against the nearest target, and a new target as any branch', () => {
  const repo = gatedRepo({ config: { targets: ['main', 'release/*'] }, branch: 'release/1' });
  repo.commit({ 'src/tax.ts': 'old rate' });
  assertBlocked(repo.push(), 'scope/no-plan');
  assertPassed(repo.push('HEAD', '--no-verify'));
  repo.git('switch', '--create', 'fix');
  repo.approve('- modify: src/board.ts');
  repo.commit({ 'src/board.ts': 'wider' });
  assert.is(repo.json('verify').target, 'origin/release/1');
  assertPassed(repo.push());
  assertBlocked(repo.push('HEAD:main'), 'src/tax.ts');
});

test('a fork that lags is judged against upstream', () => {
  const repo = gatedRepo({ branch: 'main' });
  const upstream = emptyRemote(repo, 'upstream');
  repo.commit({ 'src/tax.ts': 'their change' }, 'Theirs', '--no-verify');
  upstream.git('fetch', repo.root, 'main:main');
  assertBlocked(repo.push('main'), 'src/tax.ts');
  repo.git('fetch', 'upstream');
  repo.git('switch', '--create', 'work');
  repo.approve('- modify: src/board.ts');
  repo.commit({ 'src/board.ts': 'wider' });
  assertPassed(repo.push('work'));
  assertPassed(repo.push('main'));
  repo.commit({ 'src/fmt.ts': 'mine' });
  assertBlocked(repo.push('work'), 'src/fmt.ts');
});

test('a target that is not fetched, or cut off by a shallow clone, names the fetch', () => {
  const repo = twoBranches();
  assertPassed(repo.push());
  const clone = repo.clone('--depth=1', '--branch=work');
  clone.commit({ 'src/board.ts': 'wider still' });
  assertBlocked(clone.push(), 'not fetched');
  paste(clone, assertUndecided(clone.gates('verify')), /git fetch origin .*/);
  paste(clone, assertUndecided(clone.gates('verify'), 'shallow'), /git fetch --unshallow.*/);
  assertPassed(clone.push());
});

test('a forced push over a target that has moved waits for a fetch', () => {
  const repo = twoBranches();
  repo.clone().land({ 'src/fmt.ts': 'theirs' });
  paste(repo, assertBlocked(repo.push('--force', 'HEAD:main'), 'not fetched'), /git fetch origin .*/);
  assertBlocked(repo.push('--force', 'HEAD:main'), /src\/fmt.ts.*scope\/unplanned/);
});

test('a branch with no shared history is all new files', () => {
  const repo = gatedRepo();
  const root = repo.git('commit-tree', '-m', 'Pages', 'HEAD:src');
  assertBlocked(repo.push(`${root}:refs/heads/pages`), /board.ts +added/);
});

test('on an empty remote, history before the install is free and later work is not', () => {
  const repo = plainRepo(STARTING_FILES);
  installGates(repo);
  repo.commit({}, 'Install the gates');
  repo.commit({ 'src/tax.ts': 'rounded' });
  assertBlocked(repo.gates('verify'), 'src/tax.ts');
  emptyRemote(repo);
  assertBlocked(repo.push(), '1 change on main has no approved plan');
  assertPassed(repo.push('HEAD~:refs/heads/main'));
});

test('a first commit that holds the project and the install pushes', () => {
  const repo = plainRepo();
  repo.write(STARTING_FILES);
  installGates(repo);
  repo.commit({}, 'Start');
  emptyRemote(repo);
  assertPassed(repo.push());
});

test('the install commit needs no plan, and smuggles nothing', () => {
  const repo = plainRepo(STARTING_FILES);
  emptyRemote(repo);
  assertPassed(repo.push());
  installGates(repo);
  repo.commit({ 'src/tax.ts': 'rounded' }, 'Install the gates');
  assertBlocked(repo.push(), '1 change on main', 'src/tax.ts');
  repo.commit({ 'src/tax.ts': STARTING_FILES['src/tax.ts'] });
  assertPassed(repo.push());
});

test('with no remote, a branch is judged against the local target', () => {
  const repo = twoBranches();
  repo.git('remote', 'remove', 'origin');
  assert.equal([repo.json('verify').target, repo.json('verify', 'stray').decision], ['main', 'BLOCK']);
});

test.run();
