import { isWithdrawn } from './inline.ts';
import type { PlacedLine } from './outline.ts';
import { grants } from './region.ts';

/** Whether the paths that a line starts with are meant as entries, or as forbidden. */
export function isReadable(placed: PlacedLine): boolean {
  const { region, listing } = placed;
  if (region.role === 'forbidden') return true;
  if (listing?.label?.action === 'forbid') return region.role !== 'excluded';
  return grants(region) && whyUnread(placed) === undefined;
}

/** What to tell the approver of a line that grants nothing. Lines that are no part of a list need no word. */
export function whyUnread({ block, region, listing }: PlacedLine): string | undefined {
  if (!region.isListed || block.type === 'rule' || block.type === 'header') return undefined;
  if (region.role === 'detail') {
    const namesPath = listing && !listing.runsOn && listing.paths.some(({ path }) => path.includes('/'));
    return namesPath ? 'it is part of the reason for the file above: list it on a line of its own' : undefined;
  }
  if (region.role === 'aside' || region.role === 'excluded') {
    return listing && `it stands under "${region.title}", which lists no changes`;
  }
  if (block.type === 'code') return 'a code block grants nothing: list the files as bullets, not indented';
  if (/^(?:none|n\/a|なし|特になし)[.。]?$/i.test(block.text)) return undefined;
  if (isWithdrawn(block.text)) return 'it is crossed out: to remove a file, write "- delete: src/file.ts"';
  if (!listing && block.type === 'heading') return 'this heading grants nothing: list the files below it';
  if (!listing) return 'it does not start with a path: write it as "- modify: src/file.ts — why"';
  const { label, paths, runsOn } = listing;
  if (label && !label.action && !['group', 'files', 'list'].includes(label.role)) {
    return `"${label.text}" is not a verb that is understood: write add, modify or delete`;
  }
  if (block.type === 'text' && !label?.isMarked && (runsOn || block.continuesSentence)) {
    return 'a path in a sentence is only mentioned: give it a bullet of its own';
  }
  if (region.role === 'unsure' && paths.some(({ action }) => !action)) {
    return `"${region.title}" does not say that a file changes: start the line with add, modify or delete`;
  }
  return undefined;
}
