// What a language must say about its syntax, so that its files can be split into definitions and compared.
import { fieldOf, type SyntaxNode } from '../syntax/tree-sitter.ts';

/** A node, less some of its descendants: a class without its members, or a statement without its variables. */
export interface Part {
  node: SyntaxNode;
  without?: readonly SyntaxNode[];
}

/** What an import does even if the file never uses its name: it runs a module, or offers the name to other files. */
export interface Loaded {
  /** Equal for imports that do the same. */
  id: string;
  /** For `import a.b`, the `b`. Code that uses only `a` is not why it is there. */
  submodule?: string;
  /** Whether it says that it is for other files, so that no use in this one explains it. */
  isExported?: boolean;
}

export type Declaration =
  | {
      kind: 'definition';
      name: string;
      /** By default, the whole statement. */
      part?: Part;
      /** What it shares with the other definitions of its statement, such as `export const`. */
      shared?: Part;
      /** Whatever else gives it its meaning, such as its place in an enumeration. */
      context?: string;
      /** Whether its place among its neighbours matters, as for the fields of a dataclass. */
      isOrdered?: boolean;
      /** Whether its value is worked out when the file runs past it. */
      isVariable?: boolean;
      /** Whether it is set on an object from outside, as in `Bill.prototype.total = …`. */
      isAssigned?: boolean;
    }
  /** A part of the statement that counts as loose code. */
  | { kind: 'code'; node: SyntaxNode }
  /** Without a name, it is imported for its effect. A wildcard gives names that only its source knows. */
  | { kind: 'import'; name: string | undefined; source: string; isWildcard?: boolean; loads?: Loaded }
  /** A definition whose members are definitions too. */
  | { kind: 'class'; name: string; body: SyntaxNode | undefined }
  /** No definition itself: its header belongs to each member. Members of different variants may share a name. */
  | { kind: 'group'; name?: string; variant?: string; body: SyntaxNode; members?: SyntaxNode[] }
  /** A namespace: its members stand as if it were not there, and its name is top-level code. */
  | { kind: 'namespace'; name: SyntaxNode; body: SyntaxNode | undefined }
  /** A line such as Ruby's `private`, which applies to the definitions after it. */
  | { kind: 'section' };

export type Spell = (node: SyntaxNode) => string;

/** A place in the tree is written `parent_type.field`, or `parent_type` for any child. */
export interface NameRules {
  /** The types of node that are a name. */
  types: readonly string[];
  /** The places where a name declares something local. */
  bindings: readonly string[];
  /** The places that pass a binding on to the names inside, such as a tuple on the left of `=`. */
  patterns: readonly string[];
  /** The types of node, inside a definition, whose local names end with them. */
  scopes: readonly string[];
  /** The names that the language calls by itself, such as that of a constructor. */
  implicit: readonly string[];
  /** The places where a name refers to nothing in the file, such as a keyword argument. */
  labels: readonly string[];
  /** The places of `name` in `receiver.name`, each with the field of the receiver. */
  members: Readonly<Record<string, string>>;
  /** Whether a bare name can mean a member of the class around it. */
  hasImplicitSelf: boolean;
  /** What a method calls its own object. */
  selfIn(definition: SyntaxNode): readonly string[];
}

export interface Language {
  /** What a statement of a file or a class declares. Undefined for any other code. */
  declarations(statement: SyntaxNode, isInClass: boolean): Declaration[] | undefined;
  /** Comments, and whatever else means nothing. */
  isIgnored(node: SyntaxNode): boolean;
  /** Whether a statement belongs to the next one, as an attribute does, or to the one before. */
  belongsTo?(statement: SyntaxNode): 'next' | 'previous' | undefined;
  /** For a node that a formatter may write in several ways, one spelling for them all. */
  respell(node: SyntaxNode, spell: Spell): string | undefined;
  /** Whether a field's place in this class gives its number, or its place among the constructor's arguments. */
  isPositional?(definition: SyntaxNode): boolean;
  /** Whether a second definition of a name replaces the first, rather than overloading it. */
  lastDefinitionWins: boolean;
  /** The variable that lists, as strings, the names that a file exports. */
  exportList?: string;
  names: NameRules;
}

export const textOf = (node: SyntaxNode, field: string): string | undefined => fieldOf(node, field)?.text;

export const childrenOfType = (node: SyntaxNode | undefined, ...types: string[]): SyntaxNode[] =>
  node?.children.filter(({ type }) => types.includes(type)) ?? [];

/** The named children, without comments. */
export const operandsOf = (node: SyntaxNode): SyntaxNode[] =>
  node.children.filter(({ isNamed, type }) => isNamed && !type.endsWith('comment') && type !== 'line_continuation');

/** The spelling of what stands alone inside brackets. */
export function spellInside(node: SyntaxNode, spell: Spell): string | undefined {
  const [inner, other] = operandsOf(node);
  return inner && !other ? spell(inner) : undefined;
}

/** The definition that a node's `name` field names. */
export function named(node: SyntaxNode): Declaration[] | undefined {
  const name = textOf(node, 'name');
  return name === undefined ? undefined : [{ kind: 'definition', name }];
}

/** One definition for each variable of a statement such as `int a = 1, b = 2;`. */
export function eachVariable(statement: SyntaxNode, variables: readonly SyntaxNode[]): Declaration[] {
  const shared = { node: statement, without: variables };
  return variables.map((variable) => ({
    kind: 'definition',
    name: textOf(variable, 'name') ?? variable.text,
    part: { node: variable },
    shared,
  }));
}

/** A text block without the indentation that its later lines share. */
export function dedent(text: string): string {
  const [first = '', ...rest] = text.split('\n');
  const indents = rest.map((line) => line.search(/\S/)).filter((indent) => indent >= 0);
  const shared = indents.reduce((least, indent) => Math.min(least, indent), Number.POSITIVE_INFINITY);
  return [first, ...rest.map((line) => line.slice(shared))].join('\n');
}

/** The inside of a string, the same whichever quotes stand around it. */
export const unescapeQuotes = (text: string): string =>
  text.replace(/\\(.)/gs, (sequence, character) => (`'"`.includes(character) ? character : sequence));
