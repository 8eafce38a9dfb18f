import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertBlocked, assertPassed } from '../support/assert.ts';
import { gatedRepo, TestRepo } from '../support/repo.ts';
import { projectRoot } from '../support/sandbox.ts';

const FILE = 'src/my 板.ts';
const STAGED = 'a;b\n1\n2\n3\n';
const FORMAT = 'for file; do tr ";" "," < "$file" > ../new; cat ../new > "$file"; done; test ! -e ../fail';

const repoWithTask = (task: string) =>
  gatedRepo({ config: { staged: { '*.ts': 'sh task.sh' } }, files: { 'task.sh': task } });

function stagePart(repo: TestRepo, staged = STAGED, edited = `${staged}mine\n`) {
  repo.write({ [FILE]: staged });
  repo.git('add', FILE);
  repo.write({ [FILE]: edited });
}

const SET_UPS: Record<string, (repo: TestRepo) => unknown> = {
  'a first commit': (repo) => repo.git('checkout', '--orphan', 'new'),
  'a split index': (repo) => repo.git('update-index', '--split-index'),
  'core.ignoreStat': (repo) => repo.git('config', 'core.ignoreStat', 'true'),
  'a sparse index': (repo) => repo.git('sparse-checkout', 'set', '--sparse-index', 'src', '.husky', '.gates'),
  'a file marked binary': (repo) => repo.write({ '.git/info/attributes': '*.ts binary\n' }),
  'a filter that changes every line': (repo) => {
    for (const key of ['clean', 'smudge']) repo.git('config', `filter.swap.${key}`, 'tr 123im 321mi');
    repo.write({ '.git/info/attributes': 'my*.ts filter=swap\n' });
  },
  'a linked worktree': (repo) => {
    repo.git('worktree', 'add', '../other');
    return new TestRepo(repo.path('../other'));
  },
};

for (const [story, setUp] of Object.entries(SET_UPS)) {
  test(`with ${story}, an unstaged edit survives a failing task and stays out of the commit`, () => {
    const main = repoWithTask(FORMAT);
    const made = setUp(main);
    const repo = made instanceof TestRepo ? made : main;
    stagePart(repo);
    repo.write({ '../fail': '' });
    assertBlocked(repo.tryGit('commit', '-m', 'Widen'), 'lint-staged failed');
    assert.is(repo.read(FILE), 'a,b\n1\n2\n3\nmine\n');
    repo.write({ '../fail': null });
    repo.git('commit', '-m', 'Widen');
    assert.is(repo.git('cat-file', '--filters', `HEAD:${FILE}`), 'a,b\n1\n2\n3');
    assert.is(repo.read(FILE), 'a,b\n1\n2\n3\nmine\n');
  });
}

test('line endings that git converts are kept', () => {
  const repo = repoWithTask(FORMAT);
  repo.write({ '.git/info/attributes': 'my*.ts text eol=crlf\n' });
  stagePart(repo, 'a;b\r\n1\r\n2\r\n', 'a;b\r\n1\r\n2\r\nmine\r\n');
  repo.git('commit', '-m', 'Widen');
  assert.equal([repo.git('show', `HEAD:${FILE}`), repo.read(FILE)], ['a,b\n1\n2', 'a,b\r\n1\r\n2\r\nmine\r\n']);
});

test('a line added meanwhile at the same place as the hidden edit is kept beside it', () => {
  const repo = repoWithTask('echo saved >> "$1"; exit 1');
  stagePart(repo);
  assertBlocked(repo.tryGit('commit', '-m', 'Widen'));
  assert.is(repo.read(FILE), `${STAGED}mine\nsaved\n`);
});

test('a folder in the place of a staged file is left alone, and the commit says what to do', () => {
  const repo = repoWithTask(FORMAT);
  stagePart(repo);
  repo.write({ [FILE]: null, [`${FILE}/index.txt`]: 'mine' });
  const { output } = assertBlocked(repo.tryGit('commit', '-m', 'Widen'), 'has taken its place');
  assertPassed(repo.run('sh', ['-c', `${/git add .*/.exec(output)?.[0]} && git commit -m Widen`]));
  assert.is(repo.git('show', `HEAD:${FILE}/index.txt`), 'mine');
});

const LINT_STAGED = `node '${join(projectRoot, 'node_modules/.bin/lint-staged')}'`;
const LOOK = 'cat README.md notes.md >> ../seen; echo saved >> src/fmt.ts';

/** What the task sees of an unstaged edit and of an untracked file, by where and how the hook starts lint-staged. */
const OWN_HOOKS: [hook: string, seen: string][] = [
  ['OURS LINT --hide-unstaged', '# Shop\nnotes\n'],
  ['OURS LINT --hide-all', '# Shop\n'],
  ['OURS LINT --diff=HEAD', '# Shop\nnotes\n'],
  ['LINT\nOURS', 'mine\nnotes\n'],
  ['LINT\nOURS true', 'mine\nnotes\n'],
];

for (const [hook, seen] of OWN_HOOKS) {
  test(`in the hook ${JSON.stringify(hook)}, lint-staged loses and commits no unstaged work`, () => {
    const task = `${LOOK}; ${FORMAT}`;
    const repo = gatedRepo({ files: { '.lintstagedrc': '"my*.ts": "sh task.sh"', 'task.sh': task } });
    const text = hook.replace('LINT', LINT_STAGED).replace('OURS', () => repo.read('.husky/pre-commit'));
    repo.commit({ '.husky/pre-commit': `${text}\n` }, 'Lint', '--no-verify');
    const unstaged = () => [FILE, 'README.md', 'notes.md'].map((path) => repo.read(path));
    const expected = ['a,b\n1\n2\n3\nmine\n', 'mine\n', 'notes\n'];
    repo.write({ 'README.md': 'mine\n', 'notes.md': 'notes\n', '../fail': '' });
    stagePart(repo);
    assertBlocked(repo.tryGit('commit', '-m', 'Widen'));
    assert.equal([...unstaged(), repo.read('src/fmt.ts'), repo.read('../seen')], [...expected, 'fmt\nsaved\n', seen]);

    repo.write({ '../fail': null, '../seen': '', 'src/fmt.ts': 'fmt\n' });
    assertPassed(repo.tryGit('commit', '-m', 'Widen'));
    assert.equal([...unstaged(), repo.git('stash', 'list')], [...expected, '']);
    assert.equal([repo.git('show', `HEAD:${FILE}`), repo.git('show', 'HEAD:README.md')], ['a,b\n1\n2\n3', '# Shop']);
    // The second run confirms the formatter's change. A third would be the gate's own.
    assert.is(repo.read('../seen'), seen.repeat(2));
  });
}

test.run();
