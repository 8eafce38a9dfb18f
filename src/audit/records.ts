// Reads the records that a range adds or names, and checks their signatures.
import { basename } from 'node:path/posix';
import { APPROVALS_FOLDER } from '../config/paths.ts';
import { defaultConfig } from '../config/read.ts';
import type { Finding } from '../findings/finding.ts';
import type { AuditedRecord } from '../findings/json/audit.ts';
import type { Change } from '../git/diff.ts';
import { GatesError } from '../lib/error.ts';
import { parseRecords } from '../records/kinds.ts';
import type { ApprovalRecord } from '../records/record.ts';
import { invalidRecord, trustProblem } from '../records/rules.ts';
import { hasSigner, signerOf } from '../records/signature.ts';
import { addFindings, addsRecord, type CommitNode, isMerge } from './graph.ts';
import { emptyTreeLike, type History, readNewContents } from './history/history.ts';
import type { Policy } from './policies.ts';

export interface StoredRecord {
  record: ApprovalRecord;
  /** Its file's object id. */
  blob: string;
  /** The commit that first added it, where that lies in the range. */
  addedBy?: CommitNode;
  /** Set once the policy that it was made under is known. */
  trust?: Trust;
  /** For a waiver that fits the diff, the index of the oldest commit that it covers. */
  oldestWaived?: number;
}

interface Trust extends Pick<AuditedRecord, 'signature' | 'signer'> {
  /** Why the record grants nothing. */
  objection: Finding | undefined;
}

/** By id. */
export type Records = ReadonlyMap<string, StoredRecord>;

export const recordIdOf = ({ path }: Change): string => basename(path, '.json');
export const addsApproval = (change: Change): boolean => addsRecord(change) && change.path.startsWith(APPROVALS_FOLDER);

/** The valid approvals, rejections and waivers. An invalid record of any kind is a finding on the commit that adds it. */
export async function readRecords(history: History, nodes: readonly CommitNode[]): Promise<Records> {
  const records = new Map<string, StoredRecord>();
  const read = async (files: readonly { change: Change; node?: CommitNode }[]) => {
    const contents = await readNewContents(
      history,
      files.map(({ change }) => change),
    );
    for (const { change, node } of files) {
      const { path, newId: blob } = change;
      const known = records.get(recordIdOf(change));
      if (known?.blob === blob) continue;
      const { approval, invalid } = parseRecords([{ path, content: contents.get(blob) as Buffer }]);
      const addedBy = node && !isMerge(node) ? node : undefined;
      for (const record of approval) records.set(record.id, known ?? { record, blob, addedBy });
      for (const { problem } of invalid) if (node) addFindings(node, [invalidRecord(path, problem)]);
    }
  };
  const adding = nodes.filter(({ gateChanges }) => gateChanges.length > 0).reverse();
  await read(adding.flatMap((node) => node.gateChanges.filter(addsRecord).map((change) => ({ change, node }))));

  const named = new Set([...records.values()].flatMap(({ record }) => record.replaces ?? []));
  for (const { claims } of nodes) for (const id of claims.plans) named.add(id);
  // A record from before the range is read from the range's start, or failing that from its end.
  for (const tree of [nodes.at(-1)?.before, nodes[0]?.tree]) {
    const missing = new Set([...named].filter((id) => !records.has(id)));
    if (!tree || missing.size === 0) break;
    const [files = []] = await history.diff([[emptyTreeLike(tree), tree]], ['.gates']);
    await read(
      files.filter((file) => addsApproval(file) && missing.has(recordIdOf(file))).map((change) => ({ change })),
    );
  }
  return records;
}

export function checkTrust(record: ApprovalRecord, { config = defaultConfig(), signers }: Policy): Trust {
  const signed = checkSignature(record, signers);
  // If the policy needs a signature that could not be checked, checking again reports why.
  const isSigned = () => Boolean(signed.signature === 'unchecked' ? signerOf(record, signers) : signed.signer);
  return { ...signed, objection: trustProblem(record, config, isSigned) };
}

function checkSignature(record: ApprovalRecord, signers: string): Omit<Trust, 'objection'> {
  if (!record.signature) return { signature: 'unsigned' };
  if (!hasSigner(signers)) return { signature: 'unchecked' };
  try {
    // A key that has expired since was good for the history that it signed.
    const signer = signerOf(record, signers) ?? signerOf(record, signers, record.at);
    return { signature: signer ? 'valid' : 'invalid', signer };
  } catch (error) {
    if (error instanceof GatesError) return { signature: 'unchecked' };
    throw error;
  }
}
