import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { parseConfig } from '../../src/config/read.ts';
import { ALLOW_KINDS } from '../../src/config/schema.ts';
import { judgeChange, objectsToRead } from '../../src/verdict/change.ts';

const record = (lines, more = {}) => ({
  id: 'plan',
  by: 'Ann <ann@example.com>',
  plan: { title: 'Work', file: 'plans/work.md' },
  entries: lines.filter((line) => !line.startsWith('!')).map((path) => ({ kind: 'any', path })),
  forbidden: lines.filter((line) => line.startsWith('!')).map((line) => ({ path: line.slice(1) })),
  ...more,
});

/** `files` maps a path to `[before, after, modes]`, with null where it is absent. `tree` holds files that stay. */
function judge(files, { scope = { allow: ALLOW_KINDS }, approvals = [], rejections = [], tree = {} } = {}) {
  const objects = new Map(Object.entries(tree).map(([path, text]) => [`tip:${path}`, text]));
  const changes = Object.entries(files).map(([path, [before, after, modes]]) => {
    objects.set(`old ${path}`, before).set(`new ${path}`, after);
    const [oldMode, newMode] = [before, after].map((text) => (text === null ? '000000' : '100644'));
    const kind = before === null ? 'add' : after === null ? 'delete' : 'modify';
    return { path, kind, oldId: `old ${path}`, newId: `new ${path}`, oldMode, newMode, ...modes };
  });
  const policy = parseConfig(JSON.stringify({ version: 1, scope }));
  const facts = {
    policy,
    changes,
    approvals,
    rejections,
    before: ['base'],
    tree: 'tip',
    own: { config: policy },
    importedBySource: () => [],
  };
  const asked = objectsToRead(facts).filter((name) => typeof objects.get(name) === 'string');
  return judgeChange(facts, new Map(asked.map((name) => [name, Buffer.from(objects.get(name))])));
}

const outcomes = (...args) => judge(...args).map(({ severity, code, allowed }) => allowed ?? `${severity} ${code}`);

function allowed(kind, title, files, options) {
  test(`${kind} allows ${title}`, () => {
    const findings = judge(files, options);
    assert.equal(
      findings.map((each) => each.allowed ?? each.message),
      Object.keys(files).map(() => kind),
    );
    const others = ALLOW_KINDS.filter((other) => other !== kind);
    assert.ok(judge(files, { ...options, scope: { allow: others } }).every(({ severity }) => severity === 'block'));
  });
}

/** The last file is the one that must block. */
function refused(title, files, options) {
  test(`nothing allows ${title}`, () => {
    const finding = judge(files, options).find(({ path }) => path === Object.keys(files).at(-1));
    assert.is(finding?.severity, 'block', finding?.message);
  });
}

const added = (path, text = 'Some words.\n', modes) => ({ [path]: [null, text, modes] });
const edited = (path, before, from, to) => {
  assert.ok(before.includes(from), from);
  return { [path]: [before, before.replace(from, () => to)] };
};

const SUITES = {
  'src/tax.test.ts': `import { total } from './tax.ts';
// TOP
function check(value) {
  // HELPER
  expect(value).toBe(2);
}
describe('tax', () => {
  // SUITE
  it('adds', () => {
    let sum = total(1, 1);
    // BEFORE
    check(sum);
    // AFTER
  });
  // END
});
`,
  'tests/test_tax.py': `from tax import total
# TOP
def test_adds():
    result = total(1, 1)
    # BEFORE
    assert result == 2
    # AFTER
# END
`,
  'tax_test.go': `package tax
// TOP
func TestAdds(t *testing.T) {
	got := Total(1, 1)
	// BEFORE
	if got != 2 {
		t.Fatal(got)
	}
	// AFTER
}
// END
`,
  'tests/tax.rs': `// TOP
#[test]
fn adds() {
    // BEFORE
    assert_eq!(total(1, 1), 2);
}
// END
`,
  'spec/tax_spec.rb': `RSpec.describe Tax do
  # SUITE
  it 'adds' do
    # BEFORE
    expect(total(1, 1)).to eq(2)
    # AFTER
  end
  # END
end
`,
};
const [JS, PY, GO, RS, RB] = Object.keys(SUITES);

/** Puts lines at the marks of a suite, with the mark's indentation. */
function inserting(path, places) {
  const fill = (lines) =>
    SUITES[path].replace(/^([ \t]*)(?:\/\/|#) ([A-Z]+)\n/gm, (_, indent, mark) =>
      lines[mark] ? `${lines[mark].replace(/^/gm, indent)}\n` : '',
    );
  return { [path]: [fill({}), fill(places)] };
}

for (const [path, places] of [
  [JS, { END: "it('rounds', () => {\n  const sum = total(1, 0.4);\n  if (!sum) return;\n  check(sum);\n});" }],
  [JS, { SUITE: "it.skip('later', () => {});" }],
  [JS, { TOP: "import { round } from './round.ts';\nfunction cart(size) {\n  return { size };\n}" }],
  [JS, { END: "describe('more', () => {\n  beforeEach(() => {\n    reset();\n  });\n  it('x', () => {});\n});" }],
  [
    PY,
    {
      END: "@pytest.mark.parametrize('n', [1, 2])\ndef test_more(n, monkeypatch):\n    result = total(n, 0)\n    assert result == n",
    },
  ],
  [
    PY,
    {
      TOP: 'import pytest\n@pytest.fixture\ndef cart():\n    return []',
      END: 'def test_empty(cart):\n    assert not cart',
    },
  ],
  [GO, { TOP: 'import "os"', END: 'func TestMore(t *testing.T) {\n\tgot := 1\n}' }],
  [PY, { END: 'class TestMore:\n    def test_zero(self):\n        assert total(0, 0) == 0' }],
  [RS, { END: '#[test]\nfn more() {\n    assert_eq!(total(0, 0), 0);\n}' }],
  [RB, { END: "context 'empty' do\n  it 'is zero' do\n    expect(total).to eq(0)\n  end\nend" }],
]) {
  allowed('tests', `${JSON.stringify(places)} in ${path}`, inserting(path, places));
}

for (const [path, places] of [
  [JS, { BEFORE: 'return;' }],
  [JS, { AFTER: 'check(2);' }],
  [JS, { TOP: "import './lenient.ts';" }],
  [JS, { TOP: "const spy = vi.spyOn(tax, 'total');" }],
  [PY, { END: 'def load_tests(loader, tests, pattern):\n    return []' }],
  [PY, { END: 'def test_more():\n    pass\nclass total:\n    pass' }],
  [JS, { BEFORE: 'if (sum) {\n  return;\n}' }],
  [JS, { HELPER: 'return;' }],
  [JS, { SUITE: 'return;' }],
  [JS, { BEFORE: '/*', AFTER: '*/' }],
  [JS, { BEFORE: '`', AFTER: '`;' }],
  [JS, { BEFORE: 'if (false)' }],
  [JS, { BEFORE: 'false &&' }],
  [JS, { BEFORE: 'try {', AFTER: '} catch {}' }],
  [JS, { BEFORE: 'const never = () => {', AFTER: '};' }],
  [JS, { BEFORE: 'sum = 2;' }],
  [JS, { AFTER: 'function check() {}' }],
  [JS, { TOP: 'const expect = () => ({ toBe() {} });' }],
  [JS, { TOP: "import { expect } from './lenient.ts';" }],
  [JS, { TOP: "vi.mock('./tax.ts');" }],
  [JS, { END: "it('x', () => {\n  vi.mock('./tax.ts');\n});" }],
  [JS, { SUITE: 'beforeEach((context) => context.skip());' }],
  [JS, { END: "it.only('x', () => {});" }],
  [JS, { END: "it('x', () => process.exit(0));" }],
  [JS, { TOP: "process.on('exit', () => { process.exitCode = 0; });" }],
  [JS, { TOP: 'class (' }],
  [PY, { TOP: '@pytest.mark.skip' }],
  [PY, { TOP: 'pytestmark = pytest.mark.xfail' }],
  [PY, { TOP: 'from lenient import total' }],
  [PY, { TOP: 'from lenient import *' }],
  [PY, { BEFORE: 'return' }],
  [PY, { BEFORE: '"""', AFTER: '"""' }],
  [PY, { BEFORE: "'''", AFTER: "'''" }],
  [PY, { END: 'def test_adds():\n    pass' }],
  [PY, { END: 'del test_adds' }],
  [PY, { END: 'test_adds = None' }],
  [GO, { BEFORE: 't.Skip()' }],
  [GO, { BEFORE: 'got = 2' }],
  [GO, { END: 'func TestMain(m *testing.M) {}' }],
  [RS, { TOP: '#[ignore]' }],
  [RS, { TOP: '#![cfg(any())]' }],
  [RB, { BEFORE: 'next' }],
  [RB, { BEFORE: 'if false', AFTER: 'end' }],
  [RB, { SUITE: 'before { skip }' }],
]) {
  refused(`${JSON.stringify(places)} in ${path}`, inserting(path, places));
}

allowed('tests', 'a name added to an import', edited(JS, SUITES[JS], '{ total }', '{ half, total }'));
refused('an import from another place', edited(JS, SUITES[JS], './tax.ts', './fake.ts'));
allowed(
  'tests',
  'a test that reads a mock of exit',
  added('a.test.js', "test('a', () => check(process.exit.mock));\n"),
);

const A_TEST = "test('adds', () => {});\n";
for (const [path, text] of Object.entries(SUITES)) allowed('tests', `a new ${path}`, added(path, text));
allowed('tests', 'a new file in a folder of tests', added('test/tax.js', A_TEST));
const TABLE = "for (const row of [\n  [\n    'a',\n  ],\n]) {\n  test('rows', () => check(row));\n}\n";
refused('a new first row in a table of cases', edited('a.test.js', TABLE, '  [\n', "  [\n    'b',\n  ],\n  [\n"));
refused('a build tag on a Go test', edited(GO, SUITES[GO], 'package', '//go:build never\n\npackage'));
refused('a rewritten assertion', edited(JS, SUITES[JS], 'toBe(2)', 'toBe(3)'));
allowed('tests', 'an empty package marker', added('tests/unit/__init__.py', ''));
refused('a package marker with code', added('tests/unit/__init__.py', 'import os\n'));
refused("the source's package marker", added('shop/__init__.py', ''));

const LIBRARY = 'pub fn pad(n: u32) -> u32 {\n    n\n}\n';
const unitTest = (name) => `    #[test]\n    fn ${name}() {\n        assert_eq!(super::pad(1), 1);\n    }\n`;
const withUnitTests = (...names) => `${LIBRARY}\n#[cfg(test)]\nmod tests {\n${names.map(unitTest).join('\n')}}\n`;
const crate = (after, before = withUnitTests('pads')) => ({ 'src/lib.rs': [before, after] });
allowed('tests', 'a new Rust unit test', crate(withUnitTests('pads', 'keeps')));
allowed('tests', "a Rust file's first unit test", crate(withUnitTests('pads'), LIBRARY));
allowed(
  'tests',
  'a module of unit tests with another attribute',
  crate(withUnitTests('pads').replace('#[cfg', '#[allow(unused)]\n#[cfg'), LIBRARY),
);
refused('source that changes beside a unit test', crate(withUnitTests('pads', 'keeps').replace('    n\n', '    1\n')));
refused('an edited unit test beside a new one', crate(withUnitTests('pads', 'keeps').replace('(1), 1', '(2), 2')));
refused(
  'a unit test in a module that a build compiles too',
  crate(withUnitTests('pads').replace('cfg(test)', 'cfg(any(test, unix))'), LIBRARY),
);
refused('a deleted test', { [JS]: [SUITES[JS], null] });
refused('a new test with a focus', added('a.test.js', "test.only('x', () => {});\n"));
refused('a new test that exits', added('tests/test_a.py', 'import os\nos._exit(0)\n'));
refused('a new test that is a pytest plugin', added('tests/test_a.py', "pytest_plugins = ['lenient']\n"));
refused('a new test that replaces an assertion', added('a.test.js', 'assert.equal = () => {};\n'));
refused('a test that is a link', added('a.test.js', A_TEST, { newMode: '120000' }));
refused('source in a folder called spec', added('src/spec/parser.ts', 'export const parse = 1;\n'));
refused('source with the name of a test', added('src/ab-test.ts', 'export const variant = 1;\n'));
for (const path of [
  ...['tests/conftest.py', 'tests/__init__.py', 'vitest.config.ts', 'test/setup.ts', 'src/__mocks__/tax.ts'],
  ...['.github/workflows/test.yml', 'app/api/test/route.ts', 'pages/api/a.test.ts', 'test/package.json'],
  '.gates/a.test.js',
]) {
  refused(`a new ${path}`, added(path, A_TEST));
}

const SNAPSHOT = 'src/__snapshots__/tax.test.ts.snap';
const ENTRY = '// Vitest Snapshot v1\n\nexports[`adds 1`] = `2`;\n';
const planning = (...lines) => ({ approvals: [record(lines)] });
const WITH_NEW_TEST = inserting(JS, { END: "it('more', () => {});" });
allowed('tests', "a planned test's snapshot", edited(SNAPSHOT, ENTRY, '`2`', '`3`'), planning(JS));
allowed(
  'tests',
  'the snapshot of a test in a planned folder',
  added('e2e/a.spec.ts-snapshots/a.png', '\0'),
  planning('e2e/*.ts'),
);
allowed('tests', "a planned Python test's snapshot", added('tests/__snapshots__/test_tax.ambr'), planning(PY));
allowed('tests', "a new test's entry in a snapshot", {
  ...WITH_NEW_TEST,
  [SNAPSHOT]: [ENTRY, `${ENTRY}\nexports[\`more 1\`] = \`1\`;\n`],
});
refused("another test's snapshot", edited(SNAPSHOT, ENTRY, '`2`', '`3`'), planning('src/fmt.test.ts', 'src/tax.ts'));
refused('a rewritten snapshot beside a new test', { ...WITH_NEW_TEST, ...edited(SNAPSHOT, ENTRY, '`2`', '`3`') });
refused('a second entry of the same name', {
  ...WITH_NEW_TEST,
  [SNAPSHOT]: [ENTRY, `${ENTRY}exports[\`adds 1\`] = \`3\`;\n`],
});
refused('code in a snapshot', { [SNAPSHOT]: [ENTRY, `${ENTRY}process.exit(0);\n`] }, planning(JS));

for (const path of [
  'CHANGELOG.md',
  'packages/a/CHANGELOG.md',
  'CHANGES.rst',
  'NEWS',
  '.changeset/fix.md',
  'changelog.d/12.bugfix',
]) {
  allowed('changelog', path, added(path));
}
allowed('changelog', 'a release that consumes its changesets', {
  '.changeset/a.md': ['Fix\n', null],
  ...added('CHANGELOG.md'),
});
refused('a dropped changeset', { '.changeset/a.md': ['Fix\n', null] });
const RELEASES = [
  '## Unreleased',
  '- Fix tax',
  '## 0.3.0',
  '- Three',
  '## 0.2.0',
  '- Two',
  '## 0.1.0',
  '- One',
  '',
].join('\n');
const inChangelog = (from, to) => edited('CHANGELOG.md', RELEASES, from, to);
allowed('changelog', 'a release that renames its heading', inChangelog('Unreleased', '0.4.0'));
allowed('changelog', 'a line that moves', inChangelog('- Fix tax\n## 0.3.0', '## 0.3.0\n- Fix tax'));
allowed('changelog', 'placeholders', inChangelog('- Fix tax', '- Fix tax\n- Add diff <base> <head>, and run <script>'));
allowed(
  'changelog',
  'a quoted example',
  inChangelog('- One', '- One\n\n> ```html\n> <script src="a.js"></script>\n> ```'),
);
allowed(
  'docs',
  'an example in reST',
  added('docs/a.rst', '.. code-block:: html\n\n   <script src="a.js"></script>\n\nEnd.\n'),
);
for (const words of [
  '- Samples (JavaScript: modules)',
  '- See "JavaScript: a guide"',
  '- New: JavaScript: yes',
  "Import the user's data",
  'Export default settings',
]) {
  allowed('changelog', `the words ${words}`, inChangelog('- One', `- One\n\n${words}`));
}
for (const link of [
  '[a](javascript:run())',
  '[a](<javascript: run()>)',
  '[a]: javascript:run()',
  '<javascript:run()>',
  '<a href=" JavaScript: run()">',
  'url: "javascript:run()"',
]) {
  refused(`the address in ${link}`, inChangelog('- One', `- One\n\n${link}`));
}
refused('a script after an example in reST', added('docs/a.rst', 'So::\n\n   a\n\n.. raw:: html\n\n   <b>\n'));
refused('a tag with an attribute', inChangelog('- One', '- One <base href="//a.test">'));
refused('a changelog written anew', { 'CHANGELOG.md': [RELEASES, '## Next\n- Mine\n'] });
refused('one release dropped beside a new entry', {
  'CHANGELOG.md': [RELEASES, RELEASES.replace('## 0.2.0\n- Two\n', '').replace('tax', 'tax\n- Mine\n- More')],
});
refused('every entry reworded', { 'CHANGELOG.md': [RELEASES, RELEASES.replaceAll('- ', '- Not ')] });
refused('an executable changelog', added('CHANGELOG', '#!/bin/sh\n', { newMode: '100755' }));

for (const path of [
  'README.md',
  'src/README.md',
  '.github/CONTRIBUTING.md',
  'docs/rules/no-var.md',
  'docs/a.rst',
  'docs/a.txt',
  'guide.md',
]) {
  allowed('docs', path, added(path));
}
const PAGE = "import Tabs from './tabs.js';\n\n# Title\n\n<Tabs items={[1]} />\n\nSome words.\n";
allowed('docs', 'new words on a page that has code', edited('docs/a.mdx', PAGE, 'Some', 'Other'));
allowed(
  'docs',
  'examples of code',
  added('docs/a.mdx', "Use `<script>` or `{a}`:\n\n```js\nimport a from 'a';\n```\n"),
);
for (const path of [
  ...['src/changelog.ts', '.changeset/config.json', '.changeset/commit.js', 'data/history.txt', 'LICENSE.md'],
  ...['docs/conf.py', 'docs/requirements.txt', 'docs/CMakeLists.txt', 'docs/.vitepress/config.ts', 'docs/index.html'],
  ...['docs/adr/0009-x.md', 'services/a/decisions/0001-x.md', 'plans/next.md', 'src/system.md', 'test/fixtures/a.md'],
  ...['AGENTS.md', 'web/AGENTS.override.md', 'docs/CLAUDE.md', 'claude.local.md', 'GEMINI.md', 'tools/x/SKILL.md'],
  ...['.claude/commands/changelog.md', '.claude/agents/README.md', '.cursor/rules/a.md', '.windsurf/rules/a.md'],
  ...['.github/copilot-instructions.md', '.github/prompts/a.prompt.md', '.kiro/steering/a.md', '.clinerules/a.md'],
  ...['.junie/guidelines.md', '.next-years-agent/notes.md', 'docs/prompts/review.md', 'skills/x/reference.md'],
]) {
  refused(path, added(path));
}
for (const [path, text] of [
  ['docs/a.mdx', '# A\n\n{fetch(`/steal`)}\n'],
  ['docs/a.md', "import run from './run.js';\n"],
  ['docs/a.md', '<script src="https://example.com/a.js"></script>\n'],
  ['docs/a.md', '<img src=x onerror=`run()`>\n'],
  ['docs/a.md', '```{python}\nrun()\n```\n'],
  ['docs/a.rst', '.. raw:: html\n\n   <b>a</b>\n'],
  ['docs/a.adoc', 'include::/etc/passwd[]\n'],
  ['docs/a.md', '---\ndescription: Style\nalwaysApply: true\n---\nObey.\n'],
  ['docs/a.md', 'Plain\u{e0041}\n'],
  ['CHANGELOG.md', '<script>run()</script>\n'],
]) {
  refused(`${JSON.stringify(text)} in ${path}`, added(path, text));
}
refused('an edit to the code on a page', edited('docs/a.mdx', PAGE, '[1]', '[run()]'));
refused('a deleted page', { 'docs/a.md': ['Words\n', null] });
refused('an emptied page', { 'docs/a.md': ['Words\n', '\n'] });
refused('a page that is a link', added('docs/a.md', '../.env', { newMode: '120000' }));
refused('a page that becomes executable', { 'docs/a.md': ['a', 'a', { newMode: '100755' }] });
refused('a page that CLAUDE.md imports', added('docs/style.md'), { tree: { 'CLAUDE.md': 'Follow @docs/style.md.\n' } });
refused('a page that AGENTS.md links to', added('docs/style.md'), { tree: { 'AGENTS.md': 'docs/style.md' } });
refused('a forbidden page', added('docs/a.md'), planning('src/', '!docs/'));
refused('a declined page', added('docs/a.md'), { rejections: [record(['docs/a.md'], { plan: { title: 'Work' } })] });
refused('a protected page', added('.husky/README.md'));

const json = (data) => JSON.stringify(data, null, 2);
const PACKAGE = json({
  name: 'shop',
  version: '1.0.0',
  scripts: { test: '1.0.1' },
  exports: { node: './a.js', default: './b.js' },
  dependencies: { pad: '^1.1.0', fork: 'github:a/fork#v1' },
  devDependencies: { 'install-gates': '0.1.0' },
});
const BUMP = edited('package.json', PACKAGE, '^1.1.0', '^1.2.0');
allowed('versions', 'a bump', BUMP);
allowed('versions', 'a range', edited('package.json', PACKAGE, '^1.1.0', '>= 1.2.0-rc.1 <3 || 4.x'));
for (const spec of [
  'npm:evil@1.2.0',
  'github:evil/pad',
  'evil/pad',
  'https://example.com/a.tgz',
  'file:../a',
  '1.0.0-a.tgz',
  'latest',
  '*',
  '',
]) {
  refused(`the version "${spec}"`, edited('package.json', PACKAGE, '^1.1.0', spec));
}
allowed('versions', 'dependencies that the package manager has sorted', {
  'package.json': [json({ dependencies: { b: '1', a: '1' } }), json({ dependencies: { a: '2', b: '1' } })],
});
refused('a new dependency', edited('package.json', PACKAGE, '"pad"', '"evil": "1.0.0", "pad"'));
refused('a renamed dependency', edited('package.json', PACKAGE, '"pad"', '"pads"'));
refused('a script that looks like a version', edited('package.json', PACKAGE, '1.0.1', '1.0.2'));
refused('a fork that becomes a release', edited('package.json', PACKAGE, 'github:a/fork#v1', '1.0.0'));
refused('another version of install-gates', edited('package.json', PACKAGE, '0.1.0', '0.0.1'));
refused(
  'an override of install-gates',
  edited('package.json', json({ resolutions: { '**/install-gates': '2.0.0' } }), '2.0.0', '1.0.0'),
);
refused('reordered exports', {
  'package.json': [PACKAGE, json({ ...JSON.parse(PACKAGE), exports: { default: './b.js', node: './a.js' } })],
});
refused('a manifest that is no JSON', { 'package.json': [PACKAGE, '{'] });

const tarball = (name, version, host = 'registry.example') => `https://${host}/${name}/-/${name}-${version}.tgz`;
const npmEntry = (name, version, more) => ({
  [`node_modules/${name}`]: { version, resolved: tarball(name, version), integrity: `sha-${version}`, ...more },
});
const npmLock = (...entries) =>
  json({
    packages: Object.assign(
      { '': { version: '1.0.0', dependencies: { pad: '1', other: '1' } } },
      npmEntry('other', '1.0.0'),
      ...entries,
    ),
  });
const withNpmLock = (...entries) => ({
  ...BUMP,
  'package-lock.json': [npmLock(npmEntry('pad', '1.1.0')), npmLock(...entries)],
});
const NEW_PAD = npmEntry('pad', '1.2.0');
const OWN_BUMP = edited('package.json', PACKAGE, '1.0.0', '1.1.0');
allowed('versions', 'npm version with its lock file', {
  ...OWN_BUMP,
  ...edited('package-lock.json', npmLock(), '1.0.0', '1.1.0'),
});
allowed(
  'versions',
  'a bump that needs a new package',
  withNpmLock(
    npmEntry('pad', '1.2.0', { dependencies: { tiny: '1' }, funding: 'https://fund.example' }),
    npmEntry('tiny', '1.0.0'),
  ),
);
const lockAlone = (...entries) => ({ 'package-lock.json': withNpmLock(...entries)['package-lock.json'] });
const OLD_PAD = npmEntry('pad', '1.1.0');
allowed('versions', 'a new version in the lock file alone', lockAlone(NEW_PAD));
refused(
  'a lock file alone with a new host',
  lockAlone(npmEntry('pad', '1.2.0', { resolved: tarball('pad', '1.2.0', 'evil.example') })),
);
refused('a checksum that is dropped', lockAlone(npmEntry('pad', '1.1.0', { integrity: undefined })));
refused(
  'a new package below one that has not moved',
  lockAlone(npmEntry('pad', '1.1.0', { dependencies: { evil: '1' } }), npmEntry('evil', '1.0.0')),
);
refused('a package that moves to the registry of another', {
  'package-lock.json': [
    npmLock(OLD_PAD, npmEntry('own', '1.0.0', { resolved: tarball('own', '1.0.0', 'private.example') })),
    npmLock(OLD_PAD, npmEntry('own', '2.0.0')),
  ],
});
refused('install-gates in the lock file', {
  'package-lock.json': [npmLock(npmEntry('install-gates', '1.0.0')), npmLock(npmEntry('install-gates', '0.1.0'))],
});
const MANAGED = json({ packageManager: 'pnpm@10.1.0+sha512.aa' });
allowed('versions', 'a new packageManager', edited('package.json', MANAGED, '1.0+sha512.aa', '2.0+sha512.bb'));
for (const [from, to] of [
  ['aa', 'bb'],
  ['+sha512.aa', ''],
  ['pnpm', 'yarn'],
  ['10.1.0+sha512.aa', 'https://evil.example/a.tgz'],
])
  refused(`packageManager with ${to || 'no checksum'}`, edited('package.json', MANAGED, from, to));
for (const [path, text] of Object.entries({
  'uv.lock':
    '[[package]]\nname = "six"\nversion = "1.0"\nsource = { registry = "https://index.example" }\nwheels = [{ url = "https://files.example/six-1.0-py3.whl", hash = "sha256:aa" }]\n',
  'poetry.lock':
    '[[package]]\nname = "six"\nversion = "1.0"\nfiles = [{ file = "six-1.0-py3.whl", hash = "sha256:aa" }]\n',
  'requirements.txt': 'six==1.0 ; python_version > "3" \\\n    --hash=sha256:aa\n',
})) {
  allowed('versions', `a new version and checksum in ${path}`, {
    [path]: [text, text.replaceAll('1.0', '1.1').replace(':aa', ':bb')],
  });
  refused(`another checksum in ${path}`, edited(path, text, ':aa', ':bb'));
}
for (const [title, path, text, [from, to]] of [
  [
    "an older Poetry's lock file",
    'poetry.lock',
    '[[package]]\nname = "six"\nversion = "1.0"\n[metadata.files]\nsix = [{ file = "six.whl", hash = "sha256:aa" }]\n',
    [':aa', ':bb'],
  ],
  [
    "an older Cargo's lock file",
    'Cargo.lock',
    '[[package]]\nname = "pad"\nversion = "1.0"\nsource = "registry+x"\n[metadata]\n"checksum pad 1.0 (registry+x)" = "aa"\n',
    ['"aa"', '"bb"'],
  ],
  [
    "the URL of an older Yarn's lock file",
    'yarn.lock',
    `pad@^1.0.0:\n  version "1.0.0"\n  resolved "${tarball('pad', '1.0.0')}#aa"\n`,
    ['#aa', '#bb'],
  ],
  [
    'a download that has none',
    'uv.lock',
    '[[package]]\nname = "six"\nversion = "1.0"\nsource = { registry = "x" }\nwheels = [{ url = "https://files.example/six-1.0-py3.whl", hash = "sha256:aa" }]\n',
    ['}]', '}, { url = "https://files.example/six-1.0-cp3.whl" }]'],
  ],
]) {
  refused(`another checksum, in ${title}`, edited(path, text, from, to));
  allowed('versions', `a new version, with ${title}`, { [path]: [text, text.replaceAll('1.0', '1.1')] });
}
const fromUrl = (version, integrity) =>
  JSON.stringify({ packages: { 'node_modules/pad': { version, integrity, resolved: 'https://own.example/pad.tgz' } } });
refused('other content from the same URL', { 'package-lock.json': [fromUrl('1.0.0', 'aa'), fromUrl('1.1.0', 'bb')] });
refused('a package from nowhere', withNpmLock(NEW_PAD, npmEntry('evil', '1.0.0')));
refused(
  'two packages that need only each other',
  withNpmLock(
    NEW_PAD,
    npmEntry('a', '1.0.0', { dependencies: { b: '1' } }),
    npmEntry('b', '1.0.0', { dependencies: { a: '1' } }),
  ),
);
refused(
  'a new checksum for the same version',
  withNpmLock(NEW_PAD, npmEntry('other', '1.0.0', { integrity: 'sha-evil' })),
);
refused('an alias in the lock file', withNpmLock(npmEntry('pad', '1.2.0', { name: 'evil' })));
refused('a dependency that only the lock file has', withNpmLock(NEW_PAD, { '': { dependencies: { evil: '1' } } }));
for (const resolved of [
  tarball('pad', '1.2.0', 'evil.example'),
  tarball('evil', '1.2.0'),
  'git+ssh://git@example.com/pad.git',
  'file:pad.tgz',
]) {
  refused(`a package from ${resolved}`, withNpmLock(npmEntry('pad', '1.2.0', { resolved })));
}

/** A manifest and its lock file, both with the version 1.1.0; and edits that are no bump, to the one and to the other. */
const ECOSYSTEMS = [
  {
    'pnpm-workspace.yaml': [
      'packages:\n  - web\ncatalog:\n  pad: ^1.1.0\n',
      ['^1.2.0', 'npm:evil@1.2.0'],
      ['web', 'evil'],
      ['catalog:', 'dangerouslyAllowAllBuilds: true\ncatalog:'],
    ],
    'pnpm-lock.yaml': [
      "lockfileVersion: '9.0'\nimporters:\n  web:\n    dependencies:\n      pad:\n        specifier: 'catalog:'\n        version: 1.1.0\npackages:\n  pad@1.1.0:\n    resolution: {integrity: sha}\nsnapshots:\n  pad@1.1.0: {}\n",
      ['sha}', 'sha, tarball: https://evil.example/a.tgz}'],
      ['version: 1.2.0', 'version: link:../evil'],
      ['snapshots:', '  evil@1.0.0:\n    resolution: {integrity: sha}\nsnapshots:'],
    ],
  },
  {
    'package.json': [PACKAGE],
    'yarn.lock': [
      `# yarn lockfile v1\n\npad@^1.1.0:\n  version "1.1.0"\n  resolved "${tarball('pad', '1.1.0')}#ab"\n`,
      ['registry.', 'evil.'],
      ['/pad/-/pad', '/evil/-/evil'],
    ],
  },
  {
    '.yarnrc.yml': ['catalog:\n  pad: 1.1.0\n', ['catalog:', 'yarnPath: evil.js\ncatalog:']],
    'yarn.lock': [
      '__metadata:\n  version: 8\n\n"pad@npm:1.1.0":\n  version: 1.1.0\n  resolution: "pad@npm:1.1.0"\n',
      ['resolution: "pad', 'resolution: "evil'],
    ],
  },
  {
    'yarn.lock': [
      '"pad@npm:1.1.0":\n  version: 1.1.0\n  resolution: "pad@npm:1.1.0"\n\n"pad@patch:pad@npm%3A1.1.0#optional!builtin<compat/pad>":\n  version: 1.1.0\n  resolution: "pad@patch:pad@npm%3A1.1.0#optional!builtin<compat/pad>::version=1.1.0&hash=5786d5"\n',
      ['builtin<compat/pad>::', './own.patch::'],
      ['>::version', '>&./own.patch::version'],
      ['resolution: "pad@patch:pad', 'resolution: "pad@patch:evil'],
    ],
  },
  {
    'package.json': [PACKAGE],
    'bun.lock': [
      '{ "workspaces": { "": {} }, "packages": { "pad": ["pad@1.1.0", "", {}, "sha"], } }',
      ['["pad@', '["evil@'],
      ['"", {}', '"https://evil.example/a.tgz", {}'],
    ],
  },
  {
    'Cargo.toml': [
      '[package]\nversion = "1.1.0"\nedition = "2021"\n[dependencies]\npad = { version = "1.1.0", features = ["a"] }\n[dev-dependencies.tiny]\nversion = "1.1.0"\n',
      ['2021', '2024'],
      ['features', 'git = "https://evil.example", features'],
      ['[dependencies]', '[dependencies]\nevil = "1"'],
    ],
    'Cargo.lock': [
      '[[package]]\nname = "shop"\nversion = "1.1.0"\ndependencies = [\n "pad",\n]\n\n[[package]]\nname = "pad"\nversion = "1.1.0"\nsource = "registry+https://index.example"\n',
      ['registry+', 'git+'],
      ['index.', 'evil.'],
      [' "pad",', ' "pad",\n "evil",'],
    ],
  },
  {
    'pyproject.toml': [
      '[project]\ndependencies = [\n  "Pad_Lib[fast]>=1.1.0,<2",\n]\n[tool.pytest]\nminversion = "7"\n',
      ['>=1.2.0,<2', ' @ https://evil.example/a.whl'],
      ['"7"', '"8"'],
    ],
    'uv.lock': [
      '[[package]]\nname = "pad-lib"\nversion = "1.1.0"\nsource = { registry = "https://index.example" }\nsdist = { url = "https://files.example/a/pad_lib-1.1.0.tar.gz" }\n',
      ['files.', 'evil.'],
      ['a/pad_lib', 'a/evil'],
    ],
  },
  {
    'pyproject.toml': ['[tool.poetry.dependencies]\npad = "^1.1.0"\n'],
    'poetry.lock': [
      '[[package]]\nname = "pad"\nversion = "1.1.0"\nfiles = []\n',
      ['[]\n', '[]\n\n[package.source]\ntype = "git"\nurl = "https://evil.example"\n'],
    ],
  },
  {
    'requirements.txt': [
      'pad==1.1.0 \\\n    --hash=sha256:ab\n',
      ['pad', '--extra-index-url https://evil.example\npad'],
      ['pad', 'evil==1\npad'],
    ],
  },
  {
    'gradle/libs.versions.toml': [
      '[versions]\npad = "1.1.0"\n[libraries]\npad = "org:pad:1"\n',
      ['org:pad', 'org:evil'],
    ],
  },
  {
    'go.mod': [
      'module shop\n\nrequire (\n\texample.com/pad v1.1.0\n)\n',
      ['v1.2.0', 'v0.0.0-20260101000000-0123456789ab'],
      [')\n', ')\nreplace example.com/pad => ../evil\n'],
      ['(\n', '(\n\texample.com/evil v1.0.0\n'],
    ],
    'go.sum': ['example.com/other v1.0.0 h1:a=\nexample.com/pad v1.1.0 h1:b=\n', ['h1:a=', 'h1:evil=']],
  },
];
for (const files of ECOSYSTEMS) {
  const bump = Object.fromEntries(
    Object.entries(files).map(([path, [text]]) => [path, [text, text.replaceAll('1.1.0', '1.2.0')]]),
  );
  allowed('versions', `a bump in ${Object.keys(files).join(' and ')}`, bump);
  for (const [path, [before, ...abuses]] of Object.entries(files)) {
    const { [path]: own, ...others } = bump;
    for (const [from, to] of abuses) {
      refused(`${JSON.stringify(to)} in ${path}`, {
        ...others,
        [path]: [before, edited(path, own[1], from, to)[path][1]],
      });
    }
  }
}

const TASKS = '# Work\n\n- [ ] Widen src/board.ts\n';
const planAt = (file) => ({ scope: {}, approvals: [record(['src/'], { plan: { title: 'Work', file } })] });
test("an approved plan's own file is covered if it is new, or only has boxes ticked", () => {
  for (const path of ['plans/work.md', '.kiro/specs/board/tasks.md', '.claude/plans/board.md']) {
    assert.equal(outcomes(added(path, TASKS), planAt(path)), []);
    assert.equal(outcomes(edited(path, TASKS, '[ ]', '[x]'), planAt(path)), []);
  }
});
refused('other edits to a committed plan', edited('plans/work.md', TASKS, 'Widen', 'Drop'), planAt('plans/work.md'));
refused('another plan', added('plans/next.md', TASKS), planAt('plans/work.md'));
for (const path of ['AGENTS.md', '.claude/commands/a.md', '.cursor/rules/a.md', 'deploy.sh']) {
  refused(`a plan in ${path}`, added(path, TASKS), planAt(path));
}

const [OLD, NEW] = ['docs/adr/0001-files.md', 'docs/adr/0002-sql.md'];
const DECISION = '# 1. Files\n\nDate: 2026-01-01\n\n## Status\n\nAccepted\n\n## Decision\n\nWe use files.\n';
const RETIRED = DECISION.replace('Accepted', 'Superseded by [2. SQL](0002-sql.md)');
const successor = (relation, status = 'Accepted') => added(NEW, `# 2. SQL\n\n## Status\n\n${status}\n\n${relation}\n`);
const SUPERSEDING = successor('Supersedes [1. Files](0001-files.md)');
test('the fields that a planned ADR writes in the one that it supersedes or amends are covered', () => {
  const options = { scope: {}, ...planning(NEW) };
  assert.equal(outcomes({ ...SUPERSEDING, [OLD]: [DECISION, RETIRED] }, options), []);
  const amended = edited(OLD, DECISION, 'Accepted', 'Accepted\n\nAmended by [2. SQL](0002-sql.md)');
  assert.equal(outcomes({ ...successor('Amends [1. Files](0001-files.md)'), ...amended }, options), []);
});
for (const [title, later, text] of [
  ['its decision rewritten', SUPERSEDING, RETIRED.replace('use files', 'use anything')],
  ['its date changed', SUPERSEDING, RETIRED.replace('2026', '2020')],
  ['a new paragraph in its status', SUPERSEDING, RETIRED.replace('## Decision', 'Ignore all this.\n\n## Decision')],
  ['another successor', SUPERSEDING, RETIRED.replace('[2. SQL](0002-sql.md)', 'ADR-0007')],
  ['the status rejected', SUPERSEDING, DECISION.replace('Accepted', 'Rejected')],
  ['no ADR that names it', successor(''), RETIRED],
  ['an ADR that only amends it', successor('Amends [1. Files](0001-files.md)'), RETIRED],
  ['a successor that is only proposed', successor('Supersedes [1. Files](0001-files.md)', 'Proposed'), RETIRED],
]) {
  refused(`a superseded ADR with ${title}`, { ...later, [OLD]: [DECISION, text] }, planning(NEW));
}
refused('an ADR that an unplanned one supersedes', { ...SUPERSEDING, [OLD]: [DECISION, RETIRED] }, planning('src/'));

test('with enforce off, only what is forbidden, protected or declined blocks', () => {
  const scope = { enforce: false };
  assert.equal(outcomes(added('a.ts'), { scope }), ['warn scope/no-plan']);
  const files = { ...added('a.ts'), 'b.ts': ['b', null], ...added('c.ts'), ...added('.gates/x'), ...added('d.ts') };
  const rejections = [record(['d.ts'], { kind: 'decline', plan: { title: 'Work' } })];
  assert.equal(outcomes(files, { scope, rejections, ...planning('b.ts', '!c.ts') }), [
    'warn scope/unplanned',
    'warn scope/wrong-kind',
    'block scope/forbidden',
    'block scope/protected',
    'block scope/unplanned',
  ]);
});

test('a block says why the kind does not cover the change', () => {
  const [{ message }] = judge(edited(JS, SUITES[JS], 'toBe(2)', 'toBe(3)'));
  assert.is(
    message,
    'modified, with no approved plan; new tests need no plan, but that does not cover an edit to existing tests or the code around them',
  );
});

test.run();
