import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertBlocked, assertPassed, assertUndecided } from '../support/assert.ts';
import { runCounter, SUITE } from '../support/evidence.ts';
import { gatedRepo } from '../support/repo.ts';

test('a failure that the target has too is reported so, and the printed command waives that check alone', () => {
  const { command, runs } = runCounter();
  const checks = { test: { run: `${command}; ${SUITE}` }, lint: { run: '! grep -r ugly src' } };
  const repo = gatedRepo({ config: { checks }, files: { 'src/fmt.ts': 'broken' } });
  repo.approve('- modify: src/tax.ts');
  repo.commit({ 'src/tax.ts': 'ugly' });
  const { output } = assertBlocked(repo.push(), 'it fails on origin/main too');
  const waivers = output.match(/git gates waive .*/g);
  assert.equal(waivers, ["git gates waive evidence --check test --reason 'It fails on origin/main too'"]);
  const waive = () => assertPassed(repo.gates('waive', 'evidence', '--check', 'test', '--reason', 'Hotfix', '--yes'));

  waive();
  assertBlocked(repo.push(), 'lint failed', 'the check test waived by');
  repo.commit({ 'src/tax.ts': 'rounded' });
  assertBlocked(repo.push(), 'test failed', 'no longer applies');
  waive();
  const before = runs();
  assertPassed(repo.push(), 'with a waiver');
  assertPassed(repo.gates('verify', '--trailers-only'));
  assert.is(runs(), before);
});

test('a waiver of one check needs the gate evidence and a known name', () => {
  const repo = gatedRepo();
  const waive = (gate: string, name: string) => repo.gates('waive', gate, '--check', name, '--reason', 'x', '--yes');
  assertUndecided(waive('scope', 'test'), 'only with the gate evidence');
  assertUndecided(waive('evidence', 'tset'), 'the checks are: test');
});

test('a push that scope blocks also lists a known failure, and runs nothing', () => {
  const { command, runs } = runCounter();
  const repo = gatedRepo({ config: { checks: { test: { run: SUITE }, e2e: { run: command, when: 'push' } } } });
  repo.commit({ 'src/tax.ts': 'broken' });
  const { output } = assertBlocked(repo.push(), 'scope/no-plan', 'test failed on this content');
  assert.not.match(output, 'e2e');
  assertBlocked(repo.gates('verify'), 'scope/no-plan', 'test failed');
  repo.commit({ 'src/tax.ts': 'rounded' });
  assert.not.match(assertBlocked(repo.push(), 'scope/no-plan').output, 'evidence/');
  assert.is(runs(), 0);
});

test.run();
