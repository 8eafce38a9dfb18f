// Finds the tests in JavaScript and TypeScript. A file need not import its framework, so every framework's words apply.
import type { CallExpression, File, Node, VariableDeclaration } from '@babel/types';
import {
  conditional,
  emptyInventory,
  fullName,
  type Inventory,
  installsStub,
  type Marker,
  mayReturn,
  oneLine,
  type Place,
  type Span,
} from './inventory.ts';

const TESTS = new Set(['it', 'test', 'specify']);
const SUITES = new Set(['describe', 'suite', 'context']);

/** Members such as `it.skip`, options such as `{ skip: true }`, and calls such as `t.skip()`. */
const MODIFIERS = new Map<string, Marker['effect'] | 'focus'>([
  ...['skip', 'skipIf', 'todo', 'todoIf', 'fixme', 'pending'].map((name) => [name, 'skipped'] as const),
  ...['fail', 'fails', 'failing', 'expectFailure'].map((name) => [name, 'expected to fail'] as const),
  ['if', 'conditional'],
  ['runIf', 'conditional'],
  ['only', 'focus'],
]);

/** The other members of a test function that declare tests. `test.step` or `context.route` do not. */
const VARIANTS = new Set('each for concurrent sequential serial parallel shuffle describe test it'.split(' '));
const HOOKS = ['before', 'beforeAll', 'beforeEach', 'after', 'afterAll', 'afterEach'];
const OFF = new Set(['false', 'undefined', 'null']);

type Range = Pick<Node, 'start' | 'end'>;

/** One link of a chain such as `test.skipIf(isWindows).each(cases)`. */
interface Link {
  name: string;
  text: string;
}

interface CallPlace extends Place {
  /** The parameters of the callbacks around this place, through which a test can skip itself. */
  parameters: string[];
  statement?: Node;
}

export function readJavaScript({ program, comments }: File, path: string, text: string): Inventory {
  const inventory = emptyInventory(path, text, comments?.map(spanOf));
  const source = ({ start, end }: Range) => inventory.code.slice(start ?? 0, end ?? 0);
  /** Other names for `test`, as after uvu's `const tax = suite('tax')`. */
  const testFunctions = new Set<string>();
  /** The expressions that a test or suite evaluates whenever it runs. */
  const alwaysReached = new Set<Node | null | undefined>();
  /** The statements in the bodies of suites, which run before any test does. */
  const inSuites: Node[] = [];
  visit(program, { scope: { markers: [] }, conditions: [], parameters: [] });
  const declared = new Set([...inventory.tests, ...inventory.suites].map(({ start }) => start));
  const others = program.body.filter(({ start }) => !declared.has(start ?? 0));
  inventory.sideEffects.push(...[...others, ...inSuites].filter(actsOnLoad).map(source));
  return inventory;

  /** Whether a statement calls or assigns anything as it runs, other than to declare tests or import a name. */
  function actsOnLoad(node: Node): boolean {
    const isBareImport = node.type === 'ImportDeclaration' && node.specifiers.length === 0;
    if (isBareImport || (node.type === 'ExpressionStatement' && isRequire(node.expression))) return true;
    if ('params' in node || DEFINITIONS.includes(node.type) || isRequire(node)) return false;
    if (node.type === 'AssignmentExpression')
      return !/^(module\.)?exports\b/.test(source(node.left)) || actsOnLoad(node.right);
    if (node.type !== 'CallExpression') return childrenOf(node).some(actsOnLoad);
    const chain = chainOf(node.callee);
    if (isKnownName(chain[0]?.name ?? '')) return false;
    const [callback] = node.arguments;
    const isLoop = node.callee.type === 'MemberExpression' && chain.at(-1)?.name === 'forEach' && isFunction(callback);
    return !isLoop || [...childrenOf(node.callee), ...statementsIn(callback.body)].some(actsOnLoad);
  }

  function visit(node: Node, place: CallPlace): void {
    if (node.type === 'Identifier') inventory.names.add(node.name);
    const module = moduleOf(node);
    if (module) inventory.modules.push(module);
    const setsEnvironment = node.type === 'AssignmentExpression' && source(node.left).startsWith('process.env');
    if (setsEnvironment) inventory.sideEffects.push(source(node));
    if (node.type === 'IfStatement') {
      const under = (condition: string) => ({ ...place, conditions: [...place.conditions, `if (${condition})`] });
      visit(node.test, place);
      visit(node.consequent, under(source(node.test)));
      if (node.alternate) visit(node.alternate, under(`!(${source(node.test)})`));
      return;
    }
    if (node.type === 'CallExpression' && visitCall(node, place)) return;
    if (!place.isInBody) noteDeclaration(node);

    let inside = place;
    if (isFunction(node)) inside = { ...place, parameters: [...place.parameters, ...parametersOf(node)] };
    if (node.type === 'ExpressionStatement') inside = { ...place, statement: node };
    for (const child of childrenOf(node)) visit(child, inside);
  }

  function noteDeclaration(node: Node): void {
    const { imports, helpers } = inventory;
    if (node.type === 'VariableDeclaration') noteVariable(node);
    if (DEFINITIONS.includes(node.type) && 'id' in node && node.id)
      helpers.push({ ...spanOf(node), name: nameOf(node.id) });
    // An import with no name is there for its side effects.
    if (node.type !== 'ImportDeclaration' || node.specifiers.length === 0) return;
    const bindings = node.specifiers.map((specifier) => {
      const member = 'imported' in specifier ? nameOf(specifier.imported) : specifier.type;
      return { name: specifier.local.name, source: `${node.source.value} ${member}` };
    });
    imports.push({ ...spanOf(node), bindings });
  }

  function noteVariable(node: VariableDeclaration): void {
    const [{ id, init } = {}, second] = node.declarations;
    if (!id || !init || second) return;
    if (isRequire(init)) {
      const parts = id.type === 'ObjectPattern' ? id.properties : [id];
      const bindings = parts.map((part) => {
        const name = nameOf(part.type === 'ObjectProperty' ? part.value : part) || '*';
        return { name, source: `${source(init)} ${source(part)}` };
      });
      inventory.imports.push({ ...spanOf(node), bindings });
    } else if (id.type === 'Identifier') {
      const maker = init.type === 'CallExpression' ? chainOf(init.callee).at(-1)?.name : undefined;
      if (maker === 'suite' || maker === 'extend') testFunctions.add(id.name);
      if (isFunction(init) || !installsStub(source(init))) inventory.helpers.push({ ...spanOf(node), name: id.name });
    }
  }

  /** Returns whether the call declares a test or a suite, whose arguments it has then visited. */
  function visitCall(call: CallExpression, place: CallPlace): boolean {
    const chain = chainOf(call.callee);
    const [title, ...rest] = call.arguments;
    const receiver = chain[0]?.name ?? '';
    const isKnown = isKnownName(receiver);
    const isOnContext = place.parameters.includes(receiver);
    // Inside a test, `schema.test(…)` is ordinary code.
    const kind = isKnown || isOnContext || !place.isInBody ? kindOf(chain) : undefined;
    const hasTitle = isKnown && isText(title);
    const hasBody = rest.some(hasTitle ? mayBeBody : isFunction);
    const isPending = hasTitle && !hasBody && !isOnContext;
    const isUntitled = isKnown && isFunction(title) && rest.length === 0 && (kind === 'suite' || chain.length === 1);
    if (!kind || !title || !(hasBody || isPending || isUntitled)) {
      noteSelfSkip(call, chain, place);
      return false;
    }

    const written = title.type === 'StringLiteral' ? title.value : source(title).replace(/^`|`$/g, '');
    const scope = { name: isUntitled ? '(untitled)' : oneLine(written), parent: place.scope, markers: [] as Marker[] };
    const { statement = call } = place;
    const span = spanOf(statement.start === call.start ? statement : call);
    for (const { name, text } of [...chain, ...rest.flatMap((argument) => optionsOf(argument))]) {
      const effect = MODIFIERS.get(name);
      if (effect === 'focus') inventory.focuses.push({ name: fullName(scope), start: span.start, text });
      else if (effect) scope.markers.push({ effect, text });
    }
    if (isPending && scope.markers.length === 0) scope.markers.push({ effect: 'skipped', text: 'no body' });
    scope.markers.push(...place.conditions.map(conditional));

    const body = source({ start: isUntitled ? title.start : title.end, end: call.end });
    if (kind === 'test') inventory.tests.push({ ...span, path, scope, body });
    else inventory.suites.push({ ...span, scope });
    const inside = { ...place, scope, conditions: [], isInBody: kind === 'test' };
    for (const { body } of call.arguments.filter(isFunction)) {
      noteAlwaysReached(body);
      if (kind === 'suite') inSuites.push(...statementsIn(body).filter((each) => !configuresSuite(each)));
    }
    for (const part of [call.callee, ...call.arguments]) visit(part, inside);
    return true;
  }

  /** A hook, or a setting such as `this.timeout(…)`, is for the suite's own tests. */
  function configuresSuite(statement: Node): boolean {
    const call = statement.type === 'ExpressionStatement' ? statement.expression : statement;
    const receiver = call.type === 'CallExpression' ? chainOf(call.callee)[0]?.name : undefined;
    return receiver === 'this' || HOOKS.includes(receiver ?? '');
  }

  function noteAlwaysReached(body: Node): void {
    alwaysReached.add(body);
    for (const statement of statementsIn(body)) {
      if (statement.type === 'ExpressionStatement') alwaysReached.add(statement.expression);
      if (statement.type === 'ReturnStatement') alwaysReached.add(statement.argument);
      if (mayReturn(source(statement))) return;
    }
  }

  /** `this.skip()`, `t.todo()`, `skip()` from the test's context, or Playwright's `test.fixme(condition)`. */
  function noteSelfSkip(call: CallExpression, chain: Link[], { scope, conditions, parameters }: CallPlace): void {
    const receiver = chain[0]?.name ?? '';
    const name = chain.at(-1)?.name ?? '';
    // `cursor.skip(10)` is about something else.
    if (chain.length > 2 || call.arguments[0]?.type === 'NumericLiteral') return;
    const isOnContext = receiver === 'this' || parameters.includes(receiver);
    const skips = (isOnContext || TESTS.has(receiver)) && ['skip', 'todo', 'fixme'].includes(name);
    const mayBePassedBy = !alwaysReached.has(call);
    const mark = (effect: Marker['effect']) =>
      scope.markers.push({ effect, text: [...conditions, source(call)].join(' '), mayBePassedBy });
    if (skips || (receiver === 'pending' && chain.length === 1)) mark('skipped');
    if (receiver === 'test' && name === 'fail') mark('expected to fail');
  }

  function optionsOf(node: Node): Link[] {
    if (node.type !== 'ObjectExpression') return [];
    return node.properties
      .filter((property) => property.type === 'ObjectProperty')
      .filter(({ value }) => !OFF.has(source(value)))
      .map((property) => ({ name: nameOf(property.key), text: source(property) }));
  }

  function chainOf(node: Node): Link[] {
    switch (node.type) {
      case 'ThisExpression':
        return [link('this')];
      case 'Identifier':
        return chainOfName(testFunctions.has(node.name) ? 'test' : node.name);
      case 'MemberExpression':
        return [...chainOf(node.object), { name: nameOf(node.property), text: `.${nameOf(node.property)}` }];
      case 'TaggedTemplateExpression':
        return chainOf(node.tag);
      case 'CallExpression': {
        if (isRequire(node) && nameOf(node.arguments[0]) === 'node:test') return [link('test')];
        const chain = chainOf(node.callee);
        const last = chain.pop() ?? link('');
        const values = node.arguments.map((argument) => source(argument));
        return [...chain, { name: last.name, text: `${last.text}(${values.join(', ')})` }];
      }
      default:
        return [link('')];
    }
  }
}

const DEFINITIONS = ['FunctionDeclaration', 'ClassDeclaration', 'TSInterfaceDeclaration', 'TSTypeAliasDeclaration'];

export const spanOf = ({ start, end }: Range): Span => ({ start: start ?? 0, end: end ?? 0 });

/** Leaves out the names of properties, which are not variables. */
function childrenOf(node: Node): Node[] {
  const isPlain = 'computed' in node && !node.computed;
  const children: Node[] = [];
  for (const [key, value] of Object.entries(node)) {
    if (isPlain && (key === 'property' || key === 'key')) continue;
    for (const child of Array.isArray(value) ? value : [value]) if (child?.type) children.push(child);
  }
  return children;
}

const statementsIn = (body: Node): Node[] => (body.type === 'BlockStatement' ? body.body : [body]);

function kindOf(chain: readonly Link[]): 'test' | 'suite' | undefined {
  const [first = '', ...members] = chain.map(({ name }) => name);
  if (!members.every((name) => MODIFIERS.has(name) || VARIANTS.has(name))) return undefined;
  if (SUITES.has(first) || members.includes('describe')) return 'suite';
  // `t.test` declares a subtest.
  return TESTS.has(first) || TESTS.has(members[0] ?? '') ? 'test' : undefined;
}

const isKnownName = (name: string) => TESTS.has(name) || SUITES.has(name);

const link = (name: string): Link => ({ name, text: name });

/** `xit` is short for `it.skip`, and `fit` for `it.only`. */
function chainOfName(written: string): Link[] {
  const rest = written.slice(1);
  if (written.startsWith('x') && isKnownName(rest)) return [link(rest), { name: 'skip', text: written }];
  if (written === 'fit' || written === 'fdescribe') return [link(rest), { name: 'only', text: written }];
  return [link(written)];
}

function isRequire(node: Node): boolean {
  if (node.type === 'MemberExpression') return isRequire(node.object);
  return node.type === 'CallExpression' && nameOf(node.callee) === 'require';
}

function moduleOf(node: Node): string {
  if ('source' in node) return nameOf(node.source ?? undefined);
  if (node.type !== 'CallExpression') return '';
  return node.callee.type === 'Import' || isRequire(node) ? nameOf(node.arguments[0]) : '';
}

const isFunction = (node: Node | undefined) =>
  node?.type === 'ArrowFunctionExpression' || node?.type === 'FunctionExpression';

const isText = (node: Node | undefined) => node?.type === 'StringLiteral' || node?.type === 'TemplateLiteral';

/** A body may be passed by name, or come from a call. */
const mayBeBody = (node: Node) => node.type !== 'ObjectExpression' && !node.type.endsWith('Literal');

function nameOf(node: Node | undefined): string {
  if (node?.type === 'Identifier') return node.name;
  return node?.type === 'StringLiteral' ? node.value : '';
}

function parametersOf({ params }: { params: Node[] }): string[] {
  const parts = params.flatMap((each): Node[] => (each.type === 'ObjectPattern' ? each.properties : [each]));
  return parts.map((part) => nameOf(part.type === 'ObjectProperty' ? part.key : part)).filter(Boolean);
}
