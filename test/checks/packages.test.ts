import { createHash } from 'node:crypto';
import { cpSync, linkSync, mkdirSync, rmSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertPassed } from '../support/assert.ts';
import { checkHead } from '../support/evidence.ts';
import { testWith } from '../support/platform.ts';
import { plainRepo } from '../support/repo.ts';
import { tempFolder } from '../support/sandbox.ts';

const json = JSON.stringify;
const IGNORE = { '.gitignore': 'node_modules\n.venv\n' };

async function outcome(repo, command = 'true', options = {}) {
  const { state, how, reason } = await checkHead(repo, command, { force: true, ...options });
  return reason?.why ?? `${state} ${how}`;
}

/** File times tick coarsely. */
async function writeLater(repo, files: object) {
  await sleep(20);
  repo.write(files);
}

const INDEX = 'node_modules/dep/lib/index.js';
const EDITED = `edited after their install: ${INDEX}`;
const PUBLISHED = 'one\ntwo\n';

async function nodeProject(manifest = {}, ofPackage = {}) {
  const repo = plainRepo({ ...IGNORE, 'package.json': json(manifest) });
  repo.write({ 'node_modules/dep/package.json': json({ name: 'dep', ...ofPackage }), [INDEX]: PUBLISHED });
  await writeLater(repo, { 'node_modules/.package-lock.json': '{}' });
  return repo;
}

/** The package comes from a tarball, which npm keeps in its cache. */
function installWithNpm(ofPackage = {}) {
  const source = plainRepo({
    'package.json': json({ name: 'dep', version: '1.0.0', ...ofPackage }),
    'lib/index.js': PUBLISHED,
    '.settings': PUBLISHED,
  });
  const repo = plainRepo({ ...IGNORE, 'package.json': '{}' });
  assertPassed(repo.run('npm', ['pack', source.root]));
  assertPassed(repo.run('npm', ['install', '--offline', './dep-1.0.0.tgz']));
  repo.commit({});
  return repo;
}

function setScripts(repo, scripts: object) {
  repo.commit({ 'package.json': json({ ...JSON.parse(repo.read('package.json')), scripts }) });
}

test('an edit in an installed package earns no pass, in the working tree or the copy', async () => {
  const repo = await nodeProject({ scripts: { prepare: 'husky' } });
  await writeLater(repo, {
    'node_modules/dep/.cache/a': '',
    'node_modules/dep/a.tsbuildinfo': '',
    'node_modules/.vite/a.js': '',
  });
  assert.is(await outcome(repo), 'passed ran');
  repo.write({ [INDEX]: 'edited' });
  for (const inCopy of [false, true]) assert.match(await outcome(repo, 'true', { inCopy }), EDITED);
  await writeLater(repo, { 'node_modules/.package-lock.json': '{}' });
  assert.match(await outcome(repo), EDITED);
  assert.is(await outcome(repo, 'true', { isolate: { ignore: ['node_modules/dep'] } }), 'passed ran');
});

test('a package in a node_modules that no manifest fills is left out', async () => {
  const repo = await nodeProject();
  repo.commit({ 'src/a.js': "require('stray');" });
  repo.write({ 'src/node_modules/stray/index.js': '' });
  assert.not.match(await outcome(repo, 'node src/a.js'), 'passed ');
  assert.is(await outcome(repo), 'passed copy');
});

test('a second install hides no edit, and the cache shows when one is undone', async () => {
  const repo = installWithNpm();
  await sleep(1100);
  repo.write({ [INDEX]: 'edited' });
  await writeLater(repo, { 'node_modules/.package-lock.json': repo.read('node_modules/.package-lock.json') });
  assert.match(await outcome(repo), EDITED);
  repo.write({ [INDEX]: PUBLISHED });
  assert.is(await outcome(repo), 'passed ran');
});

test('a committed patch explains its own change and no other, by the id that it gives or by the cache', async () => {
  const id = createHash('sha1').update(`blob ${PUBLISHED.length}\0${PUBLISHED}`).digest('hex').slice(0, 7);
  const hunk = `--- a/${INDEX}\n+++ b/${INDEX}\n@@ -1,2 +1,2 @@\n one\n-two\n+patched\n`;
  const withId = `diff --git a/${INDEX} b/${INDEX}\nindex ${id}..1234567 100644\n${hunk}`;
  for (const [repo, patch] of [
    [await nodeProject(), withId.replaceAll('\n', '\r\n')],
    [installWithNpm(), hunk],
  ]) {
    repo.commit({ 'patches/dep+1.0.0.patch': patch });
    setScripts(repo, { postinstall: 'patch-package' });
    await writeLater(repo, { [INDEX]: 'one\npatched\n' });
    assert.is(await outcome(repo), 'passed ran');
    await writeLater(repo, { [INDEX]: 'one\npatched\nedited\n' });
    assert.match(await outcome(repo), EDITED);
  }
});

test('a patch counts only where an install applies it', async () => {
  const repo = installWithNpm();
  const patch = `--- a/${INDEX}\n+++ b/${INDEX}\n@@ -1,2 +1,2 @@\n one\n-two\n+patched\n`;
  repo.commit({ 'patches/dep+1.0.0.patch': patch, 'tools/setup.sh': 'npx patch-package' });
  await writeLater(repo, { [INDEX]: 'one\npatched\n' });
  setScripts(repo, { prepare: 'install-gates install', postinstall: 'husky', fix: 'patch-package' });
  const { reason } = await checkHead(repo, 'true', { force: true });
  assert.match(reason.why, 'patches/dep+1.0.0.patch, which no install applies');
  assert.match(reason.fix, "npm pkg set 'scripts.postinstall=husky && patch-package'");
  assert.match(await outcome(repo, 'true', { isolate: { setup: 'true patch-package' } }), 'passed');
  setScripts(repo, { prepare: 'npm run setup', setup: 'sh ./tools/setup.sh' });
  assert.is(await outcome(repo), 'passed ran');
});

test('the cache shows an edit with an old time, in a copied folder or in a dotfile, and a deleted file', async () => {
  const repo = installWithNpm();
  const [folder, saved] = [repo.path('node_modules/dep'), tempFolder('dep')];
  cpSync(folder, saved, { recursive: true });
  async function replaceFolder(change = () => {}) {
    rmSync(folder, { recursive: true });
    cpSync(saved, folder, { recursive: true });
    change();
    await writeLater(repo, { 'node_modules/.package-lock.json': repo.read('node_modules/.package-lock.json') });
    return outcome(repo);
  }
  assert.is(await outcome(repo), 'passed ran');
  repo.write({ [INDEX]: 'edited' });
  utimesSync(repo.path(INDEX), 1000, 1000);
  assert.match(await outcome(repo), EDITED);
  assert.match(await replaceFolder(() => repo.write({ [INDEX]: 'edited' })), EDITED);
  assert.match(await replaceFolder(() => rmSync(repo.path(INDEX))), EDITED);
  assert.match(await replaceFolder(() => repo.write({ 'node_modules/dep/.settings': '' })), 'dep/.settings');
  assert.is(await replaceFolder(() => repo.write({ 'node_modules/dep/.cache': '' })), 'passed ran');
});

test('an install script explains the files that it adds, and no later change to a published one', async () => {
  const repo = installWithNpm({ scripts: { postinstall: 'exit 0' } });
  await writeLater(repo, { 'node_modules/dep/lib/generated.js': '' });
  assert.is(await outcome(repo), 'passed ran');
  repo.write({ [INDEX]: 'edited' });
  assert.match(await outcome(repo), EDITED);
});

test("with no cache, only binary files and node-gyp's folder count as built", async () => {
  const repo = await nodeProject();
  repo.write({ 'node_modules/dep/binding.gyp': '' });
  await writeLater(repo, { 'node_modules/.package-lock.json': '{}' });
  await writeLater(repo, { 'node_modules/dep/build/Makefile': '' });
  writeFileSync(repo.path('node_modules/dep/engine.node'), Buffer.from([0, 255]));
  assert.is(await outcome(repo), 'passed ran');
  repo.write({ [INDEX]: 'edited' });
  assert.match(await outcome(repo), EDITED);
});

testWith('posix')('a link in .bin must lead to the program that a package declares under that name', async () => {
  const repo = await nodeProject({}, { bin: 'lib/index.js' });
  repo.commit({ 'tools/package.json': json({ name: 'tools', bin: { own: 'own.js' } }), 'tools/own.js': '' });
  mkdirSync(repo.path('node_modules/.bin'));
  symlinkSync('../dep/lib/index.js', repo.path('node_modules/.bin/dep'));
  symlinkSync('../../tools/own.js', repo.path('node_modules/.bin/own'));
  assert.is(await outcome(repo), 'passed ran');
  const jest = repo.path('node_modules/.bin/jest');
  for (const target of ['../dep/lib/index.js', process.execPath, undefined]) {
    if (target) symlinkSync(target, jest);
    else writeFileSync(jest, 'exit 0');
    assert.match(await outcome(repo), 'edited after their install: node_modules/.bin/jest');
    rmSync(jest);
  }
});

testWith('posix')("pnpm's scripts may be newer than its record, but not differ from each other", async () => {
  const repo = await nodeProject({}, { bin: { a: 'lib/index.js', b: 'lib/index.js' } });
  mkdirSync(repo.path('node_modules/.bin'));
  await writeLater(repo, { 'node_modules/.modules.yaml': '', 'node_modules/.pnpm-workspace-state-v1.json': '' });
  const script = 'exec node "$basedir/../dep/lib/index.js" "$@"';
  const honest = { 'node_modules/.bin/a': script, 'node_modules/.bin/b': script };
  await writeLater(repo, honest);
  assert.is(await outcome(repo), 'passed ran');
  for (const edited of [`${script} || true`, script.replace('lib/index.js', 'package.json'), 'exit 0']) {
    repo.write({ 'node_modules/.bin/a': edited });
    assert.match(await outcome(repo), 'edited after their install: node_modules/.bin/a');
  }
});

test('packages that were copied in after the record of the install are not edited, but one that was replaced later is', async () => {
  const repo = await nodeProject();
  await writeLater(repo, { 'node_modules/dep/package.json': '{}', [INDEX]: '' });
  assert.is(await outcome(repo), 'passed ran');
  await sleep(1100);
  repo.write({ 'node_modules/dep/package.json': '{}', [INDEX]: 'replaced' });
  assert.match(await outcome(repo), EDITED);
});

test('a file that is a hard link to the source of a local dependency changes with it', async () => {
  const repo = await nodeProject({ dependencies: { dep: 'file:./local' } });
  repo.commit({ 'local/lib/index.js': '' });
  rmSync(repo.path(INDEX));
  linkSync(repo.path('local/lib/index.js'), repo.path(INDEX));
  await writeLater(repo, { 'local/lib/index.js': 'changed' });
  repo.commit({});
  assert.is(await outcome(repo), 'passed ran');
  rmSync(repo.path(INDEX));
  repo.write({ [INDEX]: 'edited' });
  assert.match(await outcome(repo), EDITED);
});

test('a link to a folder outside the project earns no pass in place of a version', async () => {
  const repo = await nodeProject({ dependencies: { lib: '^1.0.0' } });
  symlinkSync(tempFolder('lib'), repo.path('node_modules/lib'), 'junction');
  assert.match(await outcome(repo), 'lib linked to a folder outside the project');
  repo.commit({ 'package.json': json({ dependencies: { lib: 'file:../lib' } }) });
  assert.is(await outcome(repo), 'passed ran');
});

const SITE = '.venv/lib/python3/site-packages';

function pythonProject(lock: object, modules: Record<string, string>) {
  const repo = plainRepo({ ...IGNORE, ...lock });
  const digest = createHash('sha256').update('original').digest('base64url');
  repo.write({ '.venv/pyvenv.cfg': '' });
  for (const [name, path] of Object.entries(modules)) {
    repo.write({ [`${SITE}/${path}`]: 'original' });
    repo.write({ [`${SITE}/${name}-1.0.dist-info/RECORD`]: `${path},sha256=${digest},8\r\n` });
  }
  return repo;
}

test('a Python package counts as edited only if its content differs from the record', async () => {
  const repo = pythonProject({}, { dep: 'dep/core.py' });
  await writeLater(repo, { [`${SITE}/dep/core.py`]: 'original' });
  assert.is(await outcome(repo), 'passed ran');
  repo.write({ [`${SITE}/dep/core.py`]: 'edited' });
  assert.match(await outcome(repo), `edited after their install: ${SITE}/dep/core.py`);
});

test('a Python package that the lock file lacks is left out of the copy, and the message names it', async () => {
  const lock = { 'uv.lock': '[[package]]\nname = "dep"\nversion = "1.0"\n' };
  const repo = pythonProject(lock, { dep: 'space/dep/a.py', extra: 'space/extra/a.py', pip: 'pip/a.py' });
  assert.is(await outcome(repo, `ls ${SITE}/{space/dep,pip}`), 'passed copy');
  assert.match(await outcome(repo, `ls ${SITE}/space/extra`), `with these ignored files: ${SITE}/space/extra`);
});

test('a Python project that was installed as a copy is tested with the code of the commit', async () => {
  const installed = `${SITE}/app/core.py`;
  const sources = { 'src/app/core.py': 'original', 'tests/data/app/core.py': 'a fixture' };
  const repo = pythonProject(sources, { app: 'app/core.py' });
  const origin = { dir_info: {}, url: pathToFileURL(repo.path('.')) };
  repo.write({ [`${SITE}/app-1.0.dist-info/direct_url.json`]: json(origin) });
  assert.is(await outcome(repo, `grep original ${installed}`), 'passed ran');
  repo.commit({ 'src/app/core.py': 'changed' });
  assert.is(await outcome(repo, `grep changed ${installed}`), 'passed copy');
  assert.is(await outcome(repo, `grep original ${installed}`), 'failed copy');
  assert.is(repo.read(installed), 'original');
});

test.run();
