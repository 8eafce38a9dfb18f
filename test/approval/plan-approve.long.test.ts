import { createHash } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertBlocked, assertPassed, assertUndecided } from '../support/assert.ts';
import { lastRecord } from '../support/records.ts';
import { gatedRepo } from '../support/repo.ts';
import { tempFolder } from '../support/sandbox.ts';

const planOf = (list) => `# A plan\n\n## Files to change\n${list}\n`;

test('approving commits the record alone, and leaves staged and unstaged work as it is', () => {
  const repo = gatedRepo();
  repo.write({ 'src/board.ts': 'staged\n' });
  repo.git('add', '-A');
  repo.write({ 'src/board.ts': 'unstaged\n', 'notes.txt': 'notes' });
  const before = repo.git('status', '--porcelain');
  repo.approve('- modify: src/board.ts — wider');

  const record = lastRecord(repo);
  assert.is(repo.git('show', '--name-only', '--format=', 'HEAD'), `.gates/approvals/${record.id}.json`);
  assert.is(repo.git('status', '--porcelain'), before);
  assert.is(repo.git('show', ':src/board.ts'), 'staged');
  assert.equal(record.entries, [{ path: 'src/board.ts', kind: 'modify', reason: 'wider', mentioned: [] }]);
  const sha256 = createHash('sha256').update(repo.read('plans/work.md')).digest('hex');
  assert.equal(record.plan, { title: 'The work', file: 'plans/work.md', sha256 });
  assert.equal([record.decision, record.by, record.how], ['APPROVED', 'Test Author <author@example.test>', 'yes']);
});

test("the record's commit runs no check, and carries a stored result; later commits name the plan", () => {
  const repo = gatedRepo({ config: { checks: { test: { run: 'echo run >> ../runs' } } } });
  assertPassed(repo.gates('check'));
  repo.approve('- modify: src/board.ts');
  const { id } = lastRecord(repo);
  const tree = repo.git('rev-parse', 'HEAD^{tree}').slice(0, 16);
  assert.match(repo.git('log', '-1', '--format=%(trailers)'), new RegExp(`test exit=0 tree=${tree} .*how=reused`));
  assert.is(repo.read('../runs'), 'run\n');

  const planTrailers = () => repo.git('log', '-1', '--format=%(trailers:key=Gate-Plan,valueonly)');
  repo.commit({ 'src/board.ts': 'wider' });
  assert.is(planTrailers(), id);
  assertPassed(repo.push('HEAD:main'));
  repo.commit({ 'src/board.ts': 'wider still' });
  assert.is(planTrailers(), '');
});

test('the approver sees unread lines, misfits, the reach of patterns and what is new', () => {
  const repo = gatedRepo();
  repo.approve('- modify: src/fmt.ts');
  const list = ['modify: src/gone.ts', 'add: src/tax.ts', 'modify: src/Board.ts', 'modify: src/*.ts', 'then tidy up'];
  assertPassed(
    repo.approve(list.map((line) => `- ${line}`).join('\n')),
    /src\/gone.ts\n.*does not exist/,
    /src\/tax.ts\n.*exists already/,
    'letter case from src/board.ts',
    'reaches 3 files',
    'plans/work.md:8: - then tidy up',
    '+ modify src/gone.ts',
    '- modify src/fmt.ts',
  );
});

test('with no file it takes the one new or edited plan, and never guesses among several', () => {
  const repo = gatedRepo();
  assertUndecided(repo.gates('plan', 'approve', '--yes'), 'no plan in plans/', 'git gates plan new');
  repo.write({ 'plans/a.md': planOf('- add: a.ts') });
  assertPassed(repo.gates('plan', 'approve', '--yes'), 'a.ts');
  assertUndecided(repo.gates('plan', 'approve', '--yes'), '--again');
  repo.write({ 'plans/b.md': planOf('- add: b.ts') });
  assertPassed(repo.gates('plan', 'approve', '--yes'), 'b.ts', 'Also in force');
  repo.write({ 'plans/a.md': planOf('- add: c.ts'), 'plans/b.md': planOf('- add: d.ts') });
  assertUndecided(repo.gates('plan', 'approve', '--yes'), 'approve plans/a.md', 'approve plans/b.md');
});

test('bad input records nothing', () => {
  const repo = gatedRepo();
  const head = repo.git('rev-parse', 'HEAD');
  repo.write({
    'plans/prose.md': '# Idea\n\nEdit src/board.ts.\n',
    'plans/empty.md': planOf(''),
    'plans/ok.md': planOf('- add: a.ts'),
  });
  const approve = (...args) => repo.gates('plan', 'approve', ...args);
  assertUndecided(approve('plans/prose.md', '--yes'), 'plans/prose.md has no file list', '## Files to change');
  assertUndecided(approve('plans/empty.md', '--yes'), 'empty file list');
  assertUndecided(approve('plans/none.md', '--yes'), 'no plan at plans/none.md');
  assertUndecided(approve('plans/ok.md'), 'no terminal', '--yes');
  assertUndecided(approve('plans/ok.md', '--yes', '--replaces', 'nothing'), 'No record in force matches');
  assertUndecided(approve('plans/ok.md', '--yes', '--sign'), 'user.signingkey');
  assertUndecided(approve('--from-diff', '--yes'), 'nothing to approve');
  assertUndecided(approve('--again', '--yes'), 'no earlier approval');
  repo.write({ '.git/index.lock': '' });
  assertUndecided(approve('plans/ok.md', '--yes'), 'index.lock');
  repo.write({ '.git/index.lock': null });
  assert.is(repo.git('rev-parse', 'HEAD'), head);
  assert.is(repo.git('status', '--porcelain'), '');
  assertUndecided(repo.gatesWith({ cwd: tempFolder() }, 'plan', 'approve'), 'not in a git repository');
});

test('an approval waits until a merge is finished', () => {
  const repo = gatedRepo();
  repo.commit({ 'src/board.ts': 'wider' }, 'Widen', '--no-verify');
  repo.git('switch', 'main');
  repo.git('merge', '--no-ff', '--no-commit', 'work');
  assertUndecided(repo.gates('plan', 'approve', '--from-diff', '--yes'), 'git merge --continue');
  assert.ok(repo.has('.git/MERGE_HEAD'));
});

test('approving the same file again replaces; --add and --replaces say otherwise', () => {
  const repo = gatedRepo();
  repo.approve('- modify: src/tax.ts');
  repo.approve('- modify: src/board.ts');
  const board = lastRecord(repo).id;
  repo.commit({ 'src/board.ts': 'wider', 'src/tax.ts': 'rounded' });
  assertBlocked(repo.push(), /src\/tax.ts.*scope\/unplanned/);
  repo.approve('- modify: src/tax.ts', '--add');
  assertPassed(repo.push());
  repo.approve('- modify: src/fmt.ts', '--replaces', board);
  assertBlocked(repo.push(), /src\/board.ts.*scope\/unplanned/);
});

test('a condition passes with a warning, and a rejection blocks until a new approval', () => {
  const repo = gatedRepo();
  repo.approve('- modify: src/board.ts', '--condition', 'add a screenshot', '--condition', 'tell support');
  repo.commit({ 'src/board.ts': 'wider' });
  assert.is(repo.json('verify').decision, 'CONDITIONAL');
  assertPassed(repo.push(), 'approval/conditions', 'add a screenshot', 'tell support');
  assertPassed(repo.gates('plan', 'reject', '--reason', 'too wide'));
  assertBlocked(repo.push(), 'approval/rejected', 'too wide');
  repo.approve('- modify: src/board.ts');
  assertPassed(repo.push());
});

test('--from-diff approves committed and uncommitted changes, and nothing later', () => {
  const repo = gatedRepo();
  repo.commit({ 'src/fmt.ts': null });
  repo.write({ 'src/board.ts': 'wider', 'a "b" $c.txt': 'odd' });
  assertPassed(repo.gates('plan', 'approve', '--from-diff', '--yes'));
  repo.commit({});
  assertPassed(repo.push());
  repo.commit({ 'src/tax.ts': 'rounded' });
  assertBlocked(repo.push(), 'scope/unplanned', 'src/tax.ts', 'git gates approve');
});

test('a new plan grants nothing until it is filled in, and is never overwritten', () => {
  const repo = gatedRepo();
  assertPassed(repo.gates('plan', 'new', 'number board'), 'plans/number-board.md');
  const shown = repo.gates('plan', 'show', '--json');
  assertUndecided(shown);
  assert.equal(JSON.parse(shown.stdout).entries, []);
  assertUndecided(repo.gates('plan', 'new', 'number-board.md'), 'exists already');
  assertUndecided(repo.gates('plan', 'new', '../escape'), 'cannot name a plan');
  assert.equal(readdirSync(repo.path('plans')), ['number-board.md']);
  assertPassed(repo.gates('plan', 'prompt'), 'plans/<short-name>.md', '## Files to change');
});

test('a path is read from the folder where the command was typed', () => {
  const repo = gatedRepo();
  repo.write({ 'src/idea.md': planOf('- 変更: src/board.ts') });
  const { stdout } = repo.gatesWith({ cwd: repo.path('src') }, 'plan', 'show', 'idea.md', '--json');
  assert.equal(JSON.parse(stdout).entries, [{ path: 'src/board.ts', kind: 'modify', line: 4 }]);
});

test('a rejection withdraws an approval that has no plan file, even where a small change needs no plan', () => {
  const repo = gatedRepo({ config: { scope: { planFrom: 'standard' } } });
  assertUndecided(repo.gates('plan', 'reject', '--reason', 'no'), 'no plan in plans/');
  repo.commit({ 'src/tax.ts': 'rounded' });
  assertPassed(repo.gates('plan', 'approve', '--from-diff', '--yes'));
  assertPassed(repo.gates('plan', 'reject', '--reason', 'wrong rate'), 'It replaces');
  assertBlocked(repo.push(), 'approval/rejected', 'wrong rate');
});

test('an approval from before the branch was made can be rejected or replaced', () => {
  const repo = gatedRepo({ branch: 'main' });
  repo.approve('- modify: src/tax.ts');
  const { id } = lastRecord(repo);
  repo.git('switch', '--create', 'work');
  repo.commit({ 'src/tax.ts': 'rounded' });
  assertPassed(repo.approve('- modify: src/board.ts'), `git gates plan approve plans/work.md --replaces ${id}`);
  repo.git('reset', '--hard', 'HEAD~');
  assertPassed(repo.gates('plan', 'reject', 'plans/work.md', '--reason', 'wrong rate'));
  assertBlocked(repo.push(), 'approval/rejected');
});

test("another worktree's plan is refused, and the printed command approves it there", () => {
  const repo = gatedRepo({ branch: 'main' });
  const before = repo.git('rev-parse', 'HEAD');
  for (const [branch, folder] of Object.entries({ beside: '../beside', nested: '.worktrees/nested' })) {
    repo.git('worktree', 'add', '-b', branch, folder);
    const plan = `${folder}/plans/work.md`;
    repo.write({ [plan]: '# Work\n\n## Files to change\n- modify: src/tax.ts\n' });
    assertUndecided(repo.gates('plan', 'reject', plan, '--reason', 'no'), 'another worktree');
    const { output } = assertUndecided(repo.gates('plan', 'approve', plan, '--yes'), 'another worktree');
    assertPassed(repo.run('sh', ['-c', `${/git -C .*/.exec(output)[0]} --yes`]));
    assert.match(repo.git('log', '-1', '--format=%s', branch), 'approve');
  }
  assert.is(repo.git('rev-parse', 'HEAD'), before);
});

test.run();
