import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { checkHead, runCounter, SUITE } from '../support/evidence.ts';
import { plainRepo, STARTING_FILES } from '../support/repo.ts';

for (const [path, how, ignore] of [
  ['NOTES.md', 'ran'],
  ['debug.log', 'ran'],
  ['src/.DS_Store', 'ran'],
  ['greeting.txt', 'copy'],
  ['test/samples/nginx.log', 'copy'],
  ['src/notes.md', 'copy'],
  ['shots/a.png', 'ran', ['shots']],
  ['NOTES.md', 'copy', []],
]) {
  test(`with an untracked ${path} and isolate.ignore ${JSON.stringify(ignore) ?? 'unset'}, how is ${how}`, async () => {
    const repo = plainRepo(STARTING_FILES);
    repo.write({ [path]: '' });
    assert.is((await checkHead(repo, 'true', { isolate: { ignore } })).how, how);
  });
}

test('a note costs a passing check no copy, and a failing one a second run', async () => {
  const repo = plainRepo({ ...STARTING_FILES, 'src/tax.ts': 'broken' });
  const { command, runs } = runCounter();
  repo.write({ 'NOTES.md': 'note' });
  const results = [await checkHead(repo, command), await checkHead(repo, `${command}; ${SUITE}`)];
  assert.equal([...results.map(({ exit, how }) => `${exit} ${how}`), runs()], ['0 ran', '3 ran', 3]);
});

for (const lint of ['grep -r untidy --exclude-dir=.git .', 'grep -qr untidy --exclude-dir=.git .']) {
  test(`a check that fails only because of a note passes: ${lint}`, async () => {
    const repo = plainRepo({ ...STARTING_FILES, '.gitignore': '.env' });
    repo.write({ 'NOTES.md': 'untidy', '.env': '' });
    assert.is((await checkHead(repo, `test -f .env; ! ${lint}`, { isolate: { copy: ['.env'] } })).state, 'passed');
  });
}

for (const ignored of ['', '.claude/worktrees']) {
  test(`a worktree inside this one costs no copy, and its failures do not count, with .gitignore "${ignored}"`, async () => {
    const repo = plainRepo({ ...STARTING_FILES, '.gitignore': ignored });
    repo.git('worktree', 'add', '--detach', '.claude/worktrees/other');
    repo.write({ '.claude/worktrees/other/src/tax.ts': 'untidy' });
    const results = [await checkHead(repo, 'true'), await checkHead(repo, '! grep -r untidy --exclude-dir=.git .')];
    assert.equal(
      results.map(({ exit, how }) => `${exit} ${how}`),
      ['0 ran', '0 copy'],
    );
    repo.git('init', 'library');
    assert.is((await checkHead(repo, ':')).how, 'copy');
  });
}

test('a forgotten fixture is caught', async () => {
  const repo = plainRepo({ 'test.sh': 'cat expected.txt' });
  repo.write({ 'expected.txt': '' });
  const { state, missingFiles } = await checkHead(repo, 'sh test.sh');
  assert.equal([state, missingFiles.untracked], ['failed', ['expected.txt']]);
});

test.run();
