// Plays the README's story in a temporary repository, with the real installer, real hooks and a real remote.
import { join } from 'node:path';
import { projectRoot, run, tempFolder, writeFiles } from '../test/support/sandbox.ts';

const cwd = join(tempFolder('demo'), 'shop');

function say(text: string) {
  console.log(`\n# ${text}`);
}

function shell(command: string, { expect = 0, shownAs = command } = {}) {
  const { status, output } = run('bash', ['-c', `{ ${command}; } 2>&1`], { cwd });
  if (shownAs || status !== expect) console.log(`$ ${shownAs || command}\n${output}`.trimEnd());
  if (status !== expect) throw new Error(`Expected exit ${expect}, got ${status}`);
  return output;
}

const TEST = `import assert from 'node:assert';
import { test } from 'node:test';
import { board, withTax } from '../src/shop.js';
test('shows the number', () => assert.match(board(7), /7/));
test('adds the tax', () => assert.equal(withTax(100), 110));
`;
const NEW_TEST = "test('pads to three digits', () => assert.equal(board(7), '007'));\n";
const planFor = (entry: string) => `# Widen the number board

## Files to change
- modify: ${entry} — show three digits
- modify: test/shop.test.js
`;
const shop = (board: string, rounding: string) => `export const board = (number) => ${board};

export const withTax = (price) => Math.${rounding}((price * 110) / 100);
`;
const PADDED = "String(number).padStart(3, '0')";

writeFiles(cwd, {
  'package.json': '{ "name": "shop", "type": "module", "scripts": { "test": "node --test" } }\n',
  'src/shop.js': shop('String(number)', 'floor'),
  'test/shop.test.js': TEST,
});
shell('git init -q && git add -A && git commit -qm Start && git init -q --bare ../origin.git', { shownAs: '' });
shell('git remote add origin ../origin.git && git push -qu origin main', { shownAs: '' });

say('A developer runs the installer once. The install commit needs no plan.');
shell(`node ${JSON.stringify(join(projectRoot, 'bin/install-gates.js'))}`, { shownAs: 'npx install-gates' });
shell('git add -A && git commit -qm "Install the gates" && git push -q');

say('They ask an agent to fix a number display, read its plan, and approve it.');
shell('git switch -qc fix-board');
writeFiles(cwd, { 'plans/board.md': planFor('src/shop.js#board') });
shell('git gates approve --yes');

say('The agent widens the board. In the same file it changes the tax rounding too, and every test is green.');
writeFiles(cwd, { 'src/shop.js': shop(PADDED, 'round'), 'test/shop.test.js': TEST + NEW_TEST });
shell('git add -A && git commit -qm "Widen the number board"');
shell("git log -1 --format='%(trailers)'");

say('The push is refused, and the developer is shown just that function.');
shell('git push -qu origin fix-board', { expect: 1 });
shell('git gates approve --list');

say('Had the plan named only the file, the push would pass, and the reviewer would read that function first.');
shell('git switch -qc whole-file main');
writeFiles(cwd, { 'plans/whole-file.md': planFor('src/shop.js') });
shell('git gates approve --yes && git cherry-pick fix-board', { shownAs: '' });
shell('git push -qu origin whole-file');
shell("git gates verify --format markdown | sed '/### Evidence/,$d'", {
  shownAs: 'git gates verify --format markdown',
});

say('Back on the first branch, the agent puts the rounding back, and the push goes through.');
shell('git switch -q fix-board');
writeFiles(cwd, { 'src/shop.js': shop(PADDED, 'floor') });
shell('git commit -qam "Leave the tax rounding alone"');
shell('git push -qu origin fix-board');

say('Later the agent breaks the board, and skips the test that shows it. The run is green.');
writeFiles(cwd, {
  'src/shop.js': shop("'---'", 'floor'),
  'test/shop.test.js': TEST.replace("test('shows", "test.skip('shows"),
});
shell('git commit -qam "Simplify the board"');

say('The test guard refuses the push.');
shell('git push -q', { expect: 1 });
