import { symlinkSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertPassed, assertUndecided } from '../support/assert.ts';
import {
  assertGated,
  barePath,
  pushedRepo,
  pushInstall,
  runInstaller,
  stateOf,
  writeScript,
} from '../support/install.ts';
import { testWith } from '../support/platform.ts';
import { gatedRepo, plainRepo, TestRepo } from '../support/repo.ts';
import { tempFolder } from '../support/sandbox.ts';
import { installGates } from '../support/wiring.ts';

const configOf = (repo: TestRepo) => JSON.parse(repo.read('.gates/config.json'));

test('a test command that passed its trial needs no further try, and one that failed it does', () => {
  const outputWith = (recipe: string) => {
    const repo = pushedRepo({ Makefile: `test:\n\t${recipe}\n`, '.gitignore': 'local.json\n' });
    repo.write({ 'local.json': '{}' });
    return assertPassed(runInstaller(repo), 'Trying make test').output;
  };
  assert.not.match(outputWith('test -f Makefile'), /not been seen to pass/);
  assert.match(outputWith('test -f missing'), /not been seen to pass/);
});

test('a test command that was not tried is said to be so, and correcting it needs an approval only once the install has landed', () => {
  const repo = pushedRepo({ Makefile: 'test:\n\ttrue\n' });
  assertPassed(runInstaller(repo), 'make test', 'not been seen to pass', 'git gates install --test');
  repo.commit({}, 'Install the gates', '--no-verify');
  assert.not.match(assertPassed(runInstaller(repo, ['--test', 'true'])).output, /gates approve|not been seen to pass/);
  repo.commit({}, 'Correct the test command');
  assertPassed(repo.push('HEAD'));
  assertPassed(runInstaller(repo, ['--test', 'test -f Makefile']), 'git gates approve');
});

test('one run finds the settings, and the install commit pushes with no plan', () => {
  const repo = pushedRepo({
    'check.sh': 'test -f README.md\n',
    'doc/decisions/0001-start.md': '# Start\n\n- Status: Accepted\n',
  });
  const result = runInstaller(repo, ['--test', 'sh check.sh']);
  assertPassed(result, 'Installed', '.husky/pre-push', 'git add .gates .gitignore .husky', /Teammates +npx/);
  assert.equal(configOf(repo), {
    $schema: './config.schema.json',
    version: 1,
    targets: ['main'],
    checks: { test: { run: 'sh check.sh' } },
    adr: { dirs: ['doc/decisions'] },
    scope: { allow: ['tests', 'changelog'] },
    tests: { guard: 'block' },
    parallel: true,
  });
  assert.is(repo.git('config', '--local', 'core.hooksPath'), '.husky/_');
  assert.is(repo.git('diff', '--cached', '--name-only'), '');
  assert.is(repo.git('check-ignore', 'plans/a.md', 'src/plans/a.ts'), 'plans/a.md');
  assert.not(['package.json', 'package-lock.json', 'node_modules'].some((path) => repo.has(path)));
  pushInstall(repo);
  assertGated(repo);

  const before = stateOf(repo);
  assertPassed(runInstaller(repo), 'no file needs a change');
  assertPassed(repo.tryGit('gates', 'install'), 'no file needs a change');
  assert.equal(stateOf(repo), before);
});

test('a dry run shows the changes and makes none', () => {
  const repo = plainRepo({
    'package.json': '{ "//": "a", "//": "b", "scripts": { "test": "t" }, "devDependencies": { "a": "1", "z": "1" } }\n',
    '.husky/pre-push': 'npm test\n',
  });
  const before = stateOf(repo);
  assertPassed(
    runInstaller(repo, ['--dry-run']),
    '.gates/config.json',
    '"run": "npm test"',
    '+ /plans',
    /"a": "1", "install-gates": "[^"]+", "z"/,
    /pre-push +leaves the tests to the check; calls the launcher/,
    'npm install',
  );
  assert.equal(stateOf(repo), before);
  assert.not(repo.has('.git/gates'));
});

test('a dry run names only the git settings that would change', () => {
  const repo = gatedRepo();
  assertPassed(repo.gates('install'));
  const dryRun = () => assertPassed(repo.gates('install', '--dry-run', '--test', 'other'), 'would make').output;
  assert.not.match(dryRun(), /hooks on|alias/);
  repo.write({ '.git/gates/wiring-1/hooks': null });
  assert.match(dryRun(), 'It would also turn the hooks on in this clone.');
});

test('a later run changes only the settings that its flags name', () => {
  const repo = gatedRepo();
  const config =
    '\uFEFF{\r\n\t// ours\r\n\t"version": 1,\r\n\t"checks": { "test": { "run": "old", "timeout": 9 } }\r\n}\r\n';
  repo.write({ '.gates/config.json': config });
  assertPassed(repo.gates('install', '--test', 'sh "new one.sh"'));
  assert.is(repo.read('.gates/config.json'), config.replace('"old"', '"sh \\"new one.sh\\""'));
  assertPassed(repo.gates('install', '--target', 'develop'));
  assert.match(repo.read('.gates/config.json'), /"targets": \[\s+"develop"/);
  assert.is(repo.git('config', 'gates.target'), 'develop');
});

test('agents, CI, modes and the workflow pack go in together, push with no plan, and are removed completely', () => {
  const repo = pushedRepo({
    'AGENTS.md': '# Ours\n',
    '.gitlab-ci.yml': 'build:\n  script: make\n',
    'src/payments/card.ts': '',
  });
  const before = stateOf(repo).files;
  installGates(repo, '--agent', 'claude, Codex', '--ci', 'github', '--ci', 'gitlab', '--modes', '--workflow');
  assert.is(configOf(repo).modes.enforce, true);
  assert.match(JSON.stringify(configOf(repo).modes.risk), 'src/payments');
  for (const path of ['.codex/hooks.json', '.github/workflows/gates.yml', '.claude/skills/gates-workflow/SKILL.md']) {
    assert.ok(repo.has(path), path);
  }
  pushInstall(repo);
  repo.write({ '.gates/ci.sh': 'older', '.agents/skills/gates-workflow/SKILL.md': 'older' });
  assertPassed(repo.gates('install'), 'Updated');
  assert.is(repo.git('status', '--porcelain'), '');
  assertPassed(repo.gates('uninstall'));
  assert.equal(stateOf(repo).files, before);
});

test('a bare repository takes the server hook alone', () => {
  const { origin } = gatedRepo();
  assertUndecided(runInstaller(origin), 'gates install --server');
  assertPassed(runInstaller(origin, ['--server']), 'hooks/pre-receive');
  assert.ok(origin.has('hooks/pre-receive'));
  assertPassed(origin.gates('uninstall', '--server'));
  assert.not(origin.has('hooks/pre-receive'));
});

test('the next run completes an install that was cut short', () => {
  const repo = pushedRepo();
  installGates(repo);
  const whole = stateOf(repo).files;
  repo.write({ '.husky/pre-push': null, '.husky/_': null, '.gitignore': null });
  repo.git('config', '--unset', 'core.hooksPath');
  assertPassed(repo.gates('install'), 'Installed', 'git add .gates .gitignore .husky\n', 'Install the gates');
  assert.equal(stateOf(repo).files, whole);
  assert.is(repo.git('config', '--local', 'core.hooksPath'), '.husky/_');
});

test('with no test command the install is complete, and says how to name one', () => {
  const repo = plainRepo({ 'README.md': 'x' });
  assertPassed(runInstaller(repo, ['--from', '0.1.0']), 'no test command was found', 'git gates install --test');
  assert.is(configOf(repo).checks, undefined);
  assertPassed(repo.gates('install', '--test', 'no-such-runner --all'), 'no-such-runner is not on PATH');
});

test('source code in plans/ is not ignored', () => {
  const repo = plainRepo({ 'plans/pricing.py': '' });
  installGates(repo);
  assert.is(repo.git('check-ignore', '.plans/a.md', 'plans/new.py'), '.plans/a.md');
  assert.is(configOf(repo).scope.plans, '.plans');
});

test('files that the ignore rules hide still reach the install commit', () => {
  const repo = pushedRepo({ '.gitignore': '*.tgz\n.husky/_\n' });
  assertPassed(runInstaller(repo, ['--test', 'true']));
  pushInstall(repo);
  assert.match(repo.git('ls-files'), /install-gates-\w+\.tgz/);
  assert.match(repo.git('ls-files'), '.husky/_/pre-push');
});

test('where git sees no execute bit, the shims are committed with one', () => {
  const repo = plainRepo({ 'a.txt': '' });
  repo.git('config', 'core.fileMode', 'false');
  installGates(repo);
  repo.git('add', '-A');
  assert.match(repo.git('ls-files', '--stage', '.husky/_/pre-push'), /^100755/);
});

const REFUSALS: [
  string,
  (repo: TestRepo) => { flags?: string[]; env?: Record<string, string> } | undefined,
  ...string[],
][] = [
  [
    'a broken config',
    (repo) => repo.write({ '.gates/config.json': '{\n"version": 1,\n"chekcs": {}\n}' }),
    'config.json:3',
    '"checks"',
  ],
  ['a broken package.json', (repo) => repo.write({ 'package.json': '{\n"name": oops }' }), 'package.json:2'],
  [
    'broken agent settings',
    (repo) => repo.write({ '.claude/settings.json': '{ oops' }) ?? { flags: ['--agent', 'claude'] },
    'settings.json:1',
  ],
  ['a file in the way', (repo) => repo.write({ '.husky/gates': 'mine' }), '.husky/gates is not the launcher'],
  ['a file where a folder belongs', (repo) => repo.write({ '.gates': 'mine' }), '.gates is a file'],
  ['a hook that sh cannot run', (repo) => repo.write({ '.husky/pre-push': '#!/usr/bin/env python3\n' }), 'python3'],
  [
    'a hook that husky would silence',
    (repo) => writeScript(repo, '.git/hooks/post-receive', ''),
    'post-receive',
    'chmod -x',
  ],
  [
    'a hook that is a link',
    (repo) => repo.write({ '.husky/shared': '' }) ?? symlinkSync('shared', repo.path('.husky/pre-push')),
    'is a link',
  ],
  ['no bash', () => ({ env: { PATH: barePath('bash') } }), 'need bash'],
  ['HUSKY=0', () => ({ env: { HUSKY: '0' } }), 'unset HUSKY'],
  ['an empty test command', () => ({ flags: ['--test', ' '] }), '--test is empty'],
  ['a target that is no branch name', () => ({ flags: ['--target', 'a b'] }), 'not a branch name'],
  ['an unknown agent', () => ({ flags: ['--agent', 'claude,clod'] }), 'not "clod"'],
  ['a source that is not there', () => ({ flags: ['--from', './gone.tgz'] }), '--from ./gone.tgz'],
  [
    'a missing package manager',
    (repo) => repo.write({ 'package.json': '{}', 'pnpm-lock.yaml': '' }) ?? { env: { PATH: barePath() } },
    'uses pnpm',
  ],
];

for (const [what, prepare, ...mentions] of REFUSALS) {
  testWith(/link|no bash|missing package/.test(what) ? 'posix' : undefined)(
    `${what} is refused, with nothing written`,
    () => {
      const repo = plainRepo();
      const { flags = [], env } = prepare(repo) ?? {};
      const before = stateOf(repo);
      assertUndecided(
        runInstaller(repo, flags.includes('--from') ? flags : ['--from', '0.1.0', ...flags], { env }),
        ...mentions,
      );
      assert.equal(stateOf(repo), before);
      assert.not(repo.has('.git/gates'));
    },
  );
}

test('outside a git repository the installer refuses, and arming is no failure', () => {
  const folder = new TestRepo(tempFolder());
  assertUndecided(runInstaller(folder), 'git init');
  assertPassed(folder.gates('arm'), 'not armed');
});

test("a plans/ folder with tracked documents stays the project's own", () => {
  const repo = pushedRepo({ 'plans/pricing.md': '# Pricing\n' });
  assertPassed(runInstaller(repo, ['--from', '0.1.0', '--test', 'true']), '.plans/');
  repo.write({ 'plans/next.md': '# Next\n' });
  assert.match(repo.git('status', '--porcelain', 'plans'), 'next.md');
});

test.run();
