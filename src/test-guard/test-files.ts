// Recognises test files and the checks that run them, and finds edits to existing tests.

import type { Check, Config } from '../config/schema.ts';
import type { Finding } from '../findings/finding.ts';
import type { Change } from '../git/diff.ts';
import type { Repo } from '../git/repo.ts';
import { gitFields } from '../git/run.ts';
import { count } from '../lib/text.ts';

const TEST_FOLDER = /(^|\/)(tests?|specs?|__tests__|__snapshots__|e2e)\//i;
const TEST_NAME = /(^|\/)test_[^/]*$|[._-](test|spec)\.[^/]+$|(^|\/)tests?\.\w+$|[a-z](Tests?|Spec)\.\w+$/;

export const isTestFile = (path: string): boolean => TEST_FOLDER.test(path) || TEST_NAME.test(path);

/** Existing tests that lost or changed lines: the cheap way to turn a suite green. Added lines alone are no edit. */
export function editedTests(
  repo: Repo,
  { base, tree }: { base: string; tree: string },
  changes: readonly Change[],
): Finding[] {
  if (!changes.some(({ path, kind }) => kind !== 'add' && isTestFile(path))) return [];
  return gitFields(repo, [
    'diff-tree',
    '-r',
    '-z',
    '--numstat',
    '--no-renames',
    '--diff-filter=a',
    base,
    tree,
    '--',
  ]).flatMap((line): Finding[] => {
    const [, removed = '', path = ''] = /^\S+\t(\S+)\t(.*)$/s.exec(line) ?? [];
    if (removed === '0' || !isTestFile(path)) return [];
    const what = removed === '-' ? 'the content' : count(Number(removed), 'line');
    return [
      { code: 'scope/tests-edited', severity: 'note', path, message: `${what} of an existing test changed or removed` },
    ];
  });
}

export type CheckEntry = [name: string, check: Check];

const TEST_SUPPORT = /(^|\/)(testdata|fixtures|__fixtures__|__mocks__)\/|(^|\/)conftest\.py$/;
const RUNS_TESTS = /test|spec|unit|e2e|integration/i;
const RUNS_NO_TEST = /lint|format|fmt|prettier|types|type-?check|tsc|mypy|clippy/i;

/** A test, or its data or fixtures. They move together, since a test without them fails on any source. */
export const belongsToTests = (path: string): boolean => isTestFile(path) || TEST_SUPPORT.test(path);

/** The checks that run tests, judged by their names. A failing linter is not a failing test. */
export function testChecks(checks: Config['checks']): CheckEntry[] {
  const all = Object.entries(checks);
  const named = all.filter(([name]) => RUNS_TESTS.test(name));
  return named.length > 0 ? named : all.filter(([name]) => !RUNS_NO_TEST.test(name));
}
