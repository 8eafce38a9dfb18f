import { createHash } from 'node:crypto';
import { mkdirSync, symlinkSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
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

async function nodeProject(manifest = {}, ofPackage = {}) {
  const repo = plainRepo({ ...IGNORE, 'package.json': json(manifest) });
  repo.write({ 'node_modules/dep/package.json': json(ofPackage), 'node_modules/dep/lib/index.js': '' });
  await writeLater(repo, { 'node_modules/.package-lock.json': '{}' });
  return repo;
}

test('an edit in an installed package earns no pass, in the working tree or the copy, until it is a committed patch', async () => {
  const repo = await nodeProject({ scripts: { prepare: 'gates arm || exit 0' } });
  await writeLater(repo, { 'node_modules/dep/.cache/a': '', 'node_modules/.vite/a.js': '' });
  assert.is(await outcome(repo), 'passed ran');
  repo.write({ 'node_modules/dep/lib/index.js': 'edited' });
  for (const inCopy of [false, true])
    assert.match(await outcome(repo, 'true', { inCopy }), 'edited after their install: node_modules/dep/lib/index.js');
  await writeLater(repo, { 'node_modules/.package-lock.json': '{}' });
  assert.match(await outcome(repo), 'edited after their install');
  assert.is(await outcome(repo, 'true', { isolate: { ignore: ['node_modules/dep'] } }), 'passed ran');
  repo.commit({ 'patches/dep+1.0.0.patch': '+++ b/node_modules/dep/lib/index.js\r\n' });
  assert.is(await outcome(repo), 'passed ran');
});

test("what a package's install script writes, or the project's, is no edit", async () => {
  const scripts = { postinstall: 'node build.js' };
  for (const repo of [await nodeProject({ scripts }), await nodeProject({}, { scripts })]) {
    await writeLater(repo, { 'node_modules/dep/lib/index.js': 'built' });
    assert.is(await outcome(repo), 'passed ran');
  }
});

testWith('posix')('a stub in place of an installed program earns no pass', async () => {
  const repo = await nodeProject();
  mkdirSync(repo.path('node_modules/.bin'));
  symlinkSync('../dep/lib/index.js', repo.path('node_modules/.bin/dep'));
  assert.is(await outcome(repo), 'passed ran');
  await writeLater(repo, { 'node_modules/.bin/jest': 'exit 0' });
  assert.match(await outcome(repo), 'edited after their install: node_modules/.bin/jest');
});

testWith('posix')('so does one under Yarn or pnpm, whose own scripts may be newer than its record', async () => {
  for (const record of ['.yarn-integrity', '.modules.yaml']) {
    const repo = plainRepo(IGNORE);
    repo.write({ [`node_modules/${record}`]: '' });
    await writeLater(repo, { 'node_modules/.bin/dep': 'exec node "$basedir/../dep/index.js" "$@"' });
    assert.is(await outcome(repo), 'passed ran');
    repo.write({ 'node_modules/.bin/jest': 'exit 0' });
    assert.match(await outcome(repo), 'edited after their install: node_modules/.bin/jest');
  }
});

test('packages that were copied in after the record of the install are not edited', async () => {
  const repo = await nodeProject();
  await writeLater(repo, { 'node_modules/dep/package.json': '{}', 'node_modules/dep/lib/index.js': '' });
  assert.is(await outcome(repo), 'passed ran');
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
