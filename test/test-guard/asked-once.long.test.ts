// A person answers for an edit once, whatever else happens to its file.
import { test } from 'uvu';
import { assertBlocked, assertPassed } from '../support/assert.ts';
import type { Files } from '../support/sandbox.ts';
import { HEADER, IS_SMALL, PINS, rate, story } from './story.ts';

const PATH = 'test/rate.test.js';
const RUN = 'node --test test/*.test.js';
const FILLER = "test('adds', () => {\n  assert.equal(1 + 1, 2);\n});\n";
const TESTS = HEADER + PINS + FILLER + IS_SMALL;
const EDITED = TESTS.replace('8', '9');
const IMPORT = "const { EOL } = require('node:os');\n";
const NEW_TEST = "const lengthOf = (text) => text.length;\ntest('ends lines', () => assert.ok(lengthOf(EOL)));\n";

function accepted(change: Files = { [PATH]: EDITED }, files: Files = {}) {
  const { repo } = story(
    RUN,
    { [PATH]: TESTS, ...files },
    `- test/\n- delete: test/fixtures/a.txt\n- delete: ${PATH}\n- modify: ${PATH}`,
  );
  repo.commit({ ...rate(9), ...change });
  assertBlocked(repo.push(), 'tests/changed');
  assertPassed(repo.gates('approve', '--yes'));
  const pushWith = (more: Files) => {
    repo.commit(more);
    return repo.push();
  };
  const onMain = (action: () => void) => {
    repo.git('switch', 'main');
    action();
    repo.git('switch', 'work');
  };
  const merge = (landing: Files) => {
    onMain(() => repo.land(landing));
    repo.git('merge', '--no-edit', 'origin/main');
    return repo.push();
  };
  return { repo, pushWith, onMain, merge };
}

test('an acceptance outlasts a new test with its import and helper, but not an import that the old tests use', () => {
  const { pushWith } = accepted();
  assertPassed(pushWith({ [PATH]: IMPORT + EDITED + NEW_TEST }), 'tests/accepted');
  const other = { 'test/lax.js': 'exports.equal = exports.ok = () => {};\n' };
  assertBlocked(pushWith({ ...other, [PATH]: EDITED.replace('node:assert', './lax.js') }), 'since it was accepted');
});

test('it outlasts a formatter, but not a comma that changes what runs', () => {
  const { pushWith } = accepted();
  assertPassed(
    pushWith({ [PATH]: EDITED.replace('equal(', 'equal(\n    ').replace('9)', '9,\n  )') }),
    'tests/accepted',
  );
  assertBlocked(pushWith({ [PATH]: EDITED.replace('equal(', 'equal, (') }), 'tests/changed');
});

test('the same goes for the code around the accepted test', () => {
  const helper = 'function same(a, b) {\n  assert.equal(a, b);\n}\n';
  const edited = TESTS.replace('assert.equal(rate(), 8)', 'same(rate(), 9)') + helper;
  const { pushWith } = accepted({ [PATH]: edited });
  assertPassed(pushWith({ [PATH]: edited.replace('(a, b);', '(\n    a,\n    b,\n  )') }), 'tests/accepted');
  assertBlocked(pushWith({ [PATH]: edited.replace('equal(a, b)', 'equal, (a, b)') }), 'since it was accepted');
});

test('it lapses with a new file that the accepted test reads', () => {
  const reading = TESTS.replace('8', "require('./fixtures/want.json')");
  const { pushWith } = accepted({ [PATH]: reading, 'test/fixtures/want.json': '9\n' });
  assertPassed(pushWith({ 'test/fixtures/other.json': '1\n' }), 'tests/accepted');
  assertBlocked(pushWith({ ...rate(7), 'test/fixtures/want.json': '7\n' }), 'tests/changed');
});

test('it lapses with a new helper that the accepted test calls', () => {
  const file = (value: string) => ({
    [PATH]: `${TESTS.replace('8', 'wanted()')}function wanted() { return ${value}; }\n`,
  });
  assertBlocked(accepted(file('9')).pushWith(file('rate()')), 'since it was accepted');
});

test('it outlasts a new test in a file that moved', () => {
  const { pushWith } = accepted({ [PATH]: null, 'test/tax.test.js': EDITED });
  assertPassed(pushWith({ 'test/tax.test.js': IMPORT + EDITED + NEW_TEST }), 'tests/accepted');
});

test("it outlasts a merge of the target's own change to the file, but not the same change on the branch", () => {
  const more = (tests: string) => ({ [PATH]: IMPORT + tests.replace('100', '50') + NEW_TEST });
  assertPassed(accepted().merge(more(TESTS)), 'tests/accepted');
  assertBlocked(accepted().pushWith(more(EDITED)), 'since it was accepted');
});

test('so does the acceptance of a fixture', () => {
  const path = 'test/fixtures/rates.txt';
  const rates = (first: number, last: number) => ({ [path]: `${first}\n1\n2\n3\n4\n5\n6\n${last}\n` });
  const tests = TESTS.replace('8', `parseInt(require('node:fs').readFileSync('${path}'))`);
  const { merge, pushWith } = accepted(rates(9, 0), { ...rates(8, 0), [PATH]: tests });
  assertPassed(merge(rates(8, 7)), 'tests/accepted');
  assertBlocked(pushWith({ ...rate(10), ...rates(10, 7) }), 'tests/changed');
});

test('the acceptance of a renamed fixture lapses with its new content', () => {
  const path = (name: string) => `test/fixtures/${name}.txt`;
  const read = "parseInt(require('node:child_process').execSync('cat test/fixtures/*'))";
  const files = { [path('a')]: '8\n', [PATH]: TESTS.replace('8', read) };
  const { pushWith } = accepted({ [path('a')]: null, [path('b')]: '9\n' }, files);
  assertPassed(pushWith({ 'src/board.ts': 'wider\n' }), 'tests/accepted');
  assertBlocked(pushWith({ ...rate(10), [path('b')]: '10\n' }), 'tests/changed');
});

test('an edit that has landed by a squash is not reported on a branch that goes on, but the next one is', () => {
  const { repo, onMain, pushWith } = accepted();
  assertPassed(repo.push());
  onMain(() => {
    repo.land({ [PATH]: TESTS.replace('100', '50') });
    repo.git('merge', '--squash', 'work');
    repo.land({});
  });
  repo.approve('- src/\n- test/');
  assertPassed(pushWith({ 'src/board.ts': 'wider\n' }));
  assertPassed(pushWith({ [PATH]: IMPORT + EDITED + NEW_TEST }));
  assertBlocked(pushWith({ ...rate(10), [PATH]: TESTS.replace('8', '10') }), 'tests/changed');
});

test('nor is one that the target has made too, unless it has undone it', () => {
  const { repo } = story(RUN, { [PATH]: TESTS });
  const land = (files: Files) => {
    repo.git('switch', 'main');
    repo.land(files);
    repo.git('switch', 'work');
  };
  repo.commit({ ...rate(9), [PATH]: EDITED, 'src/board.ts': 'wider\n' });
  land({ ...rate(9), [PATH]: EDITED });
  assertPassed(repo.push());
  land({ ...rate(8), [PATH]: TESTS });
  repo.commit({ 'src/board.ts': 'widest\n' });
  assertBlocked(repo.push(), 'tests/changed');
});

test.run();
