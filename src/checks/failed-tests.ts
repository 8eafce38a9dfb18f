// Reads the output of a test run: which tests failed, and whether the run failed for some other reason.

export interface FailingTest {
  /** With its suites, joined by ` > `. */
  name: string;
  /** As the runner prints it, which may be relative to a package's folder. */
  file?: string;
}

const MAX_LINE_LENGTH = 1000;
/** pnpm and Turborepo start each line with the package and its script: `packages/core test: `, `@shop/core:test: `. */
const WORKSPACE_PREFIX = /^[\w@./-]+[ :](?:test|spec|unit|check)[\w:-]*: /;

/** For each runner: the line that reports a failing test, and what separates a suite from a test in it. */
const FAILURE_LINES: Record<string, { line: RegExp; separator?: RegExp }> = {
  vitest: { line: /^ ?FAIL +(?:\|.*?\| +|\S+ {2,})?(?<file>\S+) > (?<name>.+)$/ },
  jest: {
    line: /^ {2}● (?!Test suite failed to run|Console$|Cannot log after)(?<name>.+)$/,
    separator: / › /g,
  },
  playwright: { line: /^ +\d+\) (?:\[.*?\] › )?(?<file>\S+?):\d+:\d+ › (?<name>.+?)[ ─]*$/, separator: / › /g },
  tap: { line: /^ *not ok \d+ (?:- )?(?!.*# (?:TODO|SKIP))(?<name>.+)$/ },
  node: { line: /^ *✖ (?<name>.+) \([\d.]+m?s\)$/ },
  uvu: { line: /^ +FAIL +(?:\S.*? +)?"(?<name>.+)"$/ },
  pytest: { line: /^(?:FAILED|ERROR) (?<file>\S+?)::(?<name>[^\s[]+)/, separator: /::/g },
  unittest: { line: /^(?:FAIL|ERROR): (?<name>\w+) \((?!unittest\.loader)[\w.]+\)/ },
  go: { line: /^--- FAIL: (?<name>\S+) \(/ },
  cargo: { line: /^---- (?<name>\S+) stdout ----$/, separator: /::/g },
  maven: { line: /^\[ERROR\] (?:\S+\.)?(?<name>\w+)\S* +(?:-- )?Time elapsed.*<<< (?:FAILURE|ERROR)!/ },
  gradle: { line: /^(?<name>\w+ > [^(]+?)(?:\(.*\))? FAILED$/ },
  dotnet: { line: /^ +Failed (?:[\w.]+\.)?(?<name>\w+)(?:\(.*\))? \[[^\]]*s\]$/ },
  rspec: { line: /^rspec '?\.\/(?<file>\S+?)[:[]\S+ # (?<name>.+)$/ },
  minitest: { line: /^(?<name>[\w:]+#test_\S+?)(?: \[\S+\])?:$/, separator: /#|::/g },
};

/** Empty where the runner is unknown, or no test got as far as running. */
export function failingTests(output: string): FailingTest[] {
  const found = new Map<string, FailingTest>();
  // Jest prints a file's name once, above its failures.
  let jestFile: string | undefined;
  for (const whole of output.split(/\r?\n/).filter(({ length }) => length <= MAX_LINE_LENGTH)) {
    const text = whole.replace(WORKSPACE_PREFIX, '');
    jestFile = /^ ?FAIL +(?:\S+ +)?(\S+\.\w+)(?: \(.*\))?$/.exec(text)?.[1] ?? jestFile;
    for (const [runner, { line, separator }] of Object.entries(FAILURE_LINES)) {
      const groups = line.exec(text)?.groups;
      if (!groups?.name) continue;
      const name = (separator ? groups.name.replace(separator, ' > ') : groups.name).trim();
      const file = runner === 'jest' ? jestFile : groups.file;
      found.set(`${file}\0${name}`, { name, file });
      break;
    }
  }
  return [...found.values()];
}

const COVERAGE_TOO_LOW =
  /coverage threshold for \w+ \(.*\) not met|Coverage for \w+ \(.*\) does not meet|Required test coverage of \S+ not reached|Coverage failure: total of|is below the expected minimum coverage/;
const NO_TESTS = /No test files found|No tests found|\bno tests ran\b/;

/** Old tests do not cover new code, and a new package has no old tests. Neither means that a test failed. */
export function failureWithoutTests(output: string): string | undefined {
  if (failingTests(output).length > 0 || MISSING_IMPORT.test(output)) return undefined;
  if (COVERAGE_TOO_LOW.test(output)) return 'they do not reach the coverage threshold';
  return NO_TESTS.test(output) ? 'the runner finds none of them' : undefined;
}

const anyOf = (...patterns: RegExp[]) => new RegExp(patterns.map(({ source }) => source).join('|'), 'm');

const MISSING_IMPORT = anyOf(
  /Cannot find (?:module|package) ['"].*|Failed to (?:resolve import|load url) .*|does not provide an export named .*/,
  /has no exported member .*|\(0 ?, [\w.]+\) is not a (?:function|constructor)/,
  /ModuleNotFoundError: .*|ImportError: .*|AttributeError: module \S+ has no attribute .*/,
  /(?<=\.go:\d+:\d+: )(?:undefined: |no required module provides |package \S+ is not in ).*/,
  /error\[E04(?:25|32|33)\]: .*/,
  /cannot find symbol|error: package \S+ does not exist|error CS0(?:103|234|246): .*/,
  /cannot load such file .*|uninitialized constant .*/,
);

const FAILED_ASSERTION = anyOf(
  /AssertionError|AssertionFailedError|ERR_ASSERTION|^\s+expect\(.*\)\.[\w.]+\(.*\)(?: \/\/.*)?$/,
  /^E +(?:assert |Failed: )|^\s*--- FAIL: |panicked at |Assert\.\w+\(\) Failure|^\s+expected: |^Expected: /,
);

/** Whether the tests could not import something, and no assertion failed as well. */
export const isOnlyMissingImport = (output: string): boolean =>
  MISSING_IMPORT.test(output) && !FAILED_ASSERTION.test(output);
