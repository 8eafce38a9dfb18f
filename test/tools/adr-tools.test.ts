// Needs `adr` on PATH: Debian's and Homebrew's package adr-tools.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertPassed } from '../support/assert.ts';
import { plainRepo } from '../support/repo.ts';

test('adr-tools and the gates take turns on one folder', () => {
  const repo = plainRepo();
  const adr = (...args: string[]) => assertPassed(repo.run('adr', args, { env: { EDITOR: 'true' } })).stdout;
  const gates = (...args: string[]) => assertPassed(repo.gates('adr', ...args));
  const statuses = () => repo.json('adr', 'list', '--all').records.map(({ status }) => status);

  adr('init', 'doc/log');
  adr('new', 'Round up');
  adr('new', '-s', '2', 'Round to even');
  adr('new', '-l', '3:Amends:Amended by', 'Round fees too');
  repo.git('add', '-A');
  assert.equal(repo.json('adr', 'lint').findings, []);
  assert.equal(statuses(), ['current', 'superseded', 'current', 'current']);

  gates('new', 'Round down', '--supersedes', '3', '--write');
  gates('accept', '5', '--write');
  assert.is(adr('list').trim().split('\n').at(-1), 'doc/log/0005-round-down.md');
  assert.match(adr('generate', 'toc'), '[5. Round down](0005-round-down.md)');
  assert.match(adr('generate', 'graph'), /_5 -> _3 \[label="Super[sc]edes"/);

  assert.is(adr('new', '-s', '5', 'Do not round').trim(), 'doc/log/0006-do-not-round.md');
  assert.not.match(repo.read('doc/log/0005-round-down.md'), 'Accepted');
  assert.equal(statuses(), ['current', 'superseded', 'superseded', 'current', 'superseded', 'current']);
  gates('index', '--write');
  assert.equal(repo.json('adr', 'lint', '--all').findings, []);
});

test.run();
