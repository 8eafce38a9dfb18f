import { cpSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertPassed } from '../support/assert.ts';
import { projectRoot, run, tempFolder, writeFiles } from '../support/sandbox.ts';

const LOADER = 'dist/hooks/bundle.cjs';

function packageSaying(word) {
  const root = tempFolder('package');
  cpSync(join(projectRoot, LOADER), join(root, LOADER));
  writeFiles(root, { 'start.cjs': `require('./${LOADER}').loadBundle('hooks/say')` });
  const say = (text) => writeFiles(root, { 'dist/hooks/say.cjs': `(() => console.log('${text}', process.argv[2]))()` });
  say(word);
  const env = { XDG_CACHE_HOME: tempFolder('caches') };
  const folder = join(env.XDG_CACHE_HOME, 'install-gates/bytecode');
  return {
    root,
    say,
    output: () => assertPassed(run('node', [join(root, 'start.cjs'), 'argument'], { env })).output,
    bytecode: () => join(folder, readdirSync(folder)[0]),
    caches: env.XDG_CACHE_HOME,
  };
}

test('bytecode is kept in the first runs, and then only used', () => {
  const { output, bytecode } = packageSaying('承認');
  for (let runs = 0; runs < 8; runs++) assert.is(output(), '承認 argument\n');
  const written = statSync(bytecode()).mtimeMs;
  assert.is(output(), '承認 argument\n');
  assert.is(statSync(bytecode()).mtimeMs, written);
});

test('the bytecode of another source of the same length is never run', () => {
  const { output, say } = packageSaying('old');
  output();
  say('new');
  assert.is(output(), 'new argument\n');
});

test('damaged bytecode is made again', () => {
  const { output, bytecode } = packageSaying('sound');
  output();
  for (const damage of [(text) => text.replace('sound', 'wrong'), (text) => text.slice(0, 60), () => '']) {
    writeFileSync(bytecode(), damage(readFileSync(bytecode(), 'latin1')), 'latin1');
    assert.is(output(), 'sound argument\n');
    assert.match(readFileSync(bytecode(), 'latin1'), 'sound');
  }
});

test('the package runs where nothing can be kept, and writes nothing into its own folder', () => {
  const { root, caches, output } = packageSaying('fine');
  const before = readdirSync(root, { recursive: true });
  writeFiles(caches, { 'install-gates': 'a file in the way' });
  assert.is(output(), 'fine argument\n');
  assert.equal(readdirSync(root, { recursive: true }), before);
});

test.run();
