import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertBlocked, assertPassed } from '../support/assert.ts';
import {
  assertGated,
  barePath,
  freshClone,
  json,
  npxInstall,
  originUrl,
  pushedRepo,
  pushInstall,
  runInstaller,
  writeScript,
} from '../support/install.ts';
import { paste } from '../support/paste.ts';
import { npmTools, reachRegistry, useTools } from '../support/registry.ts';
import { gatedRepo, TestRepo } from '../support/repo.ts';
import { run, tempFolder } from '../support/sandbox.ts';
import { armClone, installGates } from '../support/wiring.ts';

reachRegistry();
assertPassed(run('git', ['lfs', 'install', '--skip-repo']));

const uploadsOf = (repo: TestRepo) =>
  repo
    .run('find', [repo.git('remote', 'get-url', 'origin'), '-path', '*/lfs/objects/*', '-type', 'f'])
    .stdout.split('\n').length - 1;

function nodeOnly() {
  const folder = tempFolder('node');
  symlinkSync(process.execPath, join(folder, 'node'));
  return folder;
}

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

test('where Git LFS comes after the gates, its objects go up with no hook of its own, or the push is blocked', () => {
  const repo = gatedRepo();
  repo.git('lfs', 'track', '*.psd');
  repo.git('switch', 'main');
  repo.land({});
  commitImage(repo, 'late.psd');
  assertBlocked(
    repo.run('git', ['push', 'origin', 'HEAD'], { env: { PATH: `${barePath()}:${nodeOnly()}` } }),
    'git-lfs is not on PATH',
  );
  assertPassed(repo.push());
  assert.is(uploadsOf(repo), 1);
});

test('after `git lfs update --force` the gates, Git LFS and an earlier hook all run', () => {
  const repo = gatedRepo({ files: { '.gitattributes': '*.psd filter=lfs\n' } });
  writeScript(repo, '.git/hooks/pre-push', 'echo earlier ran');
  repo.git('lfs', 'update', '--force');
  assertGated(repo);
  commitImage(repo, 'forced.psd');
  assertPassed(repo.push(), 'earlier ran');
  assert.is(uploadsOf(repo), 1);
  assert.is(repo.git('status', '--porcelain'), '');
});

const PRE_COMMIT_CONFIG = json({
  repos: [
    {
      repo: 'local',
      hooks: [
        { id: 'mark', name: 'mark', entry: "sh -c 'echo ran >> .git/runs'", language: 'system', always_run: true },
      ],
    },
  ],
});

for (const [tool, files] of [
  ['pre-commit', { '.pre-commit-config.yaml': PRE_COMMIT_CONFIG }],
  ['lefthook', { 'lefthook.yml': 'pre-commit:\n  jobs:\n    - run: echo ran >> .git/runs\n' }],
] as const) {
  test(`${tool} runs once in a teammate's clone, and where it was idle, after doctor's command`, () => {
    useTools('lefthook@2');
    const repo = pushedRepo(files);
    installGates(repo);
    pushInstall(repo);
    assertPassed(repo.gates('arm'));
    assertGated(repo);
    assert.not(repo.has('.git/runs'));
    paste(repo, repo.gates('doctor'), /(GIT_CONFIG=|lefthook install).*/);

    const clone = freshClone(repo);
    armClone(clone);
    for (const place of [repo, clone]) {
      assertGated(place);
      assert.is(place.read('.git/runs'), 'ran\n');
      assert.is(place.git('status', '--porcelain'), '');
      assert.not.match(assertPassed(place.gates('doctor')).output, tool);
    }
  });
}

test('lefthook runs once, beside the gates, after either way of forcing its install', () => {
  useTools('lefthook@2');
  const repo = gatedRepo({ files: { 'lefthook.yml': 'pre-commit:\n  jobs:\n    - run: echo ran >> .git/runs\n' } });
  for (const flag of ['--reset-hooks-path', '--force']) {
    assertPassed(repo.run('lefthook', ['install', flag]));
    // This commit puts the gates' hooks back, and stops if lefthook's took the place of their pre-commit.
    repo.tryGit('commit', '--allow-empty', '-m', 'Next');
    repo.write({ '.git/runs': '' });
    assertGated(repo);
    assert.is(repo.read('.git/runs'), 'ran\n');
  }
});

test('simple-git-hooks runs beside the gates, after it has deleted husky’s shims', () => {
  useTools('simple-git-hooks@2');
  const manifest = json({ 'simple-git-hooks': { 'pre-commit': 'echo ran >> .git/runs' } });
  const repo = gatedRepo({ files: { 'package.json': manifest }, branch: 'main' });
  assertPassed(repo.run('simple-git-hooks', []));
  assertPassed(repo.tryGit('commit', '--allow-empty', '-m', 'Next'), 'Another tool replaced');
  repo.write({ '.git/runs': '' });
  assertGated(repo);
  assert.is(repo.read('.git/runs'), 'ran\n');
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
