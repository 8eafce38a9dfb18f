// Finds the few moves that change what a file does. All others are free.
import { groupBy, once } from '../lib/grouping.ts';
import { bareName, ownerOf } from './names.ts';
import type { Outline, Piece } from './outline.ts';
import { wordsIn } from './uses.ts';

/** A file in which more pairs than this have changed places is not looked into, and its variables count as changed. */
const MOST_SWAPS = 1_000_000;

/** The definitions that have changed by a move. */
export const changedByOrder = (before: Outline, after: Outline): Set<string | undefined> =>
  new Set([
    ...ownersWithNewOrder(before, after),
    ...ownersWithShiftedFields(before, after),
    ...movedVariables(before, after),
  ]);

/** The classes in which fields that both versions have, and whose order matters, have changed places. */
function ownersWithNewOrder(before: Outline, after: Outline): (string | undefined)[] {
  const fieldsOf = ({ pieces }: Outline) => new Set(pieces.filter((each) => each.isOrdered).map(({ name }) => name));
  const sharedFields = (one: Set<string>, other: Set<string>) =>
    groupBy(
      [...one].filter((name) => other.has(name)),
      ownerOf,
    );
  const old = sharedFields(fieldsOf(before), fieldsOf(after));
  const now = sharedFields(fieldsOf(after), fieldsOf(before));
  return [...old.keys()].filter((owner) => old.get(owner)?.join() !== now.get(owner)?.join());
}

/** The classes in which a new field stands before an old one, and so moves it. */
function ownersWithShiftedFields(before: Outline, after: Outline): (string | undefined)[] {
  const oldNames = new Set(before.pieces.map(({ name }) => name));
  const isOld = ({ name }: Piece) => oldNames.has(name);
  const fields = groupBy(
    after.pieces.filter((each) => each.isOrdered),
    ({ name }) => ownerOf(name),
  );
  const shifted = [...fields].filter(([, own]) =>
    own.slice(0, own.findLastIndex(isOld) + 1).some((each) => !isOld(each)),
  );
  const partsOf = (owner: string | undefined) =>
    after.pieces.filter(({ name }) => name === owner).flatMap(({ parts }) => parts);
  const isPositional = (owner: string | undefined) =>
    partsOf(owner).some(({ node }) => after.language.isPositional?.(node));
  return shifted.map(([owner]) => owner).filter(isPositional);
}

const textOf = ({ parts }: Piece) => parts.at(-1)?.node.text ?? '';

/** A variable or loose code, which runs as the file loads. */
interface Step {
  piece: Piece;
  oldPlace: number;
  words(): Set<string>;
}

/** The variables that are now set on the other side of a step that has to do with them. */
function movedVariables(before: Outline, after: Outline): string[] {
  const oldPlaces = new Map([...stepsOf(before).keys()].map((key, place) => [key, place]));
  const moved = new Set<Piece>();
  // Sorting the steps back into their old order meets each pair that has changed places.
  const sorted: Step[] = [];
  let swaps = 0;
  for (const [key, piece] of stepsOf(after)) {
    const oldPlace = oldPlaces.get(key);
    if (oldPlace === undefined) continue;
    const step = { piece, oldPlace, words: once(() => new Set(wordsIn(textOf(piece)))) };
    const place = sorted.findLastIndex((other) => other.oldPlace < oldPlace) + 1;
    swaps += sorted.length - place;
    if (swaps > MOST_SWAPS) return namesOfVariables(after.pieces);
    for (const other of sorted.slice(place)) {
      if (dependsOn(step, other)) moved.add(step.piece);
      if (dependsOn(other, step)) moved.add(other.piece);
    }
    sorted.splice(place, 0, step);
  }
  return namesOfVariables([...moved]);
}

const namesOfVariables = (pieces: Piece[]) => pieces.filter(({ isVariable }) => isVariable).map(({ name }) => name);

/** In their order, each under a key that finds it in another version. */
function stepsOf({ pieces }: Outline): Map<string, Piece> {
  const steps = new Map<string, Piece>();
  const counts = new Map<string, number>();
  for (const piece of pieces.filter(({ kind, isVariable }) => kind === 'code' || isVariable)) {
    const label = piece.isVariable ? piece.name : `${piece.name} ${wordsIn(textOf(piece)).filter(Boolean)}`;
    const count = (counts.get(label) ?? 0) + 1;
    counts.set(label, count);
    steps.set(`${count} ${label}`, piece);
  }
  return steps;
}

/** Whether it matters to a variable which side of another step it is set on. */
function dependsOn(variable: Step, other: Step): boolean {
  if (other.piece.isVariable) return variable.words().has(bareName(other.piece.name));
  const isSpread = textOf(other.piece).startsWith('...');
  // As `app` in `app.use(auth)`.
  const [receiver = ''] = other.words();
  return isSpread || other.words().has(bareName(variable.piece.name)) || variable.words().has(receiver);
}
