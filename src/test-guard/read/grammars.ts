// Finds the tests in a tree-sitter syntax tree, by the table of languages.
import type { Grammar } from '../../syntax/languages.ts';
import { fieldOf, type SyntaxNode } from '../../syntax/tree-sitter.ts';
import {
  conditional,
  emptyInventory,
  fullName,
  type Inventory,
  installsStub,
  type Marker,
  oneLine,
  type Scope,
  type Span,
  withoutStrings,
} from './inventory.ts';
import { type Declaration, LANGUAGES, type Language, type Markers } from './languages.ts';

interface Place {
  scope: Scope;
  /** The conditions between the scope and this place. */
  conditions: string[];
  isInFunction?: boolean;
}

/** The nodes that can be a marker such as `t.Skip()`. */
const STATEMENTS = new Set([
  ...['call', 'call_expression', 'method_invocation', 'invocation_expression'],
  ...['assignment', 'raise_statement', 'inner_attribute_item'],
]);
/** In Ruby, a bare word in one of these is a call. */
const RUBY_BODIES = new Set(['body_statement', 'block_body', 'then', 'if_modifier', 'unless_modifier']);

export function readGrammar(grammar: Grammar, root: SyntaxNode, path: string, text: string): Inventory {
  const nodes = descendants(root, []);
  const comments = nodes.filter(
    ({ type }) => type === 'comment' || type === 'line_comment' || type === 'block_comment',
  );
  const inventory = emptyInventory(text, comments);
  for (const { type, field, text: name } of nodes) {
    const isMember = field === 'attribute' || field === 'field';
    if (!isMember && (type.endsWith('identifier') || type === 'constant')) inventory.names.add(name);
  }
  const markers = grammar === 'go' ? buildConstraints(path, inventory.comments) : [];
  new Reader(LANGUAGES[grammar], inventory).visitChildren(root, { scope: { markers }, conditions: [] });
  return inventory;
}

function descendants(node: SyntaxNode, found: SyntaxNode[]): SyntaxNode[] {
  found.push(node);
  for (const child of node.children) descendants(child, found);
  return found;
}

/** Go compiles a file with one of these before `_test.go` only for that system or processor. */
const GO_PLATFORMS =
  `aix android darwin dragonfly freebsd hurd illumos ios js linux nacl netbsd openbsd plan9 solaris wasip1
  windows zos 386 amd64 arm arm64 loong64 mips mipsle mips64 mips64le ppc64 ppc64le riscv64 s390x sparc64 wasm`.split(
    /\s+/,
  );

/** Whether an edited constraint is narrower or wider is left to replay. */
function buildConstraints(path: string, comments: readonly string[]): Marker[] {
  const lines = comments.flatMap((block) => block.split('\n'));
  const constraint = lines.find((text) => text.startsWith('//go:build ') || text.startsWith('// +build '));
  if (constraint?.endsWith(' ignore')) return [conditional('ignore')];
  const isForPlatform = GO_PLATFORMS.some((platform) => path.endsWith(`_${platform}_test.go`));
  return constraint || isForPlatform ? [conditional('a build constraint')] : [];
}

class Reader {
  private readonly language: Language;
  private readonly inventory: Inventory;

  constructor(language: Language, inventory: Inventory) {
    this.language = language;
    this.inventory = inventory;
  }

  visitChildren(parent: SyntaxNode, place: Place): void {
    const condition = this.conditionOf(parent);
    let attributes: SyntaxNode[] = [];
    for (const node of parent.children) {
      if (!node.isNamed || node.type.endsWith('comment')) continue;
      if (node.type === 'attribute_item') {
        attributes.push(node);
        continue;
      }
      const branch = node.field === 'alternative' ? `${condition} else` : condition;
      const isGuarded = branch && condition && node.field !== 'condition';
      const inside = isGuarded ? { ...place, conditions: [...place.conditions, branch] } : place;
      const isBareCall = node.type === 'identifier' && node.field !== 'condition' && RUBY_BODIES.has(parent.type);
      if (isBareCall || (STATEMENTS.has(node.type) && !fieldOf(node, 'block'))) this.noteStatement(node, inside);
      this.visit(node, attributes, inside);
      attributes = [];
    }
  }

  /** The head of an `if`, or the tail of Ruby's `skip if slow`. */
  private conditionOf(node: SyntaxNode): string | undefined {
    const condition = fieldOf(node, 'condition');
    if (!condition) return undefined;
    if (node.type.endsWith('_modifier')) return this.source({ start: fieldOf(node, 'body')?.end ?? 0, end: node.end });
    const next = node.children.find(({ isNamed, start }) => isNamed && start >= condition.end);
    return oneLine(this.source({ start: node.start, end: next?.start ?? condition.end }));
  }

  /** `attributes` are those that Rust puts before the node. */
  private visit(node: SyntaxNode, attributes: readonly SyntaxNode[], place: Place): void {
    const { language, inventory } = this;
    const span = { start: (attributes[0] ?? node).start, end: node.end };
    const bindings = place.isInFunction ? undefined : language.bindingsOf(node);
    if (bindings) {
      inventory.imports.push({ ...span, bindings });
      return;
    }
    if (!place.isInFunction && language.actsOnLoad?.(node)) inventory.loadEffects.push(node.text);
    const annotations = [...attributes, node].flatMap((each) => language.annotationsOf(each));
    const has = (pattern: RegExp) => annotations.some((each) => pattern.test(withoutStrings(this.source(each))));
    const declaration = language.declarationOf(node, has);
    const inner = fieldOf(node, 'definition') ?? node;
    const isLocal = place.isInFunction && !node.type.startsWith('call');

    if (!declaration || isLocal) this.visitChildren(inner, place);
    else if (declaration.kind === 'setUp') this.visitChildren(inner, { ...place, isInFunction: true });
    else if (declaration.kind === 'helper') this.noteHelper(declaration, node, span);
    else {
      const scope = this.declare(declaration, span, annotations, place);
      this.visitChildren(inner, { scope, conditions: [], isInFunction: declaration.kind === 'test' });
    }
  }

  private noteHelper({ name }: Declaration, node: SyntaxNode, span: Span): void {
    const isStub = node.type === 'assignment' && installsStub(node.text);
    if (name?.type.endsWith('identifier') && !isStub)
      this.inventory.helpers.push({ ...span, name: name.text, mayBeHook: this.language.hasNamedHooks });
  }

  private declare({ kind, name }: Declaration, span: Span, annotations: readonly SyntaxNode[], place: Place): Scope {
    const title = oneLine(this.source(name ?? span).replace(/^["'`]|["'`]$/g, ''));
    const scope = { name: title, parent: place.scope, markers: place.conditions.map(conditional) };
    for (const annotation of annotations) {
      const text = this.source(annotation);
      const effect = effectOf(this.language.annotations, text);
      if (effect === 'focus') this.inventory.focuses.push({ name: fullName(scope), start: span.start, text });
      else if (effect) scope.markers.push({ effect, text });
    }
    const body = this.source({ start: name?.end ?? span.start, end: span.end });
    if (kind === 'suite') this.inventory.suites.push({ ...span, scope });
    else this.inventory.tests.push({ ...span, scope, body, isModule: kind === 'module' });
    return scope;
  }

  private noteStatement(node: SyntaxNode, { scope, conditions }: Place): void {
    const text = this.source(node);
    const effect = effectOf(this.language.statements, text);
    if (effect && effect !== 'focus') scope.markers.push({ effect, text: [...conditions, text].join(' ') });
  }

  private source({ start, end }: Span): string {
    return this.inventory.code.slice(start, end);
  }
}

function effectOf(markers: Markers, code: string): keyof Markers | undefined {
  const masked = withoutStrings(code);
  return (Object.keys(markers) as (keyof Markers)[]).find((effect) => markers[effect]?.test(masked));
}
