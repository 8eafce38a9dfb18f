import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { failingTests, failureWithoutTests, isOnlyMissingImport } from '../../src/checks/failed-tests.ts';
import { checksThatRunTests } from '../../src/test-guard/replay.ts';
import { restoreTestSettings } from '../../src/test-guard/replay-settings.ts';
import { assertBlocked, assertPassed } from '../support/assert.ts';
import { BREAK, guarded, guardSays, REWRITE } from './replay-support.ts';

test('a rewritten expectation warns at the push, and is then known without another run', async () => {
  const { repo, runsOf } = guarded();
  assert.is(await runsOf(() => repo.commit({ ...BREAK, ...REWRITE })), 1);
  assert.match(await guardSays(repo, 'stored'), /^note tests\/unchecked .* has not run with them yet$/);
  assert.is(await runsOf(() => assertBlocked(repo.push(), 'tests/changed', 'test/tax.test.sh', '"rounds"')), 4);
  const again = async () => {
    for (const source of ['stored', 'run']) assert.match(await guardSays(repo, source), /^block tests\/changed/);
  };
  assert.is(await runsOf(again), 0);
});

test('a push that waits for a person replays, so that one approval answers everything', async () => {
  const { repo, runsOf } = guarded({ guard: 'strict' });
  repo.commit({ ...BREAK, ...REWRITE, 'extra.ts': 'unplanned\n' });
  assertBlocked(repo.push(), 'scope/unplanned', 'tests/changed');
  assertPassed(repo.gates('approve', '--yes'), 'extra.ts', '"rounds"');
  assert.is(await runsOf(() => assertPassed(repo.push())), 0);
});

test('a blocked push does not replay where the tests have not passed', async () => {
  const { repo, runsOf } = guarded();
  repo.commit({ ...BREAK, ...REWRITE, 'extra.ts': 'unplanned\n' }, 'Round up', '--no-verify');
  assert.is(await runsOf(() => assertBlocked(repo.push(), 'scope/unplanned')), 0);
});

test('a harmless edit of a test costs one run, and a change to the source alone costs none', async () => {
  const { repo, runsOf } = guarded();
  const isSilent = async () => assert.is(await guardSays(repo), '');
  repo.commit({ 'src/board.ts': 'wider\n' });
  assert.is(await runsOf(isSilent), 0);
  repo.commit({ 'test/tax.test.sh': 'grep -qx down src/tax.ts\n' });
  assert.equal([await runsOf(isSilent), await runsOf(isSilent)], [1, 0]);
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
  assertPassed(clone.gates('approve', '--yes'), 'Approved "rounds"');
  assert.not.match(clone.gates('approve').stdout, 'replayed');
});

test('the test checks are known by their names or commands', () => {
  const chosen = (checks: Record<string, string>) =>
    checksThatRunTests(Object.fromEntries(Object.entries(checks).map(([name, run]) => [name, { run, after: [] }])))
      .map(({ name }) => name)
      .join();
  assert.is(chosen({ build: 'tsc', 'lint:test': 'eslint test', test: 'npm t', e2e: 'playwright' }), 'test,e2e');
  assert.is(chosen({ latest: 'npm outdated', style: 'ruff check tests/', backend: 'go test ./...' }), 'backend');
  assert.is(chosen({ lint: 'eslint .', build: 'gradle build test' }), 'build');
  assert.is(chosen({ lint: 'eslint .', ci: 'make all' }), 'ci');
  assert.is(chosen({ lint: 'eslint .' }), '');
});

test('of a package.json, only the test scripts and runner settings go back', () => {
  const scripts = { test: 'npm run build && npm run fast', fast: 'jest', build: 'tsc', start: 'node .' };
  const base = JSON.stringify({ version: '1', scripts });
  const edited = { ...scripts, build: 'tsup', start: 'bun .', 'test:new': 'jest new' };
  const restore = (tip: object) => restoreTestSettings('package.json', base, JSON.stringify(tip), ['npm test']);
  assert.equal(restore({ version: '2', scripts: edited }).settings, []);
  const { text, settings } = restore({ version: '2', scripts: { ...edited, fast: 'jest a' }, jest: { bail: 1 } });
  assert.equal(JSON.parse(text), { version: '2', scripts: edited });
  assert.equal(
    settings.map(({ name }) => name),
    ['jest', 'scripts.fast'],
  );
  assert.is(restoreTestSettings('package.json', base, '{', []), undefined);
});

for (const [path, template, before, after] of [
  [
    'pyproject.toml',
    '[project]\nversion = "V"\n\nSETTING\n\n[tool.ruff]\n',
    '[tool.pytest.ini_options]\naddopts = [\n  "-q",\n]',
    '[tool.pytest.ini_options]\naddopts = "-k a"',
  ],
  ['setup.cfg', '[metadata]\r\nversion = V\r\nSETTING\r\n', '', '[tool:pytest]\r\naddopts = -k a'],
  ['Cargo.toml', '[package]\nversion = "V"\nSETTING\n', '', 'autotests = false'],
  ['Cargo.toml', '[package]\nversion = "V"\nSETTING\n', '[[test]]\nname = "a"', '[[test]]\nname = "a"\ntest = false'],
  [
    'vite.config.ts',
    'export default { base: "V", SETTING };',
    'test: { a: "}" },',
    'test: { exclude: ["**/*.{a,b}"] },',
  ],
  ['vite.config.ts', 'export default { SETTING base: "V" };', '', 'test: { exclude: ["a"] },'],
  ['Makefile', 'build:\n\tcc V\n\nSETTING\n\nclean:\n', 'test: build\n\t./a\n\t./b', 'test: build\n\t./a'],
  ['build.gradle', 'version = "V"\nSETTING\n', 'test {\n}', 'test {\n  filter { exclude "A" }\n}'],
  ['pom.xml', '<version>V</version><properties>SETTING</properties>', '', '<skipTests>true</skipTests>'],
]) {
  test(`of ${path}, only the test settings go back: ${after.split('\n').at(-1)}`, () => {
    const file = (version: string, setting: string) => template.replace('V', version).replace('SETTING', setting);
    assert.equal(restoreTestSettings(path, file('1', before), file('2', before), []).settings, []);
    const { text, settings } = restoreTestSettings(path, file('1', before), file('2', after), []);
    assert.equal([text, settings.length], [file('2', before), 1]);
  });
}

test('failing tests are named from the lines that runners print', () => {
  for (const [line, name] of [
    ['    not ok 2 - rounds down', 'rounds down'],
    ['✖ rounds down (1.2ms)', 'rounds down'],
    ['   FAIL  "rounds down"', 'rounds down'],
    ['FAILED tests/test_tax.py::TestTax::test_rounds[1-2] - assert 1 == 2', 'TestTax > test_rounds'],
    ['FAIL: test_rounds (tests.TaxTest.test_rounds)', 'test_rounds'],
    ['[ERROR] shop.TaxTest.rounds -- Time elapsed: 0.01 s <<< FAILURE!', 'rounds'],
    ['TaxTest > rounds() FAILED', 'TaxTest > rounds'],
    ['  Failed Shop.TaxTests.Rounds(x: 1) [3 ms]', 'Rounds'],
    ['rspec ./spec/tax_spec.rb:4 # Tax rounds down', 'Tax rounds down'],
    ['TaxTest#test_rounds [test/tax_test.rb:5]:', 'TaxTest > test_rounds'],
    ['not ok 3 - later # TODO', undefined],
    ['  ● Test suite failed to run', undefined],
    ['packages/tax test:  FAIL  test/tax.test.ts > tax > rounds', 'tax > rounds'],
    ['@shop/tax:test:unit:   ● tax › rounds', 'tax > rounds'],
  ])
    assert.is(failingTests(line)[0]?.name, name, line);
});

test('low coverage and a missing import are told from a failing assertion', () => {
  const coverage = 'FAIL Required test coverage of 100% not reached. Total coverage: 91%';
  assert.ok(failureWithoutTests(coverage));
  assert.not(failureWithoutTests(`FAILED test_tax.py::test_rounds\n${coverage}`));
  const missing = "E   ModuleNotFoundError: No module named 'tax'";
  assert.equal([missing, `${missing}\nE       assert 1 == 2`, 'exit 1'].map(isOnlyMissingImport), [true, false, false]);
});

test.run();
