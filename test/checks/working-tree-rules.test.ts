import { chmodSync, mkdirSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { checkTree } from '../../src/checks/run.ts';
import { openRepo } from '../../src/git/repo.ts';
import { isRunning } from '../../src/lib/process.ts';
import { assertBlocked, assertPassed } from '../support/assert.ts';
import { checkHead, configWith, treeOf, until } from '../support/evidence.ts';
import { testWith } from '../support/platform.ts';
import { gatedRepo, plainRepo } from '../support/repo.ts';

async function outcome(repo, command: string, options = {}) {
  const { state, how } = await checkHead(repo, command, { force: true, ...options });
  return state === 'unproven' ? state : `${state} ${how}`;
}

for (const [file, entry, expected] of [
  ['src/build/one.js', 'src/build/one.js', 'unproven'],
  ['src/gen/one.js', 'src/gen/*.js', 'unproven'],
  ['src/gen/one.js', 'src/', 'unproven'],
  ['src/samples/web.log', 'src/**', 'unproven'],
  ['TODO.md', 'TODO.md', 'failed copy'],
  ['TODO.md', 'docs/', 'passed ran'],
  ['src/gen/one.js', 'docs/**', 'unproven'],
  ['test/samples/web.log', 'docs/**', 'unproven'],
  ['src/gen/one.txt', 'docs/**', 'unproven'],
  ['debug.log', 'debug.log', 'unproven'],
  ['debug.log', 'docs/**', 'passed ran'],
]) {
  test(`a check that reads ${file}, which is outside git, under a plan for ${entry}: ${expected}`, async () => {
    const repo = gatedRepo();
    repo.approve(`- add: ${entry}`);
    repo.write({ '.git/info/exclude': 'build/\ngen/\n*.log\n', [file]: '' });
    assert.is(await outcome(repo, `cat ${file}`), expected);
  });
}

test('whatever else git ignores, and an empty folder, earns no pass, and blocks none that does without it', async () => {
  const repo = plainRepo({ '.gitignore': '.env\n.tools\n' });
  mkdirSync(repo.path('uploads'));
  assert.is(await outcome(repo, 'ls uploads'), 'failed copy');
  repo.write({ '.env': '', '.tools/helper.js': '' });
  assert.is(await outcome(repo, 'true'), 'passed copy');
  for (const file of ['.env', '.tools/helper.js']) assert.is(await outcome(repo, `cat ${file}`), 'unproven');
  assert.is(
    await outcome(repo, 'cat .env', { isolate: { copy: ['.env'], ignore: ['.tools', 'uploads'] } }),
    'passed ran',
  );
});

test('caches, plans and an ignored lock file need no copy, and a copy gets the lock file', async () => {
  const repo = plainRepo({ '.gitignore': 'target\n__pycache__\nplans\nCargo.lock\n' });
  repo.write({ 'target/CACHEDIR.TAG': '', '__pycache__/a.pyc': '', 'plans/a.md': '', 'Cargo.lock': '' });
  assert.is(await outcome(repo, 'true'), 'passed ran');
  assert.is(await outcome(repo, 'cat Cargo.lock', { inCopy: true }), 'passed copy');

  repo.write({ 'plans/rates.json': '{}' });
  assert.is(await outcome(repo, 'test ! -e plans/rates.json'), 'passed copy');

  repo.write({ 'plans/rates.json': null, 'target/.rustc_info.json': '{}' });
  assert.is(await outcome(repo, 'test ! -e target/.rustc_info.json'), 'passed copy');
});

test('a pass is reused only while the files that isolate.copy names stay the same', async () => {
  const repo = plainRepo({ '.gitignore': '.env\ndata\n*.local\n' });
  const options = { force: false, isolate: { copy: ['.env', 'data/', '*.local'] } };
  for (const file of ['.env', 'data/deep/rates.csv', 'a.local']) {
    for (const [content, how] of [
      ['one', 'ran'],
      ['one', 'reused'],
      ['two', 'ran'],
    ]) {
      repo.write({ [file]: content });
      assert.is(await outcome(repo, 'true', options), `passed ${how}`);
    }
  }
});

test('a file that appears during the run earns no pass, unless the check itself writes it', async () => {
  const repo = plainRepo({ 'a.js': '' });
  assert.is(await outcome(repo, `touch '${repo.path('saved.js')}'; cat saved.js`), 'failed copy');
  repo.write({ 'saved.js': null });
  assert.is(await outcome(repo, 'touch output; cat output'), 'passed copy');
});

testWith('posix')('a server in a session of its own ends with the checks, unless it has left the project', async () => {
  const repo = plainRepo({
    'serve.cjs': `const child = require('child_process').spawn('sleep', ['60'], { detached: true, stdio: 'ignore', cwd: process.argv[2] });
      child.unref(); process.stdout.write(child.pid + ' ');`,
  });
  const { tail } = await checkHead(repo, 'node serve.cjs .; node serve.cjs /; false');
  const [server, daemon] = tail.trim().split(' ').map(Number);
  await until(() => !isRunning(server), 'the server was gone');
  assert.ok(isRunning(daemon));
  process.kill(daemon);
});

test('what a clean filter strips earns no pass, and a file that it leaves alone needs no copy', async () => {
  const repo = plainRepo({ '.gitattributes': '*.js filter=strip\n', 'a.js': 'shared\n' });
  repo.git('config', 'filter.strip.clean', "sed '/local/d'");
  assert.is(await outcome(repo, 'grep shared a.js'), 'passed ran');
  repo.commit({ 'a.js': 'changed\nlocal\n' });
  assert.is(await outcome(repo, 'grep local a.js'), 'failed copy');
});

test('converted line ends need no copy', async () => {
  const repo = plainRepo({ '.gitattributes': '*.bat text eol=crlf\n', 'a.bat': 'one\r\n' });
  assert.is(await outcome(repo, 'true'), 'passed ran');
});

testWith('posix')(
  'an executable bit that the commit lacks earns no pass, nor does it outlast a run in the copy',
  async () => {
    const repo = plainRepo({ 'one.sh': 'test -d .\n' });
    repo.git('config', 'core.fileMode', 'false');
    assert.is(await outcome(repo, 'sh one.sh'), 'passed ran');
    chmodSync(repo.path('one.sh'), 0o755);
    await outcome(repo, 'chmod +x one.sh');
    assert.is(await outcome(repo, './one.sh'), 'failed copy');
  },
);

const BUILD = 'mkdir -p gen && cp src/* gen/';
const builtRepo = () =>
  plainRepo({ '.gitignore': 'gen\ndist\n.env\nnode_modules\n', 'src/a': 'good', 'src/b': 'good' });

async function outcomesOf(repo, settings: object) {
  const request = { ...configWith(settings), tree: treeOf(repo), quiet: true, force: true, names: ['test'] };
  const results = await checkTree(openRepo(repo.root), request);
  return results.map(({ name, state, how }) => `${name} ${state} ${how ?? ''}`.trim());
}

test("a check waits for the build, and never sees an earlier build's output", async () => {
  const repo = builtRepo();
  const checks = { test: { run: 'cat gen/a gen/b' }, compile: { run: BUILD, role: 'build' } };
  assert.equal(await outcomesOf(repo, { checks, parallel: true }), ['compile passed ran', 'test passed ran']);
  repo.commit({ 'src/b': null });
  assert.equal(await outcomesOf(repo, { checks }), ['compile passed copy', 'test failed copy']);
  assert.equal(await outcomesOf(repo, { checks, isolate: { ignore: ['gen'] } }), [
    'compile passed ran',
    'test passed ran',
  ]);
});

test('the builds join every `after`, unless it is empty or leads to one, or a build needs the check', () => {
  const run = 'true';
  const { checks } = configWith({
    checks: {
      generate: { run },
      build: { run, after: ['generate'] },
      site: { run, role: 'build' },
      lint: { run, after: [] },
      test: { run, after: ['lint'] },
      links: { run, after: ['site'] },
      types: { run },
    },
  });
  assert.equal(
    Object.values(checks).map(({ after }) => after.join(' ')),
    ['', 'generate', '', '', 'lint build site', 'site', 'build site'],
  );
});

test('an old build folder earns no pass, also where the check builds for itself', async () => {
  const repo = builtRepo();
  repo.write({ 'dist/removed': 'good' });
  assert.is(await outcome(repo, 'cat dist/removed'), 'unproven');
  assert.is(await outcome(repo, 'mkdir -p dist; cp src/* dist; cat dist/removed'), 'failed copy');
  assert.is(await outcome(repo, 'cat src/a'), 'passed copy');
  assert.is(await outcome(repo, 'cat src/a', { isolate: { ignore: ['dist'] } }), 'passed ran');
});

test('a setup that builds always means the copy, whatever it is called, and one that only installs does once', async () => {
  const repo = builtRepo();
  repo.write({ 'gen/a': 'good', '.env': '' });
  repo.commit({ 'src/a': 'broken' });
  const twice = async (command: string, setup: string) => [
    await outcome(repo, command, { isolate: { setup } }),
    await outcome(repo, command, { isolate: { setup } }),
  ];
  assert.equal(await twice('! grep broken gen/a', BUILD), ['failed copy', 'failed copy']);
  repo.run('rm', ['-r', 'gen', '.env']);
  assert.equal(await twice('true', BUILD), ['passed copy', 'passed copy']);
  assert.equal(await twice('true', 'mkdir -p node_modules/a'), ['passed copy', 'passed ran']);
});

test('a check is skipped only where its prerequisites are unaffected too, and uncovered source gets a warning', () => {
  const checks = {
    build: { run: 'true', paths: ['src/'], onlyIfChanged: true },
    test: { run: '! grep -r broken src', paths: ['README.md'], onlyIfChanged: true },
  };
  const repo = gatedRepo({ config: { checks } });
  repo.approve('- add: tools/run.py\n- add: tools/notes.md\n- modify: src/tax.ts');
  repo.commit({ 'tools/run.py': '', 'tools/notes.md': '' });
  assertPassed(repo.gates('status'), 'test skipped', "no check's paths cover tools/run.py, so");
  repo.commit({ 'src/tax.ts': 'broken' });
  assertBlocked(repo.push(), 'test failed');
});

test('behind a waived prerequisite that fails, the block gives the further waiver', () => {
  const repo = gatedRepo({ config: { checks: { lint: { run: 'false' }, test: { run: 'true', after: ['lint'] } } } });
  const waive = (name: string) =>
    assertPassed(repo.gates('waive', 'evidence', '--check', name, '--reason', 'Known', '--yes'));
  repo.approve('- modify: src/tax.ts');
  repo.commit({ 'src/tax.ts': 'rounded' });
  waive('lint');
  assertBlocked(repo.push(), 'git gates waive evidence --check test');
  waive('test');
  assertPassed(repo.push());
});

test.run();
