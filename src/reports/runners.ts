// The table of test runners. To add one, add an entry.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { textOrEmpty } from '../lib/files.ts';
import { programName, readOptions } from '../lib/shell.ts';
import { type Counts, type FailedTest, type NamedTest, noCounts, type RunnerReport, sumCounts } from './report.ts';

/** What a runner's output says. Unless it says otherwise: it finished, and these are only totals. */
export interface Summary extends Partial<Omit<RunnerReport, 'runner' | 'folder'>> {
  totals: Counts;
  /** Whether it adds up several runs, of which one may have been a retry. */
  isSum?: boolean;
}

export interface Runner {
  name: string;
  /** Variables that can change which tests it runs. */
  steeredBy?: (string | RegExp)[];
  /**
   * Reads its own summary from a check's output. A runner that has a hook in `hooks/`, which gives counts for each file
   * and can narrow a run to some files, is read this way only where the hook did not reach it.
   */
  read(output: string, root: string): Summary | undefined;
  /** For a runner with no hook: matches its program's name and the first argument. */
  command?: RegExp;
  /** Other runners that can print the same, and must not be counted twice. */
  alsoPrintedBy?: string[];
}

export const RUNNERS: Runner[] = [
  {
    name: 'node:test',
    steeredBy: ['NODE_OPTIONS'],
    read: summaries(/^[#ℹ] tests \d+\n[#ℹ] suites \d+\n(?:[#ℹ] \w+ \d+\n)+/gm, (text) => ({
      passed: after(text, 'pass'),
      failed: after(text, 'fail', 'cancelled'),
      skipped: after(text, 'skipped', 'todo'),
    })),
  },
  { name: 'jest', read: summaries(/^(?:Test Suites: .*\n)?Tests: +(?:\d+ \w+, )*\d+ total$/gm, belowFiles) },
  {
    name: 'vitest',
    read: summaries(/^(?: +Test Files .*\n)? +Tests {2}(?:\d+ [\w |]+ \(\d+\)|no tests)$/gm, belowFiles),
  },
  {
    name: 'mocha',
    steeredBy: ['MOCHA_OPTIONS'],
    read: summaries(/^ {2}\d+ passing \(\w+\)\n(?: {2}\d+ (?:pending|failing)\n)*/gm, inWords),
  },
  {
    name: 'pytest',
    steeredBy: ['PYTEST_ADDOPTS', 'PYTEST_PLUGINS', 'PYTEST_DISABLE_PLUGIN_AUTOLOAD'],
    read: readPytest,
  },
  {
    name: 'uvu',
    command: /^uvu /,
    read: summaries(/^ {2}Total: +\d+\n {2}Passed: +\d+\n {2}Skipped: +\d+$/gm, (text) => ({
      passed: after(text, 'Passed:'),
      failed: after(text, 'Total:') - after(text, 'Passed:'),
      skipped: after(text, 'Skipped:'),
    })),
  },
  {
    name: 'unittest',
    command: /^unittest /,
    steeredBy: ['PYTHONOPTIMIZE'],
    read: readUnittest,
  },
  { name: 'bun', command: /^bun test$/, steeredBy: ['BUN_OPTIONS'], read: readBun },
  {
    name: 'cargo',
    command: /^cargo (?:test|nextest)$/,
    steeredBy: [/^CARGO_\w+_(RUNNER|RUSTFLAGS|DEBUG_ASSERTIONS|OVERFLOW_CHECKS)$/, 'RUSTFLAGS'],
    read: readCargo,
  },
  { name: 'go', command: /^go test$/, steeredBy: ['GOFLAGS', 'TESTBRIDGE_TEST_ONLY'], read: readGo },
  {
    name: 'tap',
    command: /^(?:tape?|ava|bats|prove) /,
    read: readTap,
    alsoPrintedBy: ['node:test', 'mocha', 'vitest', 'jest', 'pytest'],
  },
  // These are read from the files that `checks.NAME.report` names.
  {
    name: 'junit',
    command: /^(?:jasmine|rspec|phpunit|ctest) |^(?:playwright|deno) test$/,
    steeredBy: ['MAVEN_ARGS', 'MAVEN_OPTS', 'GRADLE_OPTS', 'SPEC_OPTS'],
    read: () => undefined,
  },
];

/** The names of the variables that steer a runner. A pattern stands for those in `env` that it matches. */
export function steeringNames(env: NodeJS.ProcessEnv): string[] {
  const namesOf = (each: string | RegExp) =>
    typeof each === 'string' ? [each] : Object.keys(env).filter((name) => each.test(name));
  return RUNNERS.flatMap(({ steeredBy = [] }) => steeredBy).flatMap(namesOf);
}

const INTERPRETER = /^(?:node|python[\d.]*|(?:ba|da|z)?sh|ruby|perl|php)$/i;

/** A command without its interpreter and that one's options. Empty where it runs text, or `node --test`. */
export function scriptOf(words: readonly string[]): readonly string[] {
  const [program = '', ...args] = words;
  if (!INTERPRETER.test(programName(program))) return words;
  const { options, operands } = readOptions(args, { valued: '-o -r --require --import -W -X', stopsAtOperand: true });
  return options.some(({ name }) => name === '-c' || name === '--test') ? [] : operands;
}

/** The name of the runner with no hook that a command starts. */
export function runnerStartedBy(words: readonly string[]): string | undefined {
  const [script = '', argument = ''] = scriptOf(words);
  const inPackage = /.*node_modules\/(?:\.bin\/\.\.\/)?@?(\w[^/]*)\//.exec(script)?.[1];
  return RUNNERS.find(({ command }) => command?.test(`${inPackage ?? programName(script)} ${argument}`))?.name;
}

const matches = (text: string, pattern: RegExp): string[] => text.match(pattern) ?? [];

/** Adds up every summary that the output has. */
function summaries(pattern: RegExp, countsOf: (summary: string) => Counts): Runner['read'] {
  return (output) => {
    const found = matches(output, pattern);
    return found.length > 0 ? { totals: sumCounts(found.map(countsOf)), isSum: found.length > 1 } : undefined;
  };
}

function sumOfMatches(text: string, pattern: string): number {
  return [...text.matchAll(new RegExp(pattern, 'g'))].reduce((sum, [, number]) => sum + Number(number), 0);
}

/** The numbers that follow these labels, as in `pass 3` or `errors=1`. */
function after(text: string, ...labels: string[]): number {
  return sumOfMatches(text, `(?:${labels.join('|')})[ =]+(\\d+)`);
}

/** Reads `3 passed, 1 failed`, in the words of any runner. */
function inWords(text: string): Counts {
  const before = (words: string) => sumOfMatches(text, `(\\d+) (?:${words})\\b`);
  return {
    passed: before('pass|passed|passing|xpassed|expected fail'),
    failed: before('fail|failed|failing|errors?'),
    skipped: before('skip|skipped|pending|todo|ignored|xfailed'),
  };
}

/** Reads a line of tests below a line of files. A file that cannot load fails with no failing test. */
function belowFiles(text: string): Counts {
  const lines = text.split('\n').map(inWords);
  const tests = lines.at(-1) as Counts;
  return { ...tests, failed: Math.max(...lines.map(({ failed }) => failed)) };
}

function readPytest(output: string): Summary | undefined {
  const ends = matches(output, /^(?:=+ )?\d+ (?:passed|failed|skipped|errors?)(?:, \d+ [\w ]+)* in \d+\.\d\ds\b/gm);
  const starts = matches(output, /^=+ test session starts =+$/gm);
  // A run that only lists tests ends with such a line too.
  const lastLines = matches(output, /^=+ .* in \d+\.\d+ ?s.* =+$/gm);
  const finished = lastLines.length >= starts.length && !/^!+ _pytest\.outcomes\.Exit/m.test(output);
  if (ends.length === 0 && finished) return undefined;
  return { totals: sumCounts(ends.map(inWords)), finished, isSum: ends.length > 1 };
}

const unittestSummaries = summaries(/^Ran \d+ tests? in [\d.]+s\n\n(?:OK|FAILED|NO TESTS RAN).*/gm, (text) => {
  const failed = after(text, '(?<!expected )failures', 'errors', 'unexpected successes');
  const skipped = after(text, 'skipped', 'expected failures');
  // Each failing subtest counts, so there can be more failures than tests.
  return { passed: Math.max(0, after(text, 'Ran') - failed - skipped), failed, skipped };
});

/** A skipped class or subtest is among the skips, but not among the tests that ran. The marks of passes then say more. */
function readUnittest(output: string, root: string): Summary | undefined {
  const summary = unittestSummaries(output, root);
  if (!summary?.totals.skipped) return summary;
  const progress = matches(output, /^[.sxuEF]+(?=\n-{70}\nRan )/gm).join('');
  const marked = matches(progress, /\./g).length + matches(output, / \.\.\. ok$/gm).length;
  const ran = sumOfMatches(output, '\\nRan (\\d+) tests? in ');
  const passed = Math.max(summary.totals.passed, Math.min(marked, ran));
  return { ...summary, totals: { ...summary.totals, passed } };
}

function readBun(output: string): Summary | undefined {
  const starts = matches(output, /^bun test v\d/gm);
  const ends = matches(output, /^ +\d+ pass\n(?: +\d+ .*\n|snapshots: .*\n)*Ran \d+ tests? across/gm);
  if (starts.length + ends.length === 0) return undefined;
  // With `--pass-with-no-tests` or `--changed` it may have nothing to sum up.
  const empty = matches(output, /^(?:error: )?(?:No tests found|0 test files|The following filters did not match)/gm);
  const finished = ends.length + empty.length >= starts.length;
  return { totals: sumCounts(ends.map(inWords)), finished, isSum: ends.length > 1 };
}

function readCargo(output: string, root: string): Summary | undefined {
  const starts = matches(output, /^running \d+ tests?$/gm);
  const ends = matches(output, /^test result: (?:ok|FAILED)\. \d+ passed;.*/gm);
  // Other programs say "running 3 tests" too, and with `--quiet` Cargo says nothing else.
  const namesProgram = /^ +(?:Running .*[/\\]deps[/\\]|Doc-tests )/m.test(output);
  const isQuiet = /^\nrunning \d+ tests?$/m.test(output) && existsSync(join(root, 'Cargo.toml'));
  const isCargo = ends.length > 0 || namesProgram || isQuiet;
  if (!isCargo || starts.length + ends.length === 0) return undefined;
  const failures = namedBy(output, /^---- (\S+) stdout ----$/gm);
  const totals = sumCounts(ends.map(inWords));
  // No file's name shows that a crate has tests, so a filter that leaves none must.
  if (totals.passed + totals.failed === 0) totals.skipped += sumOfMatches(ends.join('\n'), '(\\d+) filtered out');
  const names = cargoNames(output);
  // With `--quiet` it prints only dots.
  const namesAll = names.length === totals.passed + totals.failed;
  // Of several runs, one may have got no further.
  const unbuilt = namedBy(output, /^error: could not compile `([^`]+)`/gm);
  if (totals.failed === 0) failures.push(...unbuilt.map(({ name }): FailedTest => ({ name, kind: 'load' })));
  totals.failed ||= unbuilt.length;
  return {
    totals,
    finished: ends.length >= starts.length,
    failures,
    isSum: ends.length > 1,
    ...(namesAll && { names }),
  };
}

function cargoNames(output: string): NamedTest[] {
  const names: NamedTest[] = [];
  let place: string | undefined;
  for (const [, program, title] of output.matchAll(/^ +Running (\S+)|^test (.+?) \.\.\. (?!ignored)/gm)) {
    if (program) place = program === 'unittests' ? undefined : program;
    if (!title) continue;
    // As in `a::b - should panic`, or `src/a.rs - b (line 3)` for an example.
    const [first = '', second = ''] = title.split(' - ');
    const isExample = second.includes('(line ');
    names.push(
      isExample ? { name: second.split('(line ')[0]?.trim() ?? '', place: first, kind: 'doc' } : { name: first, place },
    );
  }
  return names;
}

/** Go names passing tests only with `-v`, so each package counts as one. Those of the root's module go by their folders. */
function readGo(output: string, root: string): Summary | undefined {
  const lines = [...output.matchAll(/^(ok {2}|FAIL|\? {3})\t(\S+)[\t ](.*)$/gm)];
  if (lines.length === 0) return undefined;
  const module = /^module\s+"?([^\s"]+)/m.exec(textOrEmpty(join(root, 'go.mod')))?.[1];
  const folderOf = (name: string) =>
    `${name}/`.startsWith(`${module}/`) ? name.slice(`${module}/`.length) || '.' : name;
  const parts = new Map<string, Counts>();
  const onlySkipped = goPackagesThatSkipped(output);
  for (const [, verdict = '', name = '', remark = ''] of lines) {
    if (verdict.startsWith('?') || remark.includes('[no tests to run]')) continue;
    const outcome = verdict === 'FAIL' ? 'failed' : onlySkipped.includes(name) ? 'skipped' : 'passed';
    parts.set(folderOf(name), { ...(parts.get(folderOf(name)) ?? noCounts()), [outcome]: 1 });
  }
  const totals = sumCounts([...parts.values()]);
  const unbuilt = namedBy(output, /^FAIL\t(\S+) \[\w+ failed\]$/gm).map(
    ({ name }): FailedTest => ({ name: folderOf(name), kind: 'load' }),
  );
  const failures = totals.failed > 0 ? [...namedBy(output, /^--- FAIL: (\S+) \(/gm), ...unbuilt] : [];
  // A panic ends a package's run before its later tests.
  const finished = totals.failed === 0 || !/^panic: /m.test(output);
  const names = /^=== RUN /m.test(output) && goNames(output, folderOf);
  const isSum = [...parts.values()].every(({ passed, failed }) => passed >= failed);
  return {
    totals,
    finished,
    grain: 'package',
    parts: Object.fromEntries(parts),
    failures,
    isSum,
    ...(names && { names }),
  };
}

/** Only `-v` shows that a package's tests all skipped themselves. */
function goPackagesThatSkipped(output: string): string[] {
  // Each package's name follows the lines of its tests.
  const pieces = output.split(/^(?:ok {2}|FAIL)\t(\S+)/m);
  const hasOnlySkips = (lines = '') => lines.includes('--- SKIP: ') && !lines.includes('--- PASS: ');
  return pieces.filter((_, index) => index % 2 === 1 && hasOnlySkips(pieces[index - 1]));
}

/** A package's own line follows those of its tests. */
function goNames(output: string, folderOf: (name: string) => string): NamedTest[] {
  const byPackage = new Map<string, NamedTest[]>();
  let names = new Set<string>();
  for (const [, name, packageName = ''] of output.matchAll(/--- (?:PASS|FAIL): (\S+) \(|^(?:ok {2}|FAIL)\t(\S+)/gm)) {
    if (name) {
      names.add(name);
      continue;
    }
    const place = folderOf(packageName);
    const tests = [...names].map(
      (each): NamedTest => ({ name: each, place, kind: each.includes('/') ? 'subtest' : undefined }),
    );
    if (tests.length > 0) byPackage.set(place, tests);
    names = new Set();
  }
  return [...byPackage.values()].flat();
}

/** Only the top level is read: a failing subtest fails its parent. */
function readTap(output: string): Summary | undefined {
  const plans = matches(output, /^1\.\.\d+(?= #|$)/gm);
  const points = matches(output, /^(?:not )?ok(?: \d+(?: .*)?| - .*)$/gm);
  const streams = matches(output, /^TAP version \d+$/gm);
  if (streams.length === 0 && (plans.length === 0 || points.length === 0)) return undefined;
  const ran = points.filter((line) => !/# *(?:skip|todo)/i.test(line));
  const failed = ran.filter((line) => line.startsWith('not'));
  const planned = sumOfMatches(plans.join(' '), '\\.\\.(\\d+)');
  return {
    totals: { passed: ran.length - failed.length, failed: failed.length, skipped: points.length - ran.length },
    finished: plans.length >= streams.length && points.length >= planned && !/^Bail out!/m.test(output),
    isSum: plans.length > 1,
    failures: failed.map((line) => ({ name: line.replace(/^not ok(?: \d+)?(?: -)? ?/, '') })),
  };
}

function namedBy(output: string, pattern: RegExp): FailedTest[] {
  return [...output.matchAll(pattern)].map(([, name = '']) => ({ name }));
}
