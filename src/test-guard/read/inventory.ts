// What is found in one version of a test file: its tests, the markers that disable them, and what else it declares.

export interface Span {
  start: number;
  end: number;
}

export interface Marker {
  effect: 'skipped' | 'expected to fail' | 'conditional';
  /** As written, with the conditions around it, such as `if (isWindows) t.skip()`. */
  text: string;
  /** It is a statement that the test may not reach, as in a `switch`, a `catch` or after a `return`. */
  mayBePassedBy?: boolean;
}

/** A file, a suite or a test. Its markers apply to every test inside it. */
export interface Scope {
  name?: string;
  parent?: Scope;
  markers: Marker[];
}

export interface Place {
  scope: Scope;
  /** The conditions between the scope and this place. */
  conditions: string[];
  isInBody?: boolean;
}

export interface TestCase extends Span {
  path: string;
  scope: Scope & { name: string };
  /** The code that follows the name. */
  body: string;
  /** It stands for a file of tests that is compiled only if it is declared here, as with Rust's `mod tests;`. */
  isModule?: boolean;
}

export interface Binding {
  /** The name that an import takes in this file. Empty if it can hide no other name, and `*` if it can hide any. */
  name: string;
  /** What it stands for. */
  source: string;
}

export interface Inventory {
  path: string;
  /** Of a source file, only its tests. */
  text: string;
  /** Why its tests are unknown. */
  unreadable?: string;
  /** The text with its comments blanked out. */
  code: string;
  comments: string[];
  /** The identifiers that it declares or uses. */
  names: Set<string>;
  tests: TestCase[];
  /** Markers such as `.only`, which switch off every other test. */
  focuses: { name: string; start: number; text: string }[];
  suites: (Span & { scope: Scope })[];
  imports: (Span & { bindings: Binding[] })[];
  /** Of JavaScript: each module that it imports, requires or exports from, as written. */
  modules: string[];
  /** Functions, types and constants outside the tests. `owner` is the class or type of a member. */
  helpers: (Span & { name: string; owner?: string })[];
  /** Statements that act beyond their own test: as the file is loaded, or on what the process shares. */
  sideEffects: string[];
}

export function emptyInventory(path: string, text: string, comments: readonly Span[] = []): Inventory {
  return {
    path,
    text,
    code: replaceSpans(text, comments, blank),
    comments: commentBlocks(text, comments),
    names: new Set(),
    tests: [],
    focuses: [],
    suites: [],
    imports: [],
    modules: [],
    helpers: [],
    sideEffects: [],
  };
}

/** Comments on adjacent lines are one, since a line that is added among them can change what they mean. */
function commentBlocks(text: string, comments: readonly Span[]): string[] {
  const blocks: string[][] = [];
  let lastEnd = 0;
  for (const { start, end } of comments) {
    const comment = text.slice(start, end).trimEnd();
    const block = /^[ \t\r]*\n[ \t]*$/.test(text.slice(lastEnd, start)) ? blocks.at(-1) : undefined;
    if (block) block.push(comment);
    else blocks.push([comment]);
    lastEnd = start + comment.length;
  }
  return blocks.map((block) => block.join('\n'));
}

const chainOf = (scope?: Scope): Scope[] => (scope ? [...chainOf(scope.parent), scope] : []);

export function fullName(scope: Scope): string {
  const names = chainOf(scope).map(({ name }) => name);
  return names.filter((name) => name !== undefined).join(' > ');
}

export const markersOf = (scope: Scope): Marker[] => chainOf(scope).flatMap(({ markers }) => markers);

export const conditional = (text: string): Marker => ({ effect: 'conditional', text });

export const oneLine = (text: string): string => text.replace(/\s+/g, ' ').trim();

/** Replaces text with spaces, keeping offsets and line breaks. */
export const blank = (text: string): string => text.replace(/[^\n]/g, ' ');

/** A span inside another goes with the outer one. */
export function replaceSpans<Part extends Span>(
  text: string,
  spans: readonly Part[],
  replace: (old: string, span: Part) => string,
): string {
  let result = '';
  let position = 0;
  for (const span of spans.toSorted((a, b) => a.start - b.start || b.end - a.end)) {
    if (span.start < position) continue;
    result += text.slice(position, span.start) + replace(text.slice(span.start, span.end), span);
    position = span.end;
  }
  return result + text.slice(position);
}

/** A string on one line, or a comma between two numbers, which are both kept. Else a space, a semicolon or a comma. */
const FORMATTING = /((["'`])(?:\\.|(?!\2)[^\\\n])*\2|(?<=\d),(?=\s*\d))|[\s;,]/g;

/** Removes what formatters differ on: spaces, quotes, semicolons and commas, but not from inside a string. */
export const unformatted = (code: string): string => code.replace(FORMATTING, '$1').replace(/\\?['"`]/g, '"');

export const withoutStrings = (code: string): string => code.replace(/"""[\s\S]*?"""|"[^"\n]*"|'[^'\n]*'/g, '""');

export const mayReturn = (code: string): boolean => /\breturn\b/.test(withoutStrings(code));

/** Whether a constant's value replaces something for the whole file, so that it is more than a helper. */
export const installsStub = (code: string): boolean => /\b(spyOn|stub\w*|patch|mock|useFake\w*)[(.]/.test(code);
