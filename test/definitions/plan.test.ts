import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { mentionedDefinitions, mentionsIn } from '../../src/definitions/mentions.ts';
import { formatPlanList } from '../../src/plan/canonical.ts';
import { namesSuffix } from '../../src/plan/paths.ts';
import { readPlan } from '../../src/plan/read.ts';

const FILES = ['src/a.ts', 'src/b.py', 'src/a.ts#old', 'src/C#/c.cs', 'README.md', 'lib/a b.rb'];
const read = (text) => readPlan(text, { root: '/repo', files: () => FILES });

const ENTRIES = [
  ['- modify: src/a.ts#pad — why', 'modify src/a.ts [pad]'],
  ['- modify: src/b.py#{Bill.total, label} — why', 'modify src/b.py [Bill.total,label]'],
  ['- modify: `src/b.py#{Bill.__init__,top-level}`', 'modify src/b.py [Bill.__init__,top-level]'],
  ['- **modify:** `src/a.ts`#pad', 'modify src/a.ts [pad]'],
  ['- modify: src/a.ts#pad().', 'modify src/a.ts [pad]'],
  ['- modify: "lib/a b.rb"#Shop::Bill#paid?', 'modify lib/a b.rb [Shop.Bill.paid?]'],
  ['- modify: src/C#/c.cs#Logger', 'modify src/C#/c.cs [Logger]'],
  ['- [pad](src/a.ts#pad)', 'any src/a.ts [pad]'],
  ['- 変更: src/a.ts#合計 — 理由', 'modify src/a.ts [合計]'],
  ['- modify: src/a.ts#pad, src/b.py', 'modify src/a.ts [pad]; modify src/b.py'],
  ['- modify: src/{a.ts,b.py} — as in src/a.ts#pad', 'modify src/a.ts; modify src/b.py'],
  ['- add: src/a.ts#pad', 'modify src/a.ts [pad]'],
  ['- delete: src/a.ts#pad', 'modify src/a.ts [pad]'],
  ['- modify: src/a.ts#pad\n- modify: src/a.ts#tax', 'modify src/a.ts [pad,tax]'],
  ['- modify: src/a.ts#pad\n- modify: src/a.ts', 'modify src/a.ts'],
  ['- modify: src/a.ts#L12', 'modify src/a.ts'],
  ['- modify: src/a.ts#L12-L20', 'modify src/a.ts'],
  ['- modify: README.md#install', 'modify README.md'],
  ['- modify: src/a.ts#old', 'modify src/a.ts#old'],
  ['- add: "src/a.ts#new"', 'add src/a.ts#new'],
];

for (const [lines, expected] of ENTRIES) {
  test(`reads ${lines}`, () => {
    const { entries, unread } = read(`## Files to change\n\n${lines}\n`);
    const described = entries.map(
      ({ kind, path, definitions }) => `${kind} ${path}${definitions ? ` [${definitions}]` : ''}`,
    );
    assert.is(described.join('; '), expected);
    assert.equal(unread, []);

    const namesOf = (list) => list.map(({ path, definitions }) => [path, namesSuffix(definitions)]);
    assert.equal(namesOf(read(formatPlanList(entries, [])).entries), namesOf(entries));
  });
}

const DEFINITIONS = ['top-level', 'pad', 'tax', 'add', 'Bill', 'Bill.total', 'Bill.label', 'Order', 'Order.total'];
const MENTIONS = [
  ['Make `pad()` wider, for padding.', 'pad'],
  ['padを直す', 'pad'],
  ['## Files to change\n- add: src/tax.ts\n- modify: tax.py — see src/pad/', ''],
  ['Fix total', 'Bill.total Order.total'],
  ['Fix Bill.total', 'Bill Bill.total'],
  ['Rework Bill', 'Bill Bill.total Bill.label'],
  ['Widen the label of Bill', 'Bill Bill.label'],
  ['Widen pad. Do not change tax.', 'pad'],
  ['Widen pad; tax stays as it is', 'pad'],
  ['Do not change:\n\n- tax\n- add\n\nWiden:\n- pad', 'pad'],
  ['- **Non-goals**\n  - tax\n- Widen pad', 'pad'],
  ['Keep `tax` the same. Avoid touching add. Preserve total. Make pad preserve the sign.', 'pad'],
  ['pad を直す。tax は変更しない。', 'pad'],
  ['## Non-goals\n### Money\n- tax\n## Approach\n```js\npad(3)\n```', 'pad'],
];

for (const [text, expected] of MENTIONS) {
  test(`mentions in ${JSON.stringify(text)}`, () => {
    assert.is(mentionedDefinitions(mentionsIn(text), DEFINITIONS).join(' '), expected);
  });
}

test.run();
