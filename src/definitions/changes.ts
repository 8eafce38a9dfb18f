// Compares two versions of a source file, definition by definition.
import { groupBy } from '../lib/grouping.ts';
import { lineCounter } from '../lib/text.ts';
import { withoutOptimizer } from '../syntax/tree-sitter.ts';
import { droppedImports } from './imports.ts';
import type { Language, Part } from './language.ts';
import { ownerOf, TOP_LEVEL } from './names.ts';
import { changedByOrder } from './order.ts';
import { type Outline, outlineFrom, outlineOf, type Piece } from './outline.ts';
import { spellPart } from './spelling.ts';
import { statementsBeside, statementsOf, type WhyNoOutline } from './statements.ts';
import { replacesProperty, usesName } from './uses.ts';

export interface DefinitionChange {
  name: string;
  /** `shadows` is a new definition or import of a name that the file already used. */
  how: 'changed' | 'removed' | 'shadows' | 'added';
  /** Where it starts now, unless it is gone. */
  line?: number;
}

/** In the order of the file, or why the file can only be judged whole. */
export type FileDefinitions =
  | {
      changes: DefinitionChange[];
      /** Whether the file had no definition before, so that its top-level code was all of it. */
      isScript: boolean;
    }
  | { unreadable: WhyNoOutline };

/** Whether a change can alter what the file did before. A new definition is free. */
export const altersExisting = ({ how }: DefinitionChange): boolean => how !== 'added';

export const changedDefinitions = (path: string, oldText: string, newText: string): FileDefinitions =>
  withoutOptimizer(() => compareTexts(path, oldText, newText));

function compareTexts(path: string, oldText: string, newText: string): FileDefinitions {
  const statements = statementsOf(path, newText);
  if (typeof statements === 'string') return { unreadable: statements };
  const after = outlineFrom(statements);
  if (typeof after === 'string') return { unreadable: after };
  const before = outlineFrom(statementsBeside(statements, path, oldText));
  if (typeof before === 'string') return { unreadable: before };
  try {
    return { changes: compare(before, after), isScript: !before.pieces.some(({ kind }) => kind === 'definition') };
  } catch (error) {
    // Babel reads a chain of thousands of operators in a loop, and it overflows the stack only here.
    if (error instanceof RangeError) return { unreadable: 'too large' };
    throw error;
  }
}

function compare(before: Outline, after: Outline): DefinitionChange[] {
  const oldPieces = groupBy(before.pieces, ({ name }) => name);
  const newPieces = groupBy(after.pieces, ({ name }) => name);
  const reordered = changedByOrder(before, after);
  const dropped = droppedImports(before, after);
  const lineOf = lineCounter(after.text);
  const changes: DefinitionChange[] = [];
  for (const name of new Set([...newPieces.keys(), ...oldPieces.keys()])) {
    const old = oldPieces.get(name) ?? [];
    const now = newPieces.get(name) ?? [];
    const edit = reordered.has(name) ? 'changed' : howChanged(name, old, now, before, after);
    const how = edit ?? (dropped.has(name) ? 'removed' : undefined);
    if (!how) continue;
    const start = firstEdited(old, now)?.parts[0]?.node.start;
    changes.push({ name, how, ...(start !== undefined && { line: lineOf(start) }) });
  }
  // A class that comes or goes whole stands for its members.
  const hows = new Map(changes.map(({ name, how }) => [name, how]));
  const followsOwner = ({ name, how }: DefinitionChange) =>
    (how === 'added' || how === 'removed') && hows.get(ownerOf(name) ?? '') === how;
  return changes.filter((change) => !followsOwner(change));
}

/** A name can have several pieces, such as its export and its function, and the reader wants the one that differs. */
function firstEdited(old: Piece[], now: Piece[]): Piece | undefined {
  const textOf = ({ parts }: Piece) => parts.map(({ node }) => node.text).join('\n');
  const oldTexts = new Set(old.map(textOf));
  return now.find((piece) => !oldTexts.has(textOf(piece))) ?? now[0];
}

function howChanged(
  name: string,
  old: Piece[],
  now: Piece[],
  before: Outline,
  after: Outline,
): DefinitionChange['how'] | undefined {
  const onlyImports = [...old, ...now].every(({ kind }) => kind === 'import');
  if (name !== TOP_LEVEL && old.length === 0) {
    const isPatch = now.some(({ isAssigned }) => isAssigned) && replacesProperty(before, after, name);
    if (isPatch || usesName(before, name)) return 'shadows';
    return onlyImports ? undefined : 'added';
  }
  if (name !== TOP_LEVEL && now.length === 0) {
    // A new wildcard may give the same names another meaning.
    const isReplaced = old.some(({ isWildcard }) => isWildcard) && gainsWildcard(before, after);
    return onlyImports && !isReplaced && !usesName(after, name) ? undefined : 'removed';
  }

  const oldVariants = new Set(old.map(({ variant }) => variant));
  const oldEffects = new Set(old.map(({ context }) => context));
  const isNewEffect = ({ kind, context }: Piece) => kind === 'effect' && !oldEffects.has(context);
  const isNewVariant = ({ variant }: Piece) => variant !== '' && !oldVariants.has(variant);
  const comparable = now.filter((piece) => !isNewEffect(piece) && !isNewVariant(piece));
  return areSame(old, comparable, after.language) ? undefined : 'changed';
}

function gainsWildcard(before: Outline, after: Outline): boolean {
  const wildcardsOf = ({ pieces }: Outline) => pieces.filter(({ isWildcard }) => isWildcard).map(({ name }) => name);
  const old = new Set(wildcardsOf(before));
  return wildcardsOf(after).some((name) => !old.has(name));
}

function areSame(old: Piece[], now: Piece[], language: Language): boolean {
  // Most definitions are untouched, and their text says so sooner than their trees.
  // Below an import, the same text is no longer a directive such as 'use server'.
  const written = ({ node }: Part) => `${node.type} ${node.text}`;
  const spelled = (part: Part) => spellPart(part, language);
  return (
    isUntouched(old, now) ||
    [written, spelled].some((spell) => describe(old, spell, language) === describe(now, spell, language))
  );
}

/** Whether both versions have the very same nodes, as they do outside the part of the file that differs. */
function isUntouched(old: Piece[], now: Piece[]): boolean {
  const nodesOf = (pieces: Piece[]) => pieces.flatMap(({ headers, parts }) => [...headers, ...parts]);
  const [before, after] = [nodesOf(old), nodesOf(now)];
  return before.length === after.length && before.every(({ node }, index) => node === after[index]?.node);
}

function describe(pieces: readonly Piece[], spell: (part: Part) => string, language: Language): string {
  const described = ({ kind, parts, headers, context }: Piece) => {
    // An import's statement may give other names too. Its context says all about this one.
    const own = kind === 'import' || kind === 'effect' ? parts.slice(0, -1) : parts;
    return [context, ...headers.map((header) => spellPart(header, language)), ...own.map(spell)].join('\n');
  };
  // Overloads may move freely. Where the last definition of a name wins, their order is their meaning.
  const haveOneMeaning = pieces.every(({ kind, context }) => kind === 'import' && context === pieces[0]?.context);
  const orderMatters = language.lastDefinitionWins && !haveOneMeaning;
  const canMove = ({ kind, variant }: Piece) =>
    kind === 'effect' || variant !== '' || (kind !== 'code' && !orderMatters);
  const movable = new Set(pieces.filter(canMove).map(described));
  const fixed = pieces.filter((piece) => !canMove(piece)).map(described);
  return [...[...movable].sort(), ...fixed].join('\0');
}

/** A definition as the file writes it, without the members of a class. Empty if the file does not have it. */
export function sourceOf(path: string, text: string, name: string): string {
  const outline = outlineOf(path, text);
  if (typeof outline === 'string') return '';
  const pieces = outline.pieces.filter((piece) => piece.name === name);
  const written = ({ node, without = [] }: Part) => {
    const before = text.slice(text.lastIndexOf('\n', node.start) + 1, node.start);
    const indent = before.trim() === '' ? before : '';
    const gapStart = without[0]?.start ?? node.end;
    const gapEnd = without.at(-1)?.end ?? node.end;
    const gap = without.length > 0 ? '…' : '';
    return `${indent}${text.slice(node.start, gapStart)}${gap}${text.slice(gapEnd, node.end)}\n`;
  };
  const shownOf = ({ headers, parts }: Piece): Part[] => {
    const statement = headers.at(-1);
    const [only, other] = statement?.without ?? [];
    const isWholeStatement = statement && only === parts.at(-1)?.node && !other;
    return isWholeStatement ? [...headers.slice(0, -1), { node: statement.node }] : [...headers, ...parts];
  };
  return pieces.flatMap(shownOf).map(written).join('');
}
