// For each language that tree-sitter parses: what declares a test, and its frameworks' standard markers.
import { childrenOfType, operandsOf } from '../../definitions/language.ts';
import { usedPaths } from '../../definitions/languages/rust.ts';
import type { Grammar } from '../../syntax/languages.ts';
import { fieldOf, type SyntaxNode } from '../../syntax/tree-sitter.ts';
import { type Binding, installsStub, type Marker } from './inventory.ts';

/** `setUp` runs before the tests of its suite. `module` is a file of tests. */
type Kind = 'test' | 'suite' | 'setUp' | 'module' | 'helper';

export interface Declaration {
  kind: Kind;
  /** An example with no title, such as `it { is_expected.to be_empty }`, has none. */
  name: SyntaxNode | undefined;
}

/** Patterns for the start of a node's code, in which strings are empty. */
export type Markers = Partial<Record<Marker['effect'] | 'focus', RegExp>>;

interface Language {
  /** The decorators or attributes of a node, or the parts of a call that serve as such. */
  annotationsOf(node: SyntaxNode): SyntaxNode[];
  /** `has` tells whether one of the node's annotations matches. */
  declarationOf(node: SyntaxNode, has: (annotation: RegExp) => boolean): Declaration | undefined;
  bindingsOf(node: SyntaxNode): Binding[] | undefined;
  /** Whether a node that is outside every function does more than define a name. */
  actsOnLoad?(node: SyntaxNode): boolean;
  /** Whether a definition may matter to a test that does not name it. */
  reachesOtherTests?(node: SyntaxNode): boolean;
  /** The type that a helper is a member of, given the suite around it. */
  ownerOf?(node: SyntaxNode, suite: string | undefined): string | undefined;
  annotations: Markers;
  /** These mark the test, suite or file that they are in. */
  statements: Markers;
}

const textOf = (node: SyntaxNode, field: string) => fieldOf(node, field)?.text ?? '';
const declares = (kind: Kind, node: SyntaxNode): Declaration => ({ kind, name: fieldOf(node, 'name') });
const argumentsOf = (call: SyntaxNode) => childrenOfType(call, 'argument_list').flatMap(operandsOf);

/** The compiler refuses such an import if it clashes with a name, so it cannot hide one. */
const unambiguous = (source: string): Binding => ({ name: '', source });

/** Where a suite is a class, a new member may override one that the runner or an old test calls. */
const inheritedBySuite: Language['ownerOf'] = (_, suite) => suite;

/** With no others, a fixture has its function's name and ends with its test. */
const LOCAL_FIXTURE_OPTIONS = ['params', 'ids', 'autouse'];
const PURE_BUILTINS = ['dict', 'frozenset', 'list', 'object', 'range', 'set', 'sorted', 'tuple'];

function callsIn(node: SyntaxNode): string[] {
  const inner = node.type === 'lambda' ? [] : node.children.flatMap(callsIn);
  return node.type === 'call' ? [textOf(node, 'function'), ...inner] : inner;
}

const python: Language = {
  annotationsOf: (node) => childrenOfType(node, 'decorator'),
  declarationOf(node, has) {
    if (node.type === 'class_definition') return declares('suite', node);
    if (node.type === 'assignment') return { kind: 'helper', name: fieldOf(node, 'left') };
    if (node.type !== 'function_definition') return undefined;
    const name = textOf(node, 'name');
    if (has(/autouse/) || /^(async)?(set_?up|tear_?down)|^load_tests$|^pytest_/i.test(name))
      return declares('setUp', node);
    return declares(name.startsWith('test') && !has(/^@[\w.]*fixture\b/) ? 'test' : 'helper', node);
  },
  bindingsOf(node) {
    if (node.type !== 'import_statement' && node.type !== 'import_from_statement') return undefined;
    const module = textOf(node, 'module_name');
    const imported = node.children.filter(({ field, type }) => field === 'name' || type === 'wildcard_import');
    return imported.map((each) => {
      const name = textOf(each, 'alias') || (each.text.includes('.') ? '' : each.text);
      return { name, source: `${module} ${each.text}` };
    });
  },
  actsOnLoad(node) {
    if (node.type === 'call') return !['unittest.main', 'pytest.main'].includes(textOf(node, 'function'));
    const target = node.type === 'assignment' && fieldOf(node, 'left')?.type;
    return target === 'attribute' || target === 'subscript' || (target === 'identifier' && installsStub(node.text));
  },
  reachesOtherTests(node) {
    const calls = childrenOfType(node, 'decorator').flatMap((each) => childrenOfType(each, 'call'));
    const options = calls.filter((call) => textOf(call, 'function').endsWith('fixture')).flatMap(argumentsOf);
    if (options.some((option) => !LOCAL_FIXTURE_OPTIONS.includes(textOf(option, 'name')))) return true;
    return node.type === 'assignment' && callsIn(node).some((name) => !PURE_BUILTINS.includes(name));
  },
  ownerOf: inheritedBySuite,
  annotations: {
    skipped: /^@([\w.]*\.)?skip(if|If|Unless)?\b/,
    'expected to fail': /^@([\w.]*\.)?(xfail|expectedFailure)\b/,
  },
  statements: {
    skipped:
      /^(pytest\.(skip|importorskip)\(|skip\(\s*(f?["']|reason=)|self\.skipTest\(|raise [\w.]*SkipTest\b|pytestmark\b[\s\S]*skip|__test__ = False)/,
    'expected to fail': /^(pytest\.xfail\(|pytestmark\b[\s\S]*xfail)/,
  },
};

const go: Language = {
  annotationsOf: (node) => (node.type === 'call_expression' ? node.children.slice(0, 1) : []),
  declarationOf(node, has) {
    if (node.type === 'call_expression') {
      const [name] = argumentsOf(node);
      if (!name?.type.endsWith('string_literal')) return undefined;
      if (has(/^(\w+\.Run|[PXF]?It)$/) && argumentsOf(node).some(({ type }) => type === 'func_literal'))
        return { kind: 'test', name };
      return has(/^[PXF]?(Describe|Context|When)$/) ? { kind: 'suite', name } : undefined;
    }
    if (['type_declaration', 'const_declaration', 'var_declaration'].includes(node.type)) {
      const [only, second] = operandsOf(node);
      return only && !second && textOf(only, 'name') !== '_' ? declares('helper', only) : undefined;
    }
    if (node.type !== 'function_declaration' && node.type !== 'method_declaration') return undefined;
    const name = textOf(node, 'name');
    if (/^(TestMain|init|SetupTest|SetupSuite)$/.test(name)) return declares('setUp', node);
    const isCheckedExample = name.startsWith('Example') && /\/\/ *(unordered )?output:/i.test(node.text);
    return declares(isCheckedExample || /^(Test|Fuzz)(?![a-z])/.test(name) ? 'test' : 'helper', node);
  },
  bindingsOf(node) {
    if (node.type !== 'import_declaration') return undefined;
    const [list = node] = childrenOfType(node, 'import_spec_list');
    return childrenOfType(list, 'import_spec').map(({ text }) => unambiguous(text));
  },
  // A new method can make a type satisfy an interface.
  ownerOf: (node) => fieldOf(node, 'receiver')?.text.split('[')[0]?.match(/\w+/g)?.at(-1),
  annotations: { skipped: /^[PX](It|Describe|Context|When)$/, focus: /^F(It|Describe|Context|When)$/ },
  statements: { skipped: /^(t|tb|f|\w+\.T\(\))\.Skip(f|Now)?\(/ },
};

export const RUST_TEST = /^(\w+::)*(test|rstest|test_case|\w+_test)\b/;
export const RUST_TEST_ONLY = /^cfg\((all\()?test\b/;

const rust: Language = {
  // Attributes precede their item, and the reader gathers them.
  annotationsOf: (node) => childrenOfType(node, 'attribute'),
  declarationOf(node, has) {
    if (node.type === 'function_item') return declares(has(RUST_TEST) ? 'test' : 'helper', node);
    if (['const_item', 'struct_item', 'enum_item'].includes(node.type)) return declares('helper', node);
    if (node.type !== 'mod_item') return undefined;
    if (fieldOf(node, 'body')) return declares('suite', node);
    return has(RUST_TEST_ONLY) ? declares('module', node) : undefined;
  },
  bindingsOf(node) {
    if (node.type !== 'use_declaration') return undefined;
    const paths = usedPaths(fieldOf(node, 'argument'), []);
    return paths.map(({ name, source }) => (source.endsWith('*') ? unambiguous(source) : { name, source }));
  },
  annotations: {
    skipped: /^(ignore\b|cfg_attr\(.*\bignore\b)/,
    'expected to fail': /^should_panic\b/,
    conditional: /^cfg\((?!test\))/,
  },
  statements: { conditional: /^#!\[cfg\((?!test\))/ },
};

/** Java and C# declare tests alike: a class is a suite, and an annotation makes a method a test or set-up. */
function annotatedMethods(test: RegExp, setUp: RegExp): Language['declarationOf'] {
  return (node, has) => {
    if (node.type === 'class_declaration') return declares('suite', node);
    if (node.type !== 'method_declaration') return undefined;
    if (has(setUp)) return declares('setUp', node);
    const isJUnit3 = node.text.startsWith('public void test');
    return declares(has(test) || isJUnit3 ? 'test' : 'helper', node);
  };
}

const java: Language = {
  annotationsOf: (node) => childrenOfType(node, 'modifiers')[0]?.children ?? [],
  declarationOf: annotatedMethods(/^@(\w+\.)*(\w*Test|TestFactory|TestTemplate|Theory)\b/, /^@(Before|After)/),
  bindingsOf({ type, text }) {
    if (type !== 'import_declaration') return undefined;
    return [text.includes('*') ? unambiguous(text) : { name: text.match(/\w+/g)?.at(-1) ?? '', source: text }];
  },
  ownerOf: inheritedBySuite,
  annotations: {
    skipped: /^@(\w+\.)*(Disabled\w*|Ignore)\b|^@Test\(.*\benabled *= *false/,
    conditional: /^@(\w+\.)*Enabled\w+/,
  },
  statements: { skipped: /^([\w.]*Assum\w+\.)?assum(e[A-Z]\w*|ingThat)\(|^Assumptions\.abort\(/ },
};

const cSharp: Language = {
  annotationsOf: (node) => childrenOfType(node, 'attribute_list').flatMap((list) => childrenOfType(list, 'attribute')),
  declarationOf: annotatedMethods(
    /^[\w.]*(Fact|Theory|Test|TestCase|TestCaseSource|TestMethod)(Attribute)?\b/,
    /^\w*(SetUp|TearDown|Initialize|Cleanup)\b/,
  ),
  bindingsOf: (node) =>
    node.type === 'using_directive' ? [{ name: textOf(node, 'name'), source: node.text }] : undefined,
  ownerOf: inheritedBySuite,
  annotations: {
    skipped: /^[\w.]*\b(Ignore|Explicit)\b|\b(Skip|Ignore|Explicit)\w* *= *(?!null|false| )/,
    conditional: /^(Platform|\w+Condition)\b/,
  },
  statements: { skipped: /^(Assert\.(Skip\w*|Ignore|Inconclusive)|Assume\.That|Skip\.(If|IfNot|Always))\(/ },
};

const ruby: Language = {
  annotationsOf(node) {
    if (node.type !== 'call') return [];
    const metadata = argumentsOf(node).slice(1);
    return [...node.children.filter(({ field }) => field === 'method'), ...metadata];
  },
  declarationOf(node) {
    if (node.type === 'class') return declares('suite', node);
    if (node.type === 'method') {
      const name = textOf(node, 'name');
      if (name === 'setup' || name === 'teardown') return declares('setUp', node);
      return declares(name.startsWith('test_') ? 'test' : 'helper', node);
    }
    if (node.type !== 'call' || !fieldOf(node, 'block') || !['', 'RSpec'].includes(textOf(node, 'receiver')))
      return undefined;
    const method = textOf(node, 'method');
    const [name] = argumentsOf(node);
    if (/^([xf]?(it|specify|example|scenario)|test|skip|pending)$/.test(method)) return { kind: 'test', name };
    return /^([xf]?(describe|context|feature)|shared_examples(_for)?)$/.test(method)
      ? { kind: 'suite', name }
      : undefined;
  },
  bindingsOf: (node) =>
    node.type === 'call' && textOf(node, 'method').startsWith('require') ? [unambiguous(node.text)] : undefined,
  ownerOf: inheritedBySuite,
  annotations: {
    skipped: /^(x[a-z]+$|skip$|:skip$|skip:(?! *false))/,
    'expected to fail': /^(:?pending$|pending:(?! *false))/,
    conditional: /^:?(if|unless)\b/,
    focus: /^(f(it|specify|example|scenario|describe|context)$|:focus$|focus: *true)/,
  },
  statements: { skipped: /^(skip|omit)($|\(| +[^ =])/, 'expected to fail': /^pending($|\(| +[^ =])/ },
};

export const LANGUAGES: Record<Grammar, Language> = { python, go, rust, java, 'c-sharp': cSharp, ruby };
