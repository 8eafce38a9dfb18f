import { readFileSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertEvidence, checkHead, repoWithCheck, stubbornCheck } from '../support/evidence.ts';
import { testWith } from '../support/platform.ts';
import { plainRepo, TestRepo } from '../support/repo.ts';

const repo = plainRepo({
  'package.json': JSON.stringify({ scripts: { test: 'false | cat', fine: 'cat missing; test -d . | cat' } }),
  'fails.test.js': "require('node:test')('x', () => { throw new Error('no'); });",
  'exit-0.sh': 'exit 0\n',
  'lenient.sh': 'false\nfalse | cat\ntest -d .\n',
});

async function withVariables(variables: Record<string, string>, job: () => Promise<void>) {
  Object.assign(process.env, variables);
  await job().finally(() => Object.keys(variables).map((name) => delete process.env[name]));
}

for (const [command, exit] of [
  ['true | tail', 0],
  ['false | tail', 1],
  ['(exit 7) | tee /dev/null | tail -1', 7],
  ['false; true', 1],
  ['no-such-program', 127],
  ['yes | head -1', 141],
  ['kill -TERM $$', 143],
  ['sh -c "kill -KILL \\$\\$"', 137],
  ['kill -KILL 0', 137],
  ['cat', 0],
  ['sleep 0.01 & wait', 0],
  ['-x', 127],
  ['bash lenient.sh', 0],
  ['npm test', 1],
  ['npm run fine', 0],
] as const) {
  testWith(/kill|npm/.test(command) ? 'posix' : undefined)(`${command} gives exit ${exit}`, async () => {
    const result = await checkHead(repo, command);
    assert.equal([result.exit, result.state], [exit, exit === 0 ? 'passed' : 'failed'], result.tail);
  });
}

testWith('posix')(
  'a time-out is 124 even where the check traps the signal and exits 0, and it ends grandchildren',
  async () => {
    const stubborn = stubbornCheck();
    const result = await checkHead(repo, `trap 'exit 0' TERM; ${stubborn.command}`, { check: { timeout: 1 } });
    assert.equal([result.exit, result.timedOut], [124, true]);
    await stubborn.started();
    await stubborn.gone();
  },
);

test('a check that ignores the signal is killed', async () => {
  const result = await checkHead(repo, "trap '' TERM; sleep 60", { check: { timeout: 0.3 } });
  assert.is(result.exit, 124);
  assert.ok(result.ms < 30_000);
});

testWith('posix')('a server that a check leaves behind neither holds it up nor lives on', async () => {
  const stubborn = stubbornCheck();
  assert.is((await checkHead(repo, stubborn.background)).exit, 0);
  await stubborn.gone();
});

test("an outer test runner's variable cannot turn a failure into a pass", () =>
  withVariables({ NODE_TEST_CONTEXT: 'child-v8' }, async () => {
    assert.is((await checkHead(repo, 'node --test fails.test.js')).exit, 1);
  }));

test('BASH_ENV cannot either', () =>
  withVariables({ BASH_ENV: repo.path('exit-0.sh') }, async () => {
    assert.is((await checkHead(repo, 'exit 5')).exit, 5);
  }));

test('an exported SHELLOPTS does not carry -e into ordinary scripts', () =>
  withVariables({ SHELLOPTS: 'braceexpand' }, async () => {
    assert.is((await checkHead(repo, 'bash lenient.sh', { force: true })).exit, 0);
  }));

test('the log has all the output, and the result its end as plain text', async () => {
  const { log, tail } = await checkHead(repo, "seq 1000; printf '10%%\\r\\033[31mred\\033[0m\\n' >&2; false");
  assert.match(readFileSync(log, 'utf8'), /^\S*m1\n2\n/);
  assert.match(tail, /^977\n(\d+\n)+red$/);
});

test("a test's own repository is not mistaken for the user's, even from a linked worktree", () => {
  const fixture =
    'cd "$(mktemp -d)"; git init -q; echo x > x; git add x; git commit -qm Fixture; git log --format=%an | grep Test';
  const main = repoWithCheck(fixture);
  main.git('worktree', 'add', '../linked');
  const linked = new TestRepo(main.path('../linked'));
  linked.write({ 'src/board.ts': 'wider' });
  linked.git('commit', '-am', 'Widen', '--author=Other <other@example.test>');
  assertEvidence(linked, 0, 'ran');
  assert.not.match(linked.git('log', '--all', '--format=%s'), 'Fixture');
  assert.is(main.git('config', 'core.bare'), 'false');
});

test.run();
