import { chmodSync, rmSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertBlocked, assertPassed, assertUndecided } from '../support/assert.ts';
import { lastRecord } from '../support/records.ts';
import { gatedRepo, TestRepo } from '../support/repo.ts';

const TASKS = '# Rounding\n\n## Tasks\n\n- [ ] T001 Round the total in src/tax.ts\n- [ ] T002 Show it in src/fmt.ts\n';
const planOf = (list) => `# Wider board\n\n## Files to change\n${list}\n`;
const pathsOf = ({ entries }) => entries.map(({ path }) => path);
const waitingOn = (repo) =>
  Object.fromEntries(repo.json('approve', '--list').waiting.map(({ branch, items }) => [branch, items]));

test('an addition holds only what was added, under the title of the plan', () => {
  const repo = gatedRepo();
  assert.match(assertPassed(repo.gates('approve')).stdout, 'Nothing is waiting on work');
  repo.write({ 'plans/board.md': planOf('- modify: src/board.ts') });
  assertPassed(repo.gates('approve', '--yes'));
  repo.commit({ 'src/board.ts': 'wider', 'src/tax.ts': 'rounded\n' }, 'Round the tax');
  assert.match(assertBlocked(repo.push(), 'scope/unplanned').output, /have a person run: git gates approve$/m);

  assert.match(assertUndecided(repo.gates('approve')).stdout, /src\/tax.ts +\+1 -1 +Round the tax/);
  assertPassed(repo.gates('approve', '--yes'));
  const { plan, entries, replaces } = lastRecord(repo);
  assert.equal([plan, replaces], [{ title: 'Wider board' }, undefined]);
  assert.equal(entries, [{ path: 'src/tax.ts', kind: 'modify', mentioned: [], reason: 'Round the tax' }]);
  assert.match(assertPassed(repo.push()).output, 'within the plan "Wider board"');
  assertPassed(repo.gates('audit', 'origin/main..HEAD'), '1 plan (and 1 addition), 0 waivers');
});

test('with no plan file, a push names no plan', () => {
  const repo = gatedRepo();
  repo.commit({ 'src/board.ts': 'wider' });
  assertPassed(repo.gates('approve', '--yes'));
  assertPassed(repo.push(), '1 change on work is approved');
  repo.commit({ 'src/tax.ts': 'rounded' });
  assertBlocked(repo.push(), '1 change on work is not approved');
});

test('a declined file stays blocked with its reason, even a lock file whose manifest was accepted', () => {
  const repo = gatedRepo({ files: { 'web/package.json': '{}', 'web/yarn.lock': '' } });
  const web = { 'web/package.json': '{"scripts":{}}', 'web/yarn.lock': 'other' };
  repo.commit({ 'src/board.ts': 'wider', 'src/tax.ts': 'rounded', ...web });
  const before = repo.git('rev-parse', 'HEAD');
  assert.match(assertUndecided(repo.gates('approve', '--only', 'src/board.ts', 'nope.ts')).output, '"nope.ts" is not');
  assertUndecided(repo.gates('approve', '--yes', '--reason', 'no'));
  assertUndecided(repo.gatesWith({ env: { CURSOR_AGENT: '1' } }, 'approve', '--yes'));
  assert.is(repo.git('rev-parse', 'HEAD'), before);

  assertPassed(repo.gatesWith({ cwd: repo.path('src') }, 'approve', '--only', 'board.ts'));
  assertPassed(repo.gates('approve', '--only', 'web/package.json', '--reason', 'not in this task'));
  const declined = repo.json('status').findings.filter(({ declined }) => declined?.reason === 'not in this task');
  assert.equal(pathsOf({ entries: declined }), ['src/tax.ts', 'web/yarn.lock']);
  assert.match(assertBlocked(repo.push()).output, /src\/tax.ts .*declined by Test Author: not in this task/);
  assertPassed(repo.gates('approve', '--only', 'src/tax.ts', 'web/yarn.lock'));
  assertPassed(repo.push());
});

test('--yes takes neither a suggestion nor an untracked file, and --only takes those that it names', () => {
  const repo = gatedRepo();
  repo.write({ 'plans/tasks.md': TASKS, 'notes/secret.env': 'key' });
  assert.match(assertPassed(repo.gates('approve', '--yes')).stdout, 'Nothing was recorded');
  assertUndecided(repo.gates('approve', '--only', 'notes'));
  assertPassed(repo.gates('approve', '--only', 'src/tax.ts'));
  assert.equal(pathsOf(lastRecord(repo)), ['src/tax.ts']);
  assertPassed(repo.gates('approve', '--only', 'notes/secret.env'));
  assert.equal(pathsOf(lastRecord(repo)), ['notes/secret.env']);
  assert.equal(pathsOf({ entries: waitingOn(repo).work }), ['plans/tasks.md', 'src/fmt.ts']);
});

test('declining the rest of a partly approved plan keeps the part, and rejects no plan', () => {
  const repo = gatedRepo();
  repo.write({ 'plans/tasks.md': TASKS });
  assertPassed(repo.gates('approve', '--only', 'src/tax.ts'));
  repo.commit({ 'src/tax.ts': 'rounded', 'src/board.ts': 'wider' });
  assert.match(assertPassed(repo.gates('approve', '--only', '--reason', 'enough')).stdout, 'partly approved');
  const blocked = repo.json('status').findings.filter(({ severity }) => severity === 'block');
  assert.equal(pathsOf({ entries: blocked }), ['src/board.ts']);
  assert.equal(pathsOf({ entries: waitingOn(repo).work }), ['src/board.ts']);
});

test('an answer that takes several records is recorded whole or not at all', () => {
  const repo = gatedRepo();
  repo.commit({ 'src/board.ts': 'wider', 'src/tax.ts': 'rounded' });
  const answer = () => repo.gates('approve', '--only', 'src/board.ts', '--reason', 'no');
  const state = () => [repo.git('rev-parse', 'HEAD'), repo.git('status', '--porcelain')];
  repo.write({ '.git/own-hooks/commit-msg': '#!/bin/sh\n! grep -q decline "$1"\n' });
  chmodSync(repo.path('.git/own-hooks/commit-msg'), 0o755);
  const before = state();
  repo.git('config', 'core.hooksPath', repo.path('.git/own-hooks'));
  assertUndecided(answer());
  assert.equal(state(), before);

  repo.git('config', '--unset', 'core.hooksPath');
  repo.write({ '.git/refs/heads/work.lock': '' });
  assert.match(assertUndecided(answer()).output, 'Nothing was recorded');
  assert.equal(state(), before);

  rmSync(repo.path('.git/refs/heads/work.lock'));
  assertPassed(answer());
  assert.equal([repo.git('rev-parse', 'HEAD~2'), state()[1]], before);
  assert.match(repo.gates('audit').stdout, 'changes declined by Test Author');
});

test("a plan waits again when its list changes, but not for a ticked box, nor on another task's branch", () => {
  const repo = gatedRepo();
  const steps = (box) => `\n## Steps\n- [${box}] Widen it\n`;
  repo.write({ 'plans/board.md': planOf('- modify: src/board.ts') + steps(' ') });
  assertPassed(repo.gates('approve', '--yes'));
  const first = lastRecord(repo);
  repo.git('switch', '--quiet', '--create', 'other', 'main');
  assert.equal(waitingOn(repo), {});
  repo.git('switch', '--quiet', 'work');
  repo.write({ 'plans/board.md': planOf('- modify: src/board.ts') + steps('x') });
  assert.equal(waitingOn(repo), {});

  repo.write({ 'plans/board.md': planOf('- modify: src/board.ts\n- modify: src/fmt.ts') });
  assert.equal(waitingOn(repo), { work: [{ code: 'plan/edited', path: 'plans/board.md' }] });
  assertPassed(repo.gates('approve', '--yes'));
  assert.is(lastRecord(repo).replaces, first.id);
});

test('--list looks at the latest branches, and says how many it leaves out', () => {
  const repo = gatedRepo();
  repo.write({ 'src/tax.ts': 'rounded' });
  assertPassed(repo.run('git', ['commit', '-anm', 'Old'], { env: { GIT_COMMITTER_DATE: '2001-01-01T00:00:00Z' } }));
  repo.git('switch', '--quiet', 'main');
  const input = Array.from({ length: 30 }, (_, index) => `create refs/heads/new-${index} main\n`).join('');
  assertPassed(repo.run('git', ['update-ref', '--stdin'], { input }));
  assert.not.match(assertPassed(repo.gates('approve', '--list'), 'Left out: 1 older branch.').output, 'src/tax.ts');
  assertPassed(repo.gates('approve', '--list', '--all'), 'src/tax.ts');
});

test('--branch reaches a branch in another worktree, from a linked one, and a branch in none', () => {
  const repo = gatedRepo();
  repo.commit({ 'src/tax.ts': 'rounded' });
  repo.git('branch', 'parked');
  repo.git('worktree', 'add', '--quiet', '-b', 'second', '../second', 'main');
  const second = new TestRepo(repo.path('../second'));
  const items = [{ code: 'scope/no-plan', path: 'src/tax.ts' }];
  assert.equal(waitingOn(repo), { work: items, parked: items });

  assert.match(assertUndecided(repo.gates('approve', '--branch', 'nope', '--yes')).output, 'no branch "nope"');
  for (const name of ['work', 'parked']) second.git('gates', 'approve', '--branch', name, '--yes');
  assert.is(second.git('rev-parse', 'HEAD'), repo.git('rev-parse', 'main'));
  assert.is(repo.git('status', '--porcelain'), '');
  assertPassed(repo.push('work', 'parked'));
});

test('a remote branch gets its record with no checkout and none of its code run, unless the push is refused', () => {
  const repo = gatedRepo({ config: { checks: { test: { run: `echo run >> "$RUNS"` } } } });
  const bot = repo.clone();
  bot.git('switch', '--quiet', '--create', 'bump');
  bot.land({ 'src/tax.ts': 'bumped' });
  const approve = () =>
    repo.gatesWith({ env: { RUNS: repo.path('../runs') } }, 'approve', '--branch', 'origin/bump', '--yes');

  repo.origin.write({ 'hooks/pre-receive': '#!/bin/sh\necho protected branch\nexit 1\n' });
  chmodSync(repo.origin.path('hooks/pre-receive'), 0o755);
  assert.match(assertUndecided(approve()).output, /refused the push.*protected branch/s);
  assert.equal(Object.keys(waitingOn(repo)), ['origin/bump']);
  repo.origin.write({ 'hooks/pre-receive': null });

  assertPassed(approve());
  assert.is(repo.origin.git('rev-parse', 'bump^'), bot.git('rev-parse', 'HEAD'));
  assert.not.ok(repo.has('../runs'));
  assert.is(repo.git('rev-parse', 'HEAD'), repo.git('rev-parse', 'main'));
  assertPassed(repo.gates('verify', '--tip', 'origin/bump', '--skip-checks'));
  assert.match(assertUndecided(repo.gates('approve', '--branch', 'origin/nope')).output, 'origin has no branch');
});

test('a list of tasks waits again for a new task, but not for a ticked one', () => {
  const repo = gatedRepo();
  repo.write({ 'plans/tasks.md': TASKS });
  assertPassed(repo.gates('approve', '--only', 'plans/tasks.md', 'src/tax.ts'));
  repo.write({ 'plans/tasks.md': TASKS.replace('[ ]', '[x]') });
  assert.equal(waitingOn(repo), {});
  repo.write({ 'plans/tasks.md': `${TASKS}- [ ] T003 Widen src/board.ts\n` });
  assertPassed(repo.gates('approve', '--yes'), 'not approved: src/fmt.ts, src/board.ts');
  assert.equal(pathsOf(lastRecord(repo)), ['src/tax.ts']);
});

test('a plan is renewed, and rejected, together with what was added to it', () => {
  const repo = gatedRepo({ branch: 'main' });
  repo.approve('- modify: src/board.ts');
  repo.commit({ 'src/tax.ts': 'rounded' });
  assertPassed(repo.gates('approve', '--yes'));
  assertPassed(repo.push());
  assertPassed(repo.gates('plan', 'approve', '--again', '--yes'));
  assert.equal(pathsOf(lastRecord(repo)), ['src/board.ts', 'src/tax.ts']);

  repo.commit({ 'src/fmt.ts': 'padded' });
  assertPassed(repo.gates('approve', '--yes'));
  assertPassed(repo.gates('plan', 'reject', '--reason', 'not now'));
  assertBlocked(repo.push(), /src\/fmt.ts.*scope\/no-plan/, 'not now');
});

test('a disabled test is shown by name, and accepted or declined like a file', () => {
  const suite = (call) => `import { test } from 'node:test';\n${call}('rounds the tax', () => {});\n`;
  const repo = gatedRepo({ config: { tests: { guard: 'block' } }, files: { 'tax.test.js': suite('test') } });
  repo.approve('- modify: tax.test.js');
  repo.commit({ 'tax.test.js': suite('test.skip') });
  assertPassed(
    repo.gates('approve', '--only', '--reason', 'fix it instead'),
    'Declined the test change in tax.test.js (rounds the tax)',
  );
  assertBlocked(repo.push(), 'tests/disabled', 'fix it instead');
  assertPassed(repo.gates('approve', '--only', 'tax.test.js'));
  assertPassed(repo.push());
});

test.run();
