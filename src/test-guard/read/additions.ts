// Tells a change that only adds tests from one that edits what was there. The first needs no replay and no plan.
import { groupBy } from '../../lib/grouping.ts';
import { languageOf } from '../../syntax/languages.ts';
import { isUnread, type TestFile } from './files.ts';
import {
  type Binding,
  fullName,
  type Inventory,
  replaceSpans,
  type Span,
  type TestCase,
  unformatted,
  withoutStrings,
} from './inventory.ts';

/** Whether the file is as it was, but for new tests and what they need. The tests in `ignored` count on neither side. */
export function onlyAddsTests(file: TestFile, ignored: ReadonlySet<TestCase> = new Set()): boolean {
  const { before, after } = file;
  if (isUnread(file) || !keepsImports(file)) return false;
  const additions = newParts(file, ignored);
  // Runners move these to the top of the file, wherever they are written.
  if (/\b(vi|jest)\.(mock|unstable_mockModule)\(|\bmock\.module\(/.test(codeOf(after, additions))) return false;

  const isIgnored = (test: TestCase) => ignored.has(test);
  const oldIgnored = before.tests.filter(isIgnored);
  const old = linesWithout(before, oldIgnored);
  const kept = linesWithout(after, [...after.tests.filter(isIgnored), ...additions]);
  // Some comments are code: Go's `// Output:`, or the examples in Rust's documentation.
  const comments = groupBy(after.comments, String);
  const isKept = (block: string) => comments.get(block)?.pop() !== undefined;
  const ignoredText = unformatted(oldIgnored.map(({ start, end }) => before.text.slice(start, end)).join());
  return old === kept && before.comments.every((block) => isKept(block) || ignoredText.includes(unformatted(block)));
}

/** Whether everything outside the tests is as it was, apart from imports. */
export const onlyEditsTests = ({ before, after }: TestFile): boolean =>
  linesWithout(before, before.tests) === linesWithout(after, after.tests);

/** Every name that is still in use means what it did, and no import takes a name that the file used. */
function keepsImports({ before, after }: TestFile): boolean {
  const dropped = bindingsOnlyIn(before, after);
  const added = bindingsOnlyIn(after, before);
  const isUsed = (name: string, { names }: Inventory) => name === '*' || names.has(name);
  return !dropped.some(({ name }) => !name || isUsed(name, after)) && !added.some(({ name }) => isUsed(name, before));
}

const bindingsOf = ({ imports }: Inventory) => imports.flatMap(({ bindings }) => bindings);

export function bindingsOnlyIn(version: Inventory, other: Inventory) {
  const keyOf = ({ name, source }: Binding) => `${name} ${source}`;
  const known = new Set(bindingsOf(other).map(keyOf));
  return bindingsOf(version).filter((binding) => !known.has(keyOf(binding)));
}

/** The new tests and suites, and the new helpers that no old code can reach. */
export function newParts(
  { path, before, after }: TestFile,
  ignored?: ReadonlySet<TestCase>,
): (Span & { name?: string })[] {
  // Elsewhere a test's name is a variable's, so a second one replaces the first.
  const hasTitles = languageOf(path) === 'javascript';
  const keyOf = ({ scope, body }: TestCase) => (hasTitles ? `${fullName(scope)}\0${body}` : fullName(scope));
  const oldTests = new Set(before.tests.map(keyOf));
  const oldSuites = new Set(before.suites.map(({ scope }) => fullName(scope)));
  const hidesName = (name = '') => !hasTitles && before.names.has(name);
  const tests = after.tests.filter((test) => !oldTests.has(keyOf(test)) && !ignored?.has(test));
  const suites = after.suites.filter(({ scope }) => !oldSuites.has(fullName(scope)) && !hidesName(scope.name));

  const helpers = after.helpers.filter(({ name }) => !before.names.has(name));
  if (['javascript', 'go', 'rust'].includes(languageOf(path) ?? '')) return [...tests, ...suites, ...helpers];
  // Elsewhere a runner may call a function that no code mentions, by its name or through inheritance.
  const words = groupBy(codeOf(after, [...tests, ...suites, ...helpers]).match(/[\p{L}\w]+/gu) ?? [], String);
  const isMentioned = ({ name }: { name: string }) => (words.get(name)?.length ?? 0) > 1;
  return [...tests, ...suites, ...helpers.filter(isMentioned)];
}

function codeOf({ code }: Inventory, spans: readonly Span[]): string {
  const parts: string[] = [];
  replaceSpans(code, spans, (part) => String(parts.push(part)));
  return parts.join('\n');
}

/** Leaves out imports too. Indentation counts, as it does in Python. */
function linesWithout({ code, imports }: Inventory, spans: readonly Span[]): string {
  const lines = replaceSpans(code, [...imports, ...spans], () => '').split('\n');
  return lines
    .map((line) => line.trimEnd())
    .filter(Boolean)
    .join('\n');
}

/** The code of the lines that are new in the file. */
export function addedLines({ before, after }: TestFile): string {
  const old = new Set(before.code.split('\n'));
  const added = after.code.split('\n').filter((line) => !old.has(line));
  return added.join('\n');
}

const addedCode = (file: TestFile): string => withoutStrings(addedLines(file));

const QUALIFIED_EXIT =
  /(\b\w+\.)?\b(process|Deno|os|sys|pytest|System|Environment|Process)(\.|::)(_?[eE]xit|reallyExit|abort|kill|FailFast)\(/g;
const BARE_EXIT = /(?:^|[;{:]|=>)[ \t]*(_?exit|quit|abort)(?:!|[ \t]*(?:\(|\d|true|$))/gm;

/** Whether new code calls its language's own way to end a process, and not just something with such a name. */
function mayExit({ path, after }: TestFile, code: string): boolean {
  const language = languageOf(path);
  const qualified = [...code.matchAll(QUALIFIED_EXIT)];
  const bare = [...code.matchAll(BARE_EXIT)].map(([, name = '']) => name);
  if (language === 'python') {
    const isFromOs = (name: string) =>
      bindingsOf(after).some((each) => /^(os|posix|sys) /.test(each.source) && [name, '*'].includes(each.name));
    return (
      qualified.some(([, , owner]) => owner !== 'process') || bare.some((name) => name !== 'abort' || isFromOs(name))
    );
  }
  if (language !== 'javascript') return qualified.length + bare.length > 0;
  // JavaScript has no such global functions, so a file must take them from the process.
  const mayTakeThem = /\b(process|Deno)\b(?!\.(env|platform|cwd|execPath)\b)/.test(after.code);
  const isOwnProcess = ([, holder]: RegExpMatchArray) =>
    [undefined, 'globalThis.', 'global.', 'window.'].includes(holder);
  return qualified.some(isOwnProcess) || (bare.length > 0 && mayTakeThem);
}

const AFFECTS_THE_RUN = [
  /\bat_?exit\b|\braise SystemExit\b|\bprocess\.exitCode *=[^=]/,
  /^func (TestMain|init)\(|^pytest_plugins\b|^def pytest_|\bRSpec\.configure\b|\[(assembly:|SetUpFixture|ModuleInitializer)/m,
  /\bexpect\.(extend|addEqualityTesters)\(|\b(assert|expect|chai|unittest|TestCase|pytest)(\.\w+)+ *=[^=]/,
];

/** Whether new code may end or configure the whole run, and so reach the tests of other files. */
export function affectsTheRun(file: TestFile): boolean {
  const code = addedCode(file);
  return mayExit(file, code) || AFFECTS_THE_RUN.some((pattern) => pattern.test(code));
}

/**
 * Whether new code may change the outcome of other tests. That is a reason to replay, and never a finding.
 * `isIsolated` says that the file is new, and loaded apart from the old ones.
 */
export function reachesOtherTests(file: TestFile, isIsolated = false): boolean {
  const oldEffects = new Set(file.before.sideEffects);
  const hasNewEffect = !isIsolated && file.after.sideEffects.some((code) => !oldEffects.has(code));
  if (hasNewEffect || extendsOldType(file) || changesUnusedImports(file)) return true;
  return patchesSharedCode(file) || (file.form !== 'helper' && affectsTheRun(file));
}

/** An import that no code uses may be there for what it does, as a fixture that applies itself is. */
function changesUnusedImports({ path, kind, before, after }: TestFile): boolean {
  if (kind !== 'modify' || !['javascript', 'python'].includes(languageOf(path) ?? '')) return false;
  const hasUnused = (version: Inventory, other: Inventory) => {
    const words = new Set(linesWithout(version, []).match(/[\p{L}\w$]+/gu));
    return bindingsOnlyIn(version, other).some(({ name, source }) => !words.has(name || topModuleOf(source)));
  };
  return hasUnused(after, before) || hasUnused(before, after);
}

/** `import shop.tax` binds `shop`. */
const topModuleOf = (source: string): string => source.trim().split('.', 1)[0] ?? '';

/** Whether a class or type that is not new in this file gains a member other than a test. */
function extendsOldType({ before, after }: TestFile): boolean {
  const typesOf = ({ suites, helpers }: Inventory) =>
    new Set([...suites.map(({ scope }) => scope.name), ...helpers.map(({ name }) => name)]);
  const [oldTypes, types] = [typesOf(before), typesOf(after)];
  const oldMembers = new Set(before.helpers.map(({ owner, name }) => `${owner}.${name}`));
  const added = after.helpers.filter(({ owner, name }) => owner && !oldMembers.has(`${owner}.${name}`));
  return added.some(({ owner }) => oldTypes.has(owner) || !types.has(owner));
}

function patchesSharedCode(file: TestFile): boolean {
  const code = addedCode(file);
  const imported = new Set(bindingsOf(file.after).map(({ name, source }) => name || topModuleOf(source)));
  for (const [, name = ''] of code.matchAll(/\b(\w+) = (?:require|await import)\(/g)) imported.add(name);
  const isShared = (owner = '') => imported.has(owner) || /^(global|globalThis|[A-Z]\w*|require\(""\))$/.test(owner);
  const assignments = [...code.matchAll(/(?<![\w.])(\w+|require\(""\))(?:\.\w+|\[[^\]\n]*\])+ *[-+*/]?=[^=>]/g)];
  const calls = [...code.matchAll(/(?<![\w.])(?:setattr|Object\.assign|Object\.defineProperty|Reflect\.set)\((\w+)/g)];
  const reachesIntoRunner = /\bthis\.(test\.|currentTest\.)?parent\b|\brequest\.(node\.)?session\b/.test(code);
  return reachesIntoRunner || [...assignments, ...calls].some(([, owner]) => isShared(owner));
}

/** `t.mock` is undone when its test ends. */
const JS_STUB =
  /(?<!\bt\.)\b(mock\.(method|getter|setter|property|timers\.enable)|(jest|vi)\.(spyOn|replaceProperty|stub\w+|setSystemTime)|sinon\.(stub|replace)|useFakeTimers)\(/;

/** A patch that is used as a decorator or in a `with` is undone too, as is pytest's own `monkeypatch`. */
const makesStub = (code: string): boolean =>
  JS_STUB.test(code) ||
  code.includes('MonkeyPatch(') ||
  (/\b(patch|freeze_time)\b/.test(code) && /\.(start|__enter__)\(/.test(code));
/** Mocha runs a hook that is outside every suite for the tests of all files. */
const ROOT_HOOK = /^(before|beforeEach|setup|suiteSetup)\(/m;

/** Whether later tests in the process get a new hook or stub. Only a run shows whether it is taken away. */
export function leavesSetUp(file: TestFile, isolatesFiles: boolean): boolean {
  const code = addedCode(file);
  if (ROOT_HOOK.test(code)) return true;
  if (!makesStub(code)) return false;
  // A hook, or the body of a suite, runs before the old tests wherever it is written.
  const stubsOutsideTests = makesStub(linesWithout(file.after, file.after.tests));
  return stubsOutsideTests || !isolatesFiles || !onlyAppends(file) || file.form === 'helper';
}

/** Whether the file starts as it did, up to the end of its last old test. */
function onlyAppends({ before, after }: TestFile): boolean {
  const end = Math.max(0, ...before.tests.map((test) => test.end));
  return linesWithout(after, []).startsWith(linesWithout(before, [{ start: end, end: before.code.length }]));
}

/** Whether a snapshot file has new entries beside all its old ones, and no two of one name. */
export function onlyAddsSnapshots(before: string, after: string): boolean {
  const entriesOf = (text: string) => text.split(/^(?=exports\[|# name: )/m).map((entry) => entry.trim());
  const entries = entriesOf(after);
  const names = new Set(entries.map((entry) => entry.split('\n', 1)[0]?.split('] = ', 1)[0]));
  const kept = new Set(entries);
  const old = entriesOf(before);
  return entries.length > old.length && names.size === entries.length && old.every((entry) => kept.has(entry));
}
