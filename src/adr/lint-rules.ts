// The rules of the ADR lint: first those for one record's fields, then those between records.

import { posix } from 'node:path';
import type { CodeWith, Finding, Rating } from '../findings/finding.ts';
import { clipBytes } from '../lib/bytes.ts';
import { groupBy, groupOnDemand } from '../lib/grouping.ts';
import { shellQuote } from '../lib/text.ts';
import { dateShape, isIsoDate, isYearFirst, readDate, today } from './dates.ts';
import type { Field } from './fields.ts';
import { unknownHeaderFields } from './fields.ts';
import { hasMarker, linkTarget } from './index-table.ts';
import { isRelation } from './labels.ts';
import { isIndexPath, originalOf } from './names.ts';
import { type AdrRecord, fieldsNamed } from './record.ts';
import {
  type Adr,
  type AdrIndex,
  freeNumbers,
  hasTakenEffect,
  type Mention,
  type Supersession,
  sequenceKeyOf,
} from './record-index.ts';
import { readReferences, saysNone } from './relations.ts';
import type { Snapshot } from './snapshot.ts';
import { isInForce, leadingStatus } from './status.ts';

/** A finding with a key that identifies it before and after a change. */
export type Problem = Finding & {
  identity: string;
  /** On a duplicate id: this record keeps the id if the others are renumbered. */
  mayKeepId?: boolean;
};

interface ProblemOptions extends Pick<Finding, 'message' | 'fix'> {
  field?: Field;
  /** Distinguishes it from the record's other problems with the same code. Defaults to the message. */
  about?: string;
  /** A value that would pass in the field's place. */
  validValue?: string;
  /** A whole line that would pass, where the field is missing. */
  validLine?: string;
}

type Blocking = { code: CodeWith<'block'>; severity?: undefined };

const QUOTE_BYTES = 200;

const clipped = (text: string): string => clipBytes(text, 80);

const manualFix = ({ path }: AdrRecord, how: string): string => `${how}, then: git add ${shellQuote(path)}`;

/** Shows the field's line and a valid example of it. */
function problemIn({ path, source }: AdrRecord, options: ProblemOptions & (Rating | Blocking)): Problem {
  const { code, severity = 'block', message, fix, field, about = message, validValue, validLine } = options;
  const row = (field && source.rows[field.row]) ?? '';
  const lead = row.slice(Math.max(0, (field?.start ?? 0) - QUOTE_BYTES), field?.start).replace(/:$/, ': ');
  const isEmptySection = field?.form === 'section' && field.value === '';
  const valid =
    validLine ?? (validValue && `${isEmptySection ? '' : lead}${validValue}${lead.includes('|') ? ' |' : ''}`);
  const quotes = Object.entries({ found: row, valid }).flatMap(([name, text]) =>
    text ? `${name}:  ${clipBytes(text.slice(0, QUOTE_BYTES + 1).trim(), QUOTE_BYTES)}` : [],
  );
  const place = field ? { path, line: field.row + 1 } : { path };
  return {
    ...({ code, severity } as Rating),
    ...place,
    message,
    ...(quotes.length > 0 && { detail: quotes.join('\n') }),
    fix,
    identity: `${code}\0${about}`,
  };
}

export const asFinding = ({ identity: _, ...finding }: Problem): Finding => finding;

/** The folder's other records, which show its house style. Loaded only when a field differs from our template. */
type Neighbours = () => readonly AdrRecord[];

const STATUS_WORDS = 'Proposed, Accepted, Amended, Superseded, Rejected or Deprecated';
const MIN_RECORDS_FOR_STYLE = 3;

/** The problems in one record's own fields. */
export function fieldProblems(record: AdrRecord, neighbours: Neighbours): Problem[] {
  const { readError } = record.source;
  if (!readError)
    return [...statusProblems(record, neighbours), ...dateProblems(record, neighbours), ...valueProblems(record)];
  const fix = manualFix(record, readError.fix?.replace(/\.$/, '') ?? 'Move the bulk to another file');
  return [problemIn(record, { code: 'adr/status', message: readError.message, fix })];
}

function mostOmit(name: Field['name'], records: readonly AdrRecord[]): boolean {
  return records.filter((record) => fieldsNamed(record, name).length === 0).length * 2 > records.length;
}

const valuesIn = (records: readonly AdrRecord[], name: Field['name']) =>
  records.flatMap((record) => fieldsNamed(record, name)).map(({ value }) => value);

function statusProblems(record: AdrRecord, neighbours: Neighbours): Problem[] {
  const fields = fieldsNamed(record, 'status');
  const options = { code: 'adr/status', fix: manualFix(record, `Give one status (${STATUS_WORDS})`) } as const;
  if (fields.length === 0) {
    const isHouseStyle = neighbours().length >= MIN_RECORDS_FOR_STYLE && mostOmit('status', neighbours());
    const message = 'no status, so nobody can tell whether it is in force';
    return [
      problemIn(record, {
        ...options,
        message,
        severity: isHouseStyle ? 'warn' : 'block',
        validLine: '- Status: Proposed',
      }),
    ];
  }
  const field = fields.find(({ value }) => !leadingStatus(value));
  if (field) {
    const uses = valuesIn(neighbours(), 'status').filter((value) => value.toLowerCase() === field.value.toLowerCase());
    const isHouseStyle = /^[^{[<|/]+$/.test(field.value) && uses.length >= MIN_RECORDS_FOR_STYLE;
    const message = field.value ? `"${clipped(field.value)}" is not a status` : 'the status is empty';
    return [
      problemIn(record, {
        ...options,
        field,
        message,
        severity: isHouseStyle ? 'warn' : 'block',
        validValue: 'Accepted',
      }),
    ];
  }
  if (record.ownStatus !== 'unreadable') return [];
  const message = `the statuses disagree: ${clipped(fields.map(({ value }) => value).join(', '))}`;
  return [
    problemIn(record, { ...options, field: fields.at(-1), message, validValue: clipped(fields[0]?.value ?? '') }),
  ];
}

function dateProblems(record: AdrRecord, neighbours: Neighbours): Problem[] {
  // Only the main date is checked: another, such as "Date accepted", may still be empty.
  const main = fieldsNamed(record, 'date').filter(({ label }) => /^date$/i.test(label));
  const field = main.find(({ value }) => !isValidDate(value, neighbours)) ?? main[0] ?? fieldsNamed(record, 'date')[0];
  if (field ? isValidDate(field.value, neighbours) : !isDateExpected(record, neighbours)) return [];
  const options = { code: 'adr/date', fix: manualFix(record, 'Give a real date as YYYY-MM-DD') } as const;
  if (!field) return [problemIn(record, { ...options, message: 'no date', validLine: `- Date: ${today()}` })];
  const fault = isIsoDate(field.value) ? 'is no day of the calendar' : 'is not a date in the form YYYY-MM-DD';
  const message = field.value ? `"${clipped(field.value)}" ${fault}` : 'the date is empty';
  return [problemIn(record, { ...options, field, message, validValue: readDate(field.value) ?? today() })];
}

/** A record needs a date if most others in its folder have one. The first record needs one if it uses our template. */
function isDateExpected(record: AdrRecord, neighbours: Neighbours): boolean {
  if (record.dated) return false;
  if (neighbours().length > 0) return !mostOmit('date', neighbours());
  return fieldsNamed(record, 'status').some(({ row }) => /^- Status: [A-Z]/.test(record.source.rows[row] ?? ''));
}

function isValidDate(value: string, neighbours: Neighbours): boolean {
  if (isYearFirst(value) ? !readDate(value) : !/\d{4}/.test(value)) return false;
  const isHouseStyle = () => valuesIn(neighbours(), 'date').map(dateShape).includes(dateShape(value));
  return isIsoDate(value) || /^\d+年\d+月/.test(value.normalize('NFKC')) || isHouseStyle();
}

function valueProblems(record: AdrRecord): Problem[] {
  // A section may name a record in one paragraph and explain in another, which then names none.
  const named = new Set(record.relations.flatMap(({ kind, references }) => (references.length > 0 ? kind : [])));
  return record.relations
    .filter(({ field, references }) => isRelation(field.name) && references.length === 0 && !saysNone(field.value))
    .filter(({ field, kind }) => field.form !== 'section' || !named.has(kind))
    .map(({ field }) =>
      problemIn(record, {
        code: 'adr/relation',
        field,
        message: `"${clipped(field.value)}" names no record`,
        validValue: 'ADR-0007, ADR-0009',
        fix: manualFix(record, 'Give ids or links, or none'),
      }),
    );
}

/** The problems in the relations between records. */
export function relationProblems(index: AdrIndex, snapshot: Snapshot): Problem[] {
  const recordsBothSides = index.supersessions.some(
    ({ declaredByOld, declaredBySuccessor }) => declaredByOld && declaredBySuccessor,
  );
  const standing = index.supersessions.filter(({ successor }) => successor.ownStatus !== 'rejected');
  const hasSuccessor = new Set(standing.map(({ old }) => old));
  const inEffect = index.supersessions.filter((pair) => !index.cycles.has(pair) && hasTakenEffect(pair));
  return [
    ...duplicateIds(index, snapshot),
    ...index.mentions.flatMap(unknownTarget),
    ...[...index.cycles].map(cycle),
    ...inEffect.flatMap((pair) => oneSided(pair, recordsBothSides)),
    ...index.records.filter((record) => !hasSuccessor.has(record)).flatMap(noSuccessor),
  ];
}

/** A command that writes records also updates the table beside them, so their folders are staged. */
function addFolders(...records: AdrRecord[]): string {
  return `git add ${[...new Set(records.map(({ path }) => shellQuote(posix.dirname(path))))].join(' ')}`;
}

/** Makes a function that writes the fix for a duplicate id. `skip` is how many free numbers other fixes have used. */
export function renumberingFix(index: AdrIndex, snapshot: Snapshot): (record: AdrRecord, skip?: number) => string {
  const freeNumber = freeNumbers(index);
  const withTranslations = groupOnDemand([...snapshot.keys()], originalOf);
  const tables = groupOnDemand(
    [...snapshot.values()].filter(({ path }) => isIndexPath(path, index.dirs)),
    ({ source }) => hasMarker(source.text),
  );
  return (record, skip) => {
    const { path, prefix, number = '' } = record;
    const renamed = (old: string) => {
      const name = posix.basename(old);
      return posix.join(
        posix.dirname(old),
        prefix + freeNumber(record, skip) + name.slice(prefix.length + number.length),
      );
    };
    // A record that is a folder, `0007-queue/README.md`, moves with its pictures.
    const isFolder = !posix.basename(path).normalize('NFC').startsWith(record.stem);
    const sources = isFolder ? [posix.dirname(path)] : (withTranslations(originalOf(path)) ?? [path]);
    const steps = [
      // `git mv` refuses a file that is not tracked yet.
      `git add ${sources.map(shellQuote).join(' ')}`,
      ...sources.map((source) => `git mv ${shellQuote(source)} ${shellQuote(renamed(source))}`),
    ];
    const updated = (tables(true) ?? []).map((table) => shellQuote(table.path));
    if (updated.length > 0) steps.push('git gates adr index --write', `git add ${updated.join(' ')}`);
    return `Give it the next free number, also in its title and in links to it: ${steps.join(' && ')}`;
  };
}

function duplicateIds(index: AdrIndex, snapshot: Snapshot): Problem[] {
  const { duplicates } = index.resolver;
  const clashing = index.records.filter((record) => duplicates(record).length > 1);
  if (clashing.length === 0) return [];
  const fixFor = renumberingFix(index, snapshot);
  return [...groupBy(clashing, (record) => sequenceKeyOf(index, record)).values()].flatMap((run) => {
    let taken = 0;
    return run.map((record) => {
      const [first, second] = duplicates(record) as [AdrRecord, AdrRecord];
      const other = first === record ? second : first;
      const message = `${record.id} is also the id of ${posix.relative(posix.dirname(record.path), other.path)}`;
      // One record of each id may keep it. Each of the others is offered a number of its own.
      const fix = fixFor(record, first === record ? taken : taken++);
      const problem = problemIn(record, { code: 'adr/duplicate-id', about: 'own id', message, fix });
      return { ...problem, mayKeepId: first === record };
    });
  });
}

/** Labels that name other records without saying that one replaces the other. */
const CROSS_REFERENCE =
  /relat|see|ref|link|depend|requir|context|extend|build|based|implement|follow|parent|child|previous|next|source|inform|complement|関連|参[照考]|依存|前提/i;

/** Warns of unknown labels that name another record, since a replaced record would otherwise silently stay in force. */
export function unknownLabelProblems(record: AdrRecord, { resolver }: AdrIndex): Problem[] {
  const namesAnother = ({ value }: Field) =>
    readReferences(value, () => undefined).references.some(
      (reference) =>
        !/^[1-9]\d*$/.test(reference.text) &&
        resolver.resolve(reference, record).matches.some(({ path }) => path !== record.path),
    );
  return unknownHeaderFields(record.source.outlineOfFields(), record.fields)
    .filter((field) => !CROSS_REFERENCE.test(field.label) && namesAnother(field))
    .map((field) =>
      problemIn(record, {
        code: 'adr/relation',
        severity: 'warn',
        field,
        message: `"${clipped(field.label)}" is not a known label, so the record that it names is not affected`,
        fix: manualFix(record, 'Label it Supersedes, Superseded by, Amends, Amended by or Related'),
      }),
    );
}

function unknownTarget({ from, relation: { field }, reference, matches, isDeadLink, isExternal }: Mention): Problem[] {
  const [match, duplicate] = matches;
  if (isExternal || (match && !duplicate && !isDeadLink)) return [];
  const valid = match ? `[${match.id}](${linkTarget(from.path, match.path)})` : 'ADR-0007';
  const options = {
    field,
    about: reference.text,
    validValue: field.value.slice(0, 200).replace(reference.text, () => valid),
  };
  if (duplicate && !isDeadLink) {
    const message = `${clipped(reference.text)} could be any of ${matches.length} records`;
    return [
      problemIn(from, {
        ...options,
        code: 'adr/duplicate-id',
        message,
        fix: manualFix(from, 'Link to the file that is meant'),
      }),
    ];
  }
  const message = isDeadLink
    ? `the link ${clipped(reference.file ?? '')} leads to no record`
    : `there is no record ${clipped(reference.text)}`;
  const fix = manualFix(from, 'Name a record that "git gates adr list --all" shows');
  return [problemIn(from, { ...options, code: 'adr/unknown-target', message, fix })];
}

function cycle({ old, successor, declaredByOld, declaredBySuccessor }: Supersession): Problem {
  const [record, relation] = declaredBySuccessor ? [successor, declaredBySuccessor] : [old, declaredByOld];
  return problemIn(record, {
    code: 'adr/cycle',
    field: relation?.field,
    message:
      old === successor
        ? `${old.label} supersedes itself`
        : `${successor.label} supersedes ${old.label}, which in turn supersedes it`,
    about: `${old.path}\0${successor.path}`,
    validLine: `${declaredBySuccessor ? 'Supersedes' : 'Superseded by'}: none`,
    fix: manualFix(record, 'Take out the relation that points the wrong way'),
  });
}

function oneSided(
  { old, successor, inPart, declaredByOld, declaredBySuccessor }: Supersession,
  recordsBothSides: boolean,
): Problem[] {
  const isStale = !inPart && isInForce(old.ownStatus);
  if (declaredByOld && declaredBySuccessor && !isStale) return [];
  const command = `git gates adr supersede ${shellQuote(old.label)} --by ${shellQuote(successor.label)}`;
  const fix = `Record it on both sides: ${command}${inPart ? ' --partial' : ''} --write && ${addFolders(old, successor)}`;
  if (declaredByOld && declaredBySuccessor) {
    const [field] = fieldsNamed(old, 'status');
    const message = `${successor.id} supersedes it, but its status still reads as in force`;
    return [problemIn(old, { code: 'adr/status', severity: 'warn', field, message, validValue: 'Superseded', fix })];
  }
  const [declarer, otherSide, missing] = declaredByOld
    ? [old, successor, 'supersedes' as const]
    : [successor, old, 'supersededBy' as const];
  // MADR names the successor in the old record's status and nowhere else; other styles mark it "Superseded" with no name.
  const isDeclaredInStatus = declaredByOld
    ? declaredByOld.field.name !== 'supersededBy' && !recordsBothSides
    : old.ownStatus === 'superseded' || old.ownStatus === 'deprecated';
  return [
    problemIn(declarer, {
      code: 'adr/one-sided',
      severity: isDeclaredInStatus && fieldsNamed(otherSide, missing).length === 0 ? 'note' : 'block',
      field: (declaredByOld ?? declaredBySuccessor)?.field,
      message: `${declaredByOld ? 'superseded by' : 'supersedes'} ${otherSide.id}, which does not say so`,
      about: otherSide.path,
      validLine: `${declaredByOld ? 'Supersedes' : 'Superseded by'}: ${declarer.id}   (in ${otherSide.path})`,
      fix,
    }),
  ];
}

function noSuccessor(record: Adr): Problem[] {
  const namesOne = record.unresolved.some(({ relation }) => relation.kind === 'supersededBy');
  if (record.ownStatus !== 'superseded' || namesOne) return [];
  return [
    problemIn(record, {
      code: 'adr/relation',
      field: fieldsNamed(record, 'status')[0],
      message: 'superseded, but by no record, or only by a rejected one',
      validLine: 'Superseded by: ADR-0012',
      fix: `Name its successor: git gates adr supersede ${shellQuote(record.label)} --by NEW --write && ${addFolders(record)}`,
    }),
  ];
}
