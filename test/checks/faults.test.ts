import { readdirSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertEvidence, repoWithCheck, start, stubbornCheck } from '../support/evidence.ts';
import { testWith } from '../support/platform.ts';
import { gatesBin } from '../support/repo.ts';

/** The first run hangs, and would exit 0 if it were asked to stop. Later runs fail. */
function repoThatHangsOnce() {
  const stubborn = stubbornCheck();
  const repo = repoWithCheck('true');
  const once = repo.path('../once');
  repo.configure({
    checks: { test: { run: `mkdir '${once}' || exit 9; trap 'exit 0' TERM INT; ${stubborn.command}` } },
  });
  repo.land({});
  return { repo, stubborn };
}

const locksIn = (repo) => readdirSync(repo.path('.git'), { recursive: true }).filter((file) => file.endsWith('.lock'));

testWith('posix')(`Ctrl-C in the middle of a commit's check leaves no process, lock, commit or pass`, async () => {
  const { repo, stubborn } = repoThatHangsOnce();
  repo.write({ 'src/board.ts': 'wider' });
  repo.git('add', '-A');
  const commit = start(repo, 'git', 'commit', '-m', 'Widen');
  await stubborn.started();
  commit.signal('SIGINT');
  await commit.ended;
  await stubborn.gone();
  assert.equal([locksIn(repo), repo.git('status', '-s')], [[], 'M  src/board.ts']);
  repo.git('commit', '-m', 'Widen');
  assertEvidence(repo, 9, 'ran');
  assert.equal(readdirSync(repo.path('.git/gates/scratch')), []);
});

testWith('posix')(`Ctrl-C in the middle of a stamp, in the copy, changes nothing`, async () => {
  const { repo, stubborn } = repoThatHangsOnce();
  repo.commit({ 'src/board.ts': 'wider' }, 'Widen', '--no-verify');
  repo.write({ 'src/draft.ts': '' });
  const before = repo.git('rev-parse', 'HEAD');
  const stamp = start(repo, process.execPath, gatesBin, 'stamp');
  await stubborn.started();
  stamp.signal('SIGINT');
  assert.is((await stamp.ended).status, 130);
  await stubborn.gone();
  assert.equal([locksIn(repo), repo.git('rev-parse', 'HEAD')], [[], before]);
  repo.gates('stamp');
  assertEvidence(repo, 9, 'copy');
});

test.run();
