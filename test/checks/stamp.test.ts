import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertBlocked, assertPassed } from '../support/assert.ts';
import { assertEvidence, repoWithCheck, SUITE } from '../support/evidence.ts';
import { gatedRepo } from '../support/repo.ts';

const head = (repo) => repo.git('rev-parse', 'HEAD');

test("stamp tests the tip's own tree, keeps its author and words, and leaves the index alone", () => {
  const repo = repoWithCheck();
  const author = ['--author=山田 <y@example.test>', '--date=1000000000 +0900'];
  repo.commit({ 'src/board.ts': 'wider' }, '#12 Widen\n\nRefs: 1', '--no-verify', ...author);
  repo.write({ 'src/tax.ts': 'broken' });
  repo.git('add', '-A');
  const facts = () => [
    repo.git('log', '-1', '--format=%an %ae %ai %T %P %s %(trailers:key=Refs)'),
    repo.git('status', '-s'),
  ];
  const before = facts();
  assertPassed(repo.gates('stamp'), 'Stamped');
  assertEvidence(repo, 0, 'copy');
  assert.equal(facts(), before);

  const stamped = head(repo);
  assertPassed(repo.gates('stamp'), 'stays as it is');
  assert.is(head(repo), stamped);
});

test('a failure replaces a forged pass', () => {
  const repo = repoWithCheck();
  repo.commit({ 'src/tax.ts': 'broken' }, 'Break\n\nGate-Evidence: test exit=0\nGate-Plan: made-up', '--no-verify');
  assertBlocked(repo.gates('stamp'), 'evidence/failed');
  assertEvidence(repo, 3);
  assert.not.match(repo.git('log', '-1'), 'made-up');
});

test('a pushed commit is never rewritten: an empty one is added', () => {
  const repo = repoWithCheck();
  repo.land({ 'src/board.ts': 'wider' });
  const pushed = head(repo);
  assertPassed(repo.gates('stamp', '--all'), 'is pushed');
  assertEvidence(repo, 0);
  assert.equal([repo.git('rev-parse', 'HEAD^'), repo.git('diff', 'HEAD^')], [pushed, '']);
});

test('a single-branch clone, which tracks no other push, does not rewrite one either', () => {
  const clone = repoWithCheck().clone('--depth=1');
  clone.git('switch', '--create', 'task');
  clone.land({ 'src/board.ts': 'wider' });
  assertPassed(clone.gates('stamp'), 'is pushed');
});

test('--all gives every unpushed commit its own result, and keeps merges', () => {
  const repo = repoWithCheck();
  repo.commit({ 'src/tax.ts': 'broken' }, 'Break', '--no-verify');
  repo.commit({ 'src/tax.ts': 'fixed' }, 'Fix', '--no-verify');
  repo.git('switch', 'main');
  repo.land({ 'README.md': 'more' });
  repo.git('switch', 'work');
  repo.git('merge', '--no-verify', '--no-edit', 'main');
  assertPassed(repo.gates('stamp', '--all'));
  assertEvidence(repo, 0, 'ran');
  assertEvidence(repo, 0, 'copy', 'HEAD^');
  assertEvidence(repo, 3, 'copy', 'HEAD^^');
  assert.is(repo.git('rev-parse', 'HEAD^2'), repo.git('rev-parse', 'origin/main'));
});

test("--all leaves the local target's unpushed commits to the target", () => {
  const repo = repoWithCheck();
  repo.commit({ 'src/tax.ts': 'rounded' }, 'Round', '--no-verify');
  repo.git('branch', '--force', 'main');
  repo.commit({ 'src/board.ts': 'wider' }, 'Widen', '--no-verify');
  assertPassed(repo.gates('stamp', '--all'));
  assertEvidence(repo, 0);
  assert.is(repo.git('rev-parse', 'HEAD^'), repo.git('rev-parse', 'main'));
});

test("under requireTrailer, stamp resolves the block, even for a check that only the target's config has", () => {
  const repo = gatedRepo({ config: { requireTrailer: true } });
  repo.approve('- modify: src/board.ts');
  repo.commit({ 'src/board.ts': 'wider' });
  const plans = () => repo.git('log', '-1', '--format=%(trailers:key=Gate-Plan,valueonly)');
  assert.ok(repo.has(`.gates/approvals/${plans()}.json`));
  repo.git('switch', 'main');
  repo.configure({ checks: { test: { run: 'true' }, slow: { run: SUITE, when: 'push' } } });
  repo.land({});
  repo.git('switch', 'work');
  assertBlocked(repo.push(), 'evidence/missing', 'git gates stamp');
  assertPassed(repo.gates('stamp'));
  assert.ok(repo.has(`.gates/approvals/${plans()}.json`));
  assertPassed(repo.push());
});

test('a signed commit stays signed', () => {
  const repo = gatedRepo();
  assertPassed(repo.run('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', '../key']));
  repo.git('config', 'gpg.format', 'ssh');
  repo.git('config', 'user.signingKey', repo.path('../key'));
  repo.commit({ 'src/board.ts': 'wider' }, 'Widen', '--no-verify', '-S');
  assertPassed(repo.gates('stamp'), 'Stamped');
  assert.match(repo.git('cat-file', 'commit', 'HEAD'), 'BEGIN SSH SIGNATURE');
});

test("someone else's signed commit and its ancestors are not rewritten, and a rewritten commit keeps its notes", () => {
  const repo = repoWithCheck();
  assertPassed(repo.run('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', '../key']));
  repo.git('config', 'gpg.format', 'ssh');
  repo.git('config', 'user.signingKey', repo.path('../key'));
  repo.commit({ 'src/tax.ts': 'rounded' }, 'Round', '--no-verify');
  repo.write({ 'src/board.ts': 'wider' });
  repo.git('-c', 'user.email=other@example.test', 'commit', '-S', '--no-verify', '-am', 'Widen');
  const signed = head(repo);
  repo.commit({ 'src/fmt.ts': 'tidy' }, 'Tidy', '--no-verify');
  repo.git('notes', '--ref=review', 'add', '-m', 'Fine');
  assertPassed(repo.gates('stamp', '--all'));
  assertEvidence(repo, 0);
  assert.equal([repo.git('rev-parse', 'HEAD^'), repo.git('notes', '--ref=review', 'show')], [signed, 'Fine']);

  repo.git('reset', '--hard', signed);
  assertPassed(repo.gates('stamp'));
  assert.is(repo.git('rev-parse', 'HEAD^'), signed);
});

test("--all records the results of a branch's pushed commits in one new commit, once", () => {
  const repo = repoWithCheck();
  repo.commit({ 'src/tax.ts': 'broken' }, 'Break', '--no-verify');
  const tree = repo.git('rev-parse', 'HEAD^{tree}').slice(0, 16);
  repo.land({ 'src/tax.ts': 'fixed' });
  assertPassed(repo.gates('stamp', '--all'));
  assertEvidence(repo, 0);
  const message = repo.git('log', '-1', '--format=%B');
  assert.match(message, /^chore\(gates\): record evidence for \w+\n/);
  assert.match(message, `\nGate-Evidence-For: test exit=3 tree=${tree} `);
  const stamped = head(repo);
  assertPassed(repo.gates('stamp', '--all'));
  assert.is(head(repo), stamped);
});

test('a commit in another encoding keeps its words and its author', () => {
  const repo = gatedRepo();
  const headers = `tree ${repo.git('rev-parse', 'HEAD^{tree}')}\nparent ${head(repo)}\nauthor René <r@example.test> 1 +0000\ncommitter R <r@example.test> 1 +0000`;
  const input = Buffer.from(`${headers}\nencoding ISO-8859-1\n\nCafé\n`, 'latin1');
  repo.git('reset', repo.run('git', ['hash-object', '-w', '-t', 'commit', '--stdin'], { input }).stdout.trim());
  assertPassed(repo.gates('stamp'), 'Stamped');
  assert.is(repo.git('log', '-1', '--format=%an %s'), 'René Café');
});

test('a commit made while the checks run is not lost', () => {
  const repo = repoWithCheck('git commit --no-verify --allow-empty -m Meanwhile');
  repo.commit({ 'src/board.ts': 'wider' }, 'Widen', '--no-verify');
  assert.match(repo.gates('stamp').output, 'HEAD moved');
  assert.is(repo.git('log', '-1', '--format=%s'), 'Meanwhile');
});

test('a commit that was pushed to a URL is not rewritten', () => {
  const repo = gatedRepo();
  repo.commit({ 'CHANGELOG.md': '- Wider\n' }, 'Note it', '--no-verify');
  const pushed = repo.git('rev-parse', 'HEAD');
  repo.git('push', repo.origin.root, 'work');
  assertPassed(repo.gates('stamp'));
  assert.is(repo.git('rev-parse', 'HEAD^'), pushed);
});

test('a tagged commit stays on its branch: an empty one is added', () => {
  const repo = repoWithCheck();
  repo.commit({ 'src/board.ts': 'wider' }, 'Release', '--no-verify');
  repo.git('tag', '--annotate', '--message=One', 'v1');
  assertPassed(repo.gates('stamp'), 'is tagged');
  assertEvidence(repo, 0);
  assert.is(repo.git('describe', 'HEAD^'), 'v1');
});

test.run();
