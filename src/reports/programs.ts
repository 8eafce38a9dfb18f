// How the test files that Node ran as plain programs ended. They give no counts, so they are no report.
import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { tryOrUndefined } from '../lib/error.ts';
import { hasTestName, isCollectedTest, isInstalled, testRoleOf } from '../lib/test-paths.ts';
import { PROGRAM_SUFFIX, type ProgramEnd, type ProgramStart } from './hooks/test-program.ts';
import { fromRoot, isOutside, readLimited } from './runs.ts';

export interface TestProgram {
  /** From the repository's root. */
  file: string;
  state: 'passed' | 'failed' | 'stopped';
}

/** What else is known about the run. */
interface Setting {
  root: string;
  output: string;
  hasReport: boolean;
  /** A runner with no hook passed, and its tests may have started programs. */
  hasOuterRunner: boolean;
}

/** Each program's last run, less what a test may have made fail on purpose. */
export function readPrograms(folder: string, setting: Setting): TestProgram[] {
  const names = readdirSync(folder).filter((name) => name.endsWith(PROGRAM_SUFFIX));
  const lastRuns = new Map<string, TestProgram | undefined>();
  for (const name of names.sort()) {
    tryOrUndefined(() => {
      const lines = readLimited(join(folder, name)).trimEnd().split('\n');
      const [start, ...ends] = lines.map((line) => JSON.parse(line));
      lastRuns.set(JSON.stringify(start), judge(start, ends.at(-1), setting));
    });
  }
  return [...lastRuns.values()].filter((program) => program !== undefined);
}

function judge(start: ProgramStart, end: ProgramEnd | undefined, setting: Setting): TestProgram | undefined {
  const { root, output, hasReport, hasOuterRunner } = setting;
  const file = fromRoot(root, start.file);
  if (end?.hasRunner || start.parent === start.file || isOutside(file) || !isCollectedTest(file)) return undefined;
  const state = stateOf(start, end, setting);
  if (state === 'passed') return { file, state };

  const isNested = start.parent !== undefined && !isOutside(fromRoot(root, start.parent));
  // A folder of tests also holds servers that get killed, clean-up scripts and samples.
  const mayBeHelper = !hasTestName(file) && (!end || hasReport || isNested);
  const mayBeOnPurpose = (isNested || hasOuterRunner) && !output.includes(basename(file));
  return mayBeHelper || mayBeOnPurpose ? undefined : { file, state };
}

function stateOf({ file }: ProgramStart, end: ProgramEnd | undefined, { root, output }: Setting): TestProgram['state'] {
  if (!end) return 'stopped';
  if (end.exit !== 0) return 'failed';
  // Since version 22, Node sets the exit code for this after the last JavaScript has run.
  if (output.includes(`unsettled top-level await at ${pathToFileURL(file)}`)) return 'stopped';
  if (!end.loading) return 'passed';
  const loading = fromRoot(root, end.loading);
  const isSource = !isOutside(loading) && !isInstalled(loading) && !testRoleOf(loading);
  return isSource ? 'stopped' : 'passed';
}
