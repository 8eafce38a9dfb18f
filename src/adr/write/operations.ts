// What accepting, rejecting, superseding and amending an ADR change in the records.
import { GatesError } from '../../lib/error.ts';
import { shellQuote } from '../../lib/text.ts';
import type { RelationKind } from '../labels.ts';
import { type AdrRecord, fieldsNamed } from '../record.ts';
import type { Adr, AdrIndex } from '../record-index.ts';
import { isInForce } from '../status.ts';
import { withRelation, withStatus } from './edit-fields.ts';
import { keepsRelationFields, recordsInSameFolder, referenceTo } from './house-style.ts';

/** Returns the edited records, in the order in which to write them. Running it again on its result changes nothing. */
export type Operation = (index: AdrIndex) => AdrRecord[];

function recordAt({ records }: AdrIndex, path: string): Adr {
  const record = records.find((candidate) => candidate.path === path);
  if (!record) throw new GatesError(`${path} is not a record`);
  if (record.source.readError)
    throw new GatesError(`${path}: ${record.source.readError.message}`, record.source.readError.fix);
  return record;
}

function declares(index: AdrIndex, record: AdrRecord, kind: RelationKind, other: AdrRecord): boolean {
  return record.relations
    .flatMap((relation) => (relation.kind === kind ? relation.references : []))
    .map((reference) => index.resolver.resolve(reference, record).matches)
    .some((matches) => matches.length === 1 && matches[0]?.path === other.path);
}

function withDeclaration(
  index: AdrIndex,
  record: AdrRecord,
  kind: RelationKind,
  other: AdrRecord,
  part?: string,
): AdrRecord {
  if (declares(index, record, kind, other)) return record;
  return withRelation(
    record,
    { kind, reference: referenceTo(other, record, index), part },
    recordsInSameFolder(index, record.path),
  );
}

/** Edits the old record to say that it is superseded. */
function markSuperseded(index: AdrIndex, old: AdrRecord, successor: AdrRecord, part?: string): AdrRecord {
  if (part !== undefined || old.ownStatus === 'superseded')
    return withDeclaration(index, old, 'supersededBy', successor, part);
  const peers = recordsInSameFolder(index, old.path);
  const hasOwnField =
    keepsRelationFields(old) ||
    [old, ...peers].some((peer) =>
      fieldsNamed(peer, 'supersededBy').some(({ form }) => form === fieldsNamed(old, 'status')[0]?.form),
    );
  if (hasOwnField || declares(index, old, 'supersededBy', successor))
    return withDeclaration(index, withStatus(old, 'Superseded', peers), 'supersededBy', successor);
  return withStatus(old, 'Superseded', peers, referenceTo(successor, old, index));
}

function markAmended(index: AdrIndex, old: AdrRecord, by?: AdrRecord): AdrRecord {
  const isMarked = fieldsNamed(old, 'status').some(({ value }) => /^\W*(amended|改訂)/i.test(value));
  // Other styles keep "Accepted" and add a line.
  const needsWord = old.ownStatus === 'current' && !isMarked && (!by || keepsRelationFields(old));
  const marked = needsWord ? withStatus(old, 'Amended', recordsInSameFolder(index, old.path)) : old;
  return by ? withDeclaration(index, marked, 'amendedBy', by) : marked;
}

function refuse(record: Adr, what: string, fix: string): never {
  throw new GatesError(
    `${record.label} is ${record.status === 'current' ? 'in force' : record.status}, so it cannot ${what}`,
    fix,
  );
}

const newRecordFix = (record: Adr) =>
  `Record a new decision: git gates adr new TITLE${isInForce(record.status) ? ` --supersedes ${shellQuote(record.label)}` : ''}`;
const isUndecided = ({ status }: Adr) => status === 'proposed' || status === 'unreadable';

/** Accepts a record, and applies the supersessions and amendments that were waiting for that. */
export const accept =
  (path: string): Operation =>
  (index) => {
    const record = recordAt(index, path);
    if (!isUndecided(record) && !isInForce(record.status)) refuse(record, 'be accepted', newRecordFix(record));
    let accepted = isUndecided(record) ? withStatus(record, 'Accepted', recordsInSameFolder(index, path)) : record;
    const others = new Map<string, AdrRecord>();
    for (const { old, successor, inPart } of index.supersessions) {
      if (successor !== record || old === record) continue;
      const part = inPart ? '' : undefined;
      accepted = withDeclaration(index, accepted, 'supersedes', old, part);
      others.set(old.path, markSuperseded(index, recordAt(index, old.path), record, part));
    }
    for (const old of record.amends)
      if (old !== record)
        others.set(old.path, markAmended(index, others.get(old.path) ?? recordAt(index, old.path), record));
    return [accepted, ...others.values()];
  };

export const reject =
  (path: string): Operation =>
  (index) => {
    const record = recordAt(index, path);
    if (record.status === 'rejected') return [record];
    if (!isUndecided(record)) refuse(record, 'be rejected', newRecordFix(record));
    const retired = record.supersedes.find((old) => old.ownStatus === 'superseded' && old.supersededBy.length === 1);
    if (retired) {
      const fix = `Restore the status of ${retired.path} by hand, or name another successor, then run this again.`;
      throw new GatesError(`${record.label} is the only successor of ${retired.label}, so it cannot be rejected`, fix);
    }
    return [withStatus(record, 'Rejected', recordsInSameFolder(index, path))];
  };

function successorAt(index: AdrIndex, path: string, old: Adr, verb: 'supersede' | 'amend'): Adr {
  const successor = recordAt(index, path);
  if (successor === old)
    throw new GatesError(`${old.label} cannot ${verb} itself`, `Write the later record first: git gates adr new TITLE`);
  const isKnown = [...old.supersededBy, ...old.amendedBy].includes(successor);
  if (!isKnown && !isUndecided(successor) && !isInForce(successor.status))
    refuse(successor, `${verb} another`, 'See the records in force: git gates adr list');
  return successor;
}

/** If the successor is only proposed, the old record is left unchanged until it is accepted. */
export const supersede =
  (oldPath: string, byPath: string, part?: string): Operation =>
  (index) => {
    const old = recordAt(index, oldPath);
    const successor = successorAt(index, byPath, old, 'supersede');
    if (part !== undefined && old.status === 'superseded')
      refuse(old, 'be superseded in part', `See what replaced it: git gates adr show ${shellQuote(old.label)}`);
    // Marking it superseded would put its own supersessions into effect.
    if (isUndecided(old) && index.records.some(({ pending }) => pending.includes(old)))
      refuse(
        old,
        'be superseded while it has supersessions pending',
        `Decide it first: git gates adr accept ${shellQuote(old.label)}, or reject`,
      );
    const existing = index.supersessions.find((pair) => pair.old === old && pair.successor === successor);
    // An earlier declaration is never rewritten. Only an accepted successor can go on from a part to the whole.
    if (existing && existing.inPart !== (part !== undefined) && (!existing.inPart || successor.status === 'proposed')) {
      const message = `A record already says that ${successor.label} supersedes ${old.label} ${existing.inPart ? 'in part' : 'as a whole'}`;
      throw new GatesError(
        message,
        `Edit that field by hand, then check it: git gates adr show ${shellQuote(old.label)}`,
      );
    }
    const declared = withDeclaration(index, successor, 'supersedes', old, part);
    return successor.status === 'proposed' ? [declared] : [declared, markSuperseded(index, old, successor, part)];
  };

export const amend =
  (oldPath: string, byPath?: string): Operation =>
  (index) => {
    const old = recordAt(index, oldPath);
    if (!isInForce(old.status))
      refuse(old, 'be amended', `See where it stands: git gates adr show ${shellQuote(old.label)}`);
    if (byPath === undefined) return [markAmended(index, old)];
    const by = successorAt(index, byPath, old, 'amend');
    const declared = withDeclaration(index, by, 'amends', old);
    return by.status === 'proposed' ? [declared] : [declared, markAmended(index, old, by)];
  };
