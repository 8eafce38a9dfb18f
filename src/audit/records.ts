import { basename } from 'node:path/posix';
import { invalidRecord, judgeRecords } from '../approval/gate.ts';
import { type ApprovalRecord, parseRecord, recordPath } from '../approval/record.ts';
import { hasSigner, signerOf } from '../approval/signature.ts';
import { APPROVALS_FOLDER } from '../config/paths.ts';
import { defaultConfig } from '../config/read.ts';
import type { Change } from '../git/diff.ts';
import { GatesError } from '../report/error.ts';
import type { Finding } from '../report/finding.ts';
import { addFindings, addsRecord, isMerge, type Node } from './graph.ts';
import { emptyTreeLike, type History, readAll } from './history/history.ts';
import type { Policy } from './policy.ts';
import type { AuditedRecord } from './report.ts';

export interface Stored<Record extends ApprovalRecord = ApprovalRecord> {
  record: Record;
  content: Buffer;
  /** The commit that first added it, where that lies in the range. */
  addedBy?: Node;
}

export interface Standing extends Pick<AuditedRecord, 'signature' | 'signer'> {
  /** Why the record grants nothing. */
  objections: Finding[];
}

export type Records = ReadonlyMap<string, Stored>;

const isApprovalFile = (change: Change) => addsRecord(change) && change.path.startsWith(APPROVALS_FOLDER);
export const recordIdOf = ({ path }: Change): string => basename(path, '.json');
export const approvalsAddedBy = (node: Node): Change[] => node.gateChanges.filter(isApprovalFile);

/** The valid records that the range adds or names, by id. */
export async function readRecords(history: History, nodes: readonly Node[]): Promise<Records> {
  const records = new Map<string, Stored>();
  const keep = async (files: readonly { change: Change; node?: Node }[]) => {
    const contents = await readAll(
      history,
      files.map(({ change }) => change),
    );
    for (const { change, node } of files) {
      const known = records.get(recordIdOf(change));
      const content = contents.get(change.newId) as Buffer;
      if (known?.content.equals(content)) continue;
      const { record, problem } = parseRecord(change.path, content);
      if (record)
        records.set(record.id, known ?? { record, content, addedBy: node && isMerge(node) ? undefined : node });
      else if (node) addFindings(node, [{ ...invalidRecord(change.path, problem), fix: undefined }]);
    }
  };
  await keep(nodes.toReversed().flatMap((node) => approvalsAddedBy(node).map((change) => ({ change, node }))));

  const named = new Set([...records.values()].flatMap(({ record }) => record.replaces ?? []));
  for (const { plans } of nodes) for (const id of plans) if (!records.has(id)) named.add(id);
  const [tip] = nodes;
  if (tip && [...named].some((id) => !records.has(id))) {
    const [atTip = []] = await history.diff([[emptyTreeLike(tip.id), tip.tree]], ['.gates']);
    const older = atTip.filter((change) => isApprovalFile(change) && named.has(recordIdOf(change)));
    await keep(older.map((change) => ({ change })));
  }
  return records;
}

export function standingOf({ record, content }: Stored, { config = defaultConfig(), signers }: Policy): Standing {
  const signed = checkSignature(record, signers);
  const path = recordPath(record.id);
  // The signature is checked above whether or not the policy asks for one, and that is too slow to do twice.
  const unsigned = { ...config, approval: { ...config.approval, signed: false } };
  const objections = judgeRecords([{ path, content }], unsigned, () => signers).findings;
  if (config.approval.signed && signed.signature !== 'valid' && record.decision !== 'REJECTED') {
    const message = 'the policy asks for the signature of an allowed signer';
    objections.push({ code: 'approval/unsigned', severity: 'block', path, message });
  }
  return { ...signed, objections: objections.map((objection) => ({ ...objection, fix: undefined })) };
}

function checkSignature(record: ApprovalRecord, signers: string): Omit<Standing, 'objections'> {
  if (!record.signature) return { signature: 'unsigned' };
  if (!hasSigner(signers)) return { signature: 'unchecked' };
  try {
    const signer = signerOf(record, signers);
    return { signature: signer ? 'valid' : 'invalid', signer };
  } catch (error) {
    if (error instanceof GatesError) return { signature: 'unchecked' };
    throw error;
  }
}
