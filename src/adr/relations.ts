import type { Field } from './field.ts';
import { fieldNamed, isRelation, RELATION_WORDS, type RelationKind } from './labels.ts';
import { LETTER } from './letters.ts';
import { LINK, type LinkDefinitions, type References, readReferences, wordsOf } from './references.ts';
import { leadingStatus, REPLACED, saysRestStands } from './status.ts';

/** What one field declares about other records. */
export interface Relation extends References {
  kind: RelationKind;
  /** Said outright, or by a subject such as "section 3 is". Prose beside the references has the same effect. */
  inPart: boolean;
  field: Field;
}

const KINDS = Object.keys(RELATION_WORDS) as RelationKind[];
/** `superseded on 2026-10-14 by`, `superseded for exports by` */
const SUPERSEDED_FOR = 'super[sc]eded (?<scope>(?:for|on|in|as of|as to|regarding) [^.;:()\\0]{1,100}?) by';
const PHRASE = new RegExp(
  `(?<![a-z])(?:${KINDS.map((kind) => `(${RELATION_WORDS[kind]})`).join('|')}|${SUPERSEDED_FOR})(?![a-z])`,
  'gi',
);
const JAPANESE_PHRASE = new RegExp(
  `(?<=^|[。（(、：:] ?)([^。（(、：:]{1,300}?)(により|によって|で|に|を) ?(一部を?|部分的に)?${REPLACED}(?:る|た|ます)?(?![${LETTER}])`,
  'gi',
);
const LINKS = new RegExp(LINK, 'g');
const SENTENCE_END = /[.;](?=\s|$)|[。；]/;
const CLAUSE_START = /[.;,:](?=\s)|[(（。、—–→]| - /;
const IN_PART = /part|一部|部分/i;
/** `Supersedes ADR-0007; only its rounding rule` */
const LIMIT = /^[.;] +(?:but )?(?:only|just|in part|part(?:ial)?ly)\b/i;
const NOT_SO =
  /\b(?:not|never|no|nothing|if|unless|until|may|might|could|would|should|will|to be)\b|n't|adr\W{0,2}\d|\0/i;
const ABOUT_ITSELF =
  /\b(?:this|it|adr|record|decision|document|is|was|has|been|now|later|since|then|also|but|fully|entirely)\b/gi;
const LONGEST_STATUS = 4000;

export function relationsOf(field: Field, definitions: LinkDefinitions): Relation[] {
  const { name, label, value } = field;
  if (isRelation(name)) {
    const { references, prose } = readReferences(unstruck(value), definitions);
    return [{ references, prose, kind: name, inPart: IN_PART.test(label) || isNarrowed(label, name), field }];
  }
  if ((name !== 'status' && name !== 'note') || /^\w*$/.test(value)) return [];
  const text = unstruck(value.slice(0, LONGEST_STATUS));
  const word = name === 'status' ? leadingStatus(text) : undefined;
  const phrases = [...englishPhrases(text, word?.end ?? 0), ...japanesePhrases(text)];
  const isRetired = word?.status === 'superseded' || word?.status === 'partial';
  if (isRetired && !phrases.some(({ kind }) => kind === 'supersededBy')) {
    // `Superseded (see ADR-0012)`, `置き換え済み（ADR-0012）`
    const [said = ''] =
      masked(text)
        .slice(word.end)
        .split(PHRASE, 1)[0]
        ?.split(/\.\s(?!see)|。/i, 1) ?? [];
    phrases.push({
      kind: 'supersededBy',
      inPart: word.status === 'partial',
      said: text.slice(word.end, word.end + said.length).replace(/\bsee\b/i, ''),
    });
  }
  return phrases
    .map(({ kind, inPart, said }) => ({ ...readReferences(said, definitions), kind, inPart, field }))
    .filter(({ references }) => references.length > 0);
}

const unstruck = (text: string) => text.replace(/~~[^~]*~~/g, '');

/** `Supersedes (section 3)` and `Supersedes / amends` do not retire the whole; a translation or "(optional)" changes nothing. */
function isNarrowed(label: string, kind: RelationKind): boolean {
  const gloss = /[(/（／](.+)/.exec(label)?.[1];
  return gloss !== undefined && fieldNamed(gloss) !== kind && !/^(?:if |optional|任意|あれば)/i.test(gloss);
}

interface Phrase {
  kind: RelationKind;
  inPart: boolean;
  /** The words that name the other records. */
  said: string;
}

/** A link's text is a title, whose words and full stops say nothing about this record. */
const masked = (text: string) => text.replace(LINKS, (link) => '\0'.repeat(link.length));

/** `ADR-0012 により一部置き換え`, `ADR-0007 を置き換える`: the records come before the verb. */
function japanesePhrases(text: string): Phrase[] {
  if (!text.includes('置')) return [];
  return [...masked(text).matchAll(JAPANESE_PHRASE)].map(({ 1: named = '', 2: particle, 3: part, index }) => ({
    kind: particle === 'を' ? 'supersedes' : 'supersededBy',
    inPart: part !== undefined,
    said: text.slice(index, index + named.length),
  }));
}

/** The relations stated in a status or its note: `Accepted. Supersedes ADR-0007`. */
function englishPhrases(text: string, wordEnd: number): Phrase[] {
  const plain = masked(text);
  const phrases = [...plain.matchAll(PHRASE)];
  return phrases.flatMap((phrase, index) => {
    const from = phrase.index + phrase[0].length;
    const previous = phrases[index - 1];
    const leadStart = previous ? previous.index + previous[0].length : wordEnd <= phrase.index ? wordEnd : 0;
    const clause = plain.slice(leadStart, phrase.index).split(CLAUSE_START).at(-1) ?? '';
    const lead = previous ? (clause.split(/\band\b/).at(-1) ?? '') : clause;
    if (NOT_SO.test(lead)) return [];
    const following = plain.slice(from, phrases[index + 1]?.index);
    const sentence = following.split(SENTENCE_END, 1)[0] ?? '';
    return {
      kind: KINDS.find((_, group) => phrase[group + 1]) ?? 'supersededBy',
      inPart:
        IN_PART.test(phrase[0]) ||
        wordsOf(`${lead.replace(ABOUT_ITSELF, '')} ${phrase.groups?.scope ?? ''}`) !== '' ||
        LIMIT.test(following.slice(sentence.length)) ||
        saysRestStands(following),
      said: text.slice(from, from + sentence.length),
    };
  });
}
