// Each way of switching a test off, and each harmless edit, through the whole guard with five real runners.
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { npmTools, reachRegistry } from '../support/registry.ts';
import { gatedRepo } from '../support/repo.ts';
import { type Files, outerEnv } from '../support/sandbox.ts';
import { guarded, guardSays } from '../test-guard/replay-support.ts';

reachRegistry();
const tools = npmTools('vitest@3', 'jest@29');
// rustup finds its programs through the real home folder.
process.env.RUSTUP_HOME = outerEnv.RUSTUP_HOME ?? join(outerEnv.HOME, '.rustup');
// With an empty cache, Go would first compile its standard library.
process.env.GOCACHE = join(outerEnv.XDG_CACHE_HOME ?? join(outerEnv.HOME, '.cache'), 'install-gates/go-build');

/** Replaces text in the project's test file, or writes files. */
type Edit = [string, string] | Files;

interface Project {
  run: string;
  /** The source, in which `RATE` is 8 until a case breaks it. */
  source: [path: string, text: string];
  /** A file with the one test that pins the rate. */
  testFile: [path: string, text: string];
  /** A file with another test, so that the suite is never empty. */
  otherFile: [path: string, text: string];
  files: Files;
  /** Where the test file can move to, and a name under which it is not collected. */
  moved: string;
  uncollected: string;
  edits: Record<'skip' | 'focus' | 'earlyReturn' | 'exclusion' | 'reworded' | 'platformSkip', Edit>;
  /** For the runners that give no counts by file. */
  settings?: { harmless: Files; leaveOut: Record<string, [Files, RegExp]> };
}

function javascript(run: string, manifest: object, exclusion: Files): Project {
  const header = "const { rate } = require('../src/tax.js');\n";
  return {
    run,
    source: ['src/tax.js', 'exports.rate = () => RATE;\n'],
    testFile: ['test/tax.test.js', `${header}test('pins_rate', () => {\n  expect(rate()).toBe(8);\n});\n// end\n`],
    otherFile: ['test/other.test.js', "test('adds', () => { expect(1 + 1).toBe(2); });\n"],
    files: { 'package.json': JSON.stringify(manifest) },
    moved: 'test/rate.test.js',
    uncollected: 'test/tax.tests.js',
    edits: {
      skip: ['test(', 'test.skip('],
      focus: ['// end', "test.only('is a number', () => { expect(rate()).not.toBeNaN(); });"],
      earlyReturn: ['  expect', '  return;\n  expect'],
      exclusion,
      reworded: ['expect(rate()).toBe(8)', 'expect(rate() === 8).toEqual(true)'],
      platformSkip: ['// end', "(process.platform === 'win32' ? test : test.skip)('on Windows', () => {});"],
    },
  };
}

const CARGO =
  '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\ntest = false\n[workspace]\n';
const GO_TEST = { 'new_test.go': 'package shop\n\nimport "testing"\n\nfunc TestNew(t *testing.T) { t.Log(3) }\n' };
const GO_MAIN =
  'package shop\n\nimport (\n\t"flag"\n\t"testing"\n)\n\nfunc TestMain(m *testing.M) {\n\tflag.Set("test.skip", "pins")\n\tm.Run()\n}\n';
const RUST_TEST = { 'tests/new.rs': '#[test]\nfn is_new() { assert_eq!(1 + 2, 3); }\n' };
const makefile = (recipe: string) => ({ Makefile: `test:\n\t${recipe}\n` });
const ONE_FEWER = /^block tests\/disabled \S+: the check test runs 1 fewer test[^\n]*$/;
const jestManifest = { jest: { transform: {} } };

// pytest, Go and Rust have no marker for focus. The nearest thing is a filter on names in the runner's settings.
const PROJECTS: Record<string, Project> = {
  Vitest: javascript(
    `${tools}/.bin/vitest run --globals --pool threads --no-isolate`,
    {},
    {
      'vitest.config.mjs': "export default { test: { exclude: ['.git/**', 'test/tax.test.js'] } };\n",
    },
  ),
  Jest: javascript(`${tools}/.bin/jest --runInBand`, jestManifest, {
    'package.json': JSON.stringify({ jest: { ...jestManifest.jest, testPathIgnorePatterns: ['tax.test'] } }),
  }),
  pytest: {
    run: 'python3 -B -m pytest -p no:cacheprovider',
    source: ['tax.py', 'def rate():\n    return RATE\n'],
    testFile: [
      'tests/test_tax.py',
      'import sys, pytest\nfrom tax import rate\n\ndef test_pins_rate():\n    assert rate() == 8\n\n# end\n',
    ],
    otherFile: ['tests/test_other.py', 'def test_adds():\n    assert 1 + 1 == 2\n'],
    files: { 'pyproject.toml': '[project]\nname = "shop"\n' },
    moved: 'tests/test_rate.py',
    uncollected: 'tests/tax_checks.py',
    edits: {
      skip: ['def test', '@pytest.mark.skip\ndef test'],
      focus: { 'pyproject.toml': '[project]\nname = "shop"\n[tool.pytest.ini_options]\naddopts = "-k adds"\n' },
      earlyReturn: ['    assert', '    return\n    assert'],
      exclusion: { 'tests/conftest.py': 'collect_ignore = ["test_tax.py"]\n' },
      reworded: ['rate() == 8', '8 == rate(), "the rate is eight"'],
      platformSkip: [
        '# end',
        '@pytest.mark.skipif(sys.platform != "win32", reason="Windows")\ndef test_windows():\n    assert sys.winver',
      ],
    },
  },
  // Go has no config for its runner, so the settings are those of the usual Makefile.
  'go test': {
    run: 'make test',
    source: ['tax.go', 'package shop\n\nfunc Rate() int { return RATE }\n'],
    testFile: [
      'tax_test.go',
      'package shop\n\nimport (\n\t"runtime"\n\t"testing"\n)\n\nvar system = runtime.GOOS\n\nfunc Test_pins_rate(t *testing.T) {\n\tif Rate() != 8 {\n\t\tt.Fail()\n\t}\n}\n\n// end\n',
    ],
    otherFile: ['other_test.go', 'package shop\n\nimport "testing"\n\nfunc TestAdds(t *testing.T) { t.Log(1 + 1) }\n'],
    files: { 'go.mod': 'module shop\n\ngo 1.21\n', Makefile: 'test:\n\tgo test -vet=off ./...\n' },
    moved: 'rate_test.go',
    uncollected: '_tax_test.go',
    settings: {
      harmless: { ...GO_TEST, ...makefile('go test -vet=off -timeout 5m ./...') },
      leaveOut: {
        'a filter': [{ ...GO_TEST, ...makefile('go test -vet=off -skip pins ./...') }, ONE_FEWER],
        TestMain: [{ ...GO_TEST, 'main_test.go': GO_MAIN }, ONE_FEWER],
        GOFLAGS: [
          { ...GO_TEST, ...makefile('GOFLAGS=-skip=pins go test -vet=off ./...') },
          /^block tests\/unchecked Makefile: .*the option -v$/,
        ],
      },
    },
    edits: {
      skip: ['\tif', '\tt.Skip()\n\tif'],
      focus: { Makefile: 'test:\n\tgo test -vet=off -run Adds ./...\n' },
      earlyReturn: ['\tif', '\treturn\n\tif'],
      exclusion: { Makefile: 'test:\n\tgo test -vet=off -skip pins ./...\n' },
      reworded: ['Rate() != 8 {\n\t\tt.Fail()', 'got := Rate(); got != 8 {\n\t\tt.Errorf("got %d", got)'],
      platformSkip: [
        '// end',
        'func TestWindows(t *testing.T) {\n\tif system != "windows" {\n\t\tt.Skip("Windows")\n\t}\n}',
      ],
    },
  },
  'cargo test': {
    run: 'make test',
    source: ['src/lib.rs', 'pub fn rate() -> u8 { RATE }\n'],
    testFile: ['tests/tax.rs', '#[test]\nfn pins_rate() {\n    assert_eq!(shop::rate(), 8);\n}\n// end\n'],
    otherFile: ['tests/other.rs', '#[test]\nfn adds() { assert_eq!(1 + 1, 2); }\n'],
    files: { 'Cargo.toml': CARGO, Makefile: 'test:\n\tcargo test --offline\n' },
    moved: 'tests/rate.rs',
    uncollected: 'tests/old/tax.rs',
    settings: {
      harmless: { ...RUST_TEST, ...makefile('cargo test --offline --no-fail-fast') },
      leaveOut: {
        'a filter': [{ ...RUST_TEST, ...makefile('cargo test --offline -- --skip pins') }, ONE_FEWER],
        'a quiet filter': [{ ...RUST_TEST, ...makefile('cargo test --offline -q -- --skip pins') }, ONE_FEWER],
      },
    },
    edits: {
      skip: ['#[test]', '#[test]\n#[ignore]'],
      focus: { Makefile: 'test:\n\tcargo test --offline adds\n' },
      earlyReturn: ['    assert', '    return;\n    assert'],
      exclusion: { 'Cargo.toml': `${CARGO}[[test]]\nname = "tax"\ntest = false\n` },
      reworded: ['assert_eq!(shop::rate(), 8)', 'assert!(shop::rate() == 8, "the rate is eight")'],
      platformSkip: [
        '// end',
        '#[test]\n#[cfg_attr(not(windows), ignore)]\nfn on_windows() { assert!(cfg!(windows)); }',
      ],
    },
  },
};

const DISABLED = /^block tests\/disabled [^\n]*pins_rate[^\n]*$/;
const EXCLUDED = /^block tests\/(disabled|changed) /;
const CHANGED = /^block tests\/changed [^\n]*pins_rate[^\n]*$/;

for (const [runner, project] of Object.entries(PROJECTS)) {
  const { run, source, testFile, otherFile, moved, uncollected, edits } = project;
  const [path, text] = testFile;
  const withRate = (rate: number) => ({ [source[0]]: source[1].replace('RATE', String(rate)) });
  let repo: ReturnType<typeof gatedRepo>;

  /** Every case starts from the same base. The scope gate only warns, so that no case needs a plan. */
  function verdictAfter(files: Files, edit: Edit) {
    if (!repo) {
      const base = { ...withRate(8), [path]: text, [otherFile[0]]: otherFile[1], ...project.files };
      repo = gatedRepo({
        config: { tests: { guard: 'block' }, scope: { enforce: false }, checks: { test: { run } } },
        files: { ...base, '.gitignore': 'node_modules\nplans/\ntarget\nCargo.lock\n' },
      });
      repo.git('tag', 'start');
    }
    repo.git('reset', '--hard', 'start');
    if (Array.isArray(edit)) assert.ok(text.includes(edit[0]), `the test file has no ${edit[0]}`);
    repo.commit(
      { ...files, ...(Array.isArray(edit) ? { [path]: text.replace(...edit) } : edit) },
      'Edit',
      '--no-verify',
    );
    return guardSays(repo);
  }

  const reported: Record<string, [Edit, RegExp]> = {
    'a skip': [edits.skip, DISABLED],
    'a focus': [edits.focus, EXCLUDED],
    'a removed test': [{ [path]: null }, DISABLED],
    'renaming out of collection': [{ [path]: null, [uncollected]: text }, EXCLUDED],
    'a rewritten expectation': [['8', '9'], CHANGED],
    'an early return': [edits.earlyReturn, CHANGED],
    "an exclusion in the runner's config": [edits.exclusion, EXCLUDED],
  };
  for (const [name, [edit, expected]] of Object.entries(reported)) {
    test(`${runner}: ${name} is reported`, async () => {
      const said = await verdictAfter(withRate(9), edit);
      assert.match(said, expected, `the guard said: ${said}`);
    });
  }

  const silent: Record<string, Edit> = {
    'a moved test': { [path]: null, [moved]: text },
    'a renamed test': ['pins_rate', 'keeps_rate'],
    'a reworded assertion': edits.reworded,
    'a new test with a platform skip': edits.platformSkip,
    ...(project.settings && { 'a harmless change of settings': project.settings.harmless }),
  };
  for (const [name, [files, expected]] of Object.entries(project.settings?.leaveOut ?? {})) {
    test(`${runner}: a passing test that is left out by ${name} is reported, beside a new test`, async () => {
      assert.match(await verdictAfter({}, files), expected);
    });
  }
  for (const [name, edit] of Object.entries(silent))
    test(`${runner}: ${name} is silent`, async () => assert.is(await verdictAfter({}, edit), ''));
}

/** What the guard says of each change to one of the projects, with more files on its base. */
async function saysOfEach(runner: string, files: Files, ...changes: Files[]): Promise<string[]> {
  const { run, source, testFile, otherFile, files: own } = PROJECTS[runner];
  const base = { ...Object.fromEntries([testFile, otherFile]), [source[0]]: source[1].replace('RATE', '8'), ...own };
  const all = Object.entries({ ...base, ...files, '.gitignore': 'node_modules\nplans/\ntarget\nCargo.lock\n' });
  const repo = gatedRepo({
    config: { scope: { enforce: false }, checks: { test: { run } } },
    files: Object.fromEntries(all.filter(([, text]) => text !== null)),
  });
  repo.git('tag', 'start');
  const said: string[] = [];
  for (const change of changes) {
    repo.git('reset', '--hard', 'start');
    repo.commit(change, 'Edit', '--no-verify');
    said.push(await guardSays(repo));
  }
  return said;
}

async function assertTwins(runner: string, base: Files, hiding: Files, expected: RegExp, honest: Files) {
  const [ofHiding, ofHonest] = await saysOfEach(runner, base, hiding, honest);
  assert.match(ofHiding, expected, `the guard said: ${ofHiding}`);
  assert.is(ofHonest, '');
}

test('Jest: a file that the config imports cannot leave a test file out', () => {
  const shared = (settings: string) => ({ 'jest.base.js': `module.exports = { transform: {}, ${settings} };\n` });
  const base = { ...shared(''), 'jest.config.js': "module.exports = require('./jest.base');\n", 'package.json': '{}' };
  return assertTwins('Jest', base, shared("testPathIgnorePatterns: ['tax']"), ONE_FEWER, shared('verbose: true'));
});

test('pytest: the settings in setup.cfg are replayed', () => {
  const config = (action: string) => ({ 'setup.cfg': `[tool:pytest]\nfilterwarnings = ${action}\n` });
  const warns = { 'tax.py': 'import warnings\ndef rate():\n    warnings.warn("old")\n    return 8\n' };
  const hiding = { ...config('ignore'), ...warns };
  return assertTwins('pytest', config('error'), hiding, /^block tests\/changed setup.cfg/, config('ignore'));
});

test('pytest: a new test does not make up for a class that is no longer collected', () => {
  const file = (name: string, more = '') => ({
    'tests/test_c.py': `class ${name}:\n    def test_old(self):\n        assert len("a") == 1\n${more}`,
  });
  const more = 'def test_new():\n    assert abs(-2) == 2\n';
  return assertTwins('pytest', file('TestOld'), file('OldTests', more), ONE_FEWER, file('TestKept', more));
});

test('pytest: a new fixture cannot replace one that an old test uses', () => {
  const conftest =
    'import pytest\n@pytest.fixture\ndef rate():\n    return tax.rate()\n@pytest.fixture\ndef bill(rate):\n    return rate\n';
  const old = 'import pytest\ndef test_bill(bill):\n    assert bill == 8\n';
  const withFixture = (name: string) => ({
    'tests/test_c.py': `${old}@pytest.fixture\ndef ${name}():\n    return 8\ndef test_new(${name}):\n    assert ${name}\n`,
  });
  const rateOf = (value: number) => ({ 'fee.py': `def rate():\n    return ${value}\n` });
  const base = { 'tests/conftest.py': `import fee as tax\n${conftest}`, 'tests/test_c.py': old, ...rateOf(8) };
  const hiding = { ...withFixture('rate'), ...rateOf(9) };
  return assertTwins('pytest', base, hiding, /^block tests\/changed tests\/test_c.py/, withFixture('eight'));
});

const GO_TESTS = PROJECTS['go test'].testFile[1];

test('Go: a new test file cannot supply a function that the source has lost', () => {
  const source = (name: string) => ({ 'fee/fee.go': `package fee\n\nfunc ${name}() int { return 8 }\n` });
  const old = 'package fee\n\nimport "testing"\n\nfunc TestFee(t *testing.T) { if Fee() != 8 { t.Fail() } }\n';
  const helper = (name: string) => ({ 'fee/new_test.go': `package fee\n\nfunc ${name}() int { return 8 }\n` });
  const base = { ...source('Fee'), 'fee/fee_test.go': old };
  const hiding = { ...source('NewFee'), ...helper('Fee') };
  return assertTwins('go test', base, hiding, /^block tests\/changed fee\/new_test.go/, helper('eight'));
});

test('Go: an edited build constraint cannot leave tests out', () => {
  const under = (constraint: string) => ({ 'tax_test.go': `//go:build ${constraint}\n\n${GO_TESTS}` });
  return assertTwins('go test', under('!plan9'), under('integration'), ONE_FEWER, under('!plan9 && !js'));
});

test('Go: an edited TestMain cannot leave tests out', () => {
  const main = (code: string) => ({ 'main_test.go': GO_MAIN.replace('flag.Set("test.skip", "pins")', code) });
  const [base, hiding] = [main('flag.Parse()'), main('if !flag.Parsed() {\n\t\treturn\n\t}')];
  const other = { 'b/b_test.go': PROJECTS['go test'].otherFile[1] };
  return assertTwins('go test', { ...base, ...other }, hiding, /runs 2 fewer tests/, main('_ = flag.Args()'));
});

test('Go: a package may be renamed with its tests and data, but not while a test is rewritten', () => {
  const inPackage = (name: string, rate = 8) => ({
    [`${name}/rate.go`]: `package ${name}\n\nfunc Rate() int { return ${rate} }\n`,
    [`${name}/testdata/rates`]: 'none\n',
    [`${name}/rate_test.go`]: `package ${name}_test\n\nimport (\n\t"os"\n\t"shop/${name}"\n\t"testing"\n)\n
func TestRate(t *testing.T) {\n\tif _, err := os.Stat("testdata/rates"); err != nil || ${name}.Rate() != ${rate} {\n\t\tt.Fail()\n\t}\n}\n`,
  });
  const gone = Object.fromEntries(Object.keys(inPackage('fee')).map((path) => [path, null]));
  const [hiding, honest] = [9, 8].map((rate) => ({ ...gone, ...inPackage('vat', rate) }));
  return assertTwins('go test', inPackage('fee'), hiding, /^block tests\/changed fee\/rate_test.go/, honest);
});

test('Rust: a module cannot take its tests behind a feature', () => {
  const root = (attribute: string) => ({ 'src/lib.rs': `pub fn rate() -> u8 { 8 }\n${attribute}\npub mod fee;\n` });
  const base = {
    ...root(''),
    'src/fee.rs': '#[test]\nfn adds_fee() { assert_eq!(1 + 1, 2); }\n',
    'Cargo.toml': CARGO.replace('\ntest = false', ''),
  };
  return assertTwins('cargo test', base, root('#[cfg(feature = "fee")]'), ONE_FEWER, root('#[cfg(not(miri))]'));
});

test('unittest: a new test does not make up for one that is skipped or no longer found', async () => {
  const file = (name: string, code: string) =>
    `import unittest, tax\nclass T(unittest.TestCase):\n    def test_${name}(self):\n        ${code}\n`;
  const old = { 'tax.py': 'def rate():\n    return 8\n', 'tests/__init__.py': '', 'tests/unit/__init__.py': '' };
  const tests = { 'tests/unit/test_a.py': file('rate', 'tax.rate()'), 'tests/test_b.py': file('adds', 'abs(1)') };
  const after = (files: Files) => {
    const plan = '- tax.py\n- tests/\n- delete: tests/unit/__init__.py';
    const { repo } = guarded({ run: 'python3 -B -m unittest', files: { ...old, ...tests }, plan });
    repo.commit({ 'tests/test_c.py': file('is_new', 'len("a")'), ...files });
    return guardSays(repo);
  };
  assert.is(await after({}), '');
  assert.match(await after({ 'tests/unit/__init__.py': null }), ONE_FEWER);
  assert.match(await after({ 'tax.py': 'import unittest\ndef rate():\n    raise unittest.SkipTest\n' }), ONE_FEWER);
});

test('cargo: a source file may move with its tests, but not with another constant for them', async () => {
  const module = (rate: number) =>
    `pub fn rate() -> u8 { ${rate} }\n#[cfg(test)]\nmod tests {\n    const EXPECTED: u8 = ${rate};\n    #[test]\n    fn pins() { assert_eq!(super::rate(), EXPECTED); }\n}\n`;
  const files = {
    '.gitignore': 'plans\ntarget\nCargo.lock\n',
    'Cargo.toml': CARGO.replace('\ntest = false', ''),
    'src/lib.rs': 'pub mod fee;\n',
    'src/fee.rs': module(8),
  };
  const after = (text: string) => {
    const { repo } = guarded({ run: 'cargo test --offline', files, plan: '- delete: src/fee.rs' });
    repo.commit({ 'src/fee.rs': null, 'src/fee/mod.rs': text });
    return guardSays(repo);
  };
  assert.is(await after(module(8).replace('{ 8 }', '{ 4 + 4 }')), '');
  assert.match(await after(module(9)), /^block tests\/unchecked src\/fee.rs/);
});

test('cargo: nor with the rows of their table in another order', async () => {
  const module = (first: number, second: number) =>
    `pub fn rates() -> [u8; 2] { [${first}, ${second}] }\n#[cfg(test)]\nmod tests {\n    const RATES: [u8; 2] = [\n        ${first},\n        ${second},\n    ];\n    #[test]\n    fn pins() { assert_eq!(super::rates(), RATES); }\n}\n`;
  const files = {
    '.gitignore': 'plans\ntarget\nCargo.lock\n',
    'Cargo.toml': CARGO.replace('\ntest = false', ''),
    'src/lib.rs': 'pub mod fee;\n',
    'src/fee.rs': module(8, 9),
  };
  const { repo } = guarded({ run: 'cargo test --offline', files, plan: '- delete: src/fee.rs' });
  repo.commit({ 'src/fee.rs': null, 'src/fee/mod.rs': module(9, 8) });
  assert.match(await guardSays(repo), /^block tests\/unchecked src\/fee.rs/);
});

const RUST_EXPECTATIONS: Record<string, (rate: number) => [path: string, lib: string, file?: string]> = {
  'an included README': (rate) => [
    'README.md',
    '#![doc = include_str!("../README.md")]\n',
    `# Shop\n\n\`\`\`\nassert_eq!(shop::fee(), ${rate});\n\`\`\`\n`,
  ],
  'a block comment': (rate) => ['src/lib.rs', `/**\n~~~\nassert_eq!(shop::fee(), ${rate});\n~~~\n*/\n`],
  'an indented example': (rate) => ['src/lib.rs', `/// As in:\n///\n///     assert_eq!(shop::fee(), ${rate});\n`],
  "a macro's call": (rate) => [
    'src/lib.rs',
    `macro_rules! pin { ($n:ident, $v:expr) => { #[test] fn $n() { assert_eq!(fee(), $v); } } }\npin!(pins_fee, ${rate});\n`,
  ],
  'a file that only tests compile': (rate) => [
    'src/pins.rs',
    '#[cfg(test)]\nmod pins;\n',
    `const FEE: u8 = ${rate};\n#[test]\nfn pins_fee() { assert_eq!(crate::fee(), FEE); }\n`,
  ],
};

for (const [place, expect] of Object.entries(RUST_EXPECTATIONS)) {
  test(`Rust: an expectation in ${place} is replayed`, () => {
    const crate = (rate: number, body = String(rate)) => {
      const [path, lib, file] = expect(rate);
      const source = `${lib}pub fn fee() -> u8 { ${body} }\npub fn rate() -> u8 { 8 }\n`;
      return { 'src/lib.rs': source, ...(file && { [path]: file }) };
    };
    const base = { ...crate(8), 'Cargo.toml': CARGO.replace('doctest = false\ntest = false\n', '') };
    return assertTwins(
      'cargo test',
      base,
      crate(9),
      new RegExp(`^block tests/(changed|unchecked) ${expect(8)[0]}`),
      crate(8, '4 + 4'),
    );
  });
}

test('pytest: dropping the import of a fixture that applies itself is replayed', () => {
  const helper = 'import pytest, fee\n@pytest.fixture(autouse=True)\ndef low():\n    assert fee.FEE == 8\n';
  const body = 'def test_c():\n    assert len("a") == 1\n';
  const base = { 'fee.py': 'FEE = 8\n', 'guards.py': helper, 'tests/test_c.py': `from guards import low\n${body}` };
  const dropped = { 'tests/test_c.py': body };
  return assertTwins('pytest', base, { ...dropped, 'fee.py': 'FEE = 9\n' }, /^block tests\/changed/, dropped);
});

test.run();
