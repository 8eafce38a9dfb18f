import { readDate } from './dates.ts';
import { type Field, spanOf } from './field.ts';
import { type FieldName, isRelation } from './labels.ts';
import { lineFields } from './line-fields.ts';
import type { Heading } from './outline.ts';
import { labelOf } from './sections.ts';
import { leadingStatus } from './status.ts';

/** The fields under a heading that names one. Only a Status section keeps its other paragraphs, as notes. */
export function sectionFields(rows: readonly string[], heading: Heading, name: FieldName, end: number): Field[] {
  const own = { name, label: labelOf(heading.text), form: 'section' } as const;
  const found = lineFields(rows, heading.below, end).filter(({ value }) => !value.startsWith('[ ]'));
  const text = rows[heading.row] as string;
  const inHeading = spanOf(text, heading.row, text.search(/[:：]/) + 1 || text.length);
  if (/[^\s*_]/.test(inHeading.value)) found.unshift({ ...inHeading, ...own, form: 'line' });
  if (isRelation(name)) return found.map((field) => (field.name === 'note' ? { ...field, ...own } : field));

  if (!found.some((field) => field.name === name)) {
    const value = name === 'status' ? statusAmong(rows, found) : found.find((field) => field.name === 'note');
    if (!value) found.unshift({ ...spanOf('', heading.below - 1, 0), ...own });
    else found[found.findIndex(({ row }) => row === value.row)] = { ...value, ...own };
  }
  return name === 'status' ? withSuccessorBelow(found) : found.filter((field) => field.name !== 'note');
}

/** "Superseded", and in the next paragraph "See ADR-0012". */
function withSuccessorBelow(fields: readonly Field[]): Field[] {
  return fields.map((field, index) => {
    const above = fields[index - 1];
    const followsBareWord = above?.name === 'status' && /^\W*super[sc]eded\W*$/i.test(above.value);
    const lead = /^(?:see:? |by |(?=\[))/i.exec(field.value)?.[0];
    if (!followsBareWord || field.name !== 'note' || lead === undefined) return field;
    return { ...field, value: `Superseded by ${field.value.slice(lead.length)}` };
  });
}

/** The first paragraph, or the latest entry of a dated history. */
function statusAmong(rows: readonly string[], fields: readonly Field[]): Field | undefined {
  // `Superseded by [x](y)` may be all that the section says.
  const paragraphs = fields
    .filter(
      ({ name, form, value }) => name === 'note' || (name === 'supersededBy' && form === 'line' && /\d|\[/.test(value)),
    )
    .map((field) => (field.name === 'note' ? field : withLabel(rows, field)))
    .filter(({ value }) => !/^[\d\s/*_-]+$/.test(value));
  const [first] = paragraphs;
  if (!first || paragraphs.length === 1) return first;
  const dateOf = ({ value }: Field) => (leadingStatus(value) && readDate(value.slice(0, 40))) ?? '';
  if (!dateOf(first)) return first;
  // On one day, the entry further from "proposed" is the later.
  const isLater = (next: Field, latest: Field) =>
    dateOf(next) > dateOf(latest) ||
    (dateOf(next) === dateOf(latest) && leadingStatus(latest.value)?.status === 'proposed');
  const isEntry = ({ value }: Field) => !/^\W*(amended|part)/i.test(value);
  return paragraphs.filter(isEntry).reduce((latest, next) => (isLater(next, latest) ? next : latest), first);
}

function withLabel(rows: readonly string[], field: Field): Field {
  const row = rows[field.row] ?? '';
  const start = row.indexOf(field.label);
  return start < 0
    ? { ...field, value: `${field.label} ${field.value}` }
    : { ...field, start, value: row.slice(start, field.start) + field.value };
}
