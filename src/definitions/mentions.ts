// Finds the definitions that a plan's text mentions.
import { once } from '../lib/grouping.ts';
import { parseMarkdown } from '../lib/markdown-blocks.ts';
import { readTitle } from '../plan/dialects/headings.ts';
import { dotted } from '../plan/paths.ts';
import { languageOf } from '../syntax/languages.ts';
import { bareName, isNameOf, ownerOf, TOP_LEVEL } from './names.ts';

/** Words, and chains such as `Bill.total`. Japanese puts no space around a name, so ASCII stands apart. */
const WORD = '(?:[\\w$\\p{Script=Latin}]+|[^\\p{ASCII}\\P{L}\\p{Script=Hiragana}\\p{Script=Latin}]+)';
const chainPattern = once(() => new RegExp(`${TOP_LEVEL}|${WORD}(?:(?:\\.#?|::|#)${WORD})*(?:[?!](?=[\`(]))?`, 'gu'));
const MAY_BE_PATH = /[\w@./-]+/g;
const SENTENCE_END = /[.;]\s|[。；\n]/;
const ENTRY_VERB = /^(?:add|modify|delete|change)\b:?/;
/** Naming a definition only to say that it stays is no licence to change it. */
const SAYS_UNCHANGED =
  /^\W*(?:preserve|leave)\b|\bkeep\b.{0,80}\b(?:the same|intact)\W*$|\b(?:not|never|without|avoid|no|\w+n['’]t) (?:\w+ ){0,2}(?:chang|touch|modif|edit|alter)|\bun(?:changed|touched|affected)\b|\b(?:stays?|remains?)\b|\bas(?: it |-| )is\b|\balone\b|out of scope|(?:変更|修正)(?:しない|しません|なし|せず)|変え(?:ない|ません|ず)|触(?:ら|れ)|そのまま|対象外/i;
const LEADS_IN = /(?:[:：]|\*\*)$/;

/** The names in a plan, apart from paths and from what it says will not change. */
export function mentionsIn(plan: string): Set<string> {
  const { blocks, lines } = parseMarkdown(plan);
  const texts: string[] = [];
  /** The level of the heading that opened a section such as "Non-goals". */
  let skippedLevel: number | undefined;
  /** The depth of a line such as "Do not change:", whose list follows. */
  let skippedDepth = Number.POSITIVE_INFINITY;
  for (const { type, text, depth, line, fenceEnd } of blocks) {
    const role = type === 'heading' ? readTitle(text).role : undefined;
    if (role && skippedLevel !== undefined && depth <= skippedLevel) skippedLevel = undefined;
    if (role === 'forbidden' || role === 'excluded') skippedLevel ??= depth;
    if (skippedLevel !== undefined || role === 'list') continue;
    if (type !== 'heading' && depth > skippedDepth) continue;
    skippedDepth = type !== 'heading' && opensListOfUnchanged(text) ? depth : Number.POSITIVE_INFINITY;
    texts.push(fenceEnd ? lines.slice(line, fenceEnd).join('\n') : text.replace(ENTRY_VERB, ''));
  }
  const sentences = texts.flatMap((text) => text.replace(MAY_BE_PATH, blankIfPath).split(SENTENCE_END));
  const chains = sentences
    .filter((text) => !SAYS_UNCHANGED.test(text))
    .flatMap((text) => text.match(chainPattern()) ?? []);
  return new Set(chains.map(dotted));
}

function opensListOfUnchanged(line: string): boolean {
  const sentence = line.split(SENTENCE_END).at(-1) ?? '';
  if (!LEADS_IN.test(sentence)) return false;
  const { role } = readTitle(sentence);
  return role === 'forbidden' || role === 'excluded' || SAYS_UNCHANGED.test(sentence);
}

/** `src/tax.ts` does not mention a function `tax`. */
function blankIfPath(word: string): string {
  const path = word.replace(/\.$/, '');
  const isPath = languageOf(path) !== undefined || path.endsWith('/') || (path.includes('/') && path.includes('.'));
  return isPath ? ` ${word.slice(path.length)}` : word;
}

/** Those of a file's definitions that are mentioned. A class covers its members, unless the plan singles some out. */
export function mentionedDefinitions(mentions: ReadonlySet<string>, definitions: readonly string[]): string[] {
  const bareNames = new Set(definitions.map(bareName));
  const byName = (name: string) => definitions.filter((definition) => isNameOf(name, definition));
  const direct = new Set<string>();
  const inPassing = new Set<string>();
  for (const chain of mentions) {
    const words = chain.split('.');
    for (const word of words.slice(0, -1).filter((each) => bareNames.has(each))) {
      for (const definition of byName(word)) inPassing.add(definition);
    }
    if (!bareNames.has(bareName(chain))) continue;
    // `Bill.total` is not `Order.total`, but `bill.total` may be either.
    const fits = words.map((_, index) => byName(words.slice(index).join('.'))).find(({ length }) => length > 0);
    for (const definition of fits ?? []) direct.add(definition);
  }
  const isConstructor = (definition: string) => bareName(definition) === bareName(ownerOf(definition) ?? '');
  const singledOut = new Set([...direct].filter((definition) => !isConstructor(definition)).map(ownerOf));
  const isCovered = (owner: string | undefined) => owner !== undefined && direct.has(owner) && !singledOut.has(owner);
  return [...new Set(definitions)].filter(
    (definition) => direct.has(definition) || inPassing.has(definition) || isCovered(ownerOf(definition)),
  );
}
