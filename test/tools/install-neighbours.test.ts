import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertBlocked, assertPassed } from '../support/assert.ts';
import {
  assertGated,
  freshClone,
  json,
  npxInstall,
  originUrl,
  pushedRepo,
  pushInstall,
  runInstaller,
} from '../support/install.ts';
import { paste } from '../support/paste.ts';
import { npmTools, reachRegistry, useTools } from '../support/registry.ts';
import { TestRepo } from '../support/repo.ts';
import { run, tempFolder } from '../support/sandbox.ts';
import { armClone, installGates } from '../support/wiring.ts';

reachRegistry();
assertPassed(run('git', ['lfs', 'install', '--skip-repo']));

const uploadsOf = (repo: TestRepo) =>
  repo
    .run('find', [repo.git('remote', 'get-url', 'origin'), '-path', '*/lfs/objects/*', '-type', 'f'])
    .stdout.split('\n').length - 1;

function commitImage(repo: TestRepo, name: string) {
  repo.approve(`- add: ${name}`);
  repo.commit({ [name]: `pixels of ${name}` });
}

test('Git LFS uploads with a planned push and not with a blocked one, in a teammate’s clone too', () => {
  const repo = pushedRepo();
  repo.git('lfs', 'install', '--local');
  repo.git('lfs', 'track', '*.psd', '*.tgz');
  repo.commit({ 'first.psd': 'pixels' });
  assertPassed(repo.push());
  assertPassed(runInstaller(repo, ['--test', 'true']), '.git/hooks/pre-push');
  pushInstall(repo);
  assert.is(uploadsOf(repo), 1);

  commitImage(repo, 'planned.psd');
  assertPassed(repo.push());
  assert.is(uploadsOf(repo), 2);
  repo.commit({ 'stray.psd': 'more pixels' });
  assertBlocked(repo.push());
  assert.is(uploadsOf(repo), 2);

  const clone = new TestRepo(tempFolder('clone'));
  clone.git('clone', originUrl(repo), '.');
  assert.is(clone.read('planned.psd'), 'pixels of planned.psd');
  armClone(clone);
  commitImage(clone, 'theirs.psd');
  assertPassed(clone.push());
  assert.is(uploadsOf(repo), 3);
});

test('where Git LFS comes after the gates, doctor’s command gives it its hooks', () => {
  const repo = pushedRepo();
  installGates(repo);
  pushInstall(repo);
  repo.git('lfs', 'track', '*.psd');
  repo.land({});
  paste(repo, repo.gates('doctor'), /git lfs update.*/);
  assert.is(repo.git('status', '--porcelain'), '');
  commitImage(repo, 'late.psd');
  assertPassed(repo.push());
  assert.is(uploadsOf(repo), 1);
  assertGated(repo);
});

test('commitlint judges the message once, and accepts the trailers on an amend', () => {
  const tools = ['@commitlint/cli@19', '@commitlint/config-conventional@19'];
  useTools(...tools);
  const preset = join(npmTools(...tools), '@commitlint/config-conventional/lib/index.js');
  const repo = pushedRepo({
    '.commitlintrc.json': json({ extends: [preset] }),
    '.husky/commit-msg': 'commitlint --edit "$1"\n',
  });
  installGates(repo, '--test', `test -f README.md # ${'long '.repeat(30)}`);
  const refused = assertBlocked(repo.tryCommit({}, 'No type'), 'type-empty');
  assert.is(refused.output.match(/type-empty/g).length, 1);
  pushInstall(repo);
  assertPassed(repo.tryGit('commit', '--amend', '--no-edit'));
  assert.is(repo.git('log', '-1').match(/Gate-Evidence/g).length, 1);
  repo.approve('- modify: src/board.ts');
});

for (const [husky, prepare, preamble] of [
  ['9', 'husky', ''],
  ['8', 'husky install', '#!/usr/bin/env sh\n. "$(dirname -- "$0")/_/husky.sh"\n'],
]) {
  test(`the project's own husky ${husky} and lint-staged run once, for a teammate too`, () => {
    const repo = pushedRepo({
      'package.json': json({
        scripts: { test: 'test -f README.md', prepare },
        devDependencies: { husky, 'lint-staged': '16' },
        'lint-staged': { '*.txt': "sh -c 'echo ran >> .git/runs'" },
      }),
      '.gitignore': 'node_modules\n',
      '.husky/pre-commit': `${preamble}npx lint-staged\n`,
    });
    assertPassed(repo.run('npm', ['install']));
    repo.land({});
    assertPassed(npxInstall(repo));
    pushInstall(repo);

    const clone = freshClone(repo);
    assertPassed(clone.run('npm', ['ci']));
    assert.is(clone.git('status', '--porcelain'), '');
    for (const place of [repo, clone]) {
      assertGated(place);
      assert.is(place.read('.git/runs'), 'ran\n');
    }
  });
}

test("lefthook's jobs keep running, also after its config changes", () => {
  useTools('lefthook@2');
  const config = (word: string) => `pre-commit:\n  jobs:\n    - run: echo ${word} >> .git/runs\n`;
  const repo = pushedRepo({ 'lefthook.yml': config('first') });
  assertPassed(repo.run('lefthook', ['install']));
  installGates(repo);
  pushInstall(repo);
  repo.land({ 'lefthook.yml': config('second') });
  assertGated(repo);
  assertGated(repo);
  assert.is(repo.read('.git/runs'), 'first\nsecond\nsecond\n');
  assert.is(repo.git('status', '--porcelain'), '');
});

test.run();
