import { chmodSync, rmSync, symlinkSync } from 'node:fs';
import type { Test } from 'uvu';
import * as assert from 'uvu/assert';
import { emptyTreeLike, type History } from '../../src/audit/history/history.ts';
import { resolveRange } from '../../src/audit/history/range.ts';
import { plainRepo, STARTING_FILES, TestRepo } from '../support/repo.ts';
import { tempFolder } from '../support/sandbox.ts';
import { PEOPLE, rawCommit } from './support.ts';

type Open = (folder: string) => History | Promise<History>;

async function commitsOf(history: History, range = 'HEAD') {
  const commits = [];
  for (const span of await resolveRange(history, range)) {
    for await (const batch of history.walk(span)) commits.push(...batch);
  }
  return commits;
}

const subjectsOf = async (history: History, range: string) =>
  (await commitsOf(history, range)).map(({ message }) => message.trim()).sort();

function forkedRepo() {
  const repo = plainRepo(STARTING_FILES);
  repo.git('switch', '-qc', 'side');
  repo.commit({ 'side.txt': 'side' }, 'Side');
  repo.git('switch', '-q', 'main');
  repo.commit({ 'main.txt': 'main' }, 'Main');
  return repo;
}

/** What every engine must answer. */
export function conformance(test: Test, open: Open) {
  test('a commit is read with its tree, parents, author, time and message', async () => {
    const repo = plainRepo(STARTING_FILES);
    const parent = repo.git('rev-parse', 'HEAD');
    const id = rawCommit(
      repo,
      `${PEOPLE}gpgsig -----BEGIN\n \n author B\n\n\n表を広げる \r\n\n    indented\n\tKey: value\n\n`,
    );
    assert.equal(await commitsOf(await open(repo.path('src')), 'HEAD^!'), [
      {
        id,
        tree: repo.git('rev-parse', 'HEAD^{tree}'),
        parents: [parent],
        author: 'A <a@example.test>',
        time: 1700000060,
        message: '\n表を広げる \r\n\n    indented\n\tKey: value\n\n',
      },
    ]);
  });

  test('a tree is compared with the automatic merge of two commits', async () => {
    const repo = forkedRepo();
    const history = await open(repo.root);
    const remerge = async () => {
      const parents = [repo.git('rev-parse', 'main'), repo.git('rev-parse', 'side')] as const;
      const [{ differing, conflicts }] = await history.remerge([{ parents, tree: repo.git('write-tree') }]);
      return [[...differing].sort(), [...conflicts]];
    };
    assert.equal(await remerge(), [['side.txt'], []]);
    repo.commit({ 'side.txt': 'another' }, 'Clash');
    assert.equal(await remerge(), [['side.txt'], ['side.txt']]);
    assert.equal((await history.refs()).sort(), ['refs/heads/main', 'refs/heads/side']);
  });

  test('ranges mean what they mean to git', async () => {
    const repo = forkedRepo();
    repo.git('tag', '-am', 'Release', 'v1', 'side');
    const history = await open(repo.root);
    assert.equal(await subjectsOf(history, 'main'), ['Main', 'Start']);
    assert.equal(await subjectsOf(history, 'main..v1'), ['Side']);
    assert.equal(await subjectsOf(history, 'side..'), ['Main']);
    assert.equal(await subjectsOf(history, 'main...side'), ['Main', 'Side']);
    assert.equal(await subjectsOf(history, 'main~1^!'), ['Start']);
    assert.equal(await subjectsOf(history, 'main..main'), []);
    for (const name of ['nowhere', 'main:README.md', '--all', 'main~9'])
      assert.is(await history.resolve(name), undefined);
  });

  test('odd commits are read: other encodings, bad bytes, a NUL, no message, a long one', async () => {
    const repo = plainRepo(STARTING_FILES);
    const long = `${'long line '.repeat(30_000)}end\n`;
    const expected = new Map([
      [rawCommit(repo, Buffer.from(`${PEOPLE}encoding ISO-8859-1\n\ncafé\n`, 'latin1')), 'café\n'],
      [rawCommit(repo, Buffer.from(`${PEOPLE}encoding nonsense\n\ncafé\n`, 'latin1')), 'caf\ufffd\n'],
      [rawCommit(repo, `${PEOPLE}\nbefore\0after\n`), 'before'],
      [rawCommit(repo, `${PEOPLE}\n`), ''],
      [rawCommit(repo, `${PEOPLE}\n${long}`), long],
    ]);
    const commits = await commitsOf(await open(repo.root), 'HEAD~5..');
    assert.equal(Object.fromEntries(commits.map(({ id, message }) => [id, message])), Object.fromEntries(expected));
  });

  test('a commit with no name and an impossible date is read', async () => {
    const repo = plainRepo(STARTING_FILES);
    rawCommit(repo, 'author  <> 0 +0000\ncommitter C <c@example.test> 99999999999999 +0000\n\nFar\n');
    const [{ author, time }] = await commitsOf(await open(repo.root), 'HEAD^!');
    assert.equal([author, time], [' <>', 0]);
  });

  test('a diff has every kind of change, with no renames, whatever the config says', async () => {
    const repo = plainRepo({ ...STARTING_FILES, 'run.sh': 'run', 'docs/a.md': 'a' });
    rmSync(repo.path('README.md'));
    symlinkSync('src', repo.path('README.md'));
    chmodSync(repo.path('run.sh'), 0o755);
    repo.write({ 'src/fmt.ts': null, 'src/書式 "x"\n.ts': 'fmt\n', 'src/tax.ts': 'rounded', docs: null });
    repo.write({ docs: 'now a file' });
    repo.git('add', '-A');
    repo.git('update-index', '--add', '--cacheinfo', `160000,${'1'.repeat(40)},vendor`);
    repo.git('commit', '-m', 'Change');
    const settings = { 'diff.renames': 'true', 'diff.ignoreSubmodules': 'all', 'core.fileMode': 'false' };
    for (const [key, value] of Object.entries(settings)) repo.git('config', key, value);

    const [before, after] = repo.git('rev-parse', 'HEAD~^{tree}', 'HEAD^{tree}').split('\n');
    const [same, changes] = await (await open(repo.root)).diff([
      [before, before],
      [before, after],
    ]);
    assert.equal(same, []);
    assert.equal(
      changes.map(({ kind, path }) => `${kind} ${path}`),
      [
        'type README.md',
        'add docs',
        'delete docs/a.md',
        'modify run.sh',
        'delete src/fmt.ts',
        'modify src/tax.ts',
        'add src/書式 "x"\n.ts',
        'add vendor',
      ],
    );
    const zeros = '0'.repeat(40);
    const link = { oldId: zeros, newId: '1'.repeat(40), oldMode: '000000', newMode: '160000' };
    assert.equal(changes.at(-1), { path: 'vendor', kind: 'add', ...link });
  });

  test('a diff can start from nothing, and be held to literal paths', async () => {
    const repo = plainRepo({ ...STARTING_FILES, 'src2/a.ts': '', '[id].ts': '', 'i.ts': '' });
    const tree = repo.git('rev-parse', 'HEAD^{tree}');
    const [changes] = await (await open(repo.root)).diff([[emptyTreeLike(tree), tree]], ['src', '[id].ts']);
    assert.equal(
      changes.map(({ path }) => path),
      ['[id].ts', 'src/board.ts', 'src/fmt.ts', 'src/tax.ts'],
    );
  });

  test('objects are read by id or by path, byte for byte', async () => {
    const bytes = Buffer.from([0, 255, 10]);
    const repo = plainRepo({ binary: bytes, empty: '' });
    const [tree, blob] = repo.git('rev-parse', 'HEAD^{tree}', 'HEAD:binary').split('\n');
    const found = await (await open(repo.root)).read([blob, `${tree}:absent`, `${tree}:empty`, `${tree}:binary`]);
    assert.equal(found, [bytes, undefined, Buffer.alloc(0), bytes]);
  });

  test('a replace ref hides nothing', async () => {
    const repo = forkedRepo();
    repo.git('replace', 'main', 'side');
    assert.equal(await subjectsOf(await open(repo.root), 'main'), ['Main', 'Start']);
  });

  test('a linked worktree, a bare clone and a shallow clone open', async () => {
    const repo = forkedRepo();
    const [linked, bare, shallow] = [tempFolder(), tempFolder(), tempFolder()];
    repo.git('worktree', 'add', linked, 'side');
    repo.git('clone', '--bare', '.', bare);
    repo.git('clone', '--depth=1', `file://${repo.root}`, shallow);
    assert.is((await open(linked)).repo.root, linked);
    assert.equal(await subjectsOf(await open(linked), 'HEAD'), ['Side', 'Start']);
    assert.equal(await subjectsOf(await open(bare), 'HEAD'), ['Main', 'Start']);
    assert.equal(await subjectsOf(await open(shallow), 'HEAD'), ['Main']);
    assert.equal([...(await open(shallow)).shallow], [new TestRepo(shallow).git('rev-parse', 'HEAD')]);
  });

  test('a missing tree or commit is an error, never a shorter answer', async () => {
    const repo = forkedRepo();
    const [start, before, after] = repo.git('rev-parse', 'HEAD~', 'HEAD~^{tree}', 'HEAD^{tree}').split('\n');
    for (const id of [start, before]) rmSync(repo.path(`.git/objects/${id.slice(0, 2)}/${id.slice(2)}`));
    const history = await open(repo.root);
    const failureOf = (job: Promise<unknown>) => job.then(String, (error) => error.message);
    assert.match(await failureOf(history.diff([[before, after]])), before);
    assert.match(await failureOf(commitsOf(history)), start);
  });
}
