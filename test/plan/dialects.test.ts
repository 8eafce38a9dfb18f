import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { readPlan } from '../../src/plan/read.ts';
import { FILES, read, reading } from './support.ts';

const LIST = '## Files to change\n';
const SHOP = [...FILES, 'Build.props', 'src/tax.ts', 'src/price.ts', 'src/payment/card.ts'];

const CASES: [title: string, plan: string, expected: string[], files?: string[]][] = [
  ['a subheading that denies edits', `${LIST}### Zero edits here\n- src/cart.ts`, ['suggest src/cart.ts']],
  ['a subheading that keeps files', `${LIST}### Left intact\n- src/cart.ts`, ['suggest src/cart.ts']],
  ['a foreign path that fits by name only', '**Files:**\n- Modify: K:\\Lib\\Build.props', ['suggest Build.props']],
  [
    'a foreign path that a later one confirms',
    `${LIST}- /home/me/app/README.md\n- /home/me/app/src/cart.ts`,
    ['any README.md', 'any src/cart.ts'],
  ],
  ["the plan's own file", '# Discount\n- **Plan-File**: .cursor/plans/a.plan.md', []],
  [
    'steps after a Files block',
    '**Files:**\n- Create: tools/README.md\n\n- [ ] create tools/ directory\n- [ ] create README.md listing the tools',
    ['add tools/README.md'],
  ],
  [
    'a Files block of checkboxes',
    '**Files:**\n- [ ] Create: a/b.ts\n- [ ] Create: a/c.ts',
    ['add a/b.ts', 'add a/c.ts'],
  ],
  [
    '禁止スコープ',
    '## 変更するファイル\n- 変更: src/\n## 禁止スコープ\n- src/payment/',
    ['modify src/', 'forbid src/payment/'],
  ],
  [
    'an unknown heading inside a granted folder',
    `${LIST}- src/\n## Tabu\n- src/payment/\n- docs/a.md`,
    ['any src/', 'unread 4'],
  ],
  [
    '対象・対象外',
    '## 対象・対象外\n- 対象: src/cart.ts\n- 対象外: src/tax.ts',
    ['suggest src/cart.ts', 'forbid src/tax.ts'],
  ],
  [
    'both scopes in English',
    '## Scope and out of scope\n- In scope: src/cart.ts\n- Out of scope: src/tax.ts',
    ['suggest src/cart.ts', 'forbid src/tax.ts'],
  ],
  ['a file that must stay', `${LIST}- src/tax.ts — must stay the same`, ['suggest src/tax.ts']],
  [
    'creating a file that exists',
    '**Files:**\n- Create: README.md\n\n**Files:**\n- Modify: README.md',
    ['modify README.md'],
  ],
  [
    'spec-kit tasks',
    '## 1. Core\n- [ ] T001 [P] Add the rule in src/discount.ts\n- [ ] T002 Call it from src/cart.ts',
    ['suggest src/discount.ts', 'suggest src/cart.ts'],
  ],
  [
    'Kiro tasks',
    '- [ ] 1. Pad numbers\n  - Update `cart.ts`, following `src/tax.ts`\n  - Delete `src/price.ts`\n- [ ] 2. Run `tsx src/index.ts`',
    ['suggest src/cart.ts', 'suggest deleting src/price.ts'],
  ],
  ['tasks that only look', '- [ ] Verify src/cart.ts\n- [ ] Do not reformat src/tax.ts\n- [ ] Add Node.js support', []],
  [
    'a task with no Files block',
    '### Task 1\n**Files:**\n- Modify: src/cart.ts\n### Task 2\n- [ ] update README.md with the new flag',
    ['modify src/cart.ts', 'suggest README.md'],
  ],
  [
    'a task on a forbidden file',
    '- [ ] Fix src/payment/card.ts\n## Do not touch\n- src/payment/',
    ['forbid src/payment/'],
  ],
  [
    'two verbs on a line',
    '**Files:** modify src/cart.ts; create src/discount.ts',
    ['suggest src/cart.ts', 'suggest src/discount.ts'],
  ],
  [
    'a wrapped line of deletions',
    '**Files (delete):** src/coupon.ts, src/old.ts,\nsrc/ship.ts',
    ['delete src/coupon.ts', 'delete src/old.ts', 'delete src/ship.ts'],
  ],
  [
    'paths from a subfolder',
    '**Files:**\n- Create: src/Badge.tsx\n- Modify: src/App.tsx\n- Create: docs/a.md',
    ['add web/src/Badge.tsx', 'modify web/src/App.tsx', 'add docs/a.md'],
    ['web/src/App.tsx'],
  ],
  [
    'new files beside a shortened path',
    `${LIST}- src/App.tsx\n## New files\n- src/Badge.tsx`,
    ['any web/src/App.tsx', 'add web/src/Badge.tsx'],
    ['web/src/App.tsx'],
  ],
  [
    'paths from a subfolder, where the root has that folder too',
    '**Files:** src/App.tsx, src/ui/Nav.tsx, src/ui/New.tsx, src/api/new.ts, src/core/New.cs',
    [
      'any web/src/App.tsx',
      'any web/src/ui/Nav.tsx',
      'any web/src/ui/New.tsx',
      'any src/core/New.cs',
      'suggest web/src/api/new.ts',
    ],
    ['web/src/App.tsx', 'web/src/ui/Nav.tsx', 'src/core/A.cs'],
  ],
  ['one chance match in a subfolder', '**Files:** src/App.tsx', ['any src/App.tsx'], ['web/src/App.tsx', 'src/a.ts']],
  [
    'a summary that shortens the paths of the tasks',
    '**Files:** e/a.ts, e/b.ts\n\n**Files:** web/e/a.ts, web/e/b.ts',
    ['any web/e/a.ts', 'any web/e/b.ts'],
  ],
  [
    'removing a part of a file under "Files to delete"',
    '## Files to delete\n- src/tax.ts — Remove `round()`\n- src/cart.ts — remove the file',
    ['delete src/cart.ts', 'suggest src/tax.ts'],
  ],
  ['a quoted name in a heading', `${LIST}### "Copy all" button\n- src/cart.ts`, ['any src/cart.ts']],
  [
    'paths that fit two subfolders',
    '**Files:**\n- Modify: src/App.tsx',
    ['modify src/App.tsx'],
    ['a/src/App.tsx', 'b/src/App.tsx'],
  ],
  [
    'a heading in German',
    '## Dateien\n- modify: src/cart.ts\n- src/tax.ts',
    ['modify src/cart.ts', 'suggest src/tax.ts'],
  ],
  [
    'a near miss above a table',
    '## File Impact Summary\n| File | Action |\n|-|-|\n| src/new.ts | Create |\n| src/tax.ts | |',
    ['add src/new.ts', 'suggest src/tax.ts'],
  ],
  [
    'an unknown heading beside a known list',
    `${LIST}- src/cart.ts\n## Später\n- modify: src/tax.ts`,
    ['any src/cart.ts'],
  ],
  [
    'two files moved into a folder',
    `${LIST}- Move: src/tax.ts + src/price.ts → src/money/`,
    ['delete src/tax.ts', 'add src/money/tax.ts', 'delete src/price.ts', 'add src/money/price.ts'],
  ],
  ['を削除', `${LIST}- src/b.js を削除\n- src/c.js から定数を削除`, ['delete src/b.js', 'any src/c.js']],
  ['a reason that starts with "verify"', `${LIST}- src/a.ts — verify the token before use`, ['suggest src/a.ts']],
  [
    'tasks nested under the file structure',
    '## File Structure\n### Task 1: Pad\n**Files:**\n- Modify: src/cart.ts\n\n- [ ] **Step 1: Test**\n\n```\nx\n```\n\nRun:\n```\ny\n```\nIt passes.\n- [ ] Update src/tax.ts to match',
    ['modify src/cart.ts', 'suggest src/tax.ts'],
  ],
];

for (const [title, plan, expected, files = SHOP] of CASES) {
  test(title, () => assert.equal(reading(plan, files), expected));
}

test('suggestions are no file list', () => {
  const { hasList, suggested } = read('- [ ] Pad in cart.ts');
  assert.is(hasList, false);
  assert.equal(suggested, [
    { path: 'src/cart.ts', resolvedFrom: 'cart.ts', kind: 'any', line: 1, reason: 'Pad in cart.ts' },
  ]);
});

test('a file that one task creates and another edits is still added once the work has begun', () => {
  const context = { root: '/r', files: () => ['a/b.ts'], baseFiles: () => [] };
  assert.is(readPlan(`${LIST}- add: a/b.ts\n- modify: a/b.ts`, context).entries[0].kind, 'add');
});

test('モード判定 names the mode', () => assert.is(read('モード判定: standard').mode, 'standard'));

test('thousands of folders, kept files and files of one name are read without comparing each with each', () => {
  const lines = (count: number, line: (nth: number) => string) => Array.from({ length: count }, (_, nth) => line(nth));
  const files = lines(20_000, (nth) => `web/p${nth}/index.ts`);
  const list = lines(6000, (nth) => `- p${nth}/index.ts\n- lib/p${nth}/\n- lib/p${nth}/a.ts (no change)`);
  const { entries, forbidden } = read(LIST + list.join('\n'), files);
  assert.equal([entries.length, forbidden.length], [12_000, 6000]);
});

test.run();
