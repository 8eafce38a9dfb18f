import { stripVTControlCharacters } from 'node:util';
import fc from 'fast-check';
import stringWidth from 'fast-string-width';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { Picker } from '../../src/approval/picker.ts';
import { groupOf } from '../../src/verdict/groups.ts';

const itemOf = (group, path, more = {}) => ({
  group,
  path,
  code: 'scope/unplanned',
  reason: '税率の丸めを修正する 🎉 \x1b[2J'.repeat(4),
  entries: [],
  tests: [],
  diff: { change: { kind: 'add' }, lines: { added: 1200, removed: 30 } },
  ...more,
});

function pickerOf(items, screen = { columns: 80, rows: 24 }) {
  const waiting = { branch: { name: '長い名前'.repeat(20) }, state: { approvals: [] }, items };
  return new Picker(
    waiting,
    () => screen,
    () => Array(50).fill(`+${'長い行'.repeat(40)}`),
  );
}

test('whatever is pressed, the picker fits the screen and obeys no control character', () => {
  const many = Array.from({ length: 300 }, (_, index) =>
    itemOf('source', `${'深い/'.repeat(index % 30)}${index}\n.ts`),
  );
  const items = [itemOf('deleted', 'a.ts'), ...many, itemOf('docs', '設計.md')];
  const keys = fc.constantFrom(...'up down left right pagedown end home y n a d space return escape'.split(' '));
  const screens = fc.constantFrom({ columns: 80, rows: 24 }, { columns: 40, rows: 12 });
  const fits = fc.property(screens, fc.array(keys, { maxLength: 15, size: 'max' }), (screen, pressed) => {
    const picker = pickerOf(items, screen);
    for (const name of pressed) picker.press({ name, sequence: '長い理由'.repeat(5) });
    const frame = picker.frame();
    const lines = stripVTControlCharacters(frame).split('\n');
    assert.ok(lines.length < screen.rows && lines.every((line) => stringWidth(line) < screen.columns), frame);
    assert.not.ok(frame.includes('\x1b[2J'));
  });
  fc.assert(fits, { seed: 1, numRuns: 40 });
});

test('"accept all" leaves what is declined or must be picked, and Enter alone records nothing', () => {
  const items = [
    itemOf('source', 'now.ts'),
    itemOf('source', 'before.ts', { declined: 'no' }),
    itemOf('docs', 'a.md'),
    itemOf('untracked', '.env'),
  ];
  const picker = pickerOf(items);
  picker.press({ name: 'return' });
  assert.is(picker.outcome, undefined);
  for (const name of ['down', 'n', 'return', 'a', 'return']) picker.press({ name });
  assert.equal(
    [picker.outcome, picker.answer()],
    ['record', { accepted: [items[2]], declined: new Map([[items[0], 'no reason given']]) }],
  );
});

const type = (picker, text) => {
  for (const sequence of text) picker.press({ name: { '\r': 'return', ' ': 'space' }[sequence] ?? sequence, sequence });
};

test('what is typed or pasted after n is the reason, and no key in it is a command', () => {
  const items = ['a.ts', 'b.ts', 'c.ts', 'd.ts'].map((path) => itemOf('source', path));
  const picker = pickerOf(items);
  type(picker, 'jnkeep away, any day q\rn\rn');
  picker.press({ name: 'paste-start' });
  type(picker, 'not\ryet');
  picker.press({ name: 'paste-end' });
  type(picker, '\rnoops');
  picker.press({ name: 'escape' });
  const { accepted, declined } = picker.answer();
  assert.equal([picker.outcome, accepted], [undefined, []]);
  assert.equal([...declined.values()], ['keep away, any day q', 'keep away, any day q', 'not yet']);
});

test("a group's title accepts no declined file, but the file's own row does", () => {
  const items = [itemOf('source', 'before.ts', { declined: 'no' }), itemOf('source', 'now.ts')];
  const picker = pickerOf(items);
  type(picker, 'y');
  assert.equal(picker.answer().accepted, [items[1]]);
  type(picker, 'jy');
  assert.equal(picker.answer().accepted, items);
});

test('a changed file goes in the group of its risk', () => {
  const groups = {
    '.github/workflows/test.yml': 'automation',
    'docs/CLAUDE.md': 'automation',
    '.claude/skills/a/notes.md': 'automation',
    'web/pnpm-lock.yaml': 'dependencies',
    'requirements-dev.txt': 'dependencies',
    'app/api/test/route.ts': 'source',
    'jest.config.js': 'source',
    'src/tax.test.ts': 'tests',
    'docs/guide.md': 'docs',
    'dist/app.js': 'generated',
  };
  for (const [path, group] of Object.entries(groups)) {
    assert.is(groupOf({ path, kind: 'modify' }, 'scope/unplanned'), group, path);
    assert.is(groupOf({ path, kind: 'delete' }, 'scope/unplanned'), 'deleted', path);
  }
});

test.run();
