import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { statementsBeside, statementsOf } from '../../src/definitions/statements.ts';

// Lines whose meaning depends on their neighbours.
const LINES = {
  'a.ts': ["'use strict'", 'a()', 'b', '(c)', '/*', 'd()', '// */', 'if (e)', 'f()', 'else', 'g`', 'h`', 'i', 'j'],
  'a.py': ['a()', '@b', 'def c():', '  d', '# e', '  f', 'if g:', '  h', 'else:', '  i', 'j = """', 'k"""', 'l', 'm'],
  'a.go': ['package a', 'var b = 1 +', '2', '/*', 'var c int', '// */', 'func d() {', 'e()', '}', 'var f int'],
  'a.rs': ['use a;', '#[b]', 'fn c() {', 'd();', '}', '/*', 'struct E;', '// */', 'mod f;', 'mod g;'],
  'a.rb': ['a', 'b = <<E', 'c', 'E', 'd', '  .e', '=begin', 'f', '=end', 'def g', 'h', 'end', 'i', '__END__', 'j'],
};

const textsOf = (found) => (typeof found === 'string' ? found : found.nodes.map(({ type, text }) => [type, text]));

for (const [path, lines] of Object.entries(LINES)) {
  test(`${path}: parsing only the part that differs gives what parsing all does`, () => {
    const whole = `${lines.join('\n')}\n`;
    let borrowed = 0;
    for (let start = 0; start < lines.length; start++) {
      for (const length of [1, 2, 3]) {
        const shorter = `${lines.toSpliced(start, length).join('\n')}\n`;
        for (const [one, other] of [
          [whole, shorter],
          [shorter, whole],
        ]) {
          const known = statementsOf(path, other);
          if (typeof known === 'string') continue;
          const found = statementsBeside(known, path, one);
          assert.equal(textsOf(found), textsOf(statementsOf(path, one)), JSON.stringify([one, other]));
          if (found.nodes?.some((node) => known.nodes.includes(node))) borrowed++;
        }
      }
    }
    assert.ok(borrowed > 0);
  });
}

test.run();
