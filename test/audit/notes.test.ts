// The audit reads the notes that CI puts on landed commits.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { formatNote } from '../../src/records/note.ts';
import { assertBlocked, assertPassed } from '../support/assert.ts';
import { gatedRepo, type TestRepo } from '../support/repo.ts';
import { auditOf, claim, commitUnchecked } from './support.ts';

const BUTTONS = {
  squash: (repo: TestRepo) => {
    repo.git('merge', '--squash', 'work');
    commitUnchecked(repo, {}, 'Squash');
  },
  merge: (repo: TestRepo) => repo.git('merge', '--no-ff', '--no-verify', '--no-edit', 'work'),
  rebase: (repo: TestRepo) => repo.git('-c', 'core.hooksPath=/dev/null', 'cherry-pick', 'main..work'),
};

/** A branch with no plan, whose first commit fails, lands on a main that has moved on. */
function landed(button: keyof typeof BUTTONS, files = {}) {
  const repo = gatedRepo({ config: { approval: { reviewers: ['Lead'] } } });
  commitUnchecked(repo, { 'src/board.ts': 'broken\n' }, `Widen\n\n${claim(1)}`);
  commitUnchecked(repo, { 'src/tax.ts': 'rounded\n', ...files }, 'Round');
  const head = repo.git('rev-parse', 'HEAD');
  repo.git('switch', '-q', 'main');
  commitUnchecked(repo, { 'other.txt': 'other' }, 'Other');
  const before = repo.git('rev-parse', 'HEAD');
  BUTTONS[button](repo);
  repo.git('push', '--no-verify', 'origin', 'main');

  const attest = ({ exit = 0, tree = 'HEAD', review = {}, ...more } = {}) => {
    const evidence = [`test exit=${exit} tree=${repo.git('rev-parse', `${tree}^{tree}`).slice(0, 16)} cmd="true"`];
    const reviews = [{ by: 'lead', commit: head, at: '2027-01-01T00:00:00Z', covers: 'all', accepts: [], ...review }];
    const note = formatNote({ before, pullRequest: { number: 7, head }, evidence, reviews, ...more });
    repo.git('notes', '--ref=gates', 'add', '-f', '-m', note);
  };
  const range = `${before}..main`;
  const gaps = async (audited = range) => {
    const { commits } = await auditOf(repo, audited);
    const blocking = (commit) => commit.findings.filter(({ severity }) => severity === 'block').map(({ code }) => code);
    return commits.filter(({ gap }) => gap).map((commit) => blocking(commit).join() || commit.state);
  };
  return { repo, attest, range, gaps };
}

for (const button of Object.keys(BUTTONS)) {
  test(`a change that was reviewed and green is no gap after a ${button}, and one that was not is`, async () => {
    const { repo, attest, range, gaps } = landed(button);
    assertBlocked(repo.gates('audit', range, '--strict'), 'git fetch origin +refs/notes/gates:refs/notes/gates');
    attest();
    assertPassed(repo.gates('audit', range, '--strict'), 'Pull request 7', 'reviewed by lead', 'review/accepted');
    assert.equal(await gaps('main^!'), []);
    attest({ exit: 1 });
    assert.match((await gaps())[0], 'evidence/failed');
    attest({ reviews: [] });
    assert.equal(new Set(await gaps()), new Set(['scope/no-plan']));
  });
}

test('a note counts for no more than it says', async () => {
  const { attest, gaps } = landed('squash');
  attest({ review: { by: 'stranger' } });
  assert.equal(await gaps(), ['scope/no-plan']);
  attest({ review: { covers: ['src/board.ts'] } });
  assert.equal(await gaps(), ['scope/no-plan']);
  attest({ tree: 'work' });
  assert.equal(await gaps(), ['missing']);
  attest({ before: 'f'.repeat(40) });
  assert.equal(await gaps(), ['scope/no-plan']);
});

test('a protected file must be accepted by name', async () => {
  const { attest, gaps } = landed('merge', { '.husky/extra': 'true\n' });
  attest();
  assert.equal(await gaps(), ['scope/protected']);
  attest({ review: { accepts: ['.husky/extra'] } });
  assert.equal(await gaps(), []);
});

test.run();
