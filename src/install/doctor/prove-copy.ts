// For `doctor --copy` and the installer: proves that the checks pass in a copy, or finds what they need there.

import { namedChecks, runChecks } from '../../checks/execute.ts';
import { isNamedLikeBuild } from '../../checks/packages/installs.ts';
import type { CheckResult } from '../../checks/result.ts';
import { roleOf } from '../../checks/roles.ts';
import { CONFIG_PATH } from '../../config/paths.ts';
import type { Check, Config } from '../../config/schema.ts';
import type { Finding } from '../../findings/finding.ts';
import type { Repo } from '../../git/repo.ts';
import { withWorkingTree } from '../../git/snapshot.ts';
import { listSome } from '../../lib/text.ts';
import { totalsOf } from '../../reports/report.ts';
import { findBuildCommands } from '../build-tools.ts';

type Subject = Pick<Config, 'checks' | 'isolate'> & { parallel?: boolean };

/** What the checks need in a copy, beyond what the config gives them. */
export interface Needs {
  build?: string;
  /** Ignored files and folders. */
  files: string[];
}

export interface CopyProof {
  /** One for each check, from the run with the settings as they are. */
  results: CheckResult[];
  passes: boolean;
  /** Where they do not pass: what they were seen to need, if anything. */
  needs?: Needs;
  /** The same as settings of `isolate`, with the build as the setup. */
  proposed?: Pick<Config['isolate'], 'copy' | 'setup'>;
  /** One finding that says so, ready to print. */
  findings: Finding[];
}

type Attempt = (needs: Needs) => Promise<CheckResult[]>;

/** Each try at doing without some of the ignored files costs a run of the checks. */
const MAX_NARROWING_RUNS = 8;

const BUILD_SECONDS = 600;

const problemIn = (results: readonly CheckResult[]) => results.find(({ state }) => state !== 'passed');
const passedIn = ({ report = [] }: CheckResult) => totalsOf(report).passed;
const hasTimedOut = (result: CheckResult) => result.state === 'failed' && result.timedOut;

/** Runs every check in a copy of the working tree, several times where that fails. It stores no result and changes no config. */
export function proveCopy(repo: Repo, config: Subject, quiet = false): Promise<CopyProof> {
  return withWorkingTree(repo, async (repoWithObjects, tree): Promise<CopyProof> => {
    const attempt: Attempt = async (needs) => {
      const { checks, isolate, parallel } = withNeeds(config, needs);
      const options = { tree, isolate, parallel, quiet, inCopy: true };
      return (await runChecks(repoWithObjects, options, namedChecks(checks))).results;
    };
    const results = await attempt({ files: [] });
    const problem = problemIn(results);
    if (!problem) {
      const note: Finding = { code: 'install/copy', severity: 'note', message: 'the checks pass in a copy' };
      return { results, passes: true, findings: [note] };
    }
    const builds = canTakeBuild(config) ? findBuildCommands(repo) : [];
    const needs = hasTimedOut(problem) ? undefined : await findNeeds(attempt, builds, problem);
    const { copy, setup } = config.isolate;
    const proposed = needs && {
      copy: [...copy, ...needs.files],
      setup: [setup, needs.build].filter(Boolean).join(' && ') || null,
    };
    return { results, passes: false, needs, proposed, findings: [notPassing(config, problem, needs)] };
  });
}

function canTakeBuild({ checks }: Subject): boolean {
  return !checks.build && !Object.entries(checks).some(([name, check]) => roleOf(name, check) === 'build');
}

function withNeeds(config: Subject, { build, files }: Needs): Subject {
  const isolate = { ...config.isolate, copy: [...config.isolate.copy, ...files] };
  if (!build) return { ...config, isolate };
  const model = Object.values(config.checks)[0] as Check;
  const others = Object.entries(config.checks).map(([name, check]) => [
    name,
    { ...check, after: [...check.after, 'build'] },
  ]);
  const buildCheck: Check = { ...model, run: build, role: 'build', after: [], timeout: BUILD_SECONDS };
  return { ...config, isolate, checks: { build: buildCheck, ...Object.fromEntries(others) } };
}

/** A build is tried before any ignored file, because the working tree's output may come from other code. */
async function findNeeds(
  attempt: Attempt,
  builds: readonly string[],
  problem: CheckResult,
): Promise<Needs | undefined> {
  const passes = async (needs: Needs) => !problemIn(await attempt(needs));
  const lacking = (result: CheckResult) => result.missingFiles?.ignored.filter((path) => !isNamedLikeBuild(path)) ?? [];
  const withFiles: Needs[] = [];
  let helpful: Needs | undefined;
  for (const build of builds) {
    const next = problemIn(await attempt({ build, files: [] }));
    // Tests that failed without the build, and only run long with it, have what they lacked.
    if (!next || (next.name !== 'build' && hasTimedOut(next))) return { build, files: [] };
    if (passedIn(next) > passedIn(problem)) helpful ??= { build, files: [] };
    withFiles.push({ build, files: lacking(next) });
  }
  for (const candidate of [...withFiles, { files: lacking(problem) }]) {
    if (candidate.files.length === 0 || !(await passes(candidate))) continue;
    const files = await narrow(candidate.files, (fewer) => passes({ ...candidate, files: fewer }));
    return candidate.build && (await passes({ files })) ? { files } : { ...candidate, files };
  }
  // Some test is broken or flaky, but others were seen to need the build.
  return helpful;
}

/** Drops the files that the checks pass without: half of them at a time, then half of that. */
async function narrow(files: string[], passes: (files: string[]) => Promise<boolean>): Promise<string[]> {
  const halves = (list: string[]) =>
    list.length > 1 ? [list.slice(0, list.length >> 1), list.slice(list.length >> 1)] : [];
  const queue = halves(files);
  let needed = files;
  for (let runs = 0; runs < MAX_NARROWING_RUNS && queue.length > 0; runs++) {
    const group = queue.shift() ?? [];
    const rest = needed.filter((path) => !group.includes(path));
    if (rest.length > 0 && (await passes(rest))) needed = rest;
    else queue.push(...halves(group));
  }
  return needed;
}

function notPassing({ isolate }: Subject, problem: CheckResult, needs: Needs | undefined): Finding {
  const message =
    problem.state === 'unproven'
      ? `${problem.name} has no result in a copy: ${problem.reason.why}`
      : `${problem.name} fails in a copy of the working tree`;
  const finding = { code: 'install/copy', severity: 'warn', message, detail: problem.tail } as const;
  if (needs) {
    const lines = [
      `The checks need this in ${CONFIG_PATH}:`,
      needs.build && `in "checks":  "build": ${JSON.stringify({ run: needs.build })}`,
      needs.files.length > 0 && `in "isolate": "copy": ${JSON.stringify([...isolate.copy, ...needs.files])}`,
      'Add it, then run: git gates doctor --copy',
    ];
    return { ...finding, fix: lines.filter(Boolean).join('\n') };
  }
  if (hasTimedOut(problem)) {
    const fix = 'To try it for as long as its own timeout allows: git gates doctor --copy';
    return { ...finding, message: `${problem.name} was still running in a copy, and was stopped`, fix };
  }
  if (problem.state === 'unproven') return { ...finding, fix: problem.reason.fix };
  const ignored = problem.missingFiles?.ignored ?? [];
  const lines = [
    ignored.length > 0 && `The copy lacks these ignored files: ${listSome(ignored)}.`,
    `If it fails in the working tree too, fix that. Otherwise, in ${CONFIG_PATH}, add a check "build" that makes`,
    'what it needs, or name local files in isolate.copy. Then run: git gates doctor --copy',
  ];
  return { ...finding, fix: lines.filter(Boolean).join('\n') };
}
