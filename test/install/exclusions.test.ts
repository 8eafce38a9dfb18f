import { load } from 'js-yaml';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { openRepo } from '../../src/git/repo.ts';
import { applySteps, pendingEdits } from '../../src/install/edit.ts';
import {
  excludePlansInClone,
  exclusionEdits,
  exclusionRemovals,
  removeCloneExcludes,
  withCargoExclude,
  withoutCargoExclude,
  withoutPreCommitExclude,
  withPreCommitExclude,
} from '../../src/install/exclusions.ts';
import { stateOf } from '../support/install.ts';
import { plainRepo } from '../support/repo.ts';

const PACKAGE = '[package]\nname = "shop"\n';

test('a Cargo manifest gains one exclude list, and loses our entries to the byte', () => {
  const manifests = [
    `${PACKAGE}\n[dependencies]\ninclude = "1"\n`,
    `${PACKAGE}exclude = ["data"]\n`,
    `${PACKAGE}exclude = []\n`,
    `${PACKAGE}exclude = [\n    "data",\n]\n`,
    `[workspace]\nexclude = ["old"]\n\n${PACKAGE}`,
  ];
  for (const text of manifests.flatMap((plain) => [plain, plain.replaceAll('\n', '\r\n')])) {
    const edited = withCargoExclude(text);
    assert.is(edited.split('[package]')[1].match(/^exclude = /gm).length, 1);
    assert.match(edited, /name = "shop"\s+exclude = \[\s*"\/\.gates", "\/\.husky"/);
    assert.is(withCargoExclude(edited), edited);
    assert.is(withoutCargoExclude(edited), text);
  }
});

test('a Cargo manifest that needs no list, or inherits it, is left alone', () => {
  const keys = ['include = ["src"]', 'publish = false', 'exclude.workspace = true', 'exclude = { workspace = true }'];
  for (const text of ['[workspace]\n', ...keys.map((key) => `${PACKAGE}${key}\n`)])
    assert.is(withCargoExclude(text), text);
});

test("pre-commit's own exclude gains our folders and still matches what it did", () => {
  for (const value of ['^data/', "'^data/'", '"^(data)/" # big', '>-\n  ^data/', '\n  ^data/']) {
    const text = `repos: []\nexclude: ${value}\n`;
    const edited = withPreCommitExclude(text);
    const paths = ['.gates/config.json', '.husky/_/h', 'data/a', 'src/a'];
    assert.equal(
      paths.filter((path) => new RegExp(load(edited).exclude).test(path)),
      paths.slice(0, 3),
    );
    assert.is(withoutPreCommitExclude(edited), text);
  }
  const anchored = 'exclude: &big ^data/\nrepos: []\n';
  assert.is(withPreCommitExclude(anchored), anchored);
});

test('each exclusion is written once, and an uninstall leaves no trace', () => {
  const folder = plainRepo({
    '.prettierrc': '{}',
    'biome.json': '{\n  "$schema": "https://biomejs.dev/schemas/1.9.4/schema.json"\n}\n',
    '.pre-commit-config.yaml': 'repos:\r\n-   repo: x\r\n    hooks:\r\n    -   id: check-added-large-files\r\n',
  });
  const repo = openRepo(folder.root);
  const before = stateOf(folder);
  const step = () => exclusionEdits(repo, 'plans', undefined, true);
  applySteps(repo, [step]);
  assert.match(folder.read('.prettierignore'), '/.gates');
  assert.equal(JSON.parse(folder.read('biome.json')).files, { ignore: ['.gates/**'] });
  assert.match(folder.read('.pre-commit-config.yaml'), /^exclude: .*gates.*\r\nrepos:/);
  assert.equal(pendingEdits(repo, step), []);
  applySteps(repo, [() => exclusionRemovals(repo)]);
  assert.equal(stateOf(folder), before);
});

test("an earlier install's line counts as present", () => {
  const repo = openRepo(plainRepo({ '.gitignore': '# install-gates\n/plans/\n' }).root);
  assert.equal(exclusionEdits(repo, 'plans', undefined, true), []);
});

test("the clone's line for the plans outlasts an uninstall only if there are plans", () => {
  const folder = plainRepo({ '.gitignore': '/plans\n' });
  const repo = openRepo(folder.root);
  excludePlansInClone(repo, 'plans');
  folder.write({ 'plans/private.md': 'mine' });
  removeCloneExcludes(repo);
  assert.match(folder.read('.git/info/exclude'), '/plans');
  folder.write({ 'plans/private.md': null });
  removeCloneExcludes(repo);
  assert.not.match(folder.read('.git/info/exclude'), '/plans');
});

test('node_modules stays ignored after an uninstall if other packages stay in it', () => {
  for (const keepsPackages of [true, false]) {
    const folder = plainRepo({ '.gitignore': 'dist\n# install-gates\n/plans\n# install-gates\n**/node_modules\n' });
    const repo = openRepo(folder.root);
    applySteps(repo, [() => exclusionRemovals(repo, keepsPackages)]);
    assert.is(folder.read('.gitignore'), keepsPackages ? 'dist\n**/node_modules\n' : 'dist\n');
  }
});

test.run();
