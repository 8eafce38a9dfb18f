// Finds the tests in languages other than JavaScript. A framework is one entry in the table: patterns that are
// matched against the head of each statement, in which comments are blank and every string reads `"___"`.

import { testRoleOf } from '../lib/test-paths.ts';
import { fullName, type Inventory, lineFinder, type Marker, oneLine, type Scope } from './inventory.ts';
import { type OutlinedLanguage, outline, type Statement } from './outline.ts';

type Markers = Partial<Record<Marker['effect'], RegExp>>;

interface Framework {
  language: OutlinedLanguage;
  /** The entry applies only to files that match. */
  when?: RegExp;
  /** The entry applies only to source files, which replay cannot restore. */
  isForSourceFiles?: boolean;
  /** Declares a test, with the group `name`. */
  test?: RegExp;
  /** Declares a file of tests, with the group `name`. */
  module?: RegExp;
  /** Declares a class or a group, with the group `name`. */
  suite?: RegExp;
  /** Declares set-up code. A skip in it applies to the whole suite. */
  setUp?: RegExp;
  /** In the head of a test or a suite. The parentheses that follow a match are part of the marker. */
  annotations?: Markers;
  /** Statements that mark the test, suite or file that they are in. */
  statements?: Markers;
  /** Restricts when the file is compiled. It is matched against the unmasked text. */
  buildCondition?: RegExp;
  focus?: RegExp;
  /** The head of a class whose tests run only in the classes that extend it. */
  baseClass?: RegExp;
  /** The head of a class that is not collected if it lies inside another. */
  innerClass?: RegExp;
  /** Marks one row of a table of cases, with the groups `row` and `marks`. */
  markedRow?: RegExp;
  /** Gives a marker another name, with the groups `name` and `value`. It is matched against the whole file. */
  aliases?: RegExp[];
  /** A statement that replaces, removes or hides the test or suite in the group `name`. */
  override?: RegExp;
}

const METHOD = String.raw`(?<=[\w>?\]])(?<!\bnew)\s+(?<name>[\p{L}\w$]+)\s*(?:<[\w, ]*>)?\(`;
const methodWith = (annotation: RegExp) =>
  new RegExp(String.raw`^(?=[\s\S]*?${annotation.source})[\s\S]*?${METHOD}`, 'u');
const CLASS = /\b(?:class|record|interface)\s+(?<name>\w+)/;
const RUBY_TITLE = String.raw`(?=[\s({])[ (]*(?<name>"_*"|[\w:]+(?<!\bdo)\b|)`;

const FRAMEWORKS: Record<string, Framework> = {
  pytest: {
    language: 'python',
    test: /(?:^|\n)\s*(?:async\s+)?def\s+(?<name>test[\p{L}\w]*)/u,
    suite: /(?:^|\n)\s*class\s+(?<name>\w+)/,
    setUp: /\bautouse\s*=\s*True|\bdef\s+setup(_\w+)?\(|\bdef\s+__init__\(self\)/,
    baseClass: /\bclass\s+(?!Test)\w+(?=\s*(?:\((?:object)?\))?:)/,
    markedRow: /\bparam\((?<row>(?:[^()]|\([^()]*\))*?),\s*marks\s*=\s*(?<marks>[[(]?[\w.]*(?:skip|xfail)\w*)/g,
    aliases: [
      /^(?<name>(?!pytestmark)\w+)\s*=\s*(?<value>[\w.]*\b(?:skip(?:if|If|Unless)?|xfail|expectedFailure)\b)/gm,
      /\b(?<value>skip(?:if|If|Unless)?|xfail|expectedFailure|SkipTest)\s+as\s+(?<name>\w+)/g,
    ],
    override:
      /^(?:del\s+(?:\w+\.)?|(?=[\w.]+\s*=(?!=))(?:\w+\.(?=test))?)(?<name>[tT]est\w*)(?:\s*$|\s*=|\.__test__\s*=\s*False)/,
    annotations: {
      skipped: /@(?:[\w.]*\.)?(?:\w*skip|requires?_|needs_)\w*/i,
      'expected to fail': /@[\w.]*xfail\w*/,
      'not collected': /@[\w.]*\b(?:fixture|nottest|property)\b/,
    },
    statements: {
      skipped:
        /(?:^|[:;]\s*)(?:skip\(|\w+\.skip\(\s*(?:f?"|reason))|\bpytest\.skip(?:\.Exception)?\(|\bimportorskip\(|(?:^pytestmark\b|\.(?:add_marker|applymarker)\()[\s\S]*skip/,
      'expected to fail':
        /(?:^|:\s*|\bpytest\.)xfail\(|^pytestmark\b[\s\S]*xfail|\.(?:add_marker|applymarker)\([\s\S]*xfail/,
      'not collected': /^__test__\s*(?::\s*bool\s*)?=\s*False|^def\s+__init__\(self\)/,
    },
  },
  unittest: {
    language: 'python',
    setUp: /\bdef\s+(?:setUp|asyncSetUp)\w*\(/,
    annotations: { 'expected to fail': /@[\w.]*expectedFailure\w*/ },
    statements: { skipped: /\bself\.skipTest\(|\braise\s+[\w.]*SkipTest\b|^__unittest_skip__\s*=\s*True/ },
  },
  'go test': {
    language: 'go',
    test: /^(?:func\s+(?:\([^)]*\)\s*)?(?=(?:Test|Fuzz)(?![a-z]|Main\())|\w+\.Run\((?="_*",\s*func\b))(?<name>[\p{L}\w]+|"_*")/u,
    setUp: /^func\s+\([^)]*\)\s*Setup(?:Test|Suite)\(/,
    statements: { skipped: /(?:^|;\s*)(?:\w+|\w+\.T\(\))\.Skip(?:f|Now)?\((?!\d)|^(?:\w+\.)?[sS]kip\w*\(t\b/ },
    buildCondition: /(?<=^\/\/(?:go:| ?\+)build ).*(?=[\s\S]*^package )/m,
  },
  'cargo test': {
    language: 'rust',
    test: /^(?=[\s\S]*?#\[\s*(?:\w+::)*(?:test|rstest|test_case|\w+_test)\b)[\s\S]*?\bfn\s+(?<name>[\p{L}\w]+)/u,
    module: /#\[cfg\(test\)\][\s\S]*\bmod\s+(?<name>\w+)\s*;/,
    suite: /\bmod\s+(?<name>\w+)\s*$/,
    annotations: {
      skipped: /(?<=#\[\s*)ignore\b|(?<=#\[)cfg_attr(?=\([^\]]*\bignore\b)/,
      'expected to fail': /(?<=#\[\s*)should_panic\b/,
      conditional: /(?<=#\[)cfg(?=\((?!test\)))/,
    },
    buildCondition: /^#!\[cfg\((?!test\)).*/m,
  },
  // Replay catches an early return in other tests, but cannot restore these tests separately from their source file.
  'cargo test, inside a source file': {
    language: 'rust',
    isForSourceFiles: true,
    statements: { skipped: /^return\s*(?:Ok\(\(\)\))?\s*;?\s*$/ },
  },
  JUnit: {
    language: 'java',
    test: methodWith(/@(?:\w+\.)*(?:\w*Test|TestFactory|TestTemplate|Theory)\b/),
    suite: CLASS,
    setUp: /@Before\w*/,
    baseClass: /\babstract\s+class\s+\w+/,
    innerClass: /^(?![\s\S]*(?:\bNested|\bstatic|\binterface)\b)/,
    annotations: {
      skipped: /@(?:\w+\.)*(?:Disabled\w*|Ignore)\b|\benabled\s*=\s*false/,
      conditional: /@(?:\w+\.)*Enabled\w+/,
      'expected to fail': /@ExpectedToFail\b|\bexpected\s*=\s*(?:AssertionError|Throwable)\b/,
      'not collected': /\b(?:private|static)(?=\s+(?:final\s+)?void\b)/,
    },
    statements: {
      skipped:
        /(?:^|\)\s*)(?:[\w.]*Assum\w+\.)?(?:assume[A-Z]\w*|abort)\(|\bthrow\s+new\s+[\w.]*(?:TestAborted|AssumptionViolated|Skip)Exception\b/,
    },
  },
  'JUnit 3': { language: 'java', when: /\bextends\s+TestCase\b/, test: /\bpublic\s+void\s+(?<name>test\w*)\(/ },
  xUnit: {
    language: 'csharp',
    test: methodWith(/[[,]\s*[\w.]*(?:Fact|Theory)(?:Attribute)?\s*[\](,]/),
    suite: CLASS,
    baseClass: /\babstract\s+(?:partial\s+)?class\s+\w+/,
    annotations: {
      skipped: /\b(?:Skip(?:When|Unless)?\s*=\s*(?!null\b)[\w."]+|Explicit\s*=\s*true)/,
      conditional: /(?<=\[\s*)\w*(?:Only|Skip(?!pable)|Ignore)\w*(?:Fact|Theory)\b/,
    },
    statements: {
      skipped: /(?:^|\)\s*)(?:Assert\.Skip\w*|Skip\.(?:If|IfNot|Always))\(|\bthrow\s+(?:new\s+)?SkipException\b/,
    },
  },
  'xUnit, which collects only public classes': {
    language: 'csharp',
    when: /\[(?:Fact|Theory)\b/,
    annotations: { 'not collected': /(?<!\b(?:public|partial|abstract)\b[\w\s]*)\bclass(?=\s+\w)/ },
  },
  NUnit: {
    language: 'csharp',
    test: methodWith(/[[,]\s*(?:\w+\.)*(?:Test|TestCase|TestCaseSource|TestMethod)(?:Attribute)?\s*[\](,]/),
    setUp: /\[(?:OneTime)?SetUp\]/,
    annotations: {
      skipped:
        /(?<=[[,]\s*)(?:NUnit\.Framework\.)?(?:Ignore(?:Attribute|Reason)?(?:\s*=\s*"_*")?|Explicit)(?=\s*[\](,)])/,
      conditional: /(?<=[[,]\s*)Platform(?=\()/,
    },
    statements: { skipped: /(?:^|\)\s*)(?:Assert\.(?:Ignore|Inconclusive)|Assume\.That)\(/ },
  },
  RSpec: {
    language: 'ruby',
    test: new RegExp(
      String.raw`^(?:[xf]?(?:it|specify|example|scenario)|(?:skip|pending|focus)(?=.*\bdo\s*$))(?!\s*=)${RUBY_TITLE}`,
    ),
    suite: new RegExp(
      String.raw`^(?:RSpec\.)?(?:[xf]?(?:describe|context|feature)|shared_examples(?:_for)?)(?!\s*=)${RUBY_TITLE}`,
    ),
    setUp: /^(?:before|around)\b/,
    annotations: {
      skipped: /^(?:RSpec\.)?x\w+|^skip\b|(?<=,\s*)(?::skip\b|skip:(?!\s*false))|^it(?=[ (]+"_*"\)?\s*$)/,
      'expected to fail': /^pending\b|(?<=,\s*)(?::pending\b|pending:(?!\s*false))/,
      conditional: /(?<=,\s*)(?:if|unless):.*/,
    },
    statements: { 'expected to fail': /(?:^|(?:\bdo|[;{])\s*)pending\b(?!\s*[=.:_?])/ },
    focus: /^(?:RSpec\.)?f(?:it|specify|example|scenario|describe|context|ocus)\b|(?<=,\s*)(?::focus\b|focus:\s*true)/,
  },
  minitest: {
    language: 'ruby',
    test: /^(?:def\s+(?=test_)|test[ (]+(?="))(?<name>"_*"|[\p{L}\w]+[?!]?)/u,
    suite: /^class\s+(?<name>[\w:]+)/,
    setUp: /^(?:def\s+)?setup\b/,
    override: /^(?:private|undef|undef_method|remove_method)[ (]+:?(?<name>test_\w+)/,
    statements: { skipped: /(?:^|(?:\b(?:and|or|then|return|do)|&&|\|\||[;{])\s*)(?:skip|omit)\b(?!\s*[=.:])/ },
  },
};

const CONDITION = /^(?:if|elif|elsif|else|unless|except|while\s*\(?\s*[fF]alse)\b/;
/** Any other function is a helper: it is not collected, and its skips apply only to the tests that call it. */
const FUNCTION: Record<OutlinedLanguage, RegExp> = {
  python: /(?:^|\n)\s*(?:async\s+)?def\s/,
  go: /^func\s/,
  rust: /\bfn\s/,
  java: /^(?:@|(?:public|private|protected|static|void)\s)/,
  csharp: /^(?:\[|(?:public|private|protected|internal|static|void)\s)/,
  ruby: /^def\s/,
};

const HELPER_NAME = /\bdef\s+(?:self\.)?(\w+)|(?<![@\w])(?!func\b)(\w+)\s*\(/;

/** Throws a SyntaxError if the text cannot be read. */
export function readFrameworks(language: OutlinedLanguage, path: string, text: string): Inventory {
  const { statements, code, masked } = outline(language, text);
  const frameworks = Object.values(FRAMEWORKS).filter(
    (it) => it.language === language && it.when?.test(masked) !== false && !(it.isForSourceFiles && testRoleOf(path)),
  );
  const inventory: Inventory = { tests: [], focuses: [], code };
  const lineOf = lineFinder(text);
  const declarations: Scope[] = [];
  /** Aliases and helper functions that skip whichever test uses them. */
  const helpers = aliasesOf(frameworks, masked, code);
  /** The code in which each scope can use a helper. */
  const uses: [Scope, string][] = [];
  const directives = language === 'csharp' ? directiveRegions(text) : [];

  /** The name that a head declares, and where that name ends. */
  function declared(kind: 'test' | 'suite' | 'module', start: number, head: string) {
    for (const framework of frameworks) {
      const [from, to] = matchWithOffsets(framework[kind], head)?.indices?.groups?.name ?? [];
      if (from === undefined || to === undefined) continue;
      // An example without a title, such as `it { is_expected.to be_empty }`, is known by its head.
      const name = from === to ? code.slice(start, start + head.length) : code.slice(start + from, start + to);
      return { name: oneLine(name.replace(/^["'`]|["'`]$/g, '')), nameEnd: start + to };
    }
    return undefined;
  }

  function annotations(start: number, head: string): Marker[] {
    return patternsOf(frameworks, 'annotations').flatMap(([effect, pattern]) =>
      [...head.matchAll(new RegExp(pattern, `${pattern.flags}g`))].map(({ 0: found, index }) => ({
        effect,
        text: code.slice(start + index, start + endOfArguments(head, index + found.length)),
      })),
    );
  }

  function classMarkers(name: string, head: string, parent: Scope): Marker[] {
    return frameworks.flatMap(({ baseClass, innerClass }): Marker | [] => {
      const text = baseClass?.exec(head)?.[0];
      if (text) return { effect: 'not collected', text, baseClass: name };
      return parent.name && innerClass?.test(head)
        ? { effect: 'not collected', text: 'no @Nested', baseClass: name }
        : [];
    });
  }

  function rowMarkers(start: number, head: string): Marker[] {
    return frameworks
      .flatMap(({ markedRow }) => (markedRow ? [...head.matchAll(markedRow)] : []))
      .map(({ 0: found, index, groups: { row = '', marks = '' } = {} }) => {
        const [from, to] = [index + found.indexOf('(') + 1, index + found.length];
        const values = code.slice(start + from, start + from + row.length);
        const text = `${code.slice(start + to - marks.length, start + endOfArguments(head, to))} on ${values}`;
        return { effect: effectOfName(marks), text, row: values };
      });
  }

  function visitAll(statements: readonly Statement[], parent: Scope, conditions: string[]): void {
    const headOf = (statement?: Statement) => (statement ? code.slice(statement.start, statement.headEnd).trim() : '');
    let isPrivate = false;
    for (const [index, statement] of statements.entries()) {
      // Ruby can put a condition after a block, and hide every method that follows `private`.
      const trailing = language === 'ruby' && /^end\s+((?:if|unless)\b.*)/.exec(headOf(statements[index + 1]))?.[1];
      const head = headOf(statement);
      if (language === 'ruby' && /^(private|protected|public)$/.test(head)) isPrivate = head !== 'public';
      const count = declarations.length;
      visit(statement, parent, trailing ? [...conditions, trailing] : conditions);
      if (isPrivate && head.startsWith('def '))
        declarations[count]?.markers.push({ effect: 'not collected', text: 'private' });
    }
  }

  function hide(name: string, parent: Scope, text: string): void {
    for (const scope of declarations) {
      if (scope.name === name && [scope.parent, scope.parent?.parent].includes(parent))
        scope.markers.push({ effect: 'not collected', text });
    }
  }

  function visit({ start, headEnd, end, children }: Statement, parent: Scope, conditions: string[]): void {
    const head = masked.slice(start, headEnd);
    const module = declared('module', start, head);
    const test = module ?? declared('test', start, head);
    const declaration = test ?? declared('suite', start, head);
    if (declaration) {
      const { name, nameEnd } = declaration;
      const compiledIf = directives.filter(({ from, to }) => from < nameEnd && nameEnd < to).map(({ text }) => text);
      const markers = [
        ...[...conditions, ...compiledIf].map((text): Marker => ({ effect: 'conditional', text })),
        ...annotations(start, head),
        ...(test ? rowMarkers(start, head) : classMarkers(name, head, parent)),
      ];
      const scope = { name, parent, markers };
      // In Python and Ruby, a second function of the same name replaces the first.
      if (test && conditions.length === 0 && /^\s*(async\s+)?def\s/m.test(head)) {
        const earlier = declarations.findLast((other) => other.name === name && other.parent === parent);
        earlier?.markers.push({ effect: 'not collected', text: 'a later test has the same name' });
      }
      declarations.push(scope);
      uses.push([scope, test ? masked.slice(start, end) : head]);
      const line = lineOf(declaration.nameEnd);
      const focus = frameworks.map((framework) => framework.focus?.exec(head)?.[0]).find(Boolean);
      if (focus) inventory.focuses.push({ name: fullName(scope), line, text: focus });
      if (test) {
        const [whole, body] = [code.slice(start, end), code.slice(test.nameEnd, end)];
        inventory.tests.push({ scope, line, text: whole, body, isModule: Boolean(module) });
      }
      // The body of a test on one line is part of its head.
      if (test && children.length === 0) noteStatement(test.nameEnd, end, scope, []);
      visitAll(children, scope, []);
      return;
    }
    if (FUNCTION[language].test(head) && !frameworks.some(({ setUp }) => setUp?.test(head))) {
      const name = HELPER_NAME.exec(head.replace(/^\s*[@[].*\n/gm, ''))
        ?.slice(1)
        .find(Boolean);
      const helper: Scope = { markers: [] };
      // In Rust, a helper's `return` ends only the helper.
      if (language !== 'rust') noteStatements(children, helper, []);
      if (name && helper.markers.length > 0) helpers.set(name, helper.markers);
      return;
    }
    const overridden = frameworks.map(({ override }) => override?.exec(head)?.groups?.name).find(Boolean);
    if (overridden) hide(overridden, parent, code.slice(start, headEnd));
    if (head.startsWith('pytestmark')) uses.push([parent, head]);
    noteStatement(start, headEnd, parent, conditions);
    const inside = CONDITION.test(head) ? [...conditions, code.slice(start, headEnd)] : conditions;
    visitAll(children, parent, inside);
  }

  function noteStatements(statements: readonly Statement[], scope: Scope, conditions: readonly string[]): void {
    for (const { start, headEnd, children } of statements) {
      const head = code.slice(start, headEnd);
      noteStatement(start, headEnd, scope, conditions);
      noteStatements(children, scope, CONDITION.test(head) ? [...conditions, head] : conditions);
    }
  }

  function noteStatement(start: number, end: number, { markers }: Scope, conditions: readonly string[]): void {
    const [effect] = patternsOf(frameworks, 'statements').find(([, it]) => it.test(masked.slice(start, end))) ?? [];
    if (effect) markers.push({ effect, text: [...conditions, code.slice(start, end)].join(' ') });
  }

  const buildConditions = frameworks.flatMap(({ buildCondition }) => buildCondition?.exec(text)?.[0] ?? []);
  const file: Scope = { markers: buildConditions.map((text) => ({ effect: 'conditional', text })) };
  visitAll(statements, file, []);
  for (const [name, markers] of helpers) {
    const use = new RegExp(String.raw`(?<!(?<!\b(?:self|this|s|suite))\.)\b${name}\b`);
    for (const [scope, source] of uses) {
      if (!use.test(source)) continue;
      // Record the helper's own markers instead of its name, so that moving a skip into a helper changes nothing.
      scope.markers = [...scope.markers.filter(({ text }) => !use.test(text)), ...markers];
    }
  }
  return inventory;
}

const effectOfName = (name: string) => (/xfail|expectedFailure/.test(name) ? 'expected to fail' : 'skipped');

function aliasesOf(frameworks: readonly Framework[], masked: string, code: string): Map<string, Marker[]> {
  const matches = frameworks.flatMap(({ aliases = [] }) => aliases.flatMap((alias) => [...masked.matchAll(alias)]));
  return new Map(
    matches.map(({ 0: found, index, groups: { name = '', value = '' } = {} }) => {
      const text = `@${code.slice(index + found.lastIndexOf(value), endOfArguments(masked, index + found.length))}`;
      return [name, [{ effect: effectOfName(value), text }]];
    }),
  );
}

/** The regions of C# between `#if`, `#elif`, `#else` and `#endif`. */
function directiveRegions(text: string): { from: number; to: number; text: string }[] {
  const regions = [];
  const open: { from: number; text: string }[] = [];
  for (const { 0: line, 1: word, index } of text.matchAll(/^[ \t]*#\s*(if|elif|else|endif)\b.*/gm)) {
    const ended = word === 'if' ? undefined : open.pop();
    if (ended) regions.push({ ...ended, to: index });
    if (word === 'endif' || ended?.text === '#if false') continue;
    // The `#else` of `#if X` is the same condition as `#if !X`.
    const opposite = ended?.text.replace(/^#if (!?)(\w+)$/, (_, not, name) => `#if ${not ? '' : '!'}${name}`);
    const isOpposite = word === 'else' && opposite && opposite !== ended?.text;
    open.push({ from: index, text: isOpposite ? opposite : oneLine(`${ended?.text ?? ''} ${line}`) });
  }
  return regions;
}

function patternsOf(frameworks: readonly Framework[], key: 'annotations' | 'statements') {
  return frameworks.flatMap((framework) => Object.entries(framework[key] ?? {}) as [Marker['effect'], RegExp][]);
}

function matchWithOffsets(pattern: RegExp | undefined, text: string): RegExpExecArray | null {
  return pattern?.test(text) ? new RegExp(pattern, `${pattern.flags}d`).exec(text) : null;
}

/** The offset after the parentheses that open at `start`, or `start` if none do. */
function endOfArguments(masked: string, start: number): number {
  let [position, depth] = [start, 0];
  while (position < masked.length && (depth > 0 || (position === start && masked[position] === '('))) {
    if (masked[position] === '(') depth++;
    else if (masked[position] === ')') depth--;
    position++;
  }
  return position;
}
