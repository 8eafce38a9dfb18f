// A test report: what the test runners that a check started say they ran.
import { sha256 } from '../lib/hash.ts';

export interface Counts {
  passed: number;
  /** A test that passed on a retry is not among these. */
  failed: number;
  skipped: number;
}

export interface FailedTest {
  name: string;
  /** From the repository's root, where the runner names it. */
  file?: string;
  /** `load`: no test failed, but the file or package did, as when it cannot be loaded. Its path is the name. */
  kind?: 'load';
}

/** A test that passed or failed, as its runner printed it. */
export interface NamedTest {
  name: string;
  /** Its Go package, or its file from the crate's root where Cargo gives that. */
  place?: string;
  kind?: 'doc' | 'subtest';
}

/** One start of one runner. A workspace's test command has one for each package that really ran. */
export interface RunnerReport {
  /** Its name in the table of runners. */
  runner: string;
  /** Where it ran, from the repository's root: '' for the root, or where that is not known. */
  folder: string;
  /** Whether it reached its own end. */
  finished: boolean;
  /** One for each run that an option made leave out tests. `since` is the revision that the option named. */
  subsets?: { pickedBy?: string; since?: string }[];
  totals: Counts;
  /** What the keys of `parts` are. With `totals` there are none. */
  grain: 'file' | 'package' | 'totals';
  /** Counts by test file, from the repository's root, or by package. */
  parts: Record<string, Counts>;
  /** With counts by file: a short digest of the name of each test that ran in it. */
  digests?: Record<string, string[]>;
  failures: FailedTest[];
  /** Every test that ran, from a runner that prints names but gives no counts by file. */
  names?: NamedTest[];
}

/** Never empty: a run in which no runner was seen has no report. */
export type TestReport = RunnerReport[];

/** Every push reads a stored report, so names are kept as short digests. */
export const nameDigest = (name: string): string => sha256(name).slice(0, 8);

export const noCounts = (): Counts => ({ passed: 0, failed: 0, skipped: 0 });

export function sumCounts(all: readonly Counts[]): Counts {
  const sum = noCounts();
  for (const { passed, failed, skipped } of all) {
    sum.passed += passed;
    sum.failed += failed;
    sum.skipped += skipped;
  }
  return sum;
}

export const totalsOf = (report: TestReport): Counts => sumCounts(report.map(({ totals }) => totals));

/** Whether a value that was read from disk has the shape of a report. */
export function isReport(value: unknown): value is TestReport {
  return Array.isArray(value) && value.length > 0 && value.every(isRunnerReport);
}

function isRunnerReport(run: Partial<RunnerReport> | null): boolean {
  if (typeof run?.runner !== 'string' || typeof run.folder !== 'string') return false;
  if (!Array.isArray(run.failures) || !Array.isArray(run.names ?? []) || !run.parts) return false;
  if (!Object.values(run.digests ?? {}).every(Array.isArray)) return false;
  return [run.totals, ...Object.values(run.parts)].every(isCounts);
}

function isCounts(counts: Partial<Counts> | undefined): boolean {
  const numbers = [counts?.passed, counts?.failed, counts?.skipped];
  return numbers.every((number) => Number.isSafeInteger(number) && Number(number) >= 0);
}
