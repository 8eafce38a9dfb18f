// What passes for "only adds tests", and so needs neither a replay nor a plan.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { onlyAddsTests } from '../../src/test-guard/read/additions.ts';
import { readTestFiles } from '../../src/test-guard/read/files.ts';

function isAddition(path: string, before: string, after: string) {
  const change = { path, kind: 'modify', oldId: 'a', newId: 'b', oldMode: '100644', newMode: '100644' } as const;
  const contents = new Map(Object.entries({ a: Buffer.from(before), b: Buffer.from(after) }));
  return onlyAddsTests(readTestFiles([change], contents).files[0]);
}

test('an import may gain a name, but not give an old name another meaning', () => {
  const file = (names: string) => `import { ${names} } from 'node:assert';\ntest('a', () => ok(equal(rate(), 8)));\n`;
  assert.ok(isAddition('a.test.js', file('equal, ok'), file('equal, ok, match')));
  assert.not(isAddition('a.test.js', file('equal, ok'), file('equal as other, ok, ok as equal')));
});

test("a line or a word added to a Rust doc example is an edit, and another item's example is not", () => {
  const before = '/// ```\n/// assert_eq!(app::one(), 1);\n/// ```\npub fn one() -> i32 { 1 }\n';
  assert.ok(isAddition('src/lib.rs', before, before + before.replaceAll('one', 'unit')));
  assert.not(isAddition('src/lib.rs', before, before.replace('```', '```should_panic')));
  assert.not(isAddition('src/lib.rs', before, before.replace('```', '```\n/// # return;')));
});

test("a line added to a Go example's output is an edit", () => {
  const before = 'package a\n\nfunc ExampleRate() {\n\tRate()\n\t// Output:\n\t// 8\n}\n';
  assert.ok(isAddition('a_test.go', before, `${before}\n// It is new.\nfunc TestRate(t *testing.T) { Rate() }\n`));
  assert.not(isAddition('a_test.go', before, before.replace('// 8', '// 8\n\t// 9')));
});

test.run();
