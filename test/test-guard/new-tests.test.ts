// A new test needs no plan unless it can end the run. A call that only has such a name does not.
import { test } from 'uvu';
import { assertBlocked, assertPassed } from '../support/assert.ts';
import { gatedRepo } from '../support/repo.ts';

const repo = gatedRepo({ config: { scope: { allow: ['tests'] } } });
let pushes = 0;

function push(path: string, text: string) {
  repo.git('reset', '--hard', 'origin/main');
  repo.commit({ [path]: text });
  return repo.push(`HEAD:refs/heads/try-${pushes++}`);
}

const javascript = (body: string, head = '') =>
  ['a.test.js', `${head}\ntest('stops', () => {\n  ${body}\n});\n`] as const;
const python = (body: string, head = '') => ['test_a.py', `${head}\ndef test_stops():\n    ${body}\n`] as const;

for (const [path, text] of [
  javascript('controller.abort();'),
  javascript('const { abort } = start();\n  abort();'),
  javascript('send({ abort() {}, quit: () => quit() });'),
  javascript('worker.process.kill();'),
  python('process = start()\n    process.kill()'),
  python('abort(404)', 'from flask import abort'),
]) {
  test(`passes: ${JSON.stringify(text)}`, () => void assertPassed(push(path, text)));
}

for (const [path, text] of [
  javascript('process.abort();'),
  javascript('globalThis.process.exit(0);'),
  javascript('exit(0);', "import { exit } from 'node:process';"),
  javascript('const { abort } = process;\n  abort();'),
  python('abort()', 'from os import abort'),
  python('exit(0)'),
  ['a_spec.rb', "it 'stops' do\n  abort('no')\nend\n"],
]) {
  test(`blocks: ${JSON.stringify(text)}`, () => void assertBlocked(push(path, text), 'can end or configure'));
}

test.run();
