import { dateShape, isIsoDate, isYearFirst, readDate, today } from './dates.ts';
import type { Field } from './field.ts';
import { isRelation } from './labels.ts';
import { brief, byHand, type Problem, problemIn } from './problem.ts';
import { type AdrRecord, fieldsNamed } from './record.ts';
import { saysNone } from './references.ts';
import { leadingStatus } from './status.ts';

/** The folder's earlier records, which show its house style. Asked for only when a field is not in the strict form. */
type Neighbours = () => readonly AdrRecord[];

const STATUS_WORDS = 'Proposed, Accepted, Amended, Superseded, Rejected or Deprecated';
const FEWEST_FOR_A_HABIT = 3;

/** What is wrong in one record, whatever the others declare. */
export function fieldProblems(record: AdrRecord, neighbours: Neighbours): Problem[] {
  const { flaw } = record.source;
  if (!flaw)
    return [...statusProblems(record, neighbours), ...dateProblems(record, neighbours), ...valueProblems(record)];
  const fix = byHand(record, flaw.fix?.replace(/\.$/, '') ?? 'Move the bulk to another file');
  return [problemIn(record, { code: 'adr/status', message: flaw.message, fix })];
}

function mostLack(name: Field['name'], records: readonly AdrRecord[]): boolean {
  return records.filter((record) => fieldsNamed(record, name).length === 0).length * 2 > records.length;
}

const valuesIn = (records: readonly AdrRecord[], name: Field['name']) =>
  records.flatMap((record) => fieldsNamed(record, name)).map(({ value }) => value);

function statusProblems(record: AdrRecord, neighbours: Neighbours): Problem[] {
  const fields = fieldsNamed(record, 'status');
  const facts = { code: 'adr/status', fix: byHand(record, `Give one status (${STATUS_WORDS})`) } as const;
  if (fields.length === 0) {
    const isHabit = neighbours().length >= FEWEST_FOR_A_HABIT && mostLack('status', neighbours());
    const message = 'no status, so nobody can tell whether it is in force';
    return [
      problemIn(record, { ...facts, message, severity: isHabit ? 'warn' : 'block', validLine: '- Status: Proposed' }),
    ];
  }
  const field = fields.find(({ value }) => !leadingStatus(value));
  if (field) {
    const uses = valuesIn(neighbours(), 'status').filter((value) => value.toLowerCase() === field.value.toLowerCase());
    const isHabit = /^[^{[<|/]+$/.test(field.value) && uses.length >= FEWEST_FOR_A_HABIT;
    const message = field.value ? `"${brief(field.value)}" is not a status` : 'the status is empty';
    return [
      problemIn(record, { ...facts, field, message, severity: isHabit ? 'warn' : 'block', validValue: 'Accepted' }),
    ];
  }
  if (record.ownStatus !== 'unreadable') return [];
  const message = `the statuses disagree: ${brief(fields.map(({ value }) => value).join(', '))}`;
  return [problemIn(record, { ...facts, field: fields.at(-1), message, validValue: brief(fields[0]?.value ?? '') })];
}

function dateProblems(record: AdrRecord, neighbours: Neighbours): Problem[] {
  // A later one, such as "Date accepted", may have to wait for its value.
  const field =
    fieldsNamed(record, 'date').find(({ label }) => /^date$/i.test(label)) ?? fieldsNamed(record, 'date')[0];
  if (field ? isValidDate(field.value, neighbours) : !isDateExpected(record, neighbours)) return [];
  const facts = { code: 'adr/date', fix: byHand(record, 'Give a real date as YYYY-MM-DD') } as const;
  if (!field) return [problemIn(record, { ...facts, message: 'no date', validLine: `- Date: ${today()}` })];
  const fault = isIsoDate(field.value) ? 'is no day of the calendar' : 'is not a date in the form YYYY-MM-DD';
  const message = field.value ? `"${brief(field.value)}" ${fault}` : 'the date is empty';
  return [problemIn(record, { ...facts, field, message, validValue: readDate(field.value) ?? today() })];
}

/** The strict form has a date. Other styles need one if the folder mostly gives one. */
function isDateExpected(record: AdrRecord, neighbours: Neighbours): boolean {
  if (record.dated) return false;
  if (neighbours().length > 0) return !mostLack('date', neighbours());
  return fieldsNamed(record, 'status').some(({ row }) => /^- Status: [A-Z]/.test(record.source.rows[row] ?? ''));
}

function isValidDate(value: string, neighbours: Neighbours): boolean {
  if (isYearFirst(value) ? !readDate(value) : !/\d{4}/.test(value)) return false;
  const isHouseStyle = () => valuesIn(neighbours(), 'date').map(dateShape).includes(dateShape(value));
  return isIsoDate(value) || /^\d+年\d+月/.test(value.normalize('NFKC')) || isHouseStyle();
}

function valueProblems(record: AdrRecord): Problem[] {
  // A section may explain, in a paragraph of its own, the record that it names in another.
  const named = new Set(record.relations.flatMap(({ kind, references }) => (references.length > 0 ? kind : [])));
  return record.relations
    .filter(({ field, references }) => isRelation(field.name) && references.length === 0 && !saysNone(field.value))
    .filter(({ field, kind }) => field.form !== 'section' || !named.has(kind))
    .map(({ field }) =>
      problemIn(record, {
        code: 'adr/relation',
        field,
        message: `"${brief(field.value)}" names no record`,
        validValue: 'ADR-0007, ADR-0009',
        fix: byHand(record, 'Give ids or links, or none'),
      }),
    );
}
