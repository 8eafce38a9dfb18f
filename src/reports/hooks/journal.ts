// What a hook inside a runner writes: one file for each start, with a line when it begins and one when it ends.
// bin/pytest-plugin.py writes the same format.
import { existsSync, openSync, readFileSync, realpathSync, writeSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { writeAncestors } from '../../lib/ancestors.ts';

export type Outcome = 'passed' | 'failed' | 'skipped';

/** `file` is absolute. A failure outside any test, as when a file cannot load, has an empty name. */
export type TestRow = [file: string, name: string, outcome: Outcome];

export interface Beginning {
  runner: string;
  folder: string;
}

/** `dismissed` means that the runner was started for something else, such as listing tests. */
export interface Ending {
  state: 'finished' | 'stopped' | 'dismissed';
  tests: TestRow[];
  /** An option by which it chose its tests from what has changed, or from an earlier run. */
  pickedBy?: string;
  /** The revision that this option named. */
  since?: string;
}

/** In a run's folder: the only test files to run, where the run is narrowed. */
export const ONLY_FILES = 'only-files.json';
/** In a run's folder: the folder of stand-ins for interpreters, where the run has some. */
export const STAND_INS = 'stand-ins';
export const JOURNAL_SUFFIX = '.jsonl';
/** Added to the name of a failed run's file, for the processes that were above it. */
export const ANCESTORS_SUFFIX = '.ancestors';

/** Matches the option that loads the hooks. Its path leads through the run's folder: see `watch.ts`. */
export const PRELOAD_OPTION = / ?--require="?((?:(?!--require).)*?)\/\.\.\/\.\.\/reporters\/\w+\/preload\.cjs"?/;

const runFolder = PRELOAD_OPTION.exec(process.env.NODE_OPTIONS ?? '')?.[1]?.replace(/\\(.)/g, '$1');
let isBusy = false;
let hasBegun = false;

export const hasBegunJournal = (): boolean => hasBegun;

export interface Journal {
  isWanted(file: string): boolean;
  isNarrowed: boolean;
  end(ending: Ending): void;
}

/** Undefined inside a run that has begun already: a runner that a test starts is not the suite. */
export function beginJournal(runner: string): Journal | undefined {
  if (!runFolder || isBusy) return undefined;
  const { write, noteAncestors } = openJournalFile<Beginning | Ending>(JOURNAL_SUFFIX);
  const onlyFiles = readOnlyFiles(runFolder);
  write({ runner, folder: process.cwd() });
  isBusy = true;
  hasBegun = true;
  const showToChildren = hideFromChildren();
  return {
    isNarrowed: onlyFiles !== undefined,
    isWanted: (path) => !onlyFiles || onlyFiles.has(path) || onlyFiles.has(quietly(() => realpathSync(path)) ?? ''),
    end(ending) {
      quietly(() => write(ending));
      if (ending.tests.some(([, , outcome]) => outcome === 'failed')) quietly(noteAncestors);
      isBusy = false;
      showToChildren();
    },
  };
}

/** The file stays open, as tests may replace the file system or change the folder. */
export function openJournalFile<Line>(suffix: string) {
  if (!runFolder) throw new Error('no check is being watched');
  const path = join(runFolder, `${Date.now()}-${process.pid}-${process.hrtime.bigint()}${suffix}`);
  const file = openSync(path, 'wx');
  const { PATH } = process.env;
  return {
    write: (line: Line) => writeSync(file, `${JSON.stringify(line)}\n`),
    noteAncestors: () => writeAncestors(join(__dirname, 'ancestors.sh'), path + ANCESTORS_SUFFIX, PATH),
  };
}

/** Turborepo passes on only NODE_OPTIONS of our variables, and a stand-in takes itself off PATH. */
export function restoreVariables(): void {
  if (!runFolder) return;
  process.env.GATES_REPORT_FOLDER = runFolder;
  const { PYTHONPATH = '' } = process.env;
  if (!PYTHONPATH.includes(__dirname)) process.env.PYTHONPATH = [PYTHONPATH, __dirname].filter(Boolean).join(delimiter);
  const list = join(runFolder, STAND_INS);
  if (existsSync(list)) process.env.PATH = `${readFileSync(list, 'utf8')}${delimiter}${process.env.PATH}`;
}

function readOnlyFiles(folder: string): Set<string> | undefined {
  const list = join(folder, ONLY_FILES);
  return existsSync(list) ? new Set(JSON.parse(readFileSync(list, 'utf8'))) : undefined;
}

/** Tests and the programs that they start get the user's own options, until the result is called. */
function hideFromChildren(): () => void {
  const { NODE_OPTIONS = '', GATES_REPORT_FOLDER = '', PATH = '' } = process.env;
  process.env.PATH = withoutStandIns(PATH);
  const own = NODE_OPTIONS.replace(PRELOAD_OPTION, '');
  if (own.trim()) process.env.NODE_OPTIONS = own;
  else delete process.env.NODE_OPTIONS;
  delete process.env.GATES_REPORT_FOLDER;
  return () => Object.assign(process.env, { NODE_OPTIONS, GATES_REPORT_FOLDER, PATH });
}

export function withoutStandIns(path: string): string {
  const folders = path.split(delimiter);
  return folders.filter((folder) => !/\/reporters\/\w+\/stand-ins-\w+$/.test(folder)).join(delimiter);
}

/** A fault in a hook costs the report, and never the user's run. */
export function quietly<Value>(step: () => Value): Value | undefined {
  try {
    return step();
  } catch {
    return undefined;
  }
}
