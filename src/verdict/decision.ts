import { commitFile } from '../approval/commit.ts';
import { formatRecord, seal } from '../approval/envelope.ts';
import { authorOf } from '../approval/person.ts';
import {
  type ApprovalRecord,
  type Draft,
  isApproval,
  type PlanRecord,
  recordPath,
  type Waiver,
} from '../approval/record.ts';
import { signatureOf, signerOf } from '../approval/signature.ts';
import type { Standing } from '../approval/standing.ts';
import { SIGNERS_PATH } from '../config/paths.ts';
import { readWorkingConfig } from '../config/read.ts';
import { storedTrailers } from '../evidence/store.ts';
import { planTrailer } from '../evidence/trailers.ts';
import type { Repo } from '../git/repo.ts';
import { GatesError } from '../report/error.ts';

const VERBS = { APPROVED: 'approve', CONDITIONAL: 'approve', REJECTED: 'reject', WAIVED: 'record' };

export interface Circumstances {
  how: ApprovalRecord['how'];
  /** Sign even though the policy does not ask for it. */
  sign?: boolean;
}

/** Seals a decision, signs it where that is asked for, and commits it alone. */
export function recordDecision(
  repo: Repo,
  standing: Standing,
  draft: Draft<PlanRecord> | Draft<Waiver>,
  { how, sign }: Circumstances,
): ApprovalRecord {
  const { range, policy, approvals } = standing;
  const title = draft.decision === 'WAIVED' ? `waiver ${draft.gate}` : titleOf(draft.plan);
  const record: ApprovalRecord = seal({ how, branch: range.branch, base: range.base, ...draft }, title, authorOf(repo));
  const mustSign = policy.approval.signed && record.decision !== 'REJECTED';
  if (sign || mustSign) record.signature = signatureOf(repo, record);
  if (mustSign && !signerOf(record, standing.signers())) {
    throw new GatesError(
      `Your signing key is not in ${SIGNERS_PATH} on ${range.target?.label ?? 'this branch'}, so nothing was recorded`,
      `Ask a listed signer to approve. If your line there has namespaces="…", add install-gates to them.`,
    );
  }
  const plans = [...approvals.filter(({ id }) => id !== record.replaces), ...(isApproval(record) ? [record] : [])];
  const subject = `${VERBS[record.decision]} ${record.id}`;
  commitRecord(
    repo,
    { ...standing, approvals: plans },
    { path: recordPath(record.id), text: formatRecord(record), subject },
  );
  return record;
}

/** Such a commit runs no check: it carries the results that are stored for its content. */
export function commitRecord(
  repo: Repo,
  { policy, approvals }: Standing,
  { path, text, subject }: { path: string; text: string; subject: string },
): void {
  const config = readWorkingConfig(repo) ?? policy;
  commitFile(repo, path, text, (tree) => {
    const trailers = [...storedTrailers(repo, config, tree), ...approvals.map(({ id }) => planTrailer(id))];
    return `${[`chore(gates): ${subject}`, trailers.join('\n')].filter(Boolean).join('\n\n')}\n`;
  });
}

/** Ids are ASCII, so a title in another script gives way to the file's name. */
function titleOf({ title, file }: PlanRecord['plan']): string {
  return /[a-z]/i.test(title) || !file ? title : file.replace(/^.*\/|\.\w+$/g, '');
}
