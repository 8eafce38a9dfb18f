import { remembered } from './remembered.ts';

export type RelationKind = 'supersedes' | 'supersededBy' | 'amends' | 'amendedBy';
export type FieldName = 'status' | 'date' | 'title' | RelationKind;

const SUPERSEDE = 'super[sc]ee?de';

/** Patterns for English relation words, which also occur inside a status. */
export const RELATION_WORDS: Record<RelationKind, string> = {
  supersededBy: `(?:${SUPERSEDE}d|replaced)[-_\\s]{0,3}(?:in[-_ ]part[-_ ]|partially[-_ ]|partly[-_ ])?by`,
  supersedes: `${SUPERSEDE}s(?:[-_ ]in[-_ ]part)?|superseding|replaces`,
  amendedBy: 'amended[-_ ]?by',
  amends: 'amends',
};

const IN_PART = '(?:part(?:ial)?ly[-_ ]?)?';
const LABELS: Record<FieldName, string> = {
  status: '(?:(?:adr|decision|current) )?status|state|ステータス|状態',
  date: '(?:decision[-_ ])?date|date (?:decided|accepted|proposed|created)|日付|決定日|作成日|日時',
  title: 'title|タイトル',
  supersededBy: `${IN_PART}(?:${RELATION_WORDS.supersededBy})|置き?換え?先|後継(?: ?adr)?`,
  supersedes: `${IN_PART}(?:${RELATION_WORDS.supersedes})|置き?換え?(?:元|対象)`,
  amendedBy: `${RELATION_WORDS.amendedBy}|改訂先`,
  amends: `${RELATION_WORDS.amends}|改訂元`,
};

const NAMES = Object.keys(LABELS) as FieldName[];
const ANY_LABEL = new RegExp(`^(?:${NAMES.map((name) => `(${LABELS[name]})`).join('|')})$`, 'i');

export const isRelation = (name: string): name is RelationKind => name in RELATION_WORDS;

/** The field that a label names, whatever its emphasis, emoji, numbering or gloss: `**1. Status (状態):**`. */
export const fieldNamed = remembered((label): FieldName | undefined => {
  if (label.length > 60) return undefined;
  const words = label
    .normalize('NFKC')
    .replace(/\s+/g, ' ')
    .replace(/ ?[({/].*| ?<\/?\w+>/g, '')
    .replace(/^[^A-Za-z\u3040-\u9fff]+|[^A-Za-z\u3040-\u9fff]+$/g, '');
  const match = ANY_LABEL.exec(words);
  return match ? NAMES.find((_, index) => match[index + 1]) : undefined;
});
