// What this clone remembers outside its branches, where no reset or rebase can drop it: each no that a person gave
// here, each approval that they took back, and the content of each file that was refused.
import { existsSync, readFileSync } from 'node:fs';
import * as v from 'valibot';
import type { Change } from '../git/diff.ts';
import { isZeroId } from '../git/objects.ts';
import { type Repo, statePath } from '../git/repo.ts';
import { GatesError, tryOrUndefined } from '../lib/error.ts';
import { writeAtomic } from '../lib/files.ts';
import { groupBy } from '../lib/grouping.ts';
import { shellQuote } from '../lib/text.ts';
import { formatRecord } from '../records/envelope.ts';
import { parseRecords, type RecordFile } from '../records/kinds.ts';
import {
  type ApprovalRecord,
  approvalSchema,
  type Entry,
  isApproval,
  isRefusal,
  type PlanRecord,
  recordPath,
  unreplaced,
} from '../records/record.ts';
import { lifts } from '../records/task.ts';
import { mustLeaveHistory } from './drafts.ts';
import type { Range } from './range.ts';
import { searchHistory } from './spent.ts';
import { withdrawalsBy } from './withdrawals.ts';

const REFUSALS = 'refusals-1.json';
const REFUSED_FILES = 'refused-files-1.json';
const MOST_REFUSED_FILES = 20_000;

/** In place of an id, for a file that was refused before it was committed. */
export const UNCOMMITTED = 'uncommitted';

/** The ids of an empty file, in SHA-1 and SHA-256. */
const EMPTY_BLOBS = [
  'e69de29bb2d1d6434b8b29ae775ad8c2e48c5391',
  '473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813',
];

const refusalSchema = v.object({
  /** The record's file, less what has been lifted since. */
  text: v.string(),
  /** The approvals that were in force. They show the same task under another branch name. */
  task: v.array(v.string()),
  /** What the refused files held. */
  files: v.array(v.object({ path: v.string(), id: v.string() })),
  /** Whether a person has approved a plan since. The approval that it withdrew stays withdrawn. */
  isAnswered: v.boolean(),
});

/** From the weakest to the strongest. */
const REFUSERS = ['status', 'push', 'person'] as const;
const refusedFileSchema = v.object({ path: v.string(), id: v.string(), by: v.picklist(REFUSERS) });

type Refusal = v.InferOutput<typeof refusalSchema>;
export type RefusedFile = v.InferOutput<typeof refusedFileSchema>;

interface Recalled {
  records: PlanRecord[];
  /** The files that hold what was declined in another task. Whoever planned them here was not told of that. */
  repeated: Set<string>;
}

/** The refusals given in this clone that hold for a branch, though it does not have their records. */
export function recallRefusals(
  repo: Repo,
  range: Range,
  added: readonly RecordFile[],
  changes: readonly Change[],
): Recalled {
  const recalled: Recalled = { records: [], repeated: new Set() };
  const refusals = load(repo, REFUSALS, refusalSchema);
  if (refusals.length === 0) return recalled;
  const own = parseRecords(added).approval;
  const ownIds = new Set(own.map(({ id }) => id));
  const all = refusals.map((refusal) => ({ ...refusal, record: recordOf(refusal) }));
  for (const refusal of all.filter(({ record }) => ownIds.has(record.id) && record.kind === 'decline')) {
    const entries = copiesOf(refusal, changes);
    if (entries.length > 0) recalled.records.push({ ...refusal.record, entries, tests: undefined } as PlanRecord);
  }

  const missing = all.filter(({ record }) => !ownIds.has(record.id));
  const open = missing.filter(({ isAnswered }) => !isAnswered);
  const sameTask = open.filter(
    ({ record, task }) => record.branch === range.branch || task.some((id) => ownIds.has(id)),
  );
  // A branch's name is used again, so a no that has landed is spent like any record, but for the very same content.
  const files = sameTask.map(({ record, text }) => ({ path: recordPath(record.id), content: Buffer.from(text) }));
  const { landed } = searchHistory(repo, range.target ? [range.target.commit] : [], files);

  const standing = new Set(unreplaced(own).map(({ id }) => id));
  for (const refusal of missing) {
    const { record } = refusal;
    // One withdrawal is enough, so the first takes the approval off the list.
    const withdraws = record.replaces !== undefined && standing.delete(record.replaces);
    const isForTask = sameTask.includes(refusal) && !landed.has(recordPath(record.id));
    const again = refusal.isAnswered ? [] : changes.filter((change) => hasRefusedContent(change, refusal));
    if (!withdraws && !isForTask && again.length === 0) continue;
    const keepsAll = isForTask || record.kind === 'rejection';
    const entries = record.entries.filter(({ path }) => keepsAll || again.some((change) => change.path === path));
    recalled.records.push({ ...record, entries: [...entries, ...copiesOf(refusal, again)] });
    if (!keepsAll) for (const { path } of entries) recalled.repeated.add(path);
  }
  return recalled;
}

/** An entry for each new file that holds refused content under another name. */
function copiesOf(refusal: Refusal, changes: readonly Change[]): Entry[] {
  const isElsewhere = ({ path }: Change) => !refusal.files.some((file) => file.path === path);
  const copies = changes.filter((change) => hasRefusedContent(change, refusal) && isElsewhere(change));
  return copies.map(({ path }) => ({ path, kind: 'add' }));
}

/** What the files held that a person declined in this clone, and has not accepted since. */
export function declinedFiles(repo: Repo): Refusal['files'] {
  const declines = load(repo, REFUSALS, refusalSchema).filter((refusal) => recordOf(refusal).kind === 'decline');
  return declines.flatMap(({ files }) => files).filter(({ id }) => !EMPTY_BLOBS.includes(id));
}

/** The same change again, or a new file with the same content. */
function hasRefusedContent({ path, kind, newId }: Change, { files }: Refusal): boolean {
  return files.some(
    (file) => file.id === newId && (file.path === path || (kind === 'add' && !EMPTY_BLOBS.includes(newId))),
  );
}

interface Decided {
  added: readonly RecordFile[];
  approvals: readonly PlanRecord[];
  rejections: readonly PlanRecord[];
  changes: readonly Change[];
}

/** Keeps a person's new refusals, and forgets what their new approvals lift. `before` is the branch that they saw. */
export function rememberAnswer(
  repo: Repo,
  before: Decided,
  records: readonly ApprovalRecord[],
  shown: readonly Change[],
): void {
  const personal = records.filter(({ how }) => how !== 'agent');
  const approvals = personal.filter(isApproval);
  const refusals = personal.filter(isRefusal);
  forgetAccepted(repo, approvals, shown);
  const onBranch = parseRecords(before.added).approval;
  const withdrawals = [...approvals, ...refusals].flatMap((record) => withdrawalsBy(record, onBranch));
  if (refusals.length + withdrawals.length + before.rejections.length === 0) return;
  const shownIds = new Set(before.rejections.map(({ id }) => id));
  const earlier = load(repo, REFUSALS, refusalSchema).map((refusal) =>
    shownIds.has(recordOf(refusal).id) ? liftedBy(approvals, refusal) : refusal,
  );
  const task = [...before.approvals, ...approvals].map(({ id }) => id);
  const fresh = refusals.map((record) => {
    const paths = new Set([...record.entries, ...(record.tests ?? [])].map(({ path }) => path));
    // What was shown may not be committed yet.
    const changes = [...new Set([...before.changes, ...shown])].filter(({ path }) => paths.has(path));
    if (record.kind === 'decline') rememberRefusedFiles(repo, changes.filter(mustLeaveHistory), 'person');
    const files = changes.map(({ path, newId }) => ({ path, id: newId }));
    return { text: formatRecord(record), task, files, isAnswered: false };
  });
  // These count only on a branch where the withdrawn approval would be in force again.
  const withdrawn = withdrawals.map((record) => ({ text: formatRecord(record), task, files: [], isAnswered: true }));
  save(repo, REFUSALS, [...earlier, ...fresh, ...withdrawn].filter(stillMatters));
}

function liftedBy(approvals: readonly PlanRecord[], refusal: Refusal): Refusal {
  const record = recordOf(refusal);
  const granted = groupBy(
    approvals.flatMap(({ entries }) => entries),
    ({ path }) => path,
  );
  const digests = new Set(approvals.flatMap(({ tests = [] }) => tests.map(({ digest }) => digest)));
  const entries = record.entries.filter(
    (declined) => !granted.get(declined.path)?.some((entry) => lifts(entry, declined)),
  );
  const tests = record.tests?.filter(({ digest }) => !digests.has(digest));
  const openPaths = new Set([...entries, ...(tests ?? [])].map(({ path }) => path));
  const isPlanApproved =
    record.kind === 'rejection' && approvals.some(({ kind, replaces }) => kind === 'plan' || replaces === record.id);
  const isAnswered = refusal.isAnswered || isPlanApproved || openPaths.size === 0;
  const files = refusal.files.filter(({ path }) => openPaths.has(path));
  return { ...refusal, text: formatRecord({ ...record, entries, tests } as PlanRecord), files, isAnswered };
}

const stillMatters = (refusal: Refusal) => !refusal.isAnswered || recordOf(refusal).replaces !== undefined;

const recordOf = ({ text }: Refusal) => v.parse(approvalSchema, JSON.parse(text)) as PlanRecord;

export const refusedFiles = (repo: Repo): RefusedFile[] => load(repo, REFUSED_FILES, refusedFileSchema);

const keyOf = ({ path, id }: Pick<RefusedFile, 'path' | 'id'>) => `${id} ${path}`;

export function rememberRefusedFiles(
  repo: Repo,
  changes: readonly Pick<Change, 'path' | 'newId'>[],
  by: RefusedFile['by'],
): void {
  const files = changes
    .filter(({ newId }) => !isZeroId(newId) && !EMPTY_BLOBS.includes(newId))
    .map(({ path, newId }) => ({ path, id: newId, by }));
  if (files.length === 0) return;
  const known = new Map(refusedFiles(repo).map((file) => [keyOf(file), file]));
  const strengthOf = (file: RefusedFile | undefined) => (file ? REFUSERS.indexOf(file.by) : -1);
  const news = files.filter((file) => strengthOf(file) > strengthOf(known.get(keyOf(file))));
  if (news.length === 0) return;
  for (const file of news) known.set(keyOf(file), file);
  // A large untracked folder must not push real content off the list.
  const isContent = ({ id }: RefusedFile) => Number(id !== UNCOMMITTED);
  const kept = [...known.values()].sort((a, b) => isContent(a) - isContent(b)).slice(-MOST_REFUSED_FILES);
  // In an agent's sandbox .git may be read-only, and the verdict must still be given.
  tryOrUndefined(() => save(repo, REFUSED_FILES, kept));
}

/** Content that a person has accepted is refused no more, so later edits to the file are an honest history. */
function forgetAccepted(repo: Repo, approvals: readonly PlanRecord[], changes: readonly Change[]): void {
  const files = refusedFiles(repo);
  const named = new Set(approvals.flatMap(({ entries }) => entries.map(({ path }) => path)));
  const accepted = new Set(
    changes.filter(({ path }) => named.has(path)).map(({ path, newId }) => keyOf({ path, id: newId })),
  );
  const isAccepted = (file: RefusedFile) =>
    file.id === UNCOMMITTED ? named.has(file.path) : accepted.has(keyOf(file));
  const rest = files.filter((file) => !isAccepted(file));
  if (rest.length < files.length) save(repo, REFUSED_FILES, rest);
}

function load<Schema extends v.GenericSchema>(repo: Repo, name: string, schema: Schema): v.InferOutput<Schema>[] {
  const file = statePath(repo, name);
  const text = existsSync(file) ? readFileSync(file, 'utf8') : '[]';
  const { success, output } = v.safeParse(
    v.array(schema),
    tryOrUndefined(() => JSON.parse(text)),
  );
  if (success) return output;
  throw new GatesError(
    `${file} is damaged, so what was refused in this clone is not known`,
    `To forget that, have a person run: rm ${shellQuote(file)}`,
  );
}

function save(repo: Repo, name: string, items: readonly object[]): void {
  writeAtomic(statePath(repo, name), JSON.stringify(items));
}
