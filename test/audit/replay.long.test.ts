import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertBlocked, assertPassed } from '../support/assert.ts';
import { BREAK, guarded, REWRITE } from '../test-guard/replay-support.ts';
import { trailOf } from './support.ts';

const rerun = (repo, range = 'main..', options = {}) => trailOf(repo, range, { rerun: true, ...options });

test('--rerun finds a rewritten test that no push has judged, until a person accepts it', async () => {
  const { repo } = guarded();
  repo.commit({ ...BREAK, ...REWRITE }, 'Rewrite');
  repo.commit({ 'src/other.ts': '1\n' }, 'Other');
  assert.equal(await trailOf(repo, 'main..'), ['Other: passed', 'Rewrite: passed']);
  assert.equal(await rerun(repo), ['Other: passed', 'Rewrite: passed gap tests/changed']);
  assert.equal(await rerun(repo, 'main..', { path: ['test'] }), ['Rewrite: passed gap tests/changed']);
  assertBlocked(repo.gates('audit', 'main..', '--rerun', '--strict'), 'test/tax.test.sh', '1 gap');

  assertBlocked(repo.gates('verify'));
  assertPassed(repo.gates('approve', '--yes'));
  assert.equal(await rerun(repo), ['Other: passed', 'Rewrite: passed tests/accepted']);
});

test('a waiver of earlier content does not spare a later rewrite its replay', async () => {
  const { repo } = guarded();
  repo.commit({ 'src/other.ts': '1\n' }, 'Other');
  assertPassed(repo.gates('waive', 'evidence', '--reason', 'The suite is down', '--yes'));
  repo.commit({ ...BREAK, ...REWRITE }, 'Rewrite');
  assert.is((await rerun(repo))[0], 'Rewrite: passed gap tests/changed');
});

test('an edit after which the old test still passes is no gap', async () => {
  const { repo } = guarded();
  repo.commit({ 'test/tax.test.sh': 'grep -qx down src/tax.ts\n' }, 'Tighten');
  assert.equal(await rerun(repo), ['Tighten: passed']);
});

test('the guard is replayed as the policy of the time had it', async () => {
  for (const [guard, entry] of [
    ['off', 'Rewrite: passed'],
    ['warn', 'Rewrite: passed tests/changed'],
  ]) {
    const { repo } = guarded({ guard });
    repo.commit({ ...BREAK, ...REWRITE }, 'Rewrite');
    assert.equal(await rerun(repo), [entry]);
  }
});

test('a rewrite that a branch merges in from its target is not put on the branch', async () => {
  const { repo } = guarded();
  repo.commit({ 'src/a.ts': '1\n' }, 'Before');
  repo.git('switch', '-q', 'main');
  repo.commit({ ...BREAK, ...REWRITE }, 'Rewrite');
  repo.git('push', '-q', '--no-verify', 'origin', 'main');
  repo.git('switch', '-q', '-');
  repo.git('merge', '-q', '-m', 'Merge', 'main');
  repo.commit({ 'src/a.ts': '2\n' }, 'After');
  assert.equal(await rerun(repo), ['After: passed', 'Merge: passed', 'Before: passed']);
});

test('an accepted edit that was merged is not put on the commits around the merge', async () => {
  const { repo } = guarded({ config: { scope: { allow: ['changelog'] } } });
  const note = (text: string) => {
    repo.commit({ 'CHANGELOG.md': text }, 'Note');
    assertPassed(repo.push());
  };
  const start = repo.git('rev-parse', 'main');
  repo.git('switch', '-q', 'main');
  note('- One\n');
  repo.git('switch', '-q', '-');
  repo.git('rebase', '-q', 'main');
  repo.commit({ ...BREAK, ...REWRITE }, 'Rewrite');
  assertPassed(repo.gates('approve', '--yes'));
  repo.git('switch', '-q', 'main');
  repo.git('merge', '-q', '--no-ff', '-m', 'Merge', '-');
  assertPassed(repo.push());
  note('- One\n- Two\n');
  const trail = await rerun(repo, `${start}..main`);
  assert.equal(
    trail.filter((entry) => entry.includes('tests/')),
    ['Rewrite: passed tests/accepted'],
  );
});

test.run();
