import type { MarkdownIt, Token } from 'markdown-it';
import { library } from '../shell/library.ts';

/** One line of a plan, with what Markdown makes of it. `text` is the source, less the marker of its block. */
export interface Block {
  /** `item` opens a bullet, and `text` is any other line of a paragraph. A `code` block counts as one line. */
  type: 'heading' | 'item' | 'text' | 'header' | 'row' | 'code' | 'rule';
  line: number;
  text: string;
  /** A heading's level; for the others, how many bullets the line lies in. */
  depth: number;
  cells?: string[];
  /** Whether a blank line comes before it. */
  isSpaced?: boolean;
  /** Whether the line before it breaks off in the middle of a sentence. */
  continuesSentence?: boolean;
}

export interface Document {
  /** The source, with comments and front matter left blank. */
  lines: string[];
  frontMatter: string[];
  blocks: Block[];
  /** The line of a comment that hides the rest of the plan. */
  unclosedComment: number | undefined;
}

export function parseDocument(text: string): Document {
  const lines = text
    .replace(/^\uFEFF/, '')
    .normalize('NFC')
    .split(/\r\n?|\n/)
    .map(withPlainMarker);
  const frontMatter = lines.slice(0, frontMatterLength(lines));
  lines.fill('', 0, frontMatter.length);
  const tokens = tokenize(lines);
  const { found, unclosedComment } = blankComments(lines, tokens);
  return { lines, frontMatter, blocks: toBlocks(found ? tokenize(lines) : tokens, lines), unclosedComment };
}

/** Input methods and word processors type bullets and spaces that Markdown does not know. */
function withPlainMarker(line: string): string {
  return line
    .replace(/^[ \u00a0\u3000]+/, (indent) => indent.replaceAll('\u3000', '  ').replaceAll('\u00a0', ' '))
    .replace(/^( *)(?:[・•]\s?|[-*+－＊][\u00a0\u3000]|[－＊–] )/, '$1- ')
    .replace(/^([#＃]{1,6})[ \u00a0\u3000]/, (_, marks) => `${'#'.repeat(marks.length)} `);
}

function frontMatterLength(lines: string[]): number {
  if (lines[0]?.trimEnd() !== '---' || !/^[\w-]+:/.test(lines[1] ?? '')) return 0;
  return lines.findIndex((line, index) => index > 0 && line.trimEnd() === '---') + 1;
}

let markdown: MarkdownIt | undefined;

// Blocks only: inline Markdown would eat the underscores of `__init__.py`, and the stars of a pattern.
// A quotation stays text, as it is not the plan's own word.
function tokenize(lines: string[]): Token[] {
  markdown ??= library('markdown-it').default().disable(['reference', 'blockquote']);
  const tokens: Token[] = [];
  markdown.block.parse(lines.join('\n'), markdown, {}, tokens);
  return tokens;
}

/** A comment may open anywhere outside code, and hides all up to its end. */
function blankComments(lines: string[], tokens: Token[]) {
  const fenced = new Uint8Array(lines.length);
  for (const { type, map } of tokens) if (type === 'fence' && map) fenced.fill(1, ...map);
  let found = false;
  let open = false;
  let openedAt = 0;
  for (const [index, line] of lines.entries()) {
    if (!open && (fenced[index] || !line.includes('<!--'))) continue;
    const source: string = open ? `<!--${line}` : line;
    if (!open) openedAt = index + 1;
    open = false;
    lines[index] = source.replace(/(?<!`)(`{1,3})(?!`).{1,300}?(?<!`)\1(?!`)|<!--.*?(-->|$)/gs, (match, code, end) => {
      if (code) return match;
      found = true;
      open = !end;
      return '';
    });
  }
  return { found, unclosedComment: open ? openedAt : undefined };
}

function toBlocks(tokens: Token[], lines: string[]): Block[] {
  const blocks: Block[] = [];
  let depth = 0;
  let cells: string[] = [];
  for (const [index, { type, map, content }] of tokens.entries()) {
    const line = (map?.[0] ?? 0) + 1;
    const parent = tokens[index - 1];
    if (type === 'list_item_open') depth++;
    else if (type === 'list_item_close') depth--;
    else if (type === 'hr') blocks.push({ type: 'rule', line, text: '', depth });
    else if (type === 'fence' || type === 'code_block') blocks.push({ type: 'code', line, text: content, depth });
    else if (type === 'tr_open') {
      cells = [];
      const text = lines[line - 1]?.trim() ?? '';
      blocks.push({ type: parent?.type === 'thead_open' ? 'header' : 'row', line, text, depth, cells });
    } else if (type !== 'inline') continue;
    else if (parent?.type === 'heading_open') {
      blocks.push({ type: 'heading', line, text: content, depth: Number(parent.tag.slice(1)) });
    } else if (parent?.type === 'paragraph_open') {
      const opensItem = tokens[index - 2]?.type === 'list_item_open';
      const first: Block = { type: opensItem ? 'item' : 'text', line, text: content, depth };
      for (const block of splitParagraph(first, lines)) blocks.push(block);
    } else cells.push(content);
  }
  return blocks;
}

const LABEL = /^[*_]{0,2}[\p{L} ()]{1,30}[*_]{0,2}[:：]/u;

/** Plans use the lines of a paragraph as a list, so each is a block; only a bullet's wrapped lines stay with it. */
function splitParagraph({ type, line, text, depth }: Block, lines: string[]): Block[] {
  const [first = '', ...others] = text.split('\n').map((each) => each.trim());
  let last: Block = { type, line, text: first, depth, isSpaced: !lines[line - 2]?.trim() };
  const blocks = [last];
  for (const [index, next] of others.entries()) {
    const above = others[index - 1] ?? first;
    const isIndented = /^\s/.test(lines[line + index] ?? '');
    if (last.type === 'item' && isIndented && !LABEL.test(next)) {
      // A break after the path itself stands for a dash.
      const endsWithPath = index === 0 && /^(?:\S+ )?\S*[\p{L}`*/]$/u.test(above);
      last.text += endsWithPath ? ` — ${next}` : ` ${next}`;
    } else {
      const continuesSentence = /^[\p{L}][^:：]*\s[\p{L}]+,?$/u.test(above.slice(0, 300));
      last = { type: 'text', line: line + index + 1, text: next, depth: isIndented ? depth : 0, continuesSentence };
      blocks.push(last);
    }
  }
  return blocks;
}
