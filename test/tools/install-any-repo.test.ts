import { renameSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertPassed, assertUndecided } from '../support/assert.ts';
import {
  assertGated,
  barePath,
  freshClone,
  originUrl,
  pushedRepo,
  pushInstall,
  runInstaller,
  withOrigin,
} from '../support/install.ts';
import { paste } from '../support/paste.ts';
import { plainRepo, TestRepo } from '../support/repo.ts';
import { armClone, installGates } from '../support/wiring.ts';

function assertInstalls(repo: TestRepo) {
  installGates(repo);
  pushInstall(repo);
  assertGated(repo);
}

let gated: TestRepo;
test.before(() => {
  gated = pushedRepo({ '.claude/settings.json': '{}\n' });
  gated.git('-C', gated.git('remote', 'get-url', 'origin'), 'config', 'uploadpack.allowFilter', 'true');
  installGates(gated);
  pushInstall(gated);
});

test('no commit and no remote yet', () => {
  const repo = plainRepo();
  installGates(repo);
  repo.commit({}, 'Install the gates');
  assertGated(withOrigin(repo));
});

test('SHA-256, with a target called develop', () => {
  const repo = pushedRepo({}, '--object-format=sha256', '--initial-branch=develop');
  assertInstalls(repo);
  assert.is(repo.git('config', 'gates.target'), 'develop');
});

test('a path with spaces and quotes, a target called master, and the installer run from a subfolder', () => {
  const start = pushedRepo({}, '--initial-branch=master');
  const repo = new TestRepo(`${start.root} it's $HOME 日本語`);
  renameSync(start.root, repo.root);
  const result = runInstaller(repo, ['--test', 'true', '--from', '0.1.0'], { cwd: repo.path('src') });
  assertPassed(result, /Target +master/);
  paste(repo, result, /cd \.\.\n +git add .*/, repo.path('src'));
  assert.is(repo.git('ls-files', '--others', '--exclude-standard'), '');
  assert.not(repo.has('src/.husky'));
  pushInstall(repo);
  assertGated(repo);
  assertPassed(repo.run('git', ['gates', 'doctor'], { cwd: repo.path('src') }), 'at the top: cd ..');
});

test('a shallow, partial clone', () => {
  const clone = freshClone(gated, '--depth=1', '--filter=blob:none');
  armClone(clone);
  assertGated(clone);
});

test('a sparse clone is widened to hold the hooks', () => {
  const clone = freshClone(gated, '--sparse');
  armClone(clone);
  assertGated(clone);
  assert.not(clone.has('src'));
  assertUndecided(clone.gates('install', '--agent', 'claude'), 'git sparse-checkout add .claude');
});

test('the first install in a sparse clone', () => {
  assertInstalls(freshClone(pushedRepo(), '--sparse'));
});

test('a submodule has gates of its own, and so has the repository around it', () => {
  const outer = pushedRepo();
  outer.git('-c', 'protocol.file.allow=always', 'submodule', 'add', originUrl(pushedRepo()), 'lib');
  outer.land({});
  const inner = new TestRepo(outer.path('lib'));
  assertPassed(runInstaller(inner, ['--test', 'true', '--from', '0.1.0']));
  pushInstall(inner);
  assertGated(inner);
  outer.land({});
  assertInstalls(outer);
});

test('a CRLF checkout', () => {
  const clone = freshClone(gated, '--config', 'core.autocrlf=true');
  assert.match(clone.read('.gates/config.json'), '\r\n');
  armClone(clone);
  assertGated(clone);
  assertPassed(clone.gates('install'), 'no file needs a change');
});

test("a GUI client's PATH, with no Node on it", () => {
  const repo = pushedRepo();
  installGates(repo, '--test', 'node -e 0');
  pushInstall(repo);
  assertGated(repo, { PATH: barePath() });
});

test.run();
