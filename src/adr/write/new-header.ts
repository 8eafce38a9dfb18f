import { today } from '../dates.ts';
import type { Field } from '../field.ts';
import { groupBy } from '../group.ts';
import { fieldNamed } from '../labels.ts';
import { type AdrRecord, fieldsNamed, ID_IN_TITLE } from '../record.ts';
import { saysNone } from '../references.ts';
import { titleHeading } from '../sections.ts';
import { cellsOf, isTableRule } from '../table-fields.ts';
import { yamlScalar } from './values.ts';
import { isJapanese, keepsRelationFields, statusWord } from './wording.ts';

interface Wanted {
  title: string;
  number?: string;
}

/** The top of a new record, laid out like the model's: front matter, title, and fields with fresh values. */
export function headerLike(model: AdrRecord, mates: readonly AdrRecord[], { title, number = '' }: Wanted): string[] {
  const outline = model.source.outline;
  const rows = model.source.rows;
  const names = ['status', 'date', 'title', ...(keepsRelationFields(model) ? ['supersedes', 'supersededBy'] : [])];
  const kept = model.fields.filter(({ name, label }) => names.includes(name) && !/part/i.test(label));
  const fields = [...groupBy(kept, ({ name, form }) => `${name} ${form === 'front-matter'}`).values()].map(
    ([first]) => first as Field,
  );

  const numbered = (example: string) => {
    const id = (number && ID_IN_TITLE.exec(example)?.[0]) || '';
    const inModel = (digits: string) =>
      digits.startsWith('0') || digits === model.number ? number : number.replace(/^0+(?=\d)/, '');
    return id.replace(/\d+[a-z]?(?=\D*$)/, inModel).replace(/\w$/, '$&: ') + title;
  };
  const freshValue = (field: Field) => {
    if (field.name === 'status') return statusWord('Proposed', field, mates);
    if (field.name === 'date') return today(field.value);
    if (field.name === 'title') return numbered(field.value);
    return saysNone(field.value) && field.value.length < 8 ? field.value : isJapanese(field.label) ? 'なし' : 'none';
  };

  const keys = fields
    .filter(({ form }) => form === 'front-matter')
    .map((field) => `${field.label}: ${freshValue(field) && yamlScalar(freshValue(field))}`.trimEnd());
  const hasStatus = fieldsNamed(model, 'status').length > 0;
  const usesKeys = outline.frontMatter.length > 0;
  if (!hasStatus && usesKeys)
    keys.push('status: proposed', ...(fieldsNamed(model, 'date').length > 0 ? [] : [`date: ${today()}`]));
  const frontMatter = [...sharedKeys(outline.frontMatter, mates), ...keys];

  const heading = titleHeading(outline);
  const blocks = fieldBlocks(
    fields.filter(({ form }) => form !== 'front-matter'),
    model,
    rows,
    freshValue,
  );
  if (!hasStatus && !usesKeys) blocks.unshift({ row: heading?.below ?? 0, rows: ['- Status: Proposed'] });
  if (heading) blocks.unshift({ row: heading.row, rows: [`${'#'.repeat(heading.level)} ${numbered(heading.text)}`] });
  // Where the folder has no titles, the file's name would have to carry it, and a name loses capitals and signs.
  else if (!fields.some(({ name }) => name === 'title')) blocks.unshift({ row: -1, rows: [`# ${title}`] });
  const body = blocks.sort((a, b) => a.row - b.row).flatMap((block) => [...block.rows, '']);
  return frontMatter.length > 0
    ? ['---', ...frontMatter, '---', ...(rows[outline.frontMatter.length + 2]?.trim() ? [] : ['']), ...body]
    : body;
}

/** Keys that a site generator needs, such as `parent: Decisions`: the same in every record. */
function sharedKeys(frontMatter: readonly string[], mates: readonly AdrRecord[]): string[] {
  const isShared = (row: string) =>
    mates.length > 2 && mates.filter(({ source }) => source.text.includes(row)).length > mates.length * 0.9;
  const namesPeople = /^(author|decider|decision-maker|consulted|informed|owner)/i;
  return frontMatter
    .slice(0, 50)
    .filter(
      (row) =>
        /^[\w-]+: +[^\s|>]/.test(row) &&
        !fieldNamed(row.split(':')[0] ?? '') &&
        !namesPeople.test(row) &&
        isShared(row),
    );
}

function fieldBlocks(
  fields: readonly Field[],
  model: AdrRecord,
  rows: readonly string[],
  freshValue: (field: Field) => string,
) {
  const blocks: { row: number; rows: string[] }[] = [];
  const startOf = (row: number) => rows.findLastIndex((text, above) => above < row && /^\s*$|^#/.test(text)) + 1;
  for (const [start, group] of groupBy(fields, ({ row, form }) => (form === 'section' ? row : startOf(row)))) {
    const [first] = group as [Field];
    const section = model.source.outline.headings.findLast(({ row }) => row <= first.row);
    if (first.form === 'section')
      blocks.push({
        row: start,
        rows: [
          section && fieldNamed(section.text) ? `${'#'.repeat(section.level)} ${section.text}` : `**${first.label}**`,
          '',
          freshValue(first),
        ],
      });
    else if (first.form === 'column')
      blocks.push({ row: start, rows: [...rows.slice(start, start + 2), valuesRow(group, rows, freshValue)] });
    else
      blocks.push({
        row: start,
        rows: withTableHead(
          group.map((field) => fieldRow(field, rows, freshValue(field))),
          first,
          rows,
          start,
        ),
      });
  }
  return blocks;
}

function fieldRow({ row, start, end, form, label }: Field, rows: readonly string[], value: string): string {
  const text = rows[row] ?? '';
  const lead = text.slice(0, start);
  if (form === 'row') return `${lead}${value} |`;
  const isAlone = /^[\s>#*_+-]*$/.test(lead.split(label)[0] ?? '') && lead.includes(label);
  const lineBreak = text.slice(end) === '  ' ? '  ' : '';
  return `${isAlone ? lead.replace(/(?<=:)$/, ' ') : `- ${label}: `}${value}${lineBreak}`;
}

function withTableHead(made: string[], first: Field, rows: readonly string[], start: number): string[] {
  if (first.form !== 'row' || !isTableRule(rows[start + 1])) return made;
  return first.row === start ? made.toSpliced(1, 0, rows[start + 1] ?? '') : [...rows.slice(start, start + 2), ...made];
}

function valuesRow(group: readonly Field[], rows: readonly string[], freshValue: (field: Field) => string): string {
  const row = group[0]?.row ?? 0;
  const cells = cellsOf(rows[row] ?? '', row).map(({ start }) => group.find((field) => field.start === start));
  return `| ${cells.map((field) => (field ? freshValue(field) : '')).join(' | ')} |`;
}
