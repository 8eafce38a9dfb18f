// Definitions in Go.
import { fieldOf, type SyntaxNode } from '../../syntax/tree-sitter.ts';
import {
  childrenOfType,
  type Declaration,
  type Language,
  named,
  operandsOf,
  spellInside,
  textOf,
} from '../language.ts';

function declarations(statement: SyntaxNode): Declaration[] | undefined {
  switch (statement.type) {
    case 'function_declaration':
      return named(statement);
    case 'method_declaration':
      return [{ kind: 'definition', name: `${receiverOf(statement).type}.${textOf(statement, 'name')}` }];
    case 'import_declaration':
      return specsOf(statement).map(imported);
    case 'const_declaration':
    case 'var_declaration':
    case 'type_declaration':
      return specifications(statement);
    default:
      return undefined;
  }
}

function receiverOf(method: SyntaxNode): { name?: string | undefined; type?: string | undefined } {
  const [receiver] = childrenOfType(fieldOf(method, 'receiver'), 'parameter_declaration');
  if (!receiver) return {};
  return { name: textOf(receiver, 'name'), type: textOf(receiver, 'type')?.replace(/[*()\s]|\[.*/gs, '') };
}

const specsOf = (statement: SyntaxNode) =>
  operandsOf(statement).flatMap((child) => (child.type.endsWith('_list') ? operandsOf(child) : [child]));

function imported(spec: SyntaxNode): Declaration {
  const source = textOf(spec, 'path')?.slice(1, -1) ?? '';
  // By convention, a package is called by the end of its path, less a version.
  const lastFolder = source.replace(/[/.]v\d+$/, '').replace(/.*\//, '');
  const name = textOf(spec, 'name') ?? lastFolder;
  return { kind: 'import', name: name === '_' || name === '.' ? undefined : name, source };
}

function specifications(statement: SyntaxNode): Declaration[] {
  let repeated = '';
  return specsOf(statement).flatMap((spec, index): Declaration[] => {
    if (spec.type === 'var_spec' && textOf(spec, 'name') === '_' && !childrenOfType(spec, ',')[0])
      return [unnamed(spec)];
    // A constant with no value repeats the type and value before it, and `iota` is its place in the list.
    const value = textOf(spec, 'value');
    if (value !== undefined) repeated = `${textOf(spec, 'type')} ${value}`.replace(/\s/g, '');
    const isCounted = spec.type === 'const_spec' && (value === undefined || value.includes('iota'));
    const context = isCounted ? `${index} ${repeated}` : spec.type;
    const names = spec.children.filter(({ field, isNamed }) => field === 'name' && isNamed);
    return names.map(({ text }) => ({ kind: 'definition', name: text, part: { node: spec }, context }));
  });
}

/** `var _ Reader = File{}` only asks the compiler a question. `var _ = register()` is there to run. */
function unnamed(spec: SyntaxNode): Declaration {
  if (!fieldOf(spec, 'type')) return { kind: 'code', node: spec };
  return { kind: 'import', name: undefined, source: spec.text.replace(/\s|,(?=\s*[)}])/g, '') };
}

/** A comment such as `//go:embed` or `//go:build` instructs the compiler. */
const isDirective = ({ type, text }: SyntaxNode) => type === 'comment' && text.startsWith('//go:');

export const go: Language = {
  declarations,
  isIgnored: (node) =>
    node.type === 'comment' ? !isDirective(node) : [';', '\n', 'empty_statement'].includes(node.type),
  belongsTo: (statement) => (isDirective(statement) ? 'next' : undefined),
  respell(node, spell) {
    if (node.type === 'parenthesized_expression' || node.type === 'parenthesized_type') return spellInside(node, spell);
    if (node.type.endsWith('string_literal')) return node.text;
    if (['int_literal', 'float_literal', 'imaginary_literal'].includes(node.type)) return node.text.toLowerCase();
    if (node.type !== 'parameter_list' || node.field !== 'result') return undefined;
    // `func f() (int)` is `func f() int`.
    const [result, other] = operandsOf(node);
    return result && !other ? spellInside(result, spell) : undefined;
  },
  lastDefinitionWins: false,
  names: {
    types: ['identifier', 'type_identifier', 'package_identifier', 'field_identifier'],
    bindings: [
      ...['parameter_declaration.name', 'variadic_parameter_declaration.name', 'short_var_declaration.left'],
      ...['range_clause.left', 'var_spec.name', 'const_spec.name', 'type_spec.name', 'type_parameter_declaration.name'],
    ],
    patterns: ['expression_list'],
    scopes: ['block', 'func_literal', 'for_statement', 'if_statement'],
    implicit: ['init'],
    labels: ['field_declaration.name', 'method_declaration.name', 'method_elem.name', 'qualified_type.name'],
    members: { 'selector_expression.field': 'operand' },
    hasImplicitSelf: false,
    selfIn: (method) => [receiverOf(method).name ?? ''],
  },
};
