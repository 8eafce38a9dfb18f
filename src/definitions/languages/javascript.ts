// Definitions in JavaScript and TypeScript.
import { fieldOf, type SyntaxNode } from '../../syntax/tree-sitter.ts';
import { type Declaration, type Language, type Spell, spellInside, textOf } from '../language.ts';

const NAMED = new Set([
  ...['FunctionDeclaration', 'TSDeclareFunction', 'TSInterfaceDeclaration', 'TSTypeAliasDeclaration'],
  ...['TSEnumDeclaration', 'TypeAlias', 'InterfaceDeclaration', 'OpaqueType'],
]);
const FUNCTIONS = ['FunctionDeclaration', 'FunctionExpression', 'ArrowFunctionExpression', 'ObjectMethod'];
const PATTERNS = [
  ...['ObjectPattern.properties', 'ObjectProperty.value', 'ArrayPattern.elements'],
  ...['AssignmentPattern.left', 'RestElement.argument'],
];

const allOf = (node: SyntaxNode, field: string) => node.children.filter((child) => child.field === field);

/** The value of an identifier, a private name or a literal. */
function nameOf(node: SyntaxNode | undefined): string | undefined {
  return node && (textOf(node, 'name') ?? textOf(node, 'value') ?? nameOf(fieldOf(node, 'id')));
}

function declarations(statement: SyntaxNode): Declaration[] | undefined {
  const node = fieldOf(statement, 'declaration') ?? statement;
  const id = nameOf(fieldOf(node, 'id'));
  const key = nameOf(fieldOf(statement, 'key')) ?? computedName(fieldOf(statement, 'computedKey'));
  const isDefault = statement.type === 'ExportDefaultDeclaration';
  if (key !== undefined) return [{ kind: 'definition', name: key, isVariable: isSetInOrder(statement) }];
  if (NAMED.has(node.type)) return [{ kind: 'definition', name: id ?? 'default' }];

  switch (node.type) {
    case 'ClassDeclaration':
      return [{ kind: 'class', name: id ?? 'default', body: fieldOf(node, 'body') }];
    case 'TSModuleDeclaration': {
      const body = fieldOf(node, 'body');
      return id === undefined ? undefined : [{ kind: 'class', name: id, body: blockOf(body) }];
    }
    case 'VariableDeclaration':
      return variables(statement, allOf(node, 'declarations'));
    case 'ImportDeclaration':
      return imports(node);
    case 'TSImportEqualsDeclaration':
      return [{ kind: 'import', name: id, source: String(textOf(node, 'moduleReference')).replaceAll('"', "'") }];
    case 'ExportAllDeclaration':
      return [{ kind: 'import', name: undefined, source: `export ${textOf(node, 'exportKind')} * ${moduleOf(node)}` }];
    case 'ExportNamedDeclaration':
      return eachOf(node, allOf(node, 'specifiers'), (specifier) => [nameOf(fieldOf(specifier, 'exported')) ?? '']);
    case 'ExpressionStatement':
      return assigned(statement);
    default:
      return isDefault ? [{ kind: 'definition', name: 'default' }] : undefined;
  }
}

/** A later spread replaces an object's member, and a class's field may read the fields before it. */
function isSetInOrder(member: SyntaxNode): boolean {
  const value = fieldOf(member, 'value');
  return member.type.startsWith('Object') || (value !== undefined && !FUNCTIONS.includes(value.type));
}

/** `['total']` is `total`. */
const computedName = (key: SyntaxNode | undefined) => (key?.type === 'StringLiteral' ? nameOf(key) : key?.text);

const blockOf = (body: SyntaxNode | undefined) => (body?.type === 'TSModuleBlock' ? body : undefined);

/** One definition for each name of each item, such as the variables of one `const`. */
function eachOf(node: SyntaxNode, items: SyntaxNode[], namesOf: (item: SyntaxNode) => string[]): Declaration[] {
  const shared = { node, without: items };
  return items.flatMap((item) => {
    const isVariable = item.type === 'VariableDeclarator' && !FUNCTIONS.includes(fieldOf(item, 'init')?.type ?? '');
    return namesOf(item).map(
      (name): Declaration => ({ kind: 'definition', name, part: { node: item }, shared, isVariable }),
    );
  });
}

function boundNames(pattern: SyntaxNode | undefined): string[] {
  if (!pattern) return [];
  if (pattern.type === 'Identifier') return [nameOf(pattern) ?? ''];
  return pattern.children.filter(({ field }) => PATTERNS.includes(`${pattern.type}.${field}`)).flatMap(boundNames);
}

function variables(statement: SyntaxNode, declarators: SyntaxNode[]): Declaration[] | undefined {
  const namesOf = (declarator: SyntaxNode) => boundNames(fieldOf(declarator, 'id'));
  if (declarators.some((declarator) => namesOf(declarator).length === 0)) return undefined;
  const [first, second] = declarators;
  const required = first && !second && statement.type === 'VariableDeclaration' && requires(first);
  return required || eachOf(statement, declarators, namesOf);
}

/** `const a = require('a')` and `const { a, b: c } = require('a')` are imports. */
function requires(declarator: SyntaxNode): Declaration[] | undefined {
  const call = fieldOf(declarator, 'init');
  const id = fieldOf(declarator, 'id');
  if (!id || call?.type !== 'CallExpression' || textOf(call, 'callee') !== 'require') return undefined;
  const module = fieldOf(call, 'arguments');
  if (module?.type !== 'StringLiteral') return undefined;
  const loads = { id: nameOf(module) ?? '' };
  if (id.type === 'Identifier') return [{ kind: 'import', name: nameOf(id), source: `* ${nameOf(module)}`, loads }];

  const properties = allOf(id, 'properties');
  const isPlain = (property: SyntaxNode) =>
    fieldOf(property, 'key') && fieldOf(property, 'value')?.type === 'Identifier';
  if (properties.length === 0 || !properties.every(isPlain)) return undefined;
  return properties.map((property) => ({
    kind: 'import',
    name: nameOf(fieldOf(property, 'value')),
    source: `${nameOf(fieldOf(property, 'key'))} ${nameOf(module)}`,
    loads,
  }));
}

/** Attributes, as in `with { type: 'json' }`, decide how a module is read. */
function moduleOf(statement: SyntaxNode): string {
  const attributes = allOf(statement, 'attributes').map((each) => nameOf(fieldOf(each, 'value')));
  return [nameOf(fieldOf(statement, 'source')), ...attributes].join(' ');
}

function imports(node: SyntaxNode): Declaration[] {
  const module = moduleOf(node);
  const specifiers = allOf(node, 'specifiers');
  const loads = { id: module };
  if (specifiers.length === 0) return [{ kind: 'import', name: undefined, source: module, loads }];
  const isType = (each: SyntaxNode) => textOf(each, 'importKind') === 'type';
  return specifiers.map((specifier) => ({
    kind: 'import',
    name: nameOf(fieldOf(specifier, 'local')),
    source: `${nameOf(fieldOf(specifier, 'imported')) ?? specifier.type} ${module}`,
    loads: isType(node) || isType(specifier) ? undefined : loads,
  }));
}

/** CommonJS exports, and functions that are assigned to a property, such as `Bill.prototype.total`. */
function assigned(statement: SyntaxNode): Declaration[] | undefined {
  const assignment = fieldOf(statement, 'expression');
  if (assignment?.type !== 'AssignmentExpression') return undefined;
  const left = fieldOf(assignment, 'left');
  const target = left?.text ?? '';
  const value = fieldOf(assignment, 'right');
  if (!left || !value || !/^[\w$]+(?:\.[\w$]+)+$/.test(target)) return undefined;

  // A second such assignment takes back all that was exported before it.
  if (target === 'module.exports') return [{ kind: 'code', node: left }, wholeExport(value)];
  const name = target.replace(/^(?:module\.)?exports\./, '').replace('.prototype.', '.');
  const isDefinition = name !== target || FUNCTIONS.includes(value.type);
  return isDefinition ? [{ kind: 'definition', name, isAssigned: name.includes('.') }] : undefined;
}

function wholeExport(value: SyntaxNode): Declaration {
  const name = nameOf(fieldOf(value, 'id')) ?? 'default';
  if (value.type === 'ObjectExpression') return { kind: 'group', body: value };
  if (value.type === 'ClassExpression') return { kind: 'class', name, body: fieldOf(value, 'body') };
  return { kind: 'definition', name };
}

function respell(node: SyntaxNode, spell: Spell): string | undefined {
  switch (node.type) {
    case 'Key':
      return JSON.stringify(nameOf(node));
    case 'NumericLiteral':
      return node.field === 'key' ? JSON.stringify(nameOf(node)) : undefined;
    case 'BigIntLiteral':
      return node.text.toLowerCase();
    case 'RegExpLiteral':
      return JSON.stringify([textOf(node, 'pattern'), [...(textOf(node, 'flags') ?? '')].sort()]);
    case 'TSParenthesizedType':
    case 'TSUnionType':
    case 'TSIntersectionType':
      return spellInside(node, spell);
    case 'LogicalExpression':
      return `${textOf(node, 'operator')}(${chainOf(node, textOf(node, 'operator')).map(spell)})`;
    case 'TaggedTemplateExpression':
      return spellEmbedded(node, spell);
    case 'JSXElement':
    case 'JSXFragment':
      return spellJsx(node, spell);
    default:
      // Babel gives a node such as `this` or `{}` no children, and its text may hold a comment.
      return node.isNamed && node.children.length === 0 ? node.type : undefined;
  }
}

/** `a && (b && c)` is `a && b && c`. */
function chainOf(node: SyntaxNode, operator: string | undefined): SyntaxNode[] {
  if (node.type !== 'LogicalExpression' || textOf(node, 'operator') !== operator) return [node];
  return [...allOf(node, 'left'), ...allOf(node, 'right')].flatMap((side) => chainOf(side, operator));
}

/** The tags whose templates Prettier lays out as CSS, GraphQL or a table of test cases. In HTML a space may show. */
const EMBEDDING_TAG = /^(?:css|keyframes|createGlobalStyle|gql|graphql)$|^styled[.(]|\.each$/;

function spellEmbedded(node: SyntaxNode, spell: Spell): string | undefined {
  const tag = fieldOf(node, 'tag');
  const template = fieldOf(node, 'quasi');
  if (!tag || !template || !EMBEDDING_TAG.test(tag.text)) return undefined;
  const written = allOf(template, 'quasis').map(({ text }) => text);
  const withoutLayout = written
    .join('\0')
    .replace(/\s+/g, ' ')
    .replace(/ ?([{}()<>;,|/]) ?|(:) /g, '$1$2')
    .replaceAll(';}', '}')
    .replaceAll("'", '"')
    .replace(/^ |;? $|;$/g, '');
  const strings = written
    .join('\0')
    .replaceAll("'", '"')
    .match(/"[^"\n]*"/g);
  return JSON.stringify([spell(tag), withoutLayout, strings, allOf(template, 'expressions').map(spell)]);
}

/** JSX drops white space around a line break, and formatters write `{" "}` to keep it. */
function spellJsx(node: SyntaxNode, spell: Spell): string {
  const spellChild = (child: SyntaxNode) => {
    const expression = child.type === 'JSXExpressionContainer' ? fieldOf(child, 'expression') : undefined;
    if (expression?.type === 'JSXEmptyExpression') return '';
    if (expression?.type === 'StringLiteral' && nameOf(expression) === ' ') return ' ';
    if (child.type !== 'JSXText') return `<${spell(child).replaceAll(' ', '\0')}>`;
    const lines = child.text.split(/[ \t]*\n[ \t]*/);
    return lines.filter(Boolean).join(' ');
  };
  return `JSX(${node.children.map(spellChild).join('').replace(/ +/g, ' ')})`;
}

export const javascript: Language = {
  declarations,
  isIgnored: ({ type }) => type === 'EmptyStatement',
  respell,
  lastDefinitionWins: true,
  names: {
    types: ['Identifier', 'JSXIdentifier'],
    bindings: [
      ...[...FUNCTIONS, 'ClassMethod', 'ClassPrivateMethod'].flatMap((type) => [`${type}.params`, `${type}.id`]),
      ...['VariableDeclarator.id', 'ClassDeclaration.id', 'CatchClause.param', 'TSParameterProperty.parameter'],
    ],
    patterns: PATTERNS,
    scopes: ['ArrowFunctionExpression', 'FunctionExpression', 'BlockStatement', 'CatchClause', 'ForOfStatement'],
    implicit: ['constructor'],
    labels: [
      ...['JSXAttribute.name', 'TSQualifiedName.right', 'TSEnumMember.id', 'TSNamedTupleMember.label', 'PrivateName'],
      ...['TSFunctionType.parameters', 'TSMethodSignature.parameters', 'TSDeclareFunction.params'],
    ],
    members: { 'MemberExpression.property': 'object', 'OptionalMemberExpression.property': 'object' },
    hasImplicitSelf: false,
    selfIn: () => ['this'],
  },
};
