// Watches one run of a command for test runners, with no change to the command.
import { mkdirSync, readdirSync, readFileSync, realpathSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, delimiter, dirname, join, sep } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import type { Repo } from '../git/repo.ts';
import { makeStateFolder, newScratchFolder } from '../git/scratch.ts';
import { debug } from '../lib/debug.ts';
import { tryOrUndefined } from '../lib/error.ts';
import { sha256 } from '../lib/hash.ts';
import { packagePath } from '../lib/package.ts';
import { isCollectedTest } from '../lib/test-paths.ts';
import { ONLY_FILES, PRELOAD_OPTION } from './hooks/journal.ts';
import { watchJunitFiles } from './junit.ts';
import { readPrograms, type TestProgram } from './programs.ts';
import type { RunnerReport, TestReport } from './report.ts';
import { RUNNERS, STEERING_VARIABLES } from './runners.ts';
import {
  afterRetries,
  failedRows,
  isOutside,
  type Run,
  type Runs,
  readJournals,
  readLimited,
  summarise,
} from './runs.ts';

export interface WatchOptions {
  /** The folder that the command runs in. */
  root: string;
  env: NodeJS.ProcessEnv;
  /** A glob for JUnit XML files, which then are the only source. */
  junit?: string;
  /** Run only these test files, given from the root, where the runner allows it. */
  onlyFiles?: readonly string[];
}

export interface Observation {
  report?: TestReport;
  /** Whether a failing run was taken for one that a test started on purpose. */
  hasNestedFailure?: boolean;
  programs?: TestProgram[];
}

export interface Watch {
  /** The variables to run the command with. */
  env: NodeJS.ProcessEnv;
  /** Call it once the command has ended. It never throws. */
  read(log: string): Observation;
  /** Whether the output shows that a program could not load the hooks, as under Node's permission model. */
  wasRefused(output: string): boolean;
  /** Forgets what the hooks have written so far. */
  reset(): void;
  close(): void;
}

export function watchRun(repo: Repo, { root, env, junit, onlyFiles }: WatchOptions): Watch {
  const realRoot = realpathSync(root);
  if (junit) {
    const readFiles = watchJunitFiles(realRoot, junit);
    const read = () => observe(() => ({ report: reportFrom(readFiles(), []) }));
    return { env, read, wasRefused: () => false, reset() {}, close() {} };
  }
  const hooks = installHooks(repo);
  const folder = newScratchFolder(repo);
  if (onlyFiles) writeFileSync(join(folder, ONLY_FILES), JSON.stringify(onlyFiles.map((file) => join(realRoot, file))));
  // Turborepo passes on NODE_OPTIONS but no variable of ours, so the path itself names the run's folder. Node
  // shortens it without looking, so it still loads in a daemon that outlives that folder.
  const preload = `${folder.replaceAll(sep, '/')}/../../reporters/${hooks.id}/preload.cjs`;
  const option = `--require=${/[\s"\\]/.test(preload) ? JSON.stringify(preload) : preload}`;
  return {
    env: {
      ...env,
      NODE_OPTIONS: [withoutHooks(env.NODE_OPTIONS), option].filter(Boolean).join(' '),
      PYTHONPATH: [env.PYTHONPATH, hooks.folder].filter(Boolean).join(delimiter),
      GATES_REPORT_FOLDER: folder,
    },
    read: (log) => observe(() => readAll(folder, log, realRoot)),
    wasRefused: (output) => output.includes(hooks.id) && /ERR_ACCESS_DENIED|internal\/preload/.test(output),
    reset() {
      for (const name of readdirSync(folder)) rmSync(join(folder, name));
    },
    close: () => rmSync(folder, { recursive: true, force: true }),
  };
}

/** Those variables that are set and can change which tests a runner runs. */
export function steeringVariables(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const own: NodeJS.ProcessEnv = { ...env, NODE_OPTIONS: withoutHooks(env.NODE_OPTIONS) };
  return Object.fromEntries(STEERING_VARIABLES.filter((name) => own[name]).map((name) => [name, own[name]]));
}

/** NODE_OPTIONS as the user set it, where this program runs inside another check. */
const withoutHooks = (options: string | undefined): string | undefined =>
  options?.replace(PRELOAD_OPTION, '') || undefined;

/** The hooks are copied out of the package, which a check such as `npm ci && npm test` removes while it runs. */
function installHooks(repo: Repo): { id: string; folder: string } {
  const files = {
    'preload.cjs': readFileSync(packagePath('dist/hooks/preload.cjs'), 'utf8'),
    'install_gates_report.py': readFileSync(packagePath('bin/pytest-plugin.py'), 'utf8'),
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

function readAll(folder: string, log: string, root: string): Observation {
  const { runs, isDamaged } = readJournals(folder, root);
  const output = readOutput(log);
  const started = runs.filter(({ state }) => state !== 'dismissed');
  const hooked = started.map(({ runner }) => runner);
  const printed = readSummaries(output ?? '', hooked, root);
  const own = started.filter((run) => !isElsewhere(run));
  // A wrapper that swallows the output looks like a test that keeps it, so that alone is not enough.
  const hasOuterRunner = printed.some(({ totals }) => totals.passed > 0);
  const mayBeFixture = (run: Run) => hasOuterRunner || !failedRows(run).some(([file]) => isCollectedTest(file));
  const nested = own.filter((run) => output !== undefined && mayBeFixture(run) && failedUnseen(run, output, root));
  const report = reportFrom({ runs: own.filter((run) => !nested.includes(run)), isDamaged }, printed);
  const programs = readPrograms(folder, { root, output: output ?? '', hasReport: Boolean(report), hasOuterRunner });
  return { report, programs, hasNestedFailure: nested.length > 0 };
}

function readOutput(log: string): string | undefined {
  try {
    return withoutTaskLabels(stripVTControlCharacters(readLimited(log)));
  } catch (error) {
    debug(`no test report from the output in ${log}: ${(error as Error).message}`);
    return undefined;
  }
}

/** Turborepo mixes the lines of its tasks, and starts each with `PACKAGE:TASK: `. This gives each task's lines together. */
function withoutTaskLabels(output: string): string {
  if (!/^\s*• Running /m.test(output)) return output;
  const tasks = new Map<string, string>();
  for (const line of output.split('\n')) {
    const label = /^[@\w./-]+:[\w:.-]+:(?: |$)/.exec(line)?.[0] ?? '';
    const task = label.trim();
    tasks.set(task, `${tasks.get(task) ?? ''}${line.slice(label.length)}\n`);
  }
  return [...tasks.values()].join('');
}

/** A runner that works in a temporary folder is running a test's fixture. */
const isElsewhere = ({ folder, tests }: Run): boolean => isOutside(folder) && tests.every(([file]) => isOutside(file));

/** A test that starts a failing run on purpose keeps its output. A wrapper or a pipe passes it on. */
function failedUnseen(run: Run, output: string, root: string): boolean {
  const failures = failedRows(run);
  if (failures.length === 0) return false;
  const isNamed = failures.some(([file, name]) => output.includes(name.split(' > ').at(-1) || basename(file)));
  const isCounted = (RUNNERS.find(({ name }) => name === run.runner)?.read(output, root)?.totals.failed ?? 0) > 0;
  return !isNamed && !isCounted;
}

function readSummaries(output: string, hooked: readonly string[], root: string): RunnerReport[] {
  const seen = new Set(hooked);
  const reports: RunnerReport[] = [];
  for (const { name, read, alsoPrintedBy = [] } of RUNNERS) {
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
  const all = [...summarise(afterRetries(runs)), ...printed];
  const report = isDamaged ? all.filter(({ totals, finished }) => totals.failed > 0 || !finished) : all;
  if (report.length === 0) debug('no test report: no known runner was seen, or its report could not be read');
  return report.length > 0 ? report : undefined;
}
