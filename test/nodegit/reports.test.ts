import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { buildReport } from '../../src/audit/audit.ts';
import { COMMIT_STATUSES } from '../../src/audit/status.ts';
import { formatRecord, seal } from '../../src/records/envelope.ts';
import { claim, commitUnchecked, rawCommit } from '../audit/support.ts';
import { assertPassed, assertUndecided } from '../support/assert.ts';
import { gatedRepo, plainRepo, STARTING_FILES } from '../support/repo.ts';
import { writeFiles } from '../support/sandbox.ts';
import { installNodeGit, nodegitModules } from './support.ts';

const PATHS = ['src/a.ts', 'src/b.ts', 'docs/ガイド 1.md', 'README.md'];
const TRAILERS = [
  claim(),
  claim(),
  claim(1),
  claim().replace('{tree}', '0'.repeat(16)),
  'Gate-Evidence: ?',
  'Other: x',
];

const anyStep = fc.record({
  action: fc.constantFrom('write', 'write', 'write', 'delete', 'approve', 'approve', 'switch', 'merge', 'squash'),
  path: fc.constantFrom(...PATHS),
  branch: fc.constantFrom('main', 'one', 'two'),
  trailer: fc.constantFrom(...TRAILERS),
  namesPlan: fc.boolean(),
  // Few different seconds, so that many commits tie and some are older than their parents.
  second: fc.integer({ min: 0, max: 3 }),
});

function historyOf(steps) {
  const repo = plainRepo(STARTING_FILES);
  installNodeGit(repo.root);
  repo.write({ '.git/info/exclude': 'node_modules\n' });
  commitUnchecked(repo, { '.gates/config.json': '{"version":1,"checks":{"test":{"run":"true"}}}' }, 'Install');
  for (const branch of ['one', 'two']) repo.git('branch', branch);
  let plan = 'none';
  for (const [index, { action, path, branch, trailer, namesPlan, second }] of steps.entries()) {
    const files = {};
    if (action === 'switch') repo.git('switch', '-q', branch);
    else if (action === 'merge') repo.tryGit('merge', '--no-ff', '--no-commit', branch);
    else if (action === 'squash') repo.tryGit('merge', '--squash', branch);
    else if (action === 'delete' && repo.has(path)) files[path] = null;
    else if (action !== 'approve') files[path] = `${index}\n`;
    else {
      const body = {
        how: 'yes',
        decision: 'APPROVED',
        plan: { title: path },
        entries: [{ path, kind: 'any' }],
        forbidden: [],
      };
      const record = seal({ ...body, replaces: namesPlan ? plan : undefined }, path, 'A', new Date(index * 1000));
      plan = record.id;
      files[`.gates/approvals/${plan}.json`] = formatRecord(record);
    }
    const message = `${action} ${index}\n\n${trailer}${namesPlan ? `\nGate-Plan: ${plan}` : ''}`;
    commitUnchecked(repo, files, message, { GIT_COMMITTER_DATE: `${4_000_000_000 + index + second * 2} +0000` });
  }
  return repo;
}

test('random histories give identical reports with both engines', async () => {
  const seen = new Set();
  for (const steps of fc.sample(fc.array(anyStep, { minLength: 30, maxLength: 50 }), { seed: 6, numRuns: 12 })) {
    const repo = historyOf(steps);
    for (const request of [
      { range: 'HEAD' },
      { range: 'main..one' },
      { range: 'one...two' },
      { range: 'two', path: ['src', 'docs'] },
    ]) {
      const [byGit, byNodeGit] = await Promise.all(
        ['git', 'nodegit'].map((engine) => buildReport({ ...request, engine, cwd: repo.root })),
      );
      assert.equal(byNodeGit, byGit);
      for (const status of COMMIT_STATUSES) if (byGit.totals[status] > 0) seen.add(status);
    }
  }
  // That one needs a title-only squash, which engine.test.ts covers.
  const unseen = COMMIT_STATUSES.filter((status) => !seen.has(status));
  assert.equal(unseen, ['branch-passed'], 'the histories reach every other state');
});

const viaNodePath = { NODE_PATH: nodegitModules };

test("nodegit is found in the repository's node_modules, and a build that does not load is named", () => {
  const repo = plainRepo(STARTING_FILES);
  installNodeGit(repo.root);
  assertPassed(repo.gatesWith({ cwd: repo.path('src') }, 'audit', '--engine', 'nodegit'), '1 commit');

  const broken = plainRepo(STARTING_FILES);
  writeFiles(broken.root, { 'node_modules/nodegit/index.js': "require('./build/Release/nodegit.node');" });
  assertUndecided(broken.gates('audit', '--engine', 'nodegit'), 'does not load in Node', 'npm install');
});

test('what libgit2 cannot read is refused, with the fix', () => {
  const withNodeGit = (repo) => repo.gatesWith({ env: viaNodePath }, 'audit', '--engine', 'nodegit');
  assertUndecided(withNodeGit(plainRepo(STARTING_FILES, '--object-format=sha256')), 'SHA-256', '--engine git');

  const repo = gatedRepo({ branch: 'main' });
  rawCommit(repo, 'author nobody\ncommitter nobody\n\nNameless\n');
  commitUnchecked(repo, {}, 'Sound');
  assertUndecided(withNodeGit(repo), 'nodegit cannot read this history', '--engine git');
});

test.run();
