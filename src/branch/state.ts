// Gathers from git all that the verdict needs to know about a branch: its policy, its changes and its records.
import { compileGlobs } from '../config/glob.ts';
import { CONFIG_PATH, isRecordPath } from '../config/paths.ts';
import { requireWorkingConfig } from '../config/read.ts';
import type { Config } from '../config/schema.ts';
import type { Finding } from '../findings/finding.ts';
import { type Change, diffTrees } from '../git/diff.ts';
import { emptyTree, listTree } from '../git/objects.ts';
import { currentBranch, type Repo, resolveCommit } from '../git/repo.ts';
import { shellQuote } from '../lib/text.ts';
import type { RecordFile } from '../records/kinds.ts';
import type { ApprovalRecord, PlanRecord } from '../records/record.ts';
import { classifyRecordChanges, judgeRecords, type RecordsInForce, tamperedRecord } from '../records/rules.ts';
import { signerOf } from '../records/signature.ts';
import { readAddedRecords, signersAt } from '../records/stored.ts';
import { changesOnMerge } from './merge.ts';
import { configAt, policyAt } from './policy.ts';
import { type LocalOptions, localRange, type Range, realBase } from './range.ts';
import { recallRefusals } from './refusals.ts';
import { removedRefusals } from './removed-refusals.ts';
import { searchHistory } from './spent.ts';

export interface BranchState extends RecordsInForce {
  range: Range;
  /** The target's config; the tip's own while `adopting`. */
  policy: Config;
  /** Whether the target has no config yet. */
  adopting: boolean;
  /** What merging would change on the target, apart from records. */
  changes: Change[];
  /** The record files that the branch adds, and that the target's history has never held. */
  added: RecordFile[];
  /** The paths of records that the branch adds, and that have landed already. */
  spent: string[];
  /** The text of the policy's allowed_signers. */
  signers: () => string;
}

export interface StateOptions {
  /** Block, rather than warn, if a shallow clone cannot tell whether a record is spent. For CI and the server. */
  requireHistory?: boolean;
}

export function branchStateOf(
  repo: Repo,
  range: Range,
  ownConfig: () => Config,
  { requireHistory }: StateOptions = {},
): BranchState {
  const { target, base, tree } = range;
  const stored = target ? policyAt(repo, target.commit) : {};
  const policy = stored.config ?? ownConfig();
  const diff = diffTrees(repo, base, tree);
  const changes = changesOnMerge(repo, range, diff);
  const { added, spent, tampered, isIncomplete } = readRecordChanges(repo, range, [...new Set([...diff, ...changes])]);
  let signerText: string | undefined;
  const signers = () => {
    signerText ??= signersAt(repo, target && stored.config ? target.commit : tree);
    return signerText;
  };
  const isSigned = (record: ApprovalRecord) => Boolean(signerOf(record, signers()));
  const counted = [...added, ...removedRefusals(repo, range, added)];
  const recalled = recallRefusals(repo, range, counted, changes);
  const records = judgeRecords(counted, policy, isSigned, realBase(range), recalled.records);
  return {
    ...records,
    approvals: records.approvals.map((approval) => withoutEntriesFor(recalled.repeated, approval)),
    range,
    policy,
    adopting: !stored.config,
    changes: changes.filter(({ path }) => !isRecordPath(path)),
    added,
    spent: spent.map(({ path }) => path),
    signers,
    findings: [
      ...(stored.problem ? [invalidPolicy(range, stored.problem.message)] : []),
      ...missingTargetWarnings(repo, range),
      ...renameWarnings(range, diff, changes),
      ...(isIncomplete && added.length > 0 ? [shallowHistory(range, requireHistory ? 'block' : 'warn')] : []),
      ...tampered.map(({ path, kind }) =>
        tamperedRecord(path, kind === 'add' && target ? target.commit : realBase(range)),
      ),
      ...records.findings,
    ],
  };
}

function withoutEntriesFor(paths: ReadonlySet<string>, approval: PlanRecord): PlanRecord {
  const entries = approval.entries.filter(({ path }) => !paths.has(path));
  return entries.length < approval.entries.length ? { ...approval, entries } : approval;
}

/** The state of HEAD, without uncommitted work. */
export function headState(repo: Repo, options?: LocalOptions): BranchState {
  const tip = resolveCommit(repo, 'HEAD');
  const subject = { branch: currentBranch(repo), tip, tree: tip ?? emptyTree(repo) };
  const ownConfig = () => requireWorkingConfig(repo);
  return branchStateOf(repo, localRange(repo, subject, ownConfig, options), ownConfig);
}

function readRecordChanges(repo: Repo, { target }: Range, diff: readonly Change[]) {
  const changes = diff.filter(({ path, kind }) => isRecordPath(path) && kind !== 'delete');
  const files = readAddedRecords(repo, changes);
  const { landed, isIncomplete } = searchHistory(repo, target ? [target.commit] : [], files);
  // An edit that the target has too, such as a formatter's, is not this branch's.
  const edited = changes.filter(({ kind }) => kind !== 'add').map(({ path }) => path);
  for (const { path, id } of target && edited.length > 0 ? listTree(repo, target.commit, edited) : []) {
    landed.set(path, new Set([id]));
  }
  const { fresh, spent, tampered } = classifyRecordChanges(changes, landed);
  const freshPaths = new Set(fresh.map(({ path }) => path));
  return { added: files.filter(({ path }) => freshPaths.has(path)), spent, tampered, isIncomplete };
}

function invalidPolicy({ target }: Range, problem: string): Finding {
  return {
    code: 'config/target-invalid',
    severity: 'warn',
    path: CONFIG_PATH,
    message: `invalid on ${target?.label}, so its last valid version applies`,
    detail: problem,
  };
}

function missingTargetWarnings(repo: Repo, { fallback, tree }: Range): Finding[] {
  if (!fallback) return [];
  const { missing, branch } = fallback;
  const isUpdatedHere = compileGlobs(configAt(repo, tree).config?.targets ?? [])(branch);
  if (isUpdatedHere) return [];
  return [
    {
      code: 'config/target-missing',
      severity: 'warn',
      path: CONFIG_PATH,
      message: `"targets" names ${missing.join(', ')}, but there is no such branch, so ${branch} is used instead`,
      fix: `If it was renamed, update the config: git gates install --target ${shellQuote(branch)}\nThen have a person run: git gates approve`,
    },
  ];
}

/** Explains why the verdict speaks of a file that the branch does not have. */
function renameWarnings(
  { target, hasVirtualBase }: Range,
  diff: readonly Change[],
  changes: readonly Change[],
): Finding[] {
  if (!target || hasVirtualBase) return [];
  const own = new Set(diff);
  return changes
    .filter((change) => !own.has(change))
    .map(({ path }) => ({
      code: 'scope/renamed',
      severity: 'warn',
      path,
      message: `${target.label} has moved a file here, and merging would bring this branch's edit with it`,
      fix: `Bring the new name in first: git merge ${shellQuote(target.label)}`,
    }));
}

function shallowHistory({ target }: Range, severity: 'block' | 'warn'): Finding {
  return {
    code: 'approval/shallow',
    severity,
    message: `this shallow clone cannot tell whether the branch's records have landed on ${target?.label} before`,
    fix: 'Fetch the history: git fetch --unshallow',
  };
}
