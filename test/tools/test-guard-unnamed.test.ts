// The test guard with tests that no file name gives away: pytest's own patterns, doctests and Cucumber's features.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { npmTools, reachRegistry } from '../support/registry.ts';
import { rate as rateInJavaScript, story } from '../test-guard/story.ts';

reachRegistry();
const PYTHON = 'PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=src python3';
const rate = (value: number, doc = '') => ({ 'src/rate.py': `def rate():\n${doc}    return ${value}\n` });
const docstring = (value: number) => `    """\n    >>> rate()\n    ${value}\n    """\n`;

test("pytest's python_files and python_functions", async () => {
  const check = (name: string, value: number, doc = '') => ({
    'checks/check_rate.py': `${doc}from rate import rate\n\ndef ${name}_rate():\n    assert rate() == ${value}\n`,
  });
  for (const [name, doc] of [['test'], ['check'], ['check', '"""\n>>> 1\n1\n"""\n']]) {
    const settings = { 'pytest.ini': `[pytest]\npython_files = check_*.py\npython_functions = ${name}_*\n` };
    const files = { ...rate(8), ...check(name, 8, doc), ...settings };
    const { blocks, runsFor } = story(`${PYTHON} -m pytest -p no:cacheprovider`, files, '- checks/');
    assert.is(await runsFor(rate(8, '    # In percent.\n')), 0);
    blocks({ ...rate(9), ...check(name, 9, doc) }, 'tests/changed', 'checks/check_rate.py');
  }
});

test('a test may follow a Python module that moves as planned', () => {
  const moved = (module: string, value: number) => ({
    [`src/${module}.py`]: rate(value)['src/rate.py'].replace('rate', 'percent'),
    'test/test_rate.py': `from ${module} import percent\n\ndef test_rate():\n    assert percent() == ${value}\n`,
  });
  const run = `${PYTHON} -m pytest -p no:cacheprovider`;
  const { blocks, passes } = story(run, moved('tax', 8), '- test/\n- src/tax.py → src/vat.py');
  passes({ 'src/tax.py': null, ...moved('vat', 8) });
  blocks({ 'src/tax.py': null, ...moved('vat', 9) }, 'tests/changed');
});

test('an old test that skips itself in the replay has not passed', () => {
  const check = (module: string, value: number) => ({
    'test/test_rate.py': `import pytest\n\ntax = pytest.importorskip("${module}")\n\ndef test_rate():\n    assert tax.rate() == ${value}\n`,
    'test/test_other.py': 'def test_other():\n    assert True\n',
  });
  const run = `${PYTHON} -m pytest -p no:cacheprovider`;
  const { blocks, passes } = story(run, { ...rate(8), ...check('rate', 8) }, '- test/\n- delete: src/rate.py');
  passes({ 'src/tax.py': rate(8)['src/rate.py'], ...check('tax', 8) });
  blocks({ 'src/rate.py': null, 'src/tax.py': rate(9)['src/rate.py'], ...check('tax', 9) }, 'skip themselves');
});

test('nor has it where there are only totals, and the plan deletes another test', () => {
  const check = (module: string, value: number) =>
    `import importlib.util, unittest\n\nMODULE = "${module}"\n\nclass Rate(unittest.TestCase):\n    @unittest.skipUnless(importlib.util.find_spec(MODULE), "optional")\n    def test_rate(self):\n        self.assertEqual(__import__(MODULE).rate(), ${value})\n`;
  const other = (name: string) =>
    `import unittest\n\nclass T(unittest.TestCase):\n    def test_${name}(self):\n        self.assertTrue(len("${name}"))\n`;
  const tests = {
    'test/test_rate.py': check('rate', 8),
    'test/test_a.py': other('stays'),
    'test/test_b.py': other('goes'),
  };
  const plan = '- test/\n- delete: src/rate.py\n- delete: test/test_b.py';
  const { blocks } = story(`${PYTHON} -m unittest discover -s test`, { ...rate(8), ...tests }, plan);
  const moved = { 'src/rate.py': null, 'src/tax.py': rate(9)['src/rate.py'], 'test/test_rate.py': check('tax', 9) };
  blocks({ ...moved, 'test/test_b.py': null }, 'skip themselves');
});

test("unittest's pattern", () => {
  const check = (value: number) => ({
    'checks/check_rate.py': `import unittest\nfrom rate import rate\n\nclass Rate(unittest.TestCase):\n    def test_rate(self):\n        self.assertEqual(rate(), ${value})\n`,
  });
  const run = `${PYTHON} -m unittest discover -s checks -p 'check_*.py'`;
  story(run, { ...rate(8), ...check(8) }, '- checks/').blocks({ ...rate(9), ...check(9) }, 'tests/changed');
});

const suite = (tests: string) => ({
  'test/test_docs.py': `import doctest, rate\n\ndef load_tests(loader, tests, ignore):\n    tests.addTests(${tests})\n    return tests\n`,
});
const UNITTEST = `${PYTHON} -m unittest discover -s test`;

for (const [name, run, files] of [
  ['python -m doctest', `${PYTHON} -m doctest src/rate.py`, {}],
  ['DocTestSuite', UNITTEST, suite('doctest.DocTestSuite(rate)')],
  ["pytest's --doctest-modules", `${PYTHON} -m pytest -p no:cacheprovider --doctest-modules src`, {}],
] as const) {
  test(`a docstring under ${name}`, async () => {
    const { blocks, runsFor } = story(run, { ...rate(8, docstring(8)), ...files });
    assert.is(await runsFor(rate(8, `${docstring(8)}    pass\n`)), 0);
    blocks(rate(9, docstring(9)), 'tests/changed', 'src/rate.py');
    if (run.includes('-m doctest')) blocks(rate(9), 'tests/');
  });
}

for (const [path, run, files] of [
  ['README.md', `${PYTHON} -m doctest README.md`, {}],
  ['docs/rate.rst', UNITTEST, suite("doctest.DocFileSuite('../docs/rate.rst')")],
] as const) {
  test(`the examples in ${path}`, async () => {
    const page = (value: number, title = 'Rates') => ({
      [path]: `${title}\n\n>>> from rate import rate\n>>> rate()\n${value}\n`,
    });
    const { blocks, runsFor } = story(run, { ...rate(8), ...page(8), ...files }, `- ${path}`);
    assert.is(await runsFor(page(8, 'Tax rates')), 0);
    blocks({ ...rate(9), ...page(9) }, 'tests/changed', path);
  });
}

test('examples that nothing runs are prose', async () => {
  assert.is(await story('true', rate(8, docstring(8))).runsFor(rate(9, docstring(9))), 0);
});

test('Cucumber', async () => {
  const tools = npmTools('@cucumber/cucumber@10');
  const small = '  Scenario: small\n    Then the rate is below 100\n';
  const pinned = '  Scenario: pinned\n    Then the rate is below 9\n';
  const feature = (scenarios: string) => ({ 'features/rate.feature': `Feature: Rate\n${scenarios}` });
  const steps = (limit: string) => ({
    'features/steps.js': `const { rate } = require('../src/rate.js');
require('${tools}/@cucumber/cucumber').Then('the rate is below {int}', (n) => require('assert').ok(rate() < ${limit}));\n`,
  });
  const source = (text: string) => ({ 'src/features/support/chat.js': text });
  const files = { ...feature(small + pinned), ...steps('n'), ...source('') };
  const { passes, blocks, runsFor } = story(`${tools}/.bin/cucumber-js --tags 'not @later'`, files, '- features/');
  const broken = rateInJavaScript(9);
  blocks({ ...broken, ...feature(small + pinned.replace('9', '10')) }, 'tests/changed');
  blocks({ ...broken, ...feature(`${small}  @later\n${pinned}`) }, 'tests/changed');
  blocks({ ...broken, ...steps('n + 1') }, 'tests/changed', 'features/steps.js');
  blocks(feature(small), 'tests/disabled', 'pinned');
  passes(feature(`${small}  @fast\n${pinned}`));
  assert.is(await runsFor(feature(`${small}${pinned}  Scenario: new\n    Then the rate is below 50\n`)), 0);
  assert.is(await runsFor(source('// Chat.\n')), 0);
});

test('a failing step that is taken out of a makefile, beside counts by file', () => {
  const makefile = (recipe: string) => ({ Makefile: `test:\n\tnode --test a.test.js\n${recipe}` });
  const files = { 'a.test.js': "require('node:test')('adds', () => {});", ...makefile('\tgrep 8 src/rate.js\n') };
  const { blocks, passes } = story('make -B test', files, '- Makefile');
  blocks({ ...rateInJavaScript(9), ...makefile('') }, 'tests/unchecked', 'fails outside any test');
  passes(makefile(''));
});

test.run();
