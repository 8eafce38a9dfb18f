import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { load } from 'js-yaml';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { parseConfig } from '../../src/config/read.ts';
import { openRepo } from '../../src/git/repo.ts';
import { examineCi } from '../../src/install/ci/examine.ts';
import { CI_PROVIDERS, ciEdits } from '../../src/install/ci/jobs.ts';
import { applySteps, pendingEdits } from '../../src/install/edit.ts';
import { plainRepo } from '../support/repo.ts';

const GITHUB = '.github/workflows/gates.yml';
const GITLAB = '.gitlab/gates.yml';
const withReviewers = parseConfig('{ "version": 1, "approval": { "reviewers": ["lead"] } }');
const withNone = parseConfig('{ "version": 1 }');
const released = (name: string) => readFileSync(join(import.meta.dirname, `released/${name}.yml`), 'utf8');

function project(files: object) {
  const folder = plainRepo();
  folder.write(files);
  const repo = openRepo(folder.root);
  const step =
    (config, asked = CI_PROVIDERS) =>
    () =>
      ciEdits(repo, asked, config, undefined);
  return { folder, repo, step, install: (...args) => applySteps(repo, [step(...args)]) };
}

for (const [release, lineEnd] of [
  ['first', '\n'],
  ['second', '\r\n'],
]) {
  test(`only --ci upgrades the ${release} release's jobs, and it keeps the team's runner and set-up`, () => {
    const github = released(`${release}-github`)
      .replace('ubuntu-latest', 'big')
      .replace('      - name: Run the checks', '      - run: make db\n$&');
    const gitlab = released(`${release}-gitlab`).replace('node:20', 'ours:1').replace('- npm ci', '$&\n    - make db');
    const files = { [GITHUB]: github.replaceAll('\n', lineEnd), [GITLAB]: gitlab.replaceAll('\n', lineEnd) };
    const { folder, repo, step, install } = project(files);
    install(withReviewers, []);
    assert.is(folder.read(GITHUB), files[GITHUB]);
    assert.is(examineCi(repo, withReviewers).length, 2);

    install(withReviewers);
    assert.equal(examineCi(repo, withReviewers), []);
    assert.equal(pendingEdits(repo, step(withReviewers)), []);
    assert.is(folder.read(GITHUB).includes('\r'), lineEnd === '\r\n');
    const { gates } = load(folder.read(GITHUB)).jobs;
    assert.equal([gates['runs-on'], gates.if], ['big', undefined]);
    const attest = load(folder.read('.github/workflows/gates-attest.yml')).jobs.test;
    assert.equal(attest.steps.slice(3, 5), [{ run: 'npm ci' }, { run: 'make db' }]);
    assert.ok(gates.steps.some(({ run }) => run === 'make db'));
    const jobs = load(folder.read(GITLAB));
    assert.is(jobs.gates.image, 'ours:1');
    for (const name of ['gates', 'gates-test']) assert.ok(jobs[name].script.includes('make db'));
  });
}

test('an upgrade that would lose a line is refused, and names it', () => {
  const job = `${released('second-github')}      - run: make report\n`;
  const { folder, install } = project({ [GITHUB]: job });
  assert.throws(() => install(withNone), /would lose:\n {2}- run: make report$/);
  assert.is(folder.read(GITHUB), job);
});

test('reviewers can be added later, and no job with write access gets a set-up step', () => {
  const { folder, repo, install } = project({ 'go.mod': '' });
  install(withNone);
  assert.not.ok(folder.has('.github/workflows/gates-status.yml'));
  install(withReviewers);
  assert.equal(examineCi(repo, withReviewers), []);
  assert.ok('pull_request_review' in load(folder.read(GITHUB)).on);
  for (const name of ['gates', 'gates-status', 'gates-attest']) {
    const workflow = load(folder.read(`.github/workflows/${name}.yml`));
    for (const job of Object.values(workflow.jobs)) {
      const writes = Object.values(job.permissions ?? workflow.permissions).includes('write');
      assert.is(JSON.stringify(job).includes('setup-go'), !writes);
    }
  }
});

test("each job sets up the project's language", () => {
  for (const [file, command] of [
    ['uv.lock', 'uv sync'],
    ['poetry.lock', 'poetry install'],
    ['pyproject.toml', 'pip install pytest'],
    ['Cargo.toml', 'rustup'],
  ]) {
    const { folder, install } = project({ [file]: '' });
    install(withNone);
    assert.match(JSON.stringify(load(folder.read(GITHUB)).jobs.gates.steps), command);
    assert.match(load(folder.read(GITLAB)).gates.script.join(), command);
  }
});

test('workflow rules that may keep the GitLab job from running get a warning', () => {
  const request = '$CI_PIPELINE_SOURCE == "merge_request_event"';
  for (const [rules, warnings] of [
    [[{ if: request }], 0],
    [[{ if: '$CI_COMMIT_BRANCH && $CI_OPEN_MERGE_REQUESTS', when: 'never' }, { when: 'always' }], 0],
    [[{ if: '($CI_COMMIT_TAG) || $CI_MERGE_REQUEST_IID' }], 0],
    [[{ if: '$CI_COMMIT_BRANCH' }, { if: '$CI_COMMIT_TAG' }], 1],
    [[{ if: request, when: 'never' }, { when: 'always' }], 1],
    [[{ if: `${request} && $DEPLOY` }], 1],
    [[{ if: request, changes: ['src/*'] }], 1],
  ]) {
    const { repo, install } = project({ '.gitlab-ci.yml': `workflow:\n  rules: ${JSON.stringify(rules)}\n` });
    install(withNone);
    assert.is(examineCi(repo, withNone).length, warnings, JSON.stringify(rules));
  }
});

test.run();
