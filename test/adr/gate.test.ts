import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { findAdrDirs } from '../../src/adr/folders.ts';
import { lintAdrRange } from '../../src/adr/gate.ts';
import type { Finding } from '../../src/findings/finding.ts';
import { diffTrees } from '../../src/git/diff.ts';
import { emptyTree } from '../../src/git/objects.ts';
import { openBareRepo, openRepo } from '../../src/git/repo.ts';
import { assertBlocked, assertPassed, assertUndecided } from '../support/assert.ts';
import { gatedRepo, plainRepo, type TestRepo } from '../support/repo.ts';
import { DIR, inRepo, strict, strictFolder, written } from './support.ts';

const FIRST = `${DIR}/0001-x.md`;
const SECOND = `${DIR}/0002-x.md`;
const shop = () => gatedRepo({ files: inRepo(strictFolder({})) });

test('a commit is judged by what is staged, not by the working tree', () => {
  const repo = shop();
  assertBlocked(repo.tryCommit({ [SECOND]: strict(2, { status: 'Done' }) }), 'adr/status', `${SECOND}:3`);
  repo.write({ [SECOND]: strict(2) });
  assertBlocked(repo.tryGit('commit', '-m', 'Unstaged fix'), 'adr/status');
  assertPassed(repo.tryGit('commit', '-m', 'This path only', SECOND));
});

for (const [inConfig, onDisk] of [
  ['NFD', 'NFC'],
  ['NFC', 'NFD'],
]) {
  test(`a folder that is ${inConfig} in the config and ${onDisk} on disk is read, written and linted`, () => {
    const dir = 'docs/décisions'.normalize(onDisk);
    const repo = gatedRepo({ files: { [`${dir}/0001-x.md`]: strict(1) } });
    repo.configure({ adr: { dirs: [dir.normalize(inConfig)] } });
    assertPassed(repo.gates('adr', 'list'), 'ADR-0001');
    assertPassed(repo.gates('adr', 'new', 'Next', '--write'));
    assert.ok(repo.has(`${dir}/0002-next.md`) && repo.has(`${dir}/README.md`));
    assertBlocked(repo.tryCommit({ [`${dir}/0001-y.md`]: strict(1) }), 'adr/duplicate-id');
  });
}

test('an edit to the date alone is judged too', () => {
  const repo = shop();
  repo.write({ [FIRST]: strict(1, { date: 'soon' }) });
  assertBlocked(repo.tryGit('commit', '-am', 'Bad date'), 'adr/date');
  assertBlocked(repo.tryCommit({ [FIRST]: strict(1).replace(/- Date.*\n/, '') }), 'adr/date');
  repo.commit({ [FIRST]: strict(1, { date: '2026-10-15' }) });
});

test('an edit below the fields passes, unless a field depends on it', () => {
  const linked = (file: string) => `${strict(2, { status: 'Proposed', supersedes: '[old]' })}\n[old]: ${file}\n`;
  const repo = gatedRepo({ files: { [FIRST]: strict(1, { status: 'on hold' }), [SECOND]: linked('0001-x.md') } });
  repo.commit({ [FIRST]: `${strict(1, { status: 'on hold' })}More.\n` });
  assertBlocked(repo.tryCommit({ [SECOND]: linked('gone.md') }), 'adr/unknown-target');
});

test('a new status is judged with the records that name this one', () => {
  const repo = gatedRepo({ files: inRepo(strictFolder({ by: '２' }, { status: 'Proposed' }, { status: 'Proposed' })) });
  repo.commit({ [`${DIR}/0003-x.md`]: strict(3) });
  assertBlocked(repo.tryCommit({ [SECOND]: strict(2) }), 'adr/one-sided');
});

test('the lint works before the first commit', () => {
  const repo = plainRepo();
  repo.write({ [FIRST]: strict(1, { date: 'soon' }) });
  repo.git('add', '-A');
  assertBlocked(repo.gates('adr', 'lint'), 'adr/date');
});

test("the target's records stay; the branch's own may go", () => {
  const repo = shop();
  repo.commit({ [SECOND]: strict(2) });
  repo.commit({ [SECOND]: null, [`${DIR}/0003-x.md`]: strict(3) });
  assertBlocked(
    repo.tryCommit({ [FIRST]: null }),
    'adr/removed',
    `git restore --source=HEAD --staged --worktree -- ${FIRST}`,
  );
  repo.commit({}, 'Past the hook', '--no-verify');
  repo.approve(`- delete: ${FIRST}\n- add: ${DIR}/0003-x.md`);
  assertBlocked(repo.push(), 'adr/removed');
});

test('with no target in sight, a removal only warns', () => {
  const repo = plainRepo({ [FIRST]: strict(1) });
  repo.git('rm', '--quiet', FIRST);
  assert.is(repo.json('adr', 'lint').decision, 'CONDITIONAL');
});

test('--base compares with the merge base, so what main did since is not ours', () => {
  const repo = plainRepo({ [FIRST]: strict(1) });
  repo.git('branch', 'work');
  repo.commit({ [SECOND]: strict(2) });
  repo.git('switch', '--quiet', 'work');
  assertPassed(repo.gates('adr', 'lint', '--base', 'main'));
  repo.commit({ [`${DIR}/0003-x.md`]: strict(3, { supersedes: '9' }) });
  assertBlocked(repo.gates('adr', 'lint', '--base', 'main'), 'adr/unknown-target');
  assertUndecided(repo.gates('adr', 'lint', '--base', 'nowhere'), 'nowhere is not a commit');
});

test('a range is linted in a bare repository, from the empty tree', () => {
  const repo = gatedRepo({ files: inRepo(strictFolder({ status: 'Done' })) });
  const bare = openBareRepo(repo.origin.root);
  const [base, tip] = [emptyTree(bare), 'main'];
  assert.equal(
    lintAdrRange(bare, { base, tip, dirs: [DIR], changes: diffTrees(bare, base, tip) }).map(({ code }) => code),
    ['adr/status'],
  );
});

test('a number that the target took meanwhile blocks the push until it is changed', () => {
  const repo = shop();
  repo.clone().land({ [`${DIR}/0002-theirs.md`]: strict(2) });
  repo.git('fetch');
  repo.commit({ [SECOND]: strict(2) });
  repo.approve(`- add: ${SECOND}`);
  assertBlocked(repo.push(), 'adr/duplicate-id', `git mv ${SECOND} ${DIR}/0003-x.md`);
  repo.commit({ [SECOND]: null, [`${DIR}/0003-x.md`]: strict(3) });
  assertPassed(repo.gates('approve', '--yes'));
  assertPassed(repo.push());
});

/** Runs the command at the end of a finding's fix. */
function paste(repo: TestRepo, fix: string): void {
  assertPassed(repo.run('sh', ['-c', fix.slice(fix.search(/: (?:git|mkdir) /) + 2)]));
}

test('renumbering a landed duplicate as the lint advises commits and pushes, with its table and old problems', () => {
  const records = { ...strictFolder({}, {}), '0002-y.md': strict(2, { status: 'Done' }), '0002-y.ja.md': '# 訳\n' };
  const repo = gatedRepo({ files: inRepo(written(records, [], 'everywhere')) });
  const { findings } = repo.json('adr', 'lint', '--all');
  paste(repo, findings.findLast(({ code }: Finding) => code === 'adr/duplicate-id').fix);
  assert.ok(repo.has(`${DIR}/0003-y.ja.md`));
  assertPassed(repo.tryGit('commit', '-m', 'Renumber'));
  repo.approve(`- delete: ${DIR}/0002-y*\n- add: ${DIR}/0003-y*\n- modify: ${DIR}/README.md`);
  assertPassed(repo.push());
});

test('a record with an id of its own cannot be renumbered, and moving it back commits despite its old problems', () => {
  const repo = gatedRepo({ files: { [FIRST]: strict(1, { status: 'Done' }) } });
  repo.git('mv', FIRST, SECOND);
  assertBlocked(repo.tryGit('commit', '-m', 'Renumber'), 'adr/removed');
  repo.git('mv', SECOND, `${DIR}/0001-y.md`);
  repo.commit({}, 'Past the hook', '--no-verify');
  paste(repo, repo.json('adr', 'lint', '--base', 'origin/main').findings[0].fix);
  assertPassed(repo.tryGit('commit', '-m', 'Move it back'));
});

test('the fix for a one-sided supersession leaves a commit that passes', () => {
  const repo = shop();
  assertBlocked(repo.tryCommit({ [SECOND]: strict(2, { supersedes: 'ADR-0001' }) }), 'adr/one-sided');
  paste(repo, repo.json('adr', 'lint').findings[0].fix);
  assertPassed(repo.tryGit('commit', '-m', 'Supersede'));
});

test('folders are found by name, by their records and by the settings of other tools', () => {
  const repo = plainRepo({
    'doc/architecture/decisions/0001-x.md': strict(1),
    'packages/web/adr/area/0001-x.md': strict(1),
    'design/ADR-001-x.md': strict(1),
    'api/.adr-dir': 'log\r\n',
    '.log4brains.yml': 'project:\n  adrFolder: ./why # ours\n',
    'node_modules/x/docs/adr/0001-x.md': strict(1),
    'test/fixtures/adr/0001-x.md': strict(1),
    'docs/guide/01-start.md': '# Start\n',
  });
  assert.equal(findAdrDirs(openRepo(repo.root)), [
    'api/log',
    'design',
    'doc/architecture/decisions',
    'packages/web/adr',
    'why',
  ]);
});

test.run();
