// Finds the removed imports that were there for their effect, or for other files.
import type { Outline, Piece } from './outline.ts';
import { usesName, wordsIn } from './uses.ts';

/** An import that the file's own code used goes with that code, whose change is reported. Any other is a change itself. */
export function droppedImports(before: Outline, after: Outline): Set<string> {
  const kept = new Set(after.pieces.map(({ loads }) => loads?.id));
  const gone = before.pieces.filter(({ loads }) => loads && !kept.has(loads.id));
  // Of the names that came from one module, a single one explains why it was loaded.
  const explained = new Set(gone.filter((piece) => servesOwnCode(piece, before)).map(({ loads }) => loads?.id));
  const isMissed = (piece: Piece) => !explained.has(piece.loads?.id) || servesOwnCode(piece, after);
  return new Set(gone.filter(isMissed).map(({ name }) => name));
}

function servesOwnCode({ name, loads }: Piece, outline: Outline): boolean {
  const isWrittenIn = (pieces: Piece[], word: string) =>
    pieces.some(({ parts }) => parts.some(({ node }) => node.text.includes(word) && wordsIn(node.text).includes(word)));
  const code = outline.pieces.filter(({ kind }) => kind === 'definition' || kind === 'code');
  const exportLists = code.filter((piece) => piece.name.split('.')[0] === outline.language.exportList);
  if (loads?.isExported || isWrittenIn(exportLists, name)) return false;
  if (loads?.submodule && !isWrittenIn(code, loads.submodule)) return false;
  return usesName(outline, name);
}
