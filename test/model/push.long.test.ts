// A longer run: npm run test:model -- --sequences 2000 [--seed N] [--keep-going]
import { parseArgs } from 'node:util';
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { removeFolder } from '../support/sandbox.ts';
import { sequences, World } from './steps.ts';

const { values } = parseArgs({
  options: {
    sequences: { type: 'string', default: '20' },
    seed: { type: 'string', default: '1' },
    /** Runs only the sequence with this number. */
    only: { type: 'string' },
    'keep-going': { type: 'boolean' },
  },
});

test('after any sequence of work, a push passes exactly when the oracle says so', () => {
  const counts: Record<string, number> = {};
  const count = (what: string) => {
    counts[what] = (counts[what] ?? 0) + 1;
  };
  const failed: number[] = [];
  const all = fc.sample(sequences, { seed: Number(values.seed), numRuns: Number(values.sequences) });
  for (const [number, steps] of all.entries()) {
    if (values.only && Number(values.only) !== number) continue;
    const world = new World(count);
    try {
      for (const step of steps) {
        count(`step: ${step.name}`);
        world[step.name](step);
      }
      count('sequences that agree');
    } catch (error) {
      failed.push(number);
      const listing = steps.map((step) => JSON.stringify(step)).join('\n');
      console.log(`\nFailed: --seed ${values.seed} --sequences ${number + 1} --only ${number}`);
      console.log(`${listing}\n${error.message}\n${error.details ?? ''}`);
      if (!values['keep-going']) break;
    }
    removeFolder(world.folder);
  }
  console.log(Object.fromEntries(Object.entries(counts).sort()));
  assert.equal(failed, [], 'these sequences failed');
  if (!values.only)
    assert.ok(counts['outcome: passed'] && counts['outcome: scope/'], 'some pushes pass, and some block');
});

test.run();
