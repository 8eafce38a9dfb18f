import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertBlocked, assertPassed } from '../support/assert.ts';
import { configWith, evidenceOf, runCounter, start, stubbornCheck } from '../support/evidence.ts';
import { testWith } from '../support/platform.ts';
import { gatedRepo, gatesBin, type TestRepo } from '../support/repo.ts';
import { tempFolder } from '../support/sandbox.ts';

const parallelRepo = (checks: object, files?: Record<string, string>) =>
  gatedRepo({ config: { parallel: true, checks }, files });
const statesIn = (repo: TestRepo, ...args: string[]) =>
  repo.json('check', ...args).checks.map(({ check, state }) => `${check} ${state}`);
const waitFor = (file: string) => `until [ -e '${file}' ]; do sleep 0.02; done`;

/** Checks that can end only once all of them have started. */
function meeting(names: string[], timeout = 60) {
  const folder = tempFolder('meeting');
  const wait = names.map((name) => waitFor(join(folder, name))).join('; ');
  return Object.fromEntries(names.map((name) => [name, { run: `touch '${join(folder, name)}'; ${wait}`, timeout }]));
}

test('four checks run at once on any machine, and one failure among them blocks', () => {
  const checks = meeting(['a', 'b', 'c', 'd']);
  checks.c.run += '; echo "c is wrong"; exit 3';
  assertBlocked(parallelRepo(checks).gates('check'), /a passed.*b passed.*d passed/, 'c failed with exit 3');
});

test('without parallel, a check starts only when the one before has ended', () => {
  const checks = meeting(['a', 'b']);
  checks.a.timeout = 0.3;
  assertBlocked(gatedRepo({ config: { checks, parallel: undefined } }).gates('check'), 'a timed out');
});

const BUILD_THEN_TEST = {
  test: { run: '! grep broken dist/tax.js', after: ['build'] },
  build: { run: 'sleep 0.1; mkdir -p dist; cp src/tax.ts dist/tax.js', paths: ['src/'] },
};

test('a prerequisite runs again though its pass is stored, so nothing passes on an old build', () => {
  const repo = parallelRepo(BUILD_THEN_TEST, { '.gitignore': 'dist\n' });
  repo.write({ 'src/tax.ts': 'broken' });
  assertPassed(repo.gates('check', 'build'));
  repo.write({ 'src/tax.ts': 'rounded' });
  assert.equal(statesIn(repo), ['build passed', 'test passed']);
  repo.write({ 'src/tax.ts': 'broken' });
  assert.equal(statesIn(repo, 'test'), ['build passed', 'test failed']);
});

test("a pass is not reused once its prerequisite's files have changed", () => {
  const checks = { ...BUILD_THEN_TEST, test: { ...BUILD_THEN_TEST.test, paths: ['README.md'] } };
  const repo = gatedRepo({ config: { checks }, files: { '.gitignore': 'dist\n' } });
  assertPassed(repo.gates('check'));
  repo.write({ 'src/tax.ts': 'broken' });
  assertBlocked(repo.gates('check'), 'test failed');
});

test('a check does not start after a failed prerequisite, and the others still run', () => {
  const { command, runs } = runCounter();
  const repo = parallelRepo({
    build: { run: 'exit 2', when: 'push' },
    test: { run: command, after: ['build'] },
    e2e: { run: command, after: ['test'] },
    lint: { run: 'true', after: [] },
  });
  assertPassed(repo.commit({ 'src/tax.ts': 'rounded' }), 'test has no evidence: it runs after build');
  assert.equal(
    evidenceOf(repo).map((value) => value.split(' ', 2).join(' ')),
    ['build exit=2', 'lint exit=0'],
  );
  assert.is(runs(), 0);
});

test('a cycle or an unknown name in after is a config error', () => {
  const parse = (a: string[], b: string[]) => () =>
    configWith({ checks: { a: { run: 'true', after: a }, b: { run: 'true', after: b } } });
  assert.not.throws(parse(['b'], []));
  assert.throws(parse(['b'], ['a']), /cycle in "after": a → b → a/);
  assert.throws(parse(['a'], []), /cycle in "after": a → a/);
  assert.throws(parse([], ['toString']), /a check named "toString", because "b" lists it/);
});

test("a formatter that fixes a file while the tests run does not make them pass, nor take the tests' result", () => {
  const fixed = join(tempFolder('signal'), 'fixed');
  const repo = parallelRepo({
    format: { run: `echo fine > src/tax.ts; touch '${fixed}'` },
    test: { run: `${waitFor(fixed)}; ! grep broken src/tax.ts` },
    lint: { run: `${waitFor(fixed)}; grep -q broken src/tax.ts` },
  });
  repo.write({ 'src/tax.ts': 'broken' });
  assert.equal(statesIn(repo), ['format unproven', 'test failed', 'lint passed']);
});

test('a generator that empties a file and writes it back fails no other check, and runs alone from then on', async () => {
  const folder = tempFolder('signal');
  const [emptied, read] = [join(folder, 'emptied'), join(folder, 'read')];
  const { command, runs } = runCounter();
  const repo = parallelRepo({
    generate: { run: `: > src/tax.ts; touch '${emptied}'; ${waitFor(read)}; echo tax > src/tax.ts` },
    test: { run: `${command}; ${waitFor(emptied)}; text=$(cat src/tax.ts); touch '${read}'; [ "$text" = tax ]` },
  });
  // Written in the second in which the checks start, when git cannot see another write.
  await sleep(1000 - (Date.now() % 1000));
  repo.write({ 'src/tax.ts': 'tax\n' });
  repo.git('add', 'src/tax.ts');
  assert.equal(statesIn(repo), ['generate passed', 'test passed']);
  const before = runs();
  assert.equal(statesIn(repo, '--force'), ['generate passed', 'test passed']);
  assert.is(runs(), before + 1);
});

testWith('posix')('Ctrl-C ends every running check, starts no other, and stores nothing', async () => {
  const [a, b, later] = [stubbornCheck(), stubbornCheck(), runCounter()];
  const repo = parallelRepo({ a: { run: a.command }, b: { run: b.command }, c: { run: later.command, after: ['a'] } });
  const { ended, signal } = start(repo, process.execPath, gatesBin, 'check');
  await Promise.all([a.started(), b.started()]);
  signal('SIGINT');
  assert.is((await ended).status, 130);
  await Promise.all([a.gone(), b.gone()]);
  assert.is(later.runs(), 0);
  assert.not.ok(repo.has('.git/gates/results'));
});

testWith('posix')('each check has its own time-out, which ends all that it started', async () => {
  const slow = stubbornCheck();
  const repo = parallelRepo({ slow: { run: slow.command, timeout: 1 }, quick: { run: 'true' } });
  assertBlocked(repo.gates('check'), 'slow timed out', 'quick passed');
  await slow.gone();
});

test('--verbose prints whole, labelled lines while the checks run, and keeps JSON apart', () => {
  const folder = tempFolder('verbose');
  const [half, output] = [join(folder, 'half'), join(folder, 'output')];
  const repo = parallelRepo({
    a: {
      run: `printf 'first '; touch '${half}'; until grep -q 'b | live' '${output}'; do sleep 0.02; done; printf half`,
    },
    b: { run: `${waitFor(half)}; echo live; until grep -q 'a | first' '${output}'; do sleep 0.02; done; exit 4` },
  });
  const result = repo.run('sh', ['-c', '"$0" "$1" check --verbose --json 2>"$2"', process.execPath, gatesBin, output]);
  assert.is(JSON.parse(assertBlocked(result).stdout).checks[1].exit, 4);
  assert.match(readFileSync(output, 'utf8'), 'b | live\na | first half\n');
});

test.run();
