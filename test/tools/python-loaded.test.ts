import { createHash } from 'node:crypto';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { checkHead } from '../support/evidence.ts';
import { plainRepo } from '../support/repo.ts';
import { tempFolder } from '../support/sandbox.ts';

const SOURCES = { 'src/app/__init__.py': '', 'src/app/core.py': 'x = 1\n' };
const INSTALLED = { 'app/__init__.py': '', 'app/core.py': 'x = 1\n' };

/** A project, and an environment that is not a virtual one. */
function project(files = {}, sitePath = join(tempFolder('python'), 'site-packages')) {
  const repo = plainRepo({ ...SOURCES, ...files });
  const site = sitePath.startsWith('.venv') ? repo.path(sitePath) : sitePath;
  const write = async (contents: Record<string, string>) => {
    // File times tick coarsely.
    await sleep(20);
    for (const [path, text] of Object.entries(contents)) {
      mkdirSync(dirname(join(site, path)), { recursive: true });
      writeFileSync(join(site, path), text);
    }
    await sleep(20);
  };
  const install = (name: string, contents: Record<string, string>, from?: string) => {
    const digestOf = (text: string) => createHash('sha256').update(text).digest('base64url');
    const rows = Object.entries(contents).map(([path, text]) => `${path},sha256=${digestOf(text)},1\r\n`);
    const origin = from && JSON.stringify({ dir_info: {}, url: pathToFileURL(from) });
    const info = `${name}-1.0.dist-info`;
    return write({
      ...contents,
      ...(origin && { [`${info}/direct_url.json`]: origin }),
      [`${info}/RECORD`]: rows.join(''),
    });
  };
  const run = async (code: string, options = {}, prefix = '') => {
    const command = `${prefix}python3 -B -c "import sys; sys.path.append('${sitePath}'); ${code}"`;
    const { state, reason } = await checkHead(repo, command, { force: true, ...options });
    return reason?.why ?? state;
  };
  return { repo, site, write, install, run };
}

test('an installed copy of the project earns a pass only while what is loaded is the code under test', async () => {
  const { repo, install, run } = project({ 'src/app/page.html': 'old' });
  await install('app', { ...INSTALLED, 'app/page.html': 'old' }, repo.root);
  assert.is(await run('import app.core'), 'passed');
  repo.commit({ 'src/app/core.py': 'broken' });
  for (const inCopy of [false, true]) assert.match(await run('import app.core', { inCopy }), 'app/core.py is not from');
  assert.match(await run('import app.core, os; os._exit(0)'), 'app/core.py is not from');
  assert.is(await run('import app'), 'passed');
  repo.commit({ 'src/app/page.html': 'new' });
  assert.match(await run('import app'), 'app/page.html is not from');
  assert.is(await run("sys.path.insert(0, 'src'); import app"), 'passed');
});

test('a deleted or forgotten module earns no pass, but one that the build generates or rewrites does', async () => {
  const { repo, install, run } = project({ '.gitignore': '_version.py\n' });
  repo.write({ 'src/app/_version.py': '', 'src/app/forgotten.py': '' });
  const made = { 'app/__init__.py': 'version = 1', 'app/_version.py': '', 'app/_built.py': '', 'app/forgotten.py': '' };
  await install('app', { ...INSTALLED, ...made }, repo.root);
  assert.is(await run('from app import core, _version, _built'), 'passed');
  assert.match(await run('import app.forgotten'), 'app/forgotten.py is not from');
  rmSync(repo.path('src/app/core.py'));
  repo.commit({ 'README.md': '' });
  assert.match(await run('import app.core'), 'app/core.py is not from');
});

test('an extension counts until its sources change, also in the copy of a virtual environment', async () => {
  const files = { '.gitignore': '.venv\n', 'native/lib.c': 'old' };
  const { repo, install, run } = project(files, '.venv/lib/python3/site-packages');
  repo.write({ '.venv/pyvenv.cfg': '' });
  await install('app', { ...INSTALLED, 'app/_fast.so': '' }, repo.root);
  const find = "import importlib.util; importlib.util.find_spec('app._fast')";
  repo.commit({ 'src/app/core.py': 'x = 2\n' });
  assert.is(await run(`import app.core; ${find}`), 'passed');
  repo.commit({ 'native/lib.c': 'new' });
  assert.match(await run(find), 'app/_fast.so is not from');
});

test("a wheel is known by the project's name", async () => {
  const { repo, install, run } = project({ 'pyproject.toml': '[project]\nname = "My-App"\n' });
  await install('my_app', INSTALLED, repo.path('dist/my_app.whl'));
  assert.is(await run('import app.core'), 'passed');
  repo.commit({ 'src/app/core.py': 'broken' });
  assert.match(await run('import app.core'), 'app/core.py is not from');
});

test('a wheel that only setup.py names is known by its files, and a vendored package is not', async () => {
  const { repo, install, run } = project({ 'setup.py': '', 'vendor/dep/core.py': 'patched = 1' });
  await install('app', INSTALLED, repo.path('dist/app.whl'));
  await install('dep', { 'dep/core.py': '' }, repo.path('dist/dep.whl'));
  repo.commit({ 'vendor/dep/core.py': 'patched = 2' });
  assert.is(await run('import app.core, dep.core'), 'passed');
  repo.commit({ 'src/app/core.py': 'broken' });
  assert.match(await run('import app.core'), 'app/core.py is not from');
});

test('a copy from a git URL is judged by its commit, also with JUnit files as the report', async () => {
  const { repo, write, install, run } = project({ 'setup.py': '' });
  const origin = { url: 'https://example.com/app.git', vcs_info: { commit_id: repo.git('rev-parse', 'HEAD').trim() } };
  repo.commit({ 'src/app/core.py': 'broken' });
  await install('app', { ...INSTALLED, 'app/__init__.py': 'version = 1' });
  await write({ 'app-1.0.dist-info/direct_url.json': JSON.stringify(origin) });
  assert.is(await run('import app'), 'passed');
  assert.match(await run('import app.core'), 'app/core.py is not from');
  const junit = { check: { report: 'junit.xml' } };
  for (const prefix of ['', 'PYTHONPATH=lib ']) {
    assert.is(await run('import app', junit, prefix), 'passed');
    assert.match(await run('import app.core', junit, prefix), 'app/core.py is not from');
  }
});

test('a release from an index is known by its import paths, wherever the manifest puts them', async () => {
  const files = { 'setup.py': "package_dir = {'': 'lib'}", 'lib/util.py': '', 'src/app/page.html': 'old' };
  const { repo, write, install, run } = project(files);
  await install('app', { ...INSTALLED, 'app/page.html': 'old' });
  await write({ 'util.py': '' });
  assert.is(await run('import app.core, util'), 'passed');
  repo.commit({ 'src/app/core.py': 'x = 2', 'lib/util.py': 'x = 2' });
  assert.match(await run('import app.core'), 'app/core.py is not from');
  assert.match(await run('import util'), 'util.py is not from');
  assert.is(await run("sys.path.insert(0, 'src'); import app.core"), 'passed');
  repo.commit({ 'src/app/page.html': 'new' });
  assert.match(await run('import app'), 'app/page.html is not from');
});

test("a tool may need a release of the project, as long as the tests do not get it in place of the tree's", async () => {
  const { write, install, run } = project({ 'test_app.py': 'import app.core' });
  await install('app', { ...INSTALLED, 'app/core.py': 'x = 0' });
  await install('tool', { 'tool.py': 'import app.core' });
  await write({ 'tool-1.0.dist-info/METADATA': 'Requires-Dist: App>=1\n' });
  assert.is(await run('import tool'), 'passed');
  const ownProcess = "import os; os.environ['PYTHONPATH'] += os.pathsep + 'src'; import subprocess";
  assert.is(
    await run(`import tool; ${ownProcess}; subprocess.check_call([sys.executable, '-Bm', 'test_app'])`),
    'passed',
  );
  assert.match(await run('import tool, test_app'), 'app/core.py is not from');
});

test('a wrapper that is named after a dependency is no release', async () => {
  const { install, run } = project({ 'src/redis/__init__.py': 'wraps = 1' });
  await install('redis', { 'redis/__init__.py': 'from . import a, b', 'redis/a.py': '', 'redis/b.py': '' });
  assert.is(await run('import redis, src.redis'), 'passed');
});

test('an edit in a shared environment counts where the file is loaded and has a record', async () => {
  const { site, write, install, run } = project();
  await install('dep', { 'dep.py': '', 'unused.py': '' });
  await install('moved', { 'moved.py': '' });
  await write({ 'moved-1.0.dist-info/INSTALLER': 'conda\n', 'moved.py': 'prefix = 1' });
  await write({ 'unused.py': 'x = 1', 'unrecorded.py': '' });
  assert.is(await run('import dep, moved, unrecorded'), 'passed');
  await write({ 'dep.py': 'x = 1' });
  assert.match(await run('import dep'), `edited after their install: ${join(site, 'dep.py')}`);
  assert.is(await run('import dep', { isolate: { ignore: ['site-packages/dep.py'] } }), 'passed');
});

test.run();
