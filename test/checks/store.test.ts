import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { storedTrailers } from '../../src/checks/store.ts';
import { openRepo } from '../../src/git/repo.ts';
import { processTag } from '../../src/lib/process.ts';
import { checkHead, configWith, runCounter, treeOf } from '../support/evidence.ts';
import { plainRepo, STARTING_FILES, TestRepo } from '../support/repo.ts';

const howAfter = async (files, options = {}) => {
  const repo = plainRepo({ ...STARTING_FILES, 'lib/package.json': '{}' });
  await checkHead(repo, 'true', options);
  repo.commit(files);
  return (await checkHead(repo, 'true', options)).how;
};

test('the same content is tested once, across branches and worktrees', async () => {
  const repo = plainRepo(STARTING_FILES);
  const { command, runs } = runCounter();
  await checkHead(repo, command);
  repo.git('worktree', 'add', 'other');
  const other = new TestRepo(repo.path('other'));
  other.git('commit', '--allow-empty', '-m', 'Same content');
  assert.is((await checkHead(other, command)).how, 'reused');
  assert.is(runs(), 1);
});

test('another command or another isolate is another result', async () => {
  const repo = plainRepo(STARTING_FILES);
  await checkHead(repo, 'true');
  assert.is((await checkHead(repo, 'true ')).how, 'ran');
  assert.is((await checkHead(repo, 'true', { isolate: { setup: 'true' } })).how, 'copy');
  assert.is((await checkHead(repo, 'true', { isolate: { copy: [] } })).how, 'ran');
});

for (const [paths, file, how] of [
  [['**'], 'README.md', 'ran'],
  [['**'], '.gates/approvals/2026-a.json', 'reused'],
  [['**'], '.gates/reviews/a.json', 'reused'],
  [['**'], '.gates/approvals/setup.test.js', 'ran'],
  [['**'], '.gates/approvals/deep/a.json', 'ran'],
  [['**'], '.gates/config.json', 'ran'],
  [['**/*.json'], '.gates/approvals/2026-a.json', 'reused'],
  [['src/**'], 'README.md', 'reused'],
  [['src/**'], 'src/new.ts', 'ran'],
  [['src/**'], 'lib/package.json', 'ran'],
  [['src/**'], 'yarn.lock', 'ran'],
  [['src', 'README.md'], 'src/tax.ts', 'ran'],
  [['!*.md'], 'README.md', 'reused'],
  [['scr/**'], 'src/tax.ts', 'ran'],
] as const) {
  test(`with the paths ${paths}, a change to ${file} means: ${how}`, async () => {
    assert.is(await howAfter({ [file]: 'changed' }, { check: { paths } }), how);
  });
}

test('a submodule counts as content, because paths may name files inside it', async () => {
  const repo = plainRepo(STARTING_FILES);
  for (const digit of ['1', '2']) {
    repo.git('update-index', '--add', '--cacheinfo', `160000,${digit.repeat(40)},lib`);
    repo.git('commit', '-m', 'Move the submodule');
    assert.is.not((await checkHead(repo, 'true', { check: { paths: ['src/', 'lib/*.ts'] } })).how, 'reused');
  }
});

test('a failure is always run again, and deletes the stored pass', async () => {
  const repo = plainRepo(STARTING_FILES);
  const command = 'test ! -e .git/outage';
  const trailers = () =>
    storedTrailers(openRepo(repo.root), configWith({ checks: { test: { run: command } } }), treeOf(repo));
  await checkHead(repo, command);
  assert.match(trailers().join(), /^Gate-Evidence: test exit=0 .* how=reused /);
  repo.write({ '.git/outage': '' });
  assert.is((await checkHead(repo, command, { force: true })).exit, 1);
  assert.equal(trailers(), []);
  assert.is((await checkHead(repo, command)).how, 'ran');
});

test('a damaged store never gives a pass, and repairs itself', async () => {
  const repo = plainRepo(STARTING_FILES);
  const store = repo.path('.git/gates/results');
  await checkHead(repo, 'true');
  const anotherPass = readFileSync(`${store}/${readdirSync(store)[0]}`, 'utf8');
  for (const damage of ['', '\0\0', 'null', '{"exit":0}', anotherPass.slice(0, -1), anotherPass]) {
    for (const name of readdirSync(store)) writeFileSync(`${store}/${name}`, damage);
    assert.is((await checkHead(repo, 'false')).exit, 1);
  }
  for (const folder of ['results', 'logs', 'scratch', '']) {
    rmSync(repo.path(`.git/gates/${folder}`), { recursive: true });
    writeFileSync(repo.path(`.git/gates/${folder}`).replace(/\/$/, ''), 'not a folder');
    assert.is((await checkHead(repo, 'true', { force: true })).how, 'ran');
    assert.is((await checkHead(repo, 'true')).how, 'reused');
  }
});

test('old logs make room for new ones', async () => {
  const repo = plainRepo(STARTING_FILES);
  const endedProcess = processTag().replace(/^\d+/, '99999999');
  const logs = Array.from({ length: 60 }, (_, n) => [`.git/gates/logs/${1000 + n}-${endedProcess}-test.log`, '']);
  repo.write(Object.fromEntries(logs));
  await checkHead(repo, 'true');
  assert.is(readdirSync(repo.path('.git/gates/logs')).length, 41);
  assert.ok(repo.has(logs.at(-1)[0]));
});

test.run();
