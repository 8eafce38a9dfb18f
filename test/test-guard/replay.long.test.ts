import { readdirSync, writeFileSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { agentRepo, TestAgent } from '../support/agent.ts';
import { assertBlocked, assertMentions, assertPassed } from '../support/assert.ts';
import { BREAK, guarded, guardSays, REWRITE, SUITE } from './replay-support.ts';

const RUNNER = { run: 'bash scripts/suite.sh', files: { 'scripts/suite.sh': SUITE }, plan: '- scripts/suite.sh' };

test('a narrowed runner blocks until a person accepts it, and the acceptance costs no run', async () => {
  const { repo, runsOf } = guarded(RUNNER);
  repo.commit({ ...BREAK, 'scripts/suite.sh': 'grep -q . src/tax.ts\n' });
  assertBlocked(repo.push(), 'tests/changed', 'scripts/suite.sh', 'git gates approve');
  const accept = () => {
    assertPassed(repo.gates('approve', '--yes'));
    assertPassed(repo.push(), 'tests/accepted');
  };
  assert.is(await runsOf(accept), 0);
});

test('a new test file that ends the run cannot hide a failure, and an ordinary one costs no run', async () => {
  const unplanned = guarded({ config: { scope: { enforce: false } } });
  unplanned.repo.commit({ ...BREAK, 'test/a.test.sh': 'exit 0\n' });
  assert.match(await guardSays(unplanned.repo), /^block tests\/changed test\/a.test.sh: without this file/);

  const { repo, runsOf } = guarded({ plan: '- test/a.test.sh' });
  repo.commit({ 'test/a.test.sh': 'true\n' });
  assert.is(await runsOf(async () => assert.is(await guardSays(repo), '')), 0);
});

test('a doctored binary fixture blocks under strict, with the output where no test is named', async () => {
  const files = { 'test/tax.test.sh': 'cmp src/tax.ts test/fixtures/tax\n', 'test/fixtures/tax': 'down\n' };
  const { repo } = guarded({ guard: 'strict', files, plan: '- test/fixtures/' });
  repo.commit({ 'src/tax.ts': '\0\x01', 'test/fixtures/tax': '\0\x01' });
  assertBlocked(repo.push(), 'tests/changed', 'test/fixtures/tax', /src\/tax.ts test\/fixtures\/tax/);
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

test('a build runs before the replayed tests', async () => {
  const checks = { build: { run: 'cp src/tax.ts out' }, test: { run: `test -f out && ${SUITE}` } };
  const { repo } = guarded({ config: { checks }, files: { '.gitignore': 'out\nplans/\nnode_modules\n' } });
  repo.commit({ ...BREAK, ...REWRITE });
  assert.match(await guardSays(repo), /^block tests\/changed/);
});

async function assertUnchecked(options: object, why: RegExp, files = { ...BREAK, ...REWRITE }) {
  const { repo } = guarded({ guard: 'strict', ...options });
  repo.commit(files);
  for (const source of ['run', 'stored']) {
    assert.match(await guardSays(repo, source), /^block tests\/unchecked [^\n]*$/);
    assert.match(await guardSays(repo, source), why);
  }
}

test('a base that already fails leaves the edit to a person', () =>
  assertUnchecked({ files: { 'src/tax.ts': 'sideways\n' } }, /does not pass in a copy of the base/));

test('a check that cannot pass in a copy leaves the edit to a person', () =>
  assertUnchecked({ run: `test -d ../origin.git -a ! -L ../origin.git && ${SUITE}` }, /does not pass in a copy/));

test('a copy that cannot be prepared leaves the edit to a person', () =>
  assertUnchecked({ config: { isolate: { setup: 'grep -q up test/tax.test.sh' } } }, /isolate.setup failed/));

test('so does a policy with no test check', () =>
  assertUnchecked({ config: { checks: { lint: { run: 'true' } } } }, /no test check covers it.*"role"/));

test('a damaged stored outcome costs only another replay', async () => {
  const { repo } = guarded();
  repo.commit({ ...BREAK, ...REWRITE });
  const first = await guardSays(repo);
  for (const name of readdirSync(repo.path('.git/gates/guard-runs-1')))
    writeFileSync(repo.path(`.git/gates/guard-runs-1/${name}`), '{"state":"fai');
  assert.equal([await guardSays(repo), first.split(' ')[1]], [first, 'tests/changed']);
});

test.run();
