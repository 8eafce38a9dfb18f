// Reads a plan: each line becomes an entry, a suggestion, a forbidden path or an unread line.

import { isExact, PathIndex } from '../config/path-index.ts';
import { MODES } from '../config/schema.ts';
import { clipBytes } from '../lib/bytes.ts';
import { type Block, isCrossedOut, parseMarkdown, withoutDecoration } from '../lib/markdown-blocks.ts';
import { readTitle } from './dialects/headings.ts';
import type { Listing } from './dialects/lines.ts';
import { isFileList, isStepOfTask, type PlacedLine, RegionTracker } from './dialects/regions.ts';
import { hasExplicitVerbs, listingUnderUnknownHeading, suggestedPaths, withSurroundings } from './dialects/unlisted.ts';
import { EntryCollector } from './entries.ts';
import { grantReader } from './grants.ts';
import { isModeLine, readMode, strayModeLines } from './mode.ts';
import type { Plan, UnreadLine } from './plan.ts';
import { indexFiles, taskPathLocator } from './resolve.ts';

const MAX_REASON_BYTES = 160;

/** Each list of files is loaded at most once, and only if the plan needs it. */
interface PlanContext {
  root: string;
  /** The files of the working tree. */
  files: () => readonly string[];
  /** The files that the work started from. Without it, those of the working tree. */
  baseFiles?: () => readonly string[];
}

export function readPlan(text: string, context: PlanContext): Plan {
  const document = parseMarkdown(text);
  const files = indexFiles(context.files);
  const grantsOf = grantReader(context.root, files);
  const unread = new Map<number, UnreadLine>();
  const report = (line: number, why: string) => {
    if (!unread.has(line)) unread.set(line, { line, text: document.lines[line - 1]?.trim() ?? '', why });
  };
  const collector = new EntryCollector(files, context.baseFiles ? indexFiles(context.baseFiles) : files, report);
  const exists = (path: string) => files.hasFile(path) || files.hasFolder(path.replace(/\/$/, ''));
  const tracker = new RegionTracker(exists);
  const addListing = (listing: Listing, { block, region }: PlacedLine) => {
    for (const grant of grantsOf(listing, region)) collector.add(grant, region, block.line, listing.reason);
  };

  const skipped: PlacedLine[] = [];
  for (const placed of tracker.place(document.blocks)) {
    if (isModeLine(placed.block.text)) continue;
    if (placed.listing && isReadable(placed)) addListing(placed.listing, placed);
    else skipped.push(placed);
  }
  const unlisted = withSurroundings(skipped, document.blocks);
  const hasKnownList = collector.hasEntries;
  for (const line of tracker.hasList || hasKnownList ? [] : unlisted) {
    const listing = listingUnderUnknownHeading(line);
    if (listing && hasExplicitVerbs(listing, exists)) addListing(listing, line);
  }

  // Suggestions have a resolver of their own, so that a path in a sentence never decides how an entry is read.
  const locate = taskPathLocator(context.root, files);
  for (const line of unlisted) {
    const { block, region } = line;
    const suggestions = suggestedPaths(line, hasKnownList, exists).flatMap((written) =>
      locate(written, line.folder).map((path) => ({
        ...path,
        kind: written.kind,
        definitions: written.definitions,
        mayBeRelative: true,
        certainty: 'suggested' as const,
      })),
    );
    const reason = suggestions.length > 0 ? clipBytes(withoutDecoration(block.text), MAX_REASON_BYTES) : '';
    for (const suggestion of suggestions) collector.add(suggestion, region, block.line, reason);
    const why = region.isListed && suggestions.length === 0 && whyUnread(line);
    if (why) report(block.line, why);
  }

  const { entries, suggested, forbidden } = collector.finish();
  // An unknown heading may mean "do not touch", so report each file under it that a listed folder would grant.
  const granted = new PathIndex(entries);
  for (const line of entries.every(isExact) ? [] : unlisted) {
    const paths = listingUnderUnknownHeading(line)?.paths.filter(({ action }) => !action) ?? [];
    for (const { path } of paths
      .flatMap((each) => locate(each))
      .filter(({ path }) => granted.exact(path).length === 0)) {
      const [folder] = granted.around(path);
      if (!folder) continue;
      const cause = `the heading "${line.unknownHeading}" is not understood, and ${folder.path} grants ${path}`;
      report(line.block.line, `${cause}: if it must not change, list it under "## Files not to change"`);
    }
  }
  if (document.unclosedComment) report(document.unclosedComment, 'this comment hides the rest: close it with -->');
  const mode = readMode(document);
  if (mode.unknownMode) report(mode.unknownMode.line, `this is no risk mode: those are ${MODES.join(', ')}`);
  for (const stray of mode.mode ? [] : strayModeLines(document.blocks)) {
    report(stray.line, `this sets no risk mode: to set one, write "Mode: ${stray.mode}" or "モード: ${stray.mode}"`);
  }
  return {
    title: nameOf(document.blocks),
    hasList: tracker.hasList || entries.length > 0,
    entries,
    suggested,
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

/** Whether the paths that a line starts with are meant as entries, or as forbidden. */
function isReadable(placed: PlacedLine): boolean {
  const { region, listing } = placed;
  if (region.role === 'forbidden') return true;
  if (listing?.label?.action === 'forbid') return region.role !== 'excluded';
  return isFileList(region) && !isStepOfTask(placed) && whyUnread(placed) === undefined;
}

/** Why a line of a file list grants nothing, where the approver should be told. */
function whyUnread({ block, region, listing }: PlacedLine): string | undefined {
  if (block.type === 'rule' || block.type === 'header') return undefined;
  if (region.role === 'detail') {
    const namesPath = listing && !listing.startsSentence && listing.paths.some(({ path }) => path.includes('/'));
    return namesPath ? 'it is part of the reason for the file above: list it on a line of its own' : undefined;
  }
  if (region.role === 'aside' || region.role === 'excluded') {
    return listing && `it stands under "${region.title}", which lists no changes`;
  }
  if (block.type === 'code') return 'a code block grants nothing: list the files as bullets, not indented';
  if (/^(?:none|n\/a|なし|特になし)[.。]?$/i.test(block.text)) return undefined;
  if (isCrossedOut(block.text)) return 'it is crossed out: to remove a file, write "- delete: src/file.ts"';
  if (!listing && block.type === 'heading') return 'this heading grants nothing: list the files below it';
  if (!listing) return 'it does not start with a path: write it as "- modify: src/file.ts — why"';
  const { label, startsSentence } = listing;
  if (label && !label.action && !['group', 'files', 'list'].includes(label.role)) {
    return `"${label.text}" is not a verb that is understood: write add, modify or delete`;
  }
  if (block.type === 'text' && !label?.isMarked && (startsSentence || block.continuesSentence)) {
    return 'a path in a sentence is only mentioned: give it a bullet of its own';
  }
  return undefined;
}
