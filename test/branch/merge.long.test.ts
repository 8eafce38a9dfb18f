import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { installServer } from '../../src/install/server.ts';
import { assertBlocked, assertPassed } from '../support/assert.ts';
import { paste } from '../support/paste.ts';
import { lastRecord } from '../support/records.ts';
import { gatedRepo } from '../support/repo.ts';
import { mergeOnServer, save } from './support.ts';

const rates = (first = 'one', last = 'ten') => `${[first, ...'23456789', last].join('\n')}\n`;

/** `upper` is stacked on `work`, and each has its own plan. */
function stacked() {
  const repo = gatedRepo({ files: { 'src/rates.txt': rates() } });
  repo.approve('- modify: src/rates.txt');
  save(repo, { 'src/rates.txt': rates('fixed') });
  repo.git('switch', '--create', 'upper');
  repo.approve('- modify: src/board.ts');
  save(repo, { 'src/board.ts': 'wider' });
  return repo;
}

function landOnMain(repo, files) {
  repo.git('switch', 'main');
  repo.land(files);
  repo.git('switch', '-');
}

test('with two merge bases planned work passes, and undoing landed work is blocked, on the server too', () => {
  const repo = stacked();
  landOnMain(repo, { 'README.md': 'theirs' });
  repo.git('merge', '--no-verify', '--no-edit', 'main');
  mergeOnServer(repo, 'work', '--no-ff');
  assert.is(repo.git('merge-base', '--all', 'origin/main', 'HEAD').split('\n').length, 2);
  installServer(false, repo.origin.root);
  assertPassed(repo.push(), '1 change on upper', 'remote: ✔');

  // Each of these looks unchanged from one of the two bases.
  save(repo, { 'src/rates.txt': rates(), 'README.md': '# Shop\n' });
  assertBlocked(repo.push('--no-verify', 'HEAD'), /remote: .*rates.txt/, /remote: .*README.md/);
  const { base } = repo.json('status');
  assert.is(repo.git('diff', '--name-only', base, 'HEAD', '--', 'src'), 'src/board.ts\nsrc/rates.txt');
  paste(repo, assertBlocked(repo.push(), '2 changes on upper'), /git gates drop src\/rates.txt .* -- README.md/);
  save(repo, {});
  assertPassed(repo.push());
  repo.approve('- modify: src/board.ts');
  assertPassed(repo.origin.tryGit('cat-file', '-e', lastRecord(repo).base));
});

test("once the lower branch is squashed its changes need no plan, but the upper branch's edits to them do", () => {
  const repo = stacked();
  mergeOnServer(repo, 'work', '--squash');
  landOnMain(repo, { 'src/rates.txt': rates('fixed', 'theirs') });
  assertPassed(repo.push(), '1 change on upper');

  // A merge driver that keeps the target's side is not what a merge button runs.
  repo.git('config', 'merge.ours.driver', 'true');
  save(repo, { 'src/rates.txt': rates('fixed again') });
  repo.write({ '.gitattributes': '* merge=ours\n' });
  assertBlocked(repo.push(), /rates.txt.*scope\/unplanned/);
});

test('once a rename is squashed, a further edit of that file is planned as modify', () => {
  const repo = gatedRepo({ files: { 'src/rates.txt': rates() } });
  repo.approve('- delete: src/rates.txt\n- add: billing/rates.txt');
  save(repo, { 'src/rates.txt': null, 'billing/rates.txt': rates() });
  mergeOnServer(repo, 'work', '--squash');
  save(repo, { 'billing/rates.txt': rates('fixed') });
  assertBlocked(repo.push(), /billing\/rates.txt +modified/);
  repo.approve('- modify: billing/rates.txt');
  assertPassed(repo.push(), '1 change on work');
});

test('an edit that a merge would carry into a renamed file needs an entry for the new name', () => {
  const repo = stacked();
  landOnMain(repo, { 'src/rates.txt': null, 'billing/rates.txt': rates() });
  repo.git('config', 'merge.renames', 'false');
  assertBlocked(repo.push(), /billing\/rates.txt.*scope\/unplanned/, 'scope/renamed', 'git merge origin/main');
  assertPassed(repo.gates('plan', 'approve', '--from-diff', '--yes'), 'billing/rates.txt');
  assertPassed(repo.push());
});

test.run();
