// Adds to each blocking finding the commands that resolve it: undo the change, or have it approved.
// They depend on where the branch is checked out and on what is uncommitted there, which the rules do not know.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { mustLeaveHistory } from '../branch/drafts.ts';
import { realBase } from '../branch/range.ts';
import type { BranchState } from '../branch/state.ts';
import { CONFIG_PATH } from '../config/paths.ts';
import { blocks, type Finding } from '../findings/finding.ts';
import { diffTrees } from '../git/diff.ts';
import { emptyTree } from '../git/objects.ts';
import { currentBranch, type Repo, repoPath, resolveCommit, typedPath } from '../git/repo.ts';
import { restoreCommandIn, stashCommand, statsOf, uncommittedIn } from '../git/restore.ts';
import { git, tryGit } from '../git/run.ts';
import { shellQuote, shortId } from '../lib/text.ts';
import { isApproval } from '../records/record.ts';
import { recordsAt } from '../records/stored.ts';
import { dropCommand, publishedPaths } from './history.ts';

const ASK_STATUS = 'in a checkout of the branch, get the command from: git gates status';
const THEN_COMMIT = 'then commit';
/** How far back to look for the last commit that a squash merge landed. */
const MAX_COMMITS_TRIED = 50;
const MAX_PATCHED = 20;

export const isOutsidePlan = (finding: Finding): boolean => blocks(finding) && finding.code.startsWith('scope/');

const isInsideFile = ({ code }: Finding) => code === 'scope/unplanned-definition';
const fromRoot = (path: string) => (/^[\w./-]+$/.test(path) ? `:/${path}` : shellQuote(`:(top,literal)${path}`));
const wholeFiles = (findings: readonly Finding[]) =>
  findings.filter((each) => !isInsideFile(each)).map(({ path = '' }) => path);

interface FixHints {
  /** The whole fix for changes outside the plan. */
  forUnplanned(findings: readonly Finding[]): string;
  /** The command that restores one file. */
  forRestore(path: string, source: string): string;
}

export function withFixHints(findings: readonly Finding[], loadHints: () => FixHints) {
  const outside = findings.filter((finding) => isOutsidePlan(finding) && finding.path);
  if (outside.length === 0 && !findings.some(({ restoreFrom }) => restoreFrom)) {
    return { findings: [...findings], scopeFix: undefined };
  }
  const hints = loadHints();
  return {
    findings: findings.map(({ restoreFrom, ...finding }): Finding => {
      if (!finding.path) return finding;
      if (restoreFrom) return { ...finding, fix: `${finding.fix} ${hints.forRestore(finding.path, restoreFrom)}` };
      return isOutsidePlan(finding) ? { ...finding, fix: hints.forUnplanned([finding]) } : finding;
    }),
    scopeFix: outside.length > 0 ? hints.forUnplanned(outside) : undefined,
  };
}

/** Gathering the hints takes several git calls, so it waits until a verdict needs them. */
export function fixHints(repo: Repo, state: BranchState, uncommitted?: ReadonlySet<string>): () => FixHints {
  return () => {
    const { range, spent } = state;
    // The output of a server or a CI job is read in another clone, whose uncommitted work is unknown here.
    const isReadElsewhere = !uncommitted && (repo.root === repo.gitDir || Boolean(process.env.CI));
    const checkout = isReadElsewhere ? undefined : findCheckout(repo, state);
    const restore = checkout && restoreCommandIn(repo, checkout.root);
    const landed = landedPaths(repo, state);
    const rebase = (spent.length > 0 || landed.size > 0) && rebaseCommand(repo, state);
    const committedChanges = diffTrees(repo, range.base, range.tip ?? range.base);
    const committed = new Set(committedChanges.map(({ path }) => path));
    const neverCommitted = new Set([...(uncommitted ?? [])].filter((path) => !committed.has(path)));
    // Undoing these in a later commit would still publish them.
    const published = publishedPaths(repo, state);
    const droppable = new Set(
      committedChanges
        .filter(mustLeaveHistory)
        .map(({ path }) => path)
        .filter((path) => !published.has(path)),
    );
    const isNew = (path: string) => committedChanges.some((change) => change.path === path && change.kind === 'add');
    const isEdited = checkout ? uncommittedIn(checkout.root) : () => false;
    const isUnrelated = Boolean(range.target) && range.base === emptyTree(repo);
    const needed = approvalSteps(repo, state, approveCommand(repo, state, checkout));

    function notNeeded(unplanned: readonly string[]): string[] {
      // Restoring what has landed would undo it on the target, and a file that the target renamed is not here yet.
      const paths = unplanned.filter((path) => !landed.has(path) && (committed.has(path) || neverCommitted.has(path)));
      if (paths.length === 0 || isUnrelated) return [];
      if (!restore) return [ASK_STATUS];
      const dropped = paths.filter((path) => droppable.has(path));
      const restored = paths.filter((path) => !droppable.has(path));
      const commands = [
        ...(dropped.length > 0 ? [dropCommand(repo, dropped), ...stashCommand(repo, checkout.root, dropped)] : []),
        ...(restored.length > 0 ? [restore(restored, realBase(range), neverCommitted)] : []),
      ];
      const isCommitted = restored.some((path) => committed.has(path));
      return [commands.join(' && '), ...(isCommitted ? [THEN_COMMIT] : [])];
    }

    /** Restoring the whole file would undo the planned work in it too. */
    function notNeededInside(findings: readonly Finding[]): string[] {
      const paths = findings.filter(isInsideFile).map(({ path = '' }) => path);
      if (paths.length === 0) return [];
      // Git would offer to delete a moved file, and a hunk may hold uncommitted work.
      if (paths.some((path) => isNew(path) || isEdited(path))) return ['put back only that part, by hand'];
      const words = paths.slice(0, MAX_PATCHED).map(fromRoot).join(' ');
      return [`put back only that part: git restore --patch -SW --source=${shortId(realBase(range))} -- ${words}`];
    }

    function undoSteps(findings: readonly Finding[]): string[] {
      const steps = [...notNeededInside(findings), ...notNeeded(wholeFiles(findings))];
      const isCommittedInside = findings.some((finding) => isInsideFile(finding) && committed.has(finding.path ?? ''));
      return isCommittedInside && !steps.includes(THEN_COMMIT) ? [...steps, THEN_COMMIT] : steps;
    }

    const leaveOut = `it shares no history with ${range.target?.label}; add ${JSON.stringify(`!${range.branch}`)} to "branches" in ${CONFIG_PATH} there`;
    return {
      forUnplanned: (findings) =>
        [
          ...labelled('Not code?', isUnrelated && range.branch ? [leaveOut] : []),
          ...labelled('First:', checkout?.command && !isUnrelated ? [checkout.command] : []),
          ...labelled('Merged?', rebase ? [`drop what ${range.target?.label} has already: ${rebase}`] : []),
          ...labelled('Not needed?', undoSteps(findings)),
          ...labelled('Needed?', needed),
        ].join('\n'),
      forRestore: (path, source) =>
        restore ? [checkout.command, restore([path], source)].filter(Boolean).join(' && ') : ASK_STATUS,
    };
  };
}

/** The worktree in which the judged branch can be changed. */
interface Checkout {
  root: string;
  /** The local branch, and the command that gets the user there, if they are not there now. */
  branch?: string;
  command?: string;
}

function findCheckout(repo: Repo, { range: { branch, tip } }: BranchState): Checkout | undefined {
  const head = resolveCommit(repo, 'HEAD');
  if (head === tip) return { root: repo.root };
  const format = '--format=%(refname:lstrip=2)%00%(worktreepath)';
  const branches = git(repo, ['for-each-ref', format, `--points-at=${tip}`, 'refs/heads/'])
    .split('\n')
    .map((line) => line.split('\0'));
  const [name, root] = branches.find(([candidate]) => candidate === branch) ?? branches[0] ?? [];
  if (root) {
    const folder = join(root, repoPath(repo, typedPath('.')));
    return existsSync(folder) ? { root, branch: name, command: `cd ${shellQuote(folder)}` } : undefined;
  }
  if (!name || !head || !tip) return undefined;
  // By default a switch overwrites an ignored file, such as .env, if the other branch tracks one of that name.
  const wouldOverwrite = diffTrees(repo, head, tip).some(
    ({ kind, path }) => kind === 'add' && statsOf(repo.root, path),
  );
  return {
    root: repo.root,
    branch: name,
    command: `git switch ${wouldOverwrite ? '--no-overwrite-ignore ' : ''}${shellQuote(name)}`,
  };
}

/** `--branch` is added where the person is unlikely to have the branch checked out in their own terminal. */
function approveCommand(repo: Repo, { range }: BranchState, checkout: Checkout | undefined): string {
  const isInCi = !checkout && repo.root !== repo.gitDir && Boolean(process.env.CI);
  const linkedBranch = () => (checkout && repo.gitDir !== repo.commonDir ? currentBranch(repo) : undefined);
  const branch = isInCi ? range.branch && `origin/${range.branch}` : (checkout?.branch ?? linkedBranch());
  return `git gates approve${branch ? ` --branch ${shellQuote(branch)}` : ''}`;
}

function approvalSteps(repo: Repo, { approvals, spent, range }: BranchState, command: string): string[] {
  const hasLanded = () => range.ontoTarget && recordsAt(repo, range.tip).some(isApproval);
  const renew = 'or, to go on under the spent approval, have a person run: git gates plan approve --again';
  const mayRenew = approvals.length === 0 && (spent.length > 0 || hasLanded());
  return [`have a person run: ${command}`, ...(mayRenew ? [renew] : [])];
}

function labelled(label: string, lines: readonly string[]): string[] {
  return lines.map((line, index) => `${(index === 0 ? label : '').padEnd(13)}${line}`);
}

/** The changed files that the target has with identical content, as after a squash merge. */
function landedPaths(repo: Repo, { range: { target, base }, changes }: BranchState): Set<string> {
  if (!target || target.commit === base) return new Set();
  const theirs = new Map(diffTrees(repo, base, target.commit).map(({ path, newId }) => [path, newId]));
  return new Set(changes.filter(({ path, newId }) => theirs.get(path) === newId).map(({ path }) => path));
}

/** The rebase that drops what has landed. A plain one would replay squashed commits, which conflict with the squash. */
function rebaseCommand(repo: Repo, { range: { target, base, tip }, spent }: BranchState): string | undefined {
  if (!target || !tip) return undefined;
  const revisions = (...args: string[]) =>
    git(repo, ['rev-list', ...args])
      .split('\n')
      .filter(Boolean);
  // The target may have edited the same lines since, so compare with the commit that brought the approval.
  const [landing = target.commit] =
    spent.length > 0 ? revisions('--first-parent', '--max-count=1', target.commit, '--', ...spent) : [];
  const landedTree = git(repo, ['rev-parse', `${landing}^{tree}`]);
  const lastLanded = revisions('--first-parent', `--max-count=${MAX_COMMITS_TRIED}`, tip, `^${base}`, '--').find(
    (commit) => tryGit(repo, ['merge-tree', '--write-tree', landing, commit]) === landedTree,
  );
  const onto = shellQuote(target.label);
  return lastLanded ? `git rebase --onto ${onto} ${shortId(lastLanded)}` : `git rebase ${onto}`;
}
