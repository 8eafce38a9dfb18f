// Decodes users' text, makes it safe to show in a terminal or to paste into a shell, and words counts and lists.
import { encodeNames } from './file-names.ts';

const HIDDEN_CHARACTERS = /[\p{Cc}\udc80-\udcff\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

/** Users' text on one terminal line: control and direction characters are shown as escapes, so that they have no effect. */
export function printable(text: string): string {
  return text.replace(HIDDEN_CHARACTERS, (character) => {
    if (character === '\n') return '\\n';
    const isStrayByte = character >= '\udc80';
    return isStrayByte ? asBytes(character) : `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  });
}

const asBytes = (character: string) => encodeNames(character).toString('hex').replace(/../g, '\\x$&');

/** Like `printable`, for text whose line breaks and tabs are meant. */
export function printableLines(text: string, indent = ''): string {
  return text
    .split(/\r?\n/)
    .map((line) => line && indent + printable(line.replaceAll('\t', '  ')))
    .join('\n');
}

/** One word of a command that the user can paste into a shell. */
export function shellQuote(word: string): string {
  // The second pattern takes a millisecond to compile, so it is tried only when the first fails.
  if (/^[\w./-]+$/.test(word) || /^[\p{L}\p{M}\p{N}_@%+=:,./-]+$/u.test(word)) return word;
  if (printable(word) === word) return `'${word.replaceAll("'", "'\\''")}'`;
  return `$'${word.replace(/['\\]/g, '\\$&').replace(HIDDEN_CHARACTERS, asBytes)}'`;
}

export function count(amount: number, singular: string, plural = `${singular}s`): string {
  return `${amount} ${amount === 1 ? singular : plural}`;
}

export const shortId = (objectId: string): string => objectId.slice(0, 7);

/** The first few items, as in "a, b and 3 more". */
export function listSome(items: readonly string[], most = 8): string {
  const shown = items.slice(0, most).join(', ');
  const leftOut = items.length - most;
  return leftOut > 0 ? `${shown} and ${leftOut} more` : shown;
}

/** A file's bytes as text, with no BOM and with LF line ends. A missing file is empty. */
export const plainText = (bytes: Uint8Array | undefined): string =>
  new TextDecoder().decode(bytes).replaceAll('\r\n', '\n');

/** Gives the line of an offset. Offsets are asked for nearly in order, so it counts from the last one. */
export function lineCounter(text: string): (offset: number) => number {
  let position = 0;
  let line = 1;
  return (offset) => {
    for (; position < offset; position++) if (text[position] === '\n') line++;
    for (; position > offset; position--) if (text[position - 1] === '\n') line--;
    return line;
  };
}
