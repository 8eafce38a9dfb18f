// Gives Babel's tree the shape of tree-sitter's, so that one set of rules serves every language.
import type { Node } from '@babel/types';
import type { SyntaxNode } from '../syntax/tree-sitter.ts';

/** Properties that say where or how something was written, and not what it means. */
const FORM = new Set(['type', 'start', 'end', 'loc', 'range', 'extra', 'shorthand', 'sourceType']);

export const babelTree = (node: Node, text: string): SyntaxNode => new BabelNode(node, undefined, text);

const isNode = (value: unknown): value is Node => typeof value === 'object' && value !== null && 'type' in value;

class BabelNode implements SyntaxNode {
  readonly type: string;
  readonly isNamed = true;
  readonly field: string | undefined;
  readonly start: number;
  readonly end: number;
  readonly text: string;
  readonly #node: Node;
  readonly #source: string;
  #children: SyntaxNode[] | undefined;

  constructor(node: Node, field: string | undefined, source: string) {
    const isPlainKey = field === 'key' && (node.type === 'Identifier' || node.type === 'StringLiteral');
    this.type = isPlainKey ? 'Key' : node.type;
    this.field = field;
    this.start = node.start ?? 0;
    this.end = node.end ?? 0;
    this.text = source.slice(this.start, this.end);
    this.#node = node;
    this.#source = source;
  }

  /** Made on first use, since most of a file is never looked into. */
  get children(): SyntaxNode[] {
    if (this.#children) return this.#children;
    const children: SyntaxNode[] = [];
    const fields = Object.keys(this.#node).filter((field) => !FORM.has(field));
    for (const field of fields.sort()) {
      const value: unknown = this.#node[field as keyof Node];
      if (Array.isArray(value)) for (const item of value) children.push(this.#child(field, item));
      else if (value !== null && value !== undefined && value !== false) children.push(this.#child(field, value));
    }
    this.#children = children;
    return children;
  }

  /** A property that is no node, such as an operator or a string's value, becomes a leaf. */
  #child(field: string, value: unknown): SyntaxNode {
    // In `a[b]` and `{ [b]: 1 }`, unlike `a.b` and `{ b: 1 }`, `b` is a variable.
    const isComputed = (field === 'key' || field === 'property') && 'computed' in this.#node && this.#node.computed;
    if (isNode(value)) return new BabelNode(value, isComputed ? 'computedKey' : field, this.#source);
    const text = typeof value === 'object' ? JSON.stringify(value) : String(value);
    return { type: 'value', isNamed: false, field, start: this.start, end: this.start, text, children: [] };
  }
}
