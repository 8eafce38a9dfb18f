// Cargo's and Go's tests are compared by name. test/tools/test-guard.test.ts has the real runners.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { RUNNERS } from '../../src/reports/runners.ts';
import { lostNames } from '../../src/test-guard/names.ts';

const namesIn = (runner: string, output: string) =>
  RUNNERS.find(({ name }) => name === runner).read(output, import.meta.dirname).names;

function cargo(...titles: string[]) {
  const lines = titles.map((title) => `test ${title} ... ok\n`).join('');
  return namesIn(
    'cargo',
    `running 9 tests\n${lines}test waits ... ignored\ntest result: ok. ${titles.length} passed; 0 failed\n`,
  );
}

const go = (...names: string[]) =>
  namesIn('go', `${names.map((name) => `=== RUN   ${name}\n--- PASS: ${name} (0.00s)\n`).join('')}ok  \tshop\t0.1s\n`);

const declared = (name: string) => ({ scope: { name } });

function changeOf({ added = [], disabled = [], deleted = [], settings = [] } = {}) {
  const files = deleted.map((path) => ({ path, kind: 'delete', before: { tests: [] } }));
  const reading = { files, added: added.map(declared), successors: new Map() };
  return { reading, settings, disabled: new Set(disabled.map(declared)), explained: new Set(deleted) };
}

test('neither a new test nor a new example makes up for a lost test', () => {
  const tip = cargo('tests::is_new', 'src/lib.rs - rate (line 3)');
  assert.equal(lostNames(cargo('tests::pins'), tip, changeOf({ added: ['is_new'] })), ['tests::pins']);
});

test('an accepted skip or a planned deletion covers only its own tests', () => {
  const base = cargo('tax::tests::by_macro', 'cart::tests::skips', 'cart::tests::pins', 'cart::tests::stays');
  const change = changeOf({ disabled: ['skips'], deleted: ['src/tax/tests.rs'] });
  assert.equal(lostNames(base, cargo('cart::tests::stays'), change), ['cart::tests::pins']);
});

test('an accepted skip covers its own cases, and not a namesake in another module', () => {
  const base = cargo('tax::works::case_1', 'tax::works::case_2', 'cart::works', 'cart::stays');
  const lost = (...tip: string[]) => lostNames(base, cargo(...tip), changeOf({ disabled: ['works'] }));
  assert.equal([lost('cart::works', 'cart::stays'), lost('cart::stays')], [[], ['cart::works']]);
});

test('a test may be renamed or moved, and an example may shift', () => {
  const base = cargo('a::old', 'a::moves - should panic', 'src/lib.rs - rate (line 3)');
  const tip = cargo('a::renamed', 'b::moves - should panic', 'src/lib.rs - rate (line 9)');
  assert.equal([base.length, lostNames(base, tip, changeOf())], [3, []]);
});

test("Go's subtests count only where a setting could have left them out", () => {
  const [base, tip] = [go('TestRate', 'TestRate/zero'), go('TestRate')];
  assert.equal(lostNames(base, tip, changeOf()), []);
  assert.equal(lostNames(base, tip, changeOf({ settings: [{}] })), ['TestRate/zero']);
});

test('a quiet run has no names', () => {
  assert.is(namesIn('cargo', 'running 1 test\n.\ntest result: ok. 1 passed; 0 failed\n'), undefined);
  assert.is(namesIn('go', 'ok  \tshop\t0.1s\n'), undefined);
});

test.run();
