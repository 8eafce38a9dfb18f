import { symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertBlocked, assertPassed } from '../support/assert.ts';
import { npmTools, reachRegistry } from '../support/registry.ts';
import { gatedRepo, type TestRepo } from '../support/repo.ts';

reachRegistry();

const IGNORE = { '.gitignore': 'node_modules\n' };
const linkPackages = (repo: TestRepo, ...specs: string[]) => symlinkSync(npmTools(...specs), repo.path('node_modules'));

function addToHook(repo: TestRepo, hook: string, command: string) {
  repo.land({ [`.husky/${hook}`]: `${repo.read(`.husky/${hook}`)}${command}\n` }, 'chore: add a hook');
}

for (const rules of [{}, { 'scope-enum': [2, 'always', ['shop']], 'signed-off-by': [2, 'always', 'Signed-off-by:'] }]) {
  test(`commitlint accepts every commit that we make or add trailers to, with ${JSON.stringify(rules)}`, () => {
    const checks = { 'integration-tests': { run: 'true integration' }, ['n'.repeat(40)]: { run: 'true' } };
    const config = { extends: ['@commitlint/config-conventional'], rules };
    const repo = gatedRepo({ config: { checks }, files: { ...IGNORE, '.commitlintrc.json': JSON.stringify(config) } });
    linkPackages(repo, '@commitlint/cli@19', '@commitlint/config-conventional@19');
    addToHook(repo, 'commit-msg', 'commitlint --edit');
    const base = repo.git('rev-parse', 'HEAD');

    repo.approve('- modify: src/\n- modify: .husky/commit-msg\n- create: plans/work.md');
    assertBlocked(repo.tryCommit({ 'src/board.ts': 'wider' }, 'Widen'), 'type-empty');
    repo.commit({}, 'fix: widen', '--signoff');
    repo.git('commit', '--amend', '--no-edit');
    assertPassed(repo.gates('waive', 'scope', '--reason', 'Now', '--yes'));
    repo.commit({ 'src/tax.ts': 'rounded' }, 'fix: round', '--signoff', '--no-verify');
    assertPassed(repo.push('HEAD', '--no-verify'));
    assertPassed(repo.gates('stamp', '--all'), 'empty commit');
    assertPassed(repo.gates('verify', '--trailers-only'));
    assertPassed(repo.run(repo.path('node_modules/.bin/commitlint'), ['--from', base]));
  });
}

const FORMAT = 'echo >> ../runs; tr ";" "\\n" < "$1" > ../new; cat ../new > "$1"; test ! -e ../fail';

for (const version of [10, 15, 17]) {
  for (const caller of ['the gate', "the user's hook"]) {
    test(`the repository's lint-staged ${version}, started by ${caller}, runs twice to confirm a change, and moves no edit`, () => {
      // Only version 17 reads a nested list, and it needs a newer Node.
      const tasks = { '*.ts': version === 17 ? [['sh task.sh', 'true']] : 'sh task.sh' };
      const repo = gatedRepo({ files: { ...IGNORE, 'task.sh': FORMAT, '.lintstagedrc.json': JSON.stringify(tasks) } });
      linkPackages(repo, `lint-staged@${version}`);
      if (caller !== 'the gate') addToHook(repo, 'pre-commit', 'npx --no-install lint-staged');
      const node = `node-${process.platform}-${process.arch}`;
      const env =
        version === 17 ? { PATH: join(npmTools(`${node}@24`), node, 'bin') + delimiter + process.env.PATH } : {};
      const commit = () => repo.run('git', ['commit', '-m', 'Widen'], { env });

      repo.write({ 'src/board.ts': 'a;b\n1\n2\nopen\nclose\n', 'draft.txt': 'draft', '../fail': '' });
      repo.git('add', 'src');
      repo.git('add', '-N', 'draft.txt');
      repo.write({ 'src/board.ts': 'a;b\n1\n2\nopen\nmine\nclose\n', 'README.md': 'local' });
      repo.git('update-index', '--assume-unchanged', 'README.md');
      assertBlocked(commit());
      repo.write({ '../fail': null, '../runs': '', 'src/board.ts': repo.read('src/board.ts').replace('a\nb', 'a;b') });
      assertPassed(commit());
      assert.equal(
        [
          repo.git('show', 'HEAD:src/board.ts'),
          repo.read('src/board.ts'),
          repo.read('README.md'),
          repo.read('../runs'),
        ],
        ['a\nb\n1\n2\nopen\nclose', 'a\nb\n1\n2\nopen\nmine\nclose\n', 'local', '\n\n'],
      );
      assert.is(repo.git('stash', 'list'), '');
    });
  }
}

test.run();
