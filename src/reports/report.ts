// A test report: what the test runners that a check started say they ran.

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
}

/** One start of one runner. A workspace's test command has one for each package that really ran. */
export interface RunnerReport {
  /** Its name in the table of runners. */
  runner: string;
  /** Where it ran, from the repository's root: '' for the root, or where that is not known. */
  folder: string;
  /** Whether it reached its own end. */
  finished: boolean;
  totals: Counts;
  /** What the keys of `parts` are. With `totals` there are none. */
  grain: 'file' | 'package' | 'totals';
  /** Counts by test file, from the repository's root, or by package. */
  parts: Record<string, Counts>;
  failures: FailedTest[];
}

/** Never empty: a run in which no runner was seen has no report. */
export type TestReport = RunnerReport[];
