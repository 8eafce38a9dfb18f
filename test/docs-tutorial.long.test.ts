// Runs the commands of the tutorial, taken from the page, and compares their output with what the page shows.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { shellQuote } from '../src/lib/text.ts';
import { installerBin } from './support/install.ts';
import { projectRoot, run, tempFolder } from './support/sandbox.ts';

const page = readFileSync(join(projectRoot, 'docs/guides/first-task.md'), 'utf8');

/** An `sh` block is one step. In a `console` block, each `$` line is a step with its output below it. */
const steps = [...page.matchAll(/^```(sh|console)\n(.*?)^```/gms)].flatMap(([, language, text]) =>
  language === 'sh'
    ? [{ command: text, shown: '' }]
    : text
        .split(/^\$ /m)
        .slice(1)
        .map((step) => ({ command: step.slice(0, step.indexOf('\n')), shown: step.slice(step.indexOf('\n')) })),
);

const withoutIdsAndTimes = (text: string) =>
  text
    .replace(/\d{4}-\d\d-\d\d/g, 'DATE')
    .replace(/\b[0-9a-f]{6,}\b/g, 'ID')
    .replace(/ms=\d+|[\d.]+ m?s\b(?!=)/g, 'TIME');

test('each command of the tutorial does and prints what the page says', () => {
  assert.ok(steps.length > 10);
  const folderFile = join(tempFolder('state'), 'cwd');
  let cwd = tempFolder('tutorial');
  for (const { command, shown } of steps) {
    // test/tools/install-command.test.ts runs the install script itself, which needs the registry.
    const script = command.replace(/^node .*install\.js/, () => `node ${shellQuote(installerBin)}`);
    const { status, stdout } = run('bash', ['-ec', `exec 2>&1\n${script}\npwd > ${shellQuote(folderFile)}`], { cwd });
    assert.is(status, shown.includes('✖') ? 1 : 0, `${command}\n${stdout}`);
    // A line with only "…" stands for output that the page leaves out.
    for (const part of shown.split(/^…$/m)) {
      assert.ok(withoutIdsAndTimes(stdout).includes(withoutIdsAndTimes(part.trim())), `${command}\n${stdout}`);
    }
    cwd = readFileSync(folderFile, 'utf8').trim();
  }
});

test.run();
