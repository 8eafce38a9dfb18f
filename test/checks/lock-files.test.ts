import { symlinkSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { checkHead } from '../support/evidence.ts';
import { plainRepo } from '../support/repo.ts';

const json = JSON.stringify;
const installed = (name: string, version: string) => ({ [`node_modules/${name}/package.json`]: json({ version }) });
const START = { '.gitignore': 'node_modules\n.venv\n', 'package.json': json({ dependencies: { '@x/dep': '^2' } }) };

const npmLock = json({
  lockfileVersion: 3,
  packages: {
    'node_modules/@x/dep': { version: '2.0.0' },
    'node_modules/old/node_modules/@x/dep': { version: '1.0.0' },
    'node_modules/install-gates': { version: '9.0.0' },
  },
});
const pnpmLock = (version: string) =>
  `importers:\n  .:\n    dependencies:\n      '@x/dep':\n        version: ${version}\nsnapshots:\n  '@x/dep@1.0.0': {}\n  '@x/dep@2.0.0': {}\n`;
const inModules = (version: string) => ({ ...installed('@x/dep', version), ...installed('install-gates', '1.0.0') });
const inVenv = (version: string) => ({
  '.venv/pyvenv.cfg': '',
  [`.venv/lib/python3/site-packages/x_dep-${version}.dist-info/METADATA`]: '',
});

// Each lock file that can also keeps the old version, for another package's sake.
for (const [lock, text, install] of [
  ['package-lock.json', npmLock, inModules],
  [
    'package-lock.json',
    `\ufeff${json({ lockfileVersion: 1, dependencies: { '@x/dep': { version: '2.0.0' } } })}`,
    inModules,
  ],
  [
    'yarn.lock',
    '"@x/dep@^1":\r\n  version "1.0.0"\r\n\r\n"@x/dep@2", "@x/dep@^2":\r\n  version "2.0.0"\r\n',
    inModules,
  ],
  ['yarn.lock', '"@x/dep@npm:^1":\n  version: 1.0.0\n\n"@x/dep@npm:2, @x/dep@npm:^2":\n  version: 2.0.0\n', inModules],
  ['bun.lock', '{ "packages": { "@x/dep": ["@x/dep@2.0.0"], "old/@x/dep": ["@x/dep@1.0.0"], }, }', inModules],
  [
    'pnpm-lock.yaml',
    pnpmLock('2.0.0'),
    (version) => ({ ...inModules(version), 'node_modules/.pnpm/lock.yaml': `${pnpmLock(version)}\n` }),
  ],
  ['uv.lock', '[[package]]\nname = "x-dep"\nversion = "2.0"\n', inVenv],
  ['Pipfile.lock', json({ default: { 'X.Dep': { version: '==2.0.0' } } }), inVenv],
  ['requirements.txt', 'x-dep[all]==2.0.0 \\\r\n  --hash=sha256:00\r\n', inVenv],
]) {
  test(`packages that lag behind ${lock} give no result until they are installed: ${text.length} bytes`, async () => {
    const repo = plainRepo({ ...START, [lock]: text });
    repo.write(install('1.0.0'));
    assert.match((await checkHead(repo, 'true')).reason.why, new RegExp(`not those of ${lock}: .*dep 1.0.0`));
    repo.run('rm', ['-rf', 'node_modules', '.venv']);
    repo.write(install('2.0.0'));
    assert.is((await checkHead(repo, 'true')).how, 'ran');
  });
}

function npmRepo(files: object) {
  const repo = plainRepo({ ...START, 'package-lock.json': npmLock });
  repo.write({ ...installed('@x/dep', '2.0.0'), ...files });
  return repo;
}

test('an agreement ends when a package is replaced, also a nested one', async () => {
  const repo = npmRepo({});
  assert.is((await checkHead(repo, 'true')).state, 'passed');
  repo.write({ ...installed('old', '1.0.0'), ...installed('old/node_modules/@x/dep', '0.5.0') });
  assert.match((await checkHead(repo, ':')).reason.why, '@x/dep 0.5.0 (locked: 1.0.0)');
});

test('a package that the lock file lacks is left out of the copy, and stays in the working tree', async () => {
  const repo = npmRepo(installed('removed', '1.0.0'));
  const { state, how } = await checkHead(repo, 'ls node_modules/@x/dep; test ! -e node_modules/removed');
  assert.equal([state, how, repo.has('node_modules/removed')], ['passed', 'copy', true]);
});

test('so is a module that was put there by hand, with no manifest', async () => {
  const repo = npmRepo({ 'node_modules/stub/index.js': '', 'node_modules/shim.js': '' });
  const { state, how } = await checkHead(repo, 'test ! -e node_modules/stub && test ! -e node_modules/shim.js');
  assert.equal([state, how], ['passed', 'copy']);
});

test("a workspace's member does not get by with the top's version where it has another locked", async () => {
  const packages = { 'node_modules/dep': { version: '1.0.0' }, 'web/node_modules/dep': { version: '2.0.0' } };
  const repo = plainRepo({
    ...START,
    'web/package.json': json({ name: 'web', dependencies: { dep: '2' } }),
    'package-lock.json': json({ lockfileVersion: 3, packages }),
  });
  repo.write(installed('dep', '1.0.0'));
  symlinkSync(repo.path('web'), repo.path('node_modules/web'), 'junction');
  assert.match((await checkHead(repo, 'true')).reason.why, 'dep 1.0.0 (locked: 2.0.0)');
  repo.write({ 'web/node_modules/dep/package.json': json({ version: '2.0.0' }) });
  assert.is((await checkHead(repo, 'true')).how, 'ran');
});

test('a lock file that cannot be read gives no result', async () => {
  const repo = plainRepo({ ...START, 'package-lock.json': `<<<<<<< HEAD\n${npmLock}` });
  repo.write(inModules('1.0.0'));
  assert.match((await checkHead(repo, 'true')).reason.why, 'package-lock.json: it cannot be read');
});

test('a package from git must be at the locked commit', async () => {
  const lockAt = (digit: string) => {
    const entry = { version: '1.0.0', resolved: `git+file:///dep#${digit.repeat(40)}` };
    return json({ lockfileVersion: 3, packages: { 'node_modules/dep': entry } });
  };
  const repo = plainRepo({ ...START, 'package-lock.json': lockAt('b') });
  repo.write({ ...installed('dep', '1.0.0'), 'node_modules/.package-lock.json': lockAt('a') });
  assert.match((await checkHead(repo, 'true')).reason.why, 'locked: 1.0.0 at bbbbbbb');
  repo.write({ 'node_modules/.package-lock.json': lockAt('b') });
  assert.is((await checkHead(repo, 'true')).how, 'ran');
});

test('a setup lifts the doubt only if it is seen to install', async () => {
  const repo = npmRepo(installed('@x/dep', '1.0.0'));
  const stateWith = async (setup: string) => (await checkHead(repo, 'true', { isolate: { setup } })).state;
  assert.is(await stateWith('true'), 'unproven');
  assert.is(await stateWith(`echo '{"version":"2.0.0"}' > node_modules/@x/dep/package.json`), 'passed');
});

test.run();
