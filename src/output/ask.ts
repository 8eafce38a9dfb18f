// Asks the user questions on the terminal.
import { createInterface } from 'node:readline/promises';
import { GatesError } from '../lib/error.ts';
import { printError } from './terminal.ts';

export function hasTerminal(): boolean {
  return Boolean(process.stdin.isTTY && process.stderr.isTTY);
}

/** One typed line. Ctrl-C and Ctrl-D cancel the command. */
export async function ask(question: string): Promise<string> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<undefined>((resolve) => terminal.once('close', () => resolve(undefined)));
  const answer = await Promise.race([terminal.question(`${question} `).catch(() => undefined), closed]);
  terminal.close();
  if (answer !== undefined) return answer.normalize('NFKC').trim();
  printError('');
  throw new GatesError('Cancelled');
}

export async function confirm(question: string, byDefault = false): Promise<boolean> {
  const answer = await ask(`${question} ${byDefault ? '[Y/n]' : '[y/N]'}`);
  return answer === '' ? byDefault : /^y(es)?$/i.test(answer);
}

export async function choose<Choice>(
  question: string,
  choices: readonly Choice[],
  labelOf: (choice: Choice) => string,
): Promise<Choice> {
  printError(choices.map((choice, index) => `  ${index + 1}) ${labelOf(choice)}`).join('\n'));
  for (;;) {
    const choice = choices[Number(await ask(`${question} [1-${choices.length}]`)) - 1];
    if (choice !== undefined) return choice;
  }
}
