// Definitions in C#.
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
} from '../language.ts';

const IGNORED = new Set(['comment', 'preproc_region', 'preproc_endregion', 'preproc_pragma']);

function declarations(statement: SyntaxNode): Declaration[] | undefined {
  const name = fieldOf(statement, 'name');
  const body = fieldOf(statement, 'body');
  switch (statement.type) {
    case 'namespace_declaration':
    case 'file_scoped_namespace_declaration':
      return name && [{ kind: 'namespace', name, body }];
    case 'class_declaration':
    case 'struct_declaration':
    case 'interface_declaration':
    case 'record_declaration':
      return name && [{ kind: 'class', name: name.text, body }];
    case 'field_declaration':
    case 'event_field_declaration': {
      const [variables] = childrenOfType(statement, 'variable_declaration');
      return eachVariable(statement, childrenOfType(variables, 'variable_declarator'));
    }
    case 'indexer_declaration':
      return [{ kind: 'definition', name: 'this' }];
    case 'operator_declaration':
    case 'conversion_operator_declaration':
      return [{ kind: 'definition', name: 'operator' }];
    case 'using_directive': {
      const source = operandsOf(statement).at(-1)?.text.replaceAll('.', '/') ?? '';
      // Other files depend on a `global using`, so it cannot go unnoticed as an unused one can.
      const isGlobal = childrenOfType(statement, 'global').length > 0;
      if (isGlobal) return [{ kind: 'import', name: undefined, source: `global ${source} ${name?.text}` }];
      return [{ kind: 'import', name: name?.text ?? `using ${source}`, source, isWildcard: !name }];
    }
    case 'preproc_if':
    case 'preproc_elif':
    case 'preproc_else':
      return [{ kind: 'group', body: statement, members: operandsOf(statement).filter(isUnderCondition) }];
    case 'global_statement':
      return named(operandsOf(statement)[0] ?? statement);
    default:
      return named(statement);
  }
}

const isUnderCondition = ({ field }: SyntaxNode) => field !== 'condition';

export const cSharp: Language = {
  declarations,
  isIgnored: ({ type }) => IGNORED.has(type),
  respell(node, spell) {
    if (node.type === 'parenthesized_expression') return spellInside(node, spell);
    if (node.type === 'raw_string_literal') return dedent(node.text);
    const isText = ['string_literal', 'character_literal', 'interpolation_format_clause'].includes(node.type);
    return isText ? node.text : undefined;
  },
  lastDefinitionWins: false,
  names: {
    types: ['identifier', 'implicit_parameter'],
    bindings: [
      ...['parameter.name', 'variable_declarator.name', 'catch_declaration.name', 'foreach_statement.left'],
      ...['lambda_expression.parameters', 'declaration_expression.name', 'declaration_pattern.name'],
      'type_parameter.name',
    ],
    patterns: ['tuple_pattern'],
    scopes: ['block', 'lambda_expression', 'foreach_statement', 'catch_clause'],
    implicit: [],
    labels: ['method_declaration.name', 'argument.name', 'qualified_name.name', 'member_binding_expression.name'],
    members: { 'member_access_expression.name': 'expression' },
    hasImplicitSelf: true,
    selfIn: () => ['this'],
  },
};
