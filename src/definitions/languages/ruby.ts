// Definitions in Ruby.
import { fieldOf, type SyntaxNode } from '../../syntax/tree-sitter.ts';
import {
  childrenOfType,
  type Declaration,
  dedent,
  type Language,
  named,
  operandsOf,
  type Spell,
  spellInside,
  textOf,
  unescapeQuotes,
} from '../language.ts';

const VISIBILITIES = ['private', 'protected', 'public', 'module_function'];
const ATTRIBUTES = ['attr_reader', 'attr_writer', 'attr_accessor'];
/** Nodes whose brackets and keywords are a matter of style, each with the name under which it is compared. */
const LISTS = new Map([
  ...['block', 'do_block'].map((type) => [type, 'block'] as const),
  ...['block_body', 'body_statement', 'then'].map((type) => [type, 'body'] as const),
  ...['argument_list', 'method_parameters', 'pair'].map((type) => [type, type] as const),
]);

function declarations(statement: SyntaxNode): Declaration[] | undefined {
  const body = fieldOf(statement, 'body');
  const left = fieldOf(statement, 'left');
  switch (statement.type) {
    case 'class':
    case 'module':
      return [{ kind: 'class', name: textOf(statement, 'name')?.replace(/^::/, '').replaceAll('::', '.') ?? '', body }];
    case 'singleton_class':
      return body && [{ kind: 'group', body }];
    case 'method':
    case 'singleton_method':
      return named(statement);
    case 'assignment':
      return left?.type === 'constant' ? [{ kind: 'definition', name: left.text, isVariable: true }] : undefined;
    case 'identifier':
      return VISIBILITIES.includes(statement.text) ? [{ kind: 'section' }] : undefined;
    case 'call':
      return fieldOf(statement, 'receiver') ? undefined : declaredByCall(statement);
    default:
      return undefined;
  }
}

function declaredByCall(call: SyntaxNode): Declaration[] | undefined {
  const method = textOf(call, 'method') ?? '';
  const list = fieldOf(call, 'arguments');
  const operands = list ? operandsOf(list) : [];
  const [first] = operands;
  if (!first) return undefined;
  if (first.type === 'method' || first.type === 'singleton_method') return named(first);
  if (method === 'require' || method === 'require_relative') {
    return [{ kind: 'import', name: undefined, source: `${method} ${first.text.replaceAll('"', "'")}` }];
  }
  const namesMethods = ATTRIBUTES.includes(method) || VISIBILITIES.includes(method);
  if (!namesMethods || !operands.every(({ type }) => type === 'simple_symbol')) return undefined;
  return operands.map((node) => ({ kind: 'definition', name: node.text.slice(1), part: { node }, context: method }));
}

function respell(node: SyntaxNode, spell: Spell): string | undefined {
  const list = LISTS.get(node.type);
  if (node.type === 'method_parameters' && operandsOf(node).length === 0) return '';
  // `"a": 1` has a symbol for its key, and `"a" => 1` a string.
  if (node.type === 'pair' && childrenOfType(node, 'string')[0]?.field === 'key') return undefined;
  if (list) return `${list}(${operandsOf(node).map(spell).filter(Boolean)})`;
  switch (node.type) {
    case 'parenthesized_statements':
      return spellInside(node, spell);
    case 'block_parameters':
      // `|a,|` takes the first item of a list, and `|a|` all of it.
      return operandsOf(node).length === 1 && childrenOfType(node, ',').length > 0
        ? `first(${spellInside(node, spell)})`
        : undefined;
    case 'hash_key_symbol':
      return JSON.stringify(`:${node.text}`);
    case 'string':
      return spellString(node, spell);
    case 'heredoc_body':
      return JSON.stringify(dedent(node.text.slice(0, node.text.lastIndexOf('\n'))));
    default:
      return undefined;
  }
}

function spellString(string: SyntaxNode, spell: Spell): string {
  const isSingleQuoted = /^(?:'|%q)/.test(string.text);
  const contents = string.children
    .filter(({ isNamed }) => isNamed)
    .map((child) => {
      if (child.type === 'interpolation') return `\0${spell(child)}\0`;
      if (!isSingleQuoted) return unescapeQuotes(child.text);
      return child.text.replace(/\\([\\'])/g, '$1').replaceAll('\\', '\\\\');
    });
  return `string${JSON.stringify(contents.join(''))}`;
}

/** It makes every string of the file read-only. */
const isMagicComment = ({ text }: SyntaxNode) => /^#\s*frozen_string_literal:/.test(text);

export const ruby: Language = {
  declarations,
  isIgnored: (node) => (node.type === 'comment' ? !isMagicComment(node) : [';', 'empty_statement'].includes(node.type)),
  belongsTo: ({ type }) => (type === 'heredoc_body' ? 'previous' : undefined),
  respell,
  lastDefinitionWins: true,
  names: {
    types: ['identifier', 'constant'],
    bindings: ['method_parameters', 'block_parameters', 'lambda_parameters', 'assignment.left', 'exception_variable'],
    patterns: [
      ...['left_assignment_list', 'destructured_parameter', 'optional_parameter.name', 'keyword_parameter.name'],
      ...['splat_parameter', 'hash_splat_parameter', 'block_parameter'],
    ],
    scopes: ['block', 'do_block', 'lambda'],
    implicit: ['initialize'],
    labels: ['method.name', 'singleton_method.name'],
    members: { 'call.method': 'receiver', 'scope_resolution.name': 'scope' },
    hasImplicitSelf: true,
    selfIn: () => ['self'],
  },
};
