// Turns what the runners' hooks wrote into reports.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { isAbsolute, join, relative, sep } from 'node:path';
import { debug } from '../lib/debug.ts';
import { MEGABYTE } from '../lib/files.ts';
import { groupBy } from '../lib/grouping.ts';
import { plainText } from '../lib/text.ts';
import { type Beginning, type Ending, JOURNAL_SUFFIX, type TestRow } from './hooks/journal.ts';
import { type Counts, type FailedTest, nameDigest, noCounts, type RunnerReport } from './report.ts';

/** One start of a runner, with paths from the repository's root. */
export interface Run extends Beginning, Ending {
  /** The file that a hook wrote about it. */
  record?: string;
}

export interface Runs {
  runs: Run[];
  /** Whether something that should have been a report could not be read. */
  isDamaged: boolean;
}

const MAX_BYTES = 64 * MEGABYTE;
const KEPT_FAILURES = 200;
const STATES = ['finished', 'stopped', 'dismissed'];
const OUTCOMES = ['passed', 'failed', 'skipped'];

export function readLimited(file: string): string {
  const stats = statSync(file);
  if (!stats.isFile()) throw new Error('it is not a file');
  if (stats.size > MAX_BYTES) throw new Error(`it is larger than ${MAX_BYTES / MEGABYTE} MB`);
  return plainText(readFileSync(file));
}

/** Reads each file as a run. One that cannot be read is left out, with the reason in the trace. */
export function readRuns(files: readonly string[], parse: (text: string, file: string) => Run): Runs {
  const runs: Run[] = [];
  for (const file of files) {
    try {
      runs.push(parse(readLimited(file), file));
    } catch (error) {
      debug(`no test report from ${file}: ${(error as Error).message}`);
    }
  }
  return { runs, isDamaged: runs.length < files.length };
}

/** The runs in the order of their starts. `root` is the real path of the tested folder. */
export function readJournals(folder: string, root: string): Runs {
  const names = readdirSync(folder).filter((name) => name.endsWith(JOURNAL_SUFFIX));
  const files = names.sort().map((name) => join(folder, name));
  return readRuns(files, (text, record) => ({ ...parseJournal(text, root), record }));
}

function parseJournal(text: string, root: string): Run {
  const [first = '', second] = text.trimEnd().split('\n');
  const { runner, folder }: Beginning = JSON.parse(first);
  const { state, tests, pickedBy, since }: Ending = second ? JSON.parse(second) : { state: 'stopped', tests: [] };
  const isValid = typeof runner === 'string' && STATES.includes(state) && tests.every(isRow);
  if (!isValid) throw new Error('it is malformed');
  const rows = tests.map(([file, name, outcome]): TestRow => [fromRoot(root, file), name, outcome]);
  return { runner, folder: fromRoot(root, folder), state, tests: rows, pickedBy, since };
}

const isRow = ([file, name, outcome]: TestRow): boolean =>
  typeof file === 'string' && typeof name === 'string' && OUTCOMES.includes(outcome);

export const fromRoot = (root: string, path: string): string =>
  isAbsolute(path) ? relative(root, path).replaceAll(sep, '/') : path;

export const isOutside = (path: string): boolean => path === '..' || path.startsWith('../') || isAbsolute(path);

export const failedRows = ({ tests }: Run): TestRow[] => tests.filter(([, , outcome]) => outcome === 'failed');

/** Is asked about each failure that ran again later, by a key that is the same in every run of the check. */
export type RetryTest = (key: string) => boolean;

/** Where a run failed and a retry ran some of its tests again, as in `mocha || mocha`, the later outcome counts. */
export function afterRetries(runs: readonly Run[], isRetry: RetryTest): Run[] {
  const keyOf = (runner: string, file: string, name: string) => JSON.stringify([runner, file, name]);
  return runs.map((run, index) => {
    if (failedRows(run).length === 0) return run;
    const repeated = new Set<string>();
    for (const { runner, tests } of runs.slice(index + 1)) {
      for (const [file, name, outcome] of tests) {
        if (outcome !== 'skipped') repeated.add(keyOf(runner, file, name)).add(keyOf(runner, file, ''));
      }
    }
    const isReplaced = ([file, name, outcome]: TestRow) => {
      const key = keyOf(run.runner, file, name);
      return repeated.has(key) && (outcome !== 'failed' || isRetry(key));
    };
    return { ...run, tests: run.tests.filter((row) => !isReplaced(row)) };
  });
}

/** One report for each runner and folder. node:test has a run for each file. */
export function summarise(runs: readonly Run[]): RunnerReport[] {
  const groups = groupBy(runs, ({ runner, folder }) => `${runner}\0${folder}`);
  return [...groups.values()].map(reportOf);
}

function reportOf(runs: Run[]): RunnerReport {
  const { runner, folder } = runs[0] as Run;
  const rows = runs.flatMap(({ tests }) => tests);
  const byFile = groupBy(rows, ([file]) => file);
  const subsets = runs.filter(({ pickedBy }) => pickedBy).map(({ pickedBy, since }) => ({ pickedBy, since }));
  const knowsFiles = !byFile.has('');
  const forEachFile = <Value>(read: (own: TestRow[]) => Value) =>
    Object.fromEntries(knowsFiles ? [...byFile].map(([file, own]) => [file, read(own)]) : []);
  return {
    runner,
    folder,
    finished: runs.every(({ state }) => state === 'finished'),
    subsets: subsets.length > 0 ? subsets : undefined,
    totals: countsOf(rows),
    grain: knowsFiles ? 'file' : 'totals',
    parts: forEachFile(countsOf),
    digests: forEachFile(digestsOf),
    failures: runs.flatMap(failedRows).slice(0, KEPT_FAILURES).map(failureOf),
  };
}

function countsOf(rows: readonly TestRow[]): Counts {
  const counts = noCounts();
  for (const [, , outcome] of rows) counts[outcome]++;
  return counts;
}

function digestsOf(rows: readonly TestRow[]): string[] {
  const ran = rows.filter(([, , outcome]) => outcome !== 'skipped');
  return ran.map(([, name]) => nameDigest(name));
}

function failureOf([file, name]: TestRow): FailedTest {
  return name ? { name, file: file || undefined } : { name: file, file, kind: 'load' };
}
