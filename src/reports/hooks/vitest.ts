// Reports Vitest through one more reporter. A `--reporter` option would replace the user's own, so it is added at the start.
import { readdirSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { beginJournal, type Journal, quietly, type TestRow } from './journal.ts';

interface TestModule {
  moduleId: string;
  state(): string;
  children: { allTests(): Iterable<{ fullName: string; result(): { state: string } }> };
}

interface Vitest {
  mode?: string;
  config: { passWithNoTests?: boolean; changed?: boolean | string };
  reporters: unknown[];
  specifications: { getRelevantTestSpecifications(...args: unknown[]): Promise<{ moduleId: string }[]> };
  start(...args: unknown[]): Promise<unknown>;
}

/** A program that a Vitest run has started is not the runner. */
let isDecided = process.env.VITEST !== undefined;

/** Vitest sets this variable once it has loaded, so that importing it then changes nothing. */
export function watchVitest(): void {
  if (isDecided || process.env.VITEST === undefined) return;
  isDecided = true;
  const paths = [dirname(realpathSync(process.argv[1] ?? '.')), process.cwd()];
  const chunks = join(dirname(require.resolve('vitest/package.json', { paths })), 'dist/chunks');
  // The class is exported to users only as a type.
  for (const chunk of readdirSync(chunks).filter((name) => name.startsWith('cli-api.'))) {
    import(pathToFileURL(join(chunks, chunk)).href).then(wrapStart).catch(() => {});
  }
}

function wrapStart(exported: Record<string, { name?: string; prototype: Vitest }>): void {
  const prototype = Object.values(exported).find((each) => each?.name === 'Vitest')?.prototype;
  if (!prototype) return;
  const { start } = prototype;
  prototype.start = function (...args) {
    if (this.mode !== 'benchmark') quietly(() => addReporter(this));
    return start.apply(this, args);
  };
}

function addReporter(vitest: Vitest): void {
  // Vitest 2 has no `onTestRunEnd`, nor this field. Its totals are read from its output.
  const journal = vitest.specifications && beginJournal('vitest');
  if (!journal) return;
  const { changed } = vitest.config;
  const pickedBy = changed ? '--changed' : undefined;
  const since = typeof changed === 'string' ? changed : undefined;
  const onTestRunEnd = (modules: TestModule[], _errors: unknown[], reason: string) => {
    const tests = quietly(() => modules.flatMap(rowsOf));
    if (!tests) journal.end({ state: 'dismissed', tests: [] });
    else journal.end({ state: reason === 'interrupted' ? 'stopped' : 'finished', tests, pickedBy, since });
  };
  vitest.reporters.push({ onTestRunEnd });
  if (journal.isNarrowed) narrow(vitest, journal);
}

function rowsOf(module: TestModule): TestRow[] {
  const rows = [...module.children.allTests()].map((test): TestRow => {
    const { state } = test.result();
    return [module.moduleId, test.fullName, state === 'passed' || state === 'failed' ? state : 'skipped'];
  });
  const failedOutsideTests = module.state() === 'failed' && !rows.some(([, , outcome]) => outcome === 'failed');
  return failedOutsideTests ? [...rows, [module.moduleId, '', 'failed']] : rows;
}

function narrow({ specifications, config }: Vitest, { isWanted }: Journal): void {
  const findAll = specifications.getRelevantTestSpecifications.bind(specifications);
  specifications.getRelevantTestSpecifications = async (...args) =>
    (await findAll(...args)).filter(({ moduleId }) => isWanted(moduleId));
  config.passWithNoTests = true;
}
