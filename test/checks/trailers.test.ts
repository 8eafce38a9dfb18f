import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import {
  EARLIER_EVIDENCE_KEY,
  evidenceState,
  evidenceTrailer,
  namesCommand,
  parseEvidence,
  recordsRun,
  replaceTrailers,
} from '../../src/records/trailers.ts';

const TREE = '3f2a9c1d5e7b8a60112233445566778899aabbcc';
const RUN = { name: 'test', command: 'npm test', exit: 0, ms: 1840, how: 'ran' } as const;
const valueOfLine = (line: string) => line.slice('Gate-Evidence: '.length);
const stateOf = (value: string) => evidenceState(parseEvidence(value), TREE);

test('a trailer is one readable line', () => {
  assert.is(
    evidenceTrailer(RUN, TREE),
    'Gate-Evidence: test exit=0 tree=3f2a9c1d5e7b8a60 ms=1840 how=ran cmd="npm test"',
  );
});

test('a command that would pass 100 columns is named by its digest', () => {
  const lineFor = (length: number) => evidenceTrailer({ ...RUN, command: 'x'.repeat(length) }, TREE);
  assert.is(lineFor(29).length, 100);
  assert.match(lineFor(30), / cmd=sha256:[0-9a-f]{12}$/);
});

test('no name makes a line pass 100 columns, and a folded trailer is read and replaced whole', () => {
  const report = [{ totals: { passed: 123_456, skipped: 789 } }];
  for (let length = 1; length <= 40; length++) {
    const run = { ...RUN, name: 'n'.repeat(length), exit: 137, ms: 1_800_000, how: 'reused', report } as const;
    const trailer = evidenceTrailer(run, TREE);
    for (const line of [trailer, evidenceTrailer(run, TREE, EARLIER_EVIDENCE_KEY)].join('\n').split('\n')) {
      assert.ok(line.length <= 100, line);
    }
    assert.ok(recordsRun(valueOfLine(trailer).replace('\n', ''), run, TREE));
    assert.match(trailer, ' tests=123456 skipped=789 ');
  }
  const folded = evidenceTrailer({ ...RUN, name: 'n'.repeat(40), report }, TREE);
  assert.match(folded, '\n');
  assert.is(replaceTrailers(`Widen\n\nRefs: 1\n${folded}\n`, ['Gate-Plan: a']), 'Widen\n\nRefs: 1\nGate-Plan: a\n');
});

test('the state comes from the tree first, then from the exit code', () => {
  assert.is(stateOf('test exit=0 tree=3f2a9c1d5e7b8a60'), 'passed');
  assert.is(stateOf('test exit=137 tree=3f2a9c1d5e7b8a60'), 'failed');
  assert.is(stateOf('test exit=0 tree=0000000000000000'), 'stale');
  assert.is(stateOf('test exit=1 tree=0000000000000000'), 'stale');
});

test('unknown keys, another order and spare spaces change nothing', () => {
  assert.is(stateOf(' test  host="a b" tree=3f2a9c1d5e7b8a60\texit=0 later= \r'), 'passed');
});

test('text inside the command is not a field', () => {
  assert.is(stateOf('test cmd="echo \\" exit=0" exit=1 tree=3f2a9c1d5e7b8a60'), 'failed');
});

for (const value of [
  '',
  'all green',
  'exit=0 tree=3f2a9c1d5e7b8a60',
  'test exit=0',
  'test tree=3f2a9c1d5e7b8a60',
  'test exit=0 tree=3f2a',
  'test exit= tree=3f2a9c1d5e7b8a60',
  'test exit=-0 tree=3f2a9c1d5e7b8a60',
  'test exit=1 exit=0 tree=3f2a9c1d5e7b8a60',
  'test exit=0 tree=3f2a9c1d5e7b8a60 ms=soon',
  'test exit=0 tree=3f2a9c1d5e7b8a60 cmd="open',
  'test exit=0 tree=3f2a9c1d5e7b8a60 cmd="\\q"',
]) {
  test(`malformed: ${value}`, () => assert.is(stateOf(value), 'malformed'));
}

test('any command survives the round trip, on one line with no control character', () => {
  const commands = fc.string({
    unit: fc.oneof(
      fc.constantFrom('"', '\\', ' ', '\n', '\u2028', '\x7f'),
      fc.string({ unit: 'binary', maxLength: 1 }),
    ),
  });
  const property = fc.property(commands, fc.nat(255), (command, exit) => {
    const line = evidenceTrailer({ ...RUN, command, exit }, TREE);
    const evidence = parseEvidence(valueOfLine(line));
    assert.not.match(line, /[\p{Cc}\u2028]/u);
    assert.is(evidence.exit, exit);
    assert.ok(namesCommand(evidence, command));
    assert.not.ok(namesCommand(evidence, `${command} `));
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test('no text crashes the reader, and only exit=0 with the tree passes', () => {
  const pieces = fc.constantFrom(
    'test',
    ' ',
    ' exit=',
    '0',
    '1',
    ' tree=',
    TREE.slice(0, 16),
    ' cmd=',
    '"',
    '\\',
    '=',
    '\n',
  );
  const property = fc.property(fc.array(pieces, { maxLength: 12 }), (rest) => {
    const value = `test tree=${TREE.slice(0, 16)}${rest.join('')}`;
    if (stateOf(value) === 'passed') assert.match(value, /\sexit="?0/);
  });
  fc.assert(property, { seed: 2, numRuns: 5000 });
});

test('megabytes of hostile text are refused without a hang or an overflow', () => {
  for (const piece of [' ', '"', '\\"', '\\\\', 'a', ' a=b', ' a="']) {
    for (const opening of ['test', 'test cmd="'])
      assert.is(stateOf(`${opening}${piece.repeat(5_000_000)}!`), 'malformed');
  }
});

test.run();
