// Finds the names that a file uses without declaring them locally. A new definition of such a name changes old code.
import { fieldOf, type SyntaxNode } from '../syntax/tree-sitter.ts';
import { type NameRules, type Part, textOf } from './language.ts';
import { bareName, ownerOf } from './names.ts';
import type { Outline } from './outline.ts';

/** Whether code in the file would refer to a definition of this name. */
export function usesName(outline: Outline, definition: string): boolean {
  const { pieces, language } = outline;
  const name = bareName(definition);
  if (!wordsOf(outline).has(name.split(NOT_A_WORD)[0] ?? '')) return false;
  const owner = ownerOf(definition);
  const isInReach = (piece: string) => owner === undefined || `${piece}.`.startsWith(`${owner}.`);
  const code = pieces.filter(
    (piece) => (piece.kind === 'definition' || piece.kind === 'code') && isInReach(piece.name),
  );
  const parts = new Set(code.flatMap((piece) => [...piece.parts, ...piece.headers]));
  return [...parts].some(
    (part) => part.node.text.includes(name) && partUses(part, name, owner !== undefined, language.names),
  );
}

const NOT_A_WORD = /[^\w$\x80-\uffff]+/;
const words = new WeakMap<Outline, Set<string>>();

/** Most new names are nowhere in the old text, and this says so at once. */
function wordsOf(outline: Outline): Set<string> {
  const found = words.get(outline) ?? new Set(outline.text.split(NOT_A_WORD));
  words.set(outline, found);
  return found;
}

function partUses({ node: root, without = [] }: Part, name: string, isMember: boolean, rules: NameRules): boolean {
  const omitted = new Set(without);
  const roles = new Set<'binding' | 'bare' | 'on self'>();

  function visit(parent: SyntaxNode, isInBinding: boolean): void {
    for (const node of parent.children) {
      if (omitted.has(node) || !node.text.includes(name)) continue;
      const place = `${parent.type}.${node.field}`;
      const isAmong = (places: readonly string[]) => places.includes(place) || places.includes(parent.type);
      const isBinding = isAmong(rules.bindings) || (isInBinding && isAmong(rules.patterns));
      visit(node, isBinding);
      // In Babel's tree, an identifier's text takes in its type annotation.
      const isName = rules.types.includes(node.type) && (textOf(node, 'name') ?? node.text) === name;
      if (!isName) continue;
      const receiverField = rules.members[place];
      const receiver = receiverField === undefined ? undefined : fieldOf(parent, receiverField);
      if (receiver && rules.selfIn(root).includes(receiver.text)) roles.add('on self');
      if (!receiver && !isAmong(rules.labels)) roles.add(isBinding ? 'binding' : 'bare');
    }
  }

  visit({ type: 'part', isNamed: true, field: undefined, start: 0, end: 0, text: '', children: [root] }, false);
  const isFree = roles.has('bare') && !roles.has('binding');
  return isMember ? roles.has('on self') || (isFree && rules.hasImplicitSelf) : isFree;
}
