import type { Field } from '../field.ts';
import type { RelationKind } from '../labels.ts';
import { type AdrRecord, fieldsNamed } from '../record.ts';
import { saysNone } from '../references.ts';
import { titleHeading } from '../sections.ts';
import { leadingStatus, saysRestStands } from '../status.ts';
import { blockEnd, leadOf, rowOf, withParagraphAfter, withRowsAfter } from './rows.ts';
import { cellText, keyRow, withItem, withValue } from './values.ts';
import { isJapanese, relationLabel, type StatusWord, statusWord } from './wording.ts';

type Mates = readonly AdrRecord[];

/** Sets every status field. With `by`, the status itself names the successor. */
export function withStatus(record: AdrRecord, word: StatusWord, mates: Mates, by?: string): AdrRecord {
  const saying = (written: string) => {
    if (!by) return written;
    return isJapanese(written) ? `${written}（${by}）` : `${written} ${/^[A-Z]{3}/.test(written) ? 'BY' : 'by'} ${by}`;
  };
  const { length } = fieldsNamed(record, 'status');
  if (length === 0)
    return withFirstField(record, 'Status', (isKey) =>
      saying(isKey ? word.toLowerCase() : statusWord(word, undefined, mates)),
    );
  let edited = record;
  for (let nth = 0; nth < length; nth++) {
    const field = fieldsNamed(edited, 'status')[nth];
    if (!field) break;
    const status = saying(statusWord(word, field, mates));
    const isEmptySection = field.form === 'section' && field.value === '';
    edited = isEmptySection
      ? withParagraphAfter(edited, field.row, status)
      : withValue(edited, field, (old) => restated(old, status));
  }
  return edited;
}

/** What followed the old word stays, behind "Was:" where it would otherwise be read as part of the new one. */
function restated(old: string, status: string): string {
  const word = leadingStatus(old);
  const rest = old.slice(word?.end ?? 0);
  const isSeparate =
    word &&
    !saysRestStands(rest) &&
    !/\d/.test(old.slice(word.start, word.end)) &&
    /^[*_` ]*(?:$|[.;。]|<!--|, [a-z]+s \W?(?:ADR|\d))/i.test(rest);
  if (isSeparate) return old.slice(0, word.start).replace(/\p{Extended_Pictographic}\ufe0f? */gu, '') + status + rest;
  // A word or two, or a template's choices: nothing that is worth keeping.
  const isPlaceholder = !word && /^(?:\{.*\}|\[[^\]]*\|.*\]|[\p{L} |,/]{0,80})$/u.test(old);
  return isPlaceholder ? status : `${status}${isJapanese(status) ? '。旧: ' : '. Was: '}${old}`;
}

/** For a record with no status to take the form from. */
function withFirstField(record: AdrRecord, label: string, valueFor: (isKey: boolean) => string): AdrRecord {
  const outline = record.source.outline;
  const { length } = outline.frontMatter;
  if (length > 0)
    return withRowsAfter(record, length, [keyRow(record, label.toLowerCase().replaceAll(' ', '-'), valueFor(true))]);
  return withParagraphAfter(record, (titleHeading(outline)?.below ?? 0) - 1, `- ${label}: ${valueFor(false)}`);
}

export interface Declaration {
  kind: RelationKind;
  reference: string;
  /** Which part, or '' for an unnamed one; undefined for the whole. */
  part?: string;
}

/** Adds to the relation's field, or adds a field. Whole and partial never share one, as prose makes all of a field partial. */
export function withRelation(record: AdrRecord, { kind, reference, part }: Declaration, mates: Mates): AdrRecord {
  const inPart = part !== undefined;
  const noted = (label: string) => {
    const note = part || (inPart && !/part/i.test(label) && (isJapanese(label) ? '一部' : 'in part'));
    return note ? `${reference} (${note})` : reference;
  };
  const own = record.relations.filter((relation) => relation.kind === kind && relation.field.name === kind);
  const empty = own.find(
    ({ field, inPart: isSaid }) =>
      saysNone(field.value) && (inPart || !isSaid) && (field.value !== '' || field.form !== 'section'),
  );
  if (empty) return withItem(record, empty.field, noted(empty.field.label), true);
  const isList = (field: Field) =>
    field.form !== 'line' || /[:：]/.test(rowOf(record, field.row).slice(0, field.start));
  const alike = own.find(
    ({ field, references, prose, inPart: isSaid }) =>
      isList(field) && references.length > 0 && (inPart ? isSaid : !isSaid && prose === ''),
  );
  if (alike) return withItem(record, alike.field, noted(alike.field.label), false);

  const status = fieldsNamed(record, 'status')[0];
  const label = relationLabel(kind, inPart, status ?? { form: 'line', label: 'Status' }, mates);
  return status
    ? withFieldBeside(record, status, label, noted(label))
    : withFirstField(record, label, () => noted(label));
}

function withFieldBeside(record: AdrRecord, status: Field, label: string, value: string): AdrRecord {
  const nextHeading =
    record.source.outline.headings.find(({ row }) => row > status.row)?.row ?? Number.POSITIVE_INFINITY;
  const isKey = status.form === 'front-matter';
  const siblings = record.fields.filter(
    ({ form, row }) => row >= status.row && row < nextHeading && (form === 'front-matter') === isKey,
  );
  const last = siblings.reduce((latest, field) => Math.max(latest, field.lastRow), status.lastRow);

  if (isKey) return withRowsAfter(record, last, [keyRow(record, label, value)]);
  if (status.form === 'row')
    return withRowsAfter(record, blockEnd(record, status.row), [`| ${label} | ${cellText(value)} |`]);
  const lead = status.form === 'line' && leadOf(status, record.source);
  if (lead && !lead.startsWith('#')) {
    const line = lead.replace(status.label, label) + value;
    const isTight = /^[\s>]*[-*+] /.test(lead) || siblings.some(({ row }) => row === status.lastRow + 1);
    return isTight ? withRowsAfter(record, last, [line]) : withParagraphAfter(record, blockEnd(record, last), line);
  }
  // adr-tools reads a relation as words and a link, with no colon.
  const colon = status.form === 'section' && !isJapanese(label) && /^(\[|ADR)/.test(value) ? '' : ':';
  return withParagraphAfter(record, blockEnd(record, last), `${label}${colon} ${value}`);
}
