import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { read, reading } from './support.ts';

const inList = (line: string) => `## Files to change\n${line}\n`;

const READ = [
  ['- modify: src/a.ts — as src/b.ts does', 'modify src/a.ts'],
  ['- add: NOTES.md', 'add NOTES.md'],
  ['- add: rates.ts', 'add rates.ts'],
  ['- add: Justfile', 'add Justfile'],
  ['- add: bin/deploy - ships it', 'add bin/deploy'],
  ['- add: .env.example', 'add .env.example'],
  ['- modify: docs/my notes.md — why', 'modify docs/my notes.md'],
  ['- add: Release Notes.md', 'add Release Notes.md'],
  ['- add: docs/notes (old).md (kept for a week)', 'add docs/notes (old).md'],
  ['- modify: docs/a - b.md — typo', 'modify docs/a - b.md'],
  ['- modify: pkg/__init__.py', 'modify pkg/__init__.py'],
  ['- modify: pkg/\\_\\_init\\_\\_.py', 'modify pkg/__init__.py'],
  ['- add: __main__.py', 'add __main__.py'],
  ['- modify: pkg\\__init__.py', 'modify pkg/__init__.py'],
  ['- modify: app/(shop)/[id]/[...rest]/page.tsx', 'modify app/(shop)/[id]/[...rest]/page.tsx'],
  ['- add: app/routes/$id.tsx', 'add app/routes/$id.tsx'],
  ['- add: @types/shop.d.ts', 'add @types/shop.d.ts'],
  ['- modify: src/**/tax/**', 'modify src/**/tax/**'],
  ['- modify: **/*.md', 'modify **/*.md'],
  ['- modify: **', 'modify **'],
  ['- delete: src/old/', 'delete src/old/'],
  ['- modify: src/tax', 'modify src/tax/'],
  ['- add: src/{a, b}.{ts,css}', 'add src/a.ts', 'add src/a.css', 'add src/b.ts', 'add src/b.css'],
  ['- add: t/{{name}}/{1..3}.txt', 'add t/{{name}}/{1..3}.txt'],
  ['- add: "src/odd\\tname — 2"', 'add src/odd\tname — 2'],
  ['- add or modify: src/a.ts', 'any src/a.ts'],
  ['- src/a.ts', 'any src/a.ts'],
  ['- src/a.ts: remove the flag', 'any src/a.ts'],
  ['- `src/a.ts` — remove: the flag', 'any src/a.ts'],
  ['- src/a.ts.', 'any src/a.ts'],
  ['- Makefile gets a target', 'any Makefile'],
  ['- bin/run', 'any bin/run'],
  ['- README.md', 'any README.md'],
  ['- `rates.ts`', 'any src/tax/rates.ts'],
  ['- modify: rates.ts', 'modify src/tax/rates.ts'],
  ['- /work/shop/src/new.ts', 'any src/new.ts'],
  ['- `C:\\Users\\kim\\shop\\src\\cart.ts`', 'any src/cart.ts'],
  ['- [src/new.ts](/Users/kim/shop/src/new.ts)', 'any src/new.ts'],
  ['- `[src/a.ts](src/a.ts)`', 'any src/a.ts'],
  ['-modify:src/a.ts', 'modify src/a.ts'],
  ['- add: docs/how to use.md — why', 'add docs/how to use.md'],
  ['- 新規: bin/ship　配る', 'add bin/ship'],
  ['- None'],
  ['- [tax/rates.ts](file:///Users/kim/shop/src/tax/rates.ts)', 'any src/tax/rates.ts'],
  ['- [index.ts](../../src/tax/index.ts)', 'any src/tax/index.ts'],
  ['- `db/1.up.sql` + `.down.sql`', 'any db/1.up.sql', 'unread 2'],
  ['- Command files: `src/a.ts`', 'any src/a.ts'],
  ['- [cart.ts](../src/cart.ts#L4)', 'any src/cart.ts'],
  ['- [page.tsx](app/(shop)/my%20page.tsx)', 'any app/(shop)/my page.tsx'],
  ['* [x] **MODIFY:** ./src\\a.ts:12-40  ', 'modify src/a.ts'],
  ['1. **Create** `src/a.ts`', 'add src/a.ts'],
  ['- **`src/**`** (new)', 'add src/**'],
  ['- **src/a.ts** [NEW] - pads', 'add src/a.ts'],
  ['- 🆕 `src/a.ts::pad` — new file', 'add src/a.ts'],
  ['- `src/a.ts` (delete)', 'delete src/a.ts'],
  ['- Delete: `src/a.ts:10-20`', 'modify src/a.ts'],
  ['- Backend: `src/a.ts`', 'any src/a.ts'],
  ['- `src/a.ts` (new), `src/b.ts` and `src/c.ts`', 'add src/a.ts', 'any src/b.ts', 'any src/c.ts'],
  ['- Modify: `src/a.ts`,\n  `src/b.ts`', 'modify src/a.ts', 'modify src/b.ts'],
  ['- `src/a.ts`, `src/b.ts` calls it', 'any src/a.ts', 'unread 2'],
  ['- add: Justfile\n  for the new tasks', 'add Justfile'],
  ['- modify: src/a.ts — keep the API unchanged', 'modify src/a.ts'],
  ['- `src/a.ts` — update references', 'any src/a.ts'],
  ['- src/a.ts -> src/b.ts', 'delete src/a.ts', 'add src/b.ts'],
  ['- Rename `src/a.ts` to `b.ts`', 'delete src/a.ts', 'add src/b.ts'],
  ['- Move: `src/a.ts` → `lib/`', 'delete src/a.ts', 'add lib/a.ts'],
  ['- `src/a.ts` → `pad()` moves here', 'any src/a.ts'],
  ['- `src/a.ts` → `config.enabled` is read', 'any src/a.ts'],
  ['・変更：src/a.ts（桁を揃える）', 'modify src/a.ts'],
  ['-　新規:　docs/手順 書.md', 'add docs/手順 書.md'],
  ['- src/a.ts（新規）', 'add src/a.ts'],
  ['- 【削除】src/a.ts', 'delete src/a.ts'],
  ['- src/a.tsを直す', 'any src/a.ts'],
  [`- add: docs/${'がぎ'.normalize('NFD')}.md`, 'add docs/がぎ.md'],
  ['- `src/a.ts` lines 1-4, `src/b.ts`:7 plus `src/c.ts`', 'any src/a.ts', 'any src/b.ts', 'any src/c.ts'],
  ['- `src/a.ts` and its test `t/a.ts`', 'any src/a.ts', 'unread 2'],
  ['- `src/a.ts` and/or `src/b.ts`', 'any src/a.ts', 'any src/b.ts'],
  ['- `src/a.ts` — skip orders that are already paid', 'any src/a.ts'],
  ['- `docs/api.md` — API reference', 'any docs/api.md'],
  ['- `src/a.ts` (+ `t/a.ts`)', 'any src/a.ts', 'unread 2'],
  ['- `src/a.ts` — pad; `src/b.ts` — trim', 'any src/a.ts', 'unread 2'],
  ['- Create: `src/a.ts`; Modify: `src/b.ts`', 'add src/a.ts', 'unread 2'],
  ['- `src/a.ts` — pad, as `src/b.ts` and `src/c.ts` do', 'any src/a.ts'],
  ['- `src/a.ts` (like `src/b.ts`, `src/c.ts`)', 'any src/a.ts'],
  ['- Create: `src/ui/a.ts`, `b.ts`', 'add src/ui/a.ts', 'unread 2'],
  ['- `src/cart.ts`, `tax/rates.ts`', 'any src/cart.ts', 'any src/tax/rates.ts'],
  ['- `tax/rates.ts` — round', 'any src/tax/rates.ts'],
  ['- `tax/rates.ts` (new)', 'add tax/rates.ts'],
  ['- `./tax/rates.ts`', 'any tax/rates.ts'],
  ['- [tax/vat.ts](../../src/tax/vat.ts) (new)', 'add src/tax/vat.ts'],
  ['- `src/a.ts` / 新規 `t/a.ts`', 'any src/a.ts', 'unread 2'],
  ['| File | Action | Why |\n|-|-|-|\n| `t/a.ts` | create or modify | verify the total |', 'any t/a.ts'],
  ['- ［NEW］ src/a.ts', 'add src/a.ts'],
  ['｜ファイル｜種別｜\n｜-｜-｜\u3000\n｜src/a.ts｜新規｜', 'add src/a.ts'],
  ['### Do  not  touch\n- src/a.ts', 'forbid src/a.ts'],
  ['- delete: src/a.ts — not needed', 'delete src/a.ts'],
  ['- `src/a.ts` — keep the export, add a flag', 'any src/a.ts'],
  ['- `src/a.ts`\n  - Unchanged: its exports', 'any src/a.ts'],
  ['- Do not touch: `src/tax/`', 'forbid src/tax/'],
  ['- modify: src/a.ts <!-- , src/b.ts -->', 'modify src/a.ts'],
  ['- modify: src/a.ts — strip `<!--` marks\n- add: src/b.ts', 'modify src/a.ts', 'add src/b.ts'],
];

for (const [line, ...expected] of READ) {
  test(`${JSON.stringify(line)} is read`, () => assert.equal(reading(inList(line)), expected));
}

const UNREAD = [
  ['- tidy up src/a.ts', /does not start with a path/],
  ['- Delete: the button removes the order, see `src/a.ts`', /does not start with a path/],
  ['- delete: none', /does not start with a path/],
  ['- Test: `pytest tests/test_a.py`', /does not start with a path/],
  ['- `GET /api/cart`', /does not start with a path/],
  ['- ~~src/a.ts~~', /crossed out/],
  ['- ~~modify: src/a.ts~~', /crossed out/],
  ['- ❌ `src/a.ts`', /crossed out/],
  ['- Test: `vitest t/a.ts`', /does not start with a path/],
  ['- Add: `order.total` column', /does not start with a path/],
  ['- Delete: nothing', /does not start with a path/],
  ['- `api/orders` — lists them', /does not start with a path/],
  ['- add: api/orders/:id', /route/],
  ['- `src/a.h/.cpp`', /several files/],
  ['- `src/a.xaml[.cs]`', /several files/],
  ['- `src/` (except `src/cart.ts`)', /exception/],
  ['- Test: `t/a.ts` (existing, run only)', /unchanged/],
  ['- `src/a.ts`\n  - No changes needed', /unchanged/],
  ['### `src/a.ts`\nNo changes needed.', /unchanged/],
  ['- Like: `src/a.ts`', /"Like" is not a verb/],
  ['- Read: `src/a.ts`', /reference/],
  ['- `src/a.ts` (no change)', /unchanged/],
  ['- Modify: `src/a.ts` — no changes needed', /unchanged/],
  ['- `src/a.ts`, `src/b.ts` stay unchanged', /unchanged/],
  ['- `src/a.ts` — the contract;\n  never edited by this plan', /unchanged/],
  ['- `src/a.ts`（変更不要）', /unchanged/],
  ['- modify: path/to/file.ts — why', /placeholder/],
  ['- add: <path> — why', /placeholder/],
  ['- add: src/<name>.ts', /placeholder/],
  ['- modify: src/.../a.ts', /placeholder/],
  ['- `/api/cart`', /outside this repo/],
  ['- `/work/shop/../bank/a.ts`', /outside this repo/],
  ['- [NEW] [README.md](file:///c:/kim/shop/guide/README.md)', /outside this repo/],
  ['- `~/shop/src/cart.ts`', /from the repo's root/],
  ['- https://example.com/a.ts', /URL/],
  ['- modify: src/../../a.ts', /leaves the repo/],
  ['- modify: "../a.ts"', /leaves the repo/],
  ['- `src/a.ts`: do not modify this', /unchanged/],
  ['- `src/a.ts` — the helper (reference)', /reference/],
  ['- add: src／a.ts', /full-width/],
  ['<pre>\n- add: src/a.ts\n</pre>', /code block/],
  ['- `src/a.ts` — frees it (read-only evidence)', /reference/],
  ['- `index.ts`', /fits 2 files/],
  ['- `gone.ts`', /no file is named gone.ts/],
  ['- rename: src/a.ts', /both paths/],
  ['- src/a.ts → ../b.ts', /leaves the repo/],
  [`- add: src/${'a'.repeat(1100)}.ts`, /over 1024 characters/],
  ['```\n- modify: src/a.ts\n```', /code block/],
  ['`src/a.ts` holds the logic.', /only mentioned/],
] as const;

for (const [line, why] of UNREAD) {
  test(`${JSON.stringify(line.slice(0, 70))} grants nothing, and says why`, () => {
    assert.equal(reading(inList(line)), ['unread 2']);
    assert.match(read(inList(line)).unread[0].why, why);
  });
}

for (const line of [
  '- Remove `src/a.ts` from the index',
  '- Add `src/a.ts` to the build',
  '- modify: whatever imports src/a.ts',
  '- Remove: `src/a.ts` from the build',
  "- Update `src/a.ts`'s callers",
  '- `src/a.ts` - Pattern to follow for the store',
]) {
  test(`${line} is only suggested`, () => assert.equal(reading(inList(line)), ['suggest src/a.ts']));
}

test('a deletion with a word before its path is only suggested', () => {
  assert.equal(reading(inList('- Delete: old `src/a.ts`')), ['suggest deleting src/a.ts']);
});

const NOT_CHANGES = [
  'keep as it is',
  'leave alone',
  'no  change',
  'nothing to change',
  "doesn't need changes",
  'intentionally not touched',
  'should remain unchanged after this',
  'out of scope for this change',
  'deferred to the next release',
  '~~add a flag~~',
  'see how it retries',
  'follow this pattern',
  '`pad()` to be reused',
  'the parser; already handles it',
  'N/A',
  '変更は不要です',
  '変更の必要なし',
  '今回は触らない',
  '既存のまま利用',
  '実装の参考',
  '据え置き',
  'protocol reference',
  'referenced; a sibling is created',
];

for (const reason of NOT_CHANGES) {
  test(`a file with no verb and the reason "${reason}" is not granted`, () => {
    assert.match(reading(inList(`- \`src/a.ts\` — ${reason}`)).join(), /^(unread 2|suggest src\/a.ts)$/);
    assert.match(
      reading(inList(`| File | Notes |\n|-|-|\n| \`src/a.ts\` | ${reason} |`)).join(),
      /^(unread 4|suggest src\/a.ts)$/,
    );
  });
}

test('a bare name after a verb shows which file it was taken for', () => {
  const [{ path, resolvedFrom }] = read(inList('- modify: cart.ts')).entries;
  assert.equal([path, resolvedFrom], ['src/cart.ts', 'cart.ts']);
});

test('an entry keeps its line, its reason and what it was resolved from', () => {
  assert.equal(read(inList('\n- `rates.ts` — add the reduced rate')).entries, [
    { path: 'src/tax/rates.ts', kind: 'any', line: 3, reason: 'add the reduced rate', resolvedFrom: 'rates.ts' },
  ]);
});

test("an absolute path that fits two files is settled by the plan's other paths", () => {
  const readme = '- /Users/kim/shop/docs/README.md';
  assert.equal(reading(inList(readme)), ['unread 2']);
  assert.equal(reading(inList(`- /Users/kim/shop/src/cart.ts\n${readme}`)), ['any src/cart.ts', 'any docs/README.md']);
});

test.run();
