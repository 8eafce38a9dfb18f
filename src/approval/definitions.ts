// Gives entries the definitions that a plan mentions or that a person is shown, and shows how a definition changed.
import { structuredPatch } from 'diff';
import { distance } from 'fastest-levenshtein';
import { PathIndex } from '../config/path-index.ts';
import {
  blobOf,
  blobsToCompare,
  definitionsOf,
  mayHaveMoved,
  movedSources,
  sourceText,
  tellingChanges,
} from '../definitions/blobs.ts';
import { altersExisting, type DefinitionChange, sourceOf } from '../definitions/changes.ts';
import { mentionedDefinitions, mentionsIn } from '../definitions/mentions.ts';
import { bareName, covers, TOP_LEVEL } from '../definitions/names.ts';
import { outlineOf } from '../definitions/outline.ts';
import type { WhyNoOutline } from '../definitions/statements.ts';
import type { Finding } from '../findings/finding.ts';
import { isProtected } from '../gates/protected.ts';
import type { Change } from '../git/diff.ts';
import { listTree, readBlobs, readObjects, type TreeEntry } from '../git/objects.ts';
import type { Repo } from '../git/repo.ts';
import { isPlainFile } from '../lib/file-modes.ts';
import { printable, printableLines } from '../lib/text.ts';
import type { Entry } from '../records/record.ts';
import { languageOf } from '../syntax/languages.ts';

/** A folder with more source files than this is not parsed, so none of its definitions counts as mentioned. */
const MOST_FILES_OF_ENTRY = 2000;
const MOST_DIFF_MILLISECONDS = 200;

const isEdit = ({ kind }: Entry) => kind === 'modify' || kind === 'any';

/** A protected file is approved byte for byte, so the approval of an upgrade holds no names. */
const hasDefinitions = (path: string) =>
  languageOf(path) !== undefined && !isProtected(path) && !path.startsWith('.gates/');

/** Adds to each entry that grants source files whole the definitions in them that the plan's text mentions. */
export function withMentions(repo: Repo, base: string, entries: readonly Entry[], planText: string): Entry[] {
  const index = new PathIndex(entries.filter((entry) => isEdit(entry) && !entry.definitions));
  const reached = new Map<Entry, TreeEntry[]>();
  for (const file of listTree(repo, base).filter(({ path, mode }) => isPlainFile(mode) && hasDefinitions(path))) {
    for (const entry of [...index.exact(file.path), ...index.around(file.path)]) {
      if (!reached.has(entry)) reached.set(entry, []);
      reached.get(entry)?.push(file);
    }
  }
  const readable = [...reached].filter(([, files]) => files.length <= MOST_FILES_OF_ENTRY);
  if (reached.size === 0) return [...entries];

  const ids = readable.flatMap(([, files]) => files.map(({ id }) => id));
  const blobs = readBlobs(repo, ids);
  const mentions = mentionsIn(planText);
  const words = [...new Set([...mentions].flatMap((chain) => chain.split('.')))];
  const mentionedIn = ({ path, id }: TreeEntry) => {
    const text = sourceText(blobs.get(id) ?? Buffer.alloc(0));
    const names = words.some((word) => text.includes(word)) ? definitionNames(path, text) : [];
    return mentionedDefinitions(mentions, [TOP_LEVEL, ...(typeof names === 'string' ? [] : names)]);
  };
  const mentioned = new Map(readable.map(([entry, files]) => [entry, [...new Set(files.flatMap(mentionedIn))]]));
  return entries.map((entry) => (reached.has(entry) ? { ...entry, mentioned: mentioned.get(entry) ?? [] } : entry));
}

/** The definitions of a file, or undefined where there is no such file. */
export type NameLookup = (path: string) => string[] | WhyNoOutline | undefined;

export function namesAt(repo: Repo, tree: string): NameLookup {
  return (path) => {
    const [blob] = readObjects(repo, [`${tree}:${path}`]);
    return blob && definitionNames(path, sourceText(blob.content));
  };
}

/** Safe to print: each name of an entry that its file does not have, with the nearest that it has. */
export function nameWarnings({ path, definitions = [] }: Entry, namesIn: NameLookup): string[] {
  const names = definitions.length > 0 ? namesIn(path) : undefined;
  if (names === undefined) return [];
  if (typeof names === 'string') return [`is ${names}, so it is judged whole, and any change will wait for a person`];
  const missing = definitions.filter(
    (planned) => planned !== TOP_LEVEL && !names.some((name) => covers(planned, name)),
  );
  return missing.map((planned) => {
    const distanceTo = (name: string) => Math.min(...[name, bareName(name)].map((each) => distance(each, planned)));
    const [nearest] = names.filter((name) => name !== TOP_LEVEL).sort((a, b) => distanceTo(a) - distanceTo(b));
    const offer = nearest ? ` The nearest is ${nearest}.` : '';
    return printable(`${planned} is not in this file.${offer} A new definition needs no name.`);
  });
}

function definitionNames(path: string, text: string): string[] | WhyNoOutline {
  const outline = outlineOf(path, text);
  if (typeof outline === 'string') return outline;
  return [...new Set(outline.pieces.map(({ name }) => name))];
}

/** What a person is shown of a change, beyond its path. */
export interface ShownDefinitions {
  changes: DefinitionChange[];
  /** The diff of each, safe to print, where only these definitions wait and not the whole file. */
  diff?: string[];
}

/** For each modified source file that waits, the existing definitions that accepting it accepts. */
export function shownDefinitions(
  repo: Repo,
  changes: readonly Change[],
  findings: readonly Finding[],
  allChanges = changes,
): Map<string, ShownDefinitions> {
  const sources = changes.filter(({ path }) => hasDefinitions(path));
  const unplanned = findings.filter(({ code }) => code === 'scope/unplanned-definition');
  const waitingNames = new Map(unplanned.map(({ path, definitions }) => [path, definitions]));
  const isMoveWaiting = sources.some(({ path, kind }) => kind === 'add' && waitingNames.has(path));
  const candidates = isMoveWaiting ? mayHaveMoved(allChanges) : [];
  const blobs = readBlobs(repo, [...blobsToCompare(sources), ...candidates.map(blobOf)]);
  const moves = movedSources(candidates, blobs).filter(({ path }) => waitingNames.has(path));
  const shown = new Map<string, ShownDefinitions>();
  for (const change of [...sources, ...moves]) {
    const { path, oldId, newId } = change;
    const found = definitionsOf(change, blobs);
    if ('unreadable' in found) continue;
    const names = waitingNames.get(path);
    const altered = names
      ? found.changes.filter(({ name }) => names.includes(name))
      : tellingChanges(path, found).filter(altersExisting);
    const versionOf = (id: string, name: string) => sourceOf(path, sourceText(blobs.get(id) ?? Buffer.alloc(0)), name);
    const diff = names?.flatMap((name) => diffLines(name, versionOf(oldId, name), versionOf(newId, name)));
    shown.set(path, { changes: altered, diff });
  }
  return shown;
}

/** An entry for a change, narrowed to what the person was shown of it. */
export function withShown(entry: Entry, shown: ShownDefinitions | undefined): Entry {
  if (!shown) return entry;
  const mentioned = shown.changes.map(({ name }) => name);
  return shown.diff ? { ...entry, definitions: [], mentioned } : { ...entry, mentioned };
}

function diffLines(name: string, before: string, after: string): string[] {
  const patch = structuredPatch('', '', before, after, '', '', { context: 3, timeout: MOST_DIFF_MILLISECONDS });
  const marked = (mark: string, text: string) =>
    text
      .split('\n')
      .slice(0, -1)
      .map((line) => mark + line);
  const hunks = patch?.hunks.map(({ lines }) => lines) ?? [[...marked('-', before), ...marked('+', after)]];
  const lines = hunks.flatMap((hunk) => [`@@ ${name}`, ...hunk]);
  return lines.map((line) => printableLines(line));
}
