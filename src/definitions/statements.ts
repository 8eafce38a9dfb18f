// The top-level statements of a source file. Of a second version, only the part that differs is parsed.
import { type SourceLanguage, type Unreadable, whyNotSource } from '../syntax/languages.ts';
import { parseSource } from '../syntax/parse.ts';
import type { SyntaxNode } from '../syntax/tree-sitter.ts';
import { babelTree } from './babel-tree.ts';

export interface Statements {
  text: string;
  language: SourceLanguage;
  /** In the order of the file. */
  nodes: SyntaxNode[];
}

export type WhyNoOutline = Unreadable | 'not in a known language';

export function statementsOf(path: string, text: string): Statements | WhyNoOutline {
  const parsed = parseSource(path, text);
  if (parsed.language === 'none') return parsed.reason;
  const root = parsed.language === 'javascript' ? babelTree(parsed.file.program, text) : parsed.root;
  const nodes = root.children.filter(({ isNamed }) => isNamed).sort((a, b) => a.start - b.start);
  return { text, language: parsed.language, nodes };
}

/** Like `statementsOf`, but it borrows nodes from another version, so their offsets do not fit `text`. */
export function statementsBeside(other: Statements, path: string, text: string): Statements | WhyNoOutline {
  const nodes = whyNotSource(text) ? undefined : spliced(other, path, text);
  return nodes ? { text, language: other.language, nodes } : statementsOf(path, text);
}

/**
 * Parses the part that differs together with one shared statement on each side. If those two come out as they did in
 * the other version, the difference cannot reach past them.
 */
function spliced(other: Statements, path: string, text: string): SyntaxNode[] | undefined {
  const { nodes } = other;
  const { from, to } = differingRange(other.text, text);
  const canAnchor = ({ type, start }: SyntaxNode) => !type.endsWith('comment') && other.text[start - 1] === '\n';
  const first = nodes.findLast((node) => node.end < from - 1 && canAnchor(node));
  const last = nodes.find((node) => node.start > to && canAnchor(node));
  if (!first && !last) return undefined;

  const start = first?.start ?? 0;
  const growth = text.length - other.text.length;
  const middle = statementsOf(path, last ? `${text.slice(start, last.end + growth)}\n` : text.slice(start));
  if (typeof middle === 'string') return undefined;
  const isSame = (anchor?: SyntaxNode, node?: SyntaxNode) =>
    !anchor || (anchor.type === node?.type && anchor.text === node.text);
  if (!isSame(first, middle.nodes[0]) || !isSame(last, middle.nodes.at(-1))) return undefined;

  const before = first ? nodes.slice(0, nodes.indexOf(first)) : [];
  const after = last ? nodes.slice(nodes.indexOf(last) + 1) : [];
  return [...before, ...middle.nodes, ...after];
}

/** The offsets in `one` between the start and the end that it shares with `other`. */
function differingRange(one: string, other: string): { from: number; to: number } {
  const shortest = Math.min(one.length, other.length);
  let from = 0;
  while (from < shortest && one[from] === other[from]) from++;
  let shared = 0;
  while (from + shared < shortest && one[one.length - 1 - shared] === other[other.length - 1 - shared]) shared++;
  return { from, to: one.length - shared };
}
