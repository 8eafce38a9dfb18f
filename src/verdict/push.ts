// The verdict on each ref of a push, for the pre-push hook and for the server's pre-receive hook.
import { cacheConfig, ownConfig } from '../branch/policy.ts';
import { findRange, nearAncestors, type Range } from '../branch/range.ts';
import {
  fetchedRemotes,
  isFurtherUrl,
  notFetchedError,
  ownBranches,
  type Remote,
  remoteBranchLabel,
  tryListRemote,
} from '../branch/remote.ts';
import { branchStateOf, type StateOptions } from '../branch/state.ts';
import { defaultBranchConfig, holdsLandedWork, likelyDefaultCommit } from '../branch/targets.ts';
import { compileGlobs } from '../config/glob.ts';
import { CONFIG_PATH } from '../config/paths.ts';
import { exitCodeOf, type Finding } from '../findings/finding.ts';
import { isZeroId, preloadObjects, readObjects } from '../git/objects.ts';
import { currentBranch, gitConfig, type Repo, resolveCommit } from '../git/repo.ts';
import { git, tryGit } from '../git/run.ts';
import { GatesError } from '../lib/error.ts';
import { listSome, printable, shellQuote } from '../lib/text.ts';
import { describeError } from '../output/exit.ts';
import { marks, printError } from '../output/terminal.ts';
import { isOutsidePlan } from './fix-hints.ts';
import { judgeForReview, type ReviewOptions } from './for-review.ts';
import { formatPush } from './format.ts';
import { declinedPathsIn, refusedPathsIn } from './history.ts';
import { readAhead } from './read-ahead.ts';
import { judge } from './verdict.ts';

/** One line of a push, as the remote will see it. Either id is zeros where there is none. */
interface RefUpdate {
  ref: string;
  oldId: string;
  newId: string;
}

const BRANCH_PREFIX = 'refs/heads/';
const TAG_PREFIX = 'refs/tags/';
/** Refs that a server turns into a branch or a pull request, or that stand in for a branch's commits. */
const CODE_REFS =
  /^refs\/(heads|tags|for|for-review|drafts|publish|changes|pull|pull-requests|merge-requests|remotes|namespaces|replace)\//;

/** A forge keeps each pull request's head here. That lands nothing, and a refusal would keep a fork from opening one. */
const PULL_REQUEST_REFS = /^refs\/(pull|pull-requests|merge-requests)\/\d+\//;

type PushOptions = ReviewOptions & StateOptions;

/** The verdict of a server on a push. It reads objects, and runs nothing that was pushed. */
export function judgeReceived(repo: Repo, updates: readonly RefUpdate[]): Promise<number> {
  const known = { ...ownBranches(repo), head: currentBranch(repo) };
  const judged = updates.filter(({ ref }) => !PULL_REQUEST_REFS.test(ref));
  // Gitea sets this for its hooks when the push is its own merge button's.
  const isForgeMerge = Number(process.env.GITEA_PR_ID) > 0;
  return judgePush(repo, { known }, judged, { evidence: 'required-trailers', requireHistory: true, isForgeMerge });
}

/** Judges every ref of a push, prints the findings, and returns the worst exit code. */
export async function judgePush(
  repo: Repo,
  remote: Remote,
  updates: readonly RefUpdate[],
  options: PushOptions,
): Promise<number> {
  const written = updates.filter(({ newId }) => !isZeroId(newId));
  const others = written.filter((update) => !isTag(update));
  const pushes = readPushes(repo, remote, [...others, ...tagsBeyondBranches(repo, remote, written)]);
  const differsFromFetch = ({ branch, oldId }: Push) => (remote.known.commits.get(branch) ?? oldId) !== oldId;
  if (pushes.some(differsFromFetch) && isFurtherUrl(repo, remote)) {
    remote.mirrored = { name: remote.name, known: structuredClone(remote.known) };
  }
  // The ids that the push reports are newer than those of the last fetch.
  for (const { branch, oldId, hasOld } of pushes.filter((push) => push.ref.startsWith(BRANCH_PREFIX))) {
    if (hasOld) remote.known.commits.set(branch, oldId);
    else if (isZeroId(oldId)) remote.known.commits.delete(branch);
  }

  let exitCode = 0;
  for (const push of pushes) {
    const code = await judgeRef(repo, remote, push, options).catch((error) => {
      printError(describeError(error, `Push of ${push.branch} blocked: `));
      return 2;
    });
    exitCode = Math.max(exitCode, code);
  }
  return exitCode;
}

const isTag = ({ ref }: RefUpdate) => ref.startsWith(TAG_PREFIX);

/** The tags whose commit no remote branch holds, nor a branch of this push. Each comes with its commit's id. */
function tagsBeyondBranches(repo: Repo, remote: Remote, updates: readonly RefUpdate[]): RefUpdate[] {
  const tags = updates.filter(isTag);
  if (tags.length === 0) return [];
  const commits = readObjects(
    repo,
    tags.map(({ newId }) => `${newId}^{commit}`),
  );
  const onContent = tags.filter((_, index) => !commits[index]);
  const pushed = updates.filter(({ ref }) => ref.startsWith(BRANCH_PREFIX)).map(({ newId }) => newId);
  for (const tag of onContent) refuseRefusedContent(repo, remote, tag, pushed);
  const peeled = tags.map((tag, index) => ({ ...tag, newId: commits[index]?.id ?? '' })).filter(({ newId }) => newId);
  const beyond = (candidates: RefUpdate[], heads: Iterable<string>) => {
    const revisions = [...candidates.map(({ newId }) => newId), ...Array.from(heads, (id) => `^${id}`)];
    const input = `${revisions.join('\n')}\n`;
    const unheld = new Set(git(repo, ['rev-list', '--ignore-missing', '--stdin'], { input }).split('\n'));
    return candidates.filter(({ newId }) => unheld.has(newId));
  };
  const { known, upstream } = remote;
  const landed = likelyDefaultCommit(known);
  const unknown = beyond(peeled, [...pushed, ...(landed ? [landed] : []), ...(upstream?.known.commits.values() ?? [])]);
  // Asking the remote may prompt for a password again, so it is the last resort.
  return unknown.length > 0 ? beyond(unknown, presentHeads(repo, remote)) : [];
}

/** A ref to a file, a tree or other data has no branch to judge, but it publishes what it holds. */
function refuseRefusedContent(repo: Repo, remote: Remote, { ref, newId }: RefUpdate, pushed: string[]): void {
  const config = defaultBranchConfig(repo, remote);
  const isJudged = config && compileGlobs(config.branches)(ref.slice('refs/'.length));
  const held = [...remote.known.commits.values(), ...pushed];
  refusePaths(ref, refusedPathsIn(repo, newId, held, isJudged ? config.scope : undefined));
}

function refusePaths(ref: string, paths: readonly string[]): void {
  if (paths.length === 0) return;
  throw new GatesError(
    `${printable(ref)} holds content that was not approved: ${printable(listSome(paths))}`,
    `Push without it, or delete it: git update-ref -d ${shellQuote(ref)}`,
  );
}

/** The remote's branches right now. A tracking branch may be stale, so it stands in only for a tip that is not fetched. */
function presentHeads(repo: Repo, remote: Remote): string[] {
  if (!remote.ask) return [...remote.known.commits.values()];
  const live = [...(tryListRemote(remote)?.commits ?? [])];
  const fetched = readObjects(
    repo,
    live.map(([, commit]) => commit),
  );
  return live.map(([branch, commit], index) =>
    fetched[index] ? commit : (remote.known.commits.get(branch) ?? commit),
  );
}

interface Push extends RefUpdate {
  branch: string;
  tree: string;
  hasOld: boolean;
  /** The remote had this branch at the last fetch or push, and no longer does. */
  wasDeleted: boolean;
}

/** One git call reads each update's tree, old tip and config, and the config and scripts of the likely default branch. */
function readPushes(repo: Repo, { known }: Remote, updates: readonly RefUpdate[]): Push[] {
  const likelyDefault = likelyDefaultCommit(known);
  const objects = preloadObjects(repo, [
    ...updates.flatMap(({ oldId, newId }) => [`${newId}^{tree}`, oldId, `${newId}:${CONFIG_PATH}`]),
    ...updates.flatMap(({ newId }) => nearAncestors(newId)),
    ...(likelyDefault ? [`${likelyDefault}:package.json`, `${likelyDefault}:${CONFIG_PATH}`] : []),
  ]);
  if (likelyDefault) cacheConfig(likelyDefault, objects.at(-1));
  return updates.map((update, index) => {
    const [treeObject, old, config] = objects.slice(3 * index, 3 * index + 3);
    const tree = treeObject?.id ?? update.newId;
    cacheConfig(tree, config);
    const branch = update.ref.replace(/^refs\/(heads\/)?/, '');
    const wasDeleted = isZeroId(update.oldId) && known.commits.has(branch);
    return { ...update, branch, tree, hasOld: old !== undefined, wasDeleted };
  });
}

async function judgeRef(repo: Repo, remote: Remote, push: Push, options: PushOptions): Promise<number> {
  const { branch, tree, oldId, newId, hasOld } = push;
  if (isDataRef(repo, remote, push)) {
    refuseRefusedContent(repo, remote, push, hasOld ? [oldId] : []);
    return 0;
  }
  const config = defaultBranchConfig(repo, remote) ?? ownConfig(repo, tree);
  if (!config) {
    printError(`${marks.warn} gates: ${printable(branch)} was not judged: neither it nor a target has ${CONFIG_PATH}`);
    return 0;
  }
  const held = [...remote.known.commits.values(), ...(remote.mirrored?.known.commits.values() ?? [])];
  if (!compileGlobs(config.branches)(branch)) {
    refusePaths(push.ref, declinedPathsIn(repo, newId, held));
    printError(`${marks.note} gates: ${printable(branch)} was not judged: the config's "branches" leaves it out`);
    return 0;
  }
  const range = findRange(
    repo,
    { branch, tip: newId, tree, replaces: hasOld && !isTag(push) ? oldId : undefined },
    remote,
    config,
  );
  if (range.ontoTarget && !hasOld && !isZeroId(oldId)) throw notFetchedError(remote, branch);
  refuseOldTargetName(repo, range);
  const isServer = repo.root === repo.gitDir;
  const upload = { by: isServer ? 'server' : 'push', held } as const;
  await readAhead(repo, range, newId, held);
  const state = branchStateOf(repo, range, () => config, options);
  if (push.wasDeleted && state.approvals.length > 0) requireFetchedTarget(remote, range);
  // Nobody reviews a tag.
  const verdict = await (isTag(push) ? judge : judgeForReview)(repo, state, { ...options, upload });
  const moved = verdict.findings.some(isOutsidePlan) && movedTarget(repo, remote, range);
  if (moved && resolveCommit(repo, moved.commit)) {
    remote.known.commits.set(moved.branch, moved.commit);
    return judgeRef(repo, remote, push, options);
  }
  if (moved) verdict.findings.push(staleTarget(remote, moved.branch));
  if (verdict.findings.some(isOutsidePlan)) verdict.findings.push(...otherRemoteNotes(repo, remote, range));
  printError(formatPush(verdict));
  if (isTag(push) && verdict.decision === 'BLOCK') printError(tagAdvice(push));
  return exitCodeOf(verdict.findings);
}

/**
 * After a rename, `git push origin main` from an old clone would make that stale branch the target again, and every
 * approval that has landed since would count once more.
 */
function refuseOldTargetName(repo: Repo, { branch, fallback, target, base }: Range): void {
  if (!branch || !target || !fallback?.missing.includes(branch)) return;
  const isBehind = base !== target.commit;
  // A target that is new, such as a first `develop`, has never been this clone's upstream.
  const hasExisted = gitConfig(repo, `branch.${branch}.merge`) === BRANCH_PREFIX + branch;
  if (!isBehind && !hasExisted) return;
  if (!holdsLandedWork(repo, target.commit, fallback.branch)) return;
  throw new GatesError(
    `${branch} does not exist there, and ${target.label} has taken its place${isBehind ? ', with work that this push lacks' : ''}`,
    `Switch to the new name: git switch ${shellQuote(fallback.branch)}`,
  );
}

/**
 * A forge deletes a branch when it merges it, so its approval may be spent. Git tells the hook of the deletion for free,
 * which spares all other pushes this call to the remote.
 */
function requireFetchedTarget(remote: Remote, range: Range): void {
  const branch = targetBranchOf(remote, range);
  // A further push URL may never have had the branch.
  if (!branch || range.ontoTarget || remote.mirrored) return;
  const present = remote.ask?.().commits.get(branch);
  if (!present || present === range.target?.commit) return;
  throw new GatesError(
    `${range.branch} was deleted there and ${range.target?.label} has moved since the last fetch, so its approval may have landed`,
    notFetchedError(remote, branch).fix,
  );
}

function targetBranchOf(remote: Remote, { target }: Range): string | undefined {
  return [...remote.known.commits.keys()].find((name) => remoteBranchLabel(remote, name) === target?.label);
}

/** A ref in which some tool keeps its data: not a branch, and sharing no history with the project. */
function isDataRef(repo: Repo, { known }: Remote, { ref, newId }: Push): boolean {
  if (CODE_REFS.test(ref)) return false;
  if (!resolveCommit(repo, newId)) return true;
  // The config marks the project's own history, so a ref that merely deletes it is still judged.
  if (git(repo, ['rev-list', '--max-count=1', '--full-history', newId, '--', CONFIG_PATH])) return false;
  return !tryGit(repo, ['merge-base', newId, likelyDefaultCommit(known) ?? 'HEAD']);
}

/**
 * Where the target is now, if it has moved since the last fetch. Pulling one branch brings in the target's commits
 * that were merged into it elsewhere, but leaves the tracking branch behind, so they look like the branch's own.
 */
function movedTarget(repo: Repo, remote: Remote, range: Range): { branch: string; commit: string } | undefined {
  const { target, ontoTarget } = range;
  const branch = targetBranchOf(remote, range);
  if (ontoTarget || !branch || !mayHoldOthersWork(repo, range)) return undefined;
  const commit = tryListRemote(remote)?.commits.get(branch);
  return commit && commit !== target?.commit ? { branch, commit } : undefined;
}

/** Asking the remote may prompt for a password again, so it is done only if the branch has a merge or others' commits. */
function mayHoldOthersWork(repo: Repo, { target, tip }: Range): boolean {
  const me = tryGit(repo, ['var', 'GIT_COMMITTER_IDENT']) ?? '';
  return git(repo, ['rev-list', '--no-commit-header', '--format=<%ce>%x00%P', `${target?.commit}..${tip}`, '--'])
    .split('\n')
    .map((line) => line.split('\0'))
    .some(([committer = '', parents = '']) => !me.includes(committer) || parents.includes(' '));
}

function tagAdvice({ ref, branch }: Push): string {
  const name = shellQuote(ref.slice(TAG_PREFIX.length));
  return [
    `  The tag ${name} is judged because no branch of the remote holds its commit.`,
    `  An approval or a fix is a new commit, so move the tag there afterwards: git tag --force --annotate ${name}`,
    `  For releases that tag a build commit, a person can add ${JSON.stringify(`!${branch}`)}, or a pattern, to "branches" in ${CONFIG_PATH}.\n`,
  ].join('\n');
}

/** When a fork or a mirror is brought up to date, the changes are those of another remote's target. */
function otherRemoteNotes(repo: Repo, remote: Remote, { target, base, tip }: Range): Finding[] {
  const branch = target?.label.slice(remote.name ? remote.name.length + 1 : 0);
  if (!branch || !tip) return [];
  const holdsSome = ({ known }: Remote) => {
    const commit = known.commits.get(branch);
    const shared = commit && tryGit(repo, ['merge-base', commit, tip]);
    return shared && shared !== base && tryGit(repo, ['merge-base', '--is-ancestor', base, shared]) !== undefined;
  };
  const source = fetchedRemotes(repo).find((other) => other.name !== remote.name && holdsSome(other));
  if (!source?.name) return [];
  return [
    {
      code: 'scope/stale-target',
      severity: 'warn',
      message: `${remoteBranchLabel(source, branch)} has some of these commits already, so some of these changes may be its own`,
      fix: `If this push goes to a fork or a mirror of ${source.name}, undo nothing. Have a person run: git config gates.upstream ${shellQuote(source.name)}`,
    },
  ];
}

function staleTarget(remote: Remote, branch: string): Finding {
  return {
    code: 'scope/stale-target',
    severity: 'warn',
    message: `${remoteBranchLabel(remote, branch)} has moved since the last fetch, so some of these changes may be its own`,
    fix: notFetchedError(remote, branch).fix,
  };
}
