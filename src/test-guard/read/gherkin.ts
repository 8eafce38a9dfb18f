// Finds the scenarios in a Cucumber feature file. One in another language than English has none, and is replayed whole.
import { blank, emptyInventory, type Inventory, type Marker, type Scope } from './inventory.ts';

const DOC_STRING = /^[ \t]*("""|```)[\s\S]*?^[ \t]*\1/gm;
/** A line that opens a part of the file, with the lines of tags above it. */
const HEADING = /^((?:[ \t]*@.*\r?\n)*)[ \t]*(Feature|Rule|Background|Scenario(?: Outline| Template)?|Example):(.*)/gm;

export function readGherkin(path: string, text: string): Inventory {
  const inventory = emptyInventory(path, text);
  const headings = [...text.replace(DOC_STRING, blank).matchAll(HEADING)];
  let feature: Scope | undefined;
  let parent: Scope | undefined;
  for (const [index, match] of headings.entries()) {
    const [heading, tags = '', keyword, title = ''] = match;
    const scope = { name: title.trim(), markers: markersIn(tags) };
    const start = match.index;
    const end = headings[index + 1]?.index ?? text.length;
    if (keyword === 'Feature') feature = parent = scope;
    else if (keyword === 'Rule') parent = { ...scope, parent: feature };
    else if (keyword !== 'Background') {
      const body = text.slice(start + heading.length, end).trimEnd();
      inventory.tests.push({ path, start, end, body, scope: { ...scope, parent } });
    }
  }
  return inventory;
}

/** What any other tag means is up to the runner's settings, so only a replay shows it. */
function markersIn(tags: string): Marker[] {
  const skipping = tags.split(/\s+/).filter((tag) => ['@skip', '@ignore', '@disabled'].includes(tag));
  return skipping.map((text) => ({ effect: 'skipped', text }));
}
