import { chmodSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { openRepo } from '../../src/git/repo.ts';
import { examine } from '../../src/install/doctor/doctor.ts';
import { assertBlocked, assertPassed } from '../support/assert.ts';
import { barePath, stateOf, writeScript } from '../support/install.ts';
import { gatedRepo, plainRepo, type TestRepo } from '../support/repo.ts';

const soundRepo = () => {
  const repo = gatedRepo();
  repo.configure({ checks: { test: { run: 'test -f README.md' } } });
  return repo;
};
const findingsIn = (repo: TestRepo) => examine(openRepo(repo.root));
const summaryOf = (repo: TestRepo) => findingsIn(repo).map(({ severity, code }) => `${severity} ${code}`);

test('a sound install passes, every gate holds in the drill, and the repository is untouched', () => {
  const repo = soundRepo();
  repo.write({ '.husky/pre-push': `${repo.read('.husky/pre-push')}touch '${repo.path('published')}'\n` });
  const before = stateOf(repo);
  const { decision, drills } = repo.json('doctor', '--drill');
  assert.is(decision, 'APPROVE');
  assert.equal(
    drills.map(({ gate, held }) => held && gate),
    ['commit', 'push', 'scope', 'evidence', 'tests', 'adr'],
  );
  assert.equal(stateOf(repo), before);
});

test('the drill finds a hook that lets everything through, and one that blocks for the wrong reason', () => {
  const repo = soundRepo();
  repo.write({ '.husky/pre-push': `exit 0\n${repo.read('.husky/pre-push')}` });
  repo.write({ '.husky/pre-commit': `test ! -d docs/adr\n${repo.read('.husky/pre-commit')}` });
  assertBlocked(repo.gates('doctor', '--drill'), 'scope drill failed', 'evidence drill failed', 'adr drill failed');
});

const HOOKS = '.git/gates/wiring-1/hooks';
const WIRING_FAULTS: [string, string, (repo: TestRepo) => unknown][] = [
  ['no hooks', 'block install/hooks-off', (repo) => repo.write({ [HOOKS]: null })],
  ['a hook with no execute bit', 'block install/hooks-off', (repo) => chmodSync(repo.path(`${HOOKS}/pre-push`), 0o644)],
  [
    "another tool's hook over ours",
    'block install/hooks-off',
    (repo) => writeScript(repo, `${HOOKS}/pre-push`, 'true'),
  ],
  ['a hook file that was written over', 'warn install/wiring', (repo) => repo.write({ '.husky/commit-msg': 'true\n' })],
  ['no alias', 'warn install/wiring', (repo) => repo.git('config', '--unset', 'alias.gates')],
  ['an untracked shim', 'warn install/wiring', (repo) => repo.git('rm', '--cached', '.husky/_/h')],
];

for (const [fault, expected, cause] of WIRING_FAULTS) {
  test(`${fault} is found, and the printed command fixes it`, () => {
    const repo = soundRepo();
    cause(repo);
    assert.equal(summaryOf(repo), [expected]);
    assertPassed(repo.run('sh', ['-c', findingsIn(repo)[0].fix.split(': ').at(-1)]));
    assert.equal(summaryOf(repo), []);
  });
}

const OTHER_FAULTS: [string, string, (repo: TestRepo) => unknown][] = [
  ['no package', 'block install/hooks-off', (repo) => repo.write({ '.git/gates/wiring-1/package': null })],
  [
    'an upgrade that this clone has not taken',
    'warn install/wiring',
    (repo) => repo.write({ '.husky/gates': repo.read('.husky/gates').replace('@0.1.0', '@0.2.0') }),
  ],
  ['a broken config', 'block config/invalid', (repo) => repo.configure({ targets: 'main' })],
  ['a target that is no branch', 'block install/target', (repo) => repo.configure({ targets: ['mian'] })],
  ['no gated branch', 'warn install/gates-nothing', (repo) => repo.configure({ branches: [] })],
  [
    'an ADR folder in another letter case',
    'warn install/gates-nothing',
    (repo) => repo.write({ 'docs/ADR/0001-x.md': '# X\n\n- Status: Accepted\n' }),
  ],
  ['no check', 'warn install/no-check', (repo) => repo.configure({ checks: {} })],
  [
    'a missing program',
    'block install/missing-command',
    (repo) => repo.configure({ checks: { t: { run: 'A=1 nope' } } }),
  ],
  [
    'a missing script',
    'block install/missing-command',
    (repo) => repo.configure({ checks: { t: { run: 'npm test' } } }),
  ],
  [
    'a pre-commit config whose hooks do not run',
    'warn install/wiring',
    (repo) => repo.write({ '.pre-commit-config.yaml': 'repos: []\n' }),
  ],
];

for (const [fault, expected, cause] of OTHER_FAULTS) {
  test(`${fault} is found, with a fix`, () => {
    const repo = soundRepo();
    cause(repo);
    assert.equal(summaryOf(repo), [expected]);
    assert.ok(findingsIn(repo)[0].fix);
  });
}

test('no bash and a start-up file that sets HUSKY=0 are both named in one run', () => {
  const repo = soundRepo();
  repo.write({ 'xdg/husky/init.sh': 'export HUSKY=0\n' });
  const env = { PATH: barePath('bash'), XDG_CONFIG_HOME: repo.path('xdg') };
  assertBlocked(repo.gatesWith({ env }, 'doctor'), 'need bash', 'husky/init.sh');
});

test('where the gates are not installed, doctor says how to install them', () => {
  assertBlocked(plainRepo().gates('doctor', '--drill'), 'bin/install-gates.js');
});

test.run();
