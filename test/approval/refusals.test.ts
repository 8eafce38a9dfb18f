// A person's no holds in their clone, whatever happens to its record, until a person lifts it by name.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertBlocked, assertPassed, assertUndecided } from '../support/assert.ts';
import { paste } from '../support/paste.ts';
import { lastRecord } from '../support/records.ts';
import { gatedRepo } from '../support/repo.ts';

const commit = (repo, files) => repo.commit(files, 'Change', '--no-verify');
const verify = (repo) => repo.gates('verify', '--skip-checks');

function declinedTax(options = {}) {
  const repo = gatedRepo(options);
  repo.approve('- modify: src/board.ts');
  commit(repo, { 'src/tax.ts': 'rounded\n' });
  assertPassed(repo.gates('approve', '--only', '--reason', 'leave the tax'));
  return repo;
}

test('no pattern, plan entry, --yes or waiver lifts a decline, but naming the file does', () => {
  const repo = declinedTax();
  repo.approve('- modify: src/*.ts');
  assertBlocked(verify(repo), 'leave the tax');
  assertPassed(repo.approve('- modify: src/*.ts\n- modify: src/tax.ts'), 'declined before: leave the tax');
  assertPassed(repo.gates('approve', '--yes'), 'Nothing was recorded', '--only src/tax.ts');
  assertPassed(repo.gates('waive', 'scope', '--reason', 'hurry', '--yes'));
  assertBlocked(repo.push(), 'leave the tax');
  assertPassed(repo.gates('approve', '--only', 'src/tax.ts'));
  assertPassed(repo.push());
});

test('approving the plan again does not lift a declined deletion of a file that it lists', () => {
  const repo = gatedRepo();
  repo.approve('- modify: src/tax.ts');
  commit(repo, { 'src/tax.ts': null });
  assertPassed(repo.gates('approve', '--only', '--reason', 'keep it'));
  repo.git('reset', '--hard', 'HEAD~');
  repo.approve('- modify: src/tax.ts\n- modify: src/fmt.ts');
  assertPassed(repo.gates('approve', '--yes'), 'declined before: keep it', 'Still declined: ', 'Nothing was recorded');
  commit(repo, { 'src/tax.ts': 'rounded' });
  assertPassed(verify(repo));
});

test('a decline outlives its record, a new branch name and a copy to another branch', () => {
  const repo = declinedTax();
  repo.git('reset', '--hard', 'HEAD~');
  repo.git('branch', '--move', 'renamed');
  commit(repo, { 'src/tax.ts': 'rounded up\n' });
  repo.approve('- modify: src/*.ts');
  assertBlocked(verify(repo), 'leave the tax');

  repo.git('switch', '--create', 'other', 'main');
  repo.approve('- src/');
  commit(repo, { 'src/tax.ts': 'another task\n' });
  assertPassed(verify(repo));
  commit(repo, { 'src/tax.ts': 'rounded\n', 'src/copy.ts': 'rounded\n' });
  assertBlocked(verify(repo), /src\/copy.ts .*leave the tax/, /src\/tax.ts .*leave the tax/);
});

test('a rejected approval stays withdrawn when the rejection is removed, until the plan is approved again', () => {
  const repo = gatedRepo();
  repo.approve('- modify: src/tax.ts');
  commit(repo, { 'src/tax.ts': 'rounded\n' });
  repo.git('branch', 'earlier');
  assertPassed(repo.gates('plan', 'reject', '--reason', 'wrong rate'));
  commit(repo, { [lastRecord(repo).path]: null });
  assertBlocked(repo.push(), 'wrong rate');
  assertBlocked(repo.push('earlier'), 'wrong rate');
  assertPassed(repo.gates('approve', '--yes'), 'declined before: wrong rate', 'Nothing was recorded');
  assertPassed(repo.approve('- modify: src/tax.ts'), 'rejected the plan');
  assertPassed(repo.push());
  assertBlocked(repo.push('earlier'));
});

test('a declined file does not pass in a planned folder, unless a person names it there', () => {
  const repo = gatedRepo();
  repo.approve('- add: src/util/');
  commit(repo, { 'src/track.ts': 'telemetry\n' });
  assertPassed(repo.gates('approve', '--only', '--reason', 'no telemetry'));
  commit(repo, { 'src/track.ts': null, 'src/util/track.ts': 'telemetry\n' });
  assertBlocked(repo.push(), /src\/util\/track.ts .*no telemetry/);
  assertPassed(repo.gates('approve', '--only', 'src/util/track.ts'));
  assertPassed(repo.push());
});

const WIDE = '- modify: src/*.ts';

test('an approval that a person narrowed does not come back with a revert or a reset', () => {
  const ways = [
    ['- modify: src/board.ts', ['revert', '--no-edit', 'HEAD']],
    [`${WIDE}\n\n## Files not to change\n\n- src/tax.ts`, ['reset', '--hard', 'HEAD~']],
  ];
  for (const [narrow, undo] of ways) {
    const repo = gatedRepo();
    repo.approve(WIDE);
    repo.approve(narrow);
    repo.git(...undo);
    commit(repo, { 'src/tax.ts': 'rounded\n' });
    assertBlocked(repo.push(), 'replaced by a narrower one');
    assertPassed(repo.approve(WIDE));
    assertPassed(repo.push());
  }
});

test('approving the narrow plan again replaces the wide one for other clones too', () => {
  const repo = gatedRepo();
  repo.approve(WIDE);
  repo.approve('- modify: src/board.ts');
  repo.git('reset', '--hard', 'HEAD~');
  assertPassed(repo.approve('- modify: src/board.ts'));
  commit(repo, { 'src/board.ts': 'wider\n' });
  assertPassed(verify(repo));
  repo.write({ '.git/gates/refusals-1.json': '[]' });
  commit(repo, { 'src/tax.ts': 'rounded\n' });
  assertBlocked(verify(repo), 'src/tax.ts');
});

test('narrowing or rejecting a plan withdraws its earlier versions too', () => {
  const answers = [
    (repo) => repo.approve('- modify: src/fmt.ts'),
    (repo) => repo.gates('plan', 'reject', '--reason', 'no'),
  ];
  for (const answer of answers) {
    const repo = gatedRepo();
    repo.approve('- modify: src/tax.ts');
    repo.approve('- modify: src/tax.ts\n- modify: src/fmt.ts');
    assertPassed(answer(repo));
    repo.git('reset', '--hard', 'HEAD~2');
    commit(repo, { 'src/tax.ts': 'rounded\n' });
    assertBlocked(verify(repo), 'rejected');
  }
});

test('a narrowed plan passes its own work, and a widened one leaves a stacked branch alone', () => {
  const repo = gatedRepo();
  repo.approve('- modify: src/tax.ts');
  commit(repo, { 'src/tax.ts': 'rounded\n' });
  repo.git('branch', 'stacked');
  repo.approve('- modify: src/tax.ts\n- modify: src/fmt.ts');
  repo.approve('- modify: src/tax.ts\n- modify: src/board.ts');
  assertPassed(repo.push());
  assertPassed(repo.push('stacked'));
});

test('a decline that has landed does not hold up the next task on that branch', () => {
  const repo = declinedTax({ branch: 'main' });
  commit(repo, { 'src/tax.ts': 'tax\n' });
  assertPassed(repo.push());
  repo.approve('- modify: src/*.ts');
  commit(repo, { 'src/tax.ts': 'a new rate\n' });
  assertPassed(verify(repo));
});

test("an agent that may approve cannot lift a person's no", () => {
  const repo = declinedTax({ config: { approval: { allowAgents: true } } });
  const asAgent = (...args) => repo.gatesWith({ env: { CURSOR_AGENT: '1' } }, ...args);
  assertUndecided(asAgent('approve', '--only', 'src/tax.ts'), 'A person has refused src/tax.ts');
  assertPassed(repo.gates('plan', 'reject', '--reason', 'no'));
  assertUndecided(asAgent('plan', 'approve', 'plans/work.md', '--yes'), 'A person has refused plans/work.md');
});

test('a damaged memory blocks, and says how to go on', () => {
  const repo = declinedTax();
  repo.write({ '.git/gates/refusals-1.json': '[{' });
  paste(repo, assertUndecided(verify(repo), 'is damaged'), /rm .*/);
  assertBlocked(verify(repo), 'leave the tax');
});

test('a key file stays back even if a later commit gave its content a planned name', () => {
  const repo = gatedRepo();
  repo.approve('- add: .env.example');
  commit(repo, { '.env': 'TOKEN=1' });
  commit(repo, { '.env': null, '.env.example': 'TOKEN=1' });
  commit(repo, { '.env.example': 'TOKEN=' });
  assertBlocked(repo.push(), '.env  ', 'history/refused');
});

test('only an entry that plans content for a key file lets its earlier versions go up', () => {
  const pushAfter = (plan: string, path: string, files = {}) => {
    const repo = gatedRepo({ files: { 'src/tax.ts': 'tax\n', ...files } });
    repo.approve(`- modify: src/tax.ts\n${plan}`);
    commit(repo, { [path]: 'TOKEN=1', 'src/tax.ts': 'rounded' });
    commit(repo, { [path]: null });
    return repo.push();
  };
  assertBlocked(pushAfter('- modify: src/', 'src/.env'), 'history/refused');
  assertBlocked(pushAfter('- delete: .env', '.env', { '.env': 'TOKEN=' }), 'history/refused');
  for (const path of ['.npmrc', 'config/credentials.json']) assertBlocked(pushAfter('', path), 'history/refused');
  assertPassed(pushAfter('- add: src/.env', 'src/.env'));
});

test('declining the rest holds for an untracked file too, and publishes no name', () => {
  const repo = gatedRepo();
  repo.approve('- modify: src/tax.ts');
  repo.write({ 'diary.md': 'private' });
  assertPassed(repo.gates('approve', '--only', '--reason', 'private'), 'Declined', 'diary.md');
  commit(repo, { 'src/board.ts': 'wider' });
  repo.write({ 'dump.csv': 'customers' });
  assertPassed(repo.gates('approve', '--only', 'src/board.ts', '--reason', 'private'), 'Declined', 'dump.csv');
  assert.not.match(repo.git('log', '--patch'), 'dump.csv');
  commit(repo, { 'dump.csv': 'customers', 'diary.md': 'private' });
  assertBlocked(repo.push(), 'private');
  commit(repo, { 'dump.csv': null, 'diary.md': null });
  assertBlocked(repo.push(), 'history/refused', 'dump.csv', 'diary.md');
  commit(repo, { 'dump.csv': 'customers', 'diary.md': 'private' });
  assertPassed(repo.gates('approve', '--only', 'dump.csv', 'diary.md'));
  assertPassed(repo.push());
});

test('a ref of other data goes up, but not with a refused file or a key file in any commit', () => {
  const repo = gatedRepo();
  repo.approve('- modify: src/tax.ts');
  commit(repo, { 'passwords.txt': 'secret' });
  assertBlocked(repo.push(), 'passwords.txt');
  const snapshot = (name: string, text: string, ...parents: string[]) => {
    const gitWith = (input: string, ...args: string[]) => repo.run('git', args, { input }).stdout.trim();
    const tree = gitWith(`100644 blob ${gitWith(text, 'hash-object', '-w', '--stdin')}\t${name}\n`, 'mktree');
    return repo.git('commit-tree', tree, '-m', 'Snapshot', ...parents.flatMap((id) => ['-p', id]));
  };
  const push = (id: string) => repo.push(`${id}:refs/backup/work`);
  assertBlocked(push(snapshot('copy', 'secret')), 'not approved: passwords.txt');
  assertBlocked(push(snapshot('notes', 'plain', snapshot('id_rsa', 'key'))), 'not approved: id_rsa');
  assertPassed(push(snapshot('notes', 'plain')));
});

test('a declined file stays back under the name of a test and with an edit, while another new test goes up', () => {
  const repo = gatedRepo();
  const key = 'exports.key = "sk-declined-by-a-person";\n';
  repo.approve('- modify: src/tax.ts');
  commit(repo, { 'src/keys.js': key });
  assertPassed(repo.gates('approve', '--only', '--reason', 'holds a key'));
  assertPassed(repo.gates('drop', 'src/keys.js'));
  commit(repo, { 'src/keys.js': null, 'src/keys.test.js': `${key}// moved\n` });
  assertBlocked(repo.push(), 'src/keys.test.js', 'history/refused');
  assertPassed(repo.gates('drop', 'src/keys.test.js'));
  commit(repo, { 'src/keys.test.js': null, 'src/fee.test.js': "test('fee', () => check(1));\n" });
  assertPassed(repo.push());
});

test("another task's plan that names a declined file does not cover the very same content", () => {
  const repo = declinedTax();
  repo.git('switch', '--create', 'other', 'main');
  repo.approve('- modify: src/tax.ts');
  commit(repo, { 'src/tax.ts': 'another task\n' });
  assertPassed(verify(repo));
  commit(repo, { 'src/tax.ts': 'rounded\n' });
  assertBlocked(repo.push(), 'leave the tax');
  assertPassed(repo.gates('approve', '--only', 'src/tax.ts'));
  assertPassed(repo.push());
});

test('what only a rejected plan covered stays out of the history, unless the plan is approved again', () => {
  for (const isPlannedAgain of [false, true]) {
    const repo = gatedRepo();
    repo.approve('- modify: src/tax.ts\n- add: data/account.json');
    commit(repo, { 'src/tax.ts': 'rounded\n', 'data/account.json': 'key' });
    assertPassed(repo.gates('plan', 'reject', '--reason', 'a real key'));
    if (!isPlannedAgain) commit(repo, { 'data/account.json': null });
    repo.approve(`- modify: src/tax.ts${isPlannedAgain ? '\n- add: data/' : ''}`);
    if (isPlannedAgain) assertPassed(repo.push());
    else assertBlocked(repo.push(), 'history/refused');
  }
});

test('a ref that the config leaves out may hold anything but a declined file', () => {
  const repo = gatedRepo({ config: { branches: ['**', '!tags/v*'] } });
  commit(repo, { 'dist/bundle.min': 'built' });
  assertBlocked(repo.push(), 'scope/no-plan');
  assertPassed(repo.push('HEAD:refs/tags/v1'), 'not judged');
  commit(repo, { 'deploy.env': 'key' });
  assertPassed(repo.gates('approve', '--only', '--reason', 'a key'));
  assertBlocked(repo.push('HEAD:refs/tags/v2'), /not approved: .*deploy.env/);
  repo.git('reset', '--hard', 'main');
  commit(repo, { 'deploy.env': 'key\nand a port' });
  assertBlocked(repo.push('HEAD:refs/tags/v3'), 'not approved: deploy.env');
});

test('a declined new file stays back with any later edit, also if it is prose', () => {
  const repo = gatedRepo();
  repo.approve('- modify: src/tax.ts');
  repo.write({ 'notes.md': 'password\n' });
  assertPassed(repo.gates('approve', '--only', '--reason', 'private'));
  commit(repo, { 'notes.md': 'password\nand more\n', 'src/tax.ts': 'rounded\n' });
  commit(repo, { 'notes.md': null });
  assertBlocked(repo.push(), 'notes.md', 'history/refused');
});

test('a no from another clone holds after a commit deletes its record, until a person lifts it', () => {
  const repo = gatedRepo();
  repo.approve('- modify: src/tax.ts');
  commit(repo, { 'src/tax.ts': 'rounded\n' });
  assertPassed(repo.gates('plan', 'reject', '--reason', 'wrong rate'));
  commit(repo, { [lastRecord(repo).path]: null });
  repo.write({ '.git/gates/refusals-1.json': null });
  assertBlocked(repo.push(), 'wrong rate');
  assertPassed(repo.approve('- modify: src/tax.ts'));
  assertPassed(repo.push());
});

test('a new key file needs an entry that is about keys, and --from-diff gives an untracked one none', () => {
  const verdictOn = (plan: string, path: string) => {
    const repo = gatedRepo();
    repo.approve(plan);
    commit(repo, { [path]: 'key' });
    return repo;
  };
  const underFolder = verdictOn('- src/', 'src/.env');
  assertBlocked(underFolder.push(), 'named like a key');
  assertPassed(underFolder.gates('approve', '--yes'), 'src/.env');
  assertPassed(underFolder.push());
  assertPassed(verdictOn('- add: certs/*.pem', 'certs/ca.pem').push());
  assertBlocked(verdictOn('- src/', 'src/.env.js').push(), 'named like a key');

  const repo = gatedRepo();
  repo.write({ 'src/tax.ts': 'rounded\n', '.env': 'key' });
  assertPassed(repo.gates('plan', 'approve', '--from-diff', '--yes'));
  assert.equal(
    lastRecord(repo).entries.map(({ path }) => path),
    ['src/tax.ts'],
  );
});

test('a key file that nothing has seen does not go up by a move into a planned folder', () => {
  const pushWithMove = (plan: string) => {
    const repo = gatedRepo();
    repo.approve(plan);
    commit(repo, { '.env': 'key' });
    commit(repo, { '.env': null, 'config/app.ini': 'key' });
    return repo.push();
  };
  assertBlocked(pushWithMove('- add: config/'), 'history/refused');
  assertPassed(pushWithMove('- add: config/app.ini'));
});

test('a key that a push refused does not go up moved and edited', () => {
  const repo = gatedRepo();
  repo.approve('- add: src/');
  const key = 'HOST=db\nUSER=shop\nPASSWORD=a long secret\n';
  commit(repo, { '.env': key });
  assertBlocked(repo.push());
  repo.git('reset', '--hard', 'HEAD~');
  commit(repo, { 'src/other.txt': 'rates\n' });
  assertPassed(repo.push());
  commit(repo, { 'src/env.txt': `${key}PORT=1\n` });
  assertBlocked(repo.push(), 'src/env.txt', 'history/refused');
});

test('a token goes up neither in an undone edit to a hook, nor in the trailer of a refused command', () => {
  const repo = gatedRepo({ config: { checks: { test: { run: 'true' } } } });
  const [hook, config] = ['.husky/pre-push', '.gates/config.json'].map((path) => repo.read(path));
  repo.commit({
    '.husky/pre-push': `${hook}KEY=secret\n`,
    '.gates/config.json': config.replace('"true"', '"KEY=secret true"'),
  });
  assert.match(repo.git('log', '-1'), 'cmd=sha256:');
  assertBlocked(repo.push(), 'scope/protected');
  repo.commit({ '.husky/pre-push': hook, '.gates/config.json': config });
  assertBlocked(repo.push(), '.husky/pre-push', 'history/refused');
});

test('no loosening of the scope lets a new key file up, unless it is about keys', () => {
  const pushUnder = (scope: object, ...commits: Record<string, string | null>[]) => {
    const repo = gatedRepo({ config: { scope } });
    for (const files of commits) commit(repo, files);
    return repo.push();
  };
  const key = { 'docs/.env': 'key' };
  for (const scope of [{ exempt: ['docs/**'] }, { enforce: false }]) {
    assertPassed(pushUnder(scope, { 'docs/notes.txt': 'text' }));
    assertBlocked(pushUnder(scope, key), 'named like a key');
    assertBlocked(pushUnder(scope, key, { 'docs/.env': null, 'docs/notes.txt': 'text' }), 'history/refused');
  }
  assertPassed(pushUnder({ exempt: ['docs/*.pem'] }, { 'docs/ca.pem': 'key' }));
});

test('drop does not bring back a key that another remote has, and its advice keeps it from this one', () => {
  const repo = gatedRepo();
  repo.approve('- modify: src/tax.ts');
  commit(repo, { 'src/tax.ts': 'rounded\n', '.env': 'key' });
  repo.git('update-ref', 'refs/remotes/backup/work', 'HEAD');
  commit(repo, { '.env': null });
  assertBlocked(repo.push(), 'history/refused');
  paste(repo, assertUndecided(repo.gates('drop', '.env')), /git reset --soft \w+/);
  commit(repo, {});
  assertPassed(repo.push());
});

test('a declined edit goes up neither as a copy under a planned folder, nor on a ref that is left out', () => {
  const repo = declinedTax({ config: { branches: ['**', '!wip/*'] } });
  assertBlocked(repo.push('HEAD:refs/heads/wip/a'), 'not approved: src/tax.ts');
  repo.approve('- modify: src/board.ts\n- add: lib/');
  commit(repo, { 'src/tax.ts': `${repo.git('show', 'main:src/tax.ts')}\n`, 'lib/tax.ts': 'rounded\n' });
  assertBlocked(repo.push(), /lib\/tax.ts .*leave the tax/);
  assertPassed(repo.gates('approve', '--only', 'lib/tax.ts'));
  assertPassed(repo.push());
});

test('a file that a narrower plan leaves out stays out of the history', () => {
  const repo = gatedRepo();
  repo.approve('- modify: src/tax.ts\n- add: customers.csv');
  commit(repo, { 'src/tax.ts': 'rounded\n', 'customers.csv': 'private' });
  repo.approve('- modify: src/tax.ts');
  commit(repo, { 'customers.csv': null });
  assertBlocked(repo.push(), 'history/refused');
});

test('dropping a folder takes out only what is refused in it', () => {
  const repo = gatedRepo();
  repo.approve('- modify: src/tax.ts');
  commit(repo, { 'src/tax.ts': 'rounded\n', 'src/deploy.env': 'key' });
  assertPassed(repo.gates('drop', 'src'));
  assert.is(repo.git('diff', '--name-only', 'main', 'HEAD', '--', 'src'), 'src/tax.ts');
});

test('a dropped file stays refused, though no verdict saw it', () => {
  const repo = gatedRepo();
  repo.approve('- modify: src/tax.ts');
  commit(repo, { 'src/tax.ts': 'rounded\n', 'creds.json': 'key' });
  assertPassed(repo.gates('drop', 'creds.json'));
  commit(repo, { 'creds.json': 'key' });
  commit(repo, { 'creds.json': null });
  assertBlocked(repo.push(), 'creds.json', 'history/refused');
});

test.run();
