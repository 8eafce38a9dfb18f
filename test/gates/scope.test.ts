import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { judgeScope } from '../../src/gates/scope.ts';
import { isTestContent } from '../../src/lib/test-paths.ts';

const split = (line) => [line.slice(0, line.indexOf(' ')), line.slice(line.indexOf(' ') + 1)];

/** Lines are `KIND PATH`; the kind `not` forbids. */
function approval(lines, id = 'plan') {
  const pairs = lines.map(split);
  return {
    id,
    entries: pairs.filter(([kind]) => kind !== 'not').map(([kind, path]) => ({ kind, path, frozen: '100644 new' })),
    forbidden: pairs.filter(([kind]) => kind === 'not').map(([, path]) => ({ path })),
  };
}

function change(line, more = {}) {
  const [kind, path] = split(line);
  return { kind, path, oldId: 'old', newId: 'new', oldMode: '100644', newMode: '100644', ...more };
}

function codes(changes, approvals, facts = {}) {
  const all = { changes: changes.map((item) => (item.path ? item : change(item))), approvals, exempt: [], ...facts };
  return judgeScope(all).map(({ code, path }) => `${code} ${path}`);
}

const RULES = [
  [['modify a.ts'], 'modify a.ts', undefined],
  [['modify a.ts'], 'modify b.ts', 'unplanned'],
  [['modify a.ts'], 'modify A.ts', 'unplanned'],
  [['modify a.ts'], 'modify src/a.ts', 'unplanned'],
  [['modify a.ts'], 'delete a.ts', 'wrong-kind'],
  [['modify a.ts'], 'add a.ts', 'wrong-kind'],
  [['add a.ts'], 'add a.ts', undefined],
  [['add a.ts'], 'modify a.ts', 'wrong-kind'],
  [['delete a.ts'], 'delete a.ts', undefined],
  [['delete a.ts'], 'modify a.ts', 'wrong-kind'],
  [['any a.ts'], 'add a.ts', undefined],
  [['any a.ts'], 'modify a.ts', undefined],
  [['any a.ts'], 'delete a.ts', 'wrong-kind'],
  [['any a.ts'], 'type a.ts', 'wrong-kind'],
  [['delete a.ts'], 'type a.ts', 'wrong-kind'],
  [['delete a.ts', 'add a.ts'], 'type a.ts', undefined],
  [['delete a.ts', 'add a.ts'], 'modify a.ts', undefined],
  [['any src/'], 'add src/deep/a.ts', undefined],
  [['any src/'], 'add src2/a.ts', 'unplanned'],
  [['any src/'], 'delete src/a.ts', 'wrong-kind'],
  [['any src'], 'add src/a.ts', 'unplanned'],
  [['any src/*.ts'], 'add src/a.ts', undefined],
  [['any src/*.ts'], 'add src/deep/a.ts', 'unplanned'],
  [['any **/*.ts'], 'add src/deep/.a.ts', undefined],
  [['any app/[id]/page.tsx'], 'add app/[id]/page.tsx', undefined],
  [['any app/[id]/page.tsx'], 'add app/i/page.tsx', 'unplanned'],
  [['any caf\u00e9.md'], 'add cafe\u0301.md', undefined],
  [['any cafe\u0301/'], 'add caf\u00e9/menu.md', undefined],
  [['any src/', 'not src/tax.ts'], 'modify src/board.ts', undefined],
  [['any src/', 'not src/tax.ts'], 'modify src/tax.ts', 'forbidden'],
  [['any src/', 'not src/pay'], 'modify src/pay/tax.ts', 'forbidden'],
  [['any **', 'not **/*.sql'], 'add db/1.sql', 'forbidden'],
  [['modify src/pay/tax.ts', 'not src/pay/'], 'modify src/pay/tax.ts', undefined],
  [['any src/', 'not src/{a,b}.ts'], 'add src/{a,b}.ts', 'forbidden'],
  [['any src/', 'not src/{a,b}'], 'add src/{a,b}/c.ts', 'forbidden'],
  [['add src/tax.ts', 'not src/'], 'modify src/tax.ts', 'wrong-kind'],
  [['any **'], 'modify .gates/config.json', 'protected'],
  [['any .husky/'], 'modify .husky/pre-push', 'protected'],
  [['any **'], 'add .HUSKY/pre-push', 'protected'],
  [['any **'], 'add .husky', 'protected'],
  [['any **'], 'modify .claude/settings.json', 'protected'],
  [['any **'], 'modify .codex/hooks.json', 'protected'],
  [['any **'], 'modify .github/workflows/gates.yml', 'protected'],
  [['any **'], 'modify .github/workflows/release.yml', undefined],
  [['modify .husky/pre-push'], 'modify .husky/pre-push', undefined],
  [['add .husky/pre-push'], 'modify .husky/pre-push', 'protected'],
  [['any **'], 'add .gates/approvals/notes.txt', 'unplanned'],
  [['delete .gates/approvals/notes.txt'], 'delete .gates/approvals/notes.txt', undefined],
  [['modify package.json'], 'modify package-lock.json', undefined],
  [['add web/package.json'], 'add web/yarn.lock', undefined],
  [['modify package.json'], 'modify web/package-lock.json', 'unplanned'],
  [['modify package.json'], 'modify Cargo.lock', 'unplanned'],
  [['modify package.json'], 'delete package-lock.json', 'unplanned'],
  [['modify package.json'], 'type package-lock.json', 'unplanned'],
  [['delete package.json'], 'delete package-lock.json', undefined],
  [['modify package.json', 'not package-lock.json'], 'modify package-lock.json', 'forbidden'],
];

for (const [plan, line, code] of RULES) {
  test(`${plan.join(', ')}: ${line} ${code ? `is ${code}` : 'passes'}`, () => {
    assert.equal(codes([line], [approval(plan)]), code ? [`scope/${code} ${split(line)[1]}`] : []);
  });
}

test('with no approval every changed file is named, and an empty diff passes', () => {
  assert.equal(codes(['add a', 'delete b'], []), ['scope/no-plan a', 'scope/no-plan b']);
  assert.equal(codes([], []), []);
});

test("approvals add up, and one plan's ban does not reach another plan", () => {
  const banning = approval(['any src/', 'not src/tax.ts'], 'first');
  assert.equal(codes(['modify src/tax.ts'], [banning, approval(['any src/'], 'second')]), []);
  assert.equal(codes(['type a'], [approval(['delete a'], 'first'), approval(['add a'], 'second')]), []);
});

test('a protected file must keep the content and the mode that were approved', () => {
  const approvals = [approval(['modify .husky/gates'])];
  for (const edit of [{ newId: 'later' }, { newMode: '100755' }]) {
    assert.equal(codes([change('modify .husky/gates', edit)], approvals), ['scope/protected .husky/gates']);
  }
});

test('a file name that holds a star grants that file alone', () => {
  const approvals = [{ id: 'diff', entries: [{ kind: 'add', path: '*.txt', literal: true }], forbidden: [] }];
  assert.equal(codes(['add *.txt', 'add a.txt'], approvals), ['scope/unplanned a.txt']);
});

test('neither an exemption nor a small change covers a protected file or a stray among the records', () => {
  const changes = ['modify a.md', 'modify .husky/pre-push', 'add .gates/reviews/a.md'];
  for (const facts of [{ exempt: ['**'] }, { planOptional: true }]) {
    assert.equal(codes(changes, [], facts), ['scope/protected .husky/pre-push', 'scope/unplanned .gates/reviews/a.md']);
  }
});

test("the installer's files are free only while the target has no config", () => {
  const changes = [
    'add .gates/config.json',
    'add .husky/gates',
    'modify web/package.json',
    'modify .gitignore',
    'add yarn.lock',
  ];
  assert.equal(codes([...changes, 'modify src/a.ts'], [], { adopting: true }), ['scope/no-plan src/a.ts']);
  assert.is(codes(changes, []).length, changes.length);
  const stray = '.gates/approvals/run.sh';
  assert.equal(codes([`add ${stray}`], [], { adopting: true }), [`scope/unplanned ${stray}`]);
});

test("a workspace's lock file follows a member's planned manifest", () => {
  const changes = ['modify packages/a/package.json', 'modify package-lock.json'];
  const workspaceLocks = new Set(['package-lock.json']);
  const planned = [approval(['modify packages/a/package.json'])];
  assert.equal(codes(changes, planned, { workspaceLocks }), []);
  assert.equal(codes(changes, planned), ['scope/unplanned package-lock.json']);
  assert.is(codes(changes, [approval(['modify a.ts'])], { workspaceLocks }).length, 2);
});

test('a lock file follows the planned catalog beside it, if that changed', () => {
  for (const [catalog, lock] of [
    ['pnpm-workspace.yaml', 'pnpm-lock.yaml'],
    ['web/.yarnrc.yml', 'web/yarn.lock'],
  ]) {
    const planned = [approval([`modify ${catalog}`])];
    assert.equal(codes([`modify ${catalog}`, `modify ${lock}`], planned), []);
    assert.equal(codes([`modify ${lock}`], planned), [`scope/unplanned ${lock}`]);
    assert.equal(codes([`modify ${catalog}`, `modify other/${lock}`], planned), [`scope/unplanned other/${lock}`]);
  }
});

test("an agent's settings need an entry of their own", () => {
  const changes = ['modify .cursor/hooks.json'];
  assert.equal(codes(changes, [approval(['any .cursor/'])]), ['scope/protected .cursor/hooks.json']);
  assert.equal(codes(changes, [approval(changes)]), []);
});

test('the generated ADR index follows a planned ADR', () => {
  const generatedIndexes = [{ path: 'adr/README.md', records: ['adr/0002-b.md'] }];
  assert.equal(codes(['modify adr/README.md'], [approval(['add adr/0002-b.md'])], { generatedIndexes }), []);
  assert.is(codes(['modify adr/README.md'], [approval(['add adr/0003-c.md'])], { generatedIndexes }).length, 1);
});

test('tests are known by their folder or their name', () => {
  const tests = ['test/a.js', 'src/__tests__/a.ts', 'a.spec.tsx', 'pkg/a_test.go', 'test_a.py', 'src/CartTest.java'];
  assert.equal([...tests, 'src/latest.ts', 'contest/a.ts', 'src/attest.py'].filter(isTestContent), tests);
});

test('a folder whose name holds braces grants that folder alone', () => {
  const approvals = [{ id: 'plan', entries: [{ kind: 'add', path: '{a,b}/', literal: true }], forbidden: [] }];
  assert.equal(codes(['add {a,b}/deep/c.txt', 'add a/c.txt'], approvals), ['scope/unplanned a/c.txt']);
});

test("a workspace's lock file does not follow a manifest outside it", () => {
  const facts = { workspaceLocks: new Set(['web/yarn.lock']) };
  const changes = ['modify api/package.json', 'modify web/yarn.lock'];
  assert.equal(codes(changes, [approval(['modify api/package.json'])], facts), ['scope/unplanned web/yarn.lock']);
});

test('a change that is small enough to need no plan is still held to the one that it has', () => {
  assert.equal(codes(['modify b.ts'], [approval(['modify a.ts'])], { planOptional: true }), ['scope/unplanned b.ts']);
});

test.run();
