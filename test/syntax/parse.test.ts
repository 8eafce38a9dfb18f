import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { parseSource } from '../../src/syntax/parse.ts';
import { fieldOf } from '../../src/syntax/tree-sitter.ts';

const SOURCES = {
  'a.py': '# 税 😀\ndef total(): pass\n',
  'a.go': '// 税 😀\nfunc total() {}\n',
  'a.rs': '// 税 😀\nfn total() {}\n',
  'a.java': '// 税 😀\nclass total {}\n',
  'a.cs': '// 税 😀\nclass total {}\n',
  'a.rb': '# 税 😀\ndef total; end\n',
};

for (const [path, text] of Object.entries(SOURCES)) {
  test(`parses ${path}, also after a syntax error`, () => {
    const broken = parseSource(path, `${text}) (]\n`.repeat(500));
    assert.equal(broken, { language: 'none', reason: 'not valid syntax' });
    assert.is(fieldOf(parseSource(path, text).root.children[1], 'name').text, 'total');
  });
}

test('the ending chooses the dialect of JavaScript', () => {
  assert.is(parseSource('a.ts', 'const a = <number>b;').language, 'javascript');
  assert.is(parseSource('a.tsx', 'const a = <number>b;').language, 'none');
  assert.is(parseSource('a.js', 'const a = <b />;').language, 'javascript');
});

test('a text is parsed once', () => {
  assert.is(parseSource('a.py', 'a = 1\n'), parseSource('b.py', 'a = 1\n'));
});

test('a tree can be read after many others have been parsed', () => {
  const { root } = parseSource('a.py', 'def total(amount, rate): return amount * rate\n');
  for (let index = 0; index < 50; index++) parseSource('a.py', `other = ${index}\n`);
  assert.is(fieldOf(root.children[0], 'parameters').text, '(amount, rate)');
});

test('reads the collections of C# 12', () => {
  const text = 'class A { int?[] b = []; void C(params ReadOnlySpan<int> d) => E([], [1]); }';
  assert.is(parseSource('a.cs', text).root.text, text);
});

test('says why a file is not parsed', () => {
  assert.is(parseSource('a.txt', 'a').reason, 'not in a known language');
  assert.is(parseSource('a.py', 'a = 1\n'.repeat(200_000)).reason, 'too large');
  assert.is(parseSource('a.js', 'a=1;'.repeat(2000)).reason, 'minified');
  assert.is(parseSource('a.go', '\0\0').reason, 'binary');
  assert.is(parseSource('a.py', `a = ${'[\n'.repeat(5000)}${']\n'.repeat(5000)}`).reason, 'not valid syntax');
  assert.is(parseSource('a.js', `a = ${'[\n'.repeat(50_000)}${']\n'.repeat(50_000)}`).reason, 'not valid syntax');
});

test.run();
