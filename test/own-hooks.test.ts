import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertBlocked, assertPassed } from './support/assert.ts';
import { gatedRepo } from './support/repo.ts';
import { projectRoot } from './support/sandbox.ts';

test("this project's pre-push lets main through, with or without a build, and gates other branches", () => {
  const repo = gatedRepo();
  cpSync(join(projectRoot, '.husky/pre-push'), repo.path('.husky/pre-push'));
  repo.commit({ 'src/tax.ts': 'rounded' });
  assertBlocked(repo.push('work', 'work:main'), 'src/tax.ts');
  repo.write({ '.git/gates/wiring-1/package': null });
  assertBlocked(repo.push('work'), 'not installed');
  assertPassed(repo.push('work:main'));
});

test('its schema is the present one', () => {
  const read = (path) => readFileSync(join(projectRoot, path), 'utf8');
  assert.is(read('.gates/config.schema.json'), read('templates/config.schema.json'));
});

test.run();
