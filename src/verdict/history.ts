// The history gate: a file that was refused must not reach the remote in an earlier commit.
import { hasHarmlessDrafts, isNamedLikeKey, mustLeaveHistory, newContentExemptBy } from '../branch/drafts.ts';
import {
  declinedFiles,
  type RefusedFile,
  refusedFiles,
  rememberRefusedFiles,
  UNCOMMITTED,
} from '../branch/refusals.ts';
import type { BranchState } from '../branch/state.ts';
import { isRecordPath } from '../config/paths.ts';
import type { Config } from '../config/schema.ts';
import { blocks, type Finding } from '../findings/finding.ts';
import { allows, Grants } from '../gates/grants.ts';
import { isUnplanned } from '../gates/scope.ts';
import { type Change, diffTrees, parseRawDiff, RAW_DIFF_FLAGS } from '../git/diff.ts';
import { listTree } from '../git/objects.ts';
import { findOriginals } from '../git/renames.ts';
import { type Repo, upToRoot } from '../git/repo.ts';
import { cachedGit, type GitQuery, git, gitFields, isObjectId, tryGit } from '../git/run.ts';
import { isPlainFile } from '../lib/file-modes.ts';
import { groupBy, memoize, once } from '../lib/grouping.ts';
import { parentsOf } from '../lib/platform.ts';
import { mayHoldKeys } from '../lib/test-paths.ts';
import { printable, shellQuote } from '../lib/text.ts';
import { declinedPaths, declinesFiles } from '../records/task.ts';

/** What a verdict needs to know to judge the commits that a push would upload. */
export interface Upload {
  /** The commits that the remote has. By default, those of every tracking branch. */
  held?: readonly string[];
  /** Who refuses the files that this verdict blocks. A server remembers nothing. */
  by: RefusedFile['by'] | 'server';
}

const LONGEST_COMMAND = 600;

/** The changes that these findings block, and that must not stay in the history. */
export function refusedChanges({ changes }: BranchState, findings: readonly Finding[]): Change[] {
  const blocked = new Set(
    findings
      .filter(blocks)
      .filter(isUnplanned)
      .map(({ path }) => path),
  );
  return changes.filter((change) => blocked.has(change.path) && mustLeaveHistory(change));
}

/** Remembers what `findings` refuse, and blocks the refused content that the commits still hold. */
export function judgeHistory(
  repo: Repo,
  state: BranchState,
  findings: readonly Finding[],
  { upload, uncommitted }: { upload?: Upload; uncommitted?: ReadonlySet<string> },
): Finding[] {
  if (!upload) return [];
  const refused = refusedChanges(state, findings);
  const committed = refused.filter(({ path }) => !uncommitted?.has(path));
  const sensitive = refused.filter(({ path }) => !hasHarmlessDrafts(path));
  // Uncommitted content may still be moved to where it was planned, so only its path is remembered.
  const marks = sensitive
    .filter(({ path }) => uncommitted?.has(path))
    .map(({ path }) => ({ path, newId: UNCOMMITTED }));
  const sensitivePaths = new Set(sensitive.map(({ path }) => path));
  const drafts =
    sensitive.length > 0 ? unplannedVersions(repo, state, (path) => sensitivePaths.has(path), upload.held) : [];
  if (upload.by !== 'server') rememberRefusedFiles(repo, [...committed, ...marks, ...drafts], upload.by);
  // A file that is blocked as it stands has its own finding, with the same remedy.
  const blocked = new Set(refused.map(({ path }) => path));
  const paths = [...leftInHistory(repo, state, upload.held).keys()].filter((path) => !blocked.has(path));
  const fix = [
    `Take it out of the commits that are not pushed. Your files stay as they are: ${dropCommand(repo, paths)}`,
    'If it may be published, have a person run: git gates waive history --reason TEXT',
  ].join('\n');
  const message = 'a commit to be pushed still holds content that was not approved';
  return paths.map((path) => ({ code: 'history/refused', severity: 'block', path, message, fix }));
}

/** An answer is about the content that was shown. The other versions of a refused file stay refused, whatever it grants. */
export function refuseUnseenVersions(repo: Repo, state: BranchState, shown: readonly Change[]): void {
  const shownIds = new Map(shown.map(({ path, newId }) => [path, newId]));
  const versions = unplannedVersions(repo, state, guardedPaths(refusedFiles(repo), state));
  const unseen = versions.filter(({ path, newId }) => shownIds.get(path) !== newId);
  rememberRefusedFiles(repo, unseen, 'person');
}

/** Tells the files of which only seen or planned versions may go up: key files, and refused ones that may hold keys. */
function guardedPaths(refused: readonly RefusedFile[], { policy, rejections }: BranchState): (path: string) => boolean {
  const { scope } = policy;
  // A decline's record also reaches other clones and the server.
  const paths = new Set([...refused.map(({ path }) => path), ...declinedPaths(rejections).keys()]);
  const isExempt = newContentExemptBy(scope.exempt);
  const isKeyFile = (path: string) => isNamedLikeKey(path) && !isExempt(path);
  return (path) => isKeyFile(path) || (paths.has(path) && !hasHarmlessDrafts(path));
}

/** The versions of some files that a push would upload, and that no approval in force covers. */
function unplannedVersions(
  repo: Repo,
  state: BranchState,
  isWanted: (path: string) => boolean,
  held?: readonly string[],
): Change[] {
  const entriesFor = contentGrants(repo, state);
  const isCovered = ({ path, newId }: Change) =>
    entriesFor(path).some(({ frozen }) => frozen === undefined || frozen?.endsWith(newId));
  return versionsIn(repo, unpushedOf(repo, state, held)).filter(
    (change) => isWanted(change.path) && !isCovered(change),
  );
}

/** Makes a function that gives the entries which plan content at a path. A `delete` plans none, nor a `modify` for a new file. */
function contentGrants(repo: Repo, { approvals, rejections, range }: BranchState) {
  const grants = new Grants(approvals);
  const declined = declinedPaths(rejections);
  const onBase = once(() => new Set(listTree(repo, range.base).map(({ path }) => path)));
  return memoize((path) => {
    if (grants.of(path).length === 0) return [];
    const kind = onBase().has(path) ? 'modify' : 'add';
    const entries = declined.has(path.normalize('NFC')) ? grants.exactly(path) : grants.forChange({ path, kind });
    return allows(entries, kind) ? entries : [];
  });
}

/** What the remote lacks. Commits are newest first. */
interface Unpushed {
  commits: string[];
  /** By id, each with one of its paths. */
  objects: Map<string, string>;
}

export function unpushedQuery(tip: string, held: readonly string[], ...flags: string[]): GitQuery {
  const args = ['rev-list', '--objects', '--ignore-missing', '--stdin', ...flags];
  return { args, input: `${[tip, ...held.map((id) => `^${id}`)].join('\n')}\n` };
}

function readUnpushed(repo: Repo, tip: string, held: readonly string[], ...flags: string[]): Unpushed {
  const output = cachedGit(repo, [tip, ...held, ...flags], unpushedQuery(tip, held, ...flags));
  const rows = output.toString().split('\n').filter(Boolean);
  // Every object but a commit is followed by a name, which may be empty.
  const commits = rows.filter(isObjectId);
  const withPath = (row: string) => {
    const [id = ''] = row.split(' ', 1);
    return [id, row.slice(id.length + 1)] as const;
  };
  return { commits, objects: new Map(rows.map(withPath)) };
}

function unpushedOf(repo: Repo, { range: { tip, base } }: BranchState, held?: readonly string[]): Unpushed {
  if (!tip || tip === base) return { commits: [], objects: new Map() };
  return held ? readUnpushed(repo, tip, [base, ...held]) : readUnpushed(repo, tip, [base], '--not', '--remotes');
}

/** The versions of files that these commits bring, less those that the remote has. A merge shows the target's too. */
function versionsIn(repo: Repo, { commits, objects }: Unpushed): Change[] {
  return commits.length > 0 ? changesIn(repo, commits).filter(({ newId }) => objects.has(newId)) : [];
}

/** With no path, `drop` takes all that is refused, which serves for a list that no command line should hold. */
export function dropCommand(repo: Repo, paths: readonly string[]): string {
  const up = upToRoot(repo);
  const words = paths.map((path) => shellQuote(path.startsWith('-') ? `./${path}` : path)).join(' ');
  const fits = words.length <= LONGEST_COMMAND && paths.every((path) => printable(path) === path);
  return fits ? `git ${up ? `-C ${up} ` : ''}gates drop ${words}` : 'git gates drop';
}

/** The refused content in the commits that the remote lacks: the ids of each path's refused versions. */
export function leftInHistory(repo: Repo, state: BranchState, held?: readonly string[]): Map<string, string[]> {
  const { range, changes, approvals, policy } = state;
  if (!range.tip || range.tip === range.base) return new Map();
  const unpushed = unpushedOf(repo, state, held);
  const remembered = refusedFiles(repo);
  const refused = [
    ...remembered.filter(({ id }) => unpushed.objects.has(id)),
    ...editedCopies(repo, state, remembered, unpushed),
  ];
  const declinedEntries = state.rejections.filter(declinesFiles).flatMap(({ entries }) => entries);
  const declinedAdditions = new Set(declinedEntries.filter(({ kind }) => kind === 'add').map(({ path }) => path));
  const isSensitive = guardedPaths(remembered, state);
  const isGuarded = (path: string) => isSensitive(path) || declinedAdditions.has(path);
  if (refused.length === 0 && !mayHoldDrafts(repo, state, unpushed, isGuarded)) return new Map();
  const versions = versionsIn(repo, unpushed);
  const changed = new Set(changes.filter(({ kind }) => kind !== 'delete').map(({ path }) => path));
  const entriesFor = contentGrants(repo, state);
  const grants = new Grants(approvals);
  const isExempt = newContentExemptBy(policy.scope.exempt);
  const isPlanned = (path: string) => changed.has(path) || entriesFor(path).length > 0 || isExempt(path);
  if (refused.length === 0 && !versions.some(({ path }) => isGuarded(path) && !isPlanned(path))) return new Map();

  const present = new Map(listTree(repo, range.tip).map(({ path, id }) => [path, id]));
  const refusedById = groupBy(refused, ({ id }) => id);
  const refusedPaths = new Set(refused.map(({ path }) => path));
  const renamed = refused.length > 0 ? renamedPaths(repo, unpushed.commits, present) : new Set<string>();

  const sensitiveRefusals = (id: string) => (refusedById.get(id) ?? []).filter(({ path }) => !hasHarmlessDrafts(path));
  const isDeclined = (id: string) => refusedById.get(id)?.some(({ by }) => by === 'person') ?? false;
  // Moving a refused file to where a pattern covers it does not approve it.
  const isMoved = (path: string, id: string) =>
    (isDeclined(id) || sensitiveRefusals(id).length > 0) &&
    !refusedPaths.has(path) &&
    grants.exactly(path).length === 0;
  // A person may have accepted a cleaned file that is not committed yet.
  const isPassedOver = (path: string, id: string) =>
    sensitiveRefusals(id).some((refusal) => refusal.path === path && refusal.by === 'person');
  const escapesScope = (path: string, id: string) => isMoved(path, id) || isPassedOver(path, id);
  // The scope gate judges the rest of what the tip holds.
  const judgedIds = new Set([...present].filter(([path, id]) => !escapesScope(path, id)).map(([, id]) => id));
  const isNamed = (path: string) => isNamedLikeKey(path) || grants.exactly(path).length > 0;
  const namedIds = new Set([...present].filter(([path]) => isNamed(path)).map(([, id]) => id));

  function isRefused({ path, newId }: Change): boolean {
    const refusals = refusedById.get(newId) ?? [];
    if (present.get(path) === newId) return escapesScope(path, newId);
    // Moving a key to where a pattern covers it does not approve it either.
    if (isNamedLikeKey(path) && !isPlanned(path) && !namedIds.has(newId)) return true;
    if (judgedIds.has(newId)) return false;
    if (hasHarmlessDrafts(path) && renamed.has(path)) return isDeclined(newId);
    if (!isPlanned(path)) return refusals.length > 0 || refusedPaths.has(path) || isGuarded(path);
    // The path is planned by now, with other content. That does not approve what it held before.
    return isDeclined(newId) || sensitiveRefusals(newId).length > 0;
  }

  const byPath = groupBy(versions.filter(isRefused), ({ path }) => path);
  return new Map([...byPath].map(([path, same]) => [path, same.map(({ newId }) => newId)]));
}

/** Whether a file may go up with other content than the tip's, which the scope gate judges. This spares most pushes a git call. */
function mayHoldDrafts(repo: Repo, { range }: BranchState, unpushed: Unpushed, isGuarded: (path: string) => boolean) {
  if (unpushed.commits.length <= 1) return false;
  const changes = diffTrees(repo, range.base, range.tree);
  // The list has one name for each content, so a key that was moved shows only under its new one.
  if (changes.some(({ kind, path }) => kind === 'add' && mayHoldKeys(path) && !isRecordPath(path))) return true;
  const judged = new Set(changes.map(({ newId }) => newId));
  // The list does not give types, and a folder may have been a file in an earlier commit.
  const folders = new Set(['', ...changes.flatMap(({ path }) => parentsOf(path))]);
  const isFolder = (path: string) => folders.has(path) && !isGuarded(path);
  return [...unpushed.objects].some(([id, path]) => !judged.has(id) && !isFolder(path));
}

/** The new files that hold a refused new file's content, edited. Each counts as a version of that file. */
function editedCopies(
  repo: Repo,
  { range, rejections }: BranchState,
  refused: readonly RefusedFile[],
  unpushed: Unpushed,
): RefusedFile[] {
  const declines = new Grants(rejections);
  const isDeclined = (path: string) => declines.of(path).length > 0;
  // What a gate refused is remembered for ever, so only keys and this push's own files are looked for.
  const isSought = ({ path, id, by }: RefusedFile) =>
    (by === 'person' && isDeclined(path)) ||
    isNamedLikeKey(path) ||
    (unpushed.objects.has(id) && !hasHarmlessDrafts(path));
  const sought = refused.filter(({ id }) => id !== UNCOMMITTED).filter(isSought);
  if (sought.length === 0) return [];
  const soughtPaths = new Set(sought.map(({ path }) => path));
  // A refused edit is mostly the base's own text, which anyone may copy.
  const onBase = new Set(listTree(repo, range.base, [...soughtPaths]).map(({ path }) => path));
  const originals = new Map(sought.filter(({ path }) => !onBase.has(path)).map((file) => [file.id, file]));
  const added = versionsIn(repo, unpushed).filter(
    ({ kind, path, newMode }) => kind === 'add' && isPlainFile(newMode) && !isDeclined(path) && !soughtPaths.has(path),
  );
  const found = findOriginals(
    repo,
    [...originals.keys()],
    added.map(({ newId }) => newId),
  );
  return [...found].map(([id, original]) => ({ ...(originals.get(original) as RefusedFile), id }));
}

/** The files that a person has declined, and that an object would upload. The remote has `held`. */
export function declinedPathsIn(repo: Repo, object: string, held: readonly string[]): string[] {
  const open = declinedFiles(repo);
  const declined = [...open, ...refusedFiles(repo).filter(({ by }) => by === 'person')];
  if (declined.length === 0) return [];
  const unpushed = readUnpushed(repo, object, [...held, ...held.map((commit) => `${commit}^{tree}`)]);
  const sensitive = new Set(open.map(({ path }) => path).filter((path) => !hasHarmlessDrafts(path)));
  const otherVersions = versionsIn(repo, unpushed).filter(({ path }) => sensitive.has(path));
  const files = [...declined.filter(({ id }) => unpushed.objects.has(id)), ...otherVersions];
  return [...new Set(files.map(({ path }) => path))];
}

/** The refused files and key files that an object would upload, where no verdict judges it. The remote has `held`. */
export function refusedPathsIn(repo: Repo, object: string, held: readonly string[], scope?: Config['scope']): string[] {
  const unpushed = readUnpushed(repo, object, [...held, ...held.map((commit) => `${commit}^{tree}`)]);
  const files: { path: string }[] = refusedFiles(repo).filter(({ id }) => unpushed.objects.has(id));
  if (scope && tryGit(repo, ['rev-parse', '--verify', '--quiet', `${object}^{tree}`])) {
    const isExempt = newContentExemptBy(scope.exempt);
    const present = listTree(repo, object).filter(({ id }) => unpushed.objects.has(id));
    const all = [...present, ...versionsIn(repo, unpushed)];
    files.push(...all.filter(({ path }) => isNamedLikeKey(path) && !isExempt(path)));
  }
  return [...new Set(files.map(({ path }) => path))];
}

/** What each of these commits changes, against each of its parents. */
export function changesIn(repo: Repo, commits: readonly string[]): Change[] {
  return parseRawDiff(diffEach(repo, commits, RAW_DIFF_FLAGS));
}

function diffEach(repo: Repo, commits: readonly string[], flags: readonly string[]): string[] {
  const input = `${commits.join('\n')}\n`;
  return gitFields(repo, ['diff-tree', '--stdin', '--root', '-m', '--no-commit-id', ...flags], { input });
}

/** The paths that these commits renamed, also with edits, to a file that is still there. `commits` are newest first. */
function renamedPaths(repo: Repo, commits: readonly string[], present: ReadonlyMap<string, string>): Set<string> {
  const fields = diffEach(repo, commits, ['-r', '-z', '--name-status', '--find-renames', '--diff-filter=R']);
  const renamed = new Set<string>();
  for (let index = 0; index < fields.length; index += 3) {
    const [from = '', to = ''] = fields.slice(index + 1, index + 3);
    if (present.has(to) || renamed.has(to)) renamed.add(from);
  }
  return renamed;
}

/** The paths that a commit of the branch has changed which some remote has already. No rewrite takes those back. */
export function publishedPaths(repo: Repo, { range: { tip, base } }: BranchState): Set<string> {
  if (!tip) return new Set();
  const own = (...flags: string[]) =>
    git(repo, ['rev-list', '--no-merges', tip, '--not', base, ...flags, '--']).split('\n');
  const unpushed = new Set(own('--remotes'));
  const pushed = own().filter((commit) => commit && !unpushed.has(commit));
  return new Set(pushed.length > 0 ? changesIn(repo, pushed).map(({ path }) => path) : []);
}
