// Draws the README's picture: runs `git gates approve` in tmux, presses some keys, and saves the screen as an SVG.
// Run it with `npm run build && npx tsx scripts/picture.ts`.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { assertPassed } from '../test/support/assert.ts';
import { gatedRepo } from '../test/support/repo.ts';
import { projectRoot, run, tempFolder } from '../test/support/sandbox.ts';

const COLUMNS = 84;
const CELL = { width: 8.4, height: 20 };
const MARGIN = 18;
const TEXT = '#e6edf3';
/** By the terminal's colour code. */
const COLOURS = { 31: '#ff7b72', 32: '#56d364', 33: '#e3b341', 34: '#79c0ff', 35: '#d2a8ff', 36: '#56d4dd' };

const shop = (digits: number, rounding: string) => `export function board(number) {
  return String(number).padStart(${digits}, '0');
}

export function withTax(price) {
  return Math.${rounding}((price * 110) / 100);
}
`;

function branchOutsideItsPlan() {
  const repo = gatedRepo({ files: { 'src/shop.js': shop(2, 'floor') } });
  repo.git('branch', '-m', 'fix-board');
  repo.write({ 'plans/board.md': '# Widen the number board\n\n## Files to change\n\n- modify: src/shop.js#board\n' });
  assertPassed(repo.gates('approve', '--yes'));
  repo.commit({ 'src/shop.js': shop(3, 'round') }, 'Pad the number to three digits');
  return repo.root;
}

async function captureScreen(cwd: string) {
  const socket = join(tempFolder('tmux'), 'socket');
  const tmux = (...args: string[]) => assertPassed(run('tmux', ['-u', '-S', socket, ...args], { cwd })).stdout;
  async function screenWith(text: string) {
    for (let tries = 0; tries < 300; tries++) {
      const screen = tmux('capture-pane', '-p', '-e');
      if (screen.includes(text)) return screen;
      await sleep(200);
    }
    throw new Error(`The screen never showed "${text}":\n${tmux('capture-pane', '-p')}`);
  }
  tmux('new-session', '-d', '-x', `${COLUMNS}`, '-y', '24', "echo '$ git gates approve'; git gates approve; cat");
  try {
    await screenWith('left waiting');
    tmux('send-keys', 'd');
    await screenWith('@@ withTax');
    await sleep(1000);
    return (await screenWith('@@ withTax')).trimEnd().replace(/\n{3,}/g, '\n\n');
  } finally {
    tmux('kill-server');
  }
}

function toSvg(screen: string) {
  const lines = screen.split('\n');
  const spans: string[] = [];
  let style = { fill: TEXT, bold: false, dim: false };
  for (const [row, line] of lines.entries()) {
    let column = 0;
    // biome-ignore lint/suspicious/noControlCharactersInRegex: colour codes start with the escape character
    for (const [, codes, text] of line.matchAll(/\x1b\[([\d;]*)m|([^\x1b ]+| +)/g)) {
      for (const code of codes?.split(';').map(Number) ?? []) {
        if (code === 0) style = { fill: TEXT, bold: false, dim: false };
        else if (code === 1) style.bold = true;
        else if (code === 2) style.dim = true;
        else if (code >= 30 && code <= 39) style.fill = COLOURS[code] ?? TEXT;
      }
      if (text?.trim()) {
        // Each character is placed in its cell, so the columns line up in any font.
        const x = [...text].map((_, index) => (MARGIN + (column + index) * CELL.width).toFixed(1)).join(' ');
        const look = `fill="${style.fill}"${style.bold ? ' font-weight="bold"' : ''}${style.dim ? ' opacity=".65"' : ''}`;
        const escaped = text.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
        spans.push(`<text x="${x}" y="${MARGIN + 14 + row * CELL.height}" ${look}>${escaped}</text>`);
      }
      column += [...(text ?? '')].length;
    }
  }
  const width = Math.round(COLUMNS * CELL.width + 2 * MARGIN);
  const height = lines.length * CELL.height + 2 * MARGIN;
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" font-family="ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace" font-size="14">
<title>git gates approve</title>
<rect width="100%" height="100%" rx="8" fill="#0d1117"/>
${spans.join('\n')}
</svg>
`;
}

writeFileSync(join(projectRoot, 'docs/approve.svg'), toSvg(await captureScreen(branchOutsideItsPlan())));
