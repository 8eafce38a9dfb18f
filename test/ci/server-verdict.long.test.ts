import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { installServer } from '../../src/install/server.ts';
import { assertBlocked, assertPassed } from '../support/assert.ts';
import { repoWithCheck, runCounter } from '../support/evidence.ts';
import { gatedRepo, plainRepo, STARTING_FILES, type TestRepo } from '../support/repo.ts';
import { run, tempFolder } from '../support/sandbox.ts';
import { installGates } from '../support/wiring.ts';

function served(repo = gatedRepo()) {
  installServer(false, repo.origin.root);
  return repo;
}

/** A gated repository whose server has nothing yet. */
function unpushed(...initFlags: string[]) {
  const repo = plainRepo(STARTING_FILES, ...initFlags);
  const server = plainRepo(undefined, '--bare', ...initFlags);
  repo.git('remote', 'add', 'origin', join('..', server.root.split('/').at(-1)));
  installGates(repo);
  return served(repo);
}

const work = (repo: TestRepo, files: object) => repo.commit(files, 'Work', '--no-verify');
const assertBothAccept = (repo: TestRepo, ...refs: string[]) => assertPassed(repo.push(...refs), /remote: [✔!] gates/);
const assertServerBlocks = (repo: TestRepo, code: string, ...refs: string[]) =>
  assertBlocked(repo.push('--no-verify', ...(refs.length > 0 ? refs : ['HEAD'])), new RegExp(`remote: .*${code}`));

test('planned work passes, to a branch and to the target, and --no-verify gets nothing else in', () => {
  const repo = served();
  repo.approve('- modify: src/board.ts');
  work(repo, { 'src/board.ts': 'wider\n' });
  assertBothAccept(repo);
  repo.commit({ 'src/board.ts': 'widest\n' }, 'Amended', '--amend', '--no-verify');
  assertBothAccept(repo, '+HEAD');
  work(repo, { 'src/tax.ts': 'rounded\n' });
  assertServerBlocks(repo, 'scope/unplanned');
  assertServerBlocks(repo, 'scope/unplanned', 'HEAD:main');
  assert.is.not(repo.origin.tryGit('cat-file', '-e', repo.git('rev-parse', 'HEAD')).status, 0);
  assertBothAccept(repo, 'HEAD^:refs/heads/main');
  assertServerBlocks(repo, 'scope/no-plan', 'HEAD:main');
});

test('one bad ref blocks a push of several; tags of landed commits, notes and deletes pass', () => {
  const repo = served();
  repo.git('branch', 'clean');
  work(repo, { 'src/tax.ts': 'rounded\n' });
  assertServerBlocks(repo, 'scope/no-plan', 'clean', 'work');
  assert.is(repo.origin.git('branch', '--list', 'clean'), '');
  assertServerBlocks(repo, 'scope/no-plan', 'HEAD:refs/tags/v0');
  repo.git('tag', '-a', '-m', 'One', 'v1', 'clean');
  repo.git('tag', 'blob', 'HEAD:README.md');
  repo.git('notes', 'add', '-m', 'Seen');
  assertBothAccept(repo, 'clean', 'clean:refs/heads/second', 'v1', 'blob', 'refs/notes/commits');
  assertPassed(repo.push(':clean', ':v1'));
});

test('a branch can neither weaken the policy nor wind the target back to before the install', () => {
  const repo = served();
  repo.configure({ targets: ['work'], branches: ['!work'], scope: { exempt: ['**'] } });
  work(repo, { 'src/tax.ts': 'rounded\n' });
  assertServerBlocks(repo, 'scope/protected');
  assertServerBlocks(repo, 'scope/protected', '+main^:refs/heads/main');
});

test('work that merged a newer target passes, as does a branch of a second target', () => {
  const repo = gatedRepo({ config: { targets: ['main', 'release/*'] }, branch: 'main' });
  repo.git('switch', '--create', 'release/1');
  repo.land({ VERSION: '1\n' });
  repo.git('switch', 'main');
  repo.land({ 'README.md': 'news\n' });
  served(repo).git('switch', '--create', 'work', 'main^');
  repo.approve('- modify: src/board.ts');
  work(repo, { 'src/board.ts': 'wider\n' });
  repo.git('rebase', '--onto', 'release/1', 'main^');
  assertBothAccept(repo, 'HEAD:refs/heads/backport');
  repo.git('reset', '--hard', 'ORIG_HEAD');
  repo.git('merge', '--no-verify', '--no-edit', 'main');
  assertBothAccept(repo);
});

for (const format of ['sha1', 'sha256']) {
  test(`the first push passes with the history from before the install (${format})`, () => {
    const repo = unpushed(`--object-format=${format}`);
    work(repo, {});
    repo.git('switch', '--create', 'work');
    repo.approve('- modify: src/board.ts');
    work(repo, { 'src/board.ts': 'wider\n' });
    assertBothAccept(repo, 'main', 'work');
    work(repo, { 'src/tax.ts': 'rounded\n' });
    assertServerBlocks(repo, 'scope/unplanned');
  });
}

test("the target's policy holds where the server's HEAD names a branch that was never pushed", () => {
  const repo = unpushed();
  repo.git('branch', '--move', 'trunk');
  repo.configure({ targets: ['trunk'] });
  work(repo, {});
  assertBothAccept(repo);
  repo.git('switch', '--create', 'work');
  repo.configure({ branches: ['trunk'] });
  work(repo, { 'src/tax.ts': 'rounded\n' });
  assertServerBlocks(repo, 'scope/protected');
});

test('no pushed code runs, and a trailer is asked for only with requireTrailer', () => {
  const { command, runs } = runCounter();
  const repo = served(repoWithCheck(command));
  repo.approve('- modify: src/board.ts');
  work(repo, { 'src/board.ts': 'wider\n' });
  assertPassed(repo.push('HEAD', '--no-verify'));
  assert.is(runs(), 0);

  const strict = served(gatedRepo({ config: { requireTrailer: true } }));
  strict.approve('- modify: src/board.ts');
  work(strict, { 'src/board.ts': 'wider\n' });
  assertServerBlocks(strict, 'evidence/missing');
  assertPassed(strict.gates('stamp'));
  assertBothAccept(strict);
});

test("an approval needs a signature from the target's signers where the policy says so", () => {
  const key = join(tempFolder('key'), 'id');
  assertPassed(run('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', key]));
  const files = { '.gates/allowed_signers': `author@example.test ${readFileSync(`${key}.pub`)}` };
  const repo = served(gatedRepo({ config: { approval: { signed: true } }, files }));
  repo.git('config', 'user.signingkey', key);
  repo.approve('- modify: src/board.ts', '--sign');
  work(repo, { 'src/board.ts': 'wider\n' });
  assertBothAccept(repo);

  const [path] = repo.git('ls-files', '.gates/approvals').split('\n');
  const { signature, ...unsigned } = JSON.parse(repo.read(path));
  work(repo, { [path]: JSON.stringify(unsigned) });
  assertServerBlocks(repo, 'approval/unsigned');
});

test('a broken ADR is blocked, and passes once it is waived or mended', () => {
  const repo = served();
  const adr = (status: string) => ({
    'docs/adr/0001-round.md': `# ADR-0001: Round\n\n- Status: ${status}\n- Date: 2026-10-14\n- Supersedes: none\n- Superseded by: none\n`,
  });
  repo.approve('- add: docs/adr/');
  work(repo, adr('Perhaps'));
  assertServerBlocks(repo, 'adr/status');
  assertPassed(repo.gates('waive', 'adr', '--reason', 'Imported as it is', '--yes'));
  assertBothAccept(repo);
  work(repo, adr('Accepted'));
  assertBothAccept(repo);
});

test.run();
