import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { agentRepo, assertSilent, TestAgent } from '../support/agent.ts';
import { assertBlocked, assertPassed } from '../support/assert.ts';
import { gatedRepo } from '../support/repo.ts';

const codesOf = (findings) => findings.map(({ severity, code }) => `${severity} ${code}`);

test("the agent's hook, status, the push and the audit agree on what is allowed", () => {
  const repo = agentRepo({ config: { scope: { allow: ['docs'] }, agents: { unplannedEdit: 'deny' } } });
  const agent = new TestAgent(repo);
  assertSilent(agent.edit('docs/guide.md'));
  assert.is(agent.edit('docs/CLAUDE.md').decision, 'deny');

  repo.commit({ 'docs/guide.md': '# Guide\n' });
  assert.equal(codesOf(repo.json('status').findings), ['note scope/allowed']);
  assertPassed(repo.push(), 'needs no plan', 'allowed as docs');
  const { totals, commits } = repo.json('audit', 'main..');
  assert.equal([totals.gaps, codesOf(commits[0].findings)], [0, ['note scope/allowed']]);

  repo.commit({ 'docs/guide.md': '<script>run()</script>\n' });
  assertBlocked(repo.push(), 'prose needs no plan, but that does not cover code');
  assert.is(repo.json('audit', 'main..').totals.gaps > 0, true);
});

test('a file with the name of a test is source if the source imports it', () => {
  const probe = 'def test_connection(host):\n    return True\n';
  const files = { 'shop/__init__.py': 'from shop import test_conn\n', 'shop/test_conn.py': probe };
  const repo = gatedRepo({ config: { scope: { allow: ['tests'] } }, files });
  repo.commit({ 'shop/test_mail.py': probe });
  assertPassed(repo.push(), 'allowed as tests');
  repo.commit({ 'shop/test_conn.py': `${probe}\n\ndef test_mail(host):\n    return False\n` });
  assertBlocked(repo.push(), 'does not cover a file that the source imports');
  assert.ok(repo.json('audit', 'main..').totals.gaps > 0);
});

test('a branch cannot allow its own changes', () => {
  const repo = gatedRepo();
  repo.configure({ scope: { allow: ['docs'], enforce: false } });
  repo.approve('- modify: .gates/config.json');
  repo.commit({ 'README.md': '# Store\n' });
  assertBlocked(repo.push(), /README.md .* scope\/unplanned/);
});

test('with enforce off, an unplanned change warns everywhere, and a failing check still blocks', () => {
  const checks = { test: { run: 'test ! -e broken' } };
  const repo = agentRepo({ config: { checks, scope: { enforce: false }, agents: { unplannedEdit: 'deny' } } });
  const reply = new TestAgent(repo).edit('src/tax.ts');
  assert.is(reply.decision, undefined);
  assert.match(reply.toAgent, 'will show a warning');

  repo.commit({ 'src/tax.ts': 'rounded\n' });
  assertPassed(repo.push(), 'has no approved plan', 'scope/no-plan');
  const { totals, commits } = repo.json('audit', 'main..');
  assert.equal([totals.gaps, codesOf(commits[0].findings)], [0, ['warn scope/no-plan']]);

  repo.commit({ broken: '' });
  assertBlocked(repo.push(), 'evidence/failed');
});

test('the summary shows what was added and by whom, and the audit shows the goal and the growth', () => {
  const repo = gatedRepo({ config: { scope: { allow: ['changelog'] } } });
  const goal = '\n\n## Goal\nFit <nine> columns.';
  repo.approve(`- modify: src/board.ts${goal}`);
  repo.approve(`- modify: src/board.ts\n- modify: src/fmt.ts${goal}`);
  repo.commit({ 'src/board.ts': '9', 'src/fmt.ts': '9', 'src/tax.ts': '9', 'CHANGELOG.md': 'Nine\n' }, 'Widen');
  assertPassed(repo.gates('approve', '--yes'), 'CHANGELOG.md');

  const sections = repo.gates('verify', '--format', 'markdown').stdout.split('### ');
  const added = sections.find((section) => section.startsWith('Added'));
  assert.match(added, /^Added after the first approval.*src\/fmt.ts.*Test Author.*src\/tax.ts.*Test Author.*Widen/s);
  assert.not.match(added, 'src/board.ts');
  assert.match(sections.join(''), /CHANGELOG.md.*allowed as changelog/);

  const { plans } = repo.json('audit', 'main..');
  assert.is(plans.find(({ id }) => id === plans.find(({ addsTo }) => addsTo).addsTo).goal, 'Fit <nine> columns.');
  for (const format of ['text', 'markdown', 'html']) {
    const report = repo.gates('audit', 'main..', '--format', format);
    assertPassed(report, /Goal: Fit .*nine.* columns/, /Later added by .*src\/tax.ts/, 'allowed as changelog');
  }
});

test.run();
