// Reads the lines outside a plan's recognised file list: tasks, steps, and lists under headings that are not known.
import type { Block } from '../../lib/markdown-blocks.ts';
import { type Exists, isFileName } from '../paths.ts';
import { readTitle } from './headings.ts';
import { isStep, type Listing } from './lines.ts';
import type { PlacedLine } from './regions.ts';
import { isCheckbox, pathsInTask, startsWithCommand, type TaskPath } from './tasks.ts';

export interface UnlistedLine extends PlacedLine {
  /** Whether it is a checkbox, or a bullet below one. */
  isInTask: boolean;
  /** The heading above it, if that is one whose meaning is not known. */
  unknownHeading: string | undefined;
  /** The folder that the heading above it names, as in "## 2. `packages/db`". */
  folder: string | undefined;
}

/** Labels that say where the work is, without saying what it is. */
const LOCATION_LABEL = /^(?:in[ -]scope|targets?|location|paths?|where|対象)$/i;
const FOLDER_IN_HEADING = /`((?:[\w-]+\/){1,9}[\w-]*)`/;

/** Adds to each line what the checkboxes and headings above it say. */
export function withSurroundings(lines: readonly PlacedLine[], blocks: readonly Block[]): UnlistedLine[] {
  const placed = new Map(lines.map((line) => [line.block, line]));
  const result: UnlistedLine[] = [];
  let taskDepth = Number.POSITIVE_INFINITY;
  let unknownHeading: string | undefined;
  let folder: string | undefined;
  for (const block of blocks) {
    const { type, text, depth } = block;
    if (type === 'heading' || depth < taskDepth || (type === 'item' && depth === taskDepth)) {
      taskDepth = isCheckbox(block) ? depth : Number.POSITIVE_INFINITY;
    }
    if (type === 'heading') {
      const isUnknown = !isStep(text) && ['other', 'changes', 'group'].includes(readTitle(text).role);
      unknownHeading = isUnknown ? text.slice(0, 80) : undefined;
      folder = FOLDER_IN_HEADING.exec(text.slice(0, 300))?.[1]?.replace(/\/?$/, '/');
    }
    const line = placed.get(block);
    if (line) result.push({ ...line, isInTask: Number.isFinite(taskDepth), unknownHeading, folder });
  }
  return result;
}

/** The line's paths, if it is a bullet or table row that only lists paths, under a heading that is not recognised. */
export function listingUnderUnknownHeading(line: UnlistedLine): Listing | undefined {
  const { block, region, listing, isInTask, unknownHeading } = line;
  const isOutside = region.role === 'outside' || region.role === 'changes';
  const isListItem = (block.type === 'item' || block.type === 'row') && !isInTask;
  return isOutside && isListItem && unknownHeading && !listing?.startsSentence ? listing : undefined;
}

/** Whether each path has a verb such as `modify:` or `(new)`, which the repository does not contradict. */
export function hasExplicitVerbs({ label, paths }: Listing, exists: Exists): boolean {
  if (label && !(label.isMarked && label.action)) return false;
  return paths.every(({ action, path }) =>
    action === 'add'
      ? path.includes('/') && isFileName(path) && !exists(path)
      : ['modify', 'delete', 'rename'].includes(action ?? '') && exists(path),
  );
}

/** The files that a line seems to change. A plan with a list is trusted to be complete, apart from its tasks. */
export function suggestedPaths(line: UnlistedLine, hasEntries: boolean, exists: Exists): TaskPath[] {
  const { block, region, listing, isInTask } = line;
  if (region.role === 'forbidden' || region.role === 'excluded') return [];
  if (!isInTask && (hasEntries || region.role === 'aside')) return [];
  const { label, paths = [], startsSentence } = listing ?? {};
  if (paths.some(({ action }) => action === 'keep' || action === 'forbid')) return [];
  const isAboutFiles = !label || label.action || label.role === 'group' || LOCATION_LABEL.test(label.text);
  if (
    !listing ||
    startsSentence ||
    !isAboutFiles ||
    startsWithCommand(block.text) ||
    paths.some(({ renamedTo }) => renamedTo)
  ) {
    const isTask = isCheckbox(block) || (isInTask && !hasEntries && block.type === 'item' && !label);
    return pathsInTask(block.cells?.join(' ') ?? block.text, isTask, exists);
  }
  return paths
    .filter(({ path, action }) => action !== 'refer' && isFileName(path) && !/[*{]/.test(path))
    .map((path) => ({ ...path, kind: path.action === 'delete' && !path.partial ? 'delete' : 'any' }));
}
