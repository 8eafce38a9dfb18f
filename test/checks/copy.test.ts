import { chmodSync, existsSync, linkSync, mkdirSync, readdirSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { makeNewerThan } from '../../src/checks/isolation/copy.ts';
import { removeAll } from '../../src/checks/isolation/mirror.ts';
import { withSlot } from '../../src/checks/isolation/pool.ts';
import { checkTree } from '../../src/checks/run.ts';
import { openRepo } from '../../src/git/repo.ts';
import { proveCopy } from '../../src/install/doctor/prove-copy.ts';
import { processTag } from '../../src/lib/process.ts';
import { checkHead, configWith, runCounter, treeOf } from '../support/evidence.ts';
import { testWith } from '../support/platform.ts';
import { plainRepo, TestRepo } from '../support/repo.ts';
import { tempFolder, writeFiles } from '../support/sandbox.ts';

const FILES = {
  '.gitignore': 'node_modules\n.env\ndist\n.venv\n',
  'package.json': '{"dependencies":{"dep":"1"}}',
  'package-lock.json': '{"v":1}',
  'packages/lib/index.js': 'committed',
  'packages/lib/package.json': '{}',
};

function installedRepo() {
  const repo = plainRepo(FILES);
  repo.write({ 'node_modules/dep/index.js': 'dep', 'packages/lib/node_modules/inner/index.js': 'inner' });
  return repo;
}

const inCopy = (repo, command, options = {}) => checkHead(repo, command, { inCopy: true, force: true, ...options });
const assertPasses = (result) =>
  assert.equal([result.state, result.how], ['passed', 'copy'], result.tail ?? result.reason?.why);
const outputOf = async (repo, command) => (await inCopy(repo, `${command}; false`)).tail;

testWith('posix')('the copy lies outside the repository, has its dependencies, and is used again', async () => {
  const repo = installedRepo();
  const folder = await outputOf(repo, 'pwd');
  assert.not.ok(folder.startsWith(repo.root));
  assertPasses(await inCopy(repo, 'cat node_modules/dep/index.js packages/lib/node_modules/inner/index.js'));
  assert.is(await outputOf(repo, 'pwd'), folder);
});

test("a write in the copy never reaches the user's files", async () => {
  const repo = installedRepo();
  assertPasses(
    await inCopy(repo, 'echo spoilt > node_modules/dep/index.js; rm -r packages/lib/node_modules/*; git tag x'),
  );
  assert.is(repo.read('node_modules/dep/index.js'), 'dep');
  assert.ok(repo.has('packages/lib/node_modules/inner/index.js'));
  assert.is(repo.git('tag'), '');
});

testWith('posix')(
  'links and launchers lead to the committed code, and links out of the repository still work',
  async () => {
    const repo = installedRepo();
    const outside = plainRepo({ 'index.js': 'outside' });
    symlinkSync('../packages/lib', repo.path('node_modules/relative'));
    symlinkSync(repo.path('packages/lib'), repo.path('node_modules/absolute'));
    symlinkSync(join('../..', outside.root.slice(dirname(repo.root).length)), repo.path('node_modules/outside'));
    repo.write({
      'packages/lib/index.js': 'unstaged',
      'node_modules/.bin/tool': `cat '${repo.root}/packages/lib/index.js'`,
    });
    const command = 'cat node_modules/{relative,absolute,outside}/index.js; sh node_modules/.bin/tool';
    assert.is(await outputOf(repo, command), 'committedcommittedoutsidecommitted');
  },
);

testWith('symlinks')('a node_modules that is itself a link is copied, not linked', async () => {
  const main = installedRepo();
  const repo = plainRepo(FILES);
  symlinkSync(main.path('node_modules'), repo.path('node_modules'));
  assertPasses(await inCopy(repo, 'rm node_modules/dep/index.js'));
  assert.ok(main.has('node_modules/dep/index.js'));
});

test('a worktree inside the main one brings the modules that it finds there', async () => {
  const main = installedRepo();
  main.git('worktree', 'add', '.trees/task');
  assertPasses(await inCopy(new TestRepo(main.path('.trees/task')), 'node -p "require.resolve(\'dep\')"'));
});

test('dependencies are copied once, and then only where they differ', async () => {
  const repo = installedRepo();
  const state = () => outputOf(repo, 'node -p "fs.statSync(\'node_modules/dep/index.js\').ctimeMs"');
  const first = await state();
  repo.commit({ 'package-lock.json': '{"v":2}', 'node_modules/.package-lock.json': 'installed again' });
  assert.is(await state(), first);
  repo.write({ 'node_modules/dep/index.js': 'pat' });
  repo.write({ 'node_modules/.package-lock.json': 'installed once more' });
  assertPasses(
    await inCopy(repo, 'grep pat node_modules/dep/index.js; echo spoilt | tee node_modules/dep/{index,new}.js'),
  );
  assertPasses(await inCopy(repo, 'grep pat node_modules/dep/index.js; test ! -e node_modules/dep/new.js'));
});

for (const file of ['dist/api/client.js', 'node_modules/.prisma/client/index.js']) {
  test(`${file} is brought again when it has been generated again`, async () => {
    const repo = installedRepo();
    for (const version of ['first', 'second']) {
      repo.write({ [file]: version });
      assertPasses(await inCopy(repo, `grep ${version} ${file}`, { isolate: { copy: ['dist', '**/node_modules'] } }));
    }
  });
}

test("the working tree's build never looks up to date in the copy", async () => {
  const repo = installedRepo();
  const build = 'test dist/out -nt packages/lib/index.js || cp packages/lib/index.js dist/out; grep committed dist/out';
  for (const version of ['first', 'second']) {
    repo.write({ 'packages/lib/index.js': version, 'dist/out': version });
    assertPasses(await inCopy(repo, build, { isolate: { copy: ['dist'] } }));
  }
});

testWith('posix')('a damaged copy is made anew', async () => {
  const repo = installedRepo();
  const folder = await outputOf(repo, 'pwd');
  writeFileSync(join(folder, '.git/gates-index'), 'damaged');
  assertPasses(await inCopy(repo, 'test -f node_modules/dep/index.js'));
});

test('nothing else of an earlier run is left', async () => {
  const repo = installedRepo();
  await inCopy(repo, 'mkdir dist; touch dist/old stray; echo spoilt > packages/lib/index.js');
  repo.commit({ 'package.json': null });
  assertPasses(
    await inCopy(repo, 'test ! -e dist -a ! -e stray -a ! -e package.json; grep committed packages/lib/index.js'),
  );
});

test('an ignored file is there only when isolate.copy names it, and a failure says so', async () => {
  const repo = installedRepo();
  repo.write({ '.env': 'one', 'dist/deep/a.js': '', 'dist/b.js': '' });
  assert.equal((await inCopy(repo, 'cat .env')).missingFiles.ignored, ['.env', 'dist']);
  const isolate = { copy: ['.env', 'dist/deep/'] };
  assertPasses(await inCopy(repo, 'grep one .env; cat dist/deep/a.js; test ! -e dist/b.js', { isolate }));
  repo.write({ '.env': 'two' });
  assertPasses(await inCopy(repo, 'grep two .env', { isolate }));
});

test('isolate.copy never brings a file that git add was forgotten for, nor an edit to a tracked one', async () => {
  const repo = installedRepo();
  repo.write({ 'packages/lib/index.js': 'unstaged', 'packages/lib/forgotten.js': '' });
  const command =
    'grep committed packages/lib/index.js; test ! -e packages/lib/forgotten.js -a -d packages/lib/node_modules';
  assertPasses(await inCopy(repo, command, { isolate: { copy: ['packages/'] } }));
});

test('git in the copy sees the tree and the history, in a SHA-256 repository too', async () => {
  for (const format of ['sha1', 'sha256']) {
    const repo = plainRepo(FILES, `--object-format=${format}`);
    assertPasses(
      await inCopy(repo, `test -z "$(git status -s)"; test $(git rev-parse main) = ${repo.git('rev-parse', 'HEAD')}`),
    );
  }
});

test("the user's checkout filters apply in the copy", async () => {
  const repo = plainRepo();
  for (const direction of ['clean', 'smudge']) repo.git('config', `filter.rot.${direction}`, 'tr a-z n-za-m');
  repo.commit({ '.gitattributes': 'secret filter=rot\n', secret: 'plain' });
  assertPasses(await inCopy(repo, 'grep plain secret'));
});

for (const [file, content, state] of [
  ['package-lock.json', '{"v":2}', 'unproven'],
  ['package.json', '{"dependencies":{"dep":"2"}}', 'unproven'],
  ['package.json', '{"dependencies":{"dep":"1"},"description":"new"}', 'passed'],
]) {
  test(`with an unstaged ${file} of ${content}, the result is ${state}`, async () => {
    const repo = installedRepo();
    const counter = runCounter();
    repo.write({ [file]: content });
    assert.is((await checkHead(repo, counter.command)).state, state);
    assert.is(counter.runs(), state === 'passed' ? 1 : 0);
    assertPasses(await checkHead(repo, 'ls node_modules/new', { isolate: { setup: 'mkdir -p node_modules/new' } }));
  });
}

test('a patch for a package that is not committed gives no result, also with a setup that only builds', async () => {
  const repo = installedRepo();
  repo.write({ 'patches/dep+1.0.0.patch': 'fix' });
  for (const setup of [null, 'npm run build'])
    assert.match((await checkHead(repo, 'true', { isolate: { setup } })).reason.why, 'patches/dep+1.0.0.patch');
});

test("the working tree's build earns no pass where the code differs, unless it is rebuilt", async () => {
  const repo = installedRepo();
  repo.write({ 'packages/lib/index.js': 'unstaged', 'dist/out': 'unstaged' });
  const isolate = { copy: ['dist'] };
  assert.match((await checkHead(repo, 'grep unstaged dist/out', { isolate })).reason.why, "working tree's dist");
  assertPasses(await checkHead(repo, 'cp packages/lib/index.js dist/out', { isolate }));
});

test('the copy is on the branch, and has the remotes and the neighbouring folders, but not their build output', async () => {
  const parent = tempFolder('parent');
  writeFiles(parent, { 'shared-lib/index.js': '', 'build/app': '', 'app/a.js': '' });
  const repo = new TestRepo(join(parent, 'app'));
  repo.git('init', '--initial-branch=work');
  repo.commit({});
  repo.git('remote', 'add', 'origin', '../origin.git');
  repo.git('update-ref', 'refs/remotes/origin/main', 'HEAD');
  repo.git('symbolic-ref', 'refs/remotes/origin/HEAD', 'refs/remotes/origin/main');
  const asksGit =
    'git branch --show-current; git remote get-url origin; git symbolic-ref --short refs/remotes/origin/HEAD';
  assert.is(await outputOf(repo, `${asksGit}; ls ..`), 'work\n../origin.git\norigin/main\napp\nshared-lib');
  assertPasses(await inCopy(repo, 'git remote remove origin || true; git config user.name Other'));
  assert.is(repo.git('remote'), 'origin');
  assert.ok(existsSync(join(parent, 'shared-lib/index.js')));
});

test("a failure for want of an ignored file is no result, and a real one is the code's", async () => {
  const repo = installedRepo();
  repo.write({ 'dist/out': '', 'packages/lib/index.js': 'unstaged' });
  assert.match((await checkHead(repo, 'test -f dist/out')).reason.why, /passes there with these ignored files: dist$/);
  repo.commit({ 'packages/lib/index.js': 'broken' });
  repo.write({ 'packages/lib/index.js': 'fixed' });
  assert.is((await checkHead(repo, '! grep broken packages/lib/index.js')).state, 'failed');
});

test('an ignored file that made no difference does not make each failure run twice', async () => {
  const repo = installedRepo();
  const counter = runCounter();
  const command = `${counter.command}; grep committed packages/lib/index.js`;
  repo.write({ '.env': '' });
  assertPasses(await checkHead(repo, command));
  repo.commit({ 'packages/lib/index.js': 'broken' });
  for (const runs of [3, 4]) assert.equal([(await checkHead(repo, command)).state, counter.runs()], ['failed', runs]);
});

test('ignored files are not blamed for a failure that was repeated with them', async () => {
  const repo = installedRepo();
  const command = 'grep committed packages/lib/index.js';
  repo.write({ '.env': '' });
  assertPasses(await checkHead(repo, command));
  const blamed = async () => (await checkHead(repo, command)).missingFiles.ignored;
  repo.commit({ 'packages/lib/index.js': 'broken' });
  assert.equal([await blamed(), await blamed()], [[], []]);
  repo.commit({ 'packages/lib/index.js': 'needs .env' });
  assert.equal(await blamed(), ['.env']);
});

testWith('posix')('a check that can only pass in the working tree has no result in a copy', async () => {
  const repo = plainRepo(FILES);
  const command = `test "$(pwd -P)" = '${repo.root}'`;
  assert.is((await checkHead(repo, command)).state, 'passed');
  repo.commit({ 'packages/lib/index.js': 'next' });
  repo.write({ 'packages/lib/index.js': 'unstaged' });
  assert.match((await checkHead(repo, command)).reason.why, 'earns no pass there either');
});

test('a read-only folder that a check leaves does not stop the next run', async () => {
  const repo = installedRepo();
  for (let run = 0; run < 2; run++) assertPasses(await inCopy(repo, 'mkdir out; touch out/file; chmod 555 out'));
  await inCopy(repo, 'true');
});

testWith('posix')('a read-only folder is removed for a user other than root too', () => {
  const [folder, before, user] = [tempFolder('read-only'), process.cwd(), process.geteuid()];
  chmodSync(folder, 0o777);
  process.chdir(folder);
  process.seteuid(user || 65534);
  try {
    mkdirSync('out/cache/module', { recursive: true });
    chmodSync('out/cache', 0o555);
    removeAll('out');
  } finally {
    process.seteuid(user);
    process.chdir(before);
  }
  assert.equal(readdirSync(folder), []);
});

test("compiled crates stay for the next run, but not Cargo's programs", async () => {
  const repo = plainRepo({ 'Cargo.toml': '' });
  await inCopy(repo, 'mkdir -p target/debug/deps; touch target/debug/{app,deps/crate}');
  assertPasses(await inCopy(repo, 'test -f target/debug/deps/crate -a ! -e target/debug/app'));
});

test("Gradle's classes stay for the next run, but not its archives or test results", async () => {
  const repo = plainRepo({ 'app/build.gradle.kts': '' });
  await inCopy(repo, 'for each in app/build/{classes,libs} web/build/classes; do mkdir -p $each; touch $each/a; done');
  assertPasses(await inCopy(repo, 'test -f app/build/classes/a -a ! -e app/build/libs -a ! -e web'));
});

test('a file that the copy is given makes the sources look new only when it has changed', async () => {
  const repo = installedRepo();
  const timeOfSource = async () =>
    (await inCopy(repo, `node -p "fs.statSync('package.json').mtimeMs"; false`, { isolate: { copy: ['.env'] } })).tail;
  repo.write({ '.env': 'one' });
  const first = await timeOfSource();
  assert.is(await timeOfSource(), first);
  repo.write({ '.env': 'two' });
  assert.is.not(await timeOfSource(), first);
});

test('a source that was made newer than a build stays clear of it, however its time is rounded', () => {
  const folder = tempFolder('times');
  writeFiles(folder, { source: '' });
  const soon = Date.now() + 60_000;
  for (let step = 0; step < 20; step++) {
    const built = soon + step * 7 + 0.9995;
    makeNewerThan(built, folder, [{ path: 'source' }]);
    assert.ok(statSync(join(folder, 'source')).mtimeMs > built + 1);
  }
});

test("a write in the copy does not reach pnpm's store", async () => {
  const repo = installedRepo();
  repo.write({ 'node_modules/.pnpm/large': 'x'.repeat(20_000) });
  linkSync(repo.path('node_modules/.pnpm/large'), join(tempFolder('store'), 'large'));
  assertPasses(await inCopy(repo, 'echo spoilt > node_modules/.pnpm/large'));
  assert.is(repo.read('node_modules/.pnpm/large').length, 20_000);
});

test('proveCopy proposes the settings with which the checks pass', async () => {
  const repo = plainRepo({ ...FILES, 'package.json': '{"scripts":{"build":"mkdir dist"}}' });
  repo.write({ '.env': '', 'dist/out': '' });
  const prove = (run, isolate = {}) =>
    proveCopy(openRepo(repo.root), configWith({ checks: { test: { run } }, isolate }), true);
  const { passes, proposed } = await prove('ls .env dist');
  assert.equal([passes, proposed], [false, { copy: ['**/node_modules', '.env'], setup: 'npm run build' }]);
  assert.ok((await prove('ls .env dist', proposed)).passes);
  assert.match((await prove('false')).findings[0].message, 'fails in a copy');
});

test('one setup serves all the checks', async () => {
  const repo = installedRepo();
  const { command, runs } = runCounter();
  const config = configWith({
    checks: { a: { run: 'ls dist' }, b: { run: 'cd dist' } },
    isolate: { setup: `${command}; mkdir dist` },
  });
  for (const result of await checkTree(openRepo(repo.root), {
    ...config,
    tree: treeOf(repo),
    inCopy: true,
    quiet: true,
  }))
    assertPasses(result);
  assert.is(runs(), 1);
});

test('a setup that fails gives no result, and its output is shown', async () => {
  const result = await inCopy(installedRepo(), 'true', { isolate: { setup: 'echo offline; false | cat' } });
  assert.equal([result.state, result.tail], ['unproven', 'offline']);
});

test('runs at the same time get a copy each, and at most four copies stay', async () => {
  const { root } = plainRepo();
  const slots = await Promise.all(Array.from({ length: 6 }, () => withSlot(root, async (slot) => slot)));
  assert.is(new Set(slots).size, 6);
  assert.is(slots.filter(existsSync).length, 4);
});

test('the copy of a killed run is removed', async () => {
  const { root } = plainRepo();
  const pool = await withSlot(root, async (slot) => dirname(slot));
  mkdirSync(join(pool, 'killed', `busy-${processTag().replace(/^\d+/, '99999999')}`), { recursive: true });
  await withSlot(root, async () => {});
  assert.not.ok(existsSync(join(pool, 'killed')));
});

test.run();
