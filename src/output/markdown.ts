// Puts users' text into Markdown so that it stays text: inline, as code, and in tables.
import { printable } from '../lib/text.ts';

// Character references, unlike backslashes, mean the same inside a table and outside, and defeat GitHub's bare links.
const MARKUP = /[\\`*_~[\]<>&|#$@]|:(?=\S)|(?<=www)\.|^[-+= ]|(?<=^\d{1,9})[.)]/gi;

/** Users' text on one line of Markdown, in a paragraph, heading, list item or table cell. */
export function markdownText(text: string): string {
  return printable(text).replace(MARKUP, (character) => `&#${character.charCodeAt(0)};`);
}

/** A path or command as inline code, also safe in a table cell. */
export function markdownCode(text: string): string {
  const shown = printable(text);
  return /[`|]|^ | $|^$/.test(shown) ? `<code>${markdownText(text)}</code>` : `\`${shown}\``;
}

/** A code block that nothing in the text can close. */
export function markdownBlock(text: string, language = ''): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, { length }) => Math.max(most, length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}${language}\n${text}\n${fence}`;
}

/** The cells are Markdown already. */
function markdownRow(cells: readonly string[]): string {
  return `| ${cells.join(' | ')} |`;
}

export function markdownTable(headings: readonly string[], rows: readonly (readonly string[])[]): string {
  return [headings, headings.map(() => '---'), ...rows].map(markdownRow).join('\n');
}

/** The path that a link's target spells. A stray `%` stands for itself. */
export function pathOfLink(target: string): string {
  try {
    return decodeURIComponent(target).normalize('NFC');
  } catch {
    return target;
  }
}
