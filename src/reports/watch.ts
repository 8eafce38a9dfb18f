// Watches one run of a command for test runners, with no change to the command.
import { mkdirSync, readdirSync, readFileSync, realpathSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, delimiter, dirname, join, resolve, sep } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import type { Repo } from '../git/repo.ts';
import { makeStateFolder, newScratchFolder } from '../git/scratch.ts';
import { debug } from '../lib/debug.ts';
import { ownMakeFlags } from '../lib/environment.ts';
import { tryOrUndefined } from '../lib/error.ts';
import { sha256 } from '../lib/hash.ts';
import { packagePath } from '../lib/package.ts';
import { IS_WINDOWS } from '../lib/platform.ts';
import { isCollectedTest } from '../lib/test-paths.ts';
import { starterOf } from './ancestry.ts';
import { ONLY_FILES, PRELOAD_OPTION, STAND_INS, withoutStandIns } from './hooks/journal.ts';
import { watchJunitFiles } from './junit.ts';
import { readPrograms, type TestProgram } from './programs.ts';
import { type RecipeLine, readRecipeLines } from './recipes.ts';
import type { RunnerReport, TestReport } from './report.ts';
import { RUNNERS, type Summary, steeringNames } from './runners.ts';
import {
  afterRetries,
  failedRows,
  isOutside,
  type RetryTest,
  type Run,
  type Runs,
  readJournals,
  readLimited,
  summarise,
} from './runs.ts';
import { installStandIns } from './stand-ins.ts';
import { sortTaskOutput, type TaskOutput } from './task-runners.ts';

export interface WatchOptions {
  /** The folder that the command runs in. */
  root: string;
  env: NodeJS.ProcessEnv;
  /** A glob for JUnit XML files. Where the run writes any, they are its report. */
  junit?: string;
  /** Run only these test files, given from the root, where the runner allows it. */
  onlyFiles?: readonly string[];
  /** The interpreters that are to be started through a stand-in. */
  interpreters?: readonly string[];
}

export interface Observation {
  report?: TestReport;
  programs?: TestProgram[];
  /** The files among those. Unknown where a task runner has replayed some of the run from its cache. */
  scripts?: string[];
  /** Only where there is no report. */
  recipeLines?: RecipeLine[];
  /** Whether the only failures are in totals that add up several runs, so that a retry may have made them good. */
  mayBeRetry?: boolean;
  /** The files that any Python loaded. */
  loaded?: string[];
}

export interface Watch {
  /** The variables to run the command with. */
  env: NodeJS.ProcessEnv;
  /** Call it once the command has ended. It never throws. */
  read(log: string, isRetry: RetryTest): Observation;
  /** Whether the output shows that a program could not load the hooks, as under Node's permission model. */
  wasRefused(output: string): boolean;
  /** Forgets what the hooks have written so far. */
  reset(): void;
  close(): void;
}

export function watchRun(repo: Repo, { root, env, junit, onlyFiles, interpreters = [] }: WatchOptions): Watch {
  const realRoot = realpathSync(root);
  const hooks = installHooks(repo);
  const folder = newScratchFolder(repo);
  const close = () => rmSync(folder, { recursive: true, force: true });
  const loadedFiles = join(folder, 'loaded-files');
  const readJunit = junit ? watchJunitFiles(realRoot, junit) : undefined;
  if (onlyFiles) writeFileSync(join(folder, ONLY_FILES), JSON.stringify(onlyFiles.map((file) => join(realRoot, file))));
  // Turborepo passes on NODE_OPTIONS but no variable of ours, so the path itself names the run's folder. Node
  // shortens it without looking, so it still loads in a daemon that outlives that folder.
  const preload = `${folder.replaceAll(sep, '/')}/../../reporters/${hooks.id}/preload.cjs`;
  const option = `--require=${/[\s"\\]/.test(preload) ? JSON.stringify(preload) : preload}`;
  const path = withoutStandIns(env.PATH ?? '');
  const standIns = interpreters.length > 0 ? installStandIns(hooks.folder, interpreters, path) : undefined;
  if (standIns) {
    writeFileSync(join(folder, STAND_INS), standIns);
    writeFileSync(join(folder, 'node-option'), option);
    writeFileSync(join(folder, 'root'), realRoot);
  }
  return {
    env: {
      ...env,
      ...(standIns && { PATH: `${standIns}${delimiter}${path}` }),
      NODE_OPTIONS: [withoutHooks(env.NODE_OPTIONS), option].filter(Boolean).join(' '),
      PYTHONPATH: [env.PYTHONPATH, hooks.folder].filter(Boolean).join(delimiter),
      GATES_LOADED_FILES: loadedFiles,
      GATES_REPORT_FOLDER: folder,
    },
    read(log, isRetry) {
      const seen = observe(() => readAll(folder, log, realRoot, isRetry));
      const { report } = observe(() => ({ report: readJunit && reportFrom(readJunit(), []) }));
      return { ...seen, ...(report && { report, mayBeRetry: false }), loaded: readLoaded(loadedFiles) };
    },
    wasRefused: (output) =>
      output.includes(hooks.id) && /ERR_ACCESS_DENIED|internal\/preload|\/stand-ins-/.test(output),
    reset() {
      for (const name of readdirSync(folder)) rmSync(join(folder, name));
    },
    close,
  };
}

/** Those variables that are set and can change which tests a runner runs. */
export function steeringVariables(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const own: NodeJS.ProcessEnv = { ...env, NODE_OPTIONS: withoutHooks(env.NODE_OPTIONS), MAKEFLAGS: ownMakeFlags(env) };
  const names = [...steeringNames(env), 'MAKEFLAGS', 'npm_config_ignore_scripts', 'NPM_CONFIG_IGNORE_SCRIPTS'].filter(
    (name) => own[name],
  );
  return Object.fromEntries(names.map((name) => [name, own[name]]));
}

/** NODE_OPTIONS as the user set it, where this program runs inside another check. */
const withoutHooks = (options: string | undefined): string | undefined =>
  options?.replace(PRELOAD_OPTION, '') || undefined;

/** The hooks are copied out of the package, which a check such as `npm ci && npm test` removes while it runs. */
function installHooks(repo: Repo): { id: string; folder: string } {
  const files = {
    'preload.cjs': readFileSync(packagePath('dist/hooks/preload.cjs'), 'utf8'),
    'install_gates_report.py': readFileSync(packagePath('bin/pytest-plugin.py'), 'utf8'),
    'install_gates_record.py': readFileSync(packagePath('bin/python-record.py'), 'utf8'),
    'sitecustomize.py': readFileSync(packagePath('bin/python-hook.py'), 'utf8'),
    'ancestors.sh': readFileSync(packagePath('bin/ancestors.sh'), 'utf8'),
    // Unlike PYTEST_PLUGINS, an entry point does no harm where the command sets its own PYTHONPATH.
    'install_gates-1.dist-info/entry_points.txt': '[pytest11]\ninstall_gates_report = install_gates_report\n',
    'install_gates-1.dist-info/METADATA': 'Metadata-Version: 2.1\nName: install-gates\nVersion: 1\nLicense: MIT\n',
  };
  const id = sha256(JSON.stringify(files)).slice(0, 16);
  const folder = join(makeStateFolder(repo, 'reporters'), id);
  for (const [name, text] of Object.entries(files)) {
    const file = join(folder, name);
    if (tryOrUndefined(() => readFileSync(file, 'utf8')) === text) continue;
    mkdirSync(dirname(file), { recursive: true });
    // Another run may be loading it.
    const draft = `${file}.${process.pid}`;
    writeFileSync(draft, text);
    renameSync(draft, file);
  }
  return { id, folder };
}

function observe(read: () => Observation): Observation {
  try {
    return read();
  } catch (error) {
    debug(`no test report: ${(error as Error).message}`);
    return {};
  }
}

function readLoaded(file: string): string[] {
  const paths = new Set((tryOrUndefined(() => readFileSync(file, 'utf8')) ?? '').split('\0'));
  return [...paths].filter(Boolean).map((path) => resolve(path));
}

function readAll(folder: string, log: string, root: string, isRetry: RetryTest): Observation {
  const { runs, isDamaged } = readJournals(folder, root);
  const { live, replayed } = readOutput(log);
  const started = runs.filter(({ state }) => state !== 'dismissed');
  const hooked = started.map(({ runner }) => runner);
  const summaries = [...readSummaries(live, hooked, root), ...readSummaries(replayed, [], root)];
  const printed = summaries.map(({ isSum, ...report }) => report);
  const failing = summaries.filter(({ totals }) => totals.failed > 0);
  const known = [...started, ...unprintedFailures(runs, failing)];
  const own = known.filter((run) => !isFixture(run) && !failedOnPurpose(run, live, root));
  const report = reportFrom({ runs: afterRetries(own, isRetry), isDamaged }, printed);
  const withFailures = [...runs.filter((run) => failedRows(run).length > 0), ...failing].map(({ runner }) => runner);
  const programs = readPrograms(folder, { root, output: live, hasReport: Boolean(report), withFailures, isRetry });
  const mayBeRetry = failing.length > 0 && failing.every(({ isSum, totals }) => isSum && totals.passed > 0);
  const recipeLines = report || IS_WINDOWS ? undefined : readRecipeLines(folder, root);
  const scripts = replayed.trim() ? undefined : [...new Set(programs.map(({ file }) => file))];
  return { report, programs, scripts, recipeLines, mayBeRetry };
}

/** A hook that leaves the counts to the output still notes failures, as a wrapper may keep that output. */
function unprintedFailures(runs: readonly Run[], printed: readonly RunnerReport[]): Run[] {
  const failed = runs.filter((run) => run.state === 'dismissed' && failedRows(run).length > 0);
  const unprinted = failed.filter((run) => !printed.some(({ runner }) => runner === run.runner));
  return unprinted.map((run) => ({ ...run, state: 'finished' }));
}

function readOutput(log: string): TaskOutput {
  try {
    return sortTaskOutput(stripVTControlCharacters(readLimited(log)));
  } catch (error) {
    debug(`no test report from the output in ${log}: ${(error as Error).message}`);
    return { live: '', replayed: '' };
  }
}

/** What passes outside the repository is not this commit's tests. */
function isFixture(run: Run): boolean {
  return isOutside(run.folder) && run.tests.every(([file]) => isOutside(file)) && failedRows(run).length === 0;
}

/** A test that starts a failing run on purpose runs a sample, and keeps its output. A wrapper does neither. */
function failedOnPurpose(run: Run, output: string, root: string): boolean {
  const failures = failedRows(run);
  if (failures.length === 0 || !run.record) return false;
  const starter = starterOf(run.record, root);
  if (starter !== 'test file') return starter === 'runner';
  const isOwnTest = failures.some(([file]) => !isOutside(file) && isCollectedTest(file));
  const isNamed = failures.some(([file, name]) => output.includes(name.split(' > ').at(-1) || basename(file)));
  return !isOwnTest && !isNamed;
}

function readSummaries(output: string, hooked: readonly string[], root: string) {
  const seen = new Set(hooked);
  const reports: (RunnerReport & Summary)[] = [];
  for (const { name, read, alsoPrintedBy = [] } of output ? RUNNERS : []) {
    const isCounted = [name, ...alsoPrintedBy].some((runner) => seen.has(runner));
    const summary = isCounted ? undefined : read(output, root);
    if (!summary) continue;
    seen.add(name);
    reports.push({ runner: name, folder: '', finished: true, grain: 'totals', parts: {}, failures: [], ...summary });
  }
  return reports;
}

/** With a part missing the counts would be wrong, but a failure in the rest is still a failure. */
function reportFrom({ runs, isDamaged }: Runs, printed: readonly RunnerReport[]): TestReport | undefined {
  const all = [...summarise(runs), ...printed];
  const report = isDamaged ? all.filter(({ totals, finished }) => totals.failed > 0 || !finished) : all;
  if (report.length === 0) debug('no test report: no known runner was seen, or its report could not be read');
  return report.length > 0 ? report : undefined;
}
