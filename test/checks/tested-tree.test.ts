import { readFileSync, utimesSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { checkTree } from '../../src/checks/run.ts';
import { listTree } from '../../src/git/objects.ts';
import { openRepo } from '../../src/git/repo.ts';
import { withWorkingTree } from '../../src/git/snapshot.ts';
import { checkHead, configWith, runCounter, SUITE, treeOf } from '../support/evidence.ts';
import { plainRepo, STARTING_FILES, TestRepo } from '../support/repo.ts';
import { tempFolder } from '../support/sandbox.ts';

const BROKEN = { ...STARTING_FILES, 'src/tax.ts': 'broken\n' };
const workingTreeOf = (repo) => withWorkingTree(openRepo(repo.root), (_, tree) => tree);
const outcome = ({ exit, how }) => `${exit} ${how}`;

test("the working tree's id is that of committing everything, and leaves no trace", async () => {
  const repo = plainRepo({ ...STARTING_FILES, '.gitignore': 'out' });
  repo.write({ 'src/tax.ts': 'edited', 'src/fmt.ts': null, 'new file.ts': 'secret', out: 'ignored' });
  const traces = () => [repo.git('count-objects'), readFileSync(repo.path('.git/index'), 'hex')];
  const before = traces();
  const [tree, files] = await withWorkingTree(openRepo(repo.root), (withObjects, id) => [
    id,
    listTree(withObjects, id),
  ]);
  assert.equal(traces(), before);
  assert.is(files.length, 5);
  repo.commit({});
  assert.is(tree, treeOf(repo));
});

test('a nested repository, even one with no commit, is left out', async () => {
  const repo = plainRepo(STARTING_FILES);
  repo.git('init', 'nested[1]');
  assert.is(await workingTreeOf(repo), treeOf(repo));
  assert.is(outcome(await checkHead(repo, 'test ! -e nested*')), '0 copy');
});

test('a repository with no index yet has a working tree', async () => {
  const repo = plainRepo();
  repo.write({ 'a.txt': 'a' });
  const tree = await workingTreeOf(repo);
  repo.commit({});
  assert.is(tree, treeOf(repo));
});

test('an edit of the same size, in the same second as the index, is seen', async () => {
  const repo = plainRepo();
  const backdate = (path) => utimesSync(repo.path(path), 1e9, 1e9);
  repo.git('config', 'core.trustCtime', 'false');
  repo.write({ 'src/tax.ts': 'broken' });
  backdate('src/tax.ts');
  repo.commit({});
  repo.write({ 'src/tax.ts': 'fixed!' });
  for (const path of ['src/tax.ts', '.git/index']) backdate(path);
  assert.is.not(await workingTreeOf(repo), treeOf(repo));
  assert.is(outcome(await checkHead(repo, SUITE)), '3 copy');
});

for (const flags of [['--assume-unchanged'], ['--skip-worktree'], ['--assume-unchanged', '--skip-worktree']]) {
  test(`a fix hidden by ${flags} earns no pass`, async () => {
    const repo = plainRepo(BROKEN);
    for (const flag of flags) repo.git('update-index', flag, 'src/tax.ts');
    repo.write({ 'src/tax.ts': 'fixed!\n' });
    assert.is.not(await workingTreeOf(repo), treeOf(repo));
    assert.is(outcome(await checkHead(repo, SUITE)), '3 copy');
    assert.match(repo.git('ls-files', '-v', 'src/tax.ts'), /^[hSs] /);
  });
}

test('a file that was only touched, or a record not yet committed, needs no copy', async () => {
  const repo = plainRepo(STARTING_FILES);
  utimesSync(repo.path('src/tax.ts'), 1e9, 1e9);
  repo.write({ '.gates/reviews/a.json': '{}' });
  assert.is(outcome(await checkHead(repo, 'touch -t 200101010000 src/fmt.ts')), '0 ran');
});

test('an edit that is undone before the run ends earns no pass', async () => {
  const repo = plainRepo(BROKEN);
  const passesOnce = `mkdir .git/once && cp src/tax.ts .git/once && echo fixed! > src/tax.ts || true; ${SUITE}`;
  const undo = 'cat .git/once/tax.ts > src/tax.ts; touch -t 200101010000 src/tax.ts';
  assert.is(outcome(await checkHead(repo, `${passesOnce}; ${undo}`)), '3 ran');
});

test("an edit that is undone in the second of the file's last change earns no pass", async () => {
  const repo = plainRepo(BROKEN);
  const passesOnce = `if mkdir .git/once; then cp src/tax.ts .git/once; echo fixed! > src/tax.ts; fi; ${SUITE}`;
  await sleep(1020 - (Date.now() % 1000));
  repo.write(BROKEN);
  repo.git('add', '.');
  assert.is(outcome(await checkHead(repo, `${passesOnce}; cat .git/once/tax.ts > src/tax.ts`)), '3 ran');
});

test('a check that regenerates a tracked file as it was is run twice only the first time', async () => {
  const repo = plainRepo(STARTING_FILES);
  const { command, runs } = runCounter();
  // A new file each time: git compares times only to the second.
  const regenerate = `${command}; old=$(mktemp .git/old.XXXXXX); mv src/tax.ts $old; cp $old src/tax.ts`;
  for (const expected of [2, 3]) {
    assert.is(outcome(await checkHead(repo, regenerate, { force: true })), '0 ran');
    assert.is(runs(), expected);
  }
});

test('where other files are written during that second run, it proves nothing', async () => {
  const touchNext = 'mkdir .git/once && file=tax || file=fmt; touch -t 200101010000 src/$file.ts';
  assert.is((await checkHead(plainRepo(STARTING_FILES), touchNext, { isWorkingTree: true })).state, 'unproven');
});

test('after a check has changed the working tree, the next one runs in a copy', async () => {
  const repo = plainRepo(BROKEN);
  const config = configWith({ checks: { format: { run: 'echo fixed! > src/tax.ts' }, test: { run: SUITE } } });
  const [format, suite] = await checkTree(openRepo(repo.root), { ...config, tree: treeOf(repo), quiet: true });
  assert.equal([format.state, outcome(suite)], ['unproven', '3 copy']);
});

for (const command of ['echo more >> src/tax.ts', 'rm src/tax.ts', 'echo more >> src/tax.ts; git commit -am Hide']) {
  for (const inCopy of [false, true]) {
    test(`${command} proves nothing ${inCopy ? 'in the copy' : 'in place'}`, async () => {
      const { state, reason } = await checkHead(plainRepo(STARTING_FILES), command, { inCopy });
      assert.is(state, 'unproven');
      assert.match(reason.why, 'src/tax.ts');
    });
  }
}

for (const flag of ['--no-sparse-index', '--sparse-index']) {
  test(`a sparse checkout (${flag}) is tested whole, unless the check's paths are all there`, async () => {
    const repo = plainRepo({ ...BROKEN, 'web/app.ts': 'app' });
    repo.git('sparse-checkout', 'set', flag, 'web');
    assert.is(await workingTreeOf(repo), treeOf(repo));
    assert.is(outcome(await checkHead(repo, SUITE)), '3 copy');
    assert.is(outcome(await checkHead(repo, 'test -f web/app.ts', { check: { paths: ['web/'] } })), '0 ran');
    assert.not.ok(repo.has('src'));
  });
}

test('the copy of a shallow, partial, sparse clone fetches the files that it needs', async () => {
  const origin = plainRepo(STARTING_FILES);
  origin.commit(BROKEN);
  origin.git('config', 'uploadpack.allowFilter', 'true');
  const clone = new TestRepo(tempFolder('clone'));
  clone.git('clone', '--filter=blob:none', '--sparse', '--depth=1', `file://${origin.root}`, '.');
  assert.is(outcome(await checkHead(clone, `git log > /dev/null; ${SUITE}`)), '3 copy');
});

test('a file with unnormalised line endings is no difference, but an edit to it is', async () => {
  const repo = plainRepo({ 'legacy.txt': 'one\r\n' });
  repo.write({ '.gitattributes': '*.txt text eol=lf\n' });
  repo.git('add', '.gitattributes');
  repo.git('commit', '-m', 'Line endings');
  utimesSync(repo.path('legacy.txt'), 1e9, 1e9);
  assert.is(outcome(await checkHead(repo, 'true')), '0 ran');
  assert.is(outcome(await checkHead(repo, 'true', { inCopy: true, force: true })), '0 copy');
  assert.is((await checkHead(repo, 'echo two >> legacy.txt')).state, 'unproven');
});

test('a run whose temporary index has gone proves nothing', async () => {
  const result = await checkHead(plainRepo(STARTING_FILES), 'rm -r .git/gates/scratch/*', { isWorkingTree: true });
  assert.match(result.reason.why, 'not known whether tracked files changed');
});

test('the temporary files of a process in another container are left alone until they are old', async () => {
  const repo = plainRepo(STARTING_FILES);
  const folders = ['99999999.0000ffff-new', '99999999.0000ffff-old'].map((name) => `.git/gates/scratch/${name}`);
  for (const folder of folders) repo.write({ [`${folder}/index`]: '' });
  utimesSync(repo.path(folders[1]), 1e9, 1e9);
  await checkHead(repo, 'true');
  assert.equal(
    folders.map((folder) => repo.has(folder)),
    [true, false],
  );
});

test('a split index works in place and in the copy', async () => {
  const repo = plainRepo(STARTING_FILES);
  repo.git('config', 'core.splitIndex', 'true');
  repo.commit({ 'a.txt': 'a' });
  assert.is(outcome(await checkHead(repo, 'git ls-files')), '0 ran');
  assert.is(outcome(await checkHead(repo, 'git ls-files', { inCopy: true, force: true })), '0 copy');
});

test('a submodule is tested as committed, not as edited', async () => {
  const library = plainRepo({ 'lib.ts': 'broken\n' });
  const repo = plainRepo(STARTING_FILES);
  repo.git('-c', 'protocol.file.allow=always', 'submodule', 'add', library.root, 'src/lib');
  repo.commit({});
  assert.is(outcome(await checkHead(repo, SUITE)), '3 ran');
  repo.write({ 'src/lib/lib.ts': 'fixed!\n' });
  const result = await checkHead(repo, SUITE);
  assert.is(outcome(result), '3 copy');
  assert.equal(result.missingFiles.changed, ['src/lib']);
  assert.is(repo.read('src/lib/lib.ts'), 'fixed!\n');
  assert.is(outcome(await checkHead(repo, 'test -f src/lib/lib.ts')), '0 copy');
  assert.is((await checkHead(repo, 'echo fixed! > src/lib/lib.ts')).state, 'unproven');
  assert.is(outcome(await checkHead(repo, SUITE)), '3 copy');

  repo.git('submodule', 'deinit', '--force', 'src/lib');
  assert.is(outcome(await checkHead(repo, SUITE, { inCopy: true })), '0 copy');
});

test.run();
