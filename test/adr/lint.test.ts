import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { lintAll, lintChange } from '../../src/adr/lint.ts';
import { DIR, type Folder, STYLES, snapshot, statuses, strict, strictFolder, written } from './support.ts';

const lint = (before: Folder, edits: Folder) =>
  lintChange(snapshot(before), snapshot({ ...before, ...edits }), [DIR]).findings;
const verdict = (before: Folder, edits: Folder) =>
  lint(before, edits).map(({ severity, code }) => `${severity} ${code}`);
const first = strictFolder({});
const folderOf = (write: (number: number) => string) =>
  Object.fromEntries([1, 2, 3].map((number) => [`000${number}-x.md`, write(number)]));

test('a rejected record is no successor', () => {
  const retired = { '0001-x.md': strict(1, { status: 'Superseded', by: 'ADR-0002' }) };
  const withSecond = (status: string) => ({ ...retired, '0002-x.md': strict(2, { status, supersedes: 'ADR-0001' }) });
  assert.equal(verdict(first, withSecond('Accepted')), []);
  assert.equal(verdict(first, withSecond('Rejected')), ['block adr/relation']);
});

test('a sound new record passes in every house style', () => {
  for (const [style, write] of Object.entries(STYLES)) {
    assert.equal(verdict({}, { '0001-x.md': write(1, 'Proposed') }), [], style);
    assert.equal(
      verdict(
        folderOf((number) => write(number, 'Accepted')),
        { '0004-x.md': write(4, 'Accepted') },
      ),
      [],
      style,
    );
  }
});

for (const [fault, code, text] of [
  ['an unknown status', 'adr/status', strict(2, { status: 'Done' })],
  ['no status', 'adr/status', strict(2).replace(/- Status.*\n/, '')],
  ['two statuses', 'adr/status', strict(2, { status: 'Accepted\n- Status: Rejected' })],
  ['bytes that are not UTF-8', 'adr/status', Buffer.from(`${strict(2)}é`, 'latin1')],
  ['no date', 'adr/date', strict(2).replace(/- Date.*\n/, '')],
  ['an impossible date', 'adr/date', strict(2, { date: '2026-02-30' })],
  ['an impossible second date', 'adr/date', strict(2, { date: '2026-02-03\n- Date: 2026-13-45' })],
  ['an ambiguous date', 'adr/date', strict(2, { date: '01/02/2026' })],
  ['a relation with no record in it', 'adr/relation', strict(2, { supersedes: 'the old one' })],
  ['no successor for a superseded record', 'adr/relation', strict(2, { status: 'Superseded' })],
  ['an unknown id', 'adr/unknown-target', strict(2, { supersedes: 'ADR-0099' })],
  ['a dead link', 'adr/unknown-target', strict(2, { status: 'Proposed', supersedes: '[ADR-0001](0001-gone.md)' })],
  ['a supersession that the old record lacks', 'adr/one-sided', strict(2, { supersedes: 'ADR-0001' })],
  ['a supersession that the successor lacks', 'adr/one-sided', strict(2, { status: 'Superseded', by: 'ADR-0001' })],
  ['itself as its successor', 'adr/cycle', strict(2, { supersedes: 'ADR-0002' })],
] as const)
  test(`a new record with ${fault} is ${code}, and an old one never blocks`, () => {
    assert.equal(verdict(first, { '0002-x.md': text }), [`block ${code}`]);
    if (typeof text === 'string') assert.match(lint(first, { '0002-x.md': text })[0].detail, 'valid:');
    const edited = Buffer.concat([Buffer.from(text), Buffer.from('\nMore.\n')]);
    assert.not.match(verdict({ ...first, '0002-x.md': text }, { '0002-x.md': edited }).join(), 'block');
    assert.ok(lintAll(snapshot({ ...first, '0002-x.md': text }), [DIR]).some((finding) => finding.code === code));
  });

test('only the field that changed is judged', () => {
  const legacy = strictFolder({ status: 'on hold', date: 'spring' });
  assert.equal(verdict(legacy, strictFolder({ date: 'spring' })), []);
  assert.equal(verdict(legacy, strictFolder({ status: 'parked', date: 'spring' })), ['block adr/status']);
});

test('a finding shows the line, a valid one and the fix', () => {
  const [status] = lint(first, { '0002-x.md': STYLES.bold(2, 'Done') });
  assert.equal([status.line, status.detail], [5, 'found:  **Status:** Done\nvalid:  **Status:** Accepted']);
  const [oneSided] = lint(first, { '0002-x.md': strict(2, { supersedes: '1' }) });
  assert.match(oneSided.fix, /git gates adr supersede ADR-0001 --by ADR-0002 --write && git add docs\/adr$/);
});

test('a supersession passes when both sides say it, when it is pending and when it is external', () => {
  assert.equal(verdict(first, strictFolder({ status: 'Superseded', by: 'ADR-0002' }, { supersedes: 'ADR-0001' })), []);
  assert.equal(verdict(first, strictFolder({}, { status: 'Proposed', supersedes: 'ADR-0001' })), []);
  assert.equal(verdict(first, strictFolder({}, { supersedes: 'billing ADR-0009' })), []);
  for (const supersedes of ['RFC-0009', 'DESIGN.md', '[the plan](../plan.md)', '[draft](../rfcs/0002-x.md)'])
    assert.equal(verdict(first, strictFolder({}, { supersedes })), [], supersedes);
});

test('accepting a successor by hand, or taking back one side, is one-sided', () => {
  assert.equal(
    verdict(strictFolder({}, { status: 'Proposed', supersedes: '1' }), strictFolder({}, { supersedes: '1' })),
    ['block adr/one-sided'],
  );
  const old = { status: 'Superseded', by: '2' };
  assert.equal(verdict(strictFolder(old, { supersedes: '1' }), strictFolder(old, {})), ['block adr/one-sided']);
});

test('a superseded record that still says Accepted gets a warning', () => {
  assert.equal(verdict(first, strictFolder({ by: '2' }, { supersedes: '1' })), ['warn adr/status']);
});

test('a cycle is found at any length', () => {
  const link = (supersedes: string, by: string) => ({ status: 'Superseded', supersedes, by });
  assert.equal(
    verdict({}, strictFolder(link('3', '2'), link('1', '3'), link('2', '1'))),
    Array(3).fill('block adr/cycle'),
  );
});

test('the newcomer to an id is at fault, and a translation is no newcomer', () => {
  const [finding, ...others] = lint(first, { '001-y.md': strict(1) });
  assert.equal([finding.code, finding.path, others], ['adr/duplicate-id', 'docs/adr/001-y.md', []]);
  assert.match(finding.fix, 'git mv docs/adr/001-y.md docs/adr/002-y.md');
  assert.equal(verdict(first, { '0001-x.ja.md': '# 訳\n', '0001a-y.md': strict(1) }), []);
});

test('each duplicate is offered a number of its own, and a folder moves whole', () => {
  const fixes = lint(first, { '0001-y.md': strict(1), '0001-z/README.md': strict(1) }).map(({ fix }) => fix);
  assert.match(fixes[0], 'git mv docs/adr/0001-y.md docs/adr/0002-y.md');
  assert.match(fixes[1], 'git mv docs/adr/0001-z docs/adr/0003-z');
});

test('a header line with an unknown label warns if it names another record', () => {
  const withLine = (line: string) => verdict(first, { '0002-x.md': strict(2).replace('- Date', `${line}\n- Date`) });
  for (const line of ['- Obsoletes: ADR-0001', '- **廃止対象**：[旧案](0001-x.md)'])
    assert.equal(withLine(line), ['warn adr/relation']);
  for (const line of ['- Related: ADR-0001', '- Version: 1', '- Id: ADR-0002']) assert.equal(withLine(line), []);
});

test('a title is no header line', () => {
  assert.equal(verdict(first, { '0002-x.md': strict(2, { title: 'Revisit ADR-0001' }) }), []);
});

test('Japanese relation labels and statuses are read', () => {
  const record = (lines: string) => `# 選択\n\n${lines}\n`;
  const folder = {
    '0001-x.md': record('- 状態: 有効\n- 置き換えた先: ADR-0003'),
    '0002-x.md': record('- 状態: 有効'),
    '0003-x.md': record('- 状態: 有効\n- 置き換えた記録: ADR-0002'),
    '0004-x.md': record('- 状態: 一部が置き換え済み'),
  };
  assert.equal(statuses(folder), ['superseded', 'superseded', 'current', 'partial']);
});

test("the folder's habits are accepted", () => {
  const madr = folderOf((number) => STYLES['front matter'](number, 'Accepted'));
  assert.equal(verdict(madr, { '0001-x.md': STYLES['front matter'](1, 'superseded by ADR-0002') }), [
    'note adr/one-sided',
  ]);
  assert.equal(
    verdict(
      folderOf((number) => strict(number, { date: '3 May 2024' })),
      { '0004-x.md': strict(4, { date: '14 October 2026' }) },
    ),
    [],
  );
  assert.equal(
    verdict(
      folderOf(() => '# T\n'),
      { '0004-x.md': '# T\n' },
    ),
    ['warn adr/status'],
  );
  assert.equal(
    verdict(
      folderOf((number) => strict(number, { status: 'Humming' })),
      { '0004-x.md': strict(4, { status: 'Humming' }) },
    ),
    ['warn adr/status'],
  );
});

test('one or two records make no habit, and neither does a placeholder', () => {
  assert.equal(verdict({ '0001-x.md': '# T\n', '0002-x.md': '# T\n' }, { '0003-x.md': '# T\n' }), ['block adr/status']);
  const unknown = { status: 'Humming' };
  assert.equal(verdict(strictFolder(unknown, unknown), { '0003-x.md': strict(3, unknown) }), ['block adr/status']);
  const unfilled = (number: number) => strict(number, { status: '{status}' });
  assert.equal(verdict(folderOf(unfilled), { '0004-x.md': unfilled(4) }), ['block adr/status']);
});

test('a record named by its date needs no date field', () => {
  assert.equal(verdict({}, { '20261014-x.md': strict(1).replace(/- Date.*\n/, '') }), []);
});

test('a relation section may explain the record that it names, but must name one', () => {
  const explained = (ids: string) => ({
    '0002-x.md': `${strict(2, { status: 'Proposed' })}\n## Amends\n\n${ids}\n\nIt rounded the wrong way.\n`,
  });
  assert.equal(verdict(first, explained('ADR-0001')), []);
  assert.equal(verdict(first, explained('')), ['block adr/relation']);
});

test('a relation to an id that two records share must be a link', () => {
  const twins = { '0001-a.md': strict(1), '0001-b.md': strict(1) };
  const naming = (supersedes: string) => ({ '0002-x.md': strict(2, { status: 'Proposed', supersedes }) });
  assert.equal(verdict(twins, naming('ADR-0001')), ['block adr/duplicate-id']);
  assert.equal(verdict(twins, naming('[ADR-0001](0001-b.md)')), []);
});

test('a successor must say it back where the folder does so', () => {
  const record = STYLES['adr-tools'];
  const folder = {
    '0001-x.md': record(1, 'Superseded by ADR-0002'),
    '0002-x.md': record(2, 'Accepted\n\nSupersedes ADR-0001'),
    '0003-x.md': record(3, 'Accepted'),
    '0004-x.md': record(4, 'Accepted'),
  };
  assert.equal(verdict(folder, { '0003-x.md': record(3, 'Superseded by ADR-0004') }), ['block adr/one-sided']);
});

test('an old record that is marked as retired need not name its successor', () => {
  for (const status of ['Superseded', 'Deprecated'])
    assert.equal(verdict({ '0001-x.md': STYLES.bold(1, status) }, { '0002-x.md': strict(2, { supersedes: '1' }) }), [
      'note adr/one-sided',
    ]);
});

test('the successor may be in another repository', () => {
  assert.equal(verdict(first, strictFolder({ status: 'Superseded', by: 'billing ADR-0009' })), []);
});

test("converting or moving an old record does not make its faults the author's", () => {
  const legacy = strict(1, { status: 'on hold', title: 'Café' });
  assert.equal(verdict({ '0001-x.md': Buffer.from(legacy, 'latin1') }, { '0001-x.md': legacy }), ['warn adr/status']);
  const { findings, removed } = lintChange(snapshot({ '0001-x.md': legacy }), snapshot({ 'tax/0001-x.md': legacy }), [
    DIR,
  ]);
  assert.equal([findings, removed.length], [[], 1]);
});

test('a generated table must follow the records; a hand-kept one is left alone', () => {
  const tabled = written(first, [], 'everywhere');
  const table = String(tabled['README.md']);
  assert.equal(verdict(tabled, { '0002-x.md': strict(2) }), ['block adr/index']);
  assert.equal(verdict(tabled, { 'README.md': table.replace('current', 'rejected') }), ['block adr/index']);
  assert.equal(verdict(tabled, { 'README.md': table.replace(/<!-- gates:adr-index:end -->/, '') }), [
    'block adr/index',
  ]);
  assert.equal(
    verdict(tabled, { 'README.md': `Hello\n${table.replaceAll(' |', '   |').replaceAll('---', '------')}` }),
    [],
  );
  assert.equal(
    verdict({ ...first, 'README.md': '| ADR | Status |\n|-|-|\n| 1 | Rejected |\n' }, { '0002-x.md': strict(2) }),
    [],
  );
});

test('the health report renumbers all records of an id but one', () => {
  const files = { '0001-x.md': strict(1), '0001-y.md': strict(1), '0001-z.md': strict(1) };
  const moves = lintAll(snapshot(files), [DIR]).map(({ fix }) => /git mv \S+ (\S+)/.exec(fix)?.[1]);
  assert.equal(moves, [undefined, 'docs/adr/0002-y.md', 'docs/adr/0003-z.md']);
});

test.run();
