import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertBlocked, assertPassed } from '../support/assert.ts';
import { assertEvidence } from '../support/evidence.ts';
import { pushedRepo, pushInstall, runInstaller } from '../support/install.ts';
import { outerEnv } from '../support/sandbox.ts';

// cargo may be rustup's proxy, which looks for its toolchains under the real HOME.
process.env.RUSTUP_HOME = outerEnv.RUSTUP_HOME ?? join(outerEnv.HOME, '.rustup');

const LANGUAGES = [
  {
    command: 'cargo test --workspace',
    failure: 101,
    files: {
      'Cargo.toml': '[package]\nname = "shop"\nversion = "0.1.0"\n[lib]\ndoctest = false\n',
      '.gitignore': '/target\nCargo.lock\n',
    },
    suite: (sum: number) => ({ 'src/lib.rs': `#[test]\nfn adds() { assert_eq!(1 + 1, ${sum}); }\n` }),
  },
  {
    command: 'go test ./...',
    failure: 1,
    files: { 'go.mod': 'module shop\n' },
    suite: (sum: number) => ({
      'shop_test.go': `package shop\nimport "testing"\nfunc TestAdds(t *testing.T) { if 1+1 != ${sum} { t.Fail() } }\n`,
    }),
  },
  {
    command: 'pytest',
    failure: 1,
    files: { '.gitignore': '__pycache__\n' },
    suite: (sum: number) => ({ 'test_shop.py': `def test_adds():\n    assert 1 + 1 == ${sum}\n` }),
  },
];

for (const { command, failure, files, suite } of LANGUAGES) {
  test(`${command} is found, its pass and its failure reach the trailers, and the failure blocks the push`, () => {
    const repo = pushedRepo({ ...files, ...suite(2) });
    assertPassed(runInstaller(repo, ['--from', '0.1.0']), `test: ${command}`);
    pushInstall(repo);
    assertEvidence(repo, 0);

    repo.approve(`- modify: ${Object.keys(suite(2))}`);
    repo.commit(suite(30));
    assertEvidence(repo, failure);
    assertBlocked(repo.push(), 'evidence/failed');
    assert.is(repo.git('status', '--porcelain'), '');
  });
}

const [CARGO, GO, PYTEST] = LANGUAGES;
const MAKE = { Makefile: '.PHONY: test\ntest:\n\tnode -e 0\n' };

const under = (folder: string, files: object) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [`${folder}/${path}`, text]));

const PARTS = {
  'a member of a Cargo workspace with a root package': {
    files: {
      ...CARGO.files,
      'Cargo.toml': '[package]\nname = "app"\nversion = "0.1.0"\n[workspace]\nmembers = ["shop"]\n',
      'src/main.rs': 'fn main() {}\n',
      'shop/Cargo.toml': CARGO.files['Cargo.toml'],
    },
    suite: (sum: number) => under('shop', CARGO.suite(sum)),
  },
  'a module of a go.work': {
    files: { 'go.work': 'go 1.20\nuse "./my shop"\n', ...under('my shop', GO.files) },
    suite: (sum: number) => under('my shop', GO.suite(sum)),
  },
  'a module that the go.work does not list': {
    files: { 'go.work': 'go 1.20\nuse .\n', 'go.mod': 'module app\n', ...GO.suite(2), ...under('shop', GO.files) },
    suite: (sum: number) => under('shop', GO.suite(sum)),
  },
  'pytest beside Go': {
    files: { ...GO.files, ...GO.suite(2), ...PYTEST.files, ...under('examples', PYTEST.suite(30)) },
    suite: (sum: number) => under('tests', PYTEST.suite(sum)),
  },
};

for (const [part, { files, suite }] of Object.entries(PARTS)) {
  test(`${part} is tested, and a second install changes no check`, () => {
    const repo = pushedRepo({ ...files, ...suite(2) });
    assert.not.match(assertPassed(runInstaller(repo, ['--from', '0.1.0'])).stdout, 'Left out');
    pushInstall(repo);
    assertPassed(runInstaller(repo, ['--from', '0.1.0']), 'no file needs a change');

    repo.approve(`- modify: \`${Object.keys(suite(2))}\``);
    repo.commit(suite(30));
    assertBlocked(repo.push(), 'evidence/failed');
  });
}

test('a stray test, an empty suite and a suite that fails are left out by name, and block no push', () => {
  const doubtful = { ...under('scripts', PYTEST.suite(2)), ...under('old', { ...GO.files, ...GO.suite(30) }) };
  const repo = pushedRepo({ ...MAKE, ...doubtful, ...under('new', CARGO.files), 'new/src/lib.rs': '' });
  const { stdout } = assertPassed(runInstaller(repo, ['--from', '0.1.0']));
  assert.match(stdout, /Left out +cd new && cargo test/);
  assert.match(stdout, 'cd old && go test ./...  (it fails in a copy)');
  assert.match(stdout, 'pytest  (no Python project or folder of tests holds scripts/test_shop.py)');
  pushInstall(repo);
});

test.run();
