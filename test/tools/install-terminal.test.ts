import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertPassed, assertUndecided } from '../support/assert.ts';
import { installerBin, stateOf } from '../support/install.ts';
import { gatedRepo, gatesBin, plainRepo, type TestRepo } from '../support/repo.ts';
import { onTerminal } from '../support/terminal.ts';

const install = (repo: TestRepo, dialogue: [string, string][], ...flags: string[]) =>
  onTerminal([process.execPath, installerBin, '--from', '0.1.0', ...flags], dialogue, { cwd: repo.root });
const checksOf = (repo: TestRepo) => JSON.parse(repo.read('.gates/config.json')).checks;

test('a quick, passing suite runs at each commit, and a detected agent is offered', async () => {
  const repo = plainRepo({ Makefile: 'test:\n\ttest -f Makefile\n', 'CLAUDE.md': '# Ours\n' });
  assertPassed(
    await install(repo, [
      ['Try make test now?', ''],
      ['Allow which?', 'doks'],
      ['none of them', 'docs, tests'],
      ['Claude Code?', 'y'],
      ['prompt as an approval?', 'y'],
    ]),
    'It passed',
  );
  assert.equal(checksOf(repo), { test: { run: 'make test' } });
  assert.equal(JSON.parse(repo.read('.gates/config.json')).scope, { allow: ['tests', 'docs'] });
  assert.ok(repo.has('.claude/settings.json'));
  assert.equal(JSON.parse(repo.read('.gates/config.json')).approval, { prompt: true });
});

test('a failing suite moves to the push, with a quick check at commit', async () => {
  const repo = plainRepo({ Makefile: 'test:\n\t@echo 2 tests failed; false\nlint:\n\ttest -f Makefile\n' });
  assertPassed(
    await install(repo, [
      ['Try make test now?', 'y'],
      ['make lint at each commit', ''],
      ['Allow which?', ''],
    ]),
    '2 tests failed',
  );
  assert.equal(checksOf(repo), { quick: { run: 'make lint' }, test: { run: 'make test', when: 'push' } });
});

test('a slow suite is offered the background, with what that costs', async () => {
  const repo = plainRepo({ Makefile: 'test:\n\t@sleep 100\n' });
  assertPassed(
    await install(repo, [
      ['Try make test now?', 'y'],
      ['Set "wait": 0?', ''],
      ['Allow which?', ''],
    ]),
    'still running',
    'a gap in the audit',
  );
  assert.equal([checksOf(repo), JSON.parse(repo.read('.gates/config.json')).wait], [{ test: { run: 'make test' } }, 0]);
});

test('a suite that needs build output gets the build as a check, which doctor --copy confirms', async () => {
  const repo = plainRepo({
    Makefile: 'test:\n\ttest -f out/app\nbuild:\n\tmkdir -p out && touch out/app\n',
    '.gitignore': 'out\n',
  });
  assertPassed(repo.run('make', ['build']));
  assertPassed(
    await install(repo, [
      ['Try make test now?', ''],
      ['Allow which?', ''],
    ]),
    'Installed',
  );
  const config = JSON.parse(repo.read('.gates/config.json'));
  assert.equal(config.checks.build, { run: 'make build' });
  assert.equal(repo.json('doctor', '--copy').copy, { passes: true });

  repo.write({ '.gates/config.json': JSON.stringify({ ...config, checks: { test: config.checks.test } }) });
  assertPassed(repo.gates('doctor', '--copy'), 'install/copy', '"build": {"run":"make build"}');
});

test('a test command that was not found is asked for', async () => {
  const repo = plainRepo({ 'a.txt': '' });
  assertPassed(
    await install(repo, [
      ['Type one', 'test -f a.txt'],
      ['now?', 'n'],
      ['Allow which?', ''],
    ]),
  );
  assert.equal(checksOf(repo), { test: { run: 'test -f a.txt' } });
});

test('--yes asks nothing, and Ctrl-C at a question leaves nothing', async () => {
  const repo = plainRepo({ Makefile: 'test:\n\tfalse\n' });
  const before = stateOf(repo);
  assertUndecided(await install(repo, [['now?', '\x03']]), 'Cancelled');
  assert.equal(stateOf(repo), before);
  assertPassed(await install(repo, [], '--yes'), 'Installed');
});

test('an uninstall asks first', async () => {
  const repo = gatedRepo();
  const result = await onTerminal([process.execPath, gatesBin, 'uninstall'], [['Remove the gates', '']], {
    cwd: repo.root,
  });
  assertUndecided(result, 'Cancelled');
  assert.ok(repo.has('.husky/gates'));
});

test('adding CI offers reviewers', async () => {
  const repo = gatedRepo();
  assertPassed(await install(repo, [['Enter for nobody', '@lead, owner']], '--ci', 'github'), 'gates-status.yml');
  assert.equal(JSON.parse(repo.read('.gates/config.json')).approval, { reviewers: ['lead', 'owner'] });
});

test.run();
