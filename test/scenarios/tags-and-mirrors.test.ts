import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertBlocked, assertPassed } from '../support/assert.ts';
import { paste } from '../support/paste.ts';
import { gatedRepo } from '../support/repo.ts';
import { tempFolder } from '../support/sandbox.ts';

const commit = (repo, files) => repo.commit(files, 'Change', '--no-verify');

test('a tag is judged for commits that no remote branch holds', () => {
  const repo = gatedRepo();
  commit(repo, { 'src/tax.ts': 'rounded' });
  repo.git('tag', '--annotate', '--message=One', 'v1');
  repo.git('tag', 'old', 'main~');
  for (const refs of [['--tags'], ['HEAD:refs/tags/light'], ['HEAD:refs/notes/code']]) {
    assertBlocked(repo.push(...refs), 'scope/no-plan');
  }
  assertPassed(repo.push('old'));
  const blocked = assertBlocked(repo.push('v1'));
  assertPassed(repo.gates('approve', '--yes'));
  assertPassed(repo.push('--dry-run', '--follow-tags', 'HEAD'));
  repo.git('config', 'core.editor', 'true');
  paste(repo, blocked, /git tag --force.*/);
  assertPassed(repo.push('v1'));
  assert.is(repo.origin.git('cat-file', '-t', 'v1'), 'tag');
});

test('a ref to a tree may hold only the key files that the remote has', () => {
  const repo = gatedRepo({ files: { 'test/fixture.pem': 'public' } });
  commit(repo, { 'notes.txt': 'free' });
  assertPassed(repo.push('HEAD^{tree}:refs/tags/plain', 'HEAD^{tree}:refs/snapshots/plain'));
  commit(repo, { 'deploy/id_rsa': 'secret' });
  for (const ref of ['refs/tags/key', 'refs/snapshots/key']) {
    assertBlocked(repo.push(`HEAD^{tree}:${ref}`), 'not approved: deploy/id_rsa');
  }
});

test('a tag passes if a branch holds it that this clone has not fetched', () => {
  const repo = gatedRepo();
  repo.land({ 'src/tax.ts': 'rounded' });
  repo.git('update-ref', '-d', 'refs/remotes/origin/work');
  assertPassed(repo.push('HEAD:refs/tags/v1'));
});

test("a stale tracking branch, or another remote's, does not stand for a tag", () => {
  const repo = gatedRepo();
  commit(repo, { 'src/tax.ts': 'rounded' });
  for (const ref of ['origin/deleted', 'backup/work']) repo.git('update-ref', `refs/remotes/${ref}`, 'HEAD');
  assertBlocked(repo.push('HEAD:refs/tags/v1'), 'scope/no-plan');
});

test('"branches" can leave out the tags of build commits', () => {
  const repo = gatedRepo({ config: { branches: ['**', '!tags/v*'] } });
  commit(repo, { 'dist/index.js': 'built' });
  assertPassed(repo.push('HEAD:refs/tags/v1'), 'not judged');
  assertBlocked(repo.push('HEAD:refs/tags/other'));
});

test('a second push URL is brought up to date, and gets no unplanned change', () => {
  const repo = gatedRepo({ branch: 'main' });
  repo.git('clone', '--bare', '../origin.git', '../mirror.git');
  repo.land({ 'src/tax.ts': 'by a bot' });
  for (const url of ['../mirror.git', '../origin.git']) repo.git('remote', 'set-url', '--add', '--push', 'origin', url);
  commit(repo, { 'src/fmt.ts': 'mine' });
  assert.not.match(assertBlocked(repo.push('main'), 'src/fmt.ts').output, 'src/tax.ts');
  assertPassed(repo.gates('approve', '--yes'));
  assertPassed(repo.push('main'));
  assert.is(repo.git('-C', '../mirror.git', 'rev-parse', 'main'), repo.git('rev-parse', 'main'));
});

test('a push to a fork or a mirror says how to name the repository that it copies', () => {
  const repo = gatedRepo({ branch: 'main' });
  repo.git('clone', '--bare', '../origin.git', '../fork.git');
  repo.git('remote', 'add', '--fetch', 'fork', '../fork.git');
  repo.land({ 'src/tax.ts': 'theirs' });
  const push = () => repo.tryGit('push', 'fork', 'main');
  paste(repo, assertBlocked(push(), 'undo nothing'), /git config gates.upstream.*/);
  assertPassed(push());
  commit(repo, { 'src/fmt.ts': 'mine' });
  assert.not.match(assertBlocked(push(), 'src/fmt.ts').output, 'gates.upstream');
});

test("a second remote's only branch does not become its target", () => {
  const repo = gatedRepo();
  const backup = tempFolder('backup');
  repo.git('init', '--bare', backup);
  repo.git('remote', 'add', 'backup', backup);
  repo.approve('- modify: src/tax.ts');
  for (const text of ['one', 'two']) {
    commit(repo, { 'src/tax.ts': text });
    assertPassed(repo.tryGit('push', 'backup', 'HEAD'));
  }
  commit(repo, { 'src/board.ts': 'wider' });
  assertBlocked(repo.tryGit('push', 'backup', 'HEAD'), 'scope/unplanned');
});

test.run();
