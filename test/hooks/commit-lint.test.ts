import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertBlocked, assertPassed } from '../support/assert.ts';
import { assertEvidence, evidenceOf, repoWithCheck, runCounter, SUITE } from '../support/evidence.ts';
import { testWith } from '../support/platform.ts';
import { gatedRepo } from '../support/repo.ts';
import { tempFolder } from '../support/sandbox.ts';

const FIX = 'for file; do sed s/broken/Accepted/ "$file" > "$file.new"; mv "$file.new" "$file"; done\n';
const adr = (status: string) =>
  `# ADR-0001: Round down\n\n- Status: ${status}\n- Date: 2026-10-14\n- Supersedes: none\n- Superseded by: none\n`;

test('tasks run first, so the ADR lint and the checks see what they staged', () => {
  const config = { staged: { '*.{ts,md}': 'sh fix.sh' }, checks: { test: { run: SUITE } } };
  const repo = gatedRepo({ config, files: { 'fix.sh': FIX } });
  repo.write({ 'docs/adr/0001-round.md': adr('broken') });
  repo.git('add', '-A');
  repo.write({ 'src/tax.ts': 'broken\n' });
  repo.git('commit', '-am', 'Round');
  assert.is(repo.git('show', 'HEAD:src/tax.ts'), 'Accepted');
  assertEvidence(repo, 0, 'ran');

  repo.write({ 'src/board.ts': 'broken\n' });
  repo.git('commit', '-m', 'Widen', 'src/board.ts');
  assert.equal([repo.git('show', 'HEAD:src/board.ts'), repo.git('status', '-s')], ['Accepted', '']);
});

test("a failing task keeps a cherry-pick's author and a squash's message", () => {
  const repo = gatedRepo({ config: { staged: { '*.ts': 'grep -q fixed' } } });
  repo.commit({ 'src/tax.ts': 'theirs' }, 'Their words', '--no-verify', '--author', 'Other <other@example.test>');
  repo.git('switch', 'main');
  repo.git('merge', '--squash', 'work');
  assertBlocked(repo.tryGit('commit', '--no-edit'), 'A task failed with no output');
  repo.write({ 'src/tax.ts': 'fixed' });
  repo.git('commit', '-a', '--no-edit');
  assert.match(repo.git('log', '-1', '--format=%B'), 'Their words');

  assertBlocked(repo.tryGit('cherry-pick', 'work'), 'src/tax.ts');
  assertBlocked(repo.tryCommit({ 'src/tax.ts': 'both' }));
  repo.commit({ 'src/tax.ts': 'both fixed' });
  assert.is(repo.git('log', '-1', '--format=%an'), 'Other');
});

test('a failing task blocks with its output, but not for other files, deletions or a merge', () => {
  const repo = gatedRepo({
    config: { staged: { '*.ts': 'sh lint.sh' } },
    files: { 'lint.sh': 'echo Too wide; exit 1' },
  });
  repo.commit({ 'README.md': 'work', 'src/fmt.ts': null });
  assertBlocked(repo.tryCommit({ 'src/board.ts': 'wider' }), 'Too wide', 'lint-staged failed');
  assert.is(repo.git('status', '-s'), 'M  src/board.ts');

  repo.git('reset', '--hard');
  repo.git('switch', 'main');
  repo.commit(
    { 'README.md': 'main', 'src/tax.ts': 'rounded', 'docs/adr/0001-round.md': adr('broken') },
    'Theirs',
    '--no-verify',
  );
  repo.git('switch', 'work');
  assertBlocked(repo.tryGit('merge', 'main'), 'README.md');
  repo.commit({ 'README.md': 'both' }, 'Merge');
});

for (const [file, content] of [
  ['package.json', '{"lint-staged":{"*.ts":"false"}}'],
  ['src/.lintstagedrc', '"*.ts": "false"\n'],
  ['lint-staged.config.mjs', 'export default { "*.ts": () => "false" };'],
]) {
  test(`the repository's own config in ${file} works`, () => {
    assertBlocked(gatedRepo().tryCommit({ [file]: content, 'src/board.ts': 'wider' }), 'lint-staged failed');
  });
}

test("each package's tasks run in its own folder", () => {
  const files = { 'src/.lintstagedrc': '"*.ts": "ls tax.ts"\n', '.lintstagedrc': '"*.md": "true"\n' };
  gatedRepo({ files }).commit({ 'src/board.ts': 'wider' });
});

test('a broken ADR field blocks on the staged content, before any check runs', () => {
  const { command, runs } = runCounter();
  const repo = repoWithCheck(command);
  const before = runs();
  repo.write({ 'docs/adr/0001-round.md': adr('broken') });
  repo.git('add', '-A');
  repo.write({ 'docs/adr/0001-round.md': adr('Accepted') });
  assertBlocked(repo.tryGit('commit', '-m', 'Decide'), 'adr/status', 'docs/adr/0001-round.md');
  repo.commit({});
  assert.is(runs(), before + 1);
});

test('the lint reads the other records as they are staged, not as they are on disk', () => {
  const [first, second] = ['docs/adr/0001-round.md', 'docs/adr/0002-floor.md'];
  const repo = gatedRepo({ files: { [first]: adr('Accepted') } });
  repo.write({ [second]: adr('Accepted').replace('0001', '0002').replace('Supersedes: none', 'Supersedes: ADR-0001') });
  repo.git('add', '-A');
  repo.write({ [first]: adr('Superseded').replace('Superseded by: none', 'Superseded by: ADR-0002') });
  assertBlocked(repo.tryGit('commit', '-m', 'Decide'), 'ADR lint');
  repo.commit({});
});

test('an ignored file that a task has just written earns no pass', () => {
  const config = { staged: { '*.ts': 'sh generate.sh' }, checks: { test: { run: 'test -f generated' } } };
  const repo = gatedRepo({
    config,
    files: { 'generate.sh': 'touch generated\n', '.gitignore': 'plans/\ngenerated\n' },
  });
  repo.commit({ 'src/board.ts': 'wider' });
  assert.ok(repo.has('generated'));
  assert.not.match(evidenceOf(repo).join(), 'exit=0');
});

testWith('posix')('where the shell cannot start the runner, the hook does', () => {
  const tools = tempFolder('tools');
  writeFileSync(join(tools, 'mkfifo'), '#!/bin/sh\nexit 1\n', { mode: 0o755 });
  const repo = repoWithCheck();
  repo.write({ 'src/board.ts': 'wider' });
  assertPassed(repo.run('git', ['commit', '-am', 'Widen'], { env: { PATH: `${tools}:${process.env.PATH}` } }));
  assertEvidence(repo, 0, 'ran');
});

test.run();
