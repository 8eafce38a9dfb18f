import { printable } from './text.ts';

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

/** The cells are Markdown already. */
export function markdownRow(cells: readonly string[]): string {
  return `| ${cells.join(' | ')} |`;
}

export function markdownTable(headings: readonly string[], rows: readonly (readonly string[])[]): string {
  return [headings, headings.map(() => '---'), ...rows].map(markdownRow).join('\n');
}
