// `git gates check`: runs the checks on the working tree.

import { passLine, resultFindings, skipLine } from '../checks/format.ts';
import { configForChecks } from '../checks/local-checks.ts';
import type { CheckResult } from '../checks/result.ts';
import { checkWorkingTree } from '../checks/run.ts';
import { cancelRuns } from '../checks/runs/caller.ts';
import { CONFIG_PATH } from '../config/paths.ts';
import { requireWorkingConfig } from '../config/read.ts';
import type { Config } from '../config/schema.ts';
import { decide, exitCodeOf } from '../findings/finding.ts';
import type { CheckJson } from '../findings/json/check.ts';
import { openRepo, type Repo } from '../git/repo.ts';
import { GatesError } from '../lib/error.ts';
import { count } from '../lib/text.ts';
import { formatFindings } from '../output/findings.ts';
import { marks, print, printJson } from '../output/terminal.ts';
import { totalsOf } from '../reports/report.ts';
import { type Command, command, jsonOption } from './command.ts';

export const checkCommand: Command = command({
  usage: 'check [names..]',
  summary: 'Run the checks on the working tree',
  options: (parser) =>
    parser
      .positional('names', { type: 'string', array: true, describe: 'The checks to run; all by default' })
      .option('force', { type: 'boolean', describe: 'Run even where this content has passed before' })
      .option('verbose', { type: 'boolean', describe: "Print each check's output as it comes" })
      .option('fix', { type: 'boolean', describe: 'First run the staged tasks on the changed files' })
      .option('all', { type: 'boolean', describe: 'With --fix: on all tracked files' })
      .option('cancel', { type: 'boolean', describe: 'End the runs that are under way, in every worktree' })
      .option('json', jsonOption),
  async run({ names = [], force, verbose, fix, all, cancel, json }) {
    if (all && !fix) throw new GatesError('--all goes with --fix', 'To fix every file: git gates check --fix --all');
    if (cancel && (names.length > 0 || fix || force))
      throw new GatesError('--cancel ends every run, and starts none', 'Give it alone: git gates check --cancel');
    const repo = openRepo();
    if (cancel) return cancelAll(repo, json);
    const own = requireWorkingConfig(repo);
    const { checks, isolate, parallel, scope } = configForChecks(repo, own);
    if (!fix || names.length > 0) requireChecks(checks, names);
    const ofTasks = fix ? await (await import('../hooks/fix.ts')).fixFiles(repo, own.staged, { all, quiet: json }) : [];

    const request = { checks, isolate, parallel, scope, force, verbose, names: names.length > 0 ? names : undefined };
    const { results, skipped } = await checkWorkingTree(repo, request);
    const findings = [...ofTasks, ...results.flatMap(resultFindings)];
    if (json) {
      const left = skipped.map((name) => ({
        check: name,
        command: checks[name]?.run ?? '',
        state: 'skipped' as const,
      }));
      printJson<CheckJson>({ decision: decide(findings), findings, checks: [...results.map(asJson), ...left] });
    } else {
      for (const line of [passLine(results), skipLine(skipped)]) if (line) print(line);
      if (findings.length > 0)
        print(`${marks.block} ${count(findings.length, 'check')} did not pass\n\n${formatFindings(findings)}`);
    }
    return exitCodeOf(findings);
  },
});

async function cancelAll(repo: Repo, json: boolean | undefined): Promise<number> {
  const runs = await cancelRuns(repo);
  const names = [...new Set(runs.flatMap(({ about }) => about.names))];
  if (json) printJson<CheckJson>({ decision: decide([]), findings: [], checks: [] });
  else print(runs.length > 0 ? `Ended ${count(runs.length, 'run')} of ${names.join(', ')}` : 'No run is under way');
  return 0;
}

function requireChecks(checks: Config['checks'], names: readonly string[]): void {
  const known = Object.keys(checks);
  if (known.length === 0) {
    throw new GatesError(`${CONFIG_PATH} has no checks`, "Add one: git gates install --test 'YOUR TEST COMMAND'");
  }
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined) {
    throw new GatesError(
      `No check is named ${unknown}; ${CONFIG_PATH} has ${known.join(', ')}`,
      'Run them all: git gates check',
    );
  }
}

function asJson(result: CheckResult): CheckJson['checks'][number] {
  const { name, command, state, log } = result;
  const run = result.state === 'unproven' ? {} : { exit: result.exit, ms: result.ms, how: result.how };
  const totals = result.report && totalsOf(result.report);
  return { check: name, command, state, ...run, tests: totals?.passed, skipped: totals?.skipped, log };
}
