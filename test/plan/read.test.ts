import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { readPlan } from '../../src/plan/read.ts';
import { read, reading } from './support.ts';

const PLANS: [story: string, text: string, ...expected: string[]][] = [
  [
    'the same lines under another heading, in a fence or in a comment grant nothing',
    '## Files to change\n- add: a/1.ts\n<!--\n- add: a/2.ts\n-->\n## Steps\n- add: a/3.ts\n~~~\n## Files to change\n- add: a/4.ts\n~~~',
    'add a/1.ts',
  ],
  [
    'a comment may open after an entry',
    '## Files\n- a/1.ts <!-- later:\n- a/2.ts\n-->\n- a/3.ts',
    'any a/1.ts',
    'any a/3.ts',
  ],
  [
    'a folder or a pattern may be listed for both adding and editing',
    '## Files\n- modify: src/\n- add: src/\n- add: docs/*.md\n- modify: docs/*.md',
    'any src/',
    'any docs/*.md',
  ],
  ['front matter grants nothing', '---\n# tools\nfiles: a/1.ts\n---\n## Files\n- a/2.ts', 'any a/2.ts'],
  ['a comment lasts over blank lines', '## Files\n- a/1.ts <!--\n\n- a/2.ts\n-->', 'any a/1.ts'],
  ['a mode under another label is reported', '作業モード: high-risk\n\nColour mode: light', 'unread 1'],
  ['a mode below a heading is reported', '# 割引\n## モード判定\n\n**critical**（決済に触れるため）', 'unread 4'],
  ['a mode in a table is reported', '| 項目 | 値 |\n|---|---|\n| モード | standard |', 'unread 3'],
  ['another mention is fine once the mode is set', 'モード: critical\n\nRisk level: critical'],
  [
    "a task's files may be in italics",
    '- [ ] 1. 型の更新\n  - _対象ファイル: src/cart.ts_\n  - _Leverage: src/index.ts_',
    'any src/cart.ts',
  ],
  [
    "a task's steps may be in another language",
    '- [ ] 1. Tipos\n  - Crear `src/tipos.ts` con todo\n  - Importar `X` desde `src/cart.ts`\n  - 修改 `src/index.ts` 的导出',
    'suggest src/tipos.ts',
    'suggest src/index.ts',
  ],
  ['a command is no suggestion', '## Bench\n- `./bin/bench.sh -p lzr`\n- `FULL=1 ./bin/e2e.sh` — passed'],
  [
    "a task list's new files lie beside its existing ones",
    '- [ ] Update `tax/rates.ts`\n- [ ] Create `tax/zones.ts`\n- [ ] Create `docs/tax.md`',
    'suggest src/tax/rates.ts',
    'suggest src/tax/zones.ts',
    'suggest docs/tax.md',
  ],
  ['a comment that never ends is reported', '## Files\n- a/1.ts\n<!-- later\n- a/2.ts', 'any a/1.ts', 'unread 3'],
  [
    'a list at the top level ends at the next section',
    '# Files to change\n- a/1.ts\n## Rollout\n- a/2.ts',
    'any a/1.ts',
    'unread 4',
  ],
  [
    'steps below a list are no part of it',
    '##Files to change\n- a/1.ts\n### Steps\n- a/2.ts',
    'any a/1.ts',
    'unread 4',
  ],
  ['a list may be folded', '<details><summary>Files to change</summary>\n\n- a/1.ts\n</details>', 'any a/1.ts'],
  [
    'deleting stops at a label that modifies',
    '## Files to delete\n- a/1.ts\n\nThen update:\n- a/2.ts',
    'delete a/1.ts',
    'any a/2.ts',
  ],
  ['a label below "Do not touch" still forbids', '## Files\n**Do not touch:**\n\nPayments:\n- a/1.ts', 'forbid a/1.ts'],
  [
    'a table of renames',
    '## Files to move\n| From | To |\n|-|-|\n| `a/1.ts` | `b/1.ts` |',
    'delete a/1.ts',
    'add b/1.ts',
  ],
  [
    'files below a marked heading need their own verb',
    '#### [DELETE] The old flag\n- `a/1.ts` reads it\n- Delete `a/2.ts`',
    'delete a/2.ts',
    'suggest a/1.ts',
  ],
  [
    'a folder as a heading is not granted',
    '## Proposed changes\n### src/tax\n#### [NEW] vat.ts\n### `lib/`\nTidy it.',
    'add src/tax/vat.ts',
    'unread 4',
    'unread 5',
  ],
  ['files to verify are not changed', '## Files to change\n### Handlers (verification)\n- a/1.ts', 'unread 3'],
  [
    'a heading that creates or deletes outweighs a reason that sounds like a reference',
    '## Files to create\n- a/1.ts — template for mails\n## Files to delete\n- a/2.ts — is unused\n- a/3.ts — keep for now',
    'add a/1.ts',
    'delete a/2.ts',
    'unread 5',
  ],
  [
    'a remark above a list leaves it a list',
    '## Files to change\nNo schema changes.\n- a/1.ts',
    'any a/1.ts',
    'unread 2',
  ],
  ['a remark on one aspect forbids nothing', '## Files to change\n### Web (no API changes)\n- a/1.ts', 'any a/1.ts'],
  [
    'a row may set the rows below it apart, and so may a column',
    '## Files\n| File | Modify? |\n|-|-|\n| a/1.ts | Yes |\n| a/2.ts | No |\n| **Unchanged** | |\n| a/3.ts | helper |',
    'any a/1.ts',
    'unread 5',
    'unread 6',
    'unread 7',
  ],
  [
    'only the chosen option is planned',
    '## Option A (recommended)\n### Files to change\n- a/1.ts\n## Option B\n### Files to change\n- a/2.ts',
    'any a/1.ts',
    'unread 6',
  ],
  ['a heading may name the folder', '## Files to create (all in `a/b/`)\n- `ui/1.ts`', 'add a/b/ui/1.ts'],
  [
    'a long remark leaves a label a label',
    '## Key files\n**Part 1** (goes first, as the second part builds on it):\n- a/1.ts',
    'any a/1.ts',
  ],
  ['the name of a step grants nothing', '## Fix\n### 3. Update src/cart.ts\n### 4. `a/1.ts` (new)', 'add a/1.ts'],
  [
    'a list that ends a paragraph is shown',
    '## Fix\nEach caller has to wait for it. Key files:\n- a/1.ts',
    'suggest a/1.ts',
  ],
  [
    'a Japanese list that may not be one of changes is shown',
    '## テスト対象ファイル\n- a/1.ts\n- 新規: a/2.ts',
    'add a/2.ts',
    'suggest a/1.ts',
  ],
  ['docs to update are a list', '## Docs to update\n`a/1.md` (layout), `a/2.md`', 'any a/1.md', 'any a/2.md'],
  ['a quoted list grants nothing', '## Notes\n> ## Files to change\n> - add: a/1.ts'],
  [
    'headings that create or delete give the kind, and one that modifies does not',
    '## Files to Create\n- `a/1.ts`\n## 2. Files to modify (2)\n- `a/2.ts`\n## Files to delete\n- `a/3.ts`\n## Files to create/delete\n- `a/4.ts`',
    'add a/1.ts',
    'any a/2.ts',
    'delete a/3.ts',
    'any a/4.ts',
  ],
  [
    'subheadings and labels divide a list',
    '## Critical files\n### Checkout flow\n- a/1.ts\n### New\n- a/2.ts\n\n**To be deleted:**\n- a/3.ts\n\n**Modified**\n- a/4.ts',
    'any a/1.ts',
    'add a/2.ts',
    'delete a/3.ts',
    'any a/4.ts',
  ],
  [
    'a part of a list may forbid, refer or remark',
    '## Key files\n- a/1.ts\n**Do not touch:**\n- a/2.ts\n### For reference\n- a/3.ts\n### Notes\n- a/4.ts',
    'any a/1.ts',
    'forbid a/2.ts',
    'unread 6',
    'unread 8',
  ],
  [
    'a sentence may take the files below it out of the list',
    '## Files to change\n- a/1.ts\n\nThe following need no changes.\n\n- a/2.ts',
    'any a/1.ts',
    'forbid a/2.ts',
  ],
  [
    'a warning about other files leaves the list as it is',
    '## Files to change\nDo not touch any other file:\n- a/1.ts',
    'any a/1.ts',
  ],
  [
    'forbidden names are resolved on the safe side',
    '## Files not to change\n- index.ts\n- src/tax\n- `.env`\n- the database',
    'forbid src/index.ts',
    'forbid src/tax/index.ts',
    'forbid src/tax/',
    'forbid .env',
    'unread 5',
  ],
  [
    'prose under "Out of scope" is no list',
    '## Out of scope\n- Faster checkout\n- `src/tax/`\n### Files to change\n- a/1.ts',
    'forbid src/tax/',
    'forbid a/1.ts',
  ],
  [
    'Japanese headings',
    '## 変更対象ファイル一覧\n- a/1.ts\n### 新規作成\n- a/2.ts\n### 触らない\n- a/3.ts\n## 参照ファイル\n- a/4.ts\n## 削除するファイル\n- a/5.ts',
    'any a/1.ts',
    'add a/2.ts',
    'delete a/5.ts',
    'forbid a/3.ts',
  ],
  [
    'files of the background are not planned',
    '## Current state\n### Key files\n- a/1.ts\n\n**File:** `a/2.ts`\n## Future work\n### Files to change\n- a/3.ts',
    'unread 3',
    'unread 5',
    'unread 8',
  ],
  ['a task may speak of references', '### 3. Update the references\n**File:** `a/1.ts`', 'any a/1.ts'],
  ['related files need a verb', '## Related files\n- a/1.ts\n- a/2.ts (new)', 'add a/2.ts', 'suggest a/1.ts'],
  [
    'bullets below a file are its reason',
    '## Files to change\n1. `a/1.ts`\n   - Add `pad()`\n   - `a/2.ts`\n2. `a/3.ts`',
    'any a/1.ts',
    'any a/3.ts',
    'unread 4',
  ],
  [
    'a folder with files below it grants those alone',
    '## Files to create\n- `a/ui/`\n  - `1.ts`\n  - `a/ui/2.ts`\n- `b/`',
    'add a/ui/1.ts',
    'add a/ui/2.ts',
    'add b/',
  ],
  [
    'paths as subheadings',
    '## Files to modify\n### 1. `a/1.ts`\nCall it like `a/9.ts`.\n```\ncode\n```\n#### Before\n- Add: x\n### 2. a/2.ts (new)',
    'any a/1.ts',
    'add a/2.ts',
  ],
  [
    'one paragraph of paths',
    '## Files to touch\n`a/1.ts`, `a/2.ts`,\n`a/3.ts`.',
    'any a/1.ts',
    'any a/2.ts',
    'any a/3.ts',
  ],
  [
    'a block of files in each task, whatever the task is called',
    '### Task 1: Do not edit paid orders\n**Files:**\n- Create: `a/1.ts`\n- Test: `a/2.ts`\n\n- [ ] **Step 1:** run it\n- `a/8.ts` fails\n' +
      '### Task 2: Wire it\n**Files:**\n- Modify: `a/1.ts`\n\n**Interfaces:**\n- `a/9.ts`\n\n**File:** `a/3.ts`\n- `a/7.ts` imports it',
    'add a/1.ts',
    'any a/2.ts',
    'any a/3.ts',
  ],
  [
    'a bullet may open the block',
    '## Steps\n- **Files:**\n  - Modify: `a/1.ts`\n- **Goal:**\n  - `a/9.ts`',
    'modify a/1.ts',
  ],
  [
    'marked headings',
    '## Proposed Changes\n### Cart\n#### [MODIFY] [cart.ts](file:///c:/kim/shop/src/cart.ts)\n- `a/9.ts` too\n#### [NEW] [1.ts](file:///work/shop/a/1.ts)',
    'modify src/cart.ts',
    'add a/1.ts',
  ],
  [
    'a table, with the action in any column or none',
    '## File map\n| # | Why | File | Action |\n|-|-|-|-|\n| 1 | like `a/9.ts` | `a/1.ts` | Create |\n| 2 | remove a flag | a/2.ts | |\n' +
      '| 3 | | `a/3.ts` → `a/4.ts` | Rename |\n| 4 | | `a/5.ts` | No change |\n| 5 | `a/8.ts` | the rest | Modify |',
    'add a/1.ts',
    'any a/2.ts',
    'delete a/3.ts',
    'add a/4.ts',
    'unread 7',
    'unread 8',
  ],
  [
    'a folder or pattern does not cover what the plan says stays',
    '## Files to change\n- src/\n- `rates.ts` (no change)\n- src/old/ — unchanged\n- docs/README.md (no change)',
    'any src/',
    'forbid src/tax/rates.ts',
    'forbid src/old/',
    'unread 3',
    'unread 4',
    'unread 5',
  ],
  [
    'what one task reads, another may change',
    '**Files:**\n- Read: `a/`\n- Read: `a/b/1.ts`\n## Task 2\n**Files:**\n- Modify: `a/b/`\n- Modify: `a/b/1.ts`',
    'modify a/b/',
    'modify a/b/1.ts',
    'unread 2',
    'unread 3',
  ],
  [
    'a key file that is described as reading matter is not granted',
    '## Critical Files\n- `a/design.md` — how it is layered\n- a/1.ts - Reusable component pattern\n- a/2.ts\n  - Reference only: has the keys\n' +
      '- a/3.md — document the flag\n- a/4.ts — the board\n- a/5.ts — extend the existing parser\n- a/6.md\n- a/7.md (новый)',
    'any a/3.md',
    'any a/4.ts',
    'any a/5.ts',
    'any a/6.md',
    'any a/7.md',
    'suggest a/design.md',
    'suggest a/1.ts',
    'suggest a/2.ts',
  ],
  [
    'the same words under "Files to change" are a reason',
    '## Critical files to modify\n- `a/design.md` — architectural constraints',
    'any a/design.md',
  ],
  [
    'a key file that the list of changes leaves out is not granted',
    '## Files to change\n- modify: a/1.ts\n## Key files\n- a/1.ts — the board\n- a/2.ts — the till\n- a/3.ts — add a flag',
    'modify a/1.ts',
    'any a/3.ts',
    'suggest a/2.ts',
  ],
  [
    'nor is a key file that the plan forbids',
    '## Key files\n- a/1.ts\n- a/2.ts\n## Do not touch\n- a/2.ts',
    'any a/1.ts',
    'forbid a/2.ts',
  ],
  [
    'key files among the notes need a verb',
    '## Technical notes\n### Key files\n- a/1.ts (new)\n- a/2.ts',
    'add a/1.ts',
    'suggest a/2.ts',
  ],
  [
    'key files that are mostly references, with no word of a change, are a reading list',
    '## Key files\n- a/1.ts — the board\n- a/2.ts — template for the till\n- a/3.ts — first sketch',
    'suggest a/1.ts',
    'suggest a/2.ts',
    'suggest a/3.ts',
  ],
  [
    'one reference leaves the other key files',
    '## Key files\n- a/1.ts — the board\n- a/2.ts — first sketch',
    'any a/1.ts',
    'suggest a/2.ts',
  ],
  ['a table of something else grants nothing', '## Risks\n| File | Action |\n|-|-|\n| `a/1.ts` | Modify |'],
  [
    'a type change is a delete and an add',
    '## Files to change\n- delete: a/1\n- add: a/1\n- modify: a/1',
    'delete a/1',
    'add a/1',
  ],
];

for (const [story, text, ...expected] of PLANS) {
  test(story, () => {
    assert.equal(reading(text), expected);
    const asWindowsSavesIt = `\uFEFF${text.replaceAll('\n', ' \r\n')}`;
    assert.equal(reading(asWindowsSavesIt), expected);
  });
}

for (const divider of [
  '### Not included',
  '### Skipped',
  '### Tests to run',
  '### 影響なし',
  '### 変更のないファイル',
  'Prior art:',
  'Everything else stays the same, including',
  '> Do not touch:',
  '<summary><b>Not changed</b></summary>',
  '<h3>Do not touch</h3>',
  '<blockquote>',
]) {
  test(`the files below "${divider}" are no part of the list above`, () => {
    const plan = read(`## Files to change\n- a/1.ts\n\n${divider}\n\n- a/2.ts`);
    assert.equal(
      plan.entries.map(({ path }) => path),
      ['a/1.ts'],
    );
    assert.ok(plan.unread.length + plan.suggested.length + plan.forbidden.length > 0);
  });
}

for (const title of [
  '## Files to change (not in this PR)',
  '## Key files for context',
  '## Key files\nRead them before you start.',
  '## Revert plan\n**Files to delete:**',
  '## Root cause analysis\n**Files:**',
  '### Task 3 (deferred)\n**Files:**',
  '### ~~Task 3: Cache it~~\n**Files:**',
  '### Task 3\n**Files:** none',
  '## 案B（不採用）\n### 変更ファイル',
]) {
  test(`${JSON.stringify(title)} grants nothing`, () => assert.equal(read(`# Tax\n${title}\n- a/1.ts`).entries, []));
}

test('250,000 lines are read, and one more is refused', () => {
  const full = `## Files to change\n- add: a/1.ts${'\n'.repeat(249_999)}`;
  assert.is(read(full).entries.length, 1);
  assert.throws(() => read(`${full}x`), /limit of 250,000 lines/);
});

test('a flood of table cells is refused too', () => {
  const table = ['|a', '|-', ...new Array(250).fill('|a')].map((cell) => cell.repeat(1000)).join('\n');
  assert.throws(() => read(table), /limit of 250,000 bullets and table cells/);
});

test('the title is the first heading, and lines count from the top of the file', () => {
  const plan = read('---\nname: x\n---\n# Round the tax\n\nFILES TO CHANGE\n---\n- add: a/1.ts');
  assert.equal([plan.title, plan.entries[0].line], ['Round the tax', 8]);
  assert.is(read('## Round the tax\n### Files to change\n- add: a/1.ts').title, 'Round the tax');
  assert.is(read('## Files to change\n- add: a/1.ts').title, undefined);
});

test('an empty list is a list, and prose is not', () => {
  assert.is(read('## Files to change\n').hasList, true);
  assert.is(read('# Add file upload\n- [ ] T001 Create the model in src/a.ts').hasList, false);
});

test("the repo's files are listed once, and only for names that need them", () => {
  const listings = (lines: string) => {
    let calls = 0;
    readPlan(`# Round the tax\n## Files to change\n${lines}`, { root: '/', files: () => [`a/${++calls}.ts`] });
    return calls;
  };
  assert.is(listings('- modify: src/a.ts — why\n- add: NOTES.md'), 0);
  assert.is(listings('- `1.ts`\n- `2.ts`'), 1);
});

for (const [line, mode] of [
  ['Mode: standard', 'standard'],
  ['- **Mode**: `High Risk` (payments)', 'high-risk'],
  ['**モード：** ultra-light', 'ultra-light'],
  ['---\nmode: critical\n---', 'critical'],
  ['Mode: light\n\nMode: critical\n\nMode: dark', 'critical'],
  ['```\nMode: critical\n```', undefined],
  ['---\nmode: agent\n---', undefined],
]) {
  test(`${JSON.stringify(line)} sets the mode to ${mode}`, () => {
    const plan = read(`${line}\n## Files to change\n- add: a/1.ts`);
    assert.equal([plan.mode, plan.unknownMode, plan.unread], [mode, undefined, []]);
  });
}

for (const text of ['Mode: hihg-risk', 'Mode: light | standard']) {
  test(`"${text}" is reported, and the list is still read`, () => {
    const plan = read(`${text}\n## Files to change\n- add: a/1.ts`);
    assert.equal([plan.mode, plan.unknownMode, plan.entries.length], [undefined, { line: 1, text }, 1]);
    assert.match(plan.unread[0].why, 'high-risk');
  });
}

const alternatives = (length: number) => `{${Array.from({ length }, (_, index) => index)}}`;

test('20,000 entries are read, and one more is refused', () => {
  const full = `## Files to change\n- add: a/${alternatives(200)}/${alternatives(100)}.ts\n`;
  assert.is(read(full).entries.length, 20_000);
  assert.throws(() => read(`${full}- add: b/1.ts`), /limit of 20,000 entries/);
});

test('a brace bomb is refused by the same limit', () => {
  for (const bomb of ['{a,b}'.repeat(30), '{a,b}'.repeat(5000), '{,}'.repeat(30)]) {
    assert.throws(() => read(`## Files to change\n- add: ${bomb}`), /limit of 20,000 entries/);
  }
});

test.run();
