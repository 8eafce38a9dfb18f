// Where git would run no hook for an agent's push, the agent's own hook gives the verdict.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { agentRepo, assertSilent, TestAgent } from '../support/agent.ts';
import { assertPassed } from '../support/assert.ts';
import { worktreeOf, writeScript } from '../support/install.ts';
import { plainRepo, type TestRepo } from '../support/repo.ts';

/** `work` is checked out and may be pushed. `stray` has an unplanned change. */
function repoWithStrayBranch(agents = ['gemini']) {
  const repo = agentRepo({ agents, config: { checks: { test: { run: '! grep -r broken src' } } } });
  repo.git('remote', 'set-url', 'origin', repo.origin.root);
  repo.git('switch', '--create', 'stray');
  repo.commit({ 'src/tax.ts': 'rounded' });
  repo.git('switch', 'work');
  repo.approve('- modify: src/board.ts');
  repo.commit({ 'src/board.ts': 'wider' });
  return repo;
}

/** Gemini CLI's hook for a shell command. Gives the reason for a refusal, or '' if the command may run. */
function geminiHook(repo: TestRepo) {
  const hook = JSON.parse(repo.read('.gemini/settings.json')).hooks.BeforeTool[0].hooks[0].command;
  return (command: string, place = repo) => {
    const call = { cwd: place.root, tool_name: 'run_shell_command', tool_input: { command } };
    const { stdout } = assertPassed(place.run('sh', ['-c', hook], { input: JSON.stringify(call) }));
    const { decision, reason = '', systemMessage } = JSON.parse(stdout || '{}');
    assert.equal([decision, systemMessage], [reason ? 'deny' : undefined, undefined], stdout);
    return reason;
  };
}

const branchesOn = (repo: TestRepo) => repo.git('ls-remote', '--heads', 'origin').match(/(?<=heads\/).*/g);

test('a push gets the verdict of the refs that it would send, however they are named', () => {
  const repo = repoWithStrayBranch();
  const refusalOf = geminiHook(repo);
  const worktree = worktreeOf(repo, 'stray');
  repo.git('config', 'alias.p', 'push origin');
  repo.git('config', 'alias.ship', '!git p');
  writeScript(repo, '.git/hooks/pre-push', 'touch .git/uploaded');
  for (const command of [
    'git push origin stray',
    'git push --all origin',
    `git -C ${worktree.root} push -u origin HEAD`,
    `cd ${worktree.root}/src && git push origin HEAD 2>&1 | tail -5`,
    `cd ${worktree.root} && gh pr create --fill`,
    'git ship stray',
    'bash -c "git push origin work; git push origin stray:other"',
  ]) {
    assert.match(refusalOf(command), 'scope/no-plan', command);
  }
  for (const command of [
    'git push -u origin HEAD && gh pr create --body "$(cat notes)"',
    'git p work',
    'git stash push',
  ]) {
    assert.is(refusalOf(command), '', command);
  }
  assert.equal([branchesOn(repo), repo.has('.git/uploaded')], [['main'], false]);
});

test("a push inside the project's scripts is refused, unless git has a hook that the shell cannot turn off", () => {
  const repo = repoWithStrayBranch();
  const refusalOf = geminiHook(repo);
  const scripts = { release: 'npm test && npm run ship', ship: 'sh ship.sh', postversion: 'git push', test: 'npm t' };
  repo.write({
    'package.json': JSON.stringify({ scripts }),
    'ship.sh': 'cd "$(dirname "$0")"\ngit push origin stray\n',
    Makefile: 'release:\n\t@git push --tags\nclean:\n\techo git push\n',
  });
  const hasConfiguredHook = repo.run('git', ['hook', 'list', 'pre-push']).status === 0;
  for (const command of ['npm run release', 'cd src; cd ..; pnpm release', 'npm version patch', 'make release']) {
    assert.match(refusalOf(command), hasConfiguredHook ? /^$/ : /a script in \S+ pushes/, command);
  }
  for (const command of ['npm test', 'make clean', 'cat ship.sh']) assert.is(refusalOf(command), '', command);
});

test('a check that fails blocks the push, though no hook saw the commit', () => {
  const repo = repoWithStrayBranch();
  repo.commit({ 'src/board.ts': 'broken' }, 'Break', '--no-verify');
  assert.match(geminiHook(repo)('git push origin HEAD'), 'evidence/failed');
});

test('a push that cannot be known beforehand is refused, and nothing that it names is started', () => {
  const repo = repoWithStrayBranch();
  const refusalOf = geminiHook(repo);
  repo.git('config', 'alias.save', '!git commit -am wip && git push');
  for (const command of [
    'cd src && git commit -am x && git push origin HEAD',
    'git switch stray; git push origin HEAD',
    'git worktree add ../new stray && git -C ../new push origin HEAD',
    'until git push origin HEAD; do git pull; done',
    'git save',
    'git config alias.up push && git up origin stray',
    'git -c alias.up=push up origin stray',
    'git push origin "$BRANCH"',
    'echo stray | xargs git push origin',
    'git subtree push --prefix src origin lib',
    'git push --receive-pack="touch started" origin work',
    'GIT_SSH_COMMAND="touch started" git push origin work',
    `git push ${repo.origin.root} work`,
  ]) {
    assert.match(refusalOf(command), 'a plain command of its own', command);
  }
  assert.not(repo.has('started'));
});

test('a remote that cannot be reached gives no pass, and a repository with no gates is left alone', () => {
  const repo = repoWithStrayBranch();
  const refusalOf = geminiHook(repo);
  repo.git('remote', 'set-url', 'origin', repo.path('gone'));
  assert.match(refusalOf('git push origin HEAD'), 'gave no verdict');
  assert.is(refusalOf(`cd ${plainRepo({ a: '' }).root} && git commit -am x && git push`), '');
});

test('the push is judged while a branch from before the install is checked out', () => {
  const repo = repoWithStrayBranch();
  const refusalOf = geminiHook(repo);
  repo.git('switch', '--detach', repo.git('rev-list', '--max-parents=0', 'main'));
  assert.match(refusalOf('git push origin stray'), 'scope/no-plan');
  assert.match(refusalOf('git push --no-verify origin stray'), 'skips');
  assert.is(refusalOf('git push origin work'), '');
});

test("another agent's push is left to git's hook while that works, and judged once it does not", () => {
  const repo = repoWithStrayBranch(['claude']);
  const agent = new TestAgent(repo);
  assertSilent(agent.bash('git commit -am x && git push origin stray'));
  assert.is(agent.start().toPerson, '');
  repo.git('config', 'alias.force', 'push --no-verify');
  for (const command of ['jj git push', 'git force origin stray']) assert.match(agent.bash(command).reason, 'skips');

  repo.write({ '.git/gates/wiring-1/hooks': null });
  assert.match(agent.bash('git push origin stray').reason, 'scope/no-plan');
  assertSilent(agent.bash('git push origin work'));
  const { toAgent, toPerson } = agent.start();
  for (const text of [toAgent, toPerson]) assert.match(text, /git does not run the gates here.*git gates arm/s);
});

test('a sub-agent is sent back for what it broke in its own worktree, and not for what its parent broke', () => {
  const repo = repoWithStrayBranch(['claude']);
  const parent = new TestAgent(repo);
  parent.start();
  repo.write({ 'src/board.ts': 'broken' });
  const reader = { agent_id: 'a1', agent_type: 'Explore' };
  assert.match(parent.fire('SubagentStart', reader).toAgent, 'Approved scope');
  assertSilent(parent.fire('SubagentStop', reader));
  assertSilent(parent.fire('SubagentStop', { agent_id: 'a2', agent_type: '' }));
  assert.is(parent.stop().status, 2);

  const worktree = worktreeOf(repo, '-b', 'part');
  const helper = new TestAgent(repo, { cwd: worktree.root });
  const writer = { agent_id: 'a3', agent_type: 'general-purpose' };
  helper.fire('SubagentStart', writer);
  worktree.write({ 'src/board.ts': 'broken too' });
  const { status, stderr } = helper.fire('SubagentStop', writer);
  assert.equal([status, stderr.includes('evidence/failed')], [2, true], stderr);
});

test('a second push URL that has the branch already does not lift the refusal for the first', () => {
  const repo = repoWithStrayBranch();
  const mirror = plainRepo(undefined, '--bare');
  repo.git('push', '--no-verify', mirror.root, 'main', 'stray');
  for (const url of [repo.git('remote', 'get-url', 'origin'), mirror.root]) {
    repo.git('remote', 'set-url', '--add', '--push', 'origin', url);
  }
  assert.match(geminiHook(repo)('git push origin stray'), 'src/tax.ts');
});

test.run();
