import { readFileSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertBlocked, assertPassed, assertUndecided } from '../support/assert.ts';
import { start } from '../support/evidence.ts';
import { assertGated, barePath, pushedRepo, pushInstall, worktreeOf, writeScript } from '../support/install.ts';
import { testWith } from '../support/platform.ts';
import { gatedRepo, gatesBin } from '../support/repo.ts';
import { tempFolder } from '../support/sandbox.ts';
import { installGates } from '../support/wiring.ts';

const PRIVATE_INSTALL = '.git/gates/wiring-1/package';

test('a new worktree is gated with nothing run in it, and so is a clone after git clean', () => {
  const repo = pushedRepo();
  installGates(repo);
  pushInstall(repo);
  repo.git('clean', '-ffdx');
  const worktree = worktreeOf(repo, '-b', 'task');
  assertGated(worktree);
  assertPassed(worktree.tryGit('gates', 'doctor'));
  assert.is(worktree.git('status', '--porcelain'), '');
  assertGated(repo);
});

test('with no package every hook blocks and names the fix, but an agent is not locked out', () => {
  const repo = gatedRepo();
  repo.write({ [PRIVATE_INSTALL]: null });
  const fix = 'npx --yes --package=install-gates@0.1.0 gates arm';
  assertBlocked(repo.tryCommit({ 'a.txt': '' }), 'not installed in this clone', fix);
  assertBlocked(repo.push(), fix);
  assertUndecided(repo.tryGit('gates', 'status'), fix);
  const answerTo = (event: string) =>
    JSON.parse(assertPassed(repo.run('sh', [repo.path('.husky/gates'), 'agent', event], { cwd: tempFolder() })).stdout);
  assert.match(answerTo('tool').systemMessage, fix);
  assert.match(answerTo('start').hookSpecificOutput.additionalContext, fix);
});

testWith('posix')('with no Node every hook blocks and names the fix', () => {
  const repo = gatedRepo();
  repo.write({ '.git/gates/wiring-1/node': '/gone/node\n/gone\n' });
  const env = { PATH: barePath() };
  assertBlocked(
    repo.run('git', ['commit', '--allow-empty', '-m', 'x'], { env }),
    'Node was not found',
    'git gates arm',
  );
  assertPassed(repo.run('sh', ['.husky/gates', 'agent', 'tool'], { env }), 'Node was not found');
  assertPassed(repo.tryGit('commit', '--allow-empty', '-m', 'With Node on PATH'));
});

test('`gates hook` runs one gate, with its arguments and input', () => {
  const repo = gatedRepo();
  repo.commit({ 'src/tax.ts': 'rounded' });
  const input = `refs/heads/work ${repo.git('rev-parse', 'HEAD')} refs/heads/work ${'0'.repeat(40)}\n`;
  const args = ['hook', 'pre-push', 'origin', '../origin.git'];
  assertBlocked(repo.gatesWith({ input }, ...args), 'scope/no-plan');
  assertBlocked(repo.run('git', ['gates', ...args], { input }), 'scope/no-plan');
  assertUndecided(repo.tryGit('gates', 'hook', 'pre-pish'), 'pre-push');
});

test('a broken config does not leave a new clone unarmed', () => {
  const repo = gatedRepo({ branch: 'main' });
  repo.land({ '.gates/config.json': '{ oops' });
  assertBlocked(repo.clone().tryCommit({ 'a.txt': '' }), '.gates/config.json:1');
});

test('arming on a branch cannot make that branch the target', () => {
  const repo = gatedRepo();
  repo.configure({ targets: ['work'] });
  assertPassed(repo.gates('arm'));
  assert.is(repo.git('config', 'gates.target'), 'main');
});

test("a tool's hook over our shim is adopted by the next commit, which says so and leaves it out", () => {
  const repo = gatedRepo();
  writeScript(repo, '.husky/_/pre-push', 'echo the tool ran');
  assert.is(repo.commit({}).output.match(/Another tool replaced.*pre-push/g).length, 1);
  assert.is(repo.git('diff', '--name-only', 'main'), '');
  assertPassed(repo.push(), 'the tool ran');
  assert.not.match(repo.commit({ 'src/tax.ts': 'rounded' }).output, 'Another tool');
  assertBlocked(repo.push(), 'scope/no-plan');
});

testWith('posix')('an old Node on a GUI client’s PATH gives way to the armed one, and a chosen Node does not', () => {
  const repo = gatedRepo();
  repo.write({ '.husky/pre-commit': `${repo.read('.husky/pre-commit')}node --version; false\n` });
  const nodeUsed = (folder: string, version: string) => {
    writeScript(repo, `.git/${folder}/node`, `echo ${version}`);
    const env = { PATH: `${repo.path(`.git/${folder}`)}:${process.env.PATH}` };
    return repo.run('git', ['commit', '-m', 'x'], { env }).output.split('\n')[0];
  };
  assert.is(nodeUsed('system', 'v12.22.0'), process.version);
  assert.is(nodeUsed('newer', 'v99.0.0'), 'v99.0.0');
  assert.is(nodeUsed('.nvm/versions/bin', 'v18.0.0'), 'v18.0.0');
});

test('arming writes nothing to stdout, which belongs to `npm pack --json` and its like', () => {
  const repo = gatedRepo();
  assert.is(assertPassed(repo.gates('arm')).stdout, '');
  assert.is(assertPassed(repo.gatesWith({ cwd: tempFolder() }, 'arm')).stdout, '');
});

test('a tool that replaces every hook of a commit and a push is noticed after the commit', () => {
  const repo = gatedRepo();
  for (const hook of ['pre-commit', 'prepare-commit-msg', 'commit-msg', 'pre-push']) {
    writeScript(repo, `.git/gates/wiring-1/hooks/${hook}`, 'echo the tool ran');
  }
  const first = repo.tryCommit({ 'src/tax.ts': 'rounded' });
  assert.match(first.output, 'Another tool replaced');
  // From git 2.54 on, the first commit is stopped instead.
  if (first.status !== 0) repo.commit({});
  assertBlocked(repo.push(), 'scope/no-plan');
});

test('a line above ours that reads the refs does not keep them from the gate', () => {
  const repo = gatedRepo();
  repo.write({
    '.husky/pre-push': `while read -r _ _ ref _; do echo "saw $ref"; done\n${repo.read('.husky/pre-push')}`,
  });
  assertPassed(repo.gates('arm'));
  repo.write({ 'src/tax.ts': 'rounded' });
  repo.git('commit', '--message', 'Round', 'src/tax.ts');
  assertBlocked(repo.push(), 'saw refs/heads/', 'scope/no-plan');
});

test('uninstalling keeps a copy of uncommitted edits to the files that it removes', () => {
  const repo = gatedRepo();
  const edited = `// Ours.\n${repo.read('.gates/config.json')}`;
  repo.write({ '.gates/config.json': edited });
  const [, folder] = /\.gates\/config\.json is kept in (.*)/.exec(assertPassed(repo.gates('uninstall')).output) ?? [];
  assert.is(readFileSync(`${folder}/.gates/config.json`, 'utf8'), edited);
});

test('installing again keeps a copy of uncommitted edits to the skill', () => {
  const repo = gatedRepo();
  const install = () => assertPassed(repo.gates('install', '--yes', '--agent', 'claude'));
  const skill = '.claude/skills/gates-check/SKILL.md';
  install();
  const edited = `${repo.read(skill)}\nRun the linter first.\n`;
  repo.write({ [skill]: edited });
  const [, folder] = /SKILL\.md is kept in (.*)/.exec(install().output) ?? [];
  assert.is(readFileSync(`${folder}/${skill}`, 'utf8'), edited);
});

test('an agent cannot uninstall the gates', () => {
  const repo = gatedRepo();
  const attempt = repo.gatesWith({ env: { AI_AGENT: '1' } }, 'uninstall', '--yes');
  assert.match(attempt.output, "Uninstalling is a person's step");
  repo.commit({ 'src/tax.ts': 'rounded' });
  assertBlocked(repo.push(), 'scope/no-plan');
});

test('uninstalling keeps the scripts that an adopted hook runs from beside it', () => {
  const repo = gatedRepo();
  writeScript(repo, '.git/gates/wiring-1/hooks/pre-commit', '"$0.d/scan"');
  writeScript(repo, '.git/gates/wiring-1/hooks/pre-commit.d/scan', 'echo the scanner ran');
  assertPassed(repo.gates('uninstall'));
  assert.match(repo.commit({}).output, 'the scanner ran');
});

test('worktrees that arm at once, as their npm installs do, leave a whole package', async () => {
  const repo = gatedRepo();
  repo.write({ [PRIVATE_INSTALL]: null });
  const places = [repo, worktreeOf(repo, '-b', 'task')];
  const ends = await Promise.all(places.map((place) => start(place, process.execPath, gatesBin, 'arm').ended));
  for (const { status, output } of ends) assert.is(status, 0, output);
  assertGated(repo);
});

test.run();
