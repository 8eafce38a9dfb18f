// The kind `tests`: new tests, lines added to tests, and snapshots. None of them may weaken a test that was there.
import { basename, dirname } from 'node:path/posix';
import type { ChangeFacts, Contents } from '../gates/facts.ts';
import type { Grants } from '../gates/grants.ts';
import { hasTestName, isCollectedTest, languageOf, testRoleOf } from '../lib/test-paths.ts';
import { findDisabledTests } from '../test-guard/disabled.ts';
import { readFrameworks } from '../test-guard/frameworks.ts';
import { fullName, type Inventory } from '../test-guard/inventory.ts';
import { readJavaScript } from '../test-guard/javascript.ts';
import { alignmentsOf, type Edit, type Insertion, insertions } from './edit.ts';

interface Context extends Pick<ChangeFacts, 'changes' | 'approvals'> {
  grants: Grants;
  contents: Contents;
  /** The unplanned files that an allowed kind may cover. */
  edits: ReadonlyMap<string, Edit>;
}

const anyOf = (...patterns: RegExp[]) => new RegExp(patterns.map(({ source }) => source).join('|'), 'm');

/** Frameworks serve or load every file in these folders, whatever it is called. */
const LOADED_BY_THE_APP = /(^|\/)(pages\/api|server\/api|config\/initializers|db\/migrate|migrations)\//;
/** Unlike `ab_test.rb` or `test.ts`, these cannot be the name of ordinary source. */
const SURELY_A_TEST = /\.(test|spec)\.\w+$|_test\.go$|(^|\/)(tests?|__tests__)\//;

/** Code that ends the run or configures the runner, and so reaches the tests of other files. */
const AFFECTS_THE_RUN = anyOf(
  /\bprocess\s*(\??\.\s*(exit|exitCode|reallyExit|abort|kill|removeAllListeners)\b|\[)|\bDeno\.exit\b/,
  /\bprocess\.(on|once)\(\s*['"`](exit|beforeExit|uncaught|unhandled)/,
  /\b(os|sys|pytest|syscall|System|Environment|Kernel|Process)\.(_?[eE]xit|abort|FailFast)\b|\bprocess::(exit|abort)\b/,
  /(^|[;{:]|=>)[ \t]*(_?exit|quit|abort)(!|[ \t]*(\(|\d|true|$))|\bat_?exit\b|\braise SystemExit\b|\.halt\(/,
  /\bimport\b.*\b_?exit\b/,
  /^func (TestMain|init)\(|^pytest_plugins\b|^def pytest_|\b_pytest\b|\bRSpec\.configure\b|\bMinitest\.after_run\b/,
  /\[assembly:|\[(SetUpFixture|ModuleInitializer)\b|\bexpect\.(extend|addEqualityTesters)\(/,
  /\b(assert|expect|chai|unittest|TestCase|pytest)(\.\w+)+\s*=(?!=)|\bglobal(This)?\.(expect|assert|test|it|describe)\s*=(?!=)/,
  /^\s*(class|module) (Minitest|RSpec)\b/,
);

/** Runners move these to the top of the file, wherever they are written. */
const HOISTED_MOCK = /\b(vi|jest)\.(mock|unstable_mockModule)\(|\bmock\.module\(/;
const OPENS_A_SCOPE = anyOf(
  /\bfunction\b|=>|\b(def|func|fn|class|mod|impl)\b/,
  /^\s*(RSpec\.)?(describe|context)\b|^\s*(public|private|protected|internal|static|void)\b.*\(/,
);
/** Code that leaves early, swallows a failure, or replaces what the old lines test. */
const CHANGES_WHAT_FOLLOWS = anyOf(
  /\b(return|continue|break|goto|try|catch|except|rescue|finally|recover|yield)\b|^\s*(next|del|undef|undef_method|remove_method)\b|\b(done|resolve)\(\)/,
  /skip|\bpending\b|\bxfail\b|\bpytestmark\b|\bautouse\b|__test__|\bsuppress\b|#!?\[(cfg\((?!test\))|ignore|should_panic)/,
  /\b(before(Each|All)?|after(Each|All)?|around)\s*(\(|do\b|\{)|\b(set[uU]p|tear[dD]own)\w*\s*(\(|do\b|$)|[@[](Before|After|SetUp|TearDown)/,
  /\b(spyOn|stub\w*|monkeypatch|setattr|Object\.assign|defineProperty)\b|\b(patch|allow|mock\.method)[(.]|\.mock[A-Z]/,
);
const CONTINUES_THE_LINE_ABOVE = /^\s*([.?]|\|\||&&|(or|and|else)\b)/;
const RUNS_INTO_THE_LINE_BELOW =
  /(:|=>?|&&|\|\||\\|\?|\bdo( \|.*\|)?)$|^\s*(if|unless|while|until|for|else|begin)\b.*(?<![;}])$|^\s*(begin|@.*)$/;
const STRING = /"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'/g;
const DEFINITION = anyOf(
  /\b(?:const|let|var|function|def|class|func|fn|as)\s+(?:mut\s+)?(\w+)|\blet!?\(:(\w+)/,
  /^\s*(?:self\.|this\.)?(\w+)(?:\.\w+|\[[^\]]*\])*\s*[-+:|]?=(?![=>]).*(?<!,)$/,
  /^\s*from \S+ import (.+)|\b(?:const|let|var|import)\s*[{[]([^}\]]*)/,
);

export function isTestOrSnapshot(path: string): boolean {
  const role = testRoleOf(path);
  if (role === 'snapshot') return !languageOf(path);
  return role === 'test' && !(LOADED_BY_THE_APP.test(path) && !/(^|\/)(tests?|spec)\//.test(path));
}

/** Why `tests` does not cover a change, or undefined if it does. */
export function refuseTestChange(edit: Edit, context: Context): string | undefined {
  return isCollectedTest(edit.path) ? refuseTestFile(edit, context.contents) : refuseSnapshot(edit, context);
}

function refuseTestFile(edit: Edit, contents: Contents): string | undefined {
  const { path, kind } = edit;
  if (kind === 'delete') return 'a deletion';
  if (!insertions(edit.before, edit.after)) return 'removed or rewritten lines';
  const [before, after] = [inventoryOf(path, edit.before), inventoryOf(path, edit.after)];
  if (!before || !after || edit.isBinary) return 'a file that cannot be parsed';
  const holdsTests = (kind === 'add' ? after : before).tests.length > 0;
  if (!holdsTests && !(hasTestName(path) && SURELY_A_TEST.test(path))) return 'a file that contains no test';

  const added = insertions(before.code, after.code);
  if (!added || findDisabledTests([edit], contents).problems.length > 0) return 'a disabled or focused test';
  if (
    AFFECTS_THE_RUN.test(
      added
        .flatMap(({ lines }) => lines)
        .join('\n')
        .replace(/(?<!\.(on|once)\(\s*)("[^"\n]*"|'[^'\n]*')/g, '""'),
    )
  ) {
    return 'code that can end or configure the test run';
  }
  return before.tests.length > 0 && canWeakenOldTests(before, after)
    ? 'lines that can change what the existing tests check'
    : undefined;
}

function inventoryOf(path: string, text: string): Inventory | undefined {
  const language = languageOf(path);
  try {
    return language && (language === 'javascript' ? readJavaScript(path, text) : readFrameworks(language, path, text));
  } catch (error) {
    if (error instanceof SyntaxError || error instanceof RangeError) return undefined;
    throw error;
  }
}

/** A new test may hold any code. What is inserted into an old test, or around it, has to leave that test as strict. */
function canWeakenOldTests(before: Inventory, after: Inventory): boolean {
  const oldNames = before.tests.map(({ scope }) => fullName(scope));
  const known = new Set(oldNames);
  const fresh = after.tests.filter(({ scope }) => !known.has(fullName(scope)));
  // In Python and Ruby, a second test of the same name replaces the first.
  if (after.tests.length - fresh.length !== oldNames.length) return true;
  if (fresh.some(({ text }) => HOISTED_MOCK.test(text))) return true;
  // Each new test is replaced by a statement, so that a new class of tests is not left without a body.
  const withoutNewTests = fresh.reduce((code, { text }) => code.replace(text, '0;'), after.code);
  // If an old line disappeared with the new tests, a new test had been wrapped around it.
  const runs = insertions(before.code, withoutNewTests);
  const oldWords = new Set(before.code.replace(STRING, '').match(/\w+/g));
  const withoutStrings = (lines: string[]) => lines.map((line) => line.replace(STRING, '""'));
  const isSafe = (run: Insertion) => [...alignmentsOf(run)].some((lines) => !isRisky(withoutStrings(lines), oldWords));
  return !runs?.every(isSafe);
}

function isRisky(run: readonly string[], oldWords: ReadonlySet<string>): boolean {
  const text = run.join('\n');
  if (!isSelfContained(text) || HOISTED_MOCK.test(text)) return true;
  if (CONTINUES_THE_LINE_ABOVE.test(run[0] ?? '') || RUNS_INTO_THE_LINE_BELOW.test(run.at(-1) ?? '')) return true;
  return outsideOwnScopes(run).some((line) => {
    const defined =
      DEFINITION.exec(line)
        ?.slice(1)
        .join(' ')
        .match(/\w+|\*/g) ?? [];
    return CHANGES_WHAT_FOLLOWS.test(line) || defined.some((name) => name === '*' || oldWords.has(name));
  });
}

/** Whether the lines close all that they open, so that no old line ends up inside a block or a string. */
function isSelfContained(text: string): boolean {
  let depth = 0;
  for (const [bracket] of text.matchAll(/[()[\]{}]/g)) {
    depth += '([{'.includes(bracket) ? 1 : -1;
    if (depth < 0) return false;
  }
  const isPaired = (mark: string) => text.split(mark).length % 2 === 1;
  // With each one-line string replaced by `""`, what is left of a triple quote is an odd number of quotes.
  return depth === 0 && ['`', '"', "'"].every(isPaired) && !/<<[~-]?["A-Z]/.test(text);
}

/** Leaves out the bodies of the functions, classes and suites that these lines define. */
function outsideOwnScopes(run: readonly string[]): string[] {
  let scopeIndent = Number.POSITIVE_INFINITY;
  return run.filter((line) => {
    const indent = line.search(/\S/);
    if (indent > scopeIndent) return false;
    // In C#, the brace that opens a body has a line of its own.
    if (line.trim() !== '{') scopeIndent = OPENS_A_SCOPE.test(line) ? indent : Number.POSITIVE_INFINITY;
    return true;
  });
}

function refuseSnapshot(edit: Edit, { changes, approvals, grants, contents, edits }: Context): string | undefined {
  const { path, kind, before, after } = edit;
  // Jest and Vitest run a snapshot file as JavaScript.
  const outsideValues = after.replace(/`(?:\\.|\$(?!\{)|[^`\\$])*`/gs, '``');
  if (/^exports\[/m.test(after) && !/^(\s|\/\/.*\n|exports\[``\] = ``;)*$/.test(outsideValues))
    return 'code in a snapshot';

  const named = [...approvals.flatMap(({ entries }) => entries), ...changes].map((each) => each.path);
  const tests = [...new Set([testBeside(path), ...named])].filter((test) => isSnapshotOf(path, test));
  const isPlanned = (test: string) =>
    grants.of(test).some((entry) => (entry.kind === 'delete') === (kind === 'delete'));
  if (tests.some(isPlanned)) return undefined;

  const isAllowed = (test: Edit | undefined) => test && !refuseTestFile(test, contents);
  const entriesOf = (text: string) => text.split(/^(?=exports\[|# name: )/m).map((entry) => entry.trim());
  const [old, now] = [entriesOf(before), entriesOf(after)];
  const names = now.map((entry) => entry.split('\n', 1)[0]?.replace(/\] = .*/, ''));
  const onlyAdds = old.every((entry) => now.includes(entry)) && new Set(names).size === names.length;
  const isNew = kind === 'add' || (kind === 'modify' && !edit.isBinary && onlyAdds);
  return isNew && tests.some((test) => isAllowed(edits.get(test))) ? undefined : 'this snapshot of an unplanned test';
}

const SNAPSHOT_FOLDER = /(^|\/)(__snapshots__|__image_snapshots__|snapshots|testdata|[^/]+-snapshots)\/.*/;

/** The test's path where it follows from the snapshot's, as with Jest, Node and Playwright. */
const testBeside = (snapshot: string) =>
  snapshot.replace(/-snapshots\/.*|\.(snap|snapshot)$/, '').replace(/(__snapshots__|snapshots)\//, '');

function isSnapshotOf(snapshot: string, test: string): boolean {
  // Rust keeps tests inside source files.
  if (!isCollectedTest(test) && !(test.endsWith('.rs') && snapshot.endsWith('.snap'))) return false;
  if (test === testBeside(snapshot)) return true;
  const folder = dirname(snapshot.replace(SNAPSHOT_FOLDER, '$1snapshot'));
  if (dirname(test) !== folder || isCollectedTest(testBeside(snapshot))) return false;
  // Go's golden files are named freely, and belong to the package.
  if (test.endsWith('.go')) return snapshot.endsWith('.golden');
  const stem = basename(test).replace(/\.\w+$/, '');
  return snapshot.split(/\/|\.|__/).includes(stem);
}
