import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { parseAdr } from '../../src/adr/record.ts';
import { indexed, STYLES, strict } from './support.ts';

const read = (text: string | Buffer) => parseAdr('docs/adr/0001-x.md', text);
const statusOf = (text: string) => read(text).ownStatus;
const LONG_BODY = '## Context\n\nWhy.\n\n## Options\n\nSome.\n\n## Decision\n\nThis.\n\n'.repeat(40);

test('the strict form of a relation reads as it does with a full stop', () => {
  const referencesIn = (value) => read(`# X\n\n- Status: Accepted\n- Supersedes: ${value}\n`).relations[0].references;
  for (const value of ['none', 'ADR-7', 'ADR-0007', 'ADR-20200926']) {
    assert.equal(referencesIn(value), referencesIn(`${value}.`));
  }
});

test('comments in the front matter are not taken for headings', () => {
  const comments = '# Who decided\ndeciders: a\n# Who was asked\nconsulted: b\n# Who was told\ninformed: c\n';
  const { ownStatus, title } = read(`---\n${comments}status: superseded\ntags: d\n---\n# Use a queue\n\n${LONG_BODY}`);
  assert.equal([ownStatus, title], ['superseded', 'Use a queue']);
});

test('every house style gives the status, however the file was saved', () => {
  const savings = [
    (text) => text,
    (text) => `\ufeff${text}`,
    (text) => text.replaceAll('\n', '\r\n'),
    (text) => text.replaceAll('\n', '\r'),
    (text) => text.replaceAll('\n', '  \n'),
    (text) => text.normalize('NFD'),
  ];
  for (const [style, write] of Object.entries(STYLES))
    for (const save of savings) {
      assert.is(statusOf(save(write(1, 'Accepted'))), 'current', `${style} ${save}`);
      assert.is(statusOf(save(write(1, 'Rejected'))), 'rejected', `${style} ${save}`);
    }
});

for (const [place, text] of Object.entries({
  'bold with no colon': '# T\n\n**Status** Accepted\n',
  'bold with a dash': '# T\n\n- **Status** — Accepted\n',
  'all in bold': '# T\n\n**Status: Accepted**\n',
  'a bold value': '# T\n\n* STATUS: **Accepted**\n',
  italics: '# T\n\n_Status:_ Accepted\n',
  'a quotation': '# T\n\n> **Date:** 2026-01-01\n> **Status:** Accepted\n',
  'a bold line above the value': '# T\n\n**Status**\n\nAccepted\n',
  'a label above the value': '# T\n\nStatus:\nAccepted\n',
  'above the title': 'Status: Accepted\n\n# T\n',
  'under a subtitle': '# ADR-1\n\n## Use a queue\n\n- Status: Accepted\n\n## Context\n',
  'a metadata section': '# T\n\n## Context\n\nWhy.\n\n## Metadata\n\n- Status: Accepted\n',
  'a section far down': `# T\n\n${LONG_BODY}## Status\n\nAccepted\n\n${LONG_BODY}`,
  'an underlined section far down': `# T\n\n${LONG_BODY}Status\n------\n\nAccepted\n\n${LONG_BODY}`,
  'a numbered heading with an emoji': '# T\n\n### 2. 📌 Status\n\n✅ Accepted\n',
  'a Japanese section far down': `# T\n\n${LONG_BODY}## ステータス (Status)\n\n承認済み（2026-10-14）\n`,
  'a section that opens with code':
    '# T\n\n## Context\n\n## Options\n\n## Status\n\n```sh\n# a comment\n```\n\nAccepted\n',
  'a labelled line in the section': '# T\n\n## Status\n\n- Date: 2026-01-01\n- Status: Accepted\n',
  'a ticked box': '# T\n\n## Status\n\n- [ ] Proposed\n- [x] Accepted\n- [ ] Rejected\n',
  'a dated history': '# T\n\n## Status\n\n- 2026-01-01 Proposed\n- 2026-02-01 Accepted\n',
  'a history table': '# T\n\n| Date | Status |\n|---|---|\n| 2026-01-01 | Proposed |\n| 2026-02-01 | Accepted |\n',
  'the head of a table': '# T\n\n| **Status** | Accepted |\n|---|---|\n| Owner | till |\n',
  'front matter that is otherwise broken': '---\ntitle: a: b: [\nStatus: Accepted # for now\n---\n',
  'front matter and a line': '---\nstatus: accepted\n---\n# T\n\n- Status: Approved\n',
  "the record's own section, not an option's": '# T\n\n## Options\n\n### Status\n\nRejected\n\n## Status\n\nAccepted\n',
  'a line above a section about progress': '# T\n\n- Status: Accepted\n\n## Status\n\nPending work: the migration.\n',
  'Status, not Current status': '# T\n\n## Current status\n\nPending orders pile up.\n\n## Status\n\nAccepted\n',
}))
  test(`the status is found in ${place}`, () => assert.is(statusOf(text), 'current'));

test('the leading word decides', () => {
  for (const [status, values] of Object.entries({
    current: [
      'Amended',
      'active',
      'approved on 2026-01-01',
      'Implemented.',
      'Adopted (v2)',
      '採択',
      '承認',
      '改訂',
      'Ａｃｃｅｐｔｅｄ',
      'Accepted. Supersedes ADR-0007',
      'Accepted<!-- |Rejected|Superceded -->',
      'Proposed → Accepted',
      '~~Proposed~~ Accepted',
      'Accepted, not partially superseded',
    ],
    proposed: ['Draft', 'Pending', 'In review', 'Review', '提案', '提案中', '承認待ち'],
    superseded: [
      'Replaced',
      'Superseded (kept for history only)',
      'Superseded by ADR-0002 (was partly superseded before)',
      'Superseded by [Ship in part](0002-x.md)',
      'Superceded by [x](0002-x.md)',
      'SUPERSEDED',
      '置き換え済み',
      'ADR-0002 により置き換え済み',
    ],
    partial: [
      'Partly superseded',
      'Partially superseded by ADR-0002',
      'Superseded in part',
      'superseded-in-part by [0002](0002-x.md)',
      'superseded_partially',
      'Superseded (partial)',
      'Superseded by ADR-0002 in part',
      'Superseded by [x](0002-x.md) (section 3 only)',
      'Superseded by ADR-0002 for fees; the rest still applies',
      '置換済み（丸めのみ。その他は引き続き有効）',
      'Accepted (partially superseded)',
    ],
    rejected: ['Rejected in favour of ADR 111', 'Declined', '却下', '不採用'],
    deprecated: ['Deprecated', 'Reverted', '廃止'],
    unreadable: [
      'on hold',
      'TBD',
      '',
      '{Proposed|Accepted}',
      '[proposed | accepted]',
      'Proposed | Accepted',
      'Proposed, Accepted, Rejected',
      'Not accepted',
      'Acceptable',
      'Accepted?',
      '採用しない',
      '提案中 / 承認 / 廃止',
    ],
  }))
    for (const value of values) assert.is(statusOf(strict(1, { status: value })), status, value);
});

for (const [trap, text] of Object.entries({
  code: '# T\n\n```yaml\nstatus: accepted\n```\n',
  'a heading in code': '# T\n\n## Context\n\n````md\n```\n## Status\n\nAccepted\n```\n````\n',
  'a comment': '# T\n\n<!--\nStatus: Accepted\n-->\n',
  'the body': '# T\n\n## Context\n\nStatus: Accepted\n',
  'an empty section': '# T\n\n## Status\n\n## Accepted risks\n',
  'a table about other things': '# T\n\n| Task | Status |\n|---|---|\n| a | Accepted |\n| b | Draft |\n',
  'a line and a section that disagree': '# T\n\n- Status: Accepted\n\n## Status\n\nRejected\n',
  'two that disagree': '---\nstatus: proposed\n---\n# T\n\n## Status\n\nAccepted\n',
}))
  test(`no status is taken from ${trap}`, () => assert.is(statusOf(text), 'unreadable'));

test('a title loses its id, and comes from the name where there is none', () => {
  for (const heading of [
    'ADR-0012: Round down',
    '12. Round down',
    'ADR 012 — Round down',
    '[ADR-12] Round down',
    '**Round down**',
    'ADR: Round down',
    '**ADR-0012** Round down',
    '12) Round down {#adr_0012}',
  ])
    assert.is(read(`# ${heading}\n`).title, 'Round down');
  assert.is(read('# 3 ways to round\n').title, '3 ways to round');
  assert.is(read("---\ntitle: 'ADR001: It''s time'\n---\n").title, "It's time");
  assert.is(parseAdr('0003-round-down.md', '## Context\n').title, 'Round down');
});

test('the id comes from the file name, in every naming', () => {
  const ids = {
    '0001-x.md': 'ADR-0001',
    '002_x.MD': 'ADR-002',
    '0027a-x.md': 'ADR-0027a',
    'adr-003-x.md': 'ADR-003',
    'ADR004-x.md': 'ADR-004',
    'area/ABC-ADR-Area-0001-x.md': 'ABC-ADR-Area-0001',
    '20200926-x.md': '20200926-x',
    '2020-09-27-x.md': '2020-09-27-x',
    '0005-queue/README.md': 'ADR-0005',
    '0006-email-template.md': 'ADR-0006',
    'use-http-2.md': 'use-http-2',
  };
  for (const [name, id] of Object.entries(ids)) assert.is(indexed({ [name]: strict(99) }).records[0]?.id, id, name);
});

test('READMEs, templates, translations and notes are not records', () => {
  const others = [
    'README.md',
    'README.ja.md',
    'index.md',
    'template.md',
    '0000-template.md',
    'adr-template.md',
    'NNNN-title.md',
    'templates/0001-x.md',
    '0003-x.ja.md',
    '0004-x.png',
  ];
  const folder = Object.fromEntries([...others, '0003-x.md'].map((name) => [name, strict(3)]));
  assert.equal(
    indexed({ ...folder, 'notes.md': '# Notes\n' }).records.map(({ path }) => path),
    ['docs/adr/0003-x.md'],
  );
});

test('a file that is not UTF-8, or over 5 MB, is unreadable and says why', () => {
  const padded = (size: number) => strict(1).padEnd(size, 'x');
  assert.is(read(padded(5 * 1024 * 1024)).ownStatus, 'current');
  for (const [content, why] of [
    [padded(5 * 1024 * 1024 + 1), 'limit of 5 MB'],
    [Buffer.from(`\ufeff${strict(1)}`, 'utf16le'), 'not UTF-8'],
  ] as const) {
    assert.is(read(content).ownStatus, 'unreadable');
    assert.match(read(content).source.readError?.message, why);
  }
});

test.run();
