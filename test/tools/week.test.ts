// A team's week of ordinary tasks, counting the commands that a person has to type.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { ALLOW_KINDS } from '../../src/config/schema.ts';
import { assertBlocked, assertPassed } from '../support/assert.ts';
import { json } from '../support/install.ts';
import { reachRegistry, useTools } from '../support/registry.ts';
import { gatedRepo, TestRepo } from '../support/repo.ts';
import { tempFolder } from '../support/sandbox.ts';

reachRegistry();
useTools('pnpm@10');

const suite = (name: string, ...cases: string[]) =>
  [
    "import assert from 'node:assert';",
    "import { test } from 'node:test';",
    `import * as ${name} from '../src/${name}.mjs';`,
    ...cases.map((each, index) => `test('${name} ${index + 1}', () => {\n  assert.ok(${each});\n});`),
    '',
  ].join('\n');

const modules = (text: string) =>
  Object.fromEntries(Array.from({ length: 60 }, (_, index) => [`src/parts/part-${index}.mjs`, text]));

const repo = gatedRepo({
  branch: 'main',
  config: {
    checks: { test: { run: 'node --test test/*.test.mjs' } },
    scope: { allow: ALLOW_KINDS },
    tests: { guard: 'block' },
  },
  files: {
    'README.md': '# Shop\n\nIt sels things.\n',
    'CHANGELOG.md': '# Changes\n',
    'package.json': json({ name: 'shop', version: '1.0.0', private: true }),
    'web/package.json': json({ name: 'web', dependencies: { ms: 'catalog:', picocolors: '1.0.0' } }),
    'pnpm-workspace.yaml': 'packages:\n  - web\ncatalog:\n  ms: 2.1.2\n',
    'src/tax.mjs': 'export const of = (price) => price * 0.1;\n',
    'src/cart.mjs': 'export const size = 0;\n',
    'src/pay.mjs': 'export const isOpen = false;\n',
    'test/tax.test.mjs': suite('tax', 'tax.of(100) === 10'),
    'test/cart.test.mjs': suite('cart', 'cart.size === 0'),
    'test/__snapshots__/tax.test.mjs.snap': 'exports[`receipt 1`] = `1.5`;\n',
    ...modules('export var part = 1;\n'),
  },
});

const steps: string[] = [];
let task = '';

function person(...args: string[]) {
  steps.push(task);
  return assertPassed(repo.gates(...args, '--yes'));
}

function start(name: string, clone = repo) {
  clone.git('fetch', '--quiet');
  clone.git('switch', '--quiet', '--no-track', '--create', name, 'origin/main');
}

const plan = (name: string, list: string, clone = repo) =>
  clone.write({ [`plans/${name}.md`]: `# ${name}\n\n## Goal\nFinish the ${name}.\n\n## Files to change\n${list}\n` });

const edit = (path: string, from: string, to: string, clone = repo) => ({ [path]: clone.read(path).replace(from, to) });
const lock = (clone = repo) => assertPassed(clone.run('pnpm', ['install', '--lockfile-only', '--no-frozen-lockfile']));

const hub = new TestRepo(tempFolder('hub'));
hub.git('clone', '--template=', repo.origin.root, '.');

/** What the merge button does, once CI has given its verdict. */
function merge(branch: string) {
  hub.git('fetch', '--quiet');
  hub.git('switch', '--quiet', '--detach', `origin/${branch}`);
  assertPassed(hub.gates('verify'));
  hub.git('switch', '--quiet', '--detach', 'origin/main');
  hub.git('merge', '--no-ff', '--no-edit', `origin/${branch}`);
  hub.git('push', '--quiet', 'origin', 'HEAD:main');
}

function ship(branch: string, ...mentions: string[]) {
  assertPassed(repo.push(), ...mentions);
  merge(branch);
}

function day(name: string, work: () => void) {
  test(name, () => {
    task = name;
    work();
  });
}

test('the project has a lock file and an ADR', () => {
  repo.write({ '.gitignore': `${repo.read('.gitignore')}node_modules\n` });
  lock();
  assertPassed(repo.gates('adr', 'new', 'Keep carts in files', '--write'));
  assertPassed(repo.gates('adr', 'accept', '1', '--write'));
  repo.land({});
});

day('a README typo', () => {
  start('typo');
  repo.commit(edit('README.md', 'sels', 'sells'));
  ship('typo', 'allowed as docs');
});

day('a bug fix with its test and snapshot', () => {
  start('rounding');
  plan('rounding', '- modify: src/tax.mjs\n- modify: test/tax.test.mjs');
  person('approve');
  repo.commit({
    'src/tax.mjs': 'export const of = (price) => Math.round(price * 0.1);\n',
    'test/tax.test.mjs': suite('tax', 'tax.of(100) === 10', 'tax.of(15) === 2'),
    ...edit('test/__snapshots__/tax.test.mjs.snap', '1.5', '2'),
  });
  ship('rounding', 'allowed as tests');
});

day('a feature that needs two more files', () => {
  start('coupons');
  plan('coupons', '- add: src/coupon.mjs');
  person('approve');
  repo.commit({
    'src/coupon.mjs': 'export const off = 5;\n',
    'src/codes.mjs': 'export const codes = [];\n',
    'src/cart.mjs': 'export const size = 0;\nexport const coupons = [];\n',
    'test/coupon.test.mjs': suite('coupon', 'coupon.off === 5'),
  });
  assertBlocked(repo.push(), '2 changes', 'src/codes.mjs', 'src/cart.mjs', 'git gates approve');
  person('approve');
  assertPassed(repo.push());
});

day('a pnpm catalog bump', () => {
  start('catalog');
  repo.write(edit('pnpm-workspace.yaml', '2.1.2', '2.1.3'));
  lock();
  repo.commit({});
  ship('catalog', /pnpm-lock.yaml +modified, allowed as versions/);
});

day('npm version and its push', () => {
  repo.git('switch', '--quiet', 'main');
  repo.git('pull', '--quiet', '--ff-only');
  assertPassed(repo.run('npm', ['version', 'minor']));
  assertPassed(repo.push('main', '--follow-tags'), 'allowed as versions', 'v1.1.0');
});

day('a 60-file codemod', () => {
  start('codemod');
  repo.commit(modules('export const part = 1;\n'));
  assertBlocked(repo.push(), '60 changes');
  person('approve');
  ship('codemod');
});

day('review feedback with a changelog line', () => {
  repo.git('switch', '--quiet', 'coupons');
  repo.commit({
    'src/coupon.mjs': 'export const off = 5;\nexport const limit = 1;\n',
    'test/cart.test.mjs': suite('cart', 'cart.size === 0', 'cart.coupons.length === 0'),
    'CHANGELOG.md': '# Changes\n\n- Coupons\n',
  });
  assertPassed(repo.push(), 'allowed as changelog');
});

day('a rebase', () => {
  repo.git('fetch', '--quiet');
  repo.git('rebase', 'origin/main');
  assertPassed(repo.push('HEAD', '--force-with-lease'));
  merge('coupons');
});

day('a second agent in a worktree', () => {
  const second = new TestRepo(`${tempFolder('worktree')}/second`);
  repo.git('fetch', '--quiet');
  repo.git('worktree', 'add', '--no-track', '-b', 'search', second.root, 'origin/main');
  plan('search', '- add: src/search.mjs', second);
  person('approve', '--branch', 'search');
  second.commit({ 'src/search.mjs': 'export const find = () => [];\n' });
  assertPassed(second.tryGit('push', repo.origin.root, 'HEAD'));
  merge('search');
});

day('an ADR that supersedes another', () => {
  start('sql');
  assertPassed(repo.gates('adr', 'new', 'Keep carts in SQL', '--supersedes', '1', '--write'));
  assertPassed(repo.gates('adr', 'accept', '2', '--write'));
  repo.commit({});
  assertBlocked(repo.push(), 'scope/no-plan');
  person('approve');
  ship('sql');
});

day('a revert', () => {
  start('undo-search');
  repo.git('revert', '--no-edit', '--mainline', '1', 'origin/main~');
  assertBlocked(repo.push(), 'src/search.mjs');
  person('approve');
  ship('undo-search');
});

day('a hotfix while an unrelated test is red', () => {
  start('broken', hub);
  hub.commit(edit('src/cart.mjs', 'size = 0', 'size = 1', hub));
  hub.git('push', '--quiet', 'origin', 'HEAD:main');
  start('hotfix');
  repo.commit({ 'src/pay.mjs': 'export const isOpen = true;\n' });
  person('approve');
  assertBlocked(repo.push(), 'evidence/failed');
  person('waive', 'evidence', '--reason', 'The cart test fails on main too');
  assertPassed(repo.push(), 'waived');
});

day('a follow-up to the hotfix', () => {
  repo.commit({ 'src/pay.mjs': 'export const isOpen = true;\nexport const retries = 3;\n' });
  // A waiver is for the content that the person saw.
  assertBlocked(repo.push(), 'evidence/failed');
  person('waive', 'evidence', '--reason', 'The cart test still fails on main');
  ship('hotfix');
  start('repaired', hub);
  hub.commit(edit('src/cart.mjs', 'size = 1', 'size = 0', hub));
  hub.git('push', '--quiet', 'origin', 'HEAD:main');
});

day('a Dependabot branch', () => {
  start('dependabot/picocolors', hub);
  hub.write(edit('web/package.json', '1.0.0', '1.1.1', hub));
  lock(hub);
  hub.commit({});
  hub.git('push', '--quiet', 'origin', 'HEAD');
  merge('dependabot/picocolors');
});

test('the week took a person at most ten commands', () => {
  assert.equal(steps, [
    'a bug fix with its test and snapshot',
    'a feature that needs two more files',
    'a feature that needs two more files',
    'a 60-file codemod',
    'a second agent in a worktree',
    'an ADR that supersedes another',
    'a revert',
    'a hotfix while an unrelated test is red',
    'a hotfix while an unrelated test is red',
    'a follow-up to the hotfix',
  ]);
});

test('an unplanned tax change is still blocked', () => {
  start('tax');
  repo.commit({ ...edit('README.md', 'things', 'goods'), ...edit('src/tax.mjs', 'round', 'ceil') });
  assertBlocked(repo.push(), /src\/tax.mjs .* scope\/no-plan/);
});

test.run();
