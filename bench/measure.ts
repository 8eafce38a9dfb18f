import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { assertBlocked, assertPassed } from '../test/support/assert.ts';
import { type Result, type RunOptions, run, tempFolder } from '../test/support/sandbox.ts';

export interface Contender {
  /** Not timed. */
  prepare?: () => void;
  /** Must exit 0, unless it is meant to be blocked. */
  run: () => Result;
  isBlocked?: boolean;
  /** Not timed. Throws unless the work was done. */
  confirm?: (result: Result) => void;
}

export const bareNode: Contender = { run: () => run(process.execPath, ['-e', '0']) };

const emptyProgram: Contender = { run: () => run('true', []) };

/**
 * Each contender's median time in milliseconds. They take turns, so that all meet the same noise. A first round
 * warms the caches and is not counted, and neither is the time that this process takes to start any program.
 */
export function race<Name extends string>(contenders: Record<Name, Contender>, rounds: number): Record<Name, number> {
  const field = [emptyProgram, ...Object.values<Contender>(contenders)];
  const times = Array.from({ length: rounds + 1 }, () => field.map(timeOnce)).slice(1);
  const [overhead, ...medians] = field.map((_, index) => median(times.map((round) => round[index])));
  return Object.fromEntries(Object.keys(contenders).map((name, index) => [name, medians[index] - overhead])) as Record<
    Name,
    number
  >;
}

function timeOnce(contender: Contender): number {
  contender.prepare?.();
  const started = performance.now();
  const result = contender.run();
  const ms = performance.now() - started;
  (contender.isBlocked ? assertBlocked : assertPassed)(result);
  contender.confirm?.(result);
  return ms;
}

const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1];

/** The most memory that any one process of a command held, by GNU time. */
export function peakMemory(command: string[], options: RunOptions): { result: Result; megabytes: number } {
  const report = join(tempFolder('time'), 'kilobytes');
  const result = assertPassed(run('time', ['--format=%M', `--output=${report}`, ...command], options));
  return { result, megabytes: (Number(readFileSync(report, 'utf8')) * 1024) / 1e6 };
}
