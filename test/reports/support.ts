import * as assert from 'uvu/assert';
import { totalsOf } from '../../src/reports/report.ts';

/** A result in one line, such as `passed 2/0/1`: its state or reason, then its passed, failed and skipped tests. */
export function outcomeOf({ state, reason, report }) {
  const counts = report ? ` ${Object.values(totalsOf(report)).join('/')}` : '';
  return `${reason?.kind ?? state}${counts}`;
}

export function assertOutcome(result, expected: string) {
  assert.is(
    outcomeOf(result),
    expected,
    `${result.command}: ${outcomeOf(result)}, not ${expected}\n${result.tail ?? ''}`,
  );
}

/** A node:test file. */
export const nodeTests = (body: string) => `const { test, describe, after } = require('node:test');\n${body}\n`;
export const FAILS = "() => { throw new Error('no'); }";
