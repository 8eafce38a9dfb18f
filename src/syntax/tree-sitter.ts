// Runs a tree-sitter grammar, and copies its tree out of WebAssembly as it is read.
import { readFileSync } from 'node:fs';
import type { Language, Node, Parser, Tree, TreeCursor } from '@vscode/tree-sitter-wasm';
import { library } from '../lib/library.ts';
import { packagePath } from '../lib/package.ts';
import type { Grammar } from './languages.ts';

export interface SyntaxNode {
  /** The grammar's name for the node, such as `function_definition`. For a keyword or punctuation, its text. */
  type: string;
  /** False for keywords and punctuation. */
  isNamed: boolean;
  /** The node's role in its parent, such as `name` or `body`. */
  field: string | undefined;
  /** Offsets into the text, as `slice` takes them. */
  start: number;
  end: number;
  text: string;
  children: SyntaxNode[];
}

export const fieldOf = (node: SyntaxNode, field: string): SyntaxNode | undefined =>
  node.children.find((child) => child.field === field);

/** Deeper trees are refused, so that readers can recurse. */
const MOST_DEPTH = 1000;
/** Recovery from errors can take quadratic time. Valid source of the largest size needs a fraction of this. */
const MOST_MILLISECONDS = 10_000;
/** Trees live in WebAssembly's memory, which no collector frees. An older one is parsed again if it is read again. */
const MOST_LIVE_TREES = 8;
const SMALL_NODE_LENGTH = 16;

interface Source {
  grammar: Grammar;
  text: string;
}

const liveTrees = new Map<Source, Tree>();

/** The root of the text's tree, or undefined if the text has a syntax error. */
export function parseWithGrammar(grammar: Grammar, text: string): SyntaxNode | undefined {
  const source = { grammar, text };
  return withCursor(source, (cursor) => {
    const root = cursor.currentNode;
    return root.hasError || isTooDeep(root, 0) ? undefined : new LazyNode(source, cursor);
  });
}

function withCursor<Value>(source: Source, read: (cursor: TreeCursor) => Value): Value | undefined {
  return withoutOptimizer(() => {
    const cursor = (liveTrees.get(source) ?? parse(source))?.walk();
    try {
      return cursor && read(cursor);
    } finally {
      cursor?.delete();
    }
  });
}

function parse(source: Source): Tree | undefined {
  const { grammar, text } = source;
  const parser = parserFor(grammar);
  const deadline = Date.now() + MOST_MILLISECONDS;
  const shouldStop = (state: object) => ('hasError' in state && state.hasError === true) || Date.now() > deadline;
  const tree = parser.parse(grammar === 'c-sharp' ? asOlderCSharp(text) : text, null, { progressCallback: shouldStop });
  if (!tree) {
    parser.reset();
    return undefined;
  }
  liveTrees.set(source, tree);
  for (const [oldest, oldTree] of liveTrees) {
    if (liveTrees.size <= MOST_LIVE_TREES) break;
    oldTree.delete();
    liveTrees.delete(oldest);
  }
  return tree;
}

/** The grammar lacks the empty collection `[]` and `params` of a span. Offsets stay, so nodes show the real text. */
const asOlderCSharp = (text: string) =>
  text.replace(/(?<=(?:[=(,:[{]|=>|\s\?|\?\?|\breturn)\s{0,40})\[\]/g, '_0').replace(/\bparams(?= )/g, 'scoped');

/** Only a node with many descendants can be deep, so this visits few. */
function isTooDeep(node: Node, depth: number): boolean {
  if (depth + node.descendantCount <= MOST_DEPTH) return false;
  return depth > MOST_DEPTH || node.children.some((child) => child !== null && isTooDeep(child, depth + 1));
}

class LazyNode implements SyntaxNode {
  readonly type: string;
  readonly isNamed: boolean;
  readonly field: string | undefined;
  readonly start: number;
  readonly end: number;
  readonly text: string;
  readonly #source: Source;
  readonly #index: number;
  #children: SyntaxNode[] | undefined;

  constructor(source: Source, cursor: TreeCursor) {
    this.type = cursor.nodeType;
    this.isNamed = cursor.nodeIsNamed;
    this.field = cursor.currentFieldName ?? undefined;
    this.start = cursor.startIndex;
    this.end = cursor.endIndex;
    this.text = source.text.slice(this.start, this.end);
    this.#source = source;
    this.#index = cursor.currentDescendantIndex;
  }

  /** Copied on first use, since most of a file is never looked into. */
  get children(): SyntaxNode[] {
    this.#children ??= withCursor(this.#source, (cursor) => {
      cursor.gotoDescendant(this.#index);
      return this.#copyChildren(cursor);
    });
    if (!this.#children) throw new Error('A text that was parsed once could not be parsed again');
    return this.#children;
  }

  #copyChildren(cursor: TreeCursor): SyntaxNode[] {
    const children: SyntaxNode[] = [];
    if (!cursor.gotoFirstChild()) return children;
    do {
      const child = new LazyNode(this.#source, cursor);
      // Coming back for a small node would cost more than copying it now.
      if (child.text.length < SMALL_NODE_LENGTH) child.#children = child.#copyChildren(cursor);
      children.push(child);
    } while (cursor.gotoNextSibling());
    cursor.gotoParent();
    return children;
  }
}

let isOptimizerOff = false;

/**
 * V8 would spend seconds optimizing a grammar in the background, and Node waits for that before it exits.
 * The flags are put back because cached bytecode is valid only for the flags that it was made with.
 * Setting them is slow, so a caller that reads many nodes wraps all of its reading in one call.
 */
export function withoutOptimizer<Value>(step: () => Value): Value {
  if (isOptimizerOff) return step();
  const { setFlagsFromString } = process.getBuiltinModule('node:v8');
  setFlagsFromString('--no-wasm-tier-up --no-wasm-dynamic-tiering');
  isOptimizerOff = true;
  try {
    return step();
  } finally {
    isOptimizerOff = false;
    setFlagsFromString('--wasm-tier-up --wasm-dynamic-tiering');
  }
}

/** What scripts/tree-sitter.js makes of the library's asynchronous loader. */
interface SynchronousLoader {
  Parser: { init(options: { wasmBinary: Buffer }): void };
  Language: { load(wasm: Buffer): Language };
}

const parsers = new Map<Grammar, Parser>();

function parserFor(grammar: Grammar): Parser {
  const known = parsers.get(grammar);
  if (known) return known;

  const treeSitter = library('@vscode/tree-sitter-wasm');
  const loader = treeSitter as unknown as SynchronousLoader;
  if (parsers.size === 0) loader.Parser.init({ wasmBinary: readWasm('tree-sitter') });
  const parser = new treeSitter.Parser().setLanguage(loader.Language.load(readWasm(`tree-sitter-${grammar}`)));
  parsers.set(grammar, parser);
  return parser;
}

function readWasm(name: string): Buffer {
  const { brotliDecompressSync } = process.getBuiltinModule('node:zlib');
  return brotliDecompressSync(readFileSync(packagePath('dist/grammars', `${name}.wasm.br`)));
}
