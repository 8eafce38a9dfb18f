// `git gates stamp`: tests existing commits and writes their trailers, without touching the index or the working tree.

import { configAt, ownConfig } from '../branch/policy.ts';
import { notPushedInput } from '../branch/pushed.ts';
import { headState } from '../branch/state.ts';
import { compileGlobs } from '../config/glob.ts';
import { isRecordPath } from '../config/paths.ts';
import { requireWorkingConfig } from '../config/read.ts';
import type { Config } from '../config/schema.ts';
import { type Commit, copyNotes, readCommit, trailerValues, wouldLoseSignature, writeCommit } from '../git/commit.ts';
import { acceptedMessage } from '../git/commit-message.ts';
import { diffTrees } from '../git/diff.ts';
import { currentBranch, type Repo, resolveCommit } from '../git/repo.ts';
import { git } from '../git/run.ts';
import { GatesError, unlessGatesError } from '../lib/error.ts';
import { runProgram } from '../lib/program.ts';
import { shortId } from '../lib/text.ts';
import {
  EARLIER_EVIDENCE_KEY,
  EVIDENCE_KEY,
  evidenceState,
  evidenceTrailer,
  PLAN_KEY,
  parseEvidence,
  planTrailer,
  recordsRun,
  replaceTrailers,
} from '../records/trailers.ts';
import { configForChecks } from './local-checks.ts';
import { isProven } from './result.ts';
import { type CheckOutcome, checkAffected } from './run.ts';

export interface Stamp extends CheckOutcome {
  before: string;
  after: string;
  /** `added`: an empty commit, `after`, carries the evidence. */
  action: 'kept' | 'rewritten' | 'added';
  /** Why the commit could not be rewritten. */
  reason?: 'pushed' | 'tagged' | 'signed';
  note?: string;
}

/**
 * Tests the tip, or with `all` the whole branch, and records each commit's results; oldest first. A commit that must
 * not be rewritten has them recorded in the new tip. HEAD moves once, at the end, so an interruption changes nothing.
 */
export async function stampCommits(repo: Repo, { all }: { all: boolean }): Promise<Stamp[]> {
  const tip = resolveCommit(repo, 'HEAD');
  if (!tip) throw new GatesError('There is no commit to stamp yet', 'Make one: git commit');
  // A clone that cannot find its target can still be stamped.
  const branchState = unlessGatesError(() => headState(repo, { offline: true }));
  const tipConfig = ownConfig(repo, tip) ?? requireWorkingConfig(repo);
  const excluded = all ? localTargets(repo, branchState?.policy ?? tipConfig) : [];
  const unpushed = unpushedCommits(repo, tip, all ? excluded : undefined);
  // A tag would stay behind on the old commit, where `push --follow-tags` no longer finds it.
  const notInTags = revList(repo, [tip, '--not', '--tags', '--remotes']);
  const untagged = unpushed.filter((id) => notInTags.includes(id));
  const rewritable = withoutSignedHistory(repo, untagged);
  const reasonFor = (id: string) => {
    if (!unpushed.includes(id)) return 'pushed';
    return untagged.includes(id) ? 'signed' : 'tagged';
  };
  const test = (commit: Commit) => checkCommit(repo, commit, commit.id === tip ? tipConfig : undefined);

  const stamps = new Map<string, Stamp>();
  const earlierTrailers: string[] = [];
  const { target, ontoTarget } = branchState?.range ?? {};
  const branch = all && target && !ontoTarget ? revList(repo, [tip, '--not', target.commit, ...excluded]) : [];
  for (const commit of untestedCommits(repo, branch, rewritable)) {
    const { results, skipped } = await test(commit);
    const runs = results.filter(isProven);
    earlierTrailers.push(...runs.map((run) => evidenceTrailer(run, commit.tree, EARLIER_EVIDENCE_KEY)));
    const reason = reasonFor(commit.id);
    const note = runs.length > 0 ? `It is ${reason}, so the tip carries its evidence.` : undefined;
    stamps.set(commit.id, { before: commit.id, after: commit.id, action: 'kept', reason, note, results, skipped });
  }

  for (const commit of [...new Set([...rewritable, tip])].map((id) => readCommit(repo, id))) {
    const { id, tree } = commit;
    const { results, skipped } = await test(commit);
    const runs = results.filter(isProven);
    const recordedPlans = trailerValues(repo, id, PLAN_KEY);
    const plans = id === tip && branchState ? branchState.approvals.map((approval) => approval.id) : recordedPlans;
    const earlier = id === tip ? earlierTrailers : [];
    const trailers = [...runs.map((run) => evidenceTrailer(run, tree)), ...earlier, ...plans.map(planTrailer)];
    const recorded = trailerValues(repo, id, EVIDENCE_KEY);
    const isFresh =
      recorded.length === runs.length && runs.every((run) => recorded.some((value) => recordsRun(value, run, tree)));

    const stamp: Stamp = { before: id, after: id, action: 'kept', results, skipped };
    if (rewritable.includes(id)) {
      const parents = commit.parents.map((parent) => stamps.get(parent)?.after ?? parent);
      const isCurrent = isFresh && earlier.length === 0 && plans.join() === recordedPlans.join();
      const message = isCurrent ? commit.message : replaceTrailers(commit.message, trailers);
      if (message !== commit.message || parents.join() !== commit.parents.join()) {
        Object.assign(stamp, { after: writeCommit(repo, { ...commit, parents, message }), action: 'rewritten' });
      }
    } else if ((!isFresh && runs.length > 0) || earlier.length > 0) {
      const text = acceptedMessage(repo, { summary: `record evidence for ${shortId(id)}`, parent: id });
      const after = writeCommit(repo, { tree, parents: [id], message: replaceTrailers(text, trailers) });
      Object.assign(stamp, { after, action: 'added', reason: reasonFor(id) });
    }
    stamps.set(id, stamp);
  }
  const rewritten = [...stamps.values()].filter(({ action }) => action === 'rewritten');
  copyNotes(repo, new Map(rewritten.map(({ before, after }) => [before, after])));
  moveHead(repo, tip, stamps.get(tip)?.after ?? tip);
  return [...stamps.values()];
}

/** A commit from before the install has no config, and so no checks. */
async function checkCommit(repo: Repo, { id, tree }: Commit, own = configAt(repo, id).config): Promise<CheckOutcome> {
  if (!own) return { results: [], skipped: [] };
  return checkAffected(repo, { ...configForChecks(repo, own, id), tree, commit: id });
}

/** The other local target branches. Rewriting their commits here would make this branch diverge from them. */
function localTargets(repo: Repo, { targets }: Config): string[] {
  const [isTarget, current] = [compileGlobs(targets), currentBranch(repo)];
  const branches = git(repo, ['for-each-ref', '--format=%(refname:lstrip=2)', 'refs/heads/']).split('\n');
  return branches.filter((name) => name && name !== current && isTarget(name)).map((name) => `refs/heads/${name}`);
}

/** Parents first. */
function revList(repo: Repo, args: readonly string[], input?: string): string[] {
  return git(repo, ['rev-list', '--topo-order', '--reverse', ...args, '--'], { input })
    .split('\n')
    .filter(Boolean);
}

/** The tip if no remote has it. With `excluded`, also its ancestors that neither a remote nor those refs have. */
function unpushedCommits(repo: Repo, tip: string, excluded: readonly string[] | undefined): string[] {
  const input = notPushedInput(repo);
  const args = ['--ignore-missing', '--stdin', tip, '--not', '--remotes'];
  const commits = excluded ? revList(repo, [...args, ...excluded], input) : [];
  return commits.length > 0 ? commits : revList(repo, ['--max-count=1', ...args], input);
}

/** Leaves out each commit whose signature would be lost, and its ancestors, since rewriting one would rewrite it too. */
function withoutSignedHistory(repo: Repo, ids: readonly string[]): string[] {
  const signed = ids.filter((id) => wouldLoseSignature(repo, id));
  if (signed.length === 0) return [...ids];
  const later = new Set(revList(repo, [...ids.slice(-1), '--not', ...signed]));
  return ids.filter((id) => later.has(id));
}

/** The commits below the tip that cannot be rewritten, change code, and have no evidence anywhere on the branch. */
function untestedCommits(repo: Repo, branch: readonly string[], rewritable: readonly string[]): Commit[] {
  const fixed = branch.slice(0, -1).filter((id) => !rewritable.includes(id));
  if (fixed.length === 0) return [];
  const values = branch.flatMap((id) => trailerValues(repo, id, EVIDENCE_KEY, EARLIER_EVIDENCE_KEY));
  const evidence = values.flatMap((value) => parseEvidence(value) ?? []);
  const seenTrees = new Set(branch.slice(-1).map((tip) => readCommit(repo, tip).tree));
  return fixed
    .map((id) => readCommit(repo, id))
    .filter(({ id, tree, parents: [parent] }) => {
      if (seenTrees.has(tree) || evidence.some((each) => evidenceState(each, tree) !== 'stale')) return false;
      seenTrees.add(tree);
      return !parent || diffTrees(repo, parent, id).some(({ path }) => !isRecordPath(path));
    });
}

function moveHead(repo: Repo, from: string, to: string): void {
  if (from === to) return;
  if (resolveCommit(repo, 'HEAD') !== from) {
    throw new GatesError('HEAD moved while the checks ran, so nothing was stamped', 'Run it again: git gates stamp');
  }
  // Detached, so that killing this command cannot leave a lock on the branch.
  const update = ['update-ref', '-m', 'gates stamp', 'HEAD', to, from];
  const { status, output } = runProgram('git', update, { cwd: repo.root, detached: true });
  if (status !== 0) throw new GatesError(`Nothing was stamped: ${output}`, 'Remove the cause, then: git gates stamp');
}
