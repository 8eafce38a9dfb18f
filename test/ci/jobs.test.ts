import { load } from 'js-yaml';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { parseConfig } from '../../src/config/read.ts';
import { openRepo } from '../../src/git/repo.ts';
import { stageFor, withInclude, withoutInclude } from '../../src/install/ci/gitlab-pipeline.ts';
import { CI_PROVIDERS, ciEdits, ciRemovals, installedCiProviders } from '../../src/install/ci/jobs.ts';
import { applySteps, pendingEdits } from '../../src/install/edit.ts';
import { findProject } from '../../src/install/package/project.ts';
import { stateOf } from '../support/install.ts';
import { plainRepo } from '../support/repo.ts';

const OURS = { local: '.gitlab/gates.yml' };
const BUILD = 'build:\n  script: [make] # kept\n';

function withJobs(files: object) {
  const folder = plainRepo({ 'README.md': '# Shop\n', ...files });
  const repo = openRepo(folder.root);
  const before = stateOf(folder);
  const launcher = { home: `${'web/package.json' in files ? 'web/' : ''}node_modules/install-gates`, fix: '' };
  const step = () => ciEdits(repo, CI_PROVIDERS, parseConfig('{ "version": 1 }'), findProject(repo, launcher));
  applySteps(repo, [step]);
  return { folder, repo, before, step };
}

test('an upgrade keeps what a team added to its job, and the uninstall leaves no trace', () => {
  const { folder, repo, before, step } = withJobs({ '.gitlab-ci.yml': `\uFEFF${BUILD}` });
  assert.equal(installedCiProviders(repo), CI_PROVIDERS);
  folder.write({ '.gitlab/gates.yml': `${folder.read('.gitlab/gates.yml')}  tags: [big]\n` });
  assert.equal(pendingEdits(repo, step), []);
  applySteps(repo, [() => ciRemovals(repo)]);
  assert.equal(stateOf(folder), before);
});

test("someone else's file at a job's path is neither replaced nor removed", () => {
  const files = { '.github/workflows/gates.yml': 'name: theirs\n' };
  assert.throws(() => withJobs(files), /is not the job that install-gates writes/);
  const repo = openRepo(plainRepo(files).root);
  assert.equal(
    pendingEdits(repo, () => ciRemovals(repo)),
    [],
  );
});

test("the job installs the project's dependencies as the project has them", () => {
  const setupOf = (files: object) => load(withJobs(files).folder.read('.gitlab/gates.yml')).gates.script.slice(4, -1);
  assert.equal(setupOf({}), []);
  assert.equal(setupOf({ 'package.json': '{}' }), ['npm install']);
  assert.equal(setupOf({ 'web/package.json': '{}', 'web/package-lock.json': '{}' }), ['(cd web && npm ci)']);
});

const LISTS = {
  'no file': ['', []],
  'no include': [BUILD, []],
  'a list': [`include:\n  # first\n  - a.yml\n  - template: B.yml\n${BUILD}`, ['a.yml', { template: 'B.yml' }]],
  'a list with no indent': [`${BUILD}include: # ours\n- a.yml\n`, ['a.yml']],
  'a flow list': [`include: [a.yml]\n${BUILD}`, ['a.yml']],
  'a header': [`spec:\n  inputs:\n    x:\n---\n${BUILD}`, []],
  'anchors and references': ['.a: &a\n  script: [x]\nb:\n  <<: *a\n  after_script: !reference [.a, script]\n', []],
};
const SINGLES = {
  'one path': [`include: 'a.yml' # why\n${BUILD}`, ['a.yml']],
  'one mapping': [`include:\n  project: a/b\n  file:\n    - c.yml\n${BUILD}`, [{ project: 'a/b', file: ['c.yml'] }]],
  'one flow mapping': [`"include": { local: a.yml }\n${BUILD}`, [{ local: 'a.yml' }]],
  'an empty key': [`include:\n${BUILD}`, []],
  'an empty list': [`include: []\n${BUILD}`, []],
  'no last newline': [BUILD.trimEnd(), []],
};

for (const [name, [plain, theirs]] of Object.entries({ ...LISTS, ...SINGLES })) {
  test(`a pipeline with ${name} keeps all it has and gains the include`, () => {
    for (const text of [plain, plain.replaceAll('\n', '\r\n')]) {
      const edited = withInclude(text);
      assert.equal(load(edited.split('---').at(-1).replace('!reference', '')).include, [OURS, ...theirs]);
      for (const comment of text.match(/#.*/g) ?? []) assert.match(edited, comment);
      if (text.includes('\r')) assert.not.match(edited, /[^\r]\n/);
      assert.is(withInclude(edited), edited);
      const restored = withoutInclude(edited) ?? '';
      if (name in LISTS) assert.is(restored, text);
      else assert.not.match(restored, 'gates');
    }
  });
}

test('a pipeline that cannot take the job is refused with the cause', () => {
  assert.throws(() => withInclude('a: [b\n'), /is not a pipeline/);
  assert.throws(() => withInclude('gates:\n  script: [x]\n'), /has a job called gates/);
  assert.throws(() => withInclude('{ build: { script: [x] } }\n'), /cannot be edited safely/);
});

test('the job takes a stage that the pipeline has', () => {
  assert.is(stageFor(BUILD), 'test');
  assert.is(stageFor('stages: [build, test]'), 'test');
  assert.is(stageFor('stages: [.pre, lint, ship]'), 'lint');
});

test.run();
