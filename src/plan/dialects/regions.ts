// Works out which heading, label or bullet each line of a plan stands under, and so whether it is in a file list.
import { type Block, withoutDecoration } from '../../lib/markdown-blocks.ts';
import type { Exists } from '../paths.ts';
import type { EntryKind } from '../plan.ts';
import { isDeferred, isUnknown, KEY_FILES, mayNameTask, readTitle, type Title } from './headings.ts';
import { isStep, type Listing, readListing } from './lines.ts';
import { describesReading, markOf, mentionsChange } from './remarks.ts';
import { Table } from './tables.ts';
import { isCheckbox } from './tasks.ts';

/** The part of a plan that lies under one heading, label or bullet. */
export interface Region {
  /** `detail` is the text under one listed file. The other roles are explained in `Title`. */
  role: 'outside' | 'changes' | 'list' | 'unsure' | 'detail' | 'forbidden' | 'aside' | 'excluded';
  title: string;
  /** Whether it is a file list or a part of one, so that its lines must be read or reported. */
  isListed: boolean;
  /** Whether its title calls the files important, and so may mean files to read as well. */
  isKeyFiles?: boolean;
  kind?: EntryKind;
  /** The folder that its paths start from. */
  folder?: string;
}

const OUTSIDE: Region = { role: 'outside', title: '', isListed: false };

export const isFileList = ({ role }: Region): boolean => role === 'list' || role === 'unsure';
const isExcluding = ({ role }: Region): boolean => role === 'forbidden' || role === 'excluded';

// As in "Files to create (all in `src/ui/`)".
const BASE_FOLDER = /\((?:all )?(?:in|under|relative to) `([\w.-][\w./-]*\/)`\)/i;

/** The region that a title opens inside `outer`. */
function enter(outer: Region, { role, kind }: Title, text: string): Region {
  const title = withoutDecoration(text.slice(0, 80)).replace(/[:：]$/, '');
  const { isListed } = outer;
  if (role === 'forbidden') return { role, title, isListed: isListed || /files|paths|touch|ファイル|触/i.test(title) };
  // The "Technical notes" of a story often hold its only list.
  if (role === 'files' && outer.role === 'aside' && !isListed && /\bnotes$/i.test(outer.title)) {
    return { role: 'unsure', title, isListed: true };
  }
  const isOverruled =
    role === 'list' ? isExcluding(outer) : role === 'files' && (isExcluding(outer) || outer.role === 'aside');
  if (isOverruled) return { ...outer, isListed: true };
  if (isExcluding(outer) || (outer.role === 'detail' && role === 'aside')) return outer;
  if (role === 'excluded' || role === 'aside') return { role, title, isListed };
  if (role === 'topic' && isFileList(outer)) return { role: 'aside', title, isListed };
  if (role === 'list') return { role, title, isListed: true, kind, folder: BASE_FOLDER.exec(text.slice(0, 300))?.[1] };
  if (outer.role === 'aside') return outer;
  if (role === 'files') {
    return {
      role: 'list',
      title,
      isListed: true,
      kind: outer.kind,
      isKeyFiles: outer.isKeyFiles || KEY_FILES.test(title),
    };
  }
  if (role === 'unsure' || (role === 'negative' && isFileList(outer)))
    return { role: 'unsure', title, isListed: isListed || role === 'unsure' };
  if (isFileList(outer)) return kind ? { ...outer, kind, ...(role === 'group' && { role: 'list' }) } : outer;
  return role === 'changes' && !isListed ? { role, title, isListed } : outer;
}

const POINTS_BELOW = /\b(?:following|these|below)\b|以下|次の/i;

/** Whether a line of text acts as a heading, as `**Files:**` does. */
function isLabel({ type, text }: Block): boolean {
  if (type !== 'text' || text.startsWith('>')) return false;
  if (/[:：](?:\*\*|__?|\*)?$|^\*\*[^*]+\*\*(?: ?[(（].*)?$/.test(text)) return true;
  const isPhrase = text.length < 30 && /\s|files|[^ -~]/i.test(text) && !/^no .*\.$/i.test(text);
  const mayBeTitle = isPhrase || POINTS_BELOW.test(text);
  return mayBeTitle && ['list', 'files', 'forbidden', 'excluded'].includes(readTitle(text).role);
}

/** Whether a sentence says that the bullets after it are not changes: "The rest stays as it is." */
function setsBulletsApart({ type, text, depth }: Block, previous: Block | undefined, next: Block | undefined): boolean {
  if (type !== 'text' || depth > 0 || next?.type !== 'item') return false;
  const isFirst = previous?.type === 'heading';
  return isFirst ? /^read\b/i.test(text) : ['negative', 'forbidden', 'excluded'].includes(readTitle(text).role);
}

/** The first words below a file may be "No changes needed". */
function saysUnchanged(below: Block | undefined): boolean {
  if (!below || below.type === 'heading' || /[:：`/]/.test(below.text)) return false;
  return markOf(below.text, true) === 'keep' && !isLabel(below);
}

/** Reads a line with no paths as a title, if it is a heading, a label, or a bullet with lines below it. */
function titleOf(block: Block, hasChild: boolean, isFirstHeading: boolean): Title | undefined {
  const { type, text, depth } = block;
  if (!(type === 'heading' || (type === 'item' ? hasChild : isLabel(block)))) return undefined;
  // The name of a task or of the plan may hold any word.
  if (type === 'heading' && isStep(text)) return { role: isDeferred(text) ? 'excluded' : 'other' };
  const title = readTitle(text);
  const [, lastWords] = /\. ([\w ]{1,30}):$/.exec(text.slice(-40)) ?? [];
  // "Each needs a flag. Key files:" may be a list, but lies in an explanation.
  if (type === 'text' && isUnknown(title) && lastWords && /files/i.test(lastWords)) return { role: 'unsure' };
  if (isFirstHeading && depth === 1 && title.role !== 'list') return { role: 'other' };
  const isSentence =
    type !== 'heading' &&
    (withoutDecoration(text).replace(/ \(.*/, '').split(' ', 8).length > 6 || POINTS_BELOW.test(text));
  const isSideRemark =
    isUnknown(title) && isSentence && !/chang|modif|updat|creat|edit|touch|\badd|変更|修正|作成|追加/i.test(text);
  return isSideRemark ? { role: 'aside' } : title;
}

/** Whether a line with no paths separates the bullets above it from those below. */
function endsBullets({ type, text, depth, isSpaced }: Block, previous: Block | undefined): boolean {
  if (type === 'item') return depth === 1 && (isStep(text) || (isSpaced === true && previous?.type !== 'text'));
  return depth === 0 && (type === 'text' || type === 'rule');
}

/** A line that is not just a title, the region that it lies in, and the paths that it starts with. */
export interface PlacedLine {
  block: Block;
  region: Region;
  listing: Listing | undefined;
}

// A region ends at the next line of the same or a lower rank. Headings have the ranks 1 to 6. After them,
// each depth of nesting has three ranks: a bullet, a label such as `**Files:**`, and any other line.
const labelRank = (depth: number) => 10 + 3 * depth;
const rankOf = ({ type, depth }: Block) => (type === 'heading' ? depth : labelRank(depth) + (type === 'item' ? -1 : 1));

const TASK_HEADING = /^(?:task|step|タスク|ステップ) ?\d/i;
const MENTIONS_PATH = /\w\/[\w-]{1,99}\.\w|\.\w{1,9}`/;

/** Follows a plan from top to bottom, keeping a stack of the headings, labels and bullets that are open. */
export class RegionTracker {
  hasList = false;
  readonly #exists: Exists;
  readonly #open: { rank: number; region: Region }[] = [];
  #table: Table | undefined;

  constructor(exists: Exists) {
    this.#exists = exists;
  }

  *place(blocks: readonly Block[]): Generator<PlacedLine> {
    const firstHeading = blocks.find(({ type }) => type === 'heading');
    let lastItem: Block | undefined;
    for (const [index, block] of blocks.entries()) {
      const [previous, next] = [blocks[index - 1], blocks[index + 1]];
      const child = next && rankOf(next) > rankOf(block) ? next : undefined;
      if (block.type === 'item' && block.depth === 1) {
        // Checkboxes that follow the plain bullets of a `Files:` block are the task's steps.
        if (isCheckbox(block) && lastItem && !isCheckbox(lastItem)) this.#endLabelledList();
        lastItem = block;
      } else if (block.depth === 0 || block.type === 'heading') lastItem = undefined;
      const listing = this.#listingOf(block);
      if (listing) {
        if (saysUnchanged(block.type === 'text' && next?.type === 'text' ? next : child)) markUnchanged(listing);
        yield* this.#placeListing(block, listing, child);
        continue;
      }
      let title = titleOf(block, child !== undefined, block === firstHeading);
      if (title?.role === 'excluded' && this.#isTaskWithFiles(blocks, index)) title = { role: 'other' };
      const mayBeginPart = title && !isUnknown(title) && title.role !== 'topic';
      if (!mayBeginPart && endsBullets(block, previous)) this.#endLabelledList();
      if (title) yield* this.#placeTitle(block, title);
      else yield this.#placeProse(block, setsBulletsApart(block, previous, next));
    }
  }

  /** Whether a heading's own section has a `Files:` label whose first line says Create, Modify or Delete. */
  #isTaskWithFiles(blocks: readonly Block[], index: number): boolean {
    const heading = blocks[index];
    if (heading?.type !== 'heading' || !mayNameTask(heading.text)) return false;
    for (let at = index + 1; ; at++) {
      const block = blocks[at];
      if (!block || block.type === 'heading') return false;
      if (!isLabel(block) || !['files', 'list'].includes(readTitle(block.text).role)) continue;
      const label = readListing(blocks[at + 1]?.text ?? '', this.#exists)?.label;
      return ['add', 'modify', 'delete'].includes(label?.action ?? '');
    }
  }

  #listingOf({ type, text, cells = [] }: Block): Listing | undefined {
    if (type === 'header') this.#table = new Table(cells, this.#exists);
    if (type === 'row') return this.#table?.readRow(cells);
    return type === 'heading' || type === 'item' || type === 'text' ? readListing(text, this.#exists) : undefined;
  }

  #placeProse(block: Block, isSettingApart: boolean): PlacedLine {
    const region = this.#close(rankOf(block));
    if (isSettingApart)
      this.#open.push({ rank: labelRank(0), region: enter(region, { role: 'negative' }, block.text) });
    return { block, region, listing: undefined };
  }

  *#placeTitle(block: Block, title: Title): Generator<PlacedLine> {
    const rank = block.type === 'text' ? labelRank(block.depth) : rankOf(block);
    const before = this.#regionAt(rank + 1);
    const parent = this.#close(rank);
    // Labels have no levels, so `Backend:` is taken as a part of the `Files:` or `Do not touch:` before it.
    const isPart = isExcluding(before)
      ? isUnknown(title) || (title.role === 'group' && !title.kind)
      : title.role === 'group' && !parent.isListed;
    // A list at the top level would otherwise hold every later section.
    const endsList = block.type === 'heading' && isUnknown(title) && this.#open.at(-1)?.rank === 1;
    const region = enter(
      block.type === 'text' && isPart ? before : parent,
      endsList ? { role: 'topic' } : title,
      block.text,
    );
    // A task that is nested in the list holds prose and code, which are not lines of the list.
    const isNestedTask =
      block.type === 'heading' && isFileList(region) && TASK_HEADING.test(withoutDecoration(block.text));
    this.#open.push({ rank, region: isNestedTask ? { ...region, isListed: false } : region });
    this.hasList ||= region.role === 'list';
    if (isCheckbox(block) || (isUnknown(title) && MENTIONS_PATH.test(block.text))) {
      yield { block, region: isCheckbox(block) ? parent : region, listing: undefined };
    }
  }

  *#placeListing(block: Block, listing: Listing, child: Block | undefined): Generator<PlacedLine> {
    const rank = rankOf(block);
    const region = this.#regionOf(block, listing);
    if (region.isKeyFiles && !region.kind) classifyKeyFiles(listing, child);
    const isSentence = (block.type === 'text' && listing.startsSentence) || isStepOfTask({ block, region, listing });
    const opensRegion = isFileList(region) && !isSentence;
    const folder = opensRegion ? folderOf(listing, region, this.#exists) : undefined;
    // A folder only groups files, and is not granted itself, if files are listed below it or it is a heading with no
    // verb.
    const hasFiles = folder && child && readListing(child.text, this.#exists);
    const isGroup = folder && (hasFiles || (block.type === 'heading' && !listing.paths[0]?.action));
    if (opensRegion) this.#open.push({ rank, region: isGroup ? folder : { ...region, role: 'detail' } });
    if (!hasFiles) yield { block, region, listing: isGroup ? undefined : listing };
  }

  /** Some lines are a list by themselves: `**File:** a.ts`, `#### [NEW] a.ts`, a table of changes. */
  #regionOf(block: Block, { label, paths, startsSentence }: Listing): Region {
    const region = this.#close(rankOf(block));
    if (label?.isMarked && (label.role === 'list' || label.role === 'files')) {
      const outer = block.type === 'text' && label.role === 'list' ? this.#close(labelRank(block.depth)) : region;
      return enter(outer, { role: label.role }, label.text);
    }
    const asList = (role: 'list' | 'files') => enter(region, { role }, block.text);
    if (block.type === 'row' && region.role === 'changes' && this.#table?.hasFileColumn) return asList('files');
    if (block.type !== 'heading') return region;
    if (region.role === 'detail')
      return this.#open.findLast((each) => isFileList(each.region))?.region ?? asList('files');
    if (region.isListed || startsSentence) return region;
    if (label?.isMarked && label.action) return asList('list');
    // Outside a list, a heading needs a mark such as `(new)`: "3. Update a.ts" is only the name of a step.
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

/** Whether the line is a step such as "- [ ] Create a.ts" in a task that is nested in the list. */
export const isStepOfTask = ({ block, region, listing }: PlacedLine): boolean =>
  !region.isListed &&
  isCheckbox(block) &&
  listing?.label?.isMarked !== true &&
  Boolean(listing?.label || listing?.startsSentence);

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

/** Under "Key files", only the reason shows whether a file is to be changed or read. It may be on the next line. */
function classifyKeyFiles({ paths, reason }: Listing, child: Block | undefined): void {
  const why = reason || (child && child.type !== 'heading' ? withoutDecoration(child.text) : '');
  for (const listed of paths.filter(({ action, renamedTo }) => !action && !renamedTo)) {
    if (describesReading(listed.path, why)) listed.action = 'refer';
    else listed.isPresumed = !mentionsChange(why);
  }
}

function markUnchanged({ paths }: Listing): void {
  for (const path of paths) if (path.action !== 'forbid') path.action = 'keep';
}
