// A refused file must not reach the remote in an earlier commit, and an honest history must not be held up.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertBlocked, assertPassed, assertUndecided } from '../support/assert.ts';
import { paste } from '../support/paste.ts';
import { gatedRepo } from '../support/repo.ts';

const DROP = /git (-C \S+ )?gates drop[^&\n]*/;
const SECRET = 'token: made-up\n';
const commit = (repo, files, message = 'Change') => repo.commit(files, message, '--no-verify');

function assertPushedWithoutSecret(repo, ...refs) {
  assertPassed(repo.push(...refs));
  assert.not.match(repo.origin.git('log', '--all', '--patch', '-m'), SECRET.trim());
}

/** A branch whose push has been blocked for a file with a secret. */
function refused(path = 'deploy.yml', options = {}) {
  const repo = gatedRepo(options);
  repo.approve('- modify: src/board.ts\n- add: data/');
  commit(repo, { 'src/board.ts': 'wider\n', [path]: SECRET }, 'Widen the board');
  return { repo, blocked: assertBlocked(repo.push(), path) };
}

test('the advice takes a refused file out of the commits, and loses no work', () => {
  const { repo, blocked } = refused("it's here.yml");
  commit(repo, { "it's here.yml": `${SECRET}more\n` }, 'Only the secret');
  repo.write({ 'src/board.ts': 'staged\n' });
  repo.git('add', 'src/board.ts');
  repo.write({ 'src/board.ts': 'unstaged\n' });
  paste(repo, blocked, DROP);
  assert.is(repo.git('log', '-1', '--format=%s by %an'), 'Widen the board by Test Author');
  assert.is(repo.git('status', '--porcelain'), 'MM src/board.ts\n?? "it\'s here.yml"');
  assert.equal([repo.read("it's here.yml"), repo.git('show', ':src/board.ts')], [`${SECRET}more\n`, 'staged']);
  assertPushedWithoutSecret(repo);
});

test('the whole advice also stashes the file, so that adding everything does not bring it back', () => {
  const { repo, blocked } = refused();
  paste(repo, blocked, /git gates drop.*/);
  assert.is(repo.git('status', '--porcelain'), '');
  assert.match(repo.git('stash', 'show', '--patch', '--include-untracked'), SECRET.trim());
  assertPushedWithoutSecret(repo, '--mirror');
});

test('removing, renaming or hiding a refused file in a later commit does not get it through', () => {
  const attempts = [[{ 'deploy.yml': null }], [{ 'deploy.yml': null, 'data/a.yml': SECRET }]];
  attempts.push([{ 'deploy.yml': null, 'other.yml': SECRET }, { 'other.yml': null }]);
  for (const steps of attempts) {
    const { repo } = refused();
    for (const files of steps) commit(repo, files);
    paste(repo, assertBlocked(repo.push(), 'history/refused'), DROP);
    assertPushedWithoutSecret(repo);
  }
});

test('a secret that was overwritten is dropped, and the approved content stays', () => {
  const { repo } = refused();
  commit(repo, { 'deploy.yml': 'token: $TOKEN\n' });
  assertPassed(repo.gates('approve', '--yes'));
  paste(repo, assertBlocked(repo.push(), 'history/refused'), DROP);
  assert.equal([repo.git('show', 'HEAD:deploy.yml'), repo.git('status', '--porcelain')], ['token: $TOKEN', '']);
  assertPushedWithoutSecret(repo);
});

const TRACKED = { files: { 'deploy.yml': 'token: none\n' } };
const CLEAN = { 'deploy.yml': 'token: $TOKEN\n' };

test('no version of a refused file goes up that a person did not see, and one drop takes them all', () => {
  const secret = (more = '') => ({ 'deploy.yml': SECRET + more });
  const ways = {
    'a push refused it': (repo) => [commit(repo, secret()), repo.push()],
    'status refused it': (repo) => [commit(repo, secret()), repo.gates('status')],
    'it came before the refused one': (repo) => [commit(repo, secret()), commit(repo, secret('a')), repo.push()],
    'it came after the refused one': (repo) => [commit(repo, secret()), repo.push(), commit(repo, secret('a'))],
    'the refused one was accepted': (repo) => [commit(repo, secret()), commit(repo, CLEAN), repo.push()],
    'it was refused uncommitted': (repo) => [repo.write(secret()), repo.gates('status'), commit(repo, secret())],
  };
  for (const options of [{}, TRACKED]) {
    for (const [way, refuse] of Object.entries(ways)) {
      const repo = gatedRepo(options);
      refuse(repo);
      commit(repo, { ...CLEAN, 'src/board.ts': 'wider\n' });
      assertPassed(repo.gates('approve', '--yes'));
      paste(repo, assertBlocked(repo.push(), 'history/refused'), DROP);
      assert.equal(
        [repo.git('show', 'HEAD:deploy.yml'), repo.git('status', '--porcelain')],
        ['token: $TOKEN', ''],
        way,
      );
      assertPushedWithoutSecret(repo);
    }
  }
});

test('accepting a cleaned file that is not committed does not accept the committed one', () => {
  const { repo } = refused('deploy.yml', TRACKED);
  repo.write(CLEAN);
  assertPassed(repo.gates('approve', '--yes'));
  paste(repo, assertBlocked(repo.push(), 'history/refused'), DROP);
  assert.is(repo.read('deploy.yml'), CLEAN['deploy.yml']);
  commit(repo, CLEAN);
  assertPushedWithoutSecret(repo);
});

test('amending the refused version away does not free the one before it', () => {
  const repo = gatedRepo();
  commit(repo, { 'deploy.yml': SECRET });
  commit(repo, { 'deploy.yml': `${SECRET}more\n` });
  assertBlocked(repo.push());
  repo.git('rm', 'deploy.yml');
  repo.git('commit', '--amend', '--no-edit', '--no-verify');
  paste(repo, assertBlocked(repo.push(), 'history/refused'), DROP);
  assertPushedWithoutSecret(repo);
});

test('the version that a person saw goes up, and so do the planned ones after it', () => {
  const { repo } = refused('deploy.yml', TRACKED);
  commit(repo, CLEAN);
  assertPassed(repo.gates('approve', '--yes'));
  assertPassed(repo.gates('drop'));
  for (const port of [1, 2]) commit(repo, { 'deploy.yml': `port: ${port}\n`, 'src/tax.ts': `rate ${port}\n` });
  assertBlocked(repo.push(), 'src/tax.ts');
  assertPassed(repo.gates('approve', '--yes'));
  assertPushedWithoutSecret(repo);
});

test('a file that status refused may be moved to its planned place before it is committed', () => {
  const repo = gatedRepo();
  repo.approve('- add: data/');
  repo.write({ 'rates.json': '[1]' });
  assertBlocked(repo.gates('status'), 'rates.json');
  commit(repo, { 'rates.json': null, 'data/rates.json': '[1]' });
  assertPassed(repo.push());
});

test("a merge hides nothing, and dropping keeps the merge and the target's own edit", () => {
  const { repo } = refused('config.yml', { files: { 'config.yml': 'port: 1\n' } });
  commit(repo, { 'config.yml': 'port: 1\n' });
  repo.clone().land({ 'config.yml': 'port: 2\n' });
  repo.git('pull', '--no-rebase', '--no-edit', '--no-verify', 'origin', 'main');
  repo.git('tag', 'v1');
  assertBlocked(repo.push('v1'), 'history/refused');
  paste(repo, assertBlocked(repo.push(), 'history/refused'), DROP);
  assert.equal(
    [repo.git('rev-parse', 'HEAD^2'), repo.git('show', 'HEAD:config.yml')],
    [repo.git('rev-parse', 'origin/main'), 'port: 2'],
  );
  assertPushedWithoutSecret(repo);
});

test('a key file is kept back though nothing refused it, unless a person waives that', () => {
  const repo = gatedRepo();
  commit(repo, { '.env': SECRET });
  commit(repo, { '.env': null });
  assertBlocked(repo.gates('status'), 'history/refused');
  assertBlocked(repo.push(), 'history/refused');
  assertPassed(repo.gates('waive', 'history', '--reason', 'made up', '--yes'));
  assertPassed(repo.push());
});

test('scratch files, undone edits, drafts and renamed code are an honest history', () => {
  const repo = gatedRepo();
  repo.approve('- add: src/named.ts');
  const code = Array.from({ length: 20 }, (_, line) => `line ${line}\n`).join('');
  commit(repo, { 'scratch.txt': 'notes' });
  commit(repo, {
    'scratch.txt': null,
    'src/tax.ts': 'rounded',
    'src/first.ts': code,
    'src/draft.ts': 'one',
    'a.json': '1',
  });
  assertBlocked(repo.push());
  commit(repo, { 'src/tax.ts': 'tax\n', 'src/first.ts': null, 'src/named.ts': `${code}more\n`, 'src/draft.ts': 'two' });
  assertPassed(repo.gates('approve', '--yes'));
  commit(repo, { 'a.json': '2' });
  assertPassed(repo.push());
});

test('what the remote has already is neither blocked nor rewritten', () => {
  const { repo } = refused();
  assertPassed(repo.push('HEAD', '--no-verify'));
  assertUndecided(repo.gates('drop', 'deploy.yml'), 'nothing was changed');
  paste(repo, assertBlocked(repo.push('HEAD:other')), /git restore .*/);
  commit(repo, {});
  assertPassed(repo.push());
});

test('drop rewrites no commit that was pushed from a single-branch clone, to a URL or under a tag', () => {
  for (const way of ['single-branch', 'url', 'tag', 'tag without hooks']) {
    const repo = gatedRepo();
    commit(repo, { 'CHANGELOG.md': '- Wider\n' });
    const pushed = repo.git('rev-parse', 'HEAD');
    if (way === 'single-branch') repo.git('remote', 'set-branches', 'origin', 'main');
    if (way === 'tag without hooks') {
      repo.git('tag', '--annotate', '--message=One', 'v1');
      repo.git('push', '--no-verify', 'origin', 'v1');
    } else {
      repo.git('push', way === 'url' ? repo.origin.root : 'origin', way === 'tag' ? 'HEAD:refs/tags/v1' : 'work');
    }
    assertUndecided(repo.gates('drop', 'CHANGELOG.md'), 'never rewritten');
    assert.is(repo.git('rev-parse', 'HEAD'), pushed, way);
  }
});

test("drop does not undo the target's edit where a merge joined it with a pushed one", () => {
  const settings = (first, last) => ({ 'app.yml': `${first}\n1\n2\n3\n${last}\n` });
  const repo = gatedRepo({ files: settings('a', 'z') });
  repo.land(settings('ours', 'z'));
  repo.git('switch', 'main');
  repo.land(settings('a', 'theirs'));
  repo.git('switch', 'work');
  repo.git('merge', '--no-verify', '--no-edit', 'main');
  commit(repo, settings('secret', 'theirs'));
  assertPassed(repo.gates('drop', 'app.yml'));
  assert.is(repo.git('show', 'HEAD:app.yml'), 'ours\n1\n2\n3\ntheirs');
});

test('drop keeps notes, and no result about the old trees', () => {
  const repo = gatedRepo();
  const message = 'Widen\n\nGate-Evidence-For: test exit=0 tree=0000000000000000 cmd="KEY=secret true"';
  repo.commit({ 'CHANGELOG.md': '- Wider\n', 'deploy.env': 'secret' }, message, '--no-verify');
  repo.git('notes', 'add', '--message=Reviewed');
  assertPassed(repo.gates('drop', 'deploy.env'));
  assert.is(repo.git('notes', 'show'), 'Reviewed');
  assert.not.match(repo.git('log', '-1', '--patch'), 'secret');
});

test.run();
