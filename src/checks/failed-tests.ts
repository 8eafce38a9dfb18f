// Reads the output of a failed test run, to tell a missing import from a failed assertion.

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
