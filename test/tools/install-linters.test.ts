// What the installer writes must pass the repository's formatter and linters, and stay out of its published package.
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertPassed } from '../support/assert.ts';
import { json, pushedRepo, pushInstall, runInstaller, stateOf, tarballsOf } from '../support/install.ts';
import { npmTools, reachRegistry, useTools } from '../support/registry.ts';
import type { TestRepo } from '../support/repo.ts';
import { type Files, tempFolder } from '../support/sandbox.ts';

reachRegistry();

const EVERYTHING = ['--agent', 'claude,codex', '--ci', 'github,gitlab', '--modes', '--workflow'];

/** A repository whose node_modules/.bin has the program, without the cost of an install of its own. */
function repoWith(spec: string, program: string, files: Files) {
  const repo = pushedRepo({ '.gitignore': 'node_modules\n', ...files });
  mkdirSync(repo.path('node_modules/.bin'), { recursive: true });
  symlinkSync(join(npmTools(spec), '.bin', program), repo.path(`node_modules/.bin/${program}`));
  return repo;
}

/** The linter passes before the install, and still does once the install and an approval are committed. */
function assertStaysClean(repo: TestRepo, lint: string) {
  assertPassed(repo.run('sh', ['-c', lint]));
  const before = stateOf(repo).files;
  assertPassed(runInstaller(repo, ['--test', 'true', ...EVERYTHING]));
  pushInstall(repo);
  assertPassed(repo.gates('install'), 'no file needs a change');
  repo.git('switch', '--create', 'work');
  repo.approve('- add: notes.txt');
  repo.write({ plans: null });
  assertPassed(repo.run('sh', ['-c', lint]));
  repo.git('switch', 'main');
  assertPassed(repo.gates('uninstall'));
  assert.equal(stateOf(repo).files, before);
}

test('Prettier, with settings of its own', () => {
  const repo = repoWith('prettier@3', 'prettier', {
    '.prettierrc': '{ "useTabs": true, "singleQuote": true, "proseWrap": "always" }\n',
    '.prettierignore': 'src\n',
    'AGENTS.md': '# Ours\n',
  });
  assertStaysClean(repo, 'node_modules/.bin/prettier --check .');
});

test("a file that Prettier did not accept before keeps the user's layout", () => {
  const repo = repoWith('prettier@3', 'prettier', { '.prettierrc': '{}\n', 'CLAUDE.md': '*  one\n*  two\n' });
  assertPassed(runInstaller(repo, ['--test', 'true', '--agent', 'claude']));
  assert.match(repo.read('CLAUDE.md'), '*  one\n*  two\n');
});

for (const [version, files] of [
  ['1.9.4', '{ "ignore": ["src"] }'],
  ['2', '{ "includes": ["**", "!src"] }'],
]) {
  test(`Biome ${version}`, () => {
    const schema = version === '2' ? '' : `\t"$schema": "https://biomejs.dev/schemas/${version}/schema.json",\n`;
    const repo = repoWith(`@biomejs/biome@${version}`, 'biome', {
      'biome.json': `{\n${schema}\t"files": ${files}\n}\n`,
    });
    assertStaysClean(repo, 'node_modules/.bin/biome check .');
  });
}

test('markdownlint', () => {
  const repo = repoWith('markdownlint-cli2@0.18', 'markdownlint-cli2', { '.markdownlint.json': '{}\n' });
  assertStaysClean(repo, 'node_modules/.bin/markdownlint-cli2 "**/*.md" "!node_modules"');
});

test('ESLint, with its rules for JSON and Markdown', () => {
  const modules = npmTools('eslint@9', '@eslint/json@0.13', '@eslint/markdown@7');
  const config = `const load = (name) => require('node:module').createRequire('${modules}/')(name).default;
module.exports = [
  { ignores: ['src'] },
  { files: ['**/*.json'], language: 'json/json', ...load('@eslint/json').configs.recommended, plugins: { json: load('@eslint/json') } },
  ...load('@eslint/markdown').configs.recommended,
];\n`;
  assertStaysClean(pushedRepo({ 'eslint.config.cjs': config }), `${modules}/.bin/eslint --max-warnings 0 .`);
});

const USUAL_HOOKS = {
  'check-added-large-files': 'file',
  'check-executables-have-shebangs': 'executable',
  'check-shebang-scripts-are-executable': 'text',
  'check-json': 'json',
  'check-yaml': 'yaml',
  'check-toml': 'toml',
  'end-of-file-fixer': 'text',
  'trailing-whitespace-fixer': 'text',
};

test("pre-commit's usual hooks", () => {
  const hooks = Object.entries(USUAL_HOOKS).map(
    ([id, type]) => `      - { id: ${id}, name: ${id}, entry: ${id}, language: system, types: [${type}] }\n`,
  );
  const config = `exclude: |\n  (?x)^(\n    data/\n  )\nrepos:\n  - repo: local\n    hooks:\n${hooks.join('')}`;
  assertStaysClean(pushedRepo({ '.pre-commit-config.yaml': config }), 'pre-commit run --all-files');
});

function installed(files: Files) {
  const repo = pushedRepo(files);
  assertPassed(runInstaller(repo, ['--test', 'true']));
  pushInstall(repo);
  assert.match(repo.git('ls-files'), tarballsOf(repo)[0]);
  return repo;
}

/** The names in the archive that the command writes to $OUT. */
function packedFiles(repo: TestRepo, command: string) {
  const env = { OUT: tempFolder('packed') };
  const listing = assertPassed(repo.run('sh', ['-c', `${command} >&2 && tar -tzf "$OUT"/*gz`], { env })).stdout;
  assert.match(listing, 'README.md');
  return listing;
}

test("npm's, pnpm's and yarn's packages", () => {
  const repo = installed({ 'package.json': json({ name: 'shop', version: '1.0.0' }) });
  useTools('pnpm@10', 'yarn@1');
  for (const command of [
    'npm pack --pack-destination "$OUT"',
    'pnpm pack --pack-destination "$OUT"',
    'yarn pack -f "$OUT/a.tgz"',
  ]) {
    // yarn 1 keeps empty folders, and the few files that husky's own .gitignore names as exceptions.
    assert.not.match(packedFiles(repo, command), command.startsWith('yarn') ? /\.gates\/./ : /\.gates|\.husky/);
  }
});

for (const files of [{}, { '.npmignore': 'test\n' }]) {
  test(`plans and records, also after an uninstall, with ${Object.keys(files).length} .npmignore`, () => {
    const repo = installed({ 'package.json': json({ name: 'shop', version: '1.0.0' }), ...files });
    const assertHidden = () =>
      assert.not.match(packedFiles(repo, 'npm pack --pack-destination "$OUT"'), /plans|\.gates/);
    repo.git('switch', '--create', 'work');
    repo.approve('- modify: README.md');
    assertHidden();
    repo.write({ 'node_modules/.data/mine': 'kept' });
    assertPassed(repo.tryGit('gates', 'uninstall'));
    assertHidden();
    assert.ok(repo.has('plans') && repo.has('node_modules/.data/mine'));
  });
}

test('plans, where a root .npmignore comes after the install', () => {
  const repo = installed({ 'package.json': json({ name: 'shop', version: '1.0.0' }) });
  repo.write({ '.npmignore': 'test\n', 'plans/private.md': '# Private\n' });
  assert.not.match(packedFiles(repo, 'npm pack --pack-destination "$OUT"'), 'plans');
});

test('a crate', () => {
  const repo = installed({ 'Cargo.toml': '[package]\nname = "shop"\nversion = "0.1.0"\n', 'src/lib.rs': '' });
  const { stdout } = assertPassed(repo.run('cargo', ['package', '--list', '--offline']), 'src/lib.rs');
  assert.not.match(stdout, /\.gates|\.husky/);
});

for (const [backend, settings] of [
  ['hatchling.build', ''],
  ['setuptools.build_meta', '[tool.setuptools]\npackages = []\n[tool.setuptools_scm]\n'],
]) {
  test(`an sdist by ${backend}`, () => {
    const project = `[build-system]\nrequires = []\nbuild-backend = "${backend}"\n[project]\nname = "shop"\nversion = "1"\n`;
    const repo = installed({ 'pyproject.toml': project + settings });
    // The Python that has the build backends is the one beside pre-commit's hooks.
    const python = '"$(dirname "$(command -v check-yaml)")/python"';
    const build = `${python} -c "import ${backend} as backend; backend.build_sdist('$OUT')"`;
    assert.not.match(packedFiles(repo, build), '.tgz');
  });
}

test.run();
