import type { Field } from './field.ts';
import { frontMatterFields } from './front-matter.ts';
import { isRelation } from './labels.ts';
import { lineFields } from './line-fields.ts';
import type { Heading, Outline } from './outline.ts';
import { sectionFields } from './section-fields.ts';
import { isBodyHeading, labelOf, sectionKind, titleHeading } from './sections.ts';

/** "State" and "Current status" may be about the system; they count only where nothing is called plain "Status". */
const isLoose = (label: string) => /state|current|状態/i.test(label) && !/^\W*status/i.test(label);

/** Fields count only where records keep them, so prose and examples in the body change nothing. */
export function findFields(outline: Outline): Field[] {
  const { rows, headings } = outline;
  const title = titleHeading(outline);
  const sections = title ? headings.slice(1) : headings;
  const headerEnd = sections[0]?.row ?? rows.length;
  const header = labelledFields(rows, title?.below ?? 0, headerEnd);
  const fields = title?.row ? labelledFields(rows, 0, title.row).concat(header) : header;
  const stated = new Set(fields.map(({ name }) => name));
  const statusHeading = pickStatusHeading(sections);

  sections.forEach((heading, index) => {
    const end = sections[index + 1]?.row ?? rows.length;
    const kind = sectionKind(heading.text);
    const isSubtitle = index === 0 && !kind && !stated.has('status') && !isBodyHeading(heading.text);
    let found: Field[] = [];
    if (kind === 'metadata' || isSubtitle) found = labelledFields(rows, heading.below, end);
    else if (kind === 'links')
      found = labelledFields(rows, heading.below, end).filter(
        ({ name, value }) => isRelation(name) && /\d|\]/.test(value),
      );
    else if (kind && (kind === 'status' ? heading === statusHeading : heading.level <= 3))
      found = sectionFields(rows, heading, kind, end);
    // A status below one in the header is a remark on it; a second date or title belongs to an addendum.
    for (const field of found) {
      if (!stated.has(field.name) || isRelation(field.name) || field.name === 'note') fields.push(field);
      else if (field.name === 'status') fields.push({ ...field, name: 'note' });
    }
    for (const { name } of found) stated.add(name);
  });

  const all = frontMatterFields(outline.frontMatter).concat(fields);
  const hasPlainStatus = all.some(({ name, label }) => name === 'status' && !isLoose(label));
  return all.filter(({ name, label }) => !(hasPlainStatus && name === 'status' && isLoose(label)));
}

/** An option or an addendum may have a Status heading of its own, further in or further down. */
function pickStatusHeading(sections: readonly Heading[]): Heading | undefined {
  const rank = ({ text, level }: Heading) => level + (isLoose(labelOf(text)) ? 10 : 0);
  return sections
    .filter(({ text, level }, index) => (level <= 3 || index < 4) && sectionKind(text) === 'status')
    .sort((a, b) => rank(a) - rank(b))[0];
}

function labelledFields(rows: readonly string[], from: number, to: number): Field[] {
  return lineFields(rows, from, to)
    .map((field, index, fields): Field => {
      // `**Status**` on a line of its own serves as a heading.
      const next = fields[index + 1];
      const takesNext = field.value === '' && !isRelation(field.name) && next?.name === 'note' && !next.label;
      return takesNext ? { ...next, name: field.name, label: field.label, form: 'section' } : field;
    })
    .filter(({ name }) => name !== 'note');
}
