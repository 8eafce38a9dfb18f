import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { openRepo } from '../../src/git/repo.ts';
import { affectedForm } from '../../src/install/build-tools.ts';
import { assertPassed } from '../support/assert.ts';
import { evidenceOf, runCounter } from '../support/evidence.ts';
import { json, pushedRepo, pushInstall, runInstaller } from '../support/install.ts';
import { plainRepo } from '../support/repo.ts';

const PROJECT = { '.gitignore': 'gen\n*.local\ncerts\n', Makefile: 'build:\n\tmkdir -p gen; cp src/* gen/\n' };
const LOCAL_FILES = { 'a.local': '', 'b.local': '', 'c.local': '', 'certs/key': '', 'gen/tax.ts': '' };

function installWith(command: string, files = {}) {
  const repo = pushedRepo({ ...PROJECT, ...files });
  repo.write(LOCAL_FILES);
  const { stderr } = assertPassed(runInstaller(repo, ['--yes', '--test', command]));
  const { checks, isolate } = JSON.parse(repo.read('.gates/config.json'));
  return { repo, stderr, found: [checks.build?.run, isolate?.copy] };
}

test('the installer adds the build that the tests load, so an old one earns no pass', () => {
  const { repo, found } = installWith('test -f gen/tax.ts; ! grep broken gen/tax.ts');
  assert.equal(found, ['make build', undefined]);
  pushInstall(repo);
  repo.commit({ 'src/tax.ts': 'broken' });
  assert.match(evidenceOf(repo).join('\n'), /^build exit=0.*\ntest exit=1/);
});

test('it names just the ignored files that they need, and never build output', () => {
  assert.equal(installWith('cat b.local certs/key gen/tax.ts').found, [
    'make build',
    ['**/node_modules', 'b.local', 'certs'],
  ]);
  assert.equal(installWith('cat c.local').found, [undefined, ['**/node_modules', 'c.local']]);
});

test('tests that need nothing are tried once, and a later install neither tries nor adds anything', () => {
  const { command, runs } = runCounter();
  const { repo, found } = installWith(command);
  assert.equal([...found, runs()], [undefined, undefined, 1]);
  assertPassed(runInstaller(repo, ['--yes', '--test', `${command}; cat gen/tax.ts`]));
  assert.equal([runs(), repo.read('.gates/config.json').includes('make')], [1, false]);
});

test('tests that fail whatever they get are reported, and get no settings', () => {
  const { stderr, found } = installWith('echo 2 failed; false');
  assert.equal(found, [undefined, undefined]);
  assert.match(stderr, /fails in a copy.*2 failed/s);
});

test('a build is added where more tests pass with it, though one always fails', () => {
  const suite =
    "const { test } = require('node:test'); test('a', () => fs.statSync('gen/tax.ts')); test('b', () => b);";
  const { found } = installWith('node --test a.test.js', { 'a.test.js': `const fs = require('fs'); ${suite}` });
  assert.equal(found, ['make build', undefined]);
});

test('only a plain call of Turborepo or Nx is narrowed to what a branch affects', () => {
  const tasks = { test: { dependsOn: ['build'] }, build: { dependsOn: ['^build'] }, lint: {}, e2e: {}, '//#e2e': {} };
  const repo = plainRepo({
    'turbo.json': json({ tasks }),
    'node_modules/.bin/turbo': '',
    'node_modules/.bin/nx': '',
    'packages/a/package.json': '{}',
    'packages/a/demo/package.json': '{}',
    'web/project.json': '{}',
  });
  const either = (affected: string, all: string) =>
    `if git diff --quiet "$GATES_BASE" -- ':!packages/*/*' ':!web/' ':!*.md' ':!.gates/'; then ${affected}; else ${all}; fi`;
  for (const [script, expected] of [
    ['turbo run test', either('turbo run test --filter="...[$GATES_BASE]"', 'turbo run test --force')],
    ['turbo test lint', either('turbo test lint --filter="...[$GATES_BASE]" --force', 'turbo test lint --force')],
    [
      'nx run-many --all -t test',
      either('nx affected -t test --base="$GATES_BASE"', 'nx run-many -t test --skip-nx-cache'),
    ],
    ['turbo run e2e'],
    ['turbo run test --filter=web'],
    ['turbo run test && node more.js'],
    ['nx test web'],
    ['vitest run'],
  ])
    assert.is(affectedForm(openRepo(repo.root), script), expected);
});

test.run();
