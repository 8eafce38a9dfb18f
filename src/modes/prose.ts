import { parseDocument } from '../plan/document.ts';
import { withoutDecoration } from '../plan/inline.ts';
import { readSections } from '../plan/sections.ts';

/** The names by which a part of a document is known: the heading that we write, and those that others do. */
export type Parts<Key extends string> = Record<Key, { heading: string; names: RegExp }>;

export interface Labelled {
  /** In the form of `plainName`. */
  label: string;
  text: string;
}

const LONGEST_NAME = 80;
const BULLET = /^\s*(?:[-*+>]|\d{1,3}[.)])(?:\s+|$)/;
const MARK = 'TO-?DO|T\\.?B\\.?[DAC]|FIXME|WIP|X{3,}';
const OPENS_WITH_MARK = new RegExp(`^(?:${MARK})(?![\\w-])(?! (?:list|comment|item|marker|app))`);
const ENDS_WITH_MARK = new RegExp(`(?:[:—–→|] ?| - )(?:${MARK}|未定|未記入)[ .|]{0,3}$`, 'i');
const STAND_IN = new RegExp(
  `^(?:(?:${MARK})(?: ?:.*)?|<(?!http)[^<>]*>|\\[[^[\\]]*\\]|\\{\\{.*\\}\\}|placeholder|lorem ipsum.*|later|pending|unknown|to do|` +
    '(?:to be|not yet|not) (?:determined|decided|defined|written|done|added|filled in)(?: yet| later)?|(?:fill|write) (?:me |this )?(?:in|here|later).{0,12}|' +
    'coming soon|(?:未定|未記入|未記載|未作成|(?:検討|作成|調査|確認)中|要検討|要確認)(?:です)?|' +
    '(?:後日|あとで|後で|後ほど|追って)(?:書く|書きます|(?:記載|記入|追記|検討)(?:する|します|予定)?)?|ここに.{0,30}(?:書く|記載|記入).{0,8})$',
  'i',
);
const NONE =
  /^(?:no|none|nothing|n\/?a|not applicable|(?:none|not) (?:needed|required)|(?:特に|該当)?(?:なし|無し|ない|ありません)|不要(?:です)?)$/i;
const ONLY_LEADS_IN = /^#{1,6} |[:：][*_]{0,2}$|^<\/?(?:details|summary|div|br|p) ?\/?>$/;
const CODE_BLOCK = /^ {0,8}(`{3,}|~{3,}).*?(?:^ {0,8}\1|(?!.))/gms;

export const anyOf = (names: string): RegExp => new RegExp(`^(?:${names})$`);

/** The text of each part that a document has, under a heading or else after a label such as `**Goal:**`. */
export function readParts<Key extends string>(text: string, parts: Parts<Key>, labelled: readonly Labelled[] = []) {
  const sections = readSections(text).map(({ heading, body }) => ({ label: plainName(heading), text: body }));
  const candidates = [...sections, ...labelled].map(({ label, text }) => ({ names: namesIn(label), text }));
  const found: Partial<Record<Key, string>> = {};
  for (const key of Object.keys(parts) as Key[]) {
    const named = candidates.filter(({ names }) => names.some((name) => parts[key].names.test(name)));
    found[key] = (named.find((candidate) => !isPlaceholder(candidate.text)) ?? named[0])?.text;
  }
  return found;
}

/** Each `Label: text` line outside code and comments. A label alone on its line takes the bullets below it. */
export function readLabelled(text: string): Labelled[] {
  const found: Labelled[] = [];
  let open: (Labelled & { depth: number; takesBullets: boolean }) | undefined;
  for (const { type, depth, isSpaced, text: line } of parseDocument(text).blocks) {
    const isProse = type === 'text' || type === 'item';
    const [, label, value = ''] = (isProse && /^([^:：]{1,40})[:：](.*)$/s.exec(withoutDecoration(line))) || [];
    if (open?.takesBullets && type === 'item' && depth > open.depth) open.text += `${open.text && '\n'}- ${line}`;
    else if (label !== undefined) {
      open = { label: plainName(label), text: value.trim(), depth, takesBullets: value.trim() === '' };
      found.push(open);
    } else if (open && type === 'text' && !isSpaced) open.text += `${open.text && '\n'}${line}`;
    else open = undefined;
  }
  return found;
}

/** Whether text says nothing yet: it is empty, or each of its lines only stands in for one. */
export const isPlaceholder = (text: string): boolean => wordedLines(text).every(standsIn);

/** Whether all that text says, beside its placeholders, is "None". */
export const saysNone = (text: string): boolean =>
  wordedLines(text).every((line) => NONE.test(bare(line)) || standsIn(line));

/** The first line that is still to be written. Quoted code and output may look like one. */
export const firstPlaceholder = (text: string): string | undefined =>
  wordedLines(text.replace(CODE_BLOCK, '')).find(standsIn);

/** Headings, labels with no value, bare tags and the head of a table, only say what is to come. */
function wordedLines(text: string): string[] {
  const isTableRule = (line = '') => line.includes('|') && line.includes('-') && /^[\s|:-]+$/.test(line);
  return text
    .split('\n')
    .filter((line, index, lines) => !ONLY_LEADS_IN.test(line.trimEnd()) && !isTableRule(lines[index + 1]))
    .map((line) => line.replace(BULLET, '').trim())
    .filter((line) => /[\p{L}\p{N}]/u.test(line.replace(/^\[x\]/i, '')));
}

const plain = (text: string) => withoutDecoration(text.normalize('NFKC'));
const bare = (line: string) => plain(line.slice(0, 300)).replace(/^[(`_*「]{1,3}|[)`_*.。!?」]{1,5}$/g, '');

function standsIn(line: string): boolean {
  const text = bare(line);
  return STAND_IN.test(text) || OPENS_WITH_MARK.test(text) || ENDS_WITH_MARK.test(plain(line.slice(-30)));
}

function plainName(heading: string): string {
  return withoutDecoration(heading.slice(0, LONGEST_NAME).normalize('NFKC'))
    .toLowerCase()
    .replace(/[-_\s]+/g, ' ')
    .replace(/^the |[:.?# ]+$/g, '');
}

/** `Risks and rollback (draft)` names two parts, and `目的 (Goal)` one part twice. */
function namesIn(name: string): string[] {
  return [name, ...name.split(/ and |[&/,()・]|と/).map((part) => part.trim())];
}
