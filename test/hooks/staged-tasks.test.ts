import { chmodSync, readFileSync, renameSync, rmSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { openRepo } from '../../src/git/repo.ts';
import { isLockLive } from '../../src/hooks/backup.ts';
import { runTasksOnFiles } from '../../src/hooks/staged-tasks.ts';
import { assertBlocked, assertPassed } from '../support/assert.ts';
import { start } from '../support/evidence.ts';
import { testWith } from '../support/platform.ts';
import { gatedRepo, TestRepo } from '../support/repo.ts';
import { projectRoot } from '../support/sandbox.ts';

const FILE = 'src/board.ts';
const STAGED = 'a;b\n1\n2\n3\nopen\nclose\n';
const EDITED = STAGED.replace('open', 'open\nmine');
const formatted = (text: string) => text.replace(';', '\n');
const FORMAT = 'for file; do tr ";" "\\n" < "$file" > ../new; cat ../new > "$file"; done\n';
const FIRST_RUN_ONLY = 'mkdir ../once 2>/dev/null || exit 0\n';

function partlyStaged(task: string, edited = EDITED, files = {}) {
  const repo = gatedRepo({ config: { staged: { '*.ts': 'sh task.sh' } }, files: { 'task.sh': task, ...files } });
  return stagePart(repo, edited);
}

function stagePart(repo: TestRepo, edited = EDITED) {
  repo.write({ [FILE]: STAGED });
  repo.git('add', '-A');
  repo.write({ [FILE]: edited });
  return repo;
}

const commit = (repo: TestRepo) => repo.tryGit('commit', '-m', 'Widen');
const commitAsVictim = (repo: TestRepo) => start(repo, 'sh', '-c', 'VICTIM=$$ exec git commit -m Widen').ended;
const indexAndFile = (repo: TestRepo) => [repo.tryGit('show', `:${FILE}`).stdout, repo.read(FILE)];

testWith('posix')(
  "a formatter's lines are committed and the unstaged edit stays in place, whatever the index flags",
  () => {
    const repo = partlyStaged(FORMAT);
    repo.write({ 'draft.ts': 'x;y' });
    repo.git('add', '-N', 'draft.ts');
    repo.git('update-index', '--skip-worktree', FILE);
    repo.git('update-index', '--assume-unchanged', FILE);
    chmodSync(repo.path(FILE), 0o700);
    assertPassed(commit(repo));
    assert.equal(indexAndFile(repo), [formatted(STAGED), formatted(EDITED)]);
    assert.equal([repo.git('ls-files', '-v', FILE), repo.git('status', '-s')], [`s ${FILE}`, 'A draft.ts']);
    assert.equal([statSync(repo.path(FILE)).mode & 0o777, repo.read('draft.ts')], [0o700, 'x;y']);
  },
);

test('where the formatter and the unstaged edit overlap, the commit gets one and the file keeps the other', () => {
  const edited = STAGED.replace('a;b', 'a;mine');
  const repo = partlyStaged(FORMAT, edited);
  assertPassed(commit(repo), 'overlap your unstaged edits');
  assert.equal(indexAndFile(repo), [formatted(STAGED), edited]);
});

test('a failing task keeps flagged edits, what a clean filter drops, and what was saved meanwhile', () => {
  const repo = partlyStaged('echo saved >> src/fmt.ts; echo saved >> "$1"; exit 1', `local\n${STAGED}`);
  repo.git('config', 'filter.drop.clean', 'grep -v local');
  repo.write({
    '.git/info/attributes': 'README.md filter=drop',
    'README.md': '# Shop\nlocal\n',
    'src/tax.ts': 'local',
  });
  repo.git('update-index', '--assume-unchanged', 'src/tax.ts');
  assertBlocked(commit(repo), 'lint-staged failed');
  assert.equal(indexAndFile(repo), [STAGED, `local\n${STAGED}saved\n`]);
  const others = ['README.md', 'src/tax.ts', 'src/fmt.ts'].map((path) => repo.read(path));
  assert.equal(others, ['# Shop\nlocal\n', 'local', 'fmt\nsaved\n']);
});

test('an editor that saves the hidden edit again does not get it committed', () => {
  const saved = EDITED.replace('mine', 'mine\nmore');
  const repo = partlyStaged(`${FIRST_RUN_ONLY}cat saved.txt > "$1"`, EDITED, { 'saved.txt': saved });
  assertPassed(commit(repo));
  assert.equal(indexAndFile(repo), [STAGED, saved]);
});

const SAVE_ONCE = 'mkdir ../once 2>/dev/null && echo typed >> "$1"';

test("a line that is saved into a wholly staged file meanwhile stays out of the commit, unlike the formatter's", () => {
  const repo = partlyStaged(`${SAVE_ONCE}; ${FORMAT}`, STAGED);
  assertPassed(commit(repo));
  assert.equal(indexAndFile(repo), [formatted(STAGED), `${formatted(STAGED)}typed\n`]);
});

test('a save that a slow formatter writes over is put back', () => {
  const repo = partlyStaged(`tr ";" "\\n" < "$1" > ../new; ${SAVE_ONCE} && sleep 1; cat ../new > "$1"`, STAGED);
  assertPassed(commit(repo), 'back as it was saved');
  assert.equal(indexAndFile(repo), [formatted(STAGED), `${STAGED}typed\n`]);
});

test('a save that rewrites the hidden edit is not reverted to it', () => {
  const saved = EDITED.replace('a;b', 'second thought');
  const first = EDITED.replace('a;b', 'first thought');
  const repo = partlyStaged(`${FIRST_RUN_ONLY}cat saved.txt > "$1"`, first, { 'saved.txt': saved });
  assertPassed(commit(repo));
  assert.equal(indexAndFile(repo), [STAGED, saved]);
});

test('tasks that change nothing run once, and a change that differs each time is not staged', () => {
  const repo = partlyStaged('echo >> ../runs; test ! -e ../varies || wc -l < ../runs >> "$1"', STAGED);
  assertPassed(commit(repo));
  assert.is(repo.read('../runs'), '\n');
  repo.write({ '../varies': '' });
  assertPassed(repo.tryCommit({ [FILE]: EDITED }), 'differently in each run');
  assert.is(repo.tryGit('show', `HEAD:${FILE}`).stdout, EDITED);
});

testWith('posix')('a failing task blocks the commit although git prints a warning with each command', () => {
  const repo = partlyStaged('exit 1');
  // Not even root can read a link to itself.
  assertPassed(repo.run('ln', ['-s', 'loop', '../loop']));
  for (const key of ['core.attributesFile', 'core.excludesFile']) repo.git('config', key, repo.path('../loop'));
  for (let tries = 0; tries < 3; tries++) assertBlocked(commit(repo), 'lint-staged failed');
});

test('a task may use git in a scratch repository, and where git would not let it, the message says why', () => {
  const repo = partlyStaged(
    'cd "$(mktemp -d)" && unset GIT_DIR && git init -q && echo fixture > stray && git add stray',
  );
  assertPassed(commit(repo));
  assert.not.match(repo.git('ls-files'), 'stray');
  repo.git('worktree', 'add', '../other');
  const other = stagePart(new TestRepo(repo.path('../other')));
  other.write({ 'new.ts': '' });
  other.git('add', 'new.ts');
  assertBlocked(commit(other), 'GIT_INDEX_FILE');
  assert.equal(indexAndFile(other), [STAGED, EDITED]);
});

test('a task that makes the same change as the unstaged edit gets it committed', () => {
  const repo = partlyStaged(FORMAT, formatted(STAGED));
  assertPassed(commit(repo));
  assert.equal([repo.git('status', '-s'), repo.read(FILE)], ['', formatted(STAGED)]);
});

test('a staged file that was then deleted is checked and stays deleted, and a task may stage another file', () => {
  const repo = partlyStaged('cp "$1" copy.txt && git add copy.txt');
  repo.write({ [FILE]: null });
  assertPassed(commit(repo));
  assert.equal([repo.git('status', '-s'), repo.git('show', 'HEAD:copy.txt')], [`D ${FILE}`, STAGED.trim()]);
});

test('a task that resets the working tree cannot touch the index, and the edits that it destroys are kept', () => {
  const repo = partlyStaged('git reset --hard; exit 1');
  repo.write({ 'README.md': 'mine' });
  const { output } = assertBlocked(commit(repo), 'README.md');
  assert.equal(indexAndFile(repo), [STAGED, EDITED]);
  const folder = /earlier content is in (.*)/.exec(output)?.[1];
  assert.is(repo.run('cat', [`${folder}/README.md`]).stdout, 'mine');
});

for (const signal of ['INT', 'TERM', 'KILL']) {
  testWith('posix')(`after SIG${signal} in the middle of a task's write, the file is as it was`, async () => {
    const repo = partlyStaged(`: > "$1"; kill -${signal} -"$VICTIM"; exit 1`);
    await commitAsVictim(repo);
    assert.equal(indexAndFile(repo), [STAGED, EDITED]);
  });
}

testWith('posix')('a task that outlives the killed hook does not write over the restored edit', async () => {
  const wait = 'until grep -qw $$ .git/gates-backups/*/pids; do sleep 0.05; done';
  const repo = partlyStaged(`${wait}; tr ";" "\\n" < "$1" > ../new; kill -KILL $PPID; sleep 1; cat ../new > "$1"`);
  await commitAsVictim(repo);
  assert.equal(indexAndFile(repo), [STAGED, formatted(EDITED)]);
});

const KILL_ALL = `${FIRST_RUN_ONLY}read -r watchdog rest < .git/gates-tasks-running; kill -KILL "$watchdog" -"$VICTIM"`;

test('when the watchdog dies too, the next commit puts the edits back', async () => {
  const repo = partlyStaged(KILL_ALL);
  await commitAsVictim(repo);
  assertPassed(commit(repo), 'They are back');
  assert.equal(indexAndFile(repo), [STAGED, EDITED]);
});

test('a run in another container is not taken for dead because its process id is free here, until it is old', async () => {
  const repo = partlyStaged(KILL_ALL);
  await commitAsVictim(repo);
  const lock = '.git/gates-tasks-running';
  const [pid, name] = repo.read(lock).split(' ');
  const foreign = name.replace(/\.\w+$/, '.0123abcd');
  renameSync(repo.path(`.git/gates-backups/${name}`), repo.path(`.git/gates-backups/${foreign}`));
  repo.write({ [lock]: `${pid} ${foreign}` });
  assert.is(isLockLive(openRepo(repo.root)), true);
  utimesSync(repo.path(lock), 0, 0);
  assertPassed(commit(repo), 'They are back');
});

test('it never overwrites what was written since, and gives the command that merges the two', async () => {
  const repo = partlyStaged(KILL_ALL);
  await commitAsVictim(repo);
  const later = STAGED.replace('close', 'later');
  repo.write({ [FILE]: later });
  const { output } = assertBlocked(commit(repo), 'conflict');
  assert.is(repo.read(FILE), later);
  repo.run('sh', ['-c', /git merge-file .*/.exec(output)?.[0]]);
  assert.match(repo.read(FILE), /later\n=+\nmine/);
});

test("lint-staged in the user's own hook is not run again by ours, and is protected; a mere mention of it does not count", () => {
  const task = `echo >> ../runs; ${FORMAT} echo saved >> README.md; test ! -e ../fail`;
  const lint = `node '${join(projectRoot, 'node_modules/.bin/lint-staged')}'`;
  const repo = gatedRepo({ files: { '.lintstagedrc': '"*.ts": "sh task.sh"', 'task.sh': task, 'lint.sh': lint } });
  const ours = repo.read('.husky/pre-commit');
  repo.write({ '.husky/pre-commit': `${ours}sh lint.sh\n`, '../fail': '' });
  assertBlocked(commit(stagePart(repo)));
  assert.equal([...indexAndFile(repo), repo.read('README.md')], [STAGED, formatted(EDITED), '# Shop\nsaved\n']);

  repo.write({ '../fail': null, '../runs': '' });
  assert.not.match(assertPassed(commit(repo)).output, 'Skipping backup');
  assert.equal([...indexAndFile(repo), repo.read('../runs')], [formatted(STAGED), formatted(EDITED), '\n\n']);

  repo.commit({ '.husky/pre-commit': `${ours}echo lint-staged\n` });
  assert.is(repo.read('../runs'), '\n\n\n');
});

test("runs of lint-staged that the user's hook starts at once take turns", () => {
  const lint = `node '${join(projectRoot, 'node_modules/.bin/lint-staged')}'`;
  const task = `mkdir ../busy || exit; ${FORMAT}rmdir ../busy`;
  const repo = gatedRepo({ files: { '.lintstagedrc': '"*.ts": "sh task.sh"', 'task.sh': task } });
  repo.write({ '.husky/pre-commit': `${repo.read('.husky/pre-commit')}${lint} & ${lint}; wait $!\n` });
  assertPassed(commit(stagePart(repo)));
  assert.equal(indexAndFile(repo), [formatted(STAGED), formatted(EDITED)]);
});

test('untracked files that a task deletes or overwrites are kept, and a log that grows is not mentioned', () => {
  const task = 'rm -f notes.md big.bin .env; echo gone > draft.md; echo more >> run.log; echo new > .cache';
  const repo = partlyStaged(task, STAGED, { '.gitignore': 'node_modules\n.env\n.cache\n' });
  const files = { 'notes.md': 'notes', 'big.bin': 'x'.repeat(2 ** 20 + 1), '.env': 'KEY=1', 'draft.md': 'draft' };
  repo.write({ ...files, 'run.log': 'start\n', '.cache': 'old' });
  const { output } = assertPassed(commit(repo), 'left so: big.bin, draft.md, notes.md');
  assert.not.match(output, /run\.log|\.cache/);
  const folder = /earlier content is in (.*)/.exec(output)?.[1];
  for (const [path, text] of Object.entries(files)) assert.is(readFileSync(`${folder}/${path}`, 'utf8'), text);
});

test('an overwrite in place loses no ignored file, no large untracked one, and none among many', () => {
  const files = { '.env': 'KEY=1', 'big.bin': 'x'.repeat(2 ** 21), 'notes.md': 'notes' };
  const task = 'for file in .env big.bin notes.md; do echo gone > $file; done';
  const repo = partlyStaged(task, STAGED, { '.gitignore': 'node_modules\n.env\n' });
  const many = Array.from({ length: 1000 }, (_, index) => [`many/${index}.md`, '']);
  repo.write({ ...files, ...Object.fromEntries(many) });
  const { output } = assertPassed(commit(repo), 'left so: big.bin, notes.md, .env.');
  const folder = /earlier content is in (.*)/.exec(output)?.[1];
  for (const [path, text] of Object.entries(files)) assert.ok(readFileSync(`${folder}/${path}`, 'utf8') === text, path);
});

test('a task that writes a time stamp is not taken for a save, and the unstaged edit stays in the file', () => {
  const stamp = 'echo >> ../runs; { wc -l < ../runs; tail -n +2 "$1"; } > ../new; cat ../new > "$1"';
  const repo = partlyStaged(stamp);
  assert.not.match(assertPassed(commit(repo), 'time stamp').output, /was saved|overlap/);
  assert.is(indexAndFile(repo)[0], STAGED);
  assert.match(repo.read(FILE), 'mine');
});

test('the tasks can run on a list of working files, and then stage nothing', async () => {
  const repo = partlyStaged(FORMAT, EDITED, { 'src/tax.ts': 'c;d', 'src/fmt.ts': 'e;f' });
  repo.write({ 'new.ts': 'g;h' });
  const files = [FILE, 'src/tax.ts', 'new.ts', 'gone.ts'];
  assert.is(await runTasksOnFiles(openRepo(repo.root), { '*.ts': 'sh task.sh' }, files), 'passed');
  process.chdir(projectRoot);
  assert.equal(indexAndFile(repo), [STAGED, formatted(EDITED)]);
  assert.equal(
    ['src/tax.ts', 'new.ts', 'src/fmt.ts'].map((path) => repo.read(path)),
    ['c\nd', 'g\nh', 'e;f'],
  );
});

test('what a generator stages only when it is out of date is committed, and a save to another file is not', () => {
  const generate = 'cmp -s "$1" copy.txt || { cp "$1" copy.txt; git add copy.txt; }\n';
  // lint-staged 17 stages each tracked file that changed during the run.
  const save = `${FIRST_RUN_ONLY}echo typed >> README.md; git add README.md`;
  const repo = partlyStaged(generate + save, STAGED, { 'copy.txt': 'old\n' });
  assertPassed(commit(repo), 'not staged again: README.md');
  assert.equal([repo.git('status', '-s'), repo.git('show', 'HEAD:copy.txt')], ['M README.md', STAGED.trim()]);
  assert.is(repo.read('README.md'), '# Shop\ntyped\n');
});

test('a deleted file stays in the backup though git also lists its folder', () => {
  const repo = partlyStaged('rm -f keys/dev.key README.md/draft', EDITED, { '.gitignore': '*.key\n' });
  rmSync(repo.path('README.md'));
  repo.write({ 'keys/dev.key': 'key', 'README.md/draft': 'draft' });
  const folder = /earlier content is in (.*)/.exec(assertPassed(commit(repo)).output)?.[1];
  assert.is(repo.run('cat', [`${folder}/keys/dev.key`, `${folder}/README.md/draft`]).stdout, 'keydraft');
});

testWith('posix')('an unstaged change of mode outlasts a task that replaces the file', () => {
  const repo = partlyStaged('for file; do tr ";" "\\n" < "$file" > ../new; mv ../new "$file"; done\n', STAGED);
  chmodSync(repo.path(FILE), 0o755);
  assertPassed(commit(repo));
  assert.equal(indexAndFile(repo), [formatted(STAGED), formatted(STAGED)]);
  assert.is(statSync(repo.path(FILE)).mode & 0o777, 0o755);
  assert.match(repo.git('ls-tree', 'HEAD', FILE), /^100644/);
});

test.run();
