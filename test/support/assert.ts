import * as assert from 'uvu/assert';
import type { Result } from './sandbox.ts';

export function assertMentions({ output }: Result, ...parts: (string | RegExp)[]) {
  for (const part of parts) {
    const found = typeof part === 'string' ? output.includes(part) : part.test(output);
    assert.ok(found, `expected ${part} in:\n${output}`);
  }
  assert.not.match(output, 'failed unexpectedly', `a stack trace was printed:\n${output}`);
}

function assertExit(result: Result, status: number, parts: (string | RegExp)[]) {
  assert.is(result.status, status, `expected exit ${status}, got ${result.status}:\n${result.output}`);
  assertMentions(result, ...parts);
  return result;
}

export const assertPassed = (result: Result, ...parts: (string | RegExp)[]) => assertExit(result, 0, parts);

/** Exit 1, which is also what git gives when any hook fails. */
export const assertBlocked = (result: Result, ...parts: (string | RegExp)[]) => assertExit(result, 1, parts);

/** Exit 2: usage, config or environment. */
export const assertUndecided = (result: Result, ...parts: (string | RegExp)[]) => assertExit(result, 2, parts);
