// Writes to stdout and stderr, in colour where both are a terminal.
import { isatty } from 'node:tty';
import { styleText } from 'node:util';

const wantsColour = !process.env.NO_COLOR && process.env.TERM !== 'dumb';

export const hasColour = wantsColour && isatty(1) && isatty(2);

function paint(style: Parameters<typeof styleText>[0]) {
  return (text: string) => (hasColour ? styleText(style, text, { validateStream: false }) : text);
}

export const colour = {
  bold: paint('bold'),
  dim: paint('dim'),
  red: paint('red'),
  green: paint('green'),
  yellow: paint('yellow'),
  cyan: paint('cyan'),
};

export const marks = {
  pass: colour.green('✔'),
  block: colour.red('✖'),
  warn: colour.yellow('!'),
  note: colour.dim('·'),
};

/** A command's result. */
export function print(text: string): void {
  process.stdout.write(`${text}\n`);
}

/** Everything else: hooks, progress, warnings. */
export function printError(text: string): void {
  process.stderr.write(`${text}\n`);
}

/** The caller must name the type, one of findings/json/: with none, the call does not compile. */
export function printJson<Json extends object = never>(result: NoInfer<Json>): void {
  print(JSON.stringify({ version: 1, ...result }, null, 2));
}
