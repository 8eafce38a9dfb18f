// Finds the branch that a person approves, in a worktree, in no worktree or on a remote, and puts the records on it.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { ownConfig } from '../branch/policy.ts';
import { type LocalOptions, localRange } from '../branch/range.ts';
import { rememberAnswer } from '../branch/refusals.ts';
import { type BranchState, branchStateOf, headState } from '../branch/state.ts';
import { APPROVALS_FOLDER } from '../config/paths.ts';
import { requireWorkingConfig } from '../config/read.ts';
import { trailerValues } from '../git/commit.ts';
import { diffTrees } from '../git/diff.ts';
import { currentBranch, openRepo, type Repo, resolveCommit } from '../git/repo.ts';
import { git, gitFields, runGit, tryGit } from '../git/run.ts';
import { GatesError } from '../lib/error.ts';
import { MEGABYTE, readText } from '../lib/files.ts';
import { nativePath } from '../lib/platform.ts';
import { shellQuote } from '../lib/text.ts';
import { commitNewFiles, type FileCommit, writeFileCommit } from '../records/commit.ts';
import type { ApprovalRecord } from '../records/record.ts';
import { EVIDENCE_KEY, evidenceState, formatEvidence, parseEvidence, planTrailer } from '../records/trailers.ts';
import { judgeHistory, refuseUnseenVersions } from '../verdict/history.ts';
import { scopeFindingsUnder } from '../verdict/verdict.ts';
import { approvalsAfter, recordCommit, recordFileOf } from './decision.ts';

export type Branch =
  /** `name` is undefined on a detached HEAD. */
  | { kind: 'worktree'; repo: Repo; name: string | undefined }
  | { kind: 'local'; repo: Repo; name: string }
  | { kind: 'remote'; repo: Repo; name: string; remote: string }
  /** A pull request from a fork. `name` is only for showing, since the fork's branch may be called like a target. */
  | { kind: 'fork'; repo: Repo; name: string; head: string; url: string; sourceBranch: string };

type RemoteBranch = Extract<Branch, { kind: 'remote' }>;

/** What `--branch` takes. */
export const branchLabel = (branch: Branch): string | undefined =>
  branch.kind === 'remote' ? `${branch.remote}/${branch.name}` : branch.name;

export const checkedOutBranch = (repo: Repo): Branch => ({ kind: 'worktree', repo, name: currentBranch(repo) });

/** A local branch wins over a remote one of the same name. A remote one is fetched, and so is its target. */
export function findBranch(repo: Repo, typed: string): Branch {
  const isValid = tryGit(repo, ['check-ref-format', `refs/heads/${typed}`]) !== undefined;
  if (typed === 'HEAD' || typed === currentBranch(repo)) return checkedOutBranch(repo);
  if (isValid && resolveCommit(repo, `refs/heads/${typed}`)) {
    const worktree = worktreesOf(repo).find(({ name }) => name === typed);
    if (worktree) return { kind: 'worktree', repo: openWorktree(repo, worktree.root), name: typed };
    refuseRebasing(repo, typed);
    return { kind: 'local', repo, name: typed };
  }
  const remote = isValid ? remoteBranchNamed(repo, typed) : undefined;
  if (remote) {
    fetchBranch(remote);
    const target = remoteBranchNamed(repo, committedState(remote).range.target?.label ?? '');
    if (target) fetchBranch(target);
    return remote;
  }
  const onRemote = remotesOf(repo).find((name) => isValid && resolveCommit(repo, `refs/remotes/${name}/${typed}`));
  throw new GatesError(
    `There is no branch "${typed}"`,
    onRemote
      ? `For the one on ${onRemote}: git gates approve --branch ${shellQuote(`${onRemote}/${typed}`)}`
      : 'See what is waiting: git gates approve --list',
  );
}

/**
 * Every worktree, every other local branch, and the fetched remote branches, unless a local one is as new.
 * Of those in no worktree it gives the `limit` with the latest commits, and counts the rest.
 */
export function allBranches(repo: Repo, limit: number): { branches: Branch[]; leftOut: number } {
  const worktrees = worktreesOf(repo).filter(({ root }) => existsSync(join(root, '.git')));
  const tipsUnder = (folder: string) => {
    const format = '--format=%(if)%(symref)%(then)%(else)%(refname:lstrip=2) %(objectname) %(committerdate:unix)%(end)';
    const lines = git(repo, ['for-each-ref', format, folder]).split('\n').filter(Boolean);
    return lines.map((line) => line.split(' ')).map(([name = '', id, time]) => ({ name, id, time: Number(time) }));
  };
  const local = tipsUnder('refs/heads/');
  const localIds = new Map(local.map(({ name, id }) => [name, id]));
  const others = local
    .filter(({ name }) => !worktrees.some((worktree) => worktree.name === name))
    .map(({ name, time }) => ({ branch: { kind: 'local', repo, name } as Branch, time }));
  const remotes = remotesOf(repo);
  for (const { name, id, time } of tipsUnder('refs/remotes/')) {
    const branch = remoteBranchNamed(repo, name, remotes);
    const localId = branch && localIds.get(branch.name);
    if (branch && (!localId || (localId !== id && isAheadOfLocal(branch)))) others.push({ branch, time });
  }

  const latest = new Set(others.toSorted((a, b) => b.time - a.time).slice(0, limit));
  const branches = [
    ...worktrees.map(({ root, name }): Branch => ({ kind: 'worktree', repo: openWorktree(repo, root), name })),
    ...others.filter((each) => latest.has(each)).map(({ branch }) => branch),
  ];
  return { branches, leftOut: others.length - latest.size };
}

/** Whether someone has pushed on top of the local branch. After a rebase the remote one is merely out of date. */
function isAheadOfLocal(branch: RemoteBranch): boolean {
  const range = `refs/heads/${branch.name}...${refOf(branch)}`;
  return /^0\t[1-9]/.test(git(branch.repo, ['rev-list', '--left-right', '--count', range, '--']));
}

/** The remote branch that is this one plus a person's answer. Answering here too would make the two diverge. */
export function answeredOnRemote(branch: Branch, { range }: BranchState): RemoteBranch | undefined {
  const { repo, kind, name } = branch;
  const { tip, ontoTarget } = range;
  if (kind === 'remote' || !name || !tip || ontoTarget) return undefined;
  const hasAnswer = (theirs: RemoteBranch) =>
    diffTrees(repo, tip, refOf(theirs)).some(({ path }) => path.startsWith(APPROVALS_FOLDER));
  return remotesOf(repo)
    .map((remote): RemoteBranch => ({ kind: 'remote', repo, remote, name }))
    .find((theirs) => resolveCommit(repo, refOf(theirs)) && isAheadOfLocal(theirs) && hasAnswer(theirs));
}

export function refuseAnsweredOnRemote(branch: Branch, state: BranchState): void {
  const theirs = answeredOnRemote(branch, state);
  if (!theirs) return;
  const [remote, name] = [shellQuote(theirs.remote), shellQuote(theirs.name)];
  const inWorktree = `git -C ${shellQuote(branch.repo.root)} pull --ff-only ${remote} ${name}`;
  throw new GatesError(
    `${branchLabel(theirs)} has an answer that this clone's ${theirs.name} lacks, so nothing was recorded`,
    `Bring it in first: ${branch.kind === 'worktree' ? inWorktree : `git fetch ${remote} ${name}:${name}`}`,
  );
}

/** The state of the branch's last commit. */
export function committedState(branch: Branch, options?: LocalOptions): BranchState {
  const { repo, name } = branch;
  if (branch.kind === 'worktree') return headState(repo, options);
  const tip = resolveCommit(repo, refOf(branch));
  if (!tip) throw branchMovedError(branch);
  const own = () => ownConfig(repo, tip) ?? requireWorkingConfig(repo);
  return branchStateOf(repo, localRange(repo, { branch: name, tip, tree: tip }, own, options), own);
}

export function branchMovedError(branch: Branch, what = `${branchLabel(branch) ?? 'HEAD'} moved`): GatesError {
  return new GatesError(`${what} while you were reading, so nothing was recorded`, 'Run the same command again.');
}

/** Commits the records on top of the commit that was judged. The branch moves once, so it gets all of them or none. */
export function commitRecords(
  branch: Branch,
  state: BranchState,
  records: readonly ApprovalRecord[],
  shown = state.changes,
): void {
  writeRecords(branch, state, records);
  refuseUnseenVersions(branch.repo, state, shown);
  rememberAnswer(branch.repo, state, records, shown);
  if (records.some(({ replaces }) => replaces)) refuseWithdrawnFiles(branch.repo, state, records);
}

/** What only a rejected or replaced plan covered is unplanned now, so it is refused as a push would refuse it. */
function refuseWithdrawnFiles(repo: Repo, state: BranchState, records: readonly ApprovalRecord[]): void {
  const after = { ...state, approvals: records.reduce(approvalsAfter, state.approvals) };
  const findings = scopeFindingsUnder(repo, after, after.approvals);
  judgeHistory(repo, after, findings, { upload: { by: 'push' } });
}

function writeRecords(branch: Branch, state: BranchState, records: readonly ApprovalRecord[]): void {
  const { repo } = branch;
  const { tip = '' } = state.range;
  let { approvals } = state;
  const files = records.map((record): FileCommit => {
    const file = recordFileOf(record);
    approvals = approvalsAfter(approvals, record);
    if (branch.kind === 'worktree') return recordCommit(repo, { ...state, approvals }, file);
    const plans = approvals.map(({ id }) => planTrailer(id));
    return { ...file, summary: file.subject, trailersFor: (tree) => [...carriedEvidence(repo, tip, tree), ...plans] };
  });
  if (branch.kind === 'worktree') {
    commitNewFiles(repo, files, state.range.tip);
    return;
  }
  const commit = files.reduce((parent, file) => writeFileCommit(repo, parent, file, { runHooks: false }), tip);
  if (branch.kind === 'remote' || branch.kind === 'fork') pushRecords(branch, tip, commit);
  if (branch.kind !== 'local') return;
  const { status, stderr } = runGit(repo, ['update-ref', '-m', 'gates: approve', refOf(branch), commit, tip]);
  if (status === 0) return;
  if (resolveCommit(repo, refOf(branch)) !== tip) throw branchMovedError(branch);
  throw new GatesError(`Nothing was recorded: ${stderr}`, 'Remove the cause, then run the command again.');
}

/** A record changes no code, so the results of its parent's checks still apply. */
function carriedEvidence(repo: Repo, parent: string, tree: string): string[] {
  const parentTree = git(repo, ['rev-parse', `${parent}^{tree}`]);
  return trailerValues(repo, parent, EVIDENCE_KEY)
    .map(parseEvidence)
    .filter((evidence) => evidence !== undefined)
    .filter((evidence) => evidenceState(evidence, parentTree) === 'passed')
    .map((evidence) => formatEvidence({ ...evidence, tree, how: 'reused' }));
}

function pushRecords(branch: Extract<Branch, { kind: 'remote' | 'fork' }>, tip: string, commit: string): void {
  const { repo } = branch;
  const isFork = branch.kind === 'fork';
  const remote = isFork ? branch.url : branch.remote;
  const name = isFork ? branch.sourceBranch : branch.name;
  const ref = `refs/heads/${name}`;
  // The pre-push hook would run the branch's checks, which is its code. The lease makes the push fail if the branch
  // has moved at all, even backwards; the commit itself is a fast-forward.
  const flags = ['--porcelain', '--no-verify', '--no-follow-tags', '--recurse-submodules=no'];
  const push = ['push', ...flags, `--force-with-lease=${ref}:${tip}`, '--', remote, `${commit}:${ref}`];
  const { status, stdout, stderr } = runGit(repo, push);
  if (status === 0) return;
  const listed = tryGit(repo, ['ls-remote', '--', remote, ref]);
  if (listed !== undefined && !listed.split('\n').includes(`${tip}\t${ref}`)) throw branchMovedError(branch);
  const refusal = /^!\t.*\t(.*)$/m.exec(stdout.toString())?.[1];
  throw new GatesError(
    [`${isFork ? 'The fork' : remote} refused the push to ${name}, so nothing was recorded`, refusal, stderr]
      .filter(Boolean)
      .join('\n'),
    isFork
      ? 'Ask its author to allow edits by maintainers, then run this again. With approval.reviewers, a review is enough.'
      : `Remove the cause, or ask someone who may push there to run: git gates approve --branch ${shellQuote(`${remote}/${name}`)}`,
  );
}

function fetchBranch(branch: RemoteBranch): void {
  const { repo, remote, name } = branch;
  const flags = ['--quiet', '--no-tags', '--no-recurse-submodules', '--no-write-fetch-head'];
  const { status, stderr } = runGit(repo, ['fetch', ...flags, '--', remote, `+refs/heads/${name}:${refOf(branch)}`]);
  if (status === 0) return;
  if (tryGit(repo, ['ls-remote', '--', remote, `refs/heads/${name}`]) === '') {
    throw new GatesError(`${remote} has no branch "${name}"`, 'See what is waiting: git gates approve --list');
  }
  throw new GatesError(
    `Could not fetch ${name} from ${remote}, so nothing was recorded\n${stderr}`,
    'Run the same command again when the remote can be reached.',
  );
}

function refOf(branch: Branch): string {
  if (branch.kind === 'fork') return branch.head;
  return `refs/${branch.kind === 'remote' ? 'remotes' : 'heads'}/${branchLabel(branch)}`;
}

const remotesOf = (repo: Repo) => git(repo, ['remote']).split('\n').filter(Boolean);

function remoteBranchNamed(repo: Repo, label: string, remotes = remotesOf(repo)): RemoteBranch | undefined {
  // A remote's name may hold a slash. Git sorts them, so the last match is the longest.
  const remote = remotes.findLast((name) => label.startsWith(`${name}/`));
  return remote === undefined ? undefined : { kind: 'remote', repo, remote, name: label.slice(remote.length + 1) };
}

function worktreesOf(repo: Repo): { root: string; name?: string }[] {
  const worktrees: { root: string; name?: string }[] = [];
  for (const field of gitFields(repo, ['worktree', 'list', '--porcelain', '-z'])) {
    const last = worktrees.at(-1);
    if (field.startsWith('worktree ')) worktrees.push({ root: nativePath(field.slice('worktree '.length)) });
    else if (last && field.startsWith('branch refs/heads/')) last.name = field.slice('branch refs/heads/'.length);
  }
  return worktrees;
}

function openWorktree(repo: Repo, root: string): Repo {
  if (root === repo.root) return repo;
  if (!existsSync(join(root, '.git'))) {
    throw new GatesError(`The branch's worktree, ${root}, is missing`, 'If it is gone for good: git worktree prune');
  }
  // In a linked worktree, git sets these for an alias. They would send every git call back to the caller's worktree.
  for (const name of ['GIT_DIR', 'GIT_WORK_TREE', 'GIT_INDEX_FILE']) delete process.env[name];
  return openRepo(root);
}

/** A branch that is being rebased counts as checked out nowhere, yet the rebase fails at its end if the branch moves. */
function refuseRebasing({ commonDir }: Repo, name: string): void {
  const linked = join(commonDir, 'worktrees');
  const gitDirs = [commonDir, ...(existsSync(linked) ? readdirSync(linked) : []).map((id) => join(linked, id))];
  const files = gitDirs.flatMap((dir) => ['rebase-merge', 'rebase-apply'].map((kind) => join(dir, kind, 'head-name')));
  if (!files.some((file) => readText(file, file, MEGABYTE)?.trim() === `refs/heads/${name}`)) return;
  throw new GatesError(
    `${name} is being rebased, so nothing was recorded`,
    'Finish that first, in its worktree: git rebase --continue',
  );
}
