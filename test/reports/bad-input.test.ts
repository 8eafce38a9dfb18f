import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertPassed } from '../support/assert.ts';
import { checkHead, repoWithCheck } from '../support/evidence.ts';
import { plainRepo } from '../support/repo.ts';
import { assertOutcome, FAILS, nodeTests } from './support.ts';

const suite = (cases: string) =>
  `<?xml version="1.0"?>\n<testsuites><testsuite name="all">\n${cases}\n</testsuite></testsuites>\n`;
const PASSING =
  suite(`<testcase name="a &gt; b" file="./spec/a.rb"><system-out><![CDATA[<failure/>]]></system-out></testcase>
<!-- <testcase name="old"/> -->
<testcase name='flaky' file="spec/a.rb"><flakyFailure/></testcase>
<testcase name="later" file="spec/b.rb"><skipped/></testcase>`);
const FAILING = suite(
  '<testcase name="adds"/><testcase name="a &lt; b"><failure message="1 > 2">no</failure></testcase>',
);

/** Runs a command that copies these files to out/, where the check says its reports are. */
function writing(files: Record<string, string>, after = '') {
  const samples = Object.fromEntries(Object.entries(files).map(([name, text]) => [`samples/${name}`, text]));
  const repo = plainRepo({ ...samples, '.gitignore': 'out\n' });
  return checkHead(repo, `cp -R samples out${after}`, { check: { report: 'out/**/*.xml' } });
}

test('JUnit XML gives counts for each file, also with a BOM and CRLF', async () => {
  for (const text of [PASSING, `\ufeff${PASSING.replaceAll('\n', '\r\n')}`]) {
    const result = await writing({ 'deep/a.xml': text });
    assertOutcome(result, 'passed 2/0/1');
    assert.equal(Object.keys(result.report[0].parts), ['spec/a.rb', 'spec/b.rb']);
  }
});

test('a failure in JUnit XML withholds the pass', async () => {
  const result = await writing({ 'a.xml': PASSING, 'b.xml': FAILING });
  assertOutcome(result, 'masked 3/1/1');
  assert.is(result.report[0].failures[0].name, 'a < b');
});

test('a report that an earlier run left is no report', async () => {
  const repo = plainRepo({ 'a.xml': PASSING });
  assertOutcome(await checkHead(repo, 'test -f a.xml', { check: { report: 'a.xml' } }), 'passed');
});

for (const [what, text] of Object.entries({
  empty: '',
  'cut off': PASSING.slice(0, -30),
  'not XML': '{ "tests": 1 }',
  'other XML': '<project/>',
  'wrongly nested': '<testsuite><testcase></testsuite>',
  binary: '\0<\0\0<',
})) {
  test(`a report that is ${what} is no report, and hides no failure`, async () => {
    assertOutcome(await writing({ 'a.xml': PASSING, 'b.xml': text }), 'passed');
    assertOutcome(await writing({ 'a.xml': FAILING, 'b.xml': text }), 'masked 1/1/0');
    assertOutcome(await writing({ 'a.xml': text }, '; exit 1'), 'failed');
  });
}

test('a huge or missing report is no report, and the trace says why', () => {
  const trace = (command: string) =>
    repoWithCheck(command, { report: 'a.xml' }, { '.gitignore': 'a.xml\n' }).gatesWith(
      { env: { GATES_DEBUG: '1' } },
      'check',
    );
  assertPassed(trace('dd if=/dev/null of=a.xml bs=1048576 seek=65'), 'it is larger than 64 MB');
  assertPassed(trace('test -d .'), 'the run wrote no file that matches a.xml');
});

test("a damaged file among the hooks' own does not hide a failure", async () => {
  const damage = `echo '{"runner":' >"$GATES_REPORT_FOLDER/0.jsonl"`;
  const good = plainRepo({ 'a.test.js': nodeTests("test('adds', () => {});") });
  assertOutcome(await checkHead(good, `${damage}; node --test`), 'passed');
  const bad = plainRepo({ 'a.test.js': nodeTests(`test('adds', ${FAILS});`) });
  assertOutcome(await checkHead(bad, `${damage}; node --test || true`), 'masked 0/1/0');
});

const OUTPUTS: [what: string, output: string, expected: string][] = [
  ['TAP', 'TAP version 13\nok 1 a\nok 2 b # SKIP\nnot ok 3 c # TODO\n    not ok 1 inner\n1..3', 'passed 1/0/2'],
  ['TAP with a failure', '1..2\nok 1 a\nnot ok 2 b', 'masked 1/1/0'],
  ['TAP short of its plan', '1..2\nok 1 a', 'cut-short 1/0/0'],
  ['TAP with no plan', 'TAP version 13\nok 1 a', 'cut-short 1/0/0'],
  ['a linter', 'ok 3 files checked\nrunning 2 tests\n0 passed', 'passed'],
  ["Turborepo's cached log", 'web:test: Tests:       0 total\nweb:test: ok 1 a', 'passed'],
];

for (const [what, output, expected] of OUTPUTS) {
  test(`the output of ${what}: ${expected}`, async () => {
    assertOutcome(await checkHead(plainRepo({ output: `${output}\n`, 'a.test.js': '' }), 'cat output'), expected);
  });
}

test.run();
