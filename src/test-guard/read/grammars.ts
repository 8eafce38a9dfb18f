// Finds the tests in a tree-sitter syntax tree, by the table of languages.
import type { Grammar } from '../../syntax/languages.ts';
import { fieldOf, type SyntaxNode } from '../../syntax/tree-sitter.ts';
import {
  conditional,
  emptyInventory,
  fullName,
  type Inventory,
  type Marker,
  mayReturn,
  oneLine,
  type Place,
  type Scope,
  type Span,
  withoutStrings,
} from './inventory.ts';
import { type Declaration, LANGUAGES, type Markers } from './languages.ts';

/** The nodes that can be a marker such as `t.Skip()`. */
const STATEMENTS = new Set([
  ...['call', 'call_expression', 'method_invocation', 'invocation_expression'],
  ...['assignment', 'raise_statement', 'inner_attribute_item'],
]);
/** In Ruby, a bare word in one of these is a call. */
const RUBY_BODIES = new Set(['body_statement', 'block_body', 'then', 'if_modifier', 'unless_modifier']);

/** Code always gets through these to what they hold. Any other node may branch. */
const STRAIGHT = new Set([
  ...['block', 'statement_list', 'expression_statement', 'return_statement', 'declaration_list'],
  ...['argument_list', 'func_literal', 'do_block', 'body_statement', 'block_body'],
]);

type NodePlace = Place & Pick<Marker, 'mayBePassedBy'>;

const isComment = ({ type }: SyntaxNode) => ['comment', 'line_comment', 'block_comment'].includes(type);

export function readGrammar(grammar: Grammar, root: SyntaxNode, path: string, text: string): Inventory {
  const nodes = descendants(root, []);
  const inventory = emptyInventory(path, text, nodes.filter(isComment));
  for (const { type, field, text: name } of nodes) {
    const isMember = field === 'attribute' || field === 'field';
    if (!isMember && (type.endsWith('identifier') || type === 'constant')) inventory.names.add(name);
  }
  const markers = grammar === 'go' ? buildConstraints(inventory) : [];
  if (grammar === 'go') inventory.sideEffects = root.children.flatMap(packageWritesIn);
  const language = LANGUAGES[grammar];
  const source = ({ start, end }: Span) => inventory.code.slice(start, end);
  visitChildren(root, { scope: { markers }, conditions: [] });
  return inventory;

  function visitChildren(parent: SyntaxNode, start: NodePlace): void {
    let place = start;
    const condition = conditionOf(parent);
    let attributes: SyntaxNode[] = [];
    for (const node of parent.children) {
      if (!node.isNamed || isComment(node)) continue;
      if (node.type === 'attribute_item') {
        attributes.push(node);
        continue;
      }
      const branch = node.field === 'alternative' ? `${condition} else` : condition;
      const isGuarded = branch && condition && node.field !== 'condition';
      const inside = isGuarded ? { ...place, conditions: [...place.conditions, branch] } : place;
      const isBareCall = node.type === 'identifier' && node.field !== 'condition' && RUBY_BODIES.has(parent.type);
      if (isBareCall || (STATEMENTS.has(node.type) && !fieldOf(node, 'block'))) noteStatement(node, inside);
      visit(node, attributes, inside);
      attributes = [];
      if (place.isInBody && mayReturn(source(node))) place = { ...place, mayBePassedBy: true };
    }
  }

  /** The head of an `if`, or the tail of Ruby's `skip if slow`. */
  function conditionOf(node: SyntaxNode): string | undefined {
    const condition = fieldOf(node, 'condition');
    if (!condition) return undefined;
    if (node.type.endsWith('_modifier')) return source({ start: fieldOf(node, 'body')?.end ?? 0, end: node.end });
    const next = node.children.find(({ isNamed, start }) => isNamed && start >= condition.end);
    return oneLine(source({ start: node.start, end: next?.start ?? condition.end }));
  }

  /** `attributes` are those that Rust puts before the node. */
  function visit(node: SyntaxNode, attributes: readonly SyntaxNode[], place: NodePlace): void {
    const span = { start: (attributes[0] ?? node).start, end: node.end };
    const bindings = place.isInBody ? undefined : language.bindingsOf(node);
    if (bindings) {
      inventory.imports.push({ ...span, bindings });
      return;
    }
    const actsOnLoad = !place.isInBody && language.actsOnLoad?.(node);
    const reachesOthers = !place.isInBody && language.reachesOtherTests?.(node);
    if (actsOnLoad || reachesOthers) inventory.sideEffects.push(node.text);
    const annotations = [...attributes, node].flatMap((each) => language.annotationsOf(each));
    const has = (pattern: RegExp) => annotations.some((each) => pattern.test(withoutStrings(source(each))));
    const inner = fieldOf(node, 'definition') ?? node;
    const declaration = language.declarationOf(inner, has);
    const isLocal = place.isInBody && !node.type.startsWith('call');
    const mayBePassedBy = place.mayBePassedBy || !STRAIGHT.has(inner.type);

    if (!declaration || isLocal) visitChildren(inner, { ...place, mayBePassedBy });
    else if (declaration.kind === 'setUp') visitChildren(inner, { ...place, isInBody: true });
    else if (declaration.kind !== 'helper') {
      const scope = declare(declaration, span, annotations, place);
      visitChildren(inner, { scope, conditions: [], isInBody: declaration.kind === 'test' });
    } else if (!actsOnLoad && declaration.name?.type.endsWith('identifier')) {
      const owner = language.ownerOf?.(inner, place.scope.name);
      inventory.helpers.push({ ...span, name: declaration.name.text, owner });
    }
  }

  function declare({ kind, name }: Declaration, span: Span, annotations: readonly SyntaxNode[], place: Place): Scope {
    const title = oneLine(source(name ?? span).replace(/^["'`]|["'`]$/g, ''));
    const scope = { name: title, parent: place.scope, markers: place.conditions.map(conditional) };
    for (const annotation of annotations) {
      const text = source(annotation);
      const effect = effectOf(language.annotations, text);
      if (effect === 'focus') inventory.focuses.push({ name: fullName(scope), start: span.start, text });
      else if (effect) scope.markers.push({ effect, text });
    }
    const body = source({ start: name?.end ?? span.start, end: span.end });
    if (kind === 'suite') inventory.suites.push({ ...span, scope });
    else inventory.tests.push({ ...span, path, scope, body, isModule: kind === 'module' });
    return scope;
  }

  function noteStatement(node: SyntaxNode, { scope, conditions, mayBePassedBy }: NodePlace): void {
    const text = source(node);
    const effect = effectOf(language.statements, text);
    if (effect && effect !== 'focus')
      scope.markers.push({ effect, text: [...conditions, text].join(' '), mayBePassedBy });
  }
}

function descendants(node: SyntaxNode, found: SyntaxNode[]): SyntaxNode[] {
  found.push(node);
  for (const child of node.children) descendants(child, found);
  return found;
}

const GO_WRITES = ['assignment_statement', 'inc_statement', 'dec_statement'];
const GO_DECLARATIONS = ['short_var_declaration', 'range_clause', 'var_spec', 'parameter_declaration'];

/** A Go test shares its package's variables, so what a function writes without declaring it may be another test's. */
function packageWritesIn(definition: SyntaxNode): string[] {
  const nodes = descendants(definition, []);
  const declared = nodes.filter(({ type }) => GO_DECLARATIONS.includes(type)).flatMap(variablesOf);
  const own = new Set(['_', ...declared]);
  const writes = nodes.filter(({ type }) => GO_WRITES.includes(type));
  const outer = writes.filter((write) => variablesOf(write).some((name) => !own.has(name)));
  return outer.map(({ text }) => `${fieldOf(definition, 'name')?.text} ${text}`);
}

/** The variables that a statement declares or writes to: `a` and `b` in `a.c, b[0] = d, e`. */
function variablesOf(statement: SyntaxNode): string[] {
  const names = statement.children.filter(({ field }) => field === 'name');
  const targets = fieldOf(statement, 'left')?.children ?? (names.length > 0 ? names : statement.children.slice(0, 1));
  const firstName = (target: SyntaxNode) => descendants(target, []).find(({ type }) => type === 'identifier');
  return targets.flatMap((target) => firstName(target)?.text ?? []);
}

/** Go compiles a file with one of these before `_test.go` only for that system or processor. */
const GO_PLATFORMS = `aix android darwin dragonfly freebsd hurd illumos ios js linux nacl netbsd openbsd plan9 solaris wasip1
  windows zos 386 amd64 arm arm64 loong64 mips mipsle mips64 mips64le ppc64 ppc64le riscv64 s390x sparc64 wasm`;

/** What limits where Go compiles a file: the platforms in its name, and its comment. Empty if nothing does. */
export function buildConstraintOf({ path, comments }: Inventory): string {
  const lines = comments.flatMap((block) => block.split('\n'));
  const comment = lines.find((text) => text.startsWith('//go:build ') || text.startsWith('// +build ')) ?? '';
  const platforms = GO_PLATFORMS.split(/\s+/);
  const endings = path.split('_').slice(1, -1).slice(-2);
  const isForPlatform = path.endsWith('_test.go') && platforms.includes(endings.at(-1) ?? '');
  const named = isForPlatform ? endings.filter((ending) => platforms.includes(ending)) : [];
  return [...named, comment].join(' ');
}

/** Only a run shows whether an edited constraint is narrower or wider. */
function buildConstraints(inventory: Inventory): Marker[] {
  const constraint = buildConstraintOf(inventory);
  if (constraint.endsWith(' ignore')) return [conditional('ignore')];
  return constraint ? [conditional('a build constraint')] : [];
}

function effectOf(markers: Markers, code: string): keyof Markers | undefined {
  const masked = withoutStrings(code);
  return (Object.keys(markers) as (keyof Markers)[]).find((effect) => markers[effect]?.test(masked));
}
