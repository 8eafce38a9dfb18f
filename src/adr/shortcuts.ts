// Edits that pass whatever else the folder holds, so that a commit need not read it.
import { fieldProblems } from './lint-fields.ts';
import { type AdrRecord, fieldsNamed } from './record.ts';
import type { Source } from './source.ts';
import { hasMarker } from './table.ts';

export function isEditToBody(old: Source | undefined, edited: Source | undefined): boolean {
  if (!old || !edited) return false;
  // A link's definition and the generated table lie outside the fields, and matter all the same.
  const reachesFurther = ({ flaw, bytes }: Source) => flaw || bytes.includes(']:') || bytes.includes('<!-- gates:');
  const topOf = (source: Source) => JSON.stringify(source.outlineOfFields());
  return !reachesFurther(old) && !reachesFurther(edited) && topOf(old) === topOf(edited);
}

/** Nothing changed that another record or the table depends on, and what did change is in the strict form. */
export function isPlainlySound(old: AdrRecord | undefined, edited: AdrRecord | undefined): boolean {
  if (!old || !edited || outwardPart(old) !== outwardPart(edited)) return false;
  const valuesOf = ({ fields }: AdrRecord) => fields.map(({ name, value }) => name + value).join('\n');
  if (valuesOf(old) === valuesOf(edited)) return true;
  const keepsDate = fieldsNamed(old, 'date').length === fieldsNamed(edited, 'date').length;
  return keepsDate && fieldProblems(edited, () => []).length === 0;
}

function outwardPart({ title, ownStatus, relations, source, size }: AdrRecord): string {
  const declared = relations.map(({ field, ...relation }) => [field.name, relation]);
  return JSON.stringify([title, ownStatus, declared, source.flaw && size, hasMarker(source.text) && source.text]);
}
