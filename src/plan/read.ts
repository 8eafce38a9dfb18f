import { MODES } from '../config/schema.ts';
import type { Block } from './blocks.ts';
import { parseDocument } from './document.ts';
import { grantReader } from './grants.ts';
import { isModeLine, readMode } from './mode.ts';
import { Outline } from './outline.ts';
import type { Plan, UnreadLine } from './plan.ts';
import { indexFiles } from './repo-files.ts';
import { Tally } from './tally.ts';
import { readTitle } from './titles.ts';
import { isReadable, whyUnread } from './unread.ts';

/** `files` lists the repo's files. It is called once at most, and only where a path cannot be read without it. */
export function readPlan(text: string, context: { root: string; files: () => readonly string[] }): Plan {
  const document = parseDocument(text);
  const files = indexFiles(context.files);
  const grantsOf = grantReader(context.root, files);
  const unread = new Map<number, UnreadLine>();
  const report = (line: number, why: string) => {
    if (!unread.has(line)) unread.set(line, { line, text: document.lines[line - 1]?.trim() ?? '', why });
  };
  const tally = new Tally(report);
  const outline = new Outline((path) => files.hasFile(path) || files.hasFolder(path.replace(/\/$/, '')));

  for (const placed of outline.place(document.blocks)) {
    const { block, region, listing } = placed;
    const { line } = block;
    if (isModeLine(block.text)) continue;
    if (!listing || !isReadable(placed)) {
      const why = whyUnread(placed);
      if (why) report(line, why);
      continue;
    }
    for (const grant of grantsOf(listing, region)) tally.add(grant, region, line, listing.reason);
  }

  const { entries, forbidden } = tally.settle();
  if (document.unclosedComment) report(document.unclosedComment, 'this comment hides the rest: close it with -->');
  const mode = readMode(document);
  if (mode.unknownMode) report(mode.unknownMode.line, `this is no risk mode: those are ${MODES.join(', ')}`);
  return {
    title: nameOf(document.blocks),
    hasList: outline.hasList || entries.length > 0,
    entries,
    forbidden,
    unread: [...unread.values()].sort((a, b) => a.line - b.line),
    ...mode,
  };
}

/** The first heading, unless the plan starts with its list. */
function nameOf(blocks: readonly Block[]): string | undefined {
  const first = blocks.find(({ type }) => type === 'heading');
  return first && (first.depth === 1 || readTitle(first.text).role !== 'list') ? first.text : undefined;
}
