import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { openRepo } from '../../src/git/repo.ts';
import { findQuickCommand, findSetupCommand, findTarget, findTestCommand } from '../../src/install/detect.ts';
import { findProject } from '../../src/install/package/project.ts';
import { json, withOrigin } from '../support/install.ts';
import { plainRepo } from '../support/repo.ts';
import type { Files } from '../support/sandbox.ts';

const tested = json({ scripts: { test: 'node t.js', lint: 'biome check' } });

function detect(files: Files) {
  const folder = plainRepo();
  folder.write(files);
  process.chdir(folder.root);
  const repo = openRepo();
  const project = findProject(repo, undefined);
  const command = findTestCommand(repo, project);
  return {
    folder: project?.folder,
    manager: project?.manager,
    command,
    setup: findSetupCommand(repo, project, command),
    quick: findQuickCommand(repo, project, command),
  };
}

const COMMANDS: [string | undefined, Files][] = [
  ['npm test', { 'package.json': tested }],
  ['npm test', { 'package.json': `\uFEFF${tested.replaceAll('\n', '\r\n')}`, 'Cargo.toml': '' }],
  ['npm test', { 'package.json': '{ "//": "a", "//": "b", "scripts": { "//": ["c"], "test": "jest" } }' }],
  ['pnpm test', { 'package.json': tested, 'pnpm-lock.yaml': '' }],
  ['pnpm test', { 'package.json': json({ packageManager: 'pnpm@10.1.0', scripts: { test: 'x' } }), 'yarn.lock': '' }],
  ['yarn test', { 'package.json': tested, 'yarn.lock': '' }],
  ['bun run test', { 'package.json': tested, 'bun.lock': '' }],
  ["cd 'web app' && npm test", { 'web app/package.json': tested, 'web app/packages/a/package.json': '{}' }],
  ['cargo test --workspace', { 'Cargo.toml': '', 'web/package.json': tested }],
  ['cargo test', { 'Cargo.toml': '[workspace]\ndefault-members = ["a"]\n' }],
  [undefined, { 'package.json': '{}', 'scripts/test_link.py': '' }],
  [undefined, { 'examples/test_board.py': '' }],
  ['go test ./...', { 'go.mod': '' }],
  ['pytest', { 'pyproject.toml': '[tool.pytest.ini_options]' }],
  ['pytest', { 'tests/test_board.py': '' }],
  ['uv run pytest', { 'pytest.ini': '', 'uv.lock': '' }],
  ['make test', { Makefile: '.PHONY: all\r\nall test: build\r\n\t./t\r\n' }],
  ['make check', { Makefile: 'test := 1\ncheck:\n\t./t\n' }],
  [
    'make test',
    {
      'package.json': json({ scripts: { test: 'echo "Error: no test specified" && exit 1' } }),
      Makefile: 'test:\n\t./t',
    },
  ],
  [undefined, { 'package.json': json({ scripts: { test: 'echo no tests yet' } }) }],
  [undefined, { Makefile: '.PHONY: test\nall:\n', 'docs/package.json': tested }],
];

for (const [command, files] of COMMANDS) {
  test(`${Object.keys(files).join(' and ')}: ${command ?? 'no test command'}`, () => {
    assert.is(detect(files).command, command);
  });
}

test('yarn 4 is told from yarn 1', () => {
  assert.is(detect({ 'package.json': '{}', 'yarn.lock': '# yarn lockfile v1\n' }).manager, 'yarn');
  assert.is(detect({ 'package.json': '{}', 'yarn.lock': '# x\n\n__metadata:\n' }).manager, 'yarn-berry');
  assert.is(detect({ 'package.json': json({ packageManager: 'yarn@4.1.0' }) }).manager, 'yarn-berry');
});

test('an isolated copy gets a setup only where copied packages would not work', () => {
  assert.is(detect({ 'package.json': tested, '.yarnrc.yml': '' }).setup, 'yarn install --immutable');
  assert.is(detect({ 'package.json': tested, '.yarnrc.yml': 'nodeLinker: node-modules' }).setup, undefined);
  assert.is(detect({ 'pytest.ini': '', 'uv.lock': '' }).setup, 'uv sync --frozen');
  assert.is(detect({ 'package.json': tested }).setup, undefined);
});

test('between two projects side by side, neither is chosen', () => {
  assert.is(detect({ 'web/package.json': tested, 'api/package.json': tested }).folder, undefined);
});

test('a quick check is a lighter script, or the compiler', () => {
  assert.is(detect({ 'package.json': tested }).quick, 'npm run lint');
  assert.is(detect({ 'Cargo.toml': '' }).quick, 'cargo check --workspace');
});

test("the target is the remote's default branch, else a usual name, else the current branch", () => {
  const repo = plainRepo(undefined, '--initial-branch=production');
  const target = () => findTarget(openRepo(repo.root));
  assert.is(target(), 'production');
  repo.commit({ a: '' });
  repo.git('branch', 'master');
  assert.is(target(), 'master');
  repo.git('switch', '--create', 'develop');
  withOrigin(repo);
  assert.is(target(), 'develop');
  repo.git('push', 'origin', 'production');
  repo.git('remote', 'set-head', 'origin', 'production');
  assert.is(target(), 'production');
});

test.run();
