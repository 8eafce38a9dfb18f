// Stored results. Each is keyed by all that it depends on: the command, the content, variables, tools and prerequisites.

import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isRecordPath, RECORD_FOLDERS } from '../config/paths.ts';
import type { Check, Config } from '../config/schema.ts';
import { isDependencyFile, matchPaths } from '../gates/affected.ts';
import { listTree, type TreeEntry } from '../git/objects.ts';
import { type Repo, statePath } from '../git/repo.ts';
import { cachedGit, fieldsOf, isObjectId } from '../git/run.ts';
import { makeCacheFolder, makeStateFolder } from '../git/scratch.ts';
import { debug, isDebugging } from '../lib/debug.ts';
import { commandEnvironment } from '../lib/environment.ts';
import { tryOrUndefined } from '../lib/error.ts';
import { SUBMODULE_MODE } from '../lib/file-modes.ts';
import { textOrEmpty } from '../lib/files.ts';
import { memoize } from '../lib/grouping.ts';
import { sha256 } from '../lib/hash.ts';
import { runProgram } from '../lib/program.ts';
import { evidenceTrailer } from '../records/trailers.ts';
import { isReport, type TestReport } from '../reports/report.ts';
import { steeringVariables } from '../reports/watch.ts';
import { BASE_VARIABLE, baseFor } from './base.ts';
import { digestCopiedFiles } from './copied-files.ts';
import { isUnchanged, type Neighbours } from './packages/neighbours.ts';
import type { ProvenResult } from './result.ts';

/** Version 1 took any exit code of 0 for a pass. */
const VERSION = 2;
const TREE_DIGESTS = 'trees-1';
const INPUT_TIMEOUT_MS = 60_000;

export interface StoredResult {
  exit: number;
  ms: number;
  report?: TestReport;
  scripts?: string[];
  /** See `Key`. */
  copied?: string;
  /** Only a run finds them, which spares every other project the search. */
  neighbours?: Neighbours;
}

/** The tree and the config that results belong to. */
export interface StoreSubject extends Pick<Config, 'checks' | 'isolate'> {
  tree: string;
  commit?: string;
  /** The value of GATES_BASE. By default, the base of `commit` or HEAD. */
  base?: string;
  /** The test files that the run is narrowed to. */
  onlyFiles?: readonly string[];
  /** Look up the results of runs that lacked these of the variables that steer a runner. */
  unset?: readonly string[];
}

export interface Key {
  id: string;
  /** A digest of each thing that the result depends on, by a label for the debug trace. */
  parts: Record<string, string>;
  /** An `inputs` command that failed. What it should have reported is unknown, so no pass is reused. */
  failedInput?: string;
  /** The content of what `isolate.copy` names. It is no part of the id, because a check may write there. */
  copied?: string;
}

/** The stored results of a config's checks on one tree. `known` has keys that another process has just worked out. */
export function openStore(repo: Repo, subject: StoreSubject, known: readonly [name: string, key: Key][] = []) {
  const makeKey = keyMaker(repo, subject);
  const knownKeys = new Map(known);
  const keyOf = (name: string) => knownKeys.get(name) ?? makeKey(name);
  const lastPassFile = (name: string) => join(makeStateFolder(repo, 'last-pass-1'), digestOf(name));
  const read = (name: string) => readResult(repo, keyOf(name).id);

  /** Only the debug trace reads this. A new file is quicker than an overwritten one, which ext4 writes out at once. */
  function saveLastPass(name: string, parts: Key['parts']): void {
    const file = lastPassFile(name);
    rmSync(file, { force: true });
    writeFileSync(file, JSON.stringify(parts));
  }

  function whyNotReused(name: string, stored: StoredResult | undefined): string {
    const { parts, failedInput } = keyOf(name);
    if (!subject.checks[name]?.reuse) return 'it has "reuse": false';
    if (failedInput) return `its input failed: ${failedInput}`;
    if (stored?.exit === 0) return 'a file that isolate.copy names has changed';
    if (stored) return 'its last run on this content failed';
    const last: Key['parts'] | undefined = tryOrUndefined(() => JSON.parse(readFileSync(lastPassFile(name), 'utf8')));
    const differences = Object.keys({ ...last, ...parts })
      .filter((label) => last?.[label] !== parts[label])
      .map((label) => `${label} (${last?.[label]?.slice(0, 8) ?? 'none'} → ${parts[label]?.slice(0, 8) ?? 'none'})`);
    return last && differences.length > 0 ? `its last pass differs in ${differences.join(', ')}` : 'none is stored';
  }

  return {
    /** The last result, whether or not it is reusable. */
    read,
    /** A stored pass that may stand in for a run. */
    reuse(name: string): ProvenResult | undefined {
      const [check, stored] = [subject.checks[name], read(name)];
      if (check?.reuse && stored?.exit === 0 && !keyOf(name).failedInput && stored.copied === keyOf(name).copied) {
        debug(`check ${name}: a stored pass is reused`);
        return {
          state: 'passed',
          name,
          command: check.run,
          how: 'reused',
          exit: 0,
          ms: stored.ms,
          report: stored.report,
        };
      }
      if (isDebugging) debug(`check ${name}: no pass is reused, because ${whyNotReused(name, stored)}`);
      return undefined;
    },
    /** A digest of everything that the result depends on. The first call reads the check's variables and inputs. */
    key: (name: string): string => keyOf(name).id,
    wholeKey: keyOf,
    save(result: ProvenResult): void {
      const { id, parts, copied } = keyOf(result.name);
      storeResult(repo, id, { ...result, copied });
      if (result.exit === 0) tryOrUndefined(() => saveLastPass(result.name, parts));
    },
    forget: (name: string): void => forgetResult(repo, keyOf(name).id),
  };
}

const digestOf = (value: unknown): string => sha256(JSON.stringify(value));

function keyMaker(repo: Repo, subject: StoreSubject): (name: string) => Key {
  const { checks, isolate, tree } = subject;
  const contentOf = contentReader(repo, tree);
  const variable = memoize((name) =>
    name === BASE_VARIABLE ? baseFor(repo, subject, Object.values(checks)) : process.env[name],
  );
  const runInput = memoize((command) => {
    const options = { cwd: repo.root, env: commandEnvironment(repo.root), timeout: INPUT_TIMEOUT_MS };
    const { status, output } = runProgram('bash', ['-e', '-o', 'pipefail', '-c', '--', command], options);
    return { status, output };
  });
  const copied = digestCopiedFiles(repo, isolate);
  const steering = Object.entries(steeringVariables(process.env)).filter(([name]) => !subject.unset?.includes(name));
  const keyOf = memoize((name): Key => {
    const { run, paths, env, inputs, after, role, report } = checks[name] as Check;
    const earlier = after.filter((each) => Object.hasOwn(checks, each));
    const values: [label: string, value: unknown][] = [
      ['the command', run],
      ['its role or report', [role, report]],
      ['isolate', [isolate.copy, isolate.setup]],
      ['the content of its paths', contentOf(paths)],
      ["Node's major version", process.versions.node.split('.')[0]],
      ['the test files that it is narrowed to', subject.onlyFiles ?? null],
      ...steering.map(([each, value]): [string, unknown] => [`the variable ${each}`, value]),
      ...env.map((each): [string, unknown] => [`the variable ${each}`, variable(each) ?? null]),
      ...inputs.map((each): [string, unknown] => [`the output of ${each}`, runInput(each)]),
      ...after.map((each): [string, unknown] => [`the check ${each}`, earlier.includes(each) && keyOf(each).id]),
    ];
    const parts = Object.fromEntries(values.map(([label, value]) => [label, digestOf(value)]));
    const failedInput =
      inputs.find((each) => runInput(each).status !== 0) ??
      earlier.map((each) => keyOf(each).failedInput).find(Boolean);
    return { id: digestOf([VERSION, parts]), parts, failedInput, copied };
  });
  return keyOf;
}

/** The last result. A damaged file counts as no result, so the check just runs again. */
export function readResult(repo: Repo, key: string): StoredResult | undefined {
  try {
    const stored = JSON.parse(readFileSync(fileOf(repo, key), 'utf8'));
    const isValid = [stored.exit, stored.ms].every((number) => Number.isSafeInteger(number) && number >= 0);
    if (stored.version !== VERSION || stored.key !== key || !isValid) return undefined;
    const { exit, ms, report, scripts, copied, neighbours } = stored;
    if (neighbours && !isUnchanged(repo.root, neighbours)) {
      debug(`a stored result is dropped, because one of ${neighbours.paths.join(', ')} has changed`);
      return undefined;
    }
    if (report !== undefined && !isReport(report)) return undefined;
    return {
      exit,
      ms,
      ...(report && { report }),
      ...(Array.isArray(scripts) && { scripts }),
      ...(copied && { copied }),
    };
  } catch {
    return undefined;
  }
}

function forgetResult(repo: Repo, key: string): void {
  makeStateFolder(repo, 'results');
  rmSync(fileOf(repo, key), { recursive: true, force: true });
}

export function storeResult(repo: Repo, key: string, result: StoredResult): void {
  const { exit, ms, report, scripts, copied, neighbours } = result;
  // Remove the old result first, so that a failed write cannot leave an earlier pass. A half-written file is not valid
  // JSON.
  forgetResult(repo, key);
  writeFileSync(
    fileOf(repo, key),
    JSON.stringify({ version: VERSION, key, exit, ms, report, scripts, copied, neighbours }),
  );
}

/** Whole trailer lines for those of the checks that have a pass to reuse on this tree. Runs no check. */
export function storedTrailers(
  repo: Repo,
  config: Pick<Config, 'checks' | 'isolate'>,
  tree: string,
  names = Object.keys(config.checks),
  trailerOf = evidenceTrailer,
): string[] {
  const store = openStore(repo, { ...config, tree });
  return names.flatMap((name) => store.reuse(name) ?? []).map((pass) => trailerOf(pass, tree));
}

const fileOf = (repo: Repo, key: string): string => statePath(repo, 'results', `${key}.json`);

/** Something that an earlier run showed about a command, so that the run need not be repeated. */
export function storedFact(repo: Repo, kind: string, key: readonly unknown[]) {
  const name = digestOf(key);
  return {
    isKnown: () => existsSync(statePath(repo, kind, name)),
    save: () => writeFileSync(join(makeStateFolder(repo, kind), name), ''),
    forget: () => rmSync(statePath(repo, kind, name), { force: true }),
  };
}

/** Describes the part of a tree that a result depends on, given a check's `paths`. */
function contentReader(repo: Repo, tree: string): (paths: readonly string[]) => string {
  let whole: string | undefined;
  let files: TreeEntry[] | undefined;
  const describeWhole = () => (whole ??= digestOfTree(repo, tree));

  return (paths) => {
    if (paths.length === 1 && paths[0] === '**') return describeWhole();
    files ??= listTree(repo, tree).filter(({ path }) => !isRecordPath(path));
    const matches = matchPaths(paths);
    const named = new Set(files.filter(({ path }) => matches(path)));
    // Misspelt paths would make one pass last for ever.
    if (named.size === 0) return describeWhole();
    return files
      .filter((file) => named.has(file) || file.mode === SUBMODULE_MODE || isDependencyFile(file.path))
      .map(({ mode, id, path }) => `${mode} ${id} ${path}`)
      .join('\0');
  };
}

/** The commit leaves it for the push. A file that is half written counts as none. */
function digestOfTree(repo: Repo, tree: string): string {
  if (!isObjectId(tree)) return sha256(describeAllButRecords(repo, tree));
  const known = textOrEmpty(statePath(repo, TREE_DIGESTS, tree));
  if (/^[0-9a-f]{64}$/.test(known)) return known;
  const digest = sha256(describeAllButRecords(repo, tree));
  tryOrUndefined(() => writeFileSync(join(makeCacheFolder(repo, TREE_DIGESTS), tree), digest));
  return digest;
}

/** A folder's id stands for all that is in it, so only the folders that hold records are opened. */
function describeAllButRecords(repo: Repo, tree: string): string {
  const args = ['ls-tree', '-z', '--full-tree', tree, '--', '.', ...RECORD_FOLDERS];
  return fieldsOf(cachedGit(repo, [tree], { args }))
    .filter((line) => !(line.includes(' blob ') && isRecordPath(line.slice(line.indexOf('\t') + 1))))
    .join('\0');
}
