// A longer run: npm run test:model -- --sequences 2000 [--seed N]
import { rmSync } from 'node:fs';
import { parseArgs } from 'node:util';
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { sequences, World } from './steps.ts';

const options = { sequences: { type: 'string', default: '10' }, seed: { type: 'string', default: '1' } } as const;
const { values } = parseArgs({ options });

test('after any sequence of work, a push passes exactly when the oracle says so', () => {
  const outcomes = new Map();
  fc.assert(
    fc.property(sequences, (steps) => {
      const world = new World(outcomes);
      for (const step of steps) world[step.name](step);
      rmSync(world.repo.path('..'), { recursive: true });
    }),
    { seed: Number(values.seed), numRuns: Number(values.sequences), includeErrorInReport: true, endOnFailure: true },
  );
  console.log(Object.fromEntries(outcomes));
  assert.ok(outcomes.has('passed') && outcomes.size > 1, 'some pushes pass and some are blocked');
});

test.run();
