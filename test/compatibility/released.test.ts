import { chmodSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertBlocked, assertPassed } from '../support/assert.ts';
import { assertGated } from '../support/install.ts';
import { plainRepo, type TestRepo } from '../support/repo.ts';
import { tempFolder } from '../support/sandbox.ts';
import { linkPackage } from '../support/wiring.ts';

const fixture = (name: string) => readFileSync(join(import.meta.dirname, '0.1.0', name), 'utf8');
const printed = JSON.parse(fixture('output.json'));

/** The clone as 0.1.0 left it, with only the package swapped for the present one. */
function releasedClone(branch: string) {
  const repo = plainRepo();
  assertPassed(repo.run('git', ['fast-import', '--quiet'], { input: fixture('history.txt') }));
  repo.git('checkout', '--force', branch);
  const origin = tempFolder('origin');
  repo.git('init', '--template=', '--bare', origin);
  repo.git('remote', 'add', 'origin', origin);
  repo.git('push', '--set-upstream', 'origin', 'main');
  const { config, files } = JSON.parse(fixture('clone.json'));
  for (const [key, value] of config) repo.git('config', key, value);
  for (const { paths, executable, text } of files) {
    for (const path of paths) {
      repo.write({ [path]: text });
      if (executable) chmodSync(repo.path(path), 0o755);
    }
  }
  repo.write({ '.git/gates/wiring-1/node': `${process.execPath}\n${dirname(process.execPath)}\n` });
  linkPackage(repo);
  return repo;
}

/** Wording, the folder's name and added keys are free to differ. */
function assertSameData(actual, expected, path: string) {
  if (typeof expected !== 'object' || expected === null) return assert.is(actual, expected, path);
  if (Array.isArray(expected)) assert.is(actual?.length, expected.length, `${path}: ${JSON.stringify(actual)}`);
  for (const [key, value] of Object.entries(expected)) {
    if (['message', 'fix', 'repository'].includes(key)) assert.type(actual?.[key], 'string', `${path}.${key}`);
    else assertSameData(actual?.[key], value, `${path}.${key}`);
  }
}

function assertOwnHooksRunOnce(repo: TestRepo) {
  repo.write({ '.git/ran': '' });
  assertGated(repo);
  assert.is(repo.read('.git/ran'), 'own\nearlier\n');
}

test('verify and audit say of every kind of record what 0.1.0 said', () => {
  const repo = releasedClone('signed');
  for (const [branch, verdict] of Object.entries(printed.verify)) {
    assertSameData(repo.json('verify', branch, '--trailers-only'), verdict, branch);
  }
  const audit = repo.json('audit', 'signed');
  // The report has since gained this note, which is no gap.
  assert.is(audit.findings.pop().code, 'audit/inferred');
  assertSameData(audit, printed.audit, 'audit');
  assertPassed(repo.gates('handoff'), 'The board is wider.', 'Wide');
});

test('the old hooks, launcher and agent settings work with the new package', () => {
  const repo = releasedClone('signed');
  repo.commit({ 'src/board.txt': 'wider still\n' });
  assertPassed(repo.push('signed', 'waived'));
  assertBlocked(repo.push('rejected'), 'approval/rejected');

  const { command } = JSON.parse(repo.read('.claude/settings.json')).hooks.PreToolUse[0].hooks[0];
  const call = { cwd: repo.root, tool_name: 'Bash', tool_input: { command: 'git push --no-verify' } };
  const options = { input: JSON.stringify(call), env: { CLAUDE_PROJECT_DIR: repo.root } };
  assertPassed(repo.run('sh', ['-c', command], options), '"deny"');

  repo.git('switch', 'main');
  assertOwnHooksRunOnce(repo);
  assert.is(repo.git('status', '--porcelain'), '');
});

test('an upgrade leaves the config and the records alone, and pushes once it is approved', () => {
  const repo = releasedClone('main');
  repo.git('switch', '--create', 'upgrade');
  assertPassed(repo.gates('install', '--yes', '--from', '0.1.0'));
  assert.is(repo.git('status', '--porcelain', '.gates/config.json', '.gates/approvals'), '');
  assert.match(repo.git('status', '--porcelain'), '.husky/gates');
  repo.commit({}, 'Upgrade the gates');
  assertPassed(repo.gates('plan', 'approve', '--from-diff', '--yes'));
  assertPassed(repo.push('upgrade:main'));
  assertPassed(repo.gates('doctor'));
  assertOwnHooksRunOnce(repo);
});

test.run();
