// A small project with real hooks, for stories that end in a push.
import { assertBlocked, assertPassed } from '../support/assert.ts';
import type { Files } from '../support/sandbox.ts';
import { guarded } from './replay-support.ts';

export const HEADER = `const { test } = require('node:test');
const assert = require('node:assert');
const { rate } = require('../src/rate.js');
`;
export const PINS = "test('pins the rate', () => {\n  assert.equal(rate(), 8);\n});\n";
export const IS_SMALL = "test('is small', () => {\n  assert.ok(rate() < 100);\n});\n";
export const rate = (value: number) => ({ 'src/rate.js': `exports.rate = () => ${value};\n` });

/** Each of `passes`, `blocks` and `runsFor` starts again from the approved plan. */
export function story(run: string, files: Files, plan = '- test/') {
  const { repo, runsOf } = guarded({ run, files: { ...rate(8), ...files }, plan });
  const start = repo.git('rev-parse', 'HEAD');
  let pushes = 0;
  const push = () => repo.push(`HEAD:refs/heads/try-${pushes++}`);
  const commit = (change: Files) => {
    repo.git('reset', '--hard', start);
    repo.commit(change);
  };
  return {
    repo,
    passes(change: Files) {
      commit(change);
      assertPassed(push());
    },
    blocks(change: Files, ...mentions: string[]) {
      commit(change);
      assertBlocked(push(), ...mentions);
    },
    /** The runs that the push adds to the commit's own. */
    runsFor(change: Files) {
      commit(change);
      return runsOf(() => assertPassed(push()));
    },
  };
}
