import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { installServer, uninstallServer } from '../../src/install/server.ts';
import { assertBlocked, assertPassed, assertUndecided } from '../support/assert.ts';
import { writeScript } from '../support/install.ts';
import { testWith } from '../support/platform.ts';
import { gatedRepo } from '../support/repo.ts';

const approval = { reviewers: ['lead'] };

function reviewed(files: object, config: object = {}) {
  const repo = gatedRepo({ config: { approval, ...config } });
  repo.commit(files, 'Change', '--no-verify');
  return repo;
}

test('with reviewers, unplanned source and prose go up with a warning, but not onto the target', () => {
  const repo = reviewed({ 'src/tax.ts': 'rounded\n', 'src/new.py': '', 'notes.md': '' });
  installServer(false, repo.origin.root);
  assertBlocked(repo.push('HEAD:refs/tags/v1'), 'scope/no-plan');
  assertPassed(repo.push(), 'waits for a review by lead');
  assertBlocked(repo.push('HEAD:main'), 'scope/no-plan');
  assertBlocked(repo.push('HEAD:main', '--no-verify'), 'scope/no-plan');
  assertBlocked(repo.gates('verify'), 'scope/no-plan');
});

test('a file that may hold a key, a protected or forbidden one, and a failing check still block', () => {
  for (const path of ['deploy.pem', '.env', 'account.json', '.gates/extra.md']) {
    assertBlocked(reviewed({ 'src/tax.ts': 'rounded\n', [path]: 'x\n' }).push(), '1 change', path);
  }
  const failing = { checks: { test: { run: 'grep -qx tax src/tax.ts' } } };
  assertBlocked(reviewed({ 'src/tax.ts': 'rounded\n' }, failing).push(), 'evidence/failed');

  const repo = gatedRepo({ config: { approval } });
  repo.approve('- modify: src/board.ts\n\n## Do not change\n- src/tax.ts');
  repo.commit({ 'src/tax.ts': 'rounded\n' });
  assertBlocked(repo.push(), 'scope/forbidden');
});

test('an edit to a tracked key file blocks, and one to other settings or its deletion goes up', () => {
  const pushOf = (files: object) => {
    const repo = gatedRepo({ config: { approval }, files: { '.env': 'KEY=\n', 'ports.json': '{}' } });
    repo.commit(files, 'Change', '--no-verify');
    return repo.push();
  };
  assertBlocked(pushOf({ '.env': 'KEY=1\n' }), '.env');
  assertPassed(pushOf({ '.env': null, 'ports.json': '[]' }), 'waits for a review');
});

test('a declined file still blocks', () => {
  const repo = reviewed({ 'src/tax.ts': 'rounded\n' });
  assertPassed(repo.gates('approve', '--only', '--reason', 'Not now'));
  assertBlocked(repo.push(), 'declined');
});

testWith('posix')("beside a forge's own hook, ours outlives a rewrite, and lets a pull request's ref through", () => {
  const repo = gatedRepo();
  const server = repo.origin;
  repo.commit({ 'src/tax.ts': 'rounded\n' }, 'Round', '--no-verify');
  const dispatcher = 'input=$(cat); for hook in hooks/pre-receive.d/*; do echo "$input" | "$hook" || exit; done';
  writeScript(server, 'hooks/pre-receive', dispatcher);
  // An earlier install has taken the dispatcher's place.
  installServer(false, server.root);
  writeScript(server, 'hooks/pre-receive.d/gitea', 'cat >/dev/null');
  installServer(false, server.root);
  assert.match(server.read('hooks/pre-receive'), dispatcher);
  assert.equal(installServer(false, server.root).changes, []);

  assertBlocked(repo.push('HEAD', '--no-verify'), 'scope/no-plan');
  assertPassed(repo.push('HEAD:refs/pull/7/head', '--no-verify'));
  uninstallServer(false, server.root);
  assertPassed(repo.push('HEAD', '--no-verify'));
});

test('approve --pull-request finds the branch from another clone, and only at the head that was shown', () => {
  const repo = gatedRepo();
  repo.commit({ 'src/tax.ts': 'rounded\n' }, 'Round', '--no-verify');
  assertPassed(repo.push('HEAD', 'HEAD:refs/pull/7/head', '--no-verify'));
  const reviewer = repo.clone();
  const approve = (...flags: string[]) => reviewer.gates('approve', '--yes', '--pull-request', ...flags);
  assertUndecided(approve('8'), 'has no pull request 8');
  assertUndecided(approve('7', '--head', repo.git('rev-parse', 'main')), 'has moved');
  assertPassed(approve('7', '--head', repo.git('rev-parse', '--short', 'HEAD')), 'Approved src/tax.ts');
  repo.git('pull', '--ff-only', 'origin', 'work');
  assertPassed(repo.gates('verify'));
});

test.run();
