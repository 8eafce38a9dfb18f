import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { readHandoff, unansweredCriteria, unwrittenSections } from '../../src/modes/handoff.ts';
import { judgeHandoffs } from '../../src/modes/rules.ts';
import { assertBlocked, assertPassed } from '../support/assert.ts';
import { approve, DESIGN, FIX, FIX_LIST, FIX_TEST, HANDOFF, SUITE, shop } from './support.ts';

test('the draft lists the requirements, and is recorded with a ledger once it is written and the checks pass', () => {
  const repo = shop();
  approve(repo, `${DESIGN}\n## Acceptance criteria\n\n- 105.9 gives 105\n- Zero stays\n`, FIX_LIST);
  repo.commit({ 'pay/tax.ts': 'wrong\n', ...FIX_TEST });
  const [draft] = /plans\/\S+\.md/.exec(assertBlocked(repo.gates('handoff', '--write')).stdout);
  repo.write({ [draft]: repo.read(draft).replace('— TODO', '— met').replace(/^TODO/gm, 'None') });
  assertBlocked(repo.gates('handoff', '--write'), 'placeholder: Zero stays — TODO');
  const both = repo.read(draft);
  repo.write({ [draft]: both.replace('- Zero stays — TODO', '') });
  assertBlocked(repo.gates('handoff', '--write'), 'does not answer: Zero stays');
  repo.write({ [draft]: both.replace('— TODO', '— not met') });
  assertBlocked(repo.gates('handoff', '--write'), 'evidence/failed');
  assert.not(repo.has('.gates/handoffs'));

  repo.commit(FIX);
  assertPassed(repo.gates('handoff', '--write'));
  assertPassed(repo.push('HEAD', '--no-verify'));
  const { sections, ledger, changes, mode } = repo.clone('--branch', 'work').json('handoff');
  assert.is(sections.requirements, '- 105.9 gives 105 — met\n- Zero stays — not met');
  assert.equal(ledger, [
    { type: 'test-first', command: SUITE, exit: 1, excerpt: "Failed on the base's source." },
    { type: 'check', command: SUITE, exit: 0, excerpt: '' },
  ]);
  assert.equal([mode, changes.map(({ path }) => path)], ['high-risk', ['pay/tax.ts', 'test/tax.sh']]);
  assert.equal(readHandoff(repo.gates('handoff').stdout), sections);
});

test('a missing section or a placeholder is named', () => {
  const problemsIn = (text: string) => unwrittenSections(readHandoff(text), { goal: 'Tax is rounded down' });
  assert.equal(problemsIn(HANDOFF.replaceAll('\n', '\r\n').toUpperCase()), []);
  assert.equal(problemsIn(HANDOFF.replace('## Compromises', '## Other')), [
    '"Compromises" is missing or empty; any of these headings will do: Compromises, 妥協点, Trade-offs',
  ]);
  assert.equal(problemsIn(HANDOFF.replace('Discounts.', '- Discounts\n- 未定')), [
    '"Later candidates" still has a placeholder: 未定',
  ]);
  assert.match(
    problemsIn(HANDOFF.replace(/- Tax.*/, 'None')).join(),
    /^"Requirements and results" is missing or empty/,
  );
  for (const rest of ['', ' —', ' — ?'])
    assert.equal(problemsIn(HANDOFF.replace(' — met', rest)), [
      '"Requirements and results" gives no result for: Tax is rounded down',
    ]);
  for (const result of ['- [x] Tax is rounded down', '- Tax is rounded down:\n  - met', '- Tax is rounded down — ✅'])
    assert.equal(problemsIn(HANDOFF.replace(/- Tax.*/, result)), [], result);
  const quoted = 'Lists fail.\n\n<details>\n\n```\n[1, 2]\nTODO: round\n```\n\n</details>';
  assert.equal(problemsIn(HANDOFF.replace('Discounts.', quoted)), []);
  assert.is(problemsIn(HANDOFF.replace('Discounts.', `${quoted}\n\nTBD`)).length, 1);
});

test('every acceptance criterion needs an answer of its own', () => {
  const leftOut = (requirements: string, answers: string) =>
    unansweredCriteria({ requirements: answers }, { requirements }).map((problem) => problem.split('answer: ')[1]);
  const two = '- Tax is rounded down\n- Tax is rounded down for `refunds`';
  assert.equal(leftOut(two, '- Tax is rounded down for refunds — met'), ['Tax is rounded down']);
  assert.equal(leftOut(two, '- Tax is rounded down — met'), ['Tax is rounded down for `refunds`']);
  assert.is(leftOut(two, 'All met.').length, 2);
  assert.equal(leftOut(two, '| Tax is rounded down | met |\n| For refunds, tax is now rounded down | met |'), []);
  assert.equal(leftOut('- **AC-1**: It rounds\n- **AC-2**: It logs', '- AC-1: met\n- AC-2'), ['**AC-2**: It logs']);
  assert.equal(leftOut('1. 税額を切り捨てる\n2. ゼロは変えない', '- 税額を切り捨てる：達成'), ['ゼロは変えない']);
});

test('a recorded handoff that leaves a criterion out, as earlier versions allowed, is noted and does not block', () => {
  const handoffs = [{ id: 'h', content: 'now', sections: readHandoff(HANDOFF) }];
  const findings = judgeHandoffs('standard', handoffs, 'now', { requirements: '- Tax is rounded down\n- Zero stays' });
  assert.equal(
    findings.map(({ severity, message }) => [severity, message]),
    [['note', '"Requirements and results" does not answer: Zero stays']],
  );
});

test('the gate refuses a record that holds a placeholder, however it was made', () => {
  const recorded = (text: string) => [{ id: 'h', content: 'now', sections: readHandoff(text) }];
  assert.equal(judgeHandoffs('standard', recorded(HANDOFF), 'now', {}), []);
  assert.match(
    judgeHandoffs('standard', recorded(HANDOFF.replace('None', 'TBD')), 'now', {})[0].message,
    'Known issues',
  );
});

test('a handoff holds again once a later edit is taken back', () => {
  const handoffs = ['now', 'edited'].map((content) => ({ id: content, content, sections: readHandoff(HANDOFF) }));
  assert.equal(judgeHandoffs('standard', handoffs, 'now', {}), []);
});

test.run();
