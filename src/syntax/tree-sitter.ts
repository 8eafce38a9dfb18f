// Runs a tree-sitter grammar, and copies its tree out of WebAssembly into plain objects.
import { readFileSync } from 'node:fs';
import type { Language, Parser, TreeCursor } from '@vscode/tree-sitter-wasm';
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

/** The root of the text's tree, or undefined if the text has a syntax error. */
export function parseWithGrammar(grammar: Grammar, text: string): SyntaxNode | undefined {
  return withoutOptimizer(() => {
    const parser = parserFor(grammar);
    const deadline = Date.now() + MOST_MILLISECONDS;
    const shouldStop = (state: object) => ('hasError' in state && state.hasError === true) || Date.now() > deadline;
    const tree = parser.parse(text, null, { progressCallback: shouldStop });
    if (!tree) {
      parser.reset();
      return undefined;
    }
    const cursor = tree.walk();
    try {
      return tree.rootNode.hasError ? undefined : copyTree(cursor, text, 0);
    } finally {
      cursor.delete();
      tree.delete();
    }
  });
}

function copyTree(cursor: TreeCursor, text: string, depth: number): SyntaxNode | undefined {
  if (depth > MOST_DEPTH) return undefined;
  const { startIndex: start, endIndex: end } = cursor;
  const node: SyntaxNode = {
    type: cursor.nodeType,
    isNamed: cursor.nodeIsNamed,
    field: cursor.currentFieldName ?? undefined,
    start,
    end,
    text: text.slice(start, end),
    children: [],
  };
  if (!cursor.gotoFirstChild()) return node;
  do {
    const child = copyTree(cursor, text, depth + 1);
    if (!child) return undefined;
    node.children.push(child);
  } while (cursor.gotoNextSibling());
  cursor.gotoParent();
  return node;
}

/**
 * V8 would spend seconds optimizing a grammar in the background, and Node waits for that before it exits.
 * The flags are put back because cached bytecode is valid only for the flags that it was made with.
 */
function withoutOptimizer<Value>(step: () => Value): Value {
  const { setFlagsFromString } = process.getBuiltinModule('node:v8');
  setFlagsFromString('--no-wasm-tier-up --no-wasm-dynamic-tiering');
  try {
    return step();
  } finally {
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
