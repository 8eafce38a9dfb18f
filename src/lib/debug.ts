// The trace that GATES_DEBUG=1 prints to stderr: git calls, checks and decisions, each with its time.
import { writeSync } from 'node:fs';
import { tryOrUndefined } from './error.ts';
import { printable } from './text.ts';

export const isDebugging = !['', '0', 'false'].includes(process.env.GATES_DEBUG ?? '');

/** Prints one line, after the milliseconds since this process started. */
export function debug(message: string): void {
  if (!isDebugging) return;
  const elapsed = (process.uptime() * 1000).toFixed(0).padStart(5);
  // Synchronous, so that the line is out even if the process is killed next. A closed stderr must not fail the gate.
  tryOrUndefined(() => writeSync(2, `gates ${elapsed} ms  ${printable(withoutPasswords(message))}\n`));
}

/** Starts timing a step. Call the result with the step's outcome to print both. */
export function debugTimer(step: string): (outcome: string) => void {
  const started = process.uptime();
  return (outcome) => debug(`${step} → ${outcome} (${((process.uptime() - started) * 1000).toFixed(1)} ms)`);
}

/** Traces are pasted into bug reports, and a remote's URL may hold a token. */
const withoutPasswords = (text: string): string => text.replace(/(https?:\/\/)[^/@\s]+@/g, '$1');
