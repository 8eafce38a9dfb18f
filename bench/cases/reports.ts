import * as assert from 'uvu/assert';
import { type Figure, ratio } from '../figure.ts';
import { race } from '../measure.ts';
import { gatedProject } from '../project.ts';

const FILES = 4;
// With fewer, the noise is as large as the distance to the limit.
const ROUNDS = 61;
// node:test starts a process for each file, and each loads the hooks, so it pays the most.
const TEST_FILE = `const { test } = require('node:test');
const { pbkdf2Sync } = require('node:crypto');
for (let n = 0; n < 50; n++) test('case ' + n, () => { pbkdf2Sync('a', 'b', 5000, 32, 'sha512'); });`;

export function reports(): Figure[] {
  const files = Object.fromEntries(Array.from({ length: FILES }, (_, n) => [`unit/${n}.test.cjs`, TEST_FILE]));
  const run = 'node --test unit/*.test.cjs';
  const repo = gatedProject(files, { config: { checks: { on: { run }, off: { run, report: false } } } });
  const check = (name: string, line: string) => ({
    run: () => repo.gates('check', '--force', name),
    confirm: ({ output }) => assert.match(output, line),
  });
  const { on, off } = race({ on: check('on', '200 tests'), off: check('off', 'off passed') }, ROUNDS);
  return [ratio('a suite with a test report / without', on, off, { must: 1.03 })];
}
