// Tests inside source files: Rust's test items and doc examples, Python's doctests, and Vitest's in-source tests.
import { childrenOfType } from '../../definitions/language.ts';
import { groupBy } from '../../lib/grouping.ts';
import { parseSource } from '../../syntax/parse.ts';
import { fieldOf, type SyntaxNode } from '../../syntax/tree-sitter.ts';
import { blank, replaceSpans, type Span } from './inventory.ts';
import { spanOf } from './javascript.ts';
import { RUST_TEST, RUST_TEST_ONLY } from './languages.ts';

interface Region extends Span {
  /** Names the same region in another version of the file. */
  key: string;
  /** Whether it has `#[cfg(test)]`, so that no other build compiles it. */
  isTestOnly?: boolean;
  /** For documentation: the parts that run, and code that carries it if what it described is gone. */
  doc?: { examples: Span[]; standalone: string };
}

/** In a Rust doc comment: an empty line, then one that is indented as code. */
const INDENTED_EXAMPLE = /^[ \t]*(\/\/[/!]|\*)[ \t]*\r?\n[ \t]*\1( {5}|\t)/m;

/** Undefined if the file cannot be parsed. */
function regionsOf(path: string, text: string): Region[] | undefined {
  const mayHoldTests = ['test', '```', '~~~', '>>>'].some((sign) => text.includes(sign)) || INDENTED_EXAMPLE.test(text);
  if (!mayHoldTests) return [];
  const parsed = parseSource(path, text);
  if (parsed.language === 'none') return undefined;
  if (parsed.language === 'rust') return rustRegions(parsed.root, '');
  if (parsed.language === 'python') return doctests(parsed.root, '');
  if (parsed.language !== 'javascript') return [];
  const blocks = parsed.file.program.body
    .map(spanOf)
    .filter(({ start }) => text.startsWith('if (import.meta.vitest', start));
  return blocks.map((span, index) => ({ ...span, key: String(index) }));
}

export const countInlineTests = (path: string, text: string): number => regionsOf(path, text)?.length ?? 0;

/** The file with all but its tests blanked out. Undefined if it cannot be parsed. */
export function onlyInlineTests(path: string, text: string): string | undefined {
  const spans = regionsOf(path, text)?.flatMap((region) => region.doc?.examples ?? region);
  if (!spans?.length) return spans && '';
  // A docstring that is indented under nothing would not parse.
  if (path.endsWith('.py')) return spans.map(({ start, end }) => `${text.slice(start, end)}\n`).join('');
  return replaceSpans(blank(text), spans, (_, { start, end }) => text.slice(start, end));
}

/** Rust source less the items that only a test run compiles, and the space before each. */
export function withoutTestItems(path: string, text: string): string {
  const isItem = ({ isTestOnly, end }: Region) => isTestOnly && (text[end] ?? '\n') === '\n';
  const items = regionsOf(path, text)?.filter(isItem) ?? [];
  const spans = items.map(({ start, end }) => ({ start: text.slice(0, start).trimEnd().length, end }));
  return replaceSpans(text, spans, () => '');
}

export function withBaseTests(path: string, base: string, tip: string): string {
  const unplaced = groupBy(regionsOf(path, base) ?? [], ({ key }) => key);
  const restored = replaceSpans(tip, regionsOf(path, tip) ?? [], (text, { key, doc }) => {
    const old = unplaced.get(key)?.shift();
    if (old) return base.slice(old.start, old.end);
    // A crate may require documentation, so new examples stay.
    return doc ? text : '';
  });
  const rest = [...unplaced.values()].flat().map(({ doc, start, end }) => doc?.standalone ?? base.slice(start, end));
  return [restored, ...rest].join('\n');
}

function rustRegions(parent: SyntaxNode, path: string, outerMacros: readonly string[] = []): Region[] {
  const testMacros = [...outerMacros, ...childrenOfType(parent, 'macro_definition').filter(holdsTest).map(macroNameOf)];
  const innerDocs = parent.children.filter((node) => fieldOf(node, 'inner'));
  const regions = docExamples(innerDocs, path);
  let leading: SyntaxNode[] = [];
  for (const node of parent.children) {
    if (node.type === 'attribute_item' || fieldOf(node, 'outer')) leading.push(node);
    if (node.type === 'attribute_item' || node.type.endsWith('comment')) continue;

    const body = fieldOf(node, 'body');
    const head = node.text.slice(0, (body?.start ?? node.end) - node.start);
    const key = `${path}/${fieldOf(node, 'name')?.text ?? head}`;
    const attributes = leading.flatMap((each) => childrenOfType(each, 'attribute'));
    if (attributes.some(({ text }) => RUST_TEST.test(text) || RUST_TEST_ONLY.test(text))) {
      const isTestOnly = attributes.some(({ text }) => text === 'cfg(test)');
      regions.push({ key, start: leading[0]?.start ?? node.start, end: node.end, isTestOnly });
    } else if (MACRO_ITEMS.includes(node.type) && (holdsTest(node) || testMacros.includes(macroNameOf(node)))) {
      regions.push({ key: `${path}/${node.type} ${macroNameOf(node)}`, start: node.start, end: node.end });
    } else {
      const docs = leading.filter(({ type }) => type.endsWith('comment'));
      regions.push(...docExamples(docs, key));
      if (body?.type === 'declaration_list') regions.push(...rustRegions(body, key, testMacros));
    }
    leading = [];
  }
  return regions;
}

const MACRO_ITEMS = ['macro_definition', 'macro_invocation', 'expression_statement'];

/** The parser leaves a macro's body as tokens. */
const holdsTest = ({ text }: SyntaxNode) => text.includes('#[test]');

const macroNameOf = (node: SyntaxNode): string => fieldOf(node, 'name')?.text ?? node.text.split('!', 1)[0] ?? '';

interface RustModule {
  /** The attributes that decide whether it is compiled, and from where. */
  conditions: string;
  hasOwnFile: boolean;
}

/** The modules that a Rust file declares, by name. '' is the file itself. */
export function rustModules(path: string, text: string): Map<string, RustModule> {
  const modules = new Map<string, RustModule>();
  const parsed = parseSource(path, text);
  const isCondition = ({ text }: SyntaxNode) => /^#!?\[(cfg|path)\b/.test(text);
  const visit = (name: string, body: SyntaxNode | undefined, outer: readonly SyntaxNode[]) => {
    const attributes = [...outer, ...childrenOfType(body, 'inner_attribute_item')];
    const conditions = attributes.filter(isCondition).map(({ text }) => text);
    const ofNamesakes = modules.get(name)?.conditions ?? '';
    modules.set(name, { conditions: ofNamesakes + conditions.join(), hasOwnFile: !body });
    let leading: SyntaxNode[] = [];
    for (const node of body?.children ?? []) {
      if (node.type === 'mod_item') visit(fieldOf(node, 'name')?.text ?? '', fieldOf(node, 'body'), leading);
      if (node.type === 'attribute_item') leading.push(node);
      else if (!node.type.endsWith('comment')) leading = [];
    }
  };
  if (parsed.language === 'rust') visit('', parsed.root, []);
  return modules;
}

function docExamples(lines: readonly SyntaxNode[], key: string): Region[] {
  const [first] = lines;
  const last = lines.at(-1);
  if (!first || !last) return [];
  const comment = lines.map(({ text }) => text.replace(/^\/\/!/, '///').replace(/^\/\*!/, '/**')).join('');
  const fences = lines.filter(({ text }) => text.includes('```'));
  const openings = fences.filter((_, index) => index % 2 === 0);
  const fenced = openings.map(({ start }, index) => ({ start, end: (fences[2 * index + 1] ?? last).end }));
  const hasOtherForms = comment.includes('~~~') || INDENTED_EXAMPLE.test(comment);
  const examples = hasOtherForms ? [{ start: first.start, end: last.end }] : fenced;
  if (examples.length === 0) return [];
  const standalone = `${comment}\nconst _: () = ();`;
  return [{ key: `doc ${key}`, start: first.start, end: last.end, doc: { examples, standalone } }];
}

function doctests(block: SyntaxNode, key: string): Region[] {
  const regions: Region[] = [];
  const [docstring] = childrenOfType(childrenOfType(block, 'expression_statement')[0], 'string');
  if (docstring?.text.includes('>>>')) {
    const { start, end, text } = docstring;
    const standalone = `def doctest_${start}():\n    ${text}`;
    regions.push({ key, start, end, doc: { examples: [docstring], standalone } });
  }
  for (const child of block.children) {
    const definition = fieldOf(child, 'definition') ?? child;
    const body = fieldOf(definition, 'body');
    if (body) regions.push(...doctests(body, `${key}/${fieldOf(definition, 'name')?.text}`));
  }
  return regions;
}
