import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { isRecordPath } from '../../src/config/paths.ts';
import { formatRecord, seal } from '../../src/records/envelope.ts';
import { parseApprovalRecord, recordPath } from '../../src/records/record.ts';

const SEEDED = { seed: 11, numRuns: 200 };

function approvalOf(entries, title = 'Widen the board') {
  const body = { how: 'yes', decision: 'APPROVED', plan: { title }, entries, forbidden: [] };
  return seal(body, title, 'Test Author <author@example.test>', new Date('2026-12-25T10:00:00Z'));
}

const approval = approvalOf([{ path: 'src/board.ts', kind: 'modify' }]);
const read = (text, id = approval.id) => parseApprovalRecord(recordPath(id), Buffer.from(text));

test('a version 1 record keeps its id', () => {
  assert.is(approval.id, '2026-12-25-widen-the-board-cdb893');
});

test('any list and title survive being written and read', () => {
  const text = fc.string({ unit: 'binary' });
  const entries = fc.array(fc.record({ path: text, kind: fc.constantFrom('add', 'any'), reason: text }));
  fc.assert(
    fc.property(entries, text, (list, title) => {
      const record = approvalOf(list, title);
      assert.ok(isRecordPath(recordPath(record.id)) && record.id.length <= 60, record.id);
      assert.is(JSON.stringify(read(formatRecord(record), record.id).record.entries), JSON.stringify(list));
    }),
    SEEDED,
  );
});

test('a formatter, CRLF or a BOM leaves a record valid', () => {
  const reordered = Object.fromEntries(Object.entries(approval).reverse());
  assert.equal(read(`\ufeff${JSON.stringify(reordered, null, '\t').replaceAll('\n', '\r\n')}`).record, {
    ...approval,
    kind: 'changes',
  });
});

test('each stored form is read as its kind', () => {
  const file = { title: 'a', file: 'plans/a.md' };
  const forms = {
    plan: { plan: { ...file, sha256: '0' } },
    'partial-plan': { plan: file },
    changes: {},
    rejection: { decision: 'REJECTED', replaces: approval.id },
    decline: { decision: 'REJECTED' },
  };
  for (const [kind, fields] of Object.entries(forms)) {
    const body = { how: 'yes', decision: 'APPROVED', plan: { title: 'a' }, entries: [], forbidden: [], ...fields };
    const stored = seal(body, 'a', 'me');
    const { record } = read(formatRecord(stored), stored.id);
    assert.equal([record.kind, JSON.parse(formatRecord(record))], [kind, stored]);
  }
});

test('what is no record says why', () => {
  const edited = (fields) => JSON.stringify({ ...approval, ...fields });
  const renamed = approval.id.replace('12-25', '12-26');
  assert.match(read(edited({ entries: [{ path: '**', kind: 'any' }] })).problem, 'edited');
  assert.match(read(edited({ id: renamed }), renamed).problem, 'edited');
  assert.match(read(edited({}), renamed).problem, 'a copy');
  assert.match(read(edited({ version: 2 })).problem, 'newer install-gates');
  assert.match(read(edited({ payload: 'x' })).problem, '"payload"');
  assert.match(read('{').problem, 'not valid JSON');
  assert.match(read(Buffer.from([0xff, 0xfe])).problem, 'UTF-8');
  assert.match(read(' '.repeat(2 ** 20 + 1)).problem, 'limit of 1 MB');
  assert.match(read('['.repeat(200_000) + ']'.repeat(200_000)).problem, 'not a record');
});

test('no bytes and no JSON crash the reader or pass for a record', () => {
  const swapped = fc.tuple(fc.constantFrom(...Object.keys(approval)), fc.jsonValue());
  const inputs = fc.oneof(
    fc.uint8Array(),
    fc.json(),
    swapped.map(([key, value]) => JSON.stringify({ ...approval, [key]: [value] })),
  );
  fc.assert(
    fc.property(inputs, (input) => typeof read(input).problem === 'string'),
    SEEDED,
  );
});

test('20,000 entries fit in a record, and one over the limit is refused', () => {
  const list = (reason) =>
    Array.from({ length: 20_000 }, (_, n) => ({ path: `src/file${n}.ts`, kind: 'modify', reason }));
  const large = approvalOf(list());
  assert.is(read(formatRecord(large), large.id).record.entries.length, 20_000);
  assert.throws(() => formatRecord(approvalOf(list('a reason of some length'))), /limit of 1 MB/);
});

test.run();
