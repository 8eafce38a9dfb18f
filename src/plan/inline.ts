// A pattern's `**` has a slash after it or nothing, so it never opens bold text.
const CODE_OR_BOLD = /`[^`]*`|(?<![\w/*])\*\*\*?(?![\s/*])((?:`[^`]{0,500}`|[^`*]|\*(?!\*)){1,500}?)\*\*\*?/g;
const UNDERLINED_LABEL = /^(__?|\*)([\p{L} ]{1,30}[:：]?)\1(?=[\s:：]|$)/u;
const CHECKBOX = /^\[[ xX~-]?\]\s+/;
const SYMBOLS = /^(?:(?:\p{So}|\ufe0f|\u200d)\s*){1,8}/u;
const NUMBER =
  /^(?:\d{1,3}[a-z]?(?:\.\d{1,3}){0,3}[.)]\s+|\d{1,3}(?:[.-]\d{1,3}){1,3}\.?\s+|[A-Z][.)]\s+|[\d０-９]{1,3}．\s*)/;

const WITHDRAWN = /^(?:\[[ xX]\] |[*_\d.)\s]){0,12}(?:~~|<(?:del|s)>|\[-\]|[❌🚫⛔])/u;

/** Text as it is compared with known words, whatever its case, width and spacing. */
export const folded = (text: string): string =>
  text.normalize('NFKC').toLowerCase().replaceAll('’', "'").replace(/\s+/g, ' ');

/** Whether a line is struck through or crossed out. */
export const isWithdrawn = (text: string): boolean => WITHDRAWN.test(text);

/** A line without its bold marks, checkbox, number and leading emoji. */
export function withoutDecoration(text: string): string {
  return text
    .replace(CODE_OR_BOLD, (code, bold) => bold ?? code)
    .replace(CHECKBOX, '')
    .replace(SYMBOLS, '')
    .replace(NUMBER, '')
    .replace(SYMBOLS, '')
    .replace(UNDERLINED_LABEL, '$2')
    .trim();
}
