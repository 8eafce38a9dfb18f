import fc from 'fast-check';
import * as assert from 'uvu/assert';
import { assertBlocked, assertPassed } from '../support/assert.ts';
import { lastRecord } from '../support/records.ts';
import { gatedRepo, TestRepo } from '../support/repo.ts';
import { type Approval, BAD_STATUS, BUG, changesBetween, expectedBlock, filesAt, holds, inForce } from './oracle.ts';

const SOURCES = ['src/board.ts', 'src/tax.ts', 'src/new file.ts', 'src/深い/[id].ts'];
const ADR = 'docs/adr/0001-round-down.md';

const source = fc.constantFrom(...SOURCES);
const rarely = fc.noBias(fc.nat(3)).map((n) => n === 3);
const step = (name, fields = {}) => fc.record({ name: fc.constant(name), ...fields }, { noNullPrototype: true });
const entry = fc.tuple(
  fc.constantFrom('add', 'modify', 'delete', 'any'),
  fc.constantFrom(...SOURCES, 'src/', 'src/深い/', ADR),
);

const edit = step('edit', { path: source, content: fc.constantFrom('one', 'two', BUG, BUG, null) });
const commit = step('commit', {
  flag: fc.constantFrom('everything', 'everything', 'staged', '--all', '--amend'),
  noVerify: rarely,
});
const approve = step('approve', {
  file: fc.constantFrom('plans/a.md', 'plans/b.md'),
  fitting: rarely.map((rare) => !rare),
  extra: fc.array(entry, { minLength: 1, maxLength: 2 }),
  add: rarely,
});
const push = step('push', { ontoMain: rarely });
const anyStep = fc.oneof(
  { weight: 5, arbitrary: edit },
  { weight: 4, arbitrary: commit },
  { weight: 2, arbitrary: approve },
  { weight: 2, arbitrary: push },
  {
    weight: 2,
    arbitrary: step('integrate', { how: fc.constantFrom('merge', 'rebase'), path: source, squashed: rarely }),
  },
  step('stage', { path: source }),
  { weight: 2, arbitrary: step('decide', { status: fc.constantFrom('Accepted', BAD_STATUS) }) },
);

/** Each sequence ends as work does, so that pushes pass about as often as they are blocked. */
export const sequences = fc
  .tuple(edit, fc.array(anyStep, { minLength: 3, maxLength: 8 }), commit, fc.option(approve, { freq: 3 }), push)
  .map((parts) => parts.flat().filter(Boolean));

/** One developer on a branch, and a forge on which main moves. */
export class World {
  readonly repo = gatedRepo({ config: { checks: { test: { run: `! grep -rqs ${BUG} src` } } } });
  private readonly approvals: Approval[] = [];
  private clock = 0;

  constructor(private readonly outcomes: Map<string, number>) {}

  edit({ path, content }) {
    if (content !== null || this.repo.has(path)) this.repo.write({ [path]: content && `${content}\n` });
  }

  decide({ status }) {
    // The status is always new, so the lint must read it.
    const value = status === BAD_STATUS ? `${status} ${++this.clock}` : status;
    this.repo.write({ [ADR]: `# ADR-0001: Round down\n\n- Status: ${value}\n- Date: 2026-10-14\n` });
  }

  stage({ path }) {
    this.repo.tryGit('--literal-pathspecs', 'add', '--', path);
  }

  commit({ flag, noVerify }) {
    const { repo } = this;
    if (flag === 'everything') repo.git('add', '--all');
    const amendsSetUp = flag === '--amend' && repo.git('log', '-1', '--format=%s') === 'Set up';
    const flags = [flag.startsWith('--') && !amendsSetUp && flag, noVerify && '--no-verify'].filter(Boolean);
    const result = repo.tryGit('commit', '--allow-empty', '--message', `Step ${++this.clock}`, ...flags);
    if (result.status !== 0) {
      assertBlocked(result, 'adr/status');
      assert.match(flag === '--all' ? repo.read(ADR) : repo.git('show', `:${ADR}`), BAD_STATUS);
      return;
    }
    if (noVerify) return;
    const [tree, trailers] = repo.git('log', '-1', '--format=%T%n%(trailers:key=Gate-Evidence,valueonly)').split('\n');
    const exit = holds(repo, BUG, 'HEAD', 'src') ? 1 : 0;
    assert.match(trailers ?? result.output, `test exit=${exit} tree=${tree.slice(0, 16)} `);
  }

  approve({ file, fitting, extra, add }) {
    const { repo } = this;
    const tip = filesAt(repo, 'HEAD');
    const present = changesBetween(filesAt(repo, repo.git('merge-base', 'origin/main', 'HEAD')), tip);
    const entries = [...(fitting ? present.filter(([, path]) => !path.startsWith('.gates/')) : []), ...extra];
    // One line a path: what two lines for one path mean is the plan reader's rule, not the gate's.
    const unique = entries.filter(([, path], index) => entries.findIndex(([, other]) => other === path) === index);
    const lines = unique.map(([kind, path]) => `- ${kind === 'any' ? '' : `${kind}: `}\`${path}\``);
    repo.write({ [file]: `# Step ${++this.clock}\n\n## Files to change\n${lines.join('\n')}\n` });
    const replaces = inForce(this.approvals, tip, filesAt(repo, 'origin/main')).findLast(
      (earlier) => !add && earlier.file === file,
    );
    assertPassed(repo.gates('plan', 'approve', file, '--yes', ...(add ? ['--add'] : [])));
    this.approvals.push({ file, entries: unique, replaces, record: lastRecord(repo).path });
  }

  /** Main gains a teammate's change, or this branch squashed; the developer then merges or rebases. */
  integrate({ how, path, squashed }) {
    const { repo } = this;
    if (!repo.has('../forge')) repo.git('clone', '--quiet', '../origin.git', '../forge');
    const forge = new TestRepo(repo.path('../forge'));
    forge.git('fetch', '--quiet', 'origin');
    forge.git('reset', '--hard', 'origin/main');
    if (squashed) {
      forge.git('fetch', '--quiet', repo.root, 'HEAD');
      if (forge.tryGit('merge', '--squash', 'FETCH_HEAD').status !== 0) forge.git('reset', '--hard');
    }
    forge.land(squashed ? {} : { [path]: `theirs ${++this.clock}\n` });
    repo.git('fetch', '--quiet');
    repo.git('stash', '--include-untracked');
    const edit = how === 'merge' ? ['--no-edit'] : [];
    if (repo.tryGit(how, ...edit, '--strategy-option=theirs', 'origin/main').status !== 0) repo.git(how, '--abort');
  }

  push({ ontoMain }) {
    const { repo } = this;
    const expected = expectedBlock(repo, this.approvals, ontoMain);
    const result = repo.push('--force', ontoMain ? 'HEAD:main' : `HEAD:refs/heads/work-${++this.clock}`);
    if (expected) assertBlocked(result, expected);
    else assertPassed(result);
    this.outcomes.set(expected ?? 'passed', (this.outcomes.get(expected ?? 'passed') ?? 0) + 1);
  }
}
