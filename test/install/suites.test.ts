import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { openRepo } from '../../src/git/repo.ts';
import { findTestCommand } from '../../src/install/detect.ts';
import { findOtherSuites } from '../../src/install/other-suites.ts';
import { findProject } from '../../src/install/package/project.ts';
import { assertPassed } from '../support/assert.ts';
import { json, pushedRepo, runInstaller } from '../support/install.ts';
import { plainRepo } from '../support/repo.ts';
import type { Files } from '../support/sandbox.ts';

const script = (command: string, rest = {}) => json({ scripts: { test: command }, ...rest });
const NODE = { 'package.json': script('node t.js') };

const CASES: [string, Files, string[]][] = [
  ['Cargo beside npm', { ...NODE, 'Cargo.toml': '' }, ['cargo test --workspace']],
  [
    'a makefile that runs unittest, which skips plain functions',
    { Makefile: 'test:\n\tpython -m unittest\n', 'tests/test_a.py': '' },
    ['pytest'],
  ],
  ['a script that runs pytest already', { 'package.json': script('node t.js && pytest'), 'pytest.ini': '' }, []],
  [
    'a script that tests another crate',
    { 'package.json': script('cd examples/a && cargo test --workspace'), 'Cargo.toml': '' },
    ['cargo test --workspace'],
  ],
  [
    'a member, and a crate that the workspace excludes',
    { 'Cargo.toml': '[workspace]\nexclude = ["b"]\n', 'a/Cargo.toml': '', 'b/Cargo.toml': '' },
    ['cd b && cargo test --workspace'],
  ],
  ['a nested module', { 'go.mod': '', 'my api/go.mod': '' }, ["cd 'my api' && go test ./..."]],
  ['samples and data', { ...NODE, 'examples/a/go.mod': '', 'test/a/Cargo.toml': '', 'fixtures/test_a.py': '' }, []],
  [
    'Python tests and samples',
    { ...NODE, 'tests/test_a.py': '', 'examples/test_b.py': '' },
    ['pytest --ignore=examples'],
  ],
  ['a Python project', { ...NODE, 'api/pyproject.toml': '', 'api/test_a.py': '' }, ['cd api && pytest']],
  ['a makefile that wraps the runner', { 'go.mod': '', Makefile: 'test:\n\tgo test -race ./...\n' }, []],
  ['a makefile with tests of its own', { ...NODE, Makefile: 'test:\n\t./t\n' }, ['make test']],
  ['a second package', { ...NODE, 'web/package.json': script('jest') }, ['cd web && npm test']],
  [
    'a workspace with a script',
    { 'package.json': script('jest', { workspaces: ['a'] }), 'a/package.json': script('jest') },
    [],
  ],
  [
    'a workspace without one',
    { 'package.json': json({ workspaces: ['a'] }), 'a/package.json': script('jest') },
    ['npm test --workspaces --if-present'],
  ],
];

for (const [title, files, expected] of CASES) {
  test(`${title}: ${expected.join(', ') || 'no other suite'}`, () => {
    process.chdir(plainRepo(files).root);
    const repo = openRepo();
    const project = findProject(repo, undefined);
    const commands = findOtherSuites(repo, project, findTestCommand(repo, project)).map(({ run }) => run);
    assert.equal(commands, expected);
  });
}

test('the installer names the files that it staged, and only when it staged some', () => {
  const repo = pushedRepo({ '.gitignore': '.gates/config.json\n' });
  assertPassed(runInstaller(repo, ['--from', '0.1.0']), /Staged +\.gates\/config\.json/);
  assert.match(repo.git('diff', '--cached', '--name-only'), '.gates/config.json');
  assert.not.match(assertPassed(runInstaller(repo, ['--from', '0.1.0'])).stdout, 'Staged');
});

test.run();
