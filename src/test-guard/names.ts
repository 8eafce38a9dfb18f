// Compares runs by the names of their tests, for Cargo and Go, which give no counts by file.
import { posix } from 'node:path';
import { groupBy, memoize } from '../lib/grouping.ts';
import type { NamedTest, TestReport } from '../reports/report.ts';
import type { TestChange } from './change.ts';
import type { TestCase } from './read/inventory.ts';

/** Undefined unless every run names its tests. */
export function namesIn(report: TestReport): NamedTest[] | undefined {
  const namesAll = report.length > 0 && report.every(({ names }) => names);
  return namesAll ? report.flatMap(({ names = [] }) => names) : undefined;
}

/** The tests that no longer run, less those that the diff explains and those that run under another name. */
export function lostNames(base: readonly NamedTest[], tip: readonly NamedTest[], change: TestChange): string[] {
  const isExplained = explanationIn(change);
  const vanished = onlyIn(base, tip).filter((test) => !isExplained(test));
  const mayBeRenamed = withoutNewTests(onlyIn(tip, base), change.reading.added);

  const lost: NamedTest[] = [];
  for (const [kind, tests] of groupBy(vanished, (test) => test.kind)) {
    // Subtests are rows of data, which come and go with any edit.
    if (kind === 'subtest' && change.settings.length === 0) continue;
    const successors = mayBeRenamed.filter((test) => test.kind === kind);
    const lostCount = Math.max(0, tests.length - successors.length);
    const notMoved = onlyIn(tests, successors, ownName);
    lost.push(...notMoved.slice(0, lostCount));
  }
  return lost.map(({ name }) => name);
}

const fullName = ({ place, name }: NamedTest) => `${place}\0${name}`;

const partsOf = ({ name }: NamedTest) => name.split(/::|\//);

const ownName = (test: NamedTest) => partsOf(test).at(-1);

/** A name that is there twice counts twice. */
export function onlyIn<Test extends NamedTest>(
  tests: readonly Test[],
  others: readonly Test[],
  keyOf: (test: NamedTest) => string | undefined = fullName,
): Test[] {
  const unmatched = groupBy(others, keyOf);
  return tests.filter((test) => unmatched.get(keyOf(test))?.pop() === undefined);
}

/** A test that the diff adds cannot make up for an old one. */
function withoutNewTests(tests: readonly NamedTest[], added: readonly TestCase[]): NamedTest[] {
  const unmatched = groupBy(added, ({ scope }) => scope.name);
  return tests.filter((test) => test.kind || unmatched.get(ownName(test) ?? '')?.pop() === undefined);
}

/** Makes a function that tells whether a person is asked about a test's loss already, or has planned it. */
function explanationIn({ disabled, explained, reading }: TestChange): (test: NamedTest) => boolean {
  const deleted = reading.files.filter(({ path, kind }) => kind === 'delete' && explained.has(path));
  const deletedTests = deleted.flatMap(({ before }) => before.tests);
  const newVersions = new Set(reading.successors.values());
  const oldTests = [...disabled].filter((test) => !newVersions.has(test));
  const gone = new Set([...oldTests, ...deletedTests.filter(({ isModule }) => !isModule)]);
  // The tests that a macro declares are known only by their module.
  const modules = deleted.map(({ path }) => moduleOf(path));
  const unclaimed = groupBy([...[...gone].map(({ scope }) => scope.name), ...modules], String);
  // A title explains one test or module with all its cases, and not its namesakes elsewhere.
  const claims = memoize((owner: string) => unclaimed.get(owner.split('\0').at(-1) ?? '')?.pop() !== undefined);
  const ownersOf = (test: NamedTest) =>
    partsOf(test).map((_, index, parts) => [test.place, ...parts.slice(0, index + 1)].join('\0'));
  const isInDeletedFile = ({ place }: NamedTest) => deleted.some(({ path }) => `/${path}`.endsWith(`/${place}`));
  return (test) => isInDeletedFile(test) || ownersOf(test).some(claims);
}

/** Many modules have a `tests.rs`, so its folder tells it from the others. */
function moduleOf(path: string): string {
  const { dir, name } = posix.parse(path);
  return name === 'mod' || name === 'tests' ? posix.basename(dir) : name;
}
