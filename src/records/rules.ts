// Which records count: new, spent or tampered with; trusted or not; replaced or in force.
// These are pure functions, shared by the verdict and the audit.
import { isRecordPath, SIGNERS_PATH } from '../config/paths.ts';
import type { Config } from '../config/schema.ts';
import type { CodeWith, Finding } from '../findings/finding.ts';
import type { Change } from '../git/diff.ts';
import { shellQuote } from '../lib/text.ts';
import { type Handoff, parseRecords, type RecordFile, type Review } from './kinds.ts';
import {
  type ApprovalRecord,
  isApproval,
  isRefusal,
  isWaiver,
  type PlanRecord,
  recordPath,
  unreplaced,
  type Waiver,
} from './record.ts';

/** The blob ids that the target's history has held, by record path. */
type LandedRecords = ReadonlyMap<string, ReadonlySet<string>>;

interface RecordChanges {
  /** The target's history has never held these. */
  fresh: Change[];
  /** The target's history has held these, so they grant nothing. */
  spent: Change[];
  /** Edits of records that have landed. */
  tampered: Change[];
}

/** Sorts the record files of a diff. Removing one is harmless, because a landed record stays spent. */
export function classifyRecordChanges(changes: readonly Change[], landed: LandedRecords): RecordChanges {
  const sorted: RecordChanges = { fresh: [], spent: [], tampered: [] };
  for (const change of changes) {
    if (!isRecordPath(change.path) || change.kind === 'delete') continue;
    const ids = landed.get(change.path);
    if (ids?.has(change.newId) && change.kind !== 'type' && change.oldId !== change.newId) sorted.spent.push(change);
    else if (!ids && change.kind === 'add') sorted.fresh.push(change);
    else sorted.tampered.push(change);
  }
  return sorted;
}

/** Each list is oldest first. */
export interface RecordsInForce {
  approvals: PlanRecord[];
  rejections: PlanRecord[];
  waivers: Waiver[];
  reviews: Review[];
  handoffs: Handoff[];
  /** Valid, but lacking the signature or the person that the policy asks for. A new record can replace them. */
  distrusted: ApprovalRecord[];
  findings: Finding[];
}

/** Whether an allowed signer signed the record. It is called only if the policy asks for signatures. */
type SignatureCheck = (record: ApprovalRecord) => boolean;

/**
 * Decides which of the fresh record files, of any kind, are in force. `base` is only for the fix of an invalid one.
 * `recalled` are refusals that count though the branch lacks their files.
 */
export function judgeRecords(
  files: readonly RecordFile[],
  policy: Config,
  isSigned: SignatureCheck,
  base?: string,
  recalled: readonly PlanRecord[] = [],
): RecordsInForce {
  const { approval, review: reviews, handoff: handoffs, invalid } = parseRecords(files);
  const records = [...approval, ...recalled];
  const problems = new Map(records.map((record) => [record, trustProblem(record, policy, isSigned)]));
  const live = unreplaced(records.filter((record) => !problems.get(record)));
  const distrusted = unreplaced(records).filter((record) => problems.get(record));
  return {
    approvals: live.filter(isApproval),
    rejections: live.filter(isRefusal),
    waivers: live.filter(isWaiver),
    reviews,
    handoffs,
    distrusted,
    findings: [
      ...invalid.map(({ path, problem }) => invalidRecord(path, problem, base)),
      ...distrusted.flatMap((record) => problems.get(record) ?? []),
    ],
  };
}

/** Why the policy does not trust a record, if it does not. */
export function trustProblem(record: ApprovalRecord, policy: Config, isSigned: SignatureCheck): Finding | undefined {
  // A rejection grants nothing, so it needs no authority.
  if (record.kind === 'rejection' || record.kind === 'decline') return undefined;
  const again = isWaiver(record)
    ? `git gates waive ${shellQuote(record.gate)} --reason ${shellQuote(record.reason)}`
    : `git gates plan approve --again ${record.id}`;
  const block = (code: CodeWith<'block'>, message: string, flag = ''): Finding => {
    return { code, severity: 'block', path: recordPath(record.id), message, fix: `Have a person run: ${again}${flag}` };
  };
  if (record.how === 'agent' && !policy.approval.allowAgents) {
    return block('approval/invalid', 'made by a coding agent, which the target does not allow');
  }
  if (record.how === 'plan-mode' && policy.agents.acceptedPlan !== 'approve') {
    return block('approval/invalid', 'accepted in plan mode, which the target does not count as an approval');
  }
  if (record.how === 'prompt' && !policy.approval.prompt) {
    return block('approval/invalid', "accepted at an agent's prompt, which the target does not count as an approval");
  }
  if (!policy.approval.signed || isSigned(record)) return undefined;
  const message = record.signature ? `its signature matches no signer in the target's ${SIGNERS_PATH}` : 'not signed';
  return block('approval/unsigned', message, ' --sign');
}

/** `base` is a commit that lacks the file, so restoring the file from it removes it. */
export function invalidRecord(path: string, problem: string, base?: string): Finding {
  const fix = `Only git gates writes records. Remove this one, and commit${base ? ':' : '.'}`;
  return {
    code: 'approval/invalid',
    severity: 'block',
    path,
    message: problem,
    fix,
    ...(base && { restoreFrom: base }),
  };
}

export function tamperedRecord(path: string, restoreFrom: string): Finding {
  const message = 'a record that has landed was changed';
  return { code: 'approval/tampered', severity: 'block', path, message, fix: 'Put it back, and commit:', restoreFrom };
}
