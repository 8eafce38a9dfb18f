// Splits a source file into its definitions.
import { tryOrUndefined } from '../lib/error.ts';
import type { SourceLanguage } from '../syntax/languages.ts';
import type { SyntaxNode } from '../syntax/tree-sitter.ts';
import type { Declaration, Language, Loaded, Part } from './language.ts';
import { cSharp } from './languages/c-sharp.ts';
import { go } from './languages/go.ts';
import { java } from './languages/java.ts';
import { javascript } from './languages/javascript.ts';
import { python } from './languages/python.ts';
import { ruby } from './languages/ruby.ts';
import { rust } from './languages/rust.ts';
import { TOP_LEVEL } from './names.ts';
import { spellPart } from './spelling.ts';
import { type Statements, statementsOf, type WhyNoOutline } from './statements.ts';

const LANGUAGES: Record<SourceLanguage, Language> = { javascript, python, go, rust, java, 'c-sharp': cSharp, ruby };

const MOST_COMPARED_LENGTH = 10_000_000;

/** One statement's share of a definition. Overloads and a class's loose statements make several of one name. */
export interface Piece {
  /** With the classes around it, as in `Bill.total`. */
  name: string;
  /** `code` declares nothing, so its order matters. `effect` is an import that gives no name. */
  kind: 'definition' | 'code' | 'import' | 'effect';
  variant: string;
  parts: Part[];
  /** The headers around it that are no definitions themselves. */
  headers: Part[];
  context: string;
  isOrdered?: boolean;
  isVariable?: boolean;
  isAssigned?: boolean;
  isWildcard?: boolean;
  loads?: Loaded;
}

export interface Outline {
  text: string;
  language: Language;
  pieces: Piece[];
}

interface Place {
  /** The name of the class around it. */
  owner: string | undefined;
  variant: string;
  headers: Part[];
}

export const outlineOf = (path: string, text: string): Outline | WhyNoOutline => outlineFrom(statementsOf(path, text));

export function outlineFrom(statements: Statements | WhyNoOutline): Outline | WhyNoOutline {
  if (typeof statements === 'string') return statements;
  const { text, nodes } = statements;
  const language = LANGUAGES[statements.language];
  const pieces = piecesOf(nodes, { owner: undefined, variant: '', headers: [] }, language);
  // Each name of a statement such as `a, b = pair` is compared by the whole statement.
  const lengths = pieces
    .filter(({ kind }) => kind === 'definition')
    .map(({ parts }) => parts.at(-1)?.node.text.length ?? 0);
  const comparedLength = lengths.reduce((sum, length) => sum + length, 0);
  return comparedLength > MOST_COMPARED_LENGTH ? 'too large' : { text, language, pieces };
}

/** One spelling for all the ways in which a formatter may write some code. Undefined if it cannot be parsed. */
export function spellCode(path: string, code: string): string | undefined {
  const statements = statementsOf(path, code);
  if (typeof statements === 'string') return undefined;
  const language = LANGUAGES[statements.language];
  return tryOrUndefined(() => statements.nodes.map((node) => spellPart({ node }, language)).join(''));
}

function piecesOf(statements: readonly SyntaxNode[], around: Place, language: Language): Piece[] {
  const pieces: Piece[] = [];
  let place = around;
  let prefixes: Part[] = [];
  for (const node of statements) {
    if (!node.isNamed || language.isIgnored(node)) continue;
    const neighbour = language.belongsTo?.(node);
    const previous = pieces.at(-1);
    if (neighbour === 'next') {
      prefixes.push({ node });
    } else if (neighbour === 'previous' && previous) {
      previous.parts.push({ node });
    } else {
      const declarations = language.declarations(node, place.owner !== undefined);
      if (!declarations) pieces.push(looseCode([...prefixes, { node }], place));
      for (const declaration of declarations ?? []) {
        if (declaration.kind === 'section') place = { ...around, headers: [...around.headers, { node }] };
        for (const piece of declaredPieces(declaration, node, prefixes, place, language)) pieces.push(piece);
      }
      prefixes = [];
    }
  }
  return prefixes.length > 0 ? [...pieces, looseCode(prefixes, place)] : pieces;
}

function looseCode(parts: Part[], { owner, variant, headers }: Place): Piece {
  return { name: owner ?? TOP_LEVEL, kind: 'code', variant, parts, headers, context: '' };
}

function declaredPieces(
  declaration: Declaration,
  node: SyntaxNode,
  prefixes: Part[],
  place: Place,
  language: Language,
): Piece[] {
  const qualified = (name: string) => (place.owner === undefined ? name : `${place.owner}.${name}`);
  const pieceOf = (part: Part) => looseCode([...prefixes, part], place);
  const membersOf = (body: SyntaxNode | undefined, inside: Partial<Place>) =>
    piecesOf(body?.children ?? [], { ...place, ...inside }, language);

  switch (declaration.kind) {
    case 'definition': {
      const { name, part = { node }, shared, ...traits } = declaration;
      const headers = shared ? [...place.headers, shared] : place.headers;
      return [{ ...pieceOf(part), ...traits, name: qualified(name), headers }];
    }
    case 'code':
      return [pieceOf({ node: declaration.node })];
    case 'import': {
      const { name, source, isWildcard = false, loads } = declaration;
      const piece = { ...pieceOf({ node }), context: source, isWildcard, loads };
      return [name === undefined ? { ...piece, kind: 'effect' } : { ...piece, kind: 'import', name: qualified(name) }];
    }
    case 'class': {
      const { body } = declaration;
      const name = qualified(declaration.name);
      const header = pieceOf({ node, without: body ? [body] : [] });
      return [{ ...header, kind: 'definition', name }, ...membersOf(body, { owner: name, headers: [] })];
    }
    case 'group': {
      const { name, body, members = body.children, variant = '' } = declaration;
      const header = { node, without: declaration.members ?? [body] };
      const owner = name === undefined ? place.owner : qualified(name);
      const inside = { owner, variant, headers: [...place.headers, ...prefixes, header] };
      const pieces = piecesOf(members, inside, language);
      return pieces.length > 0 ? pieces : [looseCode([...prefixes, header], { ...place, owner, variant })];
    }
    case 'namespace':
      return [pieceOf({ node: declaration.name }), ...membersOf(declaration.body, {})];
    case 'section':
      return [];
  }
}
