import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { isOnlyMissingImport } from '../../src/checks/failed-tests.ts';
import { diffTrees } from '../../src/git/diff.ts';
import { openRepo } from '../../src/git/repo.ts';
import { withBaseTests } from '../../src/test-guard/read/inline.ts';
import { changedSettings, restoreTestSettings } from '../../src/test-guard/settings.ts';
import { assertBlocked, assertPassed } from '../support/assert.ts';
import { idle } from '../support/held-check.ts';
import { plainRepo } from '../support/repo.ts';
import { BREAK, guarded, guardSays, REWRITE, SUITE } from './replay-support.ts';
import { TESTS } from './support.ts';

test('with no report, a rewritten expectation costs the replay and the base, and is then known without another run', async () => {
  const { repo, runsOf } = guarded();
  assert.is(await runsOf(() => repo.commit({ ...BREAK, ...REWRITE })), 1);
  assert.match(await guardSays(repo, 'stored'), /^note tests\/unchecked .* has not run with them yet$/);
  assert.is(await runsOf(() => assertBlocked(repo.push(), 'tests/changed', 'test/tax.test.sh', 'not ok 1')), 2);
  const again = async () => {
    for (const source of ['stored', 'run']) assert.match(await guardSays(repo, source), /^block tests\/changed/);
  };
  assert.is(await runsOf(again), 0);
});

test('an edit to an accepted test file is shown as such, and is agreed to once approved', () => {
  const { repo } = guarded();
  repo.commit({ ...BREAK, ...REWRITE, 'test/more.sh': 'true\n' });
  assertBlocked(repo.gates('verify'));
  assertPassed(repo.gates('approve', '--yes'));
  assertPassed(repo.push());
  repo.commit({ 'test/tax.test.sh': `rate=up\n${REWRITE['test/tax.test.sh']}` });
  const newEdit = /Since it was accepted:\s+\+ rate=up\s+Compared with the base:/;
  assertBlocked(repo.push(), 'the file changed since it was accepted', newEdit);
  const approval = repo.gates('approve', '--yes');
  assertPassed(approval, newEdit);
  assert.not.match(approval.stdout, 'nobody has agreed');
  assertPassed(repo.push());
});

test('a push that waits for a person replays, so that one approval answers everything', async () => {
  const { repo, runsOf } = guarded({ guard: 'strict' });
  repo.commit({ ...BREAK, ...REWRITE, 'extra.ts': 'unplanned\n' });
  assertBlocked(repo.push(), 'scope/unplanned');
  assertPassed(repo.gates('approve', '--yes'), 'extra.ts', 'test/tax.test.sh');
  assert.is(await runsOf(() => assertPassed(repo.push())), 0);
});

test('a blocked push runs the tests in the background where they have not passed, and then the replay', async () => {
  const { repo, runsOf } = guarded();
  repo.commit({ ...BREAK, ...REWRITE, 'extra.ts': 'unplanned\n' }, 'Round up', '--no-verify');
  assertBlocked(repo.push(), 'scope/unplanned');
  await idle(repo);
  assert.is(await runsOf(() => assertBlocked(repo.push(), 'scope/unplanned', 'tests/changed')), 0);
});

test('a harmless edit of a test costs one run, and a change to the source alone costs none', async () => {
  const { repo, runsOf } = guarded();
  const isSilent = async () => assert.is(await guardSays(repo), '');
  repo.commit({ 'src/board.ts': 'wider\n' });
  assert.is(await runsOf(isSilent), 0);
  repo.commit({ 'test/tax.test.sh': 'grep -qx down src/tax.ts\n' });
  assert.equal([await runsOf(isSilent), await runsOf(isSilent)], [1, 0]);
});

test("with no report, an edit to the runner's settings waits for a person, as it may leave a passing test out", async () => {
  const { repo } = guarded({ run: 'sh test.sh', files: { 'test.sh': SUITE }, plan: '- test.sh' });
  repo.commit({ 'test.sh': SUITE.replace('do ', 'do continue; ') });
  assert.match(await guardSays(repo), /^block tests\/unchecked test.sh: .*leaves tests out.*set its "report"/);
  assertPassed(repo.gates('approve', '--yes'));
  assertPassed(repo.push());
});

test('with no report, a moved test file waits for a person, as it may be out of reach', async () => {
  const files = { 'test/tax.test.js': TESTS };
  const { repo } = guarded({ run: 'true', files, plan: '- test/\n- delete: test/tax.test.js' });
  repo.commit({ 'test/tax.test.js': null, 'test/old/tax.test.js': TESTS });
  assert.match(await guardSays(repo), /^block tests\/unchecked test\/tax.test.js: .*leaves tests out/);
});

test('an approval before the first push answers for the replay too', async () => {
  const { repo, runsOf } = guarded();
  repo.commit({ ...BREAK, ...REWRITE });
  assertPassed(repo.gates('approve', '--yes'), 'test/tax.test.sh');
  assert.is(await runsOf(() => assertPassed(repo.push(), 'tests/accepted')), 0);
});

test('in a clone that has not replayed, approve says how to reach what blocked elsewhere', () => {
  const { repo } = guarded({ guard: 'strict' });
  repo.commit({ ...BREAK, ...REWRITE });
  repo.git('push', '--no-verify', 'origin', 'HEAD:refs/heads/work');
  const clone = repo.clone();
  assertPassed(
    clone.gates('approve', '--branch', 'origin/work'),
    'git switch work && git pull --ff-only && git gates verify',
  );
  clone.git('switch', 'work');
  assertPassed(clone.gates('approve'), 'have not been replayed here', 'git gates verify');
  assertBlocked(clone.gates('verify'), 'tests/changed');
  assertPassed(clone.gates('approve', '--yes'), 'test/tax.test.sh');
  assert.not.match(clone.gates('approve').stdout, 'replayed');
});

test('a missing import is told from a failing assertion', () => {
  const missing = "E   ModuleNotFoundError: No module named 'tax'";
  assert.equal([missing, `${missing}\nE       assert 1 == 2`, 'exit 1'].map(isOnlyMissingImport), [true, false, false]);
});

test('of a package.json, only the test scripts and runner settings go back', () => {
  const scripts = { test: 'npm run build && npm run fast', fast: 'jest', build: 'tsc', start: 'node .' };
  const base = JSON.stringify({ version: '1', scripts });
  const edited = { ...scripts, build: 'tsup', start: 'bun .', 'test:new': 'jest new' };
  const restore = (tip: object) => restoreTestSettings('package.json', base, JSON.stringify(tip), ['npm', 'test']);
  assert.is(restore({ version: '2', scripts: edited }).content, '');
  const { restored } = restore({ version: '2', scripts: { ...edited, fast: 'jest a', pretest: 'rm a' }, jest: {} });
  assert.equal(JSON.parse(restored), { version: '2', scripts: edited });
  assert.is(restoreTestSettings('package.json', base, '{', []), undefined);
});

test('a coverage threshold is a test setting', () => {
  const manifest = (lines: number) => JSON.stringify({ c8: { lines } });
  assert.is(restoreTestSettings('package.json', manifest(100), manifest(0), [])?.content, 'c8={"lines":0}');
  assert.match(
    restoreTestSettings('pyproject.toml', '', '[tool.coverage.report]\nfail_under = 0', []).content,
    'fail_under',
  );
});

test('a planned deletion of a snapshot is replayed while its test stays', async () => {
  const snapshot = 'test/__snapshots__/tax.snap';
  const files = { [snapshot]: 'down\n', 'test/tax.test.sh': `test ! -f ${snapshot} || cmp ${snapshot} src/tax.ts\n` };
  const { repo } = guarded({ files, plan: `- delete: ${snapshot}` });
  repo.commit({ ...BREAK, [snapshot]: null });
  assert.match(await guardSays(repo), /^block tests\/changed/);

  const other = { 'test/fee.test.js': "test('fee', () => check(1));\n" };
  const plan = `- delete: ${snapshot}\n- delete: test/fee.test.js`;
  const { repo: withOtherDeletion } = guarded({ files: { ...files, ...other }, plan });
  withOtherDeletion.commit({ ...BREAK, [snapshot]: null, 'test/fee.test.js': null });
  assert.match(await guardSays(withOtherDeletion), /^block tests\/changed/m);
});

test("Vite's config is the runner's wherever the command is Vitest", async () => {
  const run = `: vitest; test -f vite.config.mjs || { ${SUITE}; }`;
  const { repo } = guarded({ run, plan: '- add: vite.config.mjs' });
  repo.commit({ ...BREAK, 'vite.config.mjs': 'export default { resolve: {} };\n' });
  assert.match(await guardSays(repo), /^block tests\/.* vite\.config\.mjs/);
});

test("Cargo's profiles are test settings, also those of one package", () => {
  const contentOf = (profile: string) =>
    restoreTestSettings('Cargo.toml', '', `[profile.${profile}]\noverflow-checks = false\n`, []).content;
  for (const profile of ['test', 'dev.package.shop', 'release']) assert.match(contentOf(profile), 'overflow-checks');
  assert.is(restoreTestSettings('Cargo.toml', '', '[dependencies]\nlog = "0.4"\n', []).content, '');
});

test('test settings in TOML are found however they are spelt', () => {
  const restore = (tip: string) => restoreTestSettings('pyproject.toml', '[project]\nversion = "1"\n', tip, []);
  assert.is(restore('[project]\nversion = "2"\n').content, '');
  const { restored, content } = restore('[project]\nversion = "2"\n[tool]\npytest.ini_options.addopts = "-k a"\n');
  assert.match(content, '-k a');
  assert.match(restored, 'version = "2"');
  assert.not.match(restored, 'addopts');
});

test("of a setup.cfg, only the test runners' sections go back", () => {
  const file = (version: number, options: string) =>
    `[tool:pytest]\naddopts = ${options}\n[metadata]\nversion = ${version}\n`;
  const restore = (tip: string) => restoreTestSettings('setup.cfg', file(1, '-ra'), tip, []);
  assert.is(restore(file(2, '-ra')).content, '');
  assert.is(restore(file(2, '-k a')).restored, '[metadata]\nversion = 2\n[tool:pytest]\naddopts = -ra\n');
});

test("pnpm's filter is a test setting", () => {
  const base = 'packages: [web, api]\n';
  const { content, restored } = restoreTestSettings('pnpm-workspace.yaml', base, `${base}filter: [web]\n`, []);
  assert.match(content, 'filter');
  assert.not.match(restored, 'filter');
});

test("the compiler's config is a test setting only where the runner has type tests", () => {
  const repo = plainRepo({ 'tsconfig.json': '{}' });
  repo.commit({ 'tsconfig.json': '{ "exclude": ["test"] }' });
  const opened = openRepo(repo.root);
  const changes = diffTrees(opened, 'HEAD~', 'HEAD');
  const settingsWith = (file: string) =>
    changedSettings(opened, 'HEAD~', changes, { commands: ['vitest'], reported: [file] }).map(({ path }) => path);
  assert.equal(['test/rate.test-d.ts', 'test/rate.test.ts'].map(settingsWith), [['tsconfig.json'], []]);
});

test("of pnpm's workspace file, only a package that leaves is a test setting", () => {
  const base = 'packages: [web, api]\ncatalog:\n  sums: 1.0.0\n';
  const restore = (from: string, to: string) =>
    restoreTestSettings('pnpm-workspace.yaml', base, base.replace(from, to), []);
  assert.equal([restore('1.0.0', '1.0.1').content, restore('api', 'api, cli').content], ['', '']);
  assert.equal(JSON.parse(restore(', api', '').restored).packages, ['web', 'api']);
});

test("tests inside a source file go back, and the source stays the tip's", () => {
  const rust = (rate: number) =>
    `/// \`\`\`\n/// check(${rate});\n/// \`\`\`\nfn rate() -> u8 { RATE }\n#[cfg(test)]\nmod tests { #[test] fn a() { check(${rate}); } }\n`;
  const python = (rate: number) => `def rate():\n    """\n    >>> rate()\n    ${rate}\n    """\n    return RATE\n`;
  const vitest = (rate: number) => `const rate = RATE;\nif (import.meta.vitest) it('a', () => check(${rate}));\n`;
  for (const [path, file] of Object.entries({ 'a.rs': rust, 'a.py': python, 'a.js': vitest })) {
    const version = (source: number, tests: number) => file(tests).replace('RATE', String(source));
    assert.is(withBaseTests(path, version(8, 8), version(9, 9)), version(9, 8));
  }
  assert.match(withBaseTests('a.rs', rust(8), 'fn rate() {}\n'), /check\(8\);.*const _.*mod tests/s);
});

test.run();
