import { shellQuote } from '../report/text.ts';
import { dateShape, isIsoDate, isYearFirst, readDate, today } from './dates.ts';
import type { Field } from './field.ts';
import { isRelation } from './labels.ts';
import { clip, exampleFor, type Problem, problemAt } from './problem.ts';
import { type AdrRecord, fieldsNamed } from './record.ts';
import { saysNone } from './references.ts';
import { leadingStatus } from './status.ts';

/** The folder's earlier records, which show its house style. Read only when a field is not in the strict form. */
export type Neighbours = () => readonly AdrRecord[];

const STATUS_WORDS = 'Proposed, Accepted, Amended, Superseded, Rejected or Deprecated';
const FEWEST_FOR_A_HABIT = 3;

export const correct = (record: AdrRecord, how: string): string => `${how}, then: git add ${shellQuote(record.path)}`;

/** What is wrong in one record, whatever the others declare. */
export function fieldProblems(record: AdrRecord, neighbours: Neighbours): Problem[] {
  if (record.flaw) {
    const fix = correct(record, record.flaw.fix?.replace(/\.$/, '') ?? 'Move the bulk to another file');
    return [problemAt(record, undefined, 'flaw', { code: 'adr/status', message: record.flaw.message, fix })];
  }
  return [...statusProblems(record, neighbours), ...dateProblems(record, neighbours), ...relationProblems(record)];
}

function mostLack(name: Field['name'], records: readonly AdrRecord[]): boolean {
  return records.filter((record) => fieldsNamed(record, name).length === 0).length * 2 > records.length;
}

function statusProblems(record: AdrRecord, neighbours: Neighbours): Problem[] {
  const fields = fieldsNamed(record, 'status');
  const facts = { code: 'adr/status', fix: correct(record, `Give one status (${STATUS_WORDS})`) } as const;
  if (fields.length === 0) {
    const isHabit = neighbours().length >= FEWEST_FOR_A_HABIT && mostLack('status', neighbours());
    const message = 'no status, so nobody can tell whether it is in force';
    return [
      problemAt(
        record,
        undefined,
        'missing',
        { ...facts, message, severity: isHabit ? 'warn' : 'block' },
        '- Status: Proposed',
      ),
    ];
  }
  const unknown = fields.filter(({ value }) => !leadingStatus(value));
  if (unknown.length === 0 && record.ownStatus === 'unreadable') {
    const values = fields.map(({ value }) => clip(value, 30)).slice(0, 3);
    return [
      problemAt(record, fields.at(-1), values.join(), {
        ...facts,
        message: `the statuses disagree: ${values.join(', ')}`,
      }),
    ];
  }
  return unknown.slice(0, 3).map((field) => {
    const saysTheSame = (other: AdrRecord) =>
      fieldsNamed(other, 'status').some(({ value }) => value.toLowerCase() === field.value.toLowerCase());
    const isHabit =
      /^\p{L}[\p{L} ]*$/u.test(field.value) && neighbours().filter(saysTheSame).length >= FEWEST_FOR_A_HABIT;
    const message = field.value ? `"${clip(field.value)}" is not a status` : 'the status is empty';
    return problemAt(
      record,
      field,
      field.value,
      { ...facts, message, severity: isHabit ? 'warn' : 'block' },
      exampleFor(record, field, 'Accepted'),
    );
  });
}

function dateProblems(record: AdrRecord, neighbours: Neighbours): Problem[] {
  const fields = fieldsNamed(record, 'date');
  const facts = { code: 'adr/date', fix: correct(record, 'Give a real date as YYYY-MM-DD') } as const;
  if (fields.length === 0) {
    const isExpected =
      !record.dated &&
      (neighbours().length > 0 ? !mostLack('date', neighbours()) : fieldsNamed(record, 'status')[0]?.form === 'line');
    return isExpected
      ? [problemAt(record, undefined, 'missing', { ...facts, message: 'no date' }, `- Date: ${today()}`)]
      : [];
  }
  const isHouseShape = (value: string) =>
    neighbours().some((other) =>
      fieldsNamed(other, 'date').some((field) => dateShape(field.value) === dateShape(value)),
    );
  const isValid = (value: string) =>
    isYearFirst(value)
      ? readDate(value) && (isIsoDate(value) || value.includes('年') || isHouseShape(value))
      : /\d{4}/.test(value) && isHouseShape(value);
  return fields
    .slice(0, 10)
    .filter(({ value }) => !isValid(value))
    .map((field) => {
      const message = field.value ? `"${clip(field.value)}" is not a date in the form YYYY-MM-DD` : 'the date is empty';
      const impossible = isIsoDate(field.value) && `there is no such day as ${clip(field.value)}`;
      return problemAt(
        record,
        field,
        field.value,
        { ...facts, message: impossible || message },
        exampleFor(record, field, readDate(field.value) ?? today()),
      );
    });
}

function relationProblems(record: AdrRecord): Problem[] {
  return record.relations
    .filter(({ field, references }) => isRelation(field.name) && references.length === 0 && !saysNone(field.value))
    .filter(
      ({ field }) =>
        field.form !== 'section' ||
        !record.relations.some((other) => other.kind === field.name && other.references.length > 0),
    )
    .map(({ field }) => {
      const facts = {
        code: 'adr/relation',
        message: `"${clip(field.value)}" names no record`,
        fix: correct(record, 'Give ids or links, or none'),
      } as const;
      return problemAt(
        record,
        field,
        `${field.name} ${field.value}`,
        facts,
        exampleFor(record, field, 'ADR-0007, ADR-0009'),
      );
    });
}
