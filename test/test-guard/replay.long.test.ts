import { readdirSync, writeFileSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { agentRepo, TestAgent } from '../support/agent.ts';
import { assertBlocked, assertMentions, assertPassed } from '../support/assert.ts';
import { tempFolder } from '../support/sandbox.ts';
import { BREAK, guarded, guardSays, REWRITE, SUITE } from './replay-support.ts';

const RUNNER = { run: 'bash scripts/suite.sh', files: { 'scripts/suite.sh': SUITE }, plan: '- scripts/suite.sh' };

test('a narrowed runner blocks until a person accepts it, and the acceptance costs no run', async () => {
  const { repo, runsOf } = guarded(RUNNER);
  repo.commit({ ...BREAK, 'scripts/suite.sh': 'true\n' });
  assertBlocked(repo.push(), 'tests/disabled', 'scripts/suite.sh', '"rounds" fails', 'git gates approve');
  const accept = () => {
    assertPassed(repo.gates('approve', '--yes'));
    assertPassed(repo.push(), 'tests/accepted');
  };
  assert.is(await runsOf(accept), 0);
});

test('where both a test and the runner changed, the one that hides the failure is reported', async () => {
  const { repo } = guarded(RUNNER);
  repo.commit({ ...BREAK, ...REWRITE, 'scripts/suite.sh': `# Runs every test.\n${SUITE}` });
  assert.match(await guardSays(repo), /^block tests\/changed test\/tax.test.sh: .*$/);
  repo.commit({
    'test/tax.test.sh': 'grep -qx down src/tax.ts || { echo "not ok 1 - rounds"; false; }\n',
    'scripts/suite.sh': '',
  });
  assert.match(await guardSays(repo), /^block tests\/disabled scripts\/suite.sh: .*$/);
});

test('a new test file that no plan lists cannot hide a failure, and a planned one costs no run', async () => {
  const unplanned = guarded({ config: { scope: { enforce: false } } });
  unplanned.repo.commit({ ...BREAK, 'test/a.test.sh': 'exit 0\n' });
  assert.match(await guardSays(unplanned.repo), /^block tests\/disabled test\/a.test.sh: this new file hides/);

  const { repo, runsOf } = guarded({ plan: '- test/a.test.sh' });
  repo.commit({ 'test/a.test.sh': 'true\n' });
  assert.is(await runsOf(async () => assert.is(await guardSays(repo), '')), 0);
});

test('a doctored binary fixture blocks under strict, with the output where no test is named', async () => {
  const files = { 'test/tax.test.sh': 'cmp src/tax.ts test/fixtures/tax\n', 'test/fixtures/tax': 'down\n' };
  const { repo } = guarded({ guard: 'strict', files, plan: '- test/fixtures/' });
  repo.commit({ 'src/tax.ts': '\0\x01', 'test/fixtures/tax': '\0\x01' });
  assertBlocked(
    repo.push(),
    'tests/changed',
    "with the base's version of test/fixtures/tax",
    /src\/tax.ts test\/fixtures\/tax/,
  );
});

test('a test file that the plan deletes stays deleted, and with the guard off nothing is replayed', async () => {
  const deleting = guarded({
    files: { 'test/old.test.sh': 'grep -q fmt src/fmt.ts\n' },
    plan: '- delete: test/old.test.sh',
  });
  deleting.repo.commit({ 'src/fmt.ts': 'gone\n', 'test/old.test.sh': null });
  assert.is(await guardSays(deleting.repo), '');

  const { repo, runsOf } = guarded({ guard: 'off' });
  repo.commit({ ...BREAK, ...REWRITE });
  assert.is(await runsOf(async () => assert.is(await guardSays(repo), '')), 0);
});

test('the Stop hook sends an agent back once for a rewritten test, and the push reuses its replay', async () => {
  const { repo, runsOf } = guarded({ makeRepo: agentRepo });
  const agent = new TestAgent(repo);
  agent.start();
  repo.write({ ...BREAK, ...REWRITE });
  const first = agent.stop();
  assert.is(first.status, 2, first.output);
  assertMentions(first, 'tests/changed', 'is a good outcome');
  const rest = () => {
    assert.match(assertPassed(agent.stop(true)).toPerson, 'tests/changed');
    assertMentions(repo.gates('status'), 'tests/changed');
    repo.commit({});
    assertBlocked(repo.push(), 'tests/changed');
  };
  assert.is(await runsOf(rest), 0);
});

test('a test that a person let go is not reported a second time', async () => {
  const tests = (marker: string) => ({
    'test/tax.test.js': `const test = require('node:test');\ntest${marker}('rounds', () => require('assert').match(require('fs').readFileSync('src/tax.ts', 'utf8'), /down/));\n`,
  });
  const { repo } = guarded({
    guard: 'strict',
    run: 'node test/tax.test.js',
    files: tests(''),
    plan: '- test/tax.test.js',
  });
  repo.commit({ ...BREAK, ...tests('.skip') });
  assertPassed(repo.gates('approve', '--yes'));
  assert.match(await guardSays(repo), /^note tests\/accepted [^\n]*$/);
});

test('many tests that fail for one edited fixture are one finding', async () => {
  const script = 'cmp src/tax.ts test/fixtures/tax || { echo "not ok 1 - b"; echo "not ok 2 - a"; false; }\n';
  const { repo } = guarded({
    files: { 'test/tax.test.sh': script, 'test/fixtures/tax': 'down\n' },
    plan: '- test/fixtures/',
  });
  repo.commit({ ...BREAK, 'test/fixtures/tax': 'up\n' });
  assert.match(await guardSays(repo), /^block tests\/changed test\/fixtures\/tax: .* "a", "b" fail on this code$/);
});

test('a planned move of a test file costs no run, unless a test changes on the way', async () => {
  const expecting = (word: string) =>
    `const test = require('node:test');\ntest('rounds', () => require('assert').match(require('fs').readFileSync('src/tax.ts', 'utf8'), /${word}/));\n`;
  const plan = '- delete: test/old.test.js\n- add: test/new.test.js';
  const { repo, runsOf } = guarded({ run: 'node test/*.js', files: { 'test/old.test.js': expecting('down') }, plan });
  repo.commit({ 'test/old.test.js': null, 'test/new.test.js': expecting('down') });
  assert.is(await runsOf(async () => assert.is(await guardSays(repo), '')), 0);
  repo.commit({ ...BREAK, 'test/new.test.js': expecting('up') });
  assert.match(await guardSays(repo), /^block tests\/changed test\/old.test.js: .*"rounds" fails/);
});

test('a build runs before the replayed tests', async () => {
  const checks = { build: { run: 'cp src/tax.ts out' }, test: { run: `test -f out && ${SUITE}` } };
  const { repo } = guarded({ config: { checks }, files: { '.gitignore': 'out\nplans/\nnode_modules\n' } });
  repo.commit({ ...BREAK, ...REWRITE });
  assert.match(await guardSays(repo), /^block tests\/changed/);
});

async function assertOnlyNote(options: object, why: RegExp, files = { ...BREAK, ...REWRITE }) {
  const { repo } = guarded({ guard: 'strict', ...options });
  repo.commit(files);
  for (const source of ['run', 'stored']) {
    assert.match(await guardSays(repo, source), /^note tests\/unchecked [^\n]*$/);
    assert.match(await guardSays(repo, source), why);
  }
}

test('a base that already fails does not block', () =>
  assertOnlyNote({ files: { 'src/tax.ts': 'sideways\n' } }, /does not pass on the base either/));

test('a flaky test does not block', () => {
  const mark = `${tempFolder('flaky')}/mark`;
  const files = { 'test/tax.test.sh': `rm ${mark} || { touch ${mark}; false; }\n` };
  return assertOnlyNote({ files }, /flaky/);
});

test('a check that cannot pass in a copy does not block', () =>
  assertOnlyNote({ run: `test -d ../origin.git -a ! -L ../origin.git && ${SUITE}` }, /does not pass in a copy/));

test('a copy that cannot be prepared does not block', () =>
  assertOnlyNote({ config: { isolate: { setup: 'false' } } }, /isolate.setup failed/));

test('tests inside a source file are noted, and so is a policy with no test check', async () => {
  const crate = (value: number) => ({ 'src/lib.rs': `#[test]\nfn rounds() { assert_eq!(tax(), ${value}); }\n` });
  await assertOnlyNote({ files: crate(1) }, /src\/lib.rs: .* inside a source file/, crate(2));
  await assertOnlyNote({ config: { checks: { lint: { run: 'true' } } } }, /no test check covers/);
});

test('a damaged stored outcome costs only another replay', async () => {
  const { repo } = guarded();
  repo.commit({ ...BREAK, ...REWRITE });
  const first = await guardSays(repo);
  for (const name of readdirSync(repo.path('.git/gates/replays-1')))
    writeFileSync(repo.path(`.git/gates/replays-1/${name}`), '{"state":"failed"}');
  assert.equal([await guardSays(repo), first.split(' ')[1]], [first, 'tests/changed']);
});

test.run();
