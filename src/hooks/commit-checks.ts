// Runs a commit's checks, and hands their trailers to the commit-msg hook.
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { livePlanIds } from '../branch/live-plans.ts';
import { passLine, resultFindings, skipLine } from '../checks/format.ts';
import { configForCommit } from '../checks/local-checks.ts';
import { type CheckResult, isProven } from '../checks/result.ts';
import { checkStaged } from '../checks/run.ts';
import { namesIn, skippedByDeveloper } from '../checks/skip.ts';
import { storedTrailers } from '../checks/store.ts';
import type { Config } from '../config/schema.ts';
import { exitCodeOf, type Finding } from '../findings/finding.ts';
import type { Repo } from '../git/repo.ts';
import { tryOrUndefined } from '../lib/error.ts';
import { printable } from '../lib/text.ts';
import { formatFindings } from '../output/findings.ts';
import { marks, printError } from '../output/terminal.ts';
import { evidenceTrailer, planTrailer } from '../records/trailers.ts';

/** bin/commit-msg.sh reads this file, which is in the same folder as the message. */
const pendingFile = (repo: Repo): string => join(repo.gitDir, 'gates-trailers');
const PENDING_VERSION = 1;

/** Runs the `commit` checks on the staged tree, and leaves the trailers for commit-msg. */
export async function runCommitChecks(repo: Repo, config: Config): Promise<number> {
  const { checks, isolate, parallel } = configForCommit(repo, config);
  rmSync(pendingFile(repo), { force: true });
  const due = Object.keys(checks).filter((name) => checks[name]?.when === 'commit');
  const skippedByUser = due.length > 0 ? skippedByDeveloper(repo) : [];
  const names = due.filter((name) => !skippedByUser.includes(name));
  let plans: string[] | undefined;
  const meanwhile = () => {
    plans ??= tryOrUndefined(() => livePlanIds(repo, config.targets));
  };
  const { tree, results, skipped } = await checkStaged(repo, { checks, isolate, parallel, names, meanwhile });
  const hasResult = (name: string) => results.some((result) => result.name === name);
  const notRun = Object.keys(checks).filter((name) => !hasResult(name) && !skipped.includes(name));

  reportSkips(
    checks,
    skipped,
    notRun.filter((name) => due.includes(name)),
  );
  const findings = results.flatMap((result) => findingsAtCommit(result, checks[result.name]?.onFail === 'block'));
  report(results, findings);
  const exitCode = exitCodeOf(findings);
  if (exitCode !== 0) return exitCode;

  const trailers = [
    ...results.filter(isProven).map((result) => evidenceTrailer(result, tree)),
    ...storedTrailers(repo, { checks, isolate }, tree, notRun),
    ...(plans ?? livePlanIds(repo, config.targets)).map(planTrailer),
  ];
  writeFileSync(pendingFile(repo), [`${PENDING_VERSION} ${tree}`, ...trailers, ''].join('\n'));
  return 0;
}

function findingsAtCommit(result: CheckResult, blocksCommit: boolean): Finding[] {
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

function report(results: readonly CheckResult[], findings: readonly Finding[]): void {
  const passes = passLine(results);
  if (passes) printError(passes);
  if (findings.length === 0) return;
  const heading =
    exitCodeOf(findings) === 0
      ? `${marks.warn} The commit goes ahead, but a push needs every check to pass`
      : `${marks.block} Commit blocked: a check with "onFail": "block" did not pass`;
  printError(`${heading}\n\n${formatFindings(findings, 'git gates check')}\n`);
}
