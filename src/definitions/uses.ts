// Finds the names that a file uses without declaring them locally. A new definition of such a name changes old code.
import { fieldOf, type SyntaxNode } from '../syntax/tree-sitter.ts';
import { type NameRules, type Part, textOf } from './language.ts';
import { bareName, ownerOf } from './names.ts';
import type { Outline, Piece } from './outline.ts';

/** Whether code in the file would refer to a definition of this name. */
export function usesName(outline: Outline, definition: string): boolean {
  const { pieces, language } = outline;
  const name = bareName(definition);
  const owner = ownerOf(definition);
  if (language.names.implicit.includes(name)) return owner === undefined || pieces.some(isOf(owner));

  const candidates = partsWithWord(outline, wordsIn(name)[0] ?? '');
  const hasUse = (among: Located[], isUse: (use: Use) => boolean) =>
    among.some(({ part }) => usesIn(part, name, language.names).some(isUse));
  if (owner === undefined) return hasUse(candidates, ({ kind }) => kind === 'bare');
  const isOnSelf = ({ kind }: Use) => kind === 'on self' || (kind === 'bare' && language.names.hasImplicitSelf);
  const isOnOwner = (use: Use) => use.kind === 'on other' && use.receiver === bareName(owner);
  return hasUse(candidates.filter(isOf(owner)), isOnSelf) || hasUse(candidates, isOnOwner);
}

/** Whether a new assignment to a property may replace one: the object is not this file's own, or has that name. */
export function replacesProperty(before: Outline, after: Outline, definition: string): boolean {
  const [object] = definition.split('.');
  const isObject = ({ kind, name }: Piece) => kind === 'definition' && name === object;
  const hasName = ({ node }: Part) => wordsIn(node.text).includes(bareName(definition));
  return !after.pieces.some(isObject) || before.pieces.filter(isObject).some(({ parts }) => parts.some(hasName));
}

const isOf =
  (owner: string) =>
  ({ name }: { name: string }) =>
    `${name}.`.startsWith(`${owner}.`);

export const wordsIn = (text: string): string[] => text.split(/[^\w$\x80-\uffff]+/);

/** A part, with the name of its definition. */
interface Located {
  name: string;
  part: Part;
}

const indexes = new WeakMap<Outline, Map<string, Located[]>>();

/** By an index, since a change may add thousands of names. */
function partsWithWord(outline: Outline, word: string): Located[] {
  const index = indexes.get(outline) ?? indexByWord(outline);
  indexes.set(outline, index);
  return index.get(word) ?? [];
}

function indexByWord({ pieces }: Outline): Map<string, Located[]> {
  const code = pieces.filter(({ kind }) => kind === 'definition' || kind === 'code');
  const names = new Map(code.flatMap(({ name, parts, headers }) => [...parts, ...headers].map((part) => [part, name])));
  const index = new Map<string, Located[]>();
  for (const [part, name] of names) {
    for (const word of new Set(wordsIn(part.node.text))) {
      if (!index.has(word)) index.set(word, []);
      index.get(word)?.push({ name, part });
    }
  }
  return index;
}

type Use = { kind: 'binding' | 'bare' | 'on self' } | { kind: 'on other'; receiver: string };

/** The uses of a name that reach outside the part. */
function usesIn({ node: root, without = [] }: Part, name: string, rules: NameRules): Use[] {
  const omitted = new Set(without);

  function usesBelow(parent: SyntaxNode, isInBinding: boolean): Use[] {
    const candidates = parent.children.filter((node) => !omitted.has(node) && node.text.includes(name));
    const uses = candidates.flatMap((node): Use[] => {
      const place = `${parent.type}.${node.field}`;
      const isAmong = (places: readonly string[]) => places.includes(place) || places.includes(parent.type);
      const isBinding = isAmong(rules.bindings) || (isInBinding && isAmong(rules.patterns));
      const inner = usesBelow(node, isBinding);
      // In Babel's tree, an identifier's text takes in its type annotation.
      const isName = rules.types.includes(node.type) && (textOf(node, 'name') ?? node.text) === name;
      if (!isName) return inner;
      const receiverField = rules.members[place];
      const receiver = receiverField === undefined ? undefined : fieldOf(parent, receiverField)?.text;
      if (receiver)
        return [rules.selfIn(root).includes(receiver) ? { kind: 'on self' } : { kind: 'on other', receiver }];
      return isAmong(rules.labels) ? inner : [...inner, { kind: isBinding ? 'binding' : 'bare' }];
    });
    return rules.scopes.includes(parent.type) ? withoutLocals(uses) : uses;
  }

  const around = { type: 'part', isNamed: true, field: undefined, start: 0, end: 0, text: '', children: [root] };
  return withoutLocals(usesBelow(around, false));
}

function withoutLocals(uses: Use[]): Use[] {
  const isLocal = uses.some(({ kind }) => kind === 'binding');
  return isLocal ? uses.filter(({ kind }) => kind !== 'binding' && kind !== 'bare') : uses;
}
