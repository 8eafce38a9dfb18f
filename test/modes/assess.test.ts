import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assess, whyMode } from '../../src/modes/assess.ts';
import { intentIn } from '../../src/modes/intent.ts';
import { skillsOf } from '../../src/modes/needs.ts';
import { numbered } from './support.ts';

const files = (amount: number) => Object.keys(numbered(amount));
const planOf = (paths: string[], more = {}, mode?: string) => ({
  plan: { title: 'Rename', mode },
  entries: paths.map((path) => ({ path, kind: 'any' })),
  ...more,
});
const lowered = { from: 'high-risk', to: 'light', reason: 'a rename', files: [] };

test('the number of files gives the mode', () => {
  const modes = {
    1: 'ultra-light',
    2: 'light',
    3: 'standard',
    5: 'standard',
    6: 'high-risk',
    15: 'high-risk',
    16: 'critical',
  };
  for (const [amount, mode] of Object.entries(modes)) assert.is(assess(files(Number(amount)), [], {}).mode, mode);
});

test('a risk glob or a plan raises the mode, and neither lowers it', () => {
  assert.is(assess(['pay/a.ts'], [], { critical: ['pay/**'] }).mode, 'critical');
  assert.is(assess(['pay/a.md'], [], { critical: ['pay/**', '!**/*.md'] }).mode, 'ultra-light');
  assert.is(assess(files(1), [planOf([], {}, 'standard')], {}).mode, 'standard');
  assert.is(assess(files(6), [planOf([], {}, 'light')], { light: ['src/**'] }).mode, 'high-risk');
});

test('a lowering holds for the files that the approver saw, and ends with one more', () => {
  const plans = [planOf([...files(6), 'src/'], { lowered })];
  assert.is(assess(files(6), plans, {}).mode, 'light');
  assert.is(assess([...files(6), 'package-lock.json'], plans, {}).mode, 'light');
  assert.is(assess(files(1), plans, {}).mode, 'ultra-light');
  const decomposed = [planOf(['café.ts'.normalize('NFD'), ...files(5)], { lowered })];
  assert.is(assess(['café.ts'.normalize('NFC'), ...files(5)], decomposed, {}).mode, 'light');
  const grown = assess(files(7), plans, {});
  assert.is(grown.mode, 'high-risk');
  assert.is(whyMode(grown), '7 files; the lowering to light ended, as the change has grown by src/part-6.ts');
});

test("an agent's lowering counts for nothing, and a later plan's mode raises a person's", () => {
  assert.is(assess(files(6), [planOf(files(6), { lowered, how: 'agent' })], {}).mode, 'high-risk');
  const raised = assess(files(6), [planOf(files(6), { lowered }), planOf([], {}, 'standard')], {});
  assert.is(raised.mode, 'standard');
});

test('self-review is called for from light up', () => {
  const modes = ['ultra-light', 'light', 'critical'];
  assert.equal(
    modes.map((mode) => skillsOf(mode).includes('self-review')),
    [false, true, true],
  );
});

test('a subject gives its intent', () => {
  const subjects = {
    'feat(cart)!: coupons': 'feature',
    'Add coupons': 'feature',
    'Fix the total': 'bug',
    'fix: total': 'bug',
    'refactor: split': 'refactor',
    'spike: a queue': 'research',
    review: 'review',
    'docs: usage': 'docs',
    'ci: cache': 'ops',
    端数の不具合を修正: 'bug',
    ドキュメントを追加: 'docs',
    'Address book': undefined,
    'Fixture for carts': undefined,
  };
  for (const [subject, intent] of Object.entries(subjects)) assert.is(intentIn(subject), intent, subject);
});

test.run();
