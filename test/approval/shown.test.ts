// What the person is shown, and that a record holds no more than that.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertPassed, assertUndecided } from '../support/assert.ts';
import { paste } from '../support/paste.ts';
import { lastRecord } from '../support/records.ts';
import { gatedRepo } from '../support/repo.ts';

const PLAN = `# Login

Design: plans/.design.md

## Goal

Sessions last a week.

## Background

Use the password private-1.

## Files to change

- modify: src/board.ts — show the name
`;
const FILES = { 'plans/a.md': PLAN, 'plans/.design.md': '## Risks\n\nThe vendor is private-2.\n' };
const recorded = (repo) => repo.git('log', '--patch', 'main..', '--', '.gates');

test("the plan's goal is shown and recorded, and its other text is neither", () => {
  for (const command of [['approve'], ['plan', 'approve']]) {
    const repo = gatedRepo();
    repo.write(FILES);
    assertPassed(repo.gates(...command, '--yes'), 'Sessions last a week.', 'show the name');
    assert.equal(lastRecord(repo).plan.design, { goal: 'Sessions last a week.' });
    assert.not.match(recorded(repo), 'private');
    assertPassed(repo.gates('context'), 'private-1');
  }
});

test('where modes need the design, all that is recorded of it is shown first', () => {
  const repo = gatedRepo({ config: { modes: { enforce: true } } });
  repo.write(FILES);
  assertUndecided(repo.gates('approve'), 'private-1', 'private-2');
  assertPassed(repo.gates('approve', '--yes'));
  assert.equal(Object.keys(lastRecord(repo).plan.design).sort(), ['goal', 'problem', 'risks']);
});

test("neither a rejection nor a picked suggestion records the plan's text", () => {
  const repo = gatedRepo();
  repo.write({ ...FILES, 'plans/tasks.md': '# Tasks\n\n## Tasks\n\n- [ ] T001 Add private-3 to src/tax.ts\n' });
  assertPassed(repo.gates('plan', 'reject', 'plans/a.md', '--reason', 'no'), 'src/board.ts');
  assertPassed(repo.gates('approve', '--only', 'src/tax.ts'));
  assert.not.match(recorded(repo), /private|Sessions|show the name/);
});

test('a deletion is not given the reason for an edit, and a planned new file stays right once it exists', () => {
  const repo = gatedRepo();
  repo.approve('- modify: src/fmt.ts — fix a typo\n- add: src/new.ts');
  repo.commit({ 'src/fmt.ts': null, 'src/new.ts': 'new' }, 'Drop the module');
  assertPassed(repo.gates('approve', '--yes'), /src\/fmt.ts +deleted.*Drop the module/);
  assert.is(lastRecord(repo).entries[0].reason, 'Drop the module');
  assert.not.match(assertPassed(repo.gates('plan', 'show')).output, /exists already|does not exist/);
});

test('an unplanned file with two disabled tests is one row, and one answer', () => {
  const suite = (call) => `import { test } from 'node:test';\n${call}('one', () => {});\n${call}('two', () => {});\n`;
  const repo = gatedRepo({ config: { tests: { guard: 'block' } }, files: { 'tax.test.js': suite('test') } });
  repo.commit({ 'tax.test.js': suite('test.skip') });
  assert.is(assertUndecided(repo.gates('approve')).stdout.match(/^ +tax\.test\.js/gm).length, 1);
  assertPassed(repo.gates('approve', '--yes'));
  const { entries, tests } = lastRecord(repo);
  assert.equal([entries.length, tests.map(({ name }) => name)], [1, ['one', 'two']]);
});

test('what was answered on the remote branch is not asked again for the local one', () => {
  const repo = gatedRepo();
  repo.land({ 'src/tax.ts': 'rounded' });
  assertPassed(repo.gates('approve', '--branch', 'origin/work', '--yes'));
  assert.equal(repo.json('approve', '--list').waiting, []);
  assertUndecided(repo.gates('approve', '--yes'), 'pull --ff-only origin work');
  repo.git('switch', 'main');
  paste(repo, assertUndecided(repo.gates('approve', '--branch', 'work', '--yes')), /git fetch .*/);
  assert.is(repo.git('rev-parse', 'work'), repo.origin.git('rev-parse', 'work'));
});

test.run();
