import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { isRecordPath } from '../../src/config/paths.ts';
import { defaultConfig } from '../../src/config/read.ts';
import { MODES } from '../../src/config/schema.ts';
import { openRepo } from '../../src/git/repo.ts';
import { agentEdits } from '../../src/install/agents/index.ts';
import { type Language, localeLanguage } from '../../src/lib/locale.ts';
import { readTemplate } from '../../src/lib/package.ts';
import { padded, widthOf } from '../../src/lib/width.ts';
import { DESIGN_SECTIONS, formatPlan, recordedDetails } from '../../src/modes/design.ts';
import { blankHandoff, formatDraft, readHandoff, unwrittenSections } from '../../src/modes/handoff.ts';
import { acceptedHeadings } from '../../src/modes/sections.ts';
import { formatFindings } from '../../src/output/findings.ts';
import { formatPlanList } from '../../src/plan/canonical.ts';
import { ENTRY_KINDS } from '../../src/plan/plan.ts';
import { readPlan } from '../../src/plan/read.ts';
import { formatRecord, seal } from '../../src/records/envelope.ts';
import { parseApprovalRecord, recordPath } from '../../src/records/record.ts';
import type { Agent } from '../../src/vendors/index.ts';
import { assertPassed } from '../support/assert.ts';
import { gatedRepo, gatesBin, plainRepo } from '../support/repo.ts';

const read = (text: string) => readPlan(text, { root: '/', files: () => [] });

test('the first locale variable that is set decides the language', () => {
  assert.is(localeLanguage({ LANG: 'ja_JP.UTF-8' }), 'ja');
  assert.is(localeLanguage({ LC_ALL: '', LC_MESSAGES: 'ja_JP', LANG: 'de_DE' }), 'ja');
  assert.is(localeLanguage({ LC_ALL: 'C', LANG: 'ja_JP.UTF-8' }), 'en');
  assert.is(localeLanguage({ LANG: 'jam_JM' }), 'en');
});

test('wide characters take two columns, and combining marks none', () => {
  const widths = ['abc', '割引', 'ルール', 'が'.normalize('NFD'), 'ｶﾅ', '（Ａ）、'].map(widthOf);
  assert.equal(widths, [3, 4, 6, 2, 2, 8]);
  assert.is(padded('割引', 6), '割引  ');
});

test('a Japanese file list reads back as it was written', () => {
  const entries = ENTRY_KINDS.map((kind) => ({ kind, path: `src/${kind}.ts`, reason: '割引を適用する' }));
  const text = formatPlanList(entries, ['src/payment/'], 'ja');
  assert.match(text, '- 新規または変更: src/any.ts — 割引を適用する');
  const plan = read(text);
  assert.equal(
    plan.entries.map(({ kind, path, reason }) => ({ kind, path, reason })),
    entries,
  );
  assert.equal([plan.forbidden.map(({ path }) => path), plan.unread], [['src/payment/'], []]);
});

test('the Japanese template grants nothing until it is filled in', () => {
  const { hasList, entries, suggested, unread } = read(readTemplate('plan.md', 'ja'));
  assert.equal([hasList, entries, suggested, unread], [true, [], [], []]);
  const example = read(readTemplate('plan-list.md', 'ja').replaceAll('path/to/', 'src/'));
  assert.equal(
    example.entries.map(({ kind }) => kind),
    ['modify', 'add', 'delete'],
  );
});

const frozen = (text: string) => recordedDetails({ name: 'a.md', sha256: '', text, plan: read(text) });

test('a Japanese plan reads back with its mode and every section, and empty ones count as unwritten', () => {
  const design = Object.fromEntries(Object.keys(DESIGN_SECTIONS).map((item) => [item, `${item} の内容です。`]));
  const list = readTemplate('plan.md', 'ja');
  const plan = { mode: 'critical', intent: 'bug', design } as const;
  assert.equal(frozen(formatPlan({ title: '割引', ...plan }, list, 'ja')), plan);
  for (const mode of MODES) {
    const text = formatPlan({ title: '割引', mode }, list, 'ja');
    assert.equal([frozen(text), read(text).unread], [{ mode, intent: undefined, design: undefined }, []]);
  }
});

test('every heading that a message offers is read as its section', () => {
  for (const [item, section] of Object.entries(DESIGN_SECTIONS)) {
    for (const heading of acceptedHeadings(section).split(', ')) {
      assert.equal(frozen(`## ${heading}\n\nSome words.`).design, { [item]: 'Some words.' }, heading);
    }
  }
  for (const [index, problem] of unwrittenSections(readHandoff(''), {}).entries()) {
    for (const heading of problem.split('will do: ')[1].split(', ')) {
      assert.is(Object.values(readHandoff(`## ${heading}\n\nSome words.`))[index], 'Some words.', heading);
    }
  }
});

test('a Japanese handoff is refused as a draft, and accepted once it is filled in', () => {
  const design = { requirements: '- 端数は切り捨てる' };
  const draft = formatDraft(blankHandoff(design), 'ja');
  assert.is(unwrittenSections(readHandoff(draft), design).length, 5);
  assert.match(formatDraft(blankHandoff({}, 'ja'), 'ja'), '- 要件 — TODO');
  const filled = draft.replace('TODO', '確認済み').replaceAll('TODO', 'なし');
  assert.equal(unwrittenSections(readHandoff(filled), design), []);
  const { requirements, laterCandidates } = readHandoff('## 1. 仕様\n案\n## 2. 確認結果\n済み\n## 3. V2 候補\n通貨');
  assert.equal([requirements, laterCandidates], ['済み', '通貨']);
});

test('findings line up whatever their paths are written in', () => {
  const finding = { code: 'scope/unplanned', severity: 'block', message: 'changed' } as const;
  const rows = formatFindings(['docs/割引の仕様.md', 'src/a.ts'].map((path) => ({ ...finding, path }))).split('\n');
  assert.is(widthOf(rows[0]), widthOf(rows[1]));
});

const waiver = { how: 'yes', decision: 'WAIVED', gate: 'scope', reason: 'x', content: 'x' };
const sealed = (title: string) => seal(waiver, title, 'me', new Date(0));

test('an id keeps a Japanese title in NFC, and opens under its NFD file name too', () => {
  const record = sealed('「ﾃﾞｰﾀ」のバグ修正 Café'.normalize('NFD'));
  assert.match(record.id, /^1970-01-01-データ-のバグ修正-cafe-[0-9a-f]{6}$/);
  for (const form of ['NFC', 'NFD']) {
    const path = recordPath(record.id).normalize(form);
    assert.ok(isRecordPath(path));
    assert.is(parseApprovalRecord(path, Buffer.from(formatRecord(record))).record?.id, record.id);
  }
  assert.not.ok(isRecordPath(recordPath('メモ')));
});

test('a long Japanese id fits a trailer', () => {
  assert.ok(Buffer.byteLength(`Gate-Plan: ${sealed('割引'.repeat(60)).id}`) <= 100);
});

test('a plan drafted in a Japanese locale is approved and pushed under its Japanese title', () => {
  const repo = gatedRepo({ config: { tests: { guard: 'block' } } });
  const inJapanese = (...args: string[]) =>
    assertPassed(repo.run('env', ['LC_ALL=ja_JP.UTF-8', 'node', gatesBin, ...args]));
  assert.match(inJapanese('plan', 'prompt').stdout, '## 変更するファイル');
  assert.match(inJapanese('plan', 'prompt', '--lang', 'en').stdout, '## Files to change');
  const [file = ''] = /\S+\.md/.exec(inJapanese('plan', 'new', 'バグ修正').stdout) ?? [];
  repo.write({ [file]: repo.read(file).replace('## 変更するファイル\n', '$&\n- 新規: src/割引.ts\n') });
  assertPassed(repo.gates('approve', '--yes'));
  repo.commit({ 'src/割引.ts': 'ten percent' });
  assert.match(repo.git('log', '-1', '--format=%B'), /^Gate-Plan: [\d-]+バグ修正-[0-9a-f]{6}$/m);
  assertPassed(repo.push());
  const { plans } = repo.json('audit', 'origin/main..HEAD');
  assert.match(plans[0].id, 'バグ修正');
});

test("the agents' instructions keep their language until --lang changes it", () => {
  const repo = plainRepo();
  const install = (agents: Agent[], language?: Language) => {
    const edits = agentEdits(openRepo(repo.root), agents, defaultConfig(), language);
    repo.write(Object.fromEntries(edits.map(({ path, content }) => [path, content])));
    return edits;
  };
  const before = process.env.LC_ALL;
  try {
    process.env.LC_ALL = 'ja_JP.UTF-8';
    install(['claude']);
    assert.match(repo.read('CLAUDE.md'), '# ゲート');
    process.env.LC_ALL = 'C';
    assert.equal(install(['claude']), []);
    install(['claude', 'codex']);
    assert.match(repo.read('AGENTS.md'), '# ゲート');
    install(['claude', 'codex'], 'en');
    assert.match(repo.read('.claude/skills/gates-check/SKILL.md'), '# Check the work');
    process.env.LC_ALL = 'ja_JP.UTF-8';
    assert.equal(install(['claude', 'codex']), []);
  } finally {
    if (before === undefined) delete process.env.LC_ALL;
    else process.env.LC_ALL = before;
  }
});

test.run();
