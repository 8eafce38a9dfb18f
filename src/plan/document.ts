import { type Block, readBlocks } from './blocks.ts';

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
  const unclosedComment = text.includes('<!--') ? blankComments(lines) : undefined;
  return { lines, frontMatter, blocks: readBlocks(lines), unclosedComment };
}

/** People, input methods and word processors type bullets, headings and spaces that Markdown does not know. */
function withPlainMarker(line: string): string {
  if (!/^ *(?:\P{ASCII}|[-*+#]+[^ ]|<)/u.test(line.slice(0, 40))) return line;
  return line
    .replace(/^[ \u00a0\u3000]+/, (indent) => indent.replaceAll('\u3000', '  ').replaceAll('\u00a0', ' '))
    .replace(/^( *)(?:[・•]\s?|[-*+－＊][\u00a0\u3000]|[－＊–] |[-－](?=[\p{L}`]))/u, '$1- ')
    .replace(/^([#＃]{1,6})(?:[ \u00a0\u3000]|(?<=..)(?=\p{L}))/u, (_, marks) => `${'#'.repeat(marks.length)} `)
    .replace(/^(?:<\/?details(?: open)?> *)?(?:<summary>([^<]*)<\/summary> *)?$/, (_, summary) =>
      summary ? `${summary}:` : '',
    )
    .replace(/^<\/?pre> *$/, '```');
}

function frontMatterLength(lines: string[]): number {
  if (lines[0]?.trimEnd() !== '---' || !/^[\w-]+:/.test(lines[1] ?? '')) return 0;
  return lines.findIndex((line, index) => index > 0 && line.trimEnd() === '---') + 1;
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
