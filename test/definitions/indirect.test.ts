import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { changedDefinitions } from '../../src/definitions/changes.ts';

// Each case is a file before, the file after, and what is reported if the plan names only `named`.
const CASES = {
  'a.ts': [
    ['const a = 1', 'const a = 1\n// eslint-disable-next-line\nexport const b = 2', 'added b'],
    ['const a = 1', '// @ts-expect-error\nconst a = 1', 'changed a'],
    ['const a = 1\nconst b = 2\nconst c = 3', 'const c = 3\nconst a = 1\nconst b = 2', 'moved c'],
    ['function a() {}\nfunction named() {}', 'function named() {}\nfunction a() {}', ''],
    ["import a from 'a'\nimport b from 'b'", "import b from 'b'\nimport a from 'a'", ''],
    [
      'class A extends B {}',
      'class A extends B { c() {} #d() {} private e() {} }',
      'overrides A.c, added A.d, added A.e',
    ],
    ['class A {}', 'class A { c() { d() } toString() {} }', 'added A.c, overrides A.toString'],
    ['', 'class A extends B { c() {} }', 'added A'],
    ['', 'const a = patch(), b = () => patch(), c = [1]', 'runs a, added b, added c'],
    ['', 'const a = (Math.round = f)\nexports.b = () => c()', 'runs a, added b'],
    ['function a() {\n  b()\n}', 'function a() {\n  // @ts-ignore\n  b()\n}', 'changed a'],
    ['function a() {}', '/* eslint-disable */\nfunction a() {}', 'changed top-level'],
    ['function a() {}', '// Says why.\nfunction a() {}\nfunction b() {\n  // @ts-ignore\n}', 'added b'],
    ['function named() {\n  b()\n}', 'function named() {\n  c() // eslint-disable-line\n}', 'changed named'],
  ],
  'a.py': [
    ['named = 1\nb = 2', 'import c  # noqa\nnamed = 1  # noqa\nb = 2', 'changed named'],
    [
      '@get("/me")\ndef a(): pass\n@get("/*")\ndef b(): pass',
      '@get("/*")\ndef b(): pass\n@get("/me")\ndef a(): pass',
      'moved a',
    ],
    ['class A(Enum):\n  B = auto()', 'class A(Enum):\n  C = auto()\n  B = auto()', 'inserted A.C'],
    ['class A:\n  b: int', 'class A:\n  b: int\n  c: int\n  @property\n  def d(self): e()', 'added A.c, added A.d'],
    ['class A(B):\n  c = 1', 'class A(B):\n  c = 1\n  def save(self): pass', 'overrides A.save'],
    ['', '@register\ndef a(): pass\nb = [c() for c in d]\ne = lambda: f()', 'runs a, runs b, added e'],
    ['def a():\n  return b', 'def a():\n  return b  # noqa', 'changed a'],
    ['def named():\n  return b', 'def named():\n  return c  # type: ignore', 'changed named'],
    ['def a():\n  return b  #noqa', 'def a():\n    return b  # noqa', ''],
  ],
  'a.go': [
    ['package a\ntype A struct{ B }', 'package a\ntype A struct{ B }\nfunc (a A) C() {}', 'overrides A.C'],
    ['package a\ntype A struct{ b B }', 'package a\ntype A struct{ b B }\nfunc (a A) C() { d() }', 'added A.C'],
    ['package a', 'package a\nvar b = register()', 'runs b'],
  ],
  'a.rs': [
    ['impl B for A { fn c() {} }', 'impl B for A { fn c() {} fn d() {} }', 'overrides A.d'],
    ['impl A { fn c() {} }', 'impl A { fn c() {} fn d() { e() } }', 'added A.d'],
    ['fn a() { let (b) = c; }', 'fn a() { let (b,) = c; }', 'changed a'],
  ],
  'A.java': [
    ['enum A { B }', 'enum A { C, B, D }', 'inserted A.C, added A.D'],
    ['class A extends B {}', 'class A extends B { void c() {} private void d() { e(); } }', 'overrides A.c, added A.d'],
    ['class A {}', 'class A { static int b = c(); }', 'runs A.b'],
  ],
  'A.cs': [
    [
      'class A : B {}',
      'class A : B { override void C() {} int D() => E(); int F { get { return E(); } } }',
      'overrides A.C, added A.D, added A.F',
    ],
    ['class A {}', '#pragma warning disable\nclass A {}', 'changed top-level'],
  ],
  'a.rb': [
    ['class A\n  include B\nend', 'class A\n  include B\n  def c; end\nend', 'overrides A.c'],
    ['', 'A = register(1)\nB = [1].freeze\ndef c; d(1); end', 'runs A, added B, added c'],
    ['def a\n  <<-B\n  c\n  B\nend', 'def a\n  <<-B\n    c\n  B\nend', 'changed a'],
    ['A = <<B\nc\nB\n', 'A = <<B\n  c\nB\n', 'changed A'],
    ['def a\n  <<~B\n  c\n  B\nend', 'def a\n  <<~B\n    c\n  B\nend', ''],
  ],
};

for (const [path, cases] of Object.entries(CASES)) {
  test(path, () => {
    const reported = ([before, after]) =>
      changedDefinitions(path, `${before}\n`, `${after}\n`, (name) => name === 'named')
        .changes.map(({ name, how }) => `${how} ${name}`)
        .join(', ');
    assert.equal(
      cases.map((each) => [each[1], reported(each)]),
      cases.map(([, after, expected]) => [after, expected]),
    );
  });
}

test.run();
