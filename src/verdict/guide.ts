// The reading guide: what a reviewer of a branch should read first, and what else there is.
import { basename } from 'node:path/posix';
import type { BranchState } from '../branch/state.ts';
import { LOCK_FILES, RECORD_FOLDERS } from '../config/paths.ts';
import {
  blobOf,
  blobsToCompare,
  definitionsOf,
  isSourceEdit,
  mayHaveMoved,
  movedSources,
  tellingChanges,
} from '../definitions/blobs.ts';
import { altersExisting, type DefinitionChange } from '../definitions/changes.ts';
import type { Finding } from '../findings/finding.ts';
import { agreesTo } from '../gates/definitions.ts';
import { allows, Grants } from '../gates/grants.ts';
import { isProtected } from '../gates/protected.ts';
import { isUnplanned } from '../gates/scope.ts';
import { type Change, diffTrees, type LineCounts, lineCounts } from '../git/diff.ts';
import { readBlobs } from '../git/objects.ts';
import type { Repo } from '../git/repo.ts';
import { git } from '../git/run.ts';
import { groupBy, memoize } from '../lib/grouping.ts';
import { listSome } from '../lib/text.ts';
import { approvesPlanFile, type PlanRecord, recordPath } from '../records/record.ts';
import { signerOf } from '../records/signature.ts';
import { firstApprovals } from '../records/task.ts';
import { acceptsTestsIn } from '../test-guard/acceptance.ts';
import { GROUPS, type Group, groupOf } from './groups.ts';

export interface Guide {
  /** One for each approved plan. */
  goals: string[];
  approvals: GuideApproval[];
  /** The files with a change that nobody has agreed to, riskiest first. */
  first: GuideFile[];
  /** The other files, riskiest first. */
  rest: GuideFile[];
}

export interface GuideApproval {
  by: string;
  /** What a reader should know before trusting it, such as `unsigned`. */
  standing: string[];
}

export interface GuideFile {
  path: string;
  group: Group;
  /** Such as `new +12` or `+1 -1`. */
  size: string;
  /** The changed definitions that the plan does not name or mention. */
  unplanned: DefinitionChange[];
  /** What else nobody has agreed to. */
  concerns: string[];
  /** The other changed definitions. */
  definitions: DefinitionChange[];
  /** The plan's reason, or what else lets the file change. Never beside a change that it does not explain. */
  remark: string;
}

const KIND_LABELS = { add: 'new', modify: '', delete: 'deleted', type: 'new type' };
const SINCE_APPROVAL = 'changed since the last approval';

export function readingGuide(repo: Repo, state: BranchState, findings: readonly Finding[]): Guide {
  const { range, changes, approvals } = state;
  const grants = new Grants(approvals);
  const counts = lineCounts(repo, range.base, range.tree);
  const blobs = readBlobs(repo, [...blobsToCompare(changes), ...mayHaveMoved(changes).map(blobOf)]);
  // A plan to move a file does not explain a change to its definitions.
  const moves = new Map(movedSources(changes, blobs).map((move) => [move.path, move]));
  const findingsByPath = groupBy(findings, ({ path = 'the tests' }) => path);
  const isEditedSince = laterEdits(repo, state, grants);

  function describe(change: Change): GuideFile {
    const { path } = change;
    const own = findingsByPath.get(path) ?? [];
    const found = definitionsOf(moves.get(path) ?? change, blobs);
    const names = own.filter(isConcern).flatMap(({ definitions = [] }) => definitions);
    const unplanned = 'changes' in found ? found.changes.filter(({ name }) => names.includes(name)) : [];
    const definitions = tellingChanges(path, found).filter((each) => !unplanned.includes(each));
    const concerns = [...concernsAmong(own), ...(isEditedSince(path) ? [SINCE_APPROVAL] : [])];
    const file = {
      path,
      group: riskOf(change, own),
      size: sizeOf(change, counts.get(path)),
      unplanned,
      concerns,
      definitions,
    };
    if (needsReading(file)) return { ...file, remark: '' };
    if ('unreadable' in found && isSourceEdit(change))
      return { ...file, remark: `${found.unreadable}, so read it whole` };
    return { ...file, remark: whyItMayChange(change, own, definitions, grants) };
  }

  // A test can stop running, or pass for another reason, with no change to its own file.
  const changed = new Set(changes.map(({ path }) => path));
  const untouched = [...findingsByPath]
    .filter(([path, own]) => !changed.has(path) && own.some(isConcern))
    .map(([path, own]): GuideFile => ({ ...NO_CHANGE, path, concerns: concernsAmong(own) }));
  const files = [...changes.map(describe), ...untouched].sort(
    (a, b) => GROUPS.indexOf(a.group) - GROUPS.indexOf(b.group),
  );
  return {
    goals: firstApprovals(approvals).filter(approvesPlanFile).map(goalOf),
    approvals: describeApprovals(repo, state),
    first: files.filter(needsReading).sort((a, b) => turnOf(a) - turnOf(b)),
    rest: files.filter((file) => !needsReading(file)),
  };
}

const NO_CHANGE = { group: 'guard', size: '', unplanned: [], definitions: [], remark: '' } satisfies Partial<GuideFile>;

const needsReading = ({ unplanned, concerns }: Pick<GuideFile, 'unplanned' | 'concerns'>) =>
  unplanned.length + concerns.length > 0;

/** Definitions come first, as no other list shows them, and last what has only changed since the approval. */
function turnOf({ unplanned, concerns }: GuideFile): number {
  if (unplanned.length > 0) return 0;
  return concerns[0] === SINCE_APPROVAL ? 2 : 1;
}

const concernsAmong = (findings: readonly Finding[]) =>
  findings.filter((finding) => isConcern(finding) && !finding.definitions).map(({ message }) => message);

function whyItMayChange(
  { path, kind }: Change,
  findings: readonly Finding[],
  definitions: readonly DefinitionChange[],
  grants: Grants<PlanRecord>,
): string {
  const settled = findings.find(({ code }) => code === 'waived' || code.startsWith('review/'));
  if (settled) return settled.message;
  const acceptedTests = findings.filter(({ code }) => code === 'tests/accepted').map(({ message }) => message);
  if (acceptedTests.length > 0) return listSome(acceptedTests);
  const allowed = findings.find((finding) => finding.allowed)?.allowed;
  if (allowed) return `allowed as ${allowed}`;
  const entries = grants.of(path).filter((entry) => allows([entry], kind));
  if (entries.length === 0) return 'not listed';
  // Such an entry's reason is only the subject of a commit, which may be about other files.
  if (entries.some(({ approval }) => approval.kind === 'changes')) return 'accepted, not planned';
  const explaining = entries.filter(({ reason }) => reason);
  const altered = definitions.filter(altersExisting);
  if (altered.length === 0) return explaining[0]?.reason ?? '';
  // Each changed definition needs the reason of an entry that agreed to it.
  const reasons = altered.map((each) => explaining.find((entry) => agreesTo(entry, each))?.reason);
  return reasons.includes(undefined) ? '' : [...new Set(reasons)].join('; ');
}

function isConcern(finding: Finding): boolean {
  const { code } = finding;
  return code.startsWith('tests/') ? code !== 'tests/accepted' : code === 'scope/unmentioned' || isUnplanned(finding);
}

function riskOf(change: Change, findings: readonly Finding[]): Group {
  if (isProtected(change.path)) return 'protected';
  if (LOCK_FILES.has(basename(change.path)) && change.kind !== 'delete') return 'generated';
  const group = groupOf(change, findings.find(isUnplanned)?.code ?? 'scope/unplanned');
  return group === 'tests' && findings.some(({ code, test }) => test || code === 'tests/accepted') ? 'guard' : group;
}

function sizeOf({ kind, oldMode, newMode }: Change, lines: LineCounts | undefined): string {
  const hasNewMode = kind === 'modify' && oldMode !== newMode;
  const counts = lines ? `+${lines.added} -${lines.removed}` : 'binary';
  return [KIND_LABELS[kind], hasNewMode && 'new mode', counts].filter(Boolean).join(' ');
}

/** The title, and the first paragraph of the goal. */
function goalOf({ plan }: PlanRecord): string {
  const [paragraph = ''] = plan.design?.goal?.trim().split(/\n\s*\n/) ?? [];
  const goal = paragraph.replace(/\s+/g, ' ');
  return goal && goal !== plan.title ? `${plan.title}: ${goal}` : plan.title;
}

/**
 * Whether a file has changed since a person last saw it. A plan that was approved before the work is no such look,
 * and a file that was accepted by itself counts from that acceptance.
 */
function laterEdits(repo: Repo, { range, approvals, changes }: BranchState, grants: Grants<PlanRecord>) {
  const { tip, base } = range;
  const paths = new Set(changes.map(({ path }) => path));
  const editedAfter = memoize((id: string) => {
    const commit = tip && git(repo, ['rev-list', '--max-count=1', tip, `^${base}`, '--', recordPath(id)]);
    const followsWork = commit && diffTrees(repo, base, commit).some(({ path }) => paths.has(path));
    return new Set(followsWork ? diffTrees(repo, commit, tip).map(({ path }) => path) : []);
  });
  return (path: string): boolean => {
    // A protected file that changed after its approval blocks.
    if (isProtected(path)) return false;
    const listing = grants.exactly(path).map(({ approval }) => approval);
    const namesFile = (record: PlanRecord) => listing.includes(record) || acceptsTestsIn(record, path);
    const acceptance = approvals.findLast((record) => record.kind === 'changes' && namesFile(record));
    const last = acceptance ?? approvals.at(-1);
    return last !== undefined && editedAfter(last.id).has(path);
  };
}

function describeApprovals(
  repo: Repo,
  { range: { tip, base, target }, approvals, signers }: BranchState,
): GuideApproval[] {
  if (approvals.length === 0) return [];
  // An approver is the author of the record's own commit, so only commits with other work count.
  const work = [
    '--no-merges',
    '--full-history',
    `^${target?.commit ?? base}`,
    '--',
    '.',
    ...RECORD_FOLDERS.map((folder) => `:(exclude)${folder}`),
  ];
  const emails = tip
    ? git(repo, ['--no-literal-pathspecs', 'rev-list', '--no-commit-header', '--format=%ae', tip, ...work])
    : '';
  const authors = new Set(emails.toLowerCase().split('\n'));
  const described = approvals.map((record): GuideApproval => {
    const { by, how, signature } = record;
    const signer = signerOf(record, signature ? signers() : '');
    const signed = signer ? `signed by ${signer}` : signature ? 'signed with a key that is not listed' : 'unsigned';
    const email = by.slice(by.lastIndexOf('<') + 1, -1).toLowerCase();
    const isOwn = authors.has(email) || (signer !== undefined && authors.has(signer.toLowerCase()));
    const standing = [signed, isOwn && "the author's own approval", how === 'agent' && 'given by a coding agent'];
    return { by, standing: standing.filter((each) => each !== false) };
  });
  return [...new Map(described.map((each) => [JSON.stringify(each), each])).values()];
}
