// Random sequences of a team's work. Every push goes through the real hook. To keep a sequence cheap, most commits
// skip the hooks and most records are written directly; a share of each uses the real thing.
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import * as assert from 'uvu/assert';
import { formatRecord, seal } from '../../src/records/envelope.ts';
import { assertBlocked, assertPassed } from '../support/assert.ts';
import { lastRecord } from '../support/records.ts';
import { gatedRepo, TestRepo } from '../support/repo.ts';
import { tempFolder } from '../support/sandbox.ts';
import {
  BAD_STATUS,
  BUG,
  changesBetween,
  type Decision,
  effectOfMerge,
  expectedBlock,
  filesAt,
  holds,
  inForce,
  isCovered,
  isRecord,
  type Listing,
  NO_HOOKS,
  pathOf,
} from './oracle.ts';

const SOURCES = ['src/board.ts', 'src/tax.ts', 'src/new file.ts', 'src/深い/[id].ts'];
const ADR = 'docs/adr/0001-round-down.md';
const CONFIG = '.gates/config.json';

/** Long enough for edits of different lines to merge, and for git to follow a rename. */
const startingText = (path: string) => Array.from({ length: 12 }, (_, line) => `${path} ${line}\n`).join('');

const pick = (...values) => fc.noBias(fc.constantFrom(...values));
const oneIn = (n: number) => fc.noBias(fc.nat(n - 1)).map((drawn) => drawn === n - 1);
const step = (name, fields = {}) => fc.record({ name: fc.constant(name), ...fields }, { noNullPrototype: true });
const weighted = (...pairs) => fc.noBias(fc.oneof(...pairs.map(([weight, arbitrary]) => ({ weight, arbitrary }))));
const story = (...steps) => fc.tuple(...steps);

const place = { path: pick(...SOURCES), line: pick(0, 5, 10) };
const newFile = { ...place, path: pick(SOURCES[2]) };
const entry = fc.tuple(pick('add', 'modify', 'delete', 'any'), pick(...SOURCES, 'src/', 'src/深い/', ADR));

const edit = step('edit', { ...place, content: pick('one', 'one', 'two', 'two', 'three', BUG, null) });
const commit = step('commit', { flag: pick('everything', 'staged', '--all', '--amend'), hooks: oneIn(4) });
const save = step('commit', { flag: pick('everything'), hooks: oneIn(16) });
const approve = step('approve', {
  file: pick('plans/a.md', 'plans/b.md'),
  fitting: oneIn(5).map((rare) => !rare),
  extra: fc.array(entry, { minLength: 1, maxLength: 2 }),
  add: oneIn(4),
  byCommand: oneIn(10),
});
const task = story(edit, save, approve);
const teammate = step('teammate', { ...place, renames: oneIn(4) });
const land = (how, lower) => step('land', { how: pick(...how), lower: pick(lower) });
const landThis = land(['merge', 'squash'], false);
const update = (...how) => step('update', { how: pick(...how) });
const push = step('push', { ontoTarget: oneIn(5) });
const pushBranch = step('push', { ontoTarget: pick(false) });
const renameDefault = step('renameDefault', { fetch: pick('plain', 'prune', 'prune and set-head') });

const anyStory = weighted(
  [3, story(edit, fc.option(step('stage', place)), commit)],
  [2, story(step('writeAdr', { status: pick('Accepted', 'Accepted', BAD_STATUS) }), commit)],
  [1, story(step('editConfig'), save)],
  [1, step('reject')],
  [3, story(teammate, fc.option(update('merge', 'rebase'), { freq: 2 }))],
  [2, story(landThis, fc.option(step('startOver'), { freq: 2 }), edit, save)],
  [3, story(step('stack'), task, land(['merge', 'squash'], true))],
  // A criss-cross: the upper branch merges the target, and then the lower one lands by a merge commit.
  [
    4,
    story(step('stack'), task, teammate, update('merge'), land(['merge'], true), fc.option(step('undo'), { freq: 2 })),
  ],
  [2, story(landThis, step('startOver'), step('revert'))],
  [2, story(landThis, step('startOver'), step('revert'), landThis, step('startOver'), step('replay'), edit, save)],
  [3, story(fc.option(renameDefault, { freq: 2 }), landThis, renameDefault, edit, save)],
  [2, story(step('nestWorktree'), edit, save)],
  [1, push],
  // A refused new file is removed by a later commit.
  [
    2,
    story(
      step('edit', { ...newFile, content: pick('draft') }),
      save,
      pushBranch,
      step('edit', { ...newFile, content: pick(null) }),
      save,
    ),
  ],
);

const ending = weighted(
  [8, story(approve, push)],
  [8, push],
  [1, story(landThis, step('startOver'), step('tamper'), push)],
  [
    1,
    story(
      step('waive'),
      fc.option(story(step('edit', { ...place, content: pick('later') }), save), { freq: 2 }),
      pushBranch,
    ),
  ],
);

export const sequences = story(task, fc.array(anyStory, { minLength: 1, maxLength: 2 }), ending).map((parts) =>
  parts.flat(Number.POSITIVE_INFINITY).filter(Boolean),
);

let template: TestRepo | undefined;

function copyOfTemplate() {
  if (!template) {
    const files = Object.fromEntries(SOURCES.slice(0, 2).map((path) => [path, startingText(path)]));
    template = gatedRepo({ config: { checks: { test: { run: `! grep -rqs ${BUG} src` } } }, files });
    // Packed objects are few files to copy.
    for (const repo of [template, template.origin]) repo.git('gc', '--prune=now');
  }
  const folder = tempFolder('model');
  cpSync(template.path('..'), folder, { recursive: true, verbatimSymlinks: true });
  return folder;
}

function editLine(repo: TestRepo, { path, line }, content: string) {
  const lines = (repo.has(path) ? repo.read(path) : startingText(path)).split('\n');
  repo.write({ [path]: lines.with(line, content).join('\n') });
}

/** One developer, and a server on which the default branch moves. Each public method is a step. */
export class World {
  readonly folder = copyOfTemplate();
  private repo = new TestRepo(join(this.folder, 'work'));
  private readonly origin = new TestRepo(join(this.folder, 'origin.git'));
  private readonly decisions: Decision[] = [];
  /** The new files that each blocked push had outside the plan. */
  private readonly refused: Listing[] = [];
  private branch = 'work';
  private lowerBranch = 'work';
  private defaultBranch = 'main';
  private hasStaleTracking = false;
  private waivedTip: string | undefined;
  private clock = 0;

  constructor(private readonly count: (what: string) => void) {
    this.repo.git('remote', 'set-url', 'origin', this.origin.root);
    this.repo.git('update-index', '-q', '--refresh');
  }

  edit({ content, ...where }) {
    if (content !== null) editLine(this.repo, where, content);
    else if (this.repo.has(where.path)) this.repo.write({ [where.path]: null });
  }

  writeAdr({ status }) {
    // The status is always new, so the lint must read it.
    const value = status === BAD_STATUS ? `${status} ${++this.clock}` : status;
    this.repo.write({ [ADR]: `# ADR-0001: Round down\n\n- Status: ${value}\n- Date: 2026-10-14\n` });
  }

  editConfig() {
    this.repo.write({ [CONFIG]: `${this.repo.read(CONFIG)}\n` });
  }

  stage({ path }) {
    this.repo.tryGit('--literal-pathspecs', 'add', '--', path);
  }

  commit({ flag, hooks }) {
    const { repo } = this;
    if (flag === 'everything') repo.git('add', '--all');
    const mayAmend = flag !== '--amend' || repo.git('log', '-1', '--format=%s') !== 'Set up';
    const args = [
      'commit',
      '--allow-empty',
      '--message',
      `Step ${++this.clock}`,
      ...(flag[0] === '-' && mayAmend ? [flag] : []),
    ];
    if (!hooks) return void repo.git(...NO_HOOKS, ...args);

    this.count('commit through the hooks');
    const result = repo.tryGit(...args);
    if (result.status !== 0) {
      assertBlocked(result, 'adr/status');
      assert.match(flag === '--all' ? repo.read(ADR) : repo.git('show', `:${ADR}`), BAD_STATUS);
      return;
    }
    const [tree, ...trailers] = repo.git('log', '-1', '--format=%T%n%(trailers)').split('\n');
    const exit = holds(repo, BUG, 'HEAD', 'src') ? 1 : 0;
    assert.match(trailers.join('\n') || result.output, `test exit=${exit} tree=${tree.slice(0, 16)} `);
    // A commit never asks the remote, so it cannot know that a tracking branch is stale.
    if (this.hasStaleTracking) return;
    const approvals = this.live().filter(({ entries }) => entries.length > 0);
    assert.equal(
      trailers.filter((line) => line.startsWith('Gate-Plan: ')).sort(),
      approvals.map(({ id }) => `Gate-Plan: ${id}`).sort(),
    );
  }

  approve({ file, fitting, extra, add, byCommand }) {
    const { repo } = this;
    const changes = fitting ? this.effect().changes.filter(([, path]) => !path.startsWith('.gates/')) : [];
    // One line a path: what two lines for one path mean is the plan reader's rule, not the gate's.
    const entries = [...changes, ...extra].filter(([, path], at, all) => all.findIndex((it) => it[1] === path) === at);
    const replaces = this.live().findLast((it) => !add && it.file === file && it.branch === this.branch);
    if (!byCommand) return this.writeRecord({ file, entries, replaces }, { decision: 'APPROVED' });

    this.count('approve by the command');
    const lines = entries.map(([kind, path]) => `- ${kind === 'any' ? '' : `${kind}: `}\`${path}\``);
    repo.write({ [file]: `# Step ${++this.clock}\n\n## Files to change\n${lines.join('\n')}\n` });
    const which = replaces ? ['--replaces', replaces.id] : ['--add'];
    assertPassed(repo.gates('plan', 'approve', file, '--yes', ...which));
    // What a person accepts by name is refused no more.
    const accepted = [...filesAt(repo, 'HEAD')].filter(([path]) => entries.some(([, listed]) => listed === path));
    for (const listing of this.refused) {
      for (const [path, file] of accepted) if (listing.get(path) === file) listing.delete(path);
    }
    this.decisions.push({ id: lastRecord(repo).id, file, branch: this.branch, entries, replaces });
  }

  reject() {
    const replaces = this.live().at(-1);
    this.writeRecord({ file: 'plans/a.md', entries: [], replaces }, { decision: 'REJECTED', reason: 'no' });
  }

  waive() {
    this.discardEdits();
    if (this.repo.gates('waive', 'scope', '--reason', 'outage', '--yes').status !== 0) return;
    this.waivedTip = this.repo.git('rev-parse', 'HEAD');
  }

  tamper() {
    const path = [...filesAt(this.repo, 'HEAD').keys()].find(isRecord);
    if (path) this.commitFiles({ [path]: `${this.repo.read(path)}\n` });
  }

  /** Starts a branch on top of this one. */
  stack() {
    this.lowerBranch = this.branch;
    this.branch = `work-${++this.clock}`;
    this.repo.git(...NO_HOOKS, 'switch', '--create', this.branch);
  }

  /** Starts a branch from the target. */
  startOver() {
    this.discardEdits();
    this.branch = `work-${++this.clock}`;
    this.repo.git(...NO_HOOKS, 'switch', '--no-track', '--create', this.branch, this.target);
  }

  /** Goes on in a worktree inside this one, whose own files would fail the check. */
  nestWorktree() {
    if (this.repo.root.includes('.worktrees')) return;
    this.branch = `work-${++this.clock}`;
    this.repo.git('worktree', 'add', '-b', this.branch, '.worktrees/task');
    this.repo.write({ 'src/board.ts': BUG });
    this.repo = new TestRepo(this.repo.path('.worktrees/task'));
  }

  teammate({ renames, ...where }) {
    const server = this.spareCheckout();
    if (renames && server.has(where.path)) {
      server.write({ [`src/moved-${++this.clock}.ts`]: server.read(where.path), [where.path]: null });
      this.count('target renames a file');
    } else {
      editLine(server, where, `theirs ${++this.clock}`);
    }
    server.git('add', '--all');
    this.publish(server);
  }

  /** Presses the merge button, for this branch or the one below it. */
  land({ how, lower }) {
    const server = this.spareCheckout();
    const flags = how === 'squash' ? ['--squash'] : ['--no-ff', '--no-commit'];
    if (server.tryGit(...NO_HOOKS, 'merge', ...flags, lower ? this.lowerBranch : this.branch).status !== 0) return;
    this.count(`landed by ${how}`);
    this.publish(server);
  }

  /** Brings the target into the branch. */
  update({ how }) {
    this.discardEdits();
    const flags = ['--strategy-option=theirs', ...(how === 'merge' ? ['--no-edit'] : [])];
    if (this.repo.tryGit(...NO_HOOKS, how, ...flags, this.target).status !== 0) this.repo.git(how, '--abort');
  }

  /** Takes back the lower branch's changes to the source. */
  undo() {
    const start = this.repo.git('log', '--format=%H', '--max-count=1', '--grep=^Set up$', this.target);
    this.repo.tryGit('restore', `--source=${start}`, '--staged', '--worktree', '--', 'src');
    this.commit({ flag: 'staged', hooks: false });
  }

  /** Reverts the last commit, with any records that it brought. */
  revert() {
    if (this.repo.git('log', '-1', '--format=%s') !== 'Land') return;
    this.repo.git(...NO_HOOKS, 'revert', '--no-commit', '--mainline=1', 'HEAD');
    this.commit({ flag: 'staged', hooks: false });
  }

  /** Adds the first branch's records again. */
  replay() {
    this.repo.tryGit(...NO_HOOKS, 'checkout', 'work', '--', '.gates/approvals');
  }

  /** The config goes on naming `main`. */
  renameDefault({ fetch }) {
    if (this.defaultBranch !== 'main') return;
    this.defaultBranch = 'trunk';
    this.hasStaleTracking = fetch === 'plain';
    this.origin.git('branch', '--move', 'main', 'trunk');
    this.repo.git('fetch', ...(fetch === 'plain' ? [] : ['--prune']), 'origin');
    if (fetch === 'prune and set-head') this.repo.git('remote', 'set-head', 'origin', '--auto');
  }

  push({ ontoTarget }) {
    const { repo, count } = this;
    const [target, tip] = repo.git('rev-parse', this.target, 'HEAD').split('\n');
    const { changes, bases, isUncertain } = ontoTarget
      ? { changes: changesBetween(filesAt(repo, target), filesAt(repo, tip)), bases: [target] }
      : this.effect();
    const hasLanded = bases[0] === tip;
    const expected = hasLanded ? undefined : expectedBlock(repo, changes, this.live(), this.isWaived(), this.refused);
    const ref = `refs/heads/${ontoTarget ? this.defaultBranch : `pushed-${++this.clock}`}`;
    const result = repo.push('--force', `HEAD:${ref}`);

    if (expected && !this.isWaived()) this.noteRefused(changes);
    if (bases.length > 1) count('push with several merge bases');
    if (this.defaultBranch !== 'main') count('push after the default branch was renamed');
    if (repo.root.includes('.worktrees')) count('push from a nested worktree');
    if (isUncertain && expected !== 'scope/') return count('outcome: not compared, as it depends on a conflict');
    if (expected) assertBlocked(result, expected);
    else assertPassed(result);
    count(`outcome: ${expected ?? 'passed'}`);
    if (!ontoTarget && /^(scope|approval)\//.test(expected ?? '')) this.assertAuditFindsGap(result.output);
  }

  private noteRefused(changes: [string, string][]) {
    const live = this.live();
    const added = changes.filter((change) => change[0] === 'add' && !isRecord(change[1]) && !isCovered(change, live));
    const files = [...filesAt(this.repo, 'HEAD')];
    this.refused.push(new Map(files.filter(([path]) => added.some(([, refused]) => refused === path))));
  }

  /** A push of a branch gets the same verdict as `verify`. */
  private assertAuditFindsGap(blocked: string) {
    this.count('audit of a blocked branch');
    const audit = this.repo.gates('audit', `${this.target}..HEAD`, '--strict');
    assert.is(audit.status, 1, `audit --strict found no gap:\n${audit.output}\nbut the push was blocked:\n${blocked}`);
  }

  private get target() {
    return `refs/remotes/origin/${this.defaultBranch}`;
  }

  private live() {
    return this.decisions.length > 0 ? inForce(this.repo, this.decisions, filesAt(this.repo, 'HEAD'), this.target) : [];
  }

  private effect() {
    const [target, tip] = this.repo.git('rev-parse', this.target, 'HEAD').split('\n');
    return effectOfMerge(this.repo, () => this.spareCheckout(), target, tip);
  }

  private isWaived() {
    return this.waivedTip !== undefined && this.repo.tryGit('diff', '--quiet', this.waivedTip, 'HEAD').status === 0;
  }

  /** A clean checkout of the target, for the server's merges and the oracle's. */
  private spareCheckout() {
    const spare = new TestRepo(join(this.folder, 'spare'));
    if (spare.has('.git')) spare.git(...NO_HOOKS, 'reset', '--hard', this.target);
    else this.repo.git(...NO_HOOKS, 'worktree', 'add', '--detach', spare.root, this.target);
    return spare;
  }

  private publish(server: TestRepo) {
    server.git(...NO_HOOKS, 'commit', '--allow-empty', '--message=Land');
    server.git(...NO_HOOKS, 'push', 'origin', `HEAD:refs/heads/${this.defaultBranch}`);
  }

  private discardEdits() {
    this.repo.git('add', '--all');
    this.repo.git('reset', '--hard');
  }

  private commitFiles(files: Record<string, string>) {
    this.repo.write(files);
    this.repo.git('add', '--', ...Object.keys(files));
    this.repo.git(...NO_HOOKS, 'commit', '--message=Record', '--', ...Object.keys(files));
  }

  private writeRecord({ file, entries, replaces }, fields: object) {
    const title = `Step ${++this.clock}`;
    const body = {
      how: 'yes',
      branch: this.branch,
      base: this.repo.git('merge-base', this.target, 'HEAD'),
      replaces: replaces?.id,
      plan: { title, file },
      entries: entries.map(([kind, path]) => ({ kind, path })),
      forbidden: [],
    };
    const record = seal({ ...body, ...fields }, title, 'Test Author <author@example.test>');
    const decision = { id: record.id, file, branch: this.branch, entries, replaces };
    this.commitFiles({ [pathOf(decision)]: formatRecord(record) });
    this.decisions.push(decision);
  }
}
