import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { compileGlob, compileGlobs } from '../../src/config/glob.ts';

for (const [glob, matched, unmatched] of [
  ['src/*.ts', 'src/.a.ts', 'src/deep/a.ts'],
  ['src/**', 'src/deep/a.ts', 'src'],
  ['src/', 'src/deep/a.ts', 'src2/a.ts'],
  ['pkg/*/', 'pkg/a/b/c', 'pkg/a'],
  ['**/*.md', 'a.md', 'a.mdx'],
  ['*.{js,ts}', 'a.ts', 'a.rs'],
  ['app/[id]/*.tsx', 'app/[id]/page.tsx', 'app/i/page.tsx'],
  ['app/(shop)/@side/+a?/*', 'app/(shop)/@side/+a?/x', 'app/shop/@side/+ab/x'],
  ['a|b/*', 'a|b/c', 'b/c'],
  ['{{name}}/*', '{{name}}/a', 'name/a'],
  ['docs/**', 'docs/line\nbreak', 'Docs/a'],
  ['が/*', 'が/a'.normalize('NFD'), 'か/a'],
]) {
  test(`${glob} matches ${JSON.stringify(matched)}, not ${unmatched}`, () => {
    assert.equal([matched, unmatched].map(compileGlob(glob)), [true, false]);
  });
}

test('"!" leaves names out, also with nothing else in the list', () => {
  assert.equal(['main', 'fix/a'].map(compileGlobs(['**', '!main'])), [false, true]);
  assert.equal(['main', 'fix/a'].map(compileGlobs(['!main'])), [false, true]);
  assert.is(compileGlobs([])('main'), false);
});

test.run();
