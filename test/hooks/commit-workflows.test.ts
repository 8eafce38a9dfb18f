import { cpSync, readdirSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertBlocked, assertMentions, assertPassed } from '../support/assert.ts';
import { assertEvidence, evidenceOf, repoWithCheck, runCounter, SUITE, treeOf } from '../support/evidence.ts';
import { gatedRepo, plainRepo, TestRepo } from '../support/repo.ts';
import { installGates } from '../support/wiring.ts';

const isStale = (repo) => !evidenceOf(repo).join().includes(treeOf(repo).slice(0, 16));

/** `work` and `main` each gain a commit. */
function diverged(onMain: Record<string, string>, settings = {}) {
  const repo = repoWithCheck(SUITE, settings);
  repo.git('switch', 'main');
  repo.commit(onMain, 'On main', '--no-verify');
  repo.git('switch', 'work');
  repo.commit({ 'src/board.ts': 'wider\n' }, 'Widen');
  return repo;
}

test('a pass is one line and a trailer; a failure is shown, recorded, and still committed', () => {
  const repo = repoWithCheck();
  assert.match(repo.commit({ 'src/board.ts': 'wider' }).stderr, /^✔ test passed \(.+\)\n$/);
  assertEvidence(repo, 0, 'ran');
  assertMentions(
    repo.commit({ 'src/tax.ts': 'broken' }),
    'evidence/failed',
    'src/tax.ts:1:broken',
    'git gates check test',
  );
  assertEvidence(repo, 3, 'ran');
});

test('an unstaged fix over a staged failure earns no pass, and nothing is stashed or lost', () => {
  const repo = repoWithCheck();
  repo.write({ 'src/tax.ts': 'broken' });
  repo.git('add', '-A');
  repo.write({ 'src/tax.ts': 'mended' });
  assertPassed(repo.tryGit('commit', '-m', 'Round'), "the working tree's edits to: src/tax.ts");
  assertEvidence(repo, 3, 'copy');
  assert.equal([repo.read('src/tax.ts'), repo.git('stash', 'list')], ['mended', '']);
});

test('a stray notes file still earns evidence, and a forgotten git add fails and is named', () => {
  const repo = repoWithCheck('cat $(cat imports)', {}, { imports: 'src/tax.ts' });
  repo.write({ 'notes.txt': '', 'src/tax.ts': 'rounded' });
  repo.git('commit', '-am', 'Round');
  assertEvidence(repo, 0, 'ran');
  repo.write({ imports: 'src/new.ts', 'src/new.ts': '' });
  assertPassed(repo.tryGit('commit', '-am', 'Import'), /lacked these untracked files: .*src\/new\.ts/, 'git add');
  assertEvidence(repo, 1, 'copy');
});

test('commit PATH, -p and -a each test what they commit', () => {
  const repo = repoWithCheck();
  repo.write({ 'src/board.ts': 'wider\n', 'src/fmt.ts': 'tidy\n', 'src/tax.ts': 'broken\n' });
  repo.git('add', 'src/tax.ts');
  repo.git('commit', '-m', 'Widen', 'src/board.ts');
  assertEvidence(repo, 0, 'copy');
  repo.git('reset');
  assertPassed(repo.run('git', ['commit', '-p', '-m', 'Tidy'], { input: 'y\nn\n' }));
  assertEvidence(repo, 0, 'copy');
  repo.git('commit', '-am', 'Break');
  assertEvidence(repo, 3, 'ran');
});

test('a file that is only intended to be added is not part of what is tested', () => {
  const repo = repoWithCheck();
  repo.write({ 'src/later.ts': 'broken', 'src/board.ts': 'wider' });
  repo.git('add', '-N', 'src/later.ts');
  repo.git('add', 'src/board.ts');
  repo.git('commit', '-m', 'Widen');
  assertEvidence(repo, 0, 'copy');
});

test('an amend or an empty commit reuses the result, and an amend with a change replaces it', () => {
  const { command, runs } = runCounter();
  const repo = repoWithCheck(`${command}; ${SUITE}`);
  repo.commit({ 'src/board.ts': 'wider' });
  repo.git('commit', '--amend', '--no-edit');
  assertEvidence(repo, 0, 'reused');
  repo.commit({}, 'Nothing', '--allow-empty');
  assertEvidence(repo, 0, 'reused');
  assert.is(runs(), 1);
  repo.write({ 'src/tax.ts': 'broken' });
  repo.git('commit', '-a', '--amend', '--no-edit');
  assertEvidence(repo, 3, 'ran');
});

test('a fixup, a rebase and a cherry-pick leave stale trailers, a revert none; rebase -x refreshes them', () => {
  const repo = diverged({ 'README.md': 'more' });
  repo.write({ 'src/fmt.ts': 'tidy' });
  repo.git('commit', '-a', '--fixup=HEAD');
  assertEvidence(repo, 0);
  repo.git('-c', 'sequence.editor=true', 'rebase', '-i', '--autosquash', 'main');
  assert.ok(isStale(repo));
  repo.git('rebase', '-x', 'git commit --amend --no-edit', 'main');
  assertEvidence(repo, 0);
  repo.git('switch', '--detach', 'main~');
  repo.git('cherry-pick', 'work');
  assert.ok(isStale(repo));
  repo.git('revert', '--no-edit', 'HEAD');
  assert.equal(evidenceOf(repo), []);
});

test('a clean merge is tested as merged, and its subject stays whole', () => {
  const repo = diverged({ 'src/tax.ts': 'broken' });
  repo.git('merge', '--no-edit', 'main');
  assertEvidence(repo, 3, 'ran');
  assert.is(repo.git('log', '-1', '--format=%s'), "Merge branch 'main' into work");
});

test('a conflicted merge is tested as resolved, and stays a merge', () => {
  const repo = diverged({ 'src/board.ts': 'taller\n' });
  assertBlocked(repo.tryGit('merge', 'main'));
  repo.write({ 'src/board.ts': 'both\n', 'draft.ts': '' });
  repo.git('add', 'src');
  repo.git('commit', '--no-edit');
  assertEvidence(repo, 0, 'copy');
  assert.is(repo.git('rev-parse', 'HEAD^2'), repo.git('rev-parse', 'main'));
});

test('a squash merge keeps none of the trailers that it quotes', () => {
  const repo = diverged({ 'README.md': 'more' });
  repo.git('switch', 'main');
  repo.git('merge', '--squash', 'work');
  repo.git('commit', '--no-edit');
  assertEvidence(repo, 0);
  assert.is(repo.git('log', '-1', '--format=%B').split('Gate-Evidence').length, 2);
});

test('onFail: block refuses a commit and a merge, and keeps what was staged', () => {
  const repo = diverged({ 'src/tax.ts': 'broken' }, { onFail: 'block' });
  assertBlocked(repo.tryCommit({ 'src/fmt.ts': 'broken' }), 'Commit blocked', 'evidence/failed');
  assert.is(repo.git('status', '--short'), 'M  src/fmt.ts');
  repo.git('reset', '--hard');
  assertBlocked(repo.tryGit('merge', '--no-edit', 'main'), 'Commit blocked');
});

test('a run that changes a tracked file earns no trailer, and blocks under onFail: block', () => {
  const repo = repoWithCheck('echo more >> README.md');
  assertMentions(repo.commit({ 'src/board.ts': 'wider' }), 'changed while it ran: README.md');
  assert.equal(evidenceOf(repo), []);
  repo.configure({ checks: { test: { run: 'echo more >> README.md', onFail: 'block' } } });
  assertBlocked(repo.tryCommit({}), 'Commit blocked');
});

test('a push check does not run at commit, but its stored pass is written', () => {
  const { command, runs } = runCounter();
  const repo = repoWithCheck(command, { when: 'push' });
  repo.commit({ 'src/board.ts': 'wider' });
  assert.equal([evidenceOf(repo), runs()], [[], 0]);
  repo.write({ 'src/board.ts': 'widest' });
  assertPassed(repo.gates('check'));
  repo.commit({});
  assertEvidence(repo, 0, 'reused');
});

test('each check has a line, and one that fails does not stop the next', () => {
  const repo = gatedRepo({ config: { checks: { lint: { run: 'exit 2' }, 'test:unit': { run: 'true' } } } });
  repo.commit({ 'src/board.ts': 'wider' });
  assert.match(evidenceOf(repo).join('\n'), /^lint exit=2 .*\ntest:unit exit=0 .*$/);
});

test('the first commit of a SHA-256 repository, in a folder with spaces, has evidence', () => {
  const repo = plainRepo(undefined, '--object-format=sha256');
  installGates(repo);
  const spaced = new TestRepo(`${repo.root} my shop`);
  cpSync(repo.root, spaced.root, { recursive: true, verbatimSymlinks: true });
  spaced.git('add', '-A');
  spaced.write({ 'draft.ts': '' });
  spaced.git('commit', '-m', 'Start');
  assertEvidence(spaced, 0, 'copy');
});

test('a broken config blocks the commit and names the line', () => {
  assertBlocked(
    gatedRepo().tryCommit({ '.gates/config.json': '{\n"version": 1,\n"cheks": {}}' }),
    '.gates/config.json:3',
  );
});

test('the digests of committed trees do not pile up', () => {
  const repo = gatedRepo();
  const old = Array.from({ length: 200 }, (_, index) => [`.git/gates/trees-1/${index}`, '']);
  repo.commit({ ...Object.fromEntries(old), 'src/board.ts': 'wider' });
  assert.equal(readdirSync(repo.path('.git/gates/trees-1')), [repo.git('rev-parse', 'HEAD^{tree}')]);
});

test.run();
