// Finds the few moves that change what a file does. All others are free.
import { groupBy } from '../lib/grouping.ts';
import { bareName, ownerOf } from './names.ts';
import type { Outline, Piece } from './outline.ts';
import { wordsIn } from './uses.ts';

/** A move past more statements than this is not looked into, and counts as a change. */
const MOST_PASSED = 100;

/** The definitions that have changed by a move. */
export const changedByOrder = (before: Outline, after: Outline): Set<string | undefined> =>
  new Set([
    ...ownersWithNewOrder(before, after),
    ...ownersWithShiftedFields(before, after),
    ...variablesMovedPastCode(before, after),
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

/** A class in which a field's place gives its number, or its place among the constructor's arguments. */
const POSITIONAL =
  /^@(\w+\.)?(dataclass|define|frozen)\b(?!\(.*kw_only=True)|^class \w+\((\w+\.)?NamedTuple\)|\bauto\(\)/m;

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
  const isPositional = (owner: string | undefined) =>
    after.pieces.some((piece) => piece.name === owner && POSITIONAL.test(textOf(piece)));
  return shifted.map(([owner]) => owner).filter(isPositional);
}

const textOf = ({ parts }: Piece) => parts.at(-1)?.node.text ?? '';

/** The variables that are now set on the other side of a statement that has to do with them. */
function variablesMovedPastCode(before: Outline, after: Outline): string[] {
  const codeOf = ({ pieces }: Outline) =>
    groupBy(
      pieces.filter(({ kind }) => kind === 'code'),
      textOf,
    );
  const oldCode = codeOf(before);
  const newCode = codeOf(after);
  const landmarks = [...newCode.keys()].filter((text) =>
    [oldCode, newCode].every((code) => code.get(text)?.length === 1),
  );
  const oldPlaces = placesOfVariables(before, new Set(landmarks));

  const moved: string[] = [];
  for (const [name, { place, piece }] of placesOfVariables(after, new Set(landmarks))) {
    const oldPlace = oldPlaces.get(name)?.place ?? place;
    const passed = landmarks.slice(Math.min(place, oldPlace), Math.max(place, oldPlace));
    if (passed.length > MOST_PASSED || passed.some((statement) => concerns(statement, piece))) moved.push(name);
  }
  return moved;
}

/** For each variable, how many of the landmarks run before it is first set. */
function placesOfVariables({ pieces }: Outline, landmarks: ReadonlySet<string>) {
  const places = new Map<string, { place: number; piece: Piece }>();
  let place = 0;
  for (const piece of pieces) {
    if (piece.kind === 'code' && landmarks.has(textOf(piece))) place++;
    if (piece.isVariable && !places.has(piece.name)) places.set(piece.name, { place, piece });
  }
  return places;
}

/** Whether a statement names the variable, or starts with something that it reads, as `app.use(auth)` does. */
function concerns(statement: string, variable: Piece): boolean {
  const words = wordsIn(statement);
  return words.includes(bareName(variable.name)) || wordsIn(textOf(variable)).includes(words[0] ?? '');
}
