import { type Block, readBlocks } from './blocks.ts';
import { MAX_LINES, tooMany } from './limits.ts';

export interface Document {
  /** The source, with comments and front matter left blank. */
  lines: string[];
  frontMatter: string[];
  blocks: Block[];
  /** The line of a comment that hides the rest of the plan. */
  unclosedComment: number | undefined;
}

export function parseDocument(text: string): Document {
  const lines = linesOf(text)
    .map((line) => withPlainMarker(line.trimEnd()))
    .map(withoutHtmlBlock);
  const frontMatter = lines.slice(0, frontMatterLength(lines));
  lines.fill('', 0, frontMatter.length);
  const unclosedComment = text.includes('<!--') ? blankComments(lines) : undefined;
  return { lines, frontMatter, blocks: readBlocks(lines), unclosedComment };
}

function linesOf(text: string): string[] {
  const lines = text
    .replace(/^\uFEFF/, '')
    .normalize('NFC')
    .split(/\r\n?|\n/, MAX_LINES + 2);
  if (lines.length <= MAX_LINES + (lines.at(-1) ? 0 : 1)) return lines;
  throw tooMany('lines');
}

/** People, input methods and word processors type bullets, headings, tables and spaces that Markdown does not know. */
function withPlainMarker(line: string): string {
  if (!/^ *(?:\P{ASCII}|[-*+#]+[^ ])/u.test(line.slice(0, 40))) return line;
  if (line.startsWith('｜')) return line.replaceAll('｜', '|');
  return line
    .replace(/^[ \u00a0\u3000]+/, (indent) => indent.replaceAll('\u3000', '  ').replaceAll('\u00a0', ' '))
    .replace(/^( *)(?:[・•]\s?|[-*+－＊][\u00a0\u3000]|[－＊–] |[-－](?=[\p{L}`]))/u, '$1- ')
    .replace(/^([#＃]{1,6})(?:[ \u00a0\u3000]|(?<=..)(?=\p{L}))/u, (_, marks) => `${'#'.repeat(marks.length)} `);
}

/** Writes the HTML that gives a plan its shape as Markdown. What is quoted or struck out becomes a code block. */
function withoutHtmlBlock(line: string): string {
  if (!/^ *</.test(line) || line.length > 500) return line;
  const html = line.trim().replace(/^<\/?details(?: open)?> */, '');
  const [, level, title] = /^<(?:h([1-6])|summary)>(.*)<\/(?:h[1-6]|summary)>$/.exec(html) ?? [];
  const words = title?.replace(/<\/?\w+>/g, '');
  if (words) return level ? `${'#'.repeat(Number(level))} ${words}` : `${words}:`;
  if (/^<\/?(?:pre|blockquote|del|s)>$/.test(html)) return '```';
  return html && line;
}

function frontMatterLength(lines: string[]): number {
  if (lines[0] !== '---' || !/^[\w-]+:/.test(lines[1] ?? '')) return 0;
  return lines.findIndex((line, index) => index > 0 && line === '---') + 1;
}

/** A comment may open anywhere outside code, and hides all up to its end. Returns the line of one with no end. */
function blankComments(lines: string[]): number | undefined {
  const fenced = new Uint8Array(lines.length);
  for (const { line, fenceEnd } of readBlocks(lines)) if (fenceEnd) fenced.fill(1, line - 1, fenceEnd);
  let open = false;
  let openedAt = 0;
  for (const [index, line] of lines.entries()) {
    if (!open && (fenced[index] || !line.includes('<!--'))) continue;
    const source: string = open ? `<!--${line}` : line;
    if (!open) openedAt = index + 1;
    open = false;
    lines[index] = source.replace(/(?<!`)(`{1,3})(?!`).{1,300}?(?<!`)\1(?!`)|<!--.*?(-->|$)/gs, (match, code, end) => {
      if (code) return match;
      open = !end;
      return '';
    });
  }
  return open ? openedAt : undefined;
}
