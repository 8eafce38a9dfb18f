import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { formatNote, parseNote } from '../../src/records/note.ts';
import { applyReviews } from '../../src/records/reviews.ts';

const [A, B] = ['a'.repeat(40), 'b'.repeat(40)];
const review = (covers, accepts = []) => ({ by: 'lead', commit: B, at: '2026-05-04T10:00:00Z', covers, accepts });

test('a note reads back as it was written, whatever its paths hold', () => {
  const paths = ['a b.ts', `x\nGate-Review: eve commit=${A} at=now covers=all`, '税.ts', '\u2028"'];
  const note = {
    before: A,
    pullRequest: { number: 7, head: B },
    evidence: ['test exit=0 tree=3f2a9c1d5e7b8a60 cmd="npm test"'],
    reviews: [review(paths, [paths[1]]), { ...review('all'), by: 'lead2' }],
  };
  assert.equal(parseNote(formatNote(note)), note);
  assert.equal(parseNote(formatNote(note).replaceAll('\n', '\r\n')), note);
});

test('other text, and two notes run together, are no note', () => {
  assert.is(parseNote('Looks fine\n'), undefined);
  assert.is(parseNote(`Gate-Before: ${A}\n\nGate-Before: ${B}\n`), undefined);
  assert.equal(parseNote(`Gate-Before: ${A}\nGate-Review: lead covers=all\n`).reviews, []);
});

const CASES = [
  ['an unplanned file', { code: 'scope/unplanned' }, review(['a']), true],
  ['a changed test', { code: 'tests/changed' }, review('all'), true],
  ['a file edited since', { code: 'scope/unplanned' }, review(['b']), false],
  ['a skipped test', { code: 'tests/disabled' }, review('all'), false],
  ['a skipped test that is named', { code: 'tests/disabled' }, review('all', ['a']), true],
  ['a named file edited since', { code: 'tests/disabled' }, review([], ['a']), false],
  ['a protected file', { code: 'scope/protected' }, review('all', ['b']), false],
  ['a forbidden file', { code: 'scope/forbidden' }, review('all'), false],
  ['a declined file', { code: 'scope/no-plan', declined: { by: 'x', reason: 'no' } }, review('all'), false],
  ['a failing check', { code: 'evidence/failed' }, review('all', ['a', 'evidence/failed']), false],
];

for (const [name, finding, given, isAccepted] of CASES) {
  test(`a review ${isAccepted ? 'accepts' : 'does not accept'} ${name}`, () => {
    const [after] = applyReviews([{ severity: 'block', path: 'a', message: 'm', ...finding }], [given]);
    assert.equal([after.severity, after.reviewer], isAccepted ? ['note', 'lead'] : ['block', undefined]);
  });
}

test.run();
