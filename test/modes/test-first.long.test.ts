import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertPassed } from '../support/assert.ts';
import { runCounter } from '../support/evidence.ts';
import { approve, assertBlocksAlone, DESIGN, FIX, FIX_TEST, handOff, review, SUITE, said, shop } from './support.ts';

const PASSES_ON_BASE = "block: the changed tests pass on the base's source too";

function approved(options?) {
  const repo = shop(options);
  approve(repo, DESIGN, '- pay/\n- test/');
  return repo;
}

test('with nothing to test, a person waives the proof', async () => {
  const repo = approved();
  repo.commit(FIX);
  review(repo);
  handOff(repo);
  await assertBlocksAlone(repo, 'mode/tdd', 'git gates waive mode/tdd --reason');
  assert.equal(await said(repo, 'mode/tdd', 'required-trailers'), ['block: no test was added or changed']);
  assertPassed(repo.gates('waive', 'mode/tdd', '--reason', 'a comment', '--yes'));
  assertPassed(repo.push(), 'mode/tdd waived');
  assert.is(repo.json('status').conditions['test-first'], 'waived');
});

test('there is no proof where only tests changed, or where the policy has no check', async () => {
  const onlyTests = approved();
  onlyTests.commit({ 'pay/tax.test.sh': 'true\n' });
  assert.equal(await said(onlyTests, 'mode/tdd'), ['block: only tests changed, so none can have failed first']);
  const unchecked = approved({ config: { checks: {} } });
  unchecked.commit({ ...FIX, ...FIX_TEST });
  assert.equal(await said(unchecked, 'mode/tdd'), ['block: the policy has no check that could run a test']);
});

test('a test that fails on the base only for a missing import counts, and is reported as that', async () => {
  const repo = approved();
  const importing = (file: string) => ({
    'test/tax.sh': `node -e "require('assert').equal(require('./pay/${file}'), 8)"\n`,
  });
  repo.commit({ 'pay/rate.cjs': 'module.exports = 8;\n', ...importing('rate.cjs') });
  for (const source of ['run', 'stored'])
    assert.match((await said(repo, 'mode/tdd', source)).join(), /^note: .* only because an import is missing/);

  const asserting = approved({ files: { 'pay/rate.cjs': 'module.exports = 5;\n' } });
  asserting.commit({ 'pay/rate.cjs': 'module.exports = 8;\n', ...importing('rate.cjs') });
  assert.equal(await said(asserting, 'mode/tdd'), []);
});

test('a test that passes without the change proves nothing, and one that fails is run once', async () => {
  const counter = runCounter();
  const repo = approved({ config: { checks: { test: { run: `${counter.command}; ${SUITE}` } } } });
  repo.commit({ ...FIX, 'test/tax.sh': 'grep rounded pay/tax.ts\n' });
  assert.equal(await said(repo, 'mode/tdd'), [PASSES_ON_BASE]);

  repo.commit(FIX_TEST);
  const before = counter.runs();
  const notRun = "the changed tests have not been run on the base's source";
  assert.equal(await said(repo, 'mode/tdd', 'stored'), [`block: ${notRun}`]);
  assert.equal(await said(repo, 'mode/tdd', 'required-trailers'), [`warn: ${notRun}, as no check runs here`]);
  assert.is(counter.runs(), before);
  for (const source of ['run', 'run', 'stored']) assert.equal(await said(repo, 'mode/tdd', source), []);
  assert.is(counter.runs(), before + 3, 'the base with the tests and without, then the tip');
  assert.equal([repo.read('pay/tax.ts'), repo.git('status', '--porcelain')], [FIX['pay/tax.ts'], '']);
});

test('a waived proof is not run', async () => {
  const counter = runCounter();
  const repo = approved({ config: { checks: { test: { run: counter.command } } } });
  repo.commit({ ...FIX, ...FIX_TEST });
  assertPassed(repo.gates('waive', 'mode/tdd', '--reason', 'needs a printer', '--yes'));
  const before = counter.runs();
  assert.equal([await said(repo, 'mode/tdd'), counter.runs()], [[], before]);
});

test('a failing commit of tests alone counts where nothing may run, until its trailer is stale', async () => {
  const repo = approved();
  repo.commit(FIX_TEST);
  repo.commit(FIX);
  assert.equal(await said(repo, 'mode/tdd', 'trailers'), []);
  repo.git('switch', 'main');
  repo.land({ 'README.md': 'moved on\n' });
  repo.git('rebase', 'main', 'work');
  assert.match((await said(repo, 'mode/tdd', 'trailers')).join(), /^warn/);
  assert.equal(await said(repo, 'mode/tdd'), []);
});

test('a failing commit that changed source too is no proof', async () => {
  const repo = approved();
  repo.commit({ 'pay/tax.ts': 'broken\n', 'test/tax.sh': 'grep rounded pay/tax.ts\n' });
  repo.commit(FIX);
  assert.equal(await said(repo, 'mode/tdd'), [PASSES_ON_BASE]);
});

test('nor is one whose test was rewritten since, or one that came after the failure', async () => {
  const repo = approved();
  const start = repo.git('rev-parse', 'HEAD');
  repo.commit({ 'test/tax.sh': 'false\n' });
  repo.commit({ ...FIX, 'test/tax.sh': 'true\n' });
  assert.equal(await said(repo, 'mode/tdd'), [PASSES_ON_BASE]);

  repo.git('reset', '--hard', start);
  repo.commit({ 'src/board.ts': 'broken\n' });
  approve(repo, DESIGN, '- pay/\n- test/');
  repo.commit({ 'test/tax.sh': 'true\n' });
  repo.git('restore', '--source', start, 'src/board.ts');
  repo.commit(FIX);
  assert.equal(await said(repo, 'mode/tdd'), [PASSES_ON_BASE]);
});

test('a test that fails on the base only for want of its data is no proof', async () => {
  const repo = shop({ files: { '.gitignore': 'plans/\n.env\n' }, config: { isolate: { ignore: ['.env'] } } });
  approve(repo, DESIGN, '- pay/\n- test/');
  repo.commit({ ...FIX, 'pay/testdata/rates': '8\n', 'test/tax.sh': 'grep 8 pay/testdata/rates\n' });
  assert.equal(await said(repo, 'mode/tdd'), [PASSES_ON_BASE]);
  repo.commit({ '.env': 'RATE=8\n', 'test/tax.sh': 'grep RATE .env\n' });
  assert.match((await said(repo, 'mode/tdd')).join(), /^block: cannot tell .* fails in a copy even with the change/);
});

test("a failure that the base has anyway, or a linter's, is no proof", async () => {
  const broken = approved({ files: { 'test/old.sh': 'grep down pay/tax.ts\n' } });
  broken.commit({ ...FIX, 'test/tax.sh': 'true\n' });
  assert.match((await said(broken, 'mode/tdd')).join(), /^block: cannot tell .* fails in a copy even without them/);

  const lint = { run: '[ ! -f test/tax.sh ] || grep down pay/tax.ts' };
  const linted = approved({ config: { checks: { lint, test: { run: SUITE } } } });
  linted.commit({ ...FIX, 'test/tax.sh': 'true\n' });
  assert.equal(await said(linted, 'mode/tdd'), [PASSES_ON_BASE]);
});

test("a repository's first test can be the proof", async () => {
  const repo = shop();
  repo.git('switch', 'main');
  repo.land({ 'test/smoke.sh': null });
  repo.git('switch', '--force-create', 'work');
  approve(repo, DESIGN, '- pay/\n- test/');
  repo.commit({ ...FIX, ...FIX_TEST });
  assert.equal(await said(repo, 'mode/tdd'), []);
});

test.run();
