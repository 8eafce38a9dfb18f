// The cases of a squash with a title-only message, which both engines must answer alike.
import * as assert from 'uvu/assert';
import { gatedRepo } from '../support/repo.ts';
import { auditOf, claim, commitUnchecked, trailOf } from './support.ts';

const UNTESTED_MERGE = 'Squash: branch-passed gap audit/merge-untested';

/** An approved, tested branch `work`, checked out. */
export function testedBranch() {
  const repo = gatedRepo({ files: { 'src/board.ts': 'a\n' } });
  repo.approve('- modify: src/board.ts');
  commitUnchecked(repo, { 'src/board.ts': 'wider\n' }, `Widen\n\n${claim()}`);
  return repo;
}

/** Squashes `work` as the merge button does. With `behind`, main has moved on first. */
export function squash(repo, { behind = false, edits = {} } = {}) {
  repo.git('switch', '-qC', 'main', 'origin/main');
  if (behind) commitUnchecked(repo, { 'other.txt': 'other' }, 'Other');
  repo.git('merge', '--squash', 'work');
  commitUnchecked(repo, edits, 'Squash');
}

export function squashCases(test, engine: 'git' | 'nodegit') {
  const lineOf = async (repo) => (await trailOf(repo, 'main^!', { engine }))[0];
  const reportOf = (repo, options = {}) => auditOf(repo, 'main^!', { engine, ...options });

  test('a squash with the tree that passed on its branch counts as tested, under any kind of ref', async () => {
    const repo = testedBranch();
    const sha = repo.git('rev-parse', 'work');
    squash(repo);
    repo.git('push', '--no-verify', 'origin', 'main', 'work:refs/pull/7/head');
    repo.git('branch', '-D', 'work');
    for (const ref of ['refs/heads/a', 'refs/remotes/fork/a', 'refs/pull/1/head', 'refs/merge-requests/1/head']) {
      repo.git('update-ref', ref, sha);
      const { commits, findings } = await reportOf(repo);
      const [{ state, exempt, branch, gap }] = commits;
      assert.equal([state, exempt, branch, gap], ['missing', 'same-tree', { ref, sha }, false]);
      assert.equal(
        findings.map(({ code }) => code),
        ['audit/inferred'],
      );
      repo.git('update-ref', '-d', ref);
    }

    assert.is(await lineOf(repo), 'Squash: missing gap');
    const [hint] = (await reportOf(repo)).findings;
    assert.is(hint.code, 'audit/unfetched');
    repo.run('sh', ['-c', hint.fix.slice(hint.fix.indexOf('git fetch'))]);
    assert.is(await lineOf(repo), 'Squash: exempt');
  });

  test('a squash that needed no approval is found by its tree alone', async () => {
    const repo = gatedRepo();
    commitUnchecked(repo, { 'CHANGELOG.md': '- Wider\n' }, `Note it\n\n${claim()}`);
    squash(repo);
    repo.git('push', '--no-verify', 'origin', 'main');
    assert.is(await lineOf(repo), 'Squash: exempt scope/allowed');
    repo.git('branch', '-D', 'work');
    assert.is(await lineOf(repo), 'Squash: missing gap scope/allowed');
  });

  test('a squash with another tree is counted apart, and is still a gap', async () => {
    const repo = testedBranch();
    squash(repo, { behind: true });
    assert.is(await lineOf(repo), UNTESTED_MERGE);
    const { totals } = await reportOf(repo, { state: ['missing'] });
    assert.equal([totals['branch-passed'], totals.missing, totals.gaps], [1, 0, 1]);

    // "Update branch" makes a commit with the squash's tree, but tests nothing.
    repo.git('switch', '-q', 'work');
    repo.git('merge', '--no-verify', '-m', 'Update', 'main~');
    assert.is(await lineOf(repo), UNTESTED_MERGE);
    commitUnchecked(repo, {}, `Fails\n\n${claim(1)}`);
    assert.is(await lineOf(repo), 'Squash: missing gap');
  });

  test('an earlier pass does not vouch for what was pushed later, or added in the squash', async () => {
    for (const trailer of ['', claim(1), claim(0, 'test', 'another command')]) {
      const repo = testedBranch();
      repo.git('branch', 'outdated-copy');
      commitUnchecked(repo, { 'src/board.ts': 'widest\n' }, `Later\n\n${trailer}`);
      for (const behind of [false, true]) {
        squash(repo, { behind });
        assert.is(await lineOf(repo), 'Squash: missing gap');
      }
    }
    const repo = testedBranch();
    squash(repo, { edits: { 'src/board.ts': 'slipped in\n' } });
    assert.is(await lineOf(repo), 'Squash: missing gap');
  });

  test('a check that the branch had no need to run is not missed in its squash', async () => {
    const checks = { test: { run: 'true' }, web: { run: 'true', paths: ['web/'], onlyIfChanged: true } };
    const repo = gatedRepo({ config: { checks }, files: { 'src/board.ts': 'a\n', 'web/page.ts': 'a\n' } });
    repo.approve('- modify: src/board.ts');
    commitUnchecked(repo, { 'src/board.ts': 'wider\n' }, `Widen\n\n${claim()}`);
    squash(repo);
    assert.is(await lineOf(repo), 'Squash: exempt evidence/skipped');
  });

  test('a squash whose branch waived one check is no gap, if the others passed on its tree', async () => {
    for (const [exit, expected] of [
      [0, 'Squash: missing waived'],
      [1, 'Squash: missing gap'],
    ] as const) {
      const checks = { test: { run: 'true' }, lint: { run: 'true' } };
      const repo = gatedRepo({ config: { checks }, files: { 'src/board.ts': 'a\n' } });
      repo.approve('- modify: src/board.ts');
      commitUnchecked(repo, { 'src/board.ts': 'wider\n' }, `Widen\n\n${claim(exit)}\n${claim(1, 'lint')}`);
      repo.gates('waive', 'evidence', '--check', 'lint', '--reason', 'Red on main', '--yes');
      squash(repo);
      assert.is(await lineOf(repo), expected);
    }
  });

  test('a later branch that merely inherits the record does not vouch for the squash', async () => {
    const repo = testedBranch();
    squash(repo);
    repo.git('branch', '-D', 'work');
    repo.git('switch', '-qc', 'next');
    commitUnchecked(repo, { 'src/board.ts': 'next\n' }, `Next\n\n${claim()}`);
    assert.is(await lineOf(repo), 'Squash: missing gap');
  });

  test('the squashed commit is found on a branch that went on, and may be an approval or be stamped later', async () => {
    const repo = gatedRepo({ files: { 'src/board.ts': 'a\n' } });
    commitUnchecked(repo, { 'src/board.ts': 'wider\n' }, 'Widen');
    const tree = repo.git('rev-parse', 'HEAD^{tree}').slice(0, 16);
    repo.approve('- modify: src/board.ts');
    squash(repo);
    assert.is(await lineOf(repo), 'Squash: missing gap');

    repo.git('switch', '-q', 'work');
    const stamp = claim().replace('Gate-Evidence', 'Gate-Evidence-For').replace('{tree}', tree);
    commitUnchecked(repo, { 'src/board.ts': 'went on\n' }, `More\n\n${claim(1)}\n${stamp}`);
    assert.is(await lineOf(repo), 'Squash: exempt');
  });
}
