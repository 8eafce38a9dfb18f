import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertPassed, assertUndecided } from '../support/assert.ts';
import { runInstaller } from '../support/install.ts';
import { gatedRepo, plainRepo, type TestRepo } from '../support/repo.ts';

const scopeOf = (repo: TestRepo) => JSON.parse(repo.read('.gates/config.json')).scope;

test('a new install allows tests and changelogs, and --allow chooses others', () => {
  const repo = plainRepo({ 'a.txt': '' });
  assertUndecided(runInstaller(repo, ['--allow', 'doks']), '--allow takes tests or');
  assertPassed(runInstaller(repo), 'tests, changelog');
  assert.match(repo.read('.gates/config.json'), '"allow": ["tests", "changelog"]');
  assertPassed(runInstaller(repo, ['--allow', 'versions,docs']));
  assert.equal(scopeOf(repo), { allow: ['docs', 'versions'] });
  assertPassed(runInstaller(repo, ['--allow', 'none']));
  assert.equal(scopeOf(repo), { allow: [] });
});

test('an upgrade adds no key', () => {
  const repo = gatedRepo({ config: { scope: undefined } });
  assertPassed(runInstaller(repo));
  assert.is(scopeOf(repo), undefined);
});

test.run();
