import type { Field } from './field.ts';
import { findFields } from './fields.ts';
import { nameOf, type RecordName, slugOf } from './names.ts';
import { linkDefinitions } from './references.ts';
import { type Relation, relationsOf } from './relations.ts';
import { titleHeading } from './sections.ts';
import { Source } from './source.ts';
import { isInForce, leadingStatus, type Status } from './status.ts';

/** What one file says, before any other record is considered. */
export interface AdrRecord extends RecordName {
  path: string;
  title: string;
  /** In bytes. */
  size: number;
  source: Source;
  fields: Field[];
  relations: Relation[];
  ownStatus: Status;
}

export const ID_IN_TITLE =
  /^\[?(?:(?:[a-z]+-){0,3}(?:adr|decision record)(?:-[a-z]+){0,3}[-_ ]{0,3}#?\d+[a-z]?\b\]?|adr(?= ?:)|\d{1,5}[a-z]?(?=[.:：)] ?\D| [-–—] )|0\d+\b)[-–—.:：)\s]*/i;
const SAYS_PARTIAL = /(?<!not )part(?:ial)?ly super[sc]eded|super[sc]eded in part|一部置き?換え済/i;
const LONGEST_TITLE = 300;

export function parseRecord(path: string, content: string | Buffer): AdrRecord {
  return recordIn(path, new Source(typeof content === 'string' ? Buffer.from(content) : content));
}

export function recordIn(path: string, source: Source): AdrRecord {
  const outline = source.outlineOfFields();
  const fields = findFields(outline);
  const definitions = linkDefinitions(source);
  const relations = fields.flatMap((field) => relationsOf(field, definitions));
  const name = nameOf(path);
  const written = fields.find((field) => field.name === 'title')?.value || titleHeading(outline)?.text;
  const title = plainTitle(written ?? '') || titleFromName(name);
  const { id, stem, prefix, number, dated } = name;
  const size = source.bytes.length;
  return {
    id,
    stem,
    prefix,
    number,
    dated,
    path,
    title,
    size,
    source,
    fields,
    relations,
    ownStatus: ownStatus(fields, relations),
  };
}

export const fieldsNamed = (record: AdrRecord, name: Field['name']): Field[] =>
  record.fields.filter((field) => field.name === name);

/** A file with neither number nor date in its name is a record only if it has a status. */
export function isRecord(record: AdrRecord): boolean {
  return record.number !== undefined || record.dated || fieldsNamed(record, 'status').length > 0;
}

export function plainTitle(written: string): string {
  return written
    .slice(0, LONGEST_TITLE)
    .normalize('NFC')
    .replace(/\[([^[\]]*)\]\([^()]*\)/g, '$1')
    .replace(/^\*\*(.+?)\*\*/, '$1')
    .replace(/\{#[\w-]+\}$/, '')
    .replace(ID_IN_TITLE, '')
    .replace(/\s+/g, ' ')
    .trim();
}

function titleFromName(name: RecordName): string {
  const words = slugOf(name).replace(/[-_]+/g, ' ').trim() || name.stem;
  return words.charAt(0).toUpperCase() + words.slice(1);
}

function ownStatus(fields: readonly Field[], relations: readonly Relation[]): Status {
  const said = new Set(fields.flatMap(({ name, value }) => (name === 'status' && leadingStatus(value)?.status) || []));
  const hasSuccessor = relations.some(({ kind, references }) => kind === 'supersededBy' && references.length > 0);
  // Front matter is often left at "accepted" when the text below names a successor.
  if (said.has('partial') || (said.has('superseded') && hasSuccessor)) said.delete('current');
  if (said.has('superseded') && hasSuccessor) said.delete('deprecated');
  const [status = 'unreadable', other] = said;
  if (other) return 'unreadable';
  const isNoted = ({ name, value }: Field) => (name === 'status' || name === 'note') && SAYS_PARTIAL.test(value);
  return isInForce(status) && !hasSuccessor && fields.some(isNoted) ? 'partial' : status;
}
