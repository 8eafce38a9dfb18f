// What differs between platforms, on the one that runs the tests. test/tools/macos.test.ts runs this file again in a
// folder that ignores case.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { packagePath } from '../../src/lib/package.ts';
import { cloneFile, createLink, isWithin, realPath, spelledAsOnDisk } from '../../src/lib/platform.ts';
import { agentRepo, assertSilent, TestAgent } from '../support/agent.ts';
import { assertBlocked, assertPassed } from '../support/assert.ts';
import { checkHead, evidenceOf, repoWithCheck, stubbornCheck } from '../support/evidence.ts';
import { paste } from '../support/paste.ts';
import { platformHas, testWith } from '../support/platform.ts';
import { gatedRepo, plainRepo } from '../support/repo.ts';
import { tempFolder, writeFiles } from '../support/sandbox.ts';

test('a path lies within its folder and the root, and not within a folder that its name starts with', () => {
  assert.equal([isWithin('src', 'src/a'), isWithin('/', '/a'), isWithin('src', 'src2/a')], [true, true, false]);
});

testWith('symlinks')('a file that does not exist yet is found through a link above it', () => {
  const folder = tempFolder();
  writeFiles(folder, { 'real/old': '' });
  createLink(join(folder, 'real'), join(folder, 'link'));
  assert.is(realPath(join(folder, 'link/new/file')), join(folder, 'real/new/file'));
  symlinkSync('real', join(folder, 'other'), 'dir');
  assert.is(spelledAsOnDisk(folder, 'other/old'), 'other/old');
});

test('a large file is cloned or copied whole, and a write to the result leaves it alone', () => {
  const [folder, content] = [tempFolder(), Buffer.alloc(2 << 20, 'x')];
  writeFiles(folder, { source: content });
  cloneFile(join(folder, 'source'), join(folder, 'target'), content.length);
  assert.ok(readFileSync(join(folder, 'target')).equals(content));
  writeFiles(folder, { target: 'changed' });
  assert.ok(readFileSync(join(folder, 'source')).equals(content));
});

testWith('posix')('the supervising script, started as on Windows, kills the check when its input closes', async () => {
  const check = stubbornCheck();
  const env = { ...process.env, GATES_CHECK_COMMAND: `cat; ${check.command}` };
  const bash = spawn('bash', [packagePath('bin/supervise.sh')], { env, detached: true });
  await check.started();
  bash.stdin.end();
  await Promise.all([once(bash, 'exit'), check.gone()]);
});

test('the copy allows long paths', async () => {
  const { tail } = await checkHead(plainRepo({ file: '' }), 'git config core.longpaths; false', { inCopy: true });
  assert.is(tail, 'true');
});

test('a forbidden path holds in any letter case', () => {
  const repo = gatedRepo();
  repo.approve('- add: lib/\n\n## Do not change\n- lib/Secret.ts');
  repo.commit({ 'lib/open.ts': '' });
  assertPassed(repo.push());
  repo.commit({ 'lib/secret.ts': '' });
  assertBlocked(repo.push(), 'scope/forbidden', 'lib/secret.ts');
});

for (const [before, after, draft] of [
  ['Board.ts', 'board.ts'],
  ['board.ts', 'Board.ts', 'a draft'],
]) {
  test(`the printed command undoes a rename of ${before} to ${after}${draft ? ', and keeps edits' : ''}`, async () => {
    const repo = gatedRepo({ files: { [`lib/${before}`]: 'board' } });
    repo.approve('- modify: src/tax.ts');
    repo.git('mv', `lib/${before}`, `lib/${after}`);
    repo.commit({});
    if (draft) repo.write({ [`lib/${after}`]: draft });
    const block = assertBlocked(repo.push());
    // For a second, Linux remembers each spelling that it has looked up on a FUSE mount, even after a removal.
    if (platformHas.caseInsensitivity) await sleep(1500);
    paste(repo, block, /git gates drop .*/);
    assert.equal([readdirSync(repo.path('lib')), repo.read(`lib/${before}`)], [[before], 'board']);
    if (draft) assert.is(repo.git('show', `stash^3:lib/${after}`), draft);
    repo.commit({});
    assertPassed(repo.push());
  });
}

test('a copy that is used again follows renames that changed only case', async () => {
  const repo = plainRepo({ '.gitignore': 'node_modules\n', 'lib/a.ts': '', 'src/b.ts': '' });
  const listing = async () =>
    (await checkHead(repo, 'echo * */*.ts node_modules/*/*; false', { inCopy: true, force: true })).tail.split(' ');
  repo.write({ 'node_modules/dep/index.js': '' });
  assert.ok((await listing()).includes('lib/a.ts'));
  repo.git('mv', 'src/b.ts', 'src/B.ts');
  repo.git('mv', 'lib', 'moved');
  repo.git('mv', 'moved', 'Lib');
  repo.commit({ 'node_modules/dep': null, 'node_modules/dep/Index.js': '' });
  const expected = ['Lib', 'Lib/a.ts', 'node_modules', 'node_modules/dep/Index.js', 'src', 'src/B.ts'];
  assert.equal((await listing()).sort(), expected);
});

test("an agent's edit is judged as the file that it would really change", () => {
  const repo = agentRepo();
  repo.approve('- modify: src/board.ts');
  const reply = new TestAgent(repo).edit('SRC/Board.ts');
  if (platformHas.caseInsensitivity) assertSilent(reply);
  else assert.match(reply.toAgent, 'SRC/Board.ts');
  assert.match(new TestAgent(repo).edit('.Gates/Approvals/mine.json').reason, 'Approval records');
});

testWith('caseInsensitivity')('a commit with two names that differ only in case earns no evidence', () => {
  const repo = repoWithCheck();
  const blob = repo.run('git', ['hash-object', '-w', '--stdin'], { input: 'broken\n' }).stdout.trim();
  repo.git('-c', 'core.ignoreCase=false', 'update-index', '--add', '--cacheinfo', `100644,${blob},src/Tax.ts`);
  assertPassed(repo.tryGit('commit', '-m', 'Add a second name'), 'src/Tax.ts');
  assert.equal(evidenceOf(repo), []);
});

testWith('caseInsensitivity')('unstaged edits outlast the staged tasks of a rename that changed only case', () => {
  const repo = gatedRepo({ files: { '.lintstagedrc.json': '{ "*.ts": "true" }' } });
  repo.git('mv', 'src/board.ts', 'src/Board.ts');
  repo.write({ 'src/Board.ts': 'board\nunstaged\n' });
  assertPassed(repo.tryGit('commit', '-m', 'Rename the board'));
  assert.equal([repo.git('show', 'HEAD:src/Board.ts'), repo.read('src/Board.ts')], ['board', 'board\nunstaged\n']);
});

test.run();
