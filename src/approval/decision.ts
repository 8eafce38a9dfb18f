// Turns a person's decision (an approval, a rejection or a waiver) into a record, and commits it.

import { realBase } from '../branch/range.ts';
import type { BranchState } from '../branch/state.ts';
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
  isRefusal,
  type PlanRecord,
  recordPath,
  tagged,
  type Waiver,
} from '../records/record.ts';
import { signatureOf, signerOf } from '../records/signature.ts';
import { planTrailer } from '../records/trailers.ts';

const VERBS = {
  plan: 'approve',
  'partial-plan': 'approve',
  changes: 'approve',
  rejection: 'reject',
  decline: 'decline',
  waiver: 'record',
};

export interface RecordOptions {
  how: ApprovalRecord['how'];
  /** Sign even though the policy does not ask for it. */
  sign?: boolean;
}

/** Makes the record of a decision, signed where that is asked for. It writes nothing. */
export function sealDecision(
  repo: Repo,
  branchState: BranchState,
  draft: Draft<PlanRecord> | Draft<Waiver>,
  { how, sign }: RecordOptions,
): ApprovalRecord {
  const { range, policy } = branchState;
  const title = draft.decision === 'WAIVED' ? `waiver ${draft.gate}` : draft.plan.title;
  const record = tagged(seal({ how, branch: range.branch, base: realBase(range), ...draft }, title, authorOf(repo)));
  const mustSign = policy.approval.signed && !isRefusal(record);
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
  return { path: recordPath(record.id), text: formatRecord(record), subject: `${VERBS[record.kind]} ${record.id}` };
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
