import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { printable, shellQuote } from '../../src/lib/text.ts';
import { run } from '../support/sandbox.ts';

test('bash reads every quoted word back as it was', () => {
  const words = ['src/a.ts', 'a b', "it's", '$(id)', '`id`', '日本語', 'a\nb', "\u001b[2J'\\", '*', '~', '', '\u202ea'];
  const { stdout } = run('bash', ['-c', `printf '%s\\0' ${words.map(shellQuote).join(' ')}`]);
  assert.equal(stdout.split('\0').slice(0, -1), words);
});

test('escape sequences and line breaks are shown, not obeyed', () => {
  assert.is(printable('a\u001b[2J\nb\u202e'), 'a\\u001b[2J\\nb\\u202e');
});

test.run();
