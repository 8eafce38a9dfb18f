// Finds the edits that follow from a planned ADR: the status and relation fields of the ADRs that it supersedes or amends.
import type { Field } from '../adr/fields.ts';
import { type AdrRecord, parseAdr } from '../adr/record.ts';
import { resolverFor } from '../adr/resolve.ts';
import { isInForce } from '../adr/status.ts';
import { type Edit, linesOf } from './edit.ts';

/** Room for a label, a date and the name of a part, beside the link to the later ADR. */
const WORDS_PER_RELATION = 100;

const isWrittenBack = ({ name }: Field) => name === 'status' || name === 'supersededBy' || name === 'amendedBy';

export function relationEdits(edited: readonly Edit[], planned: readonly Edit[], folders: readonly string[]): Edit[] {
  if (planned.length === 0) return [];
  const decided = planned
    .map(({ path, after }) => parseAdr(path, after))
    .filter(({ ownStatus }) => isInForce(ownStatus) || ownStatus === 'superseded');
  const versions = edited.map((edit) => ({
    edit,
    before: parseAdr(edit.path, edit.before),
    after: parseAdr(edit.path, edit.after),
  }));
  const { resolve } = resolverFor([...decided, ...versions.map(({ after }) => after)], folders);
  const referencesOf = (record: AdrRecord, ...kinds: string[]) =>
    record.relations.flatMap(({ kind, references }) => (kinds.includes(kind) ? references : []));

  const follows = ({ before, after }: (typeof versions)[number]) => {
    const declaring = (kind: string) =>
      decided.filter((later) => referencesOf(later, kind).some((each) => resolve(each, later).matches.includes(after)));
    const [successors, amenders] = [declaring('supersedes'), declaring('amends')];
    const later = [...successors, ...amenders];
    const known = new Set(referencesOf(before, 'supersededBy', 'amendedBy').map(({ text }) => text));
    const now = referencesOf(after, 'supersededBy', 'amendedBy');
    const added = now.filter(({ text }) => !known.has(text));
    const isRetired = successors.length > 0 && (after.ownStatus === 'superseded' || after.ownStatus === 'partial');
    const room = later.reduce((sum, { path, title }) => sum + path.length + title.length + WORDS_PER_RELATION, 0);
    return (
      later.length > 0 &&
      (isRetired || after.ownStatus === before.ownStatus) &&
      now.length - added.length >= known.size &&
      added.every((each) => resolve(each, after).matches.some((match) => later.includes(match))) &&
      after.source.text.length - before.source.text.length <= room &&
      otherContent(before) === otherContent(after)
    );
  };
  return versions.filter(follows).map(({ edit }) => edit);
}

/** The rows that hold no status or relation to a later ADR, and the other fields, which may share a row with one. */
function otherContent({ fields, source }: AdrRecord): string {
  const written = fields.filter(isWrittenBack);
  const rows = source.rows.filter((_, at) => !written.some(({ row, lastRow }) => at >= row && at <= lastRow));
  const others = fields.filter((field) => !isWrittenBack(field)).map(({ value }) => value);
  return JSON.stringify([linesOf(rows.join('\n')), others]);
}
