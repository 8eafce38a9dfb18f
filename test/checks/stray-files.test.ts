import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { areStrayFiles } from '../../src/checks/stray-files.ts';
import { openRepo } from '../../src/git/repo.ts';
import { git } from '../../src/git/run.ts';
import { checkHead, runCounter, SUITE } from '../support/evidence.ts';
import { plainRepo, STARTING_FILES } from '../support/repo.ts';

const project = plainRepo({
  'README.md': 'Keep notes in NOTES.md. See the [guide](docs/guide.md).\n<img src="art/logo.png">\n[terms]: terms.md\n',
  'index.rst': '.. include:: intro.rst\n',
  'icons.qrc': '<file>icon.png</file>\n',
  'package.json': '{"scripts":{"test":"node src/a.js | tee run.log"}}',
  'src/a.js': "// See scratch.txt\nread('./expected.txt'); read('sample.log'); load('prices'); readdirSync('cases');\n",
  'cases/one.txt': '',
});

for (const [path, isStray] of Object.entries({
  'NOTES.md': true,
  'scratch.txt': true,
  'debug.log': true,
  'run.log': true,
  'plans/rounding.md': true,
  'Screenshot 2026-12-29 at 10.00.png': true,
  'src/thoughts.md': true,
  'src/a.js.orig': true,
  'cases/notes.txt': true,
  'src/new.js': false,
  'data.json': false,
  Makefile: false,
  'expected.txt': false,
  'sample.log': false,
  'prices.txt': false,
  'cases/two.txt': false,
  'cases/debug-mode.txt': false,
  'art/logo.png': false,
  'terms.md': false,
  'intro.rst': false,
  'icon.png': false,
  'docs/guide.md': false,
  'test/fixtures/a.png': false,
  'requirements-dev.txt': false,
  'words.txt': false,
})) {
  test(`an untracked ${path} is ${isStray ? 'a stray file' : 'possibly needed'}`, () => {
    assert.is(areStrayFiles(openRepo(project.root), [path], ['wc words.txt']), isStray);
  });
}

test('the target of a tracked link is possibly needed', () => {
  const repo = plainRepo(STARTING_FILES);
  symlinkSync('../banner.txt', join(repo.root, 'src/link'));
  git(openRepo(repo.root), ['add', 'src/link']);
  const isStray = (path: string) => areStrayFiles(openRepo(repo.root), [path], []);
  assert.equal([isStray('banner.txt'), isStray('other.txt')], [false, true]);
});

test('a note costs a passing check no copy, and a failing one a second run', async () => {
  const repo = plainRepo({ ...STARTING_FILES, 'src/tax.ts': 'broken' });
  const { command, runs } = runCounter();
  repo.write({ 'NOTES.md': 'note' });
  const results = [await checkHead(repo, command), await checkHead(repo, `${command}; ${SUITE}`)];
  assert.equal([...results.map(({ exit, how }) => `${exit} ${how}`), runs()], ['0 ran', '3 ran', 3]);
});

for (const lint of ['grep -r untidy --exclude-dir=.git .', 'grep -qr untidy --exclude-dir=.git .']) {
  test(`a check that fails only because of a note passes: ${lint}`, async () => {
    const repo = plainRepo({ ...STARTING_FILES, '.gitignore': 'dist' });
    repo.write({ 'NOTES.md': 'untidy', 'dist/out': '' });
    assert.is((await checkHead(repo, `test -f dist/out; ! ${lint}`)).state, 'passed');
  });
}

test('a worktree inside this one costs no copy, and its failures do not count', async () => {
  const repo = plainRepo(STARTING_FILES);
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

test('a forgotten fixture is caught', async () => {
  const repo = plainRepo({ 'test.sh': 'cat expected.txt' });
  repo.write({ 'expected.txt': '' });
  const { state, missingFiles } = await checkHead(repo, 'sh test.sh');
  assert.equal([state, missingFiles.untracked], ['failed', ['expected.txt']]);
});

test.run();
