import { readdirSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { headState } from '../../src/branch/state.ts';
import { describedPlanSection } from '../../src/forge/described-plan.ts';
import { openRepo } from '../../src/git/repo.ts';
import { installServer } from '../../src/install/server.ts';
import { agentRepo, TestAgent } from '../support/agent.ts';
import { assertBlocked, assertPassed, assertUndecided } from '../support/assert.ts';
import { gatedRepo } from '../support/repo.ts';

const bill = ({ digits = 2, rounding = 'floor', label = 'Total' } = {}) => `import math

def pad(amount):
    return str(amount).zfill(${digits})

class Bill:
    def tax_due(self):
        return math.${rounding}(self.net * 0.1)

    def label(self):
        return "${label}"
`;
const shop = (config?: object) => gatedRepo({ config, files: { 'src/bill.py': bill(), 'src/copy.py': bill() } });
const summaryOf = (repo) => repo.gates('verify', '--format', 'markdown').output;
const lineWith = (text: string, part: string) => text.split('\n').find((line) => line.includes(part));

test('a change that the plan does not mention passes, but is noted at the push and leads every review', () => {
  const repo = shop();
  assertPassed(repo.approve('- modify: src/bill.py — pad shows three digits'), '(mentions pad)');
  repo.commit({ 'src/bill.py': bill({ digits: 3 }) });
  assert.not.match(assertPassed(repo.push()).output, 'unmentioned');
  assert.match(summaryOf(repo), '- `src/bill.py` +1 -1: changed `pad` — pad shows three digits');

  repo.commit({ 'src/bill.py': bill({ digits: 3, rounding: 'ceil' }) });
  assertPassed(
    repo.push(),
    'with 1 unmentioned definition',
    /src\/bill.py:7 +changed Bill.tax_due.*scope\/unmentioned/,
  );
  assertPassed(repo.gates('audit', 'origin/main..HEAD'), /Bill.tax_due.*scope\/unmentioned/);

  // A clone has no plan file.
  const clone = repo.clone('--branch', 'work');
  const row = '- `src/bill.py` +2 -2: changed `Bill.tax_due`, not in the plan. Also changed `pad`';
  const summary = summaryOf(clone);
  assert.is(lineWith(summary, 'src/bill.py'), row);
  assert.match(
    summary,
    /Goal: The work\n\nApproved by Test Author: unsigned, the author's own approval\n\n### Read first/,
  );
  assert.not.match(summary, 'three digits');
  assert.match(clone.gates('review', 'prompt').output, row);
});

test('an entry with names blocks another definition, until a person accepts that one alone', () => {
  const repo = shop();
  repo.approve('- modify: src/\n- modify: src/bill.py#pad — three digits');
  repo.commit({ 'src/bill.py': `${bill({ digits: 3 }).replaceAll('"', "'")}\n# New.\ndef round_up(): pass\n` });
  assertPassed(repo.push());

  repo.write({ 'src/bill.py': bill({ digits: 3, rounding: 'ceil' }) });
  assertBlocked(repo.gates('status'), 'scope/unplanned-definition');
  repo.commit({});
  assertBlocked(
    repo.push(),
    /changed Bill.tax_due.*scope\/unplanned-definition/,
    /git restore --patch.*\n +then commit/,
  );
  assertPassed(repo.gates('audit', 'origin/main..HEAD'), /✖ src\/bill.py: changed Bill.tax_due/);
  const approved = assertPassed(repo.gates('approve', '--yes'), /\+ +return math.ceil/, 'Files, by risk');
  assert.not.match(approved.output, 'zfill');
  assertPassed(repo.push());

  repo.commit({ 'src/bill.py': bill({ digits: 3, rounding: 'ceil', label: 'Sum' }) });
  assertBlocked(repo.push(), 'changed Bill.label, not named');
});

test('the names still hold for a file that the plan moves', () => {
  const rename = '- rename: src/bill.py → lib/bill.py';
  const plans = [`${rename}\n- modify: src/bill.py#pad`, `${rename}\n- modify: lib/bill.py#pad`, `${rename}#pad`];
  for (const plan of plans) {
    const repo = shop();
    assertPassed(repo.approve(plan));
    repo.commit({ 'src/bill.py': null, 'lib/bill.py': bill({ digits: 3, rounding: 'ceil' }) });
    assertBlocked(repo.push(), /lib\/bill.py:7 +changed Bill.tax_due, not named/);
    assertPassed(repo.gates('approve', '--yes'), /\+ +return math.ceil/);
    assertPassed(repo.push());
    repo.commit({ 'lib/bill.py': bill({ digits: 3, rounding: 'ceil', label: 'Sum' }) });
    assertBlocked(repo.push(), 'changed Bill.label, not named');
  }
});

test('the guide says that an accepted change switched a test off', () => {
  const suite = "test('adds', () => assert.ok(1 + 1));\n";
  const repo = gatedRepo({ files: { 'test/sum.test.js': suite } });
  repo.commit({ 'test/sum.test.js': suite.replace('test(', 'test.skip(') });
  assertPassed(
    repo.gates('approve', '--yes'),
    /Disabled or changed tests\n +test\/sum.test.js.*"adds" is now skipped.*accepted by/,
  );
});

test('the server blocks an unnamed definition with no plan file', () => {
  const repo = shop();
  installServer(false, repo.origin.root);
  repo.approve('- modify: src/bill.py#pad');
  repo.commit({ 'src/bill.py': bill({ rounding: 'ceil' }) });
  assertBlocked(repo.push('--no-verify', 'HEAD'), /remote: .*Bill.tax_due.*scope\/unplanned-definition/);
});

test('the Stop hook sends an agent back for an unnamed definition, and tells the person of an unmentioned one', () => {
  const repo = agentRepo({ files: { 'src/bill.py': bill(), 'src/copy.py': bill() } });
  repo.approve('- modify: src/bill.py#pad\n- modify: src/copy.py');
  const agent = new TestAgent(repo);
  agent.start();
  repo.write({ 'src/bill.py': bill({ rounding: 'ceil' }) });
  assertUndecided(agent.stop(), 'Bill.tax_due', 'scope/unplanned-definition');
  repo.write({ 'src/bill.py': bill({ digits: 3 }), 'src/copy.py': bill({ label: 'Sum' }) });
  assert.match(assertPassed(agent.stop(true)).toPerson, /Bill.label.*scope\/unmentioned/);
});

test("a pull request's own plan gives no reason for a definition that it leaves out", () => {
  const repo = shop();
  repo.commit({ 'src/bill.py': bill({ digits: 3, rounding: 'ceil' }), 'src/copy.py': bill({ digits: 3 }) });
  const local = openRepo(repo.root);
  const description = '## Files to change\n- modify: src/{bill,copy}.py — pad to three digits\n';
  const section = describedPlanSection(local, headState(local, { offline: true }), description).join('\n');
  assert.is(lineWith(section, 'bill.py'), '| `src/bill.py` | modify | **not in this plan:** changed `Bill.tax_due` |');
  assert.is(lineWith(section, 'copy.py'), '| `src/copy.py` | modify | pad to three digits |');
});

test('a reason stands only beside the definitions that it was given for', () => {
  const repo = shop({ scope: { exempt: ['src/copy.py'] } });
  repo.approve(
    '- modify: src/bill.py#pad — wider\n- modify: src/bill.py#label — shorter\n- modify: src/copy.py — tidy',
  );
  repo.commit({ 'src/bill.py': bill({ digits: 3, label: 'Sum' }), 'src/copy.py': bill({ rounding: 'ceil' }) });
  const summary = summaryOf(repo);
  assert.is(lineWith(summary, 'bill.py'), '- `src/bill.py` +2 -2: changed `pad`, `Bill.label` — wider; shorter');
  assert.is(lineWith(summary, 'copy.py'), '- `src/copy.py` +1 -1: changed `Bill.tax_due`');
});

test('a moved file shows the definitions that changed on the way', () => {
  const repo = gatedRepo({ files: { 'src/bill.py': bill() } });
  repo.approve('- delete: src/bill.py\n- add: lib/bill.py — only moved');
  repo.git('rm', '--quiet', 'src/bill.py');
  repo.commit({ 'lib/bill.py': bill() });
  assert.is(lineWith(summaryOf(repo), 'lib/bill.py'), '- `lib/bill.py` new +11 -0: only moved');
  repo.commit({ 'lib/bill.py': bill({ rounding: 'ceil' }) });
  assert.is(lineWith(summaryOf(repo), 'lib/bill.py'), '- `lib/bill.py` new +11 -0: changed `Bill.tax_due`');
});

test('accepting a change to a class accepts none of its members', () => {
  const repo = shop();
  repo.approve('- modify: src/bill.py#pad');
  repo.commit({ 'src/bill.py': bill().replace('Bill:', 'Bill(Base):') });
  assertPassed(repo.gates('approve', '--yes'));
  repo.commit({ 'src/bill.py': bill({ label: 'Sum' }).replace('Bill:', 'Bill(Base):') });
  assertBlocked(repo.push(), 'changed Bill.label, not named');
});

test('a declined definition blocks until it is put back, and the planned one may stay', () => {
  const repo = shop({ scope: { enforce: false } });
  repo.approve('- modify: src/bill.py#{pad,label}');
  repo.commit({ 'src/bill.py': bill({ digits: 3, rounding: 'ceil' }) });
  assertPassed(repo.push(), 'scope/unplanned-definition');
  assertPassed(repo.gates('approve', '--reason', 'keep the rounding', '--only'));
  assertBlocked(repo.push(), 'keep the rounding');
  repo.commit({ 'src/bill.py': bill({ digits: 3, label: 'Sum' }) });
  assertPassed(repo.push());
});

test("a later plan's folder does not lift a declined definition", () => {
  const repo = shop();
  repo.approve('- modify: src/bill.py#pad');
  repo.commit({ 'src/bill.py': bill({ rounding: 'ceil' }) });
  assertPassed(repo.gates('approve', '--reason', 'keep the rounding', '--only'));
  repo.write({ 'plans/more.md': '# More\n\n## Files to change\n\n- modify: src/\n' });
  assertPassed(repo.gates('approve', '--yes'), 'Approved the plan "More"');
  assertBlocked(repo.push(), 'keep the rounding');
  assertPassed(repo.gates('approve', '--only', 'src/bill.py'));
  assertPassed(repo.push());
});

test('a later change to another definition of an accepted file is unmentioned', () => {
  const repo = shop();
  repo.approve('- modify: README.md');
  repo.commit({ 'src/copy.py': bill({ digits: 3 }) }, 'Widen it');
  assertPassed(repo.gates('approve', '--yes'), 'Widen it (changed pad)');
  assert.not.match(summaryOf(repo), 'Read first');

  repo.commit({ 'src/copy.py': bill({ digits: 4, label: 'Sum' }) });
  assertPassed(repo.push(), /changed Bill.label.*scope\/unmentioned/);
  assert.match(summaryOf(repo), 'changed `Bill.label`, not in the plan; changed since the last approval');
  assert.not.match(summaryOf(repo), 'Widen it');
});

test('a file that cannot be parsed waits for a person only if its entry names definitions', () => {
  const repo = shop();
  repo.approve('- modify: src/bill.py#pad\n- modify: src/copy.py — a reason');
  repo.commit({ 'src/bill.py': 'def (', 'src/copy.py': '\0' });
  assert.not.match(assertBlocked(repo.push(), /bill.py.*not valid syntax/).output, 'copy.py');
  assert.match(lineWith(summaryOf(repo), 'copy.py'), 'binary, so read it whole');
  assertPassed(repo.gates('approve', '--yes'), 'accepts the whole file');
  assertPassed(repo.push());
});

test('line ends and a BOM are no change, but a byte that is not UTF-8 is', () => {
  const latin1 = (label: string) => Buffer.from(bill({ label }), 'latin1');
  const repo = gatedRepo({ files: { 'src/bill.py': bill(), 'src/old.py': latin1('é') } });
  repo.approve('- modify: src/{bill,old}.py#pad');
  repo.commit({ 'src/bill.py': `\ufeff${bill().replaceAll('\n', '\r\n')}`, 'src/old.py': latin1('è') });
  assert.not.match(assertBlocked(repo.push(), /old.py.*Bill.label/).output, 'bill.py');
});

test('plan show offers the nearest name, and editing the names needs a new approval', () => {
  const repo = shop();
  repo.approve('- modify: src/bill.py#taxdue');
  assertPassed(repo.gates('plan', 'show', 'plans/work.md'), 'taxdue is not in this file. The nearest is Bill.tax_due.');
  repo.write({ 'plans/work.md': repo.read('plans/work.md').replace('taxdue', 'tax_due') });
  repo.commit({ 'src/bill.py': bill({ rounding: 'ceil' }) });
  assertBlocked(repo.push());
  assert.not.match(assertPassed(repo.gates('approve', '--yes'), '+ modify src/bill.py#tax_due').output, 'nearest');
  assertPassed(repo.push());
});

test('names stay text, and 300 files leave the guide short', () => {
  const odd = (value: number) => `export class A { '<b>\\u001b[2J|\`@x'() { return ${value}; } }\n`;
  const many = (value: number) =>
    Object.fromEntries(
      Array.from({ length: 300 }, (_, index) => [`lib/${index}.js`, `export const size = ${value};\n`]),
    );
  const repo = gatedRepo({ files: { ...many(1), 'src/odd.js': odd(1), 'dist/a.txt': '' } });
  repo.approve('- modify: lib/ — raise each size\n- modify: src/odd.js\n- modify: dist/');
  repo.commit({ ...many(2), 'src/odd.js': odd(2), 'dist/a.txt': 'built' });
  assertPassed(repo.push(), 'A.<b>\\u001b[2J');

  const summary = summaryOf(repo);
  const open = summary.replace(/<details>.*?<\/details>/gs, '');
  assert.not.match(summary, '<b>');
  assert.match(summary, '<summary>Generated: 1 file</summary>');
  assert.is(summary.match(/`lib\/\d+.js`/g).length, 300);
  assert.ok(open.indexOf('src/odd.js') < open.indexOf('lib/'));
  assert.ok(open.split('\n').length < 50, open);
});

test('a later push gives the same note from the stored comparison, or anew if that is damaged', () => {
  const repo = shop();
  repo.approve('- modify: src/bill.py — pad shows three digits');
  repo.commit({ 'src/bill.py': bill({ digits: 3, rounding: 'ceil' }) });
  const note = /src\/bill.py:7 +changed Bill.tax_due/;
  assertPassed(repo.push('HEAD:refs/heads/first'), note);
  assertPassed(repo.push('HEAD:refs/heads/second'), note);

  const folder = '.git/gates/definitions-1';
  repo.write({ [`${folder}/${readdirSync(repo.path(folder))[0]}`]: '[["half' });
  assertPassed(repo.push('HEAD:refs/heads/third'), note);
});

test('the printed command puts back an unnamed definition, ready to commit', () => {
  const repo = shop();
  repo.approve('- modify: src/bill.py#pad');
  repo.commit({ 'src/bill.py': bill({ rounding: 'ceil' }) });
  const [command] = /git restore --patch.*/.exec(assertBlocked(repo.push()).output);
  assertPassed(repo.run('sh', ['-c', command], { input: 'y\n' }));
  repo.git('commit', '-m', 'Round as before');
  assertPassed(repo.push());
});

test('no command is printed that could take uncommitted work with the definition', () => {
  const repo = shop();
  repo.approve('- modify: src/bill.py#pad');
  repo.commit({ 'src/bill.py': bill({ rounding: 'ceil' }) });
  repo.write({ 'src/bill.py': `${bill({ rounding: 'ceil' })}# Draft.\n` });
  assert.not.match(assertBlocked(repo.push(), 'by hand').output, 'git restore');
});

test.run();
