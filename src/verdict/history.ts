// The history gate: content that may not be pushed must not reach the remote in an earlier commit either.
import { hasContent, isEmptyBlob, type RefusedFile, refusedFiles, rememberRefusedFiles } from '../branch/refusals.ts';
import type { BranchState } from '../branch/state.ts';
import { APPROVALS_FOLDER, isRecordPath } from '../config/paths.ts';
import { blocks, type Finding } from '../findings/finding.ts';
import { Grants } from '../gates/grants.ts';
import { isUnplanned } from '../gates/scope.ts';
import { type Change, parseRawDiff, RAW_DIFF_FLAGS } from '../git/diff.ts';
import { listTree, readBlobs, type TreeEntry } from '../git/objects.ts';
import { type Repo, upToRoot } from '../git/repo.ts';
import { git, gitFields } from '../git/run.ts';
import { MEGABYTE } from '../lib/files.ts';
import { groupBy } from '../lib/grouping.ts';
import { mayHoldKeys } from '../lib/test-paths.ts';
import { printable, shellQuote } from '../lib/text.ts';
import { parseRecords } from '../records/kinds.ts';
import { isApproval } from '../records/record.ts';
import { readAddedRecords } from '../records/stored.ts';

/** What a verdict needs to know to judge the commits that a push would upload. */
export interface Upload {
  /** The commits that the remote has. By default, those of every tracking branch. */
  held?: readonly string[];
  /** Who refuses the files that this verdict blocks. */
  by: RefusedFile['by'];
}

/** What the scope gate would block, if the branch had these changes. */
type ScopeGate = (changes: Change[]) => Finding[];

const LONGEST_COMMAND = 600;
const MOST_COMPARED_BYTES = 5 * MEGABYTE;

/** The changes that these findings block whole, and that must not stay in the history. */
export function refusedChanges({ changes }: BranchState, findings: readonly Finding[]): Change[] {
  const outside = findings.filter(blocks).filter(isUnplanned);
  const paths = new Set(outside.filter(({ code }) => code !== 'scope/unplanned-definition').map(({ path }) => path));
  return changes.filter((change) => paths.has(change.path) && hasContent(change));
}

/** Remembers what `findings` refuse, and blocks the unapproved content that the commits still hold. */
export function judgeHistory(
  repo: Repo,
  state: BranchState,
  findings: readonly Finding[],
  scopeGate: ScopeGate,
  { upload, uncommitted }: { upload?: Upload; uncommitted?: ReadonlySet<string> },
): Finding[] {
  if (!upload) return [];
  const refused = refusedChanges(state, findings);
  rememberRefusedFiles(
    repo,
    refused.filter(({ path }) => !uncommitted?.has(path)),
    upload.by,
  );
  // A file that is blocked as it stands has its own finding, with the same remedy.
  const blocked = new Set(refused.map(({ path }) => path));
  const paths = [...leftInHistory(repo, state, scopeGate, upload.held).keys()].filter((path) => !blocked.has(path));
  const fix = [
    `Take it out of the commits that are not pushed. Your files stay as they are: ${dropCommand(repo, paths)}`,
    'If it may be published, have a person run: git gates waive history --reason TEXT',
  ].join('\n');
  const message = 'a commit to be pushed still holds content that was not approved';
  return paths.map((path) => ({ code: 'history/refused', severity: 'block', path, message, fix }));
}

/** With no path, `drop` takes all that is refused, which serves for a list that no command line should hold. */
export function dropCommand(repo: Repo, paths: readonly string[]): string {
  const up = upToRoot(repo);
  const words = paths.map((path) => shellQuote(path.startsWith('-') ? `./${path}` : path)).join(' ');
  const fits = words.length <= LONGEST_COMMAND && paths.every((path) => printable(path) === path);
  return fits ? `git ${up ? `-C ${up} ` : ''}gates drop ${words}` : 'git gates drop';
}

/** The unapproved content in the commits that the remote lacks: the ids of those versions, by path. */
export function leftInHistory(
  repo: Repo,
  state: BranchState,
  scopeGate: ScopeGate,
  held?: readonly string[],
): Map<string, string[]> {
  const { tip, base } = state.range;
  if (!tip || tip === base) return new Map();
  const input = [tip, ...[base, ...(held ?? [])].map((id) => `^${id}`)].join('\n').concat('\n');
  const revList = (...flags: string[]) =>
    git(repo, ['rev-list', '--ignore-missing', '--stdin', ...flags], { input }).split('\n');
  const onNoRemote = ['--not', '--remotes'];
  const notHeld = held ? [] : onNoRemote;

  const uploaded = blobPaths(revList(...LIST_BLOBS, ...notHeld));
  const refusals = refusedFiles(repo).filter(({ id }) => uploaded.has(id));
  const changed = new Set(state.changes.map(({ path }) => path));
  const isJudged = (path: string) => changed.has(path) || isRecordPath(path);
  if (refusals.length === 0 && [...uploaded.values()].every(isJudged)) return new Map();

  const commits = revList(...notHeld);
  const versions = changesIn(repo, commits).filter(({ path, newId }) => uploaded.has(newId) && !isRecordPath(path));
  const ends = { base: filesAt(repo, base), tip: filesAt(repo, tip), renamed: renames(repo, commits) };
  const tipIds = new Set([...ends.tip.values()].map(({ id }) => id));
  const earlier = versions.filter(({ newId }) => !tipIds.has(newId));

  // What another remote has is no longer this clone's to keep back, unless it was refused here.
  const unpublished = held ? blobPaths(revList(...LIST_BLOBS, ...onNoRemote)) : uploaded;
  const unplanned = unplannedPaths(repo, state, earlier, ends, scopeGate);
  const refusalsOf = groupBy(refusals, ({ id }) => id);
  const isUnplannedVersion = ({ path, newId }: Change) =>
    unplanned.has(path) && (unpublished.has(newId) || refusalsOf.has(newId));

  // Approving a file with other content does not approve what it held before. `status` sees work that is half done.
  const isRefused = ({ newId }: Change) => refusalsOf.get(newId)?.some(({ by }) => by !== 'status');
  const refusedPaths = new Set(withOwnLines(repo, earlier.filter(isRefused), ends).map(({ path }) => path));
  const suspects = earlier.filter((version) => isUnplannedVersion(version) || refusedPaths.has(version.path));

  // Nor does moving a refused file to where a pattern covers it.
  const grants = new Grants(state.approvals);
  const isMoved = ({ path, newId }: Change) => {
    const names = refusalsOf.get(newId)?.map((refusal) => refusal.path) ?? [];
    return names.some(mayHoldKeys) && !names.includes(path) && grants.exactly(path).length === 0;
  };
  const movedIds = new Set(
    versions.filter((version) => ends.tip.get(version.path)?.id === version.newId && isMoved(version)).map(idOf),
  );
  const moved = versions.filter(({ newId }) => movedIds.has(newId));

  const byPath = groupBy([...withOwnLines(repo, suspects, ends), ...moved], ({ path }) => path);
  return new Map([...byPath].map(([path, same]) => [path, same.map(idOf)]));
}

const idOf = ({ newId }: Change) => newId;

const LIST_BLOBS = ['--objects', '--filter=object:type=blob'];

/** Each blob that `rev-list` printed, with one of its paths. A commit's line has no path. */
function blobPaths(lines: readonly string[]): Map<string, string> {
  const paths = new Map<string, string>();
  for (const line of lines) {
    const space = line.indexOf(' ');
    if (space > 0) paths.set(line.slice(0, space), line.slice(space + 1));
  }
  return paths;
}

/** The files at both ends of the branch, and the last name of each file that was renamed on the way. */
interface Ends {
  base: Map<string, TreeEntry>;
  tip: Map<string, TreeEntry>;
  renamed: Map<string, string>;
}

const filesAt = (repo: Repo, tree: string) => new Map(listTree(repo, tree).map((file) => [file.path, file]));

/** Of the files that the branch changed and put back, those that could not have been pushed as they were. */
function unplannedPaths(repo: Repo, state: BranchState, versions: Change[], ends: Ends, scopeGate: ScopeGate) {
  const differs = (path: string) => ends.tip.get(path)?.id !== ends.base.get(path)?.id;
  const undone = versions.filter(({ path }) => !differs(path) && !differs(ends.renamed.get(path) ?? path));
  if (undone.length === 0) return new Set<string | undefined>();

  const grants = new Grants(approvalsEverHeld(repo, state));
  const fromBase = (version: Change): Change => {
    const absent = { id: '0'.repeat(version.newId.length), mode: '000000' };
    const { id, mode } = ends.base.get(version.path) ?? absent;
    return { ...version, kind: ends.base.has(version.path) ? 'modify' : 'add', oldId: id, oldMode: mode };
  };
  const ungranted = undone.filter(({ path }) => grants.of(path).length === 0);
  const byPath = new Map([...state.changes, ...ungranted.map(fromBase)].map((change) => [change.path, change]));
  const blocked = new Set(scopeGate([...byPath.values()]).map(({ path }) => path));
  return new Set(ungranted.map(({ path }) => path).filter((path) => blocked.has(path)));
}

/** Also those that have been replaced or have landed since: the work was planned when it was done. */
function approvalsEverHeld(repo: Repo, { range: { tip, base } }: BranchState) {
  const selection = ['--no-merges', '--full-history', `${tip}`, `^${base}`, '--', APPROVALS_FOLDER];
  const commits = git(repo, ['rev-list', ...selection]).split('\n');
  return parseRecords(readAddedRecords(repo, changesIn(repo, commits))).approval.filter(isApproval);
}

/** The versions with a line that their file has at neither end of the branch. The others publish nothing more. */
function withOwnLines(repo: Repo, versions: readonly Change[], { base, tip, renamed }: Ends): Change[] {
  const endsOf = (path: string) =>
    [base.get(path), tip.get(path), tip.get(renamed.get(path) ?? path)].filter((file) => file !== undefined);
  const compared = versions.filter(({ path }) => endsOf(path).length > 0);
  const ids = compared.flatMap(({ path, newId }) => [newId, ...endsOf(path).map(({ id }) => id)]);
  const blobs = readBlobs(repo, [...new Set(ids)]);
  const linesOf = (id: string) => {
    const content = blobs.get(id);
    if (!content || content.length > MOST_COMPARED_BYTES) return [id];
    const lines = content.toString('latin1').split('\n');
    return lines.map((line) => line.trim()).filter(Boolean);
  };
  return versions.filter(({ path, newId }) => {
    const shown = new Set(endsOf(path).flatMap(({ id }) => linesOf(id)));
    return !isEmptyBlob(newId) && linesOf(newId).some((line) => !shown.has(line));
  });
}

/** What each of these commits changes, against each of its parents. */
export function changesIn(repo: Repo, commits: readonly string[]): Change[] {
  return parseRawDiff(diffEach(repo, commits, RAW_DIFF_FLAGS));
}

function diffEach(repo: Repo, commits: readonly string[], flags: readonly string[]): string[] {
  const input = `${commits.join('\n')}\n`;
  return gitFields(repo, ['diff-tree', '--stdin', '--root', '-m', '--no-commit-id', ...flags], { input });
}

/** The last name of each file that these commits renamed, also with edits. `commits` are newest first. */
function renames(repo: Repo, commits: readonly string[]): Map<string, string> {
  const fields = diffEach(repo, commits, ['-r', '-z', '--name-status', '--find-renames', '--diff-filter=R']);
  const renamed = new Map<string, string>();
  for (let index = 0; index < fields.length; index += 3) {
    const [from = '', to = ''] = fields.slice(index + 1, index + 3);
    renamed.set(from, renamed.get(to) ?? to);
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
