import { chmodSync, symlinkSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertBlocked, assertPassed, assertUndecided } from '../support/assert.ts';
import { paste } from '../support/paste.ts';
import { testWith } from '../support/platform.ts';
import { gatedRepo } from '../support/repo.ts';

const RESTORE = /(?<=Not needed\? +)git .*/;

test('a file outside the plan blocks the push, and the printed command takes it back', () => {
  const repo = gatedRepo();
  repo.approve('- modify: src/board.ts\n- add: app/i/page.tsx');
  const strays = { 'src/tax.ts': 'rounded', 'src/fmt.ts': null, 'app/[id]/page.tsx': '', "it's $(odd)\n.txt": '' };
  repo.commit({ 'src/board.ts': 'wider', 'app/i/page.tsx': '', ...strays });
  repo.write({ 'src/tax.ts': 'not committed yet' });
  const blocked = repo.run('git', ['push', 'origin', 'HEAD'], { cwd: repo.path('src') });
  assertBlocked(blocked, '4 changes on work are outside the plan "The work"', 'git gates approve');
  assert.is(repo.origin.git('branch', '--list', 'work'), '');

  paste(repo, blocked, RESTORE, repo.path('src'));
  assert.is(repo.git('show', 'stash:src/tax.ts'), 'not committed yet');
  repo.commit({});
  assertPassed(repo.push(), '2 changes on work are within the plan');
});

test('a line under another heading grants nothing, nor does an edit after the approval', () => {
  const repo = gatedRepo();
  repo.approve('- modify: src/board.ts\n\n## Notes\n- modify: src/tax.ts');
  repo.commit({ 'src/board.ts': 'wider', 'src/tax.ts': 'rounded' });
  repo.write({ 'plans/work.md': repo.read('plans/work.md').replace('\n## Notes\n', '') });
  assertBlocked(repo.push(), /src\/tax.ts.*scope\/unplanned/);
  assertPassed(repo.gates('plan', 'approve', '--yes'));
  assertPassed(repo.push());
});

test('a rename needs both its lines', () => {
  const repo = gatedRepo();
  repo.git('config', 'diff.renames', 'copies');
  repo.approve('- add: src/format.ts\n- modify: src/fmt.ts');
  repo.git('mv', 'src/fmt.ts', 'src/format.ts');
  repo.commit({});
  assertBlocked(repo.push(), /src\/fmt.ts.*planned as modify.*scope\/wrong-kind/);
  repo.approve('- add: src/format.ts\n- delete: src/fmt.ts');
  assertPassed(repo.push());
});

testWith('posix')('a file that becomes a link needs a delete and an add; a new mode is a modify', () => {
  const repo = gatedRepo();
  repo.approve('- modify: src/fmt.ts');
  repo.write({ 'src/fmt.ts': null });
  symlinkSync('board.ts', repo.path('src/fmt.ts'));
  chmodSync(repo.path('src/tax.ts'), 0o755);
  repo.commit({});
  assertBlocked(repo.push(), /src\/fmt.ts.*scope\/wrong-kind/, /src\/tax.ts.*scope\/unplanned/);
  repo.approve('- delete: src/fmt.ts\n- add: src/fmt.ts\n- modify: src/tax.ts');
  assertPassed(repo.push());
});

test('an exempt file and an empty diff need no plan; anything else does', () => {
  const repo = gatedRepo({ config: { scope: { exempt: ['**/*.md'] } } });
  assertPassed(repo.push(), 'changes nothing');
  repo.commit({ 'README.md': 'typo' });
  assertPassed(repo.push(), 'needs no plan');
  repo.commit({ 'src/tax.ts': 'rounded' });
  assertBlocked(repo.push(), /src\/tax.ts.*scope\/no-plan/, 'git gates approve');
});

test("a workspace's lock file is covered by a member's manifest, and another project's is not", () => {
  const member = { 'web/package.json': '{}', 'package-lock.json': '{}' };
  for (const [manifest, assertPush] of [
    ['{"workspaces":["web"]}', assertPassed],
    ['{}', assertBlocked],
  ]) {
    const repo = gatedRepo({ files: { ...member, 'package.json': manifest } });
    repo.approve('- modify: web/package.json');
    repo.commit({ 'web/package.json': '{ }', 'package-lock.json': '{ }' });
    assertPush(repo.push());
  }
});

test('a generated ADR index rides with a planned ADR, and a hand edit of it does not', () => {
  const repo = gatedRepo();
  assertPassed(repo.gates('adr', 'new', 'Round down', '--write'));
  assertPassed(repo.gates('adr', 'index', '--write'));
  repo.approve('- add: docs/adr/0001-round-down.md');
  repo.commit({});
  assertPassed(repo.push());
  repo.commit({ 'docs/adr/README.md': `${repo.read('docs/adr/README.md')}\nA rule of my own.\n` });
  assertBlocked(repo.push(), /README.md.*scope\/unplanned/);
});

test('a broken ADR that skipped the commit hook blocks the push, and no check is started', () => {
  const repo = gatedRepo({ config: { checks: { test: { run: 'touch ../ran' } } } });
  const adr = (status) => ({ 'docs/adr/0001-a.md': `# ADR-0001: A\n\n- Status: ${status}\n- Date: 2026-10-14\n` });
  repo.approve('- add: docs/adr/0001-a.md');
  repo.commit(adr('Maybe'), 'Decide', '--no-verify');
  assertBlocked(repo.push(), 'adr/status');
  assert.not(repo.has('../ran'));
  repo.commit(adr('Accepted'), 'Decide', '--no-verify');
  assertPassed(repo.push());
  assert.ok(repo.has('../ran'));
});

test('verify notes untouched entries', () => {
  const repo = gatedRepo({ files: { 'test/a.js': 'one\n', 'test/b.js': 'one\n' } });
  repo.approve('- modify: test/\n- modify: src/tax.ts');
  repo.commit({ 'test/a.js': 'weaker\n', 'test/b.js': 'one\ntwo\n' });
  const { version, decision, findings } = repo.json('verify');
  assert.equal([version, decision], [1, 'APPROVE']);
  assert.equal(
    findings.map(({ code, severity, path }) => [code, severity, path]),
    [['scope/untouched', 'note', 'src/tax.ts']],
  );
});

test('status judges uncommitted work, runs no check, and names the next step', () => {
  const repo = gatedRepo({ config: { checks: { test: { run: 'touch ../ran' } } } });
  assertPassed(repo.gates('status'), 'git gates plan new');
  repo.write({ 'plans/work.md': '# The work\n' });
  assertPassed(repo.gates('status'), 'finish plans/work.md', 'git gates approve');
  repo.approve('- modify: src/board.ts');
  repo.write({ 'src/board.ts': 'wider', 'notes.txt': 'mine' });
  repo.git('mv', 'src/fmt.ts', 'src/format.ts');
  const blocked = assertBlocked(repo.gates('status'), /notes.txt.*scope\/unplanned/, 'evidence/missing');
  assert.not(repo.has('../ran'));
  paste(repo, blocked, /git stash .*/);
  assertPassed(repo.gates('check'));
  assertPassed(repo.gates('status'), 'git commit');
  repo.commit({});
  assertPassed(repo.run('sh', ['-c', repo.json('status').next]));
  assert.is(repo.json('status').next, 'nothing: the work is pushed');
  repo.write({ '.gates/config.json': '{\n"version": 1,\n"target": []\n}' });
  assertUndecided(repo.gates('status'), '.gates/config.json:3', '"targets"');
});

test.run();
