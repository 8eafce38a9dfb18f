// Turns a person's decision (an approval, a rejection or a waiver) into a record, and commits it.

import { realBase } from '../branch/range.ts';
import type { BranchState } from '../branch/state.ts';
import { idKeepsJapanese } from '../branch/target-version.ts';
import { configForChecks } from '../checks/local-checks.ts';
import { storedTrailers } from '../checks/store.ts';
import { SIGNERS_PATH } from '../config/paths.ts';
import { readWorkingConfig } from '../config/read.ts';
import type { Repo } from '../git/repo.ts';
import { GatesError } from '../lib/error.ts';
import { commitNewFiles, type FileCommit } from '../records/commit.ts';
import { formatRecord, seal } from '../records/envelope.ts';
import { authorOf } from '../records/person.ts';
import {
  type ApprovalRecord,
  type Draft,
  isApproval,
  type PlanRecord,
  recordPath,
  type Waiver,
} from '../records/record.ts';
import { signatureOf, signerOf } from '../records/signature.ts';
import { declinesFiles } from '../records/task.ts';
import { planTrailer } from '../records/trailers.ts';
import type { Proposal } from './proposal.ts';

const VERBS = { APPROVED: 'approve', CONDITIONAL: 'approve', REJECTED: 'reject', WAIVED: 'record' };

export interface RecordOptions {
  how: ApprovalRecord['how'];
  /** Sign even though the policy does not ask for it. */
  sign?: boolean;
}

/** Records a proposal as approved. It prints and asks nothing; the caller must call `requirePerson` first. */
export function recordApproval(
  repo: Repo,
  branchState: BranchState,
  { plan, entries, forbidden, conditions, lowered }: Proposal,
  { replaced, ...options }: RecordOptions & { replaced: PlanRecord | undefined },
): ApprovalRecord {
  const decision = conditions ? 'CONDITIONAL' : 'APPROVED';
  // Only from an approval in force: a rejection's tests were declined, and a distrusted record's were never accepted.
  const tests = branchState.approvals.find(({ id }) => id === replaced?.id)?.tests;
  const draft = { decision, conditions, replaces: replaced?.id, plan, lowered, entries, forbidden, tests } as const;
  return recordDecision(repo, branchState, draft, options);
}

/** Seals a decision, signs it where that is asked for, and commits it alone. */
export function recordDecision(
  repo: Repo,
  branchState: BranchState,
  draft: Draft<PlanRecord> | Draft<Waiver>,
  options: RecordOptions,
): ApprovalRecord {
  const record = sealDecision(repo, branchState, draft, options);
  commitRecord(
    repo,
    { ...branchState, approvals: approvalsAfter(branchState.approvals, record) },
    recordFileOf(record),
  );
  return record;
}

/** Makes the record of a decision, signed where that is asked for. It writes nothing. */
export function sealDecision(
  repo: Repo,
  branchState: BranchState,
  draft: Draft<PlanRecord> | Draft<Waiver>,
  { how, sign }: RecordOptions,
): ApprovalRecord {
  const { range, policy } = branchState;
  const titles = draft.decision === 'WAIVED' ? { title: `waiver ${draft.gate}` } : draft.plan;
  const keepsJapanese = idKeepsJapanese(repo, branchState, titles.title);
  const record: ApprovalRecord = seal(
    { how, branch: range.branch, base: realBase(range), ...draft },
    keepsJapanese ? titles.title : titleOf(titles),
    authorOf(repo),
    new Date(),
    keepsJapanese,
  );
  const mustSign = policy.approval.signed && record.decision !== 'REJECTED';
  if (sign || mustSign) record.signature = signatureOf(repo, record);
  if (mustSign && !signerOf(record, branchState.signers())) {
    throw new GatesError(
      `Your signing key is not in ${SIGNERS_PATH} on ${range.target?.label ?? 'this branch'}, so nothing was recorded`,
      `Ask a listed signer to approve. If your line there has namespaces="…", add install-gates to them.`,
    );
  }
  return record;
}

export function approvalsAfter(approvals: readonly PlanRecord[], record: ApprovalRecord): PlanRecord[] {
  return [...approvals.filter(({ id }) => id !== record.replaces), ...(isApproval(record) ? [record] : [])];
}

interface RecordFile {
  path: string;
  text: string;
  subject: string;
}

export function recordFileOf(record: ApprovalRecord): RecordFile {
  const verb = record.decision === 'REJECTED' && declinesFiles(record) ? 'decline' : VERBS[record.decision];
  return { path: recordPath(record.id), text: formatRecord(record), subject: `${verb} ${record.id}` };
}

/** Commits a record of any kind. */
export function commitRecord(repo: Repo, branchState: BranchState, file: RecordFile): void {
  commitNewFiles(repo, [recordCommit(repo, branchState, file)]);
}

/** A record's commit in a worktree. No check runs: its trailers carry the results that are already stored. */
export function recordCommit(repo: Repo, { policy, approvals }: BranchState, file: RecordFile): FileCommit {
  const config = configForChecks(repo, readWorkingConfig(repo) ?? policy);
  const plans = approvals.map(({ id }) => planTrailer(id));
  return { ...file, summary: file.subject, trailersFor: (tree) => [...storedTrailers(repo, config, tree), ...plans] };
}

/** For an ASCII id, the file's name is used if the title has no Latin letter. */
function titleOf({ title, file }: PlanRecord['plan']): string {
  return /[a-z]/i.test(title) || !file ? title : file.replace(/^.*\/|\.\w+$/g, '');
}
