// Runs a commit's checks, and hands their trailers to the commit-msg hook.
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { livePlanIds } from '../branch/live-plans.ts';
import { passLine, resultFindings, skipLine } from '../checks/format.ts';
import { configForCommit, evidenceWriter } from '../checks/local-checks.ts';
import { type CheckResult, isProven } from '../checks/result.ts';
import { onlyAffected } from '../checks/run.ts';
import { backgroundFailures, backgroundLine } from '../checks/runs/format.ts';
import { takeUntoldFailures } from '../checks/runs/outcomes.ts';
import { lateTrailers, notePending } from '../checks/runs/trail.ts';
import { developerSettings, namesIn } from '../checks/skip.ts';
import { storedTrailers } from '../checks/store.ts';
import type { Config } from '../config/schema.ts';
import { exitCodeOf } from '../findings/finding.ts';
import type { GitSetting, Repo } from '../git/repo.ts';
import { tryOrUndefined } from '../lib/error.ts';
import { once } from '../lib/grouping.ts';
import { packagePath } from '../lib/package.ts';
import { printable } from '../lib/text.ts';
import { formatFindings, type ShownFinding } from '../output/findings.ts';
import { marks, printError } from '../output/terminal.ts';
import { pendingTrailer, planTrailer } from '../records/trailers.ts';
import { waitForChecks } from './commit-wait.ts';
import type { Staged } from './staged.ts';

/** bin/commit-msg.sh reads this file, which is in the same folder as the message. */
const pendingFile = (repo: Repo): string => join(repo.gitDir, 'gates-trailers');
const PENDING_VERSION = 2;

/** What came before the checks in the hook, or runs beside them. */
interface OtherHookSteps {
  /** No task has run since the hook began. */
  ranNoTasks?: boolean;
  /** Runs while the checks are being prepared. None starts unless it passes. */
  lint?(): boolean;
}

/** Runs the `commit` checks on the staged tree, and leaves the trailers for commit-msg. */
export async function runCommitChecks(
  repo: Repo,
  config: Config,
  staged: Staged,
  otherSteps: OtherHookSteps = {},
): Promise<number> {
  rmSync(pendingFile(repo), { force: true });
  const { repoWithTree, tree, gitSettings } = staged;
  const { ranNoTasks, lint = () => true } = otherSteps;
  const passesLint = once(lint);
  const settings = developerSettings(gitSettings);
  const policy = configForCommit(repo, config);
  const { checks, isolate, parallel } = policy;
  const due = Object.keys(checks).filter((name) => checks[name]?.when === 'commit');
  const names = due.filter((name) => !settings.skip.includes(name));
  let plans: string[] | undefined;
  const meanwhile = () => {
    plans ??= tryOrUndefined(() => livePlanIds(repo, config.targets));
  };
  const request = onlyAffected(repo, { checks, isolate, parallel, names, tree, scope: config.scope, ranNoTasks });
  const waitPolicy = { ...policy, wait: config.wait, ownWait: settings.wait };
  const overlapped = { isWanted: passesLint, meanwhile };
  const { results, pending, knownSlow, advice } = await waitForChecks(repoWithTree, request, waitPolicy, overlapped);
  if (!passesLint()) return 1;
  const isLeftOut = (name: string) => !pending.includes(name) && !results.some((result) => result.name === name);
  const findings = results.flatMap((result) => findingsAtCommit(result, checks[result.name]?.onFail === 'block'));
  const exitCode = exitCodeOf(findings);
  const unaffected = exitCode === 0 ? names.filter(isLeftOut) : [];
  const notAsked = Object.keys(checks).filter((name) => !names.includes(name) && isLeftOut(name));

  const passesNow = (name: string) => results.some((result) => result.name === name && result.state === 'passed');
  const earlierFailures = backgroundFailures(takeUntoldFailures(repo).filter(({ result }) => !passesNow(result.name)));
  if (earlierFailures) printError(`${earlierFailures}\n`);
  reportSkips(
    checks,
    unaffected,
    notAsked.filter((name) => due.includes(name)),
  );
  report(results, findings);
  if (exitCode !== 0) return exitCode;
  if (pending.length > 0) {
    notePending(repo);
    printError(backgroundLine(pending, knownSlow));
  }
  if (advice) printError(advice);

  const trailerOf = evidenceWriter(repo, config);
  const trailers = [
    ...results.filter(isProven).map((result) => trailerOf(result, tree)),
    ...storedTrailers(repo, { checks, isolate }, tree, notAsked, trailerOf),
    ...pending.map((name) => pendingTrailer(name, tree)),
    ...lateTrailers(repo, tree, trailerOf),
    ...(plans ?? livePlanIds(repo, config.targets)).map(planTrailer),
  ];
  const settingLines = messageSettings(gitSettings);
  writeFileSync(pendingFile(repo), [`${PENDING_VERSION} ${tree}`, ...settingLines, ...trailers, ''].join('\n'));
  return 0;
}

/** The git settings that bin/trailers.awk needs, as bin/commit-msg.sh would get them from git. */
function messageSettings(gitSettings: readonly GitSetting[]): string[] {
  const keys = new RegExp(readFileSync(packagePath('bin/message-settings.txt'), 'utf8').trim());
  const needed = gitSettings.filter(({ key }) => keys.test(key));
  return needed.map(({ key, value }) => `${key} ${value.split('\n')[0]}`);
}

function findingsAtCommit(result: CheckResult, blocksCommit: boolean): ShownFinding[] {
  return resultFindings(result).map((finding) => (blocksCommit ? finding : { ...finding, severity: 'warn' }));
}

function reportSkips(checks: Config['checks'], unaffected: readonly string[], skippedByUser: readonly string[]): void {
  // A name in git's config may be meant for another repository.
  const unknown = namesIn(process.env.GATES_SKIP).filter((name) => !Object.hasOwn(checks, name));
  const lines = [
    skipLine(unaffected),
    skippedByUser.length > 0 &&
      `${marks.note} ${skippedByUser.join(', ')} skipped at your request, but still needed for a push`,
    unknown.length > 0 &&
      `${marks.warn} GATES_SKIP names ${printable(unknown.join(', '))}, but the checks are: ${Object.keys(checks).join(', ') || 'none'}`,
  ];
  for (const line of lines) if (line) printError(line);
}

function report(results: readonly CheckResult[], findings: readonly ShownFinding[]): void {
  const passes = passLine(results);
  if (passes) printError(passes);
  if (findings.length === 0) return;
  const heading =
    exitCodeOf(findings) === 0
      ? `${marks.warn} The commit goes ahead, but a push needs every check to pass`
      : `${marks.block} Commit blocked: a check with "onFail": "block" did not pass`;
  printError(`${heading}\n\n${formatFindings(findings, 'git gates check')}\n`);
}
