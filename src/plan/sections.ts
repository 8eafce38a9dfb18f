import { parseDocument } from './document.ts';
import type { PlanSection } from './plan.ts';

/** Every heading of a plan, in order, with the text below it. */
export function readSections(text: string): PlanSection[] {
  const { lines, blocks } = parseDocument(text);
  const headings = blocks.filter((block) => block.type === 'heading');
  // By level, the line on which the nearest later section of that level starts.
  const nextStarts = new Array<number>(7).fill(lines.length + 1);
  return headings
    .toReversed()
    .map(({ text: heading, depth: level, line }) => {
      const end = Math.min(...nextStarts.slice(0, level + 1));
      nextStarts[level] = line;
      const underlined = !lines[line - 1]?.includes('# ') && /^ *(=+|-+) *$/.test(lines[line] ?? '');
      const body = lines.slice(underlined ? line + 1 : line, end - 1).join('\n');
      return { heading, level, line, body: body.trim() };
    })
    .reverse();
}
