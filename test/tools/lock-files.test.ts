// Lock files and node_modules as the real package managers write them.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertPassed } from '../support/assert.ts';
import { checkHead } from '../support/evidence.ts';
import { json } from '../support/install.ts';
import { npmTools, reachRegistry } from '../support/registry.ts';
import { plainRepo } from '../support/repo.ts';

reachRegistry();

// debug 2 keeps ms 2.0.0 in the lock file, whichever version the project asks for.
const manifest = (ms: string) =>
  json({ name: 'shop', dependencies: { ms, debug: '2.6.9', alias: 'npm:semver@7.6.3' } });

for (const [tool, program, ...flags] of [
  ['', 'npm'],
  ['pnpm@10', 'pnpm', '--no-frozen-lockfile'],
  ['yarn@1', 'yarn'],
  ['@yarnpkg/cli-dist@4', 'yarn', '--no-immutable'],
  ['bun@1', 'bun'],
]) {
  test(`${tool || program}: after a pull with no install there is no result, and after the install a pass`, async () => {
    const path = tool ? `${npmTools(tool)}/.bin/${program}` : program;
    const repo = plainRepo({ '.gitignore': 'node_modules\n.yarn\n', '.yarnrc.yml': 'nodeLinker: node-modules\n' });
    const install = () => assertPassed(repo.run(path, ['install', ...flags]));
    for (const version of ['2.1.3', '2.0.0']) {
      repo.write({ 'package.json': manifest(version) });
      install();
      repo.commit({});
      assert.is((await checkHead(repo, 'true')).how, 'ran');
    }
    repo.git('checkout', 'HEAD~');
    assert.match((await checkHead(repo, ':')).reason.why, /installed packages are not those of .*: ms 2\.0\.0/);
    install();
    assert.is((await checkHead(repo, ':')).how, 'ran');
    repo.run('sed', ['-i.bak', 's/1000/1001/', 'node_modules/ms/index.js']);
    assert.match((await checkHead(repo, 'pwd')).reason.why, /edited after their install: .*ms\/index\.js/);
  });
}

test("bun's binary lock file is compared too", async () => {
  const repo = plainRepo({ '.gitignore': 'node_modules\n', 'bunfig.toml': '[install]\nsaveTextLockfile = false\n' });
  process.env.PATH = `${npmTools('bun@1')}/.bin:${process.env.PATH}`;
  for (const version of ['2.1.3', '2.0.0']) {
    repo.write({ 'package.json': manifest(version) });
    assertPassed(repo.run('bun', ['install']));
    repo.commit({});
    assert.is((await checkHead(repo, 'true')).how, 'ran');
  }
  repo.git('checkout', 'HEAD~');
  assert.match((await checkHead(repo, ':')).reason.why, /not those of bun\.lockb: ms 2\.0\.0/);
});

test.run();
