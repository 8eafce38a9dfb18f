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
    command: 'cargo test',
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

test.run();
