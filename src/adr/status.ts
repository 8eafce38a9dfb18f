// The statuses of an ADR, and the English and Japanese words for them.
import { memoize } from '../lib/grouping.ts';

/**
 * The letters of most scripts, for a character class with the `i` flag. Each pattern that used `\p{L}` would take
 * over a millisecond to compile, which every commit would pay.
 */
export const LETTER = 'a-z\\u00c0-\\u02af\\u0370-\\u1fff\\u3005\\u3041-\\u30fa\\u30fc\\u3400-\\ud7af';

export const STATUSES = [
  'current',
  'partial',
  'superseded',
  'proposed',
  'rejected',
  'deprecated',
  'unreadable',
] as const;
export type Status = (typeof STATUSES)[number];

export const isInForce = (status: Status): boolean => status === 'current' || status === 'partial';

const SUPERSEDED = 'super[sc]ee?ded|replaced(?=[ _-](?:by|in[ _-]part)|[*_.]*$)';
export const REPLACED = '置き?換え?(?:済み?|られ(?:た|ました)|され(?:た|ました))?';
const DONE = '(?:済み?|された)?';

/** In the order tried: a longer phrase comes before the word that starts it. */
const WORDS: [Status, string][] = [
  [
    'partial',
    `(?:part(?:ial)?ly|in[ _-]part)[ _-](?:${SUPERSEDED})|(?:${SUPERSEDED})[ ,(_-]{1,3}(?:in[ _-]part|part(?:ial)?ly|partial)\\)?`,
  ],
  ['partial', `(?:一部[がをは]?|部分的に)${REPLACED}`],
  ['superseded', `${SUPERSEDED}|${REPLACED}`],
  [
    'proposed',
    'proposed|draft|pending(?: review| approval)?|(?:(?:in|under)[ _-])?review|提案(?:中|済み?)?|承認待ち|レビュー中|検討中|下書き|草案|ドラフト',
  ],
  [
    'current',
    `accepted|amended|approved|implemented|adopted|active|decided|ratified|(?:採用|採択|承認|改訂|受理)${DONE}|有効`,
  ],
  ['rejected', `rejected|declined|withdrawn|abandoned|(?:却下|棄却|不採用|否決)${DONE}`],
  ['deprecated', `deprecated|reverted|retired|obsoleted?|(?:廃止|非推奨)${DONE}`],
];
const WORD = new RegExp(`^(?:${WORDS.map(([, words]) => `(${words})`).join('|')})(?![${LETTER}?])`, 'i');
// What may come before the status word: emphasis, an emoji, a ticked box, a struck-out earlier status, a date.
const DECORATION = new RegExp(
  `^(?:~~[^~]*~~|<(?:s|del)>[^<]*</\\w+>|<\\w[^<>]*>|\\[x\\]|:[a-z_]+:|\\d{4}[-/]\\d\\d[-/]\\d\\d|[^${LETTER}\\d{[<~])*`,
  'i',
);
const ARROW = /^[*_ ]*(?:\([^()]*\) *)?(?:→|->|=>|⇒)/;
const CHOICE = /^[*_` ]*(?:\\?[|/,、／｜]|or )/;
const BY_SUCCESSOR = new RegExp(`^[^。、]{1,200}?(?:により|によって|で|に) ?${REPLACED}(?![${LETTER}])`, 'i');
/** Matches `Superseded by ADR-0012 (in part)`, where "in part" ends the first sentence or is alone in brackets. */
const ONLY_IN_PART =
  /^[^.;。]*?(?:(?:[(,]| [-–—]|[\d\0]) ?(?:only )?(?:in[ _-]part|part(?:ial(?:ly)?|ly))(?: ?[).,;:—–]|$)|\((?:§|sections? \d)[^()]* only\)|\(一部(?:のみ)?[)、。:])/i;
const REST_STILL_APPLIES =
  /\b(?:the rest|remainder|everything else|otherwise)\b[^.;]{0,60}?\b(?:stands?|still (?:applies|holds)|(?:remains?|stays?|still) (?:valid|accepted|in (?:force|effect)))\b|(?:他|残り|それ以外)[^。]{0,20}(?:引き続き採用|有効(?![でに]))/i;
const MAX_LENGTH = 400;

/** Whether the words say that some of a superseded record still holds. What follows "Was:" is history. */
export const saysRestStillApplies = (text: string): boolean =>
  REST_STILL_APPLIES.test(text.split(/Was:|旧:/, 1)[0] as string);

/** Most statuses are one of these words alone, and looking it up is much quicker than compiling the patterns above. */
const USUAL_WORDS = new Map<string, Status>([
  ['accepted', 'current'],
  ['proposed', 'proposed'],
  ['rejected', 'rejected'],
  ['deprecated', 'deprecated'],
  ['superseded', 'superseded'],
]);

export interface StatusWord {
  status: Status;
  /** Where the word lies in the value. */
  start: number;
  end: number;
}

/** The status that a value starts with. Undefined for an unknown word, and for a template's list of choices. */
export const leadingStatus = memoize((value): StatusWord | undefined => {
  const usual = USUAL_WORDS.get(value.toLowerCase());
  if (usual) return { status: usual, start: 0, end: value.length };
  const text = value.slice(0, MAX_LENGTH).replace(/[！-～]/g, (wide) => wide.normalize('NFKC'));
  let word = wordAt(text, 0);
  if (!word) return bySuccessor(text);
  if (word.end === text.length) return word;
  for (let next = wordAfter(text, word, ARROW); next; next = wordAfter(text, next, ARROW)) word = next;
  if (word.status === 'superseded') {
    const rest = text.slice(word.end).replace(/\[[^[\]]*\]\([^()]*\)/g, '\0');
    if (ONLY_IN_PART.test(rest) || saysRestStillApplies(rest)) return { ...word, status: 'partial' };
  }
  const other = wordAfter(text, word, CHOICE);
  const isChoice = other && other.status !== word.status && /^[*_` ]*(?:$|[\\|/,、]|or )/.test(text.slice(other.end));
  if (!isChoice) return word;
  return other.status === 'partial' && word.status === 'current' ? word : undefined;
});

function wordAt(text: string, from: number): StatusWord | undefined {
  const start = from + (DECORATION.exec(text.slice(from))?.[0].length ?? 0);
  const match = WORD.exec(text.slice(start));
  const status = match && WORDS.find((_, index) => match[index + 1])?.[0];
  return status ? { status, start, end: start + match[0].length } : undefined;
}

function wordAfter(text: string, { end }: StatusWord, separator: RegExp): StatusWord | undefined {
  const between = separator.exec(text.slice(end));
  return between ? wordAt(text, end + between[0].length) : undefined;
}

/** Japanese puts the successor first: `ADR-0012 により置き換え済み`. */
function bySuccessor(text: string): StatusWord | undefined {
  const match = /^(?:\[|adr|\d)/i.test(text) ? BY_SUCCESSOR.exec(text) : null;
  return match ? { status: 'superseded', start: 0, end: match[0].length } : undefined;
}
