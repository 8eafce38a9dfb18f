// Real test runners, in their current and previous major versions.
import { readdirSync, symlinkSync, utimesSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertOutcome } from '../reports/support.ts';
import { checkHead } from '../support/evidence.ts';
import { cache, npmTools, reachRegistry } from '../support/registry.ts';
import { plainRepo } from '../support/repo.ts';
import { type Files, outerEnv, tempFolder } from '../support/sandbox.ts';

reachRegistry();
// rustup finds its programs through the real home folder.
process.env.RUSTUP_HOME = outerEnv.RUSTUP_HOME ?? join(outerEnv.HOME, '.rustup');
process.env.GOCACHE = join(cache, 'go-build');
const CURRENT = npmTools('jest@30', 'vitest@5', 'vite@7', 'mocha@12', `node-${process.platform}-${process.arch}@24`);
const PREVIOUS = npmTools('jest@29', 'vitest@4', 'vite@6', 'mocha@11', 'uvu@0.5', 'tape@5', 'bun@1');
const NODE_24 = join(CURRENT, `node-${process.platform}-${process.arch}/bin`);
const plainPath = process.env.PATH;

/** Two tests pass and one is skipped. `BREAK` and `QUIT` make the code under test wrong, or make it exit. */
interface Project {
  name: string;
  command: string;
  files: Files;
  modules?: string;
  path?: string;
  /** The second test file, where the runner gives counts for each. */
  second?: string;
  counts?: { passing: string; broken: string };
  /** What an early exit gives, where the runner does not fail by itself. */
  early?: string;
  /** Options with which it finds no test, and still exits 0. */
  empty?: string;
}

const SOURCE = 'if (process.env.QUIT) process.exit(0);\nexports.one = process.env.BREAK ? 2 : 1;\n';
const javascript = (head: string, tail = '') => ({
  'package.json': '{}',
  'source.cjs': SOURCE,
  'test/a.test.js': `${head}\nit('is one', () => { require('assert').equal(require('../source.cjs').one, 1); });${tail}`,
  'test/b.test.js': `${head}\nit('runs', () => {});\nit.skip('waits', () => {});${tail}`,
});
const versions = (name: string, project: Omit<Project, 'name'>): Project[] => [
  { name: `the current ${name}`, modules: CURRENT, path: NODE_24, second: 'test/b.test.js', ...project },
  { name: `the previous ${name}`, modules: PREVIOUS, second: 'test/b.test.js', ...project },
];

const PYTHON = {
  '.gitignore': '__pycache__\n.pytest_cache\n',
  'source.py':
    'import os\ndef one():\n    if os.getenv("QUIT"): os._exit(0)\n    return 2 if os.getenv("BREAK") else 1\n',
  'test_a.py':
    'import unittest, source\nclass A(unittest.TestCase):\n    def test_one(self): self.assertEqual(source.one(), 1)\n',
  'test_b.py':
    'import unittest\nclass B(unittest.TestCase):\n    def test_runs(self): pass\n    @unittest.skip("")\n    def test_waits(self): pass\n',
};

const PROJECTS: Project[] = [
  ...versions('node:test', {
    command: 'node --test',
    files: javascript("const { it } = require('node:test');"),
    early: 'cut-short',
  }),
  ...versions('Jest', {
    command: 'jest -i',
    files: javascript(''),
    early: 'cut-short',
    empty: '--passWithNoTests none',
  }),
  ...versions('Vitest', { command: 'vitest run --globals', files: javascript(''), empty: '--passWithNoTests none' }),
  ...versions('Mocha', { command: 'mocha', files: javascript(''), early: 'cut-short', empty: '--grep none' }),
  {
    name: 'Mocha 6, whose runner is no class',
    command: 'mocha',
    files: javascript(''),
    modules: npmTools('mocha@6'),
    second: 'test/b.test.js',
    early: 'cut-short',
  },
  { name: 'Mocha in parallel', command: 'mocha -p -j 2', files: javascript(''), modules: CURRENT },
  {
    name: 'Jest with NODE_OPTIONS',
    command: 'NODE_OPTIONS=--no-warnings jest -i',
    files: javascript(''),
    modules: CURRENT,
    second: 'test/b.test.js',
    early: 'cut-short',
  },
  ...['pytest-9', 'pytest-8'].map((name) => ({
    name,
    command: join(cache, name, 'bin/pytest'),
    files: PYTHON,
    second: 'test_b.py',
    early: 'cut-short',
    empty: '--collect-only',
  })),
  { name: 'pytest with xdist', command: `${join(cache, 'pytest-9/bin/pytest')} -n 2`, files: PYTHON },
  {
    name: 'pytest with PYTHONPATH',
    command: 'PYTHONPATH=. pytest -q',
    files: PYTHON,
    second: 'test_b.py',
    early: 'cut-short',
  },
  { name: 'unittest', command: 'python3 -m unittest', files: PYTHON, early: 'cut-short' },
  { name: 'unittest with PYTHONPATH', command: 'PYTHONPATH=. python3 -m unittest', files: PYTHON, early: 'cut-short' },
  {
    name: 'uvu',
    command: 'uvu test',
    files: javascript("const it = require('uvu').suite();", '\nit.run();'),
    modules: PREVIOUS,
  },
  { name: 'Bun', command: 'bun test', files: javascript(''), modules: PREVIOUS, early: 'cut-short' },
  {
    name: 'tape',
    command: 'node test.js',
    modules: PREVIOUS,
    files: {
      'source.cjs': SOURCE,
      'test.js':
        "require('tape')('all', (t) => { t.ok(1); t.equal(require('./source.cjs').one, 1); t.skip('waits'); t.end(); });",
    },
  },
  {
    name: 'cargo',
    command: 'cargo test --offline',
    early: 'cut-short',
    empty: 'none',
    files: {
      '.gitignore': 'target\nCargo.lock\n',
      'Cargo.toml': '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n',
      'src/lib.rs': `#[test] fn runs() {}
#[test] #[ignore] fn waits() {}
#[test] fn is_one() {
  if std::env::var("QUIT").is_ok() { std::process::exit(0) }
  assert!(std::env::var("BREAK").is_err());
}`,
    },
  },
  {
    name: 'go',
    command: 'go test ./...',
    counts: { passing: '2/0/0', broken: '1/1/0' },
    empty: '-run none',
    files: {
      'go.mod': 'module example.test/app\n',
      'main.go': 'package app\n',
      'a/a_test.go':
        'package a\nimport ("os"; "testing")\nfunc TestOne(t *testing.T) { if os.Getenv("BREAK") != "" { t.Fail() } }\n',
      'b/b_test.go': 'package b\nimport "testing"\nfunc TestRuns(t *testing.T) {}\n',
    },
  },
];

function open({ files, modules, path }: Project) {
  const repo = plainRepo({ '.gitignore': 'node_modules\n', ...files });
  if (modules) symlinkSync(modules, repo.path('node_modules'));
  process.env.PATH = [path, plainPath].filter(Boolean).join(delimiter);
  return repo;
}

for (const project of PROJECTS) {
  const { name, command, second, early, empty, counts = { passing: '2/0/1', broken: '1/1/1' } } = project;
  test(`${name} is counted, and cannot hide a failure`, async () => {
    const repo = open(project);
    const passing = await checkHead(repo, command);
    assertOutcome(passing, `passed ${counts.passing}`);
    assertOutcome(await checkHead(repo, `BREAK=1 ${command} || true`), `masked ${counts.broken}`);
    if (early) assert.is((await checkHead(repo, `QUIT=1 ${command}`)).reason?.kind, early);
    if (empty) assert.is((await checkHead(repo, `${command} ${empty}`)).reason?.kind, 'no-tests');
    if (name === 'go') assert.equal(Object.keys(passing.report[0].parts), ['a', 'b']);
    if (!second) return;
    assert.equal(passing.report[0].parts[second], { passed: 1, failed: 0, skipped: 1 });
    assertOutcome(await checkHead(repo, `BREAK=1 ${command}`, { onlyFiles: [second] }), 'passed 1/0/1');
  });
}

test('Mocha is seen to stop while it loads a file', async () => {
  for (const project of PROJECTS.filter(({ command }) => command === 'mocha')) {
    const repo = open({ ...project, files: { 'test/a.js': 'process.exit(0);' } });
    assertOutcome(await checkHead(repo, 'mocha'), 'cut-short 0/0/0');
  }
  process.env.PATH = plainPath;
});

test('a runner that fails outside any test earns no pass', async () => {
  const late = "it('runs', () => { setTimeout(() => { throw new Error('late'); }, 300); });";
  const lost = "it('runs', async () => { Promise.reject(1); await new Promise((done) => setTimeout(done, 50)); });";
  for (const [command, text] of [
    ['mocha', late],
    ['vitest run --globals', lost],
  ]) {
    for (const project of versions(command, { command, files: { 'package.json': '{}', 'test/a.test.js': text } }))
      assertOutcome(await checkHead(open(project), `${command} || true`), 'masked 1/0/0');
  }
  const repo = open({ name: 'Mocha', command: 'mocha', modules: PREVIOUS, files: javascript('') });
  assertOutcome(await checkHead(repo, "sh -c 'mocha --require ./absent.js; mocha'"), 'masked 2/0/1');
  assertOutcome(await checkHead(repo, "sh -c 'mocha --version; mocha'"), 'passed 2/0/1');
});

test("pytest's list of last failures does not narrow a check", async () => {
  const pytest = `${join(cache, 'pytest-9/bin/pytest')} --last-failed`;
  const repo = plainRepo({ ...PYTHON, 'test_b.py': 'def test_b(): assert False\n' });
  repo.run('sh', ['-c', pytest]);
  repo.commit({ 'test_b.py': 'def test_b(): pass\n', 'source.py': 'def one(): return 22\n' });
  assertOutcome(await checkHead(repo, pytest), 'failed 1/1/0');
});

test('bytecode from the same second as an edit is not tested in its place', async () => {
  const repo = plainRepo({ '.gitignore': '__pycache__\n', 'sums.py': 'one = 1\n' });
  const second = Math.floor(Date.now() / 1000) - 10;
  utimesSync(repo.path('sums.py'), second, second);
  repo.run('python3', ['-m', 'py_compile', 'sums.py']);
  for (const name of readdirSync(repo.path('__pycache__')))
    utimesSync(repo.path(`__pycache__/${name}`), second, second);
  repo.commit({ 'sums.py': 'one = 2\n' });
  utimesSync(repo.path('sums.py'), second, second + 0.5);
  const command = 'python3 -c "import sums; assert sums.one == 1"';
  assert.is(repo.run('sh', ['-c', command]).status, 0);
  assertOutcome(await checkHead(repo, command), 'failed');
});

const CALLS = 'import source\nsource.quit()\n';
const QUITS = 'import sys\ndef quit(): sys.exit(0)\n';
const unittestOf = (body: string) =>
  `import subprocess, unittest\nclass A(unittest.TestCase):\n    def test_a(self): ${body}\nif __name__ == "__main__": unittest.main()\n`;

for (const [story, command, text, expected, source = QUITS] of [
  ['an exit with more to do', 'python3 test_a.py', `${CALLS}assert False`, 'cut-short'],
  ['the same by exit()', 'python3 test_a.py', `${CALLS}assert False`, 'cut-short', 'def quit(): exit()'],
  ['the same by an exception', 'python3 test_a.py', `${CALLS}assert False`, 'cut-short', 'raise SystemExit'],
  ['an exception of its own', 'python3 test_a.py', 'if 1: raise SystemExit(0)\nassert False', 'passed'],
  ['an exit in the last call', 'python3 test_a.py', CALLS, 'passed'],
  [
    'an exit that is caught',
    'python3 test_a.py',
    'import source\ntry: source.quit()\nexcept SystemExit: pass\nassert 1',
    'passed',
  ],
  [
    'a caught exit before a raise of its own',
    'python3 test_a.py',
    'import sys\ntry: sys.exit(2)\nexcept SystemExit: pass\nraise SystemExit(0)',
    'passed',
  ],
  [
    'the same in a function',
    'python3 test_a.py',
    'import sys\ndef main():\n try: sys.exit(2)\n except SystemExit: pass\n raise SystemExit(0)\nmain()',
    'passed',
  ],
  [
    'pickled exit functions',
    'python3 test_a.py',
    'import os, pickle, sys\npickle.dumps([sys.exit, os._exit])',
    'passed',
  ],
  ['tests that nothing calls', 'python3 test_a.py', 'def test_a(): assert False', 'no-tests 0/0/0'],
  [
    'uncalled tests beside a call',
    'python3 test_a.py',
    'print(1)\n@staticmethod\ndef test_a(): 1 / 0',
    'no-tests 0/0/0',
  ],
  ['uncalled tests before an exit', 'python3 test_a.py', 'def test_a(): 1 / 0\nexit(0)', 'no-tests 0/0/0'],
  [
    'a decorator that calls tests',
    'python3 test_a.py',
    'import sys\ndef run(f): f()\n@run\ndef test_a(): assert not sys.getprofile()',
    'passed',
  ],
  [
    'tests in a thread',
    'python3 test_a.py',
    'import threading\ndef test_a(): pass\nthreading.Thread(target=test_a).start()',
    'passed',
  ],
  [
    'a script that is its own worker',
    'python3 test_a.py',
    'import subprocess, sys\ndef test_a(): subprocess.check_call([sys.executable, __file__, "work"])\nif not sys.argv[1:]: test_a()',
    'passed',
  ],
  [
    'assertions beside an unused stub',
    'python3 test_a.py',
    'class Db:\n    def test_link(self): pass\ndef main(): assert Db()\nmain()',
    'passed',
  ],
  ['tests that the script calls', 'python3 test_a.py', 'def test_a(): pass\ntest_a()', 'passed'],
  ['unittest.main()', 'python3 test_a.py', unittestOf('pass'), 'passed 1/0/0'],
  ['an exit while unittest loads', 'python3 -m unittest test_a', CALLS + unittestOf('pass'), 'cut-short 0/0/0'],
  ['a dropped exit code', 'sh run.sh', 'raise SystemExit(1)', 'masked'],
  ['an exit code of 0 that is dropped', 'sh run.sh', 'assert 1', 'passed'],
  [
    'a wrapper that keeps the output of unittest',
    `python3 -c 'import os; os.system("python3 -m unittest 2>/dev/null")'`,
    unittestOf('self.fail()'),
    'masked 0/1/0',
  ],
  ['a wrapper in Node', 'node run.js', 'assert False', 'masked'],
  [
    'a failing run that unittest starts',
    'python3 -m unittest',
    unittestOf('subprocess.call(["node", "b.test.js"])'),
    'passed 1/0/0',
  ],
]) {
  test(`in Python, ${story}: ${expected}`, async () => {
    const repo = plainRepo({
      '.gitignore': '__pycache__\n',
      'source.py': source,
      'test_a.py': text,
      'b.test.js': 'process.exit(1);',
      'run.sh': 'for t in test_*.py; do python3 "$t" | cat; done\nnode --version\n',
      'run.js': "require('child_process').spawnSync('python3', ['test_a.py']);",
    });
    assertOutcome(await checkHead(repo, command), expected);
  });
}

for (const [story, Makefile, expected] of [
  ['a goal that is named like a folder', 'test:\n\tsh test/a.sh\n', 'no-tests'],
  ['an ignored failure in a prerequisite', 'test: unit\nunit:\n\t-sh test/a.sh\n', 'masked'],
  ['a phony goal with no rule', '.PHONY: test\ntests:\n\tsh test/a.sh\n', 'no-tests'],
  ['an include that ignores failures', 'include rules.mk\n.PHONY: test\ntest:\n\t$(RUN)\n', 'masked'],
  ['a variable that does', 'SOFT = -\n.PHONY: test\ntest:\n\t$(SOFT)./check\n', 'masked'],
  ['flags that do', 'MAKEFLAGS += --ignore-errors\n.PHONY: test\ntest:\n\t./check\n', 'masked'],
  ['a recipe in a variable', 'RUN = sh test/b.sh\n.PHONY: test\ntest:\n\t$(RUN)\n', 'passed'],
  ['a prerequisite that hides its tests', 'test: unit\nunit:\n\t./test/unit || true\n', 'masked'],
  ['a function that does', '.PHONY: test\ntest:\n\t$(foreach t,a b,./test/$(t);) echo done\n', 'masked'],
  ['a clean-up that may fail', '.PHONY: test\ntest:\n\t-./clean\n\tsh test/b.sh\n', 'passed'],
  ['two rules for one goal', 'test::\n\tsh test/b.sh\ntest::\n\t@echo done\n', 'passed'],
  ['one shell for all lines', '.ONESHELL:\n.PHONY: test\ntest:\n\tcd test\n\t@"$(SHELL)" b.sh\n', 'passed'],
  ['a folder for a goal, beside a call of the shell', 'test:\n\tsh test/a.sh\nX := $(shell echo)\n', 'no-tests'],
  ['a shell with flags', 'SHELL := bash -O extglob\n.PHONY: test\ntest:\n\tshopt -q extglob\n', 'passed'],
  ['another shell', 'SHELL := node\n.SHELLFLAGS := -e\n.PHONY: test\ntest:\n\tNumber.isNaN(1)\n', 'passed'],
  ['a phony goal', '.PHONY: test\ntest:\n\tsh test/b.sh\n', 'passed'],
]) {
  test(`in make, ${story}: ${expected}`, async () => {
    const repo = plainRepo({
      Makefile,
      'rules.mk': 'RUN = ./check\nGOAL = test\n.IGNORE: $(GOAL)\n',
      'test/a.sh': 'false',
      'test/b.sh': 'test -d .',
    });
    for (const make of ['LC_ALL=C make', 'LC_ALL=de_DE.UTF-8 LANGUAGE=de make', 'make -C .', 'make -s'])
      assertOutcome(await checkHead(repo, `${make} test`), expected);
  });
}

test('in make, a goal that a folder shadows gives no result beside other goals too', async () => {
  const Makefile = '.PHONY: lint all\nall: lint test\ntest:\n\tsh test/a.sh\nlint:\n\ttest -d .\n';
  const repo = plainRepo({ Makefile, 'test/a.sh': 'false' });
  for (const goals of ['test lint', 'all']) assertOutcome(await checkHead(repo, `make ${goals}`), 'no-tests');
  assertOutcome(await checkHead(repo, 'make lint'), 'passed');
});

test('a message about a recipe does not show the values of its variables', async () => {
  const repo = plainRepo({
    Makefile: 'include local.mk\ntest:\n\t$(RUN)\n',
    'local.mk': 'RUN = -./check hunter2\n',
  });
  const { reason } = await checkHead(repo, 'make test');
  assert.match(reason.why, './check');
  assert.not.match(reason.why + reason.fix, 'hunter2');
});

test('a sitecustomize that ours hides still runs', async () => {
  const repo = plainRepo({ 'site/sitecustomize.py': 'import builtins\nbuiltins.mark = 1\n' });
  const command = 'PYTHONPATH=$PYTHONPATH:site python3 -B -c mark';
  assertOutcome(await checkHead(repo, command), 'passed');
});

test('pytest with a PYTHONPATH of its own is still seen to stop early', async () => {
  for (const [exit, expected] of [
    ['pass', 'passed 2/0/0'],
    ['os._exit(0)', 'cut-short 0/0/0'],
    ['pytest.exit("enough", 0)', 'cut-short 1/0/0'],
  ]) {
    const repo = plainRepo({ 'test_a.py': `import os, pytest\ndef test_a(): pass\ndef test_b(): ${exit}\n` });
    assertOutcome(await checkHead(repo, `PYTHONPATH=src ${join(cache, 'pytest-9/bin/pytest')}`), expected);
  }
});

test('a run that picks its tests by uncommitted changes or by an earlier run earns no pass', async () => {
  const pickers = { Jest: ['--onlyChanged', '--changedSince'], Vitest: ['--changed', '--changed'] };
  for (const [name, [local, since]] of Object.entries(pickers)) {
    for (const project of PROJECTS.filter((each) => each.name.endsWith(` ${name}`))) {
      const repo = open(project);
      const base = repo.git('rev-parse', 'HEAD');
      repo.commit({ 'notes.md': 'later\n' });
      const reasonWith = async (option: string) =>
        (await checkHead(repo, `${project.command} --passWithNoTests ${option}`, { base })).reason?.why ?? '';
      assert.match(await reasonWith(local), `that ${local} picks`);
      assert.match(await reasonWith(`${since} HEAD`), `that ${since} picks`);
      assert.not.match(await reasonWith(`${since} HEAD~1`), 'picks');
      const thenLocal = `${since} HEAD~1; ${project.command} --passWithNoTests ${local}`;
      assert.match(await reasonWith(thenLocal), `that ${local} picks`);
    }
  }
  const pytest = PROJECTS.find(({ name }) => name === 'pytest-9');
  const repo = open(pytest);
  const command = `${pytest.command} --lf -o cache_dir=${tempFolder('cache')}`;
  assertOutcome(await checkHead(repo, `BREAK=1 ${command}`), 'failed 1/1/1');
  assertOutcome(await checkHead(repo, command), 'cut-short 1/0/0');
  assertOutcome(await checkHead(repo, command), 'passed 2/0/1');
});

test("neither Go's cache of passes nor its saved flags give broken code a pass", async () => {
  const repo = open(PROJECTS.find(({ name }) => name === 'go'));
  const code = 'if exec.Command("/bin/sh", "../rate.sh").Run() != nil { t.Fail() }';
  const imports = 'package c\n\nimport (\n\t"os/exec"\n\t"testing"\n)\n';
  repo.commit({ 'c/c_test.go': `${imports}func TestRate(t *testing.T) { ${code} }\n`, 'rate.sh': 'exit 0\n' });
  assertOutcome(await checkHead(repo, 'go test ./...'), 'passed 3/0/0');
  repo.commit({ 'rate.sh': 'exit 1\n' });
  assertOutcome(await checkHead(repo, 'go test ./...'), 'failed 2/1/0');

  process.env.GOENV = `${tempFolder('go')}/env`;
  const withSaved = (flags) => {
    repo.run('go', ['env', '-w', `GOFLAGS=${flags}`], { env: { GOENV: process.env.GOENV } });
    return checkHead(repo, 'go test ./...', { force: true });
  };
  try {
    assert.match((await withSaved('-skip=Rate')).reason?.why, 'saved flags have -skip=Rate');
    repo.commit({ 'rate.sh': 'exit 0\n' });
    assert.match((await withSaved('-trimpath -tags=quick')).reason?.why, 'saved flags have -tags=quick');
    assertOutcome(await withSaved('-buildvcs=false -count=1'), 'passed 3/0/0');
  } finally {
    delete process.env.GOENV;
  }
});

test.run();
