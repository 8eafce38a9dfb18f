import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertPassed, assertUndecided } from '../support/assert.ts';
import { paste } from '../support/paste.ts';
import { gatedRepo } from '../support/repo.ts';

test("an approval goes on top of Jujutsu's working-copy change, and never beside it", () => {
  const repo = gatedRepo({ branch: 'main' });
  const identity = ['--config=user.name=Test', '--config=user.email=test@example.test'];
  const jj = (...args) => assertPassed(repo.run('jj', [...identity, ...args])).stdout;
  jj('git', 'init', '--colocate');
  repo.write({ 'src/tax.ts': 'rounded' });
  jj('describe', '--message=Round the tax');
  paste(repo, assertUndecided(repo.gates('approve', '--yes')), /jj new.*/);
  assertPassed(repo.gates('approve', '--yes'));
  assert.match(jj('log', '--no-graph', '--revisions=::@', '--template=description'), /approve .*Round the tax/s);
  assert.is(repo.git('rev-parse', 'main'), repo.git('rev-parse', 'origin/main'));
});

test.run();
