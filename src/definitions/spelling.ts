// Spells code so that two versions are equal if they differ only in comments and formatting.
import type { SyntaxNode } from '../syntax/tree-sitter.ts';
import type { Language, Part } from './language.ts';

const BEFORE_AN_ITEM = new Set(['(', '[', '{', '<', ',']);
const CLOSERS = new Set([')', ']', '}', '>', '|']);

/** Thousands of definitions can share one header. */
const spellings = new WeakMap<Part, string>();

export function spellPart(part: Part, language: Language): string {
  const spelling = spellings.get(part) ?? spellAfresh(part, language);
  spellings.set(part, spelling);
  return spelling;
}

function spellAfresh({ node, without = [] }: Part, language: Language): string {
  const omitted = new Set(without);

  function spell(current: SyntaxNode): string {
    if (omitted.has(current) || language.isIgnored(current)) return '';
    const respelled = language.respell(current, spell);
    if (respelled !== undefined) return respelled;
    if (current.children.length === 0) return JSON.stringify(current.text);

    const children = current.children.filter((child) => !language.isIgnored(child));
    const hasGaps = children.some((child) => omitted.has(child));
    const kept = children.filter((child, index) => child.type !== ',' || !(hasGaps || isTrailing(children, index)));
    return `${current.type}(${kept.map(spellWithField).join('')})`;
  }

  function spellWithField(child: SyntaxNode): string {
    const spelled = spell(child);
    return spelled && `${child.field ?? ''}:${spelled} `;
  }

  return spell(node);
}

/** In `int[,]` the comma follows nothing, and so is no trailing comma. */
function isTrailing(siblings: readonly SyntaxNode[], index: number): boolean {
  const next = siblings[index + 1];
  const followsItem = !BEFORE_AN_ITEM.has(siblings[index - 1]?.type ?? ',');
  return followsItem && (!next || CLOSERS.has(next.type));
}
