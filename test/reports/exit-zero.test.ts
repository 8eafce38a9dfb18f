import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { findProgram } from '../../src/lib/program.ts';
import { assertBlocked, assertPassed } from '../support/assert.ts';
import { checkHead, evidenceOf, repoWithCheck, runCounter } from '../support/evidence.ts';
import { testWith } from '../support/platform.ts';
import { plainRepo } from '../support/repo.ts';
import { projectRoot } from '../support/sandbox.ts';
import { assertOutcome, FAILS, nodeTests } from './support.ts';

const GOOD = nodeTests("test('adds', () => {}); test.skip('later');");
const BAD = nodeTests(`test('adds', () => {}); test('subtracts', ${FAILS});`);
const script = (test: string) => ({ 'package.json': JSON.stringify({ scripts: { test } }) });
const spawning = (args: string[], options: string) =>
  `require('child_process').spawnSync(process.execPath, ${JSON.stringify(args)}, ${options});`;
const exitsEarly = { 'source.js': 'process.exit(0);' };
const THROWS = "throw new Error('no');";
const FAILS_ONCE = "const fs = require('fs'); if (!fs.existsSync('tried')) throw fs.writeFileSync('tried', '') ?? 1;";
const CARGO_PASSES = 'running 1 test\ntest result: ok. 1 passed; 0 failed; 0 ignored\n';
const unittestOutput = (marks: string) => `${marks}\n${'-'.repeat(70)}\nRan 1 test in 0.1s\n\nOK (skipped=1)\n`;
const TAP_FAILS = '1..1\\nnot ok 1\\n';
const calling = (code: string) => ({
  'source.js': 'exports.quit = () => process.exit(0);\nexports.later = async () => { await 0; process.exit(0); };',
  'test.js': `const assert = require('assert');\nconst { quit, later } = require('./source.js');\n${code}\n`,
});
const workspaceWith = (test: string) => ({
  'package.json': JSON.stringify({ workspaces: ['a', 'b'] }),
  'a/package.json': JSON.stringify({ name: 'a', scripts: { test: 'node --test || true' } }),
  'a/a.test.js': GOOD,
  'b/package.json': JSON.stringify({ name: 'b', scripts: { test } }),
});

const CASES: [story: string, command: string, files: object, expected: string, check?: object][] = [
  ['passing tests pass however the command is written', 'node --test || true', { 'a.test.js': GOOD }, 'passed 1/0/1'],
  ['a hidden failure', 'node --test || true', { 'a.test.js': BAD }, 'masked 1/1/0'],
  ['a hidden failure with no output', 'node --test >/dev/null || true', { 'a.test.js': BAD }, 'masked 1/1/0'],
  [
    'a wrapper that loses the exit code',
    'node run.js',
    { 'a.test.js': BAD, 'run.js': spawning(['--test'], "{ stdio: 'inherit' }") },
    'masked 1/1/0',
  ],
  [
    'a wrapper that swallows the output too',
    'node run.js',
    { 'a.test.js': BAD, 'run.js': spawning(['--test'], '{}') },
    'masked 1/1/0',
  ],
  [
    'a swallowed failure beside the totals of another runner',
    'node run.js',
    { 'a.test.js': BAD, 'run.js': `${spawning(['--test'], '{}')} console.log('Ran 1 test in 0.1s\\n\\nOK');` },
    'masked 2/1/0',
  ],
  [
    'an exit before any test is declared',
    'node --test',
    { 'a.test.js': nodeTests('process.exit(0);') },
    'cut-short 0/0/0',
  ],
  [
    'an exit in the last hook',
    'node --test',
    { 'a.test.js': nodeTests("test('adds', () => {}); after(() => process.exit(0));") },
    'passed 1/0/0',
  ],
  [
    'a retry that passes',
    'node --test || AGAIN=1 node --test',
    { 'a.test.js': nodeTests("test('steady', () => {}); test('flaky', () => { if (!process.env.AGAIN) throw 1; });") },
    'passed 2/0/0',
  ],
  [
    'a second mode is no retry',
    "sh -c 'for m in old new; do MODE=$m node --test; done'",
    { 'a.test.js': nodeTests("test('adds', () => { if (process.env.MODE === 'old') throw 1; });") },
    'masked 1/1/0',
  ],
  [
    'a retry in a loop',
    "sh -c 'for n in 1 2; do node --test && break; done'",
    { '.gitignore': 'tried', 'a.test.js': nodeTests(`test('flaky', () => { ${FAILS_ONCE} });`) },
    'passed 1/0/0',
  ],
  [
    'a second mode of a plain test',
    'node run.js',
    {
      'run.js': `${spawning(['a.test.js'], '{ env: { ...process.env, OLD: 1 } }')} ${spawning(['a.test.js'], '{}')}`,
      'a.test.js': `if (process.env.OLD) ${THROWS}`,
    },
    'masked',
  ],
  [
    'a first run that cannot start',
    "sh -c 'node --test absent.js; node --test'",
    { 'a.test.js': GOOD },
    'masked 1/0/1',
  ],
  [
    'a helper beside tests that are all skipped',
    'node --test',
    { 'test/helper.js': '', 'test/a.test.js': nodeTests("test.skip('later');") },
    'no-tests 1/0/1',
  ],
  [
    'a plain test beside tests that are all skipped',
    'node --test',
    { 'test/sums.js': '', 'test/a.test.js': nodeTests("test.skip('later');") },
    'passed 1/0/1',
  ],
  [
    'an early exit that leaves no JUnit file',
    'node --test',
    { 'a.test.js': nodeTests('process.exit(0);') },
    'cut-short 0/0/0',
    { report: 'junit.xml' },
  ],
  [
    'a crate that does not compile in one of two runs',
    'cat out',
    { out: `error: could not compile \`sums\` (lib test)\n${CARGO_PASSES}` },
    'masked 1/1/0',
  ],
  ['a second mode in Go', 'cat out', { out: 'FAIL\tex/m\t0.1s\nok  \tex/m\t0.1s\n' }, 'masked 1/1/0'],
  ['Go tests that all skip', 'cat out', { out: '--- SKIP: TestA (0.00s)\nok  \tex/m\t0.1s\n' }, 'no-tests 0/0/1'],
  [
    'a Go test that skips beside one that passes',
    'cat out',
    { out: '--- SKIP: TestA (0.00s)\n--- PASS: TestB (0.00s)\nok  \tex/m\t0.1s\n' },
    'passed 1/0/0',
  ],
  ['a unittest class that skips itself', 'cat out', { out: unittestOutput('s.') }, 'passed 1/0/1'],
  ['a unittest test that does', 'cat out', { out: unittestOutput('s') }, 'no-tests 0/0/1'],
  [
    'other tests are no retry',
    'node --test a.test.js || node --test b.test.js',
    { 'a.test.js': BAD, 'b.test.js': GOOD },
    'masked 2/1/1',
  ],
  [
    'a failing run that a test starts',
    'node --test a.test.js',
    { 'a.test.js': nodeTests(`test('runs', () => { ${spawning(['bad.js'], '{}')} });`), 'bad.js': BAD },
    'passed 1/0/0',
  ],
  [
    'a swallowed failure in a file that is not named as a test',
    'node run.js',
    { 'run.js': spawning(['--test', 'bad.js'], '{}'), 'bad.js': BAD },
    'masked 1/1/0',
  ],
  [
    'an exit while a file loads',
    'node --test',
    { ...exitsEarly, 'a.test.js': `require('./source.js');\n${BAD}` },
    'cut-short 0/0/0',
  ],
  [
    'an exit inside a test',
    'node a.test.js',
    { ...exitsEarly, 'a.test.js': nodeTests("test('loads', () => { require('./source.js'); });") },
    'cut-short 0/0/0',
  ],
  [
    'an exit once the tests are over',
    'node --test',
    { 'a.test.js': nodeTests("test('adds', () => {}); setTimeout(() => process.exit(0), 500);") },
    'passed 1/0/0',
  ],
  ['no test found', 'node --test', { 'spec/a.spec.js': BAD }, 'no-tests 0/0/0'],
  ['every test skipped', 'node --test', { 'a.test.js': nodeTests("test.skip('later');") }, 'no-tests 0/0/1'],
  [
    'every suite skipped',
    'node --test',
    { 'a.test.js': nodeTests(`describe.skip('sums', () => { test('adds', ${FAILS}); });`) },
    'no-tests 0/0/0',
  ],
  [
    'a failed assertion that the source only logs',
    'node test.js',
    { 'log.js': "process.on('uncaughtException', () => {});", 'test.js': "require('./log'); require('assert')(0);" },
    'masked',
  ],
  [
    'a test of such a handler',
    'node test.js',
    { 'log.js': "process.on('uncaughtException', () => {});", 'test.js': `require('./log'); ${THROWS}` },
    'passed',
  ],
  ["Cargo's quiet output with no end", 'cat out', { 'Cargo.toml': '', out: '\nrunning 2 tests\n.' }, 'cut-short 0/0/0'],
  ['a project with no tests yet', 'node --test', { 'a.js': '' }, 'passed 0/0/0'],
  ['a build that runs no test', 'node --test', { 'spec/a.spec.js': BAD }, 'passed 0/0/0', { role: 'build' }],
  ['reports turned off', 'node --test', { 'a.test.js': GOOD }, 'passed', { report: false }],
  ['no report, and a command that can fail', 'node a.js', { 'a.js': '' }, 'passed'],
  ['no report, and a script that cannot fail', 'npm test', { ...script('node a.js || true'), 'a.js': '' }, 'masked'],
  [
    'a wrapper that drops the exit code of a plain test',
    'node run.js',
    { 'run.js': spawning(['test/a.js'], '{}'), 'test/a.js': THROWS },
    'masked',
  ],
  [
    'such a wrapper with the name of a test',
    'node test.js',
    { 'test.js': spawning(['a.test.js'], "{ stdio: 'inherit' }"), 'a.test.js': THROWS },
    'masked',
  ],
  [
    'a plain test that starts a failing one',
    'node test.js',
    { 'test.js': spawning(['a.test.js'], '{}'), 'a.test.js': THROWS },
    'passed',
  ],
  [
    'a plain test that is killed',
    'node run.js',
    { 'run.js': spawning(['a.test.js'], '{}'), 'a.test.js': "process.kill(process.pid, 'SIGKILL');" },
    'cut-short',
  ],
  [
    'a plain test that fails beside a runner',
    'node --test a.test.js; node b.test.js || true',
    { 'a.test.js': GOOD, 'b.test.js': THROWS },
    'masked 1/0/1',
  ],
  [
    'a clean-up that fails beside a runner',
    'node --test a.test.js; node test/stop.js || true',
    { 'a.test.js': GOOD, 'test/stop.js': THROWS },
    'passed 1/0/1',
  ],
  ['a plain test that is seen to pass', 'node test.js && rm out || true', { 'test.js': 'process.exit(0);' }, 'passed'],
  [
    'a plain test that fails as it exits',
    'node test.js && rm out || true',
    { 'test.js': "process.on('exit', () => { process.exitCode = 1; });" },
    'masked',
  ],
  [
    'a plain test that passes on a retry',
    'node test.js || AGAIN=1 node test.js',
    { 'test.js': `if (!process.env.AGAIN) ${THROWS}` },
    'passed',
  ],
  [
    'an exit while a plain test loads the source',
    'node test.js',
    { ...exitsEarly, 'test.js': `require('./source.js'); ${THROWS}` },
    'cut-short',
  ],
  [
    'the same in a module',
    'node test.mjs',
    { 'source.mjs': 'process.exit();', 'test.mjs': `import './source.mjs'; ${THROWS}` },
    'cut-short',
  ],
  [
    "an exit by the project's own harness",
    'node test.js',
    { 'harness.js': 'exports.done = () => process.exit(0);', 'test.js': "require('./harness.js').done();" },
    'passed',
  ],
  ['an exit inside a call that is checked', 'node test.js', calling('assert.equal(quit(), 1);'), 'cut-short'],
  ['an exit with more to do', 'node test.js', calling('quit();\nassert.fail();'), 'cut-short'],
  ['an exit in a loop', 'node test.js', calling('for (const n of [1, 2]) quit();'), 'cut-short'],
  ['an exit in a callback of a list', 'node test.js', calling('[1, 2].forEach(() => quit());'), 'cut-short'],
  ['an exit after a wait', 'node test.js', calling('(async () => { await later(); assert.fail(); })();'), 'cut-short'],
  ['an exit in the last call', 'node test.js', calling('(async () => { assert.ok(1); await later(); })();'), 'passed'],
  [
    'a test that ends by loading a CLI',
    'node test.js',
    { ...exitsEarly, 'test.js': "require('./source.js');" },
    'passed',
  ],
  [
    'a module that only loads a CLI',
    'node test.mjs',
    { 'source.mjs': 'process.exit();', 'test.mjs': "import './source.mjs';" },
    'passed',
  ],
  [
    'a retry in totals',
    'sh run.sh',
    { '.gitignore': 'tried', 'run.sh': `test -f tried || printf '${TAP_FAILS}'\n: >tried\nprintf '1..1\\nok 1\\n'` },
    'passed 1/0/0',
  ],
  ['a failure that stays in totals', `printf '${TAP_FAILS}1..1\\nok 1\\n'`, { 'a.js': '' }, 'masked 1/1/0'],
  ['a masked script in one package', 'npm test --workspaces', workspaceWith('false; ./run || true'), 'masked 1/0/1'],
  ['a package with no tests yet', 'npm test --workspaces', workspaceWith('echo none'), 'passed 1/0/1'],
  [
    "a file that cannot load, in Jest's totals",
    'sh -c "cat out"',
    { out: 'Test Suites: 1 failed, 1 passed, 2 total\nTests:       3 passed, 3 total\n' },
    'masked 3/1/0',
  ],
  [
    "a file that cannot load, in Vitest's totals",
    'sh -c "cat out"',
    { out: ' Test Files  1 failed | 1 passed (2)\n      Tests  3 passed (3)\n' },
    'masked 3/1/0',
  ],
  [
    "totals among Turborepo's labelled lines",
    'cat out',
    {
      out: '• Running test in 2 packages\na:test:   2 passing (1ms)\n@x/b:test:   3 passing (1ms)\na:test:   1 failing\n',
    },
    'masked 5/1/0',
  ],
  ['an optional script that is missing', 'npm run unit --if-present', script('jest'), 'no-tests'],
  ['one that is there', 'npm run -s test --if-present', script('node -e 0'), 'passed'],
  ['a script that only prints', 'npm test', script('echo no tests yet'), 'masked'],
  [
    'a command that gives NODE_OPTIONS a default',
    // biome-ignore lint/suspicious/noTemplateCurlyInString: it is shell text
    'NODE_OPTIONS=${NODE_OPTIONS:---expose-gc} node --test',
    { 'a.test.js': nodeTests("test('collects', () => gc());") },
    'passed 1/0/0',
  ],
];

for (const [story, command, files, expected, check] of CASES) {
  test(`${story}: ${expected}`, async () => {
    assertOutcome(await checkHead(plainRepo(files), command, { check }), expected);
  });
}

const looping = (second: string) => ({
  'run.sh': '#!/bin/sh\nfor t in tests/*.sh; do sh "$t" | cat; done\nnode --version\n',
  'tests/a.sh': second,
  'tests/b.sh': 'exit 0\n',
});
const wrapping = (code: string) => ({
  'run.js': "require('child_process').spawnSync('sh', ['tests/a.sh']);",
  'tests/a.sh': code,
});
/** It cannot be executed, so it fails where no hook sees it. */
const failing = (path: string) => ({ [path]: '' });
const besideRunner = (code: string) => ({ 'a.test.js': GOOD, 'tests/test_cli.sh': code });
const startsBad = (options: string) => ({ 'bad.js': BAD, 'test/a.js': spawning(['--test', 'bad.js'], options) });
const UVU = join(projectRoot, 'node_modules/uvu/bin.js');
const uvuTest = `const { test } = require(${JSON.stringify(join(UVU, '..'))});\ntest('a', () => {});\ntest.run();`;

const POSIX_CASES: typeof CASES = [
  ['a script that drops the exit code of a shell test', 'sh run.sh', looping('exit 3'), 'masked'],
  ['a test that skips itself beside one that passes', 'sh run.sh', looping('exit 77'), 'passed'],
  ['the same with no other', 'sh run.sh', { ...looping('exit 77'), 'tests/b.sh': 'exit 77' }, 'masked'],
  ['a script that drops the exit codes of passing tests', 'sh run.sh', looping('exit 0'), 'passed'],
  [
    'a shell test that fails beside a runner',
    'node --test; sh tests/test_cli.sh || true',
    besideRunner('false'),
    'masked 1/0/1',
  ],
  ['one that passes', 'node --test; sh tests/test_cli.sh || true', besideRunner('test -d .'), 'passed 1/0/1'],
  [
    'one that no hook reaches',
    'node --test; ./tests/test_cli.sh || true',
    besideRunner('#!/bin/sh\nfalse'),
    'masked 1/0/1',
  ],
  ['a runner with no report beside another', 'node --test; ava || true', { 'a.test.js': GOOD }, 'masked 1/0/1'],
  [
    'exported variables and shell options reach a test script',
    'bash run.sh',
    {
      'run.sh': 'set -eu\nexport SHELLOPTS name=a root=b child=c\nsh tests/a.sh',
      'tests/a.sh': '[ "$name$root$child" = abc ]',
    },
    'passed',
  ],
  [
    'a server ends by the signal that it is sent',
    'sh run.sh',
    {
      'run.sh': 'node stop.js SIGKILL && node stop.js SIGINT && node stop.js SIGTERM',
      'tests/server.sh': 'sleep 0.2; echo up; exec sleep 30',
      'stop.js': `const server = require('child_process').spawn('sh', ['tests/server.sh']);
        server.stdout.once('data', () => server.kill(process.argv[2]));
        server.on('exit', (_, signal) => require('assert').equal(signal, process.argv[2]));
        setTimeout(() => process.exit(1), 20_000).unref();`,
    },
    'passed',
  ],
  ['find, which drops exit codes', 'find tests -name a.sh -exec sh {} \\;', looping('exit 3'), 'masked'],
  ['a wrapper that drops the exit code of a shell test', 'node run.js', wrapping('exit 3'), 'masked'],
  ['the same with a test that passes', 'node run.js', wrapping('exit 0'), 'passed'],
  ['an if that only prints a failure', 'if ./unit; then echo ok; else echo failed; fi', failing('unit'), 'masked'],
  ['one that passes it on', 'if ./unit; then echo ok; else exit 1; fi', failing('unit'), 'failed'],
  [
    'one beside other work',
    'test -d .; if ! tests/a.sh; then echo failed; fi; test -d .',
    failing('tests/a.sh'),
    'masked',
  ],
  ['an if that asks a question', 'test -d .; if ./unit; then echo yes; fi', failing('unit'), 'passed'],
  ['an if that only compares', 'if [ -e unit ]; then sleep 0; fi', failing('unit'), 'passed'],
  ['an if on a variable', 'quiet=false; if $quiet; then echo hush; fi; test -d .', failing('unit'), 'passed'],
  [
    'a shell goes by the name that it was started with',
    'node test.js',
    {
      'tests/a.sh': '',
      'test.js': "require('assert').equal(require('child_process').execFileSync('sh', ['-c', 'echo $0']), 'sh\\n');",
    },
    'passed',
  ],
  ['a loop that forgets', 'sh run.sh', { 'run.sh': 'for t in false true; do "$t"; done' }, 'masked'],
  [
    'a test script keeps its input, arguments and exit code',
    `echo in | sh tests/a.sh 'a "b' || sh tests/a.sh 'a "b' <<<"$?"; ./stop || true; test -d .`,
    { 'tests/a.sh': 'read -r line\n[ "$line $1" = \'in a "b\' ] && exit 7\n[ "$line" = 7 ]' },
    'passed',
  ],
  [
    'an exit under a NODE_OPTIONS of its own',
    'npm test',
    {
      ...script('NODE_OPTIONS=--no-warnings node --test'),
      ...exitsEarly,
      'a.test.js': `require('./source.js');\n${BAD}`,
    },
    'cut-short 0/0/0',
  ],
  [
    'those options still hold',
    'NODE_OPTIONS=--expose-gc node --test',
    { 'a.test.js': nodeTests("test('collects', () => gc());") },
    'passed 1/0/0',
  ],
  [
    'a command that asks where Node is installed',
    `test "$(command -v node)" = '${findProgram('node')}'; NODE_OPTIONS= node --test`,
    { 'a.test.js': GOOD },
    'passed 1/0/1',
  ],
  ['a failing sample that a plain test starts', 'node test/a.js', startsBad('{}'), 'passed'],
  ['one whose failure it passes on', 'node test/a.js', startsBad("{ stdio: 'inherit' }"), 'masked 1/1/0'],
  [
    'a failing run under a runner with no hook',
    `node '${UVU}' test`,
    { ...startsBad("{ stdio: 'inherit' }"), 'test/b.js': uvuTest },
    'passed 1/0/0',
  ],
  [
    'a swallowed failure after that runner',
    `node '${UVU}' test; node --test bad.js >/dev/null || true`,
    { 'bad.js': BAD, 'test/b.js': uvuTest },
    'masked 2/1/0',
  ],
];

for (const [story, command, files, expected] of POSIX_CASES) {
  testWith('posix')(`${story}: ${expected}`, async () => {
    assertOutcome(await checkHead(plainRepo(files), command), expected);
  });
}

test('totals outlast a write to /dev/stderr, and a server that is left running holds nothing up', async () => {
  const repo = plainRepo({ 'a.txt': '' });
  const { command, runs } = runCounter();
  const failing = `${command}; sleep 600 & printf 'Ran 2 tests in 0.1s\\n\\nFAILED (failures=1)\\n'; echo done >/dev/stderr`;
  assertOutcome(await checkHead(repo, failing), 'masked 1/1/0');
  const before = runs();
  assertOutcome(await checkHead(repo, failing), 'masked 1/1/0');
  assert.is(runs(), before + 1);
});

test('a subset by GATES_BASE may be empty', async () => {
  const request = { check: { env: ['GATES_BASE'] }, base: 'HEAD' };
  assertOutcome(await checkHead(plainRepo({ 'spec/a.spec.js': BAD }), 'node --test', request), 'passed 0/0/0');
});

test('the counts reach the line, the trailer, the JSON, the summary and the audit', () => {
  const repo = repoWithCheck('node --test a.test.js', {}, { 'a.test.js': GOOD });
  assertPassed(repo.tryGit('commit', '--allow-empty', '-m', 'Work'), 'test passed (1 test, 1 skipped, ');
  assert.match(evidenceOf(repo)[0], /^test exit=0 tree=\w+ tests=1 skipped=1 /);
  const [{ tests, skipped }] = JSON.parse(repo.gates('check', '--json').stdout).checks;
  assert.equal([tests, skipped], [1, 1]);
  assertPassed(repo.gates('verify', '--format', 'markdown'), '(1 test, 1 skipped)', 'tests=1 skipped=1');
  assert.match(repo.gates('audit').stdout, 'test exit=0 tests=1 skipped=1');
});

test('a masked failure gets no trailer, and blocks', () => {
  const repo = repoWithCheck('node --test a.test.js || true', {}, { 'a.test.js': BAD });
  assertPassed(repo.tryGit('commit', '--allow-empty', '-m', 'Work'), '1 test failed: subtracts');
  assert.equal(evidenceOf(repo), []);
  assertBlocked(repo.gates('verify'), 'evidence/masked');
});

test('a pass under a variable that steers a runner is not reused without it', () => {
  for (const env of [{ PYTEST_ADDOPTS: '-k one' }, { CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_RUNNER: 'true' }]) {
    const repo = repoWithCheck();
    const steered = () => repo.gatesWith({ env }, 'check');
    assertPassed(steered());
    assertPassed(steered(), 'same content as before');
    assert.not.match(repo.gates('check').output, 'same content as before');
  }
});

test.run();
