import { type Field, spanOf } from './field.ts';
import { frontMatterFields } from './front-matter.ts';
import { type FieldName, fieldNamed, isRelation } from './labels.ts';
import { lineFields } from './line-fields.ts';
import type { Heading, Outline } from './outline.ts';

const METADATA_HEADING =
  /^[^a-z]{0,9}(?:(?:adr |document |decision )?(?:meta ?(?:data)?|header|info(?:rmation)?|properties)|status (?:and|&) \w+|メタ(?:データ|情報)|基本情報)\W*$/i;
const LINKS_HEADING =
  /^[^a-z]{0,9}(?:links?|relat(?:ed|ions|ionships)(?: \w+)?|references|more information|関連.{0,8}|リンク)\W*$/i;
const BODY_HEADING = /^[^a-z]{0,9}(?:context|decision|summary|background|abstract|背景|コンテキスト|決定|概要)\W*$/i;
const MAY_NAME_FIELD = /stat|date|super|replac|amend|title|[\u3040-\u9fff\uff21-\uff5a]/i;

/** The first heading, unless that is already a section. */
export function titleHeading({ headings: [first, second] }: Outline): Heading | undefined {
  if (!first || labelOf(first) || BODY_HEADING.test(first.text)) return undefined;
  return first.level === 1 || first.level !== second?.level || first.row < 2 ? first : undefined;
}

/** Fields count only where records keep them, so prose and examples in the body change nothing. */
export function findFields(outline: Outline): Field[] {
  const { rows, headings } = outline;
  const title = titleHeading(outline);
  const sections = headings.slice(title ? 1 : 0);
  const labelled = (from: number, to: number) => withValuesBelow(lineFields(rows, from, to)).filter(isLabelled);
  const headerEnd = sections[0]?.row ?? rows.length;
  const groups = title ? [labelled(0, title.row), labelled(title.below, headerEnd)] : [labelled(0, headerEnd)];
  const seen = new Set(groups.flat().map(({ name }) => name));

  sections.forEach((heading, index) => {
    const end = sections[index + 1]?.row ?? rows.length;
    const name = labelOf(heading);
    let found: Field[] = [];
    if (name && (heading.level <= 3 || index < 4)) found = sectionFields(rows, heading, name, end);
    else if (METADATA_HEADING.test(heading.text)) found = labelled(heading.below, end);
    else if (LINKS_HEADING.test(heading.text))
      found = labelled(heading.below, end).filter(({ name }) => isRelation(name));
    if (found.length === 0) return;
    // A second status or date belongs to an option or an addendum.
    const isRepeat = (field: Field) => !isRelation(field.name) && field.name !== 'note' && seen.has(field.name);
    if (name === 'status' && seen.has('note')) return;
    groups.push(found.flatMap((field) => (!isRepeat(field) ? field : field.name === 'status' ? asNote(field) : [])));
    for (const field of found) seen.add(field.name);
    if (name === 'status') seen.add('note');
  });
  return [...frontMatterFields(outline.frontMatter), ...groups.flat()];
}

const isLabelled = ({ name }: Field) => name !== 'note';
const asNote = (field: Field): Field => ({ ...field, name: 'note' });

function labelOf({ text }: Heading): FieldName | undefined {
  return MAY_NAME_FIELD.test(text) ? fieldNamed(text.split(/[:：]/, 1)[0] ?? '') : undefined;
}

/** `**Status**` on a line of its own serves as a heading. */
function withValuesBelow(fields: readonly Field[]): Field[] {
  return fields.map((field, index) => {
    const next = fields[index + 1];
    const takesNext = field.value === '' && !isRelation(field.name) && next?.name === 'note' && !next.label;
    return takesNext ? { ...next, name: field.name, label: field.label, form: 'section' } : field;
  });
}

function sectionFields(rows: readonly string[], heading: Heading, name: FieldName, end: number): Field[] {
  const text = rows[heading.row] as string;
  const colon = text.search(/[:：]/);
  const label = heading.text.split(/[:：]/, 1)[0] ?? '';
  const inHeading = spanOf(text, heading.row, colon < 0 ? text.length : colon + 1);
  const found = lineFields(rows, heading.below, end).filter(({ value }) => !value.startsWith('[ ]'));
  const own = { name, label, form: 'section' } as const;
  if (/[^\s*_]/.test(inHeading.value)) found.unshift({ ...inHeading, ...own, form: 'line' });
  if (isRelation(name)) return found.map((field) => (isLabelled(field) ? field : { ...field, ...own }));

  if (!found.some((field) => field.name === name)) {
    // `Superseded by [x](y)` may be all that a Status section says.
    const index = found.findIndex(
      (field) => field.name === 'note' || (field.name === 'supersededBy' && field.form === 'line'),
    );
    const field = found[index];
    if (!field) found.unshift({ ...spanOf('', heading.below - 1, 0), ...own });
    else found[index] = { ...(field.name === 'note' ? field : withLabel(rows, field)), ...own };
  }
  return name === 'status' ? found : found.filter(isLabelled);
}

function withLabel(rows: readonly string[], field: Field): Field {
  const start = rows[field.row]?.indexOf(field.label) ?? -1;
  const value = `${field.label} ${field.value}`;
  return start < 0
    ? { ...field, value }
    : { ...field, start, value: rows[field.row]?.slice(start, field.start) + field.value };
}
