import type { Block } from './blocks.ts';
import { castsDoubt, endsBullets, isTakenBack, titleOf } from './cues.ts';
import { withoutDecoration } from './inline.ts';
import { type Listing, readListing } from './listing.ts';
import { describesReading, speaksOfChange } from './marks.ts';
import { denies, enter, grants, OUTSIDE, type Region } from './region.ts';
import { Table } from './table.ts';
import { isUnknown, type Title } from './titles.ts';
import type { Exists } from './written.ts';

/** A line that is not just a title, the region that it lies in, and the paths that it starts with. */
export interface PlacedLine {
  block: Block;
  region: Region;
  listing: Listing | undefined;
}

// A region lasts until a line of its own rank or a lower one. Headings have the ranks 1 to 6. Below them,
// each depth has three: a bullet, a label such as `**Files:**`, and any other line.
const labelRank = (depth: number) => 10 + 3 * depth;
const rankOf = ({ type, depth }: Block) => (type === 'heading' ? depth : labelRank(depth) + (type === 'item' ? -1 : 1));

const MENTIONS_PATH = /\w\/[\w-]{1,99}\.\w|\.\w{1,9}`/;

/** Follows a plan from top to bottom, knowing which heading, label or bullet governs each line. */
export class Outline {
  hasList = false;
  readonly #exists: Exists;
  readonly #open: { rank: number; region: Region }[] = [];
  #table: Table | undefined;

  constructor(exists: Exists) {
    this.#exists = exists;
  }

  *place(blocks: readonly Block[]): Generator<PlacedLine> {
    const firstHeading = blocks.find(({ type }) => type === 'heading');
    for (const [index, block] of blocks.entries()) {
      const [previous, next] = [blocks[index - 1], blocks[index + 1]];
      const child = next && rankOf(next) > rankOf(block) ? next : undefined;
      const listing = this.#listingOf(block);
      if (listing) {
        if (isTakenBack(block.type === 'text' && next?.type === 'text' ? next : child)) keep(listing);
        yield* this.#placeListing(block, listing, child);
        continue;
      }
      const title = titleOf(block, child !== undefined, block === firstHeading);
      const mayBeginPart = title && !isUnknown(title) && title.role !== 'topic';
      if (!mayBeginPart && endsBullets(block, previous)) this.#endLabelledList();
      if (title) yield* this.#placeTitle(block, title);
      else yield this.#placeProse(block, castsDoubt(block, previous, next));
    }
  }

  #listingOf({ type, text, cells = [] }: Block): Listing | undefined {
    if (type === 'header') this.#table = new Table(cells, this.#exists);
    if (type === 'row') return this.#table?.readRow(cells);
    return type === 'heading' || type === 'item' || type === 'text' ? readListing(text, this.#exists) : undefined;
  }

  #placeProse(block: Block, isDoubting: boolean): PlacedLine {
    const region = this.#close(rankOf(block));
    if (isDoubting) this.#open.push({ rank: labelRank(0), region: enter(region, { role: 'doubt' }, block.text) });
    return { block, region, listing: undefined };
  }

  *#placeTitle(block: Block, title: Title): Generator<PlacedLine> {
    const rank = block.type === 'text' ? labelRank(block.depth) : rankOf(block);
    const before = this.#regionAt(rank + 1);
    const parent = this.#close(rank);
    // Labels have no levels, so `Backend:` is taken as a part of the `Files:` or `Do not touch:` before it.
    const isPart = denies(before)
      ? isUnknown(title) || (title.role === 'group' && !title.kind)
      : title.role === 'group' && !parent.isListed;
    // A list at the top level would otherwise hold every later section.
    const endsList = block.type === 'heading' && isUnknown(title) && this.#open.at(-1)?.rank === 1;
    const region = enter(
      block.type === 'text' && isPart ? before : parent,
      endsList ? { role: 'topic' } : title,
      block.text,
    );
    this.#open.push({ rank, region });
    this.hasList ||= region.role === 'list';
    if (isUnknown(title) && MENTIONS_PATH.test(block.text)) yield { block, region, listing: undefined };
  }

  *#placeListing(block: Block, listing: Listing, child: Block | undefined): Generator<PlacedLine> {
    const rank = rankOf(block);
    const region = this.#regionOf(block, listing);
    if (region.isVague && !region.kind) weighKeyFiles(listing, child);
    const isSentence = block.type === 'text' && listing.runsOn;
    const governs = grants(region) && !isSentence;
    const folder = governs ? folderOf(listing, region, this.#exists) : undefined;
    // A folder with files listed below it stands for those alone, and so does one that is a heading with no verb.
    const hasFiles = folder && child && readListing(child.text, this.#exists);
    const isGroup = folder && (hasFiles || (block.type === 'heading' && !listing.paths[0]?.action));
    if (governs) this.#open.push({ rank, region: isGroup ? folder : { ...region, role: 'detail' } });
    if (!hasFiles) yield { block, region, listing: isGroup ? undefined : listing };
  }

  /** Some lines are a list by themselves: `**File:** a.ts`, `#### [NEW] a.ts`, a table of changes. */
  #regionOf(block: Block, { label, paths, runsOn }: Listing): Region {
    const region = this.#close(rankOf(block));
    if (label?.isMarked && (label.role === 'list' || label.role === 'files')) {
      const outer = block.type === 'text' && label.role === 'list' ? this.#close(labelRank(block.depth)) : region;
      return enter(outer, { role: label.role }, label.text);
    }
    const asList = (role: 'list' | 'files') => enter(region, { role }, block.text);
    if (block.type === 'row' && region.role === 'changes' && this.#table?.hasFileColumn) return asList('files');
    if (block.type !== 'heading') return region;
    if (region.role === 'detail') return this.#open.findLast((each) => grants(each.region))?.region ?? asList('files');
    if (region.isListed || runsOn) return region;
    if (label?.isMarked && label.action) return asList('list');
    // Elsewhere it takes a mark such as `(new)`: "3. Update a.ts" is only the name of a step.
    const isMarked = !label && paths.some(({ action }) => action && action !== 'any');
    return region.role === 'changes' || isMarked ? asList('files') : region;
  }

  /** A label's list ends with its bullets, unlike a heading's. */
  #endLabelledList(): void {
    if (!this.#regionAt(labelRank(0)).isListed) this.#close(labelRank(0));
  }

  #regionAt(rank: number): Region {
    return this.#open.findLast((each) => each.rank < rank)?.region ?? OUTSIDE;
  }

  /** Ends the regions that a line of this rank ends, and returns the one that is left. */
  #close(rank: number): Region {
    while ((this.#open.at(-1)?.rank ?? 0) >= rank) this.#open.pop();
    return this.#regionAt(rank);
  }
}

/** The region below a line that names one folder. */
function folderOf({ paths }: Listing, region: Region, exists: Exists): Region | undefined {
  const [only, ...others] = paths;
  if (!only || others.length > 0 || only.renamedTo) return undefined;
  const path = only.path.replace(/\/?$/, '/');
  const { action = region.kind } = only;
  const isFolder = path === only.path || (!/\.\w+$|\*/.test(only.path) && only.form !== 'quoted' && exists(path));
  if (!isFolder || action === 'keep' || action === 'refer' || action === 'forbid' || action === 'rename')
    return undefined;
  return { ...region, folder: path.startsWith(region.folder ?? '') ? path : region.folder + path, kind: action };
}

/** Under "Key files", only the reason tells a file to change from one to read. It may stand on the line below. */
function weighKeyFiles({ paths, reason }: Listing, child: Block | undefined): void {
  const why = reason || (child && child.type !== 'heading' ? withoutDecoration(child.text) : '');
  for (const listed of paths.filter(({ action, renamedTo }) => !action && !renamedTo)) {
    if (describesReading(listed.path, why)) listed.action = 'refer';
    else listed.isPresumed = !speaksOfChange(why);
  }
}

function keep({ paths }: Listing): void {
  for (const path of paths) if (path.action !== 'forbid') path.action = 'keep';
}
