// The changes that leave each old definition's code as it was, and can still change what it does.
// They count only in a file whose plan names definitions. Most are harmless, so as notes they would be noise.
import { diffArrays } from 'diff';
import { groupBy } from '../lib/grouping.ts';
import type { SyntaxNode } from '../syntax/tree-sitter.ts';
import type { Language, Part } from './language.ts';
import { bareName, ownerOf, TOP_LEVEL } from './names.ts';
import type { Outline, Piece } from './outline.ts';

export type Indirect = 'moved' | 'overrides' | 'inserted' | 'runs';

/** With more moves than this, all count. */
const MOST_MOVES = 400;

/** How a new definition may change the old ones, if it can. */
export function effectOfAddition(pieces: readonly Piece[], before: Outline, after: Outline): Indirect | undefined {
  const definitions = pieces.filter(({ kind }) => kind === 'definition');
  if (definitions.some((piece) => isInserted(piece, before, after))) return 'inserted';
  if (definitions.some((piece) => mayOverride(piece, before))) return 'overrides';
  const parts = definitions.flatMap((piece) => piece.parts);
  return parts.some((part) => runsCode(part, after.language)) ? 'runs' : undefined;
}

const classes = new WeakMap<Outline, Map<string | undefined, Piece[]>>();

/** A class's header, loose code and members. By an index, since a change may add thousands of names. */
function piecesOfClass(outline: Outline, name: string): Piece[] {
  const { pieces } = outline;
  const index = classes.get(outline) ?? groupBy(pieces, (piece) => piece.name.split('.')[0]);
  classes.set(outline, index);
  const candidates = index.get(name.split('.')[0]) ?? [];
  return candidates.filter((piece) => piece.name === name || ownerOf(piece.name) === name);
}

/** An enum's member or a record's field gives each later one another number. */
function isInserted(piece: Piece, before: Outline, after: Outline): boolean {
  const owner = ownerOf(piece.name);
  if (!piece.isOrdered || owner === undefined) return false;
  const old = new Set(piecesOfClass(before, owner).map(({ name }) => name));
  const fields = piecesOfClass(after, owner).filter(({ isOrdered }) => isOrdered);
  return fields.slice(fields.indexOf(piece)).some(({ name }) => old.has(name));
}

/** What a class inherits is mostly in other files, so a new member that could replace some of it is taken to. */
function mayOverride({ name, variant, parts }: Piece, before: Outline): boolean {
  const owner = ownerOf(name);
  const old = owner === undefined ? [] : piecesOfClass(before, owner);
  const member = parts.at(-1)?.node;
  if (old.length === 0 || !member) return false;
  // A new method in a trait's old implementation replaces the trait's default.
  if (variant !== '' && old.some((piece) => piece.variant === variant)) return true;
  const ofClass = old.filter((piece) => piece.name === owner).flatMap((piece) => piece.parts.map(({ node }) => node));
  const { everyObjectHas, mayOverride } = before.language.additions;
  return everyObjectHas.test(bareName(name)) || mayOverride(member, ofClass);
}

/** Whether a definition calls something when it is defined, rather than when it is used. */
function runsCode({ node: root, without = [] }: Part, { additions }: Language): boolean {
  const runs = (node: SyntaxNode): boolean => {
    const isLater = (child: SyntaxNode) => additions.runsLater(child, node) || without.includes(child);
    return additions.isCall(node) || node.children.some((child) => !isLater(child) && runs(child));
  };
  return runs(root);
}

/** The fewest definitions whose moves explain the new order. Those that `isSettled` may stand anywhere. */
export function movedDefinitions(before: Outline, after: Outline, isSettled: (name: string) => boolean): Set<string> {
  const old = orderByClass(before, isSettled);
  const moved = new Set<string>();
  for (const [owner, places] of orderByClass(after, isSettled)) {
    const oldPlaces = old.get(owner) ?? [];
    const steps = diffArrays(sharedKeys(oldPlaces, places), sharedKeys(places, oldPlaces), {
      maxEditLength: MOST_MOVES,
    });
    const keys = steps && new Set(steps.filter(({ added }) => added).flatMap(({ value }) => value));
    for (const { key, name } of places) if (!keys || keys.has(key)) moved.add(name);
  }
  return moved;
}

interface Place {
  name: string;
  /** Tells apart the pieces of one name. */
  key: string;
  owner: string | undefined;
}

/** Formatters sort imports, so those have no place. */
function orderByClass({ pieces }: Outline, isSettled: (name: string) => boolean) {
  const counts = new Map<string, number>();
  const places: Place[] = [];
  for (const { name, kind, variant } of pieces) {
    if (kind === 'import' || kind === 'effect' || isSettled(name)) continue;
    const label = `${name} ${variant}`;
    const count = (counts.get(label) ?? 0) + 1;
    counts.set(label, count);
    const isClassCode = kind === 'code' && name !== TOP_LEVEL;
    places.push({ name, key: `${label} ${count}`, owner: isClassCode ? name : ownerOf(name) });
  }
  return groupBy(places, ({ owner }) => owner);
}

function sharedKeys(places: readonly Place[], others: readonly Place[]): string[] {
  const shared = new Set(others.map(({ key }) => key));
  return places.map(({ key }) => key).filter((key) => shared.has(key));
}

/** How the comments start that compilers, bundlers, linters and coverage tools obey. */
const DIRECTIVES = [
  ...['@ts-', '@jsx', '@flow', '@(?:jest|vitest)-environment', '@vite-ignore', '[#@]__[A-Z_]+__', 'webpack[A-Z]'],
  ...['<reference ', 'eslint[- ]', '\\w+-(?:ignore|disable)\\b', '(?:istanbul|[cv]8|node:coverage) (?:ignore|disable)'],
  ...['(?:type|pyright|mypy|pylint|ruff|flake8|pragma|fmt|isort|rubocop|typed|(?:en)?coding|lint|checkstyle):'],
  ...[
    'no(?:qa|sec|lint|semgrep|inspection)\\b',
    'NO(?:SONAR|PMD)',
    ':nocov:',
    '-\\*-',
    '\\+build ',
    '(?:Unordered o|O)utput:',
  ],
];
const DIRECTIVE = new RegExp(
  `(?:(?://|/\\*|#|^[ \\t]*\\*)[/* ]{0,8}(?:${DIRECTIVES.join('|')})|^#!|^//export |^[ \\t]*#(?:pragma|cgo) ).*`,
  'gm',
);

/** A comment that is about the line below it, and not about the file. */
const ABOUT_NEXT_LINE = /next|@ts-(?:ignore|expect-error)|-ignore(?![-\w])/;

/** The definitions of both versions in which a comment that a tool reads, or layout that is a value, has changed. */
export function changedOutsideCode(before: Outline, after: Outline): string[] {
  if ([before, after].every(({ text, language }) => verbatimIn(text, language).length === 0)) return [];
  const old = verbatimByName(before);
  const now = verbatimByName(after);
  return [...old.keys()].filter((name) => now.has(name) && old.get(name)?.join('\n') !== now.get(name)?.join('\n'));
}

function verbatimIn(source: string, { verbatim }: Language): string[] {
  const comments = (source.match(DIRECTIVE) ?? []).map((comment) => comment.replace(/\s+/g, ''));
  return [...comments, ...((verbatim && source.match(verbatim)) ?? [])];
}

/** What lies between the definitions belongs to the top-level code. */
function verbatimByName({ text, pieces, language }: Outline): Map<string, string[]> {
  const between = verbatimIn(text, language);
  const found = new Map<string, string[]>();
  // The offsets of an old version's nodes may be those of the new one, so each is looked for after the last.
  let position = 0;
  for (const { name, parts } of pieces) {
    const last = parts.at(-1)?.node.text ?? '';
    position = Math.max(position, text.indexOf(last, position));
    if (name === TOP_LEVEL) continue;
    const { above, after } = commentsAround(text, position, position + last.length);
    const items = verbatimIn(above + parts.map(writtenAlone).join('') + after, language);
    found.set(name, [...(found.get(name) ?? []), ...items]);
    for (const item of items) if (between.includes(item)) between.splice(between.indexOf(item), 1);
  }
  return found.set(TOP_LEVEL, between);
}

const writtenAlone = ({ node, without = [] }: Part) =>
  without.reduce((rest, omitted) => rest.replace(omitted.text, ''), node.text);

/** The rest of a definition's last line, and the line above it if that is a comment about it. */
function commentsAround(text: string, start: number, end: number): { above: string; after: string } {
  const lineStart = text.lastIndexOf('\n', start) + 1;
  const above = text.slice(text.lastIndexOf('\n', lineStart - 2) + 1, lineStart);
  const lineEnd = text.indexOf('\n', end - 1);
  const isAbout = above.trimStart().startsWith('/') && ABOUT_NEXT_LINE.test(above);
  return { above: isAbout ? above : '', after: text.slice(end, lineEnd < 0 ? undefined : lineEnd) };
}
