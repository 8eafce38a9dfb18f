import { spawn } from 'node:child_process';
import { stripVTControlCharacters } from 'node:util';
import { shellQuote } from '../../src/lib/text.ts';
import type { Result, RunOptions } from './sandbox.ts';

/** A line to type, which Enter follows; or a function that gives the exact keys to press. */
type Answer = string | (() => string);

/** Runs a command on a real terminal and types each answer when its question appears. Needs util-linux `script`. */
export function onTerminal(words: string[], dialogue: [question: string, answer: Answer][], { cwd, env }: RunOptions) {
  const child = spawn('script', ['-qec', words.map(shellQuote).join(' '), '/dev/null'], {
    cwd,
    env: { ...process.env, TERM: 'xterm', ...env },
    timeout: 120_000,
  });
  const pending = [...dialogue];
  let raw = '';
  let answeredUpTo = 0;
  child.stdout.setEncoding('utf8').on('data', (chunk) => {
    raw += chunk;
    if (pending.length === 0 || !raw.includes(pending[0][0], answeredUpTo)) return;
    answeredUpTo = raw.length;
    const [, answer] = pending.shift();
    child.stdin.write(typeof answer === 'string' ? `${answer}\r` : answer());
  });
  return new Promise<Result & { raw: string }>((resolve, reject) => {
    child.on('error', reject).on('close', (status) => {
      const output = stripVTControlCharacters(raw).replaceAll('\r', '');
      if (pending.length > 0) reject(new Error(`"${pending[0][0]}" was never asked:\n${output}`));
      resolve({ status, stdout: output, stderr: '', output, raw });
    });
  });
}
