// Definitions in Python.
import { fieldOf, type SyntaxNode } from '../../syntax/tree-sitter.ts';
import {
  childrenOfType,
  type Declaration,
  type Language,
  operandsOf,
  type Spell,
  spellInside,
  textOf,
  unescapeQuotes,
} from '../language.ts';

const EXPORT_LIST = '__all__';
const TUPLES = ['tuple', 'expression_list', 'tuple_pattern', 'pattern_list'];

const POSITIONAL =
  /^@(\w+\.)?(dataclass|define|frozen)\b(?!\(.*kw_only=True)|^class \w+\((\w+\.)?NamedTuple\)|\bauto\(\)/m;

function declarations(statement: SyntaxNode, isInClass: boolean): Declaration[] | undefined {
  const node = fieldOf(statement, 'definition') ?? statement;
  const name = textOf(node, 'name') ?? '';
  switch (node.type) {
    case 'function_definition':
      return [{ kind: 'definition', name }];
    case 'class_definition':
      return [{ kind: 'class', name, body: fieldOf(node, 'body') }];
    case 'type_alias_statement':
      return [{ kind: 'definition', name: textOf(node, 'left')?.split('[')[0] ?? '' }];
    case 'import_statement':
    case 'import_from_statement':
    case 'future_import_statement':
      return imports(node);
    case 'expression_statement':
      return exportList(node) ?? variables(node, isInClass);
    // Only as a member of the export list.
    case 'string':
      return [{ kind: 'definition', name: childrenOfType(node, 'string_content')[0]?.text ?? '' }];
    case 'if_statement':
      return typingImports(node);
    default:
      return undefined;
  }
}

/** Each name is a member of its own, so that a new function can be exported without changing the others. */
function exportList(statement: SyntaxNode): Declaration[] | undefined {
  const [assignment] = childrenOfType(statement, 'assignment');
  if (!assignment || textOf(assignment, 'left') !== EXPORT_LIST) return undefined;
  const body = fieldOf(assignment, 'right');
  return body && ['list', 'tuple'].includes(body.type) ? [{ kind: 'group', name: EXPORT_LIST, body }] : undefined;
}

function variables(statement: SyntaxNode, isOrdered: boolean): Declaration[] | undefined {
  return assignedNames(statement)?.map((name) => ({ kind: 'definition', name, isOrdered, isVariable: true }));
}

function assignedNames(statement: SyntaxNode): string[] | undefined {
  const [assignment] = childrenOfType(statement, 'assignment', 'augmented_assignment');
  const left = assignment && fieldOf(assignment, 'left');
  if (!assignment || !left) return undefined;
  const targets = TUPLES.includes(left.type) ? operandsOf(left) : [left];
  if (!targets.every(({ type }) => type === 'identifier')) return undefined;
  const names = targets.map(({ text }) => text);
  if (fieldOf(assignment, 'right')?.type !== 'assignment') return names;
  const chained = assignedNames(assignment);
  return chained && [...names, ...chained];
}

/** `import *` can replace any name, so it counts as code. */
function imports(statement: SyntaxNode): Declaration[] | undefined {
  if (childrenOfType(statement, 'wildcard_import').length > 0) return undefined;
  const module = textOf(statement, 'module_name') ?? '';
  return statement.children
    .filter(({ field }) => field === 'name')
    .map((item) => {
      const imported = textOf(item, 'name') ?? item.text;
      const alias = textOf(item, 'alias');
      // `import a.b` and `import a.c` both give the name `a`, with the same meaning.
      const given = alias ? imported : (imported.split('.')[0] ?? '');
      const submodule = given === imported ? undefined : imported.split('.').at(-1);
      // Any file can import the name from this one, and `a as a` is the convention for saying so.
      const loads = { id: `${module} ${imported} ${alias}`, submodule, isExported: alias === imported };
      return { kind: 'import', name: alias ?? given, source: `${module} ${given}`, loads };
    });
}

/** The imports under `if TYPE_CHECKING:`, where there is nothing else. */
function typingImports(statement: SyntaxNode): Declaration[] | undefined {
  const body = fieldOf(statement, 'consequence');
  const isForTypes = textOf(statement, 'condition')?.split('.').at(-1) === 'TYPE_CHECKING';
  if (!body || !isForTypes || fieldOf(statement, 'alternative')) return undefined;
  const found = operandsOf(body).map((line) => (line.type.startsWith('import_') ? imports(line) : undefined));
  if (!found.every((each) => each !== undefined)) return undefined;
  // These never run.
  return found.flat().map((each) => ({ ...each, loads: undefined }));
}

function isIgnored(node: SyntaxNode): boolean {
  if (['comment', 'line_continuation', ';', 'pass_statement'].includes(node.type)) return true;
  if (node.type !== 'expression_statement') return false;
  const [first, second] = node.children;
  return first?.type === 'string' && !second && childrenOfType(first, 'interpolation').length === 0;
}

function respell(node: SyntaxNode, spell: Spell): string | undefined {
  const hasComma = () => childrenOfType(node, ',').length > 0;
  const listOf = (label: string) => `${label}(${operandsOf(node).map(spell)})`;
  if (TUPLES.includes(node.type)) return (hasComma() ? undefined : spellInside(node, spell)) ?? listOf('tuple');
  switch (node.type) {
    case 'parenthesized_expression':
    case 'type':
      return spellInside(node, spell);
    case 'with_clause':
      return listOf('with');
    case 'import_from_statement':
      return listOf('import');
    case 'argument_list':
      return node.field === 'superclasses' && operandsOf(node).length === 0 ? '' : undefined;
    case 'subscript':
      // `a[1,]` has a tuple for its index.
      return listOf(hasComma() ? 'subscripts' : 'subscript');
    case 'string':
      return spellStrings([node], spell);
    case 'concatenated_string':
      return spellStrings(operandsOf(node), spell);
    // The grammar reads an annotation as a type, but as an expression once it is in parentheses.
    case 'generic_type': {
      const [name, parameters = node] = operandsOf(node);
      const label = childrenOfType(parameters, ',').length > 0 ? 'subscripts' : 'subscript';
      return name && `${label}(${[name, ...operandsOf(parameters)].map(spell)})`;
    }
    case 'union_type':
    case 'binary_operator':
      return childrenOfType(node, '|').length > 0 ? `|(${alternativesOf(node).map(spell)})` : undefined;
    case 'format_specifier':
      return node.text;
    case 'interpolation':
      // `{x = }` prints its own text.
      return childrenOfType(node, '=').length > 0 ? node.text : undefined;
    case 'integer':
      return node.text.toLowerCase();
    case 'float':
      return `float ${Number.parseFloat(node.text.replaceAll('_', ''))}${/j$/i.test(node.text) ? 'j' : ''}`;
    default:
      return undefined;
  }
}

function alternativesOf(node: SyntaxNode): SyntaxNode[] {
  const isUnion = ['union_type', 'binary_operator'].includes(node.type) && childrenOfType(node, '|').length > 0;
  return isUnion || node.type === 'type' ? operandsOf(node).flatMap(alternativesOf) : [node];
}

/** Formatters change quotes and prefixes, and join strings that stand side by side. */
function spellStrings(strings: readonly SyntaxNode[], spell: Spell): string {
  const prefixOf = (string: SyntaxNode) => string.children[0]?.text.toLowerCase() ?? '';
  const contents = strings.flatMap((string) => {
    const prefix = prefixOf(string);
    return string.children.slice(1, -1).map((child) => {
      if (child.type === 'interpolation') return `\0${spell(child)}\0`;
      const text = prefix.includes('f') ? child.text.replace(/([{}])\1/g, '$1') : child.text;
      if (prefix.includes('r')) return text.replaceAll('\\', '\\\\');
      return unescapeQuotes(text).replace(
        /\\(?:x..|u.{4}|U.{8}|.)/gs,
        (each) => each.slice(0, 2) + each.slice(2).toLowerCase(),
      );
    });
  });
  const kind = strings.map((string) => prefixOf(string).replace(/[^bt]/g, ''))[0];
  return `${kind}${JSON.stringify(contents.join(''))}`;
}

export const python: Language = {
  declarations,
  isIgnored,
  respell,
  isPositional: ({ text }) => POSITIONAL.test(text),
  lastDefinitionWins: true,
  exportList: EXPORT_LIST,
  names: {
    types: ['identifier'],
    bindings: [
      ...['parameters', 'lambda_parameters', 'default_parameter.name', 'typed_default_parameter.name'],
      ...['assignment.left', 'for_statement.left', 'for_in_clause.left', 'as_pattern_target', 'named_expression.name'],
      ...['aliased_import.alias', 'import_statement.name', 'import_from_statement.name'],
    ],
    patterns: [...TUPLES, 'typed_parameter', 'list_splat_pattern', 'dictionary_splat_pattern', 'dotted_name'],
    scopes: ['lambda', 'list_comprehension', 'set_comprehension', 'dictionary_comprehension', 'generator_expression'],
    implicit: ['__init__', '__new__', '__post_init__'],
    labels: ['keyword_argument.name', 'function_definition.name', 'class_definition.name'],
    members: { 'attribute.attribute': 'object' },
    hasImplicitSelf: false,
    selfIn: () => ['self', 'cls'],
  },
};
