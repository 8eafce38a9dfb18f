// How the test files that were run as plain programs ended, and the runners' own processes.
// They give no counts, so they are no report.
import { readdirSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { tryOrUndefined } from '../lib/error.ts';
import { hasTestName, isCollectedTest, isInstalled, testRoleOf } from '../lib/test-paths.ts';
import { starterOf } from './ancestry.ts';
import { type Position, PROGRAM_SUFFIX, type ProgramEnd, type ProgramStart } from './hooks/test-program.ts';
import { fromRoot, isOutside, type RetryTest, readLimited } from './runs.ts';

export interface TestProgram {
  /** From the repository's root, or a runner's name. */
  file: string;
  state: 'passed' | 'failed' | 'skipped' | 'stopped';
  /** For one that the code under test stopped: its calls that were under way, which may have been its last. */
  calls?: Position[];
}

/** How a test script tells Automake, Meson and the runners modelled on them that it cannot run here. */
const SKIP_CODE = 77;

/** What else is known about the run. */
interface Setting {
  root: string;
  output: string;
  hasReport: boolean;
  /** The runners that have reported a failure, which explains their exit code. */
  withFailures: readonly string[];
  isRetry: RetryTest;
}

/** Each program's last run or unretried failure, less what a test may have made fail on purpose. */
export function readPrograms(folder: string, setting: Setting): TestProgram[] {
  const names = readdirSync(folder).filter((name) => name.endsWith(PROGRAM_SUFFIX));
  const records = names.map((name) => ({ path: join(folder, name), time: statSync(join(folder, name)).mtimeMs }));
  const lastRuns = new Map<string, TestProgram | undefined>();
  for (const { path } of records.sort((a, b) => a.time - b.time)) {
    tryOrUndefined(() => {
      const lines = readLimited(path).trimEnd().split('\n');
      const [start, ...ends] = lines.map((line) => JSON.parse(line));
      const key = JSON.stringify([fromRoot(setting.root, start.file), start.args]);
      const hasFailed = ['failed', 'stopped'].includes(lastRuns.get(key)?.state ?? '');
      if (hasFailed && !setting.isRetry(key)) return;
      lastRuns.set(key, (start.runner ? judgeRunner : judge)(path, start, ends.at(-1), setting));
    });
  }
  return [...lastRuns.values()].filter((program) => program !== undefined);
}

/** Test scripts in other languages are named and placed like those in these two. */
const spellingsOf = (file: string) => [file, ...['.js', '.py'].map((end) => file.replace(/(?:\.\w+)?$/, end))];

export const isTestProgram = (file: string): boolean => spellingsOf(file).some(isCollectedTest);

/** A folder of tests also holds servers that get killed, clean-up scripts and samples. */
export const isNamedAsTest = (file: string): boolean => isTestProgram(file) && spellingsOf(file).some(hasTestName);

/** A runner can fail outside any test: before it starts, as on a broken config, or with an error that no test owns. */
function judgeRunner(record: string, start: ProgramStart, end: ProgramEnd | undefined, setting: Setting) {
  const { runner = '' } = start;
  if (!end?.exit || setting.withFailures.includes(runner)) return undefined;
  const isOnPurpose = starterOf(record, setting.root) !== 'command';
  return isOnPurpose ? undefined : { file: runner, state: 'failed' as const };
}

function judge(record: string, start: ProgramStart, end: ProgramEnd | undefined, setting: Setting) {
  const { root, output, hasReport } = setting;
  const file = fromRoot(root, start.file);
  if (end?.isUnknown || start.parent === start.file || isOutside(file) || !isTestProgram(file)) return undefined;
  const state = stateOf(start, end, setting);
  if (state === 'passed') return { file, state };

  const starter = starterOf(record, root);
  const hasParent = start.parent !== undefined && !isOutside(fromRoot(root, start.parent));
  const isNested = hasParent || starter === 'test file';
  const mayBeHelper = !isNamedAsTest(file) && (!end || hasReport || isNested);
  const isOnPurpose = starter === 'runner' || (isNested && !output.includes(basename(file)));
  return mayBeHelper || isOnPurpose ? undefined : { file, state, calls: end?.exit === 0 ? end.calls : undefined };
}

function stateOf({ file }: ProgramStart, end: ProgramEnd | undefined, { root, output }: Setting): TestProgram['state'] {
  if (!end || end.isCutShort) return 'stopped';
  if (end.exit !== 0) return end.exit === SKIP_CODE ? 'skipped' : 'failed';
  // Since version 22, Node sets the exit code for this after the last JavaScript has run.
  if (output.includes(`unsettled top-level await at ${pathToFileURL(file)}`)) return 'stopped';
  if (!end.caller) return 'passed';
  const caller = fromRoot(root, end.caller);
  const isSource = end.caller !== file && !isOutside(caller) && !isInstalled(caller) && !testRoleOf(caller);
  return isSource ? 'stopped' : 'passed';
}
