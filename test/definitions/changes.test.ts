import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { changedDefinitions, sourceOf } from '../../src/definitions/changes.ts';

// Each case is a file before, the file after, and what is reported.
const CASES = {
  'a.tsx': [
    ['function a() { return 1 }\nconst b = 2', '// b\nconst b = (2);\n\nfunction a() {\n  return 1; /* a */\n}', ''],
    [`const a = { 'b': "it's", c: [1,], d: d }`, `const a = { b: 'it\\'s', c: [0x1], d, }`, ''],
    ['const a = x => b && (c && d)', 'const a = (x) => b && c && d', ''],
    ['type A = (B | C)', 'type A =\n  | B\n  | C;', ''],
    ['const a = <p>b <i>c</i></p>', 'const a = (\n<p>\n  b{" "}\n  <i>c</i>\n</p>)', ''],
    ['const a = <p>b <i>c</i></p>', 'const a = <p>b<i>c</i></p>', 'changed a'],
    ['const a = (1 + 2) * 3', 'const a = 1 + 2 * 3', 'changed a'],
    ['const a = [1, , 2]', 'const a = [1, 2]', 'changed a'],
    ['const a = { b: 1 }', 'const a = { [b]: 1 }', 'changed a'],
    ['const a = `x y`', 'const a = `x  y`', 'changed a'],
    ['const a = 1, b = 2', 'const a = 1, b = 3, c = 4', 'changed b, added c'],
    ['function a() {}', 'export function a() {}', 'changed a'],
    ['function a(b: string) {}', 'function a(b?: string) {}', 'changed a'],
    ['class A { b() {} #c = 1 }', 'class A { #c = 2; @cached b() {} d() {} }', 'changed A.c, changed A.b, added A.d'],
    ['class A { b() {} }', 'class A extends B { b() {} }', 'changed A'],
    ['class A { b() {} }', '', 'removed A'],
    ['start(1)', 'start(2)', 'changed top-level'],
    ['', 'start()', 'changed top-level'],
    ['export default () => 1', 'export default () => 2', 'changed default'],
    ['const a = 1\nexport { a }', 'const a = 1, b = 2\nexport { b, a }', 'added b'],
    ['const a = 1\nmodule.exports = { a }', 'const a = 1\nconst b = 2\nmodule.exports = { a, b }', 'added b'],
    ['A.prototype.b = function () {}', 'A.prototype.b = function (c) {}', 'changed A.b'],
    ["import { a } from 'a'", 'import \'c\'\nimport { b, a } from "a"', ''],
    ["const { a } = require('a')", "const { a, b } = require('a')", ''],
    ["import { a } from 'a'\na()", "import { a } from 'b'\na()", 'changed a'],
    ["import { a, b } from 'a'\na()", "import { a } from 'a'\na()", ''],
    ["import { fetch } from 'a'\nfetch()", 'fetch()', 'removed fetch'],
    ["import 'guard'", '', 'changed top-level'],
    ["import a from 'a'\nconst b = require('b')", '', 'removed a, removed b'],
    ["import { a, b } from 'a'\nconst c = () => a()", 'const c = () => 1', 'changed c'],
    ["import type A from 'a'\nimport { type B } from 'b'", '', ''],
    ['const a = () => Math.round(1)', "import Math from 'b'\nconst a = () => Math.round(1)", 'shadows Math'],
    ['const a = (b: B) => b + c.d', 'const b = 1, d = 2\nconst a = (b: B) => b + c.d', 'added b, added d'],
    ['const a = () => c[d]', 'const d = 2\nconst a = () => c[d]', 'shadows d'],
    ['class A { b() { this.c(d.e) } }', 'class A { b() { this.c(d.e) } c() {} e() {} }', 'shadows A.c, added A.e'],
    ['function a() {}', 'function a() {}\nfunction a() { b() }', 'changed a'],
    ['const a = () => b(c => c) + c', 'const c = 1\nconst a = () => b(c => c) + c', 'shadows c'],
    ['const a = () => b(c => c)', 'const c = 1\nconst a = () => b(c => c)', 'added c'],
    ['', 'Math.round = (a) => a', 'shadows Math.round'],
    ['const a = { b() {} }', 'const a = { b() {} }\na.b = () => 1\na.c = () => 1', 'shadows a.b, added a.c'],
    ['class A extends B {}\nA.c()', 'class A extends B { static c() {} }\nA.c()', 'shadows A.c'],
    ['class A {}', 'class A { constructor() {} }\nclass B { constructor() {} }', 'shadows A.constructor, added B'],
    ['class A { b() {} }', "class A { b() {} ['b']() { c } }", 'changed A.b'],
    ['module.exports = { a }', 'module.exports = { a }\nmodule.exports = { b }', 'changed top-level, added b'],
    ['app.use(a)\nconst b = app.get(), c = 1', 'const b = app.get(), c = 1\napp.use(a)', 'changed b'],
    ['module.exports = { ...a, b: 1, c() {} }', 'module.exports = { b: 1, ...a, c() {} }', 'changed b'],
    ['module.exports = { a: 1, b, c() {} }', 'module.exports = { c() {}, b, a: 1 }', ''],
    ['class A { b = 1; c = this.b; d = 2 }', 'class A { d = 2; c = this.b; b = 1 }', 'changed A.c'],
    ['const a = html`<b>c</b> <b>d</b>`', 'const a = html`<b>c</b><b>d</b>`', 'changed a'],
    ["import a from 'a'\na()", "import type a from 'a'\na()", 'removed a'],
    ["export * from 'a'", "export type * from 'a'", 'changed top-level'],
    ["import a from 'a' with { type: 'json' }", "import a from 'a' with { type: 'css' }", 'changed a'],
    ['a()\nfunction a() {}', 'function a() {}\na()', ''],
    ['const a = css`b: c; d: e`', 'const a = css`\n  b: c;\n  d: e;\n`', ''],
    [`const a = css\`b: \${c} \${d}\``, `const a = css\`b: \${c}\${d}\``, 'changed a'],
    ['const a = gql`{ b(c: "d, e") }`', 'const a = gql`{ b(c: "d,e") }`', 'changed a'],
    ["'use server'\na()", "import b from 'b'\n'use server'\na()", 'changed top-level'],
    ["'use server'\na()", "'use server'\nimport b from 'b'\na()", ''],
    ['#!/bin/node\na()', '#!/bin/bun\na()', 'changed top-level'],
  ],
  'a.py': [
    ['class A(Enum):\n  B = auto()', 'class A(Enum):\n  C = auto()\n  B = auto()', 'changed A, added A.C'],
    ['class A(Enum):\n  B = auto()', 'class A(Enum):\n  B = auto()\n  C = auto()', 'added A.C'],
    ['@dataclass\nclass A:\n  b: int', '@dataclass\nclass A:\n  c: int\n  b: int', 'changed A, added A.c'],
    [
      '@dataclass(kw_only=False)\nclass A:\n  b: int',
      '@dataclass(kw_only=False)\nclass A:\n  c: int\n  b: int',
      'changed A, added A.c',
    ],
    ['class A:\n  b = 1', 'class A:\n  c = 2\n  b = 1', 'added A.c'],
    ["def a(b):\n  'Doc.'\n  return b, 'c'", 'def a(\n    b,\n):\n    """More."""\n    return (b, "c")  # d', ''],
    ["A = u'b' 'c'; B = 0XF", 'B = 0xf\nA = (\n  "bc"\n)', ''],
    ['class A(): pass', 'class A:\n  def b(self): pass', 'added A.b'],
    ['A = (1,)', 'A = (1)', 'changed A'],
    ['A = b[1,]', 'A = b[1]', 'changed A'],
    ["A = 'b\\n'", "A = r'b\\n'", 'changed A'],
    ["A = 'b\\n c'", "A = 'b\\n d'", 'changed A'],
    ["A = f'{b:>3}'", "A = f'{b:>4}'", 'changed A'],
    ["A = '{b}'", "A = f'{b}'", 'changed A'],
    ['def a():\n  if b:\n    c()\n    d()', 'def a():\n  if b:\n    c()\n  d()', 'changed a'],
    ['@login\ndef a(): pass', 'def a(): pass', 'changed a'],
    ['class A:\n  b: int\n  c: int', 'class A:\n  c: int\n  b: int', 'changed A'],
    ['import a.b', 'import a.c\nimport a.b\nif TYPE_CHECKING:\n  from d import e', ''],
    ['from . import a, b\ndef c(): b.d()', 'from . import b\ndef c(): b.d()', 'removed a'],
    ['import a.b\nfrom c import d\ndef e(): a.b.f(d)', 'def e(): 1', 'changed e'],
    ['import a.b\nimport a.c\ndef d(): a.c.e()', 'import a.c\ndef d(): a.c.e()', 'removed a'],
    ['from a import b as b\ndef c(): b()', 'def c(): 1', 'changed c, removed b'],
    ['from a import b\n__all__ = ["b"]\ndef c(): b()', '__all__ = ["b"]\ndef c(): 1', 'changed c, removed b'],
    ['__all__ = ["a"]\ndef a(): 1', '__all__ = ["a", "b"]\ndef a(): 1\ndef b(): 2', 'added __all__.b, added b'],
    ['__all__ = ["a", "b"]', "__all__ = ['a']", 'removed __all__.b'],
    ['if TYPE_CHECKING:\n  from a import B', '', ''],
    ['def a(): round(1)', 'from b import round\ndef a(): round(1)', 'shadows round'],
    ['def a(): round(1)', 'from b import *\ndef a(): round(1)', 'changed top-level'],
    ['def a(b): c = d(e=b)', 'b = c = e = 1\ndef a(b): c = d(e=b)', 'added b, added c, added e'],
    ['A = [b for b in c] + b', 'b = 1\nA = [b for b in c] + b', 'shadows b'],
    ['A = 8\nB = A\nA = 9', 'A = 8\nA = 9\nB = A', 'changed B'],
    ["A = f'{b=}'", "A = f'{b = }'", 'changed A'],
    ['from a import b\ndef c(): b()', 'if TYPE_CHECKING:\n  from a import b\ndef c(): b()', 'removed b'],
    ['import a.b\nimport a.c\ndef d(): a.b.e(a.c)', 'import a.c\ndef d(): a.b.e(a.c)', 'removed a'],
    ['A = 1\nif b:\n  A = 2', 'if b:\n  A = 2\nA = 1', 'changed A'],
  ],
  'a.go': [
    ['func a() (int) { b(); if (c) { d(1) } }', 'func a() int {\n\tb() // e\n\tif c {\n\t\td(\n1,\n)\n}\n}', ''],
    ['const A = 1', 'const (\n\tB = 2\n\tA = 1\n)', 'added B'],
    ['const (\nA = iota\nB\n)', 'const (\nA = iota\nC\nB\n)', 'added C, changed B'],
    ['func (b *Bill[T]) Total() { c(1) }', 'func (b *Bill[T]) Total() { c(2) }', 'changed Bill.Total'],
    ['type A struct{ b int }', 'type A struct{ b int `json:"b"` }', 'changed A'],
    ['import "crypto/rand"', 'import (\n"fmt"\n"math/rand"\n)', 'changed rand'],
    ['//go:embed a\nvar A string', '//go:embed b\nvar A string', 'changed A'],
    ['func a() { len(b) }', 'func a() { len(b) }\nfunc len() {}', 'shadows len'],
    ['var A = 1', 'const A = 1', 'changed A'],
    ['func a() {}', 'func a() {}\nfunc init() { b = 2 }', 'shadows init'],
    ['func a() {}', 'func a() {}\nvar _ = b(2)', 'changed top-level'],
    ['func a() {}', 'func a() {}\nvar _ B = C{1, 2}', ''],
  ],
  'a.rs': [
    ['fn a() { match b { 1 => c, _ => return } }', '/// d\nfn a() { match b { 1 => { c } _ => { return; } } }', ''],
    ['fn a() { m!(b, "c"); }\nuse d::{e, f};', 'use d::f;\nuse d::e;\nfn a() {\n m!(\nb,\n"c",\n);\n}', ''],
    ['fn a((b, _): C) {}', 'fn a((b, _,): C) {}', ''],
    ['fn a() { b() }', 'fn a() { b(); }', 'changed a'],
    ['fn a() { m!(b + c); }', 'fn a() { m!(b - c); }', 'changed a'],
    ['fn a() { m!(b, (c,)); }', 'fn a() { m!(b, (c)); }', 'changed a'],
    ['fn a() { m!(b(c), (d, e)); }', 'fn a() { m!(b(c,), (d, e,)); }', ''],
    ['const A: B = (1,);', 'const A: B = (1);', 'changed A'],
    ['#[derive(A)]\nstruct B;', '#[derive(A, C)]\nstruct B;', 'changed B'],
    ['impl<T> A<T> { fn b() { 1 } }', 'impl<T> A<T> { fn b() { 2 } }', 'changed A.b'],
    ['impl A { fn b() {} }', '#[cfg(test)]\nimpl A { fn b() {} }', 'changed A.b'],
    ['impl From<B> for A { fn from() {} }', 'impl From<C> for A { fn from() {} }', 'changed A.from'],
    ['mod tests { fn a() {} }', 'mod tests { use b::c; fn a() {} fn d() {} }', 'added tests.d'],
    ['pub use a::B;', '', 'changed top-level'],
    ['extern crate a;\nuse b::C;', '', 'removed a'],
    ['extern crate a;\nfn b() { a::c() }', 'fn b() {}', 'changed b'],
    ['pub use a::B as C;', 'pub use a::B as D;', 'changed top-level'],
    ['use a::*;', 'use b::*;', 'removed a::*'],
  ],
  'A.java': [
    [
      'class A { static final int B = 1; void c() {} }',
      'class A { void c() {} /** d */ final static int B = (1); }',
      '',
    ],
    ['class A { int b = 1, c = 2; }', 'class A { int b = 1, c = 3; }', 'changed A.c'],
    ['class A { void b() {} void b(int c) {} }', 'class A { void b(int c) {} void b() {} }', ''],
    ['class A { void b(long c) {} }', 'class A { void b(long c) {} void b(int c) {} }', 'changed A.b'],
    ['class A { @Secured void b() {} }', 'import c.*;\nclass A { void b() {} }', 'changed A.b'],
    ['enum A { B, C; void d() {} }', 'enum A { C, B; void d() { e(); } }', 'changed A, changed A.d'],
    ['enum A { B, C }', 'enum A { B, D, C }', 'changed A, added A.D'],
    ['enum A { B, C }', 'enum A { B, C, D }', 'added A.D'],
    ['class A { void b() { c(); } }', 'class A { void b() { c(); } void c() {} }', 'shadows A.c'],
    ['import static a.Up.*;', 'import static a.Down.*;', 'removed a/Up/*'],
  ],
  'A.cs': [
    [
      'namespace N { class A { int B => 1; } }',
      'using C;\nnamespace N;\n#region\nclass A { int B => 1; }\n#endregion',
      '',
    ],
    [
      'class A { const int B = 1; int C { get; } }',
      'class A { const int B = 2; int C { get; set; } }',
      'changed A.B, changed A.C',
    ],
    ['class A { [Authorize] void B() {} }', 'class A { void B() {} }', 'changed A.B'],
    ['class A { int[] B = []; }', 'class A { int[] B = _0; }', 'changed A.B'],
    ['class A { int[,] B; }', 'class A { int[] B; }', 'changed A.B'],
    ['class A { string B = $"{c:N2} d"; }', 'class A { string B = $"{c:N3} d"; }', 'changed A.B'],
    ['class A {\n#if X\nvoid B() {}\n#endif\n}', 'class A {\n#if Y\nvoid B() {}\n#endif\n}', 'changed A.B'],
    ['using A;\nusing B;', 'using A;', ''],
    ['global using A;', '', 'changed top-level'],
    ['', 'global using A;', ''],
    ['using A;', 'using B;', 'removed using A'],
  ],
  'a.rb': [
    ["def a b\n  c 'd', :e => 1\n  f { |g| h }\nend", 'def a(b) # i\n c("d", e: 1)\n f do |g|\n h\n end\nend', ''],
    ["A = 'b\\n'", 'A = "b\\n"', 'changed A'],
    ['module M\nclass A\ndef b; 1; end\nend\nend', 'module M\nclass A\ndef b; 2; end\nend\nend', 'changed M.A.b'],
    ['class A\nprivate\ndef b; end\nend', 'class A\ndef b; end\nprivate\ndef c; end\nend', 'changed A.b, added A.c'],
    ['class A\nbefore_action :b\nend', 'class A\nend', 'changed A'],
    ['class A\nattr_reader :b\nend', "require 'd'\nclass A\nattr_reader :b, :c\nend", 'added A.c'],
    ['A = <<~E\n  b\nE\n', 'A = <<~E\n  c\nE\n', 'changed A'],
    ['A = b { |c,| c }', 'A = b { |c| c }', 'changed A'],
    ['# frozen_string_literal: true\nA = 1', 'A = 1', 'changed top-level'],
  ],
};

for (const [path, cases] of Object.entries(CASES)) {
  for (const [before, after, expected] of cases) {
    test(`${path}: ${JSON.stringify(before)} to ${JSON.stringify(after)}`, () => {
      const { changes, unreadable } = changedDefinitions(path, `${before}\n`, `${after}\n`);
      assert.is(unreadable ?? changes.map(({ how, name }) => `${how} ${name}`).join(', '), expected);
    });
  }
}

test('a file that cannot be parsed, before or after, is judged whole', () => {
  assert.equal(changedDefinitions('a.py', 'a = 1', 'def ('), { unreadable: 'not valid syntax' });
  assert.equal(changedDefinitions('a.py', 'def (', 'a = 1'), { unreadable: 'not valid syntax' });
  const chain = `const a = b${'\n.c'.repeat(50_000)}`;
  assert.ok(changedDefinitions('a.js', chain, `${chain}.d`).unreadable);
});

test('gives the line and the source of a definition', () => {
  const text = 'class A(B):\n  @c\n  def d(self):\n    return 1\n';
  assert.is(changedDefinitions('a.py', text.replace('1', '2'), text).changes[0].line, 2);
  const exported = 'exports.a = a;\n\nfunction a() { return 1; }\n';
  assert.is(changedDefinitions('a.js', exported.replace('1', '2'), exported).changes[0].line, 3);
  assert.is(sourceOf('a.py', text, 'A.d'), '  @c\n  def d(self):\n    return 1\n');
  assert.is(sourceOf('a.js', 'export const a = 1;', 'a'), 'export const a = 1;\n');
  assert.is(sourceOf('a.js', 'let a = 1, b = 2;', 'b'), 'let …;\nb = 2\n');
  assert.is(sourceOf('a.py', text, 'A'), 'class A(B):\n  …\n');
});

test.run();
