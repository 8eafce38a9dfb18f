// Definitions in Rust.
import { fieldOf, type SyntaxNode } from '../../syntax/tree-sitter.ts';
import {
  childrenOfType,
  type Declaration,
  type Language,
  named,
  operandsOf,
  type Spell,
  spellInside,
  textOf,
} from '../language.ts';

const JUMPS = ['return_expression', 'break_expression', 'continue_expression'];

function declarations(statement: SyntaxNode): Declaration[] | undefined {
  const body = fieldOf(statement, 'body');
  const name = textOf(statement, 'name') ?? '';
  switch (statement.type) {
    case 'mod_item':
    case 'trait_item':
      return [{ kind: 'class', name, body }];
    case 'impl_item': {
      const variant = textOf(statement, 'trait')?.replace(/[\s,]/g, '') ?? '';
      return body && [{ kind: 'group', name: typeName(fieldOf(statement, 'type')), variant, body }];
    }
    case 'foreign_mod_item':
      return body && [{ kind: 'group', body }];
    case 'use_declaration': {
      const visibility = childrenOfType(statement, 'visibility_modifier')[0]?.text;
      const paths = usedPaths(fieldOf(statement, 'argument'), []);
      // Other files may depend on a `pub use`, so it cannot go unnoticed as an unused import can.
      if (visibility)
        return paths.map(({ name, source }) => ({
          kind: 'import',
          name: undefined,
          source: `${visibility} ${source} ${name}`,
        }));
      return paths.map((path) => ({ kind: 'import', ...path, isWildcard: path.source.endsWith('*') }));
    }
    case 'extern_crate_declaration':
      return [{ kind: 'import', name: textOf(statement, 'alias') ?? name, source: name, loads: { id: name } }];
    default:
      return named(statement);
  }
}

/** `Bill` of `&'a shop::Bill<T>`. */
function typeName(type: SyntaxNode | undefined): string {
  const inner = type && (fieldOf(type, 'type') ?? fieldOf(type, 'name') ?? fieldOf(type, 'trait'));
  return inner ? typeName(inner) : (type?.text.replace(/\s/g, '') ?? '');
}

export function usedPaths(node: SyntaxNode | undefined, prefix: string[]): { name: string; source: string }[] {
  if (!node) return [];
  const withPrefix = (text = '') => [...prefix, ...text.replace(/\s/g, '').split('::')];
  if (node.type === 'use_list') return operandsOf(node).flatMap((item) => usedPaths(item, prefix));
  if (node.type === 'scoped_use_list') return usedPaths(fieldOf(node, 'list'), withPrefix(textOf(node, 'path')));
  const alias = textOf(node, 'alias');
  const path = withPrefix(alias ? textOf(node, 'path') : node.text).filter((segment) => segment !== 'self');
  const source = path.join('::');
  const name = alias ?? path.at(-1) ?? '';
  // `*` and `_` take no name from anything else.
  return [{ name: name === '*' || name === '_' ? source : name, source }];
}

function respell(node: SyntaxNode, spell: Spell): string | undefined {
  const [first, second] = operandsOf(node);
  switch (node.type) {
    case 'parenthesized_expression':
    case 'or_pattern':
    case 'shorthand_field_initializer':
      return spellInside(node, spell);
    case 'field_initializer':
      return first?.text === second?.text && second ? spell(second) : undefined;
    case 'block':
      // rustfmt puts braces around a long arm of a `match`, and around a long closure.
      return first && !second && !endsInSemicolon(first) ? spell(first) : undefined;
    case 'expression_statement':
      return first && !endsInSemicolon(node) ? spell(first) : undefined;
    case 'use_declaration':
      return JSON.stringify(usedPaths(fieldOf(node, 'argument'), []).map(Object.values).sort());
    case 'extern_modifier':
      return `extern ${first?.text ?? '"C"'}`;
    case 'string_literal':
      return node.text.replace(/\\(\n\s*|.)/g, (sequence, escaped) => (escaped.startsWith('\n') ? '' : sequence));
    case 'raw_string_literal':
      return node.text;
    case 'token_tree':
    case 'token_repetition':
    case 'token_repetition_pattern':
      return spellTokens(node, spell);
    default:
      return undefined;
  }
}

/** After `return`, `break` and `continue`, a semicolon changes nothing. */
function endsInSemicolon(statement: SyntaxNode): boolean {
  return statement.text.endsWith(';') && !JUMPS.includes(statement.children[0]?.type ?? '');
}

/** A macro's arguments. The grammar has no node for some of their tokens, so the text between the nodes counts too. */
function spellTokens(node: SyntaxNode, spell: Spell): string {
  const tokens: string[] = [];
  let position = 0;
  for (const [index, child] of node.children.entries()) {
    const spelled = spell(child);
    const opensBody = ['|', '||', '=>'].includes(node.children[index - 1]?.text ?? '');
    const endsItem = [',', ')', ']'].includes(node.children[index + 1]?.text ?? '');
    const isBracedBody = opensBody && endsItem && child.text.startsWith('{') && !child.text.includes(';');
    tokens.push(node.text.slice(position, child.start - node.start).trim());
    if (isSingleTuple(child, node.children[index - 1])) tokens.push('tuple');
    tokens.push(isBracedBody ? spelled.slice('"{" '.length, -' "}"'.length) : spelled);
    position = child.end - node.start;
  }
  const kept = tokens.filter(Boolean);
  if (kept.at(-2) === '","') kept.splice(-2, 1);
  return kept.join(' ');
}

/** `(a,)` needs its comma, unless it is the arguments of a call. */
function isSingleTuple({ children }: SyntaxNode, previous: SyntaxNode | undefined): boolean {
  const isCall = previous?.type === 'identifier' || ['!', '>'].includes(previous?.text ?? '');
  const firstComma = children.findIndex(({ text }) => text === ',');
  return !isCall && children[0]?.text === '(' && firstComma > 0 && firstComma === children.length - 2;
}

export const rust: Language = {
  declarations,
  isIgnored: ({ type }) => ['line_comment', 'block_comment', 'empty_statement'].includes(type),
  belongsTo: ({ type }) => (type === 'attribute_item' ? 'next' : undefined),
  respell,
  lastDefinitionWins: false,
  names: {
    types: ['identifier', 'type_identifier', 'field_identifier'],
    bindings: [
      ...['parameter.pattern', 'let_declaration.pattern', 'let_condition.pattern', 'for_expression.pattern'],
      ...['closure_parameters', 'type_parameter.name'],
    ],
    patterns: ['tuple_pattern', 'mut_pattern', 'ref_pattern', 'reference_pattern', 'slice_pattern'],
    scopes: ['block', 'closure_expression', 'for_expression', 'if_expression'],
    implicit: [],
    labels: ['field_declaration.name', 'field_initializer.field', 'enum_variant.name', 'function_item.name'],
    members: {
      'field_expression.field': 'value',
      'scoped_identifier.name': 'path',
      'scoped_type_identifier.name': 'path',
    },
    hasImplicitSelf: false,
    // `self.name` is mostly a field, which a method of the same name leaves alone.
    selfIn: () => ['Self'],
  },
};
