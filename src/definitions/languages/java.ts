// Definitions in Java.
import { fieldOf, type SyntaxNode } from '../../syntax/tree-sitter.ts';
import {
  childrenOfType,
  type Declaration,
  dedent,
  eachVariable,
  type Language,
  named,
  operandsOf,
  spellInside,
  textOf,
} from '../language.ts';

function declarations(statement: SyntaxNode): Declaration[] | undefined {
  switch (statement.type) {
    case 'class_declaration':
    case 'interface_declaration':
    case 'enum_declaration':
    case 'record_declaration':
    case 'annotation_type_declaration':
      return [{ kind: 'class', name: textOf(statement, 'name') ?? '', body: fieldOf(statement, 'body') }];
    case 'enum_body_declarations':
      return operandsOf(statement).length > 0 ? [{ kind: 'group', body: statement }] : [];
    case 'enum_constant':
      return [{ kind: 'definition', name: textOf(statement, 'name') ?? '', isOrdered: true }];
    case 'field_declaration':
    case 'constant_declaration':
      return eachVariable(statement, childrenOfType(statement, 'variable_declarator'));
    case 'import_declaration': {
      const segments = operandsOf(statement).flatMap(({ text }) => text.split('.'));
      const source = segments.join('/');
      const isWildcard = segments.at(-1) === '*';
      return [{ kind: 'import', name: isWildcard ? source : segments.at(-1), source, isWildcard }];
    }
    default:
      return named(statement);
  }
}

export const java: Language = {
  declarations,
  isIgnored: ({ type }) => type === 'line_comment' || type === 'block_comment',
  respell(node, spell) {
    if (node.type === 'parenthesized_expression') return spellInside(node, spell);
    if (node.type === 'modifiers') return node.children.map(spell).filter(Boolean).sort().join();
    return node.type === 'string_literal' ? dedent(node.text) : undefined;
  },
  isPositional: ({ type }) => type === 'enum_declaration',
  lastDefinitionWins: false,
  names: {
    types: ['identifier', 'type_identifier'],
    bindings: [
      ...['formal_parameter.name', 'variable_declarator.name', 'catch_formal_parameter.name', 'resource.name'],
      ...['enhanced_for_statement.name', 'lambda_expression.parameters', 'type_parameter'],
    ],
    patterns: ['inferred_parameters'],
    scopes: ['block', 'lambda_expression', 'enhanced_for_statement', 'catch_clause'],
    implicit: [],
    labels: ['method_declaration.name', 'element_value_pair.key', 'scoped_identifier'],
    members: { 'field_access.field': 'object', 'method_invocation.name': 'object' },
    hasImplicitSelf: true,
    selfIn: () => ['this'],
  },
};
