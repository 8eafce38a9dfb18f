// Reports Jest from the results of `runCLI`, which its command line and the tools that wrap it all call.
import { beginJournal, type Ending, type Journal, type Outcome, quietly, type TestRow } from './journal.ts';

interface FileResult {
  testFilePath: string;
  testExecError?: unknown;
  testResults: { ancestorTitles: string[]; title: string; status: string }[];
}

interface Search {
  tests: { path: string }[];
}

interface Core {
  runCLI(options: Record<string, unknown>, ...rest: unknown[]): Promise<{ results: { testResults: FileResult[] } }>;
  SearchSource: { prototype: { getTestPaths(...args: unknown[]): Promise<Search> } };
}

const RUNS_NO_TESTS = ['listTests', 'showConfig', 'clearCache', 'collectTests'];

/** Its exports cannot be assigned to, so this gives others in their place. */
export function watchJest(core: unknown): Core {
  return Object.create(core as Core, { runCLI: { value: reporting(core as Core), enumerable: true } });
}

function reporting(core: Core): Core['runCLI'] {
  return async (options, ...rest) => {
    const runsTests = !RUNS_NO_TESTS.some((name) => options?.[name]);
    const journal = runsTests ? quietly(() => beginJournal('jest')) : undefined;
    if (!journal) return core.runCLI(options, ...rest);
    if (journal.isNarrowed) quietly(() => narrow(core, journal));
    const outcome = await core.runCLI(journal.isNarrowed ? { ...options, passWithNoTests: true } : options, ...rest);
    const tests = quietly(() => outcome.results.testResults.flatMap(rowsOf));
    journal.end({ state: tests ? 'finished' : 'dismissed', tests: tests ?? [], ...subsetOf(options) });
    return outcome;
  };
}

/** `--all` overrides a choice by changes. */
function subsetOf(options: Record<string, unknown> = {}): Pick<Ending, 'pickedBy' | 'since'> {
  if (options.onlyFailures) return { pickedBy: '--onlyFailures' };
  if (options.all) return {};
  if (options.lastCommit) return { pickedBy: '--lastCommit' };
  if (options.changedSince) return { pickedBy: '--changedSince', since: String(options.changedSince) };
  return options.onlyChanged ? { pickedBy: '--onlyChanged' } : {};
}

function rowsOf({ testFilePath, testExecError, testResults }: FileResult): TestRow[] {
  const rows = testResults.map(({ ancestorTitles, title, status }): TestRow => {
    const outcome: Outcome = status === 'passed' || status === 'failed' ? status : 'skipped';
    return [testFilePath, [...ancestorTitles, title].join(' > '), outcome];
  });
  return testExecError ? [...rows, [testFilePath, '', 'failed']] : rows;
}

function narrow({ SearchSource: { prototype } }: Core, { isWanted }: Journal): void {
  const { getTestPaths } = prototype;
  prototype.getTestPaths = async function (...args) {
    const search = await getTestPaths.apply(this, args);
    return { ...search, tests: search.tests.filter(({ path }) => isWanted(path)) };
  };
}
