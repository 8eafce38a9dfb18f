// Honest installs and edited packages, with the real package managers.
import { readFileSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertPassed } from '../support/assert.ts';
import { checkHead } from '../support/evidence.ts';
import { json } from '../support/install.ts';
import { npmTools, reachRegistry, useTools } from '../support/registry.ts';
import { plainRepo } from '../support/repo.ts';

reachRegistry();
// Otherwise node-gyp downloads the headers.
process.env.npm_config_nodedir = join(process.execPath, '../..');

const MANAGERS = [
  ['npm@10', 'npm'],
  ['pnpm@9', 'pnpm', '--no-frozen-lockfile'],
  ['pnpm@10', 'pnpm', '--no-frozen-lockfile'],
  ['pnpm@12', 'pnpm', '--no-frozen-lockfile'],
  ['yarn@1', 'yarn'],
  ['@yarnpkg/cli-dist@4', 'yarn', '--no-immutable'],
  ['bun@1', 'bun'],
];
// esbuild has an install script, bufferutil a binding.gyp, and vue-demi's script rewrites files that it was published with.
const BUILT = { esbuild: '0.21.5', bufferutil: '4.0.8', 'vue-demi': '0.14.10' };

function project(tool: string, program: string, flags: string[], manifest: object) {
  useTools(tool);
  const allowed = Object.keys(BUILT).map((name) => `  ${name}: true\n`);
  const repo = plainRepo({
    '.gitignore': 'node_modules\n.yarn\n',
    '.npmrc': 'ignore-workspace-root-check=true\n',
    '.yarnrc.yml': 'nodeLinker: node-modules\nenableScripts: true\n',
    'pnpm-workspace.yaml': `packages: []\nallowBuilds:\n${allowed.join('')}`,
    'package.json': json({ name: 'shop', version: '1.0.0', trustedDependencies: Object.keys(BUILT), ...manifest }),
  });
  const run = (...args: string[]) => assertPassed(repo.run(program, args));
  const install = () => run('install', ...flags);
  const outcome = async () => {
    if (repo.git('status', '--porcelain')) repo.commit({});
    const { state, reason } = await checkHead(repo, 'true', { force: true });
    return reason?.why ?? state;
  };
  /** Replaces the file, which leaves a hard link in the manager's cache as it was. */
  const edit = (path: string) => {
    const file = realpathSync(repo.path(`node_modules/${path}`));
    assertPassed(repo.run('sed', ['-i', '$a// edited', file]));
  };
  const reinstall = () => {
    rmSync(repo.path('node_modules'), { recursive: true });
    install();
  };
  install();
  return { repo, run, install, outcome, edit, reinstall };
}

for (const [tool, program, ...flags] of MANAGERS) {
  const add = program === 'npm' ? 'install' : 'add';

  test(`${tool}: install scripts, a rebuild, a second install and a restored node_modules are no edits`, async () => {
    const dependencies = { ...BUILT, vue: '2.6.14', semver: '7.6.3' };
    const { repo, run, install, outcome, edit, reinstall } = project(tool, program, flags, { dependencies });
    assert.is(await outcome(), 'passed');
    await sleep(1100);
    const env = { npm_config_build_from_source: 'true' };
    const rebuilder = program === 'bun' || tool === 'yarn@1' ? 'npm' : program;
    assertPassed(repo.run(rebuilder, ['rebuild', 'esbuild', 'bufferutil'], { env }));
    assert.is(await outcome(), 'passed', 'after a rebuild');
    install();
    assert.is(await outcome(), 'passed', 'after an install with nothing to do');
    run(add, 'ms@2.1.3');
    assert.is(await outcome(), 'passed', 'after a second install');
    for (const restore of [
      'cp -RP old node_modules',
      'cp -a old node_modules',
      'mkdir node_modules; tar -C old -c . | tar -C node_modules -x',
    ]) {
      assertPassed(repo.run('sh', ['-ec', `mv node_modules old; ${restore}; rm -r old`]));
      assert.is(await outcome(), 'passed', restore);
    }
    reinstall();
    // Bun does not say when the scripts ended.
    if (program === 'bun') await sleep(10_000);
    edit('esbuild/lib/main.js');
    assert.match(await outcome(), /edited after their install: .*esbuild\/lib\/main\.js$/);
    reinstall();
    assert.is(await outcome(), 'passed', 'after the advice');
  });

  test(`${tool}: an edit shows at once, and after a second install, and so does a hand-made program`, async () => {
    const manifest = { dependencies: { ms: '2.1.3', semver: '7.6.3' }, scripts: { postinstall: 'node -v' } };
    const { repo, run, outcome, edit, reinstall } = project(tool, program, flags, manifest);
    edit('ms/index.js');
    assert.match(await outcome(), /edited after their install: .*ms\/index\.js$/);
    reinstall();
    await sleep(1100);
    edit('ms/index.js');
    run(add, 'is-number@7.0.0');
    const isKept = repo.read('node_modules/ms/index.js').includes('// edited');
    assert.match(await outcome(), isKept ? /edited after their install: .*ms\/index\.js$/ : 'passed');

    reinstall();
    const semver = repo.path('node_modules/.bin/semver');
    if (program === 'pnpm') {
      // pnpm 9 does not say when it has written its scripts.
      if (tool === 'pnpm@9') await sleep(1100);
      writeFileSync(semver, readFileSync(semver, 'utf8').replace('\n', '\nexit 0\n'));
      assert.match(await outcome(), /edited after their install: node_modules\/\.bin\/semver$/);
    }
    rmSync(semver);
    symlinkSync('../ms/index.js', semver);
    assert.match(await outcome(), /edited after their install: node_modules\/\.bin\/semver$/);
  });

  // Yarn 2 and later keep their cache in zip files.
  if (!tool.startsWith('@'))
    test(`${tool}: a file that is replaced by an older one is an edit, unless its content is the same`, async () => {
      const { repo, outcome } = project(tool, program, flags, { dependencies: { ms: '2.1.3' } });
      const replace = (change: string) => {
        const script = `sed '${change}' $0 >old; touch -t 200001010000 old; mv old $0`;
        assertPassed(repo.run('sh', ['-ec', script, 'node_modules/ms/index.js']));
      };
      replace('');
      assert.is(await outcome(), 'passed');
      replace('$a// edited');
      assert.match(await outcome(), /edited after their install: .*ms\/index\.js$/);
    });

  test(`${tool}: a committed patch is no edit, but one more line in its file is`, async () => {
    const scripts = { postinstall: `node ${npmTools('patch-package@8')}/patch-package/index.js` };
    const usesOwn = program === 'pnpm' || program === 'bun' || tool.startsWith('@');
    const manifest = { dependencies: { ms: '2.1.3' }, ...(!usesOwn && { scripts }) };
    const { repo, run, outcome, edit, reinstall } = project(tool, program, flags, manifest);
    if (usesOwn) {
      repo.write({ '.gitignore': 'node_modules\n.yarn/*\n!.yarn/patches\n' });
      const { output } = run('patch', 'ms');
      const folder = program === 'bun' ? 'node_modules/ms' : /patch-commit(?: -s)? '?([^\s'"`]+)/.exec(output)[1];
      assertPassed(repo.run('sed', ['-i', 's/1000/1001/', `${folder}/index.js`]));
      run(
        ...(program === 'bun' ? ['patch', '--commit'] : program === 'yarn' ? ['patch-commit', '-s'] : ['patch-commit']),
        folder,
      );
    } else {
      assertPassed(repo.run('sed', ['-i', 's/1000/1001/', 'node_modules/ms/index.js']));
      assertPassed(repo.run('sh', ['-c', `${scripts.postinstall} ms`]));
    }
    if (program !== 'yarn' || !usesOwn) assert.is(await outcome(), 'passed', 'as the patch was made');
    reinstall();
    assert.match(repo.read('node_modules/ms/index.js'), '1001');
    assert.is(await outcome(), 'passed', 'as the patch was applied');
    edit('ms/index.js');
    assert.match(await outcome(), /edited after their install: .*ms\/index\.js$/);
  });
}

test.run();
