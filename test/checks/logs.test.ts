import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { resultFindings } from '../../src/checks/format.ts';
import { tailOf } from '../../src/checks/logs.ts';
import { plainRepo } from '../support/repo.ts';

const noise = 'Usage:\n'.repeat(30);
const lastLines = 'Usage:\n'.repeat(25).trimEnd();
const repo = plainRepo({
  'go.log': `--- FAIL: TestTax (0.00s)\n${noise}`,
  'tap.log': `not ok 1 - later # TODO\nnot ok 2 - rounds\n${noise}`,
  'short.log': '--- FAIL: TestTax (0.00s)\nFAIL\n',
});

test('a failing test that is named before the last lines is shown too', () => {
  assert.is(tailOf(repo.path('go.log')), `--- FAIL: TestTax (0.00s)\n…\n${lastLines}`);
  assert.is(tailOf(repo.path('tap.log')), `not ok 2 - rounds\n…\n${lastLines}`);
});

test("the report names the failing tests that the log's end does not", () => {
  const report = [{ failures: [{ name: 'tax > rounds', file: 'tax.test.js' }] }];
  const detailOf = (tail: string) => resultFindings({ state: 'failed', name: 'test', exit: 1, tail, report })[0].detail;
  assert.is(detailOf('All files | 100'), 'All files | 100\nFailed: tax > rounds (tax.test.js)');
  assert.is(detailOf('FAIL tax > rounds'), 'FAIL tax > rounds');
});

test('a failing test among the last lines is shown once', () => {
  assert.is(tailOf(repo.path('short.log')), '--- FAIL: TestTax (0.00s)\nFAIL');
});

test.run();
