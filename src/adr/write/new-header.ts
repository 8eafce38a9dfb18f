import { today } from '../dates.ts';
import type { Field } from '../field.ts';
import { groupBy } from '../group.ts';
import { fieldNamed } from '../labels.ts';
import { type AdrRecord, ID_IN_TITLE } from '../record.ts';
import { saysNone } from '../references.ts';
import { titleHeading } from '../sections.ts';
import { type Block, fieldBlocks, type Refilled } from './new-fields.ts';
import { hasToml, keyRow } from './values.ts';
import { isJapanese, keepsRelationFields, statusWord } from './wording.ts';

interface Wanted {
  title: string;
  number?: string;
}

const NAMES_PEOPLE = /^(author|decider|decision-maker|consulted|informed|owner)/i;

/** The top of a new record, laid out like the model's: front matter, title, and fields with fresh values. */
export function headerLike(model: AdrRecord, mates: readonly AdrRecord[], wanted: Wanted): string[] {
  const { outline, rows } = model.source;
  const fields = refilledFields(model, mates, wanted);
  const has = (name: Field['name']) => fields.some((field) => field.name === name);
  const inFrontMatter = ({ form }: Field) => form === 'front-matter';
  const keys = fields.filter(inFrontMatter).map(({ label, fresh }) => keyRow(model, label, fresh));
  const blocks: Block[] = fieldBlocks(
    fields.filter((field) => !inFrontMatter(field)),
    model.source,
  );

  const heading = titleHeading(outline);
  if (!has('status')) {
    const missing = Object.entries({ Status: 'Proposed', ...(!has('date') && { Date: today() }) });
    if (outline.frontMatter.length > 0)
      keys.push(...missing.map(([label, value]) => keyRow(model, label.toLowerCase(), value.toLowerCase())));
    else blocks.unshift({ row: heading?.below ?? 0, rows: missing.map(([label, value]) => `- ${label}: ${value}`) });
  }
  if (heading)
    blocks.unshift({
      row: heading.row,
      rows: [`${'#'.repeat(heading.level)} ${titleLike(heading.text, model, wanted)}`],
    });
  // A file name alone would lose the title's capitals and signs.
  else if (!has('title')) blocks.unshift({ row: -1, rows: [`# ${wanted.title}`] });

  const body = blocks.sort((a, b) => a.row - b.row).flatMap((block) => [...block.rows, '']);
  const frontMatter = [...sharedKeys(outline.frontMatter, mates), ...keys];
  const gap = rows[outline.frontMatter.length + 2]?.trim() ? [] : [''];
  const fence = hasToml(model) ? '+++' : '---';
  return frontMatter.length > 0 ? [fence, ...frontMatter, fence, ...gap, ...body] : body;
}

function refilledFields(model: AdrRecord, mates: readonly AdrRecord[], wanted: Wanted): Refilled[] {
  const freshValue = (field: Field) => {
    if (field.name === 'status') return statusWord('Proposed', field, mates);
    if (field.name === 'date') return today(field.value);
    if (field.name === 'title') return titleLike(field.value, model, wanted);
    if (saysNone(field.value) && !/[ （]/.test(field.value)) return field.value;
    return isJapanese(field.label) ? 'なし' : 'none';
  };
  const names = ['status', 'date', 'title', ...(keepsRelationFields(model) ? ['supersedes', 'supersededBy'] : [])];
  const kept = model.fields.filter(({ name, label }) => names.includes(name) && !/part/i.test(label));
  const firsts = [...groupBy(kept, ({ name, form }) => `${name} ${form === 'front-matter'}`).values()].flatMap(
    (group) => group.slice(0, 1),
  );
  return firsts.map((field) => ({ ...field, fresh: freshValue(field) }));
}

/** `ADR-0012: Title` or `12. Title`, as the example has it. */
function titleLike(example: string, model: AdrRecord, { title, number }: Wanted): string {
  const id = ID_IN_TITLE.exec(example)?.[0];
  if (!id || !number) return title;
  const isPadded = (digits: string) => digits.startsWith('0') || digits === model.number;
  const renumbered = id.replace(/\d+[a-z]?(?=\D*$)/, (digits) =>
    isPadded(digits) ? number : number.replace(/^0+/, ''),
  );
  return renumbered.replace(/\w$/, '$&: ') + title;
}

/** Keys that a site generator needs, such as `parent: Decisions`: the same in nearly every record. */
function sharedKeys(frontMatter: readonly string[], mates: readonly AdrRecord[]): string[] {
  const isSetting = (row: string) =>
    /^[\w-]+: +[^\s|>]/.test(row) && !fieldNamed(row.split(':')[0] ?? '') && !NAMES_PEOPLE.test(row);
  const isShared = (row: string) => mates.filter(({ source }) => source.text.includes(row)).length > mates.length * 0.9;
  return mates.length > 2 ? frontMatter.slice(0, 50).filter(isSetting).filter(isShared) : [];
}
