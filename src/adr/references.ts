import { LETTER } from './letters.ts';
import { remembered } from './remembered.ts';

/** One record that a relation names. */
export interface Reference {
  /** As written. */
  text: string;
  /** A link's destination, or a bare file name. */
  file?: string;
  /** The id in the text. */
  id?: { prefix: string; number: string };
  /** In another repository or a tracker: shown, never resolved. */
  external: boolean;
}

export interface References {
  references: Reference[];
  /** The words that stand beside them. */
  prose: string;
}

/** The destination of a reference-style link, by its label. */
export type LinkDefinitions = (label: string) => string | undefined;

export const LINK =
  /\[\[[^[\]]+\]\]|(?<!\\)\[(?:\\.|[^[\]\\]|\[[^[\]]*\])*\](?:\((?:[^()]|\([^()]*\))*\)|\[[^[\]]*\])?/;
const URL = /https?:\/\/[^\s<>)]+/;
const FILE =
  /(?<![^\s(`*,、"'])(?:[^\s(`*,、"']{1,250}\.(?:md|markdown|mdx)\b|(?:\d{8}|0\d{2,4})-[a-z\u3041-\u9fff][\w\u3041-\u9fff-]*)/;
const TRACKER = /\b(?:(?:PR|MR|pull request|issue|RFC) ?[#!]? ?\d+)|(?<![\w])(?:[\w./-]{1,80})?#\d+/;
const ID =
  /(?<![a-z\d-])((?:[a-z\d]+-){0,3}ADRs?(?:-[a-z]+){0,3}[-_ ]?#?|[a-z]{2,8}-(?=0\d\d))(\d{1,9}[a-z]?)(?![a-z\d])/i;
const NUMBER = /(?<![\w§.-])\d{1,6}[a-z]?(?![\w-]|\.\d)/;
const TOKEN = new RegExp(
  Object.entries({ link: LINK, url: URL, file: FILE, id: ID, tracker: TRACKER, number: NUMBER })
    .map(([kind, { source }]) => `(?<${kind}>${source})`)
    .join('|'),
  'gi',
);

const NONE = new RegExp(
  `^[^${LETTER}\\d]*(?:$|(?:none|nothing|n/a|na|null|nil|no|not applicable)(?![a-z]|\\. ?\\d)|(?:特に|該当)?(?:なし|無し))`,
  'i',
);
const DATE = /(?:\b(?:on|as of|since) )?\b\d{4}[-/]\d\d[-/]\d\d(?![-\w])/gi;
const JOINERS = new RegExp(`\\b(?:and|adrs?)\\b|および|及び|(?<![ぁ-ん])と(?![ぁ-ん])|[^${LETTER}\\d§]+`, 'gi');
const ASIDE = /\b(?:see|cf|related|unlike|not)\b/i;
/** What may stand between two items of a list: a remark in brackets, a few words on the first, a comma. */
const NEXT_ITEM = /^(?:[^().:;。—–]|\([^()]*\)|\.(?=\w)){0,200}$/;
const JOINER_AT_END = /(?:[,、&+·/]|\band|および|及び|と)[\s*_`]*(?:(?:the |part|section|§)[^,]{0,40})?$/i;
const ORDINARY_WORD =
  /^(?:of|in|by|and|or|the|from|to|with|for|per|via|on|as|at|also|both|only|all|parts?|part(?:ial)?ly|partial|mostly|largely|fully|earlier|previous|old|new|our|record|decision|adrs?)$/i;
const ELSEWHERE = /^ (?:\((?=\S+ repo)|\(?(?:in|of|from) )(?:the )?`?([\w.-]+\/[\w.-]+|[\w.-]+(?=`? repo))/;
/** `[section 2 of ADR-0007]` and `[ADR-0007 §2]`, but not the title in `[7. Section 508 forms]`. */
const NAMES_A_PART = /^\[(?:(?:§|sections? |parts? )[\d. ]{0,9}of |[^\]:.]{0,20}\d,? ?\(?(?:§|sections? \d))/i;
const LONGEST_VALUE = 4000;

export const saysNone = remembered((value) => NONE.test(value.slice(0, 100).normalize('NFKC')));

export function readReferences(value: string, definitions: LinkDefinitions): References {
  if (value === 'none') return { references: [], prose: '' };
  // The strict form is read at once: compiling the patterns below takes longer than a hundred records.
  const [, number] = /^ADR-(\d{1,9})$/.exec(value) ?? [];
  if (number) return { references: [{ text: value, id: { prefix: 'ADR-', number }, external: false }], prose: '' };
  if (saysNone(value)) return { references: [], prose: '' };
  const text = value
    .slice(0, LONGEST_VALUE)
    .normalize('NFKC')
    .replace(/(?<=ADR)[\u2010-\u2015\u2212ー]/gi, '-');
  const references: Reference[] = [];
  let prose = '';
  let offset = 0;
  for (const token of text.replace(DATE, (date) => ' '.repeat(date.length)).matchAll(TOKEN)) {
    const before = text.slice(offset, token.index);
    const after = text.slice(token.index + token[0].length);
    if (ASIDE.test(before.replace(/\([^()]*\)/g, ''))) break;
    if (token.groups?.number && !isBareId(token[0], prose + wordsOf(before), after)) continue;
    const reference = referenceOf(token, definitions);
    if (!reference) continue;
    const owner = token.groups?.id ? ownerOf(before, after) : '';
    const between = before.replace(owner, '');
    // A record that the explanation happens to mention is not one of the list.
    if (references.length > 0 && wordsOf(between) && !(NEXT_ITEM.test(between) && JOINER_AT_END.test(between)))
      continue;
    if (between.includes(';') && /^ (?!and\b)[a-z]/i.test(after)) break;
    references.push(owner ? { text: `${owner} ${token[0]}`, external: true } : reference);
    prose += wordsOf(between) + (NAMES_A_PART.test(token[0]) || after[0] === '?' ? '§' : '');
    offset = token.index + token[0].length;
  }
  return { references, prose: prose + wordsOf(text.slice(offset)) + (value.length > LONGEST_VALUE ? '…' : '') };
}

/** The 3 of "section 3" or "3 rules" is no record. */
function isBareId(number: string, wordsBefore: string, after: string): boolean {
  return /^0\d\d/.test(number) || (wordsBefore === '' && !/^ ?(?!and\b|on\b|[をにと])[a-z\u3041-\u9fff]/i.test(after));
}

/** Letters and digits alone, for comparing. */
export const wordsOf = (text: string): string => text.replace(DATE, '').replace(JOINERS, '').toLowerCase();

/** The `other-repo` of `other-repo ADR-0003`. */
function ownerOf(before: string, after: string): string {
  const word = /(?<![\w./-])([a-z][\w./-]*[\w])`?(?:'s)?[ /#:]$/i.exec(before.slice(-100))?.[1];
  return word && !ORDINARY_WORD.test(word) ? word : (ELSEWHERE.exec(after)?.[1] ?? '');
}

function referenceOf({ 0: text, groups = {} }: RegExpExecArray, definitions: LinkDefinitions): Reference | undefined {
  if (groups.url || groups.tracker) return { text, external: true };
  if (groups.file) return { text, file: text, external: false };
  if (!groups.link) return { text, id: idIn(text), external: false };
  if (text.startsWith('[['))
    return { text, file: text.slice(2, -2).split('|')[0], id: idIn(text.slice(2)), external: false };
  const split = Math.max(text.lastIndexOf(']('), text.lastIndexOf(']['));
  const label = text.slice(1, split < 0 ? -1 : split);
  const inside = split < 0 ? '' : text.slice(split + 2, -1).trim();
  const file = text.endsWith(')') ? inside.replace(/ ["'].*|[<>]/g, '') : definitions(inside || label);
  if (file && /^(?:[a-z][a-z+]*:|\/\/)/i.test(file)) return { text, external: true };
  const id = idIn(label);
  return file || id ? { text, file, id, external: false } : undefined;
}

function idIn(text: string): Reference['id'] {
  const [, prefix = '', number] = ID.exec(text) ?? /^()#?(\d{1,6}[a-z]?)(?![\w]|-\d)/.exec(text) ?? [];
  return number ? { prefix: prefix.replace(/s(?=[-_ ]?#?$)/, ''), number } : undefined;
}

export function linkDefinitions(source: { text: string }): LinkDefinitions {
  let known: Map<string, string | undefined> | undefined;
  return (label) => {
    known ??= new Map(
      [...source.text.matchAll(/^ {0,3}\[([^[\]\n]{1,200})\]: *<?([^\s>]+)/gm)].map(([, name = '', file]) => [
        name.toLowerCase(),
        file,
      ]),
    );
    return known.get(label.toLowerCase());
  };
}
