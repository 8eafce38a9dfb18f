// Parses source files: JavaScript and TypeScript with Babel, other languages with tree-sitter.
import type { ParserPlugin } from '@babel/parser';
import type { File } from '@babel/types';
import { tryOrUndefined } from '../lib/error.ts';
import { library } from '../lib/library.ts';
import { type Grammar, languageOf, type Unreadable, whyNotSource } from './languages.ts';
import { parseWithGrammar, type SyntaxNode } from './tree-sitter.ts';

export type Parsed =
  | { language: 'javascript'; file: File }
  | { language: Grammar; root: SyntaxNode }
  | { language: 'none'; reason: Unreadable | 'not in a known language' };

/** Several gates read the same file, so recent trees are kept. The limit is for an audit, which reads thousands. */
const MOST_KEPT_CHARACTERS = 4_000_000;
const kept = new Map<string, Parsed>();
let keptCharacters = 0;

/** The syntax tree of a file's text, as `plainText` gives it. Callers share trees, and must not change them. */
export function parseSource(path: string, text: string): Parsed {
  const key = `${path.slice(path.lastIndexOf('.'))}\0${text}`;
  const known = kept.get(key);
  if (known) return known;

  if (keptCharacters > MOST_KEPT_CHARACTERS) {
    kept.clear();
    keptCharacters = 0;
  }
  const parsed = parse(path, text);
  kept.set(key, parsed);
  keptCharacters += text.length;
  return parsed;
}

function parse(path: string, text: string): Parsed {
  const language = languageOf(path);
  if (!language) return { language: 'none', reason: 'not in a known language' };
  const reason = whyNotSource(text);
  if (reason) return { language: 'none', reason };

  if (language === 'javascript') {
    const file = parseWithBabel(path, text);
    if (file) return { language, file };
  } else {
    const root = parseWithGrammar(language, text);
    if (root) return { language, root };
  }
  return { language: 'none', reason: 'not valid syntax' };
}

const PROPOSALS: ParserPlugin[] = [
  'decoratorAutoAccessors',
  'deprecatedImportAssert',
  'deferredImportEvaluation',
  'sourcePhaseImports',
  'exportDefaultFrom',
];

function parseWithBabel(path: string, text: string): File | undefined {
  const { parse } = library('@babel/parser');
  const parseWith = (decorators: ParserPlugin) => () =>
    parse(text, {
      sourceType: 'unambiguous',
      errorRecovery: true,
      attachComment: false,
      allowAwaitOutsideFunction: true,
      allowReturnOutsideFunction: true,
      plugins: [...dialectOf(path), decorators, ...PROPOSALS],
    });
  // No one plugin reads both `@a export class` with decorated parameters, and `export @a class`.
  return tryOrUndefined(parseWith('decorators-legacy')) ?? tryOrUndefined(parseWith('decorators'));
}

function dialectOf(path: string): ParserPlugin[] {
  if (path.endsWith('.tsx')) return ['typescript', 'jsx'];
  return path.endsWith('ts') ? ['typescript'] : ['flow', 'jsx'];
}
