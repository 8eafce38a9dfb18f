// The gates run whatever is checked out and whatever a tool does to core.hooksPath, and no other hook is lost.
import { chmodSync, cpSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertBlocked, assertPassed } from '../support/assert.ts';
import { assertGated, pushedRepo, pushInstall, stateOf, worktreeOf, writeScript } from '../support/install.ts';
import { gatedRepo, TestRepo } from '../support/repo.ts';
import { tempFolder } from '../support/sandbox.ts';
import { installGates } from '../support/wiring.ts';

const HOOKS = '.git/gates/wiring-1/hooks';
const NO_HOOKS_ENV = { GIT_CONFIG_COUNT: '1', GIT_CONFIG_KEY_0: 'core.hooksPath', GIT_CONFIG_VALUE_0: '' };

const log = join(tempFolder('log'), 'log');
const say = (words: string) => `echo "${words}" >> '${log}'`;

function heardDuring(action: () => unknown) {
  writeFileSync(log, '');
  action();
  return readFileSync(log, 'utf8').split('\n').slice(0, -1);
}

const heardWhileGated = (repo: TestRepo) => heardDuring(() => assertGated(repo));

/** Its origin has an absolute path, so that a worktree can push. */
function repoForWorktrees() {
  const repo = gatedRepo();
  repo.git('remote', 'set-url', 'origin', repo.origin.root);
  return repo;
}

function repoWithOldBranch() {
  const repo = pushedRepo();
  repo.git('branch', 'old');
  installGates(repo);
  pushInstall(repo);
  repo.git('switch', '--create', 'work');
  repo.commit({ 'src/tax.ts': 'rounded' });
  return repo;
}

test('a blocked branch stays blocked from every kind of checkout', () => {
  const repo = repoWithOldBranch();
  const worktree = worktreeOf(repo, '--detach', 'old');
  assertBlocked(worktree.push('work'), 'scope/no-plan');
  repo.git('switch', '--detach');
  repo.git('reset', '--hard', 'old');
  repo.git('clean', '-ffdx');
  assertBlocked(repo.push('work'), 'scope/no-plan');
  assertBlocked(repo.run('git', ['push', 'origin', 'work'], { cwd: repo.path('.git') }), 'working tree');
  repo.git('switch', '--orphan', 'pages');
  assertBlocked(repo.push('work'), 'scope/no-plan');
  assertPassed(repo.gates('arm'), 'The gates are on');
  assert.is(repo.git('status', '--porcelain', '--ignored'), '');
});

test("a branch from before the install commits freely, and its push is judged by the target's config", () => {
  const repo = repoWithOldBranch();
  repo.git('switch', 'old');
  repo.commit({ 'src/fmt.ts': 'changed', 'plans/private.md': 'thoughts' });
  assert.is(repo.git('ls-files', 'plans'), '');
  assertBlocked(repo.push(), 'scope/no-plan');
  repo.git('merge', '--no-edit', 'main');
  repo.approve('- modify: src/fmt.ts');
  assertPassed(repo.push());
});

test('the hooks pass over a package that another branch installed and that does not know them', () => {
  const repo = gatedRepo({ files: { '.gitignore': 'node_modules\nplans\n' } });
  writeScript(repo, '.git/hooks/pre-commit', say('scanner'));
  repo.write({ 'node_modules/install-gates/bin/dispatch.sh': 'exit 0\n', 'node_modules/install-gates/dist/a': '' });
  assert.equal(heardWhileGated(repo), ['scanner']);
});

test('hook files that were overwritten or deleted leave the gates on, and their lines run once', () => {
  const repo = gatedRepo();
  const own = `${say('own')}\nsh .husky/gates pre-commit\nexit 0\n`;
  repo.write({ '.husky/pre-push': 'cat >/dev/null\n', '.husky/pre-commit': own, '.husky/commit-msg': null });
  assert.equal(heardWhileGated(repo), ['own']);
});

test('whatever core.hooksPath is set to, the gates and the earlier hook run, before and after arming again', () => {
  const repo = repoForWorktrees();
  writeScript(repo, '.git/hooks/pre-commit', say('scanner'));
  const worktree = worktreeOf(repo, '-b', 'task');
  for (const path of [repo.path('.git/hooks'), repo.path('.husky/_'), repo.path(HOOKS), '/dev/null', '', undefined]) {
    repo.git('config', ...(path === undefined ? ['--unset', 'core.hooksPath'] : ['core.hooksPath', path]));
    assert.equal(heardWhileGated(worktree), ['scanner'], path);
    assertPassed(worktree.gates('arm'), 'The gates are on');
    assert.equal(heardWhileGated(repo), ['scanner'], path);
  }
});

test('the hooks of a folder that core.hooksPath names later run too, for as long as it does', () => {
  const repo = gatedRepo();
  writeScript(repo, '.git/hooks/pre-commit', say('scanner'));
  writeScript(repo, '.git/tool/pre-commit', say('tool'));
  repo.git('config', 'core.hooksPath', '.git/tool');
  assert.equal(heardWhileGated(repo), ['scanner', 'tool']);
  assertPassed(repo.gates('arm'));
  assert.equal(heardWhileGated(repo), ['scanner', 'tool']);
  repo.git('config', '--unset', 'core.hooksPath');
  assert.equal(heardWhileGated(repo), ['scanner']);
});

test("a hooks path in a worktree's own config runs there alone, beside the gates", () => {
  const repo = repoForWorktrees();
  writeScript(repo, '.git/tool/pre-commit', say('tool'));
  assertPassed(repo.gates('arm'));
  repo.git('config', 'extensions.worktreeConfig', 'true');
  const worktree = worktreeOf(repo, '-b', 'task');
  worktree.git('config', '--worktree', 'core.hooksPath', repo.path('.git/tool'));
  assert.equal(heardWhileGated(worktree), ['tool']);
  assert.equal(heardWhileGated(repo), []);
  repo.git('config', '--worktree', 'core.hooksPath', '/dev/null');
  assertGated(repo);
});

test('a setting that was added below the include is reported by status and doctor, and arm outranks it', () => {
  const repo = gatedRepo();
  writeScript(repo, '.git/tool/pre-commit', say('tool'));
  repo.write({ '.git/config': `${repo.read('.git/config')}[core]\n\thooksPath = .git/tool\n` });
  const heard = heardDuring(() => {
    assertPassed(repo.gates('status'), 'git does not run the gates here', 'git gates arm');
    assertBlocked(repo.gates('doctor'), "is another tool's hook");
  });
  assert.equal(heard, []);
  assertPassed(repo.gates('arm'), 'The gates are on');
  assert.not.match(repo.gates('status').output, 'does not run');
  assert.equal(heardWhileGated(repo), ['tool']);
});

test('a global hooks path that comes later does not silence .git/hooks', () => {
  const repo = gatedRepo();
  const home = new TestRepo(tempFolder('home'));
  home.write({ '.gitconfig': `[include]\npath = ${process.env.HOME}/.gitconfig\n[core]\nhooksPath = ~/hooks\n` });
  writeScript(home, 'hooks/pre-commit', say('global'));
  writeScript(repo, '.git/hooks/pre-commit', say('scanner'));
  const env = { HOME: home.root };
  assertPassed(repo.gatesWith({ env }, 'arm'));
  assert.equal(heardDuring(() => assertGated(repo, env)).sort(), ['global', 'scanner']);
});

test('a global hooks path that comes later runs without arming again', () => {
  const repo = gatedRepo();
  const home = new TestRepo(tempFolder('home'));
  writeScript(home, 'hooks/pre-commit', say('global'));
  repo.git('commit', '--allow-empty', '-m', 'Before');
  home.write({ '.gitconfig': `[include]\npath = ${process.env.HOME}/.gitconfig\n[core]\nhooksPath = ~/hooks\n` });
  const heard = heardDuring(() => assertGated(repo, { HOME: home.root }));
  assert.equal(heard, ['global']);
});

test('arming in an environment that turns hooks off says so, and records nothing of it', () => {
  const repo = gatedRepo();
  writeScript(repo, '.git/hooks/pre-commit', say('scanner'));
  for (const command of ['arm', 'status']) {
    assertPassed(repo.gatesWith({ env: NO_HOOKS_ENV }, command), 'the environment sets core.hooksPath');
  }
  assert.equal(heardWhileGated(repo), ['scanner']);
});

test('git 2.54 and later judge a push from the config, unless it asks for no hooks', () => {
  const repo = gatedRepo();
  repo.commit({ 'src/tax.ts': 'rounded' });
  // An older git ignores the setting, so there its command is run as git would run it.
  const hasConfigHooks = repo.tryGit('hook', 'list', 'pre-push').status === 0;
  const command = `${repo.git('config', 'hook.install-gates.command')} "$@"`;
  const input = `HEAD ${repo.git('rev-parse', 'HEAD')} refs/heads/work ${'0'.repeat(40)}\n`;
  const push = (env) =>
    hasConfigHooks
      ? repo.run('git', ['push', 'origin', 'HEAD'], { env })
      : repo.run('sh', ['-c', command, 'sh', 'origin', '../origin.git'], { env, input });
  assertBlocked(push(NO_HOOKS_ENV), 'scope/no-plan');
  repo.write({ [HOOKS]: null });
  assertBlocked(push({}), 'scope/no-plan');
  assertPassed(push({ ...NO_HOOKS_ENV, GIT_CONFIG_VALUE_0: '/dev/null' }));
});

test('a clone that was moved or copied stays gated, and from its next commit on needs no shims', () => {
  const before = repoWithOldBranch();
  const moved = new TestRepo(join(tempFolder('moved'), 'a [new] "place"'));
  renameSync(before.root, moved.root);
  assertGated(moved);
  const copy = new TestRepo(tempFolder('copy'));
  cpSync(moved.root, copy.root, { recursive: true, verbatimSymlinks: true });
  assertGated(copy);
  renameSync(moved.root, before.root);
  for (const repo of [before, copy]) assertBlocked(worktreeOf(repo, '--detach', 'old').push('work'), 'scope/no-plan');
});

test('a moved clone arms itself at a checkout of a branch from before the install, or at a commit there', () => {
  const moveAway = ({ root }: TestRepo) => {
    const moved = new TestRepo(join(tempFolder('moved'), 'place'));
    renameSync(root, moved.root);
    return moved;
  };
  const moved = moveAway(repoWithOldBranch());
  moved.git('switch', 'old');
  assertBlocked(moved.push('work'), 'scope/no-plan');
  const movedAgain = moveAway(moved);
  movedAgain.commit({ 'src/tax.ts': 'old' });
  assertBlocked(movedAgain.push('work'), 'scope/no-plan');
});

test("a team's own include can be set again and again, and the gates still outrank core.hooksPath", () => {
  const repo = repoWithOldBranch();
  for (const _ of [1, 2]) {
    repo.git('config', 'include.path', '../.gitconfig');
    assertGated(repo);
  }
  repo.git('config', 'core.hooksPath', '/dev/null');
  assertGated(repo);
  assertBlocked(worktreeOf(repo, '--detach', 'old').push('work'), 'scope/no-plan');
});

test("without its hooks in the git directory, a clone is gated through husky's shims and wires itself again", () => {
  const repo = gatedRepo();
  repo.write(Object.fromEntries(['hooks', 'gitconfig', 'locations'].map((name) => [`${HOOKS}/../${name}`, null])));
  assert.not.match(repo.gates('status').output, 'does not run');
  assertGated(repo);
  assert.ok(repo.has(`${HOOKS}/pre-push`));
});

for (const folder of [HOOKS, '.husky/_']) {
  test(`a wrapper around the hook in ${folder} goes on running, and a blocking check still blocks`, () => {
    const repo = gatedRepo({ config: { checks: { test: { run: 'test ! -e broken', onFail: 'block' } } } });
    renameSync(repo.path(`${folder}/pre-commit`), repo.path(`${folder}/pre-commit-user`));
    writeScript(repo, `${folder}/pre-commit`, `${say('wrapper')}\n"$0-user" "$@"`);
    assertBlocked(repo.tryCommit({ broken: '' }), 'evidence/failed');
    repo.git('rm', '--force', 'broken');
    assert.equal(heardWhileGated(repo), ['wrapper']);
  });
}

test('a commit whose pre-commit hook was replaced stops once, and each tool that replaced it goes on running', () => {
  const repo = gatedRepo();
  for (const tool of ['one', 'two']) {
    writeScript(repo, `${HOOKS}/pre-commit`, say(tool));
    assertBlocked(repo.tryCommit({}, 'x', '--allow-empty'), 'Run it again');
  }
  assert.equal(heardWhileGated(repo), ['one', 'two']);
});

test('a hook that starts itself again under bash runs once, however it spells that, and one that never ends is stopped', () => {
  const repo = gatedRepo();
  const ourLine = repo.read('.husky/pre-commit');
  for (const restart of ['exec bash $0 "$@"', 'exec /usr/bin/env bash -- "$0"', '{ bash .husky/pre-commit; exit; }']) {
    repo.write({
      '.husky/pre-commit': `${ourLine}[ -n "$BASH_VERSION" ] || ${restart}\n[[ -d src ]] && ${say('bash')}\n`,
    });
    assert.equal(heardWhileGated(repo), ['bash'], restart);
  }
  repo.write({ '.husky/pre-commit': `${ourLine}sh "$0"\n` });
  assertBlocked(repo.tryCommit({}), 'keeps starting itself again');
});

test('the variable that tries the hooks lets no push through', () => {
  const repo = gatedRepo();
  assertBlocked(repo.run('git', ['push', 'origin', 'HEAD'], { env: { GATES_PROBE: 'x' } }));
});

test('a hook without its execute bit is named, and arm mends it', () => {
  const repo = gatedRepo();
  chmodSync(repo.path(`${HOOKS}/pre-push`), 0o644);
  assertPassed(repo.gates('status'), 'pre-push is not executable');
  assertPassed(repo.gates('arm'), 'The gates are on');
});

test('a Jujutsu repository is told that its pushes run no hook', () => {
  const repo = gatedRepo();
  repo.write({ '.jj/.gitignore': '/*\n' });
  for (const command of ['arm', 'status', 'doctor']) assertPassed(repo.gates(command), 'jj runs no git hook', 'CI');
});

test("after a teammate's uninstall has landed, a clone works freely and can tidy up", () => {
  const repo = gatedRepo({ branch: 'main' });
  const clone = repo.clone();
  assertPassed(repo.gates('uninstall'));
  repo.land({});
  clone.git('pull');
  clone.commit({ 'src/tax.ts': 'rounded' });
  assertPassed(clone.push());
  assertPassed(clone.tryGit('gates', 'uninstall'));
  assert.is(clone.tryGit('config', 'core.hooksPath').status, 1);
});

test("an uninstall takes the include out of every worktree's config", () => {
  const repo = pushedRepo();
  const before = stateOf(repo).config;
  installGates(repo);
  pushInstall(repo);
  const gitDir = worktreeOf(repo, '-b', 'task').git('rev-parse', '--git-dir');
  assert.match(readFileSync(join(gitDir, 'config.worktree'), 'utf8'), 'gitconfig');
  assertPassed(repo.gates('uninstall'));
  assert.is(stateOf(repo).config, before);
  assert.is(repo.run('find', ['.git', '-name', 'config.worktree']).stdout, '');
});

test.run();
