import { type FieldName, fieldNamed } from './labels.ts';
import type { Heading, Outline } from './outline.ts';
import { remembered } from './remembered.ts';
import { leadingStatus } from './status.ts';

/** What a section can hold: the one field that its heading names, any fields, or relations alone. */
export type SectionKind = FieldName | 'metadata' | 'links';

/** Rules out most headings at a glance. It also works on undecoded bytes. */
export const MAY_HOLD_FIELDS =
  /stat|date|super|replac|amend|title|meta|header|info|properties|link|relat|references|[^\0-\x7f]/i;

const METADATA =
  /^[^a-z]{0,9}(?:(?:adr |document |decision )?(?:meta ?(?:data)?|header|info(?:rmation)?|properties)|status (?:and|&) \w+|メタ(?:データ|情報)|基本情報)\W*$/i;
const LINKS =
  /^[^a-z]{0,9}(?:links?|relat(?:ed|ions|ionships)(?: \w+)?|references|more information|関連.{0,8}|リンク)\W*$/i;
const BODY = /^[^a-z]{0,9}(?:context|decision|summary|background|abstract|背景|コンテキスト|決定|概要)\W*$/i;

export const labelOf = (heading: string): string => heading.split(/[:：]/, 1)[0] ?? '';

export const sectionKind = remembered((heading): SectionKind | undefined => {
  if (!MAY_HOLD_FIELDS.test(heading)) return undefined;
  if (METADATA.test(heading)) return 'metadata';
  return LINKS.test(heading) ? 'links' : fieldNamed(labelOf(heading));
});

export const isBodyHeading = (heading: string): boolean => BODY.test(heading);

/** The first heading, unless that is already a section. */
export function titleHeading({ headings }: Outline): Heading | undefined {
  const first = headings[0];
  if (!first) return undefined;
  const { text, level, row } = first;
  const name = MAY_HOLD_FIELDS.test(text) ? fieldNamed(labelOf(text)) : undefined;
  if (!name && !isBodyHeading(text)) return level === 1 || level !== headings[1]?.level || row < 2 ? first : undefined;
  // `# 5. State: use one store` is a title all the same, as the sections lie below it.
  const value = text.slice(labelOf(text).length + 1).trim();
  const givesStatus = name === 'status' && (value === '' || leadingStatus(value));
  return level === 1 && (headings[1]?.level ?? 1) > 1 && !givesStatus ? first : undefined;
}
