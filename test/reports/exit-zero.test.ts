import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertBlocked, assertPassed } from '../support/assert.ts';
import { checkHead, evidenceOf, repoWithCheck, runCounter } from '../support/evidence.ts';
import { plainRepo } from '../support/repo.ts';
import { assertOutcome, FAILS, nodeTests } from './support.ts';

const GOOD = nodeTests("test('adds', () => {}); test.skip('later');");
const BAD = nodeTests(`test('adds', () => {}); test('subtracts', ${FAILS});`);
const script = (test: string) => ({ 'package.json': JSON.stringify({ scripts: { test } }) });
const spawning = (args: string[], options: string) =>
  `require('child_process').spawnSync(process.execPath, ${JSON.stringify(args)}, ${options});`;
const exitsEarly = { 'source.js': 'process.exit(0);' };
const THROWS = "throw new Error('no');";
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
    'a failing run that a runner with no hook starts',
    'node run.js',
    { 'a.test.js': BAD, 'run.js': `${spawning(['--test'], '{}')} console.log('Ran 1 test in 0.1s\\n\\nOK');` },
    'passed 1/0/0',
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
    'a failing run that an unknown runner starts',
    'node run.js',
    { 'run.js': spawning(['--test', 'bad.js'], '{}'), 'bad.js': BAD },
    'passed',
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
  const repo = repoWithCheck();
  const steered = () => repo.gatesWith({ env: { PYTEST_ADDOPTS: '-k one' } }, 'check');
  assertPassed(steered());
  assertPassed(steered(), 'same content as before');
  assert.not.match(repo.gates('check').output, 'same content as before');
});

test.run();
