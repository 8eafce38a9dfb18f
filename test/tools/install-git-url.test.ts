import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertPassed } from '../support/assert.ts';
import { assertGated, freshClone, json, pushedRepo, pushInstall } from '../support/install.ts';
import { reachRegistry } from '../support/registry.ts';
import { plainRepo } from '../support/repo.ts';
import { projectRoot, run } from '../support/sandbox.ts';

reachRegistry();

/** This checkout as it is now, committed and not built. */
function sourceUrl() {
  const source = plainRepo();
  const listing = ['-c', 'safe.directory=*', 'ls-files', '-z', '--cached', '--others', '--exclude-standard'];
  const paths = assertPassed(run('git', listing, { cwd: projectRoot })).stdout.split('\0');
  for (const path of paths.filter((file) => file && existsSync(join(projectRoot, file)))) {
    cpSync(join(projectRoot, path), source.path(path));
  }
  source.commit({}, 'Source');
  return `git+file://${source.root}`;
}

test('from a git URL: the URL is the dependency, and a teammate gets it with npm ci', () => {
  const url = sourceUrl();
  const repo = pushedRepo({ 'package.json': json({ name: 'shop', scripts: { test: 'test -f README.md' } }) });
  assertPassed(repo.run('npx', ['--yes', url]), 'Installed');
  assert.equal(JSON.parse(repo.read('package.json')).devDependencies, { 'install-gates': url });
  pushInstall(repo);
  assert.not.match(repo.git('ls-files'), '.tgz');
  assertPassed(repo.run('npx', ['--yes', url]), 'no file needs a change');

  const clone = freshClone(repo);
  assertPassed(clone.run('npm', ['ci']));
  assertGated(clone);

  const withoutNode = pushedRepo();
  assertPassed(withoutNode.run('npx', ['--yes', url, '--test', 'true']), `--package=${url} gates arm`);
  pushInstall(withoutNode);
  assertGated(withoutNode);
});

test.run();
