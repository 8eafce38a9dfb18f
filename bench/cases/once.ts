import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as assert from 'uvu/assert';
import { assertPassed } from '../../test/support/assert.ts';
import { tempFolder } from '../../test/support/sandbox.ts';
import type { Figure } from '../figure.ts';
import { gatedProject, trailersOf } from '../project.ts';

export function once(): Figure[] {
  const tally = join(tempFolder('tally'), 'runs');
  const repo = gatedProject({}, { test: `printf x >>'${tally}' && sleep 5` });
  repo.approve('- add: board.ts');

  const started = performance.now();
  repo.commit({ 'board.ts': 'board\n' });
  repo.git('commit', '--amend', '--message', 'Add the board');
  assertPassed(repo.push(), '✔');
  const basis = `${((performance.now() - started) / 1000).toFixed(1)} s in all`;

  assert.match(trailersOf(repo), 'Gate-Evidence: test exit=0');
  const runs = readFileSync(tally).length;
  return [{ name: 'runs of a 5 s suite in a commit, an amend and a push', value: runs, unit: '', must: 1, basis }];
}
