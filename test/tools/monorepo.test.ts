// The recipes of docs/guides/monorepos.md, with the real tools. Their configs are read from that page.
import { cpSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { parseConfig } from '../../src/config/read.ts';
import { assertOutcome } from '../reports/support.ts';
import { assertBlocked, assertPassed } from '../support/assert.ts';
import { checkHead, evidenceOf } from '../support/evidence.ts';
import { json, npxInstall, pushedRepo, pushInstall } from '../support/install.ts';
import { npmTools, reachRegistry, useTools } from '../support/registry.ts';
import { gatedRepo, plainRepo, type TestRepo } from '../support/repo.ts';
import { type Files, projectRoot, tempFolder } from '../support/sandbox.ts';

reachRegistry();
Object.assign(process.env, {
  TURBO_TELEMETRY_DISABLED: '1',
  DO_NOT_TRACK: '1',
  NX_DAEMON: 'false',
  NX_NO_CLOUD: 'true',
  TURBO_NO_UPDATE_NOTIFIER: '1',
});

function recipeWith(word: string) {
  const page = readFileSync(join(projectRoot, 'docs/guides/monorepos.md'), 'utf8');
  const text = [...page.matchAll(/```jsonc\n(.*?)```/gs)].find(([, block]) => block.includes(word))[1];
  const { checks, parallel } = parseConfig(text);
  return { checks, parallel };
}

/** Each package's test notes that it ran. */
function runLog() {
  const folder = tempFolder('runs');
  const file = join(folder, 'ran');
  return {
    file,
    take(repo: TestRepo) {
      const { stdout } = repo.run('sh', ['-c', 'sort -u "$0"; rm -f "$0"', file]);
      return stdout.split('\n').filter(Boolean);
    },
  };
}

test('Turborepo cannot replay a run that had ignored files', () => {
  useTools('turbo@2');
  const root = { name: 'shop', private: true, packageManager: 'npm@10.0.0', workspaces: ['packages/*'] };
  const repo = gatedRepo({
    config: { checks: { test: { run: 'turbo run test' } } },
    files: {
      '.gitignore': 'node_modules\n.turbo\nrate.js\n',
      'package.json': JSON.stringify(root),
      'turbo.json': JSON.stringify({ tasks: { test: {} } }),
      'packages/tax/package.json': JSON.stringify({ name: 'tax', scripts: { test: 'node index.js' } }),
      'packages/tax/index.js': '',
    },
  });
  assertPassed(repo.run('npm', ['install', '--offline']));
  repo.commit({ 'packages/tax/rate.js': '', 'packages/tax/index.js': "require('./rate.js');" });
  assertBlocked(repo.gates('check'), 'packages/tax/rate.js');
  repo.commit({ 'packages/tax/index.js': '// It needs no rate.' });
  assertPassed(repo.gates('check'));
});

test('Turborepo tests the changed packages and their dependents, in the working tree and in a copy', () => {
  useTools('turbo@2');
  const log = runLog();
  const manifest = (name: string, sources: string, dependencies = {}) =>
    JSON.stringify({
      name,
      version: '1.0.0',
      dependencies,
      scripts: { test: `echo ${name} >> '${log.file}'; ! grep broken ${sources}` },
    });
  const root = { name: 'shop', private: true, packageManager: 'npm@10.0.0', workspaces: ['packages/*'] };
  const repo = gatedRepo({
    branch: 'main',
    config: recipeWith('turbo run'),
    files: {
      '.gitignore': 'node_modules\n.turbo\n',
      'package.json': JSON.stringify(root),
      'turbo.json': JSON.stringify({ tasks: { test: { dependsOn: ['^test'] } } }),
      'packages/tax/package.json': manifest('tax', 'index.js'),
      'packages/tax/index.js': 'tax',
      'packages/cart/package.json': manifest('cart', 'index.js', { tax: '*' }),
      'packages/cart/index.js': 'cart',
      'packages/blog/package.json': manifest('blog', 'index.js'),
      'packages/blog/index.js': 'blog',
    },
  });
  assertPassed(repo.run('npm', ['install', '--offline']));
  repo.land({});
  repo.git('switch', '-c', 'work');
  repo.approve('- modify: README.md\n- modify: packages/');

  assertPassed(repo.commit({ 'README.md': 'more' }), 'test passed');
  assert.equal(log.take(repo), []);
  assertPassed(repo.commit({ 'packages/tax/index.js': 'rounded' }), 'test passed');
  assert.equal(log.take(repo), ['cart', 'tax']);
  assertPassed(repo.push());

  repo.write({ 'packages/blog/index.js': 'broken' });
  repo.git('add', '-A');
  repo.write({ 'packages/blog/index.js': 'fixed, but not staged' });
  assertPassed(repo.tryGit('commit', '-m', 'Break the blog'), 'failed with exit 1 in a copy');
  assertBlocked(repo.push(), 'blog');
  repo.commit({});
  assertPassed(repo.push());
});

for (const [tool, script, settings] of [
  ['turbo@2', 'turbo run test', { 'turbo.json': json({ tasks: { test: {} } }) }],
  ['nx@21', 'nx run-many -t test', { 'nx.json': json({ targetDefaults: { test: { cache: false } } }) }],
] as const) {
  test(`the installer narrows ${script} to the affected packages, and a broken one below fails those above`, () => {
    const log = runLog();
    const manifest = (name: string, check: string, dependencies = {}) =>
      json({ name, version: '1.0.0', dependencies, scripts: { test: `echo ${name} >> '${log.file}'; ${check}` } });
    const [name, version] = tool.split('@');
    const root = { name: 'shop', private: true, packageManager: 'npm@10.0.0', workspaces: ['packages/*'] };
    const repo = pushedRepo({
      ...settings,
      '.gitignore': 'node_modules\n.turbo\n.nx\n',
      'package.json': json({ ...root, scripts: { test: script }, devDependencies: { [name]: version } }),
      'packages/tax/package.json': manifest('tax', 'true'),
      'packages/cart/package.json': manifest('cart', '! grep broken ../tax/index.js', { tax: '*' }),
      'packages/blog/package.json': manifest('blog', '! grep -s broken ../../shared.js'),
    });
    assertPassed(npxInstall(repo), 'GATES_BASE');
    pushInstall(repo);
    repo.git('switch', '-c', 'work');
    log.take(repo);

    assertPassed(repo.commit({ 'packages/tax/index.js': 'rounded' }), 'test passed');
    assert.equal(log.take(repo), ['cart', 'tax']);
    assertPassed(repo.commit({ 'packages/tax/index.js': 'broken' }), 'test failed');
    repo.write({ 'packages/tax/index.js': 'rounded again' });
    repo.git('add', '-A');
    repo.write({ 'packages/tax/index.js': 'broken, but not staged' });
    assertPassed(repo.tryGit('commit', '-m', 'Mend'), /test passed .*in a copy/);

    repo.write({ 'shared.js': 'broken' });
    repo.git('add', 'shared.js');
    assertPassed(repo.tryGit('commit', '-m', 'Add a file that the tool does not know of'), 'test failed');
  });
}

for (const [tool, command, settings] of [
  ['turbo@2', 'turbo run test', { 'turbo.json': json({ tasks: { test: {} } }) }],
  ['nx@21', 'nx run-many -t test', { 'nx.json': json({ targetDefaults: { test: { cache: true } } }) }],
] as const) {
  test(`${command} counts Mocha's tests, also from its cache, and cannot replay a run that stopped early`, async () => {
    const modules = npmTools(tool, 'mocha@11');
    const member = (name: string) => ({
      [`packages/${name}/package.json`]: json({ name, version: '1.0.0', scripts: { test: 'mocha' } }),
      [`packages/${name}/test/a.js`]: "it('one', () => {});\nit('two', () => {});\n",
    });
    const repo = plainRepo({
      ...settings,
      ...member('tax'),
      ...member('cart'),
      '.gitignore': 'node_modules\n.turbo\n.nx\n',
      'package.json': json({ name: 'shop', packageManager: 'npm@10.0.0', workspaces: ['packages/*'] }),
    });
    symlinkSync(modules, repo.path('node_modules'));
    const check = () => checkHead(repo, command, { isolate: { ignore: ['**/.turbo', '.nx'] } });
    const checkWith = (files: Files) => {
      repo.commit(files);
      return check();
    };
    assertOutcome(await check(), 'passed 4/0/0');
    const partly = await checkWith({ 'packages/tax/test/a.js': "it('one', () => {});\n" });
    assertOutcome(partly, 'passed 3/0/0');
    assert.equal(
      partly.report.map(({ grain }) => grain),
      ['file', 'totals'],
    );
    assertOutcome(await checkWith({ 'packages/tax/test/a.js': 'process.exit(0);\n' }), 'cut-short 2/0/0');
    assertOutcome(await check(), 'cut-short 2/0/0');
    assertOutcome(await checkWith({ 'packages/tax/test/a.js': "it('new', () => {});\n" }), 'passed 3/0/0');
    const cached = await checkWith({ 'README.md': 'more' });
    assert.equal(cached.report.at(-1).grain, 'totals');
  });
}

test('vitest --changed runs the tests that import a changed file, whether it is staged or committed earlier', () => {
  const log = runLog();
  const suite = (name: string) => `import { appendFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { value } from './${name}.js';
test('${name}', () => {
  appendFileSync(${JSON.stringify(log.file)}, '${name}\\n');
  expect(value).toBeGreaterThan(0);
});
`;
  const repo = gatedRepo({
    config: {
      checks: {
        web: {
          run: 'vitest run --changed "$GATES_BASE" --passWithNoTests',
          env: ['GATES_BASE'],
          paths: ['web/'],
          onlyIfChanged: true,
        },
      },
    },
    files: {
      '.gitignore': 'node_modules\n',
      'package.json': '{ "type": "module" }',
      ...Object.fromEntries(
        ['tax', 'cart'].flatMap((name) => [
          [`web/${name}.js`, 'export const value = 1;\n'],
          [`web/${name}.test.js`, suite(name)],
        ]),
      ),
    },
  });
  cpSync(npmTools('vitest@3'), repo.path('node_modules'), { recursive: true, verbatimSymlinks: true });
  repo.approve('- modify: web/\n- modify: README.md');

  assertPassed(repo.commit({ 'web/tax.js': 'export const value = 2;\n' }), 'web passed');
  assert.equal(log.take(repo), ['tax']);
  assertPassed(repo.push());

  repo.write({ 'web/tax.js': 'export const value = 0;\n' });
  repo.git('add', '-A');
  repo.write({ 'README.md': 'unstaged' });
  assertPassed(repo.tryGit('commit', '-m', 'Break'), 'web failed with exit 1 in a copy');
  repo.commit({ 'web/cart.js': 'export const value = 3;\n' });
  assert.match(evidenceOf(repo)[0], /^web exit=1/);
  assertBlocked(repo.push(), 'tax.test.js');
});

test.run();
